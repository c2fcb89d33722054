"""The methods of choosing a size. Each turns the validation trials into a cut of the main tree."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from prunus.arrays import Array
from prunus.growing.plan import Plan, count_of
from prunus.kernels.losses import LOSS
from prunus.model.sizes import Curve, HeldOut, Sizes, totals_by_penalty, totals_by_step
from prunus.model.tree import Tree
from prunus.options import is_auto
from prunus.pruning.best_first import best_first_order, cut_of, relative_gains
from prunus.pruning.bottom_up import reduced_error_cut
from prunus.pruning.weakest_link import cut_at
from prunus.selection.size_rules import pick_size
from prunus.selection.trials import Scores, Trial, probes

PATIENCE = 10  # splits that must all fail to improve on a size before `holdout` stops
MAX_DEPTH = 30
SPLIT_SIZES = (2, 5, 10, 15, 20, 30, 40, 50, 70, 100, 150, 200, 300, 500, 1000, 2000, 5000, 10000)


@dataclass(frozen=True, eq=False)
class Evidence:
    """The main tree, and the trials at the chosen strength of shrinkage."""

    plan: Plan
    tree: Tree
    sizes: Sizes
    trials: list[Trial]
    strength: int
    by_size: Scores

    def scores(self, totals: Array, trials: list[Trial] | None = None) -> Scores:
        scores = Scores.of(totals, trials or self.trials, self.plan.n_classes > 0)
        return scores.at_strength(self.strength)


@dataclass(frozen=True, eq=False)
class Choice:
    cut: Array
    held_out: HeldOut | None = None
    curves: tuple[Curve, ...] = ()
    limits: tuple[int, int] | None = None


def _held_out(scores: Scores, index: int) -> HeldOut:
    return HeldOut(*scores.rows()[index].tolist())


def _curve(axis: str, train: Array, scores: Scores, chosen: int | None = None) -> Curve:
    held_out = tuple(HeldOut(*row) for row in scores.rows()[: len(train)].tolist())
    return Curve(axis, tuple(range(len(train))), tuple(train.tolist()), held_out, chosen)


def _candidates(tree: Tree, sizes: Sizes) -> dict[str, Array]:
    return {
        "n_leaves": sizes.n_leaves(),
        "cp": sizes.penalty / (sizes.risk[0] or 1.0),
        "ccp_alpha": sizes.penalty,
        "train_error": totals_by_penalty(tree, sizes.collapse, sizes.penalty, sizes.loss),
    }


def _totals_by_limits(tree: Tree, amounts: Array, split_sizes: Array) -> Array:
    """The sum of `amounts` over the leaves, as [depth limit, least split size, ...]."""
    splits = tree.splits[tree.depth[tree.splits] < MAX_DEPTH]
    largest = np.searchsorted(split_sizes, tree.n_rows[splits], side="right") - 1
    cells = (tree.depth[splits] + 1) * len(split_sizes) + largest
    drops = tree.drops(amounts)[splits].reshape(len(splits), amounts[0].size)
    n_cells = (MAX_DEPTH + 1) * len(split_sizes)
    grid = np.column_stack([np.bincount(cells, part, n_cells) for part in drops.T])
    grid = grid.reshape(MAX_DEPTH + 1, len(split_sizes), *amounts.shape[1:])
    totals: Array = amounts[0] - grid.cumsum(axis=0)[:, ::-1].cumsum(axis=1)[:, ::-1]
    return totals


def _depth_curve(evidence: Evidence, split_size: int = 2, chosen: int | None = None) -> Curve:
    def by_depth(tree: Tree, amounts: Array) -> Array:
        return _totals_by_limits(tree, amounts, np.array([0, split_size]))[:, 1]

    totals = sum(by_depth(trial.tree, trial.sums) for trial in evidence.trials)
    deepest = max(evidence.tree.depth.max(), chosen or 0)
    train = by_depth(evidence.tree, evidence.sizes.loss)[: deepest + 1]
    return _curve("depth", train, evidence.scores(np.asarray(totals)), chosen)


def by_cross_validation(evidence: Evidence) -> Choice:
    rule, scores = evidence.plan.options.size_rule, evidence.by_size
    size = pick_size(rule, scores, _candidates(evidence.tree, evidence.sizes), evidence.plan.guided)
    return Choice(evidence.sizes.cut(size), _held_out(scores, size), (_depth_curve(evidence),))


def by_average_penalty(evidence: Evidence) -> Choice:
    rule, sizes = evidence.plan.options.size_rule, evidence.sizes
    best = []
    for trial in evidence.trials:
        penalties = probes(trial.sizes.penalty)
        scores = evidence.scores(trial.at_penalties(penalties), [trial])
        candidates = _candidates(trial.tree, trial.sizes)
        size = pick_size("min" if is_auto(rule) else rule, scores, candidates, evidence.plan.guided)
        best.append(penalties[size] / (trial.sizes.risk[0] or 1.0))
    cut = cut_at(sizes.collapse, max(np.mean(best) * (sizes.risk[0] or 1.0), sizes.penalty[-1]))
    held_out = _held_out(evidence.by_size, sizes.find(cut) or 0)
    return Choice(cut, held_out, (_depth_curve(evidence),))


def by_holdout(evidence: Evidence) -> Choice:
    tree, (trial,) = evidence.tree, evidence.trials
    order = best_first_order(tree, relative_gains(tree), len(tree))
    scores = evidence.scores(totals_by_step(tree, order, trial.sums))
    error, best = scores.error, 0
    for n_splits in range(1, len(error)):
        if n_splits > best + PATIENCE:
            break
        if error[n_splits] < error[best] - 1e-12 * error[0]:
            best = n_splits
    train = totals_by_step(tree, order, evidence.sizes.loss)[: best + PATIENCE + 1]
    curves = (_curve("splits", train, scores, best), _depth_curve(evidence))
    return Choice(cut_of(tree, order[:best]), _held_out(scores, best), curves)


def by_reduced_error(evidence: Evidence) -> Choice:
    tree, (trial,) = evidence.tree, evidence.trials
    cut = reduced_error_cut(tree, trial.sums[:, evidence.strength, LOSS])
    scores = evidence.scores(tree.total(cut, trial.sums)[None])
    return Choice(cut, _held_out(scores, 0), (_depth_curve(evidence),))


def by_limits(evidence: Evidence) -> Choice:
    tree, options = evidence.tree, evidence.plan.options
    least = max(count_of(options.min_samples_split, tree.n_rows[0]), 2)
    larger = [size for size in SPLIT_SIZES if least < size <= max(100, tree.n_rows[0] // 4)]
    split_sizes = np.array([0, least, *larger])

    def on_grid(tree: Tree, amounts: Array) -> Array:
        return _totals_by_limits(tree, amounts, split_sizes)[:, 1:].reshape(-1, *amounts.shape[1:])

    depths, minimums = (axis.ravel() for axis in np.mgrid[: MAX_DEPTH + 1, 1 : len(split_sizes)])
    n_leaves = on_grid(tree, np.ones(len(tree))).astype(int)
    order = np.lexsort((-minimums, depths, n_leaves))
    totals = np.asarray(sum(on_grid(trial.tree, trial.sums) for trial in evidence.trials))
    scores = evidence.scores(totals[order])
    candidates = {
        "n_leaves": n_leaves[order],
        "max_depth": depths[order],
        "min_samples_split": split_sizes[minimums[order]],
        "train_error": on_grid(tree, evidence.sizes.loss)[order],
    }
    chosen = pick_size(options.size_rule, scores, candidates, evidence.plan.guided)
    depth, minimum = (int(candidates[name][chosen]) for name in ("max_depth", "min_samples_split"))
    cut = tree.is_split & (tree.depth < depth) & (tree.n_rows >= minimum)
    curve = _depth_curve(evidence, minimum, depth)
    return Choice(cut, _held_out(scores, chosen), (curve,), (depth, minimum))


VALIDATED: dict[str, Callable[[Evidence], Choice]] = {
    "cv": by_cross_validation,
    "cv_average": by_average_penalty,
    "holdout": by_holdout,
    "reduced_error": by_reduced_error,
    "limits": by_limits,
}

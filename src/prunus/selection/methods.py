"""The methods of choosing a size. Each turns the validation trials into a cut of the main tree."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from prunus.arrays import Array
from prunus.growing.plan import Plan, count_of
from prunus.kernels.losses import LOSS
from prunus.model.sizes import Curve, HeldOut, Sizes, totals_by_penalty, totals_by_step
from prunus.model.tree import Tree
from prunus.options import is_auto
from prunus.pruning.best_first import best_first_order, cut_of, relative_gains
from prunus.pruning.bottom_up import reduced_error_cut
from prunus.pruning.limits import SPLIT_SIZES, totals_by_limits
from prunus.pruning.weakest_link import cut_at
from prunus.selection.size_rules import pick_size
from prunus.selection.trials import Scores, Trial, describe_sizes, probes

PATIENCE = 10  # splits that must all fail to improve on a size before `holdout` stops


@dataclass(frozen=True, eq=False)
class Evidence:
    """The main tree, and the trials at the chosen strength of shrinkage."""

    plan: Plan
    tree: Tree
    sizes: Sizes
    trials: list[Trial]
    strength: int
    by_size: Scores

    def pick(self, rule: Any, scores: Scores, candidates: dict[str, Array]) -> int:
        n_draws = self.tree.n_rows[0] / self.plan.noise.rows_a_draw
        return pick_size(rule, scores, candidates, n_draws, self.plan.n_classes)

    def scores(self, totals: Array, trials: list[Trial] | None = None) -> Scores:
        scores = Scores.of(totals, trials or self.trials, self.plan)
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


def _depth_curve(evidence: Evidence, split: int = 0, chosen: int | None = None) -> Curve:
    """`split` is an index into SPLIT_SIZES."""
    totals = np.sum([trial.by_limits[:, split] for trial in evidence.trials], axis=0)
    deepest = max(evidence.tree.depth.max(), chosen or 0)
    train = totals_by_limits(evidence.tree, evidence.sizes.loss)[: deepest + 1, split]
    return _curve("depth", train, evidence.scores(totals), chosen)


def by_cross_validation(evidence: Evidence) -> Choice:
    rule, scores, sizes = evidence.plan.options.size_rule, evidence.by_size, evidence.sizes
    train = totals_by_penalty(evidence.tree, sizes.collapse, sizes.penalty, sizes.loss)
    size = evidence.pick(rule, scores, describe_sizes(evidence.sizes) | {"train_error": train})
    return Choice(evidence.sizes.cut(size), _held_out(scores, size), (_depth_curve(evidence),))


def by_average_penalty(evidence: Evidence) -> Choice:
    rule, sizes = evidence.plan.options.size_rule, evidence.sizes
    rule, best = "min" if is_auto(rule) else rule, []
    train = totals_by_penalty(evidence.tree, sizes.collapse, sizes.penalty, sizes.loss)
    for trial in evidence.trials:
        n_sizes = len(trial.candidates["cp"])
        scores = evidence.scores(trial.by_size[:n_sizes], [trial])
        # A fold's tree is gone by now, so the training loss is the main tree's at that many leaves.
        train_error = np.interp(trial.candidates["n_leaves"], sizes.n_leaves(), train)
        size = evidence.pick(rule, scores, trial.candidates | {"train_error": train_error})
        best.append(probes(trial.candidates["cp"])[size])
    cut = cut_at(sizes.collapse, max(np.mean(best) * (sizes.risk[0] or 1.0), sizes.penalty[-1]))
    held_out = _held_out(evidence.by_size, sizes.find(cut) or 0)
    return Choice(cut, held_out, (_depth_curve(evidence),))


def by_holdout(evidence: Evidence) -> Choice:
    tree, (trial,) = evidence.tree, evidence.trials
    order = best_first_order(tree.right, relative_gains(tree), len(tree))
    scores = evidence.scores(totals_by_step(tree, order, trial.by_node))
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
    cut = reduced_error_cut(tree, trial.by_node[:, evidence.strength, LOSS])
    scores = evidence.scores(tree.total(cut, trial.by_node)[None])
    return Choice(cut, _held_out(scores, 0), (_depth_curve(evidence),))


def by_limits(evidence: Evidence) -> Choice:
    tree, options = evidence.tree, evidence.plan.options
    least = max(count_of(options.min_samples_split, tree.n_rows[0]), 2)
    minimums = np.maximum(SPLIT_SIZES, least)
    n_leaves = totals_by_limits(tree, np.ones(len(tree))).astype(int)
    depths, splits = np.nonzero(
        np.broadcast_to(minimums <= max(100, least, tree.n_rows[0] // 4), n_leaves.shape)
    )
    order = np.lexsort((-splits, depths, n_leaves[depths, splits]))
    depths, splits = depths[order], splits[order]

    totals = np.sum([trial.by_limits for trial in evidence.trials], axis=0)
    scores = evidence.scores(totals[depths, splits])
    candidates = {
        "n_leaves": n_leaves[depths, splits],
        "max_depth": depths,
        "min_samples_split": minimums[splits],
        "train_error": totals_by_limits(tree, evidence.sizes.loss)[depths, splits],
    }
    chosen = evidence.pick(options.size_rule, scores, candidates)
    depth, minimum = int(depths[chosen]), int(minimums[splits[chosen]])
    cut = tree.is_split & (tree.depth < depth) & (tree.n_rows >= minimum)
    curve = _depth_curve(evidence, splits[chosen], depth)
    return Choice(cut, _held_out(scores, chosen), (curve,), (depth, minimum))


VALIDATED: dict[str, Callable[[Evidence], Choice]] = {
    "cv": by_cross_validation,
    "cv_average": by_average_penalty,
    "holdout": by_holdout,
    "reduced_error": by_reduced_error,
    "limits": by_limits,
}

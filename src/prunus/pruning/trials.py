"""Trees scored on validation rows, at every size and every strength of shrinkage."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from prunus.common.arrays import Array
from prunus.kernels.tree import losses
from prunus.kernels.tree.losses import LOSS
from prunus.model.sizes import HeldOut, Sizes, totals_by_penalty
from prunus.model.tree import Tree
from prunus.pruning.pre_pruning import SPLIT_SIZES, totals_by_limits
from prunus.pruning.residuals import FoldTree
from prunus.pruning.shrinkage import node_values
from prunus.pruning.weakest_link import TIE, cut_at, node_risks, weakest_links
from prunus.tasks.plan import Plan
from prunus.tasks.truth import ScoredRows

_NOTHING = np.empty((0, 0))
_KEPT_LEAVES = 256  # and four times those of its best size


def sequence_of(tree: Tree, plan: Plan) -> Sizes:
    """Return the sizes that `cp` or `ccp_alpha` leave on offer, with their risk as their loss.

    The risk stands in until the sizes are scored.
    """
    risk = node_risks(tree, plan.task, plan.prune_on, plan.criterion)
    collapse, penalties = weakest_links(tree, risk)
    least = plan.least_penalty(risk[0])
    return Sizes(collapse, risk, risk, np.append(penalties[cut_at(penalties, least)], least))


class Moments(NamedTuple):
    """Sums over some rows: of their weights, and by weight of `y` from some centre."""

    weight: float
    squared_weight: float
    offsets: float
    squares: float

    @classmethod
    def of(cls, rows: ScoredRows, centre: float) -> "Moments":
        weight, offset = rows.weight, rows.y - centre
        parts = (weight, rows.squared_weight, weight * offset, weight * offset**2)
        return cls(*(part.sum() for part in parts))


def loss_sums(tree: Tree, plan: Plan, values: Array, rows: ScoredRows) -> Array:
    """Return each node's sums of `prunus.kernels.tree.losses`, over the rows that pass it."""
    sums, costs = np.zeros((len(tree), losses.N_SUMS)), plan.task.costs
    losses.sum_losses(
        losses.SCORINGS[plan.scoring],
        *rows,
        tree.parent,
        plan.task.loss.as_vectors(values),
        np.einsum("nk,nk->n", values, values),
        plan.task.answers.codes(values),
        _NOTHING if costs is None else costs,
        _NOTHING if plan.task.loss.vectors is None else plan.task.loss.vectors,
        sums,
    )
    return sums


def row_loss_sums(plan: Plan, values: Array, y: Array, weight: Array) -> Array:
    """Return those sums for candidates with `values` by candidate and row. The root comes first."""
    sums, costs = np.zeros((len(values), losses.N_SUMS)), plan.task.costs
    values = values.reshape(-1, values.shape[2])
    losses.sum_row_losses(
        losses.SCORINGS[plan.scoring],
        y,
        weight,
        values,
        np.einsum("nk,nk->n", values, values),
        plan.task.answers.codes(values),
        _NOTHING if costs is None else costs,
        sums,
    )
    return sums


def all_loss_sums(tree: Tree, plan: Plan, rows: ScoredRows) -> Array:
    """Return the `loss_sums` at every shrinkage of the plan, as [node, shrinkage, sum].

    If the plan shrinks at all, the sums of the unshrunk tree follow. They choose nothing.
    """
    each = [node_values(tree, shrinkage, plan) for shrinkage in plan.shrinkages]
    if any(plan.shrinkages):
        each.append(tree.observed if plan.search == "guided" else tree.value)
    return np.stack([loss_sums(tree, plan, values, rows) for values in each], 1)


def describe_sizes(sizes: Sizes) -> dict[str, Array]:
    cp = sizes.penalty / (sizes.risk[0] or 1.0)
    return {"n_leaves": sizes.n_leaves(), "cp": cp, "ccp_alpha": sizes.penalty}


@dataclass(frozen=True, eq=False)
class Trial:
    """The losses of one fold's validation rows, as [..., shrinkage, sum]."""

    penalties: Array  # those of the fold's own sizes, down to 0
    by_size: Array
    by_limits: Array
    by_node: Array  # only for the methods that keep the tree that they validate
    candidates: dict[str, Array]  # the fold's own sizes, as `describe_sizes` gives them
    moments: Moments  # of the validation rows
    least_loss: float  # at the best size and shrinkage
    fold_tree: FoldTree | None = None  # for a task that has ranges for single rows

    @classmethod
    def of(
        cls, tree: Tree, plan: Plan, sums: Array, moments: Moments, leaves: Array | None = None
    ) -> "Trial":
        """Total a fold tree's loss `sums` at each of its sizes and limits.

        Given the `leaves` of its rows, the trial keeps as much of the tree as their errors may
        need.
        """
        sizes, kept = sequence_of(tree, plan), None
        penalties = np.unique(sizes.collapse)[::-1]
        by_size = totals_by_penalty(tree, sizes.collapse, penalties, sums)
        least = by_size[:, : len(plan.shrinkages), LOSS].min(axis=1)
        if leaves is not None:
            best = penalties[least.argmin()]
            most_leaves = _KEPT_LEAVES + 4 * int((sizes.collapse > best).sum())
            kept = FoldTree.of(tree, sizes, most_leaves, leaves)
        by_limits = totals_by_limits(
            tree, sums, SPLIT_SIZES[: None if plan.options.method == "limits" else 1]
        )
        by_node = sums if plan.options.sizing.folds == "one" else _NOTHING
        candidates = describe_sizes(sizes)
        return cls(penalties, by_size, by_limits, by_node, candidates, moments, least.min(), kept)

    def at_penalties(self, penalties: Array) -> Array:
        return self.by_size[np.searchsorted(-self.penalties, -penalties * (1 + TIE))]


def probes(penalties: Array) -> Array:
    """Return a penalty inside each size's range: the geometric mean of its ends."""
    return np.append(10 * penalties[0], np.sqrt(penalties[1:]) * np.sqrt(penalties[:-1]))


def totals_by_size(trials: list[Trial], sizes: Sizes) -> Array:
    """Sum the trials' losses at the penalties of the main tree's sizes."""
    return np.asarray(sum(trial.at_penalties(probes(sizes.penalty)) for trial in trials))


@dataclass(frozen=True, eq=False)
class HeldOutScores:
    """Validation results by candidate (and shrinkage, until one is picked)."""

    error: Array
    std: Array
    score: Array
    advantage_std: Array  # the standard error of the difference from the root alone
    unshrunk: Array | None = None  # the error without any shrinkage, by candidate

    @classmethod
    def of(cls, totals: Array, trials: list[Trial], plan: Plan) -> "HeldOutScores":
        """Score the candidates from their `totals`: sums over their leaves and over the trials."""
        rows = Moments(*np.sum([trial.moments for trial in trials], axis=0))
        weight, squared_weight = rows.weight, rows.squared_weight
        at_root = np.sum([trial.by_size[0, 0] for trial in trials], axis=0)

        def standard_error(sums: Array, squares: Array) -> Array:
            """Return the standard error of a weighted mean, in which a heavy row counts as one."""
            mean = sums[..., LOSS] / weight
            variance = squares - 2 * mean * sums[..., losses.HEAVY_LOSS] + mean**2 * squared_weight
            return np.sqrt(np.maximum(variance, 0) * plan.noise.design_effect) / weight

        total_squares = rows.squares - rows.offsets**2 / weight
        errors, n_plans = np.maximum(totals[..., LOSS], 0) / weight, len(plan.shrinkages)
        totals = totals[:, :n_plans]
        return cls(
            unshrunk=errors[:, n_plans] if errors.shape[1] > n_plans else None,
            error=errors[:, :n_plans],
            std=standard_error(totals, totals[..., losses.LOSS_SQUARED]),
            score=plan.task.loss.held_out_scores(totals, weight, total_squares),
            advantage_std=standard_error(totals - at_root, totals[..., losses.ADVANTAGE_SQUARED]),
        )

    def best_shrinkage(self) -> int:
        """Return the place of the first shrinkage that no other clearly beats.

        The margin is a thousandth of what the tree explains.
        """
        lowest = self.error.min(axis=0)
        margin = 1e-3 * (self.error[0].max() - lowest.min()) + 1e-12 * lowest.min()
        return int(np.argmax(lowest <= lowest.min() + margin))

    def at_shrinkage(self, index: int) -> "HeldOutScores":
        parts = self.error, self.std, self.score, self.advantage_std
        error, std, score, advantage_std = (part[:, index] for part in parts)
        return HeldOutScores(error, std, score, advantage_std, self.unshrunk)

    def each(self) -> tuple[HeldOut, ...]:
        parts = (part.tolist() for part in vars(self).values() if part is not None)
        return tuple(map(HeldOut, *parts))

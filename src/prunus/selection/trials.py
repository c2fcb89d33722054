"""Trees scored on validation rows, at every node and every strength of shrinkage."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from prunus.arrays import Array
from prunus.growing.plan import Plan
from prunus.kernels.losses import (
    HEAVY_LOSS,
    LIFT_SQUARED,
    LOSS,
    LOSS_SQUARED,
    N_SUMS,
    PLAIN,
    SCORINGS,
    sum_losses,
)
from prunus.model.sizes import Sizes, totals_by_penalty
from prunus.model.tree import Tree, decide
from prunus.pruning.limits import totals_by_limits
from prunus.pruning.shrinkage import node_values
from prunus.pruning.weakest_link import TIE, cut_at, node_risks, weakest_links
from prunus.selection.folds import ONE_SPLIT

_NOTHING = np.empty((0, 0))


def sequence_of(tree: Tree, plan: Plan) -> Sizes:
    """The sizes that `cp` or `ccp_alpha` leave on offer. Their loss is the risk, so far."""
    risk = node_risks(tree, plan.prune_on, plan.criterion, plan.n_classes > 0, plan.costs)
    collapse, penalties = weakest_links(tree, risk)
    least = plan.least_penalty(risk[0])
    return Sizes(collapse, risk, risk, np.append(penalties[cut_at(penalties, least)], least))


class Outcomes(NamedTuple):
    """Rows to score. One entry may stand for several rows of one leaf and target."""

    leaves: Array
    y: Array
    weight: Array
    squared_weight: Array

    def moments(self, centre: float) -> Array:
        """The sums of the weights, of the centred y and its square, and of the squared weights."""
        weight, offset = self.weight, self.y - centre
        sums = (weight, weight * offset, weight * offset**2, self.squared_weight)
        return np.array([part.sum() for part in sums])


def loss_sums(tree: Tree, plan: Plan, strength: float, outcomes: Outcomes) -> Array:
    """For each node, the sums of `prunus.kernels.losses` over the rows that pass through it."""
    values = node_values(tree, strength, plan)
    sums = np.zeros((len(tree), N_SUMS))
    sum_losses(
        SCORINGS[plan.scoring],
        *outcomes,
        tree.parent,
        values,
        np.einsum("nk,nk->n", values, values),
        decide(values, plan.costs),
        _NOTHING if plan.costs is None else plan.costs,
        sums,
    )
    return sums


def all_loss_sums(tree: Tree, plan: Plan, outcomes: Outcomes) -> Array:
    """`loss_sums` as [node, strength, sum]."""
    each = [loss_sums(tree, plan, strength, outcomes) for strength in plan.strengths]
    return np.stack(each, axis=1)


def describe_sizes(sizes: Sizes) -> dict[str, Array]:
    cp = sizes.penalty / (sizes.risk[0] or 1.0)
    return {"n_leaves": sizes.n_leaves(), "cp": cp, "ccp_alpha": sizes.penalty}


@dataclass(frozen=True, eq=False)
class Trial:
    """The losses of one fold's validation rows, as [..., strength, sum]. Its tree is not kept."""

    penalties: Array  # those of the fold's own sizes, down to 0
    by_size: Array
    by_limits: Array
    by_node: Array  # only for the methods that keep the tree that they validate
    candidates: dict[str, Array]
    moments: Array  # of the validation rows; see `Outcomes.moments`

    @classmethod
    def of(cls, tree: Tree, plan: Plan, sums: Array, moments: Array) -> "Trial":
        sizes = sequence_of(tree, plan)
        penalties = np.unique(sizes.collapse)[::-1]
        return cls(
            penalties,
            totals_by_penalty(tree, sizes.collapse, penalties, sums),
            totals_by_limits(tree, sums),
            sums if plan.options.method in ONE_SPLIT else _NOTHING,
            describe_sizes(sizes),
            moments,
        )

    def at_penalties(self, penalties: Array) -> Array:
        return self.by_size[np.searchsorted(-self.penalties, -penalties * (1 + TIE))]


def probes(penalties: Array) -> Array:
    """A penalty inside each size's range: the geometric mean of its ends."""
    return np.append(10 * penalties[0], np.sqrt(penalties[1:]) * np.sqrt(penalties[:-1]))


@dataclass(frozen=True, eq=False)
class Scores:
    """Validation results by candidate (and strength, until one is picked)."""

    error: Array
    std: Array
    score: Array
    lift_std: Array  # the standard error of the difference from the root alone

    @classmethod
    def of(cls, totals: Array, trials: list[Trial], plan: Plan) -> "Scores":
        """From sums over the leaves of each candidate, added over the trials."""
        weight, first, second, squared_weight = np.sum([t.moments for t in trials], axis=0)
        at_root = np.sum([trial.by_size[0, 0] for trial in trials], axis=0)
        spread = weight if plan.n_classes else second - first**2 / weight

        def standard_error(sums: Array, squares: Array) -> Array:
            """Of a weighted mean, in which a heavy row is still only one row."""
            mean = sums[..., LOSS] / weight
            variance = squares - 2 * mean * sums[..., HEAVY_LOSS] + mean**2 * squared_weight
            error: Array = np.sqrt(np.maximum(variance, 0) * plan.noise.rows_a_draw) / weight
            return error

        return cls(
            error=np.maximum(totals[..., LOSS], 0) / weight,
            std=standard_error(totals, totals[..., LOSS_SQUARED]),
            score=1 - totals[..., PLAIN] / (spread if spread > 0 else weight),
            lift_std=standard_error(totals - at_root, totals[..., LIFT_SQUARED]),
        )

    def best_strength(self) -> int:
        """The first strength that no other beats by a thousandth of what the tree explains."""
        lowest = self.error.min(axis=0)
        margin = 1e-3 * (self.error[0].max() - lowest.min()) + 1e-12 * lowest.min()
        return int(np.argmax(lowest <= lowest.min() + margin))

    def at_strength(self, index: int) -> "Scores":
        return Scores(*(part[:, index] for part in vars(self).values()))

    def rows(self) -> Array:
        """The fields of HeldOut, a row a candidate."""
        return np.column_stack([self.error, self.std, self.score])

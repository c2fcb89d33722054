"""Trees scored on validation rows, at every node and every strength of shrinkage."""

from dataclasses import dataclass

import numpy as np

from prunus.arrays import Array
from prunus.growing.plan import Plan
from prunus.kernels.losses import LIFT_SQUARED, LOSS, LOSS_SQUARED, PLAIN, SCORINGS, sum_losses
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


def loss_sums(
    tree: Tree, plan: Plan, strength: float, leaves: Array, y: Array, weight: Array
) -> Array:
    """For each node, the sums of `prunus.kernels.losses` over the rows that pass through it."""
    values = node_values(tree, strength, plan)
    sums = np.zeros((len(tree), 4))
    sum_losses(
        SCORINGS[plan.scoring],
        leaves,
        y,
        weight,
        tree.parent,
        values,
        np.einsum("nk,nk->n", values, values),
        decide(values, plan.costs),
        _NOTHING if plan.costs is None else plan.costs,
        sums,
    )
    return sums


def all_loss_sums(tree: Tree, plan: Plan, leaves: Array, y: Array, weight: Array) -> Array:
    """`loss_sums` as [node, strength, sum]."""
    each = [loss_sums(tree, plan, strength, leaves, y, weight) for strength in plan.strengths]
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
    moments: Array  # of the validation rows: their weight, and sums of the centred y and its square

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


def target_moments(y: Array, weight: Array, centre: float) -> Array:
    return np.array(
        [weight.sum(), (weight * (y - centre)).sum(), (weight * (y - centre) ** 2).sum()]
    )


@dataclass(frozen=True, eq=False)
class Scores:
    """Validation results by candidate (and strength, until one is picked)."""

    error: Array
    std: Array
    score: Array
    lift_std: Array  # the standard error of the difference from the root alone

    @classmethod
    def of(cls, totals: Array, trials: list[Trial], classify: bool) -> "Scores":
        """From sums over the leaves of each candidate, added over the trials."""
        weight, first, second = sum(trial.moments for trial in trials)  # type: ignore[misc]
        loss = totals[..., LOSS]
        lift = sum(trial.by_size[0, 0, LOSS] for trial in trials) - loss
        spread = weight if classify else second - first**2 / weight
        return cls(
            error=np.maximum(loss, 0) / weight,
            std=np.sqrt(np.maximum(totals[..., LOSS_SQUARED] - loss**2 / weight, 0)) / weight,
            score=1 - totals[..., PLAIN] / (spread if spread > 0 else weight),
            lift_std=np.sqrt(np.maximum(totals[..., LIFT_SQUARED] - lift**2 / weight, 0)) / weight,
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

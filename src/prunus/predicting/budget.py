"""What a budget picks from a tree's groups, and which other size of the tree spends it better."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from prunus.common.arrays import Array
from prunus.model.fitted import Model
from prunus.model.saving import largest_worth_trying
from prunus.tasks import fitted_task, real_weights, training_bands
from prunus.tasks.ranking import running_totals, threshold_within

_MUCH = 0.2  # of a budget, left unspent
_CLEARLY_MORE = 0.01  # of all the events


@dataclass(frozen=True, eq=False)
class Steps:
    """The steps in which a growing budget takes a tree's groups. Step 0 takes none.

    Groups of equal chance are taken in one step. Shares are of the training rows, by the user's
    weights, and count the earlier steps too. A tree with adjustments picks rows, so each of its
    steps takes a band of them, and no group.
    """

    groups: list[int]  # their numbers, best first
    chances: Array  # by group or band
    weights: Array  # by group or band
    n_groups: Array  # by step
    share: Array  # by step: of the rows
    found: Array  # by step: of the events

    @classmethod
    def of(cls, model: Model) -> Self:
        leaves, event = model.tree.leaves, model.target.event
        if model.adjusted:
            chances, by_class = training_bands(model)
            weights, groups, ones = by_class.sum(axis=1), [], np.zeros(len(chances))
        else:
            chances, weights = model.tree.value[leaves, event], real_weights(model)[leaves]
            by_class = fitted_task(model).strata.real_totals(model.tree, model.options)[leaves]
            groups = model.node_numbers[leaves][np.argsort(-chances, kind="stable")].tolist()
            ones = np.ones(len(leaves))
        _, *totals = running_totals(chances, ones, weights, by_class[:, event])
        counts, rows, found = (np.append(0, total) for total in totals)
        shares = rows / rows[-1], found / (found[-1] or 1)
        return cls(groups, chances, weights, counts.astype(np.int64), *shares)

    def within(self, budget: float) -> int:
        """Return the last step that a budget pays for."""
        threshold = threshold_within(self.chances, self.weights, budget)
        return len(np.unique(self.chances[self.chances >= threshold]))

    def picked(self, step: int) -> list[int]:
        """Return the numbers of the groups that are taken up to a step."""
        return self.groups[: self.n_groups[step]]

    def next_groups(self, step: int) -> list[int]:
        """Return the numbers of the groups that the following step takes."""
        return self.groups[self.n_groups[step] : self.n_groups[step + 1]]


class Spending(NamedTuple):
    """What one size of a tree does with a budget: its shares of the rows and of the events."""

    n_parts: int
    share: float
    found: float

    def leaves_much_of(self, budget: float) -> bool:
        return budget - self.share > _MUCH * budget


def better_spending(own: Spending, others: Sequence[Spending], budget: float) -> Spending | None:
    """Return a size that picks more rows and finds more events, if much of a budget is unspent.

    The nearest size that spends the budget is preferred, since the one that finds the most is
    often just the most overfitted.
    """
    if not own.leaves_much_of(budget):
        return None
    better = [x for x in others if x.share > own.share and x.found >= own.found + _CLEARLY_MORE]
    if thorough := [x for x in better if not x.leaves_much_of(budget)]:
        return min(thorough, key=lambda x: abs(x.n_parts - own.n_parts))
    return max(better, key=lambda x: x.found, default=None)


def spending_of(model: Model, budget: float) -> Spending:
    """Return what a tree does with a budget on its training rows."""
    steps = Steps.of(model)
    step = steps.within(budget)
    return Spending(model.n_parts, float(steps.share[step]), float(steps.found[step]))


def stored_sizes(model: Model) -> Iterator[Model]:
    """Yield the tree at each size that its file keeps, and that `prune` can give."""
    if model.adjusted:
        for other in model.adjusted_sizes:
            yield replace(model, cut=model.cut_of(other), adjusted=other)
    if model.adjusted or not (sizes := model.sizes):
        return
    protected = model.protected
    for size in range(sizes.n_within(largest_worth_trying(model.n_leaves))):
        cut = sizes.cut(size)
        if cut[protected].all():
            yield replace(model, cut=cut)

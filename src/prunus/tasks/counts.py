"""A target that counts events over some exposure, and what it shares with any other rate."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from prunus.common.arrays import Array
from prunus.common.messages import InputError, counted
from prunus.model.options import AUTO, Options, one_of, require
from prunus.model.schema import Target
from prunus.model.tree import Tree
from prunus.tasks.base import Task
from prunus.tasks.losses import PRIOR_EVENTS, Poisson, node_totals
from prunus.tasks.measures import DevianceExplained
from prunus.tasks.number import Number
from prunus.tasks.ranges import RateRanges
from prunus.tasks.strata import EventStrata
from prunus.tasks.truth import EVENTS, EXPOSURE, Truth

EVENTS_TO_TELL = 5.0  # whether counts vary more than Poisson's; with fewer, they are as the root's


def refuse_negative(what: str, name: str, values: Array) -> None:
    if (values < 0).any():
        raise InputError(
            f"{what} cannot be negative, but {name!r} is in {counted((values < 0).sum(), 'row')}, "
            f"down to {values.min():g}. Correct those rows, or leave them out."
        )


@dataclass(eq=False)
class Rates(Task):
    """What counts and survival share: `y` is a rate, and a row's weight includes its exposure."""

    target: Target
    overall: float = 0.0  # the rate of all the training rows, while a fit has them

    def __post_init__(self) -> None:
        self.loss, self.ranges, self.strata = Poisson(self.overall), RateRanges(), EventStrata()

    def check_options(self, options: Options) -> None:
        # The default of scikit-learn's regressor gives way to the one criterion that rates have.
        plain = () if options.procedure.chooses_size else ("squared_error",)
        require("criterion", options.criterion, one_of(AUTO, "poisson", *plain))
        require("scoring", options.scoring, one_of(AUTO, "poisson_deviance"))
        Number(self.target).check_options(replace(options, criterion="poisson"))

    def defaults(self, options: Options) -> tuple[str, str]:
        return "poisson", "poisson_deviance"

    def rescaled(self, truth: Truth) -> Self:
        return replace(self, overall=float(np.average(truth.y, weights=truth.weight)))

    def described(self, tree: Tree, leaves: Array, truth: Truth) -> Tree:
        """Return the tree with each node's plain events and exposure, and what its rows are worth.

        Rows are worth less where their counts vary more than Poisson's would.
        """

        total = partial(node_totals, tree, leaves)

        events, exposure = total(truth.column(EVENTS)), total(truth.column(EXPOSURE))
        rates, sums = tree.observed[:, 0], [total(truth.weight**2 * truth.y**n) for n in range(3)]
        squares = np.maximum(sums[2] - 2 * rates * sums[1] + rates**2 * sums[0], 0)
        # In plain events, since weights have no unit: how much they vary, and would by Poisson.
        seen, expected = squares * (exposure / tree.weight) ** 2, rates * exposure
        usual = seen[0] / expected[0] if expected[0] else 1.0
        dispersion = np.maximum((seen + EVENTS_TO_TELL * usual) / (expected + EVENTS_TO_TELL), 1)
        worth = np.maximum(tree.n_rows / dispersion, 1)
        tree = replace(tree, events=events, exposure=exposure, row_weight=total(truth.row_weight))
        return replace(tree, effective_rows=worth)


class Counts(Rates):
    """A count of events in each row, over an exposure that the user gives."""

    name = "counts"
    fewest_in_a_leaf = 7
    measure = DevianceExplained()

    @property
    def parts(self) -> dict[str, Target]:
        return {"target": self.target, "exposure": Target(self.target.exposure)}

    def with_outcomes(self, given: Array, weight: Array) -> Self:
        truth = self.joined(given, weight)[1]
        if not truth.weight @ truth.y > 0:
            raise InputError(f"No row has any {self.target.name!r}, so there is no rate to learn.")
        return self.rescaled(truth)

    def joined(self, given: Array, weight: Array) -> tuple[Self, Truth]:
        (events, exposure), target = given.T, self.target
        refuse_negative("A count", target.name, events)
        refuse_negative("Exposure", target.exposure, exposure)
        if n_rows := int(((events > 0) & (exposure == 0)).sum()):
            raise InputError(
                f"Events need some exposure, but {target.exposure!r} is 0 where {target.name!r} is "
                f"not, in {counted(n_rows, 'row')}. Correct those rows, or leave them out."
            )
        if not (weight * exposure).any():
            raise InputError(f"No row has any {target.exposure!r}.")
        return self, Truth(events / np.where(exposure > 0, exposure, 1), weight * exposure, given)

    def parted(self, truth: Truth) -> dict[str, Array]:
        return {"actual": truth.column(EVENTS), "exposure": truth.column(EXPOSURE)}

    def leakable(self, truth: Truth) -> list[tuple[Task, Array]]:
        return [(self, truth.y), (self, truth.column(EVENTS))]

    def typical(self, truth: Truth) -> float:
        events, exposure = truth.column(EVENTS), truth.column(EXPOSURE)
        if not (some := events[events > 0]).size:
            return 0.0
        return float(len(some) / len(events) * np.median(some) / np.median(exposure))

    def distances(self, truth: Truth, typical: float) -> Array:
        """Return how many times too many or too few events each row has, in whole numbers.

        So one event is never an outlier, however short its exposure.
        """
        events, expected = truth.column(EVENTS), typical * truth.column(EXPOSURE)
        return np.rint(np.abs(events - expected) / (np.minimum(events, expected) + PRIOR_EVENTS))

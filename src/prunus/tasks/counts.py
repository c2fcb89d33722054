"""A target that counts events over some exposure: claims in a number of years, say."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from prunus.common import formats
from prunus.common.arrays import Array
from prunus.common.messages import InputError, counted
from prunus.kernels.tree.losses import LOSS, SMALLEST_RATE
from prunus.kernels.tree.sweeps import summed
from prunus.model.options import AUTO, Options, one_of, require
from prunus.model.schema import Target
from prunus.model.tree import Tree
from prunus.tasks import intervals
from prunus.tasks.base import EVENTS, EXPOSURE, Task, Truth, UnitSums
from prunus.tasks.number import Number, NumberWording, means_and_variances
from prunus.tasks.wording import Wording

PRIOR_EVENTS = 1.0  # what the overall rate counts for, so that no leaf's rate is 0
EVENTS_TO_TELL = 5.0  # whether counts vary more than Poisson's; with fewer, they are as the root's
LEAST_RATE = 0.05  # of the overall rate, for models that could otherwise predict 0 or less


def deviances(rates: Array | float, y: Array) -> Array:
    """Poisson's, for each unit of exposure."""
    logs = np.log(np.maximum(y, SMALLEST_RATE) / np.maximum(rates, SMALLEST_RATE))
    return np.maximum(2 * (y * logs - (y - rates)), 0)


def refuse_negative(what: str, name: str, values: Array) -> None:
    if (values < 0).any():
        raise InputError(
            f"{what} cannot be negative, but {name!r} is in {counted((values < 0).sum(), 'row')}, "
            f"down to {values.min():g}. Correct those rows, or leave them out."
        )


@dataclass(frozen=True, eq=False)
class Counts(Number):
    name: ClassVar[str] = "counts"
    score_name: ClassVar[str] = "deviance explained"
    plain_criterion: ClassVar[str] = "poisson"
    fewest_in_a_leaf: ClassVar[int] = 7
    has_exposure: ClassVar[bool] = True
    has_row_ranges: ClassVar[bool] = False
    overall: float = 0.0  # the rate of all the training rows, while a fit has them

    @classmethod
    def check_options(cls, options: Options) -> None:
        plain = ["squared_error"] * options.textbook  # its default, which exposure overrides
        require("criterion", options.criterion, one_of(AUTO, "poisson", *plain))
        require("scoring", options.scoring, one_of(AUTO, "poisson_deviance"))
        super().check_options(replace(options, criterion="poisson"))

    @property
    def parts(self) -> dict[str, Task]:
        return {"target": Number(self.target), "exposure": Number(Target(self.target.exposure))}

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
        assert truth.outcomes is not None
        return {"actual": truth.outcomes[:, EVENTS], "exposure": truth.outcomes[:, EXPOSURE]}

    def secrets(self, truth: Truth) -> list[tuple[Task, Array]]:
        return [(self, truth.y), (self, self.parted(truth)["actual"])]

    def check_rows(self, y: Array, options: Options) -> None:
        """A fold may have no events."""

    def with_rows(self, y: Array) -> Self:
        return self

    def criterion(self, options: Options) -> str:
        return "poisson"

    def default_scoring(self, options: Options, criterion: str) -> str:
        return "poisson_deviance"

    @property
    def strata(self) -> list[Any]:
        return ["no events", "events"]

    def stratum_of(self, y: Array) -> Array:
        return (y > 0).astype(np.int16)

    def rescaled(self, truth: Truth) -> Self:
        return replace(self, overall=float(np.average(truth.y, weights=truth.weight)))

    def typical(self, truth: Truth) -> float:
        assert truth.outcomes is not None
        events, exposure = truth.outcomes.T[[EVENTS, EXPOSURE]]
        if not (some := events[events > 0]).size:
            return 0.0
        return float(len(some) / len(events) * np.median(some) / np.median(exposure))

    def distances(self, truth: Truth, typical: float) -> Array:
        """Return how many times too many or too few events each row has, in whole numbers.

        So one event is never an outlier, however short its exposure.
        """
        assert truth.outcomes is not None
        events, expected = truth.outcomes[:, EVENTS], typical * truth.outcomes[:, EXPOSURE]
        return np.rint(np.abs(events - expected) / (np.minimum(events, expected) + PRIOR_EVENTS))

    def forest_limits(self, n_columns: int) -> tuple[int, int]:
        return 15, super().forest_limits(n_columns)[1]

    def statistics(self, right: Array, leaves: Array, y: Array, weight: Array) -> dict[str, Any]:
        """Its `variance` is the mean deviance."""
        fields = means_and_variances(right, leaves, y, weight)
        total, rates, splits = (
            fields["weight"],
            fields["observed"][:, 0],
            np.flatnonzero(right >= 0),
        )
        np.maximum(rates, 0, out=rates)
        amounts = np.bincount(leaves, weight * deviances(rates[leaves], y), len(right))
        for side in (splits + 1, right[splits]):
            amounts[splits] += total[side] * deviances(rates[splits], rates[side])
        return fields | {"variance": summed(right, amounts) / total}

    def described(self, tree: Tree, leaves: Array, truth: Truth) -> Tree:
        """Rows are worth less where their counts vary more than Poisson's would."""
        assert truth.outcomes is not None

        def totals(*amounts: Array) -> Array:
            by_leaf = np.column_stack([np.bincount(leaves, x, len(tree)) for x in amounts])
            return summed(tree.right, by_leaf)

        details, rates = totals(*truth.outcomes.T[[EVENTS, EXPOSURE]]), tree.observed[:, 0]
        sums = totals(*(truth.weight**2 * truth.y**power for power in range(3))).T
        squares = np.maximum(sums[2] - 2 * rates * sums[1] + rates**2 * sums[0], 0)
        # In plain events, since weights have no unit: how much they vary, and would by Poisson.
        seen, expected = squares * (details[:, 1] / tree.weight) ** 2, rates * details[:, 1]
        usual = seen[0] / expected[0] if expected[0] else 1.0
        dispersion = np.maximum((seen + EVENTS_TO_TELL * usual) / (expected + EVENTS_TO_TELL), 1)
        return replace(
            tree, details=details, effective_rows=np.maximum(tree.n_rows / dispersion, 1)
        )

    def plain_values(self, means: Array, weight: Array, as_rpart: bool) -> Array:
        """Pull each rate towards the overall one, the less the more events it has or could have.

        rpart counts only the expected events, and so halves the rate of a small group with many.
        """
        events = weight[:, None] * (means[0] if as_rpart else np.maximum(means, means[0]))
        return np.add(means, (means[0] - means) * PRIOR_EVENTS / (events + PRIOR_EVENTS))

    def evidence(self, tree: Tree) -> Array:
        """Return each node's observed or expected events, but no more than its rows."""
        rates = np.maximum(tree.observed[:, 0], tree.observed[0, 0])
        return np.clip(tree.weight * rates, 1e-9, tree.n_rows)

    def normalised(self, values: Array) -> Array:
        return np.maximum(values, 0)

    def clipped(self, values: Array) -> Array:
        return np.maximum(values, LEAST_RATE * self.overall)

    def error_rates(self, tree: Tree) -> Array:
        rates = self.plain_values(tree.observed, tree.weight, as_rpart=True)
        return self.node_losses(replace(tree, value=rates))

    def node_losses(self, tree: Tree) -> Array:
        return np.add(tree.variance, deviances(tree.value, tree.observed)[:, 0])

    def row_losses(self, decisions: Array, y: Array) -> Array:
        return deviances(decisions, y)

    def plain_losses(self, decisions: Array, y: Array) -> Array | None:
        return None

    def disagreement(self, decisions: Array, others: Array) -> Array:
        return np.square(decisions - others)

    def unit_sums(self, units: Array, losses: Array, truth: Truth) -> UnitSums:
        """Near the mean, a deviance is the square of an offset over the root of that mean."""
        rate = float(np.average(truth.y, weights=truth.weight))
        parts = 1.0, losses, (truth.y - rate) / np.sqrt(rate or 1.0), deviances(rate, truth.y)
        return UnitSums(*(np.bincount(units, truth.weight * part) for part in parts))

    def held_out_scores(self, sums: Array, weight: float, squares: float) -> Array:
        return np.subtract(1, sums[..., LOSS] / (sums[..., LOSS].flat[0] or 1.0))

    def measures(
        self, values: Array, decisions: Array, y: Array, weight: Array, score: float
    ) -> pd.Series:
        deviance = np.average(deviances(decisions, y), weights=weight)
        ratio = weight @ y / (weight @ decisions or np.nan)
        name = self.score_name.replace(" ", "_")
        return pd.Series({name: score, "deviance": deviance, "actual_over_expected": ratio})

    def ranges(self, tree: Tree, centres: Array) -> tuple[Array, Array]:
        assert tree.details is not None
        exposure = tree.details[:, EXPOSURE] * tree.n_effective / tree.n_rows
        return intervals.rate_interval(centres, exposure / intervals.CHOSEN**2)

    def group_interval(
        self, groups: Array, y: Array, weight: Array, size: int
    ) -> tuple[Array, Array]:
        total = np.bincount(groups, weight, size)
        rates = np.bincount(groups, weight * y, size) / np.where(total > 0, total, np.nan)
        squares = np.bincount(groups, (weight * (y - rates[groups])) ** 2, size)
        dispersion = np.fmax(squares / np.where(rates > 0, rates * total, np.nan), 1)
        return intervals.rate_interval(rates, np.where(total > 0, total, np.nan) / dispersion)

    @property
    def wording(self) -> type[Wording]:
        return CountsWording

    def describe_lead(self, lead: float) -> str:
        return f"explains a further {lead:.1%} of the deviance"


class CountsWording(NumberWording):
    plain_score_name = "Deviance explained"

    @property
    def quantity(self) -> str:
        return f"rate of {self.target}"

    @property
    def _exposure(self) -> str:
        return formats.printable(self.task.target.exposure)

    def totals(self, column: int) -> Array:
        assert self.tree.details is not None
        return self.tree.details[:, column]

    def figure(self, value: float) -> str:
        return formats.rounded(value, self.tree.value[0, 0], self.decimals)

    def total(self, node: int, column: int) -> str:
        total = self.totals(column)[node]
        return f"{total:,.0f}" if total >= 100 else formats.significant(total)

    def outcome(self, node: int) -> str:
        return f"a rate of {self.decision(node)} ({self.count(node)})"

    def seen(self, node: int) -> str:
        return counted(self.tree.n_rows[node], "row")

    def count(self, node: int) -> str:
        events, exposure = self.total(node, EVENTS), self.total(node, EXPOSURE)
        return f"{self.target} {events}, {self._exposure} {exposure}"

    def details(self, node: int) -> dict[str, str]:
        return {"Events": self.total(node, EVENTS), "Exposure": self.total(node, EXPOSURE)}

    def more_rule_columns(self) -> dict[str, Array]:
        return {"events": self.totals(EVENTS), "exposure": self.totals(EXPOSURE)}

    def task_name(self) -> str:
        return "a Poisson rate"

    def headline(self, score: float) -> str:
        return f"{self.score(score)} of the deviance explained"

    def typical_error(self, score: float) -> None:
        return None

    def does(self, score: float) -> str:
        return f"explains {self.score(score)} of the Poisson deviance in {self.target}"

    def policy(self) -> list[str]:
        return [f"A rate is {self.target} for each unit of {self._exposure}."]

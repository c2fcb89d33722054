"""A target that is the time until an event, which some rows had not met when they were last seen.

As LeBlanc and Crowley showed, a tree of relative hazards is a Poisson tree. A row's exposure is the
number of events that an average row would expect in its time.
"""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from msgspec.structs import replace as amend

from prunus.common import formats
from prunus.common.arrays import Array
from prunus.common.messages import InputError, counted
from prunus.kernels.tree.sweeps import summed
from prunus.model.options import Options
from prunus.model.schema import FollowUp, Target
from prunus.model.tree import Tree
from prunus.tasks import curves, intervals
from prunus.tasks.base import EVENTS, TIME, Task, Truth, UnitSums
from prunus.tasks.counts import Counts, CountsWording, refuse_negative
from prunus.tasks.number import Number
from prunus.tasks.wording import Wording


def _expected(time: Array, times: Any, hazards: Any) -> Array:
    """Return the events that an average row would expect in each time."""
    # A row that left at once was at risk for a moment. Past the last time, nothing is known.
    return np.interp(np.where(time > 0, time, times[1] / 2), times, hazards)


@dataclass(frozen=True, eq=False)
class Survival(Counts):
    name: ClassVar[str] = "survival"
    score_name: ClassVar[str] = "concordance"
    leaf_price: ClassVar[float] = 0.24  # each leaf is also a curve to read
    fewest_in_a_leaf: ClassVar[int] = 15  # a curve of fewer says little

    @property
    def follow_up(self) -> FollowUp:
        assert self.target.follow_up
        return self.target.follow_up

    @classmethod
    def check_options(cls, options: Options) -> None:
        super().check_options(replace(options, event_class=None))

    def with_options(self, options: Options) -> Self:
        if options.textbook:
            raise InputError("A survival tree finds its own size, so it takes no method='none'.")
        return self

    @property
    def parts(self) -> dict[str, Task]:
        return {"target": Number(self.target), "event": Number(Target(self.follow_up.status))}

    def with_outcomes(self, given: Array, weight: Array) -> Self:
        time, event = given.T
        refuse_negative("A time", self.target.name, time)
        if not weight @ event > 0:
            raise InputError(
                f"No row has the event, by {self.follow_up.status!r}: all are censored."
            )
        if not weight @ time > 0:
            raise InputError(f"{self.target.name!r} is 0 in every row, so no time was followed.")
        order = np.lexsort((weight, event, time))  # so that the rows' order changes no digit
        time, event, weight = time[order], event[order], weight[order]
        # A few heavy rows must not bend the scale of time on which all the others are measured.
        evened = np.minimum(weight, np.quantile(weight[weight > 0], 0.9))
        times, hazards = curves.cumulative_hazard(time, event, evened)
        return self._with_hazard(times, hazards, time, weight, weight @ event)

    def _with_hazard(
        self, times: Array, hazards: Array, time: Array, weight: Array, n_events: float
    ) -> Self:
        """Return the task with this cumulative hazard, scaled to give the rows `n_events`."""
        hazards = hazards * (n_events / (weight @ _expected(time, times, hazards) or np.inf) or 1.0)
        follow_up = amend(
            self.follow_up, times=tuple(times.tolist()), hazards=tuple(hazards.tolist())
        )
        return replace(self, target=amend(self.target, follow_up=follow_up), overall=1.0)

    def joined(self, given: Array, weight: Array) -> tuple[Self, Truth]:
        (time, event), times = given.T, self.follow_up.times
        refuse_negative("A time", self.target.name, time)
        exposure = _expected(time, times, self.follow_up.hazards)
        outcomes = np.column_stack([event, exposure, time])
        return self, Truth(event * (time <= times[-1]) / exposure, weight * exposure, outcomes)

    def parted(self, truth: Truth) -> dict[str, Array]:
        assert truth.outcomes is not None
        return {"time": truth.outcomes[:, TIME], "event": truth.outcomes[:, EVENTS]}

    def secrets(self, truth: Truth) -> list[tuple[Task, Array]]:
        return [(self, column) for column in self.parted(truth).values()]

    def distances(self, truth: Truth, typical: float) -> Array:
        """Return zeros: a row has at most one event, and only the order of times counts."""
        return np.zeros(len(truth.y))

    def described(self, tree: Tree, leaves: Array, truth: Truth) -> Tree:
        order, survival = np.argsort(leaves, kind="stable"), np.empty(len(tree), object)
        rows = np.array([*self.parted(truth).values(), truth.row_weight])[:, order]
        grid, medians = curves.time_grid(rows[0], rows[1]), np.empty(len(tree))
        for node, (start, end) in enumerate(tree.spans(leaves[order])):
            curve = curves.kaplan_meier(*rows[:, start:end])
            survival[node], medians[node] = curves.on_grid(curve, grid), curves.median_time(curve)
        cells = leaves[order] * len(grid) + np.searchsorted(grid[:-1], rows[0])
        leaving = np.bincount(cells, rows[2], len(tree) * len(grid)).reshape(len(tree), -1)
        at_risk = np.cumsum(summed(tree.right, leaving)[:, ::-1], axis=1)[:, ::-1]
        observed = np.array([curves.survival_at(curve, grid) for curve in survival])
        return replace(
            super().described(tree, leaves, truth),
            survival=survival,
            medians=medians,
            predicted_survival=curves.predicted_curves(tree, observed, at_risk),
        )

    def kept_target(self, tree: Tree, truth: Truth) -> Target:
        """Keep the hazard of all rows only on the grid, since its own pieces end at event times."""
        assert tree.survival is not None
        grid = tree.survival[0][0]
        hazards = np.interp(grid, self.follow_up.times, self.follow_up.hazards)
        time, total = self.parted(truth)["time"], truth.weight.sum()
        return self._with_hazard(grid, hazards, time, truth.row_weight, total).target

    def survival(self, tree: Tree, times: Array, observed: bool = False, nodes: Any = ...) -> Array:
        assert tree.survival is not None
        if observed or tree.predicted_survival is None:
            return np.array([curves.survival_at(curve, times) for curve in tree.survival[nodes]])
        grid = tree.survival[0][0]
        return np.array([np.interp(times, grid, x) for x in tree.predicted_survival[nodes]])

    def losses(self, decisions: Array, truth: Truth) -> Array:
        """Only rows that one tree has ranked are compared."""
        folds = np.zeros(len(decisions)) if truth.folds is None else truth.folds
        rows = np.array([decisions, *self.parted(truth).values(), truth.row_weight])
        wrong = np.zeros(len(decisions))
        for fold in np.unique(folds):
            wrong[folds == fold] = curves.discordance(*rows[:, folds == fold])
        return np.divide(wrong * rows[-1], np.where(truth.weight > 0, truth.weight, 1))

    def unit_sums(self, units: Array, losses: Array, truth: Truth) -> UnitSums:
        """The `weight` is that of all pairs, which is twice what a ranking of ties gets wrong."""
        pairs = 2 * self.losses(np.zeros(len(losses)), truth)
        weight, wrong = (np.bincount(units, truth.weight * x) for x in (pairs, losses))
        if not weight.any():  # with no pair to order, a guess is as good as any tree
            weight[:], wrong[:] = 1.0, 0.5
        return UnitSums(weight, wrong, 0 * weight, 0 * weight)

    def unit_scales(self, sums: UnitSums) -> Array:
        return sums.weight

    def standard_error(self, sums: UnitSums) -> float:
        """Twice that of a ratio, since each pair counts for both of its rows."""
        return 2 * super().standard_error(sums)

    def interval(self, sums: UnitSums) -> tuple[float, float]:
        return intervals.share_interval(
            self.score(sums), self.standard_error(sums), len(sums.weight)
        )

    @property
    def wording(self) -> type[Wording]:
        return SurvivalWording

    def describe_lead(self, lead: float) -> str:
        return f"puts {100 * lead:.1f} more pairs in every 100 in the right order"


class HazardWording(CountsWording):
    @property
    def target(self) -> str:
        return "survival"

    @property
    def quantity(self) -> str:
        return "relative hazard"

    @property
    def score_name(self) -> str:
        return Counts.score_name

    @property
    def medians(self) -> Array:
        assert self.tree.medians is not None
        return self.tree.medians

    def figure(self, value: float) -> str:
        return formats.rounded(value, 1.0, self.decimals)

    def median(self, node: int) -> str:
        median = float(self.medians[node])
        return "not reached" if np.isnan(median) else formats.exact(float(f"{median:.4g}"))

    def outcome(self, node: int) -> str:
        return f"a relative hazard of {self.decision(node)} ({self.count(node)})"

    def count(self, node: int) -> str:
        return f"{counted(int(self.totals(EVENTS)[node]), 'event')}, median {self.median(node)}"

    def details(self, node: int) -> dict[str, str]:
        return {"Median": self.median(node), "Events": self.total(node, EVENTS)}

    def more_rule_columns(self) -> dict[str, Array]:
        return {"events": self.totals(EVENTS).astype(np.int64), "median": self.medians}

    @property
    def time(self) -> str:
        return formats.printable(self.task.target.name)

    def task_name(self) -> str:
        return f"{self.time} until the event, or until last seen"

    def does(self, score: float) -> str:
        return f"explains {self.score(score)} of the deviance in survival"

    def trivial(self) -> str:
        return "giving all the same hazard"

    def policy(self) -> list[str]:
        return [
            "A relative hazard of 2 means that the event comes at twice the usual pace. The median "
            f"is the {self.time} by which half have had it."
        ]


class SurvivalWording(HazardWording):
    """Rows are scored by concordance. Sizes are scored by deviance, which adds up over leaves."""

    plain_score_name = "Concordance"

    @property
    def score_name(self) -> str:
        return self.task.score_name

    @property
    def of_own_figures(self) -> Wording:
        return HazardWording(self.task, self.tree, self.decimals)

    def headline(self, score: float) -> str:
        return f"a concordance of {self.score(score)}"

    def does(self, score: float) -> str:
        share = self.score(score)
        return f"tells which of two rows has the event first {share} of the time (concordance)"

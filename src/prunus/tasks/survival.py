"""A target that is the time until an event, which some rows had not met when they were last seen.

As LeBlanc and Crowley showed, a tree of relative hazards is a Poisson tree. A row's exposure is the
number of events that an average row would expect in its time.
"""

import re
from dataclasses import replace
from typing import Any, Self

import numpy as np
from msgspec.structs import replace as amend

from prunus.common.arrays import Array
from prunus.common.messages import InputError
from prunus.kernels.tree.sweeps import summed
from prunus.model.options import Options
from prunus.model.schema import FollowUp, Target, round_times
from prunus.model.tree import Tree
from prunus.tasks import curves, life_tables
from prunus.tasks.base import Task
from prunus.tasks.counts import Rates, refuse_negative
from prunus.tasks.measures import Concordance
from prunus.tasks.truth import EVENTS, EXPOSURE, TIME, Truth

_NAMES_NO_EVENT = re.compile(r"(?i)censor|(?<![a-z])(cens|cnsr|alive|survived|living)(?![a-z])")


def _expected(time: Array, times: Any, hazards: Any) -> Array:
    """Return the events that an average row would expect in each time."""
    # A row that left at once was at risk for a moment. Past the last time, nothing is known.
    return np.interp(np.where(time > 0, time, times[1] / 2), times, hazards)


class Survival(Rates):
    """A time for each row, at which it had the event or was censored."""

    name = "survival"
    leaf_price = 0.24  # each leaf is also a curve to read
    fewest_in_a_leaf = 15  # a curve of fewer says little
    measure = Concordance()

    @property
    def follow_up(self) -> FollowUp:
        assert self.target.follow_up
        return self.target.follow_up

    def check_options(self, options: Options) -> None:
        super().check_options(replace(options, event_class=None))

    def with_options(self, options: Options) -> Self:
        if not options.procedure.chooses_size:
            raise InputError("A survival tree finds its own size, so it takes no method='none'.")
        return self

    def doubts(self, options: Options, is_whole_table: bool = False) -> list[str]:
        status, value = self.follow_up.status, self.follow_up.spelling
        if options.event_class is not None or not _NAMES_NO_EVENT.search(status):
            return []
        return [
            f"The event is taken to have happened where {status!r} is {value}, but that name "
            "suggests that those rows were censored, and then every curve is upside down. Name "
            "the value that means the event, with event_class=."
        ]

    @property
    def parts(self) -> dict[str, Target]:
        return {"target": self.target, "event": Target(self.follow_up.status)}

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
        return {"time": truth.column(TIME), "event": truth.column(EVENTS)}

    def leakable(self, truth: Truth) -> list[tuple[Task, Array]]:
        return [(self, column) for column in self.parted(truth).values()]

    def described(self, tree: Tree, leaves: Array, truth: Truth) -> Tree:
        order, survival = np.argsort(leaves, kind="stable"), np.empty(len(tree), object)
        rows = np.array([*self.parted(truth).values(), truth.row_weight])[:, order]
        grid, medians = curves.time_grid(rows[0], rows[1]), np.empty(len(tree))
        ticks, tallies, counts = round_times(float(grid[-1])), [], []
        for node, (start, end) in enumerate(tree.spans(leaves[order])):
            curve = curves.kaplan_meier(*rows[:, start:end])
            survival[node], medians[node] = curves.on_grid(curve, grid), curves.median_time(curve)
            tallies.append(life_tables.tally(rows[:, start:end], grid))
            counts.append(life_tables.n_at_risk(rows[0, start:end], ticks))
        cells = leaves[order] * len(grid) + np.searchsorted(grid[:-1], rows[0])
        leaving = np.bincount(cells, rows[2], len(tree) * len(grid)).reshape(len(tree), -1)
        at_risk = np.cumsum(summed(tree.right, leaving)[:, ::-1], axis=1)[:, ::-1]
        observed = np.array([curves.survival_at(curve, grid) for curve in survival])
        return replace(
            super().described(tree, leaves, truth),
            survival=survival,
            medians=medians,
            life_table=np.round(tallies, 4),
            at_risk=np.array(counts),
            predicted_survival=curves.predicted_curves(tree, observed, at_risk),
        )

    def on_own_baseline(self, tree: Tree, truth: Truth, means: Array) -> tuple[Truth, Array | None]:
        """Divide the hazard of all rows by the mean hazard of those at risk, as Breslow does."""
        assert tree.predicted_survival is not None
        grid, time = tree.survival[0][0], truth.column(TIME)
        means = means / np.average(means, weights=truth.weight)
        at_risk = curves.mean_at_risk(grid, time, truth.row_weight, means)
        overall, curve = (
            self.follow_up.hazards,
            -np.log(np.maximum(tree.predicted_survival[0], 1e-300)),
        )
        hazards, baseline = (np.cumsum(np.diff(x, prepend=0) / at_risk) for x in (overall, curve))
        outcomes = np.array(truth.outcomes)
        outcomes[:, EXPOSURE] = np.maximum(_expected(time, grid, hazards), 1e-300)
        factors = outcomes[:, EXPOSURE] / truth.extent
        return Truth(truth.y / factors, truth.weight * factors, outcomes), baseline

    def kept_target(self, tree: Tree, truth: Truth) -> Target:
        """Keep the hazard of all rows only on the grid, since its own pieces end at event times."""
        grid = tree.survival[0][0]
        hazards = np.interp(grid, self.follow_up.times, self.follow_up.hazards)
        time, total = truth.column(TIME), truth.weight.sum()
        return self._with_hazard(grid, hazards, time, truth.row_weight, total).target

"""The steps as points of loss against size, and the best of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from prunus.explorer.work import Work
from prunus.views.page import charts

_WORST_SHOWN = 2.0  # times the root's loss; a worse step would flatten the rest of the chart
_DECIMALS = 9  # losses that differ by less are those of one tree


class Point(NamedTuple):
    size: int  # its groups and adjustments
    aside: float
    train: float
    place: int  # of its step


@dataclass(frozen=True, eq=False)
class Overfitting:
    work: Work

    def _point(self, place: int) -> Point:
        step = self.work.steps[place]
        train, aside = np.nan_to_num(step.losses, nan=np.inf).round(_DECIMALS).tolist()
        return Point(step.model.n_parts + 1, aside, train, place)

    @cached_property
    def places(self) -> list[int]:
        """The steps that have the current one's target and rows, so that their losses compare.

        A saved tree that learned from the rows set aside compares only with its own edits.
        """
        setup, steps = self.work.rows.setup, self.work.steps
        has_seen = self.work.rows.has_seen_aside
        alike = {
            rows: setup.compares_with(rows.setup) and rows.has_seen_aside == has_seen
            for rows in {step.rows for step in steps}
        }
        return [place for place, step in enumerate(steps) if alike[step.rows]]

    @cached_property
    def _on_the_way(self) -> list[int]:
        """The steps of this start that Undo and Redo pass, with the current one last."""
        work = self.work
        passed = [x for x in work.path(work.tip) if work.steps[x].rows is work.rows]
        return [*passed, work.place]

    @property
    def n_choices(self) -> int:
        """The number of steps that were taken with the same rows set aside."""
        steps = [self.work.steps[place] for place in self.places]
        n_decisions = sum(step.move.name == "decide" for step in steps)
        return len(steps) - 1 - max(n_decisions - 1, 0)  # a slider's moves are one choice

    @cached_property
    def points(self) -> list[Point]:
        """A point for each tree, by size. Of steps with one tree, the nearest stands for all."""
        points = map(self._point, [*self.places, *self._on_the_way])
        return sorted({point[:3]: point for point in points}.values())

    @cached_property
    def line(self) -> list[Point]:
        """The points that are joined: one of each size on the way to here."""
        on_the_way = map(self._point, self._on_the_way)
        return sorted({point.size: point for point in on_the_way}.values())

    @cached_property
    def best(self) -> Point:
        """The point with the least loss on the rows set aside; of equals, the smallest tree."""
        return min(self.points, key=lambda point: (point.aside, point.size))

    @cached_property
    def chart(self) -> charts.Chart:
        losses = np.minimum([(point.train, point.aside) for point in self.points], _WORST_SHOWN)
        has_adjustments = any(self.work.steps[place].model.adjusted for place in self.places)
        title = "Groups and adjustments" if has_adjustments else "Groups"
        chart = charts.loss_by_size_chart(title, [point.size for point in self.points], losses)
        sizes, aside, train, _ = zip(*self.line, strict=True)
        chart.add("Training", "guide", (sizes, train))
        chart.add("Set aside", "main", (sizes, aside))
        return chart

    @property
    def now(self) -> Point:
        return self._point(self.work.place)

    @property
    def spacing(self) -> float:
        """The usual distance between neighbouring points, in hundredths of the chart's width."""
        across = np.unique(self.chart.x.place([point.size for point in self.points]))
        return round(float(np.median(np.diff(across))), 1) if len(across) > 1 else 100.0

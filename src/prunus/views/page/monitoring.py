"""The report's section on how far other rows have moved."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from prunus.common import formats
from prunus.diagnostics.monitoring import Monitoring
from prunus.views.page.charts import Axis, Chart, plain_number, plain_share
from prunus.views.words.monitoring import SOME_SHIFT, Likeness, likeness_of, shown_name
from prunus.views.words.monitoring_tables import Table, monitoring_tables
from prunus.views.words.targets import wording_of

_MOST_TICKS = 4


@dataclass(frozen=True, eq=False)
class MonitoringSection:
    result: Monitoring
    segments: pd.DataFrame | None  # with the figures of any outcomes

    @cached_property
    def verdict(self) -> Likeness:
        return likeness_of(self.result)

    def tables(self) -> Iterator[Table]:
        return monitoring_tables(self.result, self.segments)

    def charts(self) -> Iterator[Chart]:
        """Yield charts over time, or along any other column whose segments have an order."""
        segments = self.result.population.segments
        if self.segments is None or not (segments and segments.are_ordered):
            return
        table = self.segments.iloc[: segments.n_current]
        if len(table) < 2:
            return
        ticks = list(range(len(table) - 1, -1, -math.ceil(len(table) / _MOST_TICKS)))[::-1]
        title, ends = formats.printable(table.index.name), (-0.5, len(table) - 0.5)
        across = Axis(title, ticks, lambda place: table.index[int(place)], ends=ends)
        yield self._stability(across, table)
        if "picked" in table:
            yield self._picked(across, table)
        elif table.promised.notna().all():
            chart = Chart(across, Axis.around("Mean prediction", table.promised, plain_number))
            _add_series(chart, "", "main", table.promised)
            yield chart

    def _stability(self, across: Axis, table: pd.DataFrame) -> Chart:
        parts = [self.result.parts[name] for name in table.index]
        by_column = pd.DataFrame([x.columns.set_index("column").psi for x in parts]).dropna(axis=1)
        highest = [0, SOME_SHIFT, *table.psi, *by_column.max()]
        chart = Chart(across, Axis.around("Shift from training (PSI)", highest, plain_number))
        _add_series(chart, "The groups", "main", table.psi)
        for column, style in zip(
            by_column.max().nlargest(2).index, ("second", "third"), strict=False
        ):
            _add_series(chart, shown_name(self.result, column), style, by_column[column])
        chart.add("The usual limit", "guide", (across.ends or (), [SOME_SHIFT] * 2))
        return chart

    def _picked(self, across: Axis, table: pd.DataFrame) -> Chart:
        before, event = self.result.training_picked, wording_of(self.result.model).subject(0)
        title = f"Share of the rows whose answer is {event}"
        chart = Chart(across, Axis.around(title, [0, before, *table.picked_high], plain_share))
        ranges = enumerate(zip(table.picked_low, table.picked_high, strict=True))
        chart.add("", "range", *(([place] * 2, ends) for place, ends in ranges))
        _add_series(chart, "Picked, with its likely range", "main", table.picked)
        if not math.isnan(before):
            chart.add("In training", "guide", (across.ends or (), [before] * 2))
        return chart


def _add_series(chart: Chart, name: str, style: str, figures: Any) -> None:
    chart.add(name, style, (np.arange(len(figures)), np.asarray(figures)))

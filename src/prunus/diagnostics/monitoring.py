"""How far other rows have moved from the training rows. None of this needs their outcomes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from prunus.common.arrays import Array
from prunus.diagnostics.fairness import picking_table
from prunus.diagnostics.own_figures import on_training_rows
from prunus.diagnostics.population import Population, Unlabelled
from prunus.model.bins import BLANK, NEW, Bins
from prunus.model.fitted import Model
from prunus.predicting.figures import NodeFigures
from prunus.predicting.predict import Prediction, predict
from prunus.tasks import real_weights

_MOST_TELLING = 2000  # rows; a model keeps four digits of a share
_COLUMNS = ["column", "psi", "blank", "training_blank", "new", "training_new", "psi_by_chance"]


@dataclass(frozen=True, eq=False, repr=False)
class Monitoring:
    model: Model
    population: Population
    said: Prediction  # of the population's rows
    matrix: Array  # of the whole table, encoded
    notes: list[str]

    def take(self, rows: Array) -> Self:
        return replace(self, population=self.population.take(rows), said=self.said.take(rows))

    @property
    def is_weighted(self) -> bool:
        """Whether the shares of both sets of rows can be given by weight."""
        tree = self.model.tree
        is_known = tree.events is None or tree.row_weight is not None
        return self.model.provenance.weighted and is_known and self.population.has_weights

    @property
    def _weight(self) -> Array | None:
        return self.population.weight if self.is_weighted else None

    def _cells(self, column: int) -> Array:
        return self.matrix[:, column].take(self.population.sources)

    @cached_property
    def shares(self) -> tuple[Array, Array]:
        """Each leaf's share of the training rows and of these; both weighted, or neither."""
        tree = self.model.tree
        before = (real_weights(self.model) if self.is_weighted else tree.n_rows)[tree.leaves]
        now = np.bincount(self.said.leaves, self._weight, len(tree))
        return before / before.sum(), now[tree.leaves] / now.sum()

    @cached_property
    def psi_by_leaf(self) -> Array:
        """Each leaf's part of the population stability index.

        A leaf without rows counts as having half a row, since no logarithm takes zero.
        """
        before, now = self.shares
        now = np.where(now > 0, now, np.minimum(0.5 / len(self.population), before / 2))
        return (now - before) * np.log(now / before)

    def _index(self, before: Any, now: Any) -> float:
        least = 0.5 / min(len(self.population), self.model.tree.n_rows[0], _MOST_TELLING)
        before, now = np.maximum(before, least), np.maximum(now, least)
        return float((now - before) @ np.log(now / before))

    @cached_property
    def _psi_by_adjustment(self) -> Array:
        pairs = (
            (x.shares, x.term.shares(self._cells(x.term.column))) for x in self.model.adjustments
        )
        return np.array([self._index(*([*x, 1 - sum(x)] for x in pair)) for pair in pairs])

    @property
    def psi(self) -> float:
        """The population stability index: how far the leaves' shares of the rows have moved.

        With adjustments, it adds the largest of theirs.
        """
        return float(self.psi_by_leaf.sum() + self._psi_by_adjustment.max(initial=0))

    @property
    def most_moved(self) -> str | None:
        """The column of the adjustment that has moved most, if that is more than the groups."""
        moves = self._psi_by_adjustment
        if moves.max(initial=0) <= self.psi_by_leaf.sum():
            return None
        return self.model.schema.columns[self.model.adjustments[moves.argmax()].term.column].shown

    @property
    def _plain_noise(self) -> float:
        return float(1 / len(self.population) + 1 / self.model.tree.n_rows[0])

    @property
    def noise(self) -> float:
        """The variance of a change in a share where nothing has changed, over that of one row."""
        return self._plain_noise * len(self.population) / self.population.n_independent

    @property
    def psi_by_chance(self) -> float:
        """The average population stability index where nothing has changed."""
        model, rows, leaves = self.model, self.population, self.said.leaves
        free, weight = float(model.n_leaves - 1), self._weight
        if free and (rows.units is not None or weight is not None):
            # Related or unequal rows move the shares more, and presumably did in training too.
            weight = np.ones(len(rows)) if weight is None else weight
            units = np.arange(len(rows)) if rows.units is None else rows.units
            by_cell = pd.Series(weight / weight.sum()).groupby([units, leaves]).sum()
            shares = by_cell.groupby(level=1).transform("sum")
            varied = (by_cell**2 / shares).sum() - (by_cell.groupby(level=0).sum() ** 2).sum()
            free *= max(len(rows) * varied / max(len(np.unique(leaves)) - 1, 1), 1)
        by_chance = free * self._plain_noise
        if model.adjustments:  # about the largest of so many chi-squares
            most = max(len(x.shares) for x in model.adjustments)
            by_chance += (most + 2 * np.log(len(model.adjustments))) * self.noise
        return float(by_chance)

    @cached_property
    def is_picked(self) -> Array | None:
        """A mask of the rows whose answer is the event; None for a tree without one."""
        event = self.model.target.event
        return None if event is None else self.said.decisions() == event

    @property
    def picked(self) -> float:
        """The share of the rows whose answer is the event; NaN for a tree without one."""
        if self.is_picked is None:
            return np.nan
        return float(np.average(self.is_picked, weights=self.population.weight))

    @cached_property
    def training_picked(self) -> float:
        """That share of the training rows, counted as these are; NaN if it is not known."""
        model = self.model
        counts_alike = self.is_weighted or not np.ptp(self.population.weight)
        if model.target.event is None or not counts_alike:
            return np.nan
        if not model.adjusted:
            answers = NodeFigures.of(model).decisions[model.tree.leaves]
            return float(self.shares[0][answers == model.target.event].sum())
        ranking = on_training_rows(model).ranking
        is_known = ranking and self.is_weighted == model.provenance.weighted
        return ranking.picked[0] if ranking and is_known else np.nan

    def _column(self, position: int, stored: Bins | None) -> tuple[Any, ...]:
        column = self.model.schema.columns[position]
        bins = stored or Bins(position, levels=() if column.kind == "category" else None)
        now = np.bincount(bins.places(self._cells(position)), self._weight, bins.size)
        now = now / now.sum()
        if not stored:
            blank, new = np.nan if column.has_blanks else 0.0, column.rare_share
            return column.name, np.nan, now[BLANK], blank, now[NEW], new, np.nan
        before = bins.weighted if self.is_weighted else bins.shares
        by_chance = max(int(np.count_nonzero(before)) - 1, 1) * self.noise
        shares = now[BLANK], before[BLANK], now[NEW], before[NEW]
        return column.name, self._index(before, now), *shares, by_chance

    @cached_property
    def columns(self) -> pd.DataFrame:
        """A row for each `column` that the tree uses, with its `psi`; the largest first.

        `blank` and `new` are the shares of blanks and of new or rare levels, beside training's.
        """
        stored = {bins.column: bins for bins in self.model.bins}
        rows = [self._column(x, stored.get(x)) for x in self.model.used_columns]
        table = pd.DataFrame(rows, columns=_COLUMNS).astype(dict.fromkeys(_COLUMNS[1:], float))
        return table.sort_values("psi", ascending=False, kind="stable", ignore_index=True)

    @property
    def promised(self) -> float:
        """The rows' mean prediction, or their mean chance of the event; NaN if there is no one."""
        target = self.model.target
        if target.event is None and target.width > 1:
            return np.nan
        estimates = self.said.values()[:, target.event or 0]
        return float(np.average(estimates, weights=self.population.weight))

    @cached_property
    def parts(self) -> dict[str, Self]:
        """The same figures for each period or segment of `by`, by its name."""
        if not (segments := self.population.segments):
            return {}
        return dict(zip(segments.names, map(self.take, segments.rows), strict=True))

    @cached_property
    def segments(self) -> pd.DataFrame | None:
        """A table of the figures for each period or segment of `by`; None without `by`."""
        if not (segments := self.population.segments):
            return None
        figures = [(len(x.population), x.promised, x.psi) for x in self.parts.values()]
        table = pd.DataFrame(figures, segments.index, ["rows", "promised", "psi"])
        if self.is_picked is None:
            return table
        return table.join(picking_table(self.population, segments, self.is_picked))

    @property
    def segment_columns(self) -> pd.DataFrame | None:
        """The table of `columns` for each period or segment of `by`; None without `by`."""
        if not (segments := self.population.segments):
            return None
        tables = {name: part.columns.set_index("column") for name, part in self.parts.items()}
        return pd.concat(tables, names=[segments.index.name, "column"])


def monitor(model: Model, rows: Unlabelled) -> Monitoring:
    said = predict(model, rows.matrix).take(rows.population.sources)
    return Monitoring(model, rows.population, said, rows.matrix, rows.notes)

"""Scores of predictions, with their intervals."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from prunus.arrays import Array
from prunus.data.dataset import Dataset
from prunus.diagnostics.ranges import r2_interval, wilson
from prunus.kernels.losses import SMALLEST_PROBABILITY
from prunus.model.tree import decide

_TIME_BLOCKS = 20


@dataclass(frozen=True, eq=False)
class Predictions:
    """Estimates for labelled rows: a column a class, or one column of numbers."""

    rows: Dataset
    values: Array
    costs: Array | None

    @cached_property
    def decisions(self) -> Array:
        return decide(self.values, self.costs) if self.rows.n_classes else self.values[:, 0]

    def take(self, rows: Array) -> "Predictions":
        return Predictions(self.rows.take(rows), self.values[rows], self.costs)

    def _mean(self, amounts: Array) -> float:
        return float(np.average(amounts, weights=self.rows.weight))

    @cached_property
    def losses(self) -> Array:
        """Each row's wrong decision or squared error."""
        if self.rows.n_classes:
            return (self.decisions != self.rows.y).astype(float)
        return (self.decisions - self.rows.y) ** 2

    @cached_property
    def _scales(self) -> Array:
        """What the losses are a share of: 1 a row, or its squared distance from the mean."""
        squares = (self.rows.y - self._mean(self.rows.y)) ** 2
        return squares if not self.rows.n_classes and squares.any() else np.ones(len(squares))

    @property
    def score(self) -> float:
        """Accuracy or R^2."""
        return 1 - self._mean(self.losses) / self._mean(self._scales)

    @cached_property
    def _units(self) -> Array:
        """Rows of one unit, or of one stretch of time, are not independent evidence."""
        rows = self.rows
        if rows.order is not None and rows.groups is None:
            blocks = np.searchsorted(np.sort(rows.order), rows.order) * _TIME_BLOCKS // len(rows)
            return np.unique(blocks, return_inverse=True)[1]
        if rows.units is not None:
            return np.unique(rows.units, return_inverse=True)[1]
        return np.arange(len(rows))

    def standard_error(self, losses: Array) -> float:
        """Of these losses' sum, on the scale of the score (the delta method for a ratio)."""
        weight, scales = self.rows.weight, self._scales
        ratio = self._mean(losses) / self._mean(scales)
        sums = np.bincount(self._units, weight * (losses - ratio * scales))
        return float(
            np.sqrt((sums**2).sum() * len(sums) / max(len(sums) - 1, 1)) / (weight @ scales)
        )

    @property
    def interval(self) -> tuple[float, float]:
        if not self.rows.n_classes:
            parts = self.losses, self._scales, self.rows.y - self._mean(self.rows.y), 1.0
            return r2_interval(*(np.bincount(self._units, self.rows.weight * x) for x in parts))
        score, error = self.score, self.standard_error(self.losses)
        count = score * (1 - score) / error**2 if error > 1e-9 else self._units.max() + 1.0
        low, high = wilson(score, count)
        return float(low), float(high)

    @cached_property
    def confusion(self) -> Array:
        """Weights by [actual, predicted]."""
        size = self.rows.n_classes
        cells = self.rows.y.astype(np.int64) * size + self.decisions
        return np.bincount(cells, self.rows.weight, size * size).reshape(size, size)

    def _auc(self, label: int) -> float:
        weight, hit = self.rows.weight, self.rows.y == label
        ties = np.unique(self.values[:, label], return_inverse=True)[1]
        hits, misses = np.bincount(ties, weight * hit), np.bincount(ties, weight * ~hit)
        return float(hits @ (np.cumsum(misses) - misses / 2) / (hits.sum() * misses.sum()))

    def measures(self) -> pd.Series:
        if not self.rows.n_classes:
            rmse, mae = self._mean(self.losses) ** 0.5, self._mean(np.sqrt(self.losses))
            return pd.Series({"r2": self.score, "rmse": rmse, "mae": mae})
        labels, actual = self.rows.y.astype(np.int64), self.confusion.sum(axis=1)
        present = np.flatnonzero(actual)
        of_truth = self.values[np.arange(len(labels)), labels]
        measures = {
            "accuracy": self.score,
            "balanced_accuracy": np.mean(self.confusion[present, present] / actual[present]),
            "brier": self._mean(1 - 2 * of_truth + (self.values**2).sum(axis=1)),
            "log_loss": self._mean(-np.log(np.maximum(of_truth, SMALLEST_PROBABILITY))),
            "auc": np.mean([self._auc(int(label)) for label in present])
            if present[1:].size
            else np.nan,
        }
        if self.costs is not None:
            measures["cost"] = self._mean(self.costs[labels, self.decisions])
        return pd.Series(measures)

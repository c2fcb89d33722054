"""A node's outcomes as scores that sum to 0, and how unlikely a side's sum of them is.

The statistic is a likelihood ratio under the scores' own distribution, tilted. Unlike a t statistic
it holds its level for a skewed target or a rare class. For two classes it is the G-test.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prunus.common.arrays import Array
from prunus.data.dataset import Dataset

_BINS = 64  # to a standard deviation near the mean, and at least as many over all the rows
_TILTS = 64  # in each direction
_LEAST_TILT, _MOST_TILT = 0.05, 300.0  # over the largest score, and over their standard deviation
_ROUNDING = 1e-12  # of the outcomes' size; scores within it are noise of the arithmetic


def _binned(values: Array) -> tuple[Array, Array]:
    """Return the mean and the share of the rows in each of some narrow bins."""
    values = np.sort(values)
    by_value = np.rint(np.arcsinh(values) * _BINS)
    by_rank = np.arange(len(values)) * _BINS // len(values)
    starts = np.flatnonzero(np.diff(by_value + by_rank, prepend=-np.inf))
    counts = np.diff(starts, append=len(values))
    return np.add.reduceat(values, starts) / counts, counts / len(values)


@dataclass(frozen=True, eq=False)
class Score:
    """One number for each row of a node, with mean 0 and variance 1."""

    values: Array

    @cached_property
    def _two_values(self) -> tuple[float, float] | None:
        low, high = self.values.min(), self.values.max()
        return (low, high) if ((self.values == low) | (self.values == high)).all() else None

    @cached_property
    def _roots(self) -> tuple[Array, Array]:
        """Some means, and the signed root of twice the rate at each, which is nearly linear."""
        values, shares = _binned(self.values)
        down, up = (np.geomspace(_LEAST_TILT / abs(x), _MOST_TILT, _TILTS) for x in values[[0, -1]])
        tilts = np.concatenate([-down[::-1], [0.0], up])
        ends = np.where(tilts < 0, values[0], values[-1])
        offsets = values - ends[:, None]
        tilted = shares * np.exp(tilts[:, None] * offsets)
        totals = tilted.sum(axis=1)
        means = (tilted * offsets).sum(axis=1) / totals
        roots = np.sign(tilts) * np.sqrt(2 * np.maximum(tilts * means - np.log(totals), 0))
        roots[_TILTS] = 0.0
        return np.maximum.accumulate(means + ends), roots

    def _twice_the_rate(self, means: Array) -> Array:
        """Return twice Cramér's rate: how fast the chance of such a mean falls with its rows."""
        from scipy.special import rel_entr  # slow to import, and most fits do without

        if not self._two_values:
            return np.square(np.interp(means, *self._roots))
        low, high = self._two_values
        share, usual = np.clip((means - low) / (high - low), 0, 1), -low / (high - low)
        return np.maximum(2 * (rel_entr(share, usual) + rel_entr(1 - share, 1 - usual)), 0)

    def chi_squares(self, sums: Array, n_left: Array) -> Array:
        """Return the squared statistic of splits whose left sides have these sums and rows."""
        n_rows = len(self.values)
        n_right = n_rows - n_left
        left, right = self._twice_the_rate(sums / n_left), self._twice_the_rate(-sums / n_right)
        correction: Array | float = n_rows / (n_rows - 1)
        if self._two_values:  # Williams's, as for even classes: for a rare one his is far too large
            correction = 1 + (1 / n_left + 1 / n_right - 1 / n_rows) / 2
        return np.divide(n_left * left + n_right * right, correction)


def scores_of(data: Dataset, rows: Array) -> list[Score]:
    """Return the weighted residuals of each outcome that varies among some rows."""
    weight, scores = data.weight[rows] / data.weight[rows].max(), list[Score]()
    for outcome in data.task.loss.as_numbers(data.y[rows]):
        size = np.abs(outcome).max()
        if not size or np.ptp(outcome := outcome / size) <= _ROUNDING:
            continue
        outcome = outcome - np.median(outcome)
        values = weight * (outcome - np.average(outcome, weights=weight))
        if not (spread := values.std()):
            continue
        values = (values - values.mean()) / spread
        # The second of two classes tells what the first did.
        if not (scores and np.allclose(values, -scores[-1].values)):
            scores.append(Score(values))
    return scores


@dataclass(frozen=True, eq=False)
class Dependence:
    """What makes a side's sum vary more than a shuffle of the rows would: weights and units."""

    weight: Array
    spread: Array  # of each row's score, as its weight and exposure imply; the mean square is 1
    units: Array | None  # codes from 0

    @classmethod
    def of(cls, data: Dataset, rows: Array) -> "Dependence":
        truth = data.truth.take(rows)
        weight, own = truth.weight / truth.weight.max(), truth.row_weight / truth.row_weight.max()
        if data.task.target.classes:  # a weight that goes with the class is part of the score
            classes = np.unique(truth.y, return_inverse=True)[1]
            weight = own = own / (np.bincount(classes, own) / np.bincount(classes))[classes]
        variance = weight * own
        units = data.groups if data.units is None else data.units
        if units is not None:
            distinct, units = np.unique(units[rows], return_inverse=True)
            units = units if len(distinct) < len(rows) else None
        return cls(weight, np.sqrt(variance / variance.mean()), units)

    def _within_units(self, amounts: Array) -> float:
        """Return the sum of the products of two different rows of one unit."""
        assert self.units is not None
        return float(np.square(np.bincount(self.units, amounts)).sum() - np.square(amounts).sum())

    def design_effect(self, score: Score, left: Array) -> float:
        """Return the factor, from 1 up, by which the variance of the left side's sum is larger."""
        n_rows, n_left = len(left), np.count_nonzero(left)
        contrast = self.spread * (left - self.weight[left].sum() / self.weight.sum())
        variance = float(np.square(contrast).sum())
        if self.units is not None and (pairs := self._within_units(self.spread)) > 0:
            correlation = max(self._within_units(score.values) / pairs, 0.0)
            variance += correlation * self._within_units(contrast)
            n_units = int(self.units.max()) + 1
            variance *= n_units / max(n_units - 1, 1)  # the mean was taken from these units
        return max(variance * n_rows / (n_left * (n_rows - n_left)), 1.0)

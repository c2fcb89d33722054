"""What a tree's ranking is worth on labelled rows: gains, KS, AUC and calibration."""

import math
from typing import Any

import numpy as np
import pandas as pd

from prunus.common.arrays import Array
from prunus.diagnostics.predictions import Predictions
from prunus.tasks import ranking
from prunus.tasks.base import Task

_BANDS, _FEWEST_IN_A_BAND = 10, 10
_BANDS_OF_GAINS = 20


def gains_by(groups: Array, estimates: Array, scored: Predictions) -> pd.DataFrame:
    """Return the gains of some groups, best first.

    `groups` has each row's index into the `estimates`, and so does the table's index.
    """
    rows, order = scored.rows, np.argsort(-estimates, kind="stable")
    amounts = rows.weight > 0, rows.row_weight, rows.weight, rows.weight * scored.amounts
    counts, shares, weights, sums = (np.bincount(groups, x, len(estimates))[order] for x in amounts)
    table = pd.DataFrame({"estimate": estimates[order], "rows": counts.astype(np.int64)}, order)
    table["observed"] = sums / np.where(weights > 0, weights, np.nan)
    reach, found = np.cumsum(shares), np.cumsum(sums)
    table["share"] = reach / reach[-1]
    table["captured"] = found / found[-1] if found[-1] > 0 and (sums >= 0).all() else np.nan
    table["lift"] = table.captured / table.share
    return table


def _bands(estimates: Array, weight: Array, n_bands: int) -> Array:
    """Return each row's band, of about equal weight. Rows of equal estimates share a band."""
    ties = np.unique(estimates, return_inverse=True)[1]
    totals = np.bincount(ties, weight)
    middles = (np.cumsum(totals) - totals / 2) / totals.sum()
    return np.asarray(np.minimum(middles * n_bands, n_bands - 1).astype(np.int64)[ties])


def gains_by_band(scored: Predictions) -> pd.DataFrame:
    """Return the gains of rows that each have their own estimate, in bands of like ones."""
    rows = scored.rows
    bands = _bands(scored.estimates, rows.row_weight, _BANDS_OF_GAINS)
    bands = np.unique(bands, return_inverse=True)[1]
    sums, totals = (np.bincount(bands, rows.weight * x) for x in (scored.estimates, 1))
    return gains_by(bands, sums / totals, scored).reset_index(drop=True)


def means_by(task: Task, groups: Array, amounts: Array, weight: Array, size: int) -> pd.DataFrame:
    """Return each group's `rows`, `observed` mean and that mean's interval; NaN without rows."""
    count, total = np.bincount(groups, weight > 0, size), np.bincount(groups, weight, size)
    observed = np.bincount(groups, weight * amounts, size) / np.where(total > 0, total, np.nan)
    low, high = task.ranges.of_groups(groups, amounts, weight, size)
    return pd.DataFrame({"rows": count.astype(int), "observed": observed, "low": low, "high": high})


class Ranked:
    """The figures that every result on held-out rows has."""

    scored: Predictions

    @property
    def _is_by_row(self) -> bool:
        """Whether adjustments gave the rows of a group different estimates."""
        return False

    @property
    def measures(self) -> pd.Series:
        """Accuracy, balanced accuracy, Brier, log loss, AUC and any cost; or R², RMSE and MAE."""
        return self.scored.measures()

    @property
    def confusion(self) -> pd.DataFrame | None:
        """The table of rows (or their weight) by actual and predicted class; None for a number."""
        return self.scored.confusion

    @property
    def event_class(self) -> Any:
        """The class that the gains, KS, AUC and calibration follow; None for a number."""
        classes = self.scored.rows.task.target.classes
        return classes[self.scored.ranked_column] if classes else None

    def _of_event(self, measure: Any) -> float:
        if self.event_class is None:
            return math.nan
        scored = self.scored
        return float(measure(scored.estimates, scored.amounts > 0, scored.rows.weight))

    @property
    def auc(self) -> float:
        """The chance that a row with the event ranks above one without it."""
        return self._of_event(ranking.auc)

    @property
    def ks(self) -> float:
        """The widest gap between the shares of events and of other rows above a threshold."""
        return self._of_event(ranking.ks)

    @property
    def gains(self) -> pd.DataFrame:
        """The gains table, with a row for each group (with adjustments, band of rows), best first.

        `share`, `captured` and `lift` count the groups above it too.
        """
        if self._is_by_row:
            return gains_by_band(self.scored.on_own_baseline)
        estimates, groups = np.unique(self.scored.estimates, return_inverse=True)
        return gains_by(groups, estimates, self.scored).reset_index(drop=True)

    @property
    def profit_curve(self) -> pd.DataFrame:
        """Given profits, the share `picked` and the `profit` a row at each `threshold`."""
        rows, values = self.scored.rows, self.scored.values
        totals = rows.weight[:, None] * (rows.y.reshape(-1, 1) == np.arange(values.shape[1]))
        return rows.task.answers.profit_curve(values, totals)

    @property
    def calibration(self) -> pd.DataFrame:
        """Up to ten bands of rows with like estimates: what was `predicted`, and `observed`."""
        scored = self.scored.on_own_baseline
        weight = scored.rows.weight
        n_bands = int(np.clip(len(weight) // _FEWEST_IN_A_BAND, 1, _BANDS))
        bands = _bands(scored.estimates, weight, n_bands)
        table = means_by(scored.rows.task, bands, scored.amounts, weight, n_bands)
        sums = (pd.Series(np.bincount(bands, weight * x, n_bands)) for x in (scored.estimates, 1))
        table.insert(1, "predicted", next(sums) / next(sums))
        return table[table.rows > 0].reset_index(drop=True)

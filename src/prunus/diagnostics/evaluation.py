"""The honest score: the whole fit is repeated without the rows that it is scored on."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from prunus.arrays import Array
from prunus.data.dataset import Fold
from prunus.diagnostics.predictions import Predictions
from prunus.diagnostics.refitting import Refitter, trivial_values
from prunus.model.fitted import Drift, Estimate


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class HonestScore:
    """How well a tree does on rows that had no part in growing or sizing it.

    Attributes
    ----------
    score_name : str
        "accuracy" or "R²".
    score : float
    interval : (float, float)
        The score's, at 95%.
    baseline : float
        The score of always giving the commonest (or cheapest) answer, or the mean.
    method : str
        How the rows were held out.
    drift : object with `column` and `score`, or None
        The score on rows later than those trained on, if it is clearly the worse.
    with_outliers : float or None
        The score against the targets as given, if some were so wild that they were capped.
    """

    score_name: str
    score: float
    interval: tuple[float, float]
    baseline: float
    method: str
    drift: Drift | None = None
    with_outliers: float | None = None

    @property
    def estimate(self) -> Estimate:
        """The same figures, as a model file holds them."""
        figures = self.score, *self.interval, self.baseline
        return Estimate(*figures, self.method, self.drift, self.with_outliers)

    def __repr__(self) -> str:
        name, (low, high) = self.score_name, self.interval
        remarks = ""
        if self.with_outliers is not None:
            remarks += f"; outliers are capped, and as given make it {self.with_outliers:.3f}"
        if self.drift:
            remarks += (
                f"; that holds for rows like those seen, but on rows later in "
                f"{self.drift.column!r} than all it learned from, {name} is {self.drift.score:.3f}"
            )
        return (
            f"Evaluation({name} {self.score:.3f}, 95% interval {low:.3f} to {high:.3f}; "
            f"trivial answer {self.baseline:.3f}; {self.method}{remarks})"
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Evaluation(HonestScore):
    """An honest score, with the predictions behind it.

    Attributes
    ----------
    score, interval, baseline, method, drift, with_outliers
        As in `HonestScore`.
    n_leaves : list of int
        Of each fold's tree.
    """

    n_leaves: list[int]
    scored: Predictions
    trivial: Predictions
    positions: Array  # of the scored rows in the dataset
    folds: Array
    actual: Array  # their targets as given; `scored` has outliers capped
    importances: Array  # by column: its mean over the folds

    @property
    def measures(self) -> pd.Series:
        """Accuracy, balanced accuracy, Brier, log loss, AUC and any cost; or R², RMSE and MAE."""
        return self.scored.measures()

    @property
    def predictions(self) -> pd.DataFrame:
        """The out-of-fold predictions, indexed by the rows' positions."""
        rows = self.scored.rows
        table = rows.task.outputs(self.scored.values)
        table = table.assign(actual=rows.task.as_given(self.actual), fold=self.folds)
        return table.set_axis(rows.sources).sort_index(kind="stable")

    @property
    def confusion(self) -> pd.DataFrame | None:
        """Rows (or their weight) by actual and predicted class; None for a number."""
        return self.scored.confusion


def out_of_fold(
    refitter: Refitter,
    folds: list[Fold],
    predict: Callable[[Array, Array], Array],
    label: str = "",
) -> Predictions:
    """Join what `predict(train, held)` gives for each fold."""
    data = refitter.data
    values = replace(refitter.workers, threads=1).map(lambda fold: predict(*fold), folds, label)
    held = np.concatenate([np.flatnonzero(held) for _, held in folds])
    labels = replace(data, matrix=data.matrix[:, :0]).take(held)
    return Predictions(labels, np.vstack(values))


def cross_validate(
    refitter: Refitter, folds: list[Fold], label: str = "Scoring on new rows"
) -> Evaluation:
    data, n_leaves, importances = refitter.data, [], []

    def predict(train: Array, held: Array) -> Array:
        refit = refitter.fit(train)
        values, size = refitter.predict(refit, train, held)
        importances.append(refit.importances())
        n_leaves.append(size)
        return values

    positions = np.concatenate([np.flatnonzero(held) for _, held in folds])
    nested = len(folds) > 1 and not refitter.options.textbook
    scored, actual = out_of_fold(refitter, folds, predict, label), refitter.given_y[positions]
    trivial = out_of_fold(refitter, folds, lambda a, b: trivial_values(data, a, b.sum()))
    as_given = replace(scored, rows=replace(scored.rows, y=actual))
    return Evaluation(
        score_name=data.task.score_name,
        score=scored.score,
        interval=scored.interval,
        baseline=trivial.score,
        method="nested " * nested + data.describe(folds),
        with_outliers=None if np.array_equal(actual, scored.rows.y) else as_given.score,
        n_leaves=n_leaves,
        scored=scored,
        trivial=trivial,
        positions=positions,
        folds=np.repeat(np.arange(len(folds)), [held.sum() for _, held in folds]),
        actual=actual,
        importances=np.mean(importances, axis=0),
    )

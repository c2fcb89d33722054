"""The honest score: the whole fit is repeated without the rows that it is scored on."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from prunus.arrays import Array
from prunus.data.outputs import output_table
from prunus.diagnostics.measures import Predictions
from prunus.diagnostics.procedure import Procedure, trivial_values
from prunus.model.fitted import Drift, Estimate
from prunus.selection.folds import Fold, describe_folds
from prunus.selection.planning import cost_matrix


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Results on rows that had no part in growing or sizing the tree that scored them."""

    scored: Predictions
    trivial: Predictions
    positions: Array  # of the scored rows in the dataset
    folds: Array
    actual: Array  # their targets as given; `scored` has outliers capped
    n_leaves: list[int]  # by fold
    importances: Array  # by column: its mean over the folds
    method: str
    drift: Drift | None = None  # the score on later rows, if it is clearly worse

    @property
    def score(self) -> float:
        """Accuracy or R^2."""
        return self.scored.score

    @property
    def interval(self) -> tuple[float, float]:
        """The score's 95% interval."""
        return self.scored.interval

    @property
    def with_outliers(self) -> float | None:
        """The score against the targets as given, if some were so wild that they were capped."""
        if np.array_equal(self.actual, self.scored.rows.y):
            return None
        return replace(self.scored, rows=replace(self.scored.rows, y=self.actual)).score

    @property
    def baseline(self) -> float:
        """The score of always giving the commonest (or cheapest) answer, or the mean."""
        return self.trivial.score

    @property
    def measures(self) -> pd.Series:
        return self.scored.measures()

    @property
    def predictions(self) -> pd.DataFrame:
        """The out-of-fold predictions, indexed by the rows' positions."""
        rows, target = self.scored.rows, self.scored.rows.target
        actual = target.labels()[rows.y.astype(np.int64)] if target.classes else self.actual
        table = output_table(target, self.scored.values, self.scored.costs)
        table = table.assign(actual=actual, fold=self.folds).set_axis(rows.sources)
        return table.sort_index(kind="stable")

    @property
    def confusion(self) -> pd.DataFrame | None:
        """Rows (or their weight) by actual and predicted class; None for a number."""
        classes = self.scored.rows.target.classes
        if not classes:
            return None
        actual, predicted = pd.Index(classes, name="actual"), pd.Index(classes, name="predicted")
        return pd.DataFrame(self.scored.confusion, actual, predicted)

    @property
    def estimate(self) -> Estimate:
        figures = self.score, *self.interval, self.baseline
        return Estimate(*figures, self.method, self.drift, self.with_outliers)

    def __repr__(self) -> str:
        name, (low, high) = "accuracy" if self.scored.rows.n_classes else "R²", self.interval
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


def out_of_fold(
    procedure: Procedure,
    folds: list[Fold],
    predict: Callable[[Array, Array], Array],
    label: str = "",
) -> Predictions:
    """Join what `predict(train, held)` gives for each fold."""
    data = procedure.data
    values = replace(procedure.workers, threads=1).map(lambda fold: predict(*fold), folds, label)
    held = np.concatenate([np.flatnonzero(held) for _, held in folds])
    labels = replace(data, matrix=data.matrix[:, :0]).take(held)
    return Predictions(labels, np.vstack(values), cost_matrix(procedure.options.costs, data.target))


def cross_validate(
    procedure: Procedure, folds: list[Fold], label: str = "Scoring on new rows"
) -> Evaluation:
    data, n_leaves, importances = procedure.data, [], []

    def predict(train: Array, held: Array) -> Array:
        refit = procedure.fit(train)
        values, size = procedure.predict(refit, train, held)
        importances.append(refit.importances())
        n_leaves.append(size)
        return values

    positions = np.concatenate([np.flatnonzero(held) for _, held in folds])
    nested = len(folds) > 1 and not procedure.options.textbook
    return Evaluation(
        scored=out_of_fold(procedure, folds, predict, label),
        trivial=out_of_fold(procedure, folds, lambda a, b: trivial_values(data, a, b.sum())),
        positions=positions,
        actual=procedure.given_y[positions],
        folds=np.repeat(np.arange(len(folds)), [held.sum() for _, held in folds]),
        n_leaves=n_leaves,
        importances=np.mean(importances, axis=0),
        method="nested " * nested + describe_folds(data, folds),
    )

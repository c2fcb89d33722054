"""The honest score: the whole fit is repeated without the rows that it is scored on."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from prunus.arrays import Array
from prunus.diagnostics.measures import Predictions
from prunus.diagnostics.procedure import Procedure
from prunus.model.fitted import Estimate
from prunus.routing import descend_model
from prunus.selection.folds import Fold, describe_folds
from prunus.selection.planning import cost_matrix
from prunus.table.dataset import Dataset
from prunus.table.outputs import output_table


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Results on rows that had no part in growing or sizing the tree that scored them."""

    scored: Predictions
    trivial: Predictions
    positions: Array
    folds: Array
    n_leaves: list[int]  # by fold
    method: str

    @property
    def score(self) -> float:
        """Accuracy or R^2."""
        return self.scored.score

    @property
    def interval(self) -> tuple[float, float]:
        """The score's 95% interval."""
        return self.scored.interval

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
        actual = target.labels()[rows.y.astype(np.int64)] if target.classes else rows.y
        table = output_table(target, self.scored.values, self.scored.costs)
        table = table.assign(actual=actual, fold=self.folds).set_axis(self.positions)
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
        return Estimate(self.score, *self.interval, self.baseline, self.method)

    def __repr__(self) -> str:
        name, (low, high) = "accuracy" if self.scored.rows.n_classes else "R²", self.interval
        return (
            f"Evaluation({name} {self.score:.3f}, 95% interval {low:.3f} to {high:.3f}; "
            f"trivial answer {self.baseline:.3f}; {self.method})"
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


def trivial_values(data: Dataset, train: Array, n_rows: int) -> Array:
    y, weight = data.y[train], data.weight[train]
    if data.n_classes:
        shares = np.bincount(y.astype(np.int64), weight, data.n_classes) / weight.sum()
        return np.tile(shares, (n_rows, 1))
    return np.full((n_rows, 1), np.average(y, weights=weight))


def cross_validate(procedure: Procedure, folds: list[Fold]) -> Evaluation:
    data, n_leaves = procedure.data, []

    def predict(train: Array, held: Array) -> Array:
        model = procedure.fit(train)
        n_leaves.append(model.n_leaves)
        return model.tree.value[descend_model(model, data.matrix[held])]

    nested = len(folds) > 1 and not procedure.options.textbook
    return Evaluation(
        scored=out_of_fold(procedure, folds, predict, "Scoring on new rows"),
        trivial=out_of_fold(procedure, folds, lambda a, b: trivial_values(data, a, b.sum())),
        positions=np.concatenate([np.flatnonzero(held) for _, held in folds]),
        folds=np.repeat(np.arange(len(folds)), [held.sum() for _, held in folds]),
        n_leaves=n_leaves,
        method="nested " * nested + describe_folds(data, folds),
    )

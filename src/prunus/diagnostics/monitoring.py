"""A fitted tree on new labelled rows, against what it promised."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prunus.arrays import Array
from prunus.data.columns import encode
from prunus.data.dataset import Dataset
from prunus.diagnostics.predictions import Predictions
from prunus.model.fitted import Model
from prunus.tasks import task_of, wording_of


@dataclass(frozen=True, eq=False)
class Audit:
    scored: Predictions
    trivial: Predictions
    by_leaf: pd.DataFrame
    n_strangers: int  # rows of a class that the tree never saw, all counted as wrong


def audit(model: Model, leaves: Array, outcomes: pd.Series, weight: Array) -> Audit:
    tree, task, words = model.tree, task_of(model), wording_of(model)
    encoded = encode(task.column, outcomes)
    task, y, values = task.with_strangers(encoded, tree.value)
    task.check_encoded(y, outcomes)
    amounts = task.as_values(y)[np.arange(len(y)), words.shown[leaves]]
    rows = Dataset(model.schema, task, np.empty((len(y), 0)), y, weight)

    count = np.bincount(leaves, weight > 0, len(tree))
    total = np.where(count > 0, np.bincount(leaves, weight, len(tree)), np.nan)
    observed = np.bincount(leaves, weight * amounts, len(tree)) / total
    shares = weight / np.nan_to_num(total, nan=1)[leaves]
    worth = 1 / np.where(count > 0, np.bincount(leaves, shares**2, len(tree)), 1)  # in equal rows
    squares = np.bincount(leaves, weight * (amounts - observed[leaves]) ** 2, len(tree))
    (low, high), promised = task.mean_interval(observed, squares / total, worth), words.estimates
    rounding = 1e-9 * np.abs(promised)
    by_leaf = pd.DataFrame(
        {
            "leaf": model.node_numbers,
            "rows": count.astype(int),
            "promised": promised,
            "observed": observed,
            "low": low,
            "high": high,
            "off": (promised < low - rounding) | (promised > high + rounding),
        }
    )
    return Audit(
        Predictions(rows, values[leaves]),
        Predictions(rows, values[np.zeros_like(leaves)]),
        by_leaf.iloc[tree.leaves],
        int((y != encoded).sum()),
    )

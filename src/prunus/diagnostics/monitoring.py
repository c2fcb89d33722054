"""A fitted tree on new labelled rows, against what it promised."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prunus.arrays import Array
from prunus.data.dataset import Dataset
from prunus.data.levels import encode_levels
from prunus.data.outcomes import encode_target
from prunus.diagnostics.measures import Predictions
from prunus.diagnostics.ranges import mean_interval, wilson
from prunus.model.fitted import Model
from prunus.model.schema import UNSEEN, Target


@dataclass(frozen=True, eq=False)
class Audit:
    scored: Predictions
    trivial: Predictions
    by_leaf: pd.DataFrame
    n_strangers: int  # rows of a class that the tree never saw, all counted as wrong


def audit(model: Model, leaves: Array, outcomes: pd.Series, weight: Array, shown: Array) -> Audit:
    """`shown` gives, by node, the class whose rate is compared."""
    tree, target, values, costs, n_strangers = (
        model.tree,
        model.target,
        model.tree.value,
        model.costs,
        0,
    )
    if target.classes:
        y = encode_levels(target.as_column(), outcomes)
        if n_strangers := int((y == UNSEEN).sum()):
            y[y == UNSEEN] = len(target.classes)
            target = Target(target.name, (*target.classes, "(new)"))
            values = np.pad(values, ((0, 0), (0, 1)))
            costs = None if costs is None else np.pad(costs, (0, 1), constant_values=costs.max())
        amounts = (y == shown[leaves]).astype(float)
    else:
        y = amounts = encode_target(target, outcomes)
    rows = Dataset(model.schema, target, np.empty((len(y), 0)), y, weight)

    count = np.bincount(leaves, weight > 0, len(tree))
    total = np.where(count > 0, np.bincount(leaves, weight, len(tree)), np.nan)
    observed = np.bincount(leaves, weight * amounts, len(tree)) / total
    shares = weight / np.nan_to_num(total, nan=1)[leaves]
    worth = 1 / np.where(count > 0, np.bincount(leaves, shares**2, len(tree)), 1)  # in equal rows
    if target.classes:
        low, high = wilson(observed, worth)
    else:
        squares = np.bincount(leaves, weight * (amounts - observed[leaves]) ** 2, len(tree))
        low, high = mean_interval(observed, squares / total, worth)
    promised = tree.value[np.arange(len(tree)), shown]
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
        Predictions(rows, values[leaves], costs),
        Predictions(rows, values[np.zeros_like(leaves)], costs),
        by_leaf.iloc[tree.leaves],
        n_strangers,
    )

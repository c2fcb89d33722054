"""Encoding the columns that have a role: the target, weights, frequencies, groups and order."""

from typing import Any

import numpy as np
import pandas as pd

from prunus.common import bounds
from prunus.common.arrays import Array
from prunus.common.messages import InputError, counted
from prunus.data import columns as kinds
from prunus.data.frames import as_series, factorize
from prunus.model.schema import Column
from prunus.tasks.base import Task


def expanded_rows(frequency: Any, shape: tuple[int, int]) -> Array:
    """Each row's position in a table of this shape, as many times as the row stands for."""
    counts = encode_frequencies(frequency, shape[0])
    most = min(bounds.MAX_ROWS, bounds.MAX_CELLS // shape[1])
    remedy = "Divide the counts by a round number."
    bounds.refuse_above(most, counts.sum(), "The rows that frequency stands for", remedy)
    return np.repeat(np.arange(shape[0]), counts)


def complete_column(values: Any, what: str, n_rows: int) -> pd.Series:
    series = as_series(values, what)
    if len(series) != n_rows:
        raise InputError(f"{what} has {len(series):,} values for {counted(n_rows, 'row')}.")
    if n_blank := int(series.isna().sum()):
        raise InputError(
            f"{what} is blank (NaN) in {counted(n_blank, 'row')}. Fill them in or leave them out."
        )
    return series


def encode_groups(groups: Any, n_rows: int) -> Array:
    return pd.factorize(complete_column(groups, "groups=", n_rows), sort=True)[0]


def encode_order(order: Any, n_rows: int) -> Array:
    """Each row's rank in time."""
    values = complete_column(order, "order=", n_rows)
    is_ranked = isinstance(values.dtype, pd.CategoricalDtype) and values.dtype.ordered
    if not is_ranked and pd.api.types.infer_dtype(values.astype(object)) == "string":
        values = values.astype(str)
        if not values.str.fullmatch(r"\d{4}\W?(\d\d|Q\d|W\d\d)").all():  # sorts as time does
            name = "it" if values.name is None else repr(values.name)
            raise InputError(f"order= needs numbers or dates, but {name} is text.")
    return pd.factorize(values, sort=True)[0]


def task_for(values: pd.Series, kind: type[Task]) -> Task:
    name = "y" if values.name is None else str(values.name)
    return kind.of(name, lambda: factorize(name, values)[1])


def encode_target(task: Task, values: pd.Series) -> Array:
    y = np.array(kinds.encode(task.column, values))
    task.check_encoded(y, values)
    kinds.refuse_merging(task.target.name, values, y)
    return y


def encode_frequencies(frequency: Any, n_rows: int) -> Array:
    values = complete_column(frequency, "frequency", n_rows)
    counts = kinds.encode(Column("frequency", "number"), values)
    wrong = ~((counts >= 0) & (counts <= bounds.MAX_CLUSTER_ROWS) & (np.floor(counts) == counts))
    if wrong.any():
        raise InputError(
            f"A frequency counts rows, so it is a whole number from 0 to "
            f"{bounds.MAX_CLUSTER_ROWS:,}, but {counts[wrong][0]:g} is among them. Give shares "
            "and survey weights as weights."
        )
    return counts.astype(np.int64)


def encode_weights(weight: Any, n_rows: int, allow_all_zero: bool = False) -> Array:
    if weight is None:
        return np.ones(n_rows)
    if np.isscalar(weight):
        weight = np.full(n_rows, weight)
    values = complete_column(weight, "sample_weight", n_rows)
    weights = np.array(kinds.encode(Column("sample_weight", "number"), values))
    wrong = ~np.isfinite(weights) | (weights < 0)
    if wrong.any():
        raise InputError(
            f"Weights must be finite and not negative, but {weights[wrong][0]:g} is among them "
            f"({counted(int(wrong.sum()), 'such row')})."
        )
    if not weights.any() and not allow_all_zero:
        raise InputError("Sample weights must contain at least one non-zero number.")
    return weights

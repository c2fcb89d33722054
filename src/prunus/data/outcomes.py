"""Encoding the columns that have a role: the target, weights, frequencies, groups and order."""

from typing import Any

import numpy as np
import pandas as pd

from prunus import bounds
from prunus.arrays import Array
from prunus.data import columns as kinds
from prunus.data.frames import as_series, factorize
from prunus.data.levels import encode_levels
from prunus.messages import InputError, counted
from prunus.model.schema import Column, Target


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


def describe_target(values: pd.Series, classify: bool) -> Target:
    name = "y" if values.name is None else str(values.name)
    kind = kinds.kind_of(name, values)
    if not classify:
        return Target(name)
    distinct = factorize(name, values)[1]
    if kind == "number" and not np.isfinite(np.array(distinct, dtype=float)).all():
        raise InputError(f"The target {name!r} contains infinity, which is no class.")
    bounds.refuse_above(
        bounds.MAX_CLASSES,
        len(distinct),
        f"Classes in the target {name!r}",
        "Group the rare ones or, if it is a number, use regression.",
    )
    return Target(name, tuple(sorted(set(kinds.as_labels(distinct)))))


def encode_target(target: Target, values: pd.Series) -> Array:
    if target.classes:
        codes = encode_levels(target.as_column(), values)
        if not (codes >= 0).all():
            stranger = values[~(codes >= 0)].tolist()[0]
            raise InputError(
                f"The target {target.name!r} has the class {stranger!r}, which the tree never saw. "
                "Leave those rows out, or fit a new tree."
            )
        return codes
    numbers = np.array(kinds.encode(Column(target.name, "number"), values))
    largest = np.abs(numbers).max(initial=0.0)
    if not largest <= bounds.MAX_MAGNITUDE or 0 < largest < 1 / bounds.MAX_MAGNITUDE:
        raise InputError(
            f"The target {target.name!r} reaches {largest:g}. It cannot contain infinity, and its "
            f"size must be between {1 / bounds.MAX_MAGNITUDE:g} and {bounds.MAX_MAGNITUDE:g}."
        )
    kinds.refuse_merging(target.name, values, numbers)
    return numbers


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

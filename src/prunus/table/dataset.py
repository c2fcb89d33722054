"""Training data: encoded columns, the target, weights, and what folds must respect."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from prunus import bounds
from prunus.arrays import Array
from prunus.messages import counted
from prunus.model.schema import UNSEEN, Column, Schema, Target
from prunus.options import Options
from prunus.table import columns as kinds
from prunus.table.features import declared_categories, learn_features
from prunus.table.frames import Frame, as_frame, as_series, check_size


@dataclass(frozen=True, eq=False)
class Dataset:
    schema: Schema
    target: Target
    matrix: Array
    y: Array  # class codes or numbers, as float64
    weight: Array
    groups: Array | None = None  # codes
    order: Array | None = None  # ranks in time

    def __len__(self) -> int:
        return len(self.y)

    @property
    def n_classes(self) -> int:
        return len(self.target.classes)

    def take(self, rows: Array) -> "Dataset":
        return replace(
            self,
            matrix=self.matrix[rows],
            y=self.y[rows],
            weight=self.weight[rows],
            groups=None if self.groups is None else self.groups[rows],
            order=None if self.order is None else self.order[rows],
        )


def make_dataset(
    X: Any,
    y: Any,
    options: Options,
    *,
    classify: bool,
    weight: Any = None,
    groups: Any = None,
    order: Any = None,
    trusted: Collection[str] = (),
) -> Dataset:
    """`trusted` columns are used even if they look like identifiers."""
    frame = as_frame(X)
    check_size(len(frame), len(frame.names))
    if not len(frame) or not frame.names:
        raise ValueError(
            f"Found {len(frame)} sample(s) and {len(frame.names)} feature(s) "
            f"(shape=({len(frame)}, {len(frame.names)})) while a minimum of 1 is required."
        )
    if y is None:
        raise ValueError("A tree requires y to be passed, but the target y is None.")
    outcomes = complete_column(y, "The target y", len(frame))
    target = describe_target(outcomes, classify)
    weights = encode_weights(weight, len(frame))

    categorical, suspects = categories_and_suspects(frame, options, trusted)
    live = slice(None) if weights.all() else np.flatnonzero(weights)
    schema, matrix = learn_features(frame, live, categorical, suspects)
    return Dataset(
        schema,
        target,
        matrix,
        encode_target(target, outcomes),
        weights,
        groups=None if groups is None else _ranks(groups, "groups", len(frame)),
        order=None if order is None else _ranks(order, "order", len(frame)),
    )


def categories_and_suspects(
    frame: Frame, options: Options, trusted: Collection[str]
) -> tuple[set[str], set[str]]:
    """The columns declared as categories, and those that may be left out as identifiers."""
    categorical = declared_categories(options.categorical, frame)
    return categorical, set() if options.textbook else set(frame.names) - categorical - set(trusted)


def complete_column(values: Any, what: str, n_rows: int) -> pd.Series:
    series = as_series(values, what)
    if len(series) != n_rows:
        raise ValueError(f"{what} has {len(series):,} values for {counted(n_rows, 'row')}.")
    if n_blank := int(series.isna().sum()):
        raise ValueError(
            f"{what} is blank (NaN) in {counted(n_blank, 'row')}. Fill them in or leave them out."
        )
    return series


def _ranks(values: Any, what: str, n_rows: int) -> Array:
    return pd.factorize(complete_column(values, what, n_rows), sort=True)[0]


def describe_target(values: pd.Series, classify: bool) -> Target:
    name = "y" if values.name is None else str(values.name)
    kind = kinds.kind_of(name, values)
    if not classify:
        return Target(name)
    distinct = kinds.factorize(name, values)[1]
    if kind == "number" and not np.isfinite(np.array(distinct, dtype=float)).all():
        raise ValueError(f"The target {name!r} contains infinity, which is no class.")
    bounds.refuse_above(
        bounds.MAX_CLASSES,
        len(distinct),
        f"Classes in the target {name!r}",
        "Group the rare ones or, if it is a number, use regression.",
    )
    return Target(name, tuple(sorted(set(kinds.as_labels(distinct)))))


def encode_target(target: Target, values: pd.Series) -> Array:
    if target.classes:
        codes = kinds.encode_labels(target.name, target.classes, values)
        if (codes == UNSEEN).any():
            stranger = values[codes == UNSEEN].tolist()[0]
            raise ValueError(
                f"The target {target.name!r} has the class {stranger!r}, which the tree never saw. "
                "Leave those rows out, or fit a new tree."
            )
        return codes
    numbers = np.array(kinds.encode(Column(target.name, "number"), values))
    largest = np.abs(numbers).max(initial=0.0)
    if not largest <= bounds.MAX_MAGNITUDE or 0 < largest < 1 / bounds.MAX_MAGNITUDE:
        raise ValueError(
            f"The target {target.name!r} reaches {largest:g}. It cannot contain infinity, and its "
            f"size must be between {1 / bounds.MAX_MAGNITUDE:g} and {bounds.MAX_MAGNITUDE:g}."
        )
    kinds.refuse_merging(target.name, values, numbers)
    return numbers


def encode_weights(weight: Any, n_rows: int, allow_all_zero: bool = False) -> Array:
    if weight is None:
        return np.ones(n_rows)
    if np.isscalar(weight):
        weight = np.full(n_rows, weight)
    values = complete_column(weight, "sample_weight", n_rows)
    weights = np.array(kinds.encode(Column("sample_weight", "number"), values))
    wrong = ~np.isfinite(weights) | (weights < 0)
    if wrong.any():
        raise ValueError(
            f"Weights must be finite and not negative, but {weights[wrong][0]:g} is among them "
            f"({counted(int(wrong.sum()), 'such row')})."
        )
    if not weights.any() and not allow_all_zero:
        raise ValueError("Sample weights must contain at least one non-zero number.")
    return weights

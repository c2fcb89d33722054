"""Training data: encoded columns, the target, weights, and what folds must respect."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import partial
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
from prunus.table.frames import Frame, as_frame, as_series, check_size, refuse_misaligned


def by_position(row: int, index: Any = None) -> str:
    """A row's name in a message. An index label of text is left out: it may be a person's name."""
    is_numbered = index is not None and index.dtype.kind in "iu" and index[row] != row
    return f"row {row} (counting from 0{f'; index {index[row]}' if is_numbered else ''})"


@dataclass(frozen=True, eq=False)
class Dataset:
    schema: Schema
    target: Target
    matrix: Array
    y: Array  # class codes or numbers, as float64
    weight: Array
    groups: Array | None = None  # codes
    order: Array | None = None  # ranks in time
    entities: dict[str, Array] = field(default_factory=dict)  # codes, by a name like `customer_id`
    sources: Array | None = None  # each row's position in the user's table, if that differs
    n_sources: int = 0  # the rows of that table
    name_source: Callable[[int], str] = by_position
    # `prunus.selection.arranging` fills in the rest.
    units: Array | None = None  # rows of one group, entity or original share a code
    row_order: Array | None = None  # the rows with weight, in an order that their values decide
    column_order: Array | None = None  # likewise the columns to learn from

    def __len__(self) -> int:
        return len(self.y)

    @property
    def n_classes(self) -> int:
        return len(self.target.classes)

    @property
    def usable_columns(self) -> Array:
        if self.column_order is not None:
            return self.column_order
        return np.flatnonzero([not column.left_out for column in self.schema.columns])

    def rows_of(self, mask: Array) -> Array:
        """The positions of a mask's rows, in `row_order`."""
        if self.row_order is None:
            return np.flatnonzero(mask)
        rows: Array = self.row_order[mask[self.row_order]]
        return rows

    def sources_of(self, rows: Array | slice) -> Array:
        positions: Array = (np.arange(len(self)) if self.sources is None else self.sources)[rows]
        return positions

    def take(self, rows: Array) -> "Dataset":
        return replace(
            self,
            matrix=self.matrix[rows],
            y=self.y[rows],
            weight=self.weight[rows],
            groups=None if self.groups is None else self.groups[rows],
            order=None if self.order is None else self.order[rows],
            entities={name: codes[rows] for name, codes in self.entities.items()},
            sources=self.sources_of(rows),
            units=None if self.units is None else self.units[rows],
            row_order=None,
        )


def make_dataset(
    X: Any,
    y: Any,
    options: Options,
    *,
    classify: bool,
    weight: Any = None,
    frequency: Any = None,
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
    refuse_misaligned(X, y=y, sample_weight=weight, frequency=frequency, groups=groups, order=order)
    outcomes = complete_column(y, "The target y", len(frame))
    target = describe_target(outcomes, classify)
    weights = encode_weights(weight, len(frame))

    categorical, suspects = categories_and_suspects(frame, options, trusted)
    if frequency is not None:
        repeats = expanded_rows(frequency, (len(frame), len(frame.names)))
        weights = weights * (np.bincount(repeats, minlength=len(frame)) > 0)
        if not weights.any():
            raise ValueError("frequency leaves no row with any weight.")
        if not kinds.nearly_all_distinct(int(np.count_nonzero(weights)), len(repeats)):
            suspects = named_as_identifiers(suspects)
    live = slice(None) if weights.all() else np.flatnonzero(weights)
    schema, matrix = learn_features(frame, live, categorical, () if options.textbook else suspects)
    entities = {
        name: codes
        for position, name in enumerate(frame.names)
        if name in suspects and kinds.ENTITY_NAME.search(name)
        if (codes := kinds.entity_codes(name, frame.column(position))) is not None
    }
    data = Dataset(
        schema,
        target,
        matrix,
        encode_target(target, outcomes),
        weights,
        groups=None if groups is None else _ranks(groups, "groups", len(frame)),
        order=None if order is None else _ranks(order, "order", len(frame)),
        entities=entities,
        n_sources=len(frame),
        name_source=partial(by_position, index=getattr(frame.cells, "index", None)),
    )
    return data if frequency is None else data.take(repeats)


def named_as_identifiers(names: Collection[str]) -> set[str]:
    """Where rows stand for several, text that differs in each is a category like any other."""
    return {name for name in names if kinds.IDENTIFIER_NAME.search(name)}


def expanded_rows(frequency: Any, shape: tuple[int, int]) -> Array:
    """Each row's position in a table of this shape, as many times as the row stands for."""
    counts = encode_frequencies(frequency, shape[0])
    most = min(bounds.MAX_ROWS, bounds.MAX_CELLS // shape[1])
    remedy = "Divide the counts by a round number."
    bounds.refuse_above(most, counts.sum(), "The rows that frequency stands for", remedy)
    return np.repeat(np.arange(shape[0]), counts)


def categories_and_suspects(
    frame: Frame, options: Options, trusted: Collection[str]
) -> tuple[set[str], set[str]]:
    """The columns declared as categories, and those that may be identifiers."""
    categorical = declared_categories(options.categorical, frame)
    return categorical, set(frame.names) - categorical - set(trusted)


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


def encode_frequencies(frequency: Any, n_rows: int) -> Array:
    values = complete_column(frequency, "frequency", n_rows)
    counts = kinds.encode(Column("frequency", "number"), values)
    wrong = ~((counts >= 0) & (counts <= bounds.MAX_CLUSTER_ROWS) & (np.floor(counts) == counts))
    if wrong.any():
        raise ValueError(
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
        raise ValueError(
            f"Weights must be finite and not negative, but {weights[wrong][0]:g} is among them "
            f"({counted(int(wrong.sum()), 'such row')})."
        )
    if not weights.any() and not allow_all_zero:
        raise ValueError("Sample weights must contain at least one non-zero number.")
    return weights

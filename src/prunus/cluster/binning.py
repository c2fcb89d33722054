"""The second pass: partitions as small integers, which the workers keep."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from prunus.arrays import Array
from prunus.cluster.survey import Sketch
from prunus.growing.thresholds import readable_thresholds
from prunus.kernels.histograms import FIRST_BIN
from prunus.model.schema import Schema, Target, label_text
from prunus.table import columns as kinds
from prunus.table.dataset import complete_column, encode_target, encode_weights
from prunus.table.frames import as_frame

MAX_BINS = 255


@dataclass(frozen=True, eq=False)
class Binning:
    """Each column's bins, as the lowest and highest value of each. Its last bin is for blanks."""

    schema: Schema
    lows: list[Array]
    highs: list[Array]

    @classmethod
    def of(cls, schema: Schema, sketches: list[Sketch]) -> "Binning":
        lows, highs = [], []
        for index, (column, sketch) in enumerate(zip(schema.columns, sketches, strict=True)):
            low = high = sketch.values
            if column.left_out or column.kind == "category":
                low = high = np.arange(len(column.levels), dtype=float)
            elif len(sketch.values) > MAX_BINS:
                edges = _round_edges(schema, index, sketch)
                low, high = (
                    np.append(-np.inf, np.nextafter(edges, np.inf)),
                    np.append(edges, np.inf),
                )
            lows.append(np.append(low, np.nan))
            highs.append(np.append(high, np.nan))
        return cls(schema, lows, highs)

    @cached_property
    def starts(self) -> Array:
        """Where each column's bins start in a node's histogram, and where the last ends."""
        return FIRST_BIN + np.cumsum([0, *map(len, self.highs)])

    def decode(self, codes: Array) -> Array:
        """A value for each code, that falls on the same side of every threshold as its bin."""
        return np.concatenate(self.highs).take(codes + (self.starts[:-1] - FIRST_BIN))


def _round_edges(schema: Schema, index: int, sketch: Sketch) -> Array:
    """Round numbers near even quantiles. They become the thresholds that people read."""
    below = np.cumsum(sketch.counts)
    shares = np.arange(1, MAX_BINS) / MAX_BINS
    low, high = (
        np.searchsorted(below, (shares + shift / MAX_BINS) * below[-1]) for shift in (-0.4, 0.4)
    )
    low = np.minimum(low, len(below) - 2)
    values = sketch.values[low], sketch.values[np.maximum(high, low + 1)]
    return np.unique(readable_thresholds(schema, np.full(len(low), index), *values))


@dataclass(frozen=True, eq=False)
class Block:
    codes: Array
    y: Array
    weight: Array  # empty if every row weighs 1
    fold: Array

    def weights(self, rows: Array) -> Array:
        return self.weight[rows] if self.weight.size else np.ones(len(rows))

    def __sizeof__(self) -> int:  # how Dask learns what moving it would cost
        return sum(part.nbytes for part in vars(self).values())


@dataclass(frozen=True, eq=False)
class Encoding:
    """All that a worker needs to turn a partition into a block."""

    binning: Binning
    target: Target
    factors: Array | None  # by class, what weights are multiplied by; None if all end up as 1
    n_folds: int
    seed: int


def fold_of(keys: Array, n_folds: int, seed: int) -> Array:
    """Folds by a hash of each row's position in the whole table, or of its group."""
    hashes = pd.util.hash_array(pd.util.hash_array(keys) + np.uint64(seed))
    return (hashes % np.uint64(n_folds)).astype(np.uint8)


def _group_keys(groups: Any, n_rows: int) -> Array:
    """By label, so that 7 in one partition and 7.0 in another are one group."""
    codes, distinct = kinds.factorize("groups", complete_column(groups, "groups", n_rows))
    return pd.util.hash_array(np.array([label_text(group) for group in distinct], dtype=object))[
        codes
    ]


def bin_partition(X: Any, y: Any, weight: Any, groups: Any, first_row: int, how: Encoding) -> Block:
    frame, binning = as_frame(X), how.binning
    weights = encode_weights(weight, len(X), allow_all_zero=True)
    live = weights > 0
    outcomes = encode_target(how.target, y[live])
    weights = weights[live]
    if how.factors is not None:
        weights *= how.factors[outcomes.astype(np.int64) if how.target.classes else 0]

    widest = max(map(len, binning.highs))
    codes = np.zeros((len(outcomes), len(binning.highs)), np.uint8 if widest <= 256 else np.uint16)
    for index, column in enumerate(binning.schema.columns):
        if len(binning.highs[index]) > 1:
            values = kinds.encode(column, frame.column(frame.names.index(column.name))[live])
            codes[:, index] = np.searchsorted(binning.highs[index], values)  # NaN sorts last
    keys = (
        np.arange(first_row, first_row + len(X)) if groups is None else _group_keys(groups, len(X))
    )
    kept = weights > 0
    return Block(
        codes[kept],
        outcomes[kept],
        np.empty(0) if how.factors is None else weights[kept],
        fold_of(keys, how.n_folds, how.seed)[live][kept],
    )


def join_blocks(*blocks: Block) -> Block:
    return Block(
        *(np.concatenate([getattr(b, field.name) for b in blocks]) for field in fields(Block))
    )

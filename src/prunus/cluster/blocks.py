"""The second pass: partitions as small integers, which the workers keep."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from prunus.arrays import Array
from prunus.cluster.binning import Binning
from prunus.model.schema import Target, label_text
from prunus.table import columns as kinds
from prunus.table.dataset import complete_column, encode_target, encode_weights
from prunus.table.frames import as_frame

MAIN = -1  # the "fold" of the tree that trains on every row


class Block(NamedTuple):
    codes: Array
    y: Array  # numbers, or classes as small integers
    weight: Array  # empty if every row weighs 1
    fold: Array
    sample: Array  # some rows before binning, with the target as their last column

    def weights(self, rows: Array) -> Array:
        return self.weight[rows] if self.weight.size else np.ones(len(rows))


@dataclass(frozen=True, eq=False)
class Encoding:
    """All that a worker needs to turn a partition into a block."""

    binning: Binning
    target: Target
    factors: Array | None  # by class, what weights are multiplied by; None if all end up as 1
    n_folds: int
    seed: int
    sample_step: int  # one row in so many is sampled

    @property
    def code_type(self) -> np.dtype[Any]:
        return np.min_scalar_type(self.binning.most_bins - 1)

    @property
    def target_type(self) -> np.dtype[Any]:
        return (
            np.min_scalar_type(len(self.target.classes)) if self.target.classes else np.dtype(float)
        )

    @property
    def row_bytes(self) -> int:
        codes = len(self.binning.highs) * self.code_type.itemsize
        return codes + self.target_type.itemsize + 8 * (self.factors is not None) + 1


def fold_of(keys: Array, n_folds: int, seed: int) -> Array:
    """Folds by a hash of each row's position in the whole table, or of its group."""
    hashes = pd.util.hash_array(pd.util.hash_array(keys) + np.uint64(seed))
    return (hashes % np.uint64(n_folds)).astype(np.uint8)


def _group_keys(groups: Any, n_rows: int) -> Array:
    """By label, so that 7 in one partition and 7.0 in another are one group."""
    codes, distinct = kinds.factorize("groups", complete_column(groups, "groups", n_rows))
    labels = np.array([label_text(group) for group in distinct], dtype=object)
    return pd.util.hash_array(labels)[codes]


def bin_partition(X: Any, y: Any, weight: Any, groups: Any, rows: range, how: Encoding) -> Block:
    """`rows` are the partition's positions in the whole table."""
    if len(X) != len(rows):
        raise ValueError(
            f"A partition had {len(rows):,} rows when first read, and now has {len(X):,}. "
            "Fit on files that do not change meanwhile, or persist the frame."
        )
    frame, binning, classes = as_frame(X), how.binning, how.target.classes
    weights = encode_weights(weight, len(X), allow_all_zero=True)
    weighed = weights > 0
    outcomes = encode_target(how.target, y[weighed])
    if how.factors is not None:
        weights[weighed] *= how.factors[outcomes.astype(int) if classes else 0]
        outcomes = outcomes[weights[weighed] > 0]  # a whole class can weigh nothing
    live = slice(None) if weights.all() else weights > 0
    positions = np.arange(rows.start, rows.stop)
    sampled = np.flatnonzero(positions[live] % how.sample_step == 0)

    codes = np.zeros((len(outcomes), len(binning.highs)), how.code_type)
    sample = np.full((len(sampled), len(binning.highs) + 1), np.nan)
    sample[:, -1] = outcomes[sampled]
    for index, column in enumerate(binning.schema.columns):
        if len(binning.highs[index]) > 1:
            values = kinds.encode(column, frame.column(frame.names.index(column.name)).iloc[live])
            codes[:, index], sample[:, index] = binning.encode(index, values), values[sampled]
    keys = positions if groups is None else _group_keys(groups, len(X))
    return Block(
        codes,
        outcomes.astype(how.target_type),
        np.empty(0) if how.factors is None else weights[live],
        fold_of(keys, how.n_folds, how.seed)[live],
        sample,
    )


def join_blocks(*blocks: Block) -> Block:
    return Block(*map(np.concatenate, zip(*blocks, strict=True)))


def count_folds(block: Block, n_folds: int) -> list[Array]:
    """The rows and the weight of each fold."""
    weights = block.weight if block.weight.size else None
    return [np.bincount(block.fold, amounts, n_folds).astype(float) for amounts in (None, weights)]

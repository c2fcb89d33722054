"""The second pass: partitions as small integers, which the workers keep."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from prunus.cluster.binning import Binning
from prunus.cluster.samples import KEY, POSITION, WEIGHT, Samples, Y, most_extreme
from prunus.cluster.tallies import compact_type
from prunus.common.arrays import Array
from prunus.common.formats import label_text
from prunus.common.messages import InputError
from prunus.data import columns as kinds
from prunus.data.frames import as_frame, factorize
from prunus.data.role_columns import complete_column, encode_target, weights_and_repeats
from prunus.fit.outliers import Restraint
from prunus.tasks.base import Task
from prunus.tasks.truth import Truth

MAIN = -1  # the "fold" of the tree that trains on every row
MOST_LOTS = 2**16


class Block(NamedTuple):
    codes: Array
    y: Array  # in the task's compact type
    weight: Array  # empty if every row weighs 1
    lots: Array  # two columns, by the row's position and by its key; a fold is a set of lots
    samples: Samples
    given_weight: Array | None = None  # if `weight` restrains outliers: as it was before

    def weights(self, rows: Array) -> Array:
        return self.weight[rows] if self.weight.size else np.ones(len(rows))

    @property
    def as_given(self) -> "Block":
        """The same rows, with any outliers at their full weight."""
        if self.given_weight is None:
            return self
        return self._replace(weight=self.given_weight, given_weight=None)


@dataclass(frozen=True, eq=False)
class Encoding:
    """All that a worker needs to turn a partition into a block."""

    binning: Binning
    task: Task
    factors: Array | None  # by stratum, what weights are multiplied by; None if all end up as 1
    n_folds: int
    seed: int
    sample_step: int  # one row in so many is sampled
    entity: str | None  # the column that groups the folds, where no groups are given

    @property
    def code_type(self) -> np.dtype[Any]:
        return np.min_scalar_type(self.binning.most_bins - 1)

    @property
    def row_bytes(self) -> int:
        codes = len(self.binning.highs) * self.code_type.itemsize
        return codes + compact_type(self.task.target).itemsize + 8 * (self.factors is not None) + 4


def fold_of(keys: Array, n_folds: int, seed: int) -> Array:
    """Assign folds by a hash of each row's position in the whole table, or of its key."""
    hashes = pd.util.hash_array(pd.util.hash_array(keys) + np.uint64(seed))
    return (hashes % np.uint64(n_folds)).astype(np.uint16)


def _label_keys(values: pd.Series, positions: Array) -> Array:
    """Hash each row's label, so that 7 in one partition and 7.0 in another are one group.

    A row with a blank is a group of its own.
    """
    codes, distinct = factorize("groups", values)
    labels = np.array([*map(label_text, distinct), ""], dtype=object)
    return np.where(codes < 0, positions.astype(np.uint64), pd.util.hash_array(labels)[codes])


def _value_keys(columns: dict[int, Array], names: list[str], n_rows: int) -> Array:
    """Hash each row's values, so that copies get one key whatever the order of the columns."""
    keys, salts = np.zeros(n_rows, np.uint64), pd.util.hash_array(np.array(names, dtype=object))
    for index, values in columns.items():
        keys += pd.util.hash_array(values.view(np.uint64) ^ salts[index])
    return keys


def bin_partition(X: Any, by_role: dict[str, Any], rows: range, how: Encoding) -> Block:
    """Turn a partition into a block. `rows` are its positions in the whole table."""
    if len(X) != len(rows):
        raise InputError(
            f"A partition had {len(rows):,} rows when first read, and now has {len(X):,}. "
            "Fit on files that do not change meanwhile, or persist the frame."
        )
    frame, schema = as_frame(X), how.binning.schema
    weights, repeats = weights_and_repeats(by_role, X.shape)
    lines = np.arange(len(X)) if repeats is None else repeats
    lines = lines[weights[lines] > 0]
    live = slice(None) if repeats is None and len(lines) == len(X) else lines
    outcomes, weights = encode_target(how.task.target, by_role["target"].iloc[live]), weights[live]
    positions = rows.start + lines
    nth_copy = 0 if repeats is None else np.arange(len(lines)) - np.searchsorted(lines, lines)

    def cells(name: str) -> pd.Series:
        return frame.column(frame.names.index(name)).iloc[live]

    columns = {
        index: kinds.encode(column, cells(column.name))
        for index, column in enumerate(schema.columns)
        if len(how.binning.highs[index]) > 1
    }
    if (groups := by_role.get("groups")) is not None:
        keys = _label_keys(complete_column(groups, "groups", len(X)).iloc[live], positions)
    elif how.entity:
        keys = _label_keys(cells(how.entity), positions)
    else:
        keys = _value_keys(columns, schema.names, len(lines))

    def sample(places: Array) -> Array:
        sampled = np.full((len(places), len(schema.columns) - Y), np.nan)
        for index, values in columns.items():
            sampled[:, index] = values[places]
        sampled[:, Y], sampled[:, WEIGHT] = outcomes[places], weights[places]
        sampled[:, KEY], sampled[:, POSITION] = keys[places], positions[places]
        return sampled

    step = how.sample_step
    samples = Samples(
        sample(np.flatnonzero((rows.start + np.arange(len(lines))) % step == 0)),
        sample(np.flatnonzero(keys % np.uint64(step) == 0)[: 3 * len(lines) // step + 100]),
        sample(most_extreme(outcomes, weights)),
    )
    codes = np.zeros((len(lines), len(schema.columns)), how.code_type)
    for index, values in columns.items():
        codes[:, index] = how.binning.encode(index, values)
    n_lots = MOST_LOTS // how.n_folds * how.n_folds
    places = positions + (nth_copy << 32)
    lots = np.column_stack([fold_of(by, n_lots, how.seed) for by in (places, keys)])
    y = outcomes.astype(compact_type(how.task.target))
    if how.factors is None:
        return Block(codes, y, np.empty(0), lots, samples)
    weights = weights * how.factors[how.task.strata.of(y)]
    kept = slice(None) if weights.all() else weights > 0  # a whole class can weigh nothing
    return Block(codes[kept], y[kept], weights[kept], lots[kept], samples)


def join_blocks(*blocks: Block) -> Block:
    *parts, samples, _ = zip(*blocks, strict=True)
    codes, y, weight, lots = map(np.concatenate, parts)
    return Block(codes, y, weight, lots, Samples.joined(*samples))


def restrain_block(block: Block, restraint: Restraint, how: Encoding, scale: float) -> Block:
    """Return the block with its outliers restrained, and all its weights times `scale`."""
    weight = block.weights(np.arange(len(block.y)))
    factors = 1.0 if how.factors is None else how.factors[how.task.strata.of(block.y)]
    kept = restraint.factors(how.task, Truth(block.y.astype(float), weight / factors))
    return block._replace(weight=scale * kept * weight, given_weight=block.weight)


def kept_weight(block: Block, restraint: Restraint, how: Encoding) -> list[Array]:
    """Return the number of rows that restraint leaves in the block, and their weight."""
    weight = restrain_block(block, restraint, how, 1.0).weight
    return [np.array([np.count_nonzero(weight), weight.sum()])]

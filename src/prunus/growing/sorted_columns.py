"""Columns in order of value. They are sorted once, and each fold filters that order."""

from dataclasses import dataclass, replace

import numpy as np

from prunus.common.arrays import Array
from prunus.common.workers import Workers
from prunus.kernels.exact.sorting import (
    copy_entries,
    filter_entries,
    pack_keys,
    rank_keys,
    settle_keys,
)
from prunus.kernels.exact.sparse import Sparse
from prunus.kernels.records import BLANK, COLUMN
from prunus.model.schema import Schema

FEW_VALUES = 32  # up to here, summing by value beats trying every row


@dataclass(frozen=True, eq=False)
class SortedColumns:
    """Columns in order of value, as a row of entries each (see `prunus.kernels.exact.grow`)."""

    entries: Array
    positions: Array  # of these columns in the matrix
    traits: Array  # COLUMN records
    n_bins: int  # the most values in any tallied column
    origins: Array  # by row number: its row in the matrix
    sparse: Sparse | None = None  # if `entries` is one row for all the columns, without their zeros

    def subset(self, rows: Array, positions: Array) -> "SortedColumns":
        """Return a copy with only these columns and these rows, numbered in the order given."""
        kept = np.flatnonzero(np.isin(self.positions, positions))
        numbers = np.full(self.origins.max() + 1, -1, np.int32)
        numbers[rows] = np.arange(len(rows))
        numbers = numbers[self.origins]
        entries = np.empty((len(kept), len(rows)), np.int64)
        for source, destination in zip(kept, entries, strict=True):
            filter_entries(self.entries[source], numbers, destination)
        return SortedColumns(
            entries, self.positions[kept], self.traits[kept], self.n_bins, rows.astype(np.int32)
        )


def _sort_column(values: Array, is_code: bool, entries: Array) -> int:
    values = np.array(values, order="C")
    row_bits = max(len(values) - 1, 1).bit_length()
    keys = np.empty(len(values), np.int64)
    pack_keys(values, row_bits, keys)
    keys.sort()
    n_values = rank_keys(keys, values, row_bits, is_code, entries)
    if n_values < 0:
        if not settle_keys(keys, values, row_bits):
            keys = keys[np.argsort(values[keys & ((1 << row_bits) - 1)], kind="stable")]
        n_values = rank_keys(keys, values, row_bits, is_code, entries)
    return n_values


def ranks_of(values: Array) -> Array:
    """Return each value's rank among the distinct values, from 0. Blanks come last."""
    entries, ranks = np.empty(len(values), np.int64), np.empty(len(values), np.int32)
    n_values = _sort_column(values, False, entries)
    ranks[entries.astype(np.int32)] = np.minimum(entries >> 32, n_values - 1)
    return ranks


def sort_columns(
    matrix: Array, schema: Schema, positions: Array, workers: Workers, rows: Array | None = None
) -> SortedColumns:
    """Sort these columns, over all rows or over just `rows`, which are numbered as given."""
    origins = (np.arange(len(matrix)) if rows is None else rows).astype(np.int32)
    taken = slice(None) if rows is None else rows
    entries = np.empty((len(positions), len(origins)), np.int64)
    unordered = [schema.columns[position].unordered for position in positions]
    n_values = np.array(
        workers.worth(entries.size).map(
            lambda i: _sort_column(matrix[taken, positions[i]], unordered[i], entries[i]),
            range(len(positions)),
        )
    )
    traits = np.zeros(len(positions), COLUMN)
    traits["categorical"] = unordered
    traits["tied"] = n_values < len(origins)
    traits["tallied"] = traits["categorical"] | (n_values <= min(FEW_VALUES, len(origins) // 4))
    n_levels = [len(schema.columns[position].levels) for position in positions]
    return SortedColumns(entries, positions, traits, max([FEW_VALUES, *n_levels]) + 2, origins)


@dataclass(frozen=True, eq=False)
class RankedColumns:
    """Sorted columns with each row's rank, from which synthetic rows can be made already sorted."""

    columns: SortedColumns
    ranks: Array  # by column and row: its place among the distinct values, blanks last
    n_known: Array  # by column: its distinct values, without the blank

    @classmethod
    def of(cls, columns: SortedColumns) -> "RankedColumns":
        given, ranks = columns.entries >> 32, np.empty(columns.entries.shape, np.int32)
        in_order = np.cumsum(np.diff(given, prepend=given[:, :1]) > 0, axis=1)
        np.put_along_axis(ranks, columns.entries.astype(np.int32), in_order, axis=1)
        return cls(columns, ranks, in_order[:, -1] + (given[:, -1] != BLANK))

    def sorted_copies(self, sources: Array) -> SortedColumns:
        """Return the sorted columns of new rows, whose cells copy row `sources[column, row]`."""
        entries = np.empty(sources.shape, np.int64)
        room = np.empty(2 * len(self.ranks[0]), np.int64)
        for column, given in enumerate(self.columns.entries):
            copy_entries(given, self.ranks[column], sources[column], entries[column], room)
        traits = self.columns.traits.copy()
        traits["tied"] = True
        traits["tallied"] = traits["categorical"] | (self.n_known < FEW_VALUES)
        origins = np.arange(len(entries[0]), dtype=np.int32)
        return replace(self.columns, entries=entries, traits=traits, origins=origins)

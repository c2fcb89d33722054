"""Columns that are nearly all zeros, of which only the other cells have entries.

All columns share one row of entries and one run of ranks. A node has one range of that row, in
which each column's entries lie together and in order. Its zeros are whatever rows are left.
"""

from typing import NamedTuple

from prunus.common.arrays import Array
from prunus.kernels.compile import helper, inlined
from prunus.kernels.records import COUNT, SUMS, WEIGHT, Bins, Record, rank_of, row_of


class Sparse(NamedTuple):
    owners: Array  # by rank: its column
    zero_ranks: Array  # by column
    offsets: Array  # by a node's first row: where its entries start


@inlined
def first_run(entries: Array, sparse: Sparse) -> int:
    """Count the entries of the first column among these."""
    column, size = sparse.owners[rank_of(entries[0])], 1
    while size < entries.size and sparse.owners[rank_of(entries[size])] == column:
        size += 1
    return size


@helper
def add_zeros(splitter: Record, bins: Bins, n_bins: int, zero_rank: int) -> None:
    """Put a bin for the rest of the node's rows in its place among a column's other bins."""
    tallies, place = bins.tallies, n_bins
    while place and bins.ranks[place - 1] > zero_rank:
        bins.ranks[place] = bins.ranks[place - 1]
        place -= 1
    bins.ranks[place] = zero_rank
    for slot in range(SUMS + splitter.n_sums):
        rest = bins.total[slot] if splitter.class_slots or slot == WEIGHT else splitter.total
        rest = splitter.n_rows if slot == COUNT else rest
        for index in range(n_bins - 1, -1, -1):
            rest -= tallies[index, slot]
            tallies[index + (index >= place), slot] = tallies[index, slot]
        tallies[place, slot] = rest


@helper
def write_in_full(
    node: Record, entries: Array, sparse: Sparse, is_zero: Array, full: Array
) -> None:
    """Write sorted entries for all of a node's rows, in the column that it splits on."""
    zero_rank = sparse.zero_ranks[node.column]
    for row in range(node.start, node.end):
        is_zero[row] = 1
    n_low, high = 0, full.size
    for position in range(entries.size):
        if sparse.owners[rank_of(entries[position])] == node.column:
            is_zero[row_of(entries[position])] = 0
            high -= rank_of(entries[position]) > zero_rank
    for position in range(entries.size):
        entry = entries[position]
        if sparse.owners[rank_of(entry)] == node.column:
            is_low = rank_of(entry) < zero_rank
            full[n_low if is_low else high] = entry
            n_low, high = n_low + is_low, high + (not is_low)
    for row in range(node.start, node.end):
        if is_zero[row]:
            full[n_low] = (zero_rank << 32) + row
            n_low += 1

"""Turning a column of numbers into sorted entries."""

import math

import numpy as np

from prunus.common.arrays import Array
from prunus.kernels.compile import kernel
from prunus.kernels.records import BLANK, row_of

_LARGEST = 2**63 - 1


@kernel
def pack_keys(values: Array, row_bits: int, keys: Array) -> None:
    """Write integer keys that sort as the values do, but with the row's index in their low bits.

    Sorting these is several times as fast as an argsort of the values.
    """
    for row in range(values.size):
        bits = np.float64(values[row] + 0.0).view(np.int64)  # adding zero turns -0.0 into 0.0
        ordered = _LARGEST if math.isnan(values[row]) else bits ^ ((bits >> 63) & _LARGEST)
        keys[row] = (ordered >> row_bits << row_bits) | row


@kernel
def rank_keys(keys: Array, values: Array, row_bits: int, is_code: bool, entries: Array) -> int:
    """Write the entries of sorted keys, and return the number of distinct values.

    Returns -1 if values that differ only in the bits given up are out of order.
    """
    mask = (1 << row_bits) - 1
    rank = 0
    for position in range(keys.size):
        row = row_of(keys[position] & mask)
        if position > 0:
            before = keys[position - 1]
            if before >> row_bits != keys[position] >> row_bits:
                rank += 1
            elif values[before & mask] > values[row]:
                return -1
            elif values[before & mask] < values[row]:
                rank += 1
        entries[position] = (rank << 32) | row
    for position in range(keys.size - 1, -1, -1):
        row = row_of(entries[position])
        if math.isnan(values[row]):
            entries[position] = (BLANK << 32) | row
        elif is_code:
            entries[position] = ((int(values[row]) + 1) << 32) | row
        else:
            break
    return rank + 1


@kernel
def settle_keys(keys: Array, values: Array, row_bits: int) -> bool:
    """Swap the few neighbouring keys that are out of order, or return False if they are many."""
    mask, n_swaps = (1 << row_bits) - 1, 0
    for position in range(1, keys.size):
        while (
            position > 0
            and keys[position - 1] >> row_bits == keys[position] >> row_bits
            and values[keys[position - 1] & mask] > values[keys[position] & mask]
        ):
            keys[position - 1], keys[position] = keys[position], keys[position - 1]
            position -= 1
            n_swaps += 1
        if n_swaps > keys.size:
            return False
    return True


@kernel
def filter_entries(entries: Array, numbers: Array, kept: Array) -> None:
    """Copy the entries of the rows that have a new number (not -1). They must just fill `kept`."""
    n_kept = np.uint64(0)
    for position in range(entries.size):
        if n_kept == kept.size:
            break
        entry = entries[position]
        kept[n_kept] = entry - row_of(entry) + numbers[row_of(entry)]
        n_kept += np.uint64(numbers[row_of(entry)] >= 0)


@kernel
def copy_entries(entries: Array, ranks: Array, sources: Array, copies: Array, room: Array) -> None:
    """Write the sorted entries of new rows that each copy a source row's value, by counting sort.

    `ranks` numbers the distinct values of the original rows without gaps.
    """
    starts, labels = room[: entries.size], room[entries.size :]
    for position in range(entries.size):
        starts[position] = 0
        labels[ranks[row_of(entries[position])]] = entries[position] - row_of(entries[position])
    for row in range(sources.size):
        starts[np.uint32(ranks[np.uint32(sources[row])])] += 1
    filled = 0
    for rank in range(entries.size):
        starts[rank], filled = filled, filled + starts[rank]
    for row in range(sources.size):
        place = np.uint32(ranks[np.uint32(sources[row])])
        copies[np.uint64(starts[place])] = labels[place] + row
        starts[place] += 1

"""Stable partitions without a branch: write to both sides, and advance one of them."""

import numpy as np

from prunus.arrays import Array
from prunus.kernels.compile import helper, inlined
from prunus.kernels.records import Scratch, row_of

_ONE = np.uint64(1)


@helper
def move_rows(
    rows: Array, origins: Array, start: int, middle: int, end: int, scratch: Scratch
) -> None:
    """The notes come in as 1 for each row that goes left, and go out as each row's new number."""
    notes, spare, spare_origins = scratch.notes, scratch.spare_rows, scratch.spill
    next_left, n_right = np.uint64(start), np.uint64(0)
    for row in range(np.uint64(start), np.uint64(end)):
        left = np.uint64(notes[row])
        notes[row] = left * next_left + (_ONE - left) * (np.uint64(middle) + n_right)
        # Field by field, since Numba copies a whole record a byte at a time.
        rows[next_left].target = spare[n_right].target = rows[row].target
        rows[next_left].weight = spare[n_right].weight = rows[row].weight
        origins[next_left] = spare_origins[n_right] = origins[row]
        next_left += left
        n_right += _ONE - left
    for moved in range(n_right):
        rows[next_left + moved].target = spare[moved].target
        rows[next_left + moved].weight = spare[moved].weight
        origins[next_left + moved] = spare_origins[moved]


@inlined
def move_entries(entries: Array, numbers: Array, middle: int, spill: Array) -> None:
    """Give each entry its row's new number, and put those under `middle` first."""
    n_left = n_right = np.uint64(0)
    for position in range(entries.size):
        entry = entries[position]
        number = numbers[row_of(entry)]
        entries[n_left] = spill[n_right] = entry - row_of(entry) + number
        left = np.uint64(number < middle)
        n_left += left
        n_right += _ONE - left
    right = entries[n_left:]
    for position in range(right.size):
        right[position] = spill[position]

"""Stable partitions without a branch: write to both sides, and advance one of them."""

from typing import Any

import numpy as np

from prunus.common.arrays import Array
from prunus.kernels.compile import helper, inlined
from prunus.kernels.records import Scratch, row_of

_ONE = np.uint64(1)


@helper
def move_rows(
    rows: Array, origins: Array, start: int, middle: int, end: int, scratch: Scratch
) -> None:
    """Partition a node's rows, so that those that go left come first.

    `scratch.notes` comes in as 1 for each row that goes left, and goes out as how far each moved.
    """
    notes, spare, spare_origins = scratch.notes, scratch.spare_rows, scratch.spill
    next_left, n_right = np.uint64(start), np.uint64(0)
    for row in range(np.uint64(start), np.uint64(end)):
        left = np.uint64(notes[row])
        notes[row] = left * next_left + (_ONE - left) * (np.uint64(middle) + n_right) - row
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
def _moved(entries: Array, position: Any, shifts: Array) -> int:
    return entries[position] + shifts[row_of(entries[position])]


@inlined
def _four_moved(entries: Array, first: Any, shifts: Array) -> tuple[int, int, int, int]:
    return (
        _moved(entries, first, shifts),
        _moved(entries, first + _ONE, shifts),
        _moved(entries, first + np.uint64(2), shifts),
        _moved(entries, first + np.uint64(3), shifts),
    )


@helper
def move_entries(entries: Array, shifts: Array, middle: Any, spill: Array) -> int:
    """Give each entry its row's new number; put those under `middle` first, and count them."""
    n_left = done = np.uint64(0)
    for _ in range(entries.size >> 3):  # eight loads go first, or each would wait for a store
        for entry in _four_moved(entries, done, shifts) + _four_moved(
            entries, done + np.uint64(4), shifts
        ):
            entries[n_left] = spill[done - n_left] = entry
            n_left += np.uint64(row_of(entry) < middle)
            done += _ONE
    for position in range(done, np.uint64(entries.size)):
        entries[n_left] = spill[position - n_left] = entry = _moved(entries, position, shifts)
        n_left += np.uint64(row_of(entry) < middle)
    right = entries[n_left:]
    for position in range(right.size):
        right[position] = spill[position]
    return np.int64(n_left)

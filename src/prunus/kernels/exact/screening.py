"""Ruling a column out before its scan: for a number or two classes, if all rows weigh the same.

Along a sorted column, the rows' distances from the node's mean add up to a walk, and a split gains
by how far the walk has strayed. Few columns stray far enough to beat the best so far. Showing that
takes one integer addition a row, and changes no result: every doubtful column is scanned.
"""

import math
from typing import Any

import numpy as np

from prunus.common.arrays import Array
from prunus.kernels.compile import helper, inlined
from prunus.kernels.records import Record, Scratch, row_of

CHUNK = 512  # rows, whose walk stays in the cache
_FEWEST_ROWS = 6
_LANES = 32  # the vector loop runs on past the last row, as its tail would go a row at a time
_REACH = 2.0**31  # all of a node's steps together are no longer, so the walk fits 32 bits


@inlined
def set_steps(splitter: Record, rows: Array, steps: Array) -> None:
    """Write the step of each of the node's rows, or set `stride` to 0 if it is not screened."""
    splitter.stride, mean, squares = 0.0, splitter.total / splitter.weight, 0.0
    for position in range(rows.size if splitter.screened and rows.size >= _FEWEST_ROWS else 0):
        squares += (rows[position].target - splitter.centre - mean) ** 2
    if squares > 0:
        scale, walked = _REACH / math.sqrt(rows.size) / math.sqrt(squares), 0.0
        splitter.stride = scale * math.sqrt(splitter.screen)
        # Rounding the running sum keeps each step within 1 of the truth, and their total at 0.
        for position in range(rows.size):
            before = np.int64(walked)
            walked += (rows[position].target - splitter.centre - mean) * scale
            steps[position] = np.int64(walked) - before


@helper
def _strays(walk: Array, size: Any, n_left: Any, n_right: Any, n_skipped: Any, bar: Any) -> bool:
    """Say whether the walk strays far enough at any split to beat the best so far.

    All numbers have 32 bits, so that the processor handles eight at once.
    """
    n_far = np.int32(0)
    for position in range((size + _LANES - 1) & -_LANES):
        place, reached = np.int32(position), np.float32(walk[position])
        rows = np.float32(np.int32(n_left + place)) * np.float32(np.int32(n_right - place))
        is_far = (reached * reached >= bar * rows) & (place < size) & (place >= n_skipped)
        n_far = np.int32(n_far | is_far)
    return bool(n_far)


@helper
def _walk_on(entries: Array, steps: Array, reached: int, walk: Array) -> int:
    for position in range(entries.size):
        reached += steps[row_of(entries[position])]
        walk[position] = reached
    return reached


@inlined
def may_win(
    splitter: Record, head: Array, body: Array, first: int, last: int, scratch: Scratch
) -> bool:
    """Say whether a column needs a scan: False only if no split can exceed `splitter.floor`."""
    if not (splitter.stride and splitter.floor > 0):
        return True
    # A winner strays by radius * sqrt(rows on the left * rows on the right), rounding allowed for.
    radius = math.sqrt(splitter.floor) * splitter.stride * (1 - 1e-5) - 1.5
    bar, reached = np.float32(min(max(radius, 0.0), _REACH) ** 2), np.int64(0)
    for position in range(head.size):
        reached += scratch.notes[row_of(head[position])]
    for start in range(0, last, CHUNK):
        some = body[start : min(start + CHUNK, last)]
        reached = _walk_on(some, scratch.notes, reached, scratch.walk)
        n_left, n_right = np.int32(head.size + start + 1), np.int32(body.size - start - 1)
        if _strays(
            scratch.walk, np.int32(some.size), n_left, n_right, np.int32(first - start), bar
        ):
            return True
    return False

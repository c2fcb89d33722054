"""Sending rows down a tree."""

import math

import numpy as np

from prunus.common.arrays import Array
from prunus.kernels.compile import inlined, kernel

IN_FLIGHT = 64  # rows that descend together, so that their memory reads overlap
STEPS = 4  # between looks for rows that have arrived; until then they stay in their leaf


@inlined
def _is_listed(code: float, levels: Array, low: int, end: int) -> bool:
    high = end
    while low < high:
        middle = (low + high) // 2
        if levels[middle] < code:
            low = middle + 1
        else:
            high = middle
    return low < end and levels[low] == code


@kernel
def find_leaves(
    cells: Array,
    row_step: int,
    column_step: int,
    column: Array,
    threshold: Array,
    children: Array,
    blank_left: Array,
    others_left: Array,
    level_starts: Array,
    levels: Array,
    lanes: Array,
    leaves: Array,
) -> None:
    """Write each row's leaf. `cells` is a flat matrix, so that one kernel reads any layout."""
    for start in range(0, leaves.size, IN_FLIGHT):
        n_active = min(IN_FLIGHT, leaves.size - start)
        for lane in range(n_active):
            lanes[lane] = start + lane  # a lane holds its node above, and its row below
            leaves[start + lane] = 0
        while n_active and column[0] >= 0:
            for _ in range(STEPS):
                for lane in range(n_active):
                    row, node = np.uint32(lanes[lane]), np.uint32(lanes[lane] >> 32)
                    value = cells[np.uint64(row * row_step + max(column[node], 0) * column_step)]
                    left = value <= threshold[node]
                    if math.isnan(value - threshold[node]):  # a blank, a set of levels, or infinity
                        if math.isnan(value):
                            left = blank_left[node]
                        elif math.isnan(threshold[node]):
                            low, end = level_starts[node], level_starts[np.int64(node) + 1]
                            left = others_left[node] != _is_listed(value, levels, low, end)
                    child = children[np.uint64(2 * node + left)]  # a look-up cannot be mispredicted
                    lanes[lane] = (child << 32) | row
            # In the loop above, each read would wait to learn where the last lane was written.
            n_left = np.uint64(0)
            for lane in range(n_active):
                entry = lanes[lane]
                leaves[np.uint32(entry)], lanes[n_left] = entry >> 32, entry
                n_left += np.uint64(column[np.uint32(entry >> 32)] >= 0)
            n_active = np.int64(n_left)

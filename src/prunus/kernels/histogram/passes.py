"""The passes over a cluster's rows: into bins, down one level, and into histograms.

A node's histogram has a cell for every bin of every column, in planes that add up over machines.
Only the planes that the task needs exist, since they are what crosses the network:

    task                counts      sums
    classes             by class    none
    classes, weighted   rows        weight, by class
    number              rows        centred target
    number, weighted    rows        centred target times weight; weight
"""

from typing import Any, NamedTuple

import numpy as np

from prunus.common.arrays import Array
from prunus.kernels.compile import inlined, kernel
from prunus.kernels.intrinsics import prefetch

AHEAD = 12  # rows; a deep node's rows are far apart, so each would wait for memory
IN_FLIGHT = 16  # values whose searches overlap


class Histograms(NamedTuple):
    counts: Array  # [node, plane, cell]
    sums: Array  # [node, plane, cell]
    squares: Array  # by node: the sum of squares of a centred numeric target


@kernel
def find_bins(values: Array, highs: Array, bins: Array) -> None:
    """Write each value's bin, like `numpy.searchsorted` but branch-free. `highs` ends in NaN."""
    for start in range(0, values.size, IN_FLIGHT):
        some, found = values[start : start + IN_FLIGHT], bins[start : start + IN_FLIGHT]
        for lane in range(some.size):
            found[lane] = 0
        span = highs.size
        while span > 1:
            half = span // 2
            for lane in range(some.size):
                found[lane] += half * (not some[lane] <= highs[np.uint64(found[lane] + half - 1)])
            span -= half


@inlined
def side_of(sides: Array, code: int) -> Any:
    """Return 1 if a split sends this bin left, or else 0. `sides` has a bit for each bin."""
    return np.uint32((sides[np.uint32(code >> 3)] >> (code & 7)) & 1)


@kernel
def split_rows(
    codes: Array,
    order: Array,
    ends: Array,
    parents: Array,
    columns: Array,
    sides: Array,
    spill: Array,
    new_order: Array,
    new_ends: Array,
) -> None:
    """Divide each parent's rows, `order[ends[parent] : ends[parent + 1]]`, between its children."""
    cursor, last = np.uint64(0), order.size - 1
    new_ends[0] = 0
    for split in range(parents.size):
        column, n_right = np.uint32(columns[split]), np.uint64(0)
        for position in range(ends[parents[split]], ends[parents[split] + 1]):
            prefetch(codes, order[min(position + 2 * AHEAD, last)] * codes.shape[1] + column)
            row = order[np.uint64(position)]
            left = side_of(sides[split], codes[row, column])
            new_order[cursor] = spill[n_right] = row  # one side keeps it, without a branch
            cursor += left
            n_right += left ^ np.uint32(1)
        new_ends[2 * split + 1] = cursor
        for position in range(n_right):
            new_order[cursor + position] = spill[position]
        cursor += n_right
        new_ends[2 * split + 2] = cursor


@inlined
def _spread(plane: Array, codes: Array, starts: Array, amount: float) -> None:
    for column in range(codes.size):
        plane[np.uint32(starts[column] + codes[column])] += amount


@kernel
def add_rows(
    codes: Array,
    y: Array,
    weights: Array,
    order: Array,
    ends: Array,
    starts: Array,
    centres: Array,
    counts: Array,
    sums: Array,
    squares: Array,
) -> None:
    """Add some nodes' rows to their histograms. For classes, `centres` is empty."""
    width, last = codes.shape[1], order.size - 1
    for node in range(ends.size - 1):
        for position in range(ends[node], ends[node + 1]):
            coming = np.int64(order[min(position + AHEAD, last)])
            prefetch(codes, coming * width)
            prefetch(codes, coming * width + width - 1)
            prefetch(y, coming)
            prefetch(weights, coming if weights.size else 0)
            row = order[np.uint64(position)]
            if not sums.size:
                _spread(counts[node, np.uint32(y[row])], codes[row], starts, 1)
                continue
            _spread(counts[node, 0], codes[row], starts, 1)
            if not centres.size:
                _spread(sums[node, np.uint32(y[row])], codes[row], starts, weights[row])
                continue
            weight, offset = weights[row] if weights.size else 1.0, y[row] - centres[node]
            squares[node] += weight * offset * offset
            _spread(sums[node, 0], codes[row], starts, weight * offset)
            if weights.size:
                _spread(sums[node, 1], codes[row], starts, weight)

"""Absolute error, the one criterion whose statistics do not add up.

The rows are numbered in the order of their targets. A Fenwick tree over that order
gives the median of any growing set of rows, and the error around it, in log n.
"""

from prunus.common.arrays import Array
from prunus.kernels.bins import keep_prefix, order_by_keys
from prunus.kernels.compile import helper, inlined
from prunus.kernels.criteria import TIE, accept
from prunus.kernels.exact.scans import allowed_splits
from prunus.kernels.records import WEIGHT, Bins, Record, Scratch, rank_of, row_of

# The columns of `running`.
TREE_WEIGHT, TREE_SUM, RIGHT_ERROR, RIGHT_MEDIAN = range(4)


@helper
def weighted_median(rows: Array, weight: float) -> float:
    """Return the weighted median of rows sorted by target, midway if the weight divides evenly."""
    below, low = 0.0, -1
    for position in range(rows.size):
        row = rows[position]
        below += row.weight
        if low < 0 and below >= 0.5 * weight * (1 - TIE):
            low = position
        if below > 0.5 * weight * (1 + TIE):
            return 0.5 * (rows[low].target + row.target)
    return rows[rows.size - 1].target


@inlined
def _place_of_weight(running: Array, size: int, wanted: float) -> tuple[int, float, float]:
    """Return the first place where the weight exceeds `wanted`, and the two sums before it."""
    step = 1
    while 2 * step <= size:
        step *= 2
    place, weight, total = 0, 0.0, 0.0
    while step:
        if place + step < size and weight + running[place + step, TREE_WEIGHT] <= wanted:
            place += step
            weight += running[place, TREE_WEIGHT]
            total += running[place, TREE_SUM]
        step //= 2
    return place, weight, total


@helper
def _scan_sequence(
    splitter: Record, size: int, rows: Array, sequence: Array, running: Array, first: int, last: int
) -> int:
    """Scan the node's rows in the order that `sequence` lists them."""
    best = -1
    for forwards in range(2):
        for place in range(size + 1):
            running[place, TREE_WEIGHT] = running[place, TREE_SUM] = 0.0
        weight = total = 0.0
        for step in range(size - 1):
            position = step if forwards else size - 1 - step
            row = rows[row_of(sequence[position])]
            amount = row.weight * (row.target - splitter.centre)
            weight += row.weight
            total += amount
            cell = row_of(sequence[position]) - splitter.start + 1
            while cell <= size:
                running[cell, TREE_WEIGHT] += row.weight
                running[cell, TREE_SUM] += amount
                cell += cell & -cell

            boundary = position if forwards else position - 1
            if (
                boundary < first
                or boundary >= last
                or rank_of(sequence[boundary]) == rank_of(sequence[boundary + 1])
            ):
                continue
            place, below, sum_below = _place_of_weight(running, size, 0.5 * weight * (1 + TIE))
            median = rows[splitter.start + place].target
            error = (median - splitter.centre) * (2 * below - weight) + total - 2 * sum_below
            if splitter.direction != 0:
                place = _place_of_weight(running, size, 0.5 * weight * (1 - TIE))[0]
                median = 0.5 * (median + rows[splitter.start + place].target)
            if not forwards:
                running[boundary, RIGHT_ERROR], running[boundary, RIGHT_MEDIAN] = error, median
            else:
                gain = splitter.risk - error - running[boundary, RIGHT_ERROR]
                if accept(splitter, gain, weight, median, running[boundary, RIGHT_MEDIAN]):
                    best = boundary
    return best


@helper
def scan_medians(
    splitter: Record,
    head: Array,
    body: Array,
    first: int,
    last: int,
    rows: Array,
    scratch: Scratch,
    running: Array,
) -> int:
    """Scan a sorted column for absolute error; return the best split's position, or -1."""
    for position in range(head.size):
        scratch.spill[position] = head[position]
    for position in range(body.size):
        scratch.spill[head.size + position] = body[position]
    first, last = head.size + max(first, 0), head.size + last
    return max(
        _scan_sequence(splitter, head.size + body.size, rows, scratch.spill, running, first, last)
        - head.size,
        -1,
    )


@helper
def search_level_medians(
    splitter: Record,
    entries: Array,
    rows: Array,
    bins: Bins,
    n_bins: int,
    scratch: Scratch,
    running: Array,
) -> None:
    """Order the levels by their medians, and try each split of that order."""
    index = 0
    for position in range(entries.size):
        index += rank_of(entries[position]) != bins.ranks[index]
        scratch.notes[row_of(entries[position])] = index
    remaining, starts = running[:, TREE_WEIGHT], running[:, TREE_SUM]
    for index in range(n_bins):
        remaining[index] = 0.5 * bins.tallies[index, WEIGHT] * (1 - TIE)
    for position in range(entries.size - 1, -1, -1):
        starts[scratch.notes[row_of(entries[position])]] = position
    for number in range(splitter.start, splitter.start + entries.size):
        index = scratch.notes[number]
        if remaining[index] > 0:
            row = rows[number]
            remaining[index] -= row.weight
            bins.keys[index] = row.target
    order_by_keys(bins, n_bins)

    filled = 0
    for turn in range(n_bins):
        index = bins.order[turn]
        end = int(starts[index + 1]) if index + 1 < n_bins else entries.size
        for position in range(int(starts[index]), end):
            scratch.spill[filled] = (turn << 32) | row_of(entries[position])
            filled += 1
    first, last = allowed_splits(splitter, entries[:0], scratch.spill[:filled])
    best = _scan_sequence(splitter, entries.size, rows, scratch.spill, running, first, last)
    if best >= 0:
        keep_prefix(splitter, bins, n_bins, rank_of(scratch.spill[best]))

"""The hot loops: every split of one sorted column.

Each keeps a cheap bound on the gain, and looks at ties, limits and the exact gain only where
the bound beats the best so far. The rows of `head` start on the left; splits follow positions
`first` to `last - 1` of `body`. Each returns the position of its best split, or -1.
"""

from typing import Any

import numpy as np

from prunus.common.arrays import Array
from prunus.kernels.compile import helper, inlined
from prunus.kernels.criteria import class_risk, offer_classes, offer_sum, x_log_x
from prunus.kernels.intrinsics import prefetch
from prunus.kernels.records import (
    ENTROPY,
    GINI,
    SUMS,
    WEIGHT,
    Bins,
    Record,
    Scratch,
    rank_of,
    row_of,
    slot_of,
)

_ONE, _AHEAD = np.uint64(1), np.uint64(24)
_BLOCKS = 32  # `Bins` has room for more


@inlined
def _row_at(rows: Array, body: Array, position: Any, end: Any) -> Record:
    prefetch(rows, row_of(body[min(position + _AHEAD, end)]))
    return rows[row_of(body[position])]


@inlined
def _is_cut(body: Array, n_left: Any, first: int) -> bool:
    return np.int64(n_left) > first and rank_of(body[n_left - _ONE]) != rank_of(body[n_left])


@helper
def _add_classes(entries: Array, rows: Array, tally: Array) -> None:
    weight = tally[WEIGHT]
    for position in range(entries.size):
        row = rows[row_of(entries[position])]
        tally[slot_of(row)] += row.weight
        weight += row.weight
    tally[WEIGHT] = weight


@inlined
def scan_sums(
    splitter: Record, head: Array, body: Array, first: int, last: int, rows: Array, table: Array
) -> int:
    """Scan a sorted column for a number or two classes; return the best split's position, or -1."""
    centre, node_weight = splitter.centre, splitter.weight
    mean = splitter.total / node_weight
    weight = total = 0.0
    for position in range(head.size):
        row = rows[row_of(head[position])]
        weight += row.weight
        total += row.weight * (row.target - centre)

    best, bar, end = -1, splitter.floor * splitter.screen, np.uint64(last)
    for position in range(end):
        row = _row_at(rows, body, position, end)
        weight += row.weight
        total += row.weight * (row.target - centre)
        excess = total - weight * mean
        if (
            excess * excess >= bar * weight * (node_weight - weight)
            and _is_cut(body, position + _ONE, first)
            and offer_sum(splitter, weight, total, table)
        ):
            best, bar = np.int64(position), splitter.floor * splitter.screen
    return best


@helper
def promising_splits(
    splitter: Record, head: Array, body: Array, first: int, last: int, rows: Array, bins: Bins
) -> tuple[int, int]:
    """Narrow the range from `first` to `last` to the blocks of rows in which a split may win.

    A side's risk never falls as it takes more rows. So no split in a block leaves less than the
    risk of the rows before the block, and of those after it. This spares most logarithms.
    """
    left, right, ends, bounds = bins.left, bins.centres, bins.order, bins.keys
    for slot in range(SUMS + splitter.n_sums):
        left[slot] = 0.0
    _add_classes(head, rows, left)
    start = max(first, 0)
    _add_classes(body[:start], rows, left)
    size = max((last - start) // (_BLOCKS - 1) + 1, 2 * splitter.n_sums + 2)
    before, bar, n_blocks = class_risk(splitter, left, bins.xlogx), splitter.floor, 0
    ends[0] = start
    while start < last:
        end = min(start + size, last)
        while end < last and rank_of(body[end - 1]) == rank_of(body[end]):
            end += 1
        _add_classes(body[start:end], rows, left)
        for slot in range(WEIGHT, SUMS + splitter.n_sums):
            right[slot] = max(bins.total[slot] - left[slot], 0.0)
        on_left = class_risk(splitter, left, bins.xlogx)
        most = splitter.risk - class_risk(splitter, right, bins.xlogx)
        if rank_of(body[end - 1]) != rank_of(body[end]) and not splitter.min_leaf_weight:
            bar = max(bar, most - on_left)
        has_cuts = rank_of(body[start]) != rank_of(body[end - 1])
        bounds[n_blocks], ends[n_blocks + 1] = most - (before if has_cuts else on_left), end
        before, start, n_blocks = on_left, end, n_blocks + 1
    first = last = 0
    for block in range(n_blocks):
        if bounds[block] >= bar - 1e-9 * splitter.weight:
            first, last = first if last else ends[block], ends[block + 1]
    return first, last


@helper
def scan_classes(
    splitter: Record,
    head: Array,
    body: Array,
    first: int,
    last: int,
    rows: Array,
    bins: Bins,
    scratch: Scratch,
) -> int:
    """Scan a sorted column for three or more classes; return the best split's position, or -1.

    The cost of a row does not grow with the number of classes.
    """
    left, total, table, terms = bins.left, bins.total, bins.xlogx, scratch.terms
    criterion, node_weight = splitter.criterion, splitter.weight
    for slot in range(SUMS + splitter.n_sums):
        left[slot] = 0.0
    _add_classes(head, rows, left)
    _add_classes(body[: max(first, 0)], rows, left)
    weight = left[WEIGHT]

    # The running sums drift with fractional weights, so they start a little too high.
    squares, logs = 1e-12 * node_weight * node_weight, 1e-9 * node_weight
    surplus = 0.0  # the right side's sum of squared class weights, less the left side's
    for slot in range(SUMS, SUMS + splitter.n_sums):
        squares += left[slot] * left[slot]
        surplus += total[slot] * (total[slot] - 2 * left[slot])
        if criterion == ENTROPY:
            terms[slot] = x_log_x(left[slot], table) + x_log_x(total[slot] - left[slot], table)
            logs += terms[slot]

    best, position, end = -1, np.uint64(max(first, 0)), np.uint64(last)
    while position < end:
        to_beat, promising = splitter.floor - splitter.risk, False
        while criterion == GINI and position < end and not promising:
            row = _row_at(rows, body, position, end)
            place, moved = slot_of(row), row.weight
            before = left[place]
            left[place] = before + moved
            squares += moved * (before + before + moved)
            surplus -= (moved + moved) * total[place]
            weight += moved
            position += _ONE
            bar = (to_beat + node_weight) * (node_weight - weight)
            if squares * node_weight >= weight * (bar - surplus):
                promising = _is_cut(body, position, first)
        while position < end and not promising:
            row = _row_at(rows, body, position, end)
            place, moved = slot_of(row), row.weight
            left[place] += moved
            weight += moved
            position += _ONE
            bound = np.inf
            if criterion == ENTROPY:
                term = x_log_x(left[place], table) + x_log_x(total[place] - left[place], table)
                logs += term - terms[place]
                terms[place] = term
                bound = logs - x_log_x(weight, table) - x_log_x(node_weight - weight, table)
            promising = bound >= to_beat and _is_cut(body, position, first)
        left[WEIGHT] = weight
        if promising and offer_classes(splitter, left, total, table):
            best = np.int64(position) - 1
    return best


@inlined
def allowed_splits(splitter: Record, head: Array, body: Array) -> tuple[int, int]:
    """Return the range of positions in `body` whose splits leave enough real rows on both sides."""
    if head.size == 0 and splitter.real_end == splitter.start + body.size:  # all rows are real
        return splitter.min_leaf - 1, body.size - splitter.min_leaf
    wanted = splitter.min_leaf
    for position in range(head.size):
        if wanted == 0:
            break
        wanted -= row_of(head[position]) < splitter.real_end
    first = -1
    while wanted > 0 and first + 1 < body.size:
        first += 1
        wanted -= row_of(body[first]) < splitter.real_end
    wanted, last = splitter.min_leaf, body.size
    while wanted > 0 and last > 0:
        last -= 1
        wanted -= row_of(body[last]) < splitter.real_end
    return first, last


@helper
def drawn_cut(draw: float, body: Array, first: int, last: int) -> tuple[int, int]:
    """Narrow the range from `first` to `last` to the one cut that the fraction `draw` picks."""
    n_cuts = 0
    for position in range(max(first, 0), last):
        n_cuts += rank_of(body[position]) != rank_of(body[position + 1])
    n_before = int(draw * n_cuts)
    for position in range(max(first, 0), last):
        n_before -= rank_of(body[position]) != rank_of(body[position + 1])
        if n_before < 0:
            return position, position + 1
    return 0, 0

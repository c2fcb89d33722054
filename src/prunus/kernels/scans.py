"""The hot loops: every cut of one sorted column.

Each keeps a cheap bound on the gain, and looks at ties, limits and the exact gain only where
the bound beats the best so far. The rows of `head` start on the left; cuts follow positions
`first` to `last - 1` of `body`. Each returns the position of its best cut, or -1.
"""

import numpy as np

from prunus.arrays import Array
from prunus.kernels.compile import helper, inlined
from prunus.kernels.criteria import offer_classes, offer_sum, x_log_x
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
)


@inlined
def scan_sums(
    search: Record, head: Array, body: Array, first: int, last: int, rows: Array, table: Array
) -> int:
    """Scan for a number or two classes."""
    centre, node_weight = search.centre, search.weight
    mean = search.total / node_weight
    weight = total = 0.0
    for position in range(head.size):
        row = rows[row_of(head[position])]
        weight += row.weight
        total += row.weight * (row.target - centre)

    best = -1
    bar = search.floor * search.screen
    for position in range(last):
        row = rows[row_of(body[position])]
        weight += row.weight
        total += row.weight * (row.target - centre)
        excess = total - weight * mean
        if (
            excess * excess >= bar * weight * (node_weight - weight)
            and position >= first
            and rank_of(body[position]) != rank_of(body[position + 1])
            and offer_sum(search, weight, total, table)
        ):
            best = position
            bar = search.floor * search.screen
    return best


@helper
def scan_classes(
    search: Record,
    head: Array,
    body: Array,
    first: int,
    last: int,
    rows: Array,
    bins: Bins,
    scratch: Scratch,
) -> int:
    """Scan for three or more classes, at a cost a row that does not grow with their number."""
    left, total, table, terms = bins.left, bins.total, bins.xlogx, scratch.terms
    criterion, node_weight = search.criterion, search.weight
    for slot in range(SUMS + search.n_sums):
        left[slot] = 0.0
    weight = 0.0
    for position in range(head.size):
        row = rows[row_of(head[position])]
        left[scratch.slots[np.uint32(row.target)]] += row.weight
        weight += row.weight

    # The running sums drift with fractional weights, so they start a little too high.
    left_squares = right_squares = 1e-12 * node_weight * node_weight
    logs = 1e-9 * node_weight
    for slot in range(SUMS, SUMS + search.n_sums):
        left_squares += left[slot] * left[slot]
        right_squares += (total[slot] - left[slot]) * (total[slot] - left[slot])
        if criterion == ENTROPY:
            terms[slot] = x_log_x(left[slot], table) + x_log_x(total[slot] - left[slot], table)
            logs += terms[slot]

    best = -1
    to_beat = search.floor - search.risk
    for position in range(last):
        row = rows[row_of(body[position])]
        place = scratch.slots[np.uint32(row.target)]
        moved = row.weight
        on_left = left[place] + moved
        on_right = total[place] - on_left
        left[place] = on_left
        weight += moved
        other = node_weight - weight
        promising = True
        if criterion == GINI:
            left_squares += moved * (2 * on_left - moved)
            right_squares -= moved * (2 * on_right + moved)
            purity = left_squares * other + right_squares * weight
            promising = purity >= (to_beat + node_weight) * weight * other
        elif criterion == ENTROPY:
            term = x_log_x(on_left, table) + x_log_x(on_right, table)
            logs += term - terms[place]
            terms[place] = term
            promising = logs - x_log_x(weight, table) - x_log_x(other, table) >= to_beat
        if (
            promising
            and position >= first
            and rank_of(body[position]) != rank_of(body[position + 1])
        ):
            left[WEIGHT] = weight
            if offer_classes(search, left, total, table):
                best = position
                to_beat = search.floor - search.risk
    return best


@inlined
def allowed_cuts(search: Record, head: Array, body: Array) -> tuple[int, int]:
    """The `first` and `last` that leave enough real rows on both sides."""
    wanted = search.min_leaf
    for position in range(head.size):
        if wanted == 0:
            break
        wanted -= row_of(head[position]) < search.n_real
    first = -1
    while wanted > 0 and first + 1 < body.size:
        first += 1
        wanted -= row_of(body[first]) < search.n_real
    wanted, last = search.min_leaf, body.size
    while wanted > 0 and last > 0:
        last -= 1
        wanted -= row_of(body[last]) < search.n_real
    return first, last

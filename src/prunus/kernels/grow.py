"""Growing a subtree depth first.

`table` has a row of sorted entries for each column, and a last one, the roster, that only lists
the rows. A node is one range of all of them, and a split partitions that range in place.
"""

import numpy as np

from prunus.arrays import Array
from prunus.kernels.compile import helper, inlined, kernel
from prunus.kernels.criteria import found_split, is_heavier
from prunus.kernels.records import BLANK, HEAVIER, LEFT, Bins, Record, Scratch, rank_of, row_of
from prunus.kernels.search import is_constant, search_node
from prunus.kernels.summary import summarise


@inlined
def _partition(entries: Array, goes_left: Array, spill: Array) -> None:
    """Stable, and without a branch: write to both sides, and advance one of them."""
    n_left = n_right = np.uint64(0)
    for position in range(entries.size):
        entry = entries[position]
        left = np.uint64(goes_left[row_of(entry)])
        entries[n_left] = spill[n_right] = entry
        n_left += left
        n_right += np.uint64(1) - left
    right = entries[n_left:]
    for position in range(right.size):
        right[position] = spill[position]


@helper
def _mark_sides(
    search: Record,
    node: Record,
    entries: Array,
    categorical: bool,
    level_left: Array,
    goes_left: Array,
) -> int:
    """Mark each row's side and the rows next to the threshold; return how many go left."""
    n_left = 0
    node.low_row = node.high_row = -1
    for position in range(entries.size):
        rank, row = rank_of(entries[position]), row_of(entries[position])
        if rank == BLANK:
            left = search.blanks == LEFT
        elif categorical:
            left = level_left[rank]
        else:
            left = rank <= search.rank
            if left:
                node.low_row = row
            elif node.high_row < 0:
                node.high_row = row
        goes_left[row] = left
        n_left += left
    return n_left


@helper
def _list_lighter_levels(node: Record, entries: Array, level_left: Array, levels: Array) -> None:
    previous = BLANK
    for position in range(entries.size):
        rank = rank_of(entries[position])
        if rank != previous and rank != BLANK and level_left[rank] != node.heavier_left:
            levels[node.n_levels] = rank
            node.n_levels += 1
        previous = rank


@inlined
def _pass_bounds(node: Record, left: Record, right: Record, direction: int) -> None:
    left.lower = right.lower = node.lower
    left.upper = right.upper = node.upper
    middle = 0.5 * (left.value + right.value)
    if direction > 0:
        left.upper = right.lower = middle
    elif direction < 0:
        left.lower = right.upper = middle


@kernel
def grow_nodes(
    searches: Array,
    table: Array,
    columns: Array,
    rows: Array,
    bins: Bins,
    scratch: Scratch,
    stack: Array,
    nodes: Array,
    levels: Array,
    budget: int,
) -> tuple[int, int, int]:
    """Grow the node at the bottom of `stack` into `nodes` and `levels`, in preorder.

    It stops when it has searched `budget` rows or a buffer is full, which lets Python share
    out what is left on the stack, and notice Ctrl-C. Returns the counts in the three buffers.
    """
    search, roster = searches[0], table[columns.size]
    total, slots, xlogx = bins.total, scratch.slots, bins.xlogx
    if stack[0].depth == 0:
        summarise(search, stack[0], roster, rows, total, slots, xlogx)
    n_pending, n_nodes, n_levels = 1, 0, 0
    while (
        0 < n_pending < stack.size
        and n_nodes < nodes.size
        and n_levels + bins.ranks.size <= levels.size
        and budget > 0
    ):
        n_pending -= 1
        nodes[n_nodes] = stack[n_pending]
        node = nodes[n_nodes]
        n_nodes += 1
        if not node.splittable:
            continue
        start, end = node.start, node.end
        budget -= end - start
        search_node(search, node, table, columns, rows, bins, scratch)
        if not found_split(search):
            continue

        node.column = search.column
        chosen, column = table[node.column, start:end], columns[node.column]
        middle = start + _mark_sides(
            search, node, chosen, column.categorical, bins.level_left, scratch.goes_left
        )
        _partition(roster[start:end], scratch.goes_left, scratch.spill)
        right, left = stack[n_pending], stack[n_pending + 1]
        n_pending += 2
        left.start, left.end, right.start, right.end = start, middle, middle, end
        left.depth = right.depth = node.depth + 1
        summarise(search, left, roster[start:middle], rows, total, slots, xlogx)
        summarise(search, right, roster[middle:end], rows, total, slots, xlogx)
        _pass_bounds(node, left, right, column.direction)

        node.heavier_left = is_heavier(left.real_weight, right.real_weight)
        node.blank_left = node.heavier_left if search.blanks == HEAVIER else search.blanks == LEFT
        if column.categorical:
            _list_lighter_levels(node, chosen, bins.level_left, levels[n_levels:])
            n_levels += node.n_levels
        if left.splittable or right.splittable:
            for index in range(columns.size):
                entries = table[index, start:end]
                if not is_constant(entries):  # it stays constant, so its rows are never read
                    _partition(entries, scratch.goes_left, scratch.spill)
    return n_pending, n_nodes, n_levels

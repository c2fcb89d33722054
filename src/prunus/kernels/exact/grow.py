"""Growing a subtree depth first.

`table` has a row of sorted entries for each column. A node is one range of all of them, and of
`rows`; a split partitions that range in place. It renumbers the rows as it goes, so that a node's
rows lie side by side in the cache. `origins` remembers where each came from.
"""

import numpy as np

from prunus.common.arrays import Array
from prunus.kernels.compile import helper, inlined, kernel
from prunus.kernels.criteria import found_split, is_heavier
from prunus.kernels.exact.node_search import is_constant, search_node, search_sparse_node
from prunus.kernels.exact.partition import move_entries, move_rows
from prunus.kernels.exact.sparse import Sparse, write_in_full
from prunus.kernels.exact.tallies import summarise
from prunus.kernels.records import (
    BLANK,
    HEAVIER,
    LEFT,
    OTHER,
    Bins,
    Record,
    Scratch,
    rank_of,
    row_of,
)


@helper
def _mark_sides(
    splitter: Record,
    node: Record,
    entries: Array,
    categorical: bool,
    level_left: Array,
    origins: Array,
    goes_left: Array,
) -> int:
    """Mark each row's side and the rows next to the threshold; return how many go left."""
    n_left, low, high = 0, -1, -1
    for position in range(entries.size):
        rank = rank_of(entries[position])
        if rank == BLANK:
            left = splitter.blanks == LEFT
        elif categorical:
            left = level_left[rank]
        else:
            left = rank <= splitter.rank
            if left:
                low = position
            elif high < 0:
                high = position
        goes_left[row_of(entries[position])] = left
        n_left += left
    node.low_row = origins[row_of(entries[low])] if low >= 0 else -1
    node.high_row = origins[row_of(entries[high])] if high >= 0 else -1
    return n_left


@helper
def _list_levels(node: Record, entries: Array, level_left: Array, levels: Array) -> None:
    """List the levels that do not go the default way, which is that of any rare levels here."""
    if rank_of(entries[0]) == OTHER:
        node.others_left = level_left[OTHER]
    previous = BLANK
    for position in range(entries.size):
        rank = rank_of(entries[position])
        if rank != previous and rank != BLANK and level_left[rank] != node.others_left:
            levels[node.n_levels] = rank - 1
            node.n_levels += 1
        previous = rank


@inlined
def _copy_node(source: Array, destination: Array) -> None:
    """Copy a node's record a word at a time, since Numba would copy it a byte at a time."""
    words, copies = source.view(np.int64), destination.view(np.int64)
    for position in range(words.size):
        copies[position] = words[position]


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
    splitters: Array,
    table: Array,
    columns: Array,
    rows: Array,
    origins: Array,
    bins: Bins,
    scratch: Scratch,
    running: Array | None,
    vectors: Array | None,
    sparse: Sparse | None,
    stack: Array,
    nodes: Array,
    levels: Array,
    budget: int,
) -> tuple[int, int, int]:
    """Grow the node at the bottom of `stack` into `nodes` and `levels`, in preorder.

    It stops when it has searched `budget` rows or a buffer is full, which lets Python share
    out what is left on the stack, and notice Ctrl-C. Returns the counts in the three buffers.
    `running` is for absolute error, `vectors` for several outputs, and `sparse` for a table without
    its zeros; None leaves that uncompiled.
    """
    splitter = splitters[0]
    if stack[0].depth == 0:
        summarise(splitter, stack[0], rows, origins, bins, scratch.slots, vectors)
    n_pending, n_nodes, n_levels = 1, 0, 0
    while (
        0 < n_pending < stack.size
        and n_nodes < nodes.size
        and n_levels + bins.ranks.size <= levels.size
        and budget > 0
    ):
        n_pending -= 1
        _copy_node(stack[n_pending : n_pending + 1], nodes[n_nodes : n_nodes + 1])
        node = nodes[n_nodes]
        n_nodes += 1
        if not node.splittable:
            continue
        start, end = node.start, node.end
        budget -= end - start
        if sparse is not None:
            cells = table[0, sparse.offsets[start] : sparse.offsets[end]]
            search_sparse_node(splitter, node, cells, columns, rows, bins, scratch, sparse)
        else:
            search_node(splitter, node, table, columns, rows, bins, scratch, running, vectors)
        if not found_split(splitter):
            continue

        node.column, node.gain, node.score = splitter.column, splitter.gain, splitter.score
        column = columns[node.column]
        if sparse is not None:
            chosen = scratch.spill[: end - start]
            write_in_full(node, cells, sparse, scratch.notes, chosen)
        else:
            chosen = table[node.column, start:end]
        middle = start + _mark_sides(
            splitter, node, chosen, column.categorical, bins.level_left, origins, scratch.notes
        )
        move_rows(rows, origins, start, middle, end, scratch)
        right, left = stack[n_pending], stack[n_pending + 1]
        n_pending += 2
        left.start, left.end, right.start, right.end = start, middle, middle, end
        for child in (left, right):
            child.depth = node.depth + 1
            summarise(splitter, child, rows, origins, bins, scratch.slots, vectors)
        _pass_bounds(node, left, right, column.direction)

        node.others_left = is_heavier(left.real_weight, right.real_weight)
        node.blank_left = (
            node.others_left if splitter.blanks == HEAVIER else splitter.blanks == LEFT
        )
        if column.categorical:
            _list_levels(node, chosen, bins.level_left, levels[n_levels:])
            n_levels += node.n_levels
        if sparse is not None:
            n_left = move_entries(cells, scratch.notes, np.uint32(middle), scratch.spill)
            sparse.offsets[middle] = sparse.offsets[start] + n_left
        elif left.splittable or right.splittable:
            for index in range(columns.size):
                entries = table[index, start:end]
                if not is_constant(entries):  # it stays constant, so its rows are never read
                    move_entries(entries, scratch.notes, np.uint32(middle), scratch.spill)
    return n_pending, n_nodes, n_levels

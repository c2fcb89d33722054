"""Putting a tree's splits in order, with skew heaps.

Row i of `heap` has node i's two children in its heap.
"""

from prunus.common.arrays import Array
from prunus.kernels.compile import helper, kernel


@helper
def merge(first: int, second: int, keys: Array, heap: Array) -> int:
    """Join two heaps, given by their tops (-1 if empty); the highest key comes out on top."""
    if first < 0 or second < 0:
        return max(first, second)
    if keys[second] > keys[first]:
        first, second = second, first
    top = first
    while True:
        rest = heap[first, 1]
        heap[first, 1] = heap[first, 0]
        if rest < 0:
            heap[first, 0] = second
            return top
        if keys[second] > keys[rest]:
            rest, second = second, rest
        heap[first, 0] = rest
        first = rest


@kernel
def visit_by_key(right: Array, keys: Array, heap: Array, order: Array) -> None:
    """Fill `order` with splits, always taking the highest key whose parent is already listed.

    `heap` must come in filled with -1.
    """
    top = 0
    for position in range(order.size):
        order[position] = node = top
        top = merge(heap[node, 0], heap[node, 1], keys, heap)
        for child in (node + 1, right[node]):
            if right[child] >= 0:
                top = merge(top, child, keys, heap)


@kernel
def collapse_penalties(
    right: Array, gains: Array, sizes: Array, heap: Array, penalty: Array
) -> None:
    """Write the penalty at which weakest-link pruning removes each split, in n log n time.

    A block is a set of splits that collapse together, at their mean gain. Going up, each split
    starts a block and absorbs the strongest blocks below it for as long as they would outlast it.
    The blocks below a node wait in a heap. `gains` is overwritten.
    """
    for node in range(right.size - 1, -1, -1):
        if right[node] < 0:
            penalty[node] = 0.0
            continue
        left = node + 1 if right[node + 1] >= 0 else -1
        below = merge(left, right[node] if right[right[node]] >= 0 else -1, penalty, heap)
        sizes[node] = 1
        while below >= 0 and penalty[below] * sizes[node] >= gains[node]:
            gains[node] += gains[below]
            sizes[node] += sizes[below]
            below = merge(heap[below, 0], heap[below, 1], penalty, heap)
        penalty[node] = gains[node] / sizes[node]
        heap[node, 0], heap[node, 1] = below, -1
    for node in range(right.size):
        if right[node] >= 0:
            for child in (node + 1, right[node]):
                penalty[child] = min(penalty[child], penalty[node])

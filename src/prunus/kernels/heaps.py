"""Skew heaps of a tree's nodes. Row i of `heap` has node i's two children in its heap."""

from prunus.arrays import Array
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
    """Fill `order` with splits: next the highest key whose parent is done. `heap` starts as -1."""
    top = 0
    for position in range(order.size):
        order[position] = node = top
        top = merge(heap[node, 0], heap[node, 1], keys, heap)
        for child in (node + 1, right[node]):
            if right[child] >= 0:
                top = merge(top, child, keys, heap)

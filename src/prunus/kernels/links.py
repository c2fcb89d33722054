"""Weakest-link pruning in n log n.

A block is a set of splits that collapse together, at their mean gain. Going up, each split
starts a block and absorbs the strongest blocks below it for as long as they would outlast it.
The blocks below a node wait in a skew heap, which merges in log n.
"""

from prunus.arrays import Array
from prunus.kernels.compile import kernel
from prunus.kernels.heaps import merge


@kernel
def collapse_penalties(
    right: Array, gains: Array, sizes: Array, heap: Array, penalty: Array
) -> None:
    """Write the penalty at which each split goes. `gains` is overwritten."""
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

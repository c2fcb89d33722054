"""Single passes over a tree in preorder.

The left child of node i is i + 1, and `right` is -1 in a leaf. A forward loop meets parents
first, and a backward loop children.
"""

from prunus.common.arrays import Array
from prunus.kernels.compile import kernel


@kernel
def link_children(column: Array, ends: Array, right: Array) -> None:
    """Find each right child, given only which nodes are leaves."""
    for node in range(column.size - 1, -1, -1):
        right[node] = -1 if column[node] < 0 else ends[node + 1]
        ends[node] = node + 1 if column[node] < 0 else ends[right[node]]


@kernel
def sum_upwards(right: Array, amounts: Array) -> None:
    """Add to each node's row of `amounts` those of all the nodes below it."""
    for node in range(right.size - 1, -1, -1):
        if right[node] >= 0:
            for slot in range(amounts.shape[1]):
                amounts[node, slot] += amounts[node + 1, slot] + amounts[right[node], slot]


def summed(right: Array, at_leaves: Array) -> Array:
    """Sum amounts that are given at the leaves for every node, in place, and return them."""
    sum_upwards(right, at_leaves.reshape(len(right), -1))
    return at_leaves


@kernel
def shrink(
    parent: Array, damping: Array, means: Array, lows: Array, highs: Array, values: Array
) -> None:
    """Multiply each step from parent to child by the parent's `damping`.

    A value stays between the lowest and highest mean on its path. `lows`, `highs` and `values`
    come in as copies of `means`.
    """
    for node in range(1, parent.size):
        above = parent[node]
        for slot in range(means.shape[1]):
            low = lows[node, slot] = min(lows[above, slot], means[node, slot])
            high = highs[node, slot] = max(highs[above, slot], means[node, slot])
            step = damping[above] * (means[node, slot] - means[above, slot])
            values[node, slot] = min(max(values[above, slot] + step, low), high)


@kernel
def keep_monotone(right: Array, direction: Array, bounds: Array, values: Array) -> None:
    """Clip values so that nothing on one side of a constrained split passes the other side."""
    for node in range(right.size):
        if right[node] < 0:
            continue
        low, high = node + 1, right[node]
        if direction[node] < 0:
            low, high = high, low
        for child in (low, high):
            bounds[child, 0], bounds[child, 1] = bounds[node, 0], bounds[node, 1]
            values[child] = min(max(values[child], bounds[node, 0]), bounds[node, 1])
        if direction[node] != 0:
            middle = 0.5 * (values[low] + values[high])
            bounds[low, 1] = bounds[high, 0] = middle
            values[low], values[high] = min(values[low], middle), max(values[high], middle)


@kernel
def prune_upwards(right: Array, losses: Array, slack: float, cut: Array) -> None:
    """Keep a split only where its subtree loses less than a leaf would, by more than `slack`.

    `losses` comes in as each node's loss as a leaf, and is overwritten.
    """
    for node in range(right.size - 1, -1, -1):
        cut[node] = False
        if right[node] >= 0:
            below = losses[node + 1] + losses[right[node]]
            if below + slack < losses[node] * (1 - 1e-12):
                cut[node], losses[node] = True, below
    for node in range(right.size):
        if right[node] >= 0 and not cut[node]:
            cut[node + 1] = cut[right[node]] = False

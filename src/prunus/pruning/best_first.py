"""Best-first growth, replayed on a grown tree."""

import heapq

import numpy as np

from prunus.arrays import Array
from prunus.model.tree import Shape, Tree


def relative_gains(tree: Tree) -> Array:
    """Each split's drop in impurity, as a share of the root's."""
    return tree.drops(tree.share * tree.impurity) / (tree.impurity[0] or 1.0)


def best_first_order(right: Array, gains: Array, most: int) -> Array:
    """The first splits to be made, when the next is always the one that gains most."""
    rights, keys = right.tolist(), (-np.round(gains, 13)).tolist()
    waiting = [(0.0, 0)] if rights[0] >= 0 else []
    order: list[int] = []
    while waiting and len(order) < most:
        _, node = heapq.heappop(waiting)
        order.append(node)
        for child in (node + 1, rights[node]):
            if rights[child] >= 0:
                heapq.heappush(waiting, (keys[child], child))
    return np.array(order, dtype=np.int64)


def cut_of(tree: Shape, splits: Array) -> Array:
    cut = np.zeros(len(tree), dtype=bool)
    cut[splits] = True
    return cut


def limit_leaves(tree: Tree, max_leaves: int | None) -> Tree:
    if max_leaves is None or len(tree.leaves) <= max_leaves:
        return tree
    return tree.apply_cut(
        cut_of(tree, best_first_order(tree.right, relative_gains(tree), max_leaves - 1))
    )

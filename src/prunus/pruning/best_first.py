"""Best-first growth, replayed on a grown tree."""

import numpy as np

from prunus.common.arrays import Array
from prunus.kernels.tree.heaps import visit_by_key
from prunus.model.tree import Shape, Tree


def relative_gains(tree: Tree) -> Array:
    """Return each split's drop in impurity, as a share of the root's impurity."""
    return tree.gains(tree.share * tree.impurity) / (tree.impurity[0] or 1.0)


def best_first_order(right: Array, gains: Array, most: int) -> Array:
    """Return the first `most` splits, when the next is always the one that gains most."""
    splits, keys = np.flatnonzero(right >= 0), np.zeros(len(right))
    ranking = np.argsort(-np.round(gains[splits], 13), kind="stable")  # of equals, the leftmost
    keys[splits[ranking]] = -np.arange(len(splits))
    order = np.empty(min(most, len(splits)), np.int64)
    visit_by_key(right, keys, np.full((len(right), 2), -1), order)
    return order


def cut_of(tree: Shape, splits: Array) -> Array:
    cut = np.zeros(len(tree), dtype=bool)
    cut[splits] = True
    return cut


def limit_leaves(tree: Tree, max_leaves: int | None) -> Tree:
    if max_leaves is None or len(tree.leaves) <= max_leaves:
        return tree
    splits = best_first_order(tree.right, relative_gains(tree), max_leaves - 1)
    return tree.apply_cut(cut_of(tree, splits))

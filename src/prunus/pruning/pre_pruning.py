"""Limits on depth and on the size of a split are cuts too, so one tree scores a whole grid."""

import math

import numpy as np

from prunus.common.arrays import Array
from prunus.model.tree import Tree

MAX_DEPTH = 30
SPLIT_SIZES = (2, 5, 10, 15, 20, 30, 40, 50, 70, 100, 150, 200, 300, 500, 1000, 2000, 5000, 10000)


def totals_by_limits(tree: Tree, amounts: Array, sizes: tuple[int, ...] = SPLIT_SIZES) -> Array:
    """Sum `amounts` over the leaves that each pair of limits would leave.

    The axes are [max_depth from 0, index into the `sizes` that a split needs, ...].
    """
    splits = tree.splits[tree.depth[tree.splits] < MAX_DEPTH]
    largest = np.searchsorted(sizes, tree.n_rows[splits], side="right") - 1
    width, shape = amounts[0].size, (MAX_DEPTH + 1, len(sizes), *amounts.shape[1:])
    cells = ((tree.depth[splits] + 1) * len(sizes) + largest)[:, None] * width + np.arange(width)
    drops = tree.drops_at(splits, amounts)
    grid = np.bincount(cells.ravel(), drops.ravel(), math.prod(shape)).reshape(shape)
    return amounts[0] - grid.cumsum(axis=0)[:, ::-1].cumsum(axis=1)[:, ::-1]

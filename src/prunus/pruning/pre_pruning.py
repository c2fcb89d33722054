"""Limits on depth and on the size of a split are cuts too, so one tree scores a whole grid."""

import numpy as np

from prunus.common.arrays import Array
from prunus.model.tree import Tree

MAX_DEPTH = 30
SPLIT_SIZES = (2, 5, 10, 15, 20, 30, 40, 50, 70, 100, 150, 200, 300, 500, 1000, 2000, 5000, 10000)


def totals_by_limits(tree: Tree, amounts: Array) -> Array:
    """Sum `amounts` over the leaves that each pair of limits would leave.

    The axes are [max_depth from 0, index into SPLIT_SIZES, ...].
    """
    splits = tree.splits[tree.depth[tree.splits] < MAX_DEPTH]
    largest = np.searchsorted(SPLIT_SIZES, tree.n_rows[splits], side="right") - 1
    cells = (tree.depth[splits] + 1) * len(SPLIT_SIZES) + largest
    shape = MAX_DEPTH + 1, len(SPLIT_SIZES)
    drops = tree.drops_at(splits, amounts).reshape(len(splits), amounts[0].size)
    grid = np.column_stack([np.bincount(cells, part, shape[0] * shape[1]) for part in drops.T])
    grid = grid.reshape(*shape, *amounts.shape[1:])
    return amounts[0] - grid.cumsum(axis=0)[:, ::-1].cumsum(axis=1)[:, ::-1]

"""Which leaf each row falls in."""

import numpy as np

from prunus.common.arrays import Array, read_only
from prunus.common.workers import Workers
from prunus.data.sparse import SparseMatrix, blocks_of
from prunus.kernels.tree.descend import IN_FLIGHT, find_leaves
from prunus.model.tree import Shape

_ROWS_A_TASK = 65_536


def descend(tree: Shape, matrix: Array, workers: Workers | None = None) -> Array:
    """Return each encoded row's leaf, as an index into the tree."""
    if isinstance(matrix, SparseMatrix):
        return np.concatenate([descend(tree, matrix[rows]) for rows in blocks_of(matrix)])
    if not (matrix.flags.aligned and (matrix.flags.c_contiguous or matrix.flags.f_contiguous)):
        matrix = matrix.copy()
    row_step, column_step = (matrix.shape[1], 1) if matrix.flags.c_contiguous else (1, len(matrix))
    cells = read_only(matrix.ravel(order="K"))
    leaves = np.empty(len(matrix), np.int64)

    def descend_block(start: int) -> None:
        find_leaves(
            cells[start * row_step :],
            row_step,
            column_step,
            tree.column,
            tree.threshold,
            tree.children,
            tree.blank_left,
            tree.others_left,
            tree.level_starts,
            tree.levels,
            np.empty(IN_FLIGHT, np.int64),
            leaves[start : start + _ROWS_A_TASK],
        )

    starts = range(0, len(matrix), _ROWS_A_TASK)
    (workers if workers and len(starts) > 1 else Workers()).map(descend_block, starts)
    return leaves

"""Sorted columns for a table that is nearly all zeros; see `prunus.kernels.exact.sparse`."""

from typing import Any

import numpy as np

from prunus.common.arrays import Array
from prunus.data.dataset import Dataset
from prunus.data.sparse import SparseMatrix
from prunus.growing.sorted_columns import SortedColumns
from prunus.kernels.exact.sparse import Sparse
from prunus.kernels.records import COLUMN
from prunus.tasks.plan import Plan

MOST_FILLED = 0.05  # of the cells; with more, walking all of them is faster
FEWEST_CELLS = 1_000_000  # with fewer, compiling another kernel would never be repaid
_GLANCE = 200  # rows


def without_zeros(data: Dataset, plan: Plan) -> Any:
    """Return the matrix as a sparse one, or None unless a tree can grow faster on that."""
    matrix, options = data.matrix, plan.options
    if (
        matrix.size < FEWEST_CELLS
        or any(column.unordered for column in data.schema.columns)
        or (options.max_features, options.splitter) != (None, "best")
        or plan.criterion == "absolute_error"
        or plan.task.target.n_outputs > 1
        or (matrix[:: len(matrix) // _GLANCE + 1] != 0).mean() > MOST_FILLED
        or np.isnan(matrix.min())
    ):
        return None
    from scipy.sparse import csc_array

    return matrix.stored if isinstance(matrix, SparseMatrix) else csc_array(matrix)


def sort_sparse(matrix: Any, rows: Array, positions: Array) -> SortedColumns:
    """Sort these columns of a sparse matrix, over rows that are numbered as given."""
    cells, n_columns = matrix[rows][:, positions].tocoo(), len(positions)
    cells.eliminate_zeros()
    # Each column gets one zero, so that zeros have a rank.
    owners, values = np.append(cells.col, range(n_columns)), np.append(cells.data, [0] * n_columns)
    order = np.lexsort([values, owners])
    owners, values = owners[order], values[order]
    is_new = np.append(True, (values[1:] != values[:-1]) | (owners[1:] != owners[:-1]))
    ranks, is_zero = np.cumsum(is_new) - 1, values == 0
    entries = (ranks[~is_zero] << 32) + cells.row[order[~is_zero]]
    offsets = np.append(np.zeros(len(rows), np.int64), len(entries))
    sparse = Sparse(owners[is_new].astype(np.int32), ranks[is_zero], offsets)
    n_bins, traits = int(np.bincount(sparse.owners).max()) + 2, np.zeros(n_columns, COLUMN)
    traits["tallied"] = True
    return SortedColumns(entries[None], positions, traits, n_bins, rows.astype(np.int32), sparse)

"""A sparse matrix that can stand in for a dense one."""

from typing import Any

import numpy as np

from prunus.common.arrays import Array

CELLS_AT_ONCE = 4_000_000


def blocks_of(matrix: Any) -> list[slice]:
    """Part a matrix's rows into blocks that are small enough to make dense."""
    step = CELLS_AT_ONCE // max(matrix.shape[1], 1) + 1
    return [slice(start, start + step) for start in range(0, max(matrix.shape[0], 1), step)]


class SparseMatrix:
    """Numbers that are stored by column, without the zeros. Any part that is taken is dense."""

    ndim, dtype = 2, np.dtype(float)

    def __init__(self, matrix: Any) -> None:
        stored = matrix.tocsc(copy=True)
        stored.sum_duplicates()  # in their own type, as a dense copy would
        self.stored = stored.astype(float)
        self.is_exact = matrix.dtype.kind == "f" or np.abs(self.stored.data).max(initial=0) < 2**53
        self.shape, self.size = matrix.shape, matrix.shape[0] * matrix.shape[1]

    def __len__(self) -> int:
        return int(self.shape[0])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self.stored.toarray(), dtype)

    def __getitem__(self, key: Any) -> Array:
        rows, columns = key if isinstance(key, tuple) else (key, slice(None))
        if isinstance(columns, slice):
            return np.asarray(self.stored[rows][:, columns].toarray())
        if np.ndim(columns):  # one cell for each pair
            return np.asarray(self.stored[rows, columns]).ravel() if len(rows) else np.empty(0)
        own, values = slice(*self.stored.indptr[columns : columns + 2]), np.zeros(len(self))
        values[self.stored.indices[own]] = self.stored.data[own]
        return np.asarray(values[rows])

    def min(self) -> float:
        return float(self.stored.min())

"""One face for pandas, Polars, Arrow and NumPy."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from prunus import bounds
from prunus.arrays import Array


@dataclass(frozen=True)
class Frame:
    cells: pd.DataFrame | Array
    names: list[str]
    named: bool

    def __len__(self) -> int:
        return len(self.cells)

    def column(self, position: int) -> pd.Series:
        if isinstance(self.cells, pd.DataFrame):
            return self.cells.iloc[:, position]
        return pd.Series(self.cells[:, position], copy=False)

    def floats(self) -> Array | None:
        """All cells as one float64 matrix, if they are floats already. It is seldom a copy."""
        dtypes = (
            set(self.cells.dtypes) if isinstance(self.cells, pd.DataFrame) else {self.cells.dtype}
        )
        if all(isinstance(dtype, np.dtype) and dtype.kind == "f" for dtype in dtypes):
            return np.asarray(self.cells, dtype=np.float64)
        return None


def _nullable(arrow_type: pa.DataType) -> Any:
    # Left to itself, Arrow turns whole numbers with blanks into floats, which can merge them.
    return {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}.get(arrow_type)


def arrow_to_pandas(table: pa.Table | pa.ChunkedArray) -> Any:
    return table.to_pandas(date_as_object=False, types_mapper=_nullable)


def is_dask(table: object) -> bool:
    return hasattr(table, "__dask_graph__")


def require_dask_frame(table: object) -> None:
    if not hasattr(table, "map_partitions"):
        raise ValueError("X must be a Dask DataFrame. Convert an array with dd.from_dask_array.")


def as_frame(table: Any) -> Frame:
    if hasattr(table, "nnz"):
        raise ValueError("Sparse input is not supported. Pass a dense table, such as X.toarray().")
    if is_dask(table):
        raise ValueError("This call does not take a Dask frame. Pass a sample that fits in memory.")
    if not isinstance(table, pd.DataFrame | pd.Series):
        if hasattr(table, "__arrow_c_stream__") and hasattr(table, "schema"):
            table = arrow_to_pandas(pa.table(table))
        else:
            table = _as_array(table)
    if table.ndim != 2:
        raise ValueError(
            f"Expected a 2D table, got {table.ndim}D input. Reshape your data: X.reshape(-1, 1) "
            "is one column, and X.reshape(1, -1) is one row."
        )
    if isinstance(table, np.ndarray) or list(table.columns) == list(range(table.shape[1])):
        return Frame(table, [f"x{position}" for position in range(table.shape[1])], named=False)
    names = [str(name) for name in table.columns]
    refuse_repeats(names)
    return Frame(table, names, named=True)


def refuse_repeats(names: list[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{count} columns are named {name!r}. Give each its own name.")


def _as_array(table: Any) -> Array:
    if np.ma.isMaskedArray(table):
        return np.asarray(
            np.ma.filled(table.astype(float if table.dtype.kind in "fiu" else object), np.nan)
        )
    array = np.asarray(table)
    if array.dtype.kind == "U" and isinstance(table, list | tuple):
        return np.array(table, dtype=object)  # keeps the numbers of a mixed list numbers
    return array


def as_series(values: Any, what: str) -> pd.Series:
    """One value a row, from any one-dimensional container or a table of one column."""
    if isinstance(values, pd.Series):
        return values
    if is_dask(values) or hasattr(values, "nnz"):
        raise ValueError(f"{what} must be a dense column in memory, as X is.")
    if hasattr(values, "__arrow_c_stream__") and not hasattr(values, "columns"):
        series: pd.Series = arrow_to_pandas(pa.chunked_array(values))
        return series.rename(getattr(values, "name", None) or None)
    if not hasattr(values, "columns"):
        values = _as_array(values)
        if values.ndim == 1:
            return pd.Series(values, copy=False).infer_objects()
    frame = as_frame(values)
    if len(frame.names) != 1:
        raise ValueError(
            f"{what} has {len(frame.names)} columns. Several outputs are not supported: "
            "fit one tree for each."
        )
    return frame.column(0).rename(frame.names[0] if frame.named else None)


def refuse_misaligned(table: Any, **columns: Any) -> None:
    """Rows are paired by position, so labels that pair them another way mean a mistake."""
    labelled = {"X": table} | columns
    indexes = [
        (name, x.index) for name, x in labelled.items() if isinstance(x, pd.Series | pd.DataFrame)
    ]
    for name, index in indexes[1:]:
        first, wanted = indexes[0]
        same_size = (len(index), index.nlevels) == (len(wanted), wanted.nlevels)
        if (
            same_size
            and not index.equals(wanted)
            and index.isin(wanted).all()
            and wanted.isin(index).all()
        ):
            raise ValueError(
                f"{first} and {name} have the same index labels in different orders, and rows are "
                f"paired by position. Pair them by label with {name}.loc[{first}.index] or, if the "
                f"positions are right, pass {name}.to_numpy()."
            )


def check_size(n_rows: int, n_columns: int) -> None:
    larger = "Take a sample, or use a Dask cluster."
    bounds.refuse_above(bounds.MAX_COLUMNS, n_columns, "Columns", "Leave some out.")
    bounds.refuse_above(bounds.MAX_ROWS, n_rows, "Rows", larger)
    bounds.refuse_above(bounds.MAX_CELLS, n_rows * n_columns, "Rows times columns", larger)

"""One face for pandas, Polars, Arrow, NumPy and the cells of a file."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa

from prunus.common import bounds
from prunus.common.arrays import Array
from prunus.common.messages import InputError
from prunus.data import arrow_tables
from prunus.data.arrow_tables import with_durations
from prunus.data.settled import Settled
from prunus.data.sparse import SparseMatrix


def by_position(row: int, index: Any = None) -> str:
    """Name a row for a message, leaving out an index label of text: it may be a person's name."""
    is_numbered = index is not None and index.dtype.kind in "iu" and index[row] != row
    return f"row {row} (counting from 0{f'; index {index[row]}' if is_numbered else ''})"


@dataclass(frozen=True, eq=False)
class Origin:
    """Where a table's rows come from, and what is known about how its text is written."""

    index: Any = None  # of a pandas frame
    lines: Array | None = None  # of a file: where each row starts, from 1
    unit: str = "line"  # what `lines` counts
    delimiter: str = ""  # of delimited text
    other_names: dict[str, str] = field(default_factory=dict)  # see `Header`
    decimal: str | None = None  # as the user gave it
    date_order: str | None = None
    stored_numbers: Array | None = None  # marks the cells whose text stands for a real number

    @property
    def is_file(self) -> bool:
        return self.lines is not None

    @property
    def has_types(self) -> bool:
        """Whether its text was stored as text, as in a frame or a database, and unlike a CSV's."""
        return not self.is_file or self.unit == "row"

    def advice(self, keyword: str, *values: str) -> str:
        """Return the sentence that tells the user which option of reading to give."""
        choices = " or ".join(f"{keyword}={value!r}" for value in values)
        return f"{'Give' if self.is_file else 'Pass the frame to read_table, with'} {choices}."

    def where(self, row: int) -> str:
        if self.lines is None:
            return by_position(row, self.index)
        return f"{self.unit} {self.lines[row]:,}"

    def name_row(self, row: int) -> str:
        """Name a row for a message: by its number and its line, if any, or else by position."""
        has_lines = self.is_file and self.unit == "line"
        return f"row {row + 1} ({self.where(row)})" if has_lines else self.where(row)


@dataclass(frozen=True, eq=False)
class Frame:
    cells: pd.DataFrame | pa.Table | Array
    names: list[str]
    named: bool
    origin: Origin = field(default_factory=Origin)
    settled: Settled = field(default_factory=Settled)
    notes: tuple[str, ...] = ()  # what reading it left out or rewrote

    def __len__(self) -> int:
        return len(self.cells)

    def column(self, position: int) -> pd.Series:
        if isinstance(self.cells, pd.DataFrame):
            return self.cells.iloc[:, position]
        if isinstance(self.cells, pa.Table):
            return arrow_to_pandas(self.cells[position])
        return pd.Series(self.cells[:, position], copy=False)

    def _dtypes(self) -> list[Any]:
        if isinstance(self.cells, pa.Table):
            return [np.dtype(object)] * len(self.names)
        if isinstance(self.cells, pd.DataFrame):
            return list(self.cells.dtypes)
        return [self.cells.dtype] * len(self.names)

    def may_hold_text(self) -> list[int]:
        if isinstance(self.cells, pa.Table):
            return [
                i for i, x in enumerate(self.cells.schema.types) if not pa.types.is_primitive(x)
            ]
        return [position for position, dtype in enumerate(self._dtypes()) if dtype.kind in "OUT"]

    def floats(self) -> Array | None:
        """Return all cells as a float64 matrix, seldom a copy, or None unless all are floats."""
        if isinstance(self.cells, SparseMatrix):
            return cast(Array, self.cells)
        if all(isinstance(dtype, np.dtype) and dtype.kind == "f" for dtype in set(self._dtypes())):
            return np.asarray(self.cells, dtype=np.float64)
        return None


def table_of(columns: dict[Any, pd.Series], n_rows: int) -> pd.DataFrame:
    """Put columns side by side in a DataFrame, by position and whatever their index labels."""
    index = pd.RangeIndex(n_rows)
    aligned = {
        name: x if index.equals(x.index) else x.set_axis(index) for name, x in columns.items()
    }
    return pd.DataFrame(aligned, index, copy=False)


def factorize(name: str, values: pd.Series) -> tuple[Array, list[Any]]:
    """Return each row's index into the distinct values (-1 for a blank), and those values."""
    try:
        codes, distinct = pd.factorize(values)
    except TypeError:
        raise InputError(
            f"Column {name!r} holds lists or other containers. Each cell of the argument must be "
            "a string, a number or a date."
        ) from None
    return codes, distinct.tolist()


def _nullable(arrow_type: pa.DataType) -> Any:
    # Left to itself, Arrow turns whole numbers with blanks into floats, which can merge them.
    return {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}.get(arrow_type)


def know_periods() -> None:
    """Have pandas tell Arrow of its periods, which are otherwise read as bare counts."""
    pa.array(pd.array([], "period[M]"))


def arrow_to_pandas(table: pa.Table | pa.ChunkedArray) -> Any:
    table = with_durations(table)
    if isinstance(table, pa.ChunkedArray) and isinstance(table.type, pa.ExtensionType):
        table = pa.table([table], ["values"])  # only a table's conversion heeds such a type
        return arrow_to_pandas(table)["values"].rename(None)
    if isinstance(table, pa.Table):
        return table.to_pandas(date_as_object=False, types_mapper=_nullable)
    # For one column, a mapper would send text through Python objects, and copy integers twice.
    if _nullable(table.type) is None:
        return table.to_pandas(date_as_object=False)
    values = (table.fill_null(0) if table.null_count else table).to_numpy()
    is_blank = table.is_null().to_numpy() if table.null_count else np.zeros(len(table), bool)
    cells = pd.arrays.IntegerArray(*(np.require(x, requirements="W") for x in (values, is_blank)))
    return pd.Series(cells, copy=False)


def is_dask(table: object) -> bool:
    return hasattr(table, "__dask_graph__")


def require_dask_frame(table: object) -> None:
    if not hasattr(table, "map_partitions"):
        raise InputError("X must be a Dask DataFrame. Convert an array with dd.from_dask_array.")


def is_sparse(table: object) -> bool:
    return hasattr(table, "nnz")


def as_frame(table: Any, keeps_sparse: bool = False) -> Frame:
    if isinstance(table, Frame):
        return table
    if is_sparse(table):
        what, remedy = "The cells of a sparse matrix, with its zeros", "Keep fewer rows or columns."
        bounds.refuse_above(bounds.MAX_CELLS, math.prod(table.shape), what, remedy)
        check_size(table.shape[0], table.shape[-1])
        are_numbers = table.ndim == 2 and table.dtype.kind in "fiu"
        if keeps_sparse and are_numbers and (cells := SparseMatrix(table)).is_exact:
            names = [f"x{position}" for position in range(table.shape[1])]
            return Frame(cast(Array, cells), names, named=False)
        table = table.toarray()
    if is_dask(table):
        raise InputError("This call does not take a Dask frame. Pass a sample that fits in memory.")
    if isinstance(table, pd.DataFrame):
        table = arrow_tables.without_string_views(table)
    elif not isinstance(table, pd.Series):
        if arrow_tables.is_arrow_table(table):
            table = arrow_to_pandas(arrow_tables.to_arrow_table(table))
        else:
            table = _as_array(table)
    if table.ndim != 2:
        raise InputError(
            f"Expected a 2D table, got {table.ndim}D input. Reshape your data: X.reshape(-1, 1) "
            "is one column, and X.reshape(1, -1) is one row."
        )
    numbered = [f"x{position}" for position in range(table.shape[1])]
    if isinstance(table, np.ndarray):
        return Frame(table, numbered, named=False)
    named = not numbered or list(table.columns) != list(range(len(numbered)))
    names = [str(name) for name in table.columns] if named else numbered
    refuse_repeats(names)
    return Frame(table, names, named, Origin(table.index), Settled.of(table.attrs))


def refuse_repeats(names: list[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{count} columns are named {name!r}. Give each its own name.")


def _as_array(table: Any) -> Array:
    if np.ma.isMaskedArray(table):
        dtype = float if table.dtype.kind in "fiu" else object
        return np.asarray(np.ma.filled(table.astype(dtype), np.nan))
    array = np.asarray(table)
    if array.dtype.kind == "U" and isinstance(table, list | tuple):
        return np.array(table, dtype=object)  # keeps the numbers of a mixed list numbers
    return array


def as_series(values: Any, what: str) -> pd.Series:
    """Return a Series from any one-dimensional container, or from a table of one column."""
    if isinstance(values, pd.Series):
        return arrow_tables.series_without_string_views(values)
    if is_dask(values) or is_sparse(values):
        raise InputError(f"{what} must be a dense column in memory, as X is.")
    is_table = hasattr(type(values), "columns") or hasattr(values, "columns")
    if hasattr(values, "__arrow_c_stream__") and not is_table:
        series: pd.Series = arrow_to_pandas(arrow_tables.to_arrow_column(values))
        return series.rename(getattr(values, "name", None) or None)
    if not is_table:
        values = _as_array(values)
        if values.ndim == 1:
            return pd.Series(values, copy=False).infer_objects()
    frame = as_frame(values)
    if len(frame.names) != 1:
        raise InputError(f"{what} has {len(frame.names)} columns, where one is needed.")
    return frame.column(0).rename(frame.names[0] if frame.named else None)


def refuse_misaligned(table: Any, **columns: Any) -> None:
    """Refuse inputs whose index labels are in different orders: rows are paired by position."""
    labelled = {"X": table} | columns
    indexes = [
        (name, x.index) for name, x in labelled.items() if isinstance(x, pd.Series | pd.DataFrame)
    ]
    for name, index in indexes[1:]:
        first, wanted = indexes[0]
        same_size = (len(index), index.nlevels) == (len(wanted), wanted.nlevels)
        differs = same_size and not index.equals(wanted)
        if differs and index.isin(wanted).all() and wanted.isin(index).all():
            raise InputError(
                f"{first} and {name} have the same index labels in different orders, and rows are "
                f"paired by position. Pair them by label with {name}.loc[{first}.index] or, if the "
                f"positions are right, pass {name}.to_numpy()."
            )


def check_size(n_rows: int, n_columns: int) -> None:
    larger = "Take a sample, or use a Dask cluster."
    bounds.refuse_above(bounds.MAX_COLUMNS, n_columns, "Columns", "Leave some out.")
    bounds.refuse_above(bounds.MAX_ROWS, n_rows, "Rows", larger)
    bounds.refuse_above(bounds.MAX_CELLS, n_rows * n_columns, "Rows times columns", larger)

"""Opening a table by its name."""

import contextlib
import glob
import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from prunus import bounds
from prunus.atomic import PathLike
from prunus.files.cells import Cells, Reading, join_cells
from prunus.files.delimited import read_delimited
from prunus.files.layout import drop_footers
from prunus.table.frames import check_size

STANDARD_INPUT = "-"
PARQUET = (".parquet", ".pq")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def is_parquet(path: PathLike) -> bool:
    return Path(path).suffix.lower() in PARQUET or os.path.isdir(path)


def data_files(path: PathLike, found: Iterable[PathLike]) -> list[str]:
    """The Parquet files among those under a path, but for what Spark and its kin keep hidden."""
    typed, files = set(Path(path).parts), []
    for file in map(Path, found):
        if "_delta_log" in file.parts:
            raise ValueError(
                f"{path} is a Delta table, whose files can hold deleted rows. Export it to Parquet."
            )
        hidden = any(part[0] in "._" and "=" not in part for part in set(file.parts) - typed)
        if file.suffix.lower() in PARQUET and not hidden:
            files.append(file)
    if not files:
        raise FileNotFoundError(2, "No such Parquet file", os.fspath(path))
    return sorted(file.as_posix() for file in files)


def matching_files(path: PathLike) -> list[str]:
    """The file itself, or the Parquet files of a folder or of a pattern."""
    if os.path.isdir(path):
        return data_files(path, filter(os.path.isfile, Path(path).rglob("*")))
    if os.path.exists(path) or not is_parquet(path):
        return [os.fspath(path)]
    return data_files(path, filter(os.path.isfile, glob.glob(os.fspath(path), recursive=True)))


def _parquet_batches(path: PathLike, whole: bool) -> Iterator[Cells]:
    from prunus.files.parquet import lay_out

    (schema, pieces), first = lay_out(matching_files(path)), 1
    if whole:
        check_size(sum(piece.n_rows for piece in pieces), len(schema))
    yield Cells(schema.empty_table(), np.arange(0), typed=True)
    for piece in pieces:
        for table in piece.read(schema):
            yield Cells(table, np.arange(first, first + len(table)), typed=True)
            first += len(table)


def _text_batches(path: PathLike, reading: Reading, whole: bool) -> Iterator[Cells]:
    with contextlib.ExitStack() as stack:
        stream = (
            sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(open(path, "rb"))
        )
        if whole and path != STANDARD_INPUT:
            _check_bytes(os.path.getsize(path))
        if Path(path).suffix.lower() == ".gz":
            stream = gzip.GzipFile(fileobj=stream)
        try:
            text = io.TextIOWrapper(stream, reading.encoding, newline="")
        except LookupError:
            raise ValueError(f"--encoding {reading.encoding} is not an encoding.") from None
        stack.callback(text.detach)
        yield from read_delimited(text, reading)


def _check_bytes(count: int) -> None:
    remedy = "Take a sample, or convert it to Parquet and use --workers."
    bounds.refuse_above(bounds.MAX_TEXT_BYTES, count, "Bytes of text", remedy)


def batches(path: PathLike, reading: Reading, whole: bool = False) -> Iterator[Cells]:
    """A table's rows in order, in at least one batch. `whole` says that all will be kept."""
    is_workbook = Path(path).suffix.lower() in WORKBOOKS
    if reading.sheet and not is_workbook:
        raise ValueError(f"--sheet applies to a workbook, which {path} is not.")
    try:
        if is_workbook:
            from prunus.files.excel import read_excel

            os.stat(path)
            yield read_excel(Path(path), reading)
        elif is_parquet(path):
            yield from _parquet_batches(path, whole)
        else:
            yield from _text_batches(path, reading, whole)
    except UnicodeError:
        raise ValueError(
            f"{path} is not {reading.encoding} text. Name its encoding with --encoding; Excel on "
            "Windows writes cp1252, or utf-16."
        ) from None
    except (EOFError, gzip.BadGzipFile, zlib.error, pa.ArrowException) as error:
        raise ValueError(f"{path} is damaged, or is not what its name says: {error}") from None


def read_cells(path: PathLike, reading: Reading) -> Cells:
    parts, n_rows, n_bytes = [], 0, 0
    for part in batches(path, reading, whole=True):
        parts.append(part)
        n_rows += len(part.table)
        n_bytes += 0 if part.typed else part.table.nbytes
        check_size(n_rows, part.table.num_columns)
        _check_bytes(n_bytes)
    cells = join_cells(parts)  # a total without a label shows only against all the rows
    return cells if cells.typed or len(parts) == 1 else drop_footers(cells)

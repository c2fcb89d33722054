"""A file, or a frame with text, as a typed table."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
from msgspec.structs import replace as amend

from prunus.common.messages import InputError, notify
from prunus.data.files.cells import Reading
from prunus.data.files.sources import read_file
from prunus.data.frames import Frame, as_frame, table_of
from prunus.data.levels import as_levels
from prunus.data.matching import as_trained, find_columns
from prunus.data.roles import exact_names
from prunus.data.settled import Settled
from prunus.data.stand_ins import stand_in_texts, with_declared_blanks
from prunus.data.text.reader import TextReader
from prunus.data.typing import Declared, type_table
from prunus.model.schema import RARE_ROWS, SMALL_TABLE, Schema


def read_table(
    path: Any,
    *,
    query: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    header_line: int | None = None,
    no_header: bool = False,
    decimal: str | None = None,
    date_order: str | None = None,
    blanks: Any = (),
    categorical: Collection[str] = (),
    numeric: Collection[str] = (),
    ignore: Collection[str] = (),
    like: Any = None,
) -> pd.DataFrame:
    """Read a file or a query as the command line does, or type the text of a frame.

    Whatever it leaves out or rewrites, it reports in a `PrunusWarning`.

    Parameters
    ----------
    path : str, path or DataFrame
        Delimited text ("-" is standard input), a workbook, Parquet, Feather, JSON Lines, ARFF,
        SPSS, Stata or SAS, by its suffix; or one of them packed. Or a database: a file of SQLite
        or DuckDB, or an address such as "postgresql://user@host/name".
    query : str, optional
        The SELECT to run on that database, which is only read.
    sheet : str, optional
        The sheet of a workbook to read; by default the longest visible one.
    encoding : str, optional
        By default UTF-8, or what a file of SPSS, Stata or SAS states.
    delimiter : str, optional
        What separates the cells, if it is not detected: a character, "tab" or "space".
    header_line : int, optional
        The line that holds the column names, counted from 1, if it is not detected.
    no_header : bool, default=False
        The file has no names, so call its columns column1, column2 and so on.
    decimal : {".", ","}, optional
        The decimal mark, where the table does not show it.
    date_order : {"dmy", "mdy", "ymd"}, optional
        How to read 03/04/25, where the table does not show it.
    blanks : list of str or numbers, optional
        Values that mean "unknown" in any column, such as "Unrated" or -200. A model remembers them.
    categorical, numeric, ignore : list of str
        Columns to keep as typed, to read as numbers, and to leave out.
    like : fitted prunus estimator, optional
        Read just the columns that its tree needs, as they were read in training.

    Returns
    -------
    DataFrame
    """
    layout = sheet, encoding, delimiter, header_line, no_header
    reading = Reading(*layout, decimal, date_order, stand_in_texts(blanks), query)
    if like is not None and any(map(len, (categorical, numeric, ignore))):
        raise InputError("like decides the columns, so it takes no categorical, numeric or ignore.")
    if isinstance(path, str | os.PathLike):
        frame = read_file(path, reading, None if like is None else like.model_.schema)
    elif query is not None:
        raise InputError("query= needs the address of a database as text, or its file.")
    else:
        frame = with_declared_blanks(as_frame(path), reading.blanks)
        frame = replace(frame, origin=replace(frame.origin, decimal=decimal, date_order=date_order))
    if like is None:
        exact = partial(exact_names, names=frame.names)
        declared = Declared(exact(categorical), exact(numeric), exact(ignore))
        table, notes = as_declared(frame, declared)
    else:
        table, notes = _as_trained(frame, like.model_.schema, like.model_.needed_columns)
    notify(notes)
    return table if frame.origin.index is None else table.set_axis(frame.origin.index)


def as_declared(frame: Frame, declared: Declared) -> tuple[pd.DataFrame, Sequence[str]]:
    typed = type_table(frame, declared)
    table = pd.DataFrame(typed.cells)
    table.index, table.columns = pd.RangeIndex(len(table)), pd.Index(typed.names)
    for name in declared.categorical:
        table[name] = table[name].astype("category")
    trusted = typed.settled.trusted | {*declared.categorical, *declared.numeric}
    table.attrs = _without_rare_spellings(amend(typed.settled, trusted=trusted), table).as_attrs()
    return table, typed.notes


def _without_rare_spellings(settled: Settled, table: pd.DataFrame) -> Settled:
    """Drop the spellings of rare levels, which a model would not name: attrs outlive columns."""
    columns = {name: column for name, column in settled.columns.items() if name in table}
    for name, column in columns.items():
        if column.variants and len(table) >= SMALL_TABLE:
            rows = table[name].value_counts()
            common = set(rows.index[rows >= RARE_ROWS])
            variants = tuple(pair for pair in column.variants if pair[1] in common)
            columns[name] = amend(column, variants=variants)
    return amend(settled, columns=columns)


def _as_trained(
    frame: Frame, schema: Schema, needed: Sequence[int]
) -> tuple[pd.DataFrame, Sequence[str]]:
    reader = TextReader(schema.columns, notes=list(frame.notes))
    typed = as_trained(frame, find_columns(frame, schema, needed, reader.notes), reader)
    columns = {
        column.name: as_levels(column, values, reader.notes) if column.levels else values
        for column, values in typed.items()
    }
    table = table_of(columns, len(frame))
    table = table if schema.named else table.reindex(columns=schema.names)
    # These numbers have lost their signs and letters, and must not be doubted for that.
    if scaled := {column.name: column for column in typed if column.has_scale}:
        table.attrs = Settled(scaled).as_attrs()
    return table, reader.notes

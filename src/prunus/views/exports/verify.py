"""Running an export on a table, and counting the rows on which it equals the model."""

import contextlib
import sqlite3
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from prunus.common.arrays import Array
from prunus.common.messages import InputError, listed
from prunus.data.columns import encode, kind_of
from prunus.data.frames import Frame, as_frame, table_of
from prunus.data.matching import as_trained, find_columns
from prunus.data.text.clock import WORDS
from prunus.data.text.column import TextColumn, text_column
from prunus.data.text.numbers import matches
from prunus.data.text.reader import TextReader
from prunus.model.fitted import Model
from prunus.model.schema import CLOCK_KINDS, Column
from prunus.predicting.tables import route
from prunus.views.exports.formula import formula_of
from prunus.views.exports.onnx import run_onnx
from prunus.views.exports.python import to_python
from prunus.views.exports.spellings import blank_words
from prunus.views.exports.sql import to_sql
from prunus.views.words.adverse import adverse_reasons

RUNNABLE = ("duckdb", "sqlite", "python", "onnx")


@dataclass(frozen=True)
class Verified:
    n_agreeing: int
    n_rows: int
    notes: list[str]


def _is_readable(text: TextColumn, column: Column, blanks: list[str], spelling: str | None) -> bool:
    """Say whether the export can read a column's text, which has this spelling, as it is."""
    if not set(text.blank_words) <= set(blanks):
        return False
    if column.kind in CLOCK_KINDS:
        is_worded = text.counts @ text.clock.marks[WORDS]
        return not (is_worded or matches(text.distinct, "(?i)^-?p").any())  # as in PT1H30M
    if column.kind == "month":
        return text.kind == "month" and text.months.spelling(text.counts) == column.spelling
    is_blank = pc.is_in(text.distinct, pa.array(blanks, pa.string())).to_numpy(zero_copy_only=False)
    filled = pc.if_else((text.counts > 0) & ~is_blank, text.distinct, None)
    plain = TextColumn(text.name, pa.chunked_array([filled]), text.origin)
    if column.kind in ("date", "datetime"):
        return plain.iso_dates is not None
    return plain.plain is not None and spelling != ","


def _as_loaded(model: Model, frame: Frame) -> tuple[pd.DataFrame, list[str]]:
    """Return the table to give the export, and the columns whose text had to be converted.

    Categories, months and times stay as they are typed, since the export has to read those.
    """
    reader, blanks = TextReader(model.schema.columns), blank_words(model)
    positions = find_columns(frame, model.schema, model.needed_columns, [])
    columns, converted = {}, []
    for column, values in as_trained(frame, positions, reader).items():
        stays_text = column.has_text_levels or column.is_boolean
        text = None if stays_text else text_column(frame, positions[column])
        if text and not _is_readable(text, column, blanks, reader.spellings.get(column.name)):
            converted.append(column.name)
        elif text and column.kind in ("month", *CLOCK_KINDS):
            values = frame.column(positions[column])
        elif (
            not text
            and (column.stand_ins or column.labels)
            and column.kind in ("number", "category")
        ):
            values = frame.column(positions[column])  # the export has to know the codes too
        kind = kind_of(column.name, values)
        if kind == "month":
            values = values.dt.to_timestamp()
        elif kind == "number" and values.dtype == object:  # SQLite's driver takes no decimals
            values = pd.Series(encode(Column(column.name, kind), values))
        columns[column.name] = values
    return table_of(columns, len(frame)), converted


def _run_sql(model: Model, table: pd.DataFrame, dialect: str, n_reasons: int) -> pd.DataFrame:
    query = to_sql(model, "data", dialect, adverse_reasons=n_reasons)
    if table.columns.empty:  # a tree of one leaf reads no column, but a table needs one
        table = table.assign(row=0)
    if dialect == "duckdb":
        import duckdb

        with duckdb.connect() as connection:
            return connection.register("data", table).sql(query).df()
    for name in table.select_dtypes("datetimetz"):
        table[name] = table[name].dt.tz_convert(None)
    for name in table.select_dtypes("timedelta"):
        table[name] = table[name].dt.total_seconds()
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        table.to_sql("data", database, index=False)
        return pd.read_sql(query, database)


def run_export(
    model: Model, rows: Any, language: str, n_reasons: int = 0
) -> tuple[pd.DataFrame, list[str]]:
    """Run an export, and return its outputs and the columns whose text had to be converted."""
    if language == "onnx":
        return run_onnx(model, rows), []
    table, converted = _as_loaded(model, as_frame(rows))
    if language != "python":
        n_outputs = len(formula_of(model).outputs) + n_reasons
        return _run_sql(model, table, language, n_reasons).iloc[:, -n_outputs:], converted
    namespace: dict[str, Any] = {}
    exec(to_python(model), namespace)
    records = table.to_dict("records") or [{}] * len(table)
    return pd.DataFrame([namespace["predict"](record) for record in records]), converted


def _is_close(model: Model, wanted: Array, got: Array) -> Array:
    """Mark the numbers that differ only in a literal's last digit, or by a sum's rounding."""
    if not (adjusted := model.adjusted):
        return np.isclose(wanted, got, rtol=1e-14, atol=0)
    # Amounts that add may cancel, so their error goes with the largest result.
    size = np.abs(adjusted.limits or 0).max() if adjusted.scale == "units" else 1e-280
    return np.isclose(wanted, got, rtol=1e-10, atol=1e-12 * size)


def verify(model: Model, rows: Any, language: str, n_reasons: int = 0) -> Verified:
    frame = as_frame(rows)
    if language not in RUNNABLE:
        raise InputError(
            f"verify= can run Python, ONNX, and SQL for duckdb or sqlite, but not {language}."
        )
    if not len(frame):
        raise InputError("The table has no rows to verify on.")
    routed = route(model, frame)
    expected = routed.prediction.table()
    if n_reasons:
        expected = expected.join(adverse_reasons(routed, n_reasons))
    actual, converted = run_export(model, frame, language, n_reasons)
    agrees = np.ones(len(frame), dtype=bool)
    for (_, wanted), (_, got) in zip(expected.items(), actual.items(), strict=True):
        if wanted.dtype.kind == "f":
            agrees &= _is_close(model, wanted.to_numpy(), got.to_numpy(float))
        else:
            agrees &= wanted.to_numpy(object, na_value=None) == got.to_numpy(object, na_value=None)
    notes = list(routed.notes)
    if converted:
        notes.append(
            f"The export cannot read {listed(converted)} as written here, so it was given real "
            "numbers, dates and blanks. Load the table that way too."
        )
    if not agrees.all():
        first = frame.origin.name_row(int(agrees.argmin()))
        notes.append(f"The first row that differs is {first}.")
    return Verified(int(agrees.sum()), len(frame), notes)

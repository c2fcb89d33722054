"""Running an export, and counting the rows on which it equals the model."""

import contextlib
import sqlite3
from typing import Any

import numpy as np
import pandas as pd

from prunus.model.fitted import Model
from prunus.routing import route
from prunus.table.columns import encode
from prunus.table.outputs import node_outputs
from prunus.views.python import to_python
from prunus.views.sql import to_sql

RUNNABLE = ("duckdb", "sqlite", "python")


def _run_sql(model: Model, table: pd.DataFrame, dialect: str) -> pd.DataFrame:
    query = to_sql(model, "data", dialect)
    if table.columns.empty:  # a tree of one leaf reads no column, but a table needs one
        table = table.assign(row=0)
    for column in model.schema.columns:  # SQLite's driver takes no decimals
        if column.kind == "number" and column.name in table and table[column.name].dtype == object:
            table = table.assign(**{column.name: encode(column, table[column.name])})
    if dialect == "duckdb":
        import duckdb

        with duckdb.connect() as connection:
            return connection.register("data", table).sql(query).df()
    for name in table.select_dtypes("datetimetz"):
        table = table.assign(**{name: table[name].dt.tz_convert(None)})
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        table.to_sql("data", database, index=False)
        return pd.read_sql(query, database)


def run_export(model: Model, table: pd.DataFrame, language: str) -> pd.DataFrame:
    """The columns that the export adds."""
    if language != "python":
        return _run_sql(model, table, language).iloc[:, -len(node_outputs(model).columns) :]
    namespace: dict[str, Any] = {}
    exec(to_python(model), namespace)
    rows = table.to_dict("records") or [{}] * len(table)
    return pd.DataFrame([namespace["predict"](row) for row in rows])


def count_agreeing(model: Model, table: pd.DataFrame, language: str) -> int:
    expected = node_outputs(model).iloc[route(model, table).leaves]
    actual = run_export(model, table, language)
    agrees = np.ones(len(table), dtype=bool)
    for (_, wanted), (_, got) in zip(expected.items(), actual.items(), strict=True):
        if wanted.dtype.kind == "f":  # a database may round the last digit of a literal
            agrees &= np.isclose(wanted.to_numpy(), got.to_numpy(float), rtol=1e-14, atol=0)
        else:
            agrees &= wanted.to_numpy() == got.to_numpy()
    return int(agrees.sum())

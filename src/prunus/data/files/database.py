"""The rows of a query on SQLite, DuckDB or PostgreSQL, read through Arrow's ADBC drivers."""

import contextlib
import os
import re
from datetime import datetime
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
from sqlglot import Dialect, TokenType
from sqlglot.errors import TokenError

from prunus.common import bounds
from prunus.common.addresses import (
    is_address,
    passwords_in,
    with_encoded_password,
    without_password,
)
from prunus.common.messages import InputError
from prunus.data.arrow_tables import plain_table, with_durations
from prunus.data.files.cells import Cells
from prunus.data.files.formats import engine_of_file
from prunus.data.frames import check_size

_SCHEME = re.compile(r"\s*(sqlite|duckdb|postgres)(?:ql|3)?(?:\+\w+)?://(.*)", re.DOTALL | re.I)
_STARTS_A_QUERY = ("select", "with", "from", "table", "values", "(")
_ROUNDED = r"^-?\d\.\d{6}e[+-]\d+$"  # how SQLite's driver writes a number that stands among texts
_MOMENTS = datetime(2000, 1, 1), datetime.min, datetime.max
# PostgreSQL's origin for each type, and the first and last value that Python can hold.
_TIMES: dict[str, Any] = {
    "date": [moment.date() for moment in _MOMENTS],
    "time without time zone": [moment.time() for moment in _MOMENTS],
    "timestamp without time zone": _MOMENTS,
    "timestamp with time zone": _MOMENTS,
}


def _located(source: str) -> tuple[str, str]:
    """Return a source's engine, and its file or its address as the driver takes it."""
    if not is_address(source):
        return engine_of_file(source), source
    if not (found := _SCHEME.match(source)):
        raise InputError(
            "prunus reads the addresses postgresql://USER@HOST/DATABASE, sqlite:///FILE and "
            "duckdb:///FILE. For another database, pass the frame that its own library gives."
        )
    if (engine := found[1].lower()) == "postgres":
        return engine, with_encoded_password(f"postgresql://{found[2].strip()}")
    return engine, without_password(source).partition("://")[2].removeprefix("/")


def database_file(source: str) -> str | None:
    """Return the file that holds a database, unless a server does."""
    engine, place = _located(source)
    return None if engine == "postgres" else place


def database_name(source: str) -> str:
    """Return the name of a database, without its folder, host, user or password."""
    if file := database_file(source):
        return os.path.basename(file)
    after_host = without_password(source).partition("://")[2].partition("?")[0].partition("/")[2]
    return unquote(after_host)


def _one_query(query: str, engine: str) -> str:
    """Return a query in brackets, where no statement that writes can stand."""
    try:
        tokens = Dialect.get_or_raise(engine).tokenize(query)
    except TokenError:
        raise InputError("query= has a quote or a comment that never ends.") from None
    while tokens and tokens[-1].token_type == TokenType.SEMICOLON:
        query = query[: tokens.pop().start]
    are_several = any(token.token_type == TokenType.SEMICOLON for token in tokens)
    if are_several or not tokens or tokens[0].text.lower() not in _STARTS_A_QUERY:
        raise InputError(
            "query= must be one SELECT, such as SELECT * FROM loans. prunus only reads."
        )
    return f"SELECT * FROM (\n{query}\n) AS q"


def _sqlite(file: str, query: str) -> pa.Table:
    from adbc_driver_sqlite import dbapi

    read_only = f"{Path(file).resolve().as_uri()}?mode=ro"
    with dbapi.connect(read_only, autocommit=True) as link, link.cursor() as cursor:
        # Any cell can have any type, and the driver settles a column's by its first batch.
        whole = {"adbc.sqlite.query.batch_rows": str(bounds.MAX_ROWS + 1)}
        cursor.adbc_statement.set_options(**whole)
        rows_of = partial(_rows_of, cursor)
        cursor.execute(f"CREATE TEMP VIEW prunus_rows AS {query}")
        table = rows_of("SELECT * FROM prunus_rows")
        if mixed := [name for name in table.column_names if _has_rounded_numbers(table[name])]:
            cells = {name: '"{}"'.format(name.replace('"', '""')) for name in table.column_names}
            cells |= {name: f"CAST({cells[name]} AS TEXT) AS {cells[name]}" for name in mixed}
            table = rows_of(f"SELECT {', '.join(cells.values())} FROM prunus_rows")
        declared = rows_of("SELECT type FROM pragma_table_info('prunus_rows')")[0].to_pylist()
    for place, (name, kind) in enumerate(zip(table.column_names, declared, strict=True)):
        is_declared = kind.lower().startswith("bool")
        if is_declared and set(table[place].unique().to_pylist()) <= {0, 1, None}:
            table = table.set_column(place, name, table[place].cast(pa.bool_()))
    return table


def _has_rounded_numbers(column: pa.ChunkedArray) -> bool:
    if not pa.types.is_string(column.type):
        return False
    suspects = column.filter(pc.greater_equal(pc.binary_length(column), len("1.234567e+00")))
    return bool(pc.any(pc.match_substring_regex(suspects, _ROUNDED)).as_py())


def _rows_of(cursor: Any, query: str) -> pa.Table:
    """Run a query, and stop as soon as it has given too many rows."""
    cursor.execute(query)
    reader, batches, n_rows = cursor.fetch_record_batch(), [], 0
    for batch in reader:
        batches.append(batch)
        check_size(n_rows := n_rows + len(batch), batch.num_columns)
    return pa.Table.from_batches(batches, reader.schema)


def _duckdb(file: str, query: str) -> pa.Table:
    from adbc_driver_duckdb import driver_path
    from adbc_driver_manager import dbapi

    settings = {"path": os.path.abspath(file), "access_mode": "read_only"}
    link = dbapi.connect(
        driver=driver_path(), entrypoint="duckdb_adbc_init", db_kwargs=settings, autocommit=True
    )
    with link, link.cursor() as cursor:
        table = _rows_of(cursor, query)
    return pa.table(list(map(_from_duckdb, table.column_names, table.columns)), table.column_names)


def _from_duckdb(name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
    if isinstance(column.type, pa.OpaqueType):
        raise _unreadable(name, column.type.type_name)
    return column


def _unreadable(name: str, type_name: str) -> InputError:
    return InputError(
        f"Column {name!r} has the type {type_name}, which prunus cannot read. In the query, "
        "cast it to text or to a number, or leave it out."
    )


def _postgres(address: str, query: str) -> pa.Table:
    from adbc_driver_postgresql import dbapi

    with dbapi.connect(address, autocommit=True) as link, link.cursor() as cursor:
        cursor.executescript("BEGIN READ ONLY")
        table = _rows_of(cursor, query)
        # The driver does not say which integers are money, which it gives in cents.
        names = [f"c{place}" for place in range(table.num_columns)]
        asked = ", ".join(f"pg_typeof({name})::text" for name in names)
        no_rows = f"({query} LIMIT 0) AS r({', '.join(names)})"
        types = _rows_of(
            cursor, f"SELECT {asked} FROM (SELECT 1) AS one LEFT JOIN {no_rows} ON true"
        )
    each = zip(
        table.column_names, (x[0].as_py() for x in types.columns), table.columns, strict=True
    )
    return pa.table([_from_postgres(*column) for column in each], table.column_names)


def _within(column: pa.ChunkedArray, *moments: Any) -> pa.ChunkedArray:
    """Hold times between a first and a last. Moving them from the origin makes `infinity` wrap."""
    ticks = pa.int32() if pa.types.is_date(column.type) else pa.int64()
    origin, first, last = pa.array(moments, column.type).cast(ticks)
    stored = pc.subtract(column.cast(ticks), origin)  # wraps back
    stored = pc.max_element_wise(stored, pc.subtract(first, origin), skip_nulls=False)
    stored = pc.min_element_wise(stored, pc.subtract(last, origin), skip_nulls=False)
    return pc.add(stored, origin).cast(column.type)


def _from_postgres(name: str, type_name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Convert a column that the driver leaves as text, or refuse one that it leaves unread."""
    if isinstance(column.type, pa.OpaqueType):
        column = column.cast(column.type.storage_type)
    if type_name == "numeric" and pc.any(pc.match_substring_regex(column, "[.a-zA-Z]")).as_py():
        return column.cast(pa.float64())
    if type_name == "numeric":
        with contextlib.suppress(pa.ArrowInvalid):  # as text, longer ones keep every digit
            return column.cast(pa.int64())
    if type_name in _TIMES:
        return _within(column, *_TIMES[type_name])
    if type_name == "money" or (pa.types.is_binary(column.type) and type_name != "bytea"):
        raise _unreadable(name, type_name)
    return column


_READERS = {"sqlite": _sqlite, "duckdb": _duckdb, "postgres": _postgres}


def read_query(source: str, query: str | None) -> Cells:
    """Return the rows of a query. No error holds the password."""
    engine, place = _located(source)
    if query is None:
        raise InputError("A database needs query=, such as SELECT * FROM loans.")
    query = _one_query(query, engine)
    if not all(find_spec(f"adbc_driver_{x}") for x in ("manager", "sqlite", "postgresql")):
        raise InputError('Reading a database needs the extra: pip install "prunus[database]".')
    if engine != "postgres":
        os.stat(place)
    from adbc_driver_manager import Error

    try:
        return Cells.of_typed(with_durations(plain_table(_READERS[engine](place, query))))
    except (Error, OSError, pa.ArrowException) as error:
        said = without_password(" ".join(str(error).split()))
    for password in passwords_in(source):
        said = said.replace(password, "***")
    # Outside the handler, so that the driver's own error is not kept as its context.
    raise InputError(f"The database could not be read: {said}")

"""How each database must read a column so that it compares as the model does.

Numbers become doubles, with NaN as NULL. Text compares byte for byte, whatever the column's
collation. sqlglot quotes names and strings.
"""

from dataclasses import dataclass

from prunus.messages import no_such


@dataclass(frozen=True)
class Dialect:
    name: str  # sqlglot's
    double: str
    number: str
    text: str
    moment: str = "{}"
    date_literal: str = "DATE '{}'"
    time_literal: str = "TIMESTAMP '{}'"
    utc_literal: str = "TIMESTAMP '{}+00:00'"
    booleans: tuple[str, str] = ("FALSE", "TRUE")
    string_prefix: str = ""
    text_end: str = ""  # added on both sides where trailing spaces would be ignored


DIALECTS = {
    "duckdb": Dialect(
        "duckdb",
        double="DOUBLE",
        number="NULLIF({}::DOUBLE, 'NaN')",
        text='{}::VARCHAR COLLATE "binary"',
        utc_literal="TIMESTAMPTZ '{}+00:00'",
    ),
    "sqlite": Dialect(
        "sqlite",
        double="REAL",
        number="CAST(NULLIF({}, '') AS REAL)",
        text="CAST({} AS TEXT) COLLATE BINARY",
        moment="REPLACE(NULLIF({}, ''), 'T', ' ')",
        date_literal="'{}'",
        time_literal="'{}'",
        utc_literal="'{}'",
        booleans=("0", "1"),
    ),
    "postgres": Dialect(
        "postgres",
        double="FLOAT8",
        number="NULLIF({}::FLOAT8, 'NaN')",
        text='{}::TEXT COLLATE "C"',
        utc_literal="TIMESTAMPTZ '{}+00:00'",
    ),
    "mysql": Dialect(
        "mysql",
        double="DOUBLE",
        number="CAST({} AS DOUBLE)",
        text="CAST(CONVERT({} USING utf8mb4) AS BINARY)",
    ),
    "sqlserver": Dialect(
        "tsql",
        double="FLOAT",
        number="CAST({} AS FLOAT)",
        text="(CAST({} AS NVARCHAR(MAX)) + N'|') COLLATE Latin1_General_100_BIN2",
        date_literal="CAST('{}' AS DATE)",
        time_literal="CAST('{}' AS DATETIME2)",
        utc_literal="CAST('{} +00:00' AS DATETIMEOFFSET)",
        booleans=("0", "1"),
        string_prefix="N",
        text_end="|",
    ),
    "bigquery": Dialect(
        "bigquery",
        double="FLOAT64",
        number="IF(IS_NAN(CAST({0} AS FLOAT64)), NULL, CAST({0} AS FLOAT64))",
        text="COLLATE(CAST({} AS STRING), '')",
        moment="CAST({} AS DATETIME)",
        date_literal="DATETIME '{}'",
        time_literal="DATETIME '{}'",
        utc_literal="DATETIME '{}'",
    ),
    "snowflake": Dialect(
        "snowflake",
        double="DOUBLE",
        number="NULLIF({}::DOUBLE, 'NaN'::DOUBLE)",
        text="COLLATE({}::VARCHAR, 'utf8')",
        utc_literal="'{} +00:00'::TIMESTAMP_TZ",
    ),
    "spark": Dialect(
        "spark",
        double="DOUBLE",
        number="NANVL(CAST({} AS DOUBLE), NULL)",
        text="CAST({} AS STRING)",
    ),
}
_OTHER_NAMES = {"postgresql": "postgres", "tsql": "sqlserver", "mssql": "sqlserver"}


def find_dialect(name: str) -> Dialect:
    key = str(name).casefold().replace(" ", "")
    if (dialect := DIALECTS.get(_OTHER_NAMES.get(key, key))) is None:
        raise no_such("dialect", name, list(DIALECTS))
    return dialect

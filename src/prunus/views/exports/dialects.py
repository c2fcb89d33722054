"""How each database must read a column so that it compares as the model does.

Numbers become doubles, with NaN as NULL. Text compares byte for byte, whatever the column's
collation. In each template, `{}` stands for a cell or a literal's text.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

from sqlglot import exp

from prunus.common.messages import no_such

_NEEDS_NO_ESCAPE = re.compile(r"[\w .,/()+-]*")


def _string(dialect: str, text: str) -> str:
    return f"'{text}'" if _NEEDS_NO_ESCAPE.fullmatch(text) else _escaped(dialect, text)


@lru_cache(4096)  # a report asks for the same few again for each of its sizes
def _escaped(dialect: str, text: str) -> str:
    return exp.Literal.string(text).sql(dialect)


def _in_hex(text: str) -> str:
    """Quote text for MySQL, in hex unless it is printable ASCII without a backslash.

    MySQL reads other characters by the connection's character set and by the server's mode.
    """
    is_plain = re.fullmatch(r"[ -\[\]-~]*", text)
    return _string("mysql", text) if is_plain else f"_utf8mb4 X'{text.encode().hex()}'"


def _without_variables(text: str) -> str:
    """Quote text for Spark, which would otherwise fill in `${name}` even inside quotes."""
    return _string("spark", text).replace("${", r"\u0024{")


def _in_pieces(text: str) -> str:
    """Quote text for SQL Server, in pieces that are split at line breaks and inside `$(`.

    SQL Server drops a backslash with the line break after it, and sqlcmd fills in `$(name)`.
    """
    pieces = [piece for piece in re.split(r"([\r\n])|(?<=\$)(?=\()", text) if piece] or [""]
    quoted = (f"NCHAR({ord(x)})" if x in ("\r", "\n") else "N" + _string("tsql", x) for x in pieces)
    return " + ".join(quoted)


@dataclass(frozen=True, kw_only=True)
class Dialect:
    name: str  # sqlglot's name for the dialect
    double: str = "DOUBLE"
    number: str
    string: str  # a cell as text
    exact: str = "{}"  # text, such that it compares byte for byte
    text_end: str = ""  # what `exact` adds, where trailing spaces would be ignored
    escape: Callable[[str], str] | None = None  # quotes text, where sqlglot's way is not enough
    booleans: tuple[str, str] = ("FALSE", "TRUE")
    loads_text: bool = False  # one "NA" in a file makes a column of numbers text
    # Words that a file's loader turns into booleans, which then show as true and false.
    false_words: tuple[str, ...] = ()
    true_words: tuple[str, ...] = ()

    least: str = "LEAST({}, {})"  # of two numbers, neither of them NULL
    greatest: str = "GREATEST({}, {})"

    moment: str = "{}"
    utc_moment: str = "{}"
    text_moment: str = "{}"  # from a column that is text, since it has words for blanks
    date_literal: str = "DATE '{}'"
    time_literal: str = "TIMESTAMP '{}'"
    # Without a type, it takes the column's: so it holds in any session's zone, for either kind.
    utc_literal: str = "'{}+00:00'"
    interval: str = ""  # a cell as text, but a real interval as its seconds

    # The rows of `source` with more values each, worked out once. Rows keep their order.
    with_values: str = "(\nSELECT t.*, {named}\nFROM {source}\n) AS t"
    with_leaf: str = ""  # replaces `with_values` for the leaf, where that would be too costly
    value: str = "{name}"  # how a query refers to one of the added values
    own_columns: str = "t.*"

    name_case: str = "exact"
    longest_name: int = 255  # in bytes
    not_in_names: str = r"[\x00-\x1f]"

    longest_query: int | None = None  # in bytes, where no setting of the server raises it
    most_terms: int | None = None  # the names and constants in one expression

    def quoted(self, text: str) -> str:
        return self.escape(text) if self.escape else _string(self.name, text)


def _spark(string: str) -> Dialect:
    """Return Spark's dialect, given SQL for a cell as text that has no collation of its own."""
    return Dialect(
        name="spark",
        number="NANVL(CAST({} AS DOUBLE), NULL)",
        string=string,
        escape=_without_variables,
        moment="CAST({} AS TIMESTAMP_NTZ)",
        time_literal="TIMESTAMP_NTZ '{}'",
        interval="IF(TYPEOF({0}) LIKE 'interval%', CAST(CAST({0} AS DECIMAL(20, 6)) AS STRING), "
        f"{string})",
        with_values="{source}\nLATERAL VIEW INLINE(ARRAY(STRUCT({values}))) {layer} AS {names}",
        not_in_names=r"\W",  # Hive's and Delta's tables take little else
    )


DIALECTS = {
    "duckdb": Dialect(
        name="duckdb",
        number="NULLIF({}::DOUBLE, 'NaN')",
        string="{}::VARCHAR",
        exact='{} COLLATE "binary"',
        loads_text=True,
        false_words=("no", "f"),
        true_words=("yes", "t"),
        text_moment="{}::TIMESTAMPTZ",
        interval="IF(TYPEOF({0}) = 'INTERVAL', EPOCH({0}::VARCHAR::INTERVAL)::VARCHAR, "
        "{0}::VARCHAR)",
        own_columns="t.* EXCLUDE ({})",
    ),
    "sqlite": Dialect(
        name="sqlite",
        double="REAL",
        # It casts any word to 0, so a 0 without a digit is a blank.
        number="NULLIF(CAST({0} AS REAL), NULLIF({0} GLOB '*[0-9]*', 1))",
        string="CAST({} AS TEXT)",
        exact="{} COLLATE BINARY",
        loads_text=True,
        booleans=("0", "1"),
        least="MIN({}, {})",
        greatest="MAX({}, {})",
        moment="REPLACE(NULLIF({}, ''), 'T', ' ')",
        utc_moment="REPLACE(NULLIF({}, ''), 'T', ' ')",
        date_literal="'{}'",
        time_literal="'{}'",
        utc_literal="'{}'",
        with_values="{source}\nCROSS JOIN JSON_EACH(JSON_ARRAY(JSON_ARRAY({values}))) AS {layer}",
        value="({layer}.value ->> {place})",
    ),
    "postgres": Dialect(
        name="postgres",
        double="FLOAT8",
        number="NULLIF({}::FLOAT8, 'NaN')",
        string="{}::TEXT",
        exact='{} COLLATE "C"',
        interval="CASE WHEN PG_TYPEOF({0})::TEXT = 'interval' "
        "THEN EXTRACT(EPOCH FROM {0}::TEXT::INTERVAL)::TEXT ELSE {0}::TEXT END",
        # OFFSET keeps the planner from copying a value to each place that uses it.
        with_values="{source}\nCROSS JOIN LATERAL (SELECT {named} OFFSET 0) AS {layer}",
        longest_name=63,
    ),
    "mysql": Dialect(
        name="mysql",
        number="CAST({} AS DOUBLE)",
        string="CONVERT({} USING utf8mb4)",
        exact="CAST({} AS BINARY)",
        escape=_in_hex,
        utc_literal="CONVERT_TZ(TIMESTAMP '{}', '+00:00', @@SESSION.time_zone)",
        # MariaDB has no LATERAL.
        with_values="{source}\nCROSS JOIN JSON_TABLE(JSON_ARRAY({values}), '$' COLUMNS ({paths})) "
        "AS {layer}",
        longest_name=64,
        not_in_names="[^ -\uffff]",
    ),
    "sqlserver": Dialect(
        name="tsql",
        double="FLOAT",
        number="CAST({} AS FLOAT)",
        # Without a style, a DATETIME shows as "Mar  1 2015" and a FLOAT has six digits.
        string="CONVERT(NVARCHAR(MAX), {}, 126)",
        exact="({} + N'|') COLLATE Latin1_General_100_BIN2",
        text_end="|",
        escape=_in_pieces,
        booleans=("0", "1"),
        # LEAST and GREATEST came only in 2022.
        least="(SELECT MIN(v) FROM (VALUES ({}), ({})) AS pair(v))",
        greatest="(SELECT MAX(v) FROM (VALUES ({}), ({})) AS pair(v))",
        date_literal="CAST('{}' AS DATE)",
        time_literal="CAST('{}' AS DATETIME2)",
        utc_literal="CAST('{} +00:00' AS DATETIMEOFFSET)",
        with_values="{source}\nCROSS APPLY (SELECT {named}) AS {layer}",
        # APPLY would copy the whole tree into each arm of each output.
        with_leaf="{source}\nINNER JOIN (VALUES {leaves}) AS {layer}({names}) "
        "ON {names} = {values}",
        longest_name=128,
        not_in_names=r"[\x00-\x1f$]",
        most_terms=65_535,
    ),
    "bigquery": Dialect(
        name="bigquery",
        double="FLOAT64",
        number="IF(IS_NAN(CAST({0} AS FLOAT64)), NULL, CAST({0} AS FLOAT64))",
        string="CAST({} AS STRING)",
        exact="COLLATE({}, '')",
        false_words=("no", "n", "f"),
        true_words=("yes", "y", "t"),
        moment="CAST({} AS DATETIME)",
        utc_moment="CAST({} AS DATETIME)",
        date_literal="DATETIME '{}'",
        time_literal="DATETIME '{}'",
        utc_literal="DATETIME '{}'",
        interval="IF(REGEXP_CONTAINS(CAST({0} AS STRING), '^-?[0-9]+-[0-9]+ '), CAST(UNIX_MICROS("
        "TIMESTAMP '1970-01-01' + CAST(CAST({0} AS STRING) AS INTERVAL)) / 1e6 AS STRING), "
        "CAST({0} AS STRING))",
        own_columns="t.* EXCEPT ({})",
        not_in_names=r"[^\w &%=+:'<>#|-]",
        longest_query=1_000_000,
    ),
    "snowflake": Dialect(
        name="snowflake",
        number="NULLIF({}::DOUBLE, 'NaN'::DOUBLE)",
        string="{}::VARCHAR",
        exact="COLLATE({}, 'utf8')",
        false_words=("no", "n", "f", "off"),
        true_words=("yes", "y", "t", "on"),
        utc_literal="'{} +00:00'::TIMESTAMP_TZ",
        own_columns="t.* EXCLUDE ({})",
        name_case="upper",
    ),
    # Spark 3 has no COLLATE, and in Spark 4 text loses its collation on the way through bytes.
    "spark": _spark("CAST(CAST(CAST({0} AS STRING) AS BINARY) AS STRING)"),
    "databricks": replace(
        _spark("CAST({0} AS STRING) COLLATE UTF8_BINARY"), longest_query=16 * 2**20
    ),
}
_OTHER_NAMES = {
    "postgresql": "postgres",
    "mariadb": "mysql",
    "tsql": "sqlserver",
    "mssql": "sqlserver",
}


def find_dialect(name: str) -> Dialect:
    key = str(name).casefold().replace(" ", "")
    if (dialect := DIALECTS.get(_OTHER_NAMES.get(key, key))) is None:
        raise no_such("dialect", name, list(DIALECTS))
    return dialect

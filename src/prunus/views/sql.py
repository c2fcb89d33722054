"""The tree as one SELECT of flat CASEs: databases limit how deep a CASE may nest."""

import math

from sqlglot import exp

from prunus.model.fitted import Model
from prunus.model.schema import DAY, Column, Label
from prunus.table.outputs import node_outputs, unused_names
from prunus.views import formats
from prunus.views.conditions import Condition, Levels, Range, check_exportable, leaf_rules
from prunus.views.dialects import Dialect, find_dialect
from prunus.views.verdict import Voice

_BOOLEAN_WORDS = [{"yes", "no"}, {"true", "false"}, {"t", "f"}]


def _checked(text: str) -> str:
    if "\0" in text:
        raise ValueError(f"SQL cannot hold the NUL character in {text!r}.")
    return text


def _name(dialect: Dialect, name: str) -> str:
    return exp.to_identifier(_checked(name), quoted=True).sql(dialect.name)


def _double(number: float) -> str:
    """With an exponent, which makes a literal a double rather than a decimal."""
    return repr(number) if "e" in repr(number) else f"{number!r}e0"


def _literal(dialect: Dialect, value: Label) -> str:
    if isinstance(value, bool):
        return dialect.booleans[value]
    if isinstance(value, str):
        return dialect.string_prefix + exp.Literal.string(_checked(value)).sql(dialect.name)
    is_short = isinstance(value, int) or len(repr(value)) <= 15
    return repr(value).removesuffix(".0") if is_short else _double(value)


def _after(dialect: Dialect, column: Column, threshold: float) -> str:
    """The first day or microsecond past a threshold; finer values then fall on the right side."""
    if column.kind == "date":
        return dialect.date_literal.format(formats.moment(threshold + DAY).date().isoformat())
    written = formats.moment(int(threshold) + 1).isoformat(" ")
    template = dialect.utc_literal if column.utc else dialect.time_literal
    return template.format(written.rstrip("0") if "." in written else written)


def _range_tests(dialect: Dialect, cell: str, condition: Range) -> tuple[str, list[str]]:
    column, ends = condition.column, (condition.low, condition.high)
    if column.kind == "number":
        value, signs = dialect.number.format(cell), (">", "<=")
    else:
        value, signs = dialect.moment.format(cell), (">=", "<")
    return value, [
        f"{value} {sign} "
        + (_literal(dialect, end) if column.kind == "number" else _after(dialect, column, end))
        for sign, end in zip(signs, ends, strict=True)
        if math.isfinite(end)
    ]


def _level_tests(dialect: Dialect, cell: str, condition: Levels) -> tuple[str, list[str]]:
    levels, labels = condition.column.levels, condition.listed()
    value = compared = cell
    if not levels:  # none is named, so only a blank can be told from the rest
        return value, []
    if isinstance(levels[0], str):
        # DuckDB reads such words from a CSV as booleans, which only an uncast column matches.
        words = {str(level).casefold() for level in levels}
        is_boolean = len(levels) + condition.column.n_rare == 2 and any(
            len(words) == len(levels) and words <= pair for pair in _BOOLEAN_WORDS
        )
        if dialect.name != "duckdb" or not is_boolean:
            compared = dialect.text.format(cell)
        labels = [f"{label}{dialect.text_end}" for label in labels]
    elif not isinstance(levels[0], bool) and max(abs(float(level)) for level in levels) < 2**53:
        value = compared = dialect.number.format(cell)
    listed = ", ".join(_literal(dialect, label) for label in labels)
    return value, [f"{compared} {'NOT IN' if condition.negated else 'IN'} ({listed})"] * bool(
        labels
    )


def _test(dialect: Dialect, condition: Condition) -> str:
    cell = "t." + _name(dialect, condition.column.name)  # SQLite takes a bare unknown name as text
    if isinstance(condition, Range):
        value, tests = _range_tests(dialect, cell, condition)
    else:
        value, tests = _level_tests(dialect, cell, condition)
    if condition.only_blanks:
        return f"{value} IS NULL" if condition.blank else "1 = 0"
    test = " AND ".join(tests) or f"{value} IS NOT NULL"
    return f"({test} OR {value} IS NULL)" if condition.blank else test


def to_sql(model: Model, table: str, dialect_name: str = "duckdb") -> str:
    """`table` may be dotted, as in `schema.table`; each part is quoted."""
    dialect, outputs = find_dialect(dialect_name), node_outputs(model)
    check_exportable(model, copies=len(outputs.columns))
    *tested, (last, _) = leaf_rules(model).items()
    tests = {
        leaf: "\n      AND ".join(_test(dialect, condition) for condition in rule.values())
        for leaf, rule in tested
    }
    selected = ["t.*"]
    for source, name in zip(outputs, unused_names(outputs, model.schema.names), strict=True):
        values = outputs[source].tolist()
        is_double = isinstance(values[0], float)
        results = [_double(value) if is_double else _literal(dialect, value) for value in values]
        case = results[last]
        if tests:
            arms = "".join(
                f"    WHEN {test}\n      THEN {results[n]}\n" for n, test in tests.items()
            )
            case = f"CASE\n{arms}    ELSE {case}\n  END"
        case = f"CAST({case} AS {dialect.double})" if is_double else case
        selected.append(f"{case} AS {_name(dialect, name)}")
    comments = "".join(f"-- {caveat}\n" for caveat in Voice(model).caveats())
    source = ".".join(_name(dialect, part) for part in table.split("."))
    return f"{comments}SELECT\n  " + ",\n  ".join(selected) + f"\nFROM {source} AS t\n"

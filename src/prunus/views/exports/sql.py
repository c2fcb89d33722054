"""The tree as one SELECT, which finds each row's leaf once and looks its outputs up."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from prunus.common.bounds import refuse_above
from prunus.model.fitted import Model
from prunus.model.labels import as_in_data
from prunus.model.schema import CLOCK_KINDS, DAY, SECOND, Column, Label
from prunus.views.conditions import Condition, Levels, Range
from prunus.views.exports import sql_times
from prunus.views.exports.arithmetic import (
    SIGNS,
    ByLeaf,
    Choice,
    Expression,
    Operation,
    Total,
    needs_brackets,
)
from prunus.views.exports.dialects import Dialect, find_dialect
from prunus.views.exports.formula import Branches, Formula, formula_of
from prunus.views.exports.spellings import (
    blank_words,
    loading_remarks,
    numbers_for_blank,
    spellings_of,
    words_for_blank,
)
from prunus.views.exports.sql_names import Names, without_nul
from prunus.views.exports.sql_reasons import reason_columns
from prunus.views.words import findings, thresholds
from prunus.views.words.adverse import USUAL_REASONS, reasons_of

_TERM = re.compile(
    r"'(?:[^']|'')*'|\[(?:[^]]|]])*]|\bprunus_\w+|\b\d[\w.+-]*"
)  # a name or constant
_TOO_LARGE = "Prune the tree first, or score the rows with predict."


def _double(number: float) -> str:
    """Write a number with an exponent, which makes the literal a double rather than a decimal."""
    return repr(number) if "e" in repr(number) else f"{number!r}e0"


def _literal(dialect: Dialect, value: Label) -> str:
    if isinstance(value, bool):
        return dialect.booleans[value]
    if isinstance(value, str):
        return dialect.quoted(without_nul(value))
    is_short = isinstance(value, int) or len(repr(value)) <= 15
    return repr(value).removesuffix(".0") if is_short else _double(value)


class _Query:
    """A FROM clause that gains values for each row in layers, and conditions on its rows."""

    def __init__(self, formula: Formula, blanks: list[str], names: Names, table: str) -> None:
        self.names, self.dialect = names, names.dialect
        self.source = ".".join(map(names.quoted, table.split("."))) + " AS t"
        self.added: list[str] = []
        self.blank_words = blanks
        used = {index + 1: column for index, column in formula.inputs.items()}
        self.values = {column.name: self._value(column) for column in used.values()}
        self._read_as_text({n: x for n, x in used.items() if x.kind in ("month", *CLOCK_KINDS)})

    def add(
        self, what: str, values: dict[Any, str], sql_type: str, template: str = "", **more: str
    ) -> dict[Any, str]:
        """Add values that are worked out once a row, and return the SQL for each, by its key."""
        names, layer = [f"prunus_{what}{key}" for key in values], f"with_{what}"
        if not names:
            return {}
        self.added += names
        self.source = (template or self.dialect.with_values).format(
            source=self.source,
            layer=layer,
            names=", ".join(names),
            values=",\n  ".join(values.values()),
            named=",\n  ".join(map("{} AS {}".format, values.values(), names)),
            paths=", ".join(f"{x} {sql_type} PATH '$[{place}]'" for place, x in enumerate(names)),
            **more,
        )
        return {
            key: self.dialect.value.format(layer=layer, name=names[place], place=place)
            for place, key in enumerate(values)
        }

    def _cell(self, column: Column) -> str:
        return "t." + self.names.quoted(column.name)  # SQLite takes a bare unknown name as text

    def _is_among(self, text: str, choices: Sequence[str]) -> str:
        dialect = self.dialect
        listed = ", ".join(_literal(dialect, choice + dialect.text_end) for choice in choices)
        return f"{dialect.exact.format(text)} IN ({listed})"

    def _unless_blank(self, cell: str, value: str) -> str:
        is_blank = self._is_among(self.dialect.string.format(cell), ["", *self.blank_words])
        return f"CASE WHEN {is_blank} THEN NULL ELSE {value} END"

    def _value(self, column: Column) -> str:
        """Return SQL for a column as conditions compare it: NULL for a blank, unless it is text."""
        dialect, cell = self.dialect, self._cell(column)
        if column.has_text_levels or column.is_boolean or column.kind in ("month", *CLOCK_KINDS):
            return cell
        has_words = words_for_blank(column)
        may_be_text = has_words or (self.blank_words and dialect.loads_text)
        cell = self._unless_blank(cell, cell) if may_be_text else cell
        if column.kind in ("date", "datetime"):
            cell = dialect.text_moment.format(cell) if has_words else cell
            return (dialect.utc_moment if column.utc else dialect.moment).format(cell)
        fits_a_double = all(abs(float(level)) < 2**53 for level in column.levels)
        value = dialect.number.format(cell) if fits_a_double else cell
        for number in numbers_for_blank(column):
            value = f"NULLIF({value}, {_literal(dialect, number)})"
        return value

    def _read_as_text(self, columns: dict[int, Column]) -> None:
        """Convert columns of months, times and durations to numbers, by way of their text."""
        dialect, texts, clocks, numbers = self.dialect, {}, {}, {}
        for key, column in columns.items():
            cell, template = self._cell(column), column.kind == "duration" and dialect.interval
            shown = (template or dialect.string).format(cell)
            texts[key] = self._unless_blank(cell, f"LOWER(TRIM({shown}))")
        texts = self.add("text", texts, "VARCHAR(99)")
        for key, column in columns.items():
            if formula := sql_times.CLOCK.get(column.kind):
                clocks[key] = sql_times.translated(formula, dialect, cell=texts[key])
        clocks = self.add("clock", clocks, "VARCHAR(99)")
        for key, column in columns.items():
            formula = sql_times.SECONDS.get(column.kind) or sql_times.month_formula(column)
            parts = {"cell": texts[key], "clock": clocks.get(key, "")}
            numbers[key] = sql_times.translated(formula, dialect, **parts)
        for key, value in self.add("value", numbers, "DOUBLE").items():
            self.values[columns[key].name] = value

    def _bound(self, column: Column, threshold: float) -> str:
        dialect = self.dialect
        if column.kind == "number":
            return _literal(dialect, threshold)
        if column.kind == "month":
            return f"{thresholds.month(threshold):%Y%m}"
        if column.kind in CLOCK_KINDS:
            slack = 0.5 * bool(threshold % SECOND)  # a sum with a fraction may be rounded up
            seconds = _literal(dialect, (threshold + slack) / SECOND)
            return f"{seconds} /* {thresholds.threshold(column, threshold)} */"
        # The first day or microsecond past it, so that finer values fall on the right side.
        if column.kind == "date":
            next_day = thresholds.moment(threshold + DAY).date()
            return dialect.date_literal.format(next_day.isoformat())
        written = thresholds.moment(int(threshold) + 1).isoformat(" ")
        template = dialect.utc_literal if column.utc else dialect.time_literal
        return template.format(written.rstrip("0") if "." in written else written)

    def _range_test(self, value: str, condition: Range) -> str:
        column, ends = condition.column, (condition.low, condition.high)
        if condition.only_blanks:
            return "1 = 0"
        signs = (">=", "<") if column.kind in ("date", "datetime") else (">", "<=")
        return " AND ".join(
            f"{value} {sign} {self._bound(column, end)}"
            for sign, end in zip(signs, ends, strict=True)
            if math.isfinite(end)
        )

    def _level_test(self, value: str, condition: Levels) -> str:
        column, dialect = condition.column, self.dialect
        if column.has_text_levels or column.is_boolean:
            spelt, text = spellings_of(condition), dialect.string.format(value)
            ways = {
                text: spelt.exact,
                f"TRIM({text})": spelt.trimmed,
                f"LOWER(TRIM({text}))": spelt.lowered + self._aliases(condition),
            }
            tests = [self._is_among(cell, texts) for cell, texts in ways.items() if texts]
        else:
            codes = ", ".join(_literal(dialect, code) for code in condition.listed())
            tests = [f"{value} IN ({codes})"] if codes else []
        if not tests:
            return "" if condition.negated else "1 = 0"
        test = " OR ".join(tests)
        return f"NOT ({test})" if condition.negated else f"({test})" if tests[1:] else test

    def _aliases(self, condition: Levels) -> list[str]:
        """Return the booleans that the database may have made of the listed levels on loading."""
        own = {str(level).lower() for level in condition.column.levels}
        listed = {str(level).lower() for level in condition.listed()}
        booleans = {"false": self.dialect.false_words, "true": self.dialect.true_words}
        return [x for x, words in booleans.items() if x not in own and listed.intersection(words)]

    def test(self, condition: Condition) -> str:
        value = self.values[condition.column.name]
        if isinstance(condition, Range):
            test = self._range_test(value, condition)
        else:
            test = self._level_test(value, condition)
        if condition.blank and test == "1 = 0":
            return f"{value} IS NULL"
        test = test or f"{value} IS NOT NULL"
        return f"({test} OR {value} IS NULL)" if condition.blank else test

    def leaf(self, branches: Branches | int, indent: str = "\n") -> str:
        if isinstance(branches, int):
            return str(branches)
        inner = indent + "  "
        arms = "".join(
            f"{inner}WHEN {' AND '.join(map(self.test, conditions))} THEN {self.leaf(then, inner)}"
            for conditions, then in branches.arms
        )
        return f"CASE{arms}{inner}ELSE {branches.otherwise}{indent}END"


def _result(dialect: Dialect, value: Label) -> str:
    return _double(value) if isinstance(value, float) else _literal(dialect, value)


def _look_up(dialect: Dialect, leaf: str, by_leaf: dict[int, Label]) -> str:
    is_double = isinstance(next(iter(by_leaf.values())), float)
    results = {number: _result(dialect, value) for number, value in by_leaf.items()}
    ((usual, _),) = Counter(results.values()).most_common(1)
    arms = "".join(f"\n    WHEN {n} THEN {x}" for n, x in results.items() if x != usual)
    case = f"CASE {leaf}{arms}\n    ELSE {usual}\n  END" if arms else usual
    return f"CAST({case} AS {dialect.double})" if is_double else case


@dataclass(frozen=True)
class _Arithmetic:
    """Writes expressions, given the SQL for a row's leaf and for its total."""

    query: _Query
    leaf: str
    total: str = ""

    def operation(self, operation: Operation, space: str = " ") -> str:
        dialect, name = self.query.dialect, operation.name
        operands = [
            f"({self.write(x)})" if needs_brackets(x, operation) else self.write(x)
            for x in operation.operands
        ]
        if name in SIGNS:
            return f"{space}{name} ".join(operands)
        if template := {"least": dialect.least, "greatest": dialect.greatest}.get(name):
            return template.format(*operands)
        return f"{name.upper()}({', '.join(operands)})"

    def write(self, expression: Expression) -> str:
        query = self.query
        match expression:
            case ByLeaf(values):
                return _look_up(query.dialect, self.leaf, values)
            case Total():
                return self.total
            case Column():
                return query.values[expression.name]
            case Operation():
                return self.operation(expression)
            case Choice(test, then, otherwise):
                asked = self.operation(test) if isinstance(test, Operation) else query.test(test)
                yes, no = (_result(query.dialect, x) for x in (then, otherwise))
                return f"CASE WHEN {asked} THEN {yes} ELSE {no} END"
        return _double(expression)


def to_sql(
    model: Model,
    table: str = "data",
    dialect: str = "duckdb",
    prefix: str = "",
    name_case: str | None = None,
    adverse_reasons: int = 0,
) -> str:
    """Write a model as one SELECT. `table` may be dotted, as in `a.b`; each part is quoted."""
    found, schema = find_dialect(dialect), model.schema
    formula = formula_of(model)
    columns = list(dict.fromkeys([*schema.names, *schema.others, *model.target.names]))
    names = Names(found, name_case or found.name_case, columns)
    query, outputs = _Query(formula, blank_words(model), names, table), formula.outputs
    listed = ", ".join(f"({number})" for number in formula.leaves)
    case = query.leaf(formula.branches)
    leaf = query.add("leaf", {"": case}, "INT", found.with_leaf, leaves=listed)[""]
    arithmetic = _Arithmetic(query, leaf)
    if formula.total:
        total = query.add("total", {"": arithmetic.operation(formula.total, "\n  ")}, "DOUBLE")[""]
        arithmetic = _Arithmetic(query, leaf, total)
    values, added = [*map(arithmetic.write, list(outputs.values())[:-1]), leaf], list(outputs)
    if adverse_reasons:
        reasons = reasons_of(model, USUAL_REASONS if adverse_reasons is True else adverse_reasons)
        text_of = partial(_literal, found)
        values += reason_columns(model, reasons, query.add, arithmetic.write, text_of)
        added += reasons.names
    new_names = map(names.quoted, names.new(prefix + name for name in added))
    selected = [
        found.own_columns.format(", ".join(query.added)),
        *(f"{value} AS {name}" for value, name in zip(values, new_names, strict=True)),
    ]
    remarks = findings.caveats(as_in_data(model)) + loading_remarks(formula.inputs.values())
    comments = "".join(f"-- {remark}\n" for remark in remarks)
    text = f"{comments}SELECT\n  " + ",\n  ".join(selected) + f"\nFROM {query.source}\n"
    if found.longest_query:
        what = f"Bytes in a query for {dialect}"
        refuse_above(found.longest_query, len(text.encode()), what, _TOO_LARGE)
    if found.most_terms:
        what = f"Names and constants in one expression for {dialect}"
        refuse_above(found.most_terms, len(_TERM.findall(case)), what, _TOO_LARGE)
    return text

"""The tree as a Python function. Users' text enters it only through `repr`."""

import math
from collections.abc import Callable, Iterator

from prunus.model.fitted import Model
from prunus.model.labels import as_in_data
from prunus.model.schema import Column
from prunus.views.conditions import Condition, Range
from prunus.views.exports.arithmetic import (
    SIGNS,
    ByLeaf,
    Choice,
    Expression,
    Operation,
    Total,
    needs_brackets,
)
from prunus.views.exports.formula import Branches, Formula, formula_of
from prunus.views.exports.spellings import (
    blank_words,
    loading_remarks,
    numbers_for_blank,
    spellings_of,
)
from prunus.views.words import findings, thresholds

_OPENING = '''\
def predict(row):
    """Score one row, a mapping from column names to values; None or NaN is a blank."""
{remarks}
    def blank(value, words={words!r}):
        if isinstance(value, str):
            return value.strip() in words
        shown = str(value).removesuffix(" 00:00:00")
        return shown in ("None", "nan", "NaN", "NaT", "<NA>", *words)
'''
_READERS = {
    "number": """
    def number(value):
        return None if blank(value) or blank(float(value)) else float(value)
""",
    "text": """
    def text(value):
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        if isinstance(value, bytes):
            value = value.decode(errors="backslashreplace")
        return None if blank(value, ()) else str(value)

    def among(value, exact, lowered, trimmed=()):
        bare = value.strip(" ")
        return value in exact or bare.lower() in lowered or bare in trimmed
""",
    "code": """
    def code(value):
        try:
            return None if blank(value) else value if isinstance(value, int) else float(value)
        except ValueError:
            return value
""",
    "moment": """
    def moment(value, length):
        from datetime import datetime, timedelta

        if blank(value):
            return None
        local = datetime.fromisoformat(str(value).strip())
        utc = local.replace(tzinfo=None) - (local.utcoffset() or timedelta())
        return utc.isoformat(" ", "microseconds")[:length]
""",
    "month": r"""
    def month(value, first_year):
        import re

        if blank(value):
            return None
        written = str(value).strip().lower()
        numbers = [int(digits) for digits in re.findall(r"\d+", written)]
        names = "jan feb mar apr may jun jul aug sep oct nov dec".split()
        named = [number for number, name in enumerate(names, 1) if name in written]
        year, number = (numbers[0], named[0]) if named else sorted(numbers[:2], reverse=True)
        number = 3 * number - 2 if "q" in written else number
        return f"{year if year > 99 else first_year + (year - first_year) % 100:04}-{number:02}"
""",
    "microseconds": r"""
    def microseconds(value):
        import re

        if blank(value):
            return None
        if isinstance(value, (int, float)):
            return round(value * 10**6)
        days, sign, hours, minutes, seconds, half = re.fullmatch(
            r"(?:(-?\d+) days?,? ?)?(?:([-+])?(\d+):(\d\d)(?::([\d.]+))? ?(?:([ap])\.?m\.?)?)?",
            str(value).strip().lower(),
        ).groups("")
        hours = int(hours) % 12 + 12 * (half == "p") if half else int(hours or 0)
        clock = (hours * 60 + int(minutes or 0)) * 60 * 10**6 + round(float(seconds or 0) * 10**6)
        return int(days or 0) * 86400 * 10**6 + (-clock if sign == "-" else clock)
""",
}
_FUNCTIONS = {
    "power": "pow({}, {})",
    "exp": "math.exp({})",
    "least": "min({}, {})",
    "greatest": "max({}, {})",
    "coalesce": "{1} if {0} is None else {0}",  # only ever a function's argument
}
_LENGTHS = {"date": len("2024-12-31"), "datetime": len("2024-12-31 23:59:59.000000")}


def _reader(column: Column) -> tuple[str, str]:
    """Return the name of the function that reads a column, and its further arguments."""
    if column.kind == "category":
        return "text" if column.has_text_levels or column.is_boolean else "code", ""
    if column.kind in _LENGTHS:
        return "moment", f", {_LENGTHS[column.kind]}"
    if column.kind == "month":
        return "month", f", {column.first_year}"
    return "number" if column.kind == "number" else "microseconds", ""


def _bound(column: Column, value: float) -> str:
    if column.kind in _LENGTHS:
        written = thresholds.moment(value).isoformat(" ", "microseconds")
        return repr(written[: _LENGTHS[column.kind]])
    if column.kind == "month":
        return repr(thresholds.month(value).isoformat()[:7])
    return repr(value) if column.kind == "number" else f"{int(value):_}"


def _test(name: str, condition: Condition) -> str:
    if isinstance(condition, Range):
        column, low, high = condition.column, condition.low, condition.high
        if condition.only_blanks:
            return f"{name} is None" if condition.blank else "False"
        test = f"{_bound(column, low)} < {name}" if low > -math.inf else name
        test += f" <= {_bound(column, high)}" if high < math.inf else ""
        test = "True" if test == name else test
    elif _reader(condition.column)[0] == "text":
        spelt = spellings_of(condition)
        among = "not among" if condition.negated else "among"
        trimmed = f", {spelt.trimmed!r}" if spelt.trimmed else ""
        test = f"{among}({name}, {spelt.exact!r}, {spelt.lowered!r}{trimmed})"
    else:
        test = f"{name} {'not in' if condition.negated else 'in'} {condition.listed()!r}"
    return f"({name} is None or {test})" if condition.blank else f"{name} is not None and {test}"


class _Writer:
    """Writes the statements that follow the reading of a row's cells."""

    def __init__(self, formula: Formula) -> None:
        self.formula = formula
        self.names = {column.name: f"x{index}" for index, column in formula.inputs.items()}

    def test(self, condition: Condition) -> str:
        return _test(self.names[condition.column.name], condition)

    def operation(self, operation: Operation, space: str = " ") -> str:
        operands = [
            f"({self.write(x)})" if needs_brackets(x, operation) else self.write(x)
            for x in operation.operands
        ]
        if operation.name in SIGNS:
            return f"{space}{operation.name} ".join(operands)
        return _FUNCTIONS[operation.name].format(*operands)

    def write(self, expression: Expression) -> str:
        match expression:
            case ByLeaf(values):
                return f"{values!r}[leaf]"
            case Total():
                return "total"
            case Column():
                return self.names[expression.name]
            case Operation():
                return self.operation(expression)
            case Choice(test, then, otherwise):
                asked = self.operation(test) if isinstance(test, Operation) else self.test(test)
                return f"({then!r} if {asked} else {otherwise!r})"
        return repr(expression)

    def branches(
        self, branches: Branches | int, indent: str, result: Callable[[int], object]
    ) -> Iterator[str]:
        if isinstance(branches, Branches):
            for conditions, then in branches.arms:
                yield f"{indent}if {' and '.join(map(self.test, conditions))}:"
                yield from self.branches(then, indent + "    ", result)
            branches = branches.otherwise
        yield f"{indent}return {result(branches)!r}"

    def statements(self) -> list[str]:
        formula = self.formula
        if not formula.total:
            tables = {k: x.values for k, x in formula.outputs.items() if isinstance(x, ByLeaf)}
            rows = {leaf: {k: x[leaf] for k, x in tables.items()} for leaf in formula.leaves}
            return list(self.branches(formula.branches, "    ", rows.get))
        *outputs, (leaf_name, _) = formula.outputs.items()
        written = [f"        {name!r}: {self.write(x)}," for name, x in outputs]
        total = self.operation(formula.total, "\n        ")
        imports = ["\n    import math"] if any("math." in line for line in written) else []
        return [
            *imports,
            "\n    def find_leaf():",
            *self.branches(formula.branches, "        ", int),
            "\n    leaf = find_leaf()",
            f"    total = (\n        {total}\n    )",
            "    return {",
            *written,
            f"        {leaf_name!r}: leaf,\n    }}",
        ]


def to_python(model: Model) -> str:
    formula = formula_of(model)
    columns = {f"x{index}": column for index, column in formula.inputs.items()}
    readers = {_reader(column)[0] for column in columns.values()}
    words = tuple(sorted({"", *map(str.strip, blank_words(model))}))
    # Not in the first two lines, where a class named "coding: x" would set the encoding.
    remarks = "".join(
        f"    # {x}\n"
        for x in findings.caveats(as_in_data(model)) + loading_remarks(columns.values())
    )
    functions = "".join(source for name, source in _READERS.items() if name in readers)
    lines = [_OPENING.format(words=words, remarks=remarks) + functions]
    for name, column in columns.items():
        reader, more = _reader(column)
        lines.append(f"    {name} = {reader}(row[{column.name!r}]{more})")
        if unknown := numbers_for_blank(column):
            lines.append(f"    {name} = None if {name} in {unknown!r} else {name}")
    return "\n".join([*lines, *_Writer(formula).statements(), ""])

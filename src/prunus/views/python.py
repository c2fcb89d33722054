"""The tree as a Python function. Users' text enters it only through `repr`."""

import math

from prunus.model.fitted import Model
from prunus.model.schema import Column
from prunus.table.outputs import node_outputs
from prunus.views import formats
from prunus.views.conditions import Condition, Range, check_exportable, leaf_rules
from prunus.views.verdict import Voice

_OPENING = '''\
def predict(row):
    """Score one row, a mapping from column names to values; None or NaN is a blank."""

    def blank(value):
        return not isinstance(value, str) and str(value) in ("None", "nan", "NaN", "NaT", "<NA>")
'''
_READERS = {
    "number": """
    def number(value):
        return None if blank(value) or value == "" or blank(float(value)) else float(value)
""",
    "text": """
    def text(value):
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        return None if blank(value) else str(value)
""",
    "code": """
    def code(value):
        try:
            return None if blank(value) else value if isinstance(value, int) else float(value)
        except ValueError:
            return {"True": 1, "False": 0}.get(value, value)
""",
    "moment": """
    def moment(value, length):
        from datetime import datetime, timedelta

        if blank(value) or value == "":
            return None
        local = datetime.fromisoformat(str(value))
        utc = local.replace(tzinfo=None) - (local.utcoffset() or timedelta())
        return utc.isoformat(" ", "microseconds")[:length]
""",
}
_DATE, _DATETIME = len("2024-12-31"), len("2024-12-31 23:59:59.000000")


def _reader(column: Column) -> str:
    if column.kind == "category":
        return "text" if not column.levels or isinstance(column.levels[0], str) else "code"
    return "number" if column.kind == "number" else "moment"


def _length(column: Column) -> int:
    return _DATE if column.kind == "date" else _DATETIME


def _bound(column: Column, value: float) -> str:
    if column.kind == "number":
        return repr(value)
    return repr(formats.moment(value).isoformat(" ", "microseconds")[: _length(column)])


def _test(name: str, condition: Condition) -> str:
    if condition.only_blanks:
        return f"{name} is None" if condition.blank else "False"
    if isinstance(condition, Range):
        column, low, high = condition.column, condition.low, condition.high
        test = f"{_bound(column, low)} < {name}" if low > -math.inf else name
        test += f" <= {_bound(column, high)}" if high < math.inf else ""
        test = "True" if test == name else test
    else:
        test = f"{name} {'not in' if condition.negated else 'in'} {condition.listed()!r}"
    return f"({name} is None or {test})" if condition.blank else f"{name} is not None and {test}"


def to_python(model: Model) -> str:
    check_exportable(model)
    columns = {index: model.schema.columns[index] for index in model.used_columns}
    readers = {_reader(column) for column in columns.values()}
    lines = [
        *(f"# {caveat}" for caveat in Voice(model).caveats()),
        _OPENING + "".join(source for name, source in _READERS.items() if name in readers),
    ]
    for index, column in columns.items():
        length = f", {_length(column)}" if _reader(column) == "moment" else ""
        lines.append(f"    x{index} = {_reader(column)}(row[{column.name!r}]{length})")

    outputs = node_outputs(model).to_dict("records")
    *tested, (last, _) = leaf_rules(model).items()
    for leaf, rule in tested:
        tests = [_test(f"x{index}", condition) for index, condition in rule.items()]
        lines += ["    if (", "        " + "\n        and ".join(tests), "    ):"]
        lines.append(f"        return {outputs[leaf]!r}")
    return "\n".join([*lines, f"    return {outputs[last]!r}", ""])

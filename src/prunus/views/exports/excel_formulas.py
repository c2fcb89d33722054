"""A model as the formulas of one row of a sheet.

Users' text never enters a formula: it stands in the cells of a sheet of lookups.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from xlsxwriter.utility import xl_col_to_name

from prunus.common import bounds
from prunus.model.schema import DAY, SECOND, Column, Label
from prunus.views.conditions import Condition, Levels
from prunus.views.exports.arithmetic import SIGNS, ByLeaf, Choice, Expression, Operation, Total
from prunus.views.exports.formula import Branches, Formula
from prunus.views.exports.level_codes import BLANK, NEW, codes_of, is_spelt, listed_codes
from prunus.views.exports.spellings import numbers_for_blank

LOOKUPS = "Lookups"
ROW = "<row>"  # stands for the number of the row that a formula is in
EPOCH = 25_569  # 1970-01-01, as a sheet counts days
_YEAR_OF_BARE_YEARS = 1905  # a sheet takes 2023 for a day of that year
_UNREADABLE = '"?"'
# These keep a formula well within Excel's 8,192 characters and 64 levels.
_LONGEST, _MOST_ARMS, _MOST_CODES = 2000, 5, 200
_FUNCTIONS = {"power": "POWER", "exp": "EXP", "least": "MIN", "greatest": "MAX"}
_NUMBERS = {
    "number": "{0}",
    "date": "INT({0})",
    "month": "(YEAR({0})-1970)*12+MONTH({0})-1",
    "datetime": f"ROUND(({{0}}-{EPOCH})*86400,3)",
    "time": "ROUND(MOD({0},1)*86400,3)",
    "duration": "ROUND({0}*86400,3)",
}


def cell_in(column: int) -> str:
    return f"${xl_col_to_name(column)}{ROW}"


def _number(value: float) -> str:
    text = repr(value).upper().removesuffix(".0")
    return f"({text})" if value < 0 else text


def _bound(column: Column, threshold: float) -> str:
    if column.kind == "date":
        return _number(threshold // DAY + EPOCH)
    return _number(threshold if column.kind in ("number", "month") else threshold / SECOND)


def _is_exactly(texts: str, cell: str) -> str:
    return f"EXACT({texts},{cell})"  # MATCH would take * for a wildcard, and ignore case


def _is_but_for_ends(texts: str, cell: str) -> str:
    """Return a test of which texts a cell is, but for spaces at its ends. TRIM takes others too."""
    return f'EXACT(TRIM({texts}),TRIM({cell}))*ISNUMBER(FIND({texts}&" ",{cell}&" "))'


@dataclass(eq=False)
class RowFormulas:
    """The formulas of a row whose inputs start in its second column, after the case's name."""

    formula: Formula
    blank_words: list[str]
    first_step: int  # the column where the workings start
    steps: list[tuple[str, str]] = field(default_factory=list)  # each with its heading
    lookups: list[tuple[str, Sequence[Label]]] = field(default_factory=list)  # likewise

    def __post_init__(self) -> None:
        inputs = list(self.formula.inputs.values())
        self._blanks = self.lookup("blank", self.blank_words) if self.blank_words else ""
        self.read = {
            x.name: self.step(x.name, self._read(x, cell_in(i))) for i, x in enumerate(inputs, 1)
        }
        unreadable = "+".join(f"({x}={_UNREADABLE})" for x in self.read.values())
        is_typed = f"COUNTA({cell_in(0)}:{cell_in(len(inputs))})>0"
        self.is_ready = self.step("ready", f"AND({is_typed},{unreadable or 0}=0)")
        self._leaves = self.lookup("leaf", self.formula.leaves)
        self.leaf = self.step("leaf", self.when_ready(self._branches(self.formula.branches)))
        self._place = self.step("place", self.when_ready(f"MATCH({self.leaf},{self._leaves},0)"))
        self._total = ""
        if total := self.formula.total:
            headings = ["start", *(f"adjustment {n}" for n in range(1, len(total.operands)))]
            parts = zip(headings, total.operands, strict=True)
            cells = [self.step(name, self.when_ready(self.write(x, name))) for name, x in parts]
            self._total = self.step("total", self.when_ready(total.name.join(cells)))

    def step(self, heading: str, formula: str) -> str:
        """Give a formula a column of its own, and return its cell."""
        self.steps.append((heading, formula))
        column = self.first_step + len(self.steps)
        bounds.refuse_above(
            bounds.MAX_SHEET_COLUMNS, column, "Columns of the sheet", "Prune the tree."
        )
        return cell_in(column - 1)

    def lookup(self, heading: str, values: Iterable[Label]) -> str:
        """Put values in a column of the lookups, and return their range."""
        self.lookups.append((heading, listed := list(values)))
        name = xl_col_to_name(len(self.lookups) - 1)
        return f"{LOOKUPS}!${name}$2:${name}${len(listed) + 1}"

    def when_ready(self, formula: str) -> str:
        return f'IF({self.is_ready},{formula},"")'

    def _is_blank(self, column: Column, cell: str) -> str:
        tests = [f'TRIM({cell})=""', *(f"{cell}={_number(x)}" for x in numbers_for_blank(column))]
        if self._blanks:
            tests.append(f"SUMPRODUCT({_is_but_for_ends(self._blanks, cell)})>0")
        return f"OR({','.join(tests)})"

    def _read(self, column: Column, cell: str) -> str:
        """Return a formula for a cell as a number or a level's code, "" or an `_UNREADABLE`."""
        if column.kind == "category" and is_spelt(column):
            return f"IF(ISERROR({cell}),{_UNREADABLE},{self._spelt_code(column, cell)})"
        blank, value = '""', _NUMBERS.get(column.kind, "").format(cell)
        if column.kind == "category":
            levels = self.lookup(column.name, column.levels or [""])
            blank, value = str(BLANK), f"IFERROR(MATCH({cell},{levels},0),{NEW})"
        is_number = f"AND(ISNUMBER({cell}),NOT(ISLOGICAL({cell})))"
        if column.years and column.years[0] > _YEAR_OF_BARE_YEARS:
            is_number = f"AND({is_number},OR({cell}<1900,{cell}>2100))"
        read = f"IF({self._is_blank(column, cell)},{blank},IF({is_number},{value},{_UNREADABLE}))"
        return f"IFERROR({read},{_UNREADABLE})"

    def _spelt_code(self, column: Column, cell: str) -> str:
        text = f'IF(ISLOGICAL({cell}),IF({cell},"true","false"),{cell}&"")'
        found, codes = str(NEW), codes_of(column)
        ways = zip(codes, (_is_exactly, _is_but_for_ends, _is_but_for_ends), strict=True)
        for table, matches in reversed(list(ways)):
            if table:
                way = f"LOWER({text})" if table is codes.lowered else text
                texts = self.lookup(f"{column.name}: spelling", table)
                own = self.lookup(f"{column.name}: code", table.values())
                code = self.step(column.name, f"SUMPRODUCT({matches(texts, way)}*{own})")
                found = f"IF({code}<>{NEW},{code},{found})"
        return f'IF({text}="",{BLANK},{found})'

    def _test(self, condition: Condition) -> str:
        column, value = condition.column, self.read[condition.column.name]
        if isinstance(condition, Levels):
            codes = listed_codes(condition)
            listed = f"{{{','.join(map(str, codes))}}}"
            if len(codes) > _MOST_CODES:
                listed = self.lookup(f"{column.name}: codes", codes)
            test = f"ISNUMBER(MATCH({value},{listed},0))" if codes else "FALSE"
            return f"NOT({test})" if condition.negated else test
        ends = zip((">", "<="), (condition.low, condition.high), strict=True)
        tests = [f"{value}{sign}{_bound(column, x)}" for sign, x in ends if math.isfinite(x)]
        known = "FALSE" if condition.only_blanks else f"AND({','.join(tests) or 'TRUE'})"
        return f'IF({value}="",{str(condition.blank).upper()},{known})'

    def _short(self, formula: str, is_deep: bool = False) -> str:
        return self.step("branch", formula) if is_deep or len(formula) > _LONGEST else formula

    def _branches(self, branches: Branches | int) -> str:
        if isinstance(branches, int):
            return str(branches)
        rest = str(branches.otherwise)
        for count, (conditions, then) in enumerate(reversed(branches.arms), 1):
            test, *more = map(self._test, conditions)
            for other in more:
                test = self._short(f"AND({test},{other})", is_deep=len(more) > _MOST_ARMS)
            rest = f"IF({test},{self._branches(then)},{rest})"
            rest = self._short(rest, is_deep=not count % _MOST_ARMS)
        return rest

    def write(self, expression: Expression, heading: str) -> str:
        match expression:
            case ByLeaf(values):
                return f"INDEX({self.lookup(heading, values.values())},{self._place})"
            case Total():
                return self._total
            case Column():
                return self.read[expression.name]
            case Choice(Operation() as test, then, otherwise):
                answers = self.lookup(heading, [then, otherwise])
                return f"INDEX({answers},IF({self.write(test, heading)},1,2))"
            case Choice(test, then, otherwise):
                assert not isinstance(test, Operation)
                return f"IF({self._test(test)},{_number(float(then))},{_number(float(otherwise))})"
            case Operation(name, operands):
                each = [self.write(x, heading) for x in operands]
                if name == "coalesce":
                    return 'IF({0}="",{1},{0})'.format(*each)
                return (
                    f"({name.join(each)})"
                    if name in SIGNS
                    else f"{_FUNCTIONS[name]}({','.join(each)})"
                )
        return _number(expression)

    def remark(self, headings: dict[str, str]) -> str:
        """Return a formula that names an input that is unreadable, or else one with a new level."""
        remark = '""'
        for column in self.formula.inputs.values():
            if column.kind == "category":
                said = f'{headings[column.name]}&" is not a level that it knows"'
                remark = self._short(
                    f"IF({self.read[column.name]}={NEW},{said},{remark})", len(remark) > 1000
                )
        for name, value in self.read.items():
            said = f'{headings[name]}&" cannot be read"'
            remark = self._short(f"IF({value}={_UNREADABLE},{said},{remark})", len(remark) > 1000)
        return remark

"""The model as a workbook: its groups, its picture, and a sheet that answers for typed cases."""

import io
import math
import textwrap
from collections.abc import Iterable
from datetime import date, timedelta
from typing import Any

import pandas as pd
import xlsxwriter
from xlsxwriter.utility import xl_rowcol_to_cell

from prunus.common import bounds, formats
from prunus.common.messages import unused_names
from prunus.data.features import encode_features
from prunus.data.frames import as_frame
from prunus.data.matching import as_trained, find_columns
from prunus.data.text.reader import TextReader
from prunus.model.fitted import Model
from prunus.model.schema import DAY, Column
from prunus.views.exports.excel_formulas import EPOCH, LOOKUPS, ROW, RowFormulas
from prunus.views.exports.formula import formula_of
from prunus.views.exports.spellings import blank_words
from prunus.views.pictures.files import picture_file
from prunus.views.words import findings, thresholds
from prunus.views.words.adjustments import AdjustmentWords
from prunus.views.words.rules import rules_table
from prunus.views.words.scores import score_of

_EMPTY_ROWS, _FIRST_CASE = 20, 3
_LONGEST_TEXT = 32_767
_KINDS = {  # how a cell is shown, and what to type in it
    "number": ("General", "a number"),
    "date": ("yyyy-mm-dd", "a date"),
    "month": ("yyyy-mm", "a date in the month"),
    "datetime": ("yyyy-mm-dd hh:mm:ss", "a date and time"),
    "time": ("hh:mm:ss", "a time of day"),
    "duration": ("[h]:mm:ss", "hours:minutes:seconds"),
    "category": ("General", "choose, or type"),
}
_ALIGNED = {"valign": "top", "align": "left"}
_LINE = 15  # points
_CELL_WIDTH, _RULE_WIDTH = 18, 70  # characters
_KEY = (
    "The estimate is what a group's rows are expected to show, and low to high is its 95% range. "
    "Rows, share, observed and count are those of the training rows."
)
_CHANCES = ("observed", "low", "high", "estimate")


def _hint(column: Column) -> str:
    hint = _KINDS[column.kind][1]
    if column.unit:
        hint += f", in {formats.printable(column.unit)} but without that sign"
    hint += ", in UTC" if column.utc else ""
    return f"{column.shown}: {hint}" if column.shown != column.name else hint


def _case_cells(model: Model, rows: Any, notes: list[str]) -> list[list[Any]]:
    """Return each input's cells, as a sheet holds them."""
    frame, schema = as_frame(rows), model.schema
    bounds.refuse_above(bounds.MAX_CASES, len(frame), "Cases", "Score them with predict.")
    reader = TextReader(schema.columns, notes=notes)
    matrix = encode_features(schema, frame, model.used_columns, reader)
    typed = as_trained(frame, find_columns(frame, schema, model.used_columns, []), reader)
    columns: list[list[Any]] = [list(range(1, len(frame) + 1))]
    for position, (column, values) in zip(model.used_columns, typed.items(), strict=True):
        cells = zip(matrix[:, position].tolist(), values, strict=True)
        columns.append([None if math.isnan(x) else _as_typed(column, x, y) for x, y in cells])
    return columns


def _as_typed(column: Column, encoded: float, value: Any) -> Any:
    if column.kind == "category":
        is_number = not column.has_text_levels and pd.api.types.is_number(value)
        new = float(value) if is_number else formats.label_text(value)
        return column.levels[int(encoded)] if encoded >= 0 else new
    if column.kind == "month":
        return (thresholds.month(encoded) - date(1970, 1, 1)) / timedelta(1) + EPOCH
    if column.kind == "number":
        return max(min(encoded, 1e307), -1e307)
    return encoded / DAY + (EPOCH if column.kind in ("date", "datetime") else 0)


class _Workbook:
    def __init__(self, model: Model, stream: io.BytesIO) -> None:
        self.model, self.book = model, xlsxwriter.Workbook(stream, {"in_memory": True})
        self._styles: dict[Any, Any] = {}
        self.heading = self.style(bold=True, bottom=1, shrink=True)

    def style(self, **properties: Any) -> Any:
        if (key := tuple(properties.items())) not in self._styles:
            self._styles[key] = self.book.add_format(_ALIGNED | properties)
        return self._styles[key]

    def put(self, sheet: Any, row: int, column: int, value: Any, style: Any = None) -> None:
        """Write a cell by its type. Text is never taken for a formula, a number or a link."""
        if isinstance(value, str):
            bounds.refuse_above(
                _LONGEST_TEXT, len(value), "Characters in a cell", "Prune the tree."
            )
            # The library takes such text for its own markup, unless it comes in pieces.
            if value.startswith("<r>") and value.endswith("</r>"):
                pieces = value[:1], value[1:2], value[2:]
                sheet.write_rich_string(row, column, *pieces, style or self.style())
            else:
                sheet.write_string(row, column, value, style)
        elif value is None or not math.isfinite(value):
            sheet.write_blank(row, column, None, style)
        elif isinstance(value, bool):
            sheet.write_boolean(row, column, value, style)
        else:
            sheet.write_number(row, column, value, style)

    def _sentences(self, sheet: Any, first: int, sentences: Iterable[str], width: int) -> int:
        """Write sentences across some columns, and return the next free row."""
        for sentence in filter(None, sentences):
            sheet.merge_range(first, 0, first, width - 1, "", self.style(text_wrap=True))
            self.put(sheet, first, 0, sentence, self.style(text_wrap=True))
            sheet.set_row(first, _height(sentence, 2 * _RULE_WIDTH))
            first += 1
        return first

    def groups(self) -> None:
        model, sheet = self.model, self.book.add_worksheet("Groups")
        table = rules_table(model)
        note = table.pop("note")[0] if "note" in table else ""
        title = f"What predicts {model.target.shown()}?"
        self.put(sheet, 0, 0, title, self.style(bold=True, font_size=14))
        sheet.set_row(0, 1.5 * _LINE)
        first = self._sentences(sheet, 1, [findings.finding(model), str(score_of(model))], 6) + 1
        for column, (name, values) in enumerate(table.items()):
            is_share = name == "share" or (name in _CHANCES and "rate_of" in table)
            is_exact = name == "start" or (name == "prediction" and "rate_of" in table)
            figure = "General"
            if values.dtype.kind == "f" and not is_exact:
                figure = "0.0%" if is_share else _figure_format(values)
            style = self.style(num_format=figure, text_wrap=name == "rule")
            sheet.set_column(column, column, _RULE_WIDTH if name == "rule" else 14)
            self.put(sheet, first, column, name, self.heading)
            for row, value in enumerate(values.tolist(), first + 1):
                self.put(sheet, row, column, value, style)
        for row, rule in enumerate(table.rule, first + 1):
            sheet.set_row(row, _height(rule, _RULE_WIDTH))
        sheet.autofilter(first, 0, first + len(table), table.shape[1] - 1)
        lines = AdjustmentWords.of(model).lines() if model.adjusted else []
        self._sentences(sheet, first + len(table) + 2, [*map(str.strip, lines), _KEY, note], 6)
        _for_print(sheet)

    def picture(self) -> None:
        sheet = self.book.add_worksheet("Picture")
        image = io.BytesIO(picture_file(self.model, "png", layout="down"))
        options = {"image_data": image, "description": "The tree. The sheet Groups has its rules."}
        sheet.insert_image(0, 0, "tree.png", options)
        sheet.set_column(0, 0, 160)  # across several columns, another font would stretch it
        _for_print(sheet)

    def cases(self, given: list[list[Any]]) -> None:
        sheet, formula = self.book.add_worksheet("Cases"), formula_of(self.model)
        inputs = list(formula.inputs.values())
        first_step = len(inputs) + len(formula.outputs) + 2
        row = RowFormulas(formula, blank_words(self.model), first_step)
        answers = [
            (name, row.when_ready(row.write(x, name))) for name, x in formula.outputs.items()
        ]
        names = {
            x.name: xl_rowcol_to_cell(_FIRST_CASE - 1, i, True, True)
            for i, x in enumerate(inputs, 1)
        }
        answers.append(("remark", row.remark(names)))
        rows = range(_FIRST_CASE, _FIRST_CASE + _EMPTY_ROWS + (len(given[0]) if given else 0))
        n_cells = len(rows) * (first_step + len(row.steps))
        bounds.refuse_above(bounds.MAX_FORMULAS, n_cells, "Formulas", "Give fewer cases.")

        advice = "Type a case in a row's yellow cells; leave blanks empty. For more, copy a row."
        self.put(sheet, 0, 0, advice, self.style(bold=True))
        for place, column in enumerate([Column("case", "category"), *inputs]):
            shown = "@" if place and column.has_text_levels else _KINDS[column.kind][0]
            style = self.style(
                num_format=shown, bg_color="#FFF8DC", border=1, border_color="#DDDDDD"
            )
            hint = _hint(column) if place else "any name"
            self.put(sheet, _FIRST_CASE - 2, place, hint, self.style(italic=True, text_wrap=True))
            self.put(sheet, _FIRST_CASE - 1, place, column.name, self.heading)
            cells = given[place] if given else []
            for line, value in zip(rows, [*cells, *[None] * _EMPTY_ROWS], strict=True):
                self.put(sheet, line, place, value, style)
            if column.levels:
                choices = {
                    "validate": "list",
                    "source": f"={row.lookup(column.name, column.levels)}",
                }
                sheet.data_validation(
                    rows[0], place, rows[-1], place, choices | {"show_error": False}
                )
        headings = unused_names((name for name, _ in answers), names)
        answers = [(heading, text) for heading, (_, text) in zip(headings, answers, strict=True)]
        for place, (name, text) in enumerate([*answers, *row.steps], len(inputs) + 1):
            is_chance = place < first_step and name.startswith(("probability_", "survival_"))
            style = self.style(num_format="0.0%" if is_chance else "General")
            self.put(sheet, _FIRST_CASE - 1, place, name, self.heading)
            for line in rows:  # without a stored result, every program works it out on opening
                sheet.write_formula(line, place, text.replace(ROW, str(line + 1)), style, "")
        heights = (_height(_hint(column), _CELL_WIDTH) for column in inputs)
        sheet.set_row(_FIRST_CASE - 2, max(heights, default=_LINE))
        sheet.set_column(0, first_step - 2, _CELL_WIDTH)
        sheet.set_column(first_step - 1, first_step - 1, 44)
        sheet.set_column(
            first_step, first_step + len(row.steps) - 1, 14, None, {"hidden": True, "level": 1}
        )
        sheet.freeze_panes(_FIRST_CASE, 1)
        _for_print(sheet)
        self._lookups(row)

    def _lookups(self, row: RowFormulas) -> None:
        sheet = self.book.add_worksheet(LOOKUPS)
        bounds.refuse_above(
            bounds.MAX_SHEET_COLUMNS, len(row.lookups), "Lookups", "Prune the tree."
        )
        sheet.set_column(0, len(row.lookups) - 1, _CELL_WIDTH)
        for column, (heading, values) in enumerate(row.lookups):
            self.put(sheet, 0, column, heading, self.heading)
            for line, value in enumerate(values, 1):
                self.put(sheet, line, column, value)
        sheet.protect()  # against a slip; it has no password


def _height(text: str, width: int) -> float:
    """Return the height of a row in which text wraps. Not every program works that out."""
    return min(_LINE * len(textwrap.wrap(text, width)), 400)


def _figure_format(values: pd.Series) -> str:
    """Return a format that shows about four digits of the largest of some numbers."""
    largest = values.abs().max()
    decimals = 3 - math.floor(math.log10(largest)) if 0 < largest < math.inf else 0
    return "General" if decimals > 10 else f"#,##0.{'0' * decimals}".removesuffix(".")


def _for_print(sheet: Any) -> None:
    sheet.set_default_row(_LINE + 1)
    sheet.hide_gridlines(2)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)


def workbook_file(model: Model, cases: Any = None, notes: list[str] | None = None) -> bytes:
    """Return the bytes of a workbook. The rows of any table of `cases` are typed in already."""
    formula_of(model)  # refuses what no formula can give
    given = [] if cases is None else _case_cells(model, cases, [] if notes is None else notes)
    workbook = _Workbook(model, stream := io.BytesIO())
    workbook.groups()
    workbook.picture()
    workbook.cases(given)
    workbook.book.close()
    return stream.getvalue()

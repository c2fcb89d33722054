"""A spreadsheet's cells as text, so that they are typed as a CSV's are."""

import re
import tempfile
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, time, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from prunus.common import bounds
from prunus.common.formats import label_text
from prunus.common.messages import InputError, counted, listed, no_such
from prunus.data.files import footer, header
from prunus.data.files.cells import Cells, Reading
from prunus.data.files.formats import suffix_of
from prunus.data.frames import check_size
from prunus.data.text.spellings import fold

_REMEDY = "Save the table alone, or as CSV."
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"[^>/]*>\s*<(?!/)')
_SHARED_CELL = re.compile(rb' t="s"[^>/]*>\s*<(?:\w+:)?v>(\d{1,9})<')
_SHARED_TEXT = re.compile(rb"<(?:\w+:)?si[ >/]")
_ROWS_SPANNED = re.compile(rb'number-rows-spanned="(?!1")')  # in OpenDocument
_EXTENT = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')


def _n_cells(corners: list[tuple[bytes, bytes]]) -> int:
    """Count the cells in the block from A1 that covers these (column letters, row number) pairs."""
    columns = {letters for letters, _ in corners}
    widths = (sum((code - 64) * 26**i for i, code in enumerate(x[::-1])) for x in columns)
    return max(widths, default=0) * max((int(row) for _, row in corners), default=0)


def _check_sheet(xml: bytes, shared_lengths: list[int]) -> None:
    """Refuse a sheet that would have too many cells or too much text in memory.

    A sheet is read as one dense block, with a copy of a shared text in each cell that has it.
    """
    declared = _n_cells(_EXTENT.findall(xml[:4096]))
    if not 1 < declared <= bounds.MAX_SHEET_CELLS:  # an extent includes merely coloured cells
        n_cells = _n_cells(_FILLED_CELL.findall(xml))
        bounds.refuse_above(bounds.MAX_SHEET_CELLS, n_cells, "Cells in a sheet", _REMEDY)
    if max(shared_lengths, default=0) * xml.count(b' t="s"') > bounds.MAX_SHEET_TEXT:
        shown = np.array(_SHARED_CELL.findall(xml)).astype(np.int64)
        n_bytes = int(np.take(shared_lengths, shown, mode="clip").sum())
        bounds.refuse_above(bounds.MAX_SHEET_TEXT, n_bytes, "Bytes of text in a sheet", _REMEDY)


def _has_merges(name: str, xml: bytes) -> bool:
    if name == "content.xml":
        return bool(_ROWS_SPANNED.search(xml))
    return "worksheets" in name.lower() and (name.endswith(".bin") or b"mergeCell" in xml)


def _checked_copy(path: Path, folder: str) -> tuple[Path, bool]:
    """Check a workbook's size and repack it: Calamine refuses archives that spreadsheets open.

    Say too whether it may have merged cells, which take Calamine a second pass to find.
    """
    copy = Path(folder, path.name)
    with zipfile.ZipFile(path) as archive, zipfile.ZipFile(copy, "w") as packed:
        size = sum(member.file_size for member in archive.infolist())
        bounds.refuse_above(bounds.MAX_TEXT_BYTES, size, "Unpacked bytes in the workbook", _REMEDY)
        parts = {name: archive.read(name) for name in archive.namelist()}
        shared = b"".join(x for name, x in parts.items() if "sharedstrings.xml" in name.lower())
        shared_lengths = [len(text) for text in _SHARED_TEXT.split(shared)[1:]]
        for name, content in parts.items():
            if "worksheets" in name.lower():
                _check_sheet(content, shared_lengths)
            packed.writestr(name, content)
    return copy, any(_has_merges(name, content) for name, content in parts.items())


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    if isinstance(cell, timedelta):  # with its days, so that it is no time of day
        return str(pd.Timedelta(np.timedelta64(cell)))
    return label_text(cell)


def _pick_sheet(
    workbook: CalamineWorkbook, wanted: str | None, with_merges: bool
) -> tuple[CalamineSheet, list[str]]:
    names = workbook.sheet_names
    if wanted is None:
        about = workbook.sheets_metadata
        names = [x.name for x in about if x.visible == SheetVisibleEnum.Visible] or names
    elif alike := [name for name in names if fold(name) == fold(wanted)]:
        names = [wanted if wanted in alike else alike[-1]]
    else:
        raise no_such("sheet", wanted, names)
    if not names:
        raise InputError("The workbook has no sheet.")
    sheets = (workbook.get_sheet_by_name(name, load_merged_cells=with_merges) for name in names)
    sheet = max(sheets, key=lambda sheet: sheet.height)
    note = f"Read sheet {sheet.name!r}, the longest of {listed(names)}; sheet= picks another."
    return sheet, [note] if len(names) > 1 else []


def _values(sheet: CalamineSheet) -> list[list[Any]]:
    """Return a sheet's cells, starting at its first row and at the first column that is used."""
    rows: list[list[Any]] = []
    try:
        rows.extend(sheet.iter_rows() if sheet.height else ())
    except BaseException as error:
        # Rust's panic has no class that could be imported.
        if type(error).__name__ not in ("PanicException", "OverflowError"):
            raise
        raise InputError(
            f"A cell on line {len(rows) + 1:,} of sheet {sheet.name!r} has the format of a date or "
            "time, but its number is far outside the calendar. Correct it or its format."
        ) from None
    return rows


def _fill_merged(rows: list[list[Any]], sheet: CalamineSheet, n_above: int) -> list[str]:
    """Give the value of each cell that is merged down to all its rows of data. Return notices."""
    offset, down, across = (sheet.start or (0, 0))[1], [], []
    for (top, left), (bottom, right) in sorted(sheet.merged_cell_ranges):
        place = left - offset
        if not (n_above <= top < len(rows) and 0 <= place < len(rows[top])):
            continue
        if (value := rows[top][place]) == "":
            continue
        below = [row for row in rows[top + 1 : bottom + 1] if set(row) != {""}]
        for row in below:
            row[place] = value
        if below:
            down.append(top + 1)
        is_label = place == 0 and (len(set(rows[top])) <= 2 or "total" in str(value).lower())
        if right > left and not is_label:
            across.append(top + 1)
    found = (
        (down, "down several rows", "every row gets the value"),
        (across, "across columns", "only the first column gets the value"),
    )
    return [
        f"The sheet has {counted(len(lines), 'cell')} merged {how}, from line {lines[0]:,}; {then}."
        for lines, how, then in found
        if lines
    ]


def _texts(cells: Sequence[Any]) -> pa.Array:
    return pa.array(map(_text, cells), pa.string(), size=len(cells))


def read_excel(path: Path, reading: Reading) -> Cells:
    is_ods = suffix_of(path) == ".ods"  # whose merged cells Calamine does not list
    try:
        with tempfile.TemporaryDirectory() as folder:
            is_zip = zipfile.is_zipfile(path)
            source, has_merges = _checked_copy(path, folder) if is_zip else (path, True)
            with CalamineWorkbook.from_path(source) as workbook:
                sheet, notes = _pick_sheet(workbook, reading.sheet, has_merges and not is_ods)
                rows = _values(sheet)
    except CalamineError as error:
        raise InputError(f"{path} is damaged, or is not a workbook: {error}") from None
    check_size(len(rows), sheet.width)
    above = (reading.header_line or 1) - 1
    lines = (n + 1 for n, row in enumerate(rows) if n >= above and (n == above or set(row) != {""}))
    head = list(islice(lines, header.HEAD_ROWS))
    found = header.find_header([list(map(_text, rows[n - 1])) for n in head], head, reading)
    n_above = head[found.start - 1] if found.start else above
    notes += found.notes
    if has_merges and is_ods:
        notes.append(
            "The workbook has cells merged down several rows, and in an .ods file only the first "
            "row gets the value. If any are in the table, save it as .xlsx."
        )
    elif has_merges:
        notes += _fill_merged(rows, sheet, n_above)
    columns = list(zip(*rows[n_above:], strict=True)) or [()] * len(found.names)
    cells = Cells.of_values(found.names, columns, n_above + 1, _texts)
    cells = replace(cells, notes=notes, other_names=found.other_names, ends_loosely=True)
    return footer.drop_empty_rows(cells)

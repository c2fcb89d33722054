"""A spreadsheet's cells as text, so that they are typed as a CSV's are."""

import re
import zipfile
from datetime import datetime, time
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from prunus import bounds
from prunus.files import layout
from prunus.files.cells import Cells, Reading, fold
from prunus.messages import listed, no_such
from prunus.model.schema import label_text
from prunus.table.frames import check_size

_EXTENT = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')


def _check_extent(path: Path) -> None:
    """A sheet is read as one dense block, so a far-off cell could take all memory."""
    if not zipfile.is_zipfile(path):
        return
    remedy = "Save the table alone, or as CSV."
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        bounds.refuse_above(bounds.MAX_TEXT_BYTES, size, "Unpacked bytes in the workbook", remedy)
        for name in archive.namelist():
            with archive.open(name) as member:
                if extent := _EXTENT.search(member.read(4096)):
                    width = sum((code - 64) * 26**i for i, code in enumerate(extent[1][::-1]))
                    n_cells = width * int(extent[2])
                    bounds.refuse_above(bounds.MAX_SHEET_CELLS, n_cells, "Cells in a sheet", remedy)


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    return label_text(cell)


def _sheet_rows(path: Path, wanted: str | None) -> tuple[list[list[str]], list[str]]:
    with CalamineWorkbook.from_path(path) as workbook:
        read = partial(workbook.get_sheet_by_name, load_merged_cells=False)
        names, notes = workbook.sheet_names, []
        if wanted is None:
            name = max(names, key=lambda name: read(name).height) if names[1:] else names[0]
            notes = [f"Read sheet {name!r}, the longest of {listed(names)}; --sheet picks another."]
        elif wanted in names:
            name = wanted
        elif (name := {fold(name): name for name in names}.get(fold(wanted), "")) == "":
            raise no_such("sheet", wanted, names)
        sheet = read(name)
        above = [[""] * sheet.width] * (sheet.start or (0, 0))[0]
        rows = above + [[_text(cell) for cell in row] for row in sheet.to_python()]
    return rows, notes * (len(names) > 1)


def read_excel(path: Path, reading: Reading) -> Cells:
    try:
        _check_extent(path)
        rows, notes = _sheet_rows(path, reading.sheet)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(f"{path} is damaged, or is not a workbook: {error}") from None
    header = (reading.header_line or layout.find_header(rows[: layout.HEAD_ROWS]) + 1) - 1
    if header >= len(rows):
        raise ValueError(f"The sheet has no line {reading.header_line}.")
    check_size(len(rows), len(rows[header]))
    body = rows[header + 1 :]
    columns = [pa.array([row[i] for row in body], pa.string()) for i in range(len(rows[header]))]
    cells = Cells(
        pa.table(columns, names=rows[header]),
        np.arange(len(body)) + header + 2,
        notes=notes + layout.title_notes(rows[:header], header + 1),
    )
    return layout.drop_footers(layout.drop_empty_rows(cells))

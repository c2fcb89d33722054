"""Where a table starts and ends among titles, notes, empty rows and totals."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prunus.arrays import Array
from prunus.files.cells import Cells
from prunus.files.numbers import BLANK_WORDS

HEAD_ROWS = 300
_FOOTER_ROWS = 10
_VALUE = re.compile(r"[-+(]?[$€£¥]? ?[-.,]?\d[-+\d.,:/ '\xa0\u202feET]*[%)$€£Z]?")
_TOTAL = re.compile(
    r"(?i)((grand |sub)?totals?|sum|summe|gesamt|totale?|totaal|average|mean)( ?\(.*\))?:?"
)
_REMARK = re.compile(r"(?i)(sources?|notes?|generated|exported|printed|page|end of)\b|[#*©]|```")


def _filled(row: Sequence[str]) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def _is_value(cell: str) -> bool:
    return bool(_VALUE.fullmatch(cell.strip()))


def usual_width(rows: Sequence[Sequence[str]]) -> tuple[int, int]:
    """The commonest number of cells in a row (the greater, on a tie), and how many rows have it."""
    widths = Counter(len(row) for row in rows if _filled(row))
    return max(widths.items(), key=lambda item: (item[1], item[0]), default=(0, 0))


def _numeric_columns(rows: Sequence[Sequence[str]]) -> list[int]:
    values = Counter(place for row in rows for place, cell in enumerate(row) if _is_value(cell))
    return [place for place, count in values.items() if count > len(rows) / 2]


def find_header(rows: Sequence[Sequence[str]]) -> int:
    """The header is the row with the most names, of the well-filled ones above the data."""
    occupied = [index for index, row in enumerate(rows) if _filled(row)]
    if not occupied:
        raise ValueError("The file is empty.")
    body = [rows[index] for index in occupied[len(occupied) // 2 :]]
    used = Counter(place for row in body for place, cell in enumerate(row) if cell.strip())
    n_used = sum(count >= len(body) / 10 for count in used.values())
    numeric = _numeric_columns(body)

    def is_wordy(row: Sequence[str]) -> bool:
        """It has words where the data has numbers."""
        cells = _filled([row[place] for place in numeric if place < len(row)])
        cells = [cell for cell in cells if cell.casefold() not in BLANK_WORDS]
        return sum(not _is_value(cell) for cell in cells) >= max(len(cells) / 2, 1)

    candidates: list[int] = []
    for index in occupied:
        row = rows[index]
        indexed = len(row) > 1 and not row[0].strip() and bool(row[1].strip())
        if len(_filled(row)) + indexed > 0.6 * n_used:
            if candidates and not is_wordy(row):
                break
            candidates.append(index)
    return max(
        candidates or occupied[:1],
        key=lambda index: len({cell for cell in _filled(rows[index]) if not _is_value(cell)}),
    )


def title_notes(rows_above: Sequence[Sequence[str]], header_line: int) -> list[str]:
    skipped = any(map(_filled, rows_above))
    return [f"The header is on line {header_line}; the text above it is left out."] * skipped


def drop_empty_rows(cells: Cells) -> Cells:
    empty = np.arange(len(cells.table))
    for column in cells.table.columns:
        if not empty.size:
            return cells
        part = column if len(empty) == len(column) else column.take(empty)
        empty = empty[pc.equal(pc.utf8_trim_whitespace(part), "").to_numpy(zero_copy_only=False)]
    kept = ~np.isin(np.arange(len(cells.table)), empty)
    if cells.table.num_columns == 1 and kept.any():  # here an empty line is a row with a blank
        kept[: np.flatnonzero(kept)[-1]] = True
    return replace(cells.keep(kept), n_empty=int((~kept).sum()))


def _sums_the_rest(column: pa.ChunkedArray) -> bool:
    try:
        numbers: Array = pc.cast(column.filter(pc.not_equal(column, "")), pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return False
    rest = numbers[:-1][np.isfinite(numbers[:-1])]
    return bool(np.count_nonzero(rest) > 4 and np.isclose(rest.sum(), numbers[-1], 1e-6, 0))


def _is_footer(cells: Cells, index: int) -> bool:
    columns = [column[: index + 1] for column in cells.table.columns]
    row = [column[index].as_py().strip() for column in columns]
    places = [place for place, cell in enumerate(row) if cell]
    words = [place for place in places if not _is_value(row[place])]
    if not words:  # totals with no label
        is_sum = (_sums_the_rest(columns[place]) for place in places if row[place] != "0")
        return (len(places) < len(row) or len(row) > 2) and next(is_sum, False) and all(is_sum)
    label, above = row[words[0]], columns[words[0]][:index]
    if pc.any(pc.equal(pc.utf8_trim_whitespace(above), label)).as_py():
        return False  # one of the column's own values
    if _TOTAL.fullmatch(label):
        return len(row) > 1 and all(_TOTAL.fullmatch(row[p]) or row[p] == "-" for p in words)
    after_gap = cells.lines[index] > cells.lines[index - 1] + 1 and " " in label
    return places == [0] and len(row) > 1 and bool(_REMARK.match(label) or after_gap)


def footer_note(line: int, row: Sequence[str]) -> str:
    return f"Left out line {line:,}, a total or a footnote: {' '.join(_filled(row))[:50]!r}."


def drop_footers(cells: Cells) -> Cells:
    end, notes = len(cells.table), []
    while end > max(len(cells.table) - _FOOTER_ROWS, 1) and _is_footer(cells, end - 1):
        end -= 1
        row = [column[end].as_py() for column in cells.table.columns]
        notes.append(footer_note(cells.lines[end], row))
    table, lines = cells.table[:end], cells.lines[:end]
    return replace(cells, table=table, lines=lines, notes=cells.notes + notes[::-1])


def is_footnote(row: Sequence[str], width: int) -> bool:
    """Whether a short last line is a remark rather than a broken row of data."""
    cells = _filled(row)
    is_remark = _REMARK.match(cells[0]) or _TOTAL.fullmatch(cells[0])
    return bool(is_remark) or (
        len(cells) <= width / 2 and " " in cells[0] and not _is_value(cells[0])
    )

"""CSV and other delimited text, a chunk at a time."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from prunus import bounds
from prunus.arrays import Array
from prunus.files import layout
from prunus.files.cells import Cells, Reading
from prunus.messages import counted
from prunus.table.frames import check_size

CHUNK = 32 * 2**20  # characters
_DELIMITERS = "\t;|,"  # among equals the first, since a comma may be a decimal mark
_END = "end of chunk"


def _read_line(text: TextIO) -> str:
    line = text.readline(bounds.MAX_LINE + 1)
    bounds.refuse_above(bounds.MAX_LINE, len(line), "Characters in a line", "Is this a table?")
    return line


def _records(lines: list[str], delimiter: str) -> tuple[list[list[str]], list[int]]:
    """The rows of these lines, and the number of the line that each ends on."""
    csv.field_size_limit(max(csv.field_size_limit(), CHUNK))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ")
    rows, ends = [], []
    for row in reader:
        rows.append(row)
        ends.append(reader.line_num)
    return rows, ends


def _find_delimiter(lines: list[str]) -> str:
    """The one that gives the most rows the same width."""

    def merit(delimiter: str) -> tuple[int, int]:
        width, n_rows = layout.usual_width(_records(lines, delimiter)[0])
        return (n_rows, width) if width > 1 else (0, delimiter == ",")

    return max(_DELIMITERS, key=merit)


@dataclass(frozen=True)
class _Head:
    names: list[str]
    delimiter: str
    spaced: bool  # a space follows each delimiter
    n_lines: int  # up to the header's end
    rest: str  # what was read beyond it
    notes: list[str]


def _read_head(text: TextIO, reading: Reading) -> _Head:
    lines: list[str] = []
    size, wanted = 0, layout.HEAD_ROWS + (reading.header_line or 0)
    while len(lines) < wanted and size < bounds.MAX_LINE and (line := _read_line(text)):
        lines.append(line if lines else line.removeprefix("\ufeff"))
        size += len(line)
    delimiter = reading.delimiter
    if lines and lines[0].count("\0") > 1:
        raise ValueError(
            "This is not text in that encoding. If it is UTF-16, add --encoding utf-16."
        )
    if lines and (declared := re.fullmatch(r'"?sep=([\t -~])"?[,;\s]*', lines[0])):
        delimiter, lines[0] = delimiter or declared[1], "\n"
    above = (reading.header_line or 1) - 1
    delimiter = delimiter or _find_delimiter(lines[above:])
    rows, ends = _records(lines[above:], delimiter)
    if reading.header_line and not (rows and any(rows[0])):
        raise ValueError(f"Line {reading.header_line} is empty, so it cannot be the header.")
    header = 0 if reading.header_line else layout.find_header(rows)

    names, end = rows[header], above + ends[header]
    check_size(0, len(names))
    width = layout.usual_width(rows[header + 1 :])[0]
    while len(names) > width > 0 and not names[-1].strip():
        names.pop()
    if not any(cell.strip() for row in rows[header + 1 :] for cell in row[len(names) :]):
        names += [""] * (width - len(names))  # separators at the end of each row
    spaced = lines[end - 1].count(f"{delimiter} ") >= len(names) - 1 > 0
    notes = layout.title_notes(rows[:header], end)
    return _Head(names, delimiter, spaced, end, "".join(lines[end:]), notes)


def _parse(chunk: str, head: _Head) -> tuple[pa.Table, dict[int, str]] | None:
    """The regular rows, and the text of the others by row; None if a quote is still open."""
    irregular: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        irregular[row.number - 1] = row.text
        return "skip"

    if head.spaced:  # Arrow sees a quote only right after the delimiter
        chunk = re.sub(f'(?<={re.escape(head.delimiter)}) +("(?:[^"]|"")*+")', r"\1", chunk)
    # Arrow accepts a quote that never closes, but then this last row goes missing.
    ending = (
        "\n" * (chunk[-1:] not in "\r\n") + f'"{_END}"' + head.delimiter * (len(head.names) - 1)
    )
    content, keys = (chunk + ending).encode(), [str(place) for place in range(len(head.names))]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(content),
        pyarrow.csv.ReadOptions(column_names=keys, use_threads=False, block_size=len(content) + 1),
        pyarrow.csv.ParseOptions(
            delimiter=head.delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string()), check_utf8=False),
    )
    if not len(table) or table[0][-1].as_py() != _END:
        return None
    return table[:-1].rename_columns(head.names), irregular


def _line_numbers(table: pa.Table, irregular: dict[int, str], first: int, quoted: bool) -> Array:
    """The line that each row starts on, regular or not, and that of the next chunk."""
    heights = np.ones(len(table) + len(irregular), np.int64)
    if quoted:
        regular = np.delete(np.arange(len(heights)), list(irregular))
        for column in table.columns:
            heights[regular] += pc.count_substring(column, "\n").to_numpy()
        for row, text in irregular.items():
            heights[row] += text.count("\n")
    return first + np.concatenate([[0], np.cumsum(heights)])


def _settle_irregular(cells: Cells, by_line: dict[int, str], is_last: bool) -> Cells:
    """Rows of the wrong width: empty ones and footnotes are left out, and others refused."""
    width, notes = cells.table.num_columns, []
    for line, text in by_line.items():
        row = _records(io.StringIO(text, newline="").readlines(), cells.delimiter)[0][0]
        if not any(cell.strip() for cell in row):
            continue
        if is_last and (cells.lines < line).all() and layout.is_footnote(row, width):
            notes.append(layout.footer_note(line, row))
            continue
        raise ValueError(
            f"Line {line:,} has {counted(len(row), 'cell')} where the header has {width}: "
            f"{text[:60]!r}. Correct the line, or give --delimiter or --header-line."
        )
    return replace(cells, notes=cells.notes + notes)


def read_delimited(text: TextIO, reading: Reading) -> Iterator[Cells]:
    head = _read_head(text, reading)
    first_line, notes = head.n_lines + 1, head.notes
    chunk, is_last = head.rest + text.read(CHUNK) + _read_line(text), False
    while not is_last:
        following = text.read(CHUNK) + _read_line(text)
        is_last = not following
        if (parsed := _parse(chunk, head)) is None:
            if is_last or len(chunk) > 8 * CHUNK:
                line = first_line + _unclosed_quote(chunk, head.delimiter)
                raise ValueError(f"A quote on line {line:,} is never closed. Correct the line.")
            chunk += following
            continue
        table, irregular = parsed
        lines = _line_numbers(table, irregular, first_line, '"' in chunk)
        cells = Cells(table, np.delete(lines[:-1], list(irregular)), False, head.delimiter, notes)
        by_line = {int(lines[row]): text for row, text in irregular.items()}
        cells = _settle_irregular(layout.drop_empty_rows(cells), by_line, is_last)
        yield layout.drop_footers(cells) if is_last else cells
        chunk, first_line, notes = following, int(lines[-1]), []


def _unclosed_quote(chunk: str, delimiter: str) -> int:
    """How many lines come before the row whose quote stays open."""
    _, ends = _records(io.StringIO(chunk[:CHUNK], newline="").readlines(), delimiter)
    return [0, *ends][-2]

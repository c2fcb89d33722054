"""CSV and other delimited text, a chunk at a time."""

import csv
import io
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from prunus.common import bounds
from prunus.common.arrays import Array
from prunus.common.messages import InputError, counted
from prunus.data.files import footer, header
from prunus.data.files.cells import Cells, Reading
from prunus.data.frames import check_size
from prunus.data.text.dates import Dates

CHUNK = 32 * 2**20  # characters
_DELIMITERS = "\t;|,"  # the first wins a tie, since a comma may be a decimal mark
_SURELY_ROWS, _MOST_EXAMINED = 10, 20  # lines of one cell that look like rows; and such cells
_LONG_LINE = 1000  # characters, for which a line of the head counts as one more
_END = "end of chunk"
_QUOTED = r'"(?:[^"]|"")*+"'
_SPARE_SPACES = r"(?<![^\r\n ]) +| +(?![^\r\n])"


def _read_line(text: TextIO) -> str:
    line = text.readline(bounds.MAX_LINE + 1)
    bounds.refuse_above(bounds.MAX_LINE, len(line), "Characters in a line", "Is this a table?")
    return line


def _records(lines: list[str], delimiter: str) -> tuple[list[list[str]], list[int]]:
    """Parse lines into rows, and return those with the number of the line that each ends on."""
    csv.field_size_limit(max(csv.field_size_limit(), CHUNK))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ")
    rows, ends = [], []
    for row in reader:
        rows.append(row)
        ends.append(reader.line_num)
    return rows, ends


def _squeezed(text: str) -> str:
    """Reduce each run of spaces outside quotes to one, and drop those at both ends of a line."""
    return re.sub(f"({_QUOTED})|{_SPARE_SPACES}", r"\1", text)


def _is_parted_by_spaces(lines: list[str]) -> bool:
    """Say whether spaces separate columns, rather than words within names, dates or addresses."""
    body = [_squeezed(line).rstrip() for line in lines if line.strip()][1:]
    rows = _records(body, " ")[0]
    width, n_rows = header.usual_width(rows)
    if width < 2 or n_rows < 0.9 * len(rows) or all(Dates.of(pa.array(body)).fits):
        return False
    cells = [cell for row in rows for cell in row]
    n_quoted = sum(line.count('"') for line in body) // 2
    are_values = sum(map(header.is_value, cells)) + n_quoted > len(rows)
    return are_values or (width > 3 and n_rows == len(rows) > 10)


def _find_delimiter(lines: list[str]) -> str:
    """Return the delimiter that gives the most rows the same width."""

    def merit(delimiter: str) -> tuple[int, int]:
        width, n_rows = header.usual_width(_records(lines, delimiter)[0])
        return (n_rows, width) if width > 1 else (0, delimiter == ",")

    best = max(_DELIMITERS, key=merit)
    return " " if not merit(best)[0] and _is_parted_by_spaces(lines) else best


def _are_aligned(lines: list[str]) -> bool:
    """Say whether runs of spaces pad the columns. If not, two spaces in a row enclose a blank."""
    as_typed, squeezed = (_records(x, " ")[0] for x in (lines, list(map(_squeezed, lines))))
    is_as_even = header.usual_width(squeezed)[1] >= header.usual_width(as_typed)[1]
    return is_as_even and squeezed != as_typed


@dataclass(frozen=True)
class _Head:
    names: list[str]
    delimiter: str
    spaced: bool  # a space follows each delimiter, or runs of spaces are the delimiter
    n_lines: int  # before the data
    rest: str  # the text that was read beyond those lines
    notes: list[str]
    other_names: dict[str, str]


def _first_lines(text: TextIO, n_above: int) -> list[str]:
    lines: list[str] = []
    size = n_filled = 0
    while n_filled < header.HEAD_ROWS and size < bounds.MAX_LINE and (line := _read_line(text)):
        lines.append(line if lines else line.removeprefix("\ufeff"))
        size += len(line)
        if len(lines) > n_above and (filled := line.strip(_DELIMITERS + ' "\r\n')):
            n_filled += min(len(filled) // _LONG_LINE + 1, 10)
    if lines and lines[0].count("\0") > 1:
        raise InputError(
            "This is not text in that encoding. If it is UTF-16, give encoding='utf-16'."
        )
    return lines


def _read_head(text: TextIO, reading: Reading) -> _Head:
    above, delimiter = (reading.header_line or 1) - 1, reading.separator
    lines = _first_lines(text, above)
    if lines and (declared := re.fullmatch(r'"?sep=([\t !#-~])"?[,;\s]*', lines[0])):
        delimiter, lines[0] = delimiter or declared[1], "\n"
    delimiter = delimiter or _find_delimiter(lines[above:])
    aligned = delimiter == " " and _are_aligned(lines[above:])
    rows, ends = _records([_squeezed(x) if aligned else x for x in lines[above:]], delimiter)
    ends = [above + end for end in ends]
    found = header.find_header(rows, ends, reading)
    n_lines = ends[found.start - 1] if found.start else above
    names, notes = _fit_names(found.names, rows[found.start :])
    last = lines[max(n_lines, 1) - 1]
    spaced = aligned if delimiter == " " else last.count(f"{delimiter} ") >= len(names) - 1 > 0
    rest = "".join(lines[n_lines:])
    return _Head(names, delimiter, spaced, n_lines, rest, found.notes + notes, found.other_names)


def _fit_names(names: list[str], body: list[list[str]]) -> tuple[list[str], list[str]]:
    """Fit the names to the rows' width if the difference has a plain cause; return notes too."""
    check_size(0, len(names))
    names, width = list(names), header.usual_width(body)[0]
    while len(names) > width > 0 and not names[-1].strip():
        names.pop()
    if not any(cell.strip() for row in body for cell in row[len(names) :]):
        return names + [""] * (width - len(names)), []  # separators at the end of each row
    firsts = [row[0] for row in body if len(row) == width]
    is_whole = len(firsts) >= sum(map(bool, body)) - 1  # the last may have been cut short
    if width == len(names) + 1 > 2 and is_whole and len(set(firsts)) == len(firsts) > 2:
        note = "The first column has no name, so it is taken as row names, as R writes them."
        return ["", *names], [note]
    return names, []


def _parse(chunk: str, head: _Head) -> tuple[pa.Table, dict[int, str]] | None:
    """Return a chunk's regular rows, and the others' text by row, or None if a quote stays open."""
    irregular: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        irregular[row.number - 1] = row.text
        return "skip"

    if head.spaced and head.delimiter == " ":
        chunk = _squeezed(chunk)
    elif head.spaced:  # Arrow sees a quote only right after the delimiter
        chunk = re.sub(f"(?<={re.escape(head.delimiter)}) +({_QUOTED})", r"\1", chunk)
    if chunk[-1:] not in "\r\n":
        chunk += "\n"
    # Arrow accepts a quote that never closes, but then this last row goes missing.
    ending = f'"{_END}"' + head.delimiter * (len(head.names) - 1)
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
    """Return the line on which each row starts, regular or not, and then the next chunk's line."""
    heights = np.ones(len(table) + len(irregular), np.int64)
    if quoted:
        regular = np.delete(np.arange(len(heights)), list(irregular))
        for column in table.columns:
            heights[regular] += pc.count_substring(column, "\n").to_numpy()
        for row, text in irregular.items():
            heights[row] += text.count("\n")
    return first + np.concatenate([[0], np.cumsum(heights)])


def _n_rows_within(row: list[str], ordinary: list[str], delimiter: str) -> int:
    """Count a row's further lines that look like an `ordinary` row, if most of them do."""
    lines = [x.split(delimiter) for x in delimiter.join(row).split("\n")[1:] if x.strip("\r")]
    values = [place for place, cell in enumerate(ordinary) if header.is_value(cell)]
    n_alike = sum(
        len(line) == len(row)
        and all(header.is_value(line[x]) or header.is_blank(line[x]) for x in values)
        for line in lines
    )
    return n_alike if 2 * n_alike > len(lines) else 0


def _swallowed_rows(cells: Cells, heights: Array, may_refuse: bool) -> list[str]:
    """Refuse two stray quotes that enclose whole rows, or return a notice if that is unsure."""
    columns, is_tall = cells.table.columns, heights > 1
    if len(columns) == 1 or not is_tall.any() or is_tall.all():
        return []

    def cells_of(row: int) -> list[str]:
        return [column[row].as_py() for column in columns]

    ordinary = cells_of(int(is_tall.argmin()))
    tallest = np.argsort(-heights, kind="stable")[: min(is_tall.sum(), _MOST_EXAMINED)]
    counts = np.array([_n_rows_within(cells_of(x), ordinary, cells.delimiter) for x in tallest])
    # Where cells often have line breaks, lines of mere text will look like rows by chance.
    has_values = any(map(header.is_value, ordinary))
    is_chance = counts.min() == 0 or (len(tallest) == _MOST_EXAMINED and not has_values)
    if is_chance and counts.max() < _SURELY_ROWS:
        return []
    row = tallest[counts.argmax()]
    what = (
        f"A quote on line {cells.lines[row]:,} is closed only on line "
        f"{cells.lines[row] + heights[row] - 1:,}, which joins lines that look like rows."
    )
    if may_refuse and (counts.sum() > 1 if has_values else counts.max() >= _SURELY_ROWS):
        raise InputError(
            f"{what} Remove the stray quotes; or, if that is one cell, confirm it with delimiter="
            f"{cells.delimiter!r}."
        )
    return [what]


def _settle_irregular(cells: Cells, by_line: dict[int, str], is_last: bool) -> Cells:
    """Leave out rows of the wrong width if they are empty or footnotes, and refuse the others."""
    width, notes = cells.table.num_columns, []
    for line, text in by_line.items():
        records = _records(io.StringIO(text, newline="").readlines(), cells.delimiter)[0]
        row = [cell for record in records for cell in record]
        if not any(cell.strip() for cell in row):
            continue
        if is_last and (cells.lines < line).all() and footer.is_footnote(row, width):
            notes.append(footer.footer_note(line, row))
            continue
        raise InputError(
            f"Line {line:,} has {counted(len(row), 'cell')} where the header has {width}: "
            f"{text[:60]!r}. Correct the line, or give delimiter= or header_line."
        )
    return replace(cells, notes=cells.notes + notes)


def read_delimited(text: TextIO, reading: Reading) -> Iterator[Cells]:
    head = _read_head(text, reading)
    first_line, notes = head.n_lines + 1, head.notes
    chunk, is_last = head.rest + text.read(CHUNK) + _read_line(text), False
    while not is_last:
        with ThreadPoolExecutor(1) as pool:  # Arrow parses one chunk while the next is read
            parsing = pool.submit(_parse, chunk, head)
            following = text.read(CHUNK) + _read_line(text)
        is_last = not following
        if (parsed := parsing.result()) is None:
            if is_last or len(chunk) > 8 * CHUNK:
                line = first_line + _unclosed_quote(chunk, head.delimiter)
                raise InputError(f"A quote on line {line:,} is never closed. Correct the line.")
            chunk += following
            continue
        table, irregular = parsed
        lines = _line_numbers(table, irregular, first_line, '"' in chunk)
        cells = Cells(table, np.delete(lines[:-1], list(irregular)), False, head.delimiter, notes)
        heights = np.delete(np.diff(lines), list(irregular))
        cells = replace(cells, notes=notes + _swallowed_rows(cells, heights, not reading.delimiter))
        by_line = {int(lines[row]): text for row, text in irregular.items()}
        cells = _settle_irregular(footer.drop_empty_rows(cells), by_line, is_last)
        yield replace(cells, ends_loosely=is_last, other_names=head.other_names)
        chunk, first_line, notes = following, int(lines[-1]), []


def _unclosed_quote(chunk: str, delimiter: str) -> int:
    """Count the lines before the row whose quote is never closed."""
    _, ends = _records(io.StringIO(chunk[:CHUNK], newline="").readlines(), delimiter)
    return [0, *ends][-2]

"""Where a table starts, among titles, empty rows and further rows of names or units."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise, zip_longest

from prunus.common.messages import InputError
from prunus.data.files import subheaders
from prunus.data.files.cells import Reading, tidy_names
from prunus.data.text.numbers import BLANK_WORDS

HEAD_ROWS = 300  # the header is looked for among this many rows that are not empty
_VALUE = re.compile(r"[-+(]?[$€£¥]? ?[-.,]?\d[-+\d.,:/ '\xa0\u202feET]*[%)$€£Z]?")
_PLAIN_NUMBER = re.compile(r"[-+]?\d{0,20}\.?\d{1,20}([eE][-+]?\d\d?)?", re.ASCII)
_DASHES = re.compile(r"[-–—=_]+")
_THOUSANDS = re.compile(r"[$€£¥] ?'?000")
_YEARS = range(1900, 2101)
_ENOUGH_COLUMNS = 100

Row = Sequence[str]


def filled(row: Row) -> list[str]:
    return list(filter(None, map(str.strip, row)))


def is_filled(row: Row) -> bool:
    return any(map(str.strip, row))


def is_value(cell: str) -> bool:
    """Say whether a cell looks like a number, a date or a time."""
    return bool(_VALUE.fullmatch(cell.strip()))


def is_blank(cell: str) -> bool:
    return cell.strip().casefold() in BLANK_WORDS


def usual_width(rows: Sequence[Row]) -> tuple[int, int]:
    """Return the commonest row width (the greater, on a tie), and how many rows have it."""
    widths = Counter(len(row) for row in rows if is_filled(row))
    return max(widths.items(), key=lambda item: (item[1], item[0]), default=(0, 0))


def _numeric_columns(rows: Sequence[Row]) -> list[int]:
    """List the first columns that mostly hold values. More would tell nothing new."""
    columns = enumerate(zip_longest(*rows, fillvalue=""))
    found = (place for place, cells in columns if sum(map(is_value, cells)) > len(rows) / 2)
    return list(islice(found, _ENOUGH_COLUMNS))


def _column(rows: Sequence[Row], place: int) -> list[str]:
    return [row[place].strip() for row in rows if place < len(row)]


def _candidates(rows: Sequence[Row]) -> list[int]:
    """List the well-filled rows above the data. The first one is listed even if it is data."""
    body = rows[len(rows) // 2 :]
    n_used = sum(len(filled(x)) >= len(body) / 10 for x in zip_longest(*body, fillvalue=""))
    numeric = _numeric_columns(body)

    def is_wordy(row: Row) -> bool:
        """Say whether a row has words where the data has numbers."""
        cells = [row[place] for place in numeric if place < len(row) and not is_blank(row[place])]
        return sum(not is_value(cell) for cell in cells) >= max(len(cells) / 2, 1)

    candidates: list[int] = []
    for index, row in enumerate(rows):
        indexed = len(row) > 1 and not row[0].strip() and bool(row[1].strip())
        lacks_row_name = len(row) + 1 == len(body[0]) == n_used and len(filled(row)) == len(row) > 1
        if len(filled(row)) + indexed + lacks_row_name > 0.6 * n_used:
            if candidates and not is_wordy(row):
                break
            candidates.append(index)
    return candidates or [0]


def _are_labels(numbers: list[float]) -> bool:
    """Say whether numbers could be column names: years, or a count such as 0, 1, 2."""
    fewest = 2 if numbers[:1] == [0] else 3
    is_count = len(numbers) >= fewest and all(b == a + 1 for a, b in pairwise(numbers))
    return is_count or (bool(numbers) and all(number in _YEARS for number in numbers))


def _is_like_its_column(cell: str, column: list[str]) -> bool:
    numbers = [float(other) for other in column if _PLAIN_NUMBER.fullmatch(other)]
    if len(numbers) <= sum(map(is_value, column)) / 2:  # dates, or numbers with separators
        return True
    low, high = min(numbers), max(numbers)
    reach = max(high - low, abs(high), abs(low))
    return bool(_PLAIN_NUMBER.fullmatch(cell)) and low - reach <= float(cell) <= high + reach


def _is_data(row: Row, body: Sequence[Row]) -> bool:
    """Say whether the row that would be the header is like the rows under it."""
    row = [cell.strip() for cell in row]
    # Files that were joined end to end repeat their header.
    names = filled(row)
    body = [other for other in body if filled(other) != names]
    numeric = [x for x in _numeric_columns(body) if x < len(row) and not is_blank(row[x])]
    if not body or not all(is_value(row[place]) for place in numeric):
        return False
    words = [x for x, cell in enumerate(row) if not is_blank(cell) and not is_value(cell)]
    recurring = sum(row[place] in _column(body, place) for place in words)
    if recurring > len(words) / 2 and (numeric or recurring > 2):
        return True
    numbers = [float(row[place]) for place in numeric if _PLAIN_NUMBER.fullmatch(row[place])]
    alike = sum(_is_like_its_column(row[place], _column(body, place)) for place in numeric)
    return alike > len(numeric) / 2 and not (len(numbers) == len(numeric) and _are_labels(numbers))


def _holds_units(row: Row, body: Sequence[Row], reading: Reading) -> bool:
    """Say whether the row under the header holds units: only new words, some above numbers."""
    cells = {cell for cell in filled(row) if not _DASHES.fullmatch(cell)}
    if not cells:  # in a table of one column, a single dash is a blank
        return len(row) > 1 or not is_blank(row[0])
    if not body or not cells.isdisjoint([*reading.blanks, *reading.known_words]):
        return False
    said = [(place, cell.strip()) for place, cell in enumerate(row) if cell.strip() in cells]
    said = [(place, cell) for place, cell in said if not is_blank(cell)]
    is_figure = (is_value(cell) and not _THOUSANDS.fullmatch(cell) for _, cell in said)
    if any(is_figure) or any(cell in _column(body, place) for place, cell in said):
        return False
    below = ([cell for cell in _column(body, x) if not is_blank(cell)] for x, _ in said)
    are_numbers = [sum(map(is_value, cells)) > len(cells) / 2 for cells in below if cells]
    return len(row) > 1 and sum(are_numbers) > (not all(are_numbers))


def _could_be_names(row: Row) -> bool:
    values = dict.fromkeys(cell for cell in filled(row) if is_value(cell))
    numbers = [float(cell) for cell in values if _PLAIN_NUMBER.fullmatch(cell)]
    return not values or (len(numbers) == len(values) and _are_labels(numbers))


def _recurs(row: Row, body: Sequence[Row]) -> bool:
    """Say whether most words of a row come again in their columns, as those of data do."""
    words = {x: cell.strip() for x, cell in enumerate(row) if cell.strip() and not is_value(cell)}
    return sum(word in _column(body, place) for place, word in words.items()) > len(words) / 2


def _upper_of_two(rows: Sequence[Row], best: int) -> int | None:
    """Return the upper row of a header that has two, near the `best` single row, if there is one.

    The names depend on those two rows alone, so that every export of a table gets the same.
    """
    for upper in range(max(best - 2, 0), min(best + 1, len(rows) - 1)):
        pair = rows[upper : upper + 2]
        if subheaders.is_from_survey_tool(*pair):
            return upper
        is_near = upper >= best - 1 and len(filled(pair[0])) > 1
        has_groups = is_near and subheaders.names_groups(*pair) and all(map(_could_be_names, pair))
        if has_groups and not _recurs(pair[1], rows[upper + 2 :]):
            return upper
    return None


def _under_header(names: Row, rows: Sequence[Row], n_passed: int, reading: Reading) -> str:
    """Say what the first of the rows is if it belongs to the header, of which `n_passed` did."""
    if not rows or n_passed > 1:
        return ""
    if subheaders.is_from_survey_tool(names, rows[0]):
        return "a further row of the header"
    return "a row of units" if _holds_units(rows[0], rows[1:], reading) else ""


def _renamed(row: Row, names: Row) -> dict[str, str]:
    """Map the names that one row would give, unless it repeats them, to those that were given."""
    counts = Counter(alone := tidy_names(row))
    pairs = zip(alone, tidy_names(names), strict=False)
    return {old: new for old, new in pairs if old != new and counts[old] == 1}


def _shown(row: Row) -> str:
    return repr(", ".join(filled(row))[:50])


@dataclass(frozen=True)
class Header:
    names: list[str]
    start: int  # the data's first row
    notes: list[str]
    # Where two rows were joined: by its name on one line, which a model may know, a column's name.
    other_names: dict[str, str] = field(default_factory=dict)


def find_header(rows: Sequence[Row], lines: Sequence[int], reading: Reading) -> Header:
    """Find the header: of the well-filled rows above the data, the one with the most names.

    `lines` numbers the rows, which start at the `header_line` if there is one.
    """
    occupied = [index for index, row in enumerate(rows) if is_filled(row)]
    if reading.header_line and occupied[:1] != [0]:
        raise InputError(f"Line {reading.header_line} is empty, so it cannot be the header.")
    if not occupied:
        raise InputError("The file is empty.")
    full = [rows[index] for index in occupied]
    candidates = [0] if reading.header_line else _candidates(full)
    if reading.no_header:
        names = [f"column{number + 1}" for number in range(usual_width(full[candidates[0] :])[0])]
        with_values = (i for i in range(candidates[0]) if any(map(is_value, full[i])))
        first = next(with_values, candidates[0])
        note = f"The table starts on line {lines[occupied[first]]}; the text above it is left out."
        return Header(names, occupied[first], [note] if first else [])

    best = max(candidates, key=lambda i: len({x for x in filled(full[i]) if not is_value(x)}))
    lines = [lines[index] for index in occupied]
    upper = None if reading.header_line else _upper_of_two(full, best)
    if upper is None and not reading.header_line and _is_data(full[best], full[best + 1 :]):
        raise InputError(
            f"The file seems to have no header: line {lines[best]} looks like data "
            f"({_shown(full[best])}). Give no_header=True to name the columns column1, column2 "
            f"and so on; or header_line={lines[best]}, if those are their names."
        )
    first = last = best if upper is None else upper
    names = list(full[first]) if upper is None else subheaders.joined(*full[upper : upper + 2])
    notes = (
        [f"The header is on line {lines[first]}; the text above it is left out."] if first else []
    )
    if filled(names) != filled(full[first]):
        last += 1
        notes.append(
            f"Joined the names on lines {lines[first]} and {lines[last]}; "
            f"header_line={lines[first]} takes those of one line alone."
        )
    while what := _under_header(full[first], full[last + 1 :], last - first, reading):
        last += 1
        notes.append(f"Left out line {lines[last]}, {what}: {_shown(full[last])}.")
    other_names = _renamed(full[first], names) | _renamed(full[best], names)
    return Header(names, occupied[last] + 1, notes, other_names)

"""JSON Lines: an object on each line."""

import json
import math
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prunus.common.messages import InputError, listed
from prunus.data.files.cells import Cells, Reading
from prunus.data.frames import check_size
from prunus.data.text.spellings import find_names
from prunus.model.schema import Schema

_OBJECT = msgspec.json.Decoder(dict[str, Any])


def _json_text(value: Any) -> str:
    if value is None or value != value:  # Python writes NaN, though JSON has none
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _json_object(line: str, number: int, path: Path) -> dict[str, Any]:
    try:
        return _OBJECT.decode(line)
    except (msgspec.DecodeError, ValueError, RecursionError):  # `json` also takes Python's NaN
        where = f"Line {number:,} of {path.name}"
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where} is not a JSON object: {getattr(error, 'msg', error)}.") from None
    if not isinstance(record, dict):
        raise InputError(f"{where} is JSON, but no object. Write one row's object on each line.")
    return record


def _json_texts(values: Sequence[Any]) -> pa.Array:
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {str}:
        return pa.array(values, pa.string()).fill_null("")
    if kinds <= {bool, int, float} and math.inf not in values and -math.inf not in values:
        written = pa.array([msgspec.json.encode(values)[1:-1]], pa.string())
        return pc.replace_substring(pc.split_pattern(written, ",").flatten(), "null", "")
    return pa.array(map(_json_text, values), pa.string(), size=len(values))


def read_json_lines(path: Path, reading: Reading) -> Cells:
    lines = path.read_text(reading.text_encoding).removeprefix("\ufeff").split("\n")
    is_row = list(map(bool, map(str.strip, lines)))
    records = [
        _json_object(line, place + 1, path) if is_row[place] else {}
        for place, line in enumerate(lines)
    ]
    if not (names := list(dict.fromkeys(chain.from_iterable(records)))):
        raise InputError("The file is empty.")
    check_size(len(records), len(names))
    columns = [[record.get(name) for record in records] for name in names]
    cells = Cells.of_values(names, columns, 1, _json_texts)
    return replace(cells.keep(np.array(is_row)), omits_blanks=True)


def with_absent_keys(cells: Cells, schema: Schema) -> Cells:
    """Add as blanks the columns that no line has, if training had blanks in them too."""
    absent = [
        x.name for x in schema.columns if x.has_blanks and not find_names(x.name, cells.names)
    ]
    strangers = [name for name in cells.names if not find_names(name, schema.names)]
    # A key that is only misspelt must still be refused.
    absent = [name for name in absent if not get_close_matches(name, strangers, cutoff=0.8)]
    if not absent or len(strangers) == len(cells.names):
        return cells
    table, stored = cells.table, cells.stored_numbers
    for name in absent:
        table = table.append_column(name, pa.repeat("", len(table)))
    note = f"No line has {listed(absent)}, which is read as blank."
    stored = None if stored is None else np.pad(stored, ((0, 0), (0, len(absent))))
    return replace(cells, table=table, stored_numbers=stored, notes=[*cells.notes, note])

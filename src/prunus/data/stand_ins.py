"""Values that stand in for a blank, such as -200 or "Unrated"."""

import contextlib
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace as amend

from prunus.common.arrays import Array
from prunus.common.formats import label_text
from prunus.data.frames import Frame, factorize, table_of
from prunus.data.text.clock import Clock, time_of_day
from prunus.data.text.dates import Dates
from prunus.data.text.spellings import PADDING, clean

_NINES = re.compile(r"-?9+[6-9]")


def stand_in_texts(given: Any) -> tuple[str, ...]:
    """Return what the user gave as `blanks`, as texts."""
    values = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return tuple(
        dict.fromkeys(filter(None, (clean(label_text(x)) for x in values if x is not None)))
    )


def numbers_among(texts: Iterable[str]) -> list[float]:
    numbers = []
    for text in texts:
        with contextlib.suppress(ValueError):
            numbers.append(float(text))
    return [number for number in numbers if np.isfinite(number)]


def as_stored(numbers: list[float]) -> list[float]:
    """Return the numbers, and each fraction as a column of single precision would hold it."""
    with np.errstate(over="ignore"):
        return list(dict.fromkeys([*numbers, *(float(np.float32(x)) for x in numbers if x % 1)]))


def as_cast(text: str) -> list[str]:
    """Return a code as a program may write it: a whole number has .0 in a column of floats."""
    return [text, f"{text}.0"] if text.lstrip("-").isdigit() else [text]


def is_nines(number: float) -> bool:
    """Say whether a number is written as the usual stand-ins are: 99, 998 or 99999."""
    return bool(_NINES.fullmatch(label_text(float(number))))


def _is_among(value: Any, stand_ins: Collection[str]) -> bool:
    if isinstance(value, Decimal | float):
        return float(value) in numbers_among(stand_ins)
    return clean(label_text(value)) in stand_ins


def _as_typed_too(texts: tuple[str, ...]) -> list[str]:
    """Return the texts, and each date or time among them as a column of that type shows it."""
    given, more = pa.array(texts, pa.string()), list[str]()
    readings, clock = Dates.of(given).readings, Clock.of(given)
    for first, second in zip(readings["dmy"], readings["mdy"], strict=True):
        if len(moments := {pd.Timestamp(x) for x in (first, second) if not np.isnat(x)}) == 1:
            moment = str(moments.pop())
            more += moment, moment.removesuffix(" 00:00:00")
    more += (str(time_of_day(int(x))) for x in clock.microseconds[clock.is_time])
    return [*texts, *more]


def blanked(values: pd.Series, stand_ins: Collection[str]) -> pd.Series:
    """Return the values, with a blank for each stand-in."""
    if not stand_ins:
        return values
    if values.dtype.kind in "fiu":
        found: Array = values.isin(as_stored(numbers_among(stand_ins))).to_numpy()
    else:
        codes, distinct = factorize(str(values.name), values)
        found = np.array([*(_is_among(x, stand_ins) for x in distinct), False])[codes]
    if not found.any():
        return values
    if isinstance(values.dtype, pd.CategoricalDtype):
        return values.cat.remove_categories(values[found].unique())
    return values.mask(found)


def with_columns(frame: Frame, changed: Mapping[int, Any]) -> Frame:
    """Return the table with other values, as Series or Arrow arrays, at some positions."""
    if not changed:
        return frame
    if not isinstance(cells := frame.cells, pa.Table):
        columns = {x: changed.get(x, frame.column(x)) for x in range(len(frame.names))}
        return replace(frame, cells=table_of(columns, len(frame)).set_axis(frame.names, axis=1))
    arrays = [changed.get(place, column) for place, column in enumerate(cells.columns)]
    arrays = [pa.array(x) if isinstance(x, pd.Series) else x for x in arrays]
    return replace(frame, cells=pa.table(arrays, names=cells.column_names))


def without_stand_ins(frame: Frame, stand_ins: Mapping[int, Collection[str]]) -> Frame:
    """Return the table with blanks for the stand-ins, which are given by position."""
    changed = {}
    for position, given in stand_ins.items():
        if not (texts := [way for text in given for way in as_cast(text)]):
            continue
        cells = frame.cells[position] if isinstance(frame.cells, pa.Table) else None
        if cells is not None and cells.type == pa.string():
            found = pc.is_in(pc.utf8_trim(cells, PADDING), pa.array(texts))
            changed[position] = pc.if_else(found, "", cells)
        elif (kept := blanked(values := frame.column(position), texts)) is not values:
            changed[position] = kept
    return with_columns(frame, changed)


def with_declared_blanks(frame: Frame, blanks: tuple[str, ...]) -> Frame:
    """Return the table without the user's stand-ins in any column, and with a record of them."""
    if not blanks:
        return frame
    blanks = tuple(_as_typed_too(blanks))
    settled = amend(frame.settled, blanks=tuple(dict.fromkeys([*frame.settled.blanks, *blanks])))
    emptied = without_stand_ins(frame, dict.fromkeys(range(len(frame.names)), blanks))
    return replace(emptied, settled=settled)

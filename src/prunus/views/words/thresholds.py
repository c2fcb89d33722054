"""A column's thresholds and levels, as its values were written."""

import math
import re
from datetime import date, datetime, timedelta

from prunus.common.formats import exact, printable
from prunus.common.messages import counted
from prunus.data.text import clock
from prunus.data.text.months import ISO, PATTERNS, QUARTERS
from prunus.data.text.numbers import CURRENCIES
from prunus.model.schema import DAY, HOUR, MINUTE, SECOND, Column

_AMBIGUOUS = re.compile(r"^$|^\s|\s$|, | or | and |\*$|^(blank|new)$|^(not|neither|none of) | nor ")


def level(label: object) -> str:
    """Format a level, in quotes if it could be mistaken for part of the sentence around it."""
    text = printable(label)
    return f'"{text}"' if _AMBIGUOUS.search(text) else text


def moment(microseconds: float) -> datetime:
    return datetime(1970, 1, 1) + timedelta(microseconds=int(microseconds))


def _clock(microseconds: int, with_seconds: bool, width: int = 2) -> str:
    minutes, rest = divmod(microseconds, MINUTE)
    seconds = f":{rest / SECOND:09.6f}".rstrip("0").removesuffix(".")
    return f"{minutes // 60:0{width}}:{minutes % 60:02}{seconds if rest or with_seconds else ''}"


def _time_of_day(microseconds: int, spelling: str) -> str:
    if spelling != clock.HALF_DAYS:
        return _clock(microseconds, False)
    is_afternoon, half_day = microseconds >= DAY // 2, DAY // 2
    return f"{_clock((microseconds - HOUR) % half_day + HOUR, False, 1)} {'AP'[is_afternoon]}M"


def _duration(microseconds: int, spelling: str) -> str:
    if microseconds < 0:
        return f"-{_duration(-microseconds, spelling)}"
    if spelling == clock.WORDS:
        (hours, rest), seconds = divmod(microseconds, HOUR), microseconds % MINUTE / SECOND
        parts = zip((hours, rest // MINUTE, seconds), "hms", strict=True)
        return " ".join(f"{amount:.15g}{letter}" for amount, letter in parts if amount) or "0m"
    if spelling in (clock.HOURS, clock.HOURS_AND_SECONDS) or microseconds < DAY:
        return _clock(microseconds, spelling != clock.HOURS, 1)
    days, rest = divmod(microseconds, DAY)
    return counted(days, "day") + (f" {_clock(rest, True, 1)}" if rest else "")


def month(number: float) -> date:
    """Return the first day of an encoded month."""
    years, months = divmod(math.floor(number), 12)
    return date(1970 + years, months + 1, 1)


def unit_of(column: Column) -> str:
    """Return the unit that views show. A plain $300 or 12% reads as the bare number does."""
    is_sign = (column.unit or "") in f"{CURRENCIES}%"
    return "" if is_sign and not column.abbreviated else printable(column.unit or "")


def _amount(column: Column, value: float) -> str:
    if not (unit := unit_of(column)):
        return exact(value)
    return (
        f"{'-' if value < 0 else ''}{unit}{exact(abs(value))}"
        if unit in CURRENCIES
        else f"{exact(value)} {unit}"
    )


def threshold(column: Column, value: float) -> str:
    """Format a value of an ordered column in the spelling that the training table had."""
    if column.kind == "number":
        return _amount(column, value)
    if column.kind == "month" and column.spelling in QUARTERS:
        start = month(value)
        return start.strftime(column.spelling.replace("%q", str((start.month + 2) // 3)))
    if column.kind == "month":
        return month(value).strftime(column.spelling if column.spelling in PATTERNS else ISO)
    if column.kind == "time":
        return _time_of_day(int(value), column.spelling)
    if column.kind == "duration":
        return _duration(int(value), column.spelling)
    if column.kind == "date":
        return moment(value).date().isoformat()
    return moment(value).isoformat(" ") + (" UTC" if column.utc else "")

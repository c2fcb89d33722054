"""A column's thresholds and levels, as its values were written."""

import math
import re
from datetime import date, datetime, timedelta

from prunus.common.formats import exact, printable
from prunus.common.messages import counted
from prunus.data.text import clock
from prunus.data.text.months import ISO, PATTERNS
from prunus.model.schema import DAY, HOUR, MINUTE, SECOND, Column

_AMBIGUOUS = re.compile(r"^$|^\s|\s$|, | or | and |\*$|^(blank|new)$|^not ")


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
    if spelling in (clock.HOURS, clock.HOURS_AND_SECONDS) or microseconds < DAY:
        return _clock(microseconds, spelling != clock.HOURS, 1)
    days, rest = divmod(microseconds, DAY)
    return counted(days, "day") + (f" {_clock(rest, True, 1)}" if rest else "")


def month(number: float) -> date:
    """Return the first day of an encoded month."""
    years, months = divmod(math.floor(number), 12)
    return date(1970 + years, months + 1, 1)


def threshold(column: Column, value: float) -> str:
    """Format a value of an ordered column in the spelling that the training table had."""
    if column.kind == "number":
        return exact(value)
    if column.kind == "month":
        return month(value).strftime(column.spelling if column.spelling in PATTERNS else ISO)
    if column.kind == "time":
        return _time_of_day(int(value), column.spelling)
    if column.kind == "duration":
        return _duration(int(value), column.spelling)
    if column.kind == "date":
        return moment(value).date().isoformat()
    return moment(value).isoformat(" ") + (" UTC" if column.utc else "")

"""Numbers, dates and labels as people write them."""

import math
import re
from datetime import date, datetime, timedelta
from decimal import Decimal

from prunus.data.text import clock
from prunus.data.text.months import ISO, PATTERNS
from prunus.messages import counted
from prunus.model.schema import DAY, HOUR, MINUTE, SECOND, Column, label_text

_HARMLESS = "\xa0\u202f\u3000\u200c\u200d"  # spaces, and the joiners of Persian and emoji
_AMBIGUOUS = re.compile(r"^$|^\s|\s$|, | or | and |\*$|^(blank|new)$|^not ")


def printable(text: object) -> str:
    """Text with its line breaks and control characters spelt out."""
    return "".join(
        c if c.isprintable() or c in _HARMLESS else repr(c)[1:-1] for c in label_text(text)
    )


def level(label: object) -> str:
    """A category, in quotes if it could be mistaken for part of the sentence around it."""
    text = printable(label)
    return f'"{text}"' if _AMBIGUOUS.search(text) else text


def exact(number: float) -> str:
    """Every digit, and no more."""
    if number and not 1e-7 <= abs(number) < 1e16:
        return repr(number)
    return format(Decimal(repr(number)).normalize(), ",f" if abs(number) >= 10_000 else "f")


def rounded(number: float, spread: float, decimals: int | None = None) -> str:
    """An estimate, to the third digit of the spread that it is compared across."""
    if math.isnan(number):
        return "?"
    if decimals is None:
        decimals = 2 - math.floor(math.log10(spread or abs(number) or 1))
    number = round(float(number), decimals) + 0.0
    return (
        f"{number:,.{max(decimals, 0)}f}" if decimals < 10 and abs(number) < 1e16 else repr(number)
    )


def percent(share: float, decimals: int = 0) -> str:
    """Never 0% or 100% for what is not."""
    step = 10.0**-decimals
    if 1e-9 < 100 * share < step / 2:
        return f"<{step:g}%"
    if 100 - step / 2 <= 100 * share < 100 - 1e-9:
        return f">{100 - step:g}%"
    return f"{round(100 * share, decimals) + 0.0:.{decimals}f}%"


def moment(microseconds: float) -> datetime:
    return datetime(1970, 1, 1) + timedelta(microseconds=int(microseconds))


def _clock(microseconds: int, with_seconds: bool, width: int = 2) -> str:
    minutes, rest = divmod(microseconds, MINUTE)
    seconds = f":{rest / SECOND:09.6f}".rstrip("0").removesuffix(".") * bool(rest or with_seconds)
    return f"{minutes // 60:0{width}}:{minutes % 60:02}{seconds}"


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
    return counted(days, "day") + f" {_clock(rest, True, 1)}" * bool(rest)


def month(number: float) -> date:
    """The first day of an encoded month."""
    years, months = divmod(math.floor(number), 12)
    return date(1970 + years, months + 1, 1)


def threshold(column: Column, value: float) -> str:
    """A value of an ordered column, in the spelling that the training table had."""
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
    return moment(value).isoformat(" ") + " UTC" * column.utc


def joined(items: list[str], conjunction: str) -> str:
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}" if items[1:] else "".join(items)

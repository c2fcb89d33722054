"""Numbers and labels as people write them."""

import math
import re
import shlex
import sys
from collections.abc import Iterable, Sequence
from decimal import Decimal

import numpy as np

_HARMLESS = "\xa0\u202f\u3000\u200c\u200d"  # spaces, and the joiners of Persian and emoji


def label_text(label: object) -> str:
    """Return the text by which a label is matched and shown: 7, 7.0 and "7" are one label."""
    if isinstance(label, float | np.floating) and float(label).is_integer():
        return str(int(label))
    if isinstance(label, bytes):  # as some writers of Parquet leave their text
        return label.decode(errors="backslashreplace")
    return str(label)


def shell_word(path: str) -> str:
    """Return a path as it must be typed in this system's shell."""
    if sys.platform == "win32":  # Command Prompt takes single quotes for part of the name
        return path if re.fullmatch(r"[\w.:/\\-]+", path) else f'"{path}"'
    return shlex.quote(path)


def printable(text: object) -> str:
    """Return text with its line breaks and control characters spelt out."""
    if (shown := label_text(text)).isprintable():
        return shown
    return "".join(c if c.isprintable() or c in _HARMLESS else repr(c)[1:-1] for c in shown)


def exact(number: float) -> str:
    """Format a number with just the digits that are needed to read it back exactly."""
    if number and not 1e-7 <= abs(number) < 1e16:
        return repr(number)
    return format(Decimal(repr(number)).normalize(), ",f" if abs(number) >= 10_000 else "f")


def rounded(number: float, spread: float, decimals: int | None = None) -> str:
    """Format an estimate to `decimals`, or to the third digit of the spread among its peers."""
    if math.isnan(number):
        return "?"
    if decimals is None:
        decimals = 2 - math.floor(math.log10(spread or abs(number) or 1))
    number = round(float(number), decimals) + 0.0
    is_short = decimals < 10 and abs(number) < 1e16
    return f"{number:,.{max(decimals, 0)}f}" if is_short else repr(number)


def significant(number: float) -> str:
    """Format a number to three significant digits."""
    return exact(float(f"{number:.3g}"))


def percent(share: float, decimals: int = 0) -> str:
    """Format a share as a percentage, without ever rounding it to 0% or 100%."""
    if math.isnan(share):
        return "?"
    step = 10.0**-decimals
    if 1e-9 < 100 * share < step / 2:
        return f"<{step:g}%"
    if 100 - step / 2 <= 100 * share < 100 - 1e-9:
        return f">{100 - step:g}%"
    return f"{round(100 * share, decimals) + 0.0:.{decimals}f}%"


def shortened(label: str, others: Iterable[str], most: int) -> str:
    """Cut a long label at its end or else its middle, unless it would then read like another."""
    if len(label) <= most:
        return label
    rivals = [other for other in others if other != label]
    for kept in (most - 1, most // 3):
        start, end = label[:kept], label[len(label) - (most - 1 - kept) :]
        if not any(other.startswith(start) and other.endswith(end) for other in rivals):
            return f"{start}…{end}"
    return label


def joined(items: list[str], conjunction: str) -> str:
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}" if items[1:] else "".join(items)


def names(labels: Sequence[object], most: int = 12) -> str:
    more = f" and {len(labels) - most:,} more" if len(labels) > most else ""
    return ", ".join(map(printable, labels[:most])) + more

"""The values of a column at which its adjustments together add more than they usually do."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from prunus.common.arrays import Array
from prunus.model.adjustments import Adjustment, Slope
from prunus.model.schema import Column
from prunus.views.conditions import Range


def excess(effects: Sequence[Adjustment], cells: Array) -> Array:
    """Return what the effects add to each encoded cell, less what they add on average."""
    total = np.zeros(len(cells))
    for x in effects:
        total += x.amount * x.term.values(cells) - x.amount * x.mean
    return total


def _corners(effects: Sequence[Adjustment]) -> list[float]:
    """Return the values between which the sum of the effects is a straight line."""
    terms = (effect.term for effect in effects)
    ends = ((x.low, x.high) if isinstance(x, Slope) else (x.threshold,) for x in terms)
    return sorted({end for pair in ends for end in pair if end is not None})


def _round_numbers_around(column: Column, value: float, span: float) -> tuple[float, float]:
    """Return the thresholds that a value is just over, and up to."""
    digits = 0 if column.whole else 2 - math.floor(math.log10(span))
    below = round(math.floor(value * 10.0**digits) / 10.0**digits, digits)
    return below, below if column.whole else round(below + 10.0**-digits, digits)


def _stretches(column: Column, effects: Sequence[Adjustment]) -> Iterator[tuple[float, float]]:
    """Yield the adverse part of each straight piece, in rising order."""
    corners = _corners(effects)
    for low, high in pairwise([-math.inf, *corners, math.inf]):
        first, last = excess(effects, np.nextafter([low, high], [high, low])).tolist()
        if first > 0 and last > 0:
            yield low, high
        elif first > 0 or last > 0:
            crossing = low + (high - low) * first / (first - last)
            over, up_to = _round_numbers_around(column, crossing, corners[-1] - corners[0])
            yield (low, min(up_to, high)) if first > 0 else (max(over, low), high)


def adverse_values(column: Column, effects: Sequence[Adjustment]) -> list[Range]:
    """Return the adverse ranges of a number or a date, in rising order."""
    ranges: list[tuple[float, float]] = []
    for low, high in _stretches(column, effects):
        ranges.append((ranges.pop()[0] if ranges and low <= ranges[-1][1] else low, high))
    return [Range(column, False, low, high) for low, high in ranges]

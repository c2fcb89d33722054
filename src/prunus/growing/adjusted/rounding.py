"""Starts, amounts and limits as short decimals. Prediction uses these very numbers."""

import math

import numpy as np
from msgspec.structs import replace as amend

from prunus.common.arrays import Array
from prunus.model.adjustments import Slope
from prunus.tasks.scales import Scale

# What one `per` of a slope should add at least, as a factor's log and in units; and at most.
_LEAST_LOG, _LEAST_AMOUNT, _MOST_LOG = 0.02, 0.001, 3.0


def to_digits(number: float, count: int) -> float:
    return float(f"{number:.{count}g}")


def short_amount(score: float, scale: Scale) -> float:
    """Return a score as an amount of three digits. A factor near 1 needs one or two more."""
    amount = float(scale.amounts(np.array(score)))
    if not (scale.multiplies and 0.9 < amount < 2 and amount != 1):
        return to_digits(amount, 3)
    return round(amount, max(3, 1 - math.floor(math.log10(abs(amount - 1)))))


def short_starts(scores: Array, scale: Scale, deviation: float) -> Array:
    """Return scores as starts: factors of four digits, or to a thousandth of the deviation."""
    starts = scale.amounts(scores).tolist()
    if scale.multiplies or not deviation:
        return np.array([to_digits(start, 4) for start in starts])
    digits = 3 - math.floor(math.log10(2 * deviation))
    return np.array([round(start, digits) + 0.0 for start in starts])


def in_round_units(slope: Slope, score: float, scale: Scale) -> tuple[Slope, float]:
    """Return a slope for each 1, or for the power of ten that reads best, with its score."""
    span, rate = slope.high - slope.low, score / slope.per
    power = min(0, math.floor(math.log10(2 * span)))
    least = _LEAST_LOG if scale.multiplies else _LEAST_AMOUNT
    while abs(rate) * 10.0**power < least and 10.0 ** (power + 1) <= span:
        power += 1
    while scale.multiplies and abs(rate) * 10.0**power > _MOST_LOG:
        power -= 1
    per = float(f"1e{power}") * (-1 if slope.centre == slope.high else 1)
    return amend(slope, per=per), rate * per


def outwards(low: float, high: float) -> tuple[float, float]:
    """Round a span outwards to two digits of its width. An end does not change its sign."""
    digits = 1 - math.floor(math.log10(high - low or abs(high) or 1))
    step, below, above = 10.0**-digits, round(low, digits), round(high, digits)
    below = below if below <= low else round(below - step, digits)
    above = above if above >= high else round(above + step, digits)
    return below + 0.0, above + 0.0

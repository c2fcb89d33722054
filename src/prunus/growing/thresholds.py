"""Thresholds that people can read. Prediction uses these very numbers."""

import numpy as np

from prunus.common.arrays import Array
from prunus.common.messages import InputError
from prunus.model.schema import DAY, HOUR, MINUTE, SECOND, Column, Schema

_POWERS = np.array([float(10**exponent) for exponent in range(309)])
_DECIMALS = 6
_CLOCK = (DAY, HOUR, MINUTE, SECOND, 1000, 1)


def shortest_decimals(low: Array, high: Array) -> Array:
    """Return the number with the fewest digits in the middle half of each gap."""
    middle, reach = low / 2 + high / 2, high / 4 - low / 4
    exponent = np.ceil(np.log10(2 * reach + 1e-300)).astype(np.int64)
    chosen = middle
    for coarseness in (-1, 0):  # a step of a tenth of the reach always lands inside
        power = exponent + coarseness
        up, down = _POWERS[np.clip(-power, 0, 308)], _POWERS[np.clip(power, 0, 308)]
        rounded = np.rint(middle * up / down) * down / up
        chosen = np.where(np.abs(rounded - middle) <= reach, rounded, chosen)
    return chosen


def _roundest_moments(low: Array, high: Array, finest: Array) -> Array:
    middle, reach = low / 2 + high / 2, high / 4 - low / 4
    chosen = np.floor(middle / finest) * finest
    for step in reversed(_CLOCK):
        rounded = np.rint(middle / step) * step
        chosen = np.where((np.abs(rounded - middle) <= reach) & (step >= finest), rounded, chosen)
    return chosen


def _finest_step(column: Column) -> int:
    """Return a column's finest step in microseconds, or 0 if it does not count those."""
    steps = {"date": DAY, "datetime": 1, "time": column.step, "duration": column.step}
    return steps.get(column.kind, 0)


def midpoints(low: Array, high: Array) -> Array:
    """Return the middle of each gap, as the thresholds of a tree that nobody reads.

    A value at the very middle goes right, as in rpart's folds.
    """
    with np.errstate(invalid="ignore"):
        chosen = np.fmax(np.nextafter(low / 2 + high / 2, -np.inf), low)
    return np.where(np.isnan(high), np.inf, chosen)


def _sklearn_midpoints(low: Array, high: Array) -> Array:
    """Return the middle of each gap, so that a value just on it goes as in scikit-learn.

    Between short decimals the midpoint is short too, and later rows may lie just on it.

    scikit-learn works in float32, whose rounding decides where those go, so that is followed.
    """
    middle = low / 2 + high / 2
    pending = np.flatnonzero((low.round(_DECIMALS) == low) & (high.round(_DECIMALS) == high))
    for decimals in range(_DECIMALS + 1):
        ends = low[pending], high[pending]
        fits = (ends[0].round(decimals) == ends[0]) & (ends[1].round(decimals) == ends[1])
        found, pending = pending[fits], pending[~fits]
        short = middle[found].round(decimals + 1)
        below, at, above = np.array([low[found], short, high[found]], np.float32).astype(float)
        goes_right = (short.round(decimals) == short) & (at > below / 2 + above / 2)
        # Just under it, by a step that float32 can still see.
        digits = np.maximum(6 - np.ceil(np.log10(np.abs(short) + 1e-9)), decimals + 1)
        middle[found] = np.where(goes_right, (np.rint(short * 10**digits) - 1) / 10**digits, short)
    return middle


def readable_thresholds(
    schema: Schema, positions: Array, low: Array, high: Array, shortened: bool = True
) -> Array:
    """Return a threshold t with low <= t < high for each split; infinity where `high` is NaN.

    Unless they are `shortened`, numbers are cut at scikit-learn's midpoints.
    """
    is_number = schema.traits(positions, lambda x: x.kind == "number") > 0
    whole = schema.traits(positions, lambda x: x.whole or x.kind == "month") > 0
    step = schema.traits(positions, _finest_step)
    with np.errstate(all="ignore"):
        # Next to an infinity, work with a finite neighbour in its place.
        finite_high = np.where(np.isfinite(high), high, np.where(np.isfinite(low), low, 0.0))
        below = np.nextafter(finite_high - 1, -np.inf)
        finite_low = np.where(np.isfinite(low), low, np.floor(below + 0.5))
        chosen = (shortest_decimals if shortened else _sklearn_midpoints)(finite_low, finite_high)
        whole &= (~is_number | shortened) & (np.floor(chosen) >= finite_low)  # or one was imputed
        chosen = np.where(whole, np.floor(chosen), chosen)
        if step.any():
            chosen = np.where(step > 0, _roundest_moments(finite_low, finite_high, step), chosen)
        lowest = np.where(np.isfinite(low), low, below)
        chosen = np.where((low <= chosen) & (chosen < high), chosen, lowest)
        chosen = np.where(np.isnan(high), np.inf, chosen + 0.0)
    if np.isneginf(chosen).any():
        name = schema.columns[positions[np.isneginf(chosen)][0]].name
        raise InputError(
            f"Column {name!r} has both -inf and the lowest float. Replace one of them."
        )
    return chosen

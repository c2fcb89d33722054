"""The chance that a search of pure noise finds a split as strong as a given one.

A split's statistic is on the scale of a standard normal. Chances are natural logarithms, so that
columns can be ranked far beyond the range of a float.
"""

import math

import numpy as np

from prunus.common.arrays import Array
from prunus.model.schema import RARE_ROWS

_LOG_2 = math.log(2)
_LOG_ROOT_2PI = math.log(2 * math.pi) / 2
_NEGLIGIBLE = -30.0  # below this logarithm, 1 - exp(-x) is x
_HEIGHTS = np.linspace(0, 1, 49) ** 3  # the grid of an integral whose mass is mostly at its start


def _log_normal_tail(x: Array | float) -> Array:
    from scipy.special import log_ndtr  # slow to import, and most fits do without

    return np.asarray(log_ndtr(np.negative(x)))


def _central(x: Array) -> Array:
    """Return the chance that a standard normal lies between -x and x."""
    from scipy.special import erf

    return np.asarray(erf(x / math.sqrt(2)))


def _overshoot(x: Array) -> Array:
    """Return Siegmund's nu: the share of a smooth path's crossings that steps of size x show."""
    half, central = x / 2, _central(x / 2)
    density = np.exp(-(half**2) / 2 - _LOG_ROOT_2PI)
    return np.divide(central / x, half * (1 + central) / 2 + density)


def _log_odds(n_left: Array, n_rows: int) -> Array:
    return np.log(n_left / (n_rows - n_left))


def _path_length(n_left: Array, n_rows: int, statistic: float) -> Array:
    """Return what each step between neighbouring cuts adds to the rate of crossings."""
    steps = np.diff(_log_odds(n_left, n_rows))
    return np.multiply(steps, _overshoot(statistic * np.sqrt(steps)))


def log_p_of_cuts(
    statistic: float, blanks_last: Array, blanks_first: Array, n_rows: int, n_blank: int
) -> float:
    """Return the log chance that some cut of an ordered column reaches the statistic.

    The arrays count the rows left of each cut: with the blanks on the right, and on the left.
    """
    height = max(statistic, 1.0)  # below that, the rate of crossings would fall with the height
    length, n_starts = _path_length(blanks_last, n_rows, height).sum(), float(len(blanks_last) > 0)
    if len(blanks_first):
        # Moving a few blanks changes little, so such a cut counts only as far as it is new.
        apart = _log_odds(blanks_first, n_rows) - _log_odds(blanks_first - n_blank, n_rows)
        is_new = _central(height * np.sqrt(np.tanh(apart / 4))) if n_starts else np.ones(len(apart))
        length += _path_length(blanks_first, n_rows, height) @ is_new[1:]
        n_starts += is_new[0]
    log_single = _LOG_2 + float(_log_normal_tail(statistic))
    log_rate = math.log(height * length) - height**2 / 2 - _LOG_ROOT_2PI if length else -math.inf
    if log_single < _NEGLIGIBLE:
        return float(np.logaddexp(math.log(n_starts) + log_single, log_rate))
    if log_single > -1e-12:
        return 0.0
    return math.log(-math.expm1(n_starts * math.log1p(-math.exp(log_single)) - math.exp(log_rate)))


def log_p_of_subsets(statistic: float, counts: Array) -> float:
    """Return the log chance that some set of levels reaches the statistic, given their rows.

    That is at most the expected number of sets that reach it, and that moving one level would not
    better; and at most the chance that the chi-square of all the levels does.
    """
    from scipy.special import chdtrc

    n_levels = len(counts)
    if n_levels == 2:
        return min(_LOG_2 + float(_log_normal_tail(statistic)), 0.0)
    heights = np.sqrt(statistic**2 + (2 * n_levels + 40) * _HEIGHTS)
    tails = _log_normal_tail(heights)
    masses = tails[:-1] + np.log(-np.expm1(np.diff(tails)))
    # The mean of a few rows is not normal, so those levels earn no discount.
    sizes, repeats = np.unique(counts[counts >= RARE_ROWS], return_counts=True)
    pulls = np.outer((heights[:-1] + heights[1:]) / 2, np.sqrt(sizes / counts.sum()))
    in_place = _log_normal_tail(-pulls) @ repeats
    log_sets = (n_levels - 1) * _LOG_2 + math.log1p(-(0.5 ** (n_levels - 1)))
    expected = log_sets + _LOG_2 + float(np.logaddexp.reduce(masses + in_place))
    of_all = float(chdtrc(n_levels - 1, statistic**2))
    return min(expected, math.log(of_all) if of_all else 0.0)


def log_p_of_any(log_p: float, n_tests: int) -> float:
    """Return the log chance that any of so many independent tests has so low a p-value (Šidák)."""
    if log_p < _NEGLIGIBLE:
        return log_p + math.log(n_tests)
    if log_p > -1e-12:
        return 0.0
    return math.log(-math.expm1(n_tests * math.log1p(-math.exp(log_p))))

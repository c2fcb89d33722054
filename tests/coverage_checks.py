"""Whether 95% ranges hold the truth often enough, and no more often than they should."""

import numpy as np
from scipy import stats


def assert_covers(ranges, least, too_wide=1.0):
    """`ranges` has the columns low, estimate, high and truth, and a row for each trial.

    The upper bound is the count that exact 95% ranges exceed in one simulation of forty. Ranges
    that are known to exceed it must meet it once they are narrowed by the factor `too_wide`. That
    records the excess, and still fails if it grows, which a bound of 100% could not.
    """
    assert ranges.truth.between(ranges.low, ranges.high).mean() >= least
    most = stats.binom.ppf(0.975, len(ranges), 0.95)
    assert most < len(ranges), "too few trials to tell that a range is too wide"
    low, high = (
        ranges.estimate + (ranges[end] - ranges.estimate) / too_wide for end in ("low", "high")
    )
    assert ranges.truth.between(low, high).sum() <= most


def coin_width(n_flips):
    """The width of the 95% interval of a fair coin's rate, which no other rate's exceeds."""
    return 1.96 / np.sqrt(n_flips)

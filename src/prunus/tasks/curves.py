"""Censored times: the hazard of all rows, Kaplan-Meier curves, and concordance."""

import numpy as np

from prunus.arrays import Array
from prunus.kernels.concordance import weigh_lower

MOST_PIECES = 1000  # of the hazard, as in rpart
MOST_STEPS = 2000  # of a curve; past this, a step is left out where it is under one in so many


def cumulative_hazard(time: Array, event: Array, weight: Array) -> tuple[Array, Array]:
    """Times, and the hazard summed up to each. It is constant from one event to the next."""
    moments = np.unique(time[(event > 0) & (time > 0) & (weight > 0)])
    if len(moments) > MOST_PIECES:
        moments = np.quantile(moments, np.linspace(0, 1, MOST_PIECES + 1))
    ends = np.concatenate([[0.0], moments[:-1], [time[weight > 0].max() or 1.0]])
    pieces, lengths = np.searchsorted(ends[1:-1], time), np.diff(ends)
    leaving, events, inside = (
        np.bincount(pieces, weight * x, len(lengths)) for x in (1.0, event, time - ends[pieces])
    )
    at_risk = inside + lengths * (np.cumsum(leaving[::-1])[::-1] - leaving)
    return ends, np.append(0, np.cumsum(events * lengths / np.where(at_risk > 0, at_risk, 1)))


def kaplan_meier(time: Array, event: Array, weight: Array) -> Array:
    """Two rows: the times of its steps and then of its end, and the share left from each on."""
    times, places = np.unique(time, return_inverse=True)
    leaving, events = np.bincount(places, weight), np.bincount(places, weight * event)
    shares = np.cumprod(np.maximum(1 - events / np.cumsum(leaving[::-1])[::-1], 0))
    is_step = events > 0
    if is_step.sum() > MOST_STEPS:
        is_step = np.diff(np.floor(shares * MOST_STEPS), prepend=MOST_STEPS) < 0
    is_step[-1] = True
    return np.array([times[is_step], shares[is_step]])


def survival_at(curve: Array, times: Array) -> Array:
    """Past its end, a curve keeps its last value."""
    return np.append(1.0, curve[1]).take(np.searchsorted(curve[0], times, side="right"))


def median_time(curve: Array) -> float:
    """The first at which no more than half are left; NaN if that is never seen."""
    return float(next(iter(curve[0, curve[1] <= 0.5 + 1e-12]), np.nan))


def _lower_before(places: Array, ranks: Array, weight: Array) -> Array:
    order, lower = np.argsort(places, kind="stable"), np.empty(len(places))
    in_order = np.empty(len(places))
    weigh_lower(places[order], ranks[order], weight[order], np.zeros(ranks.max() + 1), in_order)
    lower[order] = in_order
    return lower


def discordance(hazards: Array, time: Array, event: Array, weight: Array) -> Array:
    """By row, the weight of the others that the hazards order wrongly against it. A tie is half.

    Two rows compare, as Harrell has it, if one is known to have had its event first.
    """
    places = 2 * np.unique(time, return_inverse=True)[1] + (event == 0)
    ranks = 1 + np.unique(hazards, return_inverse=True)[1]
    as_later = _lower_before(places, ranks, weight * event)
    return np.add(as_later, event * _lower_before(-places, ranks.max() + 1 - ranks, weight))

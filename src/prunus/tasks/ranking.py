"""Ranking rows, or whole groups of them, by the chance of an event."""

import math

import numpy as np

from prunus.common.arrays import Array
from prunus.model.fitted import Ranking
from prunus.tasks.intervals import wilson

RARE = 0.2  # under this rate, never answering the event is hard to beat on accuracy
TOP = 0.1  # the share of the rows for which a verdict gives the lift
_STEPS = np.linspace(0, 1, 101)


def running_totals(estimates: Array, *amounts: Array) -> list[Array]:
    """Return the distinct estimates from the highest down, and each amount's total down to each."""
    distinct, ties = np.unique(-estimates, return_inverse=True)
    return [-distinct, *(np.cumsum(np.bincount(ties, amount)) for amount in amounts)]


def _roc(chances: Array, is_event: Array, weight: Array) -> tuple[Array, Array] | None:
    _, events, others = running_totals(chances, weight * is_event, weight * ~is_event)
    if not (events[-1] and others[-1]):
        return None
    return np.append(0, events / events[-1]), np.append(0, others / others[-1])


def auc(chances: Array, is_event: Array, weight: Array) -> float:
    """Return the area under the ROC curve; NaN if all rows or none are events."""
    curve = _roc(chances, is_event, weight)
    return float(np.trapezoid(*curve)) if curve else math.nan


def ks(chances: Array, is_event: Array, weight: Array) -> float:
    """Return the Kolmogorov-Smirnov distance between the chances of events and of other rows."""
    curve = _roc(chances, is_event, weight)
    return float(np.abs(np.subtract(*curve)).max()) if curve else math.nan


def threshold_within(chances: Array, rows: Array, budget: float) -> float:
    """Return the lowest threshold on the chance that picks at most a `budget` share of the rows.

    Groups of equal chance go together. If even the first is too large, the threshold is infinite.
    """
    distinct, picked = running_totals(chances, rows)
    fitting = distinct[picked <= budget * picked[-1] * (1 + 1e-12)]
    return float(fitting[-1]) if fitting.size else math.inf


def part_in_top(chances: Array, weight: Array) -> Array:
    """Return the part of each row that lies in the `TOP` share of the ranking.

    Rows of equal chance share what room is left.
    """
    distinct, reach = running_totals(chances, weight)
    start = np.append(0, reach[:-1])
    parts = np.clip((TOP * reach[-1] - start) / np.maximum(reach - start, 1e-300), 0, 1)
    return parts.take(np.searchsorted(-distinct, -chances))


def ranking_of(
    chances: Array, is_picked: Array, weight: Array, events: Array, n_rows: float
) -> Ranking | None:
    """Summarise how well chances rank the events; return None if all rows or none are events.

    Each entry is a row or a group, with its `weight` and the weight of its `events`.
    """
    _, reach, found = running_totals(chances, weight, events)
    if not 0 < (rate := float(found[-1] / reach[-1])) < 1:
        return None
    captured = np.interp(_STEPS, np.append(0, reach / reach[-1]), np.append(0, found / found[-1]))
    picked = float(weight[is_picked].sum() / reach[-1]), float(events[is_picked].sum() / found[-1])
    return Ranking(rate, float(rate * n_rows), tuple(captured.round(6).tolist()), picked)


def captured_by(ranking: Ranking, share: float = TOP) -> float:
    """Return the share of all events that lies in this top share of the rows."""
    return float(np.interp(share, np.linspace(0, 1, len(ranking.captured)), ranking.captured))


def captured_interval(ranking: Ranking) -> tuple[float, float]:
    """Return the 95% interval of the share of all events that lies in the `TOP` of the rows."""
    low, high = wilson(captured_by(ranking), ranking.n_events)
    return float(low), min(float(high), TOP / ranking.rate)

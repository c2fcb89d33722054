"""The nested score, and the drift over time that shuffled folds would hide."""

import re
from dataclasses import replace

import numpy as np

from prunus.arrays import Array
from prunus.data.dataset import Fold
from prunus.data.identifiers import nearly_all_distinct
from prunus.diagnostics.evaluation import Evaluation, cross_validate, refit_folds
from prunus.diagnostics.refitting import Refitter
from prunus.model.fitted import Drift, Model
from prunus.model.schema import CALENDAR_KINDS, Column

PAST = (1 / 2, 2 / 3, 5 / 6)  # of the rows: enough that a smaller table is not taken for drift
EVIDENCE = 3.0  # standard errors by which later rows must score worse
LEAST_DROP = 0.05  # in accuracy or R^2
FEWEST_STEPS = 20
_TIME_NAME = re.compile(
    r"(?i)(t|time|timestamp|date|year|yr|quarter|month|week|day|period|step|wave)"
    r"([\W_]?(no|nr|num|number|index))?"
)


def tells_time(column: Column, values: Array) -> bool:
    """Whether it is a date or a counter: named so, or even steps, or rising down the table."""
    if column.kind != "number":
        return column.kind in CALENDAR_KINDS
    if _TIME_NAME.fullmatch(column.name):
        return True
    known = values[np.isfinite(values)]
    steps = np.diff(np.unique(known))
    if len(steps) < FEWEST_STEPS:
        return False
    is_even = np.isclose(steps, np.median(steps)).mean() >= 0.7
    in_order = (np.diff(known) >= 0).all() or (np.diff(known) <= 0).all()
    one_a_row = nearly_all_distinct(len(steps) + 1, len(known))
    return bool((is_even and one_a_row) or (in_order and (is_even or column.whole)))


def _forward_folds(times: Array, live: Array) -> list[Fold]:
    """Each trains on the rows up to a moment, and validates on those up to the next."""
    known = np.sort(times[live & ~np.isnan(times)])
    starts = np.unique(known[(np.array(PAST) * len(known)).astype(np.int64)])
    return [
        (live & (times < start), live & (times >= start) & ~(times >= end))
        for start, end in zip(starts, [*starts[1:], np.nan], strict=True)
        if start > known[0]
    ]


def _find_drift(refitter: Refitter, shuffled: Evaluation) -> Drift | None:
    data, live = refitter.data, refitter.data.weight > 0
    asked = [int(i) for i in data.usable_columns if shuffled.importances[i] > 0]
    clocks = [i for i in asked if tells_time(data.schema.columns[i], data.matrix[live, i])]
    if not clocks:
        return None
    clock = max(clocks, key=lambda index: shuffled.importances[index])
    if not (folds := _forward_folds(data.matrix[:, clock], live)):
        return None
    forward = cross_validate(refitter, folds, refit_folds(refitter, folds, "Scoring on later rows"))
    _, here, there = np.intersect1d(forward.positions, shuffled.positions, return_indices=True)
    if len(here) < 2:
        return None
    later, mixed = forward.scored.take(here), shuffled.scored.take(there)
    drop, luck = mixed.score - later.score, later.standard_error(later.losses - mixed.losses)
    is_worse = drop > max(EVIDENCE * luck, LEAST_DROP) and forward.score < shuffled.score
    return Drift(data.schema.names[clock], forward.score) if is_worse else None


def honest_score(
    refitter: Refitter, folds: list[Fold], refits: list[Model] | None = None
) -> Evaluation:
    result = cross_validate(refitter, folds, refits)
    looks_forward = refitter.data.order is not None
    return result if looks_forward else replace(result, drift=_find_drift(refitter, result))

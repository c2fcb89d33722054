"""Columns that are too good to be true."""

import numpy as np
import pandas as pd

from prunus.common.arrays import Array
from prunus.data.dataset import Dataset
from prunus.tasks.base import Task

SLIPS = 0.005  # of the rows, in which a copy of the target may differ from it
ROUNDING = 0.06  # of the target's spread, by which a copy of it may be off
_FEWEST_ROWS = 20
_GLANCE = 200  # rows that clear nearly every innocent column


def _off_mode(sets: Array, y: Array) -> int:
    """Count the rows whose outcome is not the commonest in their set."""
    cells, counts = np.unique(sets * len(y) + pd.factorize(y)[0], return_counts=True)
    modes = np.maximum.reduceat(counts, np.flatnonzero(np.diff(cells // len(y), prepend=-1)))
    return len(y) - int(modes.sum())


def _is_rounded_copy(y: Array, n_rows: int) -> bool:
    """Say whether a numeric target, sorted by a column, hardly ever steps against its trend.

    `y` has just the rows that the column fills, which must be at least half of `n_rows`.
    """
    if 2 * len(y) < n_rows:
        return False
    back = np.abs(np.diff(y)).sum() - abs(y[-1] - y[0])
    return bool(back < ROUNDING * np.abs(y - np.median(y)).sum())


def _breaks_in_order(steps: Array, task: Task) -> int:
    """Count the target's steps, along a sorted column, that would not occur if that were a copy."""
    if task.target.classes:
        return max(int(np.count_nonzero(steps)) - (task.target.width - 1), 0)
    return int(min((steps < 0).sum(), (steps > 0).sum()))


def _determines(values: Array, y: Array, categorical: bool, task: Task, spare: int) -> bool:
    """Say whether a column determines the outcome.

    It does if each of its few values has one outcome, or the outcome follows the values' order. A
    few rows may break the pattern, if most unusual outcomes still keep it, and `spare` more rows
    may in any case.
    """
    order = np.argsort(values, kind="stable")
    values, y = values[order], y[order]
    if not (task.target.classes or categorical) and _is_rounded_copy(y[~np.isnan(values)], len(y)):
        return True
    sets = np.cumsum(np.append(False, (values[1:] != values[:-1]) & ~np.isnan(values[:-1])))
    allowed = spare + min(SLIPS * len(y), _off_mode(np.zeros_like(sets), y) / 4)
    if _off_mode(sets, y) > allowed:
        return False
    if sets[-1] < len(y) // 4:
        return True
    return not categorical and _breaks_in_order(np.diff(y), task) <= 2 * allowed


def perfect_predictors(data: Dataset) -> list[str]:
    rows = data.rows_of(data.weight > 0)
    if data.units is not None:  # any value that only one unit has repeats that unit's target
        firsts = np.unique(data.units[rows], return_index=True)[1]
        rows = rows[firsts] if len(firsts) >= _FEWEST_ROWS else rows
    if len(rows) < _FEWEST_ROWS or np.ptp(data.y[rows]) == 0:
        return []
    rows = np.random.default_rng(0).permutation(rows)  # or equal values would be in order of `y`
    outcomes = [(task, y) for task, y in data.task.leakable(data.truth) if np.ptp(y[rows])]
    glance = rows[:: max(len(rows) // _GLANCE, 1)]

    def gives_away(values: Array, categorical: bool) -> bool:
        return any(
            _determines(values[glance], y[glance], categorical, task, spare=3)
            and _determines(values[rows], y[rows], categorical, task, spare=0)
            for task, y in outcomes
        )

    return [
        column.name
        for index, column in enumerate(data.schema.columns)
        if not column.left_out and gives_away(data.matrix[:, index], column.kind == "category")
    ]

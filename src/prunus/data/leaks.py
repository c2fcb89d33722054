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


def _off_mode(starts: Array, codes: Array) -> Array:
    """Count, for each column, the rows whose outcome is not the commonest in their set.

    `starts` marks the first row of each set, and `codes` numbers the outcomes.
    """
    n_columns, n_rows = codes.shape
    cells, counts = np.unique(np.cumsum(starts) * n_rows + codes.ravel(), return_counts=True)
    modes = np.maximum.reduceat(counts, np.flatnonzero(np.diff(cells // n_rows, prepend=-1)))
    return n_rows - np.bincount(np.nonzero(starts)[0], modes, n_columns)


def _are_rounded_copies(y: Array, known: Array) -> Array:
    """Say, for each column, whether the target in its order hardly ever steps against its trend.

    Only the rows that a column fills count, and they must be at least half of all.
    """
    columns, last = np.arange(len(y)), known.sum(axis=1) - 1
    back = np.abs(np.diff(y)).sum(axis=1, where=known[:, 1:]) - np.abs(y[columns, last] - y[:, 0])
    medians = np.sort(np.where(known, y, np.inf))[columns, last // 2, None]
    spread = np.abs(y - medians).sum(axis=1, where=known)
    return np.asarray((2 * (last + 1) >= y.shape[1]) & (back < ROUNDING * spread))


def _breaks_in_order(steps: Array, task: Task) -> Array:
    """Count the target's steps, along each sorted column, that a copy of it would not have."""
    if task.target.classes:
        return np.asarray(np.count_nonzero(steps, axis=1) - (task.target.width - 1))
    return np.asarray(np.minimum((steps < 0).sum(axis=1), (steps > 0).sum(axis=1)))


def _determine(values: Array, y: Array, is_ordered: Array, task: Task, spare: int) -> Array:
    """Say, for each row of `values`, whether that column determines the outcome.

    It does if each of its few values has one outcome, or the outcome follows the values' order. A
    few rows may break the pattern, if most unusual outcomes still keep it, and `spare` more rows
    may in any case.
    """
    order, codes = np.argsort(values, kind="stable"), pd.factorize(y)[0]
    allowed = spare + min(SLIPS * len(y), (len(y) - np.bincount(codes).max()) / 4)
    values, starts = np.take_along_axis(values, order, axis=1), np.ones(values.shape, bool)
    known, along = ~np.isnan(values), y[order]
    starts[:, 1:] = (values[:, 1:] != values[:, :-1]) & known[:, :-1]
    are_few = starts.sum(axis=1) <= len(y) // 4
    in_order = is_ordered & (_breaks_in_order(np.diff(along), task) <= 2 * allowed)
    found = (_off_mode(starts, codes[order]) <= allowed) & (are_few | in_order)
    if not task.target.classes:
        found |= is_ordered & _are_rounded_copies(along, known)
    return np.asarray(found)


def perfect_predictors(data: Dataset) -> list[str]:
    rows = data.rows_of(data.weight > 0)
    if data.units is not None:  # any value that only one unit has repeats that unit's target
        firsts = np.unique(data.units[rows], return_index=True)[1]
        rows = rows[firsts] if len(firsts) >= _FEWEST_ROWS else rows
    if len(rows) < _FEWEST_ROWS or np.ptp(data.y[rows]) == 0:
        return []
    rows = np.random.default_rng(0).permutation(rows)  # or equal values would be in order of `y`
    outcomes = [(task, y) for task, y in data.task.leakable(data.truth) if np.ptp(y[rows])]
    glance, columns = rows[:: max(len(rows) // _GLANCE, 1)], data.schema.columns
    usable = np.flatnonzero([not column.left_out for column in columns])
    is_ordered, found = np.array([column.kind != "category" for column in columns]), set()
    for task, y in outcomes if usable.size else ():
        seen = data.matrix[glance].T[usable]
        for x in usable[_determine(seen, y[glance], is_ordered[usable], task, spare=3)]:
            if _determine(data.matrix[None, rows, x], y[rows], is_ordered[[x]], task, spare=0)[0]:
                found.add(x)
    return [columns[index].name for index in sorted(found)]

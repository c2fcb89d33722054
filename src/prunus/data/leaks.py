"""Columns that are too good to be true."""

import numpy as np

from prunus.arrays import Array
from prunus.data.dataset import Dataset
from prunus.tasks import Task

_FEWEST_ROWS = 20
_GLANCE = 200  # rows that clear nearly every innocent column


def _determines(values: Array, y: Array, categorical: bool, task: Task, most: int) -> bool:
    """Whether each of few values has one outcome, or the outcome follows the values' order."""
    order = np.argsort(values)
    values, y = values[order], y[order]
    same = (values[1:] == values[:-1]) | np.isnan(values[:-1])
    steps = np.diff(y)
    if steps[same].any():
        return False
    return bool((~same).sum() < most) or (not categorical and task.follows_order(steps))


def perfect_predictors(data: Dataset) -> list[str]:
    rows = data.rows_of(data.weight > 0)
    if data.units is not None:  # any value that only one unit has repeats that unit's target
        firsts = np.unique(data.units[rows], return_index=True)[1]
        rows = rows[firsts] if len(firsts) >= _FEWEST_ROWS else rows
    if len(rows) < _FEWEST_ROWS or np.ptp(data.y[rows]) == 0:
        return []
    secrets = [(task, y) for task, y in data.task.secrets(data.truth) if np.ptp(y[rows])]
    glance = rows[:: max(len(rows) // _GLANCE, 1)]
    return [
        column.name
        for index, column in enumerate(data.schema.columns)
        if not column.left_out
        and any(
            all(
                _determines(
                    data.matrix[x, index], y[x], column.kind == "category", task, len(x) // 4
                )
                for x in (glance, rows)
            )
            for task, y in secrets
        )
    ]

"""Settling every `auto`, and matching options to the table's columns."""

from typing import Any

import numpy as np

from prunus.common.arrays import Array
from prunus.common.messages import InputError
from prunus.data.dataset import Dataset
from prunus.growing.noise import measure_noise
from prunus.model.options import Options, is_auto
from prunus.model.schema import RARE_ROWS, Schema
from prunus.pruning.shrinkage import towards_ancestors
from prunus.tasks.base import Task
from prunus.tasks.classes import Classes
from prunus.tasks.plan import Plan

SHRINKAGES = (0.0, 2.0, 5.0, 12.0, 30.0, 80.0)


def make_plan(options: Options, data: Dataset) -> Plan:
    task, search, prune_on = data.task, options.procedure.search, options.procedure.prune_on
    criterion = task.criterion(options)
    rise = task.rise(options) if isinstance(task, Classes) else 1
    many_levels = np.array([x.has_many_levels for x in data.schema.columns]) & (search != "greedy")
    scoring = options.scoring
    return Plan(
        options=options,
        task=task,
        criterion=criterion,
        search=search,
        prune_on=prune_on,
        scoring=task.defaults(options)[1] if is_auto(scoring) else scoring,
        shrinkages=_shrinkages(options, criterion),
        shrink=towards_ancestors,
        directions=_directions(options.monotonic_cst, data.schema, task) * rise,
        seed=seed_of(options.random_state),
        many_levels=many_levels,
        # Beside a single named level, the pool is just the other answer.
        least_pools=np.array([RARE_ROWS if x.levels[1:] else 0 for x in data.schema.columns]),
        noise=measure_noise(data, many_levels),
    )


def _shrinkages(options: Options, criterion: str) -> tuple[float, ...]:
    if not is_auto(options.shrinkage):
        return (float(options.shrinkage),)
    is_plain = options.is_classical or options.sizing.tests_splits or criterion == "absolute_error"
    return (0.0,) if is_plain else SHRINKAGES


def seed_of(random_state: Any) -> int:
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    return int(random_state or 0) % 2**63


def _directions(constraints: Any, schema: Schema, task: Task) -> Array:
    directions = np.zeros(len(schema.columns), np.int64)
    if constraints is None:
        return directions
    if not isinstance(constraints, dict):
        if np.ndim(constraints) != 1 or len(constraints) != len(directions):
            raise InputError(
                f"monotonic_cst needs a value for each of the {len(directions)} columns, "
                "or a dict by column name."
            )
        constraints = dict(enumerate(constraints))
    for name, direction in constraints.items():
        column = schema.columns[schema.position(name)]
        if direction not in (-1, 0, 1):
            raise InputError(f"monotonic_cst for {column.name!r} must be -1, 0 or 1.")
        if direction and column.kind == "category" and not column.ordered:
            raise InputError(f"monotonic_cst cannot apply to {column.name!r}, which has no order.")
        directions[schema.position(name)] = direction
    if directions.any() and task.target.width > 2:
        raise InputError("monotonic_cst needs a number or two classes as the target.")
    return directions


def reweigh(data: Dataset, options: Options) -> Dataset:
    """Apply `class_weight`. A sized tree's weights get mean 1, so their unit does not matter."""
    weight = data.row_weight
    if not 1e-30 < weight.max() < 1e30:
        weight = weight / weight.max()
    if options.class_weight is not None:
        rows, weight = data.rows_of(weight > 0), weight.copy()
        weight[rows] *= data.task.strata.row_factors(options, data.y[rows], weight[rows])
    if options.procedure.ignores_units:
        weight = weight / weight.max()  # equal weights become exactly 1
        weight = weight / weight[data.rows_of(weight > 0)].mean()
    return data.with_row_weight(weight)

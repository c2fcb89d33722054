"""The teacher of guided growth: a small forest and a linear model, blended by held-out skill."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from prunus.arrays import Array
from prunus.data.dataset import Dataset
from prunus.growing import assemble
from prunus.growing.engine import Nodes, grow_records
from prunus.growing.guided.linear import Design, Ridge
from prunus.growing.sorted_columns import sort_columns
from prunus.model.tree import Shape
from prunus.plan import Plan
from prunus.routing import descend
from prunus.workers import Workers

SAMPLED = 0.6  # of the rows or their units, for each tree


def _statistics(data: Dataset, nodes: Nodes, rows: Array, shape: Shape) -> dict[str, Any]:
    leaves = assemble.leaves_in_order(nodes)
    return data.task.statistics(shape.right, leaves, data.y[rows], data.weight[rows])


class Forest:
    """`held_out` has each training row's prediction from the trees that did not see it."""

    def __init__(
        self,
        data: Dataset,
        positions: Array,
        plan: Plan,
        n_trees: int,
        rng: np.random.Generator,
        workers: Workers,
    ) -> None:
        plan = plan.unconstrained(data.task.forest_options(len(positions)))
        units = np.arange(len(data)) if data.units is None else pd.factorize(data.units)[0]
        everything = sort_columns(data.matrix, data.schema, positions, workers)
        self._trees: list[tuple[Shape, Array]] = []
        sums, votes = np.zeros((len(data), data.task.width)), np.zeros((len(data), 1))
        for _ in range(n_trees):
            rows = (rng.permutation(units.max() + 1) < SAMPLED * (units.max() + 1))[units]
            columns = everything.subset(np.flatnonzero(rows), positions)
            splitter = plan.splitter(int(rows.sum()), 0.0, len(positions))
            splitter["seed"] = rng.integers(2**63)
            nodes, levels = grow_records(columns, data.y, data.weight, splitter, plan, workers)
            shape = Shape(
                **assemble.structure(
                    nodes, levels, data.schema, *assemble.flanks(nodes, data.matrix)
                )
            )
            values = data.task.leaf_values(
                nodes["value"], partial(_statistics, data, nodes, columns.origins, shape)
            )
            self._trees.append((shape, values))
            sums[~rows] += values[descend(shape, data.matrix[~rows])]
            votes[~rows] += 1
        self.held_out = np.where(votes > 0, sums / np.maximum(votes, 1), values[0])

    def predict(self, matrix: Array) -> Array:
        total = sum(values[descend(shape, matrix)] for shape, values in self._trees)
        return np.divide(total, len(self._trees))


def _blend(first: Array, second: Array, wanted: Array) -> Array:
    """Least squares on two predictions, with neither coefficient below zero."""
    inputs = np.column_stack([first, second])
    both = np.linalg.lstsq(inputs, wanted)[0]
    if (both >= 0).all():
        return both
    alone = np.diag(np.maximum(wanted @ inputs, 0) / np.maximum((inputs**2).sum(axis=0), 1e-300))
    return alone[np.argmin(((inputs @ alone - wanted[:, None]) ** 2).sum(axis=0))]


class Teacher:
    """The coefficients need not add up to 1, which undoes the forest's pull towards the mean."""

    def __init__(
        self,
        data: Dataset,
        positions: Array,
        plan: Plan,
        n_trees: int,
        rng: np.random.Generator,
        workers: Workers,
    ) -> None:
        outcomes, as_chances = data.task.as_values(data.y), not data.task.is_quantity
        self.design = Design.of(data.matrix, data.schema, positions)
        self._forest = Forest(data, positions, plan, n_trees, rng, workers)
        self._ridge = Ridge(self.design(data.matrix), outcomes, data.weight, as_chances, data.units)
        self._task, self._range = data.task, (outcomes.min(), outcomes.max())
        self._mean = np.average(outcomes, axis=0, weights=data.weight)
        parts = (self._forest.held_out, np.clip(self._ridge.held_out, *self._range), outcomes)
        root = np.sqrt(data.weight)[:, None]
        self._shares = _blend(*(((part - self._mean) * root).ravel() for part in parts))

    def predict(self, matrix: Array) -> Array:
        linear = np.clip(self._ridge.predict(self.design(matrix)), *self._range)
        parts = zip(self._shares, (self._forest.predict(matrix), linear), strict=True)
        values = np.clip(
            self._mean + sum(share * (part - self._mean) for share, part in parts), *self._range
        )
        return self._task.normalised(values)

"""The teacher of guided growth: a small forest and a linear model, blended by held-out skill."""

import math

import numpy as np
import pandas as pd

from prunus.arrays import Array
from prunus.data.dataset import Dataset
from prunus.growing import assemble
from prunus.growing.engine import grow_records
from prunus.growing.linear import Design, Ridge
from prunus.growing.plan import Plan
from prunus.growing.sorted_columns import sort_columns
from prunus.model.tree import Shape
from prunus.options import Options
from prunus.routing import descend
from prunus.workers import Workers

SAMPLED = 0.6  # of the rows or their units, for each tree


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
        # Of few columns the square root is too few to find how two of them act together.
        n_drawn = max(math.isqrt(len(positions)), min(math.ceil(len(positions) / 2), 5))
        options = Options(min_samples_leaf=2, max_features=n_drawn)
        if not data.n_classes:
            options = Options(min_samples_leaf=3, max_features=1 / 3)
        plan = plan.unconstrained(options)
        units = np.arange(len(data)) if data.units is None else pd.factorize(data.units)[0]
        everything = sort_columns(data.matrix, data.schema, positions, workers)
        self._trees: list[tuple[Shape, Array]] = []
        sums, votes = np.zeros((len(data), max(data.n_classes, 1))), np.zeros((len(data), 1))
        for _ in range(n_trees):
            rows = (rng.permutation(units.max() + 1) < SAMPLED * (units.max() + 1))[units]
            columns = everything.subset(np.flatnonzero(rows), positions)
            limits = plan.limits(int(rows.sum()), 0.0, len(positions))
            limits["seed"] = rng.integers(2**63)
            nodes, levels = grow_records(columns, data.y, data.weight, limits, plan, workers)
            shape = Shape(
                **assemble.structure(
                    nodes, levels, data.schema, *assemble.flanks(nodes, data.matrix)
                )
            )
            values = nodes["value"][:, None].copy()
            if data.n_classes:
                origins, leaves = columns.origins, assemble.leaves_in_order(nodes)
                described = assemble.statistics(
                    shape.right, leaves, data.y[origins], data.weight[origins], data.n_classes
                )
                values = described["observed"]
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
        classify = data.n_classes > 0
        outcomes = np.eye(data.n_classes)[data.y.astype(np.int64)] if classify else data.y[:, None]
        self.design = Design.of(data.matrix, data.schema, positions)
        self._forest = Forest(data, positions, plan, n_trees, rng, workers)
        self._ridge = Ridge(self.design(data.matrix), outcomes, data.weight, classify, data.units)
        self._classify, self._range = classify, (outcomes.min(), outcomes.max())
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
        return values / values.sum(axis=1, keepdims=True) if self._classify else values

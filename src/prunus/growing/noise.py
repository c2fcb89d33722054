"""How much independent evidence some rows hold, given their weights and units."""

from dataclasses import replace

import numpy as np
import pandas as pd

from prunus.common.arrays import Array
from prunus.data.dataset import Dataset
from prunus.kernels.tree.sweeps import summed
from prunus.model.tree import Tree
from prunus.tasks.base import Task
from prunus.tasks.plan import Noise
from prunus.tasks.truth import ScoredRows

FEWEST_DRAWS = 50  # independent rows that a table is always worth, however few its groups


def _residuals(data: Dataset, rows: Array, leaves: Array) -> Array:
    """Return each row's distance from the mean of its leaf, in each of the task's `as_numbers`."""
    weight, outcomes = data.weight[rows], data.task.loss.as_numbers(data.y[rows])
    totals = np.bincount(leaves, weight)[leaves]
    residuals = [part - np.bincount(leaves, weight * part)[leaves] / totals for part in outcomes]
    return np.array(residuals)


def _design_effect(errors: Array, units: Array, within: Array) -> float:
    """Return the factor by which a sum's variance grows if a unit's errors go together.

    They go together only among rows with the same code in `within`.
    """
    cells = pd.factorize(units * (within.max() + 1) + within)[0]
    together = sum((np.bincount(cells, part) ** 2).sum() for part in errors)
    return max(float(together / ((errors**2).sum() or 1.0)), 1.0)


def measure_noise(data: Dataset, many_levels: Array) -> Noise:
    by_column, rows = np.ones(len(many_levels)), data.rows_of(data.weight > 0)
    if not len(rows) or (data.units is None and not many_levels.any()):
        return Noise(1.0, by_column, 0.0)
    weight, root = data.weight[rows] / data.weight[rows].mean(), np.zeros(len(rows), np.int64)
    residuals = _residuals(data, rows, root)
    if not (variance := np.mean(weight * (residuals**2).sum(axis=0))):
        return Noise(1.0, by_column, 0.0)
    residuals /= np.sqrt(variance)
    errors, design_effect = weight * residuals, 1.0
    by_column *= max((errors**2).sum() / len(rows), 1.0)
    if data.units is not None:
        units = data.units[rows]
        most = max(len(rows) / FEWEST_DRAWS, 1.0)
        design_effect = min(_design_effect(errors, units, root), most)
        for index in np.flatnonzero(many_levels):
            levels = pd.factorize(data.matrix[rows, index], use_na_sentinel=False)[0]
            by_column[index] *= _design_effect(errors, units, levels)
    # The test of levels allows for the kurtosis of classes by itself.
    kurtosis = 0 if data.task.target.classes else np.mean(errors**4) / np.mean(errors**2) ** 2 - 3
    return Noise(design_effect, by_column, float(kurtosis))


def weighted_sums(tree: Tree, task: Task, rows: ScoredRows) -> list[Array]:
    """Return the sums by leaf that `with_weights` needs. Those of different rows add up."""
    squared_weight = np.bincount(rows.leaves, rows.squared_weight, len(tree))
    return [squared_weight, *task.ranges.weighted_sums(tree, rows)]


def with_weights(tree: Tree, task: Task, by_leaf: list[Array]) -> Tree:
    """Return a weighted tree with the number of equal rows that each node's rows are worth."""
    squared_weight, *sums = (summed(tree.right, part.astype(float)) for part in by_leaf)
    effective = np.clip(tree.weight**2 / np.maximum(squared_weight, 1e-300), 1, tree.n_rows)
    tree = replace(tree, effective_rows=effective)
    return task.ranges.with_weighted_sums(tree, squared_weight, *sums)


def with_design_effect(tree: Tree, design_effect: float) -> Tree:
    if tree.life_table is not None:
        tree = replace(tree, life_table=tree.life_table / design_effect)
    return replace(tree, effective_rows=np.maximum(tree.n_effective / design_effect, 1))


def design_effect_of(data: Dataset, rows: Array, leaves: Array) -> float:
    """Return how many of these rows are worth one independent row, given their leaves."""
    if data.units is None:
        return 1.0
    errors = data.weight[rows] * _residuals(data, rows, leaves)
    return _design_effect(errors, data.units[rows], leaves)


def with_evidence(tree: Tree, cut: Array, data: Dataset, leaves: Array, rows: Array) -> Tree:
    """Return the tree with its nodes' effective rows: fewer where those of one unit err alike."""
    y, weight = data.y[rows], data.weight[rows]
    if data.outcomes is not None:
        tree = data.task.described(tree, leaves, data.truth.take(rows))
    elif np.ptp(weight):
        sums = weighted_sums(tree, data.task, ScoredRows(leaves, y, weight, weight**2))
        tree = with_weights(tree, data.task, sums)
    if data.units is None:
        return tree
    return with_design_effect(tree, design_effect_of(data, rows, tree.under_cut(cut, leaves)))

"""How much independent evidence some rows hold, given their weights and units."""

from dataclasses import replace

import numpy as np
import pandas as pd

from prunus.arrays import Array
from prunus.data.dataset import Dataset
from prunus.growing.assemble import summed
from prunus.growing.plan import Noise
from prunus.model.tree import Tree

FEWEST_DRAWS = 50  # a few large groups differ in level, yet each holds evidence within itself
ROWS_TO_TELL = 20  # how noise goes with weight; with fewer, it is taken not to
MOST_CLASSES = 20  # the commonest stand for all


def _residuals(data: Dataset, rows: Array, leaves: Array) -> Array:
    """Each row's distance from the mean of its leaf: a row of these for each class, or just one."""
    y, weight = data.y[rows], data.weight[rows]
    outcomes = [y]
    if data.n_classes:
        commonest = np.argsort(-np.bincount(y.astype(np.int64)), kind="stable")
        outcomes = [(y == label).astype(float) for label in commonest[:MOST_CLASSES]]
    totals = np.bincount(leaves, weight)[leaves]
    return np.array(
        [part - np.bincount(leaves, weight * part)[leaves] / totals for part in outcomes]
    )


def _design_effect(errors: Array, units: Array, within: Array) -> float:
    """By how much the variance of a sum grows, if a unit's errors within each set go together."""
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
    errors, rows_a_draw = weight * residuals, 1.0
    by_column *= max((errors**2).sum() / len(rows), 1.0)
    if data.units is not None:
        units = data.units[rows]
        most = max(len(rows) / FEWEST_DRAWS, 1.0)
        rows_a_draw = min(_design_effect(errors, units, root), most)
        for index in np.flatnonzero(many_levels):
            levels = pd.factorize(data.matrix[rows, index], use_na_sentinel=False)[0]
            by_column[index] *= _design_effect(errors, units, levels)
    kurtosis = 0.0 if data.n_classes else np.mean(errors**4) / np.mean(errors**2) ** 2 - 3
    return Noise(rows_a_draw, by_column, float(kurtosis))


def leaf_sums(tree: Tree, leaves: Array, y: Array, weight: Array, n_classes: int) -> Array:
    """By node, at the leaves only: the squared weights, and then the rows of each class.

    For a number, the squared weights times the centred y and its square follow instead.
    """
    squares = np.bincount(leaves, weight**2, len(tree))
    if n_classes:
        cells = leaves * n_classes + y.astype(np.int64)
        counts = np.bincount(cells, minlength=len(tree) * n_classes).reshape(len(tree), -1)
        return np.column_stack([squares, counts])
    offsets = y - tree.observed[0, 0]
    moments = (np.bincount(leaves, weight**2 * offsets**power, len(tree)) for power in (1, 2))
    return np.column_stack([squares, *moments])


def with_weights(tree: Tree, at_leaves: Array, n_classes: int) -> Tree:
    """A weighted tree, with what its rows are worth and their plain counts. See `leaf_sums`."""
    squares, *rest = summed(tree.right, at_leaves.copy()).T
    worth = np.clip(tree.weight**2 / np.maximum(squares, 1e-300), 1, tree.n_rows)
    if n_classes:
        return replace(tree, effective_rows=worth, class_rows=np.transpose(rest).astype(np.int64))
    # Light rows may be the noisy ones, as with rates over short times. Many rows can show that.
    offset = tree.observed[:, 0] - tree.observed[0, 0]
    spread = np.maximum(rest[1] - 2 * offset * rest[0] + offset**2 * squares, 0)
    seen = np.divide(
        spread, squares * tree.variance, out=np.ones(len(tree)), where=squares * tree.variance > 0
    )
    ratio = (worth * seen + ROWS_TO_TELL) / (worth + ROWS_TO_TELL)
    return replace(tree, effective_rows=np.maximum(worth / ratio, 1))


def worth_less(tree: Tree, rows_a_draw: float) -> Tree:
    return replace(tree, effective_rows=np.maximum(tree.worth / rows_a_draw, 1))


def with_units(tree: Tree, cut: Array, data: Dataset, rows: Array, leaves: Array) -> Tree:
    """The tree, with its rows worth less where those of one unit err alike in one chosen leaf."""
    if data.units is None:
        return tree
    chosen = np.flatnonzero(tree.reached(cut) & ~cut)
    leaves = np.searchsorted(chosen, leaves, side="right") - 1
    errors = data.weight[rows] * _residuals(data, rows, leaves)
    return worth_less(tree, _design_effect(errors, data.units[rows], leaves))

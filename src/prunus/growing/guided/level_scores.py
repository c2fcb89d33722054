"""Columns of many levels, as a teacher and its student see them: one score a level.

A node holds too few rows of each level to order them. So they are ordered once, by their shrunk
means over all training rows. A row's own score leaves out its fold, so it is as good as a new
row's and no better. A split of the scores is then stored as the plain set of levels that it takes.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from prunus.common.arrays import Array
from prunus.data.dataset import Dataset
from prunus.model.schema import RARE_ROWS
from prunus.model.tree import Tree

FOLDS = 10
PRIOR_ROWS = 10.0  # a level's mean is shrunk as if it had so many more rows, at the overall mean


@dataclass(frozen=True, eq=False)
class LevelScores:
    by_slot: Array  # the rare levels first, then each named level, and last the blank
    is_filled: Array  # by slot: whether training rows had it
    by_row: Array  # from the other folds


def _contrast(y: Array, weight: Array, groups: Array, width: int) -> Array:
    """Return one number for each row, along which the groups differ most among `width` classes."""
    if width <= 2:
        return y
    codes, size = y.astype(np.int64), (groups.max() + 1) * width
    cells = np.bincount(groups * width + codes, weight, size).reshape(-1, width)
    totals = cells.sum(axis=1, keepdims=True)
    excess = (cells - totals * cells.sum(axis=0) / totals.sum()) / np.sqrt(totals + 1)
    contrast = np.linalg.eigh(excess.T @ excess)[1][:, -1]
    return contrast[codes] * np.sign(contrast[np.argmax(np.abs(contrast))])


def score_levels(data: Dataset, rows: Array, position: int, seed: int) -> LevelScores:
    n_slots, codes = len(data.schema.columns[position].levels) + 2, data.matrix[rows, position]
    slots = np.where(np.isnan(codes), n_slots - 1, codes + 1).astype(np.int64)
    counts, weight = np.bincount(slots, minlength=n_slots), data.weight[rows]
    # A few rare rows are no evidence for where new levels belong.
    host = int(np.argmax(counts)) if 0 < counts[0] < RARE_ROWS else 0
    slots[slots == 0] = host
    y = _contrast(data.y[rows], weight, slots, data.task.target.width)
    y = y - np.average(y, weights=weight)
    units = np.arange(len(rows)) if data.units is None else pd.factorize(data.units[rows])[0]
    cells = slots * FOLDS + np.random.default_rng(seed).permutation(units.max() + 1)[units] % FOLDS
    sums = np.bincount(cells, weight * y, n_slots * FOLDS).reshape(-1, FOLDS)
    weights = np.bincount(cells, weight, n_slots * FOLDS).reshape(-1, FOLDS)
    other_sums = (sums.sum(axis=1, keepdims=True) - sums).ravel()[cells]
    other_weights = (weights.sum(axis=1, keepdims=True) - weights).ravel()[cells]
    # Rounded, so that levels with equal means tie whatever the unit of the weights.
    unit = 1e-9 * (np.abs(y).max() or 1.0)
    by_slot = np.rint(sums.sum(axis=1) / (weights.sum(axis=1) + PRIOR_ROWS) / unit)
    # A row takes the nearest score that a level has, so no split divides one large level by fold.
    is_filled = weights.sum(axis=1) > 0
    by_slot[0], is_filled[0] = by_slot[host], is_filled[host]
    steps = np.unique(by_slot[is_filled])
    by_row = other_sums / (other_weights + PRIOR_ROWS) / unit
    nearest = np.searchsorted((steps[1:] + steps[:-1]) / 2, by_row)
    return LevelScores(by_slot, is_filled, steps[nearest])


def as_sets_of_levels(tree: Tree, scores: dict[int, LevelScores]) -> Tree:
    """Return the tree with each split of a column's scores turned into a set of levels."""
    threshold = tree.threshold.copy()
    others_left, blank_left = tree.others_left.copy(), tree.blank_left.copy()
    lists = np.split(tree.levels, tree.level_starts[1:-1])
    for node in np.flatnonzero(np.isin(tree.column, list(scores))):
        scored = scores[int(tree.column[node])]
        left = scored.by_slot <= threshold[node]
        others_left[node] = left[0] if scored.is_filled[0] else others_left[node]
        blank_left[node] = left[-1] if scored.is_filled[-1] else blank_left[node]
        lists[node] = np.flatnonzero(((left != others_left[node]) & scored.is_filled)[1:-1])
        threshold[node] = np.nan
    return replace(
        tree,
        threshold=threshold,
        others_left=others_left,
        blank_left=blank_left,
        level_starts=np.cumsum([0, *map(len, lists)]),
        levels=np.concatenate(lists),
    )

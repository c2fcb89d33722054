"""How a number, or classes, are summed in histograms, and what those sums say of a node."""

from typing import Any

import numpy as np

from prunus.common.arrays import Array
from prunus.model.schema import Target
from prunus.tasks.truth import ScoredRows


def compact_type(target: Target) -> np.dtype[Any]:
    """Return the narrowest type that holds `y`."""
    return np.min_scalar_type(target.width) if target.classes else np.dtype(float)


def histogram_planes(target: Target, weighted: bool) -> tuple[int, int]:
    """Return how many planes of counts and of sums a histogram has."""
    if target.classes:
        return (1, target.width) if weighted else (target.width, 0)
    return 1, 1 + weighted


def from_tallies(target: Target, means: Array, impurity: Array) -> dict[str, Any]:
    """Return the fields of a Tree that the kernels' sums over their weight give."""
    if target.classes:
        return {"observed": np.hstack([1 - means, means]) if target.width == 2 else means}
    return {"observed": means, "variance": impurity[:, None]}


def rows_like(
    target: Target, leaves: Array, means: Array, variance: Array, weight: Array
) -> tuple[Array, Array, Array]:
    """Return the leaves, `y` and weights of a few rows that have these leaves' figures."""
    if target.classes:
        places, codes = np.nonzero(means > 1e-12)
        return leaves[places], codes.astype(float), weight[places] * means[places, codes]
    y = means + np.sqrt(variance)[:, None] * [-1, 1]
    return np.repeat(leaves, 2), y.ravel(), np.repeat(weight / 2, 2)


def merged(target: Target, rows: ScoredRows) -> ScoredRows:
    """Return the same rows with one entry for each leaf and class, if they have classes."""
    if not target.classes:
        return rows
    cells = rows.leaves * target.width + rows.y.astype(np.int64)
    weight = np.bincount(cells, rows.weight).astype(float)
    squares = np.bincount(cells, rows.squared_weight).astype(float)
    leaves, codes = np.divmod(filled := np.flatnonzero(weight), target.width)
    return ScoredRows(leaves, codes.astype(float), weight[filled], squares[filled])

"""Filling blanks by expectation-maximisation under a multivariate normal."""

from collections.abc import Iterator

import numpy as np

from prunus.common.arrays import Array
from prunus.model.fitted import Normal

_RIDGE = 1e-6  # keeps the covariance invertible when columns are constant or copies
_TOLERANCE = 1e-4
_MAX_ROUNDS = 100
_BATCH_CELLS = 2_000_000


def _batches(unknown: Array) -> Iterator[tuple[Array, Array]]:
    """Yield batches of rows with equally many blanks, and the columns of each row's blanks."""
    counts = unknown.sum(axis=1)
    for count in np.unique(counts[counts > 0]):
        rows = np.flatnonzero(counts == count)
        step = max(_BATCH_CELLS // count**2, 1)
        for start in range(0, len(rows), step):
            batch = rows[start : start + step]
            yield batch, np.nonzero(unknown[batch])[1].reshape(len(batch), count)


def _expect(cells: Array, weight: Array, mean: Array, covariance: Array) -> tuple[Array, Array]:
    """Return the cells filled with conditional means, and the summed conditional covariance."""
    unknown, size = ~np.isfinite(cells), len(mean)
    precision = np.linalg.inv(covariance)
    deviations = np.where(unknown, 0.0, cells - mean)
    pull = np.einsum("rc,cd->rd", deviations, precision)  # unlike BLAS, the same for any batch
    doubt = np.zeros(size * size)
    for rows, blanks in _batches(unknown):
        pairs = blanks[:, :, None] * size + blanks[:, None, :]
        spread = np.linalg.inv(precision.ravel()[pairs])
        pulled = pull[rows[:, None], blanks]
        deviations[rows[:, None], blanks] = -np.einsum("rij,rj->ri", spread, pulled)
        weighted = spread * weight[rows, None, None]
        doubt += np.bincount(pairs.ravel(), weighted.ravel(), size * size)
    return deviations + mean, doubt.reshape(size, size)


def fit_normal(matrix: Array, weight: Array, columns: list[int]) -> Normal:
    known = np.ma.masked_invalid(matrix[:, columns])
    centre = np.ma.filled(known.mean(axis=0), 0.0)
    scale = np.ma.filled(known.std(axis=0), 1.0)
    scale[scale == 0] = 1.0
    cells, weight = (matrix[:, columns] - centre) / scale, weight / weight.sum()
    identity = np.eye(len(columns))
    mean, covariance = np.zeros(len(columns)), identity
    for _ in range(_MAX_ROUNDS):
        filled, doubt = _expect(cells, weight, mean, covariance)
        before = np.vstack([mean, covariance])
        mean = weight @ filled
        covariance = ((filled - mean).T * weight) @ (filled - mean) + doubt + _RIDGE * identity
        if np.abs(np.vstack([mean, covariance]) - before).max() < _TOLERANCE:
            break
    return Normal(
        columns=tuple(columns),
        centre=tuple(centre.tolist()),
        scale=tuple(scale.tolist()),
        mean=tuple(mean.tolist()),
        covariance=tuple(map(tuple, covariance.tolist())),
    )


def fill_from_normal(normal: Normal, matrix: Array) -> Array:
    known = matrix[:, normal.columns]
    cells = (known - normal.centre) / normal.scale
    mean, covariance = np.array(normal.mean), np.array(normal.covariance)
    standardised, _ = _expect(cells, np.ones(len(cells)), mean, covariance)
    expected = standardised * normal.scale + normal.centre
    filled = matrix.copy(order="F")
    filled[:, normal.columns] = np.where(np.isnan(known), expected, known)
    return filled

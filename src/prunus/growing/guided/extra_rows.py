"""Synthetic rows for a guided tree to learn from, made of the cells of similar real rows."""

import numpy as np

from prunus.common.arrays import Array

EXTRA_ROWS = 6000
MOST_EXTRA_EACH = 40  # for each real row
NEIGHBOURS = 16
POOL = 1500  # the rows among which neighbours are sought
_ROWS_AT_ONCE = 64  # few enough that their distances fit in the cache


def _neighbours(points: Array) -> Array:
    """Split the points into a few parts, and return each point's nearest in each. One is itself."""
    n_parts = min(NEIGHBOURS, len(points))
    size, points = len(points) // n_parts, points.astype(np.float32)
    # With a last coordinate, one product gives the distances, but for a constant in each row.
    others = np.vstack([-2 * points.T, (points**2).sum(axis=1)])[:, : n_parts * size].copy()
    points = np.column_stack([points, np.ones(len(points), np.float32)])
    nearest = [
        (points[start : start + _ROWS_AT_ONCE] @ others).reshape(-1, n_parts, size).argmin(axis=2)
        for start in range(0, len(points), _ROWS_AT_ONCE)
    ]
    return np.vstack(nearest) + size * np.arange(n_parts)


def draw_synthetic_rows(
    points: Array, n_columns: int, effort: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Draw synthetic rows, and return each row's parent and the source row of each of its cells.

    The real rows come first, and each is its own parent and source. A synthetic row's cell comes
    from its parent, or from one of the parent's neighbours among `points`.
    """
    real, pool = np.arange(len(points)), rng.permutation(len(points))[: POOL * min(effort, 2)]
    nearest = _neighbours(points[pool])
    n_extra = effort * min(EXTRA_ROWS, MOST_EXTRA_EACH * len(points))
    turns, places = np.divmod(np.arange(n_extra), len(pool))
    partners = nearest[places, (turns + places) % nearest.shape[1]]
    parents, others = (np.append(real, pool[x]).astype(np.int32) for x in (places, partners))
    coins = np.frombuffer(rng.bytes(n_columns * len(parents) // 8 + 1), np.uint8)
    swapped = np.unpackbits(coins, count=n_columns * len(parents)).reshape(n_columns, len(parents))
    sources = swapped * (others - parents)
    sources += parents
    return parents, sources

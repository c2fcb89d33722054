"""Extra rows for a student to learn from, made of the cells of real rows that are alike."""

import numpy as np

from prunus.common.arrays import Array

EXTRA_ROWS = 6000
MOST_EXTRA_EACH = 40  # for each real row
NEIGHBOURS = 16
POOL = 1500  # the rows among which neighbours are sought
_ROWS_AT_ONCE = 64  # whose distances fit in the cache


def _neighbours(points: Array) -> Array:
    """For each point, the nearest in each of a few parts of them all. One is itself."""
    n_parts = min(NEIGHBOURS, len(points))
    size, points = len(points) // n_parts, points.astype(np.float32)
    # With a last coordinate, one product gives the distances, but for a constant in each row.
    others = np.vstack([-2 * points.T, (points**2).sum(axis=1)])[:, : n_parts * size].copy()
    points = np.column_stack([points, np.ones(len(points), np.float32)])
    nearest = [
        (points[start : start + _ROWS_AT_ONCE] @ others).reshape(-1, n_parts, size).argmin(axis=2)
        for start in range(0, len(points), _ROWS_AT_ONCE)
    ]
    return np.add(np.vstack(nearest), size * np.arange(n_parts))


def draw_donors(
    points: Array, n_columns: int, effort: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """For the real rows and then the extra ones: each one's parent, and the donor of each cell.

    A cell comes from the parent, or from one of its neighbours among `points`. A real row is its
    own parent and donor.
    """
    real, pool = np.arange(len(points)), rng.permutation(len(points))[: POOL * min(effort, 2)]
    nearest = _neighbours(points[pool])
    n_extra = effort * min(EXTRA_ROWS, MOST_EXTRA_EACH * len(points))
    turns, places = np.divmod(np.arange(n_extra), len(pool))
    partners = nearest[places, (turns + places) % nearest.shape[1]]
    parents, others = (np.append(real, pool[x]).astype(np.int32) for x in (places, partners))
    coins = np.frombuffer(rng.bytes(n_columns * len(parents) // 8 + 1), np.uint8)
    swapped = np.unpackbits(coins, count=n_columns * len(parents)).reshape(n_columns, len(parents))
    donors = swapped * (others - parents)
    donors += parents
    return parents, donors

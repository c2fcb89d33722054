"""Synthetic rows for a guided tree to learn from, made of the cells of similar real rows."""

import numpy as np

from prunus.common.arrays import Array

NEIGHBOURS = 16


def _neighbours(points: Array, n_turns: int) -> Array:
    """Split the points into a few parts, and return each point's nearest in some of those.

    The result has a row for each turn. In its own part a point finds itself.
    """
    n_parts = min(NEIGHBOURS, len(points))
    size = -(-len(points) // n_parts)
    members = np.arange(n_parts * size) % len(points)  # the first few fill up the last part
    parts = points[members].astype(np.float32).reshape(n_parts, size, points.shape[1])
    # With a last coordinate, one product gives the distances, but for a constant in each row.
    others = np.dstack([-2 * parts, (parts**2).sum(axis=2)]).transpose(0, 2, 1).copy()
    parts = np.dstack([parts, np.ones((n_parts, size), np.float32)])
    turns = ((np.arange(n_parts) * 2 + turn) % n_parts for turn in range(min(n_turns, n_parts)))
    nearest = [((parts @ others[x]).argmin(axis=2) + size * x[:, None]).ravel() for x in turns]
    return members[nearest][:, : len(points)]


def draw_synthetic_rows(
    points: Array, n_columns: int, n_extra: int, n_parents: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Draw synthetic rows, and return each row's parent and the source row of each of its cells.

    The real rows come first, and each is its own parent and source. A synthetic row's cell comes
    from its parent, or from one of the parent's neighbours among `points`.
    """
    real, pool = np.arange(len(points)), rng.permutation(len(points))[:n_parents]
    nearest = _neighbours(points[pool], -(-n_extra // len(pool)))
    places, partners = np.resize(np.arange(nearest.shape[1]), n_extra), np.resize(nearest, n_extra)
    parents, others = (np.append(real, pool[x]).astype(np.int32) for x in (places, partners))
    coins = np.frombuffer(rng.bytes(n_columns * len(parents) // 8 + 1), np.uint8)
    swapped = np.unpackbits(coins, count=n_columns * len(parents)).reshape(n_columns, len(parents))
    sources = swapped * (others - parents)
    sources += parents
    return parents, sources

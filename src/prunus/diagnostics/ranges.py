"""95% ranges: of a rate, a mean, a node's estimate and R^2."""

import numpy as np

from prunus.arrays import Array
from prunus.model.fitted import Model

Z = 1.959964  # for 95% intervals
CHOSEN = 1.1  # widens a node's range, since the same rows chose the node and measured it
BORROWED_ROWS = 4  # a node's variance is mixed with its parent's, as if it had so many more rows
UNSEEN_TAIL = 1.5  # where a few rows hold most of the variance, rarer ones were not even drawn
REFITTING = 15.0  # over the rows: the log of how far a refit moves the loss, even with no split


def _student(freedom: Array | float) -> Array:
    from scipy.special import stdtrit

    quantile: Array = stdtrit(freedom, 0.975)
    return quantile


def wilson(rate: Array | float, count: Array | float) -> tuple[Array, Array]:
    """The 95% interval of a rate."""
    centre = (rate + Z**2 / (2 * count)) / (1 + Z**2 / count)
    spread = np.maximum(rate * (1 - rate), 0) / count + Z**2 / (4 * count**2)
    margin = Z * np.sqrt(spread) / (1 + Z**2 / count)
    return np.clip(centre - margin, 0, rate), np.clip(centre + margin, rate, 1)


def mean_interval(mean: Array, variance: Array, count: Array) -> tuple[Array, Array]:
    """The 95% interval of a mean; NaN for a single row."""
    freedom = np.where(count > 1, count - 1, np.nan)
    margin = _student(freedom) * np.sqrt(variance / freedom)
    return mean - margin, mean + margin


def _around_means(model: Model, means: Array) -> tuple[Array, Array]:
    tree, (floor, ceiling) = model.tree, model.target.span or (-np.inf, np.inf)
    worth, freedom = tree.worth, tree.worth + BORROWED_ROWS - 1
    # Many rows that are all alike show that there is no spread, whatever the parent's is.
    borrowed = tree.variance[np.maximum(tree.parent, 0)] * ((tree.variance > 0) | (worth < 10))
    variance = (worth * tree.variance + BORROWED_ROWS * borrowed) / freedom
    margin = CHOSEN * _student(freedom) * np.sqrt(variance / worth)

    def stretched(room: Array) -> Array:
        """A mean near one end of the target's range has its long tail towards the other."""
        wider: Array = margin * (1 + margin / np.maximum(np.maximum(room, margin), 1e-300))
        return wider

    low, high = means - stretched(ceiling - means), means + stretched(means - floor)
    return np.maximum(low, floor), np.minimum(high, ceiling)


def node_ranges(model: Model, estimates: Array, observed: Array) -> tuple[Array, Array]:
    """Where each node's true rate or mean likely lies.

    Shrinkage and a teacher can pull an estimate too far, so the range reaches around what was
    observed too.
    """
    centres = np.array([estimates, observed][: 2 - (model.recipe.criterion == "absolute_error")])
    if model.target.classes:
        lows, highs = wilson(centres, model.tree.worth / CHOSEN**2)
    else:
        lows, highs = _around_means(model, centres)
    return np.minimum(lows.min(axis=0), estimates), np.maximum(highs.max(axis=0), estimates)


def r2_interval(
    losses: Array, squares: Array, offsets: Array, weight: Array
) -> tuple[float, float]:
    """From each unit's sums: of squared errors, of y's squared and plain distance from its mean.

    It is a jackknife of the log of the share left unexplained. Where a few units decide that
    share, it has as few degrees of freedom.
    """
    unexplained = losses.sum() / squares.sum()
    if not unexplained or len(losses) < 2:
        return (1.0, 1.0) if not unexplained else (min(1 - 2 * unexplained, -1.0), 1.0)
    others = np.maximum(weight.sum() - weight, 1e-12 * weight.sum())
    left = np.maximum(losses.sum() - losses, 1e-12 * losses.sum())
    spread = np.maximum(squares.sum() - squares - offsets**2 / others, 1e-12 * squares.sum())
    moves = (np.log(left / spread) - np.log(left / spread).mean()) ** 2
    freedom = np.clip(moves.sum() ** 2 / ((moves**2).sum() or 1.0), 2, max(len(moves) - 1, 2))
    concentration = ((squares / squares.sum()) ** 2).sum()
    margin = np.sqrt(
        _student(freedom) ** 2 * moves.sum()
        + UNSEEN_TAIL**2 * concentration * max(1 - unexplained, 0)
        + (REFITTING / len(losses)) ** 2
    )
    worst = 2 * max(unexplained, 1)  # beyond twice the trivial loss, a figure says no more
    return float(1 - min(unexplained * np.exp(margin), worst)), float(
        1 - unexplained / np.exp(margin)
    )

"""What only the rows can tell of a size with adjustments: its own scores, bands and ranges."""

import numpy as np

from prunus.common.arrays import Array
from prunus.growing.thresholds import shortest_decimals
from prunus.kernels.tree.losses import LOSS
from prunus.model.adjustments import Bands, OwnFigures
from prunus.model.fitted import Model
from prunus.model.tree import LEVELS, Tree
from prunus.pruning.residuals import quantiles_of
from prunus.pruning.trials import row_loss_sums
from prunus.tasks.losses import by_class, node_totals
from prunus.tasks.plan import Plan
from prunus.tasks.scales import Scale
from prunus.tasks.truth import Truth

_TAIL = np.array([0.001, 0.002, 0.005])
_BAND_ENDS = np.concatenate([_TAIL, np.arange(1, 100) / 100, 1 - _TAIL[::-1]])
_APART = 1e-9  # how far chances must differ, for every export to put them in the same band
_BORROWED_ROWS = 20  # a node's spread of errors is mixed with that of all rows, as if so many more


def _bands(chances: Array, truth: Truth, real_weight: Array) -> Bands:
    """Band the rows, with an edge on either side of each whole percent of their weight."""
    order = np.argsort(chances, kind="stable")
    chances, shares = chances[order], np.cumsum(real_weight[order]) / real_weight.sum()
    gaps = np.flatnonzero(np.diff(chances) > _APART * np.minimum(chances[1:], 1))
    nearest = [
        np.searchsorted(shares[gaps], _BAND_ENDS + slack) - (slack > 0) for slack in (-1e-12, 1e-12)
    ]
    chosen = np.unique(np.concatenate(nearest))
    gaps = gaps[chosen[(chosen >= 0) & (chosen < len(gaps))]]
    edges = shortest_decimals(chances[gaps], chances[gaps + 1])
    weights = by_class(
        (len(edges) + 1, 2), np.searchsorted(edges, chances), truth.y[order], truth.weight[order]
    )
    return Bands(tuple(edges.tolist()), tuple(map(tuple, weights.tolist())))


def own_figures(model: Model, plan: Plan, values: Array, truth: Truth, steady: Array) -> OwnFigures:
    """Return how these predictions do on the training rows. Outliers have no `steady` weight."""
    loss, tree = plan.task.loss, model.grown
    mean_loss = float(row_loss_sums(plan, values[None], truth.y, steady)[0, LOSS] / steady.sum())
    if loss.link != "logit":
        losses = np.average(loss.row_losses(values, truth.y), weights=truth.weight)
        return OwnFigures(mean_loss, float(1 - losses / loss.scale(tree)))
    strata = plan.task.strata
    factors = strata.real_totals(tree, model.options)[0] / np.maximum(tree.observed[0], 1e-300)
    real = truth.weight * factors[strata.of(truth.y)]
    score = np.average(plan.task.answers.decisions(values) == truth.y, weights=real)
    return OwnFigures(mean_loss, float(score), _bands(values[:, -1], truth, real))


def errors_of(means: Array, y: Array, scale: Scale) -> Array:
    """Return how far each row lies from its prediction; in percent, as a share of that."""
    return (y - means) / np.maximum(means, 1e-300) if scale.multiplies else y - means


def ranges(
    tree: Tree, leaves: Array, means: Array, truth: Truth, scale: Scale, optimism: float
) -> tuple[Array, Array]:
    """Return each node's spread of errors, and their quantiles in units of that, widened."""
    errors = errors_of(means, truth.y, scale)
    distances = np.abs(errors - np.median(errors))
    distances = np.minimum(distances, np.quantile(distances, 0.99))
    sums, counts = node_totals(tree, leaves, distances), node_totals(tree, leaves)
    spreads = (sums + _BORROWED_ROWS * sums[0] / counts[0]) / (counts + _BORROWED_ROWS)
    if not spreads[0]:
        spreads += 1
    (own,) = quantiles_of(errors / spreads[leaves], truth.weight, np.array([[0, len(means)]]))
    median = own[len(LEVELS) // 2]
    return spreads, median + (optimism + 1e-9) * (own - median)


def spread_to_hold(errors: Array, quantiles: Array) -> float:
    """Return the spread at which the ranges from these quantiles hold their share of the errors.

    That is for a branch that is pruned to one group, whose errors may be of any shape.
    """
    is_tail = (np.abs(np.array(LEVELS) - 0.5) >= 0.25) & (quantiles != 0)
    if not errors.size:
        return 0.0
    return float(np.max(np.quantile(errors, LEVELS)[is_tail] / quantiles[is_tail], initial=0))

"""Other kinds of model, to show what a single tree gives up."""

from dataclasses import replace

import numpy as np

from prunus.common.arrays import Array
from prunus.common.workers import Workers, single_threaded_blas
from prunus.data.dataset import Dataset, Fold
from prunus.diagnostics.refitting import trivial_values
from prunus.growing.forest import Coded, Planter, random_forest
from prunus.growing.linear import Design, Ridge
from prunus.growing.sorted_columns import RankedColumns, sort_columns
from prunus.kernels.forest import Limits

LINEAR, FOREST, BOOSTED = PEERS = "linear model", "random forest", "boosted trees"
TREES = 100
LEARNING_RATE, BOOSTED_DEPTH, BOOSTED_LEAF = 0.06, 6, 8
_LEAST_CURVATURE = 1e-3  # or one confident mistake would set a leaf's step


def _linear(data: Dataset, matrix: Array) -> Array:
    design, loss = Design.of(data.matrix, data.schema, data.usable_columns), data.task.loss
    outcomes = loss.as_values(data.y)
    with single_threaded_blas():
        ridge = Ridge(design(data.matrix), outcomes, data.weight, loss.link == "logit", data.units)
        return ridge.predict(design(matrix))


def _boosted(data: Dataset, coded: Coded, rng: np.random.Generator, workers: Workers) -> Array:
    """Predict by Friedman's stochastic gradient boosting, with Newton steps for classes."""
    from scipy.special import softmax

    (n_columns, n_rows), are_chances = coded.codes.shape, data.task.loss.link == "logit"
    outcomes = data.task.loss.as_values(data.y).T
    start = data.task.loss.mean_values(data.y, data.weight)
    start = np.log(np.maximum(start, 1e-9)) if are_chances else start
    scores, planter = np.repeat(start[:, None], n_rows, axis=1), Planter(data, coded, 1, rng)
    limits = Limits(
        BOOSTED_LEAF, max(n_columns // 3, min(n_columns, 5)), BOOSTED_DEPTH, planter.n_sampled
    )
    for _ in workers.steps(TREES):
        said, curvature = scores[:, : len(data)], np.ones(outcomes.shape)
        if are_chances:
            said = softmax(said, axis=0)
            curvature = np.maximum(said * (1 - said), _LEAST_CURVATURE)
        steps = np.ascontiguousarray(LEARNING_RATE * (outcomes - said) / curvature)
        for slot in range(are_chances and len(scores) == 2, len(scores)):
            sums, weight = scores[slot, :, None], data.weight * curvature[slot]
            planter.add_trees(steps[slot, :, None], weight, limits, planter.further, sums, sums)
    return (softmax(scores, axis=0) if are_chances else scores).T


def peer_values(data: Dataset, fold: Fold, workers: Workers) -> dict[str, Array]:
    """Fit each peer on a fold's training rows, and give its values for the held-out ones."""
    train = data.rows_of(fold[0] & (data.weight > 0))
    held, columns = np.flatnonzero(fold[1]), data.usable_columns
    if np.ptp(data.y[train]) == 0 or not len(columns):
        return dict.fromkeys(PEERS, trivial_values(data, train, len(held)))
    part, rng, rows = data.take(train), np.random.default_rng(0), np.append(train, held)
    part = replace(part, weight=part.weight / part.weight.mean())
    ranked = RankedColumns.of(sort_columns(data.matrix, data.schema, columns, workers, rows))
    coded = Coded.of(ranked, np.broadcast_to(np.arange(len(rows)), ranked.ranks.shape))
    said = {
        LINEAR: _linear(part, data.matrix[held]),
        FOREST: random_forest(part, coded, TREES, rng, workers).values[len(train) :],
        BOOSTED: _boosted(part, coded, rng, workers)[len(train) :],
    }
    return {name: data.task.loss.normalised(data.task.loss.clipped(x)) for name, x in said.items()}

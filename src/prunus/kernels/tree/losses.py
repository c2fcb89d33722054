"""Scoring rows at every node of their path, which scores every size of the tree at once."""

import math

from prunus.common.arrays import Array
from prunus.kernels.compile import inlined, kernel

BRIER, LOG_LOSS, ERROR, COST, SQUARED_ERROR, ABSOLUTE_ERROR, DEVIANCE = range(7)
SCORINGS = {
    "brier": BRIER,
    "log_loss": LOG_LOSS,
    "error": ERROR,
    "cost": COST,
    "squared_error": SQUARED_ERROR,
    "absolute_error": ABSOLUTE_ERROR,
    "poisson_deviance": DEVIANCE,
}
SMALLEST_PROBABILITY, SMALLEST_RATE = 1e-15, 1e-100

# The sums kept for a node. By weight: the loss, and the plain loss (wrong decisions, or squared
# error). By squared weight, for standard errors: the loss, its square, and the square of its
# difference from the root's loss.
N_SUMS = 5
LOSS, PLAIN, HEAVY_LOSS, LOSS_SQUARED, ADVANTAGE_SQUARED = range(N_SUMS)


@inlined
def _losses(
    scoring: int,
    node: int,
    target: float,
    values: Array,
    squares: Array,
    decisions: Array,
    costs: Array,
    vectors: Array,
) -> tuple[float, float]:
    if vectors.size:
        loss = 0.0
        for part in range(vectors.shape[1]):
            loss += (vectors[int(target), part] - values[node, part]) ** 2
        return loss, loss
    error = target - values[node, 0]
    if scoring == DEVIANCE:
        rate = max(values[node, 0], SMALLEST_RATE)
        return 2 * (target * math.log(max(target, SMALLEST_RATE) / rate) - error), error * error
    if scoring == SQUARED_ERROR or scoring == ABSOLUTE_ERROR:
        return (error * error if scoring == SQUARED_ERROR else abs(error)), error * error
    label = int(target)
    wrong = 1.0 if decisions[node] != label else 0.0
    if scoring == BRIER:
        return 1 - 2 * values[node, label] + squares[node], wrong
    if scoring == LOG_LOSS:
        return -math.log(max(values[node, label], SMALLEST_PROBABILITY)), wrong
    return (costs[label, decisions[node]] if scoring == COST else wrong), wrong


@inlined
def _add(
    sums: Array, node: int, weight: float, squared: float, loss: float, plain: float, at_root: float
) -> None:
    sums[node, LOSS] += weight * loss
    sums[node, HEAVY_LOSS] += squared * loss
    sums[node, LOSS_SQUARED] += squared * loss * loss
    sums[node, ADVANTAGE_SQUARED] += squared * (loss - at_root) * (loss - at_root)
    sums[node, PLAIN] += weight * plain


@kernel
def sum_losses(
    scoring: int,
    leaves: Array,
    targets: Array,
    weights: Array,
    squared_weights: Array,
    parent: Array,
    values: Array,
    squares: Array,
    decisions: Array,
    costs: Array,
    vectors: Array,
    sums: Array,
) -> None:
    """Add each row's losses to every node above its leaf. `squares` sums each node's values^2.

    Unless `vectors` is empty, a target is a place among them, and the loss is squared error.
    """
    for row in range(leaves.size):
        target, weight, squared_weight = targets[row], weights[row], squared_weights[row]
        node = leaves[row]
        at_root = _losses(scoring, 0, target, values, squares, decisions, costs, vectors)[0]
        while node >= 0:
            loss, plain = _losses(scoring, node, target, values, squares, decisions, costs, vectors)
            _add(sums, node, weight, squared_weight, loss, plain, at_root)
            node = parent[node]


@kernel
def sum_row_losses(
    scoring: int,
    targets: Array,
    weights: Array,
    values: Array,
    squares: Array,
    decisions: Array,
    costs: Array,
    sums: Array,
) -> None:
    """Sum the losses of candidates that give each row values of its own, the root's first.

    `values` has all the rows of one candidate, and then those of the next.
    """
    no_vectors = costs[:0]
    for row in range(targets.size):
        target, weight = targets[row], weights[row]
        at_root = _losses(scoring, row, target, values, squares, decisions, costs, no_vectors)[0]
        for candidate in range(sums.shape[0]):
            own = candidate * targets.size + row
            loss, plain = _losses(
                scoring, own, target, values, squares, decisions, costs, no_vectors
            )
            _add(sums, candidate, weight, weight * weight, loss, plain, at_root)

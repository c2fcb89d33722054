"""What trees are grown and pruned by: a loss, with the node statistics that it needs.

`values` has a row of estimates for each node or row: a chance a class, or the one mean.
"""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Protocol

import numpy as np

from prunus.common.arrays import Array, middle_values
from prunus.kernels.tree.losses import LOSS, PLAIN, SMALLEST_RATE
from prunus.kernels.tree.sweeps import summed
from prunus.model.tree import Shape, Tree
from prunus.tasks.answers import ClassAnswers

PRIOR_EVENTS = 1.0  # what the overall rate counts for, so that no leaf's rate is 0
LEAST_RATE = 0.05  # of the overall rate, for models that could otherwise predict 0 or less
_COMMONEST = 20  # classes, which stand for all where noise is measured


def node_totals(shape: Shape, leaves: Array, amounts: Array | None = None) -> Array:
    """Return each node's sum of the rows' `amounts`, or else its number of rows."""
    return summed(shape.right, np.bincount(leaves, amounts, len(shape)).astype(float))


class Loss(Protocol):
    """A loss of estimates against outcomes. The defaults are for an estimate that is one mean."""

    # The scale on which effects add up: that of a mean, of a rate, or of chances.
    link: ClassVar[Literal["identity", "log", "logit"]] = "identity"
    plain_criterion: ClassVar[str] = "squared_error"  # the quickest, for trees that nobody reads
    vectors: Array | None = None  # see `prunus.kernels.exact.vectors`

    def statistics(self, right: Array, leaves: Array, y: Array, weight: Array) -> dict[str, Any]:
        """Return the fields of a Tree that describe each node's rows, given each row's leaf.

        For a mean, they are `weight`, `observed` and `variance`. `right` is that of the tree.
        """
        # Measuring from a row of the same leaf keeps a pure leaf's mean exact.
        size, origin = len(right), np.zeros(len(right))
        origin[leaves] = y
        total = summed(right, np.bincount(leaves, weight, size))
        mean = origin + np.bincount(leaves, weight * (y - origin[leaves]), size) / total
        squares = np.bincount(leaves, weight * (y - mean[leaves]) ** 2, size)
        splits = np.flatnonzero(right >= 0)
        offsets = summed(right, np.where(right < 0, total * (mean - y[0]), 0.0))
        mean[splits] = y[0] + offsets[splits] / total[splits]
        left, other = splits + 1, right[splits]
        gaps = mean[left] - mean[other]
        squares[splits] = total[left] * total[other] / total[splits] * gaps**2
        variance = summed(right, squares) / total
        return {"weight": total, "observed": mean[:, None], "variance": variance[:, None]}

    def row_losses(self, values: Array, y: Array) -> Array:
        """Return each row's loss by its estimates: its squared error, deviance or Brier score."""

    def node_losses(self, tree: Tree) -> Array:
        """Return the mean loss of each node's answer, on its training rows."""

    def error_rates(self, tree: Tree) -> Array:
        """Return the least mean error or cost that each node could have on its training rows."""

    def scale(self, tree: Tree) -> float:
        """Return the mean loss at which the tree's score would be 0."""
        return 1.0

    def held_out_scores(self, sums: Array, weight: float, squares: float) -> Array:
        """Return the scores of candidates, the root first, from their summed losses.

        The rows have this weight, and this sum of squares around their mean.
        """
        return np.subtract(1, sums[..., LOSS] / (sums[..., LOSS].flat[0] or 1.0))

    def as_values(self, y: Array) -> Array:
        """Return the values that would be exactly right for each row."""
        return y[:, None]

    def values_with(self, means: Array) -> Array:
        """Return the values that have these means, or these chances of the last of two classes."""
        return means[..., None]

    def as_vectors(self, values: Array) -> Array:
        """Return the values on the scale on which their squared distances count alike."""
        return values

    def as_numbers(self, y: Array) -> list[Array]:
        """Return one or more numbers for each row, which vary as the target does."""
        return list(self.as_vectors(self.as_values(y)).T)

    def mean_values(self, y: Array, weight: Array) -> Array:
        """Return the values of a leaf that holds all these rows."""
        return np.array([np.average(y, weights=weight)])

    def impurity(self, criterion: str, y: Array, weight: Array) -> tuple[float, Array]:
        """Return one node's impurity as the kernels have it, and its unshrunk values."""
        centre = y[0] + np.average(y - y[0], weights=weight)
        if criterion == "absolute_error":
            centre = sum(value / 2 for value in middle_values(y, weight))
            losses = np.abs(y - centre)
        elif criterion == "poisson":
            losses = y * np.log(np.where(y > 0, y / (centre or 1.0), 1.0)) - (y - centre)
        else:
            losses = (y - centre) ** 2
        return max(float(np.average(losses, weights=weight)), 0.0), np.array([centre])

    def plain_values(self, means: Array, weight: Array, as_rpart: bool) -> Array:
        """Return each node's values before any shrinkage is chosen."""
        return means

    def evidence(self, tree: Tree) -> Array:
        """Return each node's amount of data, against which the strength of shrinkage is set."""
        return tree.weight

    def normalised(self, values: Array) -> Array:
        """Return values made valid after arithmetic: chances sum to 1, and rates are from 0 up."""
        return values

    def clipped(self, values: Array) -> Array:
        """Return another model's values, held within the range that the loss allows."""
        return values


class SquaredError(Loss):
    """The loss of a number."""

    def row_losses(self, values: Array, y: Array) -> Array:
        return np.square(values[:, 0] - y)

    def node_losses(self, tree: Tree) -> Array:
        return np.add(self.error_rates(tree), (tree.observed - tree.value)[:, 0] ** 2)

    def error_rates(self, tree: Tree) -> Array:
        return tree.variance[:, 0]

    def scale(self, tree: Tree) -> float:
        return float(tree.variance[0, 0]) or 1.0

    def held_out_scores(self, sums: Array, weight: float, squares: float) -> Array:
        return np.subtract(1, sums[..., PLAIN] / (squares if squares > 0 else weight))


def deviances(rates: Array | float, y: Array) -> Array:
    """Return the Poisson deviance of each observed rate `y`, for a unit of its weight."""
    logs = np.log(np.maximum(y, SMALLEST_RATE) / np.maximum(rates, SMALLEST_RATE))
    return np.maximum(2 * (y * logs - (y - rates)), 0)


@dataclass(frozen=True)
class Poisson(Loss):
    """The loss of a rate of events."""

    link: ClassVar = "log"
    plain_criterion: ClassVar[str] = "poisson"

    overall: float  # the rate of all the training rows, while a fit has them

    def statistics(self, right: Array, leaves: Array, y: Array, weight: Array) -> dict[str, Any]:
        means, splits = super().statistics(right, leaves, y, weight), np.flatnonzero(right >= 0)
        total, rates = means["weight"], np.maximum(means["observed"][:, 0], 0)
        amounts = np.bincount(leaves, weight * deviances(rates[leaves], y), len(right))
        for side in (splits + 1, right[splits]):
            amounts[splits] += total[side] * deviances(rates[splits], rates[side])
        deviance = summed(right, amounts) / total
        return {"weight": total, "observed": rates[:, None], "deviance": deviance}

    def row_losses(self, values: Array, y: Array) -> Array:
        return deviances(values[:, 0], y)

    def node_losses(self, tree: Tree) -> Array:
        return np.add(tree.deviance, deviances(tree.value, tree.observed)[:, 0])

    def scale(self, tree: Tree) -> float:
        return float(tree.deviance[0]) or 1.0

    def error_rates(self, tree: Tree) -> Array:
        rates = self.plain_values(tree.observed, tree.weight, as_rpart=True)
        return self.node_losses(replace(tree, value=rates))

    def plain_values(self, means: Array, weight: Array, as_rpart: bool) -> Array:
        """Pull each rate towards the overall one, the less the more events it has or could have.

        rpart counts only the expected events, and so halves the rate of a small group with many.
        """
        events = weight[:, None] * (means[0] if as_rpart else np.maximum(means, means[0]))
        return np.add(means, (means[0] - means) * PRIOR_EVENTS / (events + PRIOR_EVENTS))

    def evidence(self, tree: Tree) -> Array:
        """Return each node's observed or expected events, but no more than its rows."""
        rates = np.maximum(tree.observed[:, 0], tree.observed[0, 0])
        return np.clip(tree.weight * rates, 1e-9, tree.n_rows)

    def normalised(self, values: Array) -> Array:
        return np.maximum(values, 0)

    def clipped(self, values: Array) -> Array:
        return np.maximum(values, LEAST_RATE * self.overall)


def by_class(shape: tuple[int, int], groups: Array, y: Array, weight: Array | None) -> Array:
    """Return the weight of each class in each group, in a table of this shape."""
    cells = groups * shape[1] + y.astype(np.int64)
    return np.bincount(cells, weight, shape[0] * shape[1]).reshape(shape).astype(float, copy=False)


@dataclass(frozen=True, eq=False)
class Brier(Loss):
    """The loss of chances of classes."""

    link: ClassVar = "logit"
    plain_criterion: ClassVar[str] = "gini"

    width: int
    answers: ClassAnswers

    def statistics(self, right: Array, leaves: Array, y: Array, weight: Array) -> dict[str, Any]:
        shares = summed(right, by_class((len(right), self.width), leaves, y, weight))
        total = shares.sum(axis=1)
        shares /= total[:, None]
        return {"weight": total, "observed": shares}

    def row_losses(self, values: Array, y: Array) -> Array:
        of_truth = values[np.arange(len(y)), y.astype(np.int64)]
        return np.add(1 - 2 * of_truth, (values**2).sum(axis=1))

    def node_losses(self, tree: Tree) -> Array:
        return 1 - tree.observed[np.arange(len(tree)), self.answers.decisions(tree.value)]

    def error_rates(self, tree: Tree) -> Array:
        if self.answers.costs is None:
            return 1 - tree.observed.max(axis=1)
        return np.min(tree.observed @ self.answers.costs, axis=1)

    def held_out_scores(self, sums: Array, weight: float, squares: float) -> Array:
        return np.subtract(1, sums[..., PLAIN] / weight)

    def as_values(self, y: Array) -> Array:
        return np.eye(self.width).take(y.astype(np.int64), axis=0)

    def values_with(self, means: Array) -> Array:
        return np.stack([1 - means, means], axis=-1)

    def as_numbers(self, y: Array) -> list[Array]:
        commonest = np.argsort(-np.bincount(y.astype(np.int64)), kind="stable")
        return [(y == code).astype(float) for code in commonest[:_COMMONEST]]

    def mean_values(self, y: Array, weight: Array) -> Array:
        return np.divide(np.bincount(y.astype(np.int64), weight, self.width), weight.sum())

    def impurity(self, criterion: str, y: Array, weight: Array) -> tuple[float, Array]:
        shares = self.mean_values(y, weight)
        present = shares[shares > 0]
        by_criterion = {
            "gini": 1 - present @ present,
            "entropy": -present @ np.log2(present),
            "error": 1 - present.max(),
        }
        return max(float(by_criterion[criterion]), 0.0), shares

    def normalised(self, values: Array) -> Array:
        return np.divide(values, values.sum(axis=1, keepdims=True))

    def clipped(self, values: Array) -> Array:
        return np.clip(values, 0, 1)

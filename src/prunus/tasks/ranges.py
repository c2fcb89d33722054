"""Where the true chance, mean or rate of a node, or of any group of rows, likely lies."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from prunus.common.arrays import Array
from prunus.model.tree import Tree
from prunus.tasks import intervals
from prunus.tasks.losses import by_class
from prunus.tasks.truth import ScoredRows

BORROWED_ROWS = 4  # a node's variance is mixed with its parent's, as if it had so many more rows
ROWS_TO_TELL = 20  # whether light rows are noisier; with fewer, they are taken not to be


class Ranges(Protocol):
    """95% ranges for one kind of estimate."""

    def of_nodes(self, tree: Tree, centres: Array) -> tuple[Array, Array]:
        """Return where each node's true figure likely lies, around each row of `centres`."""

    def of_groups(self, groups: Array, y: Array, weight: Array, size: int) -> tuple[Array, Array]:
        """Return the interval of each group's mean, on rows that chose nothing; NaN if empty."""

    def weighted_sums(self, tree: Tree, rows: ScoredRows) -> list[Array]:
        """Return, by leaf, what `with_weighted_sums` needs beside the squared weights."""
        return []

    def with_weighted_sums(self, tree: Tree, squared_weight: Array, *sums: Array) -> Tree:
        """Return a tree on weighted rows, with what its ranges and plain counts need."""
        return tree


def _moments(groups: Array, y: Array, weight: Array, size: int) -> tuple[Array, Array, Array]:
    """Return each group's mean, its variance, and how many equal rows it is worth."""
    total = np.bincount(groups, weight, size)
    total = np.where(total > 0, total, np.nan)
    means = np.bincount(groups, weight * y, size) / total
    shares = weight / np.nan_to_num(total, nan=1)[groups]
    worth = 1 / np.where(total > 0, np.bincount(groups, shares**2, size), 1)
    return means, np.bincount(groups, weight * (y - means[groups]) ** 2, size) / total, worth


class ChanceRanges(Ranges):
    def of_nodes(self, tree: Tree, centres: Array) -> tuple[Array, Array]:
        return intervals.wilson(centres, tree.n_effective / intervals.CHOSEN**2)

    def of_groups(self, groups: Array, y: Array, weight: Array, size: int) -> tuple[Array, Array]:
        means, _, count = _moments(groups, y, weight, size)
        return intervals.wilson(means, count)

    def weighted_sums(self, tree: Tree, rows: ScoredRows) -> list[Array]:
        return [by_class((len(tree), tree.observed.shape[1]), rows.leaves, rows.y, None)]

    def with_weighted_sums(self, tree: Tree, squared_weight: Array, *sums: Array) -> Tree:
        return replace(tree, class_rows=sums[0].astype(np.int64))


@dataclass(frozen=True)
class MeanRanges(Ranges):
    span: tuple[float, float] | None  # of the target

    def of_nodes(self, tree: Tree, centres: Array) -> tuple[Array, Array]:
        count, (floor, ceiling) = tree.n_effective, self.span or (-np.inf, np.inf)
        freedom, own = count + BORROWED_ROWS - 1, tree.variance[:, 0]
        # Many rows that are all alike show that there is no spread, whatever the parent's is.
        borrowed = own[np.maximum(tree.parent, 0)] * ((own > 0) | (count < 10))
        variance = (count * own + BORROWED_ROWS * borrowed) / freedom
        margin = intervals.CHOSEN * intervals.t_quantile(freedom) * np.sqrt(variance / count)
        # A mean near one end of the target's range has its long tail towards the other.
        down, up = (
            margin * (1 + margin / np.maximum(np.maximum(room, margin), 1e-300))
            for room in (ceiling - centres, centres - floor)
        )
        return np.maximum(centres - down, floor), np.minimum(centres + up, ceiling)

    def of_groups(self, groups: Array, y: Array, weight: Array, size: int) -> tuple[Array, Array]:
        means, variance, count = _moments(groups, y, weight, size)
        freedom = np.where(count > 1, count - 1, np.nan)
        margin = intervals.t_quantile(freedom) * np.sqrt(variance / freedom)
        return means - margin, means + margin

    def weighted_sums(self, tree: Tree, rows: ScoredRows) -> list[Array]:
        offsets = rows.y - tree.observed[0, 0]
        return [np.bincount(rows.leaves, rows.weight**2 * offsets**n, len(tree)) for n in (1, 2)]

    def with_weighted_sums(self, tree: Tree, squared_weight: Array, *sums: Array) -> Tree:
        # Light rows may be the noisy ones, as with rates over short times; many rows show that.
        (first, second), offset = sums, tree.observed[:, 0] - tree.observed[0, 0]
        spread = np.maximum(second - 2 * offset * first + offset**2 * squared_weight, 0)
        expected = squared_weight * tree.variance[:, 0]
        seen = np.divide(spread, expected, out=np.ones(len(tree)), where=expected > 0)
        ratio = (tree.n_effective * seen + ROWS_TO_TELL) / (tree.n_effective + ROWS_TO_TELL)
        return replace(tree, effective_rows=np.maximum(tree.n_effective / ratio, 1))


class RateRanges(Ranges):
    def of_nodes(self, tree: Tree, centres: Array) -> tuple[Array, Array]:
        worth = tree.exposure * tree.n_effective / tree.n_rows
        return intervals.rate_interval(centres, worth / intervals.CHOSEN**2)

    def of_groups(self, groups: Array, y: Array, weight: Array, size: int) -> tuple[Array, Array]:
        total = np.bincount(groups, weight, size)
        rates = np.bincount(groups, weight * y, size) / np.where(total > 0, total, np.nan)
        squares = np.bincount(groups, (weight * (y - rates[groups])) ** 2, size)
        dispersion = np.fmax(squares / np.where(rates > 0, rates * total, np.nan), 1)
        return intervals.rate_interval(rates, np.where(total > 0, total, np.nan) / dispersion)

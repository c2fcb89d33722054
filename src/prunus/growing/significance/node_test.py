"""The test at one node: of the hypothesis that no column is related to the target in its rows."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from prunus.common.arrays import Array
from prunus.common.workers import Workers
from prunus.data.dataset import Dataset
from prunus.growing.significance.cuts import Subsets, Thresholds
from prunus.growing.significance.scores import Dependence, scores_of
from prunus.growing.significance.tails import log_p_of_any
from prunus.tasks.plan import Plan

SMALLEST_P = 1e-300  # so that every p-value has a logarithm
_TIE = 1e-9  # log p-values within this share of each other are equal, and the earlier column wins


class Found(NamedTuple):
    """A column's strongest split."""

    log_p: float  # allowing for that column's cuts, but not yet for the other columns
    column: int
    left: Array  # a mask of the node's rows


class NodeTest:
    """The p-values of the splits of some rows, allowing for a search of these columns."""

    def __init__(
        self, data: Dataset, plan: Plan, rows: Array, columns: Array, min_leaf: int
    ) -> None:
        self.data, self.plan, self.rows = data, plan, rows
        self.columns, self.min_leaf = columns.tolist(), min_leaf
        self.scores = scores_of(data, rows)
        self._dependence = Dependence.of(data, rows)

    def _ways(self, column: int) -> Thresholds | Subsets:
        values = self.data.matrix[self.rows, column]
        if self.data.schema.columns[column].unordered:
            return Subsets.of(values, self.min_leaf, int(self.plan.least_pools[column]))
        return Thresholds.of(values, self.min_leaf)

    @cached_property
    def _searched(self) -> set[int]:
        """The columns that can part these rows."""
        return {column for column in self.columns if self._ways(column)}

    def _statistic(self, left: Array) -> float:
        n_left = np.array([np.count_nonzero(left)])
        each = (
            score.chi_squares(score.values[left].sum(keepdims=True), n_left)[0]
            / self._dependence.design_effect(score, left)
            for score in self.scores
        )
        return math.sqrt(max(each))

    def _best_on(self, column: int) -> tuple[bool, Found | None]:
        """Say whether a column can part the rows, and return its strongest split."""
        if not (ways := self._ways(column)):
            return False, None
        if not (partings := [x for score in self.scores if (x := ways.best(score))]):
            return True, None
        most = max(parting.chi_square for parting in partings)
        left = next(x.left for x in partings if x.chi_square >= most * (1 - _TIE))
        return True, Found(ways.log_p(self._statistic(left)), column, left)

    def _over_columns(self, log_p: float, n_columns: int) -> float:
        return max(math.exp(log_p_of_any(log_p, n_columns * len(self.scores))), SMALLEST_P)

    def best(self, workers: Workers) -> tuple[Found, float] | None:
        """Return the split with the least p-value, and that value; None if there is no split."""
        if not self.scores:
            return None
        each = workers.worth(len(self.rows) * len(self.columns)).map(self._best_on, self.columns)
        if not (splits := [found for _, found in each if found]):
            return None
        least = min(found.log_p for found in splits)
        best = next(found for found in splits if found.log_p <= least * (1 - _TIE))
        return best, self._over_columns(best.log_p, sum(can_part for can_part, _ in each))

    def p_value(self, column: int, left: Array) -> float:
        """Return the p-value of a split on a column. Each side needs at least `min_leaf` rows."""
        if not self.scores:
            return 1.0
        ways, values = self._ways(column), self.data.matrix[self.rows, column]
        if not ways or not _is_among(ways, values, left):
            ways = Subsets.of(values, 1)  # a set of ordered levels, or of rare ones alone
        log_p = ways.log_p(self._statistic(left))
        return self._over_columns(log_p, len(self._searched | {column}))


def _is_among(ways: Thresholds | Subsets, values: Array, left: Array) -> bool:
    """Say whether a split keeps each level whole or, in an ordered column, is at a threshold."""
    if isinstance(ways, Subsets):
        return not np.intersect1d(ways.levels[left], ways.levels[~left]).size
    first, second = (values[side & ~np.isnan(values)] for side in (left, ~left))
    if not (first.size and second.size):
        return True
    return bool(first.max() < second.min() or second.max() < first.min())

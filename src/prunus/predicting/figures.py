"""The one figure that stands for each node of a tree, with its range."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from prunus.common.arrays import Array
from prunus.model.fitted import Model, Ranking
from prunus.model.tree import Tree
from prunus.predicting.bands import BandedRows
from prunus.tasks import real_weights, task_of
from prunus.tasks.base import Task
from prunus.tasks.ranking import ranking_of


@dataclass(frozen=True, eq=False)
class NodeFigures:
    """A tree's estimates by node: the mean or rate, or the chance of the class that is shown."""

    task: Task
    tree: Tree
    shares: Array  # of the training rows, by the user's weights
    totals: Array  # the training weight by stratum, as the user gave it
    are_medians: bool = False
    are_averages: bool = False  # with adjustments, the rows of a node differ around its estimate
    n_adjustments: int = 0
    bands: BandedRows | None = None

    @classmethod
    def of(cls, model: Model) -> Self:
        weights, are_medians = real_weights(model), model.provenance.criterion == "absolute_error"
        task = task_of(model)
        totals = task.strata.real_totals(model.tree, model.options)
        adjusted = bool(model.adjusted), len(model.adjustments), BandedRows.of(model)
        return cls(task, model.tree, weights / weights[0], totals, are_medians, *adjusted)

    @property
    def tells_rows_apart(self) -> bool:
        """Whether the tree has any question or adjustment."""
        return len(self.tree) > 1 or self.n_adjustments > 0

    @cached_property
    def outputs(self) -> list[Self]:
        """The figures of each output by itself."""
        return [replace(self, task=task, tree=tree) for task, tree in self.task.trees_of(self.tree)]

    @cached_property
    def decisions(self) -> Array:
        return self.task.answers.decisions(self.tree.value)

    @cached_property
    def shown(self) -> Array:
        """The column of each node's values that stands for it."""
        return self.task.answers.shown(self.tree.value)

    @cached_property
    def estimates(self) -> Array:
        return self.tree.value[np.arange(len(self.tree)), self.shown]

    @cached_property
    def observed(self) -> Array:
        return self.tree.observed[np.arange(len(self.tree)), self.shown]

    @property
    def means(self) -> Array:
        """The values that other rows' means are held against. A median is no such value."""
        return self.tree.observed if self.are_medians else self.tree.value

    @property
    def is_reweighted(self) -> bool:
        """Whether `class_weight` changed the chances, in a way that can be undone."""
        factors = self.task.class_factors
        return bool(factors is not None and np.ptp(factors) and factors.all())

    @cached_property
    def _odds_factors(self) -> Array | None:
        """What `class_weight` multiplies each node's odds by."""
        if (factors := self.task.class_factors) is None or not self.is_reweighted:
            return None
        # The other classes count as they are mixed in the node, and failing that in all rows.
        others = (self.totals + 1e-9 * self.totals[0] + 1e-300) * (1 - np.eye(len(factors)))[
            self.shown
        ]
        return np.asarray(factors[self.shown] * others.sum(axis=1) / (others @ factors))

    def reweighted(self, figures: Array, power: int = 1) -> Array:
        """Turn each node's real chance into one like its estimate, or back with a power of -1."""
        if self._odds_factors is None:
            return figures
        odds = figures * self._odds_factors**power
        return np.asarray(odds / (odds + 1 - figures))

    def as_real(self, values: Array) -> Array:
        """Return rows of values as they would be without `class_weight`."""
        if (factors := self.task.class_factors) is None or not self.is_reweighted:
            return values
        return np.asarray(values / factors / (values @ (1 / factors))[:, None])

    @cached_property
    def without_class_weight(self) -> Tree:
        """The tree, with its rows worth what they would be without `class_weight`."""
        tree, factors = self.tree, self.task.class_factors
        if factors is None or tree.class_rows is None or not self.is_reweighted:
            return tree
        loss = tree.n_rows * (tree.class_rows @ factors**2) / (tree.class_rows @ factors) ** 2
        return replace(tree, effective_rows=np.minimum(tree.n_effective * loss, tree.n_rows))

    def ranges_around(self, centres: Array) -> tuple[Array, Array]:
        """Return 95% ranges around each node's figure. Chance acts on the real frequencies."""
        real = self.reweighted(centres, -1)
        low, high = self.task.ranges.of_nodes(self.without_class_weight, real)
        return self.reweighted(low), self.reweighted(high)

    @cached_property
    def ranges(self) -> tuple[Array, Array]:
        """Where each node's true figure likely lies.

        Shrinkage can pull an estimate too far, so the range reaches around the observed mean too.
        """
        centres = [self.estimates] if self.are_medians else [self.estimates, self.observed]
        lows, highs = self.ranges_around(np.array(centres))
        return np.min([*lows, self.estimates], axis=0), np.max([*highs, self.estimates], axis=0)

    @cached_property
    def spread(self) -> float:
        """The standard deviation of the estimates over the training rows; the widest class's."""
        leaves = self.tree.leaves
        values, shares = self.tree.value[leaves], self.tree.share[leaves]
        return float(np.sqrt(np.max(shares @ (values - shares @ values) ** 2)))

    def span(self, node: int) -> tuple[float, float]:
        """Return the lowest and the highest estimate among the leaves under a node."""
        below = self.tree.subtree(node)
        values = self.tree.value[below, self.shown[node]][~self.tree.is_split[below]]
        return float(values.min()), float(values.max())

    def subjects(self) -> dict[str, Array]:
        """Return the column of a table that names the class of each node's chance, if any."""
        answers, has_classes = self.task.answers, bool(self.task.target.classes)
        return {"rate_of": answers.as_given(self.shown)} if has_classes else {}

    def confusion(self, totals: Array) -> Array:
        """Return the weight by actual and predicted class, from that by node and class."""
        leaves = self.tree.leaves
        return np.asarray(totals[leaves].T @ np.eye(totals.shape[1])[self.decisions[leaves]])

    def ranking(self, totals: Array, n_rows: float) -> Ranking | None:
        """Return how well the tree ranks rows, given the weight of each class in each node."""
        if (event := self.task.target.event) is None:
            return None
        leaves = self.tree.leaves
        is_picked, totals = self.decisions[leaves] == event, totals[leaves]
        return ranking_of(
            self.estimates[leaves], is_picked, totals.sum(1), totals[:, event], n_rows
        )

"""The one figure that stands for each node of a tree, with its range."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from prunus.common.arrays import Array
from prunus.model.fitted import Model, Ranking
from prunus.model.tree import Tree
from prunus.tasks import real_weights, task_of
from prunus.tasks.base import Task
from prunus.tasks.ranking import ranking_of


@dataclass(frozen=True, eq=False)
class NodeFigures:
    """A tree's estimates by node: the mean or rate, or the chance of the class that is shown."""

    task: Task
    tree: Tree
    shares: Array  # of the training rows, by the user's weights
    are_medians: bool = False

    @classmethod
    def of(cls, model: Model) -> Self:
        weights, are_medians = real_weights(model), model.provenance.criterion == "absolute_error"
        return cls(task_of(model), model.tree, weights / weights[0], are_medians)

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

    @cached_property
    def ranges(self) -> tuple[Array, Array]:
        """Where each node's true figure likely lies.

        Shrinkage can pull an estimate too far, so the range reaches around the observed mean too.
        """
        centres = [self.estimates] if self.are_medians else [self.estimates, self.observed]
        lows, highs = self.task.ranges.of_nodes(self.tree, np.array(centres))
        return np.min([*lows, self.estimates], axis=0), np.max([*highs, self.estimates], axis=0)

    def span(self, node: int) -> tuple[float, float]:
        """Return the lowest and the highest estimate among the leaves under a node."""
        below = self.tree.subtree(node)
        values = self.tree.value[below, self.shown[node]][~self.tree.is_split[below]]
        return float(values.min()), float(values.max())

    def subjects(self) -> dict[str, Array]:
        """Return the column of a table that names the class of each node's chance, if any."""
        answers, has_classes = self.task.answers, bool(self.task.target.classes)
        return {"rate_of": answers.as_given(self.shown)} if has_classes else {}

    def ranking(self, totals: Array, n_rows: float) -> Ranking | None:
        """Return how well the tree ranks rows, given the weight of each class in each node."""
        if (event := self.task.target.event) is None:
            return None
        leaves = self.tree.leaves
        is_picked, totals = self.decisions[leaves] == event, totals[leaves]
        return ranking_of(
            self.estimates[leaves], is_picked, totals.sum(1), totals[:, event], n_rows
        )

"""How a kind of target puts a fitted tree's figures into words."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from prunus.common import formats
from prunus.common.arrays import Array
from prunus.common.messages import counted
from prunus.model.tree import Tree
from prunus.tasks.base import Task


@dataclass(frozen=True, eq=False)
class Wording:
    """One tree's nodes and scores in words, the same in every view. Each task extends it."""

    task: Task
    tree: Tree
    decimals: int | None = None
    are_medians: bool = False
    plain_score_name: ClassVar[str]

    @property
    def target(self) -> str:
        return formats.printable(self.task.target.name)

    @cached_property
    def decisions(self) -> Array:
        return self.task.decisions(self.tree.value)

    @cached_property
    def shown(self) -> Array:
        """By node, the column of its values that stands for it."""
        return self.task.codes(self.tree.value)

    def of_nodes(self, values: Array) -> Array:
        return values[np.arange(len(values)), self.shown]

    @cached_property
    def estimates(self) -> Array:
        return self.of_nodes(self.tree.value)

    @property
    def quantity(self) -> str:
        """What the estimates are of, unless they are chances."""
        return self.target

    @property
    def outputs(self) -> list["Wording"]:
        """One for each. Where a view has room for one estimate, it is the first's."""
        return [self]

    @property
    def of_own_figures(self) -> "Wording":
        """For the scores that a tree's statistics give, if they are not those of new rows."""
        return self

    @property
    def score_name(self) -> str:
        return self.task.score_name

    def headline(self, score: float) -> str:
        return f"an {self.score_name} of {self.score(score)}"

    def typical_error(self, score: float) -> tuple[float, float] | None:
        """The root of the mean square, of a tree with this score and of no tree."""
        return None

    def details(self, node: int) -> dict[str, str]:
        """Further figures to set beside a leaf, by their headings."""
        return {}

    def more_rule_columns(self) -> dict[str, Array]:
        return {}

    def seen(self, node: int) -> str:
        """The `count` as a clause."""
        return self.count(node)

    def subject(self, node: int) -> str:
        """What a node's estimate is the chance of, if it is one."""
        return ""

    @cached_property
    def ranges(self) -> tuple[Array, Array]:
        """Where each node's true figure likely lies.

        Shrinkage can pull an estimate too far, so the range reaches around the observed mean too.
        """
        centres = [self.estimates] + [self.of_nodes(self.tree.observed)] * (not self.are_medians)
        lows, highs = self.task.ranges(self.tree, np.array(centres))
        return np.min([*lows, self.estimates], axis=0), np.max([*highs, self.estimates], axis=0)

    def span(self, node: int) -> tuple[float, float]:
        """The lowest and the highest estimate among the leaves under a node."""
        below = self.tree.subtree(node)
        values = self.tree.value[below, self.shown[node]][~self.tree.is_split[below]]
        return float(values.min()), float(values.max())

    def span_words(self, node: int) -> str:
        return " to ".join(dict.fromkeys(map(self.figure, self.span(node))))

    def folded(self, node: int) -> str:
        """What a branch that is not shown holds. It has no answer, since its leaves give them."""
        return self.span_words(node)

    def rule_columns(self) -> dict[str, Array]:
        return {}

    def figure(self, value: float) -> str:
        """An estimate."""
        raise NotImplementedError

    def error(self, size: float) -> str:
        """Return the size of an error in words, which may be far finer than the estimates."""
        return self.figure(size)

    def decision(self, node: int) -> str:
        return self.figure(self.estimates[node])

    def outcome(self, node: int) -> str:
        """The decision, with how sure it is."""
        return self.decision(node)

    def count(self, node: int) -> str:
        return counted(self.tree.n_rows[node], "row")

    def task_name(self) -> str:
        return self.task.name

    def spread(self, what: str = "") -> str:
        """How the leaves differ, to end "Questions sort the rows into 5 groups, ..."."""
        low, high = (self.figure(end(self.estimates[self.tree.leaves])) for end in (np.min, np.max))
        return f"in which {what or f'the predicted {self.quantity}'} runs from {low} to {high}"

    def score(self, value: float) -> str:
        return formats.percent(value, 1)

    def does(self, score: float) -> str:
        """A score, to end "On new rows it ..."."""
        raise NotImplementedError

    def trivial(self) -> str:
        return f"always answering {self.decision(0)}"

    def monotone(self, direction: int) -> str:
        """To end "As income rises, ..."."""
        return f"the predicted {self.quantity} can only {'rise' if direction > 0 else 'fall'}"

    def policy(self) -> list[str]:
        """How the answers follow from the estimates, unless that goes without saying."""
        return []

    def as_in_sklearn(self, node: int, show_weights: bool) -> str:
        """A leaf, in the layout of scikit-learn's `export_text`."""
        raise NotImplementedError

"""How a kind of target puts a fitted tree's figures into words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from prunus.common import formats
from prunus.common.arrays import Array
from prunus.common.messages import counted
from prunus.model.tree import Tree
from prunus.predicting.figures import NodeFigures
from prunus.tasks.base import Task


class ScoreWords(NamedTuple):
    """The words for one score. In the phrases, `{score}` and `{target}` are filled in."""

    name: str
    plain_name: str
    headline: str
    does: str  # ends "On new rows it ..."


@dataclass(frozen=True, eq=False)
class Wording:
    """One tree's nodes and scores in words, the same in every view. Each kind extends it."""

    figures: NodeFigures
    scores: ScoreWords
    own_scores: ScoreWords  # for the scores that the tree's own statistics give
    decimals: int | None = None

    @property
    def task(self) -> Task:
        return self.figures.task

    @property
    def tree(self) -> Tree:
        return self.figures.tree

    @property
    def target(self) -> str:
        return self.task.target.shown()

    @property
    def quantity(self) -> str:
        """The name of the quantity that is estimated, unless the estimates are chances."""
        return self.target

    @property
    def outputs(self) -> Sequence["Wording"]:
        """The wording of each output. A view with room for one estimate shows the first's."""
        return [self]

    @property
    def on_average(self) -> str:
        """The words that follow a node's estimate, if its rows each have their own."""
        return " on average" if self.figures.are_averages else ""

    def score(self, value: float) -> str:
        return formats.percent(value, 1)

    def headline(self, score: float) -> str:
        return self.scores.headline.format(score=self.score(score))

    def does(self, score: float) -> str:
        """Put a score into words that end "On new rows it ..."."""
        return self.scores.does.format(score=self.score(score), target=self.target)

    def figure(self, value: float) -> str:
        """Write an estimate."""
        raise NotImplementedError

    def apart(self, first: float, second: float) -> tuple[str, str]:
        """Write two estimates, with one more digit if they would read alike."""
        said = self.figure(first), self.figure(second)
        if len({x.lstrip("<>") for x in said}) > 1 or self.decimals is not None:
            return said
        finer = replace(self, decimals=len(said[0].rstrip("%").partition(".")[2]) + 1)
        return finer.figure(first), finer.figure(second)

    def overall(self, column: int) -> str:
        """Name the mean of one column of the values over all rows."""
        return self.quantity

    def error(self, size: float) -> str:
        """Return the size of an error in words, which may be far finer than the estimates."""
        return self.figure(size)

    def decision(self, node: int) -> str:
        return self.figure(self.figures.estimates[node])

    def as_output(self, node: int) -> str:
        """Write a node's decision where it follows the target's name."""
        return self.decision(node)

    def outcome(self, node: int) -> str:
        """Write a node's decision, with how sure it is. With adjustments, write its average."""
        return f"{self.decision(node)}{self.on_average}"

    def subject(self, node: int) -> str:
        """Name the class that a node's estimate is the chance of, if it is a chance."""
        return ""

    def count(self, node: int) -> str:
        """Write the plain counts behind a node's estimate, such as "9 of 23"."""
        return counted(self.tree.n_rows[node], "row")

    def seen(self, node: int) -> str:
        """Say in a clause how many rows a node's figures rest on."""
        return counted(self.tree.n_rows[node], "row")

    def observed(self, node: int) -> list[str]:
        """Write what a node's training rows show: their rate, mean or class shares."""
        return [f"mean {self.figure(self.figures.observed[node])}"]

    def span_words(self, node: int) -> str:
        """Write the lowest and the highest estimate among the leaves under a node."""
        return " to ".join(dict.fromkeys(map(self.figure, self.figures.span(node))))

    def folded(self, node: int) -> str:
        """Describe a branch that a view folds away, by the range of its leaves' estimates."""
        return self.span_words(node)

    def details(self, node: int) -> dict[str, str]:
        """Return further figures to set beside a leaf, by their headings."""
        return {}

    def rule_columns(self) -> dict[str, Array]:
        """Return the columns that follow the estimates in the table of rules, by node."""
        return {}

    def task_name(self) -> str:
        return self.task.name

    def spread(self, what: str = "") -> str:
        """Say how the leaves differ, to end "Questions sort the rows into 5 groups, ..."."""
        estimates = self.figures.estimates[self.tree.leaves]
        low, high = self.figure(estimates.min()), self.figure(estimates.max())
        what = what or f"the predicted {self.quantity}"
        return f"in which {what} runs from {low} to {high}{self.on_average}"

    def trivial(self, answer: int | None = None) -> str:
        """Say what a tree without questions does, as a baseline; `answer` names its class."""
        return f"always answering {self.decision(0)}"

    def monotone(self, direction: int) -> str:
        """Put a constraint into words that end "As income rises, ..."."""
        return f"the predicted {self.quantity} can only {'rise' if direction > 0 else 'fall'}"

    def policy(self) -> list[str]:
        """Say how to read the answers, unless that goes without saying."""
        return []

    def as_in_sklearn(self, node: int, show_weights: bool) -> str:
        """Write a leaf in the layout of scikit-learn's `export_text`."""
        return f"value: [{', '.join(f'{x:.{self.decimals}f}' for x in self.tree.value[node])}]"

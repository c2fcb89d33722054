"""What a kind of target provides to the rest of prunus.

A task reads the target and checks the options. All else it hands to five parts, which kinds share:
its loss, its measure, its answers, its ranges and its strata.
"""

from dataclasses import replace
from typing import ClassVar, Protocol, Self

import numpy as np
from msgspec.structs import replace as amend

from prunus.common.arrays import Array
from prunus.model.options import FEWEST_IN_A_LEAF, Options, is_auto
from prunus.model.schema import Target
from prunus.model.tree import Tree
from prunus.tasks.answers import Answers
from prunus.tasks.losses import Loss
from prunus.tasks.measures import Measure
from prunus.tasks.ranges import Ranges
from prunus.tasks.strata import Strata
from prunus.tasks.truth import Truth

CLASSIFICATION, REGRESSION = "classification", "regression"  # the tasks that a user can ask for
_SAME_CRITERION = {"log_loss": "entropy", "friedman_mse": "squared_error"}


class Task(Protocol):
    """One kind of target, as it is read and settled for one table."""

    name: ClassVar[str]
    leaf_price: ClassVar[float] = 0.182  # see `prunus.fit.size_rules`
    fewest_in_a_leaf: ClassVar[int] = FEWEST_IN_A_LEAF
    has_row_ranges: ClassVar[bool] = False  # see `prunus.pruning.residuals`

    target: Target
    loss: Loss
    measure: Measure
    ranges: Ranges
    answers: Answers = Answers()
    strata: Strata = Strata()
    costs: Array | None = None  # of each decision, as [actual, predicted]
    threshold: float | None = None  # the least chance at which the answer is the event
    class_factors: Array | None = None  # by which `class_weight` multiplied a fitted tree's rows

    def check_options(self, options: Options) -> None:
        """Refuse the options that do not suit this kind of target."""

    def with_options(self, options: Options) -> Self:
        """Return the task with what the options say of its target, such as costs or the event."""
        return self

    def defaults(self, options: Options) -> tuple[str, str]:
        """Return the criterion and the scoring that `auto` stands for."""

    def criterion(self, options: Options) -> str:
        """Return the criterion to grow by, under the name that the kernels know."""
        given = _SAME_CRITERION.get(options.criterion, options.criterion)
        is_open = is_auto(given) or self.loss.link == "log"  # rates have only the one
        return self.defaults(options)[0] if is_open else given

    def doubts(self, options: Options, is_whole_table: bool = False) -> list[str]:
        """Return warnings about options that are likely mistakes.

        With `is_whole_table`, no rows have been held out, so naming an absent class is an error.
        """
        return []

    def with_event(self, totals: Array) -> Self:
        """Return the task with its event settled, given the weight of each stratum."""
        target = amend(self.target, event=self.strata.event(totals))
        return replace(self, target=target)  # type: ignore[type-var]

    @property
    def parts(self) -> dict[str, Target]:
        """The columns that make up the target, by role."""
        return {"target": self.target}

    def with_outcomes(self, given: Array, weight: Array) -> Self:
        """Return the task with what it learns from the training rows' encoded `parts`."""
        return self

    def joined(self, given: Array, weight: Array) -> tuple[Self, Truth]:
        """Return the encoded `parts` as one `y`, and the task that this `y` belongs to."""
        return self, Truth(given[:, 0].copy(), weight)

    def parted(self, truth: Truth) -> dict[str, Array]:
        """Return what happened to each row, in the user's terms."""
        return {"actual": self.answers.as_given(truth.y)}

    def columns_of(self, y: Array) -> list[tuple["Task", Array]]:
        """Return each output's own task and `y`."""
        return [(self, y)]

    def trees_of(self, tree: Tree) -> list[tuple["Task", Tree]]:
        """Return each output's own task, and the tree with only its figures."""
        return [(self, tree)]

    def leakable(self, truth: Truth) -> list[tuple["Task", Array]]:
        """Return each outcome that no column should give away, with its task."""
        return self.columns_of(truth.y)

    def rescaled(self, truth: Truth) -> Self:
        """Return the task with any scale that it keeps measured again on these rows."""
        return self

    def with_rows(self, truth: Truth, options: Options) -> Self:
        """Return the task with what a model keeps of its training rows; refuse unsuitable ones."""
        return self

    def typical(self, truth: Truth) -> float:
        """Return a usual value of `y`, which no few rows can move."""
        return 0.0

    def distances(self, truth: Truth, typical: float) -> Array:
        """Return how far each row lies from the typical value; 0 if it cannot be an outlier."""
        return np.zeros(len(truth.y))

    def described(self, tree: Tree, leaves: Array, truth: Truth) -> Tree:
        """Return a finished tree with what its views need from `Truth.outcomes`, such as curves."""
        return tree

    def on_own_baseline(self, tree: Tree, truth: Truth, means: Array) -> tuple[Truth, Array | None]:
        """Return the rows as a model with these `means` exposes them, and any baseline hazard."""
        return truth, None

    def kept_target(self, tree: Tree, truth: Truth) -> Target:
        """Return the target as the model of a finished tree on these rows keeps it."""
        return self.target

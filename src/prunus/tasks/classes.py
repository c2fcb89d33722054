"""A target of classes."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from msgspec.structs import replace as amend

from prunus.common import bounds
from prunus.common.arrays import Array
from prunus.common.messages import InputError, listed, no_such
from prunus.model.options import AUTO, Options, is_between, one_of, require
from prunus.model.schema import Target
from prunus.tasks.answers import STRANGER, ClassAnswers
from prunus.tasks.base import CLASSIFICATION, Task
from prunus.tasks.losses import Brier
from prunus.tasks.measures import Accuracy
from prunus.tasks.ranges import ChanceRanges
from prunus.tasks.strata import ClassStrata
from prunus.tasks.truth import Truth


def _are_amounts_by_pair(given: Any, least: float) -> bool:
    return isinstance(given, dict) and all(
        isinstance(pair, tuple) and len(pair) == 2 and is_between(x, least, bounds.MAX_MAGNITUDE)
        for pair, x in given.items()
    )


@dataclass(eq=False)
class Classes(Task):
    name: ClassVar[str] = CLASSIFICATION

    target: Target
    costs: Array | None = None
    threshold: float | None = None
    class_factors: Array | None = None
    reweights_costs: bool = False
    slack: float = 0.0  # see `ClassAnswers`
    are_profits: bool = False

    def __post_init__(self) -> None:
        factors = None if self.reweights_costs else self.class_factors
        self.answers = answers = ClassAnswers(
            self.target, self.costs, self.threshold, factors, self.slack, self.are_profits
        )
        self.loss = loss = Brier(self.target.width, answers)
        self.measure, self.ranges = Accuracy(loss), ChanceRanges()
        self.strata: ClassStrata = ClassStrata(self.target)

    def check_options(self, options: Options) -> None:
        require(
            "criterion", options.criterion, one_of(AUTO, "gini", "entropy", "log_loss", "error")
        )
        require("scoring", options.scoring, one_of(AUTO, "brier", "log_loss", "error", "cost"))
        if options.scoring == "cost" and not options.costs:
            raise InputError("scoring='cost' needs costs.")

    def with_options(self, options: Options) -> Self:
        target, named = self.target, options.event_class
        if named is not None and not np.isscalar(named):
            raise InputError(f"event_class must be one of the classes, not {named!r}.")
        if named is not None and not self.strata.is_absent(named):
            target = amend(target, event=self.strata.code_of(named))
        return replace(self, target=target, costs=self._cost_matrix(options))

    def _cost_matrix(self, options: Options) -> Array | None:
        if options.costs is None:
            return None
        if not _are_amounts_by_pair(options.costs, 0):
            raise InputError("costs must be {(actual, predicted): amount}, with amounts from 0 up.")
        matrix = 1 - np.eye(self.target.width)
        for (actual, predicted), cost in options.costs.items():
            if not (self.strata.is_absent(actual) or self.strata.is_absent(predicted)):
                matrix[self.strata.code_of(actual), self.strata.code_of(predicted)] = cost
        if len(matrix) > 1 and not matrix.any():
            raise InputError("costs= makes every decision free. Give some mistake a cost.")
        return matrix

    def costs_of_profits(self, profits: Any) -> Array:
        """Return the matrix of costs that profits come to: the same, with a minus sign."""
        if not _are_amounts_by_pair(profits, -bounds.MAX_MAGNITUDE):
            raise InputError("profits must be {(actual, answer): amount}, with losses under 0.")
        matrix = np.zeros((self.target.width,) * 2)
        for pair, profit in profits.items():
            for label in filter(self.strata.is_absent, pair):
                raise no_such("class", label, self.target.classes)
            matrix[tuple(map(self.strata.code_of, pair))] = 0.0 - profit
        if not np.ptp(matrix, axis=1).any():
            raise InputError("profits= makes every answer earn the same. Give one of them more.")
        return matrix

    def doubts(self, options: Options, is_whole_table: bool = False) -> list[str]:
        weighted = list(options.class_weight) if isinstance(options.class_weight, dict) else []
        costed = [label for pair in options.costs or () for label in pair]
        event = [] if options.event_class is None else [options.event_class]
        named = dict.fromkeys([*weighted, *costed, *event])
        if not (absent := list(filter(self.strata.is_absent, named))):
            return []
        if is_whole_table:
            raise no_such("class", absent[0], self.target.classes)
        return [f"An option names {listed(absent)}, which no row has as its class."]

    def defaults(self, options: Options) -> tuple[str, str]:
        by_errors = "cost" if options.costs else "error"
        return options.procedure.class_criterion, by_errors if options.is_classical else "brier"

    def with_rows(self, truth: Truth, options: Options) -> Self:
        """Return the task with the classes' real shares, if `class_weight` will hide them."""
        totals = self.strata.totals(truth.y, truth.weight)
        shares = () if options.class_weight is None else tuple((totals / totals.sum()).tolist())
        return replace(self, target=amend(self.target, class_shares=shares))

    def rise(self, options: Options) -> int:
        """Return 1 if a monotone constraint binds the last class's chance, and -1 if the first."""
        named = options.event_class
        is_last = named is None or self.strata.is_absent(named) or self.strata.code_of(named)
        return 1 if is_last else -1

    def with_strangers(self) -> Self:
        """Return the task with one more class, which is never predicted and costs the most."""
        costs = self.costs
        costs = None if costs is None else np.pad(costs, (0, 1), constant_values=costs.max())
        target = amend(self.target, classes=(*self.target.classes, STRANGER))
        return replace(self, target=target, costs=costs, class_factors=None)

"""A target that is a number."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from prunus.common.arrays import Array
from prunus.common.messages import InputError
from prunus.model.options import AUTO, Options, is_auto, one_of, require
from prunus.model.schema import RARE_ROWS, Target
from prunus.tasks.base import REGRESSION, Task
from prunus.tasks.losses import SquaredError
from prunus.tasks.measures import RSquared
from prunus.tasks.ranges import MeanRanges
from prunus.tasks.truth import Truth

_SCORINGS = ("squared_error", "absolute_error", "poisson_deviance")
_CRITERIA = ("squared_error", "friedman_mse", "absolute_error", "poisson")
_REACH = 6.5  # standard deviations: Student's 99% range for one more value, after four


def _reach(extremes: Array, direction: int) -> float:
    """Return how far a new value could lie beyond the lowest (-1) or the highest (1) of a target.

    A value that they all share is taken for a natural end, and so is 0 if none is beyond it.
    """
    outwards = np.sort(direction * extremes)
    excess = outwards - outwards[0]
    spread = excess[:-1].std(ddof=1)  # without the furthest, which may be an outlier
    reach = float(outwards[0] + excess.mean() + _REACH * spread)
    return 0.0 if outwards[-1] <= 0 <= reach else direction * reach


@dataclass(eq=False)
class Number(Task):
    name: ClassVar[str] = REGRESSION
    has_row_ranges: ClassVar[bool] = True

    target: Target

    def __post_init__(self) -> None:
        self.loss, self.measure = SquaredError(), RSquared()
        self.ranges = MeanRanges(self.target.span)

    def check_options(self, options: Options) -> None:
        require("criterion", options.criterion, one_of(AUTO, *_CRITERIA))
        require("scoring", options.scoring, one_of(AUTO, *_SCORINGS))
        if {"costs", "class_weight", "event_class"} & set(options.changed()):
            raise InputError(
                "costs=, class_weight and event_class need classes, but the target is a number."
            )
        is_shrunk = not is_auto(options.shrinkage) and options.shrinkage
        if options.criterion == "absolute_error" and is_shrunk:
            raise InputError(
                "shrinkage= works on means, but criterion='absolute_error' gives medians."
            )
        if options.scoring == "poisson_deviance" and options.criterion != "poisson":
            raise InputError("scoring='poisson_deviance' needs criterion='poisson'.")
        if options.method == "pessimistic":
            raise InputError("method='pessimistic' needs classes.")

    def defaults(self, options: Options) -> tuple[str, str]:
        scorings = {
            "poisson": options.procedure.poisson_scoring,
            "absolute_error": "absolute_error",
        }
        return "squared_error", scorings.get(options.criterion, "squared_error")

    def with_rows(self, truth: Truth, options: Options) -> Self:
        """Return the task with the target's span and reach. Each end pools rows, to reveal none."""
        y = truth.y
        if options.criterion == "poisson" and (y.min() < 0 or not y.any()):
            raise InputError(
                f"criterion='poisson' needs a target that is never negative and not always 0, "
                f"but {self.target.name!r} runs from {y.min():g} to {y.max():g}."
            )
        if len(y) < 2 * RARE_ROWS:
            return self
        parted = np.partition(y, [RARE_ROWS - 1, -RARE_ROWS])
        ends = np.sort(parted[:RARE_ROWS]), np.sort(parted[-RARE_ROWS:])
        low, high = (float(np.clip(end.mean(), end[0], end[-1])) for end in ends)
        reach = _reach(ends[0], -1), _reach(ends[1], 1)
        return replace(self, target=Target(self.target.name, span=(low, high), reach=reach))

    def typical(self, truth: Truth) -> float:
        return float(np.median(truth.y))

    def distances(self, truth: Truth, typical: float) -> Array:
        return np.multiply(np.sqrt(truth.weight), np.abs(truth.y - typical))

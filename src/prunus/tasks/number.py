"""A target that is a number."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from prunus.common import bounds, formats
from prunus.common.arrays import Array, middle_values
from prunus.common.messages import InputError
from prunus.kernels.tree.sweeps import summed
from prunus.model.options import AUTO, Options, is_auto, one_of, refuse_clashes, require
from prunus.model.schema import RARE_ROWS, Column, Target
from prunus.model.tree import Tree
from prunus.tasks import intervals
from prunus.tasks.base import Task, Truth, UnitSums
from prunus.tasks.wording import Wording

BORROWED_ROWS = 4  # a node's variance is mixed with its parent's, as if it had so many more rows
ROWS_TO_TELL = 20  # whether light rows are noisier; with fewer, they are taken not to be
_SCORINGS = ("squared_error", "absolute_error", "poisson_deviance")
_CRITERIA = ("squared_error", "friedman_mse", "absolute_error", "poisson")


def means_and_variances(right: Array, leaves: Array, y: Array, weight: Array) -> dict[str, Any]:
    """Each node's `weight`, mean (as `observed`) and `variance`, from its rows' leaves."""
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
    squares[splits] = total[left] * total[other] / total[splits] * (mean[left] - mean[other]) ** 2
    return {"weight": total, "observed": mean[:, None], "variance": summed(right, squares) / total}


def _around_mean(sums: UnitSums) -> tuple[Array, Array]:
    """Each unit's offsets and squares, from the mean of all."""
    shift = sums.offsets.sum() / sums.weight.sum()
    offsets = sums.offsets - shift * sums.weight
    return offsets, np.maximum(sums.squares - shift * (sums.offsets + offsets), 0)


@dataclass(frozen=True, eq=False)
class Number(Task):
    name: ClassVar[str] = "regression"
    score_name: ClassVar[str] = "R²"
    plain_criterion: ClassVar[str] = "squared_error"
    is_quantity: ClassVar[bool] = True
    has_row_ranges: ClassVar[bool] = True
    target: Target
    costs: Array | None = None

    @classmethod
    def of(cls, name: str, distinct: Callable[[], list[Any]]) -> Self:
        return cls(Target(name))

    @classmethod
    def check_options(cls, options: Options) -> None:
        require("criterion", options.criterion, one_of(AUTO, *_CRITERIA))
        require("scoring", options.scoring, one_of(AUTO, *_SCORINGS))
        is_shrunk = not is_auto(options.shrinkage) and options.shrinkage
        refuse_clashes(
            (
                {"costs", "class_weight", "event_class"} & set(options.changed()),
                "costs=, class_weight and event_class need classes, but the target is a number.",
            ),
            (
                options.criterion == "absolute_error" and is_shrunk,
                "shrinkage= works on means, but criterion='absolute_error' gives medians.",
            ),
            (
                options.scoring == "poisson_deviance" and options.criterion != "poisson",
                "scoring='poisson_deviance' needs criterion='poisson'.",
            ),
            (options.method == "pessimistic", "method='pessimistic' needs classes."),
        )

    @property
    def column(self) -> Column:
        return Column(self.target.name, "number")

    def check_encoded(self, y: Array, given: pd.Series) -> None:
        largest, most = np.abs(y).max(initial=0.0), bounds.MAX_MAGNITUDE
        if not largest <= most or 0 < largest < 1 / most:
            raise InputError(
                f"The target {self.target.name!r} reaches {largest:g}. It cannot contain infinity, "
                f"and its size must be between {1 / most:g} and {most:g}."
            )

    def check_rows(self, y: Array, options: Options) -> None:
        if options.criterion == "poisson" and (y.min() < 0 or not y.any()):
            raise InputError(
                f"criterion='poisson' needs a target that is never negative and not always 0, "
                f"but {self.target.name!r} runs from {y.min():g} to {y.max():g}."
            )

    def with_rows(self, y: Array) -> Self:
        """With the ends of its range. Each is a mean, so that it is no row's own figure."""
        if len(y) < 2 * RARE_ROWS:
            return self
        parted = np.partition(y, [RARE_ROWS - 1, -RARE_ROWS])
        ends = np.sort(parted[:RARE_ROWS]), np.sort(parted[-RARE_ROWS:])
        low, high = (float(np.clip(end.mean(), end[0], end[-1])) for end in ends)
        return replace(self, target=Target(self.target.name, span=(low, high)))

    def default_criterion(self, options: Options) -> str:
        return "squared_error"

    def default_scoring(self, options: Options, criterion: str) -> str:
        if criterion == "poisson" and not options.textbook:
            return "poisson_deviance"
        return "absolute_error" if criterion == "absolute_error" else "squared_error"

    def as_values(self, y: Array) -> Array:
        return y[:, None]

    def mean_values(self, y: Array, weight: Array) -> Array:
        return np.array([np.average(y, weights=weight)])

    def typical(self, truth: Truth) -> float:
        return float(np.median(truth.y))

    def distances(self, truth: Truth, typical: float) -> Array:
        return np.multiply(np.sqrt(truth.weight), np.abs(truth.y - typical))

    def kurtosis(self, errors: Array) -> float:
        return float(np.mean(errors**4) / np.mean(errors**2) ** 2 - 3)

    def breaks_in_order(self, steps: Array) -> int:
        return int(min((steps < 0).sum(), (steps > 0).sum()))

    def histogram_planes(self, weighted: bool) -> tuple[int, int, int]:
        return 1, 1 + weighted, 0

    def forest_limits(self, n_columns: int) -> tuple[int, int]:
        return 3, max(n_columns // 3, 1)

    def statistics(self, right: Array, leaves: Array, y: Array, weight: Array) -> dict[str, Any]:
        return means_and_variances(right, leaves, y, weight)

    def impurity(self, criterion: str, y: Array, weight: Array) -> tuple[float, Array]:
        centre = y[0] + np.average(y - y[0], weights=weight)
        if criterion == "absolute_error":
            centre = sum(value / 2 for value in middle_values(y, weight))
            losses = np.abs(y - centre)
        elif criterion == "poisson":
            losses = y * np.log(np.where(y > 0, y / (centre or 1.0), 1.0)) - (y - centre)
        else:
            losses = (y - centre) ** 2
        return max(float(np.average(losses, weights=weight)), 0.0), np.array([centre])

    def from_tallies(self, means: Array, impurity: Array) -> dict[str, Any]:
        return {"observed": means, "variance": impurity}

    def rows_like(
        self, leaves: Array, means: Array, variance: Array, weight: Array
    ) -> tuple[Array, Array, Array]:
        y = means + np.sqrt(variance)[:, None] * [-1, 1]
        return np.repeat(leaves, 2), y.ravel(), np.repeat(weight / 2, 2)

    def weighted_sums(self, tree: Tree, leaves: Array, y: Array, weight: Array) -> list[Array]:
        offsets = y - tree.observed[0, 0]
        return [np.bincount(leaves, weight**2 * offsets**power, len(tree)) for power in (1, 2)]

    def with_weighted_sums(self, tree: Tree, squared_weight: Array, *sums: Array) -> Tree:
        """Light rows may be the noisy ones, as with rates over short times; many rows show that."""
        (first, second), offset = sums, tree.observed[:, 0] - tree.observed[0, 0]
        spread = np.maximum(second - 2 * offset * first + offset**2 * squared_weight, 0)
        expected = squared_weight * tree.variance
        seen = np.divide(spread, expected, out=np.ones(len(tree)), where=expected > 0)
        ratio = (tree.n_effective * seen + ROWS_TO_TELL) / (tree.n_effective + ROWS_TO_TELL)
        return replace(tree, effective_rows=np.maximum(tree.n_effective / ratio, 1))

    def best(self, values: Array) -> Array:
        return values[:, 0]

    def error_rates(self, tree: Tree) -> Array:
        return tree.variance

    def node_losses(self, tree: Tree) -> Array:
        return tree.variance + (tree.observed - tree.value)[:, 0] ** 2

    def row_losses(self, decisions: Array, y: Array) -> Array:
        return np.square(decisions - y)

    def plain_losses(self, decisions: Array, y: Array) -> Array | None:
        return np.abs(decisions - y)

    def scale(self, weight: float, squares: float) -> float:
        return squares if squares > 0 else weight

    def unit_scales(self, sums: UnitSums) -> Array:
        squares = _around_mean(sums)[1]
        return squares if squares.sum() > 1e-14 * sums.squares.sum() else sums.weight

    def interval(self, sums: UnitSums) -> tuple[float, float]:
        offsets = _around_mean(sums)[0]
        return intervals.r2_interval(sums.losses, self.unit_scales(sums), offsets, sums.weight)

    def measures(
        self, values: Array, decisions: Array, y: Array, weight: Array, score: float
    ) -> pd.Series:
        errors = np.abs(decisions - y)
        mse, mae = (np.average(errors**power, weights=weight) for power in (2, 1))
        return pd.Series({"r2": score, "rmse": mse**0.5, "mae": mae})

    def ranges(self, tree: Tree, centres: Array) -> tuple[Array, Array]:
        count, (floor, ceiling) = tree.n_effective, self.target.span or (-np.inf, np.inf)
        freedom = count + BORROWED_ROWS - 1
        # Many rows that are all alike show that there is no spread, whatever the parent's is.
        borrowed = tree.variance[np.maximum(tree.parent, 0)] * ((tree.variance > 0) | (count < 10))
        variance = (count * tree.variance + BORROWED_ROWS * borrowed) / freedom
        margin = intervals.CHOSEN * intervals.t_quantile(freedom) * np.sqrt(variance / count)
        # A mean near one end of the target's range has its long tail towards the other.
        down, up = (
            margin * (1 + margin / np.maximum(np.maximum(room, margin), 1e-300))
            for room in (ceiling - centres, centres - floor)
        )
        return np.maximum(centres - down, floor), np.minimum(centres + up, ceiling)

    def mean_interval(self, mean: Array, variance: Array, count: Array) -> tuple[Array, Array]:
        """NaN for a single row."""
        freedom = np.where(count > 1, count - 1, np.nan)
        margin = intervals.t_quantile(freedom) * np.sqrt(variance / freedom)
        return mean - margin, mean + margin

    @property
    def wording(self) -> type[Wording]:
        return NumberWording

    def describe_lead(self, lead: float) -> str:
        return f"explains a further {lead:.1%} of the variation"

    def describe_change(self, mean_loss: float) -> tuple[float, str]:
        change = math.sqrt(mean_loss)
        return change, f"A prediction typically moved by {float(f'{change:.3g}'):,g}."


class NumberWording(Wording):
    plain_score_name = "Variation explained"

    @cached_property
    def _spread(self) -> float:
        """The rows' standard deviation, or the estimates' range if that is narrower."""
        deviation = math.sqrt(self.tree.variance[0])
        return min(deviation, float(np.ptp(self.estimates)) or deviation)

    def figure(self, value: float) -> str:
        return formats.rounded(value, self._spread, self.decimals)

    def error(self, size: float) -> str:
        return formats.rounded(size, min(self._spread, 10 * size), self.decimals)

    def typical_error(self, score: float) -> tuple[float, float] | None:
        spread = math.sqrt(self.tree.variance[0])
        return (spread * math.sqrt(max(1 - score, 0)), spread) if spread else None

    def does(self, score: float) -> str:
        return f"explains {self.score(score)} of the variation in {self.target} (R²)"

    def as_in_sklearn(self, node: int, show_weights: bool) -> str:
        return f"value: [{self.tree.value[node, 0]:.{self.decimals}f}]"

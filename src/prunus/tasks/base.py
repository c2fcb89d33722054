"""What a kind of target provides to the rest of prunus.

Three shapes of data pass through a task. `y` has one float a row: a class's code, or the number.
`values` has a row of estimates for each node or row: a chance a class, or the one mean.
`decisions` are what a tree answers, in the terms of `y`.

A target of several columns is still one `y`. For counts and survival it is a rate, whose exposure
is part of the row's weight; `outcomes` keeps the events, the exposure and any time. For several
outputs it is a place in the task's table of their combinations.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
import pandas as pd

from prunus.common.arrays import Array
from prunus.common.messages import InputError
from prunus.kernels.tree.losses import PLAIN
from prunus.model.fitted import Decision
from prunus.model.options import FEWEST_IN_A_LEAF, Options, is_auto
from prunus.model.schema import Column, Schema, Target
from prunus.model.tree import Tree
from prunus.tasks.intervals import ratio_error

if TYPE_CHECKING:
    from prunus.tasks.wording import Wording

_SAME_CRITERION = {"log_loss": "entropy", "friedman_mse": "squared_error"}


class ScoredRows(NamedTuple):
    """Rows to score, by their leaves. An entry may stand for several of one leaf and class."""

    leaves: Array
    y: Array
    weight: Array
    squared_weight: Array


class UnitSums(NamedTuple):
    """What a score and its interval need: weighted sums over each independent unit of rows."""

    weight: Array
    losses: Array  # wrong decisions, or squared errors
    offsets: Array  # of `y` from some centre
    squares: Array  # of those offsets

    @classmethod
    def of(cls, units: Array, weight: Array, losses: Array, offsets: Array, size: int = 0) -> Self:
        return cls(
            *(np.bincount(units, weight * x, size) for x in (1.0, losses, offsets, offsets**2))
        )


EVENTS, EXPOSURE, TIME = range(3)  # the columns of `outcomes`


class Truth(NamedTuple):
    """What happened to some rows."""

    y: Array
    weight: Array
    outcomes: Array | None = None
    folds: Array | None = None  # rows of different folds were scored by different trees

    def take(self, rows: Array) -> "Truth":
        return Truth(*(None if part is None else part[rows] for part in self))  # type: ignore[arg-type]

    @property
    def row_weight(self) -> Array:
        """Without the exposure."""
        if self.outcomes is None:
            return self.weight
        exposure = self.outcomes[:, EXPOSURE]
        return np.divide(self.weight, np.where(exposure > 0, exposure, 1))


class Task(Protocol):
    name: ClassVar[str]  # as `--task` has it
    score_name: ClassVar[str]
    plain_criterion: ClassVar[str]  # the quickest, for trees that nobody reads
    leaf_price: ClassVar[float] = 0.182  # see `prunus.fit.size_rules`
    is_quantity: ClassVar[bool]  # its values are means, and not chances
    fewest_in_a_leaf: ClassVar[int] = FEWEST_IN_A_LEAF
    has_exposure: ClassVar[bool] = False
    has_row_ranges: ClassVar[bool] = False  # see `prunus.pruning.residuals`
    target: Target
    costs: Array | None  # of each decision, as [actual, predicted]
    threshold: float | None = None  # the least chance at which the answer is the event

    # Reading the target, and the options.

    @classmethod
    def of(cls, name: str, distinct: Callable[[], list[Any]]) -> Self:
        """The task for a target column, whose `distinct` values it may ask for."""

    @classmethod
    def check_options(cls, options: Options) -> None:
        """Refuse those that do not suit this kind of target."""

    @property
    def column(self) -> Column:
        """How the target is encoded as `y`."""

    def check_encoded(self, y: Array, given: pd.Series) -> None:
        """Refuse values that this task cannot learn from."""

    @property
    def parts(self) -> dict[str, "Task"]:
        """By role, the plain task that reads each of the target's columns."""
        return {"target": self}

    def with_outcomes(self, given: Array, weight: Array) -> Self:
        """With what it learns from the training rows' columns, before it joins them."""
        return self

    def joined(self, given: Array, weight: Array) -> tuple[Self, Truth]:
        """The `parts`, encoded side by side, as one `y`; and the task that this `y` belongs to."""
        return self, Truth(given[:, 0].copy(), weight)

    def parted(self, truth: Truth) -> dict[str, Array]:
        """What happened to each row, in the user's terms."""
        return {"actual": self.as_given(truth.y)}

    def columns_of(self, y: Array) -> list[tuple["Task", Array]]:
        """Each output's own task and `y`."""
        return [(self, y)]

    def rescaled(self, truth: Truth) -> Self:
        """Return the task with any scale that it keeps measured again on these rows."""
        return self

    def secrets(self, truth: Truth) -> list[tuple["Task", Array]]:
        """What no column should give away."""
        return self.columns_of(truth.y)

    def with_options(self, options: Options) -> Self:
        return self

    def check_rows(self, y: Array, options: Options) -> None:
        """Refuse training rows that the options cannot work on."""
        return

    def with_rows(self, y: Array) -> Self:
        """The task that is saved with a model of these training rows."""
        return self

    def with_event(self, totals: Array) -> Self:
        """With its event settled, given the weight of each stratum."""
        return self

    def rise(self, options: Options) -> int:
        """1 if a monotone constraint that says "up" means that `y` rises, and -1 if it falls."""
        return 1

    def doubts(self, options: Options, is_whole_table: bool = False) -> list[str]:
        """Warnings about options that may be slips; or that must be, if these are all the rows."""
        return []

    def default_criterion(self, options: Options) -> str: ...

    def criterion(self, options: Options) -> str:
        given = _SAME_CRITERION.get(options.criterion, options.criterion)
        return self.default_criterion(options) if is_auto(given) else given

    def default_scoring(self, options: Options, criterion: str) -> str: ...

    # Rows.

    @property
    def width(self) -> int:
        return self.target.width

    @property
    def n_outputs(self) -> int:
        return len(self.target.outputs) or 1

    @property
    def strata(self) -> list[Any]:
        """The kinds of row that folds share out evenly, and that may weigh differently."""
        return [None]

    def stratum_of(self, y: Array) -> Array:
        return np.zeros(len(y), np.int16)

    def weight_factors(self, options: Options, totals: Array) -> Array:
        """What each stratum's weights are multiplied by, given their totals."""
        return np.ones(len(totals))

    def row_factors(self, options: Options, y: Array, weight: Array) -> Array:
        """The same for each of these rows."""
        strata = self.stratum_of(y)
        return self.weight_factors(options, np.bincount(strata, weight, len(self.strata)))[strata]

    def as_values(self, y: Array) -> Array:
        """The values that would be exactly right for each row."""

    def mean_values(self, y: Array, weight: Array) -> Array:
        """The values of a leaf that holds all these rows."""

    def as_numbers(self, y: Array) -> list[Array]:
        """One or more numbers for each row, which vary as the target does."""
        return [y]

    def contrast(self, y: Array, weight: Array, groups: Array) -> Array:
        """One number for each row, along which these groups differ most."""
        return y

    def typical(self, truth: Truth) -> float:
        """Return a usual value of `y`, which no few rows can move."""
        return 0.0

    def distances(self, truth: Truth, typical: float) -> Array:
        """Return how far each row lies from the typical value; 0 if it cannot be an outlier."""
        return np.zeros(len(truth.y))

    def kurtosis(self, errors: Array) -> float:
        """In excess of what a test of levels allows for by itself."""
        return 0.0

    def breaks_in_order(self, steps: Array) -> int:
        """Count the steps of `y`, along a sorted column, that a copy of it would not have."""

    # Growing.

    @property
    def class_slots(self) -> int:
        """See `prunus.kernels.records`."""
        return 0

    @property
    def vectors(self) -> Array | None:
        """See `prunus.kernels.exact.vectors`."""
        return None

    def as_vectors(self, values: Array) -> Array:
        """Values on the scale of those."""
        return values

    @property
    def compact_type(self) -> np.dtype[Any]:
        """The narrowest that holds `y`."""
        return np.dtype(float)

    def histogram_planes(self, weighted: bool) -> tuple[int, int, int]:
        """How many planes of counts and of sums a histogram has, and how many are by class."""

    def check_size(self, most_leaves: int, schema: Schema) -> None:
        """Refuse a tree that would not fit in memory."""
        return

    def forest_limits(self, n_columns: int) -> tuple[int, int]:
        """For a random forest: the fewest rows in a leaf, and the columns that a node draws."""

    def statistics(self, right: Array, leaves: Array, y: Array, weight: Array) -> dict[str, Any]:
        """The fields of a Tree that describe the rows in these leaves."""

    def impurity(self, criterion: str, y: Array, weight: Array) -> tuple[float, Array]:
        """Of one node's rows, as the kernels have it; and that node's values, unshrunk."""

    def from_tallies(self, means: Array, impurity: Array) -> dict[str, Any]:
        """`observed` and `variance`, from the kernels' sums over their weight."""

    def rows_like(
        self, leaves: Array, means: Array, variance: Array, weight: Array
    ) -> tuple[Array, Array, Array]:
        """Return the leaves, `y` and weights of a few rows that have these leaves' figures."""

    def weighted_sums(self, tree: Tree, leaves: Array, y: Array, weight: Array) -> list[Array]:
        """By leaf, what `with_weighted_sums` needs beside the squared weights. They add up."""

    def with_weighted_sums(self, tree: Tree, squared_weight: Array, *sums: Array) -> Tree:
        """A tree on weighted rows, with what its ranges and plain counts need."""

    def described(self, tree: Tree, leaves: Array, truth: Truth) -> Tree:
        """A finished tree, with what its views need from the `outcomes` of its rows."""
        return tree

    def kept_target(self, tree: Tree, truth: Truth) -> Target:
        """Return the target as the model of a finished tree on these rows keeps it."""
        return self.target

    # Values, risk and loss.

    def plain_values(self, means: Array, weight: Array, as_rpart: bool) -> Array:
        """Return each node's values before any shrinkage is chosen."""
        return means

    def evidence(self, tree: Tree) -> Array:
        """By node, what the strength of shrinkage is set against."""
        return tree.weight

    def normalised(self, values: Array) -> Array:
        """Values that arithmetic has bent, made valid again."""
        return values

    def clipped(self, values: Array) -> Array:
        return values

    def best(self, values: Array) -> Array:
        """The decisions of least expected loss."""

    def decisions(self, values: Array) -> Array:
        """Those, unless a threshold says otherwise."""
        return self.best(values)

    def deciding(self, decision: Decision | None, tree: Tree | None = None) -> Self:
        """With a decision's costs, and the threshold that it comes to on this tree."""
        return self

    def as_given(self, decisions: Array) -> Array:
        """Decisions, or `y`, in the user's terms."""
        return decisions

    def codes(self, values: Array) -> Array:
        """The column of `values` that each decision is."""
        return np.zeros(len(values), np.int64)

    def value_names(self, prefix: str = "probability") -> list[str]:
        """The output columns that follow `prediction`."""
        return []

    def outputs(self, values: Array, decisions: Array | None = None) -> pd.DataFrame:
        """The columns that scoring adds to a table. Every output names them alike."""
        columns = dict(zip(self.value_names(), values.T, strict=False))
        decisions = self.decisions(values) if decisions is None else decisions
        return pd.DataFrame({"prediction": self.as_given(decisions)} | columns)

    def survival(self, tree: Tree, times: Array, observed: bool = False, nodes: Any = ...) -> Array:
        """Return the predicted or observed share without the event, by node and by time."""
        raise InputError("times= needs a survival tree, which is fitted with event=.")

    def error_rates(self, tree: Tree) -> Array:
        """Each node's least mean error or cost, on its training rows."""

    def node_losses(self, tree: Tree) -> Array:
        """Each node's mean `row_losses`, on its training rows."""

    def merged(self, rows: ScoredRows) -> ScoredRows:
        """The same rows in fewer entries, where that is possible."""
        return rows

    # Scores. They are 1 minus the losses as a share of their scale: accuracy, or R^2.

    def row_losses(self, decisions: Array, y: Array) -> Array: ...

    def losses(self, decisions: Array, truth: Truth) -> Array:
        """Those, unless a row's loss depends on the other rows."""
        return self.row_losses(decisions, truth.y)

    def value_losses(self, values: Array, y: Array) -> Array:
        """Return each row's loss by its estimates, and not its decision: such as Brier's."""
        return self.row_losses(values[:, 0], y)

    def unit_sums(self, units: Array, losses: Array, truth: Truth) -> UnitSums:
        y, weight = truth.y, truth.weight
        centre = np.clip(np.average(y, weights=weight), y.min(), y.max())
        return UnitSums.of(units, weight, losses, y - centre)

    def standard_error(self, sums: UnitSums) -> float:
        """Of the losses, on the scale of the score."""
        return ratio_error(sums.losses, self.unit_scales(sums))

    def held_out_scores(self, sums: Array, weight: float, squares: float) -> Array:
        """Of candidates, from their summed `prunus.kernels.tree.losses`. The first is the root."""
        return np.subtract(1, sums[..., PLAIN] / self.scale(weight, squares))

    def disagreement(self, decisions: Array, others: Array) -> Array:
        """Between two trees, for `describe_change`."""
        return self.row_losses(decisions, others)

    def row_costs(self, decisions: Array, y: Array) -> Array | None:
        return None

    def plain_losses(self, decisions: Array, y: Array) -> Array | None:
        """Losses in the user's own unit, if there is one: costs, or absolute errors."""
        return self.row_costs(decisions, y)

    def real_totals(self, tree: Tree, options: Options) -> Array:
        """By node, the training weight of each stratum as it was before any `class_weight`."""
        return tree.weight[:, None]

    def ranked_column(self, y: Array, weight: Array) -> int:
        """The column of the values by which these rows are ranked for their gains."""
        return 0

    def amounts(self, y: Array, column: Array | int) -> Array:
        """What that column of the values estimates: 1 or 0 for a class, or the number."""
        return y

    def scale(self, weight: float, squares: float) -> float:
        """Of rows with this weight and sum of squares around their mean."""

    def unit_scales(self, sums: UnitSums) -> Array:
        """Each unit's part of that scale."""

    def score(self, sums: UnitSums) -> float:
        scale = self.unit_scales(sums).sum()
        return float((scale - sums.losses.sum()) / scale)

    def interval(self, sums: UnitSums) -> tuple[float, float]:
        """The score's, at 95%."""

    def measures(
        self, values: Array, decisions: Array, y: Array, weight: Array, score: float
    ) -> pd.Series:
        """The score, and then the other usual measures."""

    def confusion(self, decisions: Array, y: Array, weight: Array) -> pd.DataFrame | None:
        return None

    def ranges(self, tree: Tree, centres: Array) -> tuple[Array, Array]:
        """Where each node's true rate or mean likely lies, around each row of `centres`."""

    def mean_interval(self, mean: Array, variance: Array, count: Array) -> tuple[Array, Array]:
        """Of a plain rate or mean, on rows that chose nothing."""

    def group_interval(
        self, groups: Array, amounts: Array, weight: Array, size: int
    ) -> tuple[Array, Array]:
        """The same for each group of some rows; NaN for one without any."""
        total = np.bincount(groups, weight, size)
        total = np.where(total > 0, total, np.nan)
        means = np.bincount(groups, weight * amounts, size) / total
        shares = weight / np.nan_to_num(total, nan=1)[groups]
        worth = 1 / np.where(total > 0, np.bincount(groups, shares**2, size), 1)  # in equal rows
        squares = np.bincount(groups, weight * (amounts - means[groups]) ** 2, size)
        return self.mean_interval(means, squares / total, worth)

    def with_strangers(self, y: Array, values: Array) -> tuple["Task", Array, Array]:
        """The task, `y` and `values` such that targets never seen in training count as wrong."""
        return self, y, values

    @property
    def wording(self) -> type["Wording"]: ...

    def describe_lead(self, lead: float) -> str:
        """How far one model is ahead of another, in score or in cost."""

    def describe_change(self, mean_loss: float) -> tuple[float, str]:
        """How much two trees differ, from their mean `disagreement`."""

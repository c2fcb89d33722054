"""The plan of one fit: the user's options, with every `auto` settled for the table at hand."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np

from prunus.common import bounds
from prunus.common.arrays import Array
from prunus.kernels.records import CRITERIA, SPLITTER
from prunus.model.options import Options
from prunus.model.schema import Schema
from prunus.model.tree import Tree
from prunus.tasks.base import Task

_UNLIMITED = 2**40
EVIDENCE = 3.5  # standard deviations by which many levels must differ more than by chance


@dataclass(frozen=True, eq=False)
class Noise:
    """The figures that tell how far chance alone can move the mean of some rows."""

    design_effect: float  # how many related rows are worth one independent row
    design_effect_by_column: Array  # the same within the levels of a column, weights included
    kurtosis: float  # of a numeric target, in excess of a normal one's


@dataclass(frozen=True, eq=False)
class Plan:
    """All that a backend needs to know to grow and size a tree, beside the rows."""

    options: Options
    task: Task
    criterion: str
    search: str
    prune_on: str
    scoring: str
    shrinkages: tuple[float, ...]  # the strengths to choose among
    shrink: Callable[[Tree, float, Task], Array]  # a tree's values at one of them
    directions: Array  # by column: the monotone constraint
    seed: int
    many_levels: Array  # by column: whether its gain is discounted for selection bias
    least_pools: Array  # by column: the rows that its rare levels need, to be split off
    noise: Noise

    @property
    def impurity_unit(self) -> float:
        """The size of scikit-learn's unit of impurity, in the kernels' units.

        The kernels count in nats and add outputs up; scikit-learn takes bits and a mean.
        """
        return (math.log(2) if self.criterion == "entropy" else 1.0) * self.task.target.n_outputs

    @property
    def balances_by_ratio(self) -> bool:
        """Whether estimates are chances or rates, which are scaled and not shifted."""
        return self.criterion == "poisson" or self.task.loss.link == "logit"

    @property
    def keeps_rparts_rates(self) -> bool:
        """Whether rates are smoothed exactly as in rpart, although their total then falls short."""
        return self.task.loss.link == "log" and self.options.procedure.keeps_rparts_rates

    @property
    def class_slots(self) -> int:
        """The number of sums that kernels keep by class or output; see `prunus.kernels.records`."""
        target = self.task.target
        return target.width if target.outputs or target.width > 2 else 0

    @property
    def min_leaf(self) -> float:
        given = self.options.min_samples_leaf
        return self.task.fewest_in_a_leaf if isinstance(given, str) else given

    def default_depth(self, n_rows: int) -> int:
        return bounds.default_depth(n_rows, grows_in_full=not self.options.procedure.chooses_size)

    def least_penalty(self, root_risk: float) -> float:
        """Return the penalty a leaf that `ccp_alpha` or `cp` asks for, on the former's scale."""
        return self.options.ccp_alpha or (self.options.cp or 0.0) * root_risk

    def splitter(self, n_rows: int, weight: float, n_columns: int) -> Array:
        """Return the kernels' record of the limits on a tree of this many rows and total weight."""
        options, record = self.options, np.zeros(1, SPLITTER)
        record["criterion"] = CRITERIA[self.criterion]
        record["class_slots"] = self.class_slots
        record["has_vectors"] = self.task.target.n_outputs > 1
        record["zero_rates"] = self.task.loss.link == "log" or self.criterion == "entropy"
        record["n_real"] = record["n_weighed"] = _UNLIMITED
        deepest = options.max_depth or self.default_depth(n_rows)
        record["max_depth"] = min(deepest, (options.max_leaf_nodes or _UNLIMITED) - 1, _UNLIMITED)
        record["min_split"] = count_of(options.min_samples_split, n_rows)
        record["min_leaf"] = count_of(self.min_leaf, n_rows)
        record["min_leaf_weight"] = options.min_weight_fraction_leaf * weight * (1 - 1e-12)
        record["min_gain"] = options.min_impurity_decrease * weight * self.impurity_unit
        record["max_columns"] = columns_to_try(options.max_features, n_columns)
        record["seed"], record["random_cuts"] = self.seed, options.splitter == "random"
        record["fair"] = self.search != "greedy"
        record["evidence"], record["kurtosis"] = EVIDENCE, self.noise.kurtosis
        return record

    def for_columns(self, positions: Array, schema: Schema) -> "Plan":
        """Return the plan for a table of just these columns, which has this schema."""
        by_column = self.noise.design_effect_by_column[positions]
        return replace(
            self,
            directions=self.directions[positions],
            least_pools=self.least_pools[positions],
            many_levels=np.array([column.has_many_levels for column in schema.columns], bool),
            noise=replace(self.noise, design_effect_by_column=by_column),
        )

    def unconstrained(self, options: Options) -> "Plan":
        """Return the plan for an internal tree, whose only limits are those of these options."""
        criterion = self.task.loss.plain_criterion
        free = np.zeros_like(self.directions)
        return replace(self, options=options, criterion=criterion, search="fair", directions=free)

    def marked(self, traits: Array, positions: Array) -> Array:
        """Return a copy of these columns' COLUMN records, with what the plan says of each."""
        traits = traits.copy()
        if self.options.splitter == "random":
            traits["tallied"] = traits["categorical"]
        traits["direction"] = self.directions[positions]
        traits["many_levels"] = self.many_levels[positions]
        traits["least_pool"] = self.least_pools[positions]
        traits["design_effect"] = self.noise.design_effect_by_column[positions]
        return traits


def count_of(limit: float, n_rows: int) -> int:
    """Convert a limit on rows, given as a count or as a share, to a count."""
    return min(int(limit), _UNLIMITED) if isinstance(limit, Integral) else math.ceil(limit * n_rows)


def columns_to_try(max_features: float | str | None, n_columns: int) -> int:
    """Convert `max_features` to the number of columns that are drawn for a split."""
    if max_features is None:
        return n_columns
    if isinstance(max_features, str):
        return max(int((math.sqrt if max_features == "sqrt" else math.log2)(n_columns or 1)), 1)
    if isinstance(max_features, Integral):
        return min(int(max_features), n_columns)
    return max(int(max_features * n_columns), 1)

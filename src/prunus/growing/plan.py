"""The limits of one tree, in the form that the kernels read."""

import math
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np

from prunus import bounds
from prunus.arrays import Array
from prunus.kernels.records import CRITERIA, SEARCH
from prunus.model.schema import Schema
from prunus.options import Options

_UNLIMITED = 2**40
EVIDENCE = 2.5  # standard deviations by which many levels must differ more than by luck
FEWEST_IN_A_LEAF = 3  # by default, so that no figure is one row's own


@dataclass(frozen=True, eq=False)
class Noise:
    """What it takes to tell how far luck alone can move a mean of some rows."""

    rows_a_draw: float  # how many rows are worth one independent observation, for being related
    rows_a_draw_by_column: Array  # the same within the levels of a column, weights included
    kurtosis: float  # of a numeric target, in excess of a normal one's


@dataclass(frozen=True, eq=False)
class Plan:
    """Checked options, with every `auto` that concerns growth settled."""

    options: Options
    criterion: str
    search: str
    prune_on: str
    scoring: str
    strengths: tuple[float, ...]  # of shrinkage, to choose among
    n_classes: int
    directions: Array  # by column: the monotone constraint
    costs: Array | None
    seed: int
    many_levels: Array  # by column: whether the luck of its levels is discounted
    noise: Noise

    @property
    def impurity_unit(self) -> float:
        """The kernels count entropy in nats, and scikit-learn in bits."""
        return math.log(2) if self.criterion == "entropy" else 1.0

    @property
    def guided(self) -> bool:
        return self.search == "guided"

    @property
    def min_leaf(self) -> float:
        given = self.options.min_samples_leaf
        return FEWEST_IN_A_LEAF if isinstance(given, str) else given

    def least_penalty(self, root_risk: float) -> float:
        return self.options.ccp_alpha or (self.options.cp or 0.0) * root_risk

    def limits(self, n_rows: int, weight: float, n_columns: int) -> Array:
        """A SEARCH record for a tree on this many rows, with this total weight."""
        options, search = self.options, np.zeros(1, SEARCH)
        search["criterion"] = CRITERIA[self.criterion]
        search["n_classes"] = self.n_classes if self.n_classes > 2 else 0
        search["n_real"] = search["n_weighed"] = _UNLIMITED
        deepest = options.max_depth or bounds.default_depth(n_rows, options.textbook)
        search["max_depth"] = min(deepest, (options.max_leaf_nodes or _UNLIMITED) - 1, _UNLIMITED)
        search["min_split"] = count_of(options.min_samples_split, n_rows)
        search["min_leaf"] = count_of(self.min_leaf, n_rows)
        search["min_leaf_weight"] = options.min_weight_fraction_leaf * weight * (1 - 1e-12)
        search["min_gain"] = options.min_impurity_decrease * weight * self.impurity_unit
        search["max_columns"] = _columns_to_try(options.max_features, n_columns)
        search["seed"] = self.seed
        search["fair"] = self.search != "greedy"
        search["evidence"], search["kurtosis"] = EVIDENCE, self.noise.kurtosis
        return search

    def for_columns(self, positions: Array, schema: Schema) -> "Plan":
        """The plan for a table of just these columns, which has this schema."""
        by_column = self.noise.rows_a_draw_by_column[positions]
        return replace(
            self,
            directions=self.directions[positions],
            many_levels=np.array([column.has_many_levels for column in schema.columns], bool),
            noise=replace(self.noise, rows_a_draw_by_column=by_column),
        )

    def unconstrained(self, options: Options) -> "Plan":
        """The plan for a helper's tree, which is fair and has no limits but these."""
        criterion = "gini" if self.n_classes else "squared_error"
        free = np.zeros_like(self.directions)
        return replace(self, options=options, criterion=criterion, search="fair", directions=free)

    def marked(self, traits: Array, positions: Array) -> Array:
        """A copy of these columns' COLUMN records, with what the plan says of each."""
        traits = traits.copy()
        traits["direction"] = self.directions[positions]
        traits["many_levels"] = self.many_levels[positions]
        traits["rows_a_draw"] = self.noise.rows_a_draw_by_column[positions]
        return traits


def count_of(limit: float, n_rows: int) -> int:
    """A limit on rows, given as a count or as a share."""
    return min(int(limit), _UNLIMITED) if isinstance(limit, Integral) else math.ceil(limit * n_rows)


def _columns_to_try(max_features: float | str | None, n_columns: int) -> int:
    if max_features is None:
        return n_columns
    if isinstance(max_features, str):
        return max(int((math.sqrt if max_features == "sqrt" else math.log2)(n_columns or 1)), 1)
    if isinstance(max_features, Integral):
        return min(int(max_features), n_columns)
    return max(int(max_features * n_columns), 1)

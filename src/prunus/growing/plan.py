"""The limits of one tree, in the form that the kernels read."""

import math
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from prunus.arrays import Array
from prunus.kernels.records import CRITERIA, SEARCH
from prunus.options import Options

_UNLIMITED = 2**40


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

    @property
    def impurity_unit(self) -> float:
        """The kernels count entropy in nats, and scikit-learn in bits."""
        return math.log(2) if self.criterion == "entropy" else 1.0

    @property
    def guided(self) -> bool:
        return self.search == "guided"

    @property
    def min_leaf(self) -> float:
        """A teacher steadies small leaves; without one they need a few rows."""
        given = self.options.min_samples_leaf
        return (1 if self.guided else 3) if isinstance(given, str) else given

    def least_penalty(self, root_risk: float) -> float:
        return self.options.ccp_alpha or (self.options.cp or 0.0) * root_risk

    def limits(self, n_rows: int, weight: float, n_columns: int) -> Array:
        """A SEARCH record for a tree on this many rows, with this total weight."""
        options, search = self.options, np.zeros(1, SEARCH)
        search["criterion"] = CRITERIA[self.criterion]
        search["n_classes"] = self.n_classes if self.n_classes > 2 else 0
        search["n_real"] = search["n_weighed"] = _UNLIMITED
        search["max_depth"] = min(
            options.max_depth or _UNLIMITED, (options.max_leaf_nodes or _UNLIMITED) - 1, _UNLIMITED
        )
        search["min_split"] = count_of(options.min_samples_split, n_rows)
        search["min_leaf"] = count_of(self.min_leaf, n_rows)
        search["min_leaf_weight"] = options.min_weight_fraction_leaf * weight * (1 - 1e-12)
        search["min_gain"] = options.min_impurity_decrease * weight * self.impurity_unit
        search["max_columns"] = _columns_to_try(options.max_features, n_columns)
        search["seed"] = self.seed
        search["fair"] = self.search != "greedy"
        return search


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

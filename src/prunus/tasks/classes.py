"""A target of classes."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from msgspec.structs import replace as amend

from prunus.common import bounds
from prunus.common.arrays import Array
from prunus.common.formats import label_text
from prunus.common.messages import InputError, listed, no_such, unused_names
from prunus.kernels.tree.losses import SMALLEST_PROBABILITY
from prunus.kernels.tree.sweeps import summed
from prunus.model.fitted import Decision
from prunus.model.options import AUTO, Options, is_between, one_of, refuse_clashes, require
from prunus.model.schema import BOOLEANS, Column, Schema, Target, as_labels, reads_as_yes
from prunus.model.tree import Tree
from prunus.tasks import ranking
from prunus.tasks.base import ScoredRows, Task, UnitSums
from prunus.tasks.class_wording import ClassWording
from prunus.tasks.intervals import CHOSEN, share_interval, wilson
from prunus.tasks.wording import Wording

_COMMONEST = 20  # classes, which stand for all where noise is measured
_EVEN = 0.55  # up to this share a "yes" stays the event, or luck would swap it between fits
_STRANGER = "(new)"  # stands for the classes that training never had


def _first_highest(merits: Array) -> Array:
    if merits.shape[1] <= 2:  # NumPy is slow along so short an axis
        return (merits[:, -1] > merits[:, 0] + 1e-12).astype(np.int64)
    return np.argmax(merits >= merits.max(axis=1, keepdims=True) - 1e-12, axis=1)


def _rarest(totals: Array) -> int:
    """The last among equals."""
    return int(np.flatnonzero(totals <= totals.min() * (1 + 1e-9))[-1])


@dataclass(frozen=True, eq=False)
class Classes(Task):
    name: ClassVar[str] = "classification"
    score_name: ClassVar[str] = "accuracy"
    plain_criterion: ClassVar[str] = "gini"
    is_quantity: ClassVar[bool] = False
    target: Target
    costs: Array | None = None
    threshold: float | None = None

    @classmethod
    def of(cls, name: str, distinct: Callable[[], list[Any]]) -> Self:
        values = distinct()
        if any(isinstance(value, float) and math.isinf(value) for value in values):
            raise InputError(f"The target {name!r} contains infinity, which is no class.")
        remedy = "Group the rare ones or, if it is a number, use regression."
        bounds.refuse_above(
            bounds.MAX_CLASSES, len(values), f"Classes in the target {name!r}", remedy
        )
        return cls(Target(name, tuple(sorted(set(as_labels(values))))))

    @classmethod
    def check_options(cls, options: Options) -> None:
        require(
            "criterion", options.criterion, one_of(AUTO, "gini", "entropy", "log_loss", "error")
        )
        require("scoring", options.scoring, one_of(AUTO, "brier", "log_loss", "error", "cost"))
        refuse_clashes(
            (options.scoring == "cost" and not options.costs, "scoring='cost' needs costs.")
        )

    @property
    def column(self) -> Column:
        return Column(self.target.name, "category", self.target.classes)

    def check_encoded(self, y: Array, given: pd.Series) -> None:
        if not (known := y >= 0).all():
            raise InputError(
                f"The target {self.target.name!r} has the class {given[~known].tolist()[0]!r}, "
                "which the tree never saw. Leave those rows out, or fit a new tree."
            )

    def code_of(self, label: object) -> int:
        """The class that the user names, perhaps as text."""
        classes, known = self.target.classes, list(map(label_text, self.target.classes))
        if isinstance(label, str) and self.column.is_boolean:
            label = BOOLEANS.get(label.lower(), label)
        if label not in classes and label_text(label) not in known:
            raise no_such("class", label, classes)
        return classes.index(label) if label in classes else known.index(label_text(label))

    def _is_absent(self, label: object) -> bool:
        """Whether a label could be a class that these rows lack, as a fold may, and not a slip."""
        classes = self.target.classes
        known = {label_text(other).strip().casefold() for other in classes}
        is_known = label in classes or label_text(label).strip().casefold() in known
        return isinstance(label, str) == isinstance(classes[0], str) and not is_known

    def with_options(self, options: Options) -> Self:
        target, named = self.target, options.event_class
        if named is not None and not np.isscalar(named):
            raise InputError(f"event_class must be one of the classes, not {named!r}.")
        if named is not None and not self._is_absent(named):
            target = amend(target, event=self.code_of(named))
        return replace(self, target=target, costs=self._cost_matrix(options))

    def with_event(self, totals: Array) -> Self:
        if self.target.event is not None or self.width > 2:
            return self
        is_even = totals[-1] <= _EVEN * totals.sum()
        event = (
            self.width - 1 if is_even and reads_as_yes(self.target.classes[-1]) else _rarest(totals)
        )
        return replace(self, target=amend(self.target, event=event))

    def rise(self, options: Options) -> int:
        named = options.event_class
        return 1 if named is None or self._is_absent(named) or self.code_of(named) else -1

    def _cost_matrix(self, options: Options) -> Array | None:
        if options.costs is None:
            return None
        if not isinstance(options.costs, dict) or not all(
            isinstance(pair, tuple) and len(pair) == 2 and is_between(cost, 0, bounds.MAX_MAGNITUDE)
            for pair, cost in options.costs.items()
        ):
            raise InputError("costs must be {(actual, predicted): amount}, with amounts from 0 up.")
        matrix = 1 - np.eye(self.width)
        for (actual, predicted), cost in options.costs.items():
            if not (self._is_absent(actual) or self._is_absent(predicted)):
                matrix[self.code_of(actual), self.code_of(predicted)] = cost
        if len(matrix) > 1 and not matrix.any():
            raise InputError("costs= makes every decision free. Give some mistake a cost.")
        return matrix

    def doubts(self, options: Options, is_whole_table: bool = False) -> list[str]:
        weighted = list(options.class_weight) if isinstance(options.class_weight, dict) else []
        costed = [label for pair in options.costs or () for label in pair]
        event = [] if options.event_class is None else [options.event_class]
        named = dict.fromkeys([*weighted, *costed, *event])
        if not (absent := list(filter(self._is_absent, named))):
            return []
        if is_whole_table:
            raise no_such("class", absent[0], self.target.classes)
        return [f"An option names {listed(absent)}, which no row has as its class."]

    def default_criterion(self, options: Options) -> str:
        return "gini" if options.textbook else "entropy"

    def default_scoring(self, options: Options, criterion: str) -> str:
        if options.is_classical:
            return "cost" if options.costs else "error"
        return "brier"

    @property
    def width(self) -> int:
        return len(self.target.classes)

    @property
    def strata(self) -> list[Any]:
        return list(self.target.classes)

    def stratum_of(self, y: Array) -> Array:
        return y.astype(np.int16)

    def weight_factors(self, options: Options, totals: Array) -> Array:
        given = {} if options.class_weight is None else options.class_weight
        if one_of("balanced").holds(given):
            return np.asarray(totals.sum() / np.count_nonzero(totals) / np.where(totals, totals, 1))
        if not isinstance(given, dict) or not all(is_between(x, 0) for x in given.values()):
            raise InputError("class_weight must be 'balanced', or {class: weight from 0 up}.")
        factors = np.ones(len(totals))
        for label, factor in given.items():
            if not self._is_absent(label):
                factors[self.code_of(label)] = factor
        if not (factors * totals).any():
            raise InputError("class_weight leaves no row with any weight.")
        return factors

    def as_values(self, y: Array) -> Array:
        return np.eye(self.width).take(y.astype(np.int64), axis=0)

    def mean_values(self, y: Array, weight: Array) -> Array:
        return np.divide(np.bincount(y.astype(np.int64), weight, self.width), weight.sum())

    def as_numbers(self, y: Array) -> list[Array]:
        commonest = np.argsort(-np.bincount(y.astype(np.int64)), kind="stable")
        return [(y == code).astype(float) for code in commonest[:_COMMONEST]]

    def contrast(self, y: Array, weight: Array, groups: Array) -> Array:
        if self.width <= 2:
            return y
        codes, size = y.astype(np.int64), (groups.max() + 1) * self.width
        cells = np.bincount(groups * self.width + codes, weight, size).reshape(-1, self.width)
        totals = cells.sum(axis=1, keepdims=True)
        excess = (cells - totals * cells.sum(axis=0) / totals.sum()) / np.sqrt(totals + 1)
        contrast: Array = np.linalg.eigh(excess.T @ excess)[1][:, -1]
        return contrast[codes] * np.sign(contrast[np.argmax(np.abs(contrast))])

    def breaks_in_order(self, steps: Array) -> int:
        return max(int(np.count_nonzero(steps)) - (self.width - 1), 0)

    @property
    def class_slots(self) -> int:
        return self.width if self.width > 2 else 0

    @property
    def compact_type(self) -> np.dtype[Any]:
        return np.min_scalar_type(self.width)

    def histogram_planes(self, weighted: bool) -> tuple[int, int, int]:
        return (1, self.width, self.width) if weighted else (self.width, 0, self.width)

    def check_size(self, most_leaves: int, schema: Schema) -> None:
        if self.width <= bounds.FEW_CLASSES:
            return
        widest = max(schema.columns, key=lambda column: len(column.levels))
        bounds.refuse_above(
            bounds.MAX_CLASS_CELLS,
            2 * most_leaves * self.width,
            f"{self.width:,} classes times the nodes that this tree could have",
            "Raise min_samples_leaf, set max_depth, or group the rare classes.",
        )
        bounds.refuse_above(
            bounds.MAX_LEVEL_CELLS,
            len(widest.levels) * self.width,
            f"{self.width:,} classes times the categories of {widest.name!r}",
            "Group the rare ones, or leave the column out.",
        )

    def forest_limits(self, n_columns: int) -> tuple[int, int]:
        # Of few columns the square root is too few to find how two of them act together.
        return 2, max(math.isqrt(n_columns), min(math.ceil(n_columns / 2), 5))

    def _by_class(self, size: int, leaves: Array, y: Array, weight: Array | None) -> Array:
        cells = leaves * self.width + y.astype(np.int64)
        return (
            np.bincount(cells, weight, size * self.width)
            .reshape(size, -1)
            .astype(float, copy=False)
        )

    def statistics(self, right: Array, leaves: Array, y: Array, weight: Array) -> dict[str, Any]:
        shares = summed(right, self._by_class(len(right), leaves, y, weight))
        total = shares.sum(axis=1)
        shares /= total[:, None]
        return {"weight": total, "observed": shares, "variance": np.zeros(len(right))}

    def impurity(self, criterion: str, y: Array, weight: Array) -> tuple[float, Array]:
        shares = self.mean_values(y, weight)
        present = shares[shares > 0]
        by_criterion = {
            "gini": 1 - present @ present,
            "entropy": -present @ np.log2(present),
            "error": 1 - present.max(),
        }
        return max(float(by_criterion[criterion]), 0.0), shares

    def from_tallies(self, means: Array, impurity: Array) -> dict[str, Any]:
        shares = np.hstack([1 - means, means]) if self.width == 2 else means
        return {"observed": shares, "variance": np.zeros(len(means))}

    def rows_like(
        self, leaves: Array, means: Array, variance: Array, weight: Array
    ) -> tuple[Array, Array, Array]:
        places, codes = np.nonzero(means > 1e-12)
        return leaves[places], codes.astype(float), weight[places] * means[places, codes]

    def weighted_sums(self, tree: Tree, leaves: Array, y: Array, weight: Array) -> list[Array]:
        return [self._by_class(len(tree), leaves, y, None)]

    def with_weighted_sums(self, tree: Tree, squared_weight: Array, *sums: Array) -> Tree:
        return replace(tree, class_rows=sums[0].astype(np.int64))

    def normalised(self, values: Array) -> Array:
        return np.divide(values, values.sum(axis=1, keepdims=True))

    def clipped(self, values: Array) -> Array:
        return np.clip(values, 0, 1)

    def _merits(self, values: Array) -> Array:
        return values if self.costs is None else -(values @ self.costs) / np.abs(self.costs).max()

    def best(self, values: Array) -> Array:
        return _first_highest(self._merits(values))

    def decisions(self, values: Array) -> Array:
        if self.threshold is None or (event := self.target.event) is None:
            return self.best(values)
        others = np.where(np.arange(self.width) == event, -np.inf, self._merits(values))
        return np.where(values[:, event] >= self.threshold, event, _first_highest(others))

    codes = decisions

    def deciding(self, decision: Decision | None, tree: Tree | None = None) -> Self:
        if decision is None:
            return self
        threshold = decision.threshold
        if decision.top is not None and tree is not None:
            chances, rows = tree.value[tree.leaves, self.target.event], tree.n_rows[tree.leaves]
            threshold = ranking.threshold_within(chances, rows, decision.top)
        costs = self.costs if decision.costs is None else np.array(decision.costs)
        return replace(self, costs=costs, threshold=threshold)

    def as_given(self, decisions: Array) -> Array:
        labels = np.array(self.target.classes, object if self.column.has_text_levels else None)
        return labels.take(decisions.astype(np.int64))

    def value_names(self, prefix: str = "probability") -> list[str]:
        return unused_names(f"{prefix}_{label_text(label)}" for label in self.target.classes)

    def error_rates(self, tree: Tree) -> Array:
        if self.costs is None:
            return 1 - tree.observed.max(axis=1)
        return np.min(tree.observed @ self.costs, axis=1)

    def node_losses(self, tree: Tree) -> Array:
        return 1 - tree.observed[np.arange(len(tree)), self.decisions(tree.value)]

    def merged(self, rows: ScoredRows) -> ScoredRows:
        cells = rows.leaves * self.width + rows.y.astype(np.int64)
        weight, squares = (
            np.bincount(cells, x).astype(float) for x in (rows.weight, rows.squared_weight)
        )
        leaves, codes = np.divmod(filled := np.flatnonzero(weight), self.width)
        return ScoredRows(leaves, codes.astype(float), weight[filled], squares[filled])

    def row_losses(self, decisions: Array, y: Array) -> Array:
        return np.not_equal(decisions, y).astype(float)

    def value_losses(self, values: Array, y: Array) -> Array:
        of_truth = values[np.arange(len(y)), y.astype(np.int64)]
        return np.add(1 - 2 * of_truth, (values**2).sum(axis=1))

    def row_costs(self, decisions: Array, y: Array) -> Array | None:
        return None if self.costs is None else self.costs[y.astype(np.int64), decisions]

    def real_totals(self, tree: Tree, options: Options) -> Array:
        totals = tree.observed * tree.weight[:, None]
        if isinstance(options.class_weight, dict):
            factors = self.weight_factors(options, totals[0])
            return np.divide(totals, np.where(factors > 0, factors, 1))
        is_balanced = options.class_weight is not None
        return tree.class_rows * 1.0 if is_balanced and tree.class_rows is not None else totals

    def ranked_column(self, y: Array, weight: Array) -> int:
        if self.target.event is not None:
            return self.target.event
        shares = self.mean_values(y, weight)
        is_known = np.array([label != _STRANGER for label in self.target.classes])
        return _rarest(np.where(shares > 0, shares, 2)[is_known])

    def amounts(self, y: Array, column: Array | int) -> Array:
        return np.equal(y, column).astype(float)

    def scale(self, weight: float, squares: float) -> float:
        return weight

    def unit_scales(self, sums: UnitSums) -> Array:
        return sums.weight

    def interval(self, sums: UnitSums) -> tuple[float, float]:
        return share_interval(self.score(sums), self.standard_error(sums), len(sums.weight))

    def confusion(self, decisions: Array, y: Array, weight: Array) -> pd.DataFrame:
        axes = (pd.Index(self.target.classes, name=name) for name in ("actual", "predicted"))
        return pd.DataFrame(
            self._by_class(self.width, y.astype(np.int64), decisions, weight), *axes
        )

    def measures(
        self, values: Array, decisions: Array, y: Array, weight: Array, score: float
    ) -> pd.Series:
        codes = y.astype(np.int64)
        confusion = self.confusion(decisions, y, weight).to_numpy()
        present, of_truth = np.flatnonzero(confusion.sum(axis=1)), values[np.arange(len(y)), codes]
        by_row = {
            "brier": self.value_losses(values, y),
            "log_loss": -np.log(np.maximum(of_truth, SMALLEST_PROBABILITY)),
        }
        areas = (
            [ranking.auc(values[:, x], y == x, weight) for x in present]
            if present[1:].size
            else np.nan
        )
        measures = {
            "accuracy": score,
            "balanced_accuracy": np.mean(
                confusion[present, present] / confusion.sum(axis=1)[present]
            ),
            **{name: np.average(losses, weights=weight) for name, losses in by_row.items()},
            "auc": np.mean(areas),
        }
        if (costs := self.row_costs(decisions, y)) is not None:
            measures["cost"] = np.average(costs, weights=weight)
        return pd.Series(measures)

    def ranges(self, tree: Tree, centres: Array) -> tuple[Array, Array]:
        return wilson(centres, tree.n_effective / CHOSEN**2)

    def mean_interval(self, mean: Array, variance: Array, count: Array) -> tuple[Array, Array]:
        return wilson(mean, count)

    def with_strangers(self, y: Array, values: Array) -> tuple[Task, Array, Array]:
        if (y >= 0).all():
            return self, y, values
        costs = self.costs
        costs = None if costs is None else np.pad(costs, (0, 1), constant_values=costs.max())
        target = amend(self.target, classes=(*self.target.classes, _STRANGER))
        wider = replace(self, target=target, costs=costs)
        return wider, np.where(y >= 0, y, self.width), np.pad(values, ((0, 0), (0, 1)))

    @property
    def wording(self) -> type[Wording]:
        return ClassWording

    def describe_lead(self, lead: float) -> str:
        if self.costs is not None:
            return f"saves {lead:.2g} in cost a row"
        return f"gets {100 * lead:.1f} more rows right in every 100"

    def describe_change(self, mean_loss: float) -> tuple[float, str]:
        return mean_loss, f"On average {mean_loss:.1%} of the decisions changed."

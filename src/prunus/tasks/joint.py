"""The parts of a task of several outputs, each made from those of the outputs' own tasks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from prunus.common import formats
from prunus.common.arrays import Array
from prunus.common.messages import InputError, unused_names
from prunus.model.options import Options
from prunus.model.tree import Tree
from prunus.tasks.answers import Answers
from prunus.tasks.base import Task
from prunus.tasks.losses import Loss
from prunus.tasks.measures import Measure, key_of
from prunus.tasks.ranges import Ranges
from prunus.tasks.strata import Strata
from prunus.tasks.truth import Truth, UnitSums


def _mean(each: Iterable[Array]) -> Array:
    return np.mean(list(each), axis=0)


class Joint:
    """The outputs' own tasks, with the means to divide `y`, values or a tree among them."""

    def __init__(self, each: list[Task], table: Array) -> None:
        self.each, self.first = each, each[0]
        self.table = table  # a row for each value of `y`
        self.are_classes = bool(self.first.target.classes)

    def actual(self, y: Array) -> Array:
        """Return the rows' outcomes, with a column for each output."""
        return self.table[y.astype(np.int64)]

    def columns_of(self, y: Array) -> list[tuple[Task, Array]]:
        return list(zip(self.each, self.actual(y).T, strict=True))

    def values_of(self, values: Array) -> Iterator[tuple[Task, Array]]:
        ends = np.cumsum([task.target.width for task in self.each])
        return zip(self.each, np.split(values, ends[:-1], axis=1), strict=True)

    def trees_of(self, tree: Tree) -> Iterator[tuple[Task, Tree]]:
        pairs = zip(self.values_of(tree.observed), self.values_of(tree.value), strict=True)
        for place, ((task, observed), (_, value)) in enumerate(pairs):
            variance = None if self.are_classes else tree.variance[:, [place]]
            yield task, replace(tree, observed=observed, value=value, variance=variance)


@dataclass(eq=False)
class _Part:
    joint: Joint


@dataclass(eq=False)
class JointLoss(_Part, Loss):
    """The squared distance between vectors of all the outputs' values."""

    spreads: Array | float

    @cached_property
    def vectors(self) -> Array:  # type: ignore[override]
        every = np.arange(len(self.joint.table))
        return np.ascontiguousarray(self.as_vectors(self.as_values(every)))

    def statistics(self, right: Array, leaves: Array, y: Array, weight: Array) -> dict[str, Any]:
        columns = self.joint.columns_of(y)
        each = [task.loss.statistics(right, leaves, own, weight) for task, own in columns]
        side_by_side = {name: np.hstack([x[name] for x in each]) for name in each[0]}
        return side_by_side | {"weight": each[0]["weight"]}

    def row_losses(self, values: Array, y: Array) -> Array:
        return np.sum(self.as_vectors(values - self.as_values(y)) ** 2, axis=1)

    def node_losses(self, tree: Tree) -> Array:
        return _mean(t.loss.node_losses(x) / t.loss.scale(x) for t, x in self.joint.trees_of(tree))

    def error_rates(self, tree: Tree) -> Array:
        return _mean(t.loss.error_rates(x) / t.loss.scale(x) for t, x in self.joint.trees_of(tree))

    def as_values(self, y: Array) -> Array:
        return np.hstack([task.loss.as_values(column) for task, column in self.joint.columns_of(y)])

    def as_vectors(self, values: Array) -> Array:
        return values / self.spreads

    def mean_values(self, y: Array, weight: Array) -> Array:
        return np.hstack([task.loss.mean_values(x, weight) for task, x in self.joint.columns_of(y)])

    def impurity(self, criterion: str, y: Array, weight: Array) -> tuple[float, Array]:
        columns = zip(self.joint.each, (self.joint.actual(y) / self.spreads).T, strict=True)
        each = [task.loss.impurity(criterion, own, weight)[0] for task, own in columns]
        return float(np.mean(each)), self.mean_values(y, weight)

    def normalised(self, values: Array) -> Array:
        return np.hstack([task.loss.normalised(x) for task, x in self.joint.values_of(values)])

    def clipped(self, values: Array) -> Array:
        return np.hstack([task.loss.clipped(part) for task, part in self.joint.values_of(values)])


class JointMeasure(Measure):
    """The score of scikit-learn: a row is wrong if any class is, and R² is the outputs' mean."""

    def __init__(self, joint: Joint) -> None:
        self.joint, self.first = joint, joint.first.measure
        self.name = self.first.name

    def _scaled_errors(self, decisions: Array, truth: Truth) -> Array:
        """Return each squared error as a share of that output's variance in these rows."""
        actual = self.joint.actual(truth.y)
        variances = np.average((actual - np.average(actual, 0, truth.weight)) ** 2, 0, truth.weight)
        return np.divide((decisions - actual) ** 2, np.where(np.ptp(actual, axis=0), variances, 1))

    def losses(self, decisions: Array, truth: Truth) -> Array:
        if self.joint.are_classes:
            return np.any(decisions != self.joint.actual(truth.y), axis=1).astype(float)
        return _mean(self._scaled_errors(decisions, truth).T)

    def unit_sums(self, units: Array, losses: Array, truth: Truth) -> UnitSums:
        actual = self.joint.actual(truth.y)
        squares = self._scaled_errors(np.average(actual, 0, truth.weight), truth)
        shares = np.where(np.ptp(actual, axis=0), squares, 1)
        scales = 1.0 if self.joint.are_classes else _mean(shares.T)
        return UnitSums(*(np.bincount(units, truth.weight * x) for x in (1.0, losses, 0.0, scales)))

    def unit_scales(self, sums: UnitSums) -> Array:
        return self.first.unit_scales(sums)

    def interval(self, sums: UnitSums) -> tuple[float, float]:
        return self.first.interval(sums)

    def others(self, values: Array, decisions: Array, truth: Truth) -> dict[str, Any]:
        scores, units = {}, np.zeros(len(decisions), np.int64)
        for (task, y), said in zip(self.joint.columns_of(truth.y), decisions.T, strict=True):
            measure, own = task.measure, Truth(y, truth.weight)
            sums = measure.unit_sums(units, measure.losses(said, own), own)
            scores[f"{key_of(measure)}_{task.target.name}"] = measure.score(sums)
        return scores

    def disagreement(self, decisions: Array, others: Array) -> Array:
        return self.first.disagreement(decisions[:, 0], others[:, 0])

    def describe_change(self, disagreement: float) -> tuple[float, str]:
        change, words = self.first.describe_change(disagreement)
        return change, f"As for {formats.printable(self.joint.first.target.name)}: {words}"

    def describe_lead(self, lead: float) -> str:
        return self.first.describe_lead(lead)


class JointAnswers(_Part, Answers):
    """Every output's own answers. Rankings and views follow the first."""

    def best(self, values: Array) -> Array:
        return np.column_stack([task.answers.best(x) for task, x in self.joint.values_of(values)])

    def as_given(self, decisions: Array) -> Array:
        columns = zip(self.joint.each, decisions.T, strict=True)
        each = [task.answers.as_given(own) for task, own in columns]
        kinds = {part.dtype.kind for part in each}
        return np.stack(each, axis=1, dtype=object if len(kinds) > 1 else None)

    def codes(self, values: Array) -> Array:
        return self.joint.first.answers.codes(values[:, : self.joint.first.target.width])

    def outputs(self, values: Array, decisions: Array | None = None) -> pd.DataFrame:
        parts = self.joint.values_of(values)
        tables = [task.answers.outputs(x).add_suffix(f"_{task.target.name}") for task, x in parts]
        table = pd.concat(tables, axis=1)
        return table.set_axis(unused_names(table.columns), axis=1)

    def ranked_column(self, y: Array, weight: Array) -> int:
        task, column = self.joint.columns_of(y)[0]
        return task.answers.ranked_column(column, weight)

    def amounts(self, y: Array, column: Array | int) -> Array:
        task, actual = self.joint.columns_of(y)[0]
        return task.answers.amounts(actual, column)


class JointRanges(_Part, Ranges):
    """The ranges of the first output."""

    def of_nodes(self, tree: Tree, centres: Array) -> tuple[Array, Array]:
        task, first = next(self.joint.trees_of(tree))
        return task.ranges.of_nodes(first, centres)

    def of_groups(self, groups: Array, y: Array, weight: Array, size: int) -> tuple[Array, Array]:
        return self.joint.first.ranges.of_groups(groups, y, weight, size)


class JointStrata(_Part, Strata):
    """One stratum, in which a row weighs the product of what each of its classes does."""

    def row_factors(self, options: Options, y: Array, weight: Array) -> Array:
        given = options.class_weight
        each = [given] * len(self.joint.each) if isinstance(given, str) else given
        if not isinstance(each, list) or len(each) != len(self.joint.each):
            raise InputError(
                "class_weight must be 'balanced', or a list with a dict for each output."
            )
        factors = [
            task.strata.row_factors(replace(options, class_weight=own), column, weight)
            for (task, column), own in zip(self.joint.columns_of(y), each, strict=True)
        ]
        return np.asarray(np.prod(factors, axis=0))

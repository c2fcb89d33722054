"""Several targets at once, all numbers or all classes, which one tree predicts together."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from msgspec.structs import replace as amend

from prunus.common import formats
from prunus.common.arrays import Array
from prunus.common.messages import InputError, unused_names
from prunus.kernels.tree.losses import LOSS
from prunus.model.options import Options, refuse_clashes
from prunus.model.tree import Tree
from prunus.tasks import intervals
from prunus.tasks.base import Task, Truth, UnitSums
from prunus.tasks.classes import Classes
from prunus.tasks.number import Number
from prunus.tasks.wording import Wording


def role_of(output: int) -> str:
    return f"target {output + 1}" if output else "target"


def _mean(each: Iterable[Array]) -> Array:
    mean: Array = np.mean(list(each), axis=0)
    return mean


@dataclass(frozen=True, eq=False)
class Outputs(Number):
    """Its values are those of its outputs, side by side, and a decision is a row of theirs."""

    name: ClassVar[str] = "several outputs"
    has_row_ranges: ClassVar[bool] = False
    table: Array = field(default_factory=lambda: np.empty((0, 0)))  # a row for each value of `y`
    spreads: Array | float = 1.0  # by which each output is divided, so that they count alike

    @cached_property
    def each(self) -> list[Task]:
        return [Classes(x) if x.classes else Number(x) for x in self.target.outputs]

    @property
    def are_classes(self) -> bool:
        return bool(self.target.outputs[0].classes)

    @property
    def score_name(self) -> str:  # type: ignore[override]
        return "accuracy" if self.are_classes else "R²"

    def columns_of(self, y: Array) -> list[tuple[Task, Array]]:
        return list(zip(self.each, self.table[y.astype(np.int64)].T, strict=True))

    def values_of(self, values: Array) -> Iterator[tuple[Task, Array]]:
        ends = np.cumsum([task.width for task in self.each])
        return zip(self.each, np.split(values, ends[:-1], axis=1), strict=True)

    def trees_of(self, tree: Tree) -> Iterator[tuple[Task, Tree]]:
        assert tree.details is not None
        parts = self.values_of(tree.observed), self.values_of(tree.value), tree.details.T
        for (task, observed), (_, value), variance in zip(*parts, strict=True):
            yield task, replace(tree, observed=observed, value=value, variance=variance)

    def check_options(self, options: Options) -> None:  # type: ignore[override]
        self.each[0].check_options(options)
        unsupported = [
            *(
                x
                for x in ("monotonic_cst", "costs", "event_class", "scoring")
                if x in options.changed()
            ),
            *[f"criterion={options.criterion!r}"]
            * (options.criterion in ("error", "absolute_error")),
        ]
        refuse_clashes(
            (unsupported, f"{''.join(unsupported[:1])} is not supported with several outputs."),
            (
                self.are_classes and not options.textbook,
                "Several outputs of classes need DecisionTreeClassifier, or method='none'. For "
                "trees that find their size, fit one for each output.",
            ),
        )

    @property
    def parts(self) -> dict[str, Task]:
        return {role_of(output): task for output, task in enumerate(self.each)}

    def with_options(self, options: Options) -> Self:
        return replace(self, target=amend(self.target, scaled=not options.textbook))

    def with_outcomes(self, given: Array, weight: Array) -> Self:
        spreads = np.sort(given[weight > 0], axis=0).std(axis=0)
        return replace(
            self, spreads=np.where(spreads > 0, spreads, 1) if self.target.scaled else 1.0
        )

    def joined(self, given: Array, weight: Array) -> tuple[Self, Truth]:
        table, y = np.unique(given, axis=0, return_inverse=True)
        return replace(self, table=table), Truth(y.ravel().astype(float), weight)

    def parted(self, truth: Truth) -> dict[str, Array]:
        return {f"actual_{x.target.name}": x.as_given(y) for x, y in self.columns_of(truth.y)}

    def rescaled(self, truth: Truth) -> Self:
        return self.with_outcomes(self.table[truth.y.astype(np.int64)], truth.weight)

    def check_rows(self, y: Array, options: Options) -> None:
        for task, column in self.columns_of(y):
            task.check_rows(column, options)

    def with_rows(self, y: Array) -> Self:
        outputs = tuple(task.with_rows(column).target for task, column in self.columns_of(y))
        return replace(self, target=amend(self.target, outputs=outputs))

    def default_criterion(self, options: Options) -> str:
        return self.each[0].default_criterion(options)

    def default_scoring(self, options: Options, criterion: str) -> str:
        return "squared_error"

    def row_factors(self, options: Options, y: Array, weight: Array) -> Array:
        given = options.class_weight
        each = [given] * self.n_outputs if isinstance(given, str) else given
        if not isinstance(each, list) or len(each) != self.n_outputs:
            raise InputError(
                "class_weight must be 'balanced', or a list with a dict for each output."
            )
        factors = [
            task.row_factors(replace(options, class_weight=own), column, weight)
            for (task, column), own in zip(self.columns_of(y), each, strict=True)
        ]
        return np.asarray(np.prod(factors, axis=0))

    def as_values(self, y: Array) -> Array:
        return np.hstack([task.as_values(column) for task, column in self.columns_of(y)])

    def mean_values(self, y: Array, weight: Array) -> Array:
        return np.hstack([task.mean_values(x, weight) for task, x in self.columns_of(y)])

    def as_numbers(self, y: Array) -> list[Array]:
        return list(self.as_vectors(self.as_values(y)).T)

    @property
    def class_slots(self) -> int:
        return self.width

    @cached_property
    def vectors(self) -> Array:
        return np.ascontiguousarray(self.as_vectors(self.as_values(np.arange(len(self.table)))))

    def as_vectors(self, values: Array) -> Array:
        return values / self.spreads

    def statistics(self, right: Array, leaves: Array, y: Array, weight: Array) -> dict[str, Any]:
        """Its `variance` is the mean share of each output's that is left."""
        each = [task.statistics(right, leaves, x, weight) for task, x in self.columns_of(y)]
        return {
            "weight": each[0]["weight"],
            "observed": np.hstack([x["observed"] for x in each]),
            "variance": _mean(x["variance"] / (x["variance"][0] or 1.0) for x in each),
            "details": np.column_stack([x["variance"] for x in each]),
        }

    def impurity(self, criterion: str, y: Array, weight: Array) -> tuple[float, Array]:
        columns = zip(self.columns_of(y), np.ones(self.n_outputs) * self.spreads, strict=True)
        each = [task.impurity(criterion, x / spread, weight)[0] for (task, x), spread in columns]
        return float(np.mean(each)), self.mean_values(y, weight)

    def weighted_sums(self, tree: Tree, leaves: Array, y: Array, weight: Array) -> list[Array]:
        return []

    def with_weighted_sums(self, tree: Tree, squared_weight: Array, *sums: Array) -> Tree:
        return tree

    def normalised(self, values: Array) -> Array:
        return np.hstack([task.normalised(part) for task, part in self.values_of(values)])

    def clipped(self, values: Array) -> Array:
        return np.hstack([task.clipped(part) for task, part in self.values_of(values)])

    def best(self, values: Array) -> Array:
        return np.column_stack([task.best(part) for task, part in self.values_of(values)])

    def as_given(self, decisions: Array) -> Array:
        each = [task.as_given(x) for task, x in zip(self.each, decisions.T, strict=True)]
        kinds = {part.dtype.kind for part in each}
        return np.stack(each, axis=1, dtype=object if len(kinds) > 1 else None)

    def codes(self, values: Array) -> Array:
        return self.each[0].codes(values[:, : self.each[0].width])

    def outputs(self, values: Array, decisions: Array | None = None) -> pd.DataFrame:
        tables = [
            task.outputs(part).rename(columns=lambda x, name=task.target.name: f"{x}_{name}")
            for task, part in self.values_of(values)
        ]
        table = pd.concat(tables, axis=1)
        return table.set_axis(unused_names(table.columns), axis=1)

    def error_rates(self, tree: Tree) -> Array:
        return _mean(t.error_rates(x) / t.scale(1.0, x.variance[0]) for t, x in self.trees_of(tree))

    def node_losses(self, tree: Tree) -> Array:
        return _mean(t.node_losses(x) / t.scale(1.0, x.variance[0]) for t, x in self.trees_of(tree))

    def scale(self, weight: float, squares: float) -> float:
        return weight

    def _scaled_errors(self, decisions: Array, truth: Truth) -> Array:
        """By row and output, as a share of that output's variance in these rows."""
        actual = self.table[truth.y.astype(np.int64)]
        variances = np.average((actual - np.average(actual, 0, truth.weight)) ** 2, 0, truth.weight)
        return np.divide((decisions - actual) ** 2, np.where(np.ptp(actual, axis=0), variances, 1))

    def losses(self, decisions: Array, truth: Truth) -> Array:
        """As in scikit-learn: a row is wrong if any class is, and R² is the outputs' mean."""
        if self.are_classes:
            return np.any(decisions != self.table[truth.y.astype(np.int64)], axis=1).astype(float)
        return _mean(self._scaled_errors(decisions, truth).T)

    def value_losses(self, values: Array, y: Array) -> Array:
        return np.sum(self.as_vectors(values - self.as_values(y)) ** 2, axis=1)

    def plain_losses(self, decisions: Array, y: Array) -> Array | None:
        return None

    def disagreement(self, decisions: Array, others: Array) -> Array:
        return self.each[0].disagreement(decisions[:, 0], others[:, 0])

    def unit_sums(self, units: Array, losses: Array, truth: Truth) -> UnitSums:
        actual = self.table[truth.y.astype(np.int64)]
        squares = self._scaled_errors(np.average(actual, 0, truth.weight), truth)
        scales = 1.0 if self.are_classes else _mean(np.where(np.ptp(actual, axis=0), squares, 1).T)
        return UnitSums(*(np.bincount(units, truth.weight * x) for x in (1.0, losses, 0.0, scales)))

    def interval(self, sums: UnitSums) -> tuple[float, float]:
        if self.are_classes:
            return self.each[0].interval(sums)
        return intervals.r2_interval(sums.losses, sums.squares, sums.offsets, sums.weight)

    def held_out_scores(self, sums: Array, weight: float, squares: float) -> Array:
        return np.subtract(1, sums[..., LOSS] / (sums[..., LOSS].flat[0] or 1.0))

    def measures(
        self, values: Array, decisions: Array, y: Array, weight: Array, score: float
    ) -> pd.Series:
        name, units = "accuracy" if self.are_classes else "r2", np.zeros(len(y), np.int64)
        measures = {name: score}
        for (task, actual), said in zip(self.columns_of(y), decisions.T, strict=True):
            sums = task.unit_sums(units, task.row_losses(said, actual), Truth(actual, weight))
            measures[f"{name}_{task.target.name}"] = task.score(sums)
        return pd.Series(measures)

    def ranked_column(self, y: Array, weight: Array) -> int:
        task, column = self.columns_of(y)[0]
        return task.ranked_column(column, weight)

    def amounts(self, y: Array, column: Array | int) -> Array:
        task, actual = self.columns_of(y)[0]
        return task.amounts(actual, column)

    def ranges(self, tree: Tree, centres: Array) -> tuple[Array, Array]:
        task, first = next(self.trees_of(tree))
        return task.ranges(first, centres)

    def mean_interval(self, mean: Array, variance: Array, count: Array) -> tuple[Array, Array]:
        return self.each[0].mean_interval(mean, variance, count)

    @property
    def wording(self) -> type[Wording]:
        return OutputsWording

    def describe_lead(self, lead: float) -> str:
        return self.each[0].describe_lead(lead)

    def describe_change(self, mean_loss: float) -> tuple[float, str]:
        change, words = self.each[0].describe_change(mean_loss)
        return change, f"As for {formats.printable(self.each[0].target.name)}: {words}"


class OutputsWording(Wording):
    task: Outputs

    @property
    def plain_score_name(self) -> str:  # type: ignore[override]
        return self.outputs[0].plain_score_name

    @cached_property
    def outputs(self) -> list[Wording]:
        return [
            task.wording(task, tree, self.decimals) for task, tree in self.task.trees_of(self.tree)
        ]

    @property
    def quantity(self) -> str:
        return self.outputs[0].quantity

    @cached_property
    def shown(self) -> Array:
        return self.outputs[0].shown

    def subject(self, node: int) -> str:
        return self.outputs[0].subject(node)

    def figure(self, value: float) -> str:
        return self.outputs[0].figure(value)

    def decision(self, node: int) -> str:
        return ", ".join(f"{x.target} {x.decision(node)}" for x in self.outputs)

    def folded(self, node: int) -> str:
        return ", ".join(f"{x.target} {x.folded(node)}" for x in self.outputs)

    def details(self, node: int) -> dict[str, str]:
        return {x.target: x.decision(node) for x in self.outputs[1:]}

    def task_name(self) -> str:
        return f"{self.task.n_outputs} outputs"

    def spread(self, what: str = "") -> str:
        return f"each of which has its own {self.target}"

    def trivial(self) -> str:
        return "always giving the same answers"

    @property
    def of_own_figures(self) -> Wording:
        return _EachOutputWording(self.task, self.tree, self.decimals)

    def does(self, score: float) -> str:
        if self.task.are_classes:
            return f"gets every output right for {self.score(score)} of rows"
        return f"explains {self.score(score)} of the variation in its outputs, on average (R²)"

    def as_in_sklearn(self, node: int, show_weights: bool) -> str:
        if self.task.are_classes:
            return "; ".join(x.as_in_sklearn(node, show_weights) for x in self.outputs)
        return f"value: [{', '.join(f'{x:.{self.decimals}f}' for x in self.tree.value[node])}]"


class _EachOutputWording(OutputsWording):
    """A node's statistics do not say in how many rows all the outputs are right."""

    def does(self, score: float) -> str:
        if self.task.are_classes:
            return f"gets {self.score(score)} of its answers right"
        return super().does(score)

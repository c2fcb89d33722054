"""The rows that an edit works on, prepared as a fit would, but in the model's terms."""

from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any, Self

import numpy as np
from msgspec.structs import replace as amend

from prunus.common.arrays import Array
from prunus.common.messages import InputError
from prunus.common.workers import Workers
from prunus.data.dataset import Dataset
from prunus.data.missing import plan_imputation
from prunus.data.normal import fill_from_normal
from prunus.data.rare_levels import pool_rare_levels, recode
from prunus.fit.planning import make_plan
from prunus.fit.preparing import Prepared, prepare
from prunus.model.fitted import Model
from prunus.model.options import AUTO, Options
from prunus.model.schema import Target
from prunus.predicting.adjusting import start_scores
from prunus.predicting.predict import predict
from prunus.predicting.routing import descend
from prunus.tasks import task_with
from prunus.tasks.plan import Plan
from prunus.tasks.scales import SCALES

_LEAST_VARIANCE = 0.01  # of the mean one, or a confident mistake would be a wild number


def repeatable(options: Options) -> Options:
    """Return the options with defaults for what a file cannot hold, and folds that name rows."""
    lost: dict[str, Any] = {name: getattr(Options, name) for name in options.lost()}
    lost["cv"] = options.cv if isinstance(options.cv, Integral) else AUTO
    return replace(options, **lost)


@dataclass(frozen=True, eq=False)
class Workbench:
    """A model with prepared rows. Its tree holds for the rows' schema."""

    model: Model
    data: Dataset
    plan: Plan
    rows: Array  # those that choose questions, in the order that a fit takes them
    counted_rows: Array  # those and any outliers
    columns: Array  # those that may be asked about
    prepared: Prepared
    workers: Workers
    with_blanks: Dataset  # the rows before any were estimated

    @classmethod
    def of(cls, model: Model, data: Dataset, workers: Workers | None = None) -> Self:
        options = repeatable(model.options)
        workers = workers or Workers.from_n_jobs(options.n_jobs)
        pooled = pool_rare_levels(data) if options.procedure.pools_levels else data
        columns = tuple(
            column
            if index in model.used_columns or column.levels or column.kind != "category"
            else pooled.schema.columns[pooled.schema.position(column.name)]
            for index, column in enumerate(model.schema.columns)
        )
        stand_ins = {x.name: x.stand_ins for x in data.schema.columns}  # the rows may add some
        columns = tuple(amend(x, stand_ins=stand_ins.get(x.name) or x.stand_ins) for x in columns)
        schema = amend(model.schema, roles=data.schema.roles, columns=columns)
        data = replace(data, schema=schema, matrix=recode(data.matrix, data.schema, schema))
        data, prepared = prepare(data, options, workers, is_pooled=True)
        with_blanks = data.as_given
        if model.normal:
            data = replace(data, matrix=fill_from_normal(model.normal, data.matrix))
        drops = options.missing in ("drop_rows", "drop_columns")
        given = data.as_given
        kept = plan_imputation(given, given.weight > 0, options if drops else Options())
        made = model.provenance
        plan = replace(prepared.plan, criterion=made.criterion, scoring=made.scoring)
        rows, counted_rows = data.rows_of(kept.rows & (data.weight > 0)), data.rows_of(kept.rows)
        return cls(
            model, data, plan, rows, counted_rows, kept.columns, prepared, workers, with_blanks
        )

    @cached_property
    def for_questions(self) -> "Workbench":
        """The bench on which to look for questions.

        With adjustments, its target is the number that they leave for the groups to explain.
        """
        if not self.model.adjusted:
            return self
        data, scale = self.data, SCALES[self.model.adjusted.scale]
        said = predict(self.model, data.matrix, self.workers)
        means, starts = said.values()[:, -1], start_scores(self.model, said.leaves)
        variances = scale.variances(means)
        variances = np.maximum(variances, _LEAST_VARIANCE * variances[self.rows].mean() + 1e-300)
        y = (-starts if self.model.adjusted.odds_of == 0 else starts) + (data.y - means) / variances
        weight = data.weight * variances
        left = replace(
            data,
            task=task_with(Target(data.task.target.name)),
            y=y,
            outcomes=None,
            given_weight=None,
        )
        left = replace(left, weight=weight / weight[self.rows].mean())
        of_classes: dict[str, Any] = dict.fromkeys(
            ("costs", "event_class", "class_weight", "monotonic_cst")
        )
        options = replace(
            self.plan.options,
            **of_classes,
            criterion=AUTO,
            scoring=AUTO,
            outliers="keep",
            min_samples_leaf=self.plan.min_leaf,
        )
        if self.plan.directions.any():
            options = replace(options, monotonic_cst=self.plan.directions.tolist())
        return replace(
            self, model=replace(self.model, adjusted=None), data=left, plan=make_plan(options, left)
        )

    def find(self, number: Any) -> int:
        """Return a node's index in the chosen tree, from the number that users see."""
        is_number = isinstance(number, Integral) and not isinstance(number, bool)
        if not is_number or number not in self.model.node_numbers:
            raise InputError(f"Node {number!r} is not in this tree. Every view shows the numbers.")
        return int(np.argmax(self.model.node_numbers == number))

    @cached_property
    def _leaves(self) -> Array:
        return descend(self.model.tree, self.data.matrix, self.workers).take(self.rows)

    def rows_at(self, node: int) -> Array:
        below = self.model.tree.subtree(node)
        rows = self.rows[(below.start <= self._leaves) & (self._leaves < below.stop)]
        if not rows.size:
            raise InputError(f"None of these rows reach node {self.model.node_numbers[node]}.")
        return rows

    def barred_at(self, node: int) -> set[int]:
        barred = self.model.steering.barred if self.model.steering else ()
        above = self.model.node_numbers[self.model.tree.path(node)]
        return {column for number, column in barred if number in above}

    def risk(self, rows: Array, criterion: str) -> float:
        """Return the impurity of some rows, times their weight."""
        y, weight = self.data.y[rows], self.data.weight[rows]
        return float(self.data.task.loss.impurity(criterion, y, weight)[0] * weight.sum())

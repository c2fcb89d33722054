"""What is done to a table before trees are grown on it, and what the analyst is told of that."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np

from prunus.common.messages import listed
from prunus.common.workers import Workers
from prunus.data.dataset import Dataset
from prunus.data.leaks import perfect_predictors
from prunus.data.rare_levels import pool_rare_levels
from prunus.fit.arranging import arrange
from prunus.fit.outliers import Restraint, find_restraint, outlier_warnings
from prunus.fit.planning import make_plan, reweigh
from prunus.model.options import Options
from prunus.model.schema import Schema
from prunus.tasks.plan import Plan


@dataclass(frozen=True, eq=False)
class Prepared:
    """What preparing a table found. The table itself may be too large to keep here."""

    plan: Plan
    restraint: Restraint | None  # if it has outliers
    notes: list[str]
    warnings: list[str]
    is_weighted: bool


def prepare(
    data: Dataset,
    options: Options,
    workers: Workers,
    is_pooled: bool = False,
    extremes: Dataset | None = None,
    sampled: float = 1.0,
) -> tuple[Dataset, Prepared]:
    """Pool rare levels, arrange the rows, weight the classes and restrain outliers.

    Return the prepared data, and what was found on the way.

    If it is a `sampled` share of a table, `extremes` has that table's most extreme rows among
    others.
    """
    given, joined, warnings = data, list[str](), list[str]()
    if options.procedure.screens_table:
        pools = options.procedure.pools_levels and not is_pooled
        data, joined = arrange(pool_rare_levels(data) if pools else data, workers, sampled)
        warnings = leak_warnings(replace(data, schema=given.schema, matrix=given.matrix))
        if options.search == "greedy":  # as in plain CART, the earlier of equal columns wins
            data = replace(data, column_order=None)
    own_folds = isinstance(options.cv, str | Integral) and data.order is None
    notes = rare_level_notes(data.schema) + unit_notes(joined, own_folds)
    widest = extremes or data
    truth = widest.truth.take(widest.rows_of(widest.weight > 0))
    data = replace(data, task=data.task.with_rows(truth, options))
    weighed = reweigh(data, options)
    if restraint := find_restraint(widest, options):
        warnings += outlier_warnings(widest, restraint, sampled)
        steady = weighed.restrained(restraint.factors(data.task, data.truth))
        weighed = reweigh(steady, Options())  # to a mean of 1 again
    warnings += data.task.doubts(options)
    is_weighted = bool(np.ptp(given.row_weight[given.weight > 0]))
    return weighed, Prepared(make_plan(options, weighed), restraint, notes, warnings, is_weighted)


def rare_level_notes(schema: Schema) -> list[str]:
    names = [column.name for column in schema.columns if column.n_rare and not column.levels]
    note = (
        f"No value of {listed(names, 20)} has enough rows to learn from, so the tree can only ask "
        "whether it is blank."
    )
    return [note] if names else []


def unit_notes(joined: list[str], own_folds: bool = True) -> list[str]:
    """Return a note on the folds for each kind of related row that `joined` names."""
    if own_folds:
        return [f"{rows} stay in one fold, so that they flatter no score." for rows in joined]
    return [
        f"{rows} belong together, but the folds that were asked for may part them."
        for rows in joined
    ]


def identifier_notes(schema: Schema, entities: Collection[str]) -> list[str]:
    names = [column.name for column in schema.columns if column.left_out]
    notes = []
    if of_rows := [name for name in names if name not in entities]:
        notes.append(
            f"Left out {listed(of_rows, 20)}: identifiers, different in nearly every row, say "
            "nothing about new rows."
        )
    if of_entities := [name for name in names if name in entities]:
        notes.append(
            f"Left out {listed(of_entities, 20)}: an identifier says nothing about others than "
            "those it names. To use it all the same, name it in categorical=."
        )
    return notes


def leak_warnings(data: Dataset) -> list[str]:
    return [
        f"Column {name!r} predicts the target perfectly by itself, or all but. If it is known "
        "only after the outcome, leave it out."
        for name in perfect_predictors(data)
    ]

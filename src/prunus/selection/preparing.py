"""What a sized tree does to a table before it learns from it, and what it tells the analyst."""

from collections.abc import Collection
from dataclasses import replace
from numbers import Integral

import numpy as np
from msgspec.structs import replace as amend

from prunus.arrays import Array
from prunus.data.dataset import Dataset
from prunus.data.leaks import perfect_predictors
from prunus.data.rare_levels import pool_rare_levels, pools_levels
from prunus.messages import listed
from prunus.model.schema import RARE_ROWS, Schema, Target
from prunus.options import Options
from prunus.selection.arranging import arrange
from prunus.selection.outliers import cap_warnings, find_caps
from prunus.workers import Workers


def prepare(
    data: Dataset, options: Options, workers: Workers
) -> tuple[Dataset, list[str], list[str]]:
    """The data with rare levels pooled, in order and with outliers capped; notes; and warnings."""
    given = data
    data, joined = arrange(pool_rare_levels(data) if pools_levels(options) else data, workers)
    leaks = leak_warnings(replace(data, schema=given.schema, matrix=given.matrix))
    if options.search == "greedy":  # as in textbook CART, the earlier of equal columns wins
        data = replace(data, column_order=None)
    own_folds = isinstance(options.cv, str | Integral) and data.order is None
    caps = find_caps(data)
    notes = rare_level_notes(data.schema) + unit_notes(joined, own_folds)
    return caps.applied(data), notes, leaks + cap_warnings(data, caps)


def rare_level_notes(schema: Schema) -> list[str]:
    names = [column.name for column in schema.columns if column.n_rare and not column.levels]
    note = (
        f"No value of {listed(names, 20)} has enough rows to learn from, so the tree can only ask "
        "whether it is blank."
    )
    return [note] if names else []


def unit_notes(joined: list[str], own_folds: bool = True) -> list[str]:
    """`joined` names each kind of row that belongs together."""
    if own_folds:
        return [f"{rows} stay in one fold, so that they flatter no score." for rows in joined]
    return [
        f"{rows} belong together, but the folds that were asked for may part them."
        for rows in joined
    ]


def with_span(target: Target, y: Array) -> Target:
    """The target with the ends of its range. Each is a mean, so that it is no row's own figure."""
    if target.classes or len(y) < 2 * RARE_ROWS:
        return target
    parted = np.partition(y, [RARE_ROWS - 1, -RARE_ROWS])
    ends = np.sort(parted[:RARE_ROWS]), np.sort(parted[-RARE_ROWS:])
    low, high = (float(np.clip(end.mean(), end[0], end[-1])) for end in ends)
    return amend(target, span=(low, high))


def identifier_notes(schema: Schema, entities: Collection[str]) -> list[str]:
    names = [column.name for column in schema.columns if column.left_out]
    kinds = [
        (
            [name for name in names if name not in entities],
            "identifiers, different in nearly every row, say nothing about new rows",
        ),
        (
            [name for name in names if name in entities],
            "an identifier says nothing about others than those it names. To use it all the same, "
            "declare it categorical",
        ),
    ]
    return [f"Left out {listed(some, 20)}: {reason}." for some, reason in kinds if some]


def leak_warnings(data: Dataset) -> list[str]:
    return [
        f"Column {name!r} predicts the target perfectly by itself. If it is known only after the "
        "outcome, leave it out."
        for name in perfect_predictors(data)
    ]

"""The question for a node: the best on a column, or the one that the analyst gives."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from prunus.common.arrays import Array
from prunus.common.messages import InputError, no_such
from prunus.data import columns as kinds
from prunus.data.frames import as_frame
from prunus.data.new_rows import typed_like
from prunus.data.text.reader import TextReader
from prunus.growing import assemble
from prunus.growing.engine import grow_records
from prunus.growing.sketch import Question
from prunus.growing.sorted_columns import sort_columns
from prunus.model.schema import Column
from prunus.steering.rows import Workbench
from prunus.tasks.plan import Plan


def best_among(
    bench: Workbench, plan: Plan, rows: Array, columns: Array
) -> tuple[Question, float] | None:
    data, alone = bench.data, bench.workers.alone()
    if plan.criterion == "absolute_error":
        rows = rows[np.argsort(data.y[rows], kind="stable")]
    splitter = plan.splitter(len(bench.rows), data.weight[bench.rows].sum(), len(columns))
    splitter["max_depth"], splitter["max_columns"], splitter["random_cuts"] = 1, len(columns), False
    values = sort_columns(data.matrix, data.schema, columns, alone, rows)
    nodes, levels = grow_records(values, data.y, data.weight, splitter, plan, alone)
    if nodes["column"][0] < 0:
        return None
    flanks = assemble.flanks(nodes, data.matrix)
    shape = assemble.shape_from(nodes, levels, data.schema, *flanks, plan, readable=True)
    question = Question.at(shape, 0, float(assemble.shrinkage_weights(nodes, shape.right, plan)[0]))
    return question, float(nodes["score"][0] / nodes["weight"][0] / plan.impurity_unit)


def best_question(bench: Workbench, rows: Array, column: int) -> tuple[Question, float] | None:
    """Return the best question on a column and its fair gain, or None if there is none.

    The fair gain is the drop in the node's impurity, less the selection bias of such a column.
    """
    bench = bench.for_questions
    plan, alone = bench.plan, np.array([column])
    if (found := best_among(bench, plan, rows, alone)) or not plan.many_levels[column]:
        return found
    # Its levels differ by no more than chance, so no split of them gains anything.
    uncorrected = replace(plan, many_levels=np.zeros_like(plan.many_levels))
    plain = best_among(bench, uncorrected, rows, alone)
    return (replace(plain[0], trust=0.0), 0.0) if plain else None


def _encoded(column: Column, given: list[Any]) -> Array:
    frame = as_frame(pd.DataFrame({column.name: given}))
    return kinds.encode(column, typed_like(frame, column, TextReader([column])))


def _at_threshold(index: int, column: Column, threshold: Any) -> Question:
    if column.unordered:
        raise InputError(f"{column.name!r} has categories, so give levels=, and no threshold=.")
    (value,) = _encoded(column, [threshold]) if np.ndim(threshold) == 0 else [math.nan]
    if not math.isfinite(value) or (column.ordered and value < 0):
        raise InputError(f"threshold must be one value of {column.name!r}, not {threshold!r}.")
    if column.ordered:
        return Question(index, math.nan, tuple(range(int(value) + 1)))
    return Question(index, float(value) + 0.0)


def _among_levels(index: int, column: Column, levels: Any, is_monotone: bool) -> Question:
    if column.kind != "category":
        raise InputError(f"{column.name!r} has no categories, so give threshold=, and no levels=.")
    levels = list(levels) if np.iterable(levels) and not isinstance(levels, str) else [levels]
    codes = _encoded(column, levels)
    for level, code in zip(levels, codes, strict=True):
        if not code >= 0:
            rare = " A level with very few rows cannot be named." if column.n_rare else ""
            unknown = no_such(f"level of {column.name!r} called", level, column.levels)
            raise InputError(f"{unknown}{rare}")
    chosen = tuple(np.unique(codes).astype(int).tolist())
    if is_monotone and chosen != tuple(range(len(chosen))):
        raise InputError(
            f"monotonic_cst binds {column.name!r}, so give its lowest levels, or a threshold=."
        )
    return Question(index, math.nan, chosen)


def given_question(bench: Workbench, index: int, threshold: Any, levels: Any) -> Question:
    """Return the question that sends values up to the threshold, or the listed levels, left."""
    column = bench.data.schema.columns[index]
    if levels is None:
        return _at_threshold(index, column, threshold)
    return _among_levels(index, column, levels, bool(bench.plan.directions[index]))


def with_blanks_placed(bench: Workbench, rows: Array, question: Question) -> Question:
    """Send a question's blanks to the side where they fit best; if there are none, the heavier."""
    bench = bench.for_questions
    data = bench.data

    def risk(candidate: Question) -> float:
        left = candidate.sends_left(data.matrix, rows)
        sides = rows[left], rows[~left]
        return sum(bench.risk(side, bench.plan.criterion) for side in sides if side.size)

    if np.isnan(data.matrix[rows, question.column]).any():
        return min((replace(question, blank_left=x) for x in (False, True)), key=risk)
    left = question.sends_left(data.matrix, rows)
    is_left_heavier = 2 * data.weight[rows[left]].sum() > data.weight[rows].sum()
    return replace(question, blank_left=bool(is_left_heavier))

"""One guided tree: choose what the teacher sees, grow its student, and count all the rows."""

from dataclasses import replace
from typing import Any

import numpy as np

from prunus.common.arrays import Array
from prunus.common.workers import Workers
from prunus.data.dataset import Dataset
from prunus.growing.figures import statistics
from prunus.growing.guided.level_scores import LevelScores, as_sets_of_levels, score_levels
from prunus.growing.guided.screening import worth_teaching
from prunus.growing.guided.student import learn_from_teacher
from prunus.model.options import FEWEST_IN_A_LEAF, is_auto
from prunus.model.schema import FEW_LEVELS, Column, Schema
from prunus.model.tree import Tree
from prunus.predicting.routing import descend
from prunus.tasks.losses import node_totals
from prunus.tasks.plan import Plan

MOST_ROWS = 20_000  # that a teacher gets unasked, so that its cost is bounded


def grow_guided(
    data: Dataset, rows: Array, positions: Array, plan: Plan, workers: Workers, readable: bool
) -> Tree | None:
    """Grow on these rows and columns, or return None if no column is worth teaching.

    Where rows are many, a sample of them shapes the tree.
    """
    taught = np.arange(len(rows))
    if is_auto(plan.options.search) and len(rows) > MOST_ROWS:
        taught = np.random.default_rng(plan.seed).choice(taught, MOST_ROWS, replace=False)
    sample = data.take(rows[taught])
    positions, telling = worth_teaching(sample, positions, plan, workers)
    if not positions.size:
        return None
    to_order = [int(i) for i in telling if len(data.schema.columns[i].levels) > FEW_LEVELS]
    scores = {index: score_levels(data, rows, index, plan.seed) for index in to_order}
    for index, scored in scores.items():
        sample.matrix[:, index] = scored.by_row[taught]
    given = data.schema.columns
    columns = [Column(given[i].name, "number") if i in scores else given[i] for i in positions]
    schema, matrix = Schema(tuple(columns), data.schema.named), sample.matrix[:, positions]
    sample = replace(sample, schema=schema, matrix=matrix, column_order=None)

    splitter = plan.splitter(len(rows), data.weight[rows].sum(), len(positions))
    scaled = _for_a_sample(splitter, len(taught) / len(rows))
    tree = learn_from_teacher(
        sample, plan.for_columns(positions, schema), scaled, workers, readable
    )
    tree = replace(tree, column=np.append(positions, -1)[tree.column])
    if scores:
        tree = _with_sets_of_levels(tree, data, rows, scores)
    if scores or len(taught) < len(rows):
        described = replace(tree, **_statistics(tree, data, rows, descend(tree, data.matrix)[rows]))
        tree = replace(described, impurity=tree.share * tree.impurity / described.share)
    return _within(tree, splitter)


def _for_a_sample(splitter: Array, share: float) -> Array:
    scaled = splitter.copy()
    for name, least in (("min_leaf", FEWEST_IN_A_LEAF), ("min_split", 2)):
        lowest = np.minimum(least, splitter[name])
        scaled[name] = np.maximum(np.ceil(share * splitter[name]), lowest)
    return scaled


def _statistics(tree: Tree, data: Dataset, rows: Array, leaves: Array) -> dict[str, Any]:
    return statistics(tree, leaves, data.y[rows], data.weight[rows], data.task.loss)


def _with_sets_of_levels(
    tree: Tree, data: Dataset, rows: Array, scores: dict[int, LevelScores]
) -> Tree:
    as_new_rows = data.matrix[rows]
    for index, scored in scores.items():
        as_new_rows[:, index] = scored.by_row
    means = _statistics(tree, data, rows, descend(tree, as_new_rows))["observed"]
    tree = replace(as_sets_of_levels(tree, scores), held_out_means=means)
    # A row's own score is not quite its level's, so a small node may now be left without rows.
    n_rows = node_totals(tree, descend(tree, data.matrix)[rows])
    return _without(tree, tree.parent[n_rows == 0])


def _within(tree: Tree, splitter: Array) -> Tree:
    """Return the tree without the splits that break a limit on real rows or their weight."""
    too_small = (tree.weight < splitter["min_leaf_weight"]) | (tree.n_rows < splitter["min_leaf"])
    broken = tree.is_split & (tree.n_rows < splitter["min_split"])
    broken[tree.parent[1:][too_small[1:]]] = True
    return _without(tree, np.flatnonzero(broken))


def _without(tree: Tree, splits: Array) -> Tree:
    cut = tree.is_split.copy()
    for node in splits:
        if cut[node]:
            cut[tree.subtree(node)] = False
    return tree.apply_cut(cut)

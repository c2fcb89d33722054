"""The student: a tree that learns from a teacher's smooth answers, on real and synthetic rows."""

from dataclasses import replace

import numpy as np

from prunus.common.arrays import Array
from prunus.common.workers import Workers
from prunus.data.dataset import Dataset
from prunus.growing import assemble
from prunus.growing.engine import grow_records
from prunus.growing.figures import tree_of
from prunus.growing.guided.teacher import FOR_A_FOLD, FOR_THE_MAIN_TREE, teach
from prunus.growing.sorted_columns import RankedColumns, sort_columns
from prunus.model.tree import Tree
from prunus.tasks.losses import SquaredError
from prunus.tasks.plan import Plan

LEAST_DOUBT = 0.25
LEAST_GAIN = 2e-5  # of the root's risk; smooth answers would otherwise be split for ever


def _as_labelled_rows(answers: Array, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """Turn a teacher's answers into the kernels' rows: an index, a target and a share of weight.

    Among many classes a row appears as its likeliest class, and again as one drawn from the rest.
    A smaller doubt than `LEAST_DOUBT` is rounded at random to that or to none, which saves rows.
    """
    rows = np.arange(len(answers))
    if answers.shape[1] <= 2:
        return rows, answers[:, -1].copy(), np.ones(len(rows))
    likeliest, chance = answers.argmax(axis=1), answers.max(axis=1)
    rest = np.where(np.arange(answers.shape[1]) == likeliest[:, None], 0, answers).cumsum(axis=1)
    drawn = (rest <= rng.random((len(rows), 1)) * rest[:, -1:]).sum(axis=1)
    doubtful = rng.random(len(rows)) * LEAST_DOUBT < 1 - chance
    doubt = doubtful * np.maximum(1 - chance, LEAST_DOUBT)
    labels = np.append(likeliest, drawn[doubtful]).astype(float)
    shares = np.append(1 - doubt, doubt[doubtful])
    return np.append(rows, rows[doubtful]), labels, shares


def learn_from_teacher(
    data: Dataset, plan: Plan, splitter: Array, workers: Workers, readable: bool
) -> Tree:
    """Grow a student on all of `data`. Its limits, counts and observed rates are of real rows."""
    rng, splitter = np.random.default_rng(plan.seed), splitter.copy()
    ranked = RankedColumns.of(sort_columns(data.matrix, data.schema, data.usable_columns, workers))
    effort = FOR_THE_MAIN_TREE if readable else FOR_A_FOLD
    sources, weight, answers = teach(data, ranked, effort, rng, workers)
    rows, y, shares = _as_labelled_rows(answers, rng)
    real_first = np.argsort(rows >= len(data), kind="stable")
    rows, y, shares = rows[real_first], y[real_first], shares[real_first]
    sources = sources.take(rows, axis=1) if len(rows) > len(answers) else sources
    columns = ranked.sorted_copies(sources)
    splitter["min_gain"] = plan.options.min_impurity_decrease * weight.sum() * plan.impurity_unit
    splitter["n_real"], splitter["n_weighed"] = len(data), (rows < len(data)).sum()
    splitter["fair"], splitter["min_leaf_weight"] = False, 0.0
    spread = weight @ ((answers - answers.mean(axis=0)) ** 2).sum(axis=1)
    if plan.criterion != "poisson":  # its risk is on another scale
        splitter["min_gain"] = np.maximum(splitter["min_gain"], LEAST_GAIN * spread)
    nodes, levels = grow_records(columns, y, weight[rows] * shares, splitter, plan, workers)

    for side in ("low_row", "high_row"):  # the real rows that hold those cells
        splits = np.flatnonzero((nodes["column"] >= 0) & (nodes[side] >= 0))
        nodes[side][splits] = sources[nodes["column"][splits], nodes[side][splits]]
    flanks = assemble.flanks(nodes, data.matrix)
    shape = assemble.shape_from(nodes, levels, data.schema, *flanks, plan, readable)
    leaves = np.empty(len(answers), np.int64)
    leaves[rows[columns.origins]] = assemble.leaves_in_order(nodes)
    taught = [SquaredError().statistics(shape.right, leaves, part, weight) for part in answers.T]
    # Sizes are ordered by squared distance from the teacher, as squared loss will judge them.
    risk = taught[0]["weight"] / weight.sum() * sum(part["variance"][:, 0] for part in taught)
    known = {
        "impurity": risk,
        "value": np.hstack([part["observed"] for part in taught]),
        "trust": assemble.shrinkage_weights(nodes, shape.right, plan),
        "too_fine": assemble.too_fine(shape, flanks[1]),
    }
    tree = tree_of(shape, leaves[: len(data)], data.y, data.weight, plan, **known)
    return replace(tree, impurity=risk / tree.share)

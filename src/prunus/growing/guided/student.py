"""The student: a tree that learns from a teacher's smooth answers, on real and synthetic rows."""

from dataclasses import replace

import numpy as np

from prunus.arrays import Array
from prunus.data.dataset import Dataset
from prunus.growing import assemble
from prunus.growing.engine import grow_records
from prunus.growing.guided.teacher import Teacher
from prunus.growing.sorted_columns import sort_columns
from prunus.model.tree import Shape, Tree
from prunus.plan import Plan
from prunus.routing import descend
from prunus.tasks.number import means_and_variances
from prunus.workers import Workers, single_threaded_blas

TREES = 24
MAIN_EFFORT = 4  # the main tree gets this many times the trees and synthetic rows of a fold's
EXTRA_ROWS = 6000
MOST_EXTRA_EACH = 40  # for each real row
NEIGHBOURS = 10
POOL = 1500  # the rows among which neighbours are sought
LEAST_GAIN = 2e-5  # of the root's risk; smooth answers would otherwise be split for ever


def _extra_rows(
    data: Dataset, teacher: Teacher, effort: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Rows that take each cell from a real row or from one of its neighbours, and their weights."""
    pool = rng.permutation(len(data))[: POOL * min(effort, 2)]
    points = teacher.design(data.matrix[pool])
    distances = (points**2).sum(axis=1) - 2 * points @ points.T  # but for a constant in each row
    count = min(NEIGHBOURS, len(pool) - 1)
    nearest = np.argpartition(distances, count, axis=1)[:, : count + 1]
    firsts = np.arange(effort * min(EXTRA_ROWS, MOST_EXTRA_EACH * len(data))) % len(pool)
    seconds = nearest[firsts, rng.integers(0, count + 1, len(firsts))]
    swapped = rng.random((len(firsts), data.matrix.shape[1])) < 0.5
    rows = np.where(swapped, data.matrix[pool[seconds]], data.matrix[pool[firsts]])
    return rows, data.weight[pool[firsts]]


def _as_labelled_rows(answers: Array, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """Each row's index, target and share of weight, in the form that the kernels take.

    Among many classes a row appears as its likeliest class, and again as one drawn from the rest.
    """
    rows = np.arange(len(answers))
    if answers.shape[1] <= 2:
        return rows, answers[:, -1].copy(), np.ones(len(rows))
    likeliest, chance = answers.argmax(axis=1), answers.max(axis=1)
    rest = np.where(np.arange(answers.shape[1]) == likeliest[:, None], 0, answers).cumsum(axis=1)
    drawn = (rest <= rng.random((len(rows), 1)) * rest[:, -1:]).sum(axis=1)
    doubtful = chance < 0.999
    labels = np.append(likeliest, drawn[doubtful]).astype(float)
    return (
        np.append(rows, rows[doubtful]),
        labels,
        np.append(np.where(doubtful, chance, 1), 1 - chance[doubtful]),
    )


def learn_from_teacher(
    data: Dataset, plan: Plan, splitter: Array, workers: Workers, readable: bool
) -> Tree:
    """A tree on all of `data`. Its limits, counts and observed rates are those of real rows."""
    positions, splitter = data.usable_columns, splitter.copy()
    rng, effort = np.random.default_rng(plan.seed), MAIN_EFFORT if readable else 1
    with single_threaded_blas():
        teacher = Teacher(data, positions, plan, effort * TREES, rng, workers)
        extra, extra_weight = _extra_rows(data, teacher, effort, rng)
        matrix, weight = np.vstack([data.matrix, extra]), np.append(data.weight, extra_weight)
        answers = teacher.predict(matrix)

    rows, y, shares = _as_labelled_rows(answers, rng)
    real_first = np.argsort(rows >= len(data), kind="stable")
    rows, y, shares = rows[real_first], y[real_first], shares[real_first]
    lesson = matrix[rows]
    columns = sort_columns(lesson, data.schema, positions, workers)
    splitter["min_gain"] = plan.options.min_impurity_decrease * weight.sum() * plan.impurity_unit
    splitter["n_real"], splitter["n_weighed"] = len(data), (rows < len(data)).sum()
    splitter["fair"], splitter["min_leaf_weight"] = False, 0.0
    spread = weight @ ((answers - answers.mean(axis=0)) ** 2).sum(axis=1)
    if plan.criterion != "poisson":  # its risk is on another scale
        splitter["min_gain"] = np.maximum(splitter["min_gain"], LEAST_GAIN * spread)
    nodes, levels = grow_records(columns, y, weight[rows] * shares, splitter, plan, workers)

    fields = assemble.structure(
        nodes, levels, data.schema, *assemble.flanks(nodes, lesson), readable
    )
    leaves, right = descend(Shape(**fields), matrix), fields["right"]
    fields |= assemble.statistics(right, leaves[: len(data)], data.y, data.weight, data.task)
    taught = [means_and_variances(right, leaves, part, weight) for part in answers.T]
    # Sizes are ordered by squared distance from the teacher, as squared loss will judge them.
    risk = taught[0]["weight"] / weight.sum() * sum(part["variance"] for part in taught)
    value = np.hstack([part["observed"] for part in taught])
    tree = Tree(**fields, impurity=risk, value=value, trust=assemble.trust(nodes, right, plan))
    return replace(tree, impurity=risk / tree.share)

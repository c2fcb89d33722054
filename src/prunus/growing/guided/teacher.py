"""The teacher of guided growth: a small forest and a linear model, blended by held-out skill."""

from typing import NamedTuple

import numpy as np

from prunus.common.arrays import Array
from prunus.common.workers import Workers, single_threaded_blas
from prunus.data.dataset import Dataset
from prunus.growing.forest import Coded, random_forest
from prunus.growing.guided.extra_rows import draw_synthetic_rows
from prunus.growing.linear import Design, Ridge
from prunus.growing.sorted_columns import RankedColumns


class Effort(NamedTuple):
    """How much work a teacher does."""

    n_trees: int
    n_parts: int  # of the synthetic rows; a tree answers one of them
    most_extra: int  # synthetic rows
    most_extra_each: int  # for each real row
    n_parents: int  # the real rows that synthetic ones are made from


FOR_THE_MAIN_TREE = Effort(96, 8, 24_000, 160, 3000)
FOR_A_FOLD = Effort(24, 3, 6000, 40, 1500)  # its tree only helps to choose a size


class TaughtRows(NamedTuple):
    """The real rows and then synthetic ones, with the teacher's answers for them."""

    sources: Array  # by column and row: the real row that holds the cell
    weight: Array
    answers: Array


def _blend(first: Array, second: Array, wanted: Array) -> Array:
    """Return the least-squares weights of two predictions, with neither below zero."""
    inputs = np.column_stack([first, second])
    if (weights := np.linalg.lstsq(inputs, wanted)[0]).min() < 0:
        from scipy.optimize import nnls  # only now, since it takes longer to import than most fits

        weights = nnls(inputs, wanted)[0]
    return weights


def teach(
    data: Dataset, ranked: RankedColumns, effort: Effort, rng: np.random.Generator, workers: Workers
) -> TaughtRows:
    """Fit a forest and a linear model, and return their blended answers for real and new rows.

    The new rows are synthetic. The models' shares need not add up to 1, which undoes the forest's
    pull towards the mean.
    """
    outcomes, as_chances = data.task.loss.as_values(data.y), data.task.loss.link == "logit"
    ends, mean = (outcomes.min(), outcomes.max()), np.average(outcomes, 0, data.weight)
    with single_threaded_blas():
        design = Design.of(data.matrix, data.schema, data.usable_columns)
        inputs = design(data.matrix)
        n_extra = min(effort.most_extra, effort.most_extra_each * len(data))
        parents, sources = draw_synthetic_rows(
            inputs, data.matrix.shape[1], n_extra, effort.n_parents, rng
        )
        ridge = Ridge(inputs, outcomes, data.weight, as_chances, data.units)
        linear = np.clip(ridge.predict_mixed(inputs, design.columns, sources), *ends)
        forest = random_forest(
            data, Coded.of(ranked, sources), effort.n_trees, rng, workers, effort.n_parts
        )
        parts, root = (forest.held_out, np.clip(ridge.held_out, *ends), outcomes), data.weight**0.5
        shares = _blend(*(((part - mean) * root[:, None]).ravel() for part in parts))
    values = mean + shares[0] * (forest.values - mean) + shares[1] * (linear - mean)
    answers = data.task.loss.normalised(np.clip(values, *ends))
    return TaughtRows(sources, data.weight[parents], answers)

"""The arithmetic of a tree with adjustments: a row's start, its effects, and their result."""

import math

import numpy as np

from prunus.common.arrays import Array
from prunus.model.adjustments import Adjusted, Slope
from prunus.model.fitted import Model
from prunus.tasks import task_of
from prunus.tasks.scales import SCALES

_ROWS_AT_ONCE = 16_384  # few enough that their columns fit in the cache
_FAR_SCORE = 200.0  # a logarithm of odds that no model reaches


def by_node(model: Model, by_number: dict[int, float]) -> Array:
    """Return figures that go by the nodes' numbers, in the order of the chosen tree."""
    return np.array([by_number[number] for number in model.node_numbers.tolist()])


def effects(adjusted: Adjusted, matrix: Array) -> list[Array]:
    """Return what each adjustment adds to each encoded row's score."""
    scale = SCALES[adjusted.scale]
    cells = {column: matrix[:, column].copy() for column in adjusted.columns}
    return [
        scale.scores(np.array(x.amount)) * x.term.values(cells[x.term.column])
        for x in adjusted.adjustments
    ]


def values_from(adjusted: Adjusted, scores: Array) -> Array:
    """Return the values that scores stand for, within the limits: a mean, or two chances."""
    scale = SCALES[adjusted.scale]
    if adjusted.odds_of is None:
        return np.clip(scale.means(scores), *adjusted.limits or (None, None))[:, None]
    of_last = scores if adjusted.odds_of else -scores
    return scale.means(np.column_stack([-of_last, of_last]))


def turning_point(model: Model) -> tuple[float, int, int]:
    """Return the least odds that get the upper answer, then the lower and the upper answer.

    Costs, thresholds and budgets all come to one such point, so no export needs another rule.
    """
    adjusted, answers = model.adjusted, task_of(model).answers
    assert adjusted

    def answer(score: float) -> int:
        return int(answers.decisions(values_from(adjusted, np.array([score])))[0])

    low, high = -_FAR_SCORE, _FAR_SCORE
    under, over = answer(low), answer(high)
    while under != over and high - low > 1e-15 and low < (middle := (low + high) / 2) < high:
        low, high = (middle, high) if answer(middle) == under else (low, middle)
    return 1.0 if under == over else math.exp(high), under, over


def start_scores(model: Model, leaves: Array) -> Array:
    assert model.adjusted
    return SCALES[model.adjusted.scale].scores(by_node(model, model.adjusted.starts))[leaves]


def score_range(model: Model) -> Array:
    """Return the lowest and the highest score that the starts and amounts could give."""
    assert model.adjusted
    scale, starts = SCALES[model.adjusted.scale], start_scores(model, model.tree.leaves)
    ends = np.array([starts.min(), starts.max()])
    for adjustment in model.adjustments:
        term = adjustment.term
        values = term.values(np.array([term.low, term.high])) if isinstance(term, Slope) else [0, 1]
        ends += np.sort(scale.scores(np.array(adjustment.amount)) * np.array(values))
    return ends


def adjusted_values(model: Model, leaves: Array, matrix: Array) -> Array:
    """Return the values of encoded rows in these leaves."""
    assert model.adjusted
    scores = start_scores(model, leaves)
    for start in range(0, len(leaves), _ROWS_AT_ONCE):
        block = slice(start, start + _ROWS_AT_ONCE)
        for effect in effects(model.adjusted, matrix[block]):
            scores[block] += effect
    return values_from(model.adjusted, scores)


def contributions(model: Model, leaves: Array, matrix: Array) -> Array:
    """Return each row's start, and then what each adjustment adds to it or multiplies it by.

    Where a limit holds a prediction back, its adjustments give way in proportion to their sizes.
    """
    assert model.adjusted
    adjusted, scale = model.adjusted, SCALES[model.adjusted.scale]
    scores = np.column_stack([start_scores(model, leaves), *effects(adjusted, matrix)])
    if adjusted.limits:
        total, sizes = scores.sum(axis=1), np.abs(scores)
        excess = total - np.clip(total, *scale.link(np.array(adjusted.limits)))
        sizes[:, 0] = ~sizes[:, 1:].any(axis=1)
        scores -= sizes * (excess / sizes.sum(axis=1))[:, None]
    return scale.amounts(scores) + 0.0

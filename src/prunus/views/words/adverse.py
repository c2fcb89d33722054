"""Adverse reasons: the columns that moved a row towards the event, the largest move first.

A question moves a row from its node's mean estimate to its branch's. An adjustment moves it by what
it adds, less what it adds on average. A column's move is the sum of its own.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from msgspec.structs import replace as amend

from prunus.common.arrays import Array
from prunus.common.messages import InputError
from prunus.data.normal import fill_from_normal
from prunus.model.adjustments import Adjustment
from prunus.model.fitted import Model
from prunus.model.schema import Column
from prunus.predicting.adjusting import start_scores
from prunus.predicting.tables import Routed
from prunus.tasks.scales import SCALES
from prunus.views.conditions import Condition, Levels, Range, branch
from prunus.views.words import phrases, thresholds
from prunus.views.words.adverse_values import adverse_values, excess

USUAL_REASONS, MOST_REASONS = 4, 20
_CELLS_AT_ONCE = 2_000_000
_ROUNDING = 1e-9  # of the largest move; a smaller one is none


class Special(NamedTuple):
    """Cells that a condition's words would not be true of: blanks, or new values."""

    state: int
    condition: Condition
    sentence: int


@dataclass(frozen=True, eq=False)
class Cause:
    """How one column moves rows. It is worded by its level, or the larger of its two parts."""

    column: int
    moves: dict[int, float]  # of its questions, by the leaf's index in the tree; else 0
    sentences: dict[int, int]  # likewise
    effects: list[Adjustment]  # with amounts that add to the score
    bands: list[tuple[float, int]]  # the effects' sentence for the cells over each value, rising
    specials: list[Special]
    levels: list[int] | None  # of a category, which is worded by the row's own: each one's sentence


@dataclass(frozen=True, eq=False)
class Reasons:
    """All that gives a model's reasons, in Python and in SQL."""

    causes: list[Cause]
    sentences: list[str]
    least: float  # a move must be larger, to be a reason
    names: list[str]  # of the columns of reasons


def _node_means(model: Model) -> Array:
    """Return the mean of each node's leaves, on a scale that rises towards the event."""
    tree, target = model.tree, model.target
    if target.outputs or (target.classes and target.event is None):
        remedy = "Name one with event_class." if target.classes else "It has several outputs."
        raise InputError(f"Adverse reasons need a tree with an event, or one number. {remedy}")
    if adjusted := model.adjusted:
        means = start_scores(model, np.arange(len(tree))) * _sign(model, adjusted.odds_of)
    else:
        means = tree.value[:, target.event or 0].copy()
    weight = tree.weight if tree.row_weight is None else tree.row_weight
    for node in tree.splits[::-1].tolist():
        left, right = node + 1, tree.right[node]
        part = weight[left] / (weight[left] + weight[right])
        means[node] = means[right] + part * (means[left] - means[right])
    return np.asarray(means, float)


def _sign(model: Model, odds_of: int | None) -> int:
    return 1 if odds_of in (None, model.target.event) else -1


def _specials(column: Column, number_of: Callable[[str], int]) -> list[Special]:
    if column.binary:
        known = Levels(amend(column, levels=(0, 1), binary=False), False, frozenset({0, 1}), True)
    else:
        known = Levels(column, False, frozenset(range(len(column.levels))), True)
    conditions: dict[int, Condition] = {phrases.BLANK: Range(column, True, math.inf)}
    if column.kind == "category":
        conditions[phrases.BLANK] = Levels(column, True, frozenset(), False)
    if column.binary or column.kind == "category":
        conditions[phrases.NEW] = known
    return [Special(state, x, number_of(phrases.fact(x, state))) for state, x in conditions.items()]


def reasons_of(model: Model, most: Any) -> Reasons:
    if isinstance(most, bool) or not (
        isinstance(most, Integral) and 1 <= int(most) <= MOST_REASONS
    ):
        raise InputError(f"The number of reasons must be from 1 to {MOST_REASONS}, not {most!r}.")
    tree, means, numbers = model.tree, _node_means(model), dict[str, int]()

    def number_of(sentence: str) -> int:
        return numbers.setdefault(sentence, len(numbers))

    def worded(condition: Condition) -> int:
        return number_of(phrases.fact(condition, phrases.KNOWN))

    def cause_of(position: int) -> Cause:
        column = model.schema.columns[position]
        names = map(thresholds.level, column.shown_levels())
        levels = [number_of(f"{column.shown} is {name}") for name in names]
        own = levels if column.kind == "category" else None
        return Cause(position, {}, {}, [], [], _specials(column, number_of), own)

    causes = {position: cause_of(position) for position in model.used_columns}
    # By depth along the current path: each column's move, and its adverse branches merged.
    path: list[dict[int, tuple[float, Any]]] = [{}]
    for node in range(1, len(tree)):
        del path[tree.depth[node] :]
        column, step = int(tree.column[tree.parent[node]]), means[node] - means[tree.parent[node]]
        move, adverse = path[-1].get(column, (0.0, None))
        if step > 0:
            adverse = adverse & branch(model, node) if adverse else branch(model, node)
        path.append(path[-1] | {column: (move + step, adverse)})
        for column, (move, adverse) in () if tree.is_split[node] else path[-1].items():
            causes[column].moves[node] = float(f"{move:.10g}")  # so that equal ones tie anywhere
            if move > 0 and causes[column].levels is None:
                causes[column].sentences[node] = worded(adverse)
    largest = float(np.ptp(means))
    if adjusted := model.adjusted:
        for x in adjusted.adjustments:
            score = float(SCALES[adjusted.scale].scores(np.array(x.amount)))
            adding = amend(x, amount=score * _sign(model, adjusted.odds_of))
            causes[x.term.column].effects.append(adding)
            largest = max(largest, x.spread)
        for cause in (x for x in causes.values() if x.effects and x.levels is None):
            for values in adverse_values(model.schema.columns[cause.column], cause.effects):
                cause.bands.append((values.low, worded(values)))
    names = [f"reason_{rank}" for rank in range(1, int(most) + 1)]
    return Reasons(list(causes.values()), list(numbers), _ROUNDING * largest, names)


def _by_node(model: Model, figures: dict[int, Any], dtype: type) -> Array:
    table: Array = np.zeros(len(model.tree), dtype)
    table[list(figures)] = list(figures.values())
    return table


def _ranked(model: Model, reasons: Reasons, leaves: Array, matrix: Array) -> Array:
    """Return the numbers of some rows' sentences, or -1 where there is none."""
    filled = fill_from_normal(model.normal, matrix) if model.normal else matrix
    shape = max(len(reasons.causes), len(reasons.names)), len(leaves)
    moves, sentences = np.zeros(shape), np.zeros(shape, np.int64)
    for cause, move, sentence in zip(reasons.causes, moves, sentences, strict=False):
        cells, asked = filled[:, cause.column], _by_node(model, cause.moves, float)[leaves]
        added = excess(cause.effects, cells)
        move[:] = asked + added
        sentence[:] = _by_node(model, cause.sentences, int)[leaves]
        for place, (low, own) in enumerate(cause.bands):
            sentence[(added > asked) & (cells > low if place else True)] = own
        if cause.levels:
            sentence[:] = np.take(cause.levels, np.nan_to_num(cells).astype(int), mode="clip")
        states = phrases.state_of(model.schema.columns[cause.column], matrix[:, cause.column])
        for special in cause.specials:
            sentence[states == special.state] = special.sentence
    sentences[moves <= reasons.least] = -1
    order = np.argsort(-moves.T, axis=1, kind="stable")[:, : len(reasons.names)]
    return np.take_along_axis(sentences.T, order, axis=1)


def adverse_reasons(routed: Routed, most: Any) -> pd.DataFrame:
    """Return each row's reasons, with a blank where it has no more."""
    model, leaves = routed.prediction.model, routed.prediction.leaves
    reasons = reasons_of(model, most)
    step = _CELLS_AT_ONCE // max(len(reasons.causes), 10)
    blocks = (slice(start, start + step) for start in range(0, max(len(leaves), 1), step))
    numbers = np.vstack([_ranked(model, reasons, leaves[x], routed.matrix[x]) for x in blocks])
    texts = np.array([*reasons.sentences, None], object)
    return pd.DataFrame(texts[numbers], columns=reasons.names, dtype=object)

"""The parts of a model while it is fitted: its questions, and the terms of its adjustments."""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from prunus.common.arrays import Array
from prunus.growing.sketch import Node, Question, shape_of
from prunus.model.adjustments import Slope, Step, Term
from prunus.model.tree import Shape

Path: TypeAlias = tuple[Step, ...]  # the conditions on the way to a node


class Part(NamedTuple):
    """An adjustment's term; or a question's condition for going left, with the path to its node."""

    term: Term
    path: Path | None = None


class Size(NamedTuple):
    """Some parts, with their amounts as scores. The first amount is the constant."""

    parts: tuple[Part, ...]
    amounts: Array

    @property
    def adjustments(self) -> list[tuple[Term, float]]:
        pairs = zip(self.parts, self.amounts[1:].tolist(), strict=True)
        return [(part.term, amount) for part, amount in pairs if part.path is None]


class Inputs:
    """The value of any part in some rows. Each term is worked out once."""

    def __init__(self, matrix: Array, rows: Array) -> None:
        self._matrix, self._rows = matrix, rows
        self._cells: dict[int, Array] = {}
        self._values: dict[Term, Array] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def cells(self, column: int) -> Array:
        if column not in self._cells:
            self._cells[column] = self._matrix[self._rows, column]
        return self._cells[column]

    def of_term(self, term: Term) -> Array:
        if term not in self._values:
            self._values[term] = term.values(self.cells(term.column))
        return self._values[term]

    def inside(self, path: Path | None) -> Array:
        """Return a mask of the rows that reach the end of a path."""
        mask = np.ones(len(self), bool)
        for step in path or ():
            mask &= self.of_term(step)
        return mask

    def of_part(self, part: Part) -> Array:
        values = self.of_term(part.term)
        return values & self.inside(part.path) if part.path else values

    def scores(self, sizes: Sequence[Size]) -> Array:
        """Return the score of each row by each size."""
        parts = dict.fromkeys(part for size in sizes for part in size.parts)
        places = {part: place for place, part in enumerate(parts, 1)}
        amounts = np.zeros((len(sizes), len(places) + 1))
        for own, size in zip(amounts, sizes, strict=True):
            own[[0, *map(places.__getitem__, size.parts)]] = size.amounts
        return amounts @ np.array([np.ones(len(self)), *map(self.of_part, parts)])


def rise_of(term: Term) -> int:
    """Return 1 if a term rises with its column, which has an order; -1 if it falls; or else 0."""
    if isinstance(term, Slope):
        return 1 if term.per > 0 else -1
    if term.threshold is None and not term.levels:
        return 0
    lists_lowest = term.levels is None or 0 in term.levels
    return 1 if lists_lowest == term.negated else -1


def _question(step: Step) -> Question:
    if step.levels is not None:
        return Question(step.column, math.nan, step.levels, step.negated, step.blank)
    threshold = math.inf if step.threshold is None else step.threshold
    return Question(step.column, threshold, blank_left=step.blank)


def shape_with(parts: Sequence[Part]) -> Shape:
    """Return the tree of the questions among some parts."""
    asked = {path: term for term, path in parts if path is not None and isinstance(term, Step)}
    nodes, waiting = [], list[Path]([()])
    while waiting:
        step = asked.get(path := waiting.pop())
        nodes.append(Node(_question(step) if step else None))
        waiting += [(*path, step.opposite()), (*path, step)] if step else []
    return shape_of(nodes)


def paths_of(shape: Shape) -> dict[int, Path]:
    """Return the path to each node of a tree."""
    paths: dict[int, Path] = {0: ()}
    for node in shape.splits.tolist():
        asked = Question.at(shape, node)
        if shape.asks_levels[node]:
            step = Step(asked.column, None, asked.levels, asked.others_left, asked.blank_left)
        else:
            threshold = asked.threshold if math.isfinite(asked.threshold) else None
            step = Step(asked.column, threshold, blank=asked.blank_left)
        paths[node + 1] = (*paths[node], step)
        paths[int(shape.right[node])] = (*paths[node], step.opposite())
    return paths


def questions_of(shape: Shape) -> list[Part]:
    """Return a tree's questions as parts, in preorder."""
    paths = paths_of(shape)
    return [Part(paths[node + 1][-1], paths[node]) for node in shape.splits.tolist()]


def cut_with(shape: Shape, parts: Sequence[Part]) -> Array:
    """Return the cut that keeps those of a tree's questions that are among some parts."""
    cut = np.zeros(len(shape), bool)
    cut[shape.splits] = [question in parts for question in questions_of(shape)]
    return cut

"""A tree as a list of its nodes in preorder, which an edit can cut and join."""

from dataclasses import dataclass, replace

import numpy as np

from prunus.common.arrays import Array
from prunus.growing.assemble import link
from prunus.model.schema import Schema
from prunus.model.tree import Shape, Tree
from prunus.predicting.routing import descend

NEW = -1  # the number of a node that has none yet


@dataclass(frozen=True)
class Question:
    """One split, in the terms of `prunus.model.tree.Shape`."""

    column: int
    threshold: float
    levels: tuple[int, ...] = ()
    others_left: bool = False
    blank_left: bool = False
    trust: float = 1.0

    @classmethod
    def at(cls, tree: Shape, node: int, trust: float = 1.0) -> "Question":
        return cls(
            int(tree.column[node]),
            float(tree.threshold[node]),
            tuple(tree.listed_levels(node).tolist()),
            bool(tree.others_left[node]),
            bool(tree.blank_left[node]),
            float(tree.trust[node]) if isinstance(tree, Tree) else trust,
        )

    def recoded(self, source: Schema, wanted: Schema) -> "Question":
        """Return the question in the codes of `wanted`, a schema that has at least its levels."""
        old, position = source.columns[self.column], wanted.position(source.names[self.column])
        codes = {level: code for code, level in enumerate(wanted.columns[position].levels)}
        levels = sorted(codes[old.levels[code]] for code in self.levels)
        return replace(self, column=position, levels=tuple(levels))

    def swaps_sides(self, old: "Question", matrix: Array, rows: Array) -> bool:
        """Say whether most rows change sides, as when levels are named by their other half."""
        moved = old.sends_left(matrix, rows) != self.sends_left(matrix, rows)
        return bool(np.isnan(self.threshold) and moved.mean() > 0.5)

    def sends_left(self, matrix: Array, rows: Array) -> Array:
        stump = shape_of([Node(replace(self, column=0)), Node(), Node()])
        return descend(stump, matrix[rows, self.column][:, None]) == 1


@dataclass(frozen=True, eq=False)
class Node:
    question: Question | None = None
    number: int = NEW
    value: Array | None = None  # its estimates, which hold while its rows have these `figures`
    figures: Array | None = None  # its count of rows, and what was observed of them


def nodes_of(tree: Tree, numbers: Array | None = None) -> list[Node]:
    figures = np.column_stack([tree.n_rows, tree.observed])
    return [
        Node(
            Question.at(tree, node) if tree.is_split[node] else None,
            NEW if numbers is None else int(numbers[node]),
            tree.value[node],
            figures[node],
        )
        for node in range(len(tree))
    ]


def shape_of(nodes: list[Node]) -> Shape:
    questions = [node.question or Question(-1, 0.0) for node in nodes]
    column = np.array([question.column for question in questions], np.int64)
    right, depth = link(column), np.zeros(len(nodes), np.int64)
    for node in np.flatnonzero(column >= 0):
        depth[[node + 1, right[node]]] = depth[node] + 1
    return Shape(
        column=column,
        right=right,
        depth=depth,
        threshold=np.array([question.threshold for question in questions], float),
        blank_left=np.array([question.blank_left for question in questions]),
        others_left=np.array([question.others_left for question in questions]),
        level_starts=np.cumsum([0, *(len(question.levels) for question in questions)]),
        levels=np.array([code for question in questions for code in question.levels], np.int64),
    )

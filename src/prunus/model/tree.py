"""One flat tree."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from prunus.common.arrays import Array

LEVELS = (0.005, 0.025, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.975, 0.995)


@dataclass(frozen=True, eq=False)
class Shape:
    """Nodes in preorder: the left child of node i is i + 1, and a subtree is a range.

    A value at or under `threshold` goes left. A split on categories has a NaN threshold and lists
    the levels that go one way; all others, seen or not, go left if `others_left`. That is the side
    of the rare levels where the node had some, and otherwise that of the heavier child.
    """

    column: Array  # -1 in a leaf
    right: Array  # -1 in a leaf
    depth: Array
    threshold: Array
    blank_left: Array
    others_left: Array
    level_starts: Array  # node i lists levels[level_starts[i] : level_starts[i + 1]]
    levels: Array

    def __len__(self) -> int:
        return len(self.column)

    @cached_property
    def is_split(self) -> Array:
        return self.column >= 0

    @cached_property
    def splits(self) -> Array:
        return np.flatnonzero(self.is_split)

    @cached_property
    def leaves(self) -> Array:
        return np.flatnonzero(~self.is_split)

    @cached_property
    def parent(self) -> Array:
        parent = np.full(len(self), -1)
        parent[self.splits + 1] = parent[self.right[self.splits]] = self.splits
        return parent

    @cached_property
    def children(self) -> Array:
        """Each node's right child and then its left, in one flat array. A leaf lists itself."""
        nodes = np.arange(len(self))
        right = np.where(self.is_split, self.right, nodes)
        return np.column_stack([right, nodes + self.is_split]).ravel()

    @cached_property
    def asks_levels(self) -> Array:
        """A mask of the splits on categories."""
        return np.isnan(self.threshold)

    def with_figures(self, **figures: Any) -> "Tree":
        """Return a tree of this shape, with these statistics."""
        return Tree(**{field.name: getattr(self, field.name) for field in fields(Shape)}, **figures)

    def listed_levels(self, node: int) -> Array:
        return self.levels[self.level_starts[node] : self.level_starts[node + 1]]

    def subtree(self, node: int) -> slice:
        last = node
        while self.is_split[last]:
            last = self.right[last]
        return slice(node, last + 1)

    def spans(self, leaves: Array) -> Array:
        """Return where each node's rows start and end, as an array with a row for each node.

        `leaves` gives each row's leaf, and the rows must be sorted by it.
        """
        ends = np.arange(1, len(self) + 1)
        for node in self.splits[::-1]:
            ends[node] = ends[self.right[node]]
        return np.searchsorted(leaves, np.column_stack([np.arange(len(self)), ends]))

    def under_cut(self, cut: Array, nodes: Array) -> Array:
        """Return, for each of these nodes, the leaf of the cut that it is or lies under."""
        leaves = np.flatnonzero(self.reached(cut) & ~cut)
        return leaves.take(np.searchsorted(leaves, nodes, side="right") - 1)

    def path(self, node: int) -> list[int]:
        """Return the nodes from the root down to this one."""
        path = [node]
        while path[-1] > 0:
            path.append(int(self.parent[path[-1]]))
        return path[::-1]

    def with_ancestors(self, nodes: Array) -> Array:
        """Return a mask of these nodes and all their ancestors."""
        mask = np.zeros(len(self), bool)
        for node in nodes:
            mask[self.path(int(node))] = True
        return mask

    def drops(self, amounts: Array) -> Array:
        """Return how much each split lowers an amount that adds up over leaves; 0 in a leaf."""
        drops = np.zeros_like(amounts, dtype=float)
        drops[self.splits] = self.drops_at(self.splits, amounts)
        return drops

    def drops_at(self, splits: Array, amounts: Array) -> Array:
        return amounts[splits] - (amounts[splits + 1] + amounts[self.right[splits]])

    def reached(self, cut: Array) -> Array:
        """Return a mask of the nodes that remain under a cut.

        A cut is a mask of the splits to keep, and includes the ancestors of each.
        """
        reached: Array = cut[self.parent]
        reached[0] = True
        return reached

    def total(self, cut: Array, amounts: Array) -> Array:
        """Sum `amounts` over the leaves of a cut."""
        return amounts[self.reached(cut) & ~cut].sum(axis=0)

    def apply_cut(self, cut: Array) -> Self:
        """Return the tree pruned to a cut, with its nodes indexed afresh."""
        if np.array_equal(cut, self.is_split):
            return self
        reached = self.reached(cut)
        arrays = {
            field.name: getattr(self, field.name)[reached]
            for field in fields(self)
            if not field.name.startswith("level") and getattr(self, field.name) is not None
        }
        kept, counts = cut[reached], np.diff(self.level_starts)
        arrays["column"] = np.where(kept, arrays["column"], -1)
        arrays["right"] = np.where(kept, np.cumsum(reached)[arrays["right"]] - 1, -1)
        starts = np.concatenate([[0], np.cumsum((counts * cut)[reached])])
        return type(self)(**arrays, level_starts=starts, levels=self.levels[np.repeat(cut, counts)])


@dataclass(frozen=True, eq=False)
class Tree(Shape):
    """A shape with statistics, on its inner nodes too."""

    n_rows: Array
    weight: Array
    observed: Array  # a row a node: the share of each class, or the mean
    impurity: Array
    value: Array  # the model's estimate, shaped like `observed`
    trust: Array  # a shrinkage weight: the part of a split's difference that new rows should show
    # Only some kinds of target have the next few. The others leave them as None.
    variance: Any = None  # a row a node: of each output that is a number
    deviance: Any = None  # of a rate: the mean around the node's own
    events: Any = None  # of a rate: their plain count
    exposure: Any = None  # of a rate: its plain total
    row_weight: Any = None  # of a rate, but not in older files: the rows' own weight
    survival: Any = None  # a node's Kaplan-Meier curve: two rows, of times and of shares
    medians: Any = None  # of survival; NaN where half the rows never had the event
    # Of survival, but not in older files. The first is each node's `life_tables.tally` at the
    # times of the root's curve. The second counts its plain rows at the `round_times`.
    life_table: Array | None = None
    at_risk: Array | None = None
    predicted_survival: Array | None = None  # a row a node, at the times of the root's curve
    effective_rows: Array | None = None  # as independent rows of equal weight, if they are not
    held_out_means: Array | None = None  # `observed` as rows that did not order the levels show it
    class_rows: Array | None = None  # a row a node: the rows of each class, if they are weighted
    # During a fit: marks the splits that float32 would move a row over.
    too_fine: Array | None = None
    quantiles: Array | None = None  # a row a node: how far new rows lie from its value, at `LEVELS`
    p_value: Array | None = None  # of each split, if growth stopped by significance

    @property
    def share(self) -> Array:
        """Each node's share of the training weight."""
        return self.weight / self.weight[0]

    @property
    def n_effective(self) -> Array:
        """Each node's effective sample size, in independent rows of equal weight."""
        return self.n_rows if self.effective_rows is None else self.effective_rows

    def gains(self, risk: Array) -> Array:
        """Return how much each split can be expected to lower a risk, net of selection bias."""
        return self.drops(risk) * self.trust**2

"""The sizes that a grown tree can be cut to, and how each one scored."""

from dataclasses import dataclass

import numpy as np

from prunus.common.arrays import Array
from prunus.model.schema import Record
from prunus.model.tree import Tree


class HeldOut(Record, frozen=True):
    """One size's validation result: mean loss, its standard error, and accuracy or R^2."""

    error: float
    std: float
    score: float
    advantage_std: float = 0.0  # the standard error of its difference from the root alone
    unshrunk: float | None = None  # the mean loss if each leaf gave its own rows' rate or mean


class Curve(Record, frozen=True):
    """Training and validation loss along an axis other than the pruning sequence."""

    axis: str
    steps: tuple[int, ...]
    train: tuple[float, ...]
    held_out: tuple[HeldOut, ...]
    chosen: int | None = None


@dataclass(frozen=True, eq=False)
class Sizes:
    """The weakest-link sequence. Size j keeps the splits whose `collapse` exceeds `penalty[j]`."""

    collapse: Array  # by node
    # By node, were it a leaf, as a share of the training weight: what pruning minimises, and
    # the loss by which sizes are scored.
    risk: Array
    loss: Array
    penalty: Array  # by size, from the root alone down to the least penalty
    held_out: tuple[HeldOut, ...] = ()  # by size, if they were validated

    def cut(self, size: int) -> Array:
        return self.collapse > self.penalty[size]

    def n_leaves(self) -> Array:
        ordered = np.sort(self.collapse)
        return len(ordered) + 1 - np.searchsorted(ordered, self.penalty, side="right")

    def n_within(self, most_leaves: int) -> int:
        """Count the sizes that have at most `most_leaves` leaves."""
        return int((self.n_leaves() <= most_leaves).sum())

    def largest_cut(self, most_leaves: int) -> Array:
        return self.cut(self.n_within(most_leaves) - 1)

    def find(self, cut: Array) -> int | None:
        """Return the index of the size whose cut equals this one, or None if there is none."""
        same = np.flatnonzero(self.n_leaves() == cut.sum() + 1)
        return int(same[0]) if same.size and np.array_equal(self.cut(same[0]), cut) else None


def totals_by_penalty(tree: Tree, collapse: Array, penalties: Array, amounts: Array) -> Array:
    """Sum `amounts` over the leaves of the tree as it is pruned at each penalty."""
    order = tree.splits[np.argsort(-collapse[tree.splits], kind="stable")]
    n_splits = np.searchsorted(-collapse[order], -penalties, side="left")
    return totals_by_step(tree, order, amounts)[n_splits]


def totals_by_step(tree: Tree, order: Array, amounts: Array) -> Array:
    """Sum `amounts` over the leaves, for the root alone and then after each split of `order`."""
    totals = np.cumsum(np.concatenate([amounts[:1], -tree.drops_at(order, amounts)]), axis=0)
    totals[np.abs(totals) < 1e-14 * np.abs(amounts[0])] = 0.0  # what rounding leaves of a zero
    return totals

"""How far single rows fall from their node's value, learned from rows that were held out."""

from dataclasses import dataclass, replace

import numpy as np

from prunus.arrays import Array
from prunus.model.sizes import Sizes
from prunus.model.tree import LEVELS, Tree
from prunus.plan import Plan
from prunus.pruning.shrinkage import node_values
from prunus.pruning.weakest_link import cut_at

ROWS_BEYOND = 2.0  # a node has its own quantile where it expects so many rows further out
FEWEST_ROWS = 10
_LEVELS, _MIDDLE = np.array(LEVELS), len(LEVELS) // 2


@dataclass(frozen=True, eq=False)
class FoldTree:
    """The part of a fold's tree that a chosen size could need, and where its held-out rows end."""

    tree: Tree
    sizes: Sizes
    leaves: Array

    @classmethod
    def of(cls, tree: Tree, sizes: Sizes, most_leaves: int, leaves: Array) -> "FoldTree":
        cut = sizes.cut(int((sizes.n_leaves() <= most_leaves).sum()) - 1)
        reached = tree.reached(cut)
        kept = Sizes((sizes.collapse * cut)[reached], sizes.risk[:0], sizes.loss[:0], sizes.penalty)
        return cls(tree.apply_cut(cut), kept, np.cumsum(reached)[tree.under_cut(cut, leaves)] - 1)

    def predictions(self, n_leaves: int, shrinkage: float, plan: Plan) -> Array:
        """At the size that is nearest to so many leaves."""
        penalty = self.sizes.penalty[np.abs(self.sizes.n_leaves() - n_leaves).argmin()]
        nodes = self.tree.under_cut(cut_at(self.sizes.collapse, penalty), self.leaves)
        return node_values(self.tree, shrinkage, plan)[nodes, 0]


def _quantiles(values: Array, weight: Array) -> Array:
    """A new row falls below the k-th of n with a chance of k / (n + 1)."""
    order = np.argsort(values, kind="stable")
    reach = np.cumsum(weight[order]) + (weight.mean() - weight[order]) / 2
    return np.interp(_LEVELS * (weight.sum() + weight.mean()), reach, values[order])


def with_quantiles(tree: Tree, cut: Array, leaves: Array, errors: Array, weight: Array) -> Tree:
    """`errors` are of held-out rows, which end in these `leaves` of the grown tree.

    Where a leaf has too few of them, it takes those of the nearest branch that has enough. Nodes
    above the cut add how their leaves differ, and nodes below it take their leaf's.
    """
    if len(errors) < FEWEST_ROWS:
        return tree
    order, reached = np.argsort(leaves, kind="stable"), tree.reached(cut)
    leaves, errors, weight = tree.under_cut(cut, leaves[order]), errors[order], weight[order]
    outcomes, nodes = tree.value[leaves, 0] + errors, np.flatnonzero(reached)
    spans = tree.apply_cut(cut).spans(np.cumsum(reached)[leaves] - 1)
    lent, quantiles = np.zeros((2, len(tree), len(LEVELS)))
    for node, (start, end) in zip(nodes, spans, strict=True):
        lent[node], own = lent[tree.parent[node]], slice(start, end)
        if end > start:
            n_rows = weight[own].sum() ** 2 / (weight[own] ** 2).sum()
            has_enough = (n_rows * np.minimum(_LEVELS, 1 - _LEVELS) >= ROWS_BEYOND) | (node == 0)
            lent[node, has_enough] = _quantiles(errors[own], weight[own])[has_enough]
        quantiles[node] = lent[node]
        if cut[node] and end > start:
            wider = _quantiles(outcomes[own], weight[own]) - tree.value[node, 0]
            quantiles[node] = np.where(has_enough, wider, _outermost(wider, lent[node]))
    below = np.flatnonzero(~reached)
    quantiles[below] = quantiles[tree.under_cut(cut, below)]
    return replace(tree, quantiles=np.sort(quantiles, axis=1))


def _outermost(some: Array, others: Array) -> Array:
    return np.where(
        np.arange(len(LEVELS)) < _MIDDLE, np.minimum(some, others), np.maximum(some, others)
    )


def optimism_of(held_out: Array, own: Array, weight: Array) -> float:
    """How many times as large some rows' errors are when they are held out."""
    return max(float(weight @ np.abs(held_out) / (weight @ np.abs(own) or np.inf)), 1.0)

"""How far single rows fall from their node's value, learned from rows that were held out."""

from dataclasses import dataclass, replace

import numpy as np

from prunus.arrays import Array
from prunus.model.sizes import Sizes
from prunus.model.tree import LEVELS, Tree
from prunus.plan import Plan
from prunus.pruning.shrinkage import node_values
from prunus.pruning.weakest_link import cut_at

BORROWED_ROWS = 100  # a node's quantiles are mixed with its parent's, as if it had so many more
FEWEST_ROWS = 10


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
    order = np.argsort(values, kind="stable")
    middles = np.cumsum(weight[order]) - weight[order] / 2
    return np.interp(np.multiply(LEVELS, weight.sum()), middles, values[order])


def with_quantiles(tree: Tree, cut: Array, leaves: Array, errors: Array, weight: Array) -> Tree:
    """`errors` are of held-out rows, which end in these `leaves` of the grown tree.

    The fewer a leaf has, the more it takes from the branches above it. Nodes above the cut add how
    their leaves differ, and nodes below it take their leaf's.
    """
    if len(errors) < FEWEST_ROWS:
        return tree
    order, reached = np.argsort(leaves, kind="stable"), tree.reached(cut)
    leaves, errors, weight = tree.under_cut(cut, leaves[order]), errors[order], weight[order]
    outcomes, nodes = tree.value[leaves, 0] + errors, np.flatnonzero(reached)
    spans = tree.apply_cut(cut).spans(np.cumsum(reached)[leaves] - 1)
    within, quantiles = np.zeros((2, len(tree), len(LEVELS)))
    for node, (start, end) in zip(nodes, spans, strict=True):
        quantiles[node] = within[node] = within[tree.parent[node]]
        if (part := weight[start:end]).size:
            own, n_rows = _quantiles(errors[start:end], part), part.sum() ** 2 / (part @ part)
            within[node] += (own - within[node]) * n_rows / (n_rows + BORROWED_ROWS * (node > 0))
            quantiles[node] = within[node]
            if cut[node]:
                quantiles[node] += _quantiles(outcomes[start:end], part) - tree.value[node, 0] - own
    below = np.flatnonzero(~reached)
    quantiles[below] = quantiles[tree.under_cut(cut, below)]
    return replace(tree, quantiles=np.sort(quantiles, axis=1))


def optimism_of(held_out: Array, own: Array, weight: Array) -> float:
    """How many times as large some rows' errors are when they are held out."""
    return max(float(weight @ np.abs(held_out) / (weight @ np.abs(own) or np.inf)), 1.0)

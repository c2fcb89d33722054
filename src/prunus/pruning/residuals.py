"""How far single rows fall from their node's value."""

from dataclasses import dataclass, replace

import numpy as np

from prunus.common.arrays import Array
from prunus.model.saving import largest_worth_trying
from prunus.model.sizes import Sizes
from prunus.model.tree import LEVELS, Tree
from prunus.pruning.weakest_link import cut_at

FEWEST_ROWS = 10
MATCHED = 0.9  # the share of held-out rows that widened ranges are made to hold


def _standardised(tree: Tree, nodes: Array, y: Array) -> Array:
    """Return each row's distance from its node's mean, in that node's standard deviations."""
    distances, spreads = np.abs(y - tree.observed[nodes, 0]), np.sqrt(tree.variance[nodes, 0])
    return np.divide(distances, spreads, out=np.full(len(y), np.nan), where=spreads > 0)


@dataclass(frozen=True, eq=False)
class FoldTree:
    """The part of a fold's tree that a chosen size could need, and where its held-out rows end."""

    tree: Tree
    sizes: Sizes
    leaves: Array

    @classmethod
    def of(cls, tree: Tree, sizes: Sizes, most_leaves: int, leaves: Array) -> "FoldTree":
        cut = sizes.largest_cut(most_leaves)
        reached = tree.reached(cut)
        kept = Sizes((sizes.collapse * cut)[reached], sizes.risk[:0], sizes.loss[:0], sizes.penalty)
        return cls(tree.apply_cut(cut), kept, np.cumsum(reached)[tree.under_cut(cut, leaves)] - 1)

    def errors(self, n_leaves: int, y: Array) -> Array:
        """Return the held-out rows' standardised errors, at the size nearest to so many leaves."""
        penalty = self.sizes.penalty[np.abs(self.sizes.n_leaves() - n_leaves).argmin()]
        nodes = self.tree.under_cut(cut_at(self.sizes.collapse, penalty), self.leaves)
        n_rows = self.tree.n_rows[nodes]  # the range of few rows allows for this much by itself
        return _standardised(self.tree, nodes, y) * np.sqrt((n_rows - 1) / (n_rows + 1))


def quantiles_of(values: Array, weight: Array) -> Array:
    """Return the values below which a new row falls with the chances of `LEVELS`.

    n rows part the line into n + 1 stretches that are equally likely. Beyond the first and the
    last, the tail is taken to be Student's.
    """
    from scipy.special import stdtrit

    order, weight = np.argsort(values, kind="stable"), weight / weight.sum()
    values, weight, n_rows = values[order], weight[order], 1 / (weight @ weight)
    places = (n_rows * (np.cumsum(weight) - weight / 2) + 0.5) / (n_rows + 1)
    beyond = stdtrit(max(n_rows - 1, 1), [LEVELS, np.clip(LEVELS, places[0], places[-1])])
    spread = np.sqrt(weight @ (values - weight @ values) ** 2)
    return np.interp(LEVELS, places, values) + spread * (beyond[0] - beyond[1])


def with_quantiles(
    tree: Tree, cut: Array, leaves: Array, y: Array, weight: Array, optimism: float
) -> Tree:
    """Return the tree with the quantiles of each node's own rows, widened by the fit's optimism.

    Nodes below the cut take the range of its leaf.
    """
    order, reached = np.argsort(leaves, kind="stable"), tree.reached(cut)
    leaves, y, weight = tree.under_cut(cut, leaves[order]), y[order], weight[order]
    spans = tree.apply_cut(cut).spans(np.cumsum(reached)[leaves] - 1)
    own = np.array([quantiles_of(y[start:end], weight[start:end]) for start, end in spans])
    medians = own[:, [len(LEVELS) // 2]]
    # A hair more, so that rounding leaves no common value just outside.
    widened = medians + (optimism + 1e-9) * (own - medians)
    homes = np.where(reached, np.arange(len(tree)), tree.under_cut(cut, np.arange(len(tree))))
    return replace(tree, quantiles=widened[np.cumsum(reached)[homes] - 1] - tree.value)


def cut_worth_keeping(sizes: Sizes, cut: Array) -> Array:
    """Return the largest cut that a saved model would hold."""
    return cut | sizes.largest_cut(largest_worth_trying(int(cut.sum()) + 1))


def optimism_of(tree: Tree, nodes: Array, y: Array, held_out: Array) -> float:
    """Return how many times as far held-out rows fall as those that the tree learned from."""
    errors = [x[~np.isnan(x)] for x in (held_out, _standardised(tree, nodes, y))]
    if not (errors[0].size and errors[1].size):
        return 1.0
    theirs, own = (np.quantile(x, MATCHED) for x in errors)
    return max(float(theirs / (own or np.inf)), 1.0)

"""How far single rows fall from their node's value."""

from dataclasses import dataclass, replace

import numpy as np

from prunus.common.arrays import Array
from prunus.model.saving import largest_worth_trying
from prunus.model.sizes import Sizes
from prunus.model.tree import LEVELS, Tree
from prunus.pruning.weakest_link import cut_at

FEWEST_ROWS = 10
_ROWS_AT_ONCE = 50_000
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


def _quantiles_of_runs(values: Array, weight: Array, lengths: Array) -> Array:
    """Return the `quantiles_of` each run of sorted values, as a row each."""
    from scipy.special import stdtrit

    runs, ends = np.repeat(np.arange(len(lengths)), lengths), np.cumsum(lengths)
    weight = weight / np.bincount(runs, weight)[runs]
    n_rows, totals = 1 / np.bincount(runs, weight**2), np.cumsum(weight)
    below = totals - np.append(0, totals[ends[:-1] - 1])[runs] - weight / 2
    places = (n_rows[runs] * below + 0.5) / (n_rows + 1)[runs]
    inside = np.clip(LEVELS, places[ends - lengths, None], places[ends - 1, None])
    quantiles = np.interp(inside + np.arange(len(lengths))[:, None], places + runs, values)
    means = np.bincount(runs, weight * values)
    spreads = np.sqrt(np.bincount(runs, weight * (values - means[runs]) ** 2))
    run, level = np.nonzero(inside != LEVELS)
    beyond = stdtrit(np.maximum(n_rows[run] - 1, 1), [np.take(LEVELS, level), inside[run, level]])
    quantiles[run, level] += spreads[run] * (beyond[0] - beyond[1])
    return quantiles


def quantiles_of(values: Array, weight: Array, spans: Array) -> Array:
    """Return, for each span of rows, the values below which a new one falls at each of `LEVELS`.

    n rows part the line into n + 1 stretches that are equally likely. Beyond the first and the
    last, the tail is taken to be Student's.
    """
    order, ranks = np.argsort(values, kind="stable"), np.empty(len(values), np.int64)
    ranks[order] = np.arange(len(values))
    values, weight, each = values[order], weight[order], []
    batches = np.cumsum(np.diff(spans).ravel()) // _ROWS_AT_ONCE
    for some in np.split(spans, np.flatnonzero(np.diff(batches)) + 1):
        rows = np.concatenate([np.sort(ranks[start:end]) for start, end in some.tolist()])
        each.append(_quantiles_of_runs(values[rows], weight[rows], np.diff(some).ravel()))
    return np.vstack(each)


def with_quantiles(
    tree: Tree, cut: Array, leaves: Array, y: Array, weight: Array, optimism: float
) -> Tree:
    """Return the tree with the quantiles of each node's own rows, widened by the fit's optimism.

    Nodes below the cut take the range of its leaf.
    """
    order, reached = np.argsort(leaves, kind="stable"), tree.reached(cut)
    leaves, y, weight = tree.under_cut(cut, leaves[order]), y[order], weight[order]
    spans = tree.apply_cut(cut).spans(np.cumsum(reached)[leaves] - 1)
    own = quantiles_of(y, weight, spans)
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

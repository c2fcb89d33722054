"""The outcome along one column, among the rows of a node."""

from dataclasses import dataclass, replace

import numpy as np

from prunus.common.arrays import Array
from prunus.growing.thresholds import readable_thresholds
from prunus.model.tree import Shape
from prunus.predicting.routing import descend
from prunus.steering.rows import Workbench

_BINS_IN_A_NODE = 10


@dataclass(frozen=True, eq=False)
class Profile:
    """The outcome in each bin of a column.

    The bins are ranges in order, or levels: from the lowest outcome up, unless they have an order
    of their own. Any blanks come last.
    """

    keys: Array  # the threshold that ends each bin, or each level's code; NaN for the blanks
    rows: Array
    weight: Array
    totals: Array  # of the outcome, by weight

    @property
    def means(self) -> Array:
        return np.divide(self.totals, self.weight)

    def left_first(self, tree: Shape, split: int) -> "Profile":
        """Return the profile with the levels that a split sends left before the others."""
        order = np.lexsort((~self.goes_left(tree, split), np.isnan(self.keys)))
        return Profile(self.keys[order], self.rows[order], self.weight[order], self.totals[order])

    def goes_left(self, tree: Shape, split: int) -> Array:
        """Say of each bin whether this split sends it left."""
        known = self.keys <= tree.threshold[split]
        if tree.asks_levels[split]:
            known = np.isin(self.keys, tree.listed_levels(split)) != tree.others_left[split]
        return np.where(np.isnan(self.keys), tree.blank_left[split], known)


def _cuts(bench: Workbench, column: int, values: Array, n_bins: int) -> Array:
    """Return readable thresholds that part the values into bins of about equal rows.

    With no more than `n_bins` distinct values, each value gets a bin.
    """
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    ends = np.arange(len(distinct) - 1)
    if len(distinct) > n_bins:
        wanted = np.arange(1, n_bins) * counts.sum() / n_bins
        ends = np.unique(np.minimum(np.searchsorted(np.cumsum(counts), wanted), len(distinct) - 2))
    columns = np.full(len(ends), column)
    return readable_thresholds(bench.data.schema, columns, distinct[ends], distinct[ends + 1])


def profile_of(
    bench: Workbench, rows: Array, column: int, shown: int, n_bins: int, cut: float = np.nan
) -> Profile:
    """Return the outcome along a column, among these rows.

    `shown` says which of a node's values is followed, such as a class. One bin ends at any `cut`.
    """
    data, described = bench.data, bench.data.schema.columns[column]
    values, weight = data.matrix[rows, column], data.weight[rows]
    if described.kind == "category":
        keys = np.append(np.arange(-1.0, len(described.levels)), np.nan)
    else:
        own = [] if np.isnan(cut) else [cut]
        keys = np.unique([*_cuts(bench, column, values, n_bins), *own, np.inf, np.nan])
    bins, amounts = np.searchsorted(keys, values), data.task.answers.amounts(data.y[rows], shown)
    counts, weights, totals = (
        np.bincount(bins, x, len(keys)) for x in (None, weight, weight * amounts)
    )
    kept = np.flatnonzero(counts)
    if described.unordered:
        kept = kept[np.lexsort((totals[kept] / weights[kept], np.isnan(keys[kept])))]
    return Profile(keys[kept], counts[kept], weights[kept], totals[kept])


def split_profiles(bench: Workbench) -> dict[int, Profile]:
    """Return the outcome along each split's own column, for the splits that these rows reach."""
    tree, target = bench.model.tree, bench.model.target.each_output[0]
    commonest = tree.observed[:, : target.width].argmax(axis=1)
    shown = commonest if target.event is None else np.full(len(tree), target.event)
    bench = replace(bench, data=bench.data.as_given)
    leaves = descend(tree, bench.data.matrix)[bench.counted_rows]
    order, profiles = np.argsort(leaves, kind="stable"), {}
    rows, spans = bench.counted_rows[order], tree.spans(leaves[order])
    for split in tree.splits.tolist():
        if (own := rows[slice(*spans[split])]).size:
            column, cut = int(tree.column[split]), float(tree.threshold[split])
            profile = profile_of(bench, own, column, shown[split], _BINS_IN_A_NODE, cut)
            profiles[split] = profile.left_first(tree, split)
    return profiles

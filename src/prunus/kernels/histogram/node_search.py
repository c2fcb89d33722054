"""The best split in a node's histogram, by the exact grower's criteria and its search of sums."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from prunus.common.arrays import Array
from prunus.kernels.bins import search_levels, search_thresholds
from prunus.kernels.compile import helper, inlined, kernel
from prunus.kernels.criteria import (
    begin_column,
    begin_node,
    class_risk,
    found_split,
    is_heavier,
    may_split,
    two_class_risk,
)
from prunus.kernels.exact.tallies import pack_classes
from prunus.kernels.many_levels import discount_luck
from prunus.kernels.records import (
    BLANK,
    COUNT,
    HEAVIER,
    LEFT,
    NODE,
    OTHER,
    SQUARED_ERROR,
    SUMS,
    WEIGHT,
    Bins,
    Record,
)


class SearchedNodes(NamedTuple):
    """A batch of nodes with their statistics and best splits, one to a row of each array."""

    nodes: Array  # NODE records, whose `low_row` and `high_row` are the cells beside the threshold
    totals: Array  # the last part of a tally: the centred sum, or the weight of each class
    child_means: Array
    sides: Array  # a bit for each bin of the split's column: 1 if it goes left

    @classmethod
    def blank(cls, size: int, class_slots: int, most_bins: int) -> "SearchedNodes":
        nodes = np.zeros(size, NODE)
        nodes["column"] = -1
        totals = np.zeros((size, max(class_slots, 1)))
        sides = np.zeros((size, (most_bins + 7) // 8), np.uint8)
        return cls(nodes, totals, np.zeros((size, 2)), sides)

    @classmethod
    def joined(cls, many: Sequence["SearchedNodes"]) -> "SearchedNodes":
        return cls(*map(np.concatenate, zip(*many, strict=True)))

    def take(self, rows: Array) -> "SearchedNodes":
        return SearchedNodes(*(part.take(rows, axis=0) for part in self))


@inlined
def _find_filled(counts: Array, span: Array, bins: Bins) -> int:
    """List in `bins.ranks` a column's bins that hold rows, and put their counts in the tallies."""
    n_rows, n_filled = bins.order[: span[1] - span[0]], np.uint64(0)
    for rank in range(n_rows.size):
        n_rows[rank] = 0
    for plane in range(counts.shape[0]):
        some = counts[plane, span[0] :]
        for rank in range(n_rows.size):
            n_rows[rank] += some[rank]
    for rank in range(n_rows.size):
        filled = np.uint64(n_rows[rank] > 0)
        bins.ranks[n_filled] = rank  # kept only if filled: a branch would be mispredicted
        n_filled += filled
    for position in range(n_filled):
        tally = bins.tallies[position]
        tally[COUNT] = tally[WEIGHT] = n_rows[np.uint64(bins.ranks[position])]
    return int(np.int64(n_filled))


@inlined
def _copy_plane(plane: Array, bins: Bins, n_bins: int, slot: int) -> None:
    for position in range(n_bins):
        bins.tallies[position, slot] = plane[np.uint64(bins.ranks[position])]


@helper
def _read_column(counts: Array, sums: Array, span: Array, slots: Array, bins: Bins) -> int:
    """Tally the cells from `span[0]` to `span[1]` that hold rows, and say how many do.

    `slots` has each class's place in a tally, where a later class overwrites an earlier.
    """
    n_bins, first = _find_filled(counts, span, bins), span[0]
    if not slots.size:
        for plane in range(sums.shape[0]):
            _copy_plane(sums[plane, first:], bins, n_bins, WEIGHT if plane else SUMS)
    elif not sums.size:
        for label in range(slots.size == 2, slots.size):
            _copy_plane(counts[label, first:], bins, n_bins, slots[label])
    else:
        _copy_plane(sums[0, first:], bins, n_bins, WEIGHT)
        for label in range(slots.size):
            _copy_plane(sums[label, first:], bins, n_bins, slots[label])
            for position in range(n_bins if label else 0):
                bins.tallies[position, WEIGHT] += bins.tallies[position, slots[label]]
    if bins.ranks[n_bins - 1] == span[1] - first - 1:
        bins.ranks[n_bins - 1] = BLANK
    return n_bins


@inlined
def _summarise(splitter: Record, node: Record, squares: float, slots: Array, bins: Bins) -> bool:
    """Fill in the node's statistics from `bins.total`, and say whether its targets differ."""
    total = bins.total
    node.n_rows, node.weight = total[COUNT], total[WEIGHT]
    splitter.total, splitter.n_sums = total[SUMS], 1
    if splitter.class_slots:
        pack_classes(splitter, total, slots)
        node.risk = class_risk(splitter, total, bins.xlogx) if splitter.n_sums > 1 else 0.0
    elif splitter.criterion == SQUARED_ERROR:
        risk = squares - splitter.total * splitter.total / node.weight
        node.risk = risk if risk > 1e-9 * squares else 0.0  # what rounding leaves of a zero
    else:
        node.risk = two_class_risk(splitter.criterion, node.weight, splitter.total, bins.xlogx)
    return node.risk > 0


@inlined
def _goes_left(splitter: Record, bins: Bins, rank: int, as_set: bool) -> bool:
    if rank == BLANK:
        return splitter.blanks == LEFT
    return bins.level_left[rank] if as_set else rank <= splitter.rank


@helper
def _record_split(
    splitter: Record,
    found: SearchedNodes,
    index: int,
    span: Array,
    as_set: bool,
    bins: Bins,
    n_bins: int,
) -> None:
    """Write down the best split, whose column is in `bins`."""
    node, sides, blank = found.nodes[index], found.sides[index], span[1] - span[0] - 1
    left_weight = left_sum = right_weight = right_sum = 0.0
    node.low_row = node.high_row = span[0] + blank
    for position in range(n_bins - 1, -1, -1):
        tally, rank = bins.tallies[position], bins.ranks[position]
        if _goes_left(splitter, bins, rank, as_set):
            left_weight, left_sum = left_weight + tally[WEIGHT], left_sum + tally[SUMS]
        else:
            right_weight, right_sum = right_weight + tally[WEIGHT], right_sum + tally[SUMS]
            node.high_row = span[0] + min(rank, blank)
    node.column, node.others_left = splitter.column, is_heavier(left_weight, right_weight)
    node.blank_left = node.others_left if splitter.blanks == HEAVIER else splitter.blanks == LEFT
    if not as_set:
        node.low_row = span[0] + splitter.rank
    elif bins.ranks[0] == OTHER:
        node.others_left = bins.level_left[OTHER]
    node.gain = max(splitter.gain, 0.0)
    found.child_means[index, 0] = splitter.centre + left_sum / left_weight
    found.child_means[index, 1] = splitter.centre + right_sum / right_weight

    for byte in range(sides.size):  # bins without rows go with the others
        sides[byte] = 255 if node.others_left else 0
    for position in range(n_bins):
        rank = bins.ranks[position]
        if _goes_left(splitter, bins, rank, as_set) != node.others_left:
            sides[min(rank, blank) >> 3] ^= 1 << (min(rank, blank) & 7)


@inlined
def _search_column(splitter: Record, index: int, column: Record, bins: Bins, n_bins: int) -> None:
    begin_column(splitter, index, column, n_bins)
    if not column.categorical:
        search_thresholds(splitter, bins, n_bins)
    elif not column.many_levels or discount_luck(splitter, bins, n_bins, column.design_effect):
        search_levels(splitter, bins, n_bins)


@kernel
def search_histograms(
    splitters: Array,
    all_counts: Array,
    all_sums: Array,
    squares: Array,
    starts: Array,
    columns: Array,
    order: Array,
    slots: Array,
    bins: Bins,
    found: SearchedNodes,
    first: int,
) -> None:
    """Find the statistics and best split of each node from `first` on, given their histograms.

    `order` lists the columns to search; among equal splits the earlier column wins.
    """
    for index in range(first, first + squares.size):
        splitter, node = splitters[index], found.nodes[index]
        counts, sums = all_counts[index - first], all_sums[index - first]
        for label in range(slots.size):  # of two classes, only the second has a sum
            slots[label] = SUMS + (label if splitter.class_slots else 0)
        n_bins = _read_column(counts, sums, starts, slots, bins)  # any column holds every row
        for slot in range(bins.total.size):
            bins.total[slot] = 0.0
            for position in range(n_bins):
                bins.total[slot] += bins.tallies[position, slot]
            if slot >= SUMS:
                found.totals[index, slot - SUMS] = bins.total[slot]
        varies = _summarise(splitter, node, squares[index - first], slots, bins)
        if not (varies and may_split(splitter, node)):
            continue

        begin_node(splitter, node)
        mean = splitter.total / node.weight
        is_number = splitter.criterion == SQUARED_ERROR
        splitter.variance = node.risk / node.weight if is_number else mean * (1 - mean)
        for column in order:
            n_bins = _read_column(counts, sums, starts[column:], slots, bins)
            if n_bins > 1:
                _search_column(splitter, column, columns[column], bins, n_bins)
        if found_split(splitter):
            span, as_set = starts[splitter.column :], columns[splitter.column].categorical
            n_bins = _read_column(counts, sums, span, slots, bins)
            _record_split(splitter, found, index, span, as_set, bins, n_bins)

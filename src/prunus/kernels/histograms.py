"""Histograms of binned rows, and the search for a split in them.

A node's histogram is a list of tallies: its total, one that holds its sum of squares, and then
every bin of every column. Histograms from many machines add up.
"""

import numpy as np

from prunus.arrays import Array
from prunus.kernels.bins import search_levels, search_thresholds
from prunus.kernels.compile import inlined, kernel
from prunus.kernels.criteria import (
    begin_column,
    begin_node,
    class_risk,
    found_split,
    may_split,
    two_class_risk,
)
from prunus.kernels.records import BLANK, COUNT, SQUARED_ERROR, SUMS, WEIGHT, Bins, Record
from prunus.kernels.summary import pack_classes

TOTAL, SQUARES, FIRST_BIN = range(3)


@kernel
def group_rows(slots: Array, cursors: Array, order: Array) -> None:
    """A counting sort of the rows with a slot. `cursors` comes in as each slot's start."""
    for row in range(slots.size):
        if slots[row] >= 0:
            order[cursors[slots[row]]] = row
            cursors[slots[row]] += 1


@kernel
def add_rows(
    codes: Array,
    y: Array,
    weights: Array,
    starts: Array,
    centre: float,
    by_class: bool,
    histogram: Array,
) -> None:
    """Add one node's rows to its histogram."""
    for row in range(y.size):
        weight = weights[row]
        slot = np.uint32(SUMS + y[row] * by_class)
        amount = weight if by_class else weight * (y[row] - centre)
        histogram[TOTAL, COUNT] += 1
        histogram[TOTAL, WEIGHT] += weight
        histogram[TOTAL, slot] += amount
        histogram[SQUARES, SUMS] += amount * (y[row] - centre)
        for column in range(codes.shape[1]):
            tally = histogram[np.uint32(starts[column] + codes[row, column])]
            tally[COUNT] += 1
            tally[WEIGHT] += weight
            tally[slot] += amount


@inlined
def _summarise(search: Record, node: Record, histogram: Array, bins: Bins, slots: Array) -> bool:
    """Fill in the node's statistics, and say whether its targets differ."""
    total = bins.total
    for slot in range(total.size):
        total[slot] = histogram[TOTAL, slot]
    node.n_rows, node.weight = total[COUNT], total[WEIGHT]
    search.total, search.n_sums = total[SUMS], 1
    if search.n_classes:
        pack_classes(search, total, slots)
        node.risk = class_risk(search, total, bins.xlogx) if search.n_sums > 1 else 0.0
    elif search.criterion == SQUARED_ERROR:
        squares = histogram[SQUARES, SUMS]
        risk = squares - search.total * search.total / node.weight
        node.risk = risk if risk > 1e-9 * squares else 0.0  # what rounding leaves of a zero
    else:
        node.risk = two_class_risk(search.criterion, node.weight, search.total, bins.xlogx)
    return node.risk > 0


@kernel
def search_histogram(
    searches: Array,
    nodes: Array,
    histogram: Array,
    starts: Array,
    columns: Array,
    bins: Bins,
    slots: Array,
) -> bool:
    """Leave the best split of the one node in `searches`, and say whether there is one."""
    search, node = searches[0], nodes[0]
    if not (_summarise(search, node, histogram, bins, slots) and may_split(search, node)):
        return False
    begin_node(search, node)
    for index in range(columns.size):
        n_bins = 0
        for cell in range(starts[index], starts[index + 1]):
            source, tally = histogram[cell], bins.tallies[n_bins]
            if source[COUNT] == 0:
                continue
            for slot in range(SUMS + 1):
                tally[slot] = source[slot]
            for label in range(search.n_classes):  # an absent class is overwritten by the next
                tally[slots[label]] = source[SUMS + label]
            bins.ranks[n_bins] = BLANK if cell + 1 == starts[index + 1] else cell - starts[index]
            n_bins += 1
        if n_bins > 1:
            begin_column(search, index, columns[index], n_bins)
            if columns[index].categorical:
                search_levels(search, bins, n_bins)
            else:
                search_thresholds(search, bins, n_bins)
    return found_split(search)

"""A node's statistics, from its rows."""

import math

import numpy as np

from prunus.common.arrays import Array
from prunus.kernels.compile import helper, inlined
from prunus.kernels.criteria import class_risk, may_split, two_class_risk
from prunus.kernels.exact.medians import weighted_median
from prunus.kernels.exact.vectors import add_vector, tally_vectors
from prunus.kernels.records import (
    ABSOLUTE_ERROR,
    COUNT,
    POISSON,
    SQUARED_ERROR,
    SUMS,
    WEIGHT,
    Bins,
    Record,
    counts_classes,
    rank_of,
    row_of,
    slot_of,
)


@helper
def pack_classes(splitter: Record, total: Array, slots: Array) -> None:
    """Close up the node's tally over its absent classes, and note where each class went."""
    filled = SUMS
    for label in range(splitter.class_slots):
        slots[label] = filled
        if total[SUMS + label] > 0:
            total[filled] = total[SUMS + label]
            filled += 1
    splitter.n_sums = filled - SUMS


@helper
def tally_node(splitter: Record, node: Record, rows: Array, total: Array, slots: Array) -> None:
    """Fill `total`, and the sums in `splitter`, from the node's own rows."""
    centred = splitter.criterion == SQUARED_ERROR or splitter.criterion == ABSOLUTE_ERROR
    splitter.centre = node.value if centred else 0.0
    splitter.total, splitter.n_sums = 0.0, 1
    total[WEIGHT] = node.weight
    if splitter.class_slots:
        for label in range(splitter.class_slots):
            total[SUMS + label] = 0.0
        for position in range(rows.size):
            row = rows[position]
            total[slot_of(row)] += row.weight
        pack_classes(splitter, total, slots)
    else:
        amount = 0.0
        for position in range(rows.size):
            row = rows[position]
            amount += row.weight * (row.target - splitter.centre)
        splitter.total = amount


@inlined
def _number_risk(criterion: int, value: float, rows: Array) -> float:
    risk = 0.0
    for position in range(rows.size):
        row = rows[position]
        error = row.target - value
        if criterion == SQUARED_ERROR:
            risk += row.weight * error * error
        elif criterion == POISSON:
            surprise = row.target * math.log(row.target / value) if row.target > 0 else 0.0
            risk += row.weight * (surprise - error)
        else:
            risk += row.weight * abs(error)
    return risk


@inlined
def target_variance(splitter: Record, rows: Array) -> float:
    mean, squares = splitter.centre + splitter.total / splitter.weight, 0.0
    for position in range(rows.size):
        squares += rows[position].weight * (rows[position].target - mean) ** 2
    return squares / splitter.weight


@inlined
def set_dispersion(splitter: Record, rows: Array) -> None:
    """Estimate a Poisson node's dispersion from each row's events less weight times the rate."""
    rate, squares = splitter.total / splitter.weight, 0.0
    for position in range(rows.size):
        squares += (rows[position].weight * (rows[position].target - rate)) ** 2
    splitter.luck = 0.5 * squares / splitter.total
    splitter.variance = squares / splitter.weight * rows.size / splitter.weight


@helper
def summarise(
    splitter: Record,
    node: Record,
    all_rows: Array,
    all_origins: Array,
    bins: Bins,
    slots: Array,
    vectors: Array | None,
) -> None:
    """Fill in a new node's statistics, and whether it may be split."""
    rows, origins = all_rows[node.start : node.end], all_origins[node.start : node.end]
    reference = rows[0].target
    origin = 0.0 if counts_classes(splitter.criterion) else reference
    n_rows, weight, real_weight, amount, mixed = 0, 0.0, 0.0, 0.0, False
    for position in range(rows.size):
        row = rows[position]
        n_rows += origins[position] < splitter.n_real
        real_weight += row.weight * (origins[position] < splitter.n_weighed)
        weight += row.weight
        amount += row.weight * (row.target - origin)
        mixed |= row.target != reference
    node.n_rows, node.weight, node.value = n_rows, weight, origin + amount / weight
    node.real_weight, node.column, node.n_levels = real_weight, -1, 0
    node.splittable = mixed and may_split(splitter, node)

    if vectors is not None:
        node.risk = tally_vectors(splitter, weight, rows, vectors, bins) if mixed else 0.0
    elif splitter.class_slots:
        tally_node(splitter, node, rows, bins.total, slots)
        node.risk = class_risk(splitter, bins.total, bins.xlogx) if mixed else 0.0
    elif counts_classes(splitter.criterion):
        node.risk = two_class_risk(splitter.criterion, weight, amount, bins.xlogx)
    else:
        if splitter.criterion == ABSOLUTE_ERROR:
            node.value = weighted_median(rows, weight)
        node.risk = _number_risk(splitter.criterion, node.value, rows)


@helper
def tally_values(
    splitter: Record, entries: Array, rows: Array, bins: Bins, vectors: Array | None
) -> int:
    """Sum a sorted column by value into `bins`; return the number of values."""
    centre, real_end, class_slots = splitter.centre, splitter.real_end, splitter.class_slots
    n_bins = position = 0
    while position < entries.size:
        rank, tally = rank_of(entries[position]), bins.tallies[n_bins]
        for slot in range(SUMS, SUMS + splitter.n_sums):
            tally[slot] = 0.0
        count, weight, amount = 0, 0.0, 0.0
        while position < entries.size and rank_of(entries[np.uint64(position)]) == rank:
            index = row_of(entries[np.uint64(position)])
            row = rows[index]
            count += index < real_end
            weight += row.weight
            if vectors is not None:
                add_vector(tally, row, vectors, bins.centres)
            elif class_slots:
                tally[slot_of(row)] += row.weight
            else:
                amount += row.weight * (row.target - centre)
            position += 1
        tally[COUNT], tally[WEIGHT] = count, weight
        tally[SUMS] += amount
        bins.ranks[n_bins] = rank
        n_bins += 1
    return n_bins

"""Several outputs. A row's target is its place in `vectors`, and a tally sums each of their parts.

A number is one part, and an output of classes has one for each class.
"""

import math

import numpy as np

from prunus.common.arrays import Array
from prunus.kernels.compile import helper, inlined
from prunus.kernels.criteria import offer_classes
from prunus.kernels.records import SUMS, WEIGHT, Bins, Record, rank_of, row_of, takes_logarithms


@inlined
def add_vector(tally: Array, row: Record, vectors: Array, centres: Array) -> None:
    vector = vectors[np.uint64(row.target)]
    for part in range(vector.size):
        tally[SUMS + part] += row.weight * (vector[part] - centres[SUMS + part])


@helper
def tally_vectors(
    splitter: Record, weight: float, rows: Array, vectors: Array, bins: Bins
) -> float:
    """Fill `bins.total` from a node's rows, and return their risk."""
    first, risk = vectors[np.uint64(rows[0].target)], 0.0
    by_logarithms = takes_logarithms(splitter.criterion)
    splitter.n_sums, splitter.total, bins.total[WEIGHT] = first.size, 0.0, weight
    for part in range(first.size):
        centre, amount = 0.0 if by_logarithms else first[part], 0.0
        for position in range(rows.size):
            row = rows[position]
            amount += row.weight * (vectors[np.uint64(row.target), part] - centre)
        bins.centres[SUMS + part], bins.total[SUMS + part], mean = centre, amount, amount / weight
        for position in range(rows.size):
            value = vectors[np.uint64(rows[position].target), part] - centre
            if not by_logarithms:
                risk += rows[position].weight * (value - mean) * (value - mean)
            elif value > 0:
                risk += rows[position].weight * value * math.log(value / mean)
    return risk


@helper
def scan_vectors(
    splitter: Record,
    head: Array,
    body: Array,
    first: int,
    last: int,
    rows: Array,
    bins: Bins,
    vectors: Array,
) -> int:
    """Scan a sorted column for several outputs; return the best split's position, or -1."""
    left, best = bins.left, -1
    for slot in range(left.size):
        left[slot] = 0.0
    for position in range(-head.size, last):
        row = rows[row_of(head[position] if position < 0 else body[position])]
        left[WEIGHT] += row.weight
        add_vector(left, row, vectors, bins.centres)
        if (
            position >= max(first, 0)
            and rank_of(body[position]) != rank_of(body[position + 1])
            and offer_classes(splitter, left, bins.total, bins.xlogx)
        ):
            best = position
    return best

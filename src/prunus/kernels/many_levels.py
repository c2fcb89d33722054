"""Columns with many levels, among which some set fits any target by luck.

Before the search, each level's mean is pulled towards the node's by as much as luck accounts for
(a one-way random-effects model). The gain found on the pulled means is the one that other rows
can be expected to show. Only tallies are read, so both growers can do it.
"""

import math

from prunus.kernels.compile import helper, inlined
from prunus.kernels.records import COUNT, ENTROPY, GINI, SUMS, WEIGHT, Bins, Record


@inlined
def _node_mean(search: Record, bins: Bins, slot: int) -> float:
    return (bins.total[slot] if search.n_classes else search.total) / search.weight


@inlined
def _describe_target(search: Record, bins: Bins) -> tuple[float, float, float]:
    """The variance of one row's target, the dimensions that it has, and its excess kurtosis."""
    if not search.n_classes:
        if search.criterion == GINI or search.criterion == ENTROPY:
            rate = search.total / search.weight
            return search.variance, 1.0, 1 / (rate * (1 - rate)) - 6
        return search.variance, 1.0, search.kurtosis
    squares = cubes = 0.0
    for slot in range(SUMS, SUMS + search.n_sums):
        share = _node_mean(search, bins, slot)
        squares, cubes = squares + share * share, cubes + share * share * share
    variance = 1 - squares
    dimensions = variance * variance / (squares - 2 * cubes + squares * squares)
    fourth_moment = variance * variance + 4 * (cubes - squares * squares)
    return variance, dimensions, fourth_moment / (variance * variance) - 1 - 2 / dimensions


@inlined
def _share_explained(search: Record, bins: Bins, n_bins: int, rows_a_draw: float) -> float:
    """The share of the target's variance that lies between the levels; 0 without evidence."""
    variance, dimensions, kurtosis = _describe_target(search, bins)
    n_levels = between = reciprocals = squared_draws = 0.0
    for index in range(n_bins):
        tally = bins.tallies[index]
        if tally[COUNT] > 0:  # a level may hold nothing but a teacher's rows
            draws = tally[COUNT] / rows_a_draw
            n_levels += 1
            reciprocals += 1 / tally[COUNT]
            squared_draws += draws * draws
            for slot in range(SUMS, SUMS + search.n_sums):
                between += (
                    draws * (tally[slot] / tally[WEIGHT] - _node_mean(search, bins, slot)) ** 2
                )

    # By luck alone `between / variance` is `freedom`, give or take `luck`.
    n_draws, freedom = search.n_rows / rows_a_draw, n_levels - 1
    unevenness = rows_a_draw * max(reciprocals - n_levels * n_levels / search.n_rows, 0.0)
    luck = math.sqrt(2 * freedom / dimensions + max(kurtosis, 0.0) * unevenness)
    room = n_draws - squared_draws / n_draws - freedom
    if not (room > 1e-6 and variance > 0):
        return 0.0
    excess = min(between / variance - freedom, room)
    return excess / room if excess > search.evidence * luck else 0.0


@helper
def discount_luck(search: Record, bins: Bins, n_bins: int, rows_a_draw: float) -> bool:
    """Pull the tallies' sums together. False if luck accounts for all of their differences."""
    explained = _share_explained(search, bins, n_bins, rows_a_draw)
    if not explained > 1e-12:
        return False
    if explained > 1 - 1e-9:
        return True
    pulls, unexplained = bins.keys, (1 - explained) * rows_a_draw
    for index in range(n_bins):
        pulls[index] = unexplained / (unexplained + explained * bins.tallies[index, COUNT])
    for slot in range(SUMS, SUMS + search.n_sums):
        pulled_sum = pulled_weight = 0.0
        for index in range(n_bins):
            pulled_sum += pulls[index] * bins.tallies[index, slot]
            pulled_weight += pulls[index] * bins.tallies[index, WEIGHT]
        centre = pulled_sum / pulled_weight  # the one that leaves the node's total as it was
        for index in range(n_bins):
            tally = bins.tallies[index]
            tally[slot] += pulls[index] * (centre * tally[WEIGHT] - tally[slot])
    return True

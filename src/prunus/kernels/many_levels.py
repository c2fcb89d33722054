"""Columns with many levels, among which some set fits any target by luck.

Before the search, each level's mean is pulled towards the node's by as much as luck accounts for
(a one-way random-effects model). The gain found on the pulled means is the one that other rows
can be expected to show. Only tallies are read, so both growers can do it.
"""

import math

from prunus.kernels.compile import helper, inlined
from prunus.kernels.records import COUNT, ENTROPY, GINI, SUMS, WEIGHT, Bins, Record


@inlined
def _node_mean(splitter: Record, bins: Bins, slot: int) -> float:
    return (bins.total[slot] if splitter.class_slots else splitter.total) / splitter.weight


@inlined
def _describe_target(splitter: Record, bins: Bins) -> tuple[float, float, float]:
    """The variance of one row's target, the dimensions that it has, and its excess kurtosis."""
    if splitter.has_vectors:  # at worst, all the outputs move as one
        return splitter.variance, 1.0, splitter.kurtosis
    if not splitter.class_slots:
        if splitter.criterion == GINI or splitter.criterion == ENTROPY:
            rate = splitter.total / splitter.weight
            return splitter.variance, 1.0, 1 / (rate * (1 - rate)) - 6
        return splitter.variance, 1.0, splitter.kurtosis
    squares = cubes = 0.0
    for slot in range(SUMS, SUMS + splitter.n_sums):
        share = _node_mean(splitter, bins, slot)
        squares, cubes = squares + share * share, cubes + share * share * share
    variance = 1 - squares
    dimensions = variance * variance / (squares - 2 * cubes + squares * squares)
    fourth_moment = variance * variance + 4 * (cubes - squares * squares)
    return variance, dimensions, fourth_moment / (variance * variance) - 1 - 2 / dimensions


@inlined
def _share_explained(splitter: Record, bins: Bins, n_bins: int, design_effect: float) -> float:
    """The share of the target's variance that lies between the levels; 0 without evidence."""
    variance, dimensions, kurtosis = _describe_target(splitter, bins)
    n_levels = between = reciprocals = squared_draws = 0.0
    for index in range(n_bins):
        tally = bins.tallies[index]
        if tally[COUNT] > 0:  # a level may hold nothing but synthetic rows
            draws = tally[COUNT] / design_effect
            n_levels += 1
            reciprocals += 1 / tally[COUNT]
            squared_draws += draws * draws
            for slot in range(SUMS, SUMS + splitter.n_sums):
                between += (
                    draws * (tally[slot] / tally[WEIGHT] - _node_mean(splitter, bins, slot)) ** 2
                )

    # By luck alone `between / variance` is `freedom`, give or take `luck`.
    n_draws, freedom = splitter.n_rows / design_effect, n_levels - 1
    unevenness = design_effect * max(reciprocals - n_levels * n_levels / splitter.n_rows, 0.0)
    luck = math.sqrt(2 * freedom / dimensions + max(kurtosis, 0.0) * unevenness)
    room = n_draws - squared_draws / n_draws - freedom
    if not (room > 1e-6 and variance > 0):
        return 0.0
    excess = min(between / variance - freedom, room)
    return excess / room if excess > splitter.evidence * luck else 0.0


@helper
def discount_luck(splitter: Record, bins: Bins, n_bins: int, design_effect: float) -> bool:
    """Pull the tallies' sums together. False if luck accounts for all of their differences."""
    explained = _share_explained(splitter, bins, n_bins, design_effect)
    if not explained > 1e-12:
        return False
    if explained > 1 - 1e-9:
        return True
    pulls, unexplained = bins.keys, (1 - explained) * design_effect
    for index in range(n_bins):
        pulls[index] = unexplained / (unexplained + explained * bins.tallies[index, COUNT])
    for slot in range(SUMS, SUMS + splitter.n_sums):
        pulled_sum = pulled_weight = 0.0
        for index in range(n_bins):
            pulled_sum += pulls[index] * bins.tallies[index, slot]
            pulled_weight += pulls[index] * bins.tallies[index, WEIGHT]
        centre = pulled_sum / pulled_weight  # the one that leaves the node's total as it was
        for index in range(n_bins):
            tally = bins.tallies[index]
            tally[slot] += pulls[index] * (centre * tally[WEIGHT] - tally[slot])
    return True

"""Columns with many levels, among which some set fits any target by chance.

Before the search, each level's mean is shrunk towards the node's by as much as chance accounts for
(a one-way random-effects model). The gain found on the shrunken means is the one that other rows
can be expected to show. Only tallies are read, so both growers can do it.
"""

import math

from prunus.kernels.compile import helper, inlined
from prunus.kernels.records import COUNT, ENTROPY, GINI, POISSON, SUMS, WEIGHT, Bins, Record


@inlined
def _node_mean(splitter: Record, bins: Bins, slot: int) -> float:
    return (bins.total[slot] if splitter.class_slots else splitter.total) / splitter.weight


@inlined
def _describe_target(splitter: Record, bins: Bins) -> tuple[float, float, float]:
    """Return the variance of one row's target, its effective dimensions and excess kurtosis."""
    if splitter.has_vectors:  # at worst, all the outputs move as one
        return splitter.variance, 1.0, splitter.kurtosis
    if not splitter.class_slots:
        if splitter.criterion == GINI or splitter.criterion == ENTROPY:
            rate = splitter.total / splitter.weight
            return splitter.variance, 1.0, 1 / (rate * (1 - rate)) - 6
        if splitter.criterion == POISSON:  # the rarer the events in a node, the longer their tail
            rate = splitter.total / splitter.weight
            return splitter.variance, 1.0, max(splitter.variance / rate**2, splitter.kurtosis)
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
    """Return the share of the target's variance that lies between the levels; 0 without evidence.

    It is a chi-square test, in which a level counts for less if one row could decide its mean.
    """
    variance, dimensions, kurtosis = _describe_target(splitter, bins)
    kurtosis, n_draws = max(kurtosis, 0.0), splitter.n_rows / design_effect
    if not variance > 0:
        return 0.0
    between = expected = room = says = squared_says = unevenness = 0.0
    for index in range(n_bins):
        tally = bins.tallies[index]
        if tally[COUNT] > 0:  # a level may hold nothing but synthetic rows
            draws = tally[COUNT] / design_effect
            say, others = 1 / (1 + kurtosis / (2 * draws)), 1 - draws / n_draws
            for slot in range(SUMS, SUMS + splitter.n_sums):
                # Divide by rows, and not by weight: a level of little weight may have any rate.
                surplus = tally[slot] - tally[WEIGHT] * _node_mean(splitter, bins, slot)
                offset = surplus / tally[COUNT] * splitter.n_rows / splitter.weight
                between += say * draws * offset * offset / variance
            expected += say * others
            room += say * others * (draws - 1)
            says += say
            squared_says += say * say * others
            unevenness += say * say / draws
    if not (room > 1e-6 and expected > 0):
        return 0.0

    # By chance alone `between` is `expected`. Its cube root is near normal (Wilson and Hilferty).
    noise = 2 * squared_says / dimensions + kurtosis * max(unevenness - says * says / n_draws, 0.0)
    spread, excess = math.sqrt(noise) / (3 * expected), min(between - expected, room)
    if 1 + excess / expected <= (1 - spread * spread + splitter.evidence * spread) ** 3:
        return 0.0
    return excess / room


@helper
def discount_luck(splitter: Record, bins: Bins, n_bins: int, design_effect: float) -> bool:
    """Shrink the levels' sums together, or return False if chance explains their differences."""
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

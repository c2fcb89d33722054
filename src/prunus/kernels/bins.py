"""Searching a column that is summed by value: categories, few numbers, or a cluster's histogram."""

import numpy as np

from prunus.arrays import Array
from prunus.kernels.compile import helper, inlined
from prunus.kernels.criteria import is_heavier, offer_classes, offer_sum
from prunus.kernels.records import (
    BLANK,
    COUNT,
    HEAVIER,
    LEFT,
    RIGHT,
    SUMS,
    WEIGHT,
    Bins,
    Record,
)

MAX_LEVELS_IN_FULL = 10  # up to here all subsets are tried, where ordering is not exact
MAX_ORDERINGS = 8


@inlined
def _offer_left(search: Record, bins: Bins) -> bool:
    left, table = bins.left, bins.xlogx[: 0 if search.discounted else bins.xlogx.size]
    if min(left[COUNT], search.n_rows - left[COUNT]) < search.min_leaf:
        return False
    if search.n_classes:
        return offer_classes(search, left, bins.total, table)
    weight, total = left[WEIGHT], left[SUMS]
    excess = total - weight * (search.total / search.weight)
    if excess * excess < search.floor * search.screen * weight * (search.weight - weight):
        return False
    return offer_sum(search, weight, total, table)


@inlined
def _move(search: Record, bins: Bins, index: int, sign: float) -> None:
    for slot in range(SUMS + search.n_sums):
        bins.left[slot] += sign * bins.tallies[index, slot]


@inlined
def _clear_left(search: Record, bins: Bins) -> None:
    for slot in range(SUMS + search.n_sums):
        bins.left[slot] = 0.0


@helper
def _scan_order(search: Record, bins: Bins, n_bins: int, first: int) -> int:
    """Offer each prefix of `bins.order` that ends at `first` or later; return the best, or -1."""
    _clear_left(search, bins)
    best = -1
    for position in range(n_bins - 1):
        _move(search, bins, bins.order[position], 1.0)
        if position >= first and _offer_left(search, bins):
            best = position
    return best


@helper
def search_thresholds(search: Record, bins: Bins, n_bins: int) -> None:
    """Try every threshold, with blanks on the right and then on the left."""
    has_blanks = bins.ranks[n_bins - 1] == BLANK
    for shift in range(1 + has_blanks):
        for position in range(shift, n_bins):
            bins.order[position] = position - shift
        if shift:
            bins.order[0] = n_bins - 1
        best = _scan_order(search, bins, n_bins, shift)
        if best >= 0:
            search.rank = bins.ranks[bins.order[best]]
            search.blanks = (LEFT if shift else RIGHT) if has_blanks else HEAVIER


@helper
def order_by_keys(bins: Bins, n_bins: int) -> None:
    """Sort the bins by key, equal keys by index (a Shell sort: kernels cannot allocate)."""
    order, keys = bins.order, bins.keys
    for position in range(n_bins):
        order[position] = position
    gap = n_bins
    while gap > 1:
        gap = gap // 3 + 1 if gap > 8 else 1
        for position in range(gap, n_bins):
            moving, hole = order[position], position
            while hole >= gap:
                other = order[hole - gap]
                if keys[other] < keys[moving] or (keys[other] == keys[moving] and other < moving):
                    break
                order[hole] = other
                hole -= gap
            order[hole] = moving


@inlined
def _send(search: Record, bins: Bins, index: int, left: bool) -> None:
    if bins.ranks[index] == BLANK:
        search.blanks = LEFT if left else RIGHT
    else:
        bins.level_left[bins.ranks[index]] = left


@helper
def keep_prefix(search: Record, bins: Bins, n_bins: int, last_left: int) -> None:
    """Record that the levels up to `last_left` of `bins.order` go left."""
    search.blanks = HEAVIER
    for position in range(n_bins):
        _send(search, bins, bins.order[position], position <= last_left)


@inlined
def _try_all_subsets(search: Record, bins: Bins, n_bins: int) -> None:
    # In Gray code order each subset differs from the last by one level.
    _clear_left(search, bins)
    subset = best = 0
    for step in range(1, 1 << (n_bins - 1)):
        changed = 0
        while not (step >> changed) & 1:
            changed += 1
        subset ^= 1 << changed
        _move(search, bins, changed, 1.0 if (subset >> changed) & 1 else -1.0)
        if _offer_left(search, bins):
            best = subset
    if best:
        search.blanks = HEAVIER
        for index in range(n_bins):
            _send(search, bins, index, (best >> index) & 1 == 1)


@inlined
def _heaviest_slot(search: Record, tally: Array, after: int) -> int:
    """The heaviest class that ranks behind slot `after` (-1: of all); ties go by position."""
    heaviest = -1
    for slot in range(SUMS, SUMS + search.n_sums):
        behind = (
            after < 0
            or is_heavier(tally[after], tally[slot])
            or (slot > after and not is_heavier(tally[slot], tally[after]))
        )
        if behind and (heaviest < 0 or is_heavier(tally[slot], tally[heaviest])):
            heaviest = slot
    return heaviest


@helper
def search_levels(search: Record, bins: Bins, n_bins: int) -> None:
    """Find the best set of levels. A blank is one more level.

    Ordering by mean is exact for a number or two classes. With more classes and many levels,
    the orderings are by the share of each heavy class, and by each level's commonest class.
    """
    many_classes = search.n_sums > 2
    if many_classes and n_bins <= MAX_LEVELS_IN_FULL:
        _try_all_subsets(search, bins, n_bins)
        return
    n_shares = min(search.n_sums, MAX_ORDERINGS) if many_classes else 1
    slot = SUMS + search.n_sums - 1
    for ordering in range(n_shares + many_classes):
        if many_classes and ordering < n_shares:
            slot = _heaviest_slot(search, bins.total, slot if ordering else -1)
        for index in range(n_bins):
            tally = bins.tallies[index]
            if ordering < n_shares:
                bins.keys[index] = tally[slot] / tally[WEIGHT]
            else:
                bins.keys[index] = _heaviest_slot(search, tally, -1)
        order_by_keys(bins, n_bins)
        best = _scan_order(search, bins, n_bins, np.int64(0))
        if best >= 0:
            keep_prefix(search, bins, n_bins, best)

"""Searching a column that is summed by value: categories, few numbers, or a cluster's histogram."""

import numpy as np

from prunus.common.arrays import Array
from prunus.kernels.compile import helper, inlined
from prunus.kernels.criteria import is_heavier, offer_classes, offer_sum
from prunus.kernels.records import (
    BLANK,
    COUNT,
    HEAVIER,
    LEFT,
    OTHER,
    RIGHT,
    SUMS,
    WEIGHT,
    Bins,
    Record,
)

MAX_LEVELS_IN_FULL = 10  # up to here all subsets are tried, where ordering is not exact
MAX_ORDERINGS = 8


@inlined
def _offer_left(splitter: Record, bins: Bins) -> bool:
    left, table = bins.left, bins.xlogx[: 0 if splitter.discounted else bins.xlogx.size]
    if min(left[COUNT], splitter.n_rows - left[COUNT]) < splitter.min_leaf:
        return False
    if splitter.class_slots:
        return offer_classes(splitter, left, bins.total, table)
    weight, total = left[WEIGHT], left[SUMS]
    excess = total - weight * (splitter.total / splitter.weight)
    if excess * excess < splitter.floor * splitter.screen * weight * (splitter.weight - weight):
        return False
    return offer_sum(splitter, weight, total, table)


@inlined
def _move(splitter: Record, bins: Bins, index: int, sign: float) -> None:
    for slot in range(SUMS + splitter.n_sums):
        bins.left[slot] += sign * bins.tallies[index, slot]


@inlined
def _clear_left(splitter: Record, bins: Bins) -> None:
    for slot in range(SUMS + splitter.n_sums):
        bins.left[slot] = 0.0


@helper
def _scan_order(splitter: Record, bins: Bins, n_bins: int, first: int) -> int:
    """Offer each prefix of `bins.order` that ends at `first` or later; return the best, or -1."""
    _clear_left(splitter, bins)
    best = -1
    for position in range(n_bins - 1):
        _move(splitter, bins, bins.order[position], 1.0)
        if position >= first and _offer_left(splitter, bins):
            best = position
    return best


@helper
def search_thresholds(splitter: Record, bins: Bins, n_bins: int) -> None:
    """Try every threshold, with blanks on the right and then on the left."""
    has_blanks = bins.ranks[n_bins - 1] == BLANK
    for shift in range(1 + has_blanks):
        for position in range(shift, n_bins):
            bins.order[position] = position - shift
        if shift:
            bins.order[0] = n_bins - 1
        best = _scan_order(splitter, bins, n_bins, shift)
        if best >= 0:
            splitter.rank = bins.ranks[bins.order[best]]
            splitter.blanks = (LEFT if shift else RIGHT) if has_blanks else HEAVIER


@helper
def order_by_keys(bins: Bins, n_bins: int) -> None:
    """Sort the bins by key, equal keys by index."""
    for position in range(n_bins):
        bins.order[position] = position
    sort_by_keys(bins.order, bins.keys, n_bins)


@helper
def sort_by_keys(order: Array, keys: Array, n_bins: int) -> None:
    """Sort the first indices of `order` by their keys (a Shell sort: kernels cannot allocate)."""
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
def _send(splitter: Record, bins: Bins, index: int, left: bool) -> None:
    if bins.ranks[index] == BLANK:
        splitter.blanks = LEFT if left else RIGHT
    else:
        bins.level_left[bins.ranks[index]] = left


@helper
def keep_prefix(splitter: Record, bins: Bins, n_bins: int, last_left: int) -> None:
    """Record that the levels up to `last_left` of `bins.order` go left."""
    splitter.blanks = HEAVIER
    for position in range(n_bins):
        _send(splitter, bins, bins.order[position], position <= last_left)


@inlined
def _try_all_subsets(splitter: Record, bins: Bins, n_bins: int) -> None:
    # In Gray code order each subset differs from the last by one level.
    _clear_left(splitter, bins)
    subset = best = 0
    for step in range(1, 1 << (n_bins - 1)):
        changed = 0
        while not (step >> changed) & 1:
            changed += 1
        subset ^= 1 << changed
        _move(splitter, bins, changed, 1.0 if (subset >> changed) & 1 else -1.0)
        if _offer_left(splitter, bins):
            best = subset
    if best:
        splitter.blanks = HEAVIER
        for index in range(n_bins):
            _send(splitter, bins, index, (best >> index) & 1 == 1)


@inlined
def _heaviest_slot(splitter: Record, tally: Array, after: int) -> int:
    """Return the slot of the next heaviest class behind `after`, or the heaviest if that is -1.

    Classes of equal weight rank by position.
    """
    heaviest = -1
    for slot in range(SUMS, SUMS + splitter.n_sums):
        behind = (
            after < 0
            or is_heavier(tally[after], tally[slot])
            or (slot > after and not is_heavier(tally[slot], tally[after]))
        )
        if behind and (heaviest < 0 or is_heavier(tally[slot], tally[heaviest])):
            heaviest = slot
    return heaviest


@inlined
def _search_sets(splitter: Record, bins: Bins, n_bins: int) -> None:
    """Find the best set of bins.

    Ordering by mean is exact for a number or two classes. With more classes and many levels,
    the orderings are by the share of each heavy class, and by each level's commonest class.
    With several outputs they are by each output.
    """
    many_classes = splitter.n_sums > 2 or splitter.has_vectors
    if many_classes and n_bins <= MAX_LEVELS_IN_FULL:
        _try_all_subsets(splitter, bins, n_bins)
        return
    n_shares = min(splitter.n_sums, MAX_ORDERINGS) if many_classes else 1
    slot = SUMS + splitter.n_sums - 1
    for ordering in range(n_shares + (many_classes and not splitter.has_vectors)):
        if splitter.has_vectors:
            slot = SUMS + ordering
        elif many_classes and ordering < n_shares:
            slot = _heaviest_slot(splitter, bins.total, slot if ordering else -1)
        for index in range(n_bins):
            tally = bins.tallies[index]
            if ordering < n_shares:
                bins.keys[index] = tally[slot] / tally[WEIGHT]
            else:
                bins.keys[index] = _heaviest_slot(splitter, tally, -1)
        order_by_keys(bins, n_bins)
        best = _scan_order(splitter, bins, n_bins, np.int64(0))
        if best >= 0:
            keep_prefix(splitter, bins, n_bins, best)


@inlined
def _absorb_pool(splitter: Record, bins: Bins, n_bins: int) -> int:
    """Add too small a pool of rare levels to the heaviest bin, and return that bin's rank."""
    if bins.ranks[0] != OTHER or bins.tallies[0, COUNT] >= splitter.least_pool:
        return OTHER
    host = 1
    for index in range(2, n_bins):
        if is_heavier(bins.tallies[index, WEIGHT], bins.tallies[host, WEIGHT]):
            host = index
    rank = bins.ranks[host]
    for slot in range(SUMS + splitter.n_sums):
        bins.tallies[host, slot] += bins.tallies[0, slot]
        bins.tallies[0, slot] = bins.tallies[n_bins - 1, slot]
    bins.ranks[0] = bins.ranks[n_bins - 1]
    return rank


@helper
def search_levels(splitter: Record, bins: Bins, n_bins: int) -> None:
    """Find the best set of levels. A blank is one more level, and so are the rare ones together."""
    host = _absorb_pool(splitter, bins, n_bins)
    _search_sets(splitter, bins, n_bins - (host != OTHER))
    if host != OTHER and splitter.column == splitter.current:
        bins.level_left[OTHER] = splitter.blanks == LEFT if host == BLANK else bins.level_left[host]

"""The best split of one node, over all its sorted columns."""

import math

import numpy as np

from prunus.common.arrays import Array
from prunus.kernels.bins import search_levels, search_thresholds
from prunus.kernels.compile import inlined
from prunus.kernels.criteria import begin_column, begin_node, squared_gain
from prunus.kernels.exact.medians import scan_medians, search_level_medians
from prunus.kernels.exact.scans import (
    allowed_splits,
    drawn_cut,
    promising_splits,
    scan_classes,
    scan_sums,
)
from prunus.kernels.exact.screening import may_win, set_steps
from prunus.kernels.exact.sparse import Sparse, add_zeros, first_run
from prunus.kernels.exact.tallies import set_dispersion, tally_node, tally_values, target_variance
from prunus.kernels.exact.vectors import scan_vectors, tally_vectors
from prunus.kernels.many_levels import discount_luck
from prunus.kernels.records import (
    BLANK,
    ENTROPY,
    HEAVIER,
    LEFT,
    POISSON,
    RIGHT,
    SQUARED_ERROR,
    SUMS,
    Bins,
    Record,
    Scratch,
    rank_of,
)

_TINY = 12  # rows
_FEW_SPLITS = 48


@inlined
def is_constant(entries: Array) -> bool:
    return rank_of(entries[0]) == rank_of(entries[entries.size - 1])


@inlined
def _random_fraction(seed: int, node: Record, column: int) -> float:
    """Draw from [0, 1) by SplitMix64 of the node and column, so the order of work cannot matter."""
    bits = seed + np.uint64((np.int64(node.start) << 32) + node.end) * np.uint64(0x9E3779B97F4A7C15)
    bits += np.uint64(column) * np.uint64(0xD1B54A32D192ED03)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(bits >> np.uint64(11)) / 2.0**53


@inlined
def _count_values(entries: Array) -> int:
    count = 1
    for position in range(entries.size - 1):
        count += rank_of(entries[position]) != rank_of(entries[position + 1])
    return count


@inlined
def _highest_gain(splitter: Record, rows: Array) -> float:
    """Return an upper bound on any column's gain, so that a search can stop on reaching it.

    No column can beat a split on the target itself, and in a tiny node one soon equals it.
    """
    if splitter.criterion != SQUARED_ERROR or splitter.has_vectors or rows.size > _TINY:
        return splitter.risk
    highest = 0.0
    for pivot in range(rows.size):
        weight = total = 0.0
        for other in range(rows.size):
            below = rows[other].weight * (rows[other].target < rows[pivot].target)
            weight += below
            total += below * (rows[other].target - splitter.centre)
        if weight > 0:
            highest = max(highest, squared_gain(splitter, weight, total))
    return highest


@inlined
def _scan_column(
    splitter: Record,
    entries: Array,
    rows: Array,
    bins: Bins,
    scratch: Scratch,
    running: Array | None,
    vectors: Array | None,
) -> None:
    """Scan a column with its blanks on the right, where they sort, and then on the left."""
    n_known = entries.size
    while rank_of(entries[n_known - 1]) == BLANK:
        n_known -= 1
    has_blanks = n_known < entries.size
    for blanks_left in range(1 + has_blanks):
        divide = n_known if blanks_left else entries.size
        head, body = entries[divide:], entries[:divide]
        first, last = allowed_splits(splitter, head, body)
        if splitter.random_cuts:
            first, last = drawn_cut(splitter.draw, body, first, last)
        if not may_win(splitter, head, body, first, last, scratch):
            continue
        if running is not None:
            best = scan_medians(splitter, head, body, first, last, rows, scratch, running)
        elif vectors is not None:
            best = scan_vectors(splitter, head, body, first, last, rows, bins, vectors)
        elif splitter.class_slots:
            if splitter.criterion == ENTROPY and last - first > _FEW_SPLITS:
                first, last = promising_splits(splitter, head, body, first, last, rows, bins)
                if not last:
                    continue
            best = scan_classes(splitter, head, body, first, last, rows, bins, scratch)
        else:
            best = scan_sums(splitter, head, body, first, last, rows, bins.xlogx)
        if best >= 0:
            splitter.rank = rank_of(body[best])
            splitter.blanks = (LEFT if blanks_left else RIGHT) if has_blanks else HEAVIER


@inlined
def _shows_signal(splitter: Record, column: Record, rows: Array, bins: Bins, n_bins: int) -> bool:
    if math.isnan(splitter.variance):
        splitter.variance = target_variance(splitter, rows)
    return discount_luck(splitter, bins, n_bins, column.design_effect)


@inlined
def _begin(
    splitter: Record, node: Record, rows: Array, bins: Bins, scratch: Scratch, vectors: Array | None
) -> None:
    """Work out what all of a node's columns need."""
    if vectors is not None:
        tally_vectors(splitter, node.weight, rows, vectors, bins)
        begin_node(splitter, node)
        splitter.variance = node.risk / node.weight
        return
    tally_node(splitter, node, rows, bins.total, scratch.slots)
    if splitter.class_slots:  # from here down, number the classes as the packed tally does
        for position in range(rows.size):
            rows[position].target = scratch.slots[int(rows[position].target)] - SUMS
    begin_node(splitter, node)
    set_steps(splitter, rows, scratch.notes[node.start :])
    splitter.variance = math.nan
    if splitter.criterion == POISSON and splitter.fair:
        set_dispersion(splitter, rows)


@inlined
def search_node(
    splitter: Record,
    node: Record,
    table: Array,
    columns: Array,
    rows: Array,
    bins: Bins,
    scratch: Scratch,
    running: Array | None,
    vectors: Array | None,
) -> None:
    """Leave the node's best split in `splitter`."""
    own_rows = rows[node.start : node.end]
    _begin(splitter, node, own_rows, bins, scratch, vectors)
    ceiling = _highest_gain(splitter, own_rows)
    wanted = unseen = 0
    if splitter.max_columns < columns.size:
        wanted = splitter.max_columns
        for index in range(columns.size):
            unseen += not is_constant(table[index, node.start : node.end])

    for index in range(columns.size):
        entries, column = table[index, node.start : node.end], columns[index]
        if is_constant(entries):
            continue
        if unseen:
            drawn = _random_fraction(splitter.seed, node, index) * unseen < wanted
            unseen -= 1
            wanted -= drawn
            if not drawn:
                continue

        if column.tallied:
            n_bins = tally_values(splitter, entries, rows, bins, vectors)
            begin_column(splitter, index, column, n_bins)
            if column.many_levels and not _shows_signal(splitter, column, own_rows, bins, n_bins):
                continue
            if not column.categorical:
                search_thresholds(splitter, bins, n_bins)
            elif running is not None:
                search_level_medians(splitter, entries, rows, bins, n_bins, scratch, running)
            else:
                search_levels(splitter, bins, n_bins)
        else:
            n_values = _count_values(entries) if splitter.fair and column.tied else entries.size
            begin_column(splitter, index, column, n_values)
            splitter.draw = _random_fraction(splitter.seed, node, columns.size + index)
            _scan_column(splitter, entries, rows, bins, scratch, running, vectors)
        if splitter.score + splitter.tolerance >= ceiling:
            break


@inlined
def search_sparse_node(
    splitter: Record,
    node: Record,
    cells: Array,
    columns: Array,
    rows: Array,
    bins: Bins,
    scratch: Scratch,
    sparse: Sparse,
) -> None:
    """Leave the best split in `splitter`, for a node whose `cells` are those that are not 0."""
    _begin(splitter, node, rows[node.start : node.end], bins, scratch, None)
    while cells.size:
        entries = cells[: first_run(cells, sparse)]
        index, cells = np.int64(sparse.owners[rank_of(cells[0])]), cells[entries.size :]
        n_bins = tally_values(splitter, entries, rows, bins, None)
        if entries.size < node.end - node.start:
            add_zeros(splitter, bins, n_bins, sparse.zero_ranks[index])
            n_bins += 1
        if n_bins > 1:
            begin_column(splitter, index, columns[index], n_bins)
            search_thresholds(splitter, bins, n_bins)

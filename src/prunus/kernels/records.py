"""The memory layouts that the kernels share."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from prunus.common.arrays import Array
from prunus.kernels.compile import inlined

Record: TypeAlias = Any  # one element of a structured array; compiled code holds it by reference

GINI, ENTROPY, ERROR, SQUARED_ERROR, POISSON, ABSOLUTE_ERROR = range(6)
CRITERIA = {
    "gini": GINI,
    "entropy": ENTROPY,
    "error": ERROR,
    "squared_error": SQUARED_ERROR,
    "poisson": POISSON,
    "absolute_error": ABSOLUTE_ERROR,
}


@inlined
def counts_classes(criterion: int) -> bool:
    return criterion == GINI or criterion == ENTROPY or criterion == ERROR


@inlined
def takes_logarithms(criterion: int) -> bool:
    return criterion == ENTROPY or criterion == POISSON


# An entry is one cell of a sorted column: the value's rank above, the row's index below.
BLANK = 2**31 - 1  # the rank of a blank, so blanks sort last
OTHER = 0  # the rank of a category's rare levels, taken together; level i has rank i + 1


@inlined
def rank_of(entry: int) -> int:
    return entry >> 32


@inlined
def row_of(entry: int) -> Any:
    return np.uint32(entry)  # unsigned, so that indexing skips the test for negatives


# A tally is a vector of additive statistics: rows, weight, then the weighted sum of the target
# (two classes, or a number) or the weight of each class (more classes).
COUNT, WEIGHT, SUMS = 0, 1, 2


@inlined
def slot_of(row: Record) -> Any:
    """Return the position of a row's class in a tally."""
    return np.uint64(np.int64(row.target) + SUMS)


RIGHT, LEFT, HEAVIER = 0, 1, 2  # where blanks go


def _record(**fields: str) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)


ROW = _record(target="f8", weight="f8")

COLUMN = _record(
    categorical="?",
    tallied="?",  # few values: sum each value's rows first, then search the sums
    tied="?",  # some value repeats
    direction="i1",  # the monotone constraint
    least_pool="i1",  # the rows that its rare levels need in a node, to go their own way
    many_levels="?",  # its levels' means are shrunk, to remove selection bias
    design_effect="f8",  # how many rows of a level are worth one independent row
)

NODE = _record(
    weight="f8",
    real_weight="f8",  # without synthetic rows
    value="f8",  # the mean or median of the target
    risk="f8",  # weight times impurity
    gain="f8",  # of its split, as far as other rows can be expected to show it
    score="f8",  # that gain less the column's handicap: what the columns compete on
    lower="f8",  # the bounds that monotone constraints put on values below this node
    upper="f8",
    start="i4",  # its range of every sorted column
    end="i4",
    n_rows="i4",
    depth="i4",
    column="i4",  # -1 in a leaf
    low_row="i4",  # the rows on either side of the threshold; no high row if only blanks go right
    high_row="i4",
    n_levels="i4",  # how many levels its split lists
    blank_left="?",
    others_left="?",
    splittable="?",
)

# The limits of a tree, and the state of the search for a node's best split.
SPLITTER = _record(
    # Fixed for a tree.
    criterion="i8",
    class_slots="i8",  # 0 where a tally has one sum: of a number, or of two classes as 0 and 1
    has_vectors="?",  # a row's target is its place among vectors; see `exact.vectors`
    zero_rates="?",  # whether a Poisson split may leave a side without events
    n_real="i8",  # later rows are synthetic, and no limit counts them
    n_weighed="i8",  # up to here they share the weight of the real rows
    max_depth="i8",
    min_split="i8",
    min_leaf="i8",
    min_leaf_weight="f8",
    min_gain="f8",
    max_columns="i8",
    seed="u8",
    fair="?",
    random_cuts="?",
    screened="?",  # see `prunus.kernels.exact.screening`
    evidence="f8",  # standard deviations by which many levels must differ more than by chance
    kurtosis="f8",  # of a numeric target, in excess of a normal one's
    # Fixed for a node.
    n_rows="f8",
    start="i8",
    real_end="i8",  # the node's real rows come first, and end here
    weight="f8",
    centre="f8",  # subtracted from the target, so that a large offset costs no precision
    total="f8",
    risk="f8",
    variance="f8",  # of the target, for a number or two classes; NaN until a column needs it
    lower="f8",
    upper="f8",
    n_sums="i8",
    tolerance="f8",
    luck="f8",  # the gain that one degree of freedom gives on noise
    screen="f8",
    stride="f8",  # turns the root of a gain into the unit of its rows' steps; 0 if it has none
    # Fixed for a column.
    current="i8",
    direction="i8",
    least_pool="i8",
    handicap="f8",
    draw="f8",  # from 0 to 1: which of its cuts is tried, if those are random
    discounted="?",  # its sums have been shrunk, and are no longer whole numbers
    # The best split so far.
    floor="f8",  # the gain that a split of the current column must exceed
    score="f8",
    gain="f8",
    column="i8",
    rank="i8",  # the highest rank that goes left
    blanks="i8",
)


class Bins(NamedTuple):
    """One column of one node, summed by value, and room to search it."""

    tallies: Array
    ranks: Array
    order: Array
    keys: Array
    left: Array  # the running tally of a scan
    total: Array  # the node's tally
    level_left: Array  # by level: its side in the best split so far
    centres: Array  # by place in a tally: what is taken off a vector's part before it is added
    xlogx: Array  # n log n for whole n; empty if weights or targets are fractional

    @classmethod
    def allocate(cls, n_bins: int, class_slots: int, xlogx: Array) -> "Bins":
        width = SUMS + max(class_slots, 1)
        return cls(
            tallies=np.empty((n_bins, width)),
            ranks=np.empty(n_bins, np.int64),
            order=np.empty(n_bins, np.int64),
            keys=np.empty(max(n_bins, width)),
            left=np.empty(width),
            total=np.empty(width),
            level_left=np.empty(n_bins, np.bool_),
            centres=np.empty(width),
            xlogx=xlogx,
        )


class Scratch(NamedTuple):
    """One thread's working memory."""

    notes: Array  # by row: what the current step knows about it
    spare_rows: Array
    spill: Array  # room for one column of entries
    slots: Array  # by class: its place in a tally, which holds only the node's classes
    terms: Array  # by place in a tally
    walk: Array  # see `prunus.kernels.exact.screening`

"""The trees of a random forest. Nobody reads them, so they are built for speed, and never stored.

A cell is a one-byte code, and a search sees 64 buckets of four codes each. So any split, of
numbers, levels or blanks, is one word with a bit for each bucket that goes left. The rows to
predict ride down the tree as it grows.
"""

import inspect
import math
from typing import Any, NamedTuple

import numpy as np

from prunus.common.arrays import Array
from prunus.kernels.compile import inlined, kernel
from prunus.kernels.criteria import degrees_of_freedom
from prunus.kernels.intrinsics import lowest_bit

N_BUCKETS, CODES_A_BUCKET = 64, 4
HIGHEST_CODE, BLANK_CODE = 248, 252  # so that no offset puts a value in the blanks' bucket
DEEPEST = 60

# A tally is one integer, so that a row costs one addition: its centred target above, its weight
# below. A node's rows are scaled to add up to this much.
_FULL = 2.0**30
_ONE, _TWO, _BLANKS = np.uint64(1), np.uint64(2), np.uint64(N_BUCKETS - 1)
_freedom = inspect.unwrap(degrees_of_freedom)  # as Python, since it has no compiled entry
_FREEDOMS = np.array(
    [
        [_freedom(as_set, max(count, 2)) for count in range(N_BUCKETS + 1)]
        for as_set in (False, True)
    ]
)


class Limits(NamedTuple):
    min_leaf: int
    n_drawn: int  # the columns that a node tries
    max_depth: int
    n_sampled: int  # the units that a tree sees


class Room(NamedTuple):
    """The working memory in which a forest's trees grow."""

    rows: Array  # those of the bag, and then the riders
    spill: Array  # by row
    scores: Array  # by row
    row_tallies: Array  # by row
    direction: Array  # by outcome
    tallies: Array  # by bucket; all 0 between searches
    filled: Array  # the tallies that are not 0, in the order of the search
    buckets: Array  # the bucket of each tally in `filled`
    columns: Array  # in the order last drawn, those known to be constant first
    stack: Array  # a node's range of the bag, its range of the riders, constant columns and depth
    freedoms: Array  # of a search, by whether it is of a set and by its buckets

    @classmethod
    def allocate(cls, n_rows: int, n_columns: int, width: int) -> "Room":
        return cls(
            np.empty(n_rows, np.uint32),
            np.empty(n_rows, np.uint32),
            np.empty(n_rows),
            np.empty(n_rows, np.int64),
            np.empty(width),
            np.zeros(N_BUCKETS, np.int64),
            np.empty(N_BUCKETS, np.int64),
            np.empty(N_BUCKETS, np.uint64),
            np.arange(n_columns),
            np.empty((DEEPEST + 2, 6), np.int64),
            _FREEDOMS,
        )


@inlined
def _advance(state: Any) -> Any:
    """Step Knuth's linear congruential generator. Only its high bits are random enough to use."""
    return state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)


@inlined
def _fraction(state: Any) -> float:
    return np.int64(state >> np.uint64(11)) / 2.0**53


@inlined
def _tally_rows(rows: Array, outcomes: Array, weight: Array, room: Room) -> tuple[int, float]:
    """Fill `row_tallies`; return the node's tally (0 if pure) and the gain expected by chance."""
    scores, total, amount = room.scores, 0.0, 0.0
    for position in range(rows.size):
        row, score = rows[position], 0.0
        for slot in range(outcomes.shape[1]):
            score += room.direction[slot] * (outcomes[row, slot] - outcomes[rows[0], slot])
        scores[position] = score
        total += weight[row]
        amount += weight[row] * score
    mean, squares = amount / total, 0.0
    for position in range(rows.size):
        squares += weight[rows[position]] * (scores[position] - mean) ** 2
    if not squares * total > 0:
        return 0, 0.0
    per_weight, per_amount, tally = _FULL / total, _FULL / math.sqrt(squares * total), 0
    for position in range(rows.size):
        part = weight[rows[position]]
        above = np.int64(np.rint(part * (scores[position] - mean) * per_amount))
        room.row_tallies[position] = (above << 32) + np.int64(part * per_weight + 1.5)
        tally += room.row_tallies[position]
    return tally, 1 / rows.size


@inlined
def _weight_of(tally: int) -> float:
    return float(tally & 0xFFFFFFFF)


@inlined
def _fill_buckets(codes: Array, offset: Any, rows: Array, room: Room) -> int:
    """List one column's buckets that hold rows, and say how many do."""
    tallies, occupied, n_filled = room.tallies, np.uint64(0), np.uint64(0)
    for position in range(rows.size):
        bucket = (codes[rows[position]] + offset) >> _TWO
        tallies[bucket] += room.row_tallies[position]
        occupied |= _ONE << bucket
    while occupied:
        bucket = lowest_bit(occupied)
        room.buckets[n_filled], room.filled[n_filled], tallies[bucket] = bucket, tallies[bucket], 0
        occupied &= occupied - _ONE
        n_filled += _ONE
    return np.int64(n_filled)


@inlined
def _order_by_mean(room: Room, n_filled: int) -> None:
    filled, buckets = room.filled, room.buckets
    for position in range(1, n_filled):
        tally, bucket, hole = filled[position], buckets[position], np.uint64(position)
        while hole:
            before = filled[hole - _ONE]
            if (before >> 32) * _weight_of(tally) <= (tally >> 32) * _weight_of(before):
                break
            filled[hole], buckets[hole] = before, buckets[hole - _ONE]
            hole -= _ONE
        filled[hole], buckets[hole] = tally, bucket


@inlined
def _best_prefix(
    filled: Array, n_cuts: int, left: int, total: float, least: float
) -> tuple[float, int]:
    """Return the best gain, as a share of the node's risk, and the last bucket that goes left."""
    highest, best = -1.0, 0
    for position in range(n_cuts):
        left += filled[position]
        weight, excess = _weight_of(left), float(left >> 32)
        gain = excess * excess / (weight * (total - weight))
        gain = gain if min(weight, total - weight) >= least else -1.0
        best = position if gain > highest else best
        highest = max(gain, highest)
    return highest, best


@inlined
def _sides(room: Room, n_filled: int, last: int, as_set: bool, total: float) -> Any:
    """Return a bit for each bucket that goes left. Empty ones go by place, or else by weight."""
    on_left, on_right, weight = np.uint64(0), np.uint64(0), 0.0
    for position in range(last + 1):
        on_left |= _ONE << room.buckets[position]
        weight += _weight_of(room.filled[position])
    for position in range(last + 1, n_filled):
        on_right |= _ONE << room.buckets[position]
    by_weight = ~on_right if 2 * weight > total else on_left
    if as_set:
        return by_weight
    middle = (room.buckets[last] + room.buckets[last + 1]) >> _ONE
    return ((_TWO << middle) - _ONE) | (by_weight & (_ONE << _BLANKS))


@inlined
def _partition(rows: Array, codes: Array, offset: Any, sides: Any, spill: Array) -> int:
    n_left = n_right = np.uint64(0)
    for position in range(rows.size):
        row = rows[position]
        left = (sides >> ((codes[row] + offset) >> _TWO)) & _ONE
        rows[n_left] = spill[n_right] = row
        n_left += left
        n_right += _ONE - left
    for position in range(n_right):
        rows[n_left + position] = spill[position]
    return np.int64(n_left)


@inlined
def _add_leaf(
    rows: Array, riders: Array, outcomes: Array, weight: Array, sums: Array, own_sums: Array
) -> None:
    for slot in range(outcomes.shape[1]):
        total = amount = 0.0
        for position in range(rows.size):
            total += weight[rows[position]]
            amount += weight[rows[position]] * outcomes[rows[position], slot]
        if amount:
            for position in range(rows.size):
                own_sums[rows[position], slot] += amount / total
            for position in range(riders.size):
                sums[riders[position], slot] += amount / total


@inlined
def _deal_rows(units: Array, wanted: int, state: Any, votes: Array, room: Room) -> tuple[int, Any]:
    """List the rows of a random sample of the units and then the others; count the former."""
    n_units, is_drawn = 0, room.spill
    for row in range(units.size):
        n_units = max(n_units, units[row] + 1)
    for unit in range(n_units):
        state = _advance(state)
        is_drawn[unit] = _fraction(state) * (n_units - unit) < wanted
        wanted -= is_drawn[unit]
    n_bag = 0
    for row in range(units.size):
        n_bag += is_drawn[units[row]]
    inside, outside = 0, n_bag
    for row in range(units.size):
        drawn = np.int64(is_drawn[units[row]])
        room.rows[inside if drawn else outside] = row
        inside, outside, votes[row] = inside + drawn, outside + 1 - drawn, votes[row] + 1 - drawn
    return n_bag, state


@kernel
def add_trees(
    codes: Array,
    is_set: Array,
    outcomes: Array,
    weight: Array,
    units: Array,
    spans: Array,
    limits: Limits,
    seed: int,
    room: Room,
    sums: Array,
    own_sums: Array,
    votes: Array,
) -> None:
    """Grow a tree for each of the `spans`, on a sample of the training rows, which come first.

    Its predictions for the sample go to `own_sums`. Those for the other training rows, whose
    `votes` it counts, and for the further rows in its span, go to `sums`.
    """
    state = np.uint64(seed)
    for tree in range(len(spans)):
        n_bag, state = _deal_rows(units, limits.n_sampled, state, votes, room)
        further = room.rows[units.size : units.size + spans[tree, 1] - spans[tree, 0]]
        for place in range(further.size):
            further[place] = spans[tree, 0] + place
        bag, riders = room.rows[:n_bag], room.rows[n_bag : units.size + further.size]
        state = _grow(
            codes, is_set, outcomes, weight, bag, riders, limits, state, room, sums, own_sums
        )


@inlined
def _grow(
    codes: Array,
    is_set: Array,
    outcomes: Array,
    weight: Array,
    bag: Array,
    riders: Array,
    limits: Limits,
    state: Any,
    room: Room,
    sums: Array,
    own_sums: Array,
) -> Any:
    """Grow one tree, and return the state of the random numbers.

    `codes` has a row for each column. Several outcomes are searched along one direction, which each
    node draws afresh. It also draws where its buckets start, so a forest cuts at any code.
    """
    stack, columns, n_pending = room.stack, room.columns, 1
    min_leaf, n_drawn, max_depth, _ = limits
    for field in range(stack.shape[1]):
        stack[0, field] = 0
    stack[0, 1], stack[0, 3] = bag.size, riders.size
    while n_pending:
        n_pending -= 1
        node, other = stack[n_pending], stack[n_pending + 1]
        rows, own_riders, n_constant = bag[node[0] : node[1]], riders[node[2] : node[3]], node[4]
        tally, noise = 0, 0.0
        if rows.size >= 2 * min_leaf and node[5] < max_depth:
            for slot in range(outcomes.shape[1]):
                state = _advance(state)
                room.direction[slot] = (_fraction(state) < 0.5) + 0.25 * _fraction(state << _ONE)
            tally, noise = _tally_rows(rows, outcomes, weight, room)
        total, state = _weight_of(tally), _advance(state)
        least, offset = total * noise * (min_leaf - 0.5), state >> np.uint64(62)

        highest, chosen, sides, n_seen = -math.inf, -1, np.uint64(0), n_constant
        while tally and n_seen < min(columns.size, n_constant + n_drawn):
            state = _advance(state)
            drawn = n_seen + np.int64(_fraction(state) * (columns.size - n_seen))
            column = columns[drawn]
            columns[drawn], columns[n_seen] = columns[n_seen], column
            n_seen += 1
            n_filled = _fill_buckets(codes[column], offset, rows, room)
            if n_filled == 1:
                columns[n_seen - 1], columns[n_constant] = columns[n_constant], column
                n_constant += 1
                continue
            if is_set[column]:
                _order_by_mean(room, n_filled)
            has_blanks = not is_set[column] and room.buckets[n_filled - 1] == _BLANKS
            freedom = room.freedoms[np.int64(is_set[column]), n_filled]
            for blanks_left in range(1 + has_blanks):
                start, n_cuts = room.filled[n_filled - 1] * blanks_left, n_filled - 1 - blanks_left
                gain, last = _best_prefix(room.filled, n_cuts, start, total, least)
                if gain >= 0 and gain - freedom * noise > highest:
                    highest, chosen = gain - freedom * noise, column
                    sides = _sides(room, n_filled, last, is_set[column], total)
                    sides |= np.uint64(blanks_left) << _BLANKS
        if chosen < 0:
            _add_leaf(rows, own_riders, outcomes, weight, sums, own_sums)
            continue

        middle = node[0] + _partition(rows, codes[chosen], offset, sides, room.spill)
        between = node[2] + _partition(own_riders, codes[chosen], offset, sides, room.spill)
        other[0], other[1], other[2], other[3] = middle, node[1], between, node[3]
        node[1], node[3] = middle, between
        node[4] = other[4] = n_constant
        node[5] = other[5] = node[5] + 1
        n_pending += 2
    return state

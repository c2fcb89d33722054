"""What a cut gains, and whether it beats the best so far. Both growers decide by these alone.

Gains and risks are summed over rows; entropy is in nats.
"""

import math

from prunus.arrays import Array
from prunus.kernels.compile import helper, inlined, kernel
from prunus.kernels.records import (
    ABSOLUTE_ERROR,
    ENTROPY,
    ERROR,
    GINI,
    POISSON,
    SQUARED_ERROR,
    SUMS,
    WEIGHT,
    Record,
)

TIE = 1e-12  # gains that differ by less than this share of the node's scale are equal


@inlined
def x_log_x(x: float, table: Array) -> float:
    if table.size:
        return table[int(x)]
    return x * math.log(x) if x > 0 else 0.0


@inlined
def two_class_risk(criterion: int, weight: float, ones: float, table: Array) -> float:
    zeros = weight - ones
    if criterion == ENTROPY:
        return x_log_x(weight, table) - (x_log_x(ones, table) + x_log_x(zeros, table))
    if criterion == GINI:
        return 2 * ones * zeros / weight
    return min(ones, zeros)


@inlined
def _add_class(criterion: int, so_far: float, weight: float, table: Array) -> float:
    if criterion == ENTROPY:
        return so_far + x_log_x(weight, table)
    return so_far + weight * weight if criterion == GINI else max(so_far, weight)


@inlined
def _close_classes(criterion: int, added: float, weight: float, table: Array) -> float:
    if criterion == ENTROPY:
        return x_log_x(weight, table) - added
    return weight - (added / weight if criterion == GINI else added)


@helper
def class_risk(search: Record, tally: Array, table: Array) -> float:
    added = 0.0
    for slot in range(SUMS, SUMS + search.n_sums):
        added = _add_class(search.criterion, added, tally[slot], table)
    return _close_classes(search.criterion, added, tally[WEIGHT], table)


@helper
def class_gain(search: Record, left: Array, total: Array, table: Array) -> float:
    """The gain of a cut among three or more classes."""
    criterion = search.criterion
    on_left = on_right = 0.0
    for slot in range(SUMS, SUMS + search.n_sums):
        on_left = _add_class(criterion, on_left, left[slot], table)
        on_right = _add_class(criterion, on_right, total[slot] - left[slot], table)
    return search.risk - (
        _close_classes(criterion, on_left, left[WEIGHT], table)
        + _close_classes(criterion, on_right, search.weight - left[WEIGHT], table)
    )


@inlined
def squared_gain(search: Record, weight: float, total: float) -> float:
    other_weight = search.weight - weight
    imbalance = total * other_weight - (search.total - total) * weight
    return imbalance * imbalance / (weight * other_weight * search.weight)


@inlined
def sum_gain(search: Record, weight: float, total: float, table: Array) -> float:
    """The gain of a cut with this weight and sum on its left, for a number or two classes."""
    criterion = search.criterion
    other_weight, other_total = search.weight - weight, search.total - total
    if criterion == GINI or criterion == SQUARED_ERROR:
        return squared_gain(search, weight, total) * (2 if criterion == GINI else 1)
    if criterion == POISSON:
        if min(total, other_total) <= TIE * search.total:
            return -math.inf  # a mean of zero has no logarithm
        mean = search.total / search.weight
        return total * math.log(total / (weight * mean)) + other_total * math.log(
            other_total / (other_weight * mean)
        )
    return search.risk - (
        two_class_risk(criterion, weight, total, table)
        + two_class_risk(criterion, other_weight, other_total, table)
    )


@helper
def begin_node(search: Record, node: Record) -> None:
    """Forget the best cut, and set the node's scales. `total` and `n_sums` are already set."""
    criterion = search.criterion
    search.n_rows, search.weight, search.risk = node.n_rows, node.weight, node.risk
    search.start, search.real_end = node.start, node.start + node.n_rows
    search.lower, search.upper = node.lower, node.upper
    search.column, search.score = -1, -math.inf
    search.tolerance = TIE * (node.weight if criterion <= ERROR else node.risk)

    search.luck = node.risk / node.weight
    if criterion == ENTROPY:
        search.luck = 0.5
    elif criterion == GINI:
        search.luck /= max(search.n_sums - 1, 1)

    # No cut gains more than excess^2 / (screen * left weight * right weight), where the excess
    # is the left sum less its expectation. For entropy and Poisson this is the chi-square bound.
    mean = search.total / node.weight
    search.screen = 1 / node.weight
    if criterion == GINI:
        search.screen *= 0.5
    elif criterion == ENTROPY:
        search.screen *= mean * (1 - mean) * (1 - 1e-9)
    elif criterion == POISSON:
        search.screen *= mean
        search.tolerance += 0.01 * TIE * search.total
    elif criterion == ERROR:
        search.screen = 0.0


@inlined
def begin_column(search: Record, index: int, column: Record, n_values: int) -> None:
    """Set the gain that this column must exceed. If fair, more ways to split cost more."""
    search.current, search.direction = index, column.direction
    search.handicap = 0.0
    search.discounted = column.many_levels and search.criterion != ABSOLUTE_ERROR
    if search.fair and not search.discounted:
        if column.categorical:
            freedom = 0.64 * (n_values - 2)
        else:
            log_cuts = math.log(n_values - 1)
            freedom = min(log_cuts, 1.5 + 0.5 * log_cuts)
        search.handicap = freedom * search.luck
    search.floor = max(search.score + search.handicap + search.tolerance, -search.weight * 1e300)


@inlined
def accept(search: Record, gain: float, weight: float, left: float, right: float) -> bool:
    """Make this cut the best if it wins and is allowed. `left` and `right` are its two values."""
    if not gain > search.floor:
        return False
    lighter = min(weight, search.weight - weight)
    if lighter <= 0 or lighter < search.min_leaf_weight:
        return False
    if search.direction != 0 and (
        (right - left) * search.direction < 0
        or min(left, right) < search.lower
        or max(left, right) > search.upper
    ):
        return False
    search.gain, search.score = gain, gain - search.handicap
    search.floor = gain + search.tolerance
    search.column = search.current
    return True


@inlined
def offer_sum(search: Record, weight: float, total: float, table: Array) -> bool:
    left = right = 0.0
    if search.direction != 0:
        left = search.centre + total / weight
        right = search.centre + (search.total - total) / (search.weight - weight)
    return accept(search, sum_gain(search, weight, total, table), weight, left, right)


@inlined
def offer_classes(search: Record, left: Array, total: Array, table: Array) -> bool:
    return accept(search, class_gain(search, left, total, table), left[WEIGHT], 0.0, 0.0)


@inlined
def may_split(search: Record, node: Record) -> bool:
    return (
        node.depth < search.max_depth
        and node.n_rows >= max(search.min_split, 2 * search.min_leaf)
        and node.weight >= 2 * search.min_leaf_weight
    )


@inlined
def found_split(search: Record) -> bool:
    return search.column >= 0 and max(search.gain, 0.0) + search.tolerance >= search.min_gain


@kernel
def is_heavier(weight: float, other: float) -> bool:
    return weight > other * (1 + TIE)

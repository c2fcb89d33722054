"""What a split gains, and whether it beats the best so far. Both growers decide by these alone.

Gains and risks are summed over rows; entropy is in nats.
"""

import math

from prunus.common.arrays import Array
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
    counts_classes,
    takes_logarithms,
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
def class_risk(splitter: Record, tally: Array, table: Array) -> float:
    added = 0.0
    for slot in range(SUMS, SUMS + splitter.n_sums):
        added = _add_class(splitter.criterion, added, tally[slot], table)
    return _close_classes(splitter.criterion, added, tally[WEIGHT], table)


@helper
def class_gain(splitter: Record, left: Array, total: Array, table: Array) -> float:
    """Return the gain of a split among three or more classes."""
    criterion = splitter.criterion
    on_left = on_right = 0.0
    for slot in range(SUMS, SUMS + splitter.n_sums):
        on_left = _add_class(criterion, on_left, left[slot], table)
        on_right = _add_class(criterion, on_right, total[slot] - left[slot], table)
    return splitter.risk - (
        _close_classes(criterion, on_left, left[WEIGHT], table)
        + _close_classes(criterion, on_right, splitter.weight - left[WEIGHT], table)
    )


@inlined
def squared_gain(splitter: Record, weight: float, total: float) -> float:
    other_weight = splitter.weight - weight
    imbalance = total * other_weight - (splitter.total - total) * weight
    return imbalance * imbalance / (weight * other_weight * splitter.weight)


@inlined
def _rate_gain(splitter: Record, weight: float, events: float, all_events: float) -> float:
    """Return half the Poisson deviance that a split removes."""
    if min(events, all_events - events) <= TIE * all_events and not splitter.zero_rates:
        return -math.inf  # as in scikit-learn, whose leaves would then predict 0
    gain, rate = 0.0, all_events / splitter.weight
    for found, side_weight in ((events, weight), (all_events - events, splitter.weight - weight)):
        if found > TIE * all_events:
            gain += found * math.log(found / (side_weight * rate))
    return gain


@helper
def _vector_gain(splitter: Record, left: Array, total: Array) -> float:
    """Return the gain of a split, summed over the parts of several outputs.

    Gini is the squared error of the classes' indicators, and entropy their Poisson deviance.
    """
    gain, weight = 0.0, left[WEIGHT]
    for slot in range(SUMS, SUMS + splitter.n_sums):
        if takes_logarithms(splitter.criterion):
            gain += _rate_gain(splitter, weight, left[slot], total[slot])
        else:
            excess = left[slot] - total[slot] * weight / splitter.weight
            gain += excess * excess * splitter.weight / (weight * (splitter.weight - weight))
    return gain


@inlined
def sum_gain(splitter: Record, weight: float, total: float, table: Array) -> float:
    """Return a split's gain from the weight and sum on its left, for a number or two classes."""
    criterion = splitter.criterion
    other_weight, other_total = splitter.weight - weight, splitter.total - total
    if criterion == GINI or criterion == SQUARED_ERROR:
        return squared_gain(splitter, weight, total) * (2 if criterion == GINI else 1)
    if criterion == POISSON:
        return _rate_gain(splitter, weight, total, splitter.total)
    return splitter.risk - (
        two_class_risk(criterion, weight, total, table)
        + two_class_risk(criterion, other_weight, other_total, table)
    )


@helper
def begin_node(splitter: Record, node: Record) -> None:
    """Forget the best split, and set the node's scales. `total` and `n_sums` are already set."""
    criterion = splitter.criterion
    splitter.n_rows, splitter.weight, splitter.risk = node.n_rows, node.weight, node.risk
    splitter.start, splitter.real_end = node.start, node.start + node.n_rows
    splitter.lower, splitter.upper = node.lower, node.upper
    splitter.column, splitter.score = -1, -math.inf
    splitter.tolerance = TIE * (node.weight if counts_classes(criterion) else node.risk)

    splitter.luck = node.risk / node.weight
    if criterion == ENTROPY:
        splitter.luck = 0.5
    elif criterion == GINI or splitter.has_vectors:
        splitter.luck /= max(splitter.n_sums - 1, 1)

    # No split gains more than excess^2 / (screen * left weight * right weight), where the excess
    # is the left sum less its expectation. For entropy and Poisson this is the chi-square bound.
    mean = splitter.total / node.weight
    splitter.screen = 1 / node.weight
    if criterion == GINI:
        splitter.screen *= 0.5
    elif criterion == ENTROPY:
        splitter.screen *= mean * (1 - mean) * (1 - 1e-9)
    elif criterion == POISSON:
        splitter.screen *= mean
        splitter.tolerance += 0.01 * TIE * splitter.total
    elif criterion == ERROR:
        splitter.screen = 0.0


@inlined
def degrees_of_freedom(categorical: bool, n_values: int) -> float:
    """Return the degrees of freedom that picking a column's best split adds to a fixed split's."""
    if categorical:
        return 0.64 * (n_values - 2)
    log_cuts = math.log(n_values - 1)
    return min(log_cuts, 1.5 + 0.5 * log_cuts)


@inlined
def begin_column(splitter: Record, index: int, column: Record, n_values: int) -> None:
    """Set the gain that a column must exceed. A fair search adds the column's selection bias."""
    splitter.current, splitter.direction = index, column.direction
    splitter.least_pool, splitter.handicap = column.least_pool, 0.0
    splitter.discounted = column.many_levels and splitter.criterion != ABSOLUTE_ERROR
    if splitter.fair and not splitter.discounted:
        splitter.handicap = degrees_of_freedom(column.categorical, n_values) * splitter.luck
    splitter.floor = max(
        splitter.score + splitter.handicap + splitter.tolerance, -splitter.weight * 1e300
    )


@inlined
def accept(splitter: Record, gain: float, weight: float, left: float, right: float) -> bool:
    """Make this split the best if it wins and is allowed. `left` and `right` are its two values."""
    if not gain > splitter.floor:
        return False
    lighter = min(weight, splitter.weight - weight)
    if lighter <= 0 or lighter < splitter.min_leaf_weight:
        return False
    if splitter.direction != 0 and (
        (right - left) * splitter.direction < 0
        or min(left, right) < splitter.lower
        or max(left, right) > splitter.upper
    ):
        return False
    splitter.gain, splitter.score = gain, gain - splitter.handicap
    splitter.floor = gain + splitter.tolerance
    splitter.column = splitter.current
    return True


@inlined
def offer_sum(splitter: Record, weight: float, total: float, table: Array) -> bool:
    left = right = 0.0
    if splitter.direction != 0:
        left = splitter.centre + total / weight
        right = splitter.centre + (splitter.total - total) / (splitter.weight - weight)
    return accept(splitter, sum_gain(splitter, weight, total, table), weight, left, right)


@inlined
def offer_classes(splitter: Record, left: Array, total: Array, table: Array) -> bool:
    if splitter.has_vectors:
        gain = _vector_gain(splitter, left, total)
    else:
        gain = class_gain(splitter, left, total, table)
    return accept(splitter, gain, left[WEIGHT], 0.0, 0.0)


@inlined
def may_split(splitter: Record, node: Record) -> bool:
    return (
        node.depth < splitter.max_depth
        and node.n_rows >= max(splitter.min_split, 2 * splitter.min_leaf)
        and node.weight >= 2 * splitter.min_leaf_weight
    )


@inlined
def found_split(splitter: Record) -> bool:
    return (
        splitter.column >= 0 and max(splitter.gain, 0.0) + splitter.tolerance >= splitter.min_gain
    )


@kernel
def is_heavier(weight: float, other: float) -> bool:
    return weight > other * (1 + TIE)

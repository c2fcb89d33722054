"""Making every node's estimate the weighted mean of its children's, so that totals add up."""

from prunus.common.arrays import Array
from prunus.kernels.compile import inlined, kernel

_ROUNDING = 1e-13


@inlined
def _match_parent(parent: Array, left: Array, right: Array, odds: float, by_ratio: bool) -> None:
    """Move two siblings together until their mean is the parent's. `odds` is left over right."""
    for slot in range(parent.size):
        mean = left[slot] * (odds / (1 + odds)) + right[slot] / (1 + odds)
        if abs(mean - parent[slot]) <= _ROUNDING * (abs(left[slot]) + abs(right[slot])):
            continue
        if by_ratio and mean > 0:
            left[slot] *= parent[slot] / mean
            right[slot] *= parent[slot] / mean
        else:
            left[slot] += parent[slot] - mean
            right[slot] += parent[slot] - mean


@inlined
def _pass_excess(chances: Array, siblings: Array, odds: float) -> None:
    """If a node's chances add up to more than 1, give the excess to its sibling."""
    total = 0.0
    for slot in range(chances.size):
        total += chances[slot]
    if total > 1 + _ROUNDING:
        for slot in range(chances.size):
            siblings[slot] += odds * chances[slot] * (1 - 1 / total)
            chances[slot] /= total


@inlined
def _step_within(start: float, end: float, bounds: Array) -> float:
    """Return the share of a step that stays within a lower and an upper bound."""
    if end == start or bounds[0] <= end <= bounds[1]:
        return 1.0
    return max((min(max(end, bounds[0]), bounds[1]) - start) / (end - start), 0.0)


@kernel
def balance_downwards(
    right: Array,
    weight: Array,
    direction: Array,
    by_ratio: bool,
    are_chances: bool,
    bounds: Array,
    values: Array,
) -> None:
    """Keep the root's values, and move each pair of siblings until they average to their parent.

    The last value of each node stays within the root's `bounds`, and in the order that a split's
    `direction` asks for.
    """
    for node in range(right.size):
        if right[node] < 0:
            continue
        first, second = node + 1, right[node]
        parent, odds = values[node], weight[first] / weight[second]
        _match_parent(parent, values[first], values[second], odds, by_ratio)
        if are_chances:
            _pass_excess(values[first], values[second], odds)
            _pass_excess(values[second], values[first], 1 / odds)

        low, high = (second, first) if direction[node] < 0 else (first, second)
        step = 0.0 if direction[node] != 0 and values[low, -1] > values[high, -1] else 1.0
        for child in (low, high):
            step = min(step, _step_within(parent[-1], values[child, -1], bounds[node]))
        for child in (low, high):
            bounds[child, 0], bounds[child, 1] = bounds[node, 0], bounds[node, 1]
            for slot in range(parent.size if step < 1 else 0):
                values[child, slot] = parent[slot] + step * (values[child, slot] - parent[slot])
        if direction[node] != 0:
            bounds[low, 1] = bounds[high, 0] = 0.5 * (values[low, -1] + values[high, -1])

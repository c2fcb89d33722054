"""Censored times: the hazard of all rows, observed and predicted curves, and concordance."""

import numpy as np

from prunus.common.arrays import Array
from prunus.common.messages import InputError
from prunus.kernels.concordance import weigh_lower
from prunus.model.schema import RARE_ROWS
from prunus.model.tree import Tree
from prunus.tasks.truth import EXPOSURE, TIME, Truth

MOST_PIECES = 1000  # of the hazard, as in rpart
MOST_STEPS = 40  # of the grid on which a model keeps its curves
BORROWED_EVENTS = 50  # a node's curve takes its shape from its parent's, as if it had so many more
_LEAST_EXPOSURE = 1e-6  # of the usual one, so that an event before the first drop still counts


def cumulative_hazard(time: Array, event: Array, weight: Array) -> tuple[Array, Array]:
    """Return times from 0 on, and the cumulative hazard of all the rows at each.

    The hazard is taken as constant from one event to the next.
    """
    moments = np.unique(time[(event > 0) & (time > 0) & (weight > 0)])
    if len(moments) > MOST_PIECES:
        moments = np.quantile(moments, np.linspace(0, 1, MOST_PIECES + 1))
    ends = np.concatenate([[0.0], moments[:-1], [time[weight > 0].max() or 1.0]])
    pieces, lengths = np.searchsorted(ends[1:-1], time), np.diff(ends)
    leaving = np.bincount(pieces, weight, len(lengths))
    events = np.bincount(pieces, weight * event, len(lengths))
    inside = np.bincount(pieces, weight * (time - ends[pieces]), len(lengths))
    at_risk = inside + lengths * (np.cumsum(leaving[::-1])[::-1] - leaving)
    return ends, np.append(0, np.cumsum(events * lengths / np.where(at_risk > 0, at_risk, 1)))


def time_grid(time: Array, event: Array) -> Array:
    """Return round times from 0 to the end, closer together where there are more events.

    A time at which many rows have the event is no row's own, and the curve drops just there.
    """
    moments, counts = np.unique(time[event > 0], return_counts=True)
    n_steps = int(np.clip(counts.sum() // RARE_ROWS, 1, MOST_STEPS))
    shares = np.arange(1, n_steps + 1) / n_steps
    # A third of the steps go by time alone, or the last would span the whole tail.
    evenly = np.linspace(time.max(), 0, 1 + counts.sum() // 2)
    marks = np.unique(np.quantile(np.append(time[event > 0], evenly), shares, method="lower"))
    common = moments[counts >= max(RARE_ROWS, counts.sum() / MOST_STEPS / 2)]
    marks = marks[marks > 0]
    digits = -np.floor(np.log10(np.diff(marks, prepend=0) / 2)).astype(int)
    rounded = [
        round(np.ceil(round(x * 10.0**n, 6)) / 10.0**n, n)
        for x, n in zip(marks, digits.tolist(), strict=True)
        if x not in common
    ]
    # Where nothing happens for a while, a curve must stay flat until then.
    if moments.size and marks.size and moments[0] > marks[0] / 2:
        step = 10.0 ** np.floor(np.log10(moments[0] / 20))
        rounded.append(float(f"{(np.ceil(moments[0] / step) - 1) * step:.6g}"))
    grid = np.unique([0.0, *rounded, *common, *np.nextafter(common, 0)])
    return grid[: np.searchsorted(grid, time.max()) + 1]


def kaplan_meier(time: Array, event: Array, weight: Array) -> Array:
    """Return the Kaplan-Meier curve as two rows: each time, and the share left from then on."""
    times, places = np.unique(time, return_inverse=True)
    leaving, events = np.bincount(places, weight), np.bincount(places, weight * event)
    shares = np.cumprod(np.maximum(1 - events / np.cumsum(leaving[::-1])[::-1], 0))
    return np.array([times, shares])


def on_grid(curve: Array, grid: Array) -> Array:
    """Return a curve at the times of a grid, as far as its rows were followed."""
    times = grid[: np.searchsorted(grid, curve[0, -1]) + 1]
    return np.array([times, survival_at(curve, times)])


def predicted_curves(tree: Tree, observed: Array, at_risk: Array) -> Array:
    """Return each node's predicted survival, from its `observed` one and its rows `at_risk`.

    Both have a column for each time of a grid. A node's curve is shrunk as its hazard is. Where it
    has few events, or few rows left, it follows its parent's curve at its own hazard.
    """
    before = np.column_stack([np.ones(len(tree)), observed[:, :-1]])
    own = np.divide(observed, before, out=np.ones_like(observed), where=before > 0)
    own = np.maximum(own, 0.5 / (at_risk + 0.5))  # the last row's event does not rule survival out
    hazard, seen = tree.value, tree.observed
    own **= np.divide(hazard, seen, out=np.ones_like(seen), where=seen > 0)
    events, lasting = seen * tree.weight[:, None], own.copy()
    credibility = events / (events + BORROWED_EVENTS) * at_risk / (at_risk + RARE_ROWS)
    for depth in range(1, tree.depth.max() + 1):
        nodes = np.flatnonzero(tree.depth == depth)
        parents = tree.parent[nodes]
        inherited = lasting[parents] ** (hazard[nodes] / np.maximum(hazard[parents], 1e-300))
        lasting[nodes] = inherited + credibility[nodes] * (own[nodes] - inherited)
    return np.cumprod(lasting, axis=1)


def mean_at_risk(grid: Array, time: Array, weight: Array, amounts: Array) -> Array:
    """Return the mean of `amounts` among the rows at risk in the stretch up to each time."""
    places = np.minimum(np.searchsorted(grid, time), len(grid) - 1)
    lengths = np.diff(grid, prepend=-1)
    inside = np.clip(1 - (grid[places] - time) / lengths[places], 1e-9, 1)

    def total(own: Array) -> Array:
        leaving = np.bincount(places, own, len(grid))
        later = np.append(np.cumsum(leaving[:0:-1])[::-1], 0)
        return np.add(later, np.bincount(places, own * inside, len(grid)))

    at_risk = total(weight)
    return np.divide(total(weight * amounts), at_risk, out=np.ones(len(grid)), where=at_risk > 0)


def survival_at(curve: Array, times: Array) -> Array:
    """Return a step curve's survival at these times. Past its end, it keeps its last value."""
    return np.append(1.0, curve[1]).take(np.searchsorted(curve[0], times, side="right"))


def median_time(curve: Array) -> float:
    """Return the first time at which at most half are left, to four digits; NaN if none is."""
    return float(f"{next(iter(curve[0, curve[1] <= 0.5 + 1e-12]), np.nan):.4g}")


def _lower_before(places: Array, ranks: Array, weight: Array) -> Array:
    order, lower = np.argsort(places, kind="stable"), np.empty(len(places))
    in_order = np.empty(len(places))
    weigh_lower(places[order], ranks[order], weight[order], np.zeros(ranks.max() + 1), in_order)
    lower[order] = in_order
    return lower


def discordance(hazards: Array, time: Array, event: Array, weight: Array) -> Array:
    """Return, by row, the weight of the other rows that the hazards order wrongly against it.

    A tie counts half. As in Harrell's concordance, two rows are comparable if one is known to have
    had its event first.
    """
    places = 2 * np.unique(time, return_inverse=True)[1] + (event == 0)
    ranks = 1 + np.unique(hazards, return_inverse=True)[1]
    as_later = _lower_before(places, ranks, weight * event)
    return np.add(as_later, event * _lower_before(-places, ranks.max() + 1 - ranks, weight))


def of_nodes(tree: Tree, nodes: Array, times: Array, observed: bool = False) -> Array:
    """Return the predicted or observed share without the event, by node and by time."""
    if tree.survival is None:
        raise InputError("times= needs a survival tree, which is fitted with event=.")
    if tree.predicted_survival is None:  # an older file has every step of its curves
        shares = [survival_at(curve, times) for curve in tree.survival[nodes]]
    elif observed:
        shares = [np.interp(times, *curve) for curve in tree.survival[nodes]]
    else:
        shares = [np.interp(times, tree.survival[0][0], x) for x in tree.predicted_survival[nodes]]
    return np.reshape(shares, (len(nodes), len(times)))


def _is_sudden(grid: Array) -> Array:
    """Mark the times of a grid at which many events came at once."""
    return np.append(True, np.nextafter(grid[:-1], np.inf) == grid[1:])


def own_exposure(grid: Array, baseline: Array, hazards: Array, time: Array) -> Array:
    """Return the events that each row would expect in its time, over its hazard on a baseline."""
    drops, exposure = (
        _is_sudden(grid) * np.diff(baseline, prepend=0),
        np.interp(time, grid, baseline),
    )
    hazards = np.maximum(hazards, 1e-100)
    # Where many events share a time, its hazard is the share that has them, and no logarithm.
    for moment, drop in zip(grid[drops > 0], drops[drops > 0], strict=True):
        exposure -= (time >= moment) * (drop + np.expm1(-hazards * drop) / hazards)
    return exposure


def with_exposure_times(truth: Truth, factors: Array) -> Truth:
    """Return rows with the same events, and their exposure multiplied by these factors."""
    assert truth.outcomes is not None
    factors, outcomes = np.maximum(factors, _LEAST_EXPOSURE), truth.outcomes.copy()
    outcomes[:, EXPOSURE] *= factors
    return Truth(truth.y / factors, truth.weight * factors, outcomes)


def _own_hazards(tree: Tree, leaves: Array, time: Array) -> Array:
    """Return the events that each row would expect in its time, by its leaf's predicted curve."""
    assert tree.survival is not None
    assert tree.predicted_survival is not None
    grid, hazards = tree.survival[0][0], np.empty(len(leaves))
    is_sudden = _is_sudden(grid)
    for leaf in np.unique(leaves):
        rows, curve = leaves == leaf, np.maximum(tree.predicted_survival[leaf], 1e-300)
        # Where many events share a time, its hazard is the share that has them, and no logarithm.
        kept = curve / np.append(1, curve[:-1])
        excess = np.cumsum(is_sudden * (kept - 1 - np.log(kept)))
        smooth = -np.log(np.interp(time[rows], grid, curve))
        hazards[rows] = smooth - np.interp(time[rows], grid, excess)
    return hazards


def on_own_curves(tree: Tree, leaves: Array, truth: Truth) -> Truth:
    """Return rows whose exposure follows their own leaf's curve, and not the curve of all rows.

    A leaf's hazard is an average over training's follow-up. On this exposure, rows that are
    followed for any other time show that same hazard, as long as the curve is right.
    """
    if tree.predicted_survival is None or truth.outcomes is None:
        return truth
    expected = _own_hazards(tree, leaves, truth.column(TIME))
    factors = expected / np.maximum(tree.value[leaves, 0] * truth.extent, 1e-300)
    return with_exposure_times(truth, factors)


def chance_of_being_seen(tree: Tree, leaves: Array, left: Array, until: float) -> Array:
    """Return each row's predicted chance of an event that is seen by the time `until`.

    `left` is when a row was censored, or infinity. An event after that would not have been seen.
    """
    chances = np.empty(len(leaves))
    for leaf in np.unique(leaves):
        rows = leaves == leaf
        times = np.append(np.minimum(left[rows], until), until)
        (shares,) = of_nodes(tree, np.array([leaf]), times)
        then, at_end = shares[:-1], shares[-1]
        chances[rows] = np.divide(at_end, then, out=np.ones_like(then), where=then > 0) - at_end
    return chances

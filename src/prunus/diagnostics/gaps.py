"""How far the outcomes of other rows lie from a tree's estimates: overall, and group by group."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from prunus.common.arrays import Array
from prunus.diagnostics import exposure
from prunus.diagnostics.gains import means_by
from prunus.diagnostics.predictions import Predictions
from prunus.model.fitted import Model
from prunus.predicting.figures import NodeFigures
from prunus.tasks import curves
from prunus.tasks.base import Task
from prunus.tasks.intervals import Z, family_wide, widening
from prunus.tasks.truth import EVENTS, TIME

# A group's gap is measured against the spread of all the groups' estimates.
_NOTABLE, _FAR, _VERY_FAR = 0.35, 0.75, 1.0
_FALSE_ALARMS = 0.01  # the chance that any group of a sound tree is clearly off
_RATIO = 1.5
_BORROWED_ROWS = 10  # as if a group had so many more, of which its adjustments explain nothing


class Level(NamedTuple):
    """An overall rate or mean, as the tree expected it for some rows and as it came in."""

    output: int
    column: int  # of that output's values
    expected: float
    observed: float
    error: float  # the standard error of their gap, from chance in both sets of rows
    scale: float  # of a gap that matters: the estimates' spread or, if less, the errors'
    own_error: float  # the part of `error` that is from these rows

    @property
    def gap(self) -> float:
        return abs(self.observed - self.expected)


class Slope(NamedTuple):
    """The share of the differences between its estimates that a tree's outcomes bear out."""

    output: int
    share: float
    error: float


def margin_towards(goal: Array | float, centre: Array, low: Array, high: Array) -> Array:
    """Return how far a range reaches from its centre, on the side where the goal lies."""
    return np.where(goal > centre, high - centre, centre - low)


def _columns(task: Task) -> list[int]:
    """List the columns of the values to check: the number or the event, or each of many classes."""
    target = task.target
    return [target.event or 0] if target.width <= 2 else list(range(target.width))


def slope_of(
    scored: Predictions, task: Task, values: Array, y: Array, weight: Array, pooled: bool = False
) -> tuple[float, float] | None:
    """Return the slope of some rows' outcomes on their values, and its error, if those vary.

    Where one of many classes is the event, only its chance counts, unless they are `pooled`.
    """
    if not weight.any() or not np.ptp(values[weight > 0], axis=0).any():
        return None
    products, squares = np.zeros((2, len(weight)))
    for column in _columns(task) if pooled or task.target.event is None else [task.target.event]:
        pair = values[:, column], task.answers.amounts(y, column)
        estimates, amounts = (x - np.average(x, weights=weight) for x in pair)
        products += estimates * amounts
        squares += estimates**2
    if not weight @ squares > 0:
        return None
    return replace(scored, rows=replace(scored.rows, weight=weight)).mean_of(products, per=squares)


def _at_most(task: Task, figures: Any) -> Any:
    """Return the widest scale for gaps near a chance or a rate: small ones differ by ratio."""
    by_link = {"identity": np.inf, "log": figures, "logit": np.minimum(figures, 1 - figures)}
    return _RATIO * by_link[task.loss.link]


def _gap_that_matters(
    figures: NodeFigures, spread: float, promised: Array, observed: Array
) -> Array:
    """Return the spread of the estimates, widened where outcomes vary more than usual."""
    tree, link, spread = figures.tree, figures.task.loss.link, spread or np.inf
    if link == "identity":
        return np.full(len(tree), spread)
    pair = (promised + observed) / 2, tree.observed[0, figures.shown]
    here, usual = (x * (1 - x) if link == "logit" else x for x in pair)
    widened = spread * np.sqrt(np.fmax(here / np.maximum(usual, 1e-300), 1))
    return np.fmin(widened, 2 * _at_most(figures.task, pair[0]))


@dataclass(frozen=True, eq=False)
class Outcomes:
    """One output of a tree, with what happened to some rows."""

    place: int
    figures: NodeFigures
    y: Array
    leaves: Array  # of each row
    scored: Predictions  # whose rows give the weights, and the units that chance acts on

    @property
    def _values(self) -> Array:
        """What each row's outcome is held against."""
        figures = self.figures
        if figures.are_averages:
            return self.scored.values[:, : figures.task.target.width]
        return np.asarray(figures.means[self.leaves])

    def _amounts(self, column: int) -> Array:
        return self.figures.task.answers.amounts(self.y, column)

    def _mean(self, amounts: Array) -> float:
        return float(np.average(amounts, weights=self.scored.rows.weight))

    def _level(self, column: int, by_node: Array, estimates: Array) -> Level:
        tree, ranges = self.figures.without_class_weight, self.figures.task.ranges
        weight = self.scored.rows.weight
        amounts = self._amounts(column)
        observed, expected = self._mean(amounts), self._mean(estimates)
        now = ranges.of_groups(np.zeros_like(self.leaves), amounts, weight, 1)
        before = [end[0] for end in ranges.of_nodes(tree, by_node)]
        own_margin = float(margin_towards(expected, np.array(observed), *now)[0])
        margin = math.hypot(
            own_margin, margin_towards(by_node[0] + observed - expected, by_node[0], *before)
        )
        # Those ranges allow for skew, but also for the differences that the tree explains.
        misses = amounts - estimates
        left = self._mean((misses - observed + expected) ** 2)
        whole = self._mean((amounts - observed) ** 2)
        per_margin = math.sqrt(left / whole if left < whole else 1) / Z
        # Related rows are worth less than their number, and presumably were in training too.
        related = self.scored.mean_of(misses)[1] * math.sqrt(1 + len(misses) / tree.n_rows[0])
        spread = (
            math.sqrt(self._mean((estimates - expected) ** 2)) if np.ptp(estimates) else math.inf
        )
        scale = min(spread, math.sqrt(left), float(_at_most(self.figures.task, expected)))
        scale = max(scale, 1e-6 * abs(expected))
        error = float(np.fmax(margin * per_margin, related))
        return Level(self.place, column, expected, observed, error, scale, own_margin * per_margin)

    def levels(self, values: Array) -> list[Level]:
        """Return the overall figure of the number or the event, or of each of many classes.

        `values` are by node, in real frequencies.
        """
        figures = self.figures
        by_row = figures.as_real(self._values) if figures.are_averages else values[self.leaves]
        return [self._level(x, values[:, x], by_row[:, x]) for x in _columns(figures.task)]

    def early_events(self, model: Model) -> tuple[float, Level] | None:
        """Return the time by which half of these rows' events had come, and their share by then.

        The overall hazard misses events that come too early, if about as many come in the end.
        """
        tree, rows = self.figures.tree, self.scored.rows
        if tree.survival is None or not rows.truth.column(EVENTS).any():
            return None
        time, has_event = rows.truth.column(TIME), rows.truth.column(EVENTS) > 0
        halfway = np.quantile(time[has_event], 0.5, method="lower")
        until = float(f"{min(halfway, tree.survival[0][0, -1]):.3g}")
        left = np.where(has_event, np.inf, time)
        if exposure.has_baseline(model):
            kinds = self._values[:, 0]
            chances = exposure.chance_of_being_seen(model, kinds, left, until)
        else:
            kinds = self.leaves
            chances = curves.chance_of_being_seen(tree, kinds, left, until)
        by_row = replace(self.scored, rows=replace(rows, weight=rows.row_weight))
        (expected, _), (gap, error) = map(
            by_row.mean_of, (chances, (has_event & (time <= until)) - chances)
        )
        # The rows' own error is too small where few have had the event.
        own = max(error, math.sqrt(by_row.mean_of(chances * (1 - chances))[0] / len(time)))
        error = own * math.sqrt(1 + len(time) / tree.n_rows[0])
        spread = math.sqrt(by_row.mean_of((chances - expected) ** 2)[0])
        scale = min(spread if np.ptp(kinds) else math.inf, _RATIO * expected)
        return until, Level(self.place, 0, expected, expected + gap, error, scale, own)

    def slope(self, weight: Array, pooled: bool = False) -> Slope | None:
        found = slope_of(self.scored, self.figures.task, self._values, self.y, weight, pooled)
        return found and Slope(self.place, *found)

    def _by_leaf(self, amounts: Array, weight: Array) -> Array:
        """Return the mean of some amounts in each node that rows end in, and elsewhere NaN."""
        size = len(self.figures.tree)
        sums, totals = (np.bincount(self.leaves, x, size) for x in (weight * amounts, weight))
        return sums / np.where(totals > 0, totals, np.nan)

    def _unexplained(self, amounts: Array, estimates: Array, weight: Array) -> Array:
        """Return, by node, the share of its outcomes' spread that the rows' own estimates leave."""
        left, whole = (
            self._by_leaf(
                (x - np.nan_to_num(self._by_leaf(x, weight))[self.leaves]) ** 2, weight**2
            )
            for x in (amounts - estimates, amounts)
        )
        shares = np.fmin(left / np.where(whole > 0, whole, np.nan), 1)
        n_rows = np.bincount(self.leaves, minlength=len(shares))
        return np.sqrt((n_rows * shares + _BORROWED_ROWS) / (n_rows + _BORROWED_ROWS))

    def by_node(self, weight: Array) -> pd.DataFrame:
        """Return each node's `promised` and `observed` figure, and whether it is `off`.

        `clearly_off` marks a gap that is large, and beyond chance even among all the leaves.
        """
        figures, tree, task = self.figures, self.figures.tree, self.figures.task
        amounts = task.answers.amounts(self.y, figures.shown[self.leaves])
        table = means_by(task, self.leaves, amounts, weight, len(tree))
        observed, low, high = (table[x].to_numpy() for x in ("observed", "low", "high"))
        if figures.is_reweighted:
            real = task.ranges.of_groups(self.leaves, amounts, self.scored.rows.weight, len(tree))
            low, high = (
                np.minimum(figures.reweighted(real[0]), observed),
                np.maximum(figures.reweighted(real[1]), observed),
            )
        promised = figures.means[np.arange(len(tree)), figures.shown]
        estimates, spread, narrowing = promised[self.leaves], figures.spread, np.ones(len(tree))
        if figures.are_averages:  # a group expects the mean of what these very rows were given
            estimates = self._values[:, figures.shown[0]]
            own = self._by_leaf(estimates, weight)
            promised = np.where(np.isnan(own), promised, own)
            spread = math.sqrt(self._mean((estimates - self._mean(estimates)) ** 2))
            spread = max(spread, figures.spread)
            narrowing = self._unexplained(amounts, estimates, weight)
            low, high = (observed + narrowing * (end - observed) for end in (low, high))
        related = math.sqrt(self.scored.design_effect(amounts - estimates))
        now = related * margin_towards(promised, observed, low, high)
        before = related * margin_towards(observed, promised, *figures.ranges_around(promised))
        before *= narrowing
        gap = np.abs(observed - promised) - 1e-9 * np.abs(promised)
        matters, n_groups = _gap_that_matters(figures, spread, promised, observed), len(tree.leaves)
        wider = family_wide(n_groups, _FALSE_ALARMS) / Z
        if task.loss.link == "identity":
            wide_now = now * widening(n_groups, _FALSE_ALARMS, table.rows.to_numpy() - 1)
        else:
            wide_now = now * wider
        wide_both = np.hypot(wide_now, before * wider)
        is_clear = (gap > wide_both) & (gap - now > _NOTABLE * matters)
        is_clear |= (gap > wide_now) & (gap - now > _VERY_FAR * matters)
        table.insert(1, "promised", promised)
        is_off = (gap > np.hypot(now, before)) | (gap > np.maximum(now, _FAR * matters))
        return table.assign(low=low, high=high, off=is_off, clearly_off=is_clear)

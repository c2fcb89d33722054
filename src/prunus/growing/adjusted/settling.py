"""From fitted scores to the model that is printed: short amounts, and starts that keep totals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from msgspec.structs import replace as amend

from prunus.common.arrays import Array
from prunus.data.dataset import Dataset
from prunus.growing.adjusted import figures
from prunus.growing.adjusted.parts import Inputs, Part, Size, questions_of
from prunus.growing.adjusted.regression import Regression
from prunus.kernels.tree.sweeps import keep_monotone, summed
from prunus.model.adjustments import Adjusted, Adjustment, Slope, Term
from prunus.model.fitted import Model
from prunus.model.tree import Tree
from prunus.predicting.adjusting import values_from
from prunus.predicting.routing import descend
from prunus.pruning.shrinkage import balanced
from prunus.tasks import task_with
from prunus.tasks.losses import node_totals
from prunus.tasks.plan import Plan
from prunus.tasks.scales import FACTORS, ODDS, Scale

_OFFSET_BINS = 256
_LEAST_PERCENT, _LEAST_AMOUNT, _MOST_SCORE = 0.02, 0.001, 3.0  # for one `per` of a slope
_BASELINE_ROUNDS = 4
MOST_ROWS = 20_000  # that parts and amounts are fitted on; or a tenth of all, if that is more


def sample_of(rows: Array, seed: int) -> Array:
    """Return as many of these rows as a search can afford."""
    most = max(MOST_ROWS, min(len(rows) // 10, 5 * MOST_ROWS))
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.default_rng(seed).choice(len(rows), most, replace=False))]


def node_means(tree: Tree, leaves: Array, means: Array, weight: Array) -> Array:
    """Return each node's average of its rows' `means`."""
    return np.divide(node_totals(tree, leaves, weight * means), tree.weight)


def with_means(tree: Tree, cut: Array, means: Array, plan: Plan) -> Tree:
    """Return the tree with these means, or chances of the last class, as its balanced estimates."""
    value = np.column_stack([1 - means, means] if plan.task.target.classes else [means])
    return balanced(replace(tree, value=value), cut, plan)


def _digits(number: float, count: int) -> float:
    return float(f"{number:.{count}g}")


def _short_factor(factor: float) -> float:
    """Round a factor to three digits, or to more if its difference from 1 needs them."""
    if not 0.9 < factor < 2 or factor == 1:
        return _digits(factor, 3)
    return round(factor, max(3, 1 - math.floor(math.log10(abs(factor - 1)))))


def _in_round_units(slope: Slope, score: float, scale: Scale) -> tuple[Slope, float]:
    """Return a slope by the power of ten that reads best, which is 1 if it can be, and its score."""
    span, rate = slope.high - slope.low, score / slope.per
    highest = math.floor(math.log10(2 * span))
    power, least = min(0, highest), _LEAST_PERCENT if scale.multiplies else _LEAST_AMOUNT
    while abs(rate) * 10.0**power < least and 10.0 ** (power + 1) <= span:
        power += 1
    while scale.multiplies and abs(rate) * 10.0**power > _MOST_SCORE:
        power -= 1
    per = float(f"1e{power}") * (-1 if slope.centre == slope.high else 1)
    return amend(slope, per=per), rate * per


def _outwards(low: float, high: float) -> tuple[float, float]:
    """Round a span outwards, so that its ends are nobody's own values, and keep its sign."""
    digits = 1 - math.floor(math.log10(high - low or abs(high) or 1))
    step, (below, above) = 10.0**-digits, (round(x, digits) for x in (low, high))
    below = below if below <= low else round(below - step, digits)
    return below + 0.0, above + 0.0 if above >= high else round(above + step, digits)


@dataclass(frozen=True, eq=False)
class Settler:
    """A maker of the sizes of a model whose tree has all its figures, on that tree's `rows`."""

    model: Model
    plan: Plan
    data: Dataset
    rows: Array
    scale: Scale

    @cached_property
    def _inputs(self) -> Inputs:
        return Inputs(self.data.matrix, self.rows)

    @cached_property
    def _truth(self):  # type: ignore[no-untyped-def]
        return self.data.as_given.truth.take(self.rows)

    @cached_property
    def _leaves(self) -> Array:
        return descend(self.model.grown, self.data.matrix)[self.rows]

    @cached_property
    def _limits(self) -> tuple[float, float] | None:
        y = self._truth.y
        if self.scale is ODDS:
            return None
        low, high = _outwards(float(y.min()), float(y.max()))
        return (0.0 if self.scale is FACTORS else low), high

    @property
    def _odds_of(self) -> int | None:
        return self.model.target.event if self.scale is ODDS else None

    @property
    def _sign(self) -> int:
        """-1 if the printed odds are of the first class, since scores are those of the last."""
        return -1 if self._odds_of == 0 else 1

    def _adjustment(self, term: Term, score: float) -> Adjustment:
        weight, score = self._truth.row_weight, self._sign * score
        if isinstance(term, Slope):
            term, score = _in_round_units(term, score, self.scale)
        elif 2 * np.count_nonzero(self._inputs.of_term(term)) > len(weight):
            term, score = term.opposite(), -score  # so that the usual row has no adjustment
        amount = float(self.scale.amounts(np.array(score)))
        amount = _short_factor(amount) if self.scale.multiplies else _digits(amount, 3)
        values = self._inputs.of_term(term)
        variance = weight @ np.square(values - weight @ values / weight.sum()) / weight.sum()
        spread = _digits(abs(score) * math.sqrt(variance), 4)
        return Adjustment(term, amount, spread, _digits(np.count_nonzero(values) / len(values), 4))

    def _starts(self, offsets: Array, weight: Array) -> Array:
        """Return each node's score at which its rows' predictions add up to its own total."""
        tree, scale = self.model.grown, self.scale
        low, high = self._limits or (0.0, 1.0)
        places = (offsets - offsets.min()) * ((_OFFSET_BINS - 1) / (np.ptp(offsets) or 1.0))
        cells, size = (
            self._leaves * _OFFSET_BINS + places.astype(np.int64),
            len(tree) * _OFFSET_BINS,
        )
        weights, sums = (
            summed(tree.right, np.bincount(cells, x, size).reshape(len(tree), -1))
            for x in (weight, weight * offsets)
        )
        centres = np.divide(sums, weights, out=np.zeros_like(sums), where=weights > 0)
        totals = weights.sum(axis=1)
        weights /= totals[:, None]
        wanted = scale.link(tree.value[:, -1] * tree.weight / totals)
        starts = wanted - (weights * centres).sum(axis=1)
        for _ in range(30):
            means = scale.means(starts[:, None] + centres)
            held = np.clip(means, low, high)
            mean = (weights * held).sum(axis=1)
            if np.abs(gaps := wanted - scale.link(mean)).max() < 1e-6 * (
                1 if scale.multiplies else high - low
            ):
                break
            slopes = (weights * scale.variances(means) * (held == means)).sum(axis=1)
            starts += gaps / np.clip(slopes / (scale.variances(mean) + 1e-300), 0.3, 1)
        if self.plan.directions.any():  # only a question set by hand can be on such a column
            bounds = np.tile([-np.inf, np.inf], (len(tree), 1))
            keep_monotone(tree.right, self.plan.directions[tree.column], bounds, starts)
        return starts

    def _short_starts(self, scores: Array) -> Array:
        starts = self.scale.amounts(self._sign * scores).tolist()
        spread = np.sqrt(np.cov(self._truth.y, aweights=self._truth.weight, ddof=0))
        if self.scale.multiplies or not spread:
            return np.array([_digits(start, 4) for start in starts])
        digits = 3 - math.floor(math.log10(2 * spread))
        return np.array([round(start, digits) + 0.0 for start in starts])

    def _on_own_baseline(self, size: Size) -> tuple[Size, Array, Array | None]:
        """Return a size, each row's weight and any baseline hazard, once they suit each other.

        Rows of high hazard leave first, so the hazard of all rows falls faster than any row's own.
        """
        task, truth = task_with(self.model.target), self._truth
        if not task.target.follow_up:
            return size, truth.weight, None
        steady = self.data.weight[self.rows] / truth.weight
        for _ in range(_BASELINE_ROUNDS):
            hazards = self.scale.means(self._inputs.scores([size])[0])
            own, baseline = task.on_own_baseline(self.model.grown, truth, hazards)
            size = fitted(
                size.parts, self._inputs, own.y, own.weight * steady, self.scale, self.plan
            )
        return size, own.weight, baseline

    def settled(self, size: Size, optimism: float) -> Adjusted:
        """Return a size as it is printed. With `optimism`, it has ranges for single rows too."""
        tree, scale = self.model.grown, self.scale
        asked = [part in size.parts for part in questions_of(tree)]
        cut = np.isin(np.arange(len(tree)), tree.splits[asked])
        size, weight, baseline = self._on_own_baseline(size)
        each = (self._adjustment(*pair) for pair in size.adjustments)
        adjustments = sorted((x for x in each if x.spread), key=lambda x: -x.spread)
        offsets = np.zeros(len(self.rows))
        for adjustment in adjustments:
            offsets += scale.scores(np.array(adjustment.amount)) * self._inputs.of_term(
                adjustment.term
            )
        starts, reached = (
            self._short_starts(self._starts(self._sign * offsets, weight)),
            tree.reached(cut),
        )
        numbers = self.model.numbers[reached].tolist()
        adjusted = Adjusted(
            scale.name,
            dict(zip(numbers, starts[reached].tolist(), strict=True)),
            tuple(adjustments),
            self._limits,
            self._odds_of,
            baseline=None if baseline is None else tuple(baseline.tolist()),
        )
        leaves = tree.under_cut(cut, self._leaves)
        values = values_from(adjusted, scale.scores(starts)[leaves] + offsets)
        own = figures.own_figures(
            self.model, self.plan, values, self._truth, self.data.weight[self.rows]
        )
        if not optimism:
            return amend(adjusted, own=own)
        spreads, quantiles = figures.ranges(
            tree, leaves, values[:, 0], self._truth, scale, optimism
        )
        by_number = dict(zip(numbers, spreads[reached].tolist(), strict=True))
        return amend(adjusted, own=own, spreads=by_number, quantiles=tuple(quantiles.tolist()))


def fitted(
    parts: Sequence[Part], inputs: Inputs, y: Array, weight: Array, scale: Scale, plan: Plan
) -> Size:
    """Return these very parts with their amounts, but for any that break a monotone constraint.

    A step that the earlier parts already make is left out too.
    """
    fit = Regression(scale, y, weight, plan.directions, len(parts))
    for part in parts:
        fit.add(part, inputs.of_part(part))
        if part.path is None and not fit.is_last_new():
            fit.remove(len(fit.parts))
    fit.converge(tolerance=0.01)
    return fit.size()

"""From fitted scores to the model that is printed, whose starts keep each group's total."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from msgspec.structs import replace as amend

from prunus.common.arrays import Array
from prunus.data.dataset import Dataset
from prunus.growing.adjusted import figures, rounding
from prunus.growing.adjusted.parts import Inputs, Size, cut_with
from prunus.growing.adjusted.regression import regression_on
from prunus.growing.adjusted.starting import MOST_ROWS, sample_of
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
from prunus.tasks.truth import Truth

_OFFSET_BINS = 256  # in which a node's rows are summed, to solve for its start
_MOST_STEPS, _BASELINE_ROUNDS = 50, 4


def node_means(tree: Tree, leaves: Array, means: Array, weight: Array) -> Array:
    """Return each node's average of its rows' `means`."""
    return np.divide(node_totals(tree, leaves, weight * means), tree.weight)


def with_means(tree: Tree, cut: Array, means: Array, plan: Plan) -> Tree:
    """Return the tree with these means, or chances of the last class, as its balanced estimates."""
    return balanced(replace(tree, value=plan.task.loss.values_with(means)), cut, plan)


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
    def _truth(self) -> Truth:
        return self.data.as_given.truth.take(self.rows)

    @cached_property
    def _leaves(self) -> Array:
        return descend(self.model.grown, self.data.matrix)[self.rows]

    @cached_property
    def _limits(self) -> tuple[float, float] | None:
        if self.scale is ODDS:
            return None
        low, high = rounding.outwards(float(self._truth.y.min()), float(self._truth.y.max()))
        return (0.0 if self.scale is FACTORS else low), high

    @cached_property
    def _deviation(self) -> float:
        """The standard deviation of the target, without any outliers."""
        return math.sqrt(np.cov(self._truth.y, aweights=self.data.weight[self.rows], ddof=0))

    @property
    def _odds_of(self) -> int | None:
        return self.model.target.event if self.scale is ODDS else None

    @property
    def _sign(self) -> int:
        """-1 if the printed odds are of the first class, since fitted scores are of the last."""
        return -1 if self._odds_of == 0 else 1

    @cached_property
    def _known(self) -> dict[Term, tuple[float, tuple[float, ...], float]]:
        return {}

    def _figures_of(self, term: Term) -> tuple[float, tuple[float, ...], float]:
        """Return the standard deviation of a term, its shares of the rows, and its mean."""
        if term not in self._known:
            values, weight = self._inputs.of_term(term), self._truth.row_weight
            mean = float(weight @ values / weight.sum())
            variance = weight @ np.square(values - mean) / weight.sum()
            shares = (
                rounding.to_digits(x, 4) for x in term.shares(self._inputs.cells(term.column))
            )
            deviation = math.sqrt(variance) * bool(np.ptp(values * 1.0))
            self._known[term] = deviation, tuple(shares), rounding.to_digits(mean, 6)
        return self._known[term]

    def _adjustment(self, term: Term, score: float) -> Adjustment:
        score *= self._sign
        if isinstance(term, Slope):
            term, score = rounding.in_round_units(term, score, self.scale)
        elif self._inputs.of_term(term).mean() > 0.5:
            term, score = term.opposite(), -score  # so that the usual row has no adjustment
        deviation, shares, mean = self._figures_of(term)
        spread = rounding.to_digits(abs(score) * deviation, 4)
        return Adjustment(term, rounding.short_amount(score, self.scale), spread, shares, mean)

    def _binned(self, offsets: Array, weight: Array) -> tuple[Array, Array]:
        """Return the weight and the mean offset of each node's rows, in bins of their offsets."""
        tree, size = self.model.grown, len(self.model.grown) * _OFFSET_BINS
        places = (offsets - offsets.min()) * ((_OFFSET_BINS - 1) / (np.ptp(offsets) or 1.0))
        cells = self._leaves * _OFFSET_BINS + places.astype(np.int64)
        weights, sums = (
            summed(tree.right, np.bincount(cells, x, size).reshape(len(tree), -1))
            for x in (weight, weight * offsets)
        )
        return weights, np.divide(sums, weights, out=np.zeros_like(sums), where=weights > 0)

    def _starts(self, offsets: Array, weight: Array) -> Array:
        """Return each node's score at which its rows' predictions add up to its own total."""
        tree, scale, (low, high) = self.model.grown, self.scale, self._limits or (0.0, 1.0)
        weights, centres = self._binned(offsets, weight)
        totals = weights.sum(axis=1)
        weights /= totals[:, None]
        wanted = scale.link(np.clip(tree.value[:, -1] * tree.weight / totals, low, high))
        starts = wanted - (weights * centres).sum(axis=1)
        for _ in range(_MOST_STEPS):
            means = scale.means(starts[:, None] + centres)
            held = np.clip(means, low, high)
            mean = (weights * held).sum(axis=1)
            gaps = wanted - scale.link(mean)
            if np.abs(gaps).max() <= 1e-5 * (1 if scale.multiplies else self._deviation):
                break
            slopes = (weights * scale.variances(means) * (held == means)).sum(axis=1)
            starts += gaps / np.clip(slopes / (scale.variances(mean) + 1e-300), 0.3, 1)
        if self.plan.directions.any():  # only a question set by hand can be on such a column
            bounds = np.tile([-np.inf, np.inf], (len(tree), 1))
            keep_monotone(tree.right, self.plan.directions[tree.column], bounds, starts)
        return starts

    def _on_own_baseline(self, size: Size) -> tuple[Size, Array, Array | None]:
        """Return a size, each row's weight and any baseline hazard, once they suit each other.

        Rows of high hazard leave first, so the hazard of all rows falls faster than any row's own.
        """
        task, truth, inputs = task_with(self.model.target), self._truth, self._inputs
        if not task.target.follow_up:
            return size, truth.weight, None
        steady, strata = self.data.weight[self.rows], task.strata.of(truth.y)
        some, weight = sample_of(np.arange(len(steady)), steady, strata, self.plan.seed)
        sampled = inputs if len(some) == len(steady) else Inputs(self.data.matrix, self.rows[some])
        fit = regression_on(
            size.parts, sampled, truth.y[some], weight, self.scale, self.plan.directions
        )
        for _ in range(_BASELINE_ROUNDS):
            hazards = self.scale.means(inputs.scores([fit.size()])[0])
            own, baseline = task.on_own_baseline(self.model.grown, truth, hazards)
            fit.expose((own.weight / truth.weight)[some])
        return fit.size(), own.weight, baseline

    def settled(self, size: Size, optimism: float) -> Adjusted:
        """Return a size as it is printed. With `optimism`, it has ranges for single rows too."""
        tree, scale, cut = self.model.grown, self.scale, cut_with(self.model.grown, size.parts)
        size, weight, baseline = self._on_own_baseline(size)
        each = (self._adjustment(term, score) for term, score in size.adjustments)
        adjustments = sorted((x for x in each if x.spread), key=lambda x: -x.spread)
        offsets = np.zeros(len(self.rows))
        for adjustment in adjustments:
            offsets += scale.scores(np.array(adjustment.amount)) * self._inputs.of_term(
                adjustment.term
            )
        scores = self._sign * self._starts(self._sign * offsets, weight)
        starts, reached = rounding.short_starts(scores, scale, self._deviation), tree.reached(cut)
        numbers = self.model.numbers[reached].tolist()
        adjusted = Adjusted(
            scale.name,
            dict(zip(numbers, starts[reached].tolist(), strict=True)),
            tuple(adjustments),
            self._limits,
            self._odds_of,
            baseline=None if baseline is None else tuple(baseline.tolist()),
        )
        leaves = tree.under_cut(cut, np.arange(len(tree)))[self._leaves]
        values = values_from(adjusted, scale.scores(starts)[leaves] + offsets)
        steady = self.data.weight[self.rows]
        adjusted = amend(
            adjusted, own=figures.own_figures(self.model, self.plan, values, self._truth, steady)
        )
        if not optimism:
            return adjusted
        spreads, quantiles = figures.ranges(
            tree, leaves, values[:, 0], self._truth, scale, optimism
        )
        some = slice(None, None, len(leaves) // MOST_ROWS + 1)
        for node in np.flatnonzero(cut & reached)[::-1].tolist():
            is_below = (leaves[some] > node) & (leaves[some] < tree.subtree(node).stop)
            merged = values_from(adjusted, scale.scores(starts[node]) + offsets[some][is_below])
            errors = figures.errors_of(merged[:, 0], self._truth.y[some][is_below], scale)
            least = max(spreads[node + 1], spreads[tree.right[node]])
            spreads[node] = max(figures.spread_to_hold(errors, quantiles / optimism), least)
        by_number = dict(zip(numbers, spreads[reached].tolist(), strict=True))
        return amend(adjusted, spreads=by_number, quantiles=tuple(quantiles.tolist()))

"""A tree with adjustments as a rival to the plain one: its scale, its size, and which is kept."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from msgspec.structs import replace as amend

from prunus.common.arrays import Array
from prunus.common.messages import InputError
from prunus.common.workers import Workers, single_threaded_blas
from prunus.data.dataset import Dataset, Fold
from prunus.data.missing import plan_imputation
from prunus.fit.size_rules import EASY_LEAVES, pick_size, price_of_doubling
from prunus.growing.adjusted.bins import Bins
from prunus.growing.adjusted.figures import errors_of
from prunus.growing.adjusted.offers import Limits, Scanner
from prunus.growing.adjusted.parts import Inputs, Size, questions_of, shape_with
from prunus.growing.adjusted.regression import E, Regression
from prunus.growing.adjusted.search import Search
from prunus.growing.adjusted.settling import Settler, node_means, sample_of, with_means
from prunus.growing.figures import tree_of, with_own_figures
from prunus.kernels.tree.losses import N_SUMS
from prunus.model.fitted import Model, number_nodes
from prunus.model.options import DECLARED, Check, Options, Support, is_auto, one_of
from prunus.model.sizes import HeldOut
from prunus.predicting.routing import descend
from prunus.pruning.residuals import MATCHED
from prunus.pruning.resize import sizes_of
from prunus.pruning.trials import HeldOutScores, Trial, row_loss_sums
from prunus.tasks.base import Task
from prunus.tasks.plan import Plan, count_of
from prunus.tasks.scales import FACTORS, ODDS, PERCENT, UNITS, Scale

FOLDS = 5
MOST_PARTS = int(E("MOST", 60))
PART_PRICE = E("PRICE", 0.5)  # of a leaf's: a part is one line, and a leaf a whole path
STOP = E("STOP", 0.5)  # of that price: the search ends at a part that gains less
PILOT_PARTS = int(E("PILOT", 12))  # with which units are compared with percent
MARGIN = E("MARGIN", 0.5)  # standard errors
STORED = (*range(7), 8, 10, 12, 15, 18, 22, 26, 32, 40, 50, 60)  # numbers of parts
_ROWS_AT_ONCE = 4096
_UNLIMITED = 2**31
_OF_ONE_TREE = {"cp", "ccp_alpha", "prune_on", "shrinkage", "min_impurity_decrease", "max_features"}
_SUPPORT = Support(
    "with adjustments=",
    set(DECLARED) - _OF_ONE_TREE - {"method"},
    {
        "criterion": Check(lambda criterion: criterion not in ("error", "absolute_error"), ""),
        "missing": one_of("drop_rows", "drop_columns"),
    },
)


def check_adjustable(task: Task, options: Options) -> None:
    """Refuse a target, or an option, that a tree with adjustments cannot have."""
    target = task.target
    if target.outputs:
        raise InputError("adjustments= needs one target, and not several outputs.")
    if target.width > 2:
        raise InputError(
            f"adjustments= needs a number or two classes, but {target.name!r} has "
            f"{target.width:,} classes. Predict one class against the rest, or fit a plain tree."
        )
    _SUPPORT.require(options)


def limits_of(plan: Plan, weight: Array, share: float = 1.0) -> Limits:
    """Return the limits for a tree on rows of this weight, if it is shaped on a `share` of them."""
    options, n_rows = plan.options, len(weight)
    return Limits(
        rows=int(np.ceil(share * count_of(plan.min_leaf, n_rows)))
        if share == 1
        else count_of(plan.min_leaf, round(share * n_rows)),
        weight=options.min_weight_fraction_leaf * share * weight.sum() * (1 - 1e-12),
        rows_to_split=count_of(options.min_samples_split, round(share * n_rows)),
        depth=options.max_depth or _UNLIMITED,
        questions=(options.max_leaf_nodes or _UNLIMITED) - 1,
        adjustments=_UNLIMITED if is_auto(options.adjustments) else int(options.adjustments),
    )


class Searches:
    """A starter of searches on any of a table's rows, which share one set of bins."""

    def __init__(self, data: Dataset, plan: Plan, rows: Array, columns: Array) -> None:
        self.data, self.plan = data, plan
        self._bins = Bins.of(
            self._cells(sample_of(rows, plan.seed), columns), data.schema, columns, plan
        )

    def _cells(self, rows: Array, columns: Array) -> Array:
        return np.ascontiguousarray(self.data.matrix[rows][:, columns].T)

    def start(self, rows: Array, scale: Scale, readable: bool, **limits: int) -> Search:
        data, plan, bins = self.data, self.plan, self._bins
        sample = sample_of(rows, plan.seed)
        allowed = limits_of(plan, data.weight[rows], len(sample) / len(rows))._replace(**limits)
        weight = data.weight[sample]
        scanner = Scanner(bins, bins.codes(self._cells(sample, bins.positions)), weight, allowed)
        room = max(MOST_PARTS, limits.get("questions", 0) + limits.get("adjustments", 0)) + 3
        fit = Regression(scale, data.y[sample], weight, plan.directions, room)
        return Search(scanner, Inputs(data.matrix, sample), fit, plan.noise.design_effect, readable)


def _left_out_errors(fit: Regression) -> Array:
    """Return each row's weighted squared error, about as it would be if the row were left out."""
    leverage = ((fit.inverse @ fit.inputs) * fit.weighted).sum(axis=0)
    return fit.weight * np.square(fit.unit * (fit.y - fit.means()) / np.maximum(1 - leverage, 0.01))


@dataclass(frozen=True, eq=False)
class Adjuster:
    """The fit of a tree with adjustments, on the folds of the plain tree."""

    data: Dataset
    plan: Plan
    folds: list[Fold]
    workers: Workers

    def _rows(self, mask: Array) -> Array:
        return self.data.rows_of(mask & self._kept.rows & (self.data.weight > 0))

    @cached_property
    def _kept(self) -> Any:
        given = self.data.as_given
        return plan_imputation(given, given.weight > 0, self.plan.options)

    @cached_property
    def _all_rows(self) -> Array:
        return self._rows(self._kept.rows)

    @cached_property
    def _searches(self) -> Searches:
        return Searches(self.data, self.plan, self._all_rows, self._kept.columns)

    @property
    def _n_independent(self) -> float:
        return len(self._all_rows) / self.plan.noise.design_effect

    def _sizes(self, search: Search, most: int) -> list[Size]:
        doubling = price_of_doubling(
            1, 1, PART_PRICE * self.plan.task.leaf_price, self._n_independent
        )
        return search.sizes(most, STOP * doubling, self.workers)

    @cached_property
    def _main(self) -> Search:
        """The search on all rows. It is in percent if that does clearly better on its first parts."""
        plan, rows = self.plan, self._all_rows
        y, link = self.data.y[rows], plan.task.loss.link
        if link != "identity" or plan.criterion == "poisson":
            return self._searches.start(
                rows, {"logit": ODDS, "log": FACTORS}.get(link, PERCENT), True
            )
        units = self._searches.start(rows, UNITS, True)
        if self.data.as_given.y[self._kept.rows].min() < 0 or not y.any():
            return units
        percent = self._searches.start(rows, PERCENT, True)
        for search in (units, percent):
            self._sizes(search, PILOT_PARTS)
        saved = _left_out_errors(units.fit) - _left_out_errors(percent.fit)
        standard_error = saved.std() * np.sqrt(plan.noise.design_effect / len(saved))
        return percent if saved.mean() > E("PSE", 1) * standard_error else units

    def _means(self, sizes: list[Size], rows: Array, span: Array) -> Array:
        scores = Inputs(self.data.matrix, rows).scores(sizes)
        means = self._main.fit.scale.means(scores)
        return means if self._main.fit.scale is ODDS else np.clip(means, span.min(), span.max())

    def _trial(self, fold: Fold, n_sizes: int) -> tuple[Array, list[Size]]:
        """Return the loss sums of a fold's held-out rows at each number of parts, and its sizes."""
        data, train, held = self.data, self._rows(fold[0]), self.data.rows_of(fold[1])
        search = self._searches.start(train, self._main.fit.scale, False)
        sizes = self._sizes(search, n_sizes - 1)
        sizes += sizes[-1:] * (n_sizes - len(sizes))
        span, sums = (
            np.array([data.y[train].min(), data.y[train].max()]),
            np.zeros((n_sizes, N_SUMS)),
        )
        for rows in np.array_split(held, len(held) // _ROWS_AT_ONCE + 1):
            means = self._means(sizes, rows, span)
            values = (
                np.stack([1 - means, means], 2) if data.task.target.classes else means[..., None]
            )
            sums += row_loss_sums(self.plan, values, data.y[rows], data.weight[rows])
        return sums, sizes

    def _optimism(self, sizes: list[Size], tried: list[list[Size]]) -> Array:
        """Return, by size, how many times as far held-out rows fall as training rows; or 0s."""
        if not self.data.task.has_row_ranges:
            return np.zeros(len(sizes))
        y, scale = self.data.y, self._main.fit.scale

        def errors(some: list[Size], rows: Array) -> Array:
            rows = sample_of(rows, self.plan.seed)[:: len(rows) // _ROWS_AT_ONCE + 1]
            return np.abs(errors_of(self._means(some, rows, y[self._all_rows]), y[rows], scale))

        pairs = zip(tried, self.folds, strict=True)
        held = np.hstack([errors(some, self._rows(fold[1])) for some, fold in pairs])
        theirs, own = (
            np.quantile(x, MATCHED, axis=1) for x in (held, errors(sizes, self._all_rows))
        )
        return np.maximum(theirs / np.where(own > 0, own, np.inf), 1)

    def _is_better(self, ours: HeldOut, n_parts: int, plain: Model, root: float) -> bool:
        """Say whether a size is clearly better than the plain tree, or as good and far smaller."""
        assert plain.held_out
        theirs = plain.held_out
        margin = MARGIN * min(ours.std, ours.advantage_std) + 1e-9 * root
        left = min(ours.error, theirs.error)
        price = price_of_doubling(
            left, max(root - left, 0), self.plan.task.leaf_price, self._n_independent
        )
        doublings = np.log2((plain.n_leaves + EASY_LEAVES) / (n_parts + 1 + EASY_LEAVES))
        lead = theirs.error - ours.error
        return bool(lead > -margin and lead + price * max(doublings, 0) > margin)

    def rival_of(self, plain: Model, trials: list[Trial]) -> Model | None:
        """Return a finished model with adjustments, if one does better than the plain one."""
        if not (trials and plain.held_out and self._kept.columns.size and self._all_rows.size):
            return None
        if not all(self._rows(train).size for train, _ in self.folds):
            return None
        with single_threaded_blas():
            sizes = self._sizes(self._main, MOST_PARTS)
            if not any(size.adjustments for size in sizes):
                return None
            done = self.workers.map(
                lambda fold: self._trial(fold, len(sizes)), self.folds, "Trying adjustments"
            )
            totals = np.sum([sums for sums, _ in done], axis=0)[:, None]
            scores = HeldOutScores.of(totals, trials, self.plan).at_shrinkage(0)
            counts = np.array([len(size.parts) for size in sizes])
            candidates = {"n_leaves": counts + 1, "n_parts": counts}
            price = PART_PRICE * self.plan.task.leaf_price
            chosen = counts[
                pick_size(
                    self.plan.options.size_rule, scores, candidates, price, self._n_independent
                )
            ]
            held_out = scores.each()
            if not (
                sizes[chosen].adjustments
                and self._is_better(held_out[chosen], chosen, plain, held_out[0].error)
            ):
                return None
            stored = sorted(
                {chosen, *counts[[x for x in STORED if x <= 2 * chosen and x < len(sizes)]]}
            )
            optimism = self._optimism(
                [sizes[x] for x in stored], [[some[x] for x in stored] for _, some in done]
            )
            model = self._with_tree(plain, sizes[chosen], sizes[stored[-1]])
            settler = Settler(
                model,
                self.plan,
                self.data,
                self.data.rows_of(self._kept.rows),
                self._main.fit.scale,
            )
            each = [
                amend(settler.settled(sizes[x], widening), held_out=held_out[x])
                for x, widening in zip(stored, optimism.tolist(), strict=True)
            ]
        own = stored.index(chosen)
        return replace(
            model,
            adjusted=each[own],
            adjusted_sizes=tuple(
                {x.n_parts: x for x in (*each, each[own])}[n]
                for n in sorted({x.n_parts for x in each})
            ),
            held_out=held_out[chosen],
            provenance=amend(model.provenance, optimism=float(optimism[own])),
        )

    def _with_tree(self, plain: Model, chosen: Size, largest: Size) -> Model:
        """Return a model of the largest size's tree, cut to the chosen size, with its figures.

        A node's estimate is the mean prediction for its rows.
        """
        data, plan, rows = self.data, self.plan, self._all_rows
        shape = shape_with(largest.parts)
        cut = np.isin(
            np.arange(len(shape)), shape.splits[[x in chosen.parts for x in questions_of(shape)]]
        )
        everyones = descend(shape, data.matrix, self.workers)
        leaves, y, weight = everyones[rows], data.y[rows], data.weight[rows]
        tree = tree_of(shape, leaves, y, weight, plan, trust=np.ones(len(shape)))
        means = self._means([chosen, largest], rows, y)
        last = np.where(tree.reached(cut), *(node_means(tree, leaves, x, weight) for x in means))
        tree = with_means(tree, cut, last, plan)
        made = amend(
            plain.provenance, search="fair", shrinkage=0.0, validation=data.describe(self.folds)
        )
        event = plan.task.strata.event(plan.task.strata.real_totals(tree, plan.options)[0])
        model = replace(
            plain,
            target=amend(plain.target, event=event),
            grown=tree,
            cut=cut,
            sizes=None,
            curves=(),
            provenance=made,
            notes=self._kept.notes,
        )
        model = replace(model, numbers=number_nodes(tree, cut, sizes_of(model).collapse))
        counted = data.rows_of(self._kept.rows)
        return with_own_figures(model, plan, data, everyones[counted], counted, 0.0)

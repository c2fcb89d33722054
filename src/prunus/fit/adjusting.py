"""A tree with adjustments as a rival to the plain one: its scale, its size, and which is kept."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace as amend

from prunus.common.arrays import Array
from prunus.common.messages import InputError
from prunus.common.workers import Workers, single_threaded_blas
from prunus.data.dataset import Dataset, Fold
from prunus.data.missing import Imputation, plan_imputation
from prunus.fit.size_rules import pick_size, price_of_a_leaf
from prunus.growing.adjusted.figures import errors_of
from prunus.growing.adjusted.parts import Inputs, Size, cut_with, shape_with
from prunus.growing.adjusted.search import Price, Search
from prunus.growing.adjusted.settling import Settler, node_means, with_means
from prunus.growing.adjusted.starting import Searches
from prunus.growing.figures import tree_of, with_own_figures
from prunus.kernels.tree.losses import LOSS, N_SUMS
from prunus.model.fitted import Model, number_nodes
from prunus.model.options import DECLARED, Check, Options, Support, one_of
from prunus.model.sizes import HeldOut
from prunus.predicting.routing import descend
from prunus.pruning.residuals import MATCHED
from prunus.pruning.resize import sizes_of
from prunus.pruning.trials import HeldOutScores, Trial, row_loss_sums
from prunus.tasks.base import Task
from prunus.tasks.plan import Plan
from prunus.tasks.scales import FACTORS, ODDS, PERCENT, UNITS, Scale

FOLDS = 5
MOST_PARTS = 60
PART_PRICE = 0.2  # of a leaf's: a part is one line to read, and a leaf a whole path
SEARCHED_PRICE = 0.5  # of that: the search goes on while parts gain this much
PILOT_PARTS = 12  # with which percent is compared with units
MARGIN = 0.5  # standard errors, within which two models are as good as each other
STORED = (*range(7), 8, 10, 12, 15, 18, 22, 26, 32, 40, 50, 60)  # numbers of parts
_LOOK_AHEAD = 3  # parts; a search that goes on may come back to a size with better ones
_ROWS_AT_ONCE = 4096
_OF_ONE_TREE = {"method", "cp", "ccp_alpha", "prune_on", "shrinkage"}
_SUPPORT = Support(
    "with adjustments=",
    set(DECLARED) - _OF_ONE_TREE - {"min_impurity_decrease", "max_features"},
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


def part_price(plan: Plan, n_rows: int, share: float = 1.0) -> Price:
    """Return a share of what the size rule asks of one more part, on so many rows."""
    price, n_rows_apart = (
        share * PART_PRICE * plan.task.leaf_price,
        n_rows / plan.noise.design_effect,
    )
    return lambda left, explained, n_parts: price_of_a_leaf(
        left, explained, price, n_rows_apart, n_parts + 1
    )


class _FoldResult(NamedTuple):
    sizes: list[Size]  # by number of parts
    sums: Array  # likewise: the loss sums of the held-out rows


@dataclass(frozen=True, eq=False)
class Adjuster:
    """The fit of a tree with adjustments, on the folds of the plain tree."""

    data: Dataset
    plan: Plan
    folds: list[Fold]
    workers: Workers

    @cached_property
    def _kept(self) -> Imputation:
        given = self.data.as_given
        return plan_imputation(given, given.weight > 0, self.plan.options)

    def _rows(self, mask: Array) -> Array:
        """Return those of some rows that may shape a model."""
        return self.data.rows_of(mask & self._kept.rows & (self.data.weight > 0))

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
        price = part_price(self.plan, len(self._all_rows), SEARCHED_PRICE)
        return search.sizes(most, price, self.workers)

    @cached_property
    def _main(self) -> Search:
        """The search on all rows. It is in percent if its first parts do clearly better so."""
        start = partial(self._searches.start, self._all_rows, most=MOST_PARTS, readable=True)
        link = self.plan.task.loss.link
        if link != "identity" or self.plan.criterion == "poisson":
            return start({"logit": ODDS, "log": FACTORS}.get(link, PERCENT))
        if self.data.y[self._kept.rows].min() < 0:
            return start(UNITS)
        units, percent = pilots = start(UNITS), start(PERCENT)
        self.workers.map(partial(self._sizes, most=PILOT_PARTS), pilots)
        saved = units.fit.left_out_errors() - percent.fit.left_out_errors()
        standard_error = saved.std() * np.sqrt(self.plan.noise.design_effect / len(saved))
        return percent if saved.mean() > standard_error else units

    @property
    def _scale(self) -> Scale:
        return self._main.fit.scale

    def _means(self, sizes: list[Size], rows: Array, outcomes: Array) -> Array:
        """Return what each size predicts for some rows, within the outcomes that it learned."""
        means = self._scale.means(Inputs(self.data.matrix, rows).scores(sizes))
        return np.clip(means, outcomes.min(), outcomes.max(), out=means)

    def _try_fold(self, fold: Fold, n_sizes: int) -> _FoldResult:
        train, held = self._rows(fold[0]), self.data.rows_of(fold[1])
        most = n_sizes + _LOOK_AHEAD
        sizes = self._sizes(self._searches.start(train, self._scale, most, False), most)[:n_sizes]
        sizes += sizes[-1:] * (n_sizes - len(sizes))
        return _FoldResult(sizes, self._loss_sums(sizes, train, held))

    def _loss_sums(self, sizes: list[Size], train: Array, held: Array) -> Array:
        data, sums = self.data, np.zeros((len(sizes), N_SUMS))
        ends = np.array([data.y[train].min(), data.y[train].max()])
        for rows in np.array_split(held, len(held) // _ROWS_AT_ONCE + 1):
            values = data.task.loss.values_with(self._means(sizes, rows, ends))
            sums += row_loss_sums(self.plan, values, data.y[rows], data.weight[rows])
        return sums

    def _optimism(self, sizes: list[Size], tried: list[list[Size]]) -> Array:
        """Return, by size, how many times as far held-out rows fall as training rows; or 0s."""
        if not self.data.task.has_row_ranges:
            return np.zeros(len(sizes))
        outcomes = self.data.y[self._all_rows]

        def distances(some: list[Size], rows: Array) -> Array:
            rows = rows[:: len(rows) // _ROWS_AT_ONCE + 1]
            return np.abs(
                errors_of(self._means(some, rows, outcomes), self.data.y[rows], self._scale)
            )

        pairs = zip(tried, self.folds, strict=True)
        held = np.hstack([distances(some, self.data.rows_of(fold[1])) for some, fold in pairs])
        theirs, own = (np.quantile(x, MATCHED, 1) for x in (held, distances(sizes, self._all_rows)))
        return np.maximum(theirs / np.where(own > 0, own, np.inf), 1)

    def _is_better(self, ours: HeldOut, n_parts: int, plain: Model, root: HeldOut) -> bool:
        """Say whether a size leads the plain tree by enough; the smaller it is, the less it needs.

        At the plain tree's size it must lead by the margin, and at a quarter it may trail by that.
        """
        assert plain.held_out
        margin = MARGIN * min(ours.std, ours.advantage_std)
        halvings = np.clip(np.log2(plain.n_leaves / (n_parts + 1)), 0, 2)
        return bool(plain.held_out.error - ours.error > margin * (1 - halvings) + 1e-9 * root.error)

    @cached_property
    def _found(self) -> tuple[list[Size], list[_FoldResult]]:
        """The sizes of the search on all rows, and each fold's result if any has an adjustment."""
        if not (self.plan.options.adjustments and self.folds and self._kept.columns.size):
            return [], []
        if not all(self._rows(train).size for train, _ in self.folds):
            return [], []
        with single_threaded_blas():
            varies = np.ptp(self.data.y[self._all_rows])
            sizes = self._sizes(self._main, MOST_PARTS) if varies else []
            if not any(size.adjustments for size in sizes):
                return [], []
            try_fold = partial(self._try_fold, n_sizes=len(sizes))
            return sizes, self.workers.map(try_fold, self.folds, "Trying adjustments")

    def _choice(self, plain: Model, trials: list[Trial]) -> tuple[int, tuple[HeldOut, ...]]:
        """Return the chosen number of parts (0 to keep the plain tree), and every size's score."""
        (sizes, results), plan = self._found, self.plan
        if not (results and plain.held_out):
            return 0, ()
        totals = np.sum([result.sums for result in results], axis=0)[:, None]
        scores = HeldOutScores.of(totals, trials, plan).at_shrinkage(0)
        counts = np.array([len(size.parts) for size in sizes])
        candidates = {"n_leaves": counts + 1, "n_parts": counts}
        price, rule = PART_PRICE * plan.task.leaf_price, plan.options.size_rule
        chosen = counts[pick_size(rule, scores, candidates, price, self._n_independent)]
        # The search on all rows can miss what the folds found, and its own loss then shows it.
        held = np.concatenate([self.data.rows_of(fold[1]) for fold in self.folds])
        with single_threaded_blas():
            own = self._loss_sums([sizes[0], sizes[chosen]], self._all_rows, held)[1]
        totals[chosen] = max(totals[chosen, 0], own, key=lambda sums: sums[LOSS])
        held_out = HeldOutScores.of(totals, trials, plan).at_shrinkage(0).each()
        is_better = self._is_better(held_out[chosen], chosen, plain, held_out[0])
        return chosen if sizes[chosen].adjustments and is_better else 0, held_out

    def to_beat(self, plain: Model, trials: list[Trial]) -> float:
        """Return our loss on the first fold, if we lead a plain tree by a standard error."""
        chosen, held_out = self._choice(plain, trials)
        if not (chosen and plain.held_out):
            return np.inf
        ours = held_out[chosen]
        leads = plain.held_out.error - ours.error > min(ours.std, ours.advantage_std)
        return float(self._found[1][0].sums[chosen, LOSS]) if leads else np.inf

    def rival_of(self, plain: Model, trials: list[Trial]) -> Model | None:
        """Return a finished model with adjustments, if one does better than the plain one."""
        chosen, held_out = self._choice(plain, trials)
        if not chosen:
            return None
        with single_threaded_blas():
            return self._finished(plain, chosen, held_out)

    def _finished(self, plain: Model, chosen: int, held_out: tuple[HeldOut, ...]) -> Model:
        (sizes, results), plan = self._found, self.plan
        counts = [len(size.parts) for size in sizes]
        stored = sorted(
            {chosen, *(counts[x] for x in STORED if x < min(2 * chosen + 1, len(sizes)))}
        )
        tried = [[result.sizes[x] for x in stored] for result in results]
        optimism = dict(
            zip(stored, self._optimism([sizes[x] for x in stored], tried).tolist(), strict=True)
        )
        model = self._with_tree(plain, sizes[chosen], sizes[stored[-1]])
        settler = Settler(model, plan, self.data, self.data.rows_of(self._kept.rows), self._scale)
        each = {
            x: amend(settler.settled(sizes[x], optimism[x]), held_out=held_out[x]) for x in stored
        }
        # Settling can drop a part, and a size is known by the number that it has.
        by_parts = {size.n_parts: size for size in (*each.values(), each[chosen])}
        return replace(
            model,
            adjusted=each[chosen],
            adjusted_sizes=tuple(by_parts[n_parts] for n_parts in sorted(by_parts)),
            held_out=held_out[chosen],
            provenance=amend(model.provenance, optimism=optimism[chosen]),
        )

    def _with_tree(self, plain: Model, chosen: Size, largest: Size) -> Model:
        """Return a model of the largest size's tree, cut to the chosen size, with its figures.

        A node's estimate is the mean prediction for its rows.
        """
        data, plan, rows = self.data, self.plan, self._all_rows
        shape = shape_with(largest.parts)
        cut, everyones = cut_with(shape, chosen.parts), descend(shape, data.matrix, self.workers)
        leaves, y, weight = everyones[rows], data.y[rows], data.weight[rows]
        tree = tree_of(shape, leaves, y, weight, plan, trust=np.ones(len(shape)))
        means = (
            node_means(tree, leaves, x, weight) for x in self._means([chosen, largest], rows, y)
        )
        tree = with_means(tree, cut, np.where(tree.reached(cut), *means), plan)
        validation, strata = data.describe(self.folds), plan.task.strata
        model = replace(
            plain,
            target=amend(
                plain.target, event=strata.event(strata.real_totals(tree, plan.options)[0])
            ),
            provenance=amend(plain.provenance, search="fair", shrinkage=0.0, validation=validation),
            grown=tree,
            cut=cut,
            sizes=None,
            curves=(),
            notes=self._kept.notes,
        )
        model = replace(model, numbers=number_nodes(tree, cut, sizes_of(model).collapse))
        counted = data.rows_of(self._kept.rows)
        return with_own_figures(model, plan, data, everyones[counted], counted, 0.0)

"""A fit that can be repeated on any part of the data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from msgspec.structs import replace as amend

from prunus.common.arrays import Array
from prunus.common.messages import InputError
from prunus.common.workers import Item, Result, Workers
from prunus.data.dataset import Dataset, Fold
from prunus.data.missing import typical
from prunus.data.rare_levels import pool_rare_levels, recode
from prunus.fit.arranging import arrange
from prunus.fit.folds import HOLDOUT_PARTS, given_folds, k_folds, one_split, without_folds
from prunus.fit.outliers import find_restraint
from prunus.fit.pipeline import fit_part
from prunus.fit.planning import reweigh, seed_of
from prunus.model.fitted import Model
from prunus.model.options import Options, check_options
from prunus.predicting.predict import Prediction, predict
from prunus.pruning.resize import resize, sizes_of, with_size
from prunus.steering.replay import replay
from prunus.steering.rows import Workbench
from prunus.tasks import task_with
from prunus.tasks.base import Task
from prunus.tasks.scales import SCALES

OUTER_FOLDS = 5
QUICK_CELLS = 1_000_000  # rows times columns up to which five more fits are quick


def trivial_values(data: Dataset, train: Array, n_rows: int) -> Array:
    """Return what a tree without questions, trained on `train`, would give each of some rows."""
    return np.tile(data.task.loss.mean_values(data.y[train], data.weight[train]), (n_rows, 1))


def _smallest_size_around(model: Model) -> Array:
    """Return the cut of the smallest size on offer that holds every split of the chosen tree."""
    collapse = sizes_of(model).collapse
    weakest = collapse[model.cut].min(initial=np.inf)
    return model.cut | ((collapse >= weakest) & (collapse > 0))


def _before_cuts(model: Model) -> Model:
    """Return the stored size from which branches were cut to give a tree with adjustments."""
    if not model.adjusted or model.adjusted.own:
        return model
    own = model.adjusted
    sizes = (x for x in model.adjusted_sizes if x.adjustments == own.adjustments)
    return with_size(model, next((x for x in sizes if own.starts.items() <= x.starts.items()), own))


def _task(data: Dataset, model: Model | None) -> Task:
    """Return the task with one event for every fold: a decision's own, or else that of a fit."""
    task = data.task
    if not (task.target.classes and model and (model.decision or model.steering)):
        return task.with_event(task.strata.totals(data.y, data.weight))
    if model.target.classes != task.target.classes:
        raise InputError("These rows have other classes than the tree. Score them with validate.")
    return task_with(model.target, task.costs)


@dataclass(frozen=True, eq=False)
class Refitter:
    data: Dataset  # arranged, so that folds keep units whole, and with outliers restrained
    options: Options
    model: Model | None  # fitted on all the data

    @classmethod
    def of(cls, data: Dataset, options: Options, model: Model | None = None) -> Self:
        check_options(options)
        data.task.check_options(options)
        if not isinstance(options.cv, str | Integral) and not hasattr(options.cv, "split"):
            raise InputError(
                "A list of folds cannot be repeated on a part of the rows. Give the model a number "
                "or a splitter as cv."
            )
        # The rows are arranged as a fit sees them.
        seen = pool_rare_levels(data) if options.procedure.pools_levels else data
        arranged = arrange(seen, Workers.from_n_jobs(options.n_jobs))[0]
        data = replace(arranged, schema=data.schema, matrix=data.matrix, task=_task(data, model))
        if restraint := find_restraint(replace(arranged, task=data.task), options):
            data = data.restrained(restraint.factors(data.task, data.truth))
        return cls(data, options, model)

    def take(self, rows: Array) -> Self:
        return replace(self, data=self.data.take(rows))

    def without_outliers(self, folds: list[Fold]) -> list[Fold]:
        """Return the folds without the rows that are set aside, which were dealt like any other."""
        live = self.data.weight > 0
        return [(train & live, held & live) for train, held in folds]

    @property
    def is_small(self) -> bool:
        return len(self.data) * len(self.data.usable_columns) <= QUICK_CELLS

    @property
    def keeps_columns(self) -> bool:
        """Whether refits ask about the data's own columns. A subclass may put steps between."""
        return type(self) is Refitter

    @property
    def has_random_folds(self) -> bool:
        return isinstance(self.options.cv, str | Integral) and self.data.order is None

    def each(
        self, fit: Callable[[Item, Workers], Result], items: Sequence[Item], label: str
    ) -> list[Result]:
        """Run a fit for each item: side by side if they are small, else in turn to spare memory."""
        workers = Workers.from_n_jobs(self.options.n_jobs)
        outer = min(workers.threads, len(items)) if self.is_small else 1
        inner = replace(workers, threads=workers.threads // outer, quiet=True)
        return replace(workers, threads=outer).map(lambda item: fit(item, inner), items, label)

    def random(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([seed_of(self.options.random_state), stream])

    def prediction(self, model: Model, rows: Array | slice = slice(None)) -> Prediction:
        """Return what a model says of these rows. It may know fewer levels than the data has."""
        return predict(model, recode(self.data.matrix[rows], self.data.schema, model.schema))

    def importances(self, refit: Model) -> Array:
        """Return the share of a refit's gain that comes from each column of the data."""
        return refit.importances()

    def part(self, rows: Array) -> Dataset:
        """Return some rows as a table to fit on."""
        part = replace(self.data.take(rows), given_weight=None)
        if hasattr(self.options.cv, "split") and not hasattr(self.options.cv, "test_fold"):
            # Unless its folds are predefined, a splitter takes these rows for a whole table.
            present, sources = np.unique(part.sources_of(slice(None)), return_inverse=True)
            return replace(part, sources=sources, n_sources=len(present))
        return part

    def fit_afresh(self, rows: Array, workers: Workers) -> Model:
        return self.fit_on(self.part(rows), workers)

    def fit_on(self, part: Dataset, workers: Workers) -> Model:
        if self.options.sizing.folds == "none":  # only the outer folds can use these
            part = without_folds(part, self.options)
        if self.model and self.model.steering:
            return replay(Workbench.of(self.model, part, workers))
        return fit_part(part, self.options, workers)

    def as_chosen(self, refit: Model) -> Model:
        """Return a refit at the size that the user chose, if any, and with the user's decision."""
        if self.model and self.model.steering:
            refit = resize(refit, n_leaves=self.model.n_leaves)
        elif self.model and self.model.provenance.resized and self.model.adjusted:
            refit = resize(refit, n_parts=_before_cuts(self.model).n_parts)
        elif self.model and self.model.provenance.resized:
            refit = resize(refit, n_parts=int(_smallest_size_around(self.model).sum()))
        if self.model and self.model.decision:
            target = amend(refit.target, event=self.data.task.target.event)
            refit = replace(refit, target=target, decision=self.model.decision)
        return refit

    def _with_cuts(self, values: Array, chosen: Model, held: Array) -> Array:
        """Move a refit's values as the user's cuts moved those of a tree with adjustments."""
        assert chosen.adjusted
        if (whole := _before_cuts(chosen)) is chosen:
            return values
        scale = SCALES[chosen.adjusted.scale]
        after, before = (scale.link(self.prediction(x, held).values()) for x in (chosen, whole))
        moved = scale.means(scale.link(values) + after - before)
        return np.clip(moved, *chosen.adjusted.limits or (0, 1))

    def predict(self, refit: Model, train: Array, held: Array) -> tuple[Array, int]:
        """Return the values that a refit on `train` gives the rows of `held`, and its leaf count.

        Where the user cut a branch off, the rows of that node get one value in the refit too.
        """
        chosen, values = self.model, self.prediction(refit, held).values()
        if not (chosen and chosen.provenance.resized) or chosen.steering:
            return values, refit.n_leaves
        if chosen.adjusted:
            n_cut = _before_cuts(chosen).n_leaves - chosen.n_leaves
            return self._with_cuts(values, chosen, held), max(refit.n_leaves - n_cut, 1)
        cut_off = (_smallest_size_around(chosen) & ~chosen.cut)[chosen.grown.reached(chosen.cut)]
        if not cut_off.any():
            return values, refit.n_leaves
        data = reweigh(self.data, self.options)
        nodes, groups = self.prediction(chosen).leaves, self.prediction(refit).leaves
        for node in np.flatnonzero(cut_off):
            if (inside := train & (nodes == node) & (data.weight > 0)).any():
                value = trivial_values(data, inside, 1)
                if chosen.provenance.criterion == "absolute_error":
                    value[:] = typical(data.y[inside], data.weight[inside], "number")
                values[nodes[held] == node] = value
        return values, len(np.unique(np.where(cut_off[nodes], -1 - nodes, groups)[train]))

    def outer_folds(self, cv: Any = None) -> list[Fold]:
        if cv is None:
            has_splitter = not isinstance(self.options.cv, str | Integral)
            cv = self.options.cv if has_splitter else OUTER_FOLDS
        if not isinstance(cv, Integral):
            return given_folds(self.data.as_given, cv)
        if int(cv) < 2 or not (folds := k_folds(self.data.as_given, int(cv), self.random(1))):
            raise InputError(
                "An honest score needs two or more folds, and rows or groups for them."
            )
        return folds

    def held_out(self) -> Array:
        """Mark a quarter of the user's rows: the latest, or else whole units at random."""
        if not (folds := one_split(self.data.as_given, HOLDOUT_PARTS, self.random(4))):
            raise InputError("There are too few rows, or groups, to set some aside.")
        sources, firsts = np.unique(self.data.sources_of(slice(None)), return_index=True)
        return np.isin(np.arange(self.data.n_sources), sources[folds[0][1][firsts]])

    def quick_folds(self) -> list[Fold]:
        """Return the outer folds or, where five more fits would be slow, a held-out fifth."""
        if not isinstance(self.options.cv, str | Integral):
            return self.outer_folds()
        return self._quickly_divided(self.data.as_given)

    def _quickly_divided(self, data: Dataset) -> list[Fold]:
        return (k_folds if self.is_small else one_split)(data, OUTER_FOLDS, self.random(1))

    def shuffled_folds(self, units: Array | None) -> list[Fold]:
        """Return quick folds that keep these units whole, whatever folds the user asked for."""
        return self._quickly_divided(replace(self.data.as_given.without_fold_roles(), units=units))

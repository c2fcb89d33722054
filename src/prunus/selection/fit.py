"""The whole fit: a dataset and options in, a model out."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace as amend

from prunus.arrays import Array
from prunus.growing.grower import Grower, Grown
from prunus.growing.plan import Plan
from prunus.kernels.losses import LOSS
from prunus.messages import listed
from prunus.model.fitted import Model
from prunus.model.schema import Schema
from prunus.options import Options
from prunus.pruning.best_first import limit_leaves
from prunus.pruning.table import pruning_table
from prunus.routing import descend
from prunus.selection.checks import check_options
from prunus.selection.folds import ONE_SPLIT, Fold, describe_folds, make_folds
from prunus.selection.planning import make_plan, reweigh, suits_guidance
from prunus.selection.size_rules import priced
from prunus.selection.sizing import sized_model, textbook_model
from prunus.selection.trials import Trial, all_loss_sums, loss_sums, target_moments
from prunus.table.dataset import Dataset
from prunus.table.leaks import perfect_predictors
from prunus.workers import Workers


def fit_model(data: Dataset, options: Options, workers: Workers | None = None) -> Model:
    check_options(options, data.n_classes > 0)
    workers = workers or Workers.from_n_jobs(options.n_jobs)
    weighted = bool(np.ptp(data.weight[data.weight > 0]))
    data = reweigh(data, options)
    plan = make_plan(options, data.schema, data.target)
    if plan.criterion == "poisson":
        check_counts(data.y[data.weight > 0], data.target.name)

    validation = ""
    if options.textbook:
        main = _grow(Grower(data, plan, workers, reused=False), data.weight > 0, workers)
        model = textbook_model(data.schema, data.target, plan, main.tree)
    else:
        try_guided = suits_guidance(data, options)
        folds = make_folds(data, options.cv, options.method, plan.seed, try_guided or plan.guided)
        main, model = _fit_sized(data, plan, folds, workers)
        if try_guided and folds and not _is_exact(model):
            guided_plan = make_plan(options, data.schema, data.target, guided=True)
            guided = _fit_sized(data, guided_plan, folds, workers)
            if not _clearly_better(model, guided[1]):
                main, model = guided
        validation = describe_folds(data, folds)
    return replace(
        model,
        recipe=amend(model.recipe, validation=validation, weighted=weighted),
        fills=main.treatment.fills,
        normal=main.treatment.normal,
        notes=(*identifier_notes(data.schema), *main.treatment.notes),
        warnings=() if options.textbook else tuple(leak_warnings(data)),
    )


def _is_exact(model: Model) -> bool:
    """Sizeable leaves that are all pure leave a teacher nothing to add."""
    tree = model.tree
    return not tree.impurity[tree.leaves].any() and tree.n_rows[tree.leaves].min() >= 10


def _clearly_better(plain: Model, guided: Model) -> bool:
    """Where the data really is a tree, a teacher only blurs it."""
    tables = [pruning_table(model) for model in (plain, guided)]
    chosen = pd.concat(table[table.chosen] for table in tables)
    error = chosen.cv_error.to_numpy()
    merit = priced(error, chosen.n_leaves.to_numpy(), tables[0].cv_error[0], error.min())
    return bool(merit[0] + 0.5 * chosen.cv_std.iloc[0] <= merit[1])


def _grow(grower: Grower, rows: Array, workers: Workers, readable: bool = True) -> Grown:
    grown = grower.grow(rows, workers, readable)
    return replace(grown, tree=limit_leaves(grown.tree, grower.plan.options.max_leaf_nodes))


def _fit_sized(
    data: Dataset, plan: Plan, folds: list[Fold], workers: Workers
) -> tuple[Grown, Model]:
    grower = Grower(data, plan, workers, reused=True)
    centre = float(data.y[np.argmax(data.weight)])

    def trial(grown: Grown, rows: Array) -> Trial:
        y, weight = data.y[rows], data.weight[rows]
        leaves = descend(grown.tree, grown.treatment.fill(data.matrix[rows]))
        sums = all_loss_sums(grown.tree, plan, leaves, y, weight)
        return Trial.of(grown.tree, plan, sums, target_moments(y, weight, centre))

    def fold_trial(fold: Fold) -> Trial:
        return trial(_grow(grower, fold[0], workers.alone(), readable=False), fold[1])

    if folds and plan.options.method in ONE_SPLIT:
        main = _grow(grower, folds[0][0], workers)  # these keep the very tree that they validate
        trials = [trial(main, folds[0][1])]
    elif plan.guided:  # a teacher keeps to one thread, so the main tree runs beside the folds
        jobs: list[Callable[[], Any]] = [partial(_grow, grower, data.weight > 0, workers.alone())]
        jobs += [partial(fold_trial, fold) for fold in folds]
        main, *trials = workers.map(lambda job: job(), jobs, "Choosing the size, with a teacher")
    else:
        main = _grow(grower, data.weight > 0, workers)
        trials = workers.map(fold_trial, folds, "Choosing the size")

    def training_losses(strength: float) -> Array:
        leaves = descend(main.tree, main.treatment.fill(data.matrix), workers)
        weight = data.weight * main.treatment.rows
        return loss_sums(main.tree, plan, strength, leaves, data.y, weight)[:, LOSS]

    return main, sized_model(data.schema, data.target, plan, main.tree, trials, training_losses)


def check_counts(y: Array, name: str) -> None:
    if y.min() < 0 or not y.any():
        raise ValueError(
            f"criterion='poisson' needs a target that is never negative and not always 0, "
            f"but {name!r} runs from {y.min():g} to {y.max():g}."
        )


def identifier_notes(schema: Schema) -> list[str]:
    names = [column.name for column in schema.columns if column.left_out]
    reason = "identifiers, different in nearly every row, say nothing about new rows"
    return [f"Left out {listed(names, 20)}: {reason}."] if names else []


def leak_warnings(data: Dataset) -> list[str]:
    return [
        f"Column {name!r} predicts the target perfectly by itself. If it is known only after the "
        "outcome, leave it out."
        for name in perfect_predictors(data)
    ]

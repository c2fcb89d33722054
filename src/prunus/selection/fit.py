"""The whole fit: a dataset and options in, a model out."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import replace as amend

from prunus import bounds
from prunus.arrays import Array
from prunus.growing.grower import Grower, Grown
from prunus.growing.guided import MOST_ROWS
from prunus.growing.plan import Plan
from prunus.kernels.losses import LOSS
from prunus.model.fitted import Model
from prunus.model.tree import Tree
from prunus.options import Options
from prunus.pruning.best_first import limit_leaves
from prunus.routing import descend
from prunus.selection.checks import check_options
from prunus.selection.folds import ONE_SPLIT, Fold, describe_folds, make_folds
from prunus.selection.noise import leaf_sums, with_units, with_weights
from prunus.selection.planning import absent_class_warnings, make_plan, reweigh, suits_guidance
from prunus.selection.preparing import identifier_notes, leak_warnings, prepare, with_span
from prunus.selection.sizing import sized_model, textbook_model
from prunus.selection.trials import Outcomes, Trial, all_loss_sums, loss_sums
from prunus.table.dataset import Dataset
from prunus.workers import Workers


def fit_model(data: Dataset, options: Options, workers: Workers | None = None) -> Model:
    check_options(options, data.n_classes > 0)
    workers = workers or Workers.from_n_jobs(options.n_jobs)
    weighted = bool(np.ptp(data.weight[data.weight > 0]))
    if options.criterion == "poisson":
        check_counts(data.y[data.weight > 0], data.target.name)
    notes, warnings = identifier_notes(data.schema, data.entities), []
    if not options.textbook:
        warnings = leak_warnings(data)
        data, together, capped = prepare(data, options, workers)
        notes, warnings = notes + together, warnings + capped
    data = reweigh(data, options)
    plan = make_plan(options, data)

    validation = ""
    if options.textbook:
        main = _grow(Grower(data, plan, workers, reused=False), data.weight > 0, workers)
        model = textbook_model(data.schema, data.target, plan, main.tree)
    else:
        try_guided = suits_guidance(data, options)
        folds = make_folds(data, options.cv, options.method, plan.seed, try_guided or plan.guided)
        main, model = _fit_sized(data, plan, folds, workers)
        if try_guided and folds and not _is_exact(model):
            guided = _fit_sized(data, make_plan(options, data, guided=True), folds, workers)
            if not _clearly_better(model, guided[1]):
                main, model = guided
        validation = describe_folds(data, folds)
    warnings += absent_class_warnings(options, data.target) + _depth_warnings(model)
    return replace(
        model,
        target=with_span(data.target, data.y[data.weight > 0]),
        grown=_with_evidence(model, main, data),
        recipe=amend(model.recipe, validation=validation, weighted=weighted),
        fills=main.treatment.fills,
        normal=main.treatment.normal,
        notes=(*notes, *main.treatment.notes),
        warnings=tuple(warnings),
    )


def _with_evidence(model: Model, main: Grown, data: Dataset) -> Tree:
    """The grown tree, with what its ranges and plain counts need if rows are not all alike."""
    tree, uneven = model.grown, np.ptp(data.weight[main.treatment.rows]) > 0
    if not uneven and data.units is None:
        return tree
    rows = data.rows_of(main.treatment.rows)
    leaves = descend(tree, main.treatment.fill(data.matrix))[rows]
    if uneven:
        sums = leaf_sums(tree, leaves, data.y[rows], data.weight[rows], data.n_classes)
        tree = with_weights(tree, sums, data.n_classes)
    return with_units(tree, model.cut, data, rows, leaves)


def _depth_warnings(model: Model) -> list[str]:
    limit = bounds.default_depth(model.grown.n_rows[0], model.options.textbook)
    if model.options.max_depth or model.grown.depth[model.cut].max(initial=0) + 1 < limit:
        return []
    return [f"The tree stopped at the default limit of depth {limit:,}. Set max_depth to go on."]


def _is_exact(model: Model) -> bool:
    """Sizeable leaves that are all pure leave a teacher nothing to add."""
    tree = model.tree
    return not tree.impurity[tree.leaves].any() and tree.n_rows[tree.leaves].min() >= 10


def _clearly_better(plain: Model, guided: Model) -> bool:
    """Where the data really is a tree, a teacher only blurs it."""
    ours, theirs = plain.held_out, guided.held_out
    taught = min(MOST_ROWS / plain.grown.n_rows[0], 1.0)  # a teacher that saw less gets less credit
    return bool(ours and theirs and ours.error + taught * ours.std <= theirs.error)


def _grow(grower: Grower, rows: Array, workers: Workers, readable: bool = True) -> Grown:
    grown = grower.grow(rows, workers, readable)
    return replace(grown, tree=limit_leaves(grown.tree, grower.plan.options.max_leaf_nodes))


def _fit_sized(
    data: Dataset, plan: Plan, folds: list[Fold], workers: Workers
) -> tuple[Grown, Model]:
    grower = Grower(data, plan, workers, reused=True)
    centre = float(np.median(data.y[data.weight > 0]))

    def outcomes(leaves: Array, rows: Array) -> Outcomes:
        return Outcomes(leaves, data.y[rows], data.weight[rows], data.weight[rows] ** 2)

    def trial(grown: Grown, held: Array) -> Trial:
        rows = data.rows_of(held)
        scored = outcomes(descend(grown.tree, grown.treatment.fill(data.matrix[rows])), rows)
        sums = all_loss_sums(grown.tree, plan, scored)
        return Trial.of(grown.tree, plan, sums, scored.moments(centre))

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
        rows = data.rows_of(main.treatment.rows)
        return loss_sums(main.tree, plan, strength, outcomes(leaves[rows], rows))[:, LOSS]

    return main, sized_model(data.schema, data.target, plan, main.tree, trials, training_losses)


def check_counts(y: Array, name: str) -> None:
    if y.min() < 0 or not y.any():
        raise ValueError(
            f"criterion='poisson' needs a target that is never negative and not always 0, "
            f"but {name!r} runs from {y.min():g} to {y.max():g}."
        )

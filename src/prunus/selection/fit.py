"""The whole fit: a dataset and options in, a model out."""

from dataclasses import replace

import numpy as np
from msgspec.structs import replace as amend

from prunus import bounds
from prunus.arrays import Array
from prunus.data.dataset import Dataset
from prunus.growing.grower import Grower, Grown
from prunus.messages import InputError
from prunus.model.fitted import Model
from prunus.model.tree import Tree
from prunus.options import Options, is_auto
from prunus.routing import descend
from prunus.selection.checks import check_options
from prunus.selection.folds import describe_folds, make_folds
from prunus.selection.noise import leaf_sums, with_units, with_weights
from prunus.selection.planning import absent_class_warnings, make_plan, reweigh, suits_guidance
from prunus.selection.preparing import identifier_notes, prepare, with_span
from prunus.selection.sizing import textbook_model
from prunus.selection.validating import Validator, grow_limited, with_teacher_if_it_helps
from prunus.workers import Workers


def fit_model(data: Dataset, options: Options, workers: Workers | None = None) -> Model:
    if data.n_validation:
        options = _validating_on_last_rows(data, options)
    check_options(options, data.n_classes > 0)
    workers = workers or Workers.from_n_jobs(options.n_jobs)
    weighted = bool(np.ptp(data.weight[data.weight > 0]))
    if options.criterion == "poisson":
        check_counts(data.y[data.weight > 0], data.target.name)
    notes, warnings = [*data.notes, *identifier_notes(data.schema, data.entities)], list[str]()
    if not options.textbook:
        data, more_notes, warnings = prepare(data, options, workers)
        notes += more_notes
    data = reweigh(data, options)
    plan = make_plan(options, data)

    validation = ""
    if options.textbook:
        main = grow_limited(Grower(data, plan, workers, reused=False), data.weight > 0, workers)
        model = textbook_model(data.schema, data.target, plan, main.tree)
    else:
        try_guided = suits_guidance(data, options)
        folds = make_folds(data, options.cv, options.method, plan.seed, try_guided or plan.guided)
        sized = Validator(data, plan, workers).fit(folds)
        if try_guided and folds:
            guided = Validator(data, make_plan(options, data, guided=True), workers)
            sized = with_teacher_if_it_helps(sized, guided, folds)
        main, model = sized.main, sized.model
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


def _validating_on_last_rows(data: Dataset, options: Options) -> Options:
    if not is_auto(options.cv) or options.textbook or data.order is not None:
        raise InputError("validation= takes the place of cv, order= and method='none'.")
    rows = np.arange(data.n_sources)
    return replace(options, cv=[(rows[: -data.n_validation], rows[-data.n_validation :])])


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


def check_counts(y: Array, name: str) -> None:
    if y.min() < 0 or not y.any():
        raise InputError(
            f"criterion='poisson' needs a target that is never negative and not always 0, "
            f"but {name!r} runs from {y.min():g} to {y.max():g}."
        )

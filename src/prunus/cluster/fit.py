"""The whole fit, on a Dask frame."""

import math
from collections.abc import Collection
from dataclasses import replace
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np
from msgspec.structs import replace as amend

from prunus import bounds
from prunus.arrays import Array
from prunus.cluster import scoring
from prunus.cluster.binning import Binning
from prunus.cluster.blocks import MAIN, Encoding, count_folds
from prunus.cluster.connection import check_room, current_client
from prunus.cluster.growing import grow_together
from prunus.cluster.levels import Setting
from prunus.cluster.reading import partitions_of, read_survey, schema_of
from prunus.cluster.sapling import Sapling
from prunus.cluster.store import Store
from prunus.cluster.survey import Survey
from prunus.model.fitted import Model
from prunus.model.schema import Schema, Target
from prunus.model.tree import Tree
from prunus.options import Options, is_auto
from prunus.selection.checks import check_options
from prunus.selection.fit import identifier_notes
from prunus.selection.folds import describe_cross_validation
from prunus.selection.planning import class_factors, make_plan
from prunus.selection.sizing import sized_model, textbook_model
from prunus.selection.trials import Trial
from prunus.table.dataset import categories_and_suspects
from prunus.table.frames import as_frame, check_size
from prunus.workers import Workers, progress

MAX_LEAVES, MAX_DEPTH = 8192, 32  # the default bound on growth
FOLDS = 5
SAMPLE_ROWS, SAMPLE_CELLS = 100_000, 2_000_000  # at most, in which to look for a leak


def refuse_unsupported(options: Options, order: object) -> None:
    unsupported = {
        f"criterion={options.criterion!r}": options.criterion in ("absolute_error", "poisson"),
        f"method={options.method!r}": options.method not in ("cv", "limits"),
        f"missing={options.missing!r}": options.missing != "learn",
        "search='guided'": options.search == "guided",
        "max_features": options.max_features is not None,
        "monotonic_cst": options.monotonic_cst is not None,
        "order": order is not None,
        "cv other than a number up to 100": not (
            is_auto(options.cv) or (isinstance(options.cv, Integral) and int(options.cv) <= 100)
        ),
    }
    for name, is_asked in unsupported.items():
        if is_asked:
            raise ValueError(f"{name} is not supported on a Dask frame.")


def fit_on_cluster(
    X: Any,
    y: Any,
    options: Options,
    classify: bool,
    weight: Any = None,
    groups: Any = None,
    order: Any = None,
    trusted: Collection[str] = (),
) -> Model:
    check_options(options, classify)
    refuse_unsupported(options, order)
    partitions = partitions_of(X, y=y, sample_weight=weight, groups=groups)
    frame = as_frame(X._meta)
    check_size(0, len(frame.names))
    categorical, suspects = categories_and_suspects(frame, options, trusted)
    with current_client(Workers.from_n_jobs(options.n_jobs).threads) as client:
        survey = read_survey(client, partitions, frame.names, categorical, classify)
        schema = schema_of(survey, suspects, frame.named)
        target = Target(str(y.name or "y"), tuple(sorted(survey.totals)) if classify else ())
        setting, how = _settle(survey, schema, target, options)
        n_trees = 1 if options.textbook else how.n_folds  # that each row trains
        check_room(client, survey.n_rows * (how.row_bytes + 4 * n_trees))
        store = Store(client, partitions, survey.lengths, how)
        trees = _grow(store, setting, how.n_folds, survey.mean)
        if options.textbook:
            model, leaks = textbook_model(schema, target, setting.plan, trees[MAIN]), []
        else:
            model = _choose_size(store, setting, target, trees, survey.mean)
            samples = chain(*store.on_each(scoring.sample_of).values())
            leaks = store.submit(scoring.find_leaks, schema, target, *samples).result()
    validation = describe_cross_validation(len(trees) - 1, "" if groups is None else "grouped ")
    weighted = bool(survey.lightest < survey.heaviest)
    return replace(
        model,
        options=options,
        recipe=amend(model.recipe, validation=validation, weighted=weighted),
        notes=tuple(identifier_notes(schema)),
        warnings=(*leaks, *_bound_warnings(model, options)),
    )


def _settle(
    survey: Survey, schema: Schema, target: Target, options: Options
) -> tuple[Setting, Encoding]:
    bounded = replace(
        options,
        max_leaf_nodes=options.max_leaf_nodes or MAX_LEAVES,
        max_depth=options.max_depth or MAX_DEPTH,
    )
    plan = make_plan(bounded, schema, target)
    binning = Binning.of(schema, [found.sketch for found in survey.columns])
    factors = _weight_factors(survey, target, options)
    setting = Setting(binning, plan, weighted=factors is not None)
    bounds.refuse_above(
        bounds.MAX_LEVEL_CELLS,
        binning.n_cells * sum(setting.planes),
        "Numbers in one node's histogram",
        "Use fewer columns, categories or classes.",
    )
    n_folds = FOLDS if is_auto(options.cv) else int(options.cv)
    step = math.ceil(survey.n_rows / min(SAMPLE_ROWS, SAMPLE_CELLS // len(schema.columns)))
    return setting, Encoding(binning, target, factors, n_folds, plan.seed, step)


def _weight_factors(survey: Survey, target: Target, options: Options) -> Array | None:
    if survey.lightest == survey.heaviest and options.class_weight is None:
        return None
    labels = target.classes or [None]
    rows, totals = (
        np.array([by[label] for label in labels]) for by in (survey.rows, survey.totals)
    )
    factors = np.ones(len(totals))
    if options.class_weight is not None:
        factors = class_factors(options.class_weight, target, totals)
    return factors if options.textbook else factors * rows[factors > 0].sum() / (factors @ totals)


def _grow(store: Store, setting: Setting, n_folds: int, centre: float) -> dict[int, Tree]:
    """The trees, by the fold that each has not seen."""
    plan, by_fold = setting.plan, np.column_stack(store.total(count_folds, n_folds))
    whole = by_fold.sum(axis=0)
    training = {MAIN: whole} | {
        fold: whole - held
        for fold, held in enumerate(by_fold)
        if 0 < held[0] < whole[0] and not plan.options.textbook
    }
    saplings = [
        Sapling(fold, plan.limits(int(rows), weight, len(setting.binning.highs)), centre, setting)
        for fold, (rows, weight) in training.items()
    ]
    grow_together(store, setting, saplings)
    return {sapling.fold: sapling.tree() for sapling in saplings}


def _choose_size(
    store: Store, setting: Setting, target: Target, trees: dict[int, Tree], centre: float
) -> Model:
    plan, shared, trials = setting.plan, store.share(setting), []
    with progress.get()("Choosing the size", len(trees)) as advance:
        for fold in sorted(set(trees) - {MAIN}):
            tree = trees[fold]
            sums = store.total(scoring.held_out_losses, shared, fold, store.share(tree), centre)
            trials.append(Trial.of(tree, plan, *sums))
            advance(1)

        def training_losses(strength: float) -> Array:
            main = store.share(trees[MAIN])
            return store.total(scoring.training_losses, shared, main, strength)[0]

        schema = setting.binning.schema
        return sized_model(schema, target, plan, trees[MAIN], trials, training_losses)


def _bound_warnings(model: Model, options: Options) -> list[str]:
    reached = {
        f"{MAX_LEAVES:,} leaves. Set max_leaf_nodes": options.max_leaf_nodes is None
        and len(model.grown.leaves) == MAX_LEAVES
        and model.n_leaves >= 0.9 * MAX_LEAVES,
        f"depth {MAX_DEPTH}. Set max_depth": options.max_depth is None
        and model.tree.depth.max() == MAX_DEPTH,
    }
    return [
        f"The chosen tree reaches the cluster's default bound of {bound} to let it grow further."
        for bound, applies in reached.items()
        if applies
    ]

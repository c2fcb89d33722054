"""The whole fit, on a Dask frame."""

import math
from collections import Counter
from collections.abc import Callable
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
from prunus.cluster.blocks import MAIN, Encoding, cap_block, count_folds, samples_of
from prunus.cluster.connection import check_room, current_client
from prunus.cluster.growing import grow_together
from prunus.cluster.inspection import Inspection, inspect_samples
from prunus.cluster.levels import Setting, count_planes
from prunus.cluster.reading import entities_of, partitions_of, read_survey, retyped, schema_of
from prunus.cluster.samples import Sampling
from prunus.cluster.sapling import Sapling
from prunus.cluster.store import Store
from prunus.cluster.survey import Survey
from prunus.cluster.text import Retyping
from prunus.data.features import declared_categories
from prunus.data.frames import as_frame, by_position, check_size
from prunus.data.identifiers import named_as_identifiers, nearly_all_distinct
from prunus.data.rare_levels import pools_levels
from prunus.data.roles import Roles
from prunus.data.settled import Settled
from prunus.data.training import with_role_names
from prunus.data.typing import Declared
from prunus.messages import InputError
from prunus.model.fitted import Model
from prunus.model.schema import Schema, Target
from prunus.model.tree import Tree
from prunus.options import Options, is_auto
from prunus.selection.checks import check_options
from prunus.selection.folds import describe_cross_validation
from prunus.selection.noise import with_weights, worth_less
from prunus.selection.outliers import Caps
from prunus.selection.planning import absent_class_warnings, class_factors, seed_of
from prunus.selection.preparing import identifier_notes, rare_level_notes, unit_notes
from prunus.selection.sizing import sized_model, textbook_model
from prunus.selection.trials import Trial
from prunus.workers import Workers, progress

MAX_LEAVES, MAX_DEPTH = 8192, 32  # the default bound on growth
FOLDS = 5
SAMPLE_ROWS, SAMPLE_CELLS = 100_000, 2_000_000  # at most, in which to look for leaks and copies
MOSTLY_DISTINCT = 0.9  # of the rows; with fewer, folds by value would hold out whole kinds of row


def refuse_unsupported(options: Options, order: object) -> None:
    unsupported = {
        f"criterion={options.criterion!r}": options.criterion in ("absolute_error", "poisson"),
        f"method={options.method!r}": options.method not in ("cv", "limits"),
        f"missing={options.missing!r}": options.missing != "learn",
        "search='guided'": options.search == "guided",
        "max_features": options.max_features is not None,
        "monotonic_cst": options.monotonic_cst is not None,
        "order=": order is not None,
        "cv other than a number up to 100": not (
            is_auto(options.cv) or (isinstance(options.cv, Integral) and int(options.cv) <= 100)
        ),
    }
    for name, is_asked in unsupported.items():
        if is_asked:
            raise InputError(f"{name} is not supported on a Dask frame.")


def fit_on_cluster(
    X: Any,
    roles: Roles,
    options: Options,
    name_source: Callable[[int], str] = by_position,
    settled: Settled | None = None,
) -> Model:
    """The `roles` are Dask Series, and name the task."""
    classify, y = roles.task == "classification", roles.target
    groups, frequency = roles.groups, roles.frequency
    check_options(options, classify)
    refuse_unsupported(options, roles.order)
    partitions = partitions_of(
        X, y=y, sample_weight=roles.weight, groups=groups, frequency=frequency
    )
    frame, target_name = as_frame(X._meta), str(y.name or "y")
    check_size(0, len(frame.names))
    categorical = declared_categories(options.categorical, frame)
    suspects = set(frame.names) - categorical - set(roles.numeric)
    with current_client(Workers.from_n_jobs(options.n_jobs).threads) as client:
        survey = read_survey(client, partitions, frame.names, categorical, classify)
        declared = Declared(categorical, roles.numeric)
        retyping = Retyping.of(survey, declared, target_name, options.textbook)
        if retyping.columns or retyping.classes:
            partitions = retyped(partitions, retyping)
            survey = read_survey(client, partitions, frame.names, categorical, classify)
        if frequency is not None and not nearly_all_distinct(survey.n_lines, survey.n_rows):
            suspects = named_as_identifiers(suspects)
        suspects = set() if options.textbook else suspects
        settled = Settled(
            (settled or frame.settled).columns | {x.name: x for x in retyping.columns}
        )
        schema = schema_of(survey, settled, suspects, frame.named, pools_levels(options))
        schema = with_role_names(schema, roles.ignore, roles.given)
        target = Target(target_name, tuple(sorted(survey.totals)) if classify else ())
        entities = entities_of(survey, suspects)
        entity = entities[0] if entities and groups is None else None
        how = _encoding(survey, schema, target, options, entity)
        n_trees = 1 if options.textbook else how.n_folds  # that each row trains
        check_room(client, survey.n_rows * (how.row_bytes + 4 * n_trees))
        store = Store(client, partitions, survey.lengths, how)
        sampling = Sampling(
            schema, target, how.sample_step, groups is not None or bool(entity), name_source
        )
        found = _inspect(store, sampling, survey, how, options)
        model, n_folds = _fit_binned(store, how, found)
    together = unit_notes([f"Rows with the same {entity!r}"] * bool(entity)) + found.notes
    validation = describe_cross_validation(n_folds, "grouped " * found.has_units)
    weighted = bool(survey.lightest < survey.heaviest)
    doubts = found.warnings + absent_class_warnings(options, target)
    return replace(
        model,
        options=options,
        recipe=amend(model.recipe, validation=validation, weighted=weighted),
        notes=(
            *retyping.notes,
            *identifier_notes(schema, entities),
            *rare_level_notes(schema),
            *together,
        ),
        warnings=(*doubts, *_bound_warnings(model, options)),
    )


def _encoding(
    survey: Survey, schema: Schema, target: Target, options: Options, entity: str | None
) -> Encoding:
    binning = Binning.of(schema, [found.sketch for found in survey.columns])
    factors = _weight_factors(survey, target, options)
    bounds.refuse_above(
        bounds.MAX_LEVEL_CELLS,
        binning.n_cells * sum(count_planes(len(target.classes), factors is not None)),
        "Numbers in one node's histogram",
        "Use fewer columns, categories or classes.",
    )
    n_folds = FOLDS if is_auto(options.cv) else int(options.cv)
    step = math.ceil(survey.n_rows / min(SAMPLE_ROWS, SAMPLE_CELLS // len(schema.columns)))
    return Encoding(binning, target, factors, n_folds, seed_of(options.random_state), step, entity)


def _inspect(
    store: Store, sampling: Sampling, survey: Survey, how: Encoding, options: Options
) -> Inspection:
    """Look into the samples, and cap the outliers that they show."""
    bounded = replace(
        options,
        max_leaf_nodes=options.max_leaf_nodes or MAX_LEAVES,
        max_depth=options.max_depth or MAX_DEPTH,
    )
    samples = chain(*store.on_each(samples_of).values())
    shared = store.share(sampling), store.share(bounded)
    found: Inspection = store.submit(inspect_samples, *shared, *samples).result()
    if found.caps != Caps():
        trimmed = Counter(dict(zip(how.target.classes or [None], found.trimmed, strict=True)))
        factors = _weight_factors(
            replace(survey, totals=survey.totals - trimmed), how.target, options
        )
        store.held = store.on_each(cap_block, store.share(found.caps), how.factors, factors)
    return found


def _fit_binned(store: Store, how: Encoding, found: Inspection) -> tuple[Model, int]:
    """The model, and the number of folds that sized it."""
    keyed = found.has_units or found.share_distinct >= MOSTLY_DISTINCT
    plan, weighted = found.plan, how.factors is not None
    setting = Setting(how.binning, plan, weighted, found.column_order, keyed)
    trees = _grow(store, setting, how.n_folds, found.centre)
    if weighted:
        shared = store.share(setting), store.share(trees[MAIN])
        (sums,) = store.total(scoring.weight_sums, *shared)
        trees[MAIN] = with_weights(trees[MAIN], sums, plan.n_classes)
    if found.has_units:
        trees[MAIN] = worth_less(trees[MAIN], plan.noise.rows_a_draw)
    if plan.options.textbook:
        return textbook_model(how.binning.schema, found.target, plan, trees[MAIN]), 0
    return _choose_size(store, setting, found.target, trees, found.centre), len(trees) - 1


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
    plan, by_fold = setting.plan, np.column_stack(store.total(count_folds, n_folds, setting.keyed))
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

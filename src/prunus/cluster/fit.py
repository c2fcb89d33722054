"""The whole fit, on a Dask frame."""

import math
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from itertools import groupby
from numbers import Integral
from typing import Any

import numpy as np
from msgspec.structs import replace as amend

from prunus import bounds
from prunus.arrays import Array
from prunus.cluster import tasks
from prunus.cluster.binning import Binning, Encoding, bin_partition, join_blocks
from prunus.cluster.connection import current_client, dask, reduce_in_order, wait_visibly
from prunus.cluster.growing import Blocks, grow_together
from prunus.cluster.sapling import Sapling
from prunus.cluster.survey import MAX_LEVELS, Survey, merge_surveys, survey_partition
from prunus.cluster.tasks import MAIN, Setting
from prunus.kernels.losses import LOSS
from prunus.model.fitted import Model
from prunus.model.schema import Column, Schema, Target
from prunus.options import Options, is_auto
from prunus.selection.checks import check_options
from prunus.selection.fit import identifier_notes
from prunus.selection.planning import class_factors, make_plan
from prunus.selection.sizing import sized_model, textbook_model
from prunus.selection.trials import Trial
from prunus.table.features import declared_categories
from prunus.table.frames import as_frame, check_size, is_dask
from prunus.workers import Workers

MAX_LEAVES, MAX_DEPTH = 8192, 32  # the default bound on growth
FOLDS = 5
BLOCK_BYTES = 64 * 2**20


def _refuse_unsupported(options: Options, order: object) -> None:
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


def _partitions(X: Any, **others: Any) -> list[tuple[Any, ...]]:
    """Each partition of X, with those of the other columns."""
    if not hasattr(X, "columns"):
        raise ValueError("X must be a Dask DataFrame. Convert an array with dd.from_dask_array.")
    for name, other in others.items():
        aligned = is_dask(other) and other.ndim == 1 and other.npartitions == X.npartitions
        if not aligned and (other is not None or name == "y"):
            raise ValueError(f"{name} must be a Dask Series with the partitions of X.")
    # Optimising each on its own would merge their partitions differently.
    lazy = [
        [None] * X.npartitions if part is None else part.to_delayed(optimize_graph=False)
        for part in (X, *others.values())
    ]
    return list(zip(*lazy, strict=True))


def _schema(survey: Survey, suspects: Collection[str]) -> Schema:
    columns = []
    for found in survey.columns:
        name = found.column.name
        if name in suspects and found.is_identifier():
            columns.append(Column(name, found.column.kind, left_out=True))
        elif found.overflowed:
            raise ValueError(
                f"Column {name!r} has more than {MAX_LEVELS:,} categories, the limit on a cluster. "
                "Group the rare ones, or leave the column out."
            )
        else:
            columns.append(found.column)
    return Schema(tuple(columns), named=True)


def _weight_factors(
    survey: Survey, totals: Array, target: Target, options: Options
) -> Array | None:
    if survey.lightest == survey.heaviest and options.class_weight is None:
        return None
    factors = np.ones(len(totals))
    if options.class_weight is not None:
        factors = class_factors(options.class_weight, target, totals)
    return factors if options.textbook else factors * survey.n_rows / (factors @ totals)


def _keep_blocks(
    client: Any, partitions: list[Any], survey: Survey, how: Encoding, setting: Setting
) -> Blocks:
    """Bin the partitions, and join neighbours into even blocks, the same number for each thread."""
    threads = [
        address for address, count in sorted(client.nthreads().items()) for _ in range(count)
    ]
    firsts = np.cumsum([0, *survey.lengths]).tolist()
    n_bytes = firsts[-1] * (len(how.binning.highs) + 9)
    n_blocks = math.ceil(n_bytes / BLOCK_BYTES / len(threads)) * len(threads)
    shared = dask.delayed(how, traverse=False)
    filled = [index for index, length in enumerate(survey.lengths) if length]
    blocks, held = Blocks(client, setting), defaultdict(list)
    for number, members in groupby(filled, lambda index: firsts[index] * n_blocks // firsts[-1]):
        parts = [dask.delayed(bin_partition)(*partitions[i], firsts[i], shared) for i in members]
        thread = number % len(threads)
        held[thread].append(blocks.submit_at(threads[thread], join_blocks, *client.compute(parts)))
    blocks.shares = [(threads[thread], futures) for thread, futures in held.items()]
    return blocks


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
    _refuse_unsupported(options, order)
    partitions = _partitions(X, y=y, sample_weight=weight, groups=groups)
    frame = as_frame(X._meta.rename(columns=str))
    check_size(0, len(frame.names))
    categorical = declared_categories(options.categorical, frame)
    with current_client(Workers.from_n_jobs(options.n_jobs).threads) as client:
        surveys = [
            dask.delayed(survey_partition)(*parts[:3], frame.names, categorical, classify)
            for parts in partitions
        ]
        surveys = reduce_in_order(
            lambda f, *parts: dask.delayed(f)(*parts), merge_surveys, surveys, most=16
        )
        survey = merge_surveys(*client.gather(wait_visibly(client.compute(surveys), "Reading")))
        if not survey.totals:
            raise ValueError("The Dask frame has no rows with any weight.")
        bounds.refuse_above(bounds.MAX_CLUSTER_ROWS, survey.n_rows, "Rows", "Take a sample.")
        if len({isinstance(label, str) for label in survey.totals}) > 1:
            raise ValueError(
                "The partitions disagree about the target: text in one, numbers in another."
            )
        suspects = set() if options.textbook else set(frame.names) - categorical - set(trusted)
        target = Target(str(y.name or "y"), tuple(sorted(survey.totals)) if classify else ())
        model = _fit(client, partitions, survey, _schema(survey, suspects), target, options)
    validation = model.recipe.validation.replace(
        "fold ", "fold grouped " if groups is not None else "fold "
    )
    return replace(model, recipe=amend(model.recipe, validation=validation))


def _fit(
    client: Any,
    partitions: list[Any],
    survey: Survey,
    schema: Schema,
    target: Target,
    options: Options,
) -> Model:
    bounded = replace(
        options,
        max_leaf_nodes=options.max_leaf_nodes or MAX_LEAVES,
        max_depth=options.max_depth or MAX_DEPTH,
    )
    plan = make_plan(bounded, schema, target)
    setting = Setting(Binning.of(schema, [found.sketch for found in survey.columns]), plan)
    n_cells = math.prod(setting.histogram_shape)
    remedy = "Use fewer columns, categories or classes."
    bounds.refuse_above(bounds.MAX_LEVEL_CELLS, n_cells, "Numbers in one node's histogram", remedy)
    totals = np.array([survey.totals[label] for label in target.classes or [None]])
    n_folds = FOLDS if is_auto(options.cv) else int(options.cv)
    how = Encoding(
        setting.binning,
        target,
        _weight_factors(survey, totals, target, options),
        n_folds,
        plan.seed,
    )
    blocks = _keep_blocks(client, partitions, survey, how, setting)
    wait_visibly([block for _, held in blocks.shares for block in held], "Binning")
    by_fold = blocks.total(blocks.on_each(tasks.count_folds, n_folds))

    whole, centre = by_fold.sum(axis=1), survey.y_sum / totals.sum()
    training = {MAIN: whole} | {
        fold: whole - held
        for fold, held in enumerate(by_fold.T)
        if 0 < held[0] < whole[0] and not options.textbook
    }
    saplings = [
        Sapling(fold, plan.limits(int(rows), weight, len(schema.columns)), centre, setting)
        for fold, (rows, weight) in training.items()
    ]
    grow_together(blocks, saplings)
    trees = {sapling.fold: sapling.tree() for sapling in saplings}
    if options.textbook:
        model = textbook_model(schema, target, plan, trees[MAIN])
    else:
        parts = blocks.on_each(
            tasks.score_trees, blocks.shared_setting, blocks.share(trees), centre
        )
        results = blocks.total(parts, tasks.add_each)
        scored = zip(trees.items(), results[::2], results[1::2], strict=True)
        trials = [
            Trial.of(tree, plan, sums, moments)
            for (fold, tree), sums, moments in scored
            if fold != MAIN
        ]
        model = sized_model(
            schema,
            target,
            plan,
            trees[MAIN],
            trials,
            training_losses=lambda strength: results[0][:, plan.strengths.index(strength), LOSS],
        )
    validation = f"{len(trees) - 1}-fold cross-validation" * (len(trees) > 1)
    return replace(
        model,
        options=options,
        recipe=amend(
            model.recipe, validation=validation, weighted=bool(survey.lightest < survey.heaviest)
        ),
        notes=tuple(identifier_notes(schema)),
        warnings=tuple(_bound_warnings(model, options)),
    )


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

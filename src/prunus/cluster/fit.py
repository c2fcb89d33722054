"""From a Dask frame to a backend that the pipeline can drive."""

import contextlib
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec.structs import replace as amend

from prunus.cluster.backend import DaskBackend, bounded
from prunus.cluster.binning import Binning
from prunus.cluster.blocks import Encoding, kept_weight, restrain_block
from prunus.cluster.connection import check_room, current_client
from prunus.cluster.histograms import Context
from prunus.cluster.reading import entities_of, partitions_of, read_survey, retyped, schema_of
from prunus.cluster.samples import Inspection, Sampling, inspect_samples
from prunus.cluster.store import BlockStore
from prunus.cluster.survey import Survey
from prunus.cluster.tallies import histogram_planes
from prunus.cluster.text import Retyping
from prunus.common import bounds
from prunus.common.arrays import Array
from prunus.common.messages import InputError
from prunus.common.workers import Workers
from prunus.data.features import declared_categories
from prunus.data.frames import as_frame, by_position, check_size
from prunus.data.identifiers import named_as_identifiers, nearly_all_distinct
from prunus.data.role_columns import target_with
from prunus.data.role_names import other_columns, remembered
from prunus.data.roles import Roles
from prunus.data.settled import Settled
from prunus.data.typing import Declared
from prunus.diagnostics.evaluation import HonestScore
from prunus.fit.pipeline import finished
from prunus.fit.planning import seed_of
from prunus.fit.preparing import Prepared, identifier_notes, rare_level_notes, unit_notes
from prunus.fit.sizing import best_sized
from prunus.model.fitted import Model
from prunus.model.options import Options, check_options, is_auto
from prunus.model.roles import ROLES, keyword_of
from prunus.model.schema import Schema, Target
from prunus.tasks import task_with
from prunus.tasks.base import REGRESSION, Task
from prunus.tasks.truth import Truth

FOLDS = 5
SAMPLE_ROWS, SAMPLE_CELLS = 100_000, 2_000_000  # at most, in which to look for leaks and copies
MOSTLY_DISTINCT = 0.9  # of the rows; with fewer, folds by value would hold out whole kinds of row


def refuse_unsupported(options: Options, roles: Roles) -> None:
    check_options(options)
    DaskBackend.support.require(options)
    for role in roles.given.keys() & ROLES.keys():
        if not ROLES[role].on_cluster:
            raise InputError(f"{keyword_of(role)}= is not supported on a Dask frame.")
    if roles.targets[1:]:
        raise InputError("Fitting several outputs is not supported on a Dask frame.")


def fit_on_cluster(
    X: Any, roles: Roles, options: Options, scored: bool = False, **more: Any
) -> Model:
    """Fit a model on a Dask frame. With `scored`, a second fit gives it its honest score."""
    with open_backend(X, roles, options, **more) as (prepared, backend):
        model = finished(prepared, *best_sized(backend))
        score = backend.honest_score(prepared, model.target) if scored else None
    return replace(model, estimate=score.estimate if score else None)


def score_on_cluster(X: Any, roles: Roles, options: Options) -> HonestScore:
    with open_backend(X, roles, options) as (prepared, backend):
        if score := backend.honest_score(prepared):
            return score
    raise InputError("An honest score needs rows or groups enough to hold some out.")


@contextlib.contextmanager
def open_backend(
    X: Any,
    roles: Roles,
    options: Options,
    name_source: Callable[[int], str] = by_position,
    settled: Settled | None = None,
) -> Iterator[tuple[Prepared, DaskBackend]]:
    """Survey the frame, bin it and inspect its samples. The `roles` are Dask Series."""
    refuse_unsupported(options, roles)
    is_number, screens = roles.task == REGRESSION, options.procedure.screens_table
    task_with(Target("", () if is_number else ("any",))).check_options(options)  # before reading
    partitions, has_groups = partitions_of(X, roles), "groups" in roles.given
    frame, target = as_frame(X._meta), str(roles.target.name or "y")
    check_size(0, len(frame.names))
    categorical = declared_categories(options.categorical, frame)
    suspects = set(frame.names) - categorical - set(roles.numeric) if screens else set()
    with current_client(Workers.from_n_jobs(options.n_jobs).threads) as client:
        survey = read_survey(client, partitions, frame.names, categorical, roles.task)
        retyping = Retyping.of(survey, Declared(categorical, roles.numeric), target, screens)
        if retyping.columns or retyping.classes:
            partitions = retyped(partitions, retyping)
            survey = read_survey(client, partitions, frame.names, categorical, roles.task)
        if "frequency" in roles.given and not nearly_all_distinct(survey.n_lines, survey.n_rows):
            suspects = named_as_identifiers(suspects)
        spelt = (settled or frame.settled).columns | {x.name: x for x in retyping.columns}
        pools = options.procedure.pools_levels
        schema = schema_of(survey, Settled(spelt), suspects, frame.named, pools)
        # Arithmetic on a Series keeps its name, so only a plain column's is remembered.
        columns = {
            role: x if type(x.expr).__name__ == "Projection" else x.rename(None)
            for role, x in roles.given.items()
        }
        others = other_columns(schema, roles.ignore, columns)
        schema = amend(
            schema,
            others=others,
            roles=remembered(columns, Target(target), [x.name for x in columns.values()], ()),
        )
        labels = () if is_number else survey.totals
        task = task_with(target_with(target, labels)).with_options(options)
        entities = entities_of(survey, suspects)
        entity = entities[0] if entities and not has_groups else None
        how = _encoding(survey, schema, task, options, entity)
        n_trees = how.n_folds if options.procedure.chooses_size else 1  # that each row trains
        check_room(client, survey.n_rows * (how.row_bytes + 4 * n_trees))
        store = BlockStore(client, partitions, survey.lengths, how)
        grouped = has_groups or bool(how.entity)
        sampling = Sampling(schema, task, how.sample_step, grouped, name_source)
        found = _inspect(store, sampling, how, options)

        notes = rare_level_notes(schema) if grouped else found.prepared.notes
        if how.entity:
            notes += unit_notes([f"Rows with the same {how.entity!r}"])
        notes = [*retyping.notes, *identifier_notes(schema, entities), *notes]
        totals = np.array([survey.totals[label] for label in task.strata.labels])
        exact = found.prepared.plan.task.with_rows(Truth(np.arange(len(totals)), totals), options)
        plan = replace(found.prepared.plan, task=exact)  # the samples only estimate the shares
        is_weighted = bool(survey.lightest < survey.heaviest)
        prepared = replace(found.prepared, plan=plan, notes=notes, is_weighted=is_weighted)
        keyed = found.has_units or found.share_distinct >= MOSTLY_DISTINCT
        layout = found.column_order, how.n_folds, keyed, prepared.restraint is not None
        context = Context(how.binning, prepared.plan, how.factors, *layout)
        backend = DaskBackend(store, context, options, sampling, found.centre, found.has_units)
        yield prepared, backend


def _encoding(
    survey: Survey, schema: Schema, task: Task, options: Options, entity: str | None
) -> Encoding:
    binning = Binning.of(schema, [found.sketch for found in survey.columns])
    factors = _weight_factors(survey, task, options)
    bounds.refuse_above(
        bounds.MAX_LEVEL_CELLS,
        binning.n_cells * sum(histogram_planes(task.target, factors is not None)),
        "Numbers in one node's histogram",
        "Use fewer columns, categories or classes.",
    )
    n_folds = FOLDS if is_auto(options.cv) else int(options.cv)
    step = math.ceil(survey.n_rows / min(SAMPLE_ROWS, SAMPLE_CELLS // len(schema.columns)))
    return Encoding(binning, task, factors, n_folds, seed_of(options.random_state), step, entity)


def _inspect(store: BlockStore, sampling: Sampling, how: Encoding, options: Options) -> Inspection:
    """Look into the samples, and restrain the outliers that they show."""
    found: Inspection = store.on_samples(inspect_samples, sampling, bounded(options))
    if found.prepared.restraint:
        rule = store.share(found.prepared.restraint), store.share(how)
        ((n_rows, weight),) = store.total(kept_weight, *rule)
        store.held = store.on_each(restrain_block, *rule, n_rows / weight)
    return found


def _weight_factors(survey: Survey, task: Task, options: Options) -> Array | None:
    if survey.lightest == survey.heaviest and options.class_weight is None:
        return None
    totals = np.array([survey.totals[label] for label in task.strata.labels])
    factors = task.strata.factors(options, totals)
    if not options.procedure.ignores_units:
        return factors
    rows = np.array([survey.rows[label] for label in task.strata.labels])
    return factors * rows[factors > 0].sum() / (factors @ totals)

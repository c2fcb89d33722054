"""The whole fit: prepare the rows, grow, choose a size, and describe the result.

`fit_model` starts it for a table in memory, and `prunus.cluster.fit` for one on a cluster.
"""

from dataclasses import replace

import numpy as np
from msgspec.structs import replace as amend

from prunus.common.messages import InputError
from prunus.common.workers import Workers
from prunus.data.dataset import Dataset
from prunus.data.digest import digests_of
from prunus.data.suspects import stand_in_notes
from prunus.fit import adjusting
from prunus.fit.column_bins import bins_of
from prunus.fit.folds import make_folds
from prunus.fit.preparing import Prepared, identifier_notes, prepare
from prunus.fit.sizing import best_sized
from prunus.growing import BACKENDS
from prunus.growing.backend import Backend
from prunus.model.fitted import Model
from prunus.model.options import Options, check_options, is_auto
from prunus.pruning.trials import Trial


def fit_model(data: Dataset, options: Options) -> Model:
    """Fit a model that remembers which rows it learned from."""
    model, arranged = _fit(data, options, None)
    made = amend(model.provenance, source=data.source)
    # A target with outliers has had its own warning.
    suspects = stand_in_notes(data, not made.outliers) if options.procedure.screens_table else []
    digests, bins = digests_of(model, arranged.as_given), bins_of(model, arranged.as_given)
    notes = (*suspects, *model.notes)
    return replace(model, provenance=made, digests=digests, bins=bins, notes=notes)


def fit_part(data: Dataset, options: Options, workers: Workers) -> Model:
    """Fit a model on some of a table's rows, such as those of a fold or of a branch."""
    return _fit(data, options, workers)[0]


def _fit(data: Dataset, options: Options, workers: Workers | None) -> tuple[Model, Dataset]:
    if data.n_validation:
        options = _validating_on_last_rows(data, options)
    check_options(options)
    data.task.check_options(options)
    if options.adjustments:
        adjusting.check_adjustable(data.task, options)
    workers = workers or Workers.from_n_jobs(options.n_jobs)
    kinds = [kind for kind in BACKENDS if kind.is_wanted(data, options)]
    kinds[0].support.require(options)
    notes = [*data.notes, *identifier_notes(data.schema, data.entities)]
    # This is no error, because scikit-learn's checks set `alpha` on any regressor that has one.
    if "alpha" in options.changed() and not options.sizing.tests_splits:
        notes.append("alpha= was not used: it applies only with method='significance'.")
    data, prepared = prepare(data, options, workers)
    n_folds = adjusting.FOLDS if options.adjustments else min(x.default_folds for x in kinds)
    folds = make_folds(data.as_given, options, prepared.plan.seed, n_folds)
    adjuster = adjusting.Adjuster(data, prepared.plan, folds, workers)
    backends = (kind(data, prepared.plan, folds, workers) for kind in kinds)
    backend, model, trials = best_sized(*backends, to_beat=adjuster.to_beat)
    rival = adjuster.rival_of(model, trials)
    prepared = replace(prepared, notes=notes + prepared.notes)
    model = _described(prepared, rival) if rival else finished(prepared, backend, model, trials)
    return model, data


def _validating_on_last_rows(data: Dataset, options: Options) -> Options:
    if not (is_auto(options.cv) and options.procedure.chooses_size and data.order is None):
        raise InputError("validation= takes the place of cv, order= and method='none'.")
    rows = np.arange(data.n_sources)
    return replace(options, cv=[(rows[: -data.n_validation], rows[-data.n_validation :])])


def finished(prepared: Prepared, backend: Backend, model: Model, trials: list[Trial]) -> Model:
    """Return a sized model with its last figures, and with what preparing its rows found."""
    return _described(prepared, backend.finish(model, trials))


def _described(prepared: Prepared, model: Model) -> Model:
    task, directions = prepared.plan.task, prepared.plan.directions
    totals = task.strata.real_totals(model.grown, model.options)[0]
    monotone = tuple(directions.tolist()) if directions.any() else ()
    return replace(
        model,
        target=amend(model.target, event=task.strata.event(totals)),
        provenance=amend(
            model.provenance,
            weighted=prepared.is_weighted,
            monotone=monotone,
            outliers=prepared.restraint is not None,
        ),
        notes=(*prepared.notes, *model.notes),
        warnings=(*prepared.warnings, *model.warnings),
    )

"""The whole fit: prepare the rows, grow, choose a size, and describe the result.

`fit_model` starts it for a table in memory, and `prunus.cluster.fit` for one on a cluster.
"""

from dataclasses import replace

import numpy as np
from msgspec.structs import replace as amend

from prunus.data.dataset import Dataset
from prunus.fit.folds import make_folds
from prunus.fit.methods import Choice, Validation, choose_size
from prunus.fit.preparing import Prepared, identifier_notes, prepare
from prunus.growing import BACKENDS
from prunus.growing.backend import Backend
from prunus.messages import InputError
from prunus.model.fitted import Model, Provenance, number_nodes
from prunus.model.sizes import Sizes
from prunus.model.tree import Tree
from prunus.options import Options, check_options, is_auto
from prunus.pruning.resize import sizes_of
from prunus.pruning.shrinkage import node_values
from prunus.pruning.trials import HeldOutScores, Trial, sequence_of, totals_by_size
from prunus.pruning.weakest_link import cut_at
from prunus.workers import Workers


def fit_model(data: Dataset, options: Options, workers: Workers | None = None) -> Model:
    if data.n_validation:
        options = _validating_on_last_rows(data, options)
    check_options(options)
    data.task.check_options(options)
    workers = workers or Workers.from_n_jobs(options.n_jobs)
    kinds = [kind for kind in BACKENDS if kind.is_wanted(data, options)]
    kinds[0].support.require(options)
    notes, source = [*data.notes, *identifier_notes(data.schema, data.entities)], data.source
    data, prepared = prepare(data, options, workers)
    n_folds = min(kind.default_folds for kind in kinds)
    folds = make_folds(data, options, prepared.plan.seed, n_folds)
    backends = (kind(data, prepared.plan, folds, workers) for kind in kinds)
    model = fit_with(replace(prepared, notes=notes + prepared.notes), *backends)
    return replace(model, provenance=amend(model.provenance, source=source))


def _validating_on_last_rows(data: Dataset, options: Options) -> Options:
    if not is_auto(options.cv) or options.textbook or data.order is not None:
        raise InputError("validation= takes the place of cv, order= and method='none'.")
    rows = np.arange(data.n_sources)
    return replace(options, cv=[(rows[: -data.n_validation], rows[-data.n_validation :])])


def fit_with(prepared: Prepared, backend: Backend, *rivals: Backend) -> Model:
    """The backend's model, or a rival's if that is better on the same folds."""
    model, trials = _grown_and_sized(backend)
    for rival in rivals:
        if rival.is_worth_trying(model, trials):
            other, other_trials = _grown_and_sized(rival)
            if rival.prefers(other, model):
                backend, model, trials = rival, other, other_trials
    model = backend.finish(model, trials)
    task, directions = prepared.plan.task, prepared.plan.directions
    totals = task.real_totals(model.grown, model.options)[0]
    monotone = tuple(directions.tolist()) if directions.any() else ()
    return replace(
        model,
        target=amend(model.target, event=task.with_event(totals).target.event),
        provenance=amend(model.provenance, weighted=prepared.is_weighted, monotone=monotone),
        notes=(*prepared.notes, *model.notes),
        warnings=(*prepared.warnings, *model.warnings),
    )


def _grown_and_sized(backend: Backend) -> tuple[Model, list[Trial]]:
    (tree, trials), plan = backend.grow(), backend.plan
    if plan.options.textbook:
        return _textbook_model(backend, tree), trials
    sizes, best = sequence_of(tree, plan), 0
    if trials:
        scores = HeldOutScores.of(totals_by_size(trials, sizes), trials, plan)
        best = scores.best_shrinkage()
        sizes = replace(sizes, held_out=scores.at_shrinkage(best).each())
    shrinkage = plan.shrinkages[best]
    sizes = replace(sizes, loss=backend.training_losses(tree, shrinkage) / tree.weight[0])
    choice = choose_size(Validation(plan, tree, sizes, trials, best))
    return _model(backend, tree, shrinkage, choice, sizes), trials


def _textbook_model(backend: Backend, tree: Tree) -> Model:
    """The whole tree, or what a given penalty leaves of it."""
    model, options = _model(backend, tree, 0.0, Choice(tree.is_split), None), backend.plan.options
    if options.cp is None and not options.ccp_alpha:
        return model
    sizes = sizes_of(model)
    cut = cut_at(sizes.collapse, backend.plan.least_penalty(sizes.risk[0]))
    return _model(backend, tree, 0.0, Choice(cut), sizes)


def _model(
    backend: Backend, tree: Tree, shrinkage: float, choice: Choice, sizes: Sizes | None
) -> Model:
    plan = backend.plan
    settled = plan.criterion, plan.prune_on, plan.scoring, plan.search, shrinkage
    return Model(
        backend.schema,
        plan.task.target,
        plan.options,
        Provenance(*settled, limits=choice.limits),
        grown=replace(tree, value=node_values(tree, shrinkage, plan)),
        cut=choice.cut,
        numbers=number_nodes(tree, choice.cut, sizes.collapse) if sizes else np.arange(len(tree)),
        costs=plan.task.costs,
        sizes=sizes,
        held_out=choice.held_out,
        curves=choice.curves,
    )

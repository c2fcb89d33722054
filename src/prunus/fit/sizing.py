"""Growing each backend's tree, and cutting it to the size that its folds choose."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from prunus.fit.methods import Choice, Validation, choose_size
from prunus.growing.backend import Backend
from prunus.model.fitted import Model, Provenance, number_nodes
from prunus.model.sizes import Sizes
from prunus.model.tree import Tree
from prunus.pruning.resize import sizes_of
from prunus.pruning.shrinkage import balanced, node_values
from prunus.pruning.trials import HeldOutScores, Trial, sequence_of, totals_by_size
from prunus.pruning.weakest_link import cut_at


def best_sized(
    backend: Backend,
    *rivals: Backend,
    to_beat: Callable[[Model, list[Trial]], float] = lambda model, trials: np.inf,
) -> tuple[Backend, Model, list[Trial]]:
    """Return the backend that did best on the folds, its unfinished model, and its trials.

    `to_beat` gives the loss on the first fold above which a rival could be of no use.
    """
    model, trials = _grown_and_sized(backend)
    for rival in rivals:
        if rival.is_worth_trying(model, trials, to_beat(model, trials)):
            other, other_trials = _grown_and_sized(rival)
            if rival.prefers(other, model):
                backend, model, trials = rival, other, other_trials
    return backend, _balanced(model, backend), trials


def _balanced(model: Model, backend: Backend) -> Model:
    if not (backend.plan.options.procedure.balances_totals and model.sizes):
        return model
    tree = balanced(model.grown, model.cut, backend.plan)
    if np.array_equal(tree.value, model.grown.value):
        return model
    sizes = replace(model.sizes, loss=backend.training_losses(tree))
    return replace(model, grown=tree, sizes=sizes)


def _grown_and_sized(backend: Backend) -> tuple[Model, list[Trial]]:
    (tree, trials), plan = backend.grow(), backend.plan
    if not plan.options.procedure.chooses_size:
        return _unsized_model(backend, replace(tree, value=node_values(tree, 0.0, plan))), trials
    sizes, best = sequence_of(tree, plan), 0
    if trials:
        scores = HeldOutScores.of(totals_by_size(trials, sizes), trials, plan)
        best = scores.best_shrinkage()
        sizes = replace(sizes, held_out=scores.at_shrinkage(best).each())
    shrinkage = plan.shrinkages[best]
    tree = replace(tree, value=node_values(tree, shrinkage, plan))
    sizes = replace(sizes, loss=backend.training_losses(tree))
    choice = choose_size(Validation(plan, tree, sizes, trials, best))
    return _model(backend, tree, shrinkage, choice, sizes), trials


def _unsized_model(backend: Backend, tree: Tree) -> Model:
    """Return a model of the whole tree, or of what a given penalty leaves of it."""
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
        grown=tree,
        cut=choice.cut,
        numbers=number_nodes(tree, choice.cut, sizes.collapse) if sizes else np.arange(len(tree)),
        costs=plan.task.costs,
        sizes=sizes,
        held_out=choice.held_out,
        curves=choice.curves,
    )

"""All that differs between kinds of target. `base` says what a kind must provide."""

from dataclasses import replace

import numpy as np

from prunus.common.arrays import Array
from prunus.common.messages import InputError
from prunus.model.fitted import Decision, Model
from prunus.model.schema import Target
from prunus.tasks import ranking
from prunus.tasks.base import Task
from prunus.tasks.classes import Classes
from prunus.tasks.counts import Counts
from prunus.tasks.number import Number
from prunus.tasks.outputs import Outputs
from prunus.tasks.survival import Survival


def task_with(target: Target, costs: Array | None = None, are_profits: bool = False) -> Task:
    """Return the task for a target's kind. Only classes take `costs`."""
    if target.outputs:
        return Outputs(target)
    if target.follow_up:
        return Survival(target)
    if target.exposure:
        return Counts(target)
    return Classes(target, costs, are_profits=are_profits) if target.classes else Number(target)


def fitted_task(model: Model) -> Task:
    """Return the model's task as the fit had it, whatever was decided since."""
    return task_with(model.target, model.costs)


def real_weights(model: Model) -> Array:
    """Return each node's training weight as given, without `class_weight` or exposure."""
    if not model.provenance.weighted:
        return model.tree.n_rows
    return np.sum(fitted_task(model).strata.real_totals(model.tree, model.options), axis=1)


def training_bands(model: Model) -> tuple[Array, Array]:
    """Return the training rows of a tree with adjustments in bands, by their chance of the event.

    That is each band's lowest chance, and its weight by class, without any `class_weight`.
    """
    if not (model.adjusted and model.adjusted.own and (bands := model.adjusted.own.bands)):
        raise InputError(
            "A branch was cut off this tree, so how its adjustments rank the training rows is no "
            "longer known. Refresh it on those rows first."
        )
    tree, weights = model.tree, np.array(bands.weights)
    real = fitted_task(model).strata.real_totals(tree, model.options)[0]
    edges = (
        [0.0, *bands.edges] if model.target.event else [round(1 - x, 15) for x in (*bands.edges, 1)]
    )
    return np.array(edges, float), weights * real / np.maximum(weights.sum(axis=0), 1e-300)


def task_of(model: Model) -> Task:
    """Return the model's task as it answers: with the costs of its decision, and its threshold."""
    if not model.target.classes:
        return fitted_task(model)
    tree, decision = model.tree, model.decision or Decision()
    threshold = decision.threshold
    if decision.top is not None and model.adjusted:
        chances, totals = training_bands(model)
        threshold = ranking.threshold_within(chances, totals.sum(axis=1), decision.top)
    elif decision.top is not None:
        weights = tree.n_rows if decision.ignores_weights else real_weights(model)
        chances = tree.value[tree.leaves, model.target.event]
        threshold = ranking.threshold_within(chances, weights[tree.leaves], decision.top)
    costs = model.costs if decision.costs is None else np.array(decision.costs)
    # Odds of 0.25 must meet a threshold of 0.2, whichever way a program rounds their product.
    slack = 1e-12 if model.adjusted else 0.0
    reweights = model.provenance.reweights_costs and not decision.are_profits
    task = Classes(model.target, costs, threshold, None, reweights, slack, decision.are_profits)
    if model.options.class_weight is None:
        return task
    return replace(task, class_factors=task.strata.fitted_factors(tree, model.options))

"""From a grown tree and its trials to a fitted model. Both growers end here."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from prunus.arrays import Array
from prunus.growing.plan import Plan
from prunus.model.fitted import Model, Recipe, number_nodes
from prunus.model.schema import Schema, Target
from prunus.model.tree import Tree
from prunus.pruning.bottom_up import pessimistic_cut
from prunus.pruning.resize import sizes_of
from prunus.pruning.shrinkage import node_values
from prunus.pruning.weakest_link import cut_at
from prunus.selection.methods import VALIDATED, Choice, Evidence
from prunus.selection.trials import Scores, Trial, probes, sequence_of


def _recipe(plan: Plan, strength: float, limits: tuple[int, int] | None = None) -> Recipe:
    return Recipe(plan.criterion, plan.prune_on, plan.scoring, plan.search, strength, limits=limits)


def textbook_model(schema: Schema, target: Target, plan: Plan, tree: Tree) -> Model:
    options = plan.options
    tree = replace(tree, value=node_values(tree, 0.0, plan))
    model = Model(
        schema,
        target,
        options,
        _recipe(plan, 0.0),
        tree,
        tree.is_split,
        np.arange(len(tree)),
        plan.costs,
    )
    if options.cp is None and not options.ccp_alpha:
        return model
    sizes = sizes_of(model)
    cut = cut_at(sizes.collapse, plan.least_penalty(sizes.risk[0]))
    return replace(model, cut=cut, sizes=sizes, numbers=number_nodes(tree, cut, sizes.collapse))


def sized_model(
    schema: Schema,
    target: Target,
    plan: Plan,
    tree: Tree,
    trials: list[Trial],
    training_losses: Callable[[float], Array],
) -> Model:
    """`training_losses` gives each node's summed loss at a strength of shrinkage."""
    sizes, method, strength = sequence_of(tree, plan), plan.options.method, 0
    if trials:
        totals = sum(trial.at_penalties(probes(sizes.penalty)) for trial in trials)
        scores = Scores.of(np.asarray(totals), trials, plan)
        strength = scores.best_strength()
    sizes = replace(sizes, loss=training_losses(plan.strengths[strength]) / tree.weight[0])

    if trials:
        by_size = scores.at_strength(strength)
        sizes = replace(sizes, held_out=by_size.rows())
        choice = VALIDATED[method](Evidence(plan, tree, sizes, trials, strength, by_size))
    else:  # with too few rows to validate, only the root is safe
        choice = Choice(pessimistic_cut(tree) if method == "pessimistic" else sizes.cut(0))
    return Model(
        schema,
        target,
        plan.options,
        _recipe(plan, plan.strengths[strength], choice.limits),
        grown=replace(tree, value=node_values(tree, plan.strengths[strength], plan)),
        cut=choice.cut,
        numbers=number_nodes(tree, choice.cut, sizes.collapse),
        costs=plan.costs,
        sizes=sizes,
        held_out=choice.held_out,
        curves=choice.curves,
    )

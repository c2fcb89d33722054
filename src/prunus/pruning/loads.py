"""Putting outliers back into a tree that was grown without them: an actuary's large-loss load."""

from dataclasses import replace
from typing import Any

import numpy as np

from prunus.common.arrays import Array
from prunus.model.tree import Tree
from prunus.pruning.shrinkage import balanced, damped
from prunus.tasks.plan import Plan

HARM = 0.1  # of the other rows' loss or weight, which outliers must add
SURPRISE = 6.0  # what has a chance of under exp(-6) is not taken for an accident


def _credibility(steady: Tree, n_outliers: Array, cut: Array) -> Array:
    """Return, by split, how far to believe that the outliers favour one side."""
    pairs = np.array([steady.splits + 1, steady.right[steady.splits]])
    found, n_rows = n_outliers[pairs], steady.n_rows[pairs] + n_outliers[pairs]
    expected = found.sum(axis=0) * n_rows / n_rows.sum(axis=0)
    surprise = (found * np.log(np.maximum(found, 1) / np.maximum(expected, 1e-300))).sum(axis=0)
    by_chance, credibility = SURPRISE + np.log(max(cut.sum(), 1)), np.zeros(len(steady))
    credibility[steady.splits] = 1 - by_chance / np.maximum(surprise, by_chance)
    return credibility


def with_outliers(steady: Tree, cut: Array, statistics: dict[str, Any], plan: Plan) -> Tree:
    """Return the tree with the `statistics` of all the rows, and estimates that add up to them.

    A wild target could as well have struck elsewhere, so what it adds is spread evenly, but for
    splits that clearly part such rows from the rest. A heavy row stands for many like itself.
    """
    tree = replace(steady, **statistics)
    if plan.criterion == "absolute_error":
        return tree
    ratios = steady.weight / tree.weight
    ordinary = ratios / ratios.max()  # the share of a node's weight that chose the questions
    if ordinary[0] * (1 + HARM) < steady.n_rows[0] / tree.n_rows[0]:
        values = tree.observed + ordinary[:, None] * (steady.value - steady.observed)
        values = np.maximum(values, 0) if plan.balances_by_ratio else values
    else:
        loads = tree.observed - steady.observed
        if plan.balances_by_ratio:  # balancing then spreads the rest in proportion
            loads = np.maximum(loads, 0) if plan.task.loss.link != "logit" else np.zeros_like(loads)
        credibility = _credibility(steady, tree.n_rows - steady.n_rows, cut)
        values = steady.value + damped(tree, loads, credibility)
    return balanced(replace(tree, value=values), cut, plan)

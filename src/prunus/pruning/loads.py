"""Putting outliers back into a tree that was grown without them: an actuary's large-loss load."""

from dataclasses import replace
from typing import Any

import numpy as np

from prunus.arrays import Array
from prunus.model.tree import Tree
from prunus.plan import Plan
from prunus.pruning.shrinkage import balanced, damped

SURPRISE = 6.0  # in nats, that a lopsided split of the outliers must show before it is believed


def _credibility(steady: Tree, n_outliers: Array, cut: Array) -> Array:
    """Return, by split, how far to believe that the outliers favour one side."""
    pairs = np.array([steady.splits + 1, steady.right[steady.splits]])
    found, n_rows = n_outliers[pairs], steady.n_rows[pairs] + n_outliers[pairs]
    expected = found.sum(axis=0) * n_rows / n_rows.sum(axis=0)
    surprise = (found * np.log(np.maximum(found, 1) / np.maximum(expected, 1e-300))).sum(axis=0)
    by_luck, credibility = SURPRISE + np.log(max(cut.sum(), 1)), np.zeros(len(steady))
    credibility[steady.splits] = 1 - by_luck / np.maximum(surprise, by_luck)
    return credibility


def with_outliers(steady: Tree, cut: Array, statistics: dict[str, Any], plan: Plan) -> Tree:
    """Return the tree with the `statistics` of all the rows, and estimates that add up to them.

    What the outliers add is spread evenly, but for splits that clearly part them from the rest.
    """
    tree = replace(steady, **statistics)
    if plan.criterion == "absolute_error":
        return tree
    loads = tree.observed - steady.observed
    if plan.balances_by_ratio:  # balancing then spreads the rest in proportion
        loads = np.maximum(loads, 0) * plan.task.is_quantity
    loads = damped(tree, loads, _credibility(steady, tree.n_rows - steady.n_rows, cut))
    return balanced(replace(tree, value=tree.value + loads), cut, plan)

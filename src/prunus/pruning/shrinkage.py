"""The value that each node predicts."""

from dataclasses import replace

import numpy as np

from prunus.common.arrays import Array
from prunus.kernels.tree.balance import balance_downwards
from prunus.kernels.tree.sweeps import keep_monotone, shrink, summed
from prunus.model.tree import Tree
from prunus.tasks.base import Task
from prunus.tasks.plan import Plan


def damped(tree: Tree, means: Array, damping: Array) -> Array:
    """Return the means, with each step from parent to child multiplied by the parent's damping."""
    values = means.copy()
    shrink(tree.parent, damping, means, means.copy(), means.copy(), values)
    return values


def shrunk(tree: Tree, means: Array, damping: Array, task: Task) -> Array:
    """Return the damped means as valid values of the task."""
    return means if (damping == 1).all() else task.loss.normalised(damped(tree, means, damping))


def towards_ancestors(tree: Tree, shrinkage: float, task: Task) -> Array:
    return shrunk(tree, tree.value, tree.trust / (1 + shrinkage / task.loss.evidence(tree)), task)


def monotone(tree: Tree, values: Array, plan: Plan) -> Array:
    """Return the values, clipped so that they keep the plan's monotone constraints."""
    if not plan.directions.any():
        return values
    last, bounds = values[:, -1].copy(), np.tile([-np.inf, np.inf], (len(tree), 1))
    keep_monotone(tree.right, plan.directions[tree.column], bounds, last)
    return np.column_stack([1 - last, last] if values.shape[1] == 2 else [last])


def node_values(tree: Tree, shrinkage: float, plan: Plan) -> Array:
    """Shrink each node's values as the plan says, then restore any monotone constraint.

    The selection bias of a split on many levels is taken out too, unless shrinkage is off.
    """
    tree = tree if any(plan.shrinkages) else replace(tree, trust=np.ones(len(tree)))
    return monotone(tree, plan.shrink(tree, shrinkage, plan.task), plan)


def balanced(tree: Tree, cut: Array, plan: Plan) -> Tree:
    """Return the tree with estimates that add up to the outcomes, at every size.

    The leaves of the cut all move alike, and by as little as that takes. A node above them becomes
    their mean. Medians have no total to keep.
    """
    if plan.criterion == "absolute_error" or plan.keeps_rparts_rates:
        return replace(tree, value=monotone(tree, tree.value, plan))
    values, is_leaf = tree.value.copy(), tree.reached(cut) & ~cut
    sums = summed(tree.right, np.where(is_leaf[:, None], values * tree.weight[:, None], 0))
    means = sums[cut] / tree.weight[cut, None]
    values[cut] = np.where(np.isclose(means, values[cut], 1e-13, 0), values[cut], means)
    values[0], ends = tree.observed[0], np.append(tree.value[:, -1], tree.observed[:, -1])
    is_bounded = not plan.balances_by_ratio and plan.task.target.n_outputs == 1
    balance_downwards(
        tree.right,
        tree.weight,
        plan.directions[tree.column],
        plan.balances_by_ratio,
        plan.task.loss.link == "logit",
        np.tile([ends.min(), ends.max()] if is_bounded else [-np.inf, np.inf], (len(tree), 1)),
        values,
    )
    return replace(tree, value=monotone(tree, values, plan))

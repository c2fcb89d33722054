"""The value that each node predicts."""

from dataclasses import replace

import numpy as np

from prunus.arrays import Array
from prunus.kernels.tree.sweeps import keep_monotone, shrink
from prunus.model.tree import Tree
from prunus.plan import Plan
from prunus.tasks import Task


def damped(tree: Tree, means: Array, damping: Array, task: Task) -> Array:
    """The means, with each step from parent to child multiplied by the parent's damping."""
    if (damping == 1).all():
        return means
    values = means.copy()
    shrink(tree.parent, damping, means, means.copy(), means.copy(), values)
    return task.normalised(values)


def towards_ancestors(tree: Tree, shrinkage: float, task: Task) -> Array:
    return damped(tree, tree.value, tree.trust / (1 + shrinkage / task.evidence(tree)), task)


def node_values(tree: Tree, shrinkage: float, plan: Plan) -> Array:
    """Shrink each node's values as the plan says, then restore any monotone constraint.

    The luck in a split on many levels is taken out too, unless shrinkage is switched off.
    """
    tree = tree if any(plan.shrinkages) else replace(tree, trust=np.ones(len(tree)))
    values = plan.shrink(tree, shrinkage, plan.task)
    if plan.directions.any():
        last = values[:, -1].copy()
        bounds = np.tile([-np.inf, np.inf], (len(tree), 1))
        keep_monotone(tree.right, plan.directions[tree.column], bounds, last)
        values = np.column_stack([1 - last, last] if values.shape[1] == 2 else [last])
    return values

"""The value that each node predicts."""

import numpy as np

from prunus.arrays import Array
from prunus.growing.plan import Plan
from prunus.kernels.sweeps import keep_monotone, shrink
from prunus.model.tree import Tree


def _damped(tree: Tree, means: Array, damping: Array, plan: Plan) -> Array:
    """The means, with each step from parent to child multiplied by the parent's damping."""
    if (damping == 1).all():
        return means
    values = means.copy()
    shrink(tree.parent, damping, means, means.copy(), means.copy(), values)
    return values / values.sum(axis=1, keepdims=True) if plan.n_classes else values


def node_values(tree: Tree, strength: float, plan: Plan) -> Array:
    """Shrink each node towards its ancestors or its teacher, then restore any monotone constraint.

    The luck in a split on many levels is taken out too, unless shrinkage is switched off.
    """
    values, directions = tree.value, plan.directions
    trust = tree.trust if any(plan.strengths) else np.ones(len(tree))
    if plan.guided:
        means = tree.observed if tree.held_out_means is None else tree.held_out_means
        observed = _damped(tree, means, trust, plan)
        teachers_part = strength / (tree.weight + strength)
        values = observed + teachers_part[:, None] * (values - observed)
        values = np.clip(values, 0, 1) if plan.n_classes else values  # rounding
    else:
        values = _damped(tree, values, trust / (1 + strength / tree.weight), plan)
    if directions.any():
        last = values[:, -1].copy()
        bounds = np.tile([-np.inf, np.inf], (len(tree), 1))
        keep_monotone(tree.right, directions[tree.column], bounds, last)
        values = np.column_stack([1 - last, last] if values.shape[1] == 2 else [last])
    return values

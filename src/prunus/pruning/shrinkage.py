"""The value that each node predicts."""

import numpy as np

from prunus.arrays import Array
from prunus.growing.plan import Plan
from prunus.kernels.sweeps import keep_monotone, shrink
from prunus.model.tree import Tree


def node_values(tree: Tree, strength: float, plan: Plan) -> Array:
    """Shrink each node towards its ancestors or its teacher, then restore any monotone constraint.

    A shrunk value is a weighted mean of valid ones, so probabilities stay valid.
    """
    values, directions = tree.value, plan.directions
    if plan.guided:
        trust = strength / (tree.weight + strength)
        values = tree.observed + trust[:, None] * (tree.value - tree.observed)
    elif strength:
        values = np.empty(tree.value.shape)
        shrink(tree.parent, tree.weight, tree.value, float(strength), values)
    if strength and plan.n_classes:
        np.clip(values, 0, 1, out=values)  # rounding
    if directions.any():
        last = values[:, -1].copy()
        bounds = np.tile([-np.inf, np.inf], (len(tree), 1))
        keep_monotone(tree.right, directions[tree.column], bounds, last)
        values = np.column_stack([1 - last, last] if values.shape[1] == 2 else [last])
    return values

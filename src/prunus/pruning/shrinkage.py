"""The value that each node predicts."""

import numpy as np

from prunus.arrays import Array
from prunus.kernels.sweeps import keep_monotone, shrink
from prunus.model.tree import Tree


def node_values(tree: Tree, strength: float, directions: Array) -> Array:
    """Shrink each node towards its ancestors, then restore any monotone constraint.

    A shrunk value is a weighted mean of those on its path, so probabilities stay valid.
    """
    values = tree.value
    if strength:
        values = np.empty(tree.value.shape)
        shrink(tree.parent, tree.weight, tree.value, float(strength), values)
        if values.shape[1] > 1:
            np.clip(values, 0, 1, out=values)  # rounding
    if directions.any():
        last = values[:, -1].copy()
        bounds = np.tile([-np.inf, np.inf], (len(tree), 1))
        keep_monotone(tree.right, directions[tree.column], bounds, last)
        values = np.column_stack([1 - last, last] if values.shape[1] == 2 else [last])
    return values

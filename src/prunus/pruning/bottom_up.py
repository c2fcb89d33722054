"""Reduced-error and pessimistic pruning: one pass upwards, on different estimates of the loss."""

from statistics import NormalDist

import numpy as np

from prunus.arrays import Array
from prunus.kernels.sweeps import prune_upwards
from prunus.model.tree import Tree

CONFIDENCE = 0.25
SLACK = 0.1  # errors


def reduced_error_cut(tree: Tree, losses: Array, slack: float = 0.0) -> Array:
    """Replace a subtree by a leaf wherever the loss does not rise."""
    cut = np.empty(len(tree), dtype=bool)
    prune_upwards(tree.right, np.array(losses), slack, cut)
    return cut


def _wilson_bound(weight: Array, errors: Array) -> Array:
    z = NormalDist().inv_cdf(1 - CONFIDENCE)
    rate = np.minimum((errors + 0.5) / weight, 1.0)
    margin = z * np.sqrt(rate * (1 - rate) / weight + z**2 / (4 * weight**2))
    bound: Array = weight * (rate + z**2 / (2 * weight) + margin) / (1 + z**2 / weight)
    return bound


def pessimistic_cut(tree: Tree) -> Array:
    """C4.5's pruning, by an upper confidence bound on each node's errors."""
    weight = tree.weight
    errors = weight * (1 - tree.observed.max(axis=1))
    at_none = weight * (1 - CONFIDENCE ** (1 / weight))
    at_one = _wilson_bound(weight, np.ones(len(tree)))
    bound = np.where(
        errors < 1, at_none + errors * (at_one - at_none), _wilson_bound(weight, errors)
    )
    return reduced_error_cut(tree, bound, SLACK)

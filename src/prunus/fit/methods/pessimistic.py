"""C4.5's pruning, by an upper confidence bound on each node's training errors."""

from statistics import NormalDist

import numpy as np

from prunus.common.arrays import Array
from prunus.fit.methods import Choice, Validation
from prunus.fit.methods.reduced_error import reduced_error_cut

CONFIDENCE = 0.25
SLACK = 0.1  # errors


def _wilson_bound(weight: Array, errors: Array) -> Array:
    z = NormalDist().inv_cdf(1 - CONFIDENCE)
    rate = np.minimum((errors + 0.5) / weight, 1.0)
    margin = z * np.sqrt(rate * (1 - rate) / weight + z**2 / (4 * weight**2))
    return weight * (rate + z**2 / (2 * weight) + margin) / (1 + z**2 / weight)


def choose(validation: Validation) -> Choice:
    tree, weight = validation.tree, validation.tree.weight
    errors = weight * (1 - tree.observed.max(axis=1))
    at_none = weight * (1 - CONFIDENCE ** (1 / weight))
    at_one = _wilson_bound(weight, np.ones(len(tree)))
    between = at_none + errors * (at_one - at_none)
    bound = np.where(errors < 1, between, _wilson_bound(weight, errors))
    return Choice(reduced_error_cut(tree, bound, SLACK))

"""Cutting, bottom up, every branch that does not help on the held-out rows."""

import numpy as np

from prunus.common.arrays import Array
from prunus.fit.methods import Choice, Validation
from prunus.kernels.tree.losses import LOSS
from prunus.kernels.tree.sweeps import prune_upwards
from prunus.model.tree import Tree


def reduced_error_cut(tree: Tree, losses: Array, slack: float = 0.0) -> Array:
    """Replace a subtree by a leaf wherever the loss does not rise."""
    cut = np.empty(len(tree), dtype=bool)
    prune_upwards(tree.right, np.array(losses), slack, cut)
    return cut


def choose(validation: Validation) -> Choice:
    tree, (trial,) = validation.tree, validation.trials
    cut = reduced_error_cut(tree, trial.by_node[:, validation.shrinkage, LOSS])
    scores = validation.scores(tree.total(cut, trial.by_node)[None])
    return Choice(cut, scores.each()[0], (validation.depth_curve(),))

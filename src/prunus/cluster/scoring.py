"""What workers run once the trees are grown: their losses and their counts."""

import numpy as np

from prunus.arrays import Array
from prunus.cluster.blocks import Block
from prunus.cluster.levels import Setting
from prunus.kernels.losses import LOSS
from prunus.model.tree import Tree
from prunus.routing import descend
from prunus.selection.noise import leaf_sums
from prunus.selection.trials import Outcomes, all_loss_sums, loss_sums

_CELLS_AT_ONCE = 100_000


def _leaves(block: Block, setting: Setting, tree: Tree, rows: Array) -> Array:
    leaves, step = np.empty(len(rows), np.int64), _CELLS_AT_ONCE // block.codes.shape[1]
    for start in range(0, len(rows), step):
        codes = block.codes.take(rows[start : start + step], axis=0)
        leaves[start : start + step] = descend(tree, setting.binning.decode(codes))
    return leaves


def _outcomes(block: Block, setting: Setting, tree: Tree, rows: Array) -> Outcomes:
    """These rows, where those of one leaf and class become one."""
    leaves, weight = _leaves(block, setting, tree, rows), block.weights(rows)
    if not (n_classes := setting.plan.n_classes):
        return Outcomes(leaves, block.y[rows], weight, weight**2)
    cells = leaves * n_classes + block.y[rows]
    weights, squares = (np.bincount(cells, part).astype(float) for part in (weight, weight**2))
    filled = np.flatnonzero(weights)
    leaves, labels = np.divmod(filled, n_classes)
    return Outcomes(leaves, labels.astype(float), weights[filled], squares[filled])


def held_out_losses(
    block: Block, setting: Setting, fold: int, tree: Tree, centre: float
) -> list[Array]:
    """A fold tree's loss sums on the rows that it did not see, and their moments."""
    outcomes = _outcomes(block, setting, tree, np.flatnonzero(block.fold(setting.keyed) == fold))
    return [all_loss_sums(tree, setting.plan, outcomes), outcomes.moments(centre)]


def training_losses(block: Block, setting: Setting, tree: Tree, strength: float) -> list[Array]:
    outcomes = _outcomes(block, setting, tree, np.arange(len(block.y)))
    return [loss_sums(tree, setting.plan, strength, outcomes)[:, LOSS]]


def weight_sums(block: Block, setting: Setting, tree: Tree) -> list[Array]:
    leaves = _leaves(block, setting, tree, np.arange(len(block.y)))
    return [leaf_sums(tree, leaves, block.y, block.weight, setting.plan.n_classes)]

"""What workers run once the trees are grown: their losses, and a look for leaks."""

import numpy as np

from prunus.arrays import Array
from prunus.cluster.blocks import Block
from prunus.cluster.levels import Setting
from prunus.kernels.losses import LOSS
from prunus.model.schema import Schema, Target
from prunus.model.tree import Tree
from prunus.routing import descend
from prunus.selection.fit import leak_warnings
from prunus.selection.trials import all_loss_sums, loss_sums, target_moments
from prunus.table.dataset import Dataset

_CELLS_AT_ONCE = 100_000


def _outcomes(block: Block, setting: Setting, tree: Tree, rows: Array) -> tuple[Array, ...]:
    """The leaf, target and weight of these rows. Those of one leaf and class become one row."""
    leaves, step = np.empty(len(rows), np.int64), _CELLS_AT_ONCE // block.codes.shape[1]
    for start in range(0, len(rows), step):
        codes = block.codes.take(rows[start : start + step], axis=0)
        leaves[start : start + step] = descend(tree, setting.binning.decode(codes))
    if not (n_classes := setting.plan.n_classes):
        return leaves, block.y[rows], block.weights(rows)
    weights = np.bincount(leaves * n_classes + block.y[rows], block.weights(rows))
    leaves, labels = np.divmod(np.flatnonzero(weights), n_classes)
    return leaves, labels.astype(float), weights[weights > 0].astype(float)


def held_out_losses(
    block: Block, setting: Setting, fold: int, tree: Tree, centre: float
) -> list[Array]:
    """A fold tree's loss sums on the rows that it did not see, and their moments."""
    leaves, y, weight = _outcomes(block, setting, tree, np.flatnonzero(block.fold == fold))
    return [all_loss_sums(tree, setting.plan, leaves, y, weight), target_moments(y, weight, centre)]


def training_losses(block: Block, setting: Setting, tree: Tree, strength: float) -> list[Array]:
    outcomes = _outcomes(block, setting, tree, np.arange(len(block.y)))
    return [loss_sums(tree, setting.plan, strength, *outcomes)[:, LOSS]]


def sample_of(block: Block) -> Array:
    return block.sample


def find_leaks(schema: Schema, target: Target, *samples: Array) -> list[str]:
    rows = np.concatenate(samples)
    return leak_warnings(Dataset(schema, target, rows[:, :-1], rows[:, -1], np.ones(len(rows))))

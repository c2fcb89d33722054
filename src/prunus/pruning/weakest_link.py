"""Cost-complexity pruning: minimise risk + penalty x leaves, and on a tie, cut."""

import numpy as np

from prunus.common.arrays import Array
from prunus.kernels.tree.heaps import collapse_penalties
from prunus.model.tree import Tree
from prunus.tasks.base import Task

TIE = 1e-11  # penalties are differences of risks, so they carry a little more noise than gains


def node_risks(tree: Tree, task: Task, prune_on: str, criterion: str) -> Array:
    """Return each node's risk as a leaf, as a share of the training weight."""
    by_impurity = prune_on == "impurity" or criterion == "absolute_error"
    return tree.share * (tree.impurity if by_impurity else task.loss.error_rates(tree))


def score_losses(tree: Tree, task: Task) -> Array:
    """Return what each node would take off the score on the training rows, were it a leaf."""
    return tree.share * task.loss.node_losses(tree) / task.loss.scale(tree)


def weakest_links(tree: Tree, risk: Array, last: Array | None = None) -> tuple[Array, Array]:
    """Return the penalty at which each split goes, and the distinct ones from the highest to 0.

    The splits of the cut `last` go together, after all others.
    """
    gains = tree.gains(risk)
    gains[gains <= TIE * risk] = 0.0
    if last is not None:
        gains[last] = 2 * gains.sum() or 1.0
    collapse = np.empty(len(tree))
    heap = np.empty((len(tree), 2), np.int64)
    collapse_penalties(tree.right, gains, np.empty(len(tree), np.int64), heap, collapse)

    descending = np.unique(collapse)[::-1]
    distinct = descending[np.append(True, descending[1:] < descending[:-1] * (1 - TIE))]
    return distinct[np.searchsorted(-distinct, -collapse, side="right") - 1], distinct


def cut_at(collapse: Array, penalty: float) -> Array:
    return collapse > penalty * (1 + TIE)


def pruning_path(tree: Tree) -> tuple[Array, Array]:
    """Return scikit-learn's path: each weakest link's penalty, and the impurity after its cut."""
    risk = tree.share * tree.impurity
    collapse, _ = weakest_links(tree, risk)
    heads = np.arange(len(tree))  # the top split of the block that each split collapses with
    joined = tree.is_split & (collapse == collapse[tree.parent])
    joined[0] = False
    heads[joined] = tree.parent[joined]
    while not np.array_equal(heads, heads[heads]):
        heads = heads[heads]
    links = np.flatnonzero(tree.is_split & ~joined)
    links = links[np.argsort(collapse[links], kind="stable")]
    lost = np.bincount(heads, tree.drops(risk), len(tree))[links]
    return np.append(0.0, collapse[links]), np.cumsum(np.append(risk[tree.leaves].sum(), lost))

"""Pre-pruning alone: cross-validation of `max_depth` and `min_samples_split`."""

import numpy as np

from prunus.fit.methods import Choice, Validation
from prunus.pruning.pre_pruning import SPLIT_SIZES, totals_by_limits
from prunus.tasks.plan import count_of


def choose(validation: Validation) -> Choice:
    tree, options = validation.tree, validation.plan.options
    least = max(count_of(options.min_samples_split, tree.n_rows[0]), 2)
    minimums = np.maximum(SPLIT_SIZES, least)
    n_leaves = totals_by_limits(tree, np.ones(len(tree))).astype(int)
    is_tried = minimums <= max(100, least, tree.n_rows[0] // 4)
    depths, splits = np.nonzero(np.broadcast_to(is_tried, n_leaves.shape))
    order = np.lexsort((-splits, depths, n_leaves[depths, splits]))
    depths, splits = depths[order], splits[order]

    totals = np.sum([trial.by_limits for trial in validation.trials], axis=0)
    scores = validation.scores(totals[depths, splits])
    candidates = {
        "n_leaves": n_leaves[depths, splits],
        "max_depth": depths,
        "min_samples_split": minimums[splits],
        "train_error": totals_by_limits(tree, validation.sizes.loss)[depths, splits],
    }
    chosen = validation.pick(options.size_rule, scores, candidates)
    depth, minimum = int(depths[chosen]), int(minimums[splits[chosen]])
    cut = tree.is_split & (tree.depth < depth) & (tree.n_rows >= minimum)
    by_depth = validation.depth_curve(splits[chosen], depth)
    return Choice(cut, scores.each()[chosen], (by_depth,), (depth, minimum))

"""JMP's way: split by split, until the held-out rows stop improving."""

from prunus.fit.methods import Choice, Validation, curve
from prunus.model.sizes import totals_by_step
from prunus.pruning.best_first import best_first_order, cut_of, relative_gains

PATIENCE = 10  # splits that must all fail to improve on a size


def choose(validation: Validation) -> Choice:
    tree, (trial,) = validation.tree, validation.trials
    order = best_first_order(tree.right, relative_gains(tree), len(tree))
    scores = validation.scores(totals_by_step(tree, order, trial.by_node))
    error, best = scores.error, 0
    for n_splits in range(1, len(error)):
        if n_splits > best + PATIENCE:
            break
        if error[n_splits] < error[best] - 1e-12 * error[0]:
            best = n_splits
    train = totals_by_step(tree, order, validation.sizes.loss)[: best + PATIENCE + 1]
    curves = (curve("splits", train, scores, best), validation.depth_curve())
    return Choice(cut_of(tree, order[:best]), scores.each()[best], curves)

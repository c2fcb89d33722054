"""Growing a tree and its folds' trees in memory, and choosing between two ways of growing."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from prunus.arrays import Array
from prunus.data.dataset import Dataset
from prunus.growing import guided
from prunus.growing.grower import Grower, Grown
from prunus.growing.plan import Plan
from prunus.kernels.losses import LOSS
from prunus.model.fitted import Model
from prunus.pruning.best_first import limit_leaves
from prunus.routing import descend
from prunus.selection.folds import ONE_SPLIT, Fold
from prunus.selection.sizing import sized_model
from prunus.selection.trials import Outcomes, Trial, all_loss_sums, loss_sums
from prunus.workers import Workers


def grow_limited(grower: Grower, rows: Array, workers: Workers, readable: bool = True) -> Grown:
    grown = grower.grow(rows, workers, readable)
    return replace(grown, tree=limit_leaves(grown.tree, grower.plan.options.max_leaf_nodes))


@dataclass(frozen=True, eq=False)
class Sized:
    main: Grown
    model: Model
    trials: list[Trial]


class Validator:
    """Grows trees by one plan, and scores them on held-out rows."""

    def __init__(self, data: Dataset, plan: Plan, workers: Workers) -> None:
        self.data, self.plan, self.workers = data, plan, workers
        self._grower = Grower(data, plan, workers, reused=True)
        self._centre = float(np.median(data.y[data.weight > 0]))

    def _outcomes(self, leaves: Array, rows: Array) -> Outcomes:
        weight = self.data.weight[rows]
        return Outcomes(leaves, self.data.y[rows], weight, weight**2)

    def _trial(self, grown: Grown, held: Array) -> Trial:
        rows = self.data.rows_of(held)
        leaves = descend(grown.tree, grown.treatment.fill(self.data.matrix[rows]))
        scored = self._outcomes(leaves, rows)
        sums = all_loss_sums(grown.tree, self.plan, scored)
        return Trial.of(grown.tree, self.plan, sums, scored.moments(self._centre))

    def try_fold(self, fold: Fold) -> Trial:
        grown = grow_limited(self._grower, fold[0], self.workers.alone(), readable=False)
        return self._trial(grown, fold[1])

    def fit(self, folds: list[Fold], tried: tuple[Trial, ...] = ()) -> Sized:
        """`tried` has the trials of the first folds, if they are done."""
        data, plan, workers = self.data, self.plan, self.workers
        if folds and plan.options.method in ONE_SPLIT:  # these keep the tree that they validate
            main = grow_limited(self._grower, folds[0][0], workers)
            trials = [self._trial(main, folds[0][1])]
        elif plan.guided:  # a teacher keeps to one thread, so the main tree runs beside the folds
            grow_main = partial(grow_limited, self._grower, data.weight > 0, workers.alone())
            jobs: list[Callable[[], Any]] = [grow_main]
            jobs += [partial(self.try_fold, fold) for fold in folds[len(tried) :]]
            main, *trials = workers.map(
                lambda job: job(), jobs, "Choosing the size, with a teacher"
            )
        else:
            main = grow_limited(self._grower, data.weight > 0, workers)
            trials = workers.map(self.try_fold, folds[len(tried) :], "Choosing the size")
        trials = [*tried, *trials]

        def training_losses(strength: float) -> Array:
            leaves = descend(main.tree, main.treatment.fill(data.matrix), workers)
            rows = data.rows_of(main.treatment.rows)
            return loss_sums(main.tree, plan, strength, self._outcomes(leaves[rows], rows))[:, LOSS]

        model = sized_model(data.schema, data.target, plan, main.tree, trials, training_losses)
        return Sized(main, model, trials)


def _is_exact(model: Model) -> bool:
    """Sizeable leaves that are all pure leave a teacher nothing to add."""
    tree = model.tree
    return not tree.impurity[tree.leaves].any() and tree.n_rows[tree.leaves].min() >= 10


def with_teacher_if_it_helps(plain: Sized, validator: Validator, folds: list[Fold]) -> Sized:
    """The guided tree, unless the plain one is clearly better, as where the data is a tree."""
    if _is_exact(plain.model):
        return plain
    share_taught, tried = (
        min(guided.MOST_ROWS / plain.main.tree.n_rows[0], 1.0),
        tuple[Trial, ...](),
    )
    if share_taught < 1:  # then one fold has rows enough to show that the sample is too small
        tried = (validator.try_fold(folds[0]),)
        if tried[0].by_size[..., LOSS].min() > plain.trials[0].by_size[..., LOSS].min():
            return plain
    taught = validator.fit(folds, tried)
    ours, theirs = plain.model.held_out, taught.model.held_out
    is_better = ours and theirs and ours.error + share_taught * ours.std <= theirs.error
    return plain if is_better else taught

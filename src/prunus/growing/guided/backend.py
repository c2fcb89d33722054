"""The guided backend: when it is tried, and when its tree is kept.

A teacher (a forest and a linear model) smooths the target. Its student is an ordinary tree, grown
on the teacher's answers for the real rows and for synthetic ones. docs/methods.md has the details.
"""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from prunus.common import bounds
from prunus.common.arrays import Array
from prunus.common.messages import InputError
from prunus.common.workers import Workers
from prunus.data.dataset import Dataset, Fold
from prunus.growing.exact import ExactBackend
from prunus.growing.guided import one_tree
from prunus.model.fitted import Model
from prunus.model.options import DECLARED, Check, Options, Support, is_auto
from prunus.model.tree import Tree
from prunus.pruning.shrinkage import shrunk
from prunus.pruning.trials import Trial
from prunus.tasks.base import Task
from prunus.tasks.plan import Plan

SHRINKAGE = 80.0  # how many rows the teacher's answer counts for
FEWEST_ROWS, MOST_VALUES, MOST_COLUMNS, MOST_CELLS = 20, 50, 2_000, 10_000_000
# With any of these set, the user has a classical tree in mind.
_CLASSICAL = {"method", "prune_on", "cp", "ccp_alpha", "min_impurity_decrease", "max_features"}
_CLASSICAL |= {"shrinkage", "search"}
_SMOOTH = Check(lambda criterion: criterion not in ("error", "absolute_error"), "")


def towards_teacher(tree: Tree, shrinkage: float, task: Task) -> Array:
    means = tree.observed if tree.held_out_means is None else tree.held_out_means
    observed = shrunk(tree, means, tree.trust, task)
    teachers_part = np.where(tree.depth, shrinkage / (tree.weight + shrinkage), 0)
    return task.loss.clipped(observed + teachers_part[:, None] * (tree.value - observed))


class GuidedBackend(ExactBackend):
    support: ClassVar[Support] = Support("with search='guided'", DECLARED, {"criterion": _SMOOTH})
    default_folds: ClassVar[int] = 5  # each needs a teacher, and ten chose no better

    def __init__(self, data: Dataset, plan: Plan, folds: list[Fold], workers: Workers) -> None:
        if len(data.task.target.names) > 1:
            raise InputError(f"search='guided' is not supported for {data.task.name}.")
        if plan.options.search == "guided":
            remedy = "Use search='fair'."
            for limit, count, what in (
                (MOST_VALUES, data.task.target.width, "Classes"),
                (MOST_COLUMNS, data.matrix.shape[1], "Columns"),
                (MOST_CELLS, data.matrix.size, "Rows times columns"),
            ):
                bounds.refuse_above(limit, count, f"{what} for search='guided'", remedy)
        shrinkages = (SHRINKAGE,) if is_auto(plan.options.shrinkage) else plan.shrinkages
        plan = replace(plan, search="guided", shrinkages=shrinkages, shrink=towards_teacher)
        super().__init__(data, plan, folds, workers)
        self._tried: list[Trial] = []

    @classmethod
    def is_wanted(cls, data: Dataset, options: Options) -> bool:
        return options.search == "guided" or (
            options.procedure.chooses_size
            and not _CLASSICAL & set(options.changed())
            and bool(_SMOOTH.holds(options.criterion))
            and options.criterion != "poisson"
            and len(data.task.target.names) == 1
            and int(np.count_nonzero(data.weight)) >= FEWEST_ROWS
            and data.task.target.width <= MOST_VALUES
        )

    def grow_tree(
        self, data: Dataset, rows: Array, positions: Array, workers: Workers, readable: bool
    ) -> Tree:
        tree = one_tree.grow_guided(data, rows, positions, self.plan, workers, readable)
        return tree or super().grow_tree(data, rows, positions[:0], workers, readable)

    def grow(self) -> tuple[Tree, list[Trial]]:
        """Grow the main tree beside those of the folds, since a teacher keeps to one thread."""
        if self.plan.options.sizing.folds == "one":
            return super().grow()
        alone = self.workers.alone()
        done: list[Any] = self.workers.map(
            lambda fold: self.try_fold(fold) if fold else self.grow_on(self._train, alone),
            [None, *self.folds[len(self._tried) :]],
            "Choosing the size, with a teacher",
        )
        self.main = done[0]
        return self.main.tree, self._tried + done[1:]

    def _share_taught(self, model: Model) -> float:
        return float(min(one_tree.MOST_ROWS / model.grown.n_rows[0], 1.0))

    def is_worth_trying(self, model: Model, trials: list[Trial], to_beat: float) -> bool:
        tree = model.tree
        is_exact = not tree.impurity[tree.leaves].any() and tree.n_rows[tree.leaves].min() >= 10
        if is_exact or not trials:  # sizeable leaves that are all pure leave nothing to add
            return False
        if self._share_taught(model) < 1:  # then one fold can show that the sample is too small
            to_beat = min(to_beat, trials[0].least_loss)
        if to_beat < np.inf:
            self._tried = [self.try_fold(self.folds[0])]
        return all(trial.least_loss <= to_beat for trial in self._tried)

    def prefers(self, ours: Model, theirs: Model) -> bool:
        """Keep the guided tree unless the plain one loses less by a standard error."""
        plain, guided = theirs.held_out, ours.held_out
        if not (plain and guided):
            return True
        # Where the trees explain little, most of the error of a loss is common to both.
        margin = self._share_taught(theirs) * min(plain.std, plain.advantage_std)
        return guided.error < plain.error + margin

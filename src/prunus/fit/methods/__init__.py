"""The methods of choosing a size, a file each, under the names of `prunus.model.options.METHODS`.

Each file has `choose(validation)`, which turns the trials into a cut of the main tree.
"""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from prunus.common.arrays import Array
from prunus.fit.size_rules import pick_size
from prunus.model.sizes import Curve, HeldOut, Sizes, totals_by_penalty
from prunus.model.tree import Tree
from prunus.pruning.pre_pruning import totals_by_limits
from prunus.pruning.trials import HeldOutScores, Trial
from prunus.tasks.plan import Plan


@dataclass(frozen=True, eq=False)
class Validation:
    """The main tree with its sizes, and the folds' trials."""

    plan: Plan
    tree: Tree
    sizes: Sizes
    trials: list[Trial]
    shrinkage: int  # the chosen one's place in the plan

    def scores(self, totals: Array, trials: list[Trial] | None = None) -> HeldOutScores:
        """Score candidates at the chosen shrinkage, from their losses summed over `trials`.

        By default the sums are over all the trials.
        """
        scores = HeldOutScores.of(totals, trials or self.trials, self.plan)
        return scores.at_shrinkage(self.shrinkage)

    def pick(self, rule: Any, scores: HeldOutScores, candidates: dict[str, Array]) -> int:
        n_independent = self.tree.n_rows[0] / self.plan.noise.design_effect
        return pick_size(rule, scores, candidates, self.plan.task.leaf_price, n_independent)

    def training_loss_by_size(self) -> Array:
        sizes = self.sizes
        return totals_by_penalty(self.tree, sizes.collapse, sizes.penalty, sizes.loss)

    def depth_curve(self, split: int = 0, chosen: int | None = None) -> Curve:
        """Return the losses by depth, where a split needs `SPLIT_SIZES[split]` rows."""
        totals = np.sum([trial.by_limits[:, split] for trial in self.trials], axis=0)
        deepest = max(self.tree.depth.max(), chosen or 0)
        train = totals_by_limits(self.tree, self.sizes.loss)[: deepest + 1, split]
        return curve("depth", train, self.scores(totals), chosen)


@dataclass(frozen=True, eq=False)
class Choice:
    cut: Array
    held_out: HeldOut | None = None
    curves: tuple[Curve, ...] = ()
    limits: tuple[int, int] | None = None


def curve(axis: str, train: Array, scores: HeldOutScores, chosen: int | None = None) -> Curve:
    steps = tuple(range(len(train)))
    return Curve(axis, steps, tuple(train.tolist()), scores.each()[: len(train)], chosen)


def choose_size(validation: Validation) -> Choice:
    options = validation.plan.options
    if not validation.trials and options.sizing.folds != "none":
        # With too few rows to validate, only the root is safe.
        return Choice(validation.sizes.cut(0))
    return import_module(f"{__name__}.{options.method}").choose(validation)

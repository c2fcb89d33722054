"""A fit that can be repeated on any part of the data."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from prunus.arrays import Array
from prunus.model.fitted import Model
from prunus.options import Options
from prunus.pruning.resize import resize
from prunus.selection.checks import check_options
from prunus.selection.fit import fit_model
from prunus.selection.folds import Fold, given_folds, k_folds, one_split
from prunus.selection.planning import seed_of
from prunus.table.dataset import Dataset
from prunus.workers import Workers

OUTER_FOLDS = 5
QUICK_CELLS = 1_000_000  # rows times columns up to which five more fits are quick


@dataclass(frozen=True, eq=False)
class Procedure:
    data: Dataset
    options: Options
    model: Model | None = None  # fitted on all the data

    def __post_init__(self) -> None:
        check_options(self.options, self.data.n_classes > 0)
        if not isinstance(self.options.cv, str | Integral) and not hasattr(
            self.options.cv, "split"
        ):
            raise ValueError(
                "A list of folds cannot be repeated on a part of the rows. Give the model a number "
                "or a splitter as cv."
            )

    @property
    def workers(self) -> Workers:
        return Workers.from_n_jobs(self.options.n_jobs)

    def random(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([seed_of(self.options.random_state), stream])

    def fit(self, rows: Array) -> Model:
        """Fit on these rows. A size that the user chose stays the size."""
        part = self.data.take(rows)
        if self.options.method == "pessimistic":  # only the outer folds can use these
            part = replace(part, groups=None, order=None)
        model = fit_model(part, self.options, replace(self.workers, quiet=True))
        if self.model and self.model.recipe.resized:
            return resize(model, n_leaves=self.model.n_leaves)
        return model

    def outer_folds(self, cv: Any = None) -> list[Fold]:
        if cv is None:
            has_splitter = not isinstance(self.options.cv, str | Integral)
            cv = self.options.cv if has_splitter else OUTER_FOLDS
        if not isinstance(cv, Integral):
            return given_folds(self.data, cv)
        if int(cv) < 2 or not (folds := k_folds(self.data, int(cv), self.random(1))):
            raise ValueError(
                "An honest score needs two or more folds, and rows or groups for them."
            )
        return folds

    def quick_folds(self) -> list[Fold]:
        """The outer folds or, where five more fits would be slow, a held-out fifth."""
        if not isinstance(self.options.cv, str | Integral):
            return self.outer_folds()
        divide = k_folds if self.data.matrix.size <= QUICK_CELLS else one_split
        return divide(self.data, OUTER_FOLDS, self.random(1))

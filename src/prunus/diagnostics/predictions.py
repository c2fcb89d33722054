"""Predictions for labelled rows, and their score."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace as amend

from prunus.common.arrays import Array
from prunus.data.columns import encode
from prunus.data.dataset import Dataset
from prunus.data.role_columns import complete_column, encode_weights
from prunus.diagnostics.exposure import Paces
from prunus.model.fitted import Ranking
from prunus.predicting.predict import Prediction
from prunus.tasks import task_of
from prunus.tasks.answers import STRANGER
from prunus.tasks.baselines import fixed_answer
from prunus.tasks.curves import with_exposure_times
from prunus.tasks.intervals import Z, ratio_error
from prunus.tasks.losses import by_class
from prunus.tasks.measures import key_of
from prunus.tasks.ranking import ranking_of
from prunus.tasks.truth import Truth, UnitSums

_TIME_BLOCKS = 20
_SURELY = 2.5  # standard errors; more than usual, since the losses of a skewed number are more so


@dataclass(frozen=True, eq=False)
class Predictions:
    rows: Dataset
    values: Array
    decisions: Array
    folds: Array | None = None  # by row, if trees of several folds gave them
    paces: Paces | None = None  # if the values are hazards on a baseline of their own

    def take(self, rows: Array) -> "Predictions":
        folds = None if self.folds is None else self.folds[rows]
        paces = self.paces and Paces(*(x[rows] for x in self.paces))
        said = self.values[rows], self.decisions[rows]
        return Predictions(self.rows.take(rows), *said, folds, paces)

    def reweighted(self, factors: Array) -> "Predictions":
        return replace(self, rows=replace(self.rows, weight=self.rows.weight * factors))

    def with_truth(self, truth: Truth) -> "Predictions":
        """Return these predictions, for rows whose exposure was measured in another way."""
        rows = replace(self.rows, y=truth.y, weight=truth.weight, outcomes=truth.outcomes)
        return replace(self, rows=rows, paces=None)

    @property
    def on_own_baseline(self) -> "Predictions":
        """These predictions, with the exposure on which outcomes should match them."""
        if self.paces is None:
            return self
        return self.with_truth(with_exposure_times(self.rows.truth, self.paces.so_far))

    def with_values(self, values: Array) -> "Predictions":
        """Return another model's predictions for these rows, deciding by least expected loss."""
        decisions = self.rows.task.answers.best(values)
        return replace(self, values=values, decisions=decisions, paces=None)

    def best_for_all(self) -> "Predictions":
        """Return these predictions, deciding by the one answer that is best for all these rows."""
        rows = self.rows
        values = np.atleast_2d(rows.task.loss.mean_values(rows.y, rows.weight))
        if rows.task.target.classes[-1:] == (STRANGER,):  # no tree can answer with a new class
            values[:, -1] = 0
        best = rows.task.answers.best(values)
        if rows.task.costs is not None:  # these shares are real, so no `class_weight` is to undo
            best = np.array([fixed_answer(values[0], rows.task.costs)])
        return replace(self, decisions=np.repeat(best, len(rows), axis=0))

    @property
    def truth(self) -> Truth:
        return self.rows.truth._replace(folds=self.folds)

    @cached_property
    def losses(self) -> Array:
        return self.rows.task.measure.losses(self.decisions, self.truth)

    @cached_property
    def value_losses(self) -> Array:
        loss, y = self.rows.task.loss, self.rows.y
        if self.paces is None:
            return loss.row_losses(self.values, y)
        # An event counts by the hazard at its moment, so that all baselines have one likelihood.
        so_far, at_end = self.paces
        return np.add(
            loss.row_losses(self.values * so_far[:, None], y), 2 * y * np.log(so_far / at_end)
        )

    @cached_property
    def mean_loss(self) -> float:
        return float(np.average(self.value_losses, weights=self.rows.weight))

    def mean_of(self, amounts: Array, per: Array | float = 1.0) -> tuple[float, float]:
        """Return the rows' weighted mean amount over that of `per`, and its standard error."""
        sums, weight = (np.bincount(self.units, self.rows.weight * x) for x in (amounts, per))
        return float(sums.sum() / weight.sum()), ratio_error(sums, weight)

    @cached_property
    def n_independent(self) -> float:
        """How many separate rows of equal weight these are worth."""
        weights = np.bincount(self.units, self.rows.row_weight)
        return float(weights.sum() ** 2 / (weights**2).sum())

    def design_effect(self, amounts: Array) -> float:
        """Return the factor by which related rows raise the variance of a mean."""
        if self.rows.units is None:
            return 1.0
        apart = replace(self, rows=replace(self.rows, units=None)).mean_of(amounts)[1]
        return max((self.mean_of(amounts)[1] / apart) ** 2, 1.0) if apart else 1.0

    @cached_property
    def units(self) -> Array:
        """A code for each row's unit or stretch of time, whose rows are not independent."""
        rows = self.rows
        if rows.order is not None and rows.groups is None:
            blocks = np.searchsorted(np.sort(rows.order), rows.order) * _TIME_BLOCKS // len(rows)
            return np.unique(blocks, return_inverse=True)[1]
        if rows.units is not None:
            return np.unique(rows.units, return_inverse=True)[1]
        return np.arange(len(rows))

    def _sums(self, losses: Array) -> UnitSums:
        return self.rows.task.measure.unit_sums(self.units, losses, self.truth)

    @cached_property
    def score(self) -> float:
        return self.rows.task.measure.score(self._sums(self.losses))

    @property
    def interval(self) -> tuple[float, float]:
        return self.rows.task.measure.interval(self._sums(self.losses))

    def standard_error(self, losses: Array) -> float:
        """Return the standard error of the sum of these rows' losses, on the score's scale."""
        return self.rows.task.measure.standard_error(self._sums(losses))

    @property
    def confusion(self) -> pd.DataFrame | None:
        rows = self.rows
        if not (classes := rows.task.target.classes):
            return None
        cells = by_class((len(classes),) * 2, rows.y.astype(np.int64), self.decisions, rows.weight)
        return pd.DataFrame(cells, *(pd.Index(classes, name=x) for x in ("actual", "predicted")))

    def measures(self) -> pd.Series:
        measure = self.rows.task.measure
        others = measure.others(self.values, self.decisions, self.on_own_baseline.truth)
        if self.paces:
            others["deviance"] = self.mean_loss
        return pd.Series({key_of(measure): self.score} | others)

    @cached_property
    def ranked_column(self) -> int:
        return self.rows.task.answers.ranked_column(self.rows.y, self.rows.weight)

    @property
    def estimates(self) -> Array:
        """Each row's chance of the event, or its predicted number."""
        return self.values[:, self.ranked_column]

    @cached_property
    def amounts(self) -> Array:
        """Each row's actual outcome, on the scale of the `estimates`."""
        return self.rows.task.answers.amounts(self.rows.y, self.ranked_column)

    @cached_property
    def ranking(self) -> Ranking | None:
        if (event := self.rows.task.target.event) is None:
            return None
        weight, is_picked = self.rows.weight, self.decisions == event
        events = weight * self.amounts
        found = ranking_of(self.estimates, is_picked, weight, events, len(weight))
        # Events of unequal weight are worth fewer of equal weight.
        return found and amend(found, n_events=float(events.sum() ** 2 / (events**2).sum()))

    def saving_over(self, other: "Predictions") -> float | None:
        """Return the cost saved for each row; None without costs, or if chance could explain it."""
        rows = self.rows
        ours, theirs = (rows.task.answers.row_costs(x.decisions, rows.y) for x in (self, other))
        if ours is None or theirs is None:
            return None
        saving = float(np.average(theirs - ours, weights=rows.weight))
        return saving if saving > Z * self.standard_error(theirs - ours) else None

    def _is_better_than(self, other: "Predictions") -> bool:
        if self.rows.task.target.follow_up:  # concordance is of pairs, and its interval says all
            return False
        lead, error = self.mean_of(other.losses - self.losses)
        return self.score > other.score + 1e-12 and lead > _SURELY * error

    def beside(self, trivial: "Predictions") -> dict[str, Any]:
        """Return the fields of an `Estimate` that set these predictions against having no tree."""
        is_fixed = self.rows.task.target.classes and not np.ptp(trivial.decisions)
        return {
            "baseline": trivial.score,
            "ranking": self.ranking,
            "loss": self._plain_loss_beside(trivial),
            "is_cheaper": self.saving_over(trivial) is not None,
            "is_better": self._is_better_than(trivial),
            "fixed_answer": int(trivial.decisions[0]) if is_fixed else None,
        }

    def _plain_loss_beside(self, other: "Predictions") -> tuple[float, float] | None:
        """Return the mean cost or absolute error of these predictions and of `other`, if any."""
        rows = self.rows
        ours, theirs = (rows.task.measure.plain_losses(x.decisions, rows.y) for x in (self, other))
        if ours is None or theirs is None:
            return None
        total = rows.weight.sum()
        return float(rows.weight @ ours / total), float(rows.weight @ theirs / total)


def score_sums(prediction: Prediction, y: Any, weight: Any) -> UnitSums:
    """Return the sums that score one output, as one unit. A class new to the tree is wrong."""
    model, n_rows = prediction.model, len(prediction.leaves)
    actual = encode(model.target.column, complete_column(y, "target", n_rows))
    truth = Truth(actual, encode_weights(weight, n_rows))
    losses = task_of(model).measure.losses(prediction.decisions(), truth)
    offsets = actual - model.tree.observed[0, 0]
    return UnitSums.of(np.zeros(n_rows, np.int64), truth.weight, losses, offsets, 1)

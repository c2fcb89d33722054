"""The honest score: the whole fit is repeated without the rows that it is scored on."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from prunus.common import formats
from prunus.common.arrays import Array
from prunus.data.dataset import Fold
from prunus.diagnostics.exposure import Paces, has_baseline, paces_of
from prunus.diagnostics.gains import Ranked
from prunus.diagnostics.gaps import slope_of
from prunus.diagnostics.predictions import Predictions
from prunus.diagnostics.refitting import Refitter, trivial_values
from prunus.model.fitted import Decision, Estimate, HarderRows, Model, Ranking
from prunus.tasks import task_of, task_with
from prunus.tasks.ranking import RARE, TOP, captured_by

_REPLAYED = ", with the edits repeated in each; but choices made by hand saw all the rows"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class HonestScore:
    """How well a tree does on rows that had no part in growing or sizing it.

    Attributes
    ----------
    score_name : str
        "accuracy", "R²", "deviance explained" or "concordance".
    score : float
    interval : (float, float)
        The 95% confidence interval of the score.
    baseline : float
        The score of always giving the commonest (or cheapest) answer, or the mean.
    method : str
        How the rows were held out.
    drift : object with `column` and `score`, or None
        The score on rows later than those trained on, if it is clearly the worse.
    new_units : object with `column` and `score`, or None
        The score on patients, shops or originals that were never seen, if it is clearly the worse.
    with_outliers : float or None
        If there are outliers, the score with them as given. All else is as it would be without.
    """

    score_name: str
    score: float
    interval: tuple[float, float]
    baseline: float
    method: str
    drift: HarderRows | None = None
    new_units: HarderRows | None = None
    with_outliers: float | None = None
    ranking: Ranking | None = None
    loss: tuple[float, float] | None = None
    is_cheaper: bool = False
    decision: Decision | None = None
    fixed_answer: int | None = None
    is_better: bool = False
    slope: tuple[float, float] | None = None

    @property
    def estimate(self) -> Estimate:
        """The score and its related figures, in the form that a model file holds."""
        shared = {x: getattr(self, x) for x in Estimate.__struct_fields__ if hasattr(self, x)}
        return Estimate(low=self.interval[0], high=self.interval[1], **shared)

    def __repr__(self) -> str:
        name, (low, high) = self.score_name, self.interval
        lead = remarks = ""
        if self.loss and self.score_name != "accuracy":
            remarks = f"; off by {formats.significant(self.loss[0])} on average"
        elif self.loss and self.decision and self.decision.are_profits:
            ours, fixed = (formats.significant(0.0 - cost) for cost in self.loss)
            lead = f"profit {ours} a row, against {fixed} for the best fixed policy; "
        elif self.loss:
            ours, fixed = map(formats.significant, self.loss)
            lead = f"cost {ours} a row, against {fixed} for the cheapest fixed policy; "
        elif self.ranking and self.ranking.rate < RARE:
            captured = captured_by(self.ranking)
            lead = (
                f"lift {captured / TOP:.1f} in the top tenth, with {captured:.0%} of the events; "
            )
        if self.with_outliers is not None:
            remarks += f"; with the outliers, {name} is {self.with_outliers:.3f}"
        if self.new_units:
            remarks += (
                f"; on rows whose {self.new_units.column!r} it never saw, {name} is "
                f"{self.new_units.score:.3f}"
            )
        if self.drift:
            remarks += (
                f"; that holds for rows like those seen, but on rows later in "
                f"{self.drift.column!r} than all it learned from, {name} is {self.drift.score:.3f}"
            )
        return (
            f"Evaluation({lead}{name} {self.score:.3f}, 95% interval {low:.3f} to {high:.3f}; "
            f"trivial answer {self.baseline:.3f}; {self.method}{remarks})"
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Evaluation(HonestScore, Ranked):
    """An honest score, with the predictions behind it.

    Attributes
    ----------
    score, interval, baseline, method, drift, new_units, with_outliers
        As in `HonestScore`.
    n_leaves, n_adjustments : list of int
        The number of leaves of each fold's tree, and of its adjustments.
    """

    n_leaves: list[int]
    n_adjustments: list[int]
    scored: Predictions
    trivial: Predictions
    positions: Array  # of the scored rows in the dataset
    every_row: Predictions  # by refits that had the outliers, which `scored` is without
    importances: Array  # by column: its mean over the folds

    @property
    def _is_by_row(self) -> bool:
        return any(self.n_adjustments)

    @property
    def predictions(self) -> pd.DataFrame:
        """The out-of-fold predictions, indexed by the rows' positions."""
        scored, rows = self.every_row, self.every_row.rows
        table = rows.task.answers.outputs(scored.values, scored.decisions)
        table = table.assign(**rows.task.parted(rows.truth), fold=scored.folds)
        return table.set_axis(rows.sources).sort_index(kind="stable")


def refit_folds(
    refitter: Refitter, folds: list[Fold], label: str = "Scoring on new rows"
) -> list[Model]:
    return refitter.each(lambda fold, workers: refitter.fit_afresh(fold[0], workers), folds, label)


def _slope(refitter: Refitter, scored: Predictions) -> tuple[float, float] | None:
    """Regress the outcomes on the estimates, unless those are medians or of several outputs."""
    rows, options = scored.rows, refitter.options
    if options.criterion == "absolute_error" or rows.task.target.outputs:
        return None
    weight = rows.weight * rows.task.strata.row_factors(options, rows.y, rows.weight)
    return slope_of(scored, rows.task, scored.values, rows.y, weight)


def _paces(refitter: Refitter, folds: list[Fold], models: list[Model], values: Any) -> Paces | None:
    """Return the held-out rows' paces, each by its own refit, if any refit has a baseline."""
    if not any(map(has_baseline, models)):
        return None
    each = (
        paces_of(model, hazards[:, 0], refitter.data.truth.take(held))
        for model, hazards, (_, held) in zip(models, values, folds, strict=True)
    )
    return Paces(*np.hstack(list(each)))


def cross_validate(
    refitter: Refitter, folds: list[Fold], refits: list[Model] | None = None
) -> Evaluation:
    """Score each fold's held-out rows with a fit on its training rows.

    The `refits` of these folds can be given, to score several sizes or decisions with them.
    """
    data, decision = refitter.data, refitter.model.decision if refitter.model else None
    models = list(map(refitter.as_chosen, refits or refit_folds(refitter, folds)))
    folds = refitter.without_outliers(folds)
    said = (refitter.predict(x, *fold) for x, fold in zip(models, folds, strict=True))
    values, n_leaves = zip(*said, strict=True)
    decisions = [task_of(x).answers.decisions(part) for x, part in zip(models, values, strict=True)]
    positions = np.concatenate([np.flatnonzero(held) for _, held in folds])
    task = data.task
    if decision and decision.costs is not None:
        task = task_with(task.target, np.array(decision.costs), decision.are_profits)
    rows = replace(data, matrix=data.matrix[:, :0], task=task).take(positions)
    by_row = np.repeat(np.arange(len(folds)), [held.sum() for _, held in folds])
    paces = _paces(refitter, folds, models, values)
    scored = Predictions(rows, np.vstack(values), np.concatenate(decisions), by_row, paces)
    trivial = scored.with_values(np.vstack([trivial_values(data, a, b.sum()) for a, b in folds]))
    if task.costs is not None:
        trivial = trivial.best_for_all()
    method = data.describe(folds)
    if len(folds) > 1 and refitter.options.procedure.chooses_size:
        method = f"nested {method}"
    if refitter.model and refitter.model.steering:
        method += _REPLAYED
    return Evaluation(
        score_name=data.task.measure.name,
        score=scored.score,
        interval=scored.interval,
        method=method,
        **scored.beside(trivial),
        slope=_slope(refitter, scored.on_own_baseline),
        decision=decision,
        n_leaves=list(n_leaves),
        n_adjustments=[len(model.adjustments) for model in models],
        scored=scored,
        trivial=trivial,
        positions=positions,
        every_row=scored,
        importances=np.mean(list(map(refitter.importances, models)), axis=0),
    )

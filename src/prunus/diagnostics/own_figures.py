"""What a model's own statistics say of it, with no rows at hand."""

from math import nan

import numpy as np
import pandas as pd
from msgspec.structs import replace as amend

from prunus.model.fitted import Estimate, Model
from prunus.predicting.figures import NodeFigures
from prunus.pruning.weakest_link import score_losses
from prunus.tasks import training_bands
from prunus.tasks.base import Task
from prunus.tasks.baselines import against_fixed_answer, fixed_answer
from prunus.tasks.ranking import captured_by, ranking_of


def _with_adjustments(model: Model, figures: NodeFigures) -> Estimate:
    own, task, totals = model.adjusted and model.adjusted.own, figures.task, figures.totals[0]
    score = own.score if own else nan
    if not task.target.classes:
        return Estimate(score, nan, nan, float(1 - score_losses(model.tree, task)[0]), "")
    if not (bands := figures.bands):
        fixed = fixed_answer(totals, task.costs)
        return Estimate(nan, nan, nan, float(totals[fixed] / totals.sum()), "", fixed_answer=fixed)
    (chances, answers, weights), n_rows = bands.by_answer(), model.tree.n_rows[0]
    confusion = weights.T @ np.eye(2)[answers] / weights.sum()
    ranking = ranking_of(
        chances, answers == bands.event, weights.sum(axis=1), weights[:, bands.event], n_rows
    )
    score = float(np.trace(confusion)) if model.decision else score
    against = against_fixed_answer(confusion, task.costs, n_rows)
    return Estimate(score, nan, nan, method="", ranking=ranking, **against)


def on_training_rows(model: Model) -> Estimate:
    """Return a model's figures on its training rows.

    With adjustments, those of its answers are known to the nearest band; and once a branch has
    been cut off, the score is NaN.
    """
    figures = NodeFigures.of(model)
    if model.adjusted:
        return _with_adjustments(model, figures)
    tree, task, totals = model.tree, figures.task, figures.totals
    if not task.target.classes:
        losses = score_losses(tree, task)
        return Estimate(float(1 - losses[tree.leaves].sum()), nan, nan, float(1 - losses[0]), "")
    confusion, n_rows = figures.confusion(totals) / totals[0].sum(), tree.n_rows[0]
    against = against_fixed_answer(confusion, task.costs, n_rows)
    score, ranking = float(np.trace(confusion)), figures.ranking(totals, n_rows)
    return Estimate(score, nan, nan, method="", ranking=ranking, **against)


def training_profits(model: Model) -> pd.DataFrame:
    """Return the curve of profit on the training rows; with adjustments, by their bands."""
    figures, leaves = NodeFigures.of(model), model.tree.leaves
    if not (model.adjusted and model.target.classes):
        return figures.task.answers.profit_curve(model.tree.value[leaves], figures.totals[leaves])
    chances, totals = training_bands(model)
    values = np.column_stack([1 - chances, chances])[:, :: 1 if model.target.event else -1]
    return figures.task.answers.profit_curve(values, totals)


def read_from_gains(task: Task, measured: Estimate, training: Estimate) -> Estimate | None:
    """Return the `measured` figures as they would be under the task's decision, if they tell.

    A decision picks a top share of the rows, whose gains are known.
    """
    event = task.target.event
    if not (measured.ranking and training.ranking) or event is None:
        return None
    share, rate = training.ranking.picked[0], measured.ranking.rate
    captured = captured_by(measured.ranking, share)
    ranking = amend(measured.ranking, picked=(share, captured))
    derived = amend(measured, score=nan, low=nan, ranking=ranking, loss=None)
    if measured.stability:
        doubt, summary = measured.stability
        derived = amend(derived, stability=(doubt, f"This is from before the decision. {summary}"))
    if task.costs is None:
        return derived
    if task.target.width > 2:
        return None
    if task.answers.decisions(np.eye(2))[1 - event] == event and share < 1:
        return None  # it picks from the bottom of the ranking
    found = rate * captured
    cells = np.array([[1 - rate - share + found, share - found], [rate - found, found]])
    confusion = cells if event else cells[::-1, ::-1]
    return amend(derived, **against_fixed_answer(confusion, task.costs, ranking.n_events / rate))

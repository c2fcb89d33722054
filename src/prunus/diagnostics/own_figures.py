"""What a model's own statistics say of it, with no rows at hand."""

import math

import numpy as np
from msgspec.structs import replace as amend

from prunus.model.fitted import Estimate, Model
from prunus.predicting.figures import NodeFigures
from prunus.pruning.weakest_link import score_losses
from prunus.tasks import fitted_task
from prunus.tasks.base import Task
from prunus.tasks.ranking import captured_by


def on_training_rows(model: Model) -> Estimate:
    figures = NodeFigures.of(model)
    tree, task = model.tree, figures.task
    totals = task.strata.real_totals(tree, model.options)
    score = float(1 - score_losses(tree, task)[tree.leaves].sum())
    baseline, loss = float(1 - score_losses(tree, fitted_task(model))[0]), None
    if task.costs is not None:
        spent = (totals @ task.costs) / totals[0].sum()
        ours = spent[tree.leaves, figures.decisions[tree.leaves]].sum()
        loss = float(ours), float(spent[0].min())
    ranking = figures.ranking(totals, tree.n_rows[0])
    return Estimate(score, math.nan, math.nan, baseline, "", ranking=ranking, loss=loss)


def read_from_gains(task: Task, measured: Estimate, training: Estimate) -> Estimate | None:
    """Return the `measured` figures as they would be under the task's decision, if they tell.

    A decision picks a top share of the rows, whose gains are known.
    """
    event = task.target.event
    if not (measured.ranking and training.ranking) or event is None:
        return None
    share, rate, loss = training.ranking.picked[0], measured.ranking.rate, None
    captured = captured_by(measured.ranking, share)
    if task.costs is not None:
        if task.target.width > 2:
            return None
        found = rate * captured
        cells = np.array([[1 - rate - share + found, share - found], [rate - found, found]])
        cells = cells if event else cells[::-1, ::-1]  # as [actual, predicted]
        loss = float((cells * task.costs).sum()), float((cells.sum(axis=1) @ task.costs).min())
    ranking = amend(measured.ranking, picked=(share, captured))
    return amend(
        measured, score=math.nan, low=math.nan, ranking=ranking, loss=loss, is_cheaper=False
    )

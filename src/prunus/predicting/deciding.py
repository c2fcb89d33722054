"""Turning a fitted tree's chances into answers in another way, with no refit."""

from dataclasses import replace
from typing import Any

from prunus.common import formats
from prunus.common.messages import InputError
from prunus.model.fitted import Decision, Model
from prunus.model.options import Options, is_between
from prunus.predicting.figures import NodeFigures
from prunus.tasks import fitted_task


def decide(
    model: Model,
    threshold: float | None = None,
    top: float | None = None,
    costs: Any = None,
    event_class: Any = None,
) -> Model:
    """Return the model with a threshold, a budget or new costs. The first two keep its costs."""
    if not model.target.classes:
        raise InputError(
            f"This tree predicts a number, {model.target.name!r}, and a decision needs classes. "
            "To pick its highest groups, sort its rules by their estimate."
        )
    if sum(given is not None for given in (threshold, top, costs)) != 1:
        raise InputError("Give exactly one of threshold=, top= and costs=.")
    for name, share in (("threshold", threshold), ("top", top)):
        if share is not None and not is_between(share, 0, 1):
            raise InputError(f"{name} must be from 0 to 1, such as 0.1 for 10%, not {share!r}.")
    options = Options(costs=costs, event_class=event_class)
    task = fitted_task(model).with_options(options)
    task.doubts(options, is_whole_table=True)
    if task.costs is not None:
        decision = Decision(costs=tuple(map(tuple, task.costs.tolist())))
    elif task.target.event is None:
        raise InputError("With more than two classes, name the one to pick with event_class.")
    else:
        threshold, top = (None if share is None else float(share) for share in (threshold, top))
        decision = Decision(threshold, top, model.decision.costs if model.decision else None)
    estimate = model.estimate if task.target == model.target else None
    return replace(model, target=task.target, decision=decision, estimate=estimate)


def decision_notes(model: Model) -> list[str]:
    """Say why a threshold or a budget picks no row, if it picks none."""
    figures, leaves = NodeFigures.of(model), model.tree.leaves
    chances, threshold = figures.estimates[leaves], figures.task.threshold
    if threshold is None or chances.max() >= threshold:
        return []
    share = figures.shares[leaves][chances == chances.max()].sum()
    event = formats.printable(model.target.classes[figures.shown[0]])
    return [
        f"No row is picked. The highest chance of {event} is "
        f"{formats.percent(chances.max(), 1)}, and {formats.percent(share, 1)} of the rows have it."
    ]

"""Turning a fitted tree's chances into answers in another way, with no refit."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from prunus.common import formats
from prunus.common.messages import InputError, counted
from prunus.model.fitted import Decision, Model
from prunus.model.options import Options, is_between
from prunus.predicting.budget import Steps, better_spending, spending_of, stored_sizes
from prunus.predicting.figures import NodeFigures
from prunus.tasks import training_bands
from prunus.tasks.classes import Classes

_MOST_NAMED = 12


def decide(
    model: Model,
    threshold: float | None = None,
    top: float | None = None,
    costs: Any = None,
    event_class: Any = None,
    profits: Any = None,
) -> Model:
    """Return the model with a threshold, a budget, costs or profits.

    The first two keep its costs or profits.
    """
    if not model.target.classes:
        raise InputError(
            f"This tree predicts a number, {model.target.name!r}, and a decision needs classes. "
            "To pick its highest groups, sort its rules by their estimate."
        )
    if sum(given is not None for given in (threshold, top, costs, profits)) != 1:
        raise InputError("Give exactly one of threshold=, top=, costs= and profits=.")
    for name, share in (("threshold", threshold), ("top", top)):
        if share is not None and not is_between(share, 0, 1):
            raise InputError(f"{name} must be from 0 to 1, such as 0.1 for 10%, not {share!r}.")
    options = Options(costs=costs, event_class=event_class)
    task = Classes(model.target).with_options(options)
    task.doubts(options, is_whole_table=True)
    if profits is not None:
        matrix = task.costs_of_profits(profits)
        decision = Decision(costs=tuple(map(tuple, matrix.tolist())), are_profits=True)
    elif task.costs is not None:
        decision = Decision(costs=tuple(map(tuple, task.costs.tolist())))
    elif task.target.event is None:
        raise InputError("With more than two classes, name the one to pick with event_class.")
    else:
        threshold, top = (None if share is None else float(share) for share in (threshold, top))
        earlier = model.decision or Decision()
        decision = Decision(threshold, top, earlier.costs, earlier.are_profits)
    if model.adjusted and top is not None:
        training_bands(model)  # refuses a tree whose ranking of its rows is not known
    if task.target != model.target:  # its scores followed another event
        model = replace(model, target=task.target, estimate=None, size_estimates={})
    return replace(model, decision=decision)


def named_groups(numbers: list[int]) -> str:
    """Name some groups by their numbers, as in "groups 3, 7 and 9"."""
    names = list(map(str, numbers))
    if len(names) > _MOST_NAMED + 1:
        names[_MOST_NAMED:] = [f"{len(names) - _MOST_NAMED:,} more"]
    return f"{'group' if len(names) == 1 else 'groups'} {formats.joined(names, 'and')}"


def why_unspent(steps: Steps, step: int) -> str:
    """Say why a budget stops at a step, which is not the last."""
    enough = math.ceil(round(1000 * steps.share[step + 1], 9)) / 1000  # rounded up, so that it fits
    waiting, needed = steps.next_groups(step), formats.percent(enough, 1)
    if not waiting:
        return f"Rows of like chance go together, and adding the next takes a budget of {needed}."
    rule = "A group is taken whole" if len(waiting) == 1 else "Groups of equal chance go together"
    return f"{rule}, and adding {named_groups(waiting)} takes a budget of {needed}."


def budget_summary(model: Model) -> list[str]:
    """Say what the model's budget picks, if it has one and that picks any rows."""
    if not model.decision or (budget := model.decision.top) is None:
        return []
    steps = Steps.of(model)
    if not (step := steps.within(budget)):
        return []
    which = named_groups(steps.picked(step)) if steps.groups else "the rows of highest chance"
    return [
        f"A budget of {formats.percent(budget, 1)} picks {which}, with "
        f"{formats.percent(steps.share[step], 1)} of the training rows."
    ]


def prune_call(size: Model) -> str:
    """Return the call that gives a size of a tree."""
    keyword = f"n_parts={size.n_parts}" if size.adjusted else f"n_leaves={size.n_leaves}"
    return f"prune({keyword})"


def _budget_doubts(model: Model, prune: Callable[[Model], str]) -> list[str]:
    """Say why much of the model's budget is unspent, if it is, and which size spends it better."""
    if not model.decision or (budget := model.decision.top) is None:
        return []
    own, steps = spending_of(model, budget), Steps.of(model)
    if not own.leaves_much_of(budget):
        return []
    said = [
        f"The budget has room for another {formats.percent(budget - own.share, 1)} of the rows.",
        why_unspent(steps, steps.within(budget)),
    ]
    others = {spending_of(size, budget): size for size in stored_sizes(model)}
    if better := better_spending(own, list(others), budget):
        size = others[better]
        name = counted(size.n_parts, "part") if size.adjusted else counted(size.n_leaves, "group")
        said.append(
            f"The stored size of {name} picks "
            f"{formats.percent(better.share, 1)}, and on the training rows finds "
            f"{formats.percent(better.found)} of the events, against "
            f"{formats.percent(own.found)}: {prune(size)}"
        )
    return said


def _why_few_rows_picked(figures: NodeFigures) -> list[str]:
    """Say so, if a tree with adjustments picks no row, or none that its bands can vouch for."""
    bands, threshold = figures.bands, figures.task.threshold
    if not bands or threshold is None or bands.bounds[0]:
        return []
    if math.isinf(threshold):  # the budget's own note says why
        return ["No row is picked."]
    event = formats.printable(figures.task.target.classes[bands.event])
    if most := bands.bounds[1]:
        return [
            f"Perhaps no row is picked. At most {formats.percent(most, 1)} of the training rows "
            f"have so high a chance of {event}."
        ]
    return [
        f"No row is picked. The highest chance of {event} that a row can get is "
        f"{formats.percent(bands.ceiling, 1)}."
    ]


def _why_none_picked(model: Model) -> list[str]:
    """Say why a threshold or a budget picks no row, if it picks none."""
    figures, leaves = NodeFigures.of(model), model.tree.leaves
    if model.adjusted:
        return _why_few_rows_picked(figures)
    chances, threshold = figures.estimates[leaves], figures.task.threshold
    if threshold is None or chances.max() >= threshold:
        return []
    share = figures.shares[leaves][chances == chances.max()].sum()
    event = formats.printable(model.target.classes[figures.shown[0]])
    return [
        f"No row is picked. The highest chance of {event} is "
        f"{formats.percent(chances.max(), 1)}, and {formats.percent(share, 1)} of the rows have it."
    ]


def decision_notes(model: Model, prune: Callable[[Model], str] = prune_call) -> list[str]:
    """Warn of a decision that picks no row, or that leaves much of its budget unspent.

    `prune` words the command that gives another size.
    """
    if doubts := _budget_doubts(model, prune):
        return [" ".join([*_why_none_picked(model), *budget_summary(model), *doubts])]
    return _why_none_picked(model)

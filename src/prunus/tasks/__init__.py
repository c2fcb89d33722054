"""All that differs between kinds of target, a file each. `base` says what a kind must provide."""

from prunus.model.fitted import Model
from prunus.model.schema import Target
from prunus.tasks.base import Task
from prunus.tasks.classes import Classes
from prunus.tasks.counts import Counts
from prunus.tasks.number import Number
from prunus.tasks.outputs import Outputs
from prunus.tasks.survival import Survival
from prunus.tasks.wording import Wording

__all__ = ["TASKS", "Task", "Wording", "fitted_task", "task_of", "task_with", "wording_of"]

TASKS: dict[str, type[Task]] = {task.name: task for task in (Classes, Number)}  # of one column


def task_with(target: Target) -> Task:
    if target.outputs:
        return Outputs(target)
    if target.follow_up:
        return Survival(target)
    return (
        Counts(target) if target.exposure else Classes(target) if target.classes else Number(target)
    )


def fitted_task(model: Model) -> Task:
    """As the fit had it, whatever was decided since."""
    return task_with(model.target) if model.costs is None else Classes(model.target, model.costs)


def task_of(model: Model) -> Task:
    task = fitted_task(model)
    return task.deciding(model.decision, model.tree) if model.decision else task


def wording_of(model: Model, decimals: int | None = None) -> Wording:
    task, are_medians = task_of(model), model.provenance.criterion == "absolute_error"
    return task.wording(task, model.tree, decimals, are_medians)

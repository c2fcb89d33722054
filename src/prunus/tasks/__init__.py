"""All that differs between kinds of target, a file each. `base` says what a kind must provide."""

import pandas as pd

from prunus.model.fitted import Model
from prunus.tasks.base import Task, Wording
from prunus.tasks.classes import Classes
from prunus.tasks.number import Number

__all__ = ["TASKS", "Task", "Wording", "fitted_task", "node_outputs", "task_of", "wording_of"]

TASKS: dict[str, type[Task]] = {task.name: task for task in (Classes, Number)}


def fitted_task(model: Model) -> Task:
    """As the fit had it, whatever was decided since."""
    return Classes(model.target, model.costs) if model.target.classes else Number(model.target)


def task_of(model: Model) -> Task:
    task = fitted_task(model)
    return task.deciding(model.decision, model.tree) if model.decision else task


def wording_of(model: Model, decimals: int | None = None) -> Wording:
    task, are_medians = task_of(model), model.provenance.criterion == "absolute_error"
    return task.wording(task, model.tree, decimals, are_medians)


def node_outputs(model: Model) -> pd.DataFrame:
    """`prediction`, the probabilities and `leaf`, a row for each node of the chosen tree."""
    return task_of(model).outputs(model.tree.value).assign(leaf=model.node_numbers)

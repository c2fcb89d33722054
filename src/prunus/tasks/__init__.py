"""All that differs between kinds of target, a file each. `base` says what a kind must provide."""

import pandas as pd

from prunus.model.fitted import Model
from prunus.tasks.base import Task, Wording
from prunus.tasks.classes import Classes
from prunus.tasks.number import Number

__all__ = ["TASKS", "Task", "Wording", "node_outputs", "task_of", "wording_of"]

TASKS: dict[str, type[Task]] = {task.name: task for task in (Classes, Number)}


def task_of(model: Model) -> Task:
    return Classes(model.target, model.costs) if model.target.classes else Number(model.target)


def wording_of(model: Model, decimals: int | None = None) -> Wording:
    return task_of(model).wording(model.tree, decimals)


def node_outputs(model: Model) -> pd.DataFrame:
    """`prediction`, the probabilities and `leaf`, a row for each node of the chosen tree."""
    return task_of(model).outputs(model.tree.value).assign(leaf=model.node_numbers)

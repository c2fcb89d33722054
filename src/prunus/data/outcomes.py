"""The columns that make up the target: which task they ask for, and their encoding as one."""

from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace as amend

from prunus.common import bounds, formats
from prunus.common.arrays import Array
from prunus.common.formats import label_text
from prunus.common.messages import InputError, unused_names
from prunus.data import columns as kinds
from prunus.data.columns import kind_of
from prunus.data.frames import as_frame, factorize, is_dask
from prunus.data.role_columns import encode_role, encode_target, target_of
from prunus.data.roles import Roles
from prunus.model.options import Options
from prunus.model.roles import ROLES, keyword_of
from prunus.model.schema import FEW_LEVELS, FollowUp, Target, as_labels, reads_as_yes
from prunus.tasks import task_with
from prunus.tasks.base import REGRESSION, Task
from prunus.tasks.classes import Classes


def split_outputs(y: Any) -> list[Any]:
    """Return the columns of a table of targets, or any other target alone."""
    if len((y if hasattr(y, "shape") else np.asarray(y)).shape) != 2 or hasattr(y, "nnz"):
        return [y]
    if is_dask(y):
        return [y[name] for name in y.columns]
    frame = as_frame(y)
    bounds.refuse_above(bounds.MAX_OUTPUTS, len(frame.names), "Outputs", "Fit several trees.")
    names = frame.names if frame.named else [f"y{place}" for place in range(len(frame.names))]
    return [frame.column(i).rename(name) for i, name in enumerate(names)] if names[1:] else [y]


def _joint(columns: list[pd.Series], roles: Roles, options: Options) -> tuple[Target, str]:
    """Return the target of several outputs, and whether they are read as numbers or classes."""
    decided = {roles.decide_task(column)[0] for column in columns}
    are_numbers = all(kind_of(str(x.name), x) != "category" for x in columns)
    if not roles.task and are_numbers and (len(decided) > 1 or options.procedure.chooses_size):
        decided = {REGRESSION}
    if len(decided) > 1:
        raise InputError("Several outputs must be all numbers or all classes. Fit a tree for each.")
    task = decided.pop()
    outputs = [target_of(column, task) for column in columns]
    names = unused_names(output.name for output in outputs)
    name = formats.joined(names, "and") if len(names) < 5 else formats.names(names, 3)
    renamed = tuple(amend(x, name=own) for x, own in zip(outputs, names, strict=True))
    return Target(name, outputs=renamed), "as classes" if outputs[0].classes else "as numbers"


def _follow_up(status: pd.Series, event_class: Any) -> FollowUp:
    name = str(status.name or "event")
    spellings = sorted({label_text(label).strip() for label in factorize(name, status)[1]})
    if event_class is None:
        return FollowUp(name, None, " or ".join(filter(reads_as_yes, spellings)))
    (happened,) = as_labels([event_class])
    statuses = tuple(spellings) if len(spellings) <= FEW_LEVELS else ()
    return FollowUp(name, happened, label_text(happened), statuses)


def with_part_names(target: Target, columns: dict[str, pd.Series]) -> Target:
    """Return a model's target, under the names that its further columns have in other rows."""
    names = {role: str(x.name or role) for role, x in columns.items() if x.name != keyword_of(role)}
    if follow_up := target.follow_up:
        status = names.get("event", follow_up.status)
        return amend(target, follow_up=amend(follow_up, status=status))
    return amend(target, exposure=names.get("exposure", target.exposure))


def choose_task(columns: dict[str, pd.Series], roles: Roles, options: Options) -> tuple[Task, str]:
    """Return the task that the target's columns ask for, and the reason for choosing it."""
    if roles.targets[1:]:
        target, why = _joint([columns[role] for role in roles.targets], roles, options)
    else:
        task, why = roles.decide_task(columns["target"])
        target = target_of(columns["target"], task)
    if "exposure" in columns:
        target = amend(target, exposure=str(columns["exposure"].name or "exposure"))
        why = f"for each unit of {target.exposure!r}"
    if "event" in columns:
        follow_up = _follow_up(columns["event"], options.event_class)
        target, why = amend(target, follow_up=follow_up), f"as {follow_up.status!r} tells"
    return task_with(target).with_options(options), why


def encode_parts(task: Task, columns: dict[str, pd.Series]) -> Array:
    """Return the target's columns encoded side by side, for `Task.joined`."""
    return np.column_stack(
        [
            encode_role(role, columns[role], task.target)
            if role in ROLES and ROLES[role].holds == "event"
            else encode_target(part, columns[role])
            for role, part in task.parts.items()
        ]
    )


def with_strangers(task: Task, columns: dict[str, pd.Series]) -> tuple[Task, Array]:
    """Return the encoded target, and a task in which classes new to the tree are always wrong."""
    if isinstance(task, Classes):
        codes = kinds.encode(task.target.column, columns["target"])
        if (codes < 0).any():
            return task.with_strangers(), np.where(codes < 0, task.target.width, codes)[:, None]
    return task, encode_parts(task, columns)

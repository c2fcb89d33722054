"""The columns that make up the target: which task they ask for, and their encoding as one."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace as amend

from prunus.common import bounds, formats
from prunus.common.arrays import Array
from prunus.common.formats import label_text
from prunus.common.messages import InputError, listed, unused_names
from prunus.data.columns import kind_of
from prunus.data.dataset import Dataset
from prunus.data.frames import as_frame, factorize, is_dask
from prunus.data.role_columns import complete_column, encode_target, task_for
from prunus.data.roles import Roles
from prunus.model.options import Options
from prunus.model.schema import FollowUp, Label, Target, as_labels, reads_as_yes
from prunus.tasks import TASKS, task_with
from prunus.tasks.base import Task

_NO = ("0", "false", "no", "n")


def split_outputs(y: Any) -> list[Any]:
    """The columns of a table of targets; any other target, alone."""
    if len((y if hasattr(y, "shape") else np.asarray(y)).shape) != 2 or hasattr(y, "nnz"):
        return [y]
    if is_dask(y):
        return [y[name] for name in y.columns]
    frame = as_frame(y)
    bounds.refuse_above(bounds.MAX_OUTPUTS, len(frame.names), "Outputs", "Fit several trees.")
    names = frame.names if frame.named else [f"y{place}" for place in range(len(frame.names))]
    return [frame.column(i).rename(name) for i, name in enumerate(names)] if names[1:] else [y]


def outcome_columns(by_role: dict[str, Any], roles: Roles, n_rows: int) -> dict[str, pd.Series]:
    whats = dict.fromkeys(roles.targets, "The target y") | {
        x: f"{x}=" for x in ("exposure", "event")
    }
    return {
        x: complete_column(by_role[x], what, n_rows) for x, what in whats.items() if x in by_role
    }


def _joint(columns: list[pd.Series], roles: Roles, options: Options) -> tuple[Target, str]:
    """Outputs are all numbers or all classes."""
    decided = {roles.decide_task(column)[0] for column in columns}
    are_numbers = all(kind_of(str(x.name), x) != "category" for x in columns)
    if not roles.task and are_numbers and (len(decided) > 1 or not options.textbook):
        decided = {"regression"}
    if len(decided) > 1:
        raise InputError("Several outputs must be all numbers or all classes. Fit a tree for each.")
    kind = TASKS[decided.pop()]
    outputs = [task_for(column, kind).target for column in columns]
    names = unused_names(output.name for output in outputs)
    name = formats.joined(names, "and") if len(names) < 5 else formats.names(names, 3)
    renamed = tuple(amend(x, name=own) for x, own in zip(outputs, names, strict=True))
    return Target(name, outputs=renamed), f"as {'numbers' if kind.is_quantity else 'classes'}"


def choose_task(columns: dict[str, pd.Series], roles: Roles, options: Options) -> tuple[Task, str]:
    """And why."""
    if roles.more_targets:
        target, why = _joint(list(columns.values()), roles, options)
        return task_with(target).with_options(options), why
    name, why = roles.decide_task(columns["target"])
    target = task_for(columns["target"], TASKS[name]).target
    named = {role: role if x.name is None else str(x.name) or role for role, x in columns.items()}
    if "exposure" in columns:
        target, why = (
            amend(target, exposure=named["exposure"]),
            f"for each unit of {named['exposure']!r}",
        )
    if "event" in columns:
        happened = None if options.event_class is None else as_labels([options.event_class])[0]
        target, why = (
            amend(target, follow_up=FollowUp(named["event"], happened)),
            f"as {named['event']!r} tells",
        )
    return task_with(target).with_options(options), why


def _encode_events(values: pd.Series, name: str, happened: Label | None) -> Array:
    """1 where the event happened, and 0 where the row was censored."""
    codes, distinct = factorize(name, values)
    texts = [label_text(label).strip().casefold() for label in distinct]
    if happened is not None:
        return np.equal(texts, label_text(happened).casefold())[codes].astype(float)
    if not all(reads_as_yes(text) or text in _NO for text in texts):
        raise InputError(
            f"{name!r} must say whether the event happened: 1 or 0, true or false, yes or no. It "
            f"has {listed(sorted(distinct, key=label_text))}. Name the value that means the event, "
            "with event_class=."
        )
    return np.array(list(map(reads_as_yes, texts)), float)[codes]


def encode_parts(task: Task, columns: dict[str, pd.Series]) -> Array:
    """Side by side, for `Task.joined`."""
    follow_up = task.target.follow_up
    return np.column_stack(
        [
            _encode_events(columns[role], follow_up.status, follow_up.happened)
            if follow_up and role == "event"
            else encode_target(part, columns[role])
            for role, part in task.parts.items()
        ]
    )


def with_outcomes(data: Dataset, given: Array) -> Dataset:
    """Training rows with their target, from its encoded parts."""
    task, truth = data.task.with_outcomes(given, data.weight).joined(given, data.weight)
    return replace(data, task=task, y=truth.y, weight=truth.weight, outcomes=truth.outcomes)

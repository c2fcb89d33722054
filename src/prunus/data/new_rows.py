"""Typing other labelled rows as a model's training rows were, and finding their roles' columns."""

from collections.abc import Container, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from msgspec.structs import replace as amend

from prunus.common.arrays import Array
from prunus.common.messages import InputError, counted
from prunus.data.dataset import Dataset
from prunus.data.features import encode_features, learn_features
from prunus.data.files.header import is_blank
from prunus.data.frames import Frame, refuse_misaligned
from prunus.data.levels import as_levels
from prunus.data.matching import as_trained, find_by_name, find_columns
from prunus.data.outcomes import with_part_names
from prunus.data.role_columns import (
    as_table,
    encode_role,
    in_days,
    one_a_row,
    status_notes,
    weights_and_repeats,
)
from prunus.data.role_names import left_aside, remembered, resembles, without_false_names
from prunus.data.roles import Roles
from prunus.data.text.reader import TextReader
from prunus.data.text.spellings import find_name, find_names
from prunus.data.training import Typed
from prunus.data.typing import Declared, type_table
from prunus.model.fitted import Model
from prunus.model.roles import ROLES, called, keyword_of, roles_taken
from prunus.model.schema import Column, RoleColumn, Schema, Target
from prunus.tasks import task_with

_WEIGHING = ("weight", "frequency")


class MissingRoleError(InputError):
    """A tree needs a column beside the target that was neither given nor found."""


def _own_table(frame: Frame, given: Any, role: str) -> tuple[Frame, str]:
    """Return the table that holds a column given by name or as values, and its name there."""
    if isinstance(given, str):
        return frame, given
    table = as_table(one_a_row(given, role, len(frame)), role)
    return table, table.names[0]


def typed_like(frame: Frame, column: Column, reader: TextReader) -> pd.Series:
    """Return the table's column of this name, typed as it was in training."""
    values = as_trained(frame, find_by_name(frame, [column], reader.notes), reader)[column]
    values = as_levels(column, values, reader.notes) if column.levels else values
    return values.rename(column.name)


def _typed_alone(frame: Frame, name: str, declared: Declared) -> Frame:
    """Return one column of a table, typed by its own text."""
    return type_table(frame, replace(declared, ignore=set(frame.names) - {name}))


def free_values(
    schema: Schema, frame: Frame, given: Any, role: str, reader: TextReader
) -> pd.Series:
    """Return a column, given by name or as values, that training may not have had."""
    table, name = _own_table(frame, given, role)
    name = table.names[find_name(name, table.names)]
    for column in schema.columns if table is frame else ():
        if column.name == name and column.kind != "category":
            return typed_like(frame, column, reader)
    return _typed_alone(table, name, Declared()).column(0).rename(name)


def _role_values(
    model: Model, frame: Frame, given: Any, role: str, reader: TextReader
) -> pd.Series:
    known = model.schema.readings.get(role)
    if (
        role in ROLES
        and ROLES[role].holds not in ("number", "amount")
        and not (known and known.labels)
    ):
        return free_values(model.schema, frame, given, role, reader)
    frame, name = _own_table(frame, given, role)
    column = amend(known or task_with(model.target).parts.get(role, Target(name)).column, name=name)
    if name in frame.settled.codebook:  # with a unit, its new codes for "unknown" are blanks
        column = amend(column, unit=column.unit or "")
    if not model.schema.roles.get(role, RoleColumn()).in_days:
        return typed_like(frame, column, reader)
    name = frame.names[find_name(name, frame.names)]
    table = _typed_alone(frame, name, Declared(numeric=[name], amounts=[name]))
    return in_days(table.column(0).rename(name), reader.notes)


def _holds_role(model: Model, frame: Frame, role: str) -> bool:
    """Say whether the table has the column that held a role in training, as far as can be told."""
    known = model.schema.roles[role]
    if not (known.name and find_names(known.name, frame.names)):
        return False
    if known.moments is None:
        return True
    try:
        values = _role_values(model, frame, known.name, role, TextReader(model.schema.columns))
        numbers = encode_role(role, values.dropna(), model.target)
    except InputError:
        return False
    # Where about half of the rows have the event, its opposite has the same mean.
    may_be_opposite = ROLES[role].holds == "event" and resembles(1 - numbers, known.moments)
    return resembles(numbers, known.moments) and not may_be_opposite


def with_recalled(
    roles: Roles, model: Model, frame: Frame, notes: list[str], wanted: Container[str] = ROLES
) -> Roles:
    """Return the roles, with the columns of training for those that were not given."""
    given = dict(roles.given)
    has_folds = any(ROLES[name].shapes_folds for name in given.keys() & ROLES.keys())
    for name, role in roles_taken(roles.with_folds and not has_folds).items():
        if name in given or name not in model.schema.roles or name not in wanted:
            continue
        fitted = f"This tree was fitted with {called(name)}"
        if _holds_role(model, frame, name):
            given[name] = model.schema.roles[name].name
        elif role.is_outcome:
            raise MissingRoleError(
                f"{fitted}, so it needs that here too: no column of this table is known to hold "
                "those values."
            )
        else:
            effect = "folds are at random" if role.shapes_folds else "every row counts alike"
            notes.append(f"{fitted}, but here {effect}. Give it, for figures that compare.")
    return replace(roles, given=given)


def roles_to_refit(roles: Roles, model: Model, frame: Frame, notes: list[str]) -> Roles:
    """Return the roles under which a table gives this model's fit, with the same predictors."""
    recalled, reader = with_recalled(roles, model, frame, notes), TextReader(model.schema.columns)
    predictors = {
        role: _role_values(model, frame, name, role, reader)
        for role, name in recalled.named.items()
        if name in model.schema.names and role not in roles.given
    }
    ignore = left_aside(model.schema, frame.names, recalled)
    return replace(recalled, given=recalled.given | predictors, ignore=ignore)


def roles_like(roles: Roles, model: Model, frame: Frame, notes: list[str]) -> Roles:
    """Return the roles of other rows for this model. By default they are those of training."""
    parts = task_with(model.target).parts
    n_outputs, n_given = model.target.n_outputs, len(roles.targets)
    if n_given not in (0, n_outputs):
        raise InputError(f"The tree has {counted(n_outputs, 'output')}, but y has {n_given}.")
    for role in set(roles.outcomes) - set(parts):
        raise InputError(f"This tree was fitted without {called(role)}, so it takes none here.")
    targets = {role: part.name for role, part in parts.items() if role not in ROLES}
    given, outputs = targets | roles.given, [roles.given[role] for role in roles.targets]
    by_name = {x if isinstance(x, str) else getattr(x, "name", None): x for x in outputs}
    if set(by_name) == set(targets.values()):  # the outputs may come in another order
        given |= {role: by_name[name] for role, name in targets.items()}
    roles = with_recalled(replace(roles, given=given), model, frame, notes)
    if name := roles.named.get("weight"):
        notes.append(f"Rates, means and scores are weighted by {name!r}; counts are not.")
    return roles


def weights_like(
    roles: Roles, model: Model, frame: Frame, notes: list[str]
) -> tuple[Array, Array, bool]:
    """Return the positions and weights of the rows that count, and whether weights were given.

    A row comes as often as its frequency says. No outcome is read.
    """
    given = {role: x for role, x in roles.given.items() if role in _WEIGHING}
    refuse_misaligned(frame.cells, **{keyword_of(role): x for role, x in given.items()})
    given = with_recalled(replace(roles, given=given), model, frame, notes, _WEIGHING).given
    reader = TextReader(model.schema.columns, notes=notes)
    by_role = {role: _role_values(model, frame, x, role, reader) for role, x in given.items()}
    if n_blank := sum(int(values.isna().sum()) for values in by_role.values()):
        notes.append(f"Left out {counted(n_blank, 'row')} without a weight or frequency.")
    by_role = {role: values.fillna(0) for role, values in by_role.items()}
    weights, repeats = weights_and_repeats(by_role, (len(frame), len(frame.names)))
    rows = np.flatnonzero(weights) if repeats is None else repeats[weights[repeats] > 0]
    if not rows.size:
        raise InputError("No row has any weight.")
    return rows, weights[rows], "weight" in given


def has_outcomes(model: Model, frame: Frame) -> bool:
    """Say whether a table has a column of the model's target, with any value in it."""
    names = (output.name for output in model.target.each_output)
    columns = (frame.column(x).dropna() for name in names for x in find_names(name, frame.names))
    return any(not is_blank(str(value)) for column in columns for value in column.unique())


def features_of(frame: Frame, roles: Roles, model: Model) -> Frame:
    """Return the table without the roles' columns, if the model matches columns by position."""
    if model.schema.named:
        return frame
    known = (x.name for x in model.schema.roles.values())
    names = filter(None, [*roles.named.values(), *model.target.names, *known])
    if not (taken := {x for name in names for x in find_names(name, frame.names)}):
        return frame
    kept = [position for position in range(len(frame.names)) if position not in taken]
    cells, stored = frame.cells, frame.origin.stored_numbers
    return replace(
        frame,
        cells=cells.select(kept) if isinstance(cells, pa.Table) else cells.take(kept, axis=1),
        names=[frame.names[position] for position in kept],
        origin=replace(frame.origin, stored_numbers=None if stored is None else stored[:, kept]),
    )


def type_as_trained(frame: Frame, roles: Roles, model: Model, notes: list[str]) -> Typed:
    """Part a table into features and roles, and type the roles as the model's training did."""
    reader = TextReader(model.schema.columns, notes=notes)
    by_role = {role: _role_values(model, frame, x, role, reader) for role, x in roles.given.items()}
    if follow_up := model.target.follow_up:
        notes += status_notes(by_role["event"], follow_up)
    return Typed(features_of(frame, roles, model), by_role, [frame.origin], len(frame))


def with_forgotten_levels(model: Model, frame: Frame, live: Array, wanted: Iterable[int]) -> Schema:
    """Return the schema with these rows' levels for any `wanted` column that has lost its own."""
    schema, columns = model.schema, list(model.schema.columns)
    for index in wanted:
        column = columns[index]
        has_none = column.kind == "category" and not column.levels
        if not has_none or index in model.used_columns:
            continue
        name = frame.names[find_columns(frame, schema, [index], [])[column]]
        table = _typed_alone(frame, name, Declared([name] if column.as_typed else []))
        (learned,) = learn_features(table, live, {name})[0].columns
        columns[index] = amend(learned, name=column.name)
    return amend(schema, columns=tuple(columns))


def rows_to_edit(
    model: Model, typed: Typed, roles: Roles, kept: Array | slice, weights: Array, notes: list[str]
) -> Dataset:
    """Return the `kept` rows with every feature in the model's own terms, and `y` still to fill.

    The schema records the columns that the roles now come from.
    """
    frame = typed.features
    usable = [index for index, column in enumerate(model.schema.columns) if not column.left_out]
    schema = with_forgotten_levels(model, frame, np.arange(len(frame))[kept][weights > 0], usable)
    matrix = encode_features(schema, frame, usable, TextReader(schema.columns, notes=notes))[kept]
    former = {keyword_of(role): known.name for role, known in schema.roles.items() if known.name}
    named = {role: x.rename(former.get(x.name, x.name)) for role, x in typed.by_role.items()}
    checked = without_false_names(named, roles, frame)  # values without a name had their keyword
    by_role = {role: values.iloc[kept] for role, values in checked.items()}
    durations = [role for role, known in schema.roles.items() if known.in_days]
    now = remembered(by_role, model.target, {*frame.names, *roles.named.values()}, durations)
    asked = roles_taken(roles.with_folds)
    unasked = {role: known for role, known in schema.roles.items() if role not in asked}
    task = task_with(with_part_names(model.target, by_role), model.costs)
    blanks = frame.settled.blanks  # that this edit's rows were read with
    columns = (
        amend(x, stand_ins=tuple(dict.fromkeys([*x.stand_ins, *blanks]))) for x in schema.columns
    )
    schema = amend(
        schema, roles=unasked | now, columns=tuple(columns) if blanks else schema.columns
    )
    return Dataset(schema, task, matrix, np.zeros(len(weights)), weights)

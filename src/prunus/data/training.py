"""Typing a table that a tree will learn from, and the values of its roles."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from msgspec.structs import replace as amend

from prunus.common.arrays import Array
from prunus.common.messages import InputError
from prunus.common.workers import Workers
from prunus.data.columns import describe, kind_of
from prunus.data.dataset import Dataset
from prunus.data.features import declared_categories, learn_features, with_reading_of
from prunus.data.frames import Frame, Origin, as_frame, check_size, factorize, table_of
from prunus.data.identifiers import named_as_identifiers, nearly_all_distinct
from prunus.data.levels import as_levels
from prunus.data.matching import as_trained, find_by_name
from prunus.data.outcomes import choose_task, encode_parts
from prunus.data.role_columns import as_table, in_days, one_a_row
from prunus.data.role_names import other_columns, remembered, without_false_names
from prunus.data.roles import Roles
from prunus.data.stand_ins import blanked
from prunus.data.text.column import text_column
from prunus.data.text.conversions import merging_note
from prunus.data.text.numbers import BLANK_WORDS
from prunus.data.text.reader import TextReader
from prunus.data.text.spellings import usual_spellings
from prunus.data.typing import type_table, type_texts
from prunus.model.labels import target_with_titles
from prunus.model.options import Options
from prunus.model.roles import ROLES
from prunus.model.schema import Column, Target, as_labels
from prunus.tasks.base import CLASSIFICATION, REGRESSION, Task


class Typed(NamedTuple):
    """All of a table's rows, with their text typed, parted into features and roles."""

    features: Frame
    by_role: dict[str, pd.Series]
    origins: list[Origin]  # of the table, and of any validation table whose rows follow
    n_own: int  # the rows of the first


def check_shape(frame: Frame, roles: Roles) -> None:
    """Refuse a table that is empty, too large or without a target, before any text is read."""
    check_size(len(frame), len(frame.names))
    if not (len(frame) and frame.names) and not roles.named:
        raise InputError(
            f"Found {len(frame)} sample(s) and {len(frame.names)} feature(s) "
            f"(shape=({len(frame)}, {len(frame.names)})) while a minimum of 1 is required."
        )
    if len(frame.names) == 1 and frame.origin.delimiter:
        raise InputError(
            "The file has one column, so there is none to predict from. If something other than "
            ", ; | or a tab parts its cells, name it, as in delimiter='space'."
        )
    if roles.target is None:
        raise InputError("A tree requires y to be passed, but the target y is None.")


def type_afresh(
    frame: Frame, roles: Roles, options: Options, validation: Any, notes: list[str]
) -> Typed:
    """Type a training table by its own text. Any validation table is read as it was."""
    categorical = declared_categories(options.categorical, frame)
    table = type_table(frame, roles.declared(categorical), options.n_jobs)
    notes += table.notes
    by_role, origins = {}, [table.origin]
    if roles.named:
        if not isinstance(table.cells, pd.DataFrame):
            raise InputError("X is an array, so give y and the roles as values, and not as names.")
        cells, names = table.cells.set_axis(table.names, axis=1), roles.features(table.names)
        if validation is not None:
            cells = _with_rows_of(more := as_frame(validation), cells, table, notes)
            origins.append(more.origin)
        by_role = {role: cells[name] for role, name in roles.named.items()}
        table = replace(table, cells=cells[names], names=names)
    for role, values in roles.given.items():
        if role not in by_role:
            series = one_a_row(values, role, len(table))
            by_role[role] = _type_values(series, role, roles.holds(role), options, notes)
    return Typed(table, by_role, origins, len(frame))


def _with_rows_of(more: Frame, cells: pd.DataFrame, table: Frame, notes: list[str]) -> pd.DataFrame:
    """Return the `cells` of a typed table, then the rows of a second one, read alike."""
    columns = []
    for name in table.names:
        read = table.settled.columns.get(name) or Column(name, kind_of(name, cells[name]))
        if read.kind == "category":
            levels = tuple(dict.fromkeys(as_labels(factorize(name, cells[name])[1])))
            read = read.with_levels(levels)
        columns.append(table.settled.with_codebook(read))
    notes += more.notes
    reader = TextReader(columns, notes=notes)
    typed = as_trained(more, find_by_name(more, columns, notes), reader)
    joined = {}
    for column, values in typed.items():
        first = cells[column.name]
        second = as_levels(column, values, notes) if column.levels else values
        both = pd.concat([first, second], ignore_index=True)
        if isinstance(first.dtype, pd.CategoricalDtype):
            declared = dict.fromkeys([*first.cat.categories, *second.dropna()])
            both = both.astype(pd.CategoricalDtype(list(declared), first.dtype.ordered))
        joined[column.name] = both
    return table_of(joined, len(cells) + len(more))


def _type_values(
    series: pd.Series, role: str, holds: str, options: Options, notes: list[str]
) -> pd.Series:
    """Return the values for a role, with text read as the table's is."""
    if series.dtype.kind not in "OUT":
        return series
    frame = as_table(series, role)
    (name,) = frame.names
    if holds in ("classes", "event"):
        is_screened = options.procedure.screens_table
        return _with_usual_classes(name, series, notes) if is_screened else series

    is_ranked = holds == "moment" and getattr(series.dtype, "ordered", False)
    if is_ranked or (text := text_column(frame, 0, categories=holds != "group")) is None:
        return series
    declared = Roles({role: name}, REGRESSION).declared()
    ((typed, _),) = type_texts([text], declared, notes, Workers())
    return typed.rename(series.name)


def _with_usual_classes(name: str, classes: pd.Series, notes: list[str]) -> pd.Series:
    """Merge only stray spellings, since `predict` gives the classes back as they came."""
    if pd.api.types.infer_dtype(classes) != "string":
        return classes
    counts = classes.value_counts()
    labels, rows = counts.index.tolist(), counts.tolist()
    if not (usual := usual_spellings(labels, rows)):
        return classes
    notes.append(merging_note(name, labels, rows, usual))
    return classes.replace(usual)


def _with_days(by_role: dict[str, pd.Series], roles: Roles, notes: list[str]) -> list[str]:
    """Turn the durations among the roles' values into days, and return the roles that had some."""
    may_last = ("amount",) if roles.task == CLASSIFICATION else ("amount", "classes")
    amounts = {role: values for role, values in by_role.items() if roles.holds(role) in may_last}
    durations = [role for role, x in amounts.items() if kind_of(str(x.name), x) == "duration"]
    by_role.update((role, in_days(by_role[role], notes)) for role in durations)
    return durations


def learn_rows(
    frame: Frame, typed: Typed, roles: Roles, options: Options, weights: Array, n_rows: int
) -> tuple[Dataset, Array]:
    """Decide the task and the schema. Return the rows, and their target's encoded parts.

    With their frequencies, the rows stand for `n_rows`.
    """
    features, notes = typed.features, list[str]()
    by_role = without_false_names(typed.by_role, roles, features)
    durations = _with_days(by_role, roles, notes)
    task, why = choose_task(
        by_role, replace(roles, task=REGRESSION) if durations else roles, options
    )
    task = _with_titles(task, features)
    if durations and not roles.task:
        why = "since it is a duration"
    if frame.origin.is_file:
        task.doubts(options, is_whole_table=True)
        notes += _blank_word_notes(task.target)

    declared = {*declared_categories(options.categorical, frame), *roles.categorical}
    categorical = declared & set(features.names)
    vouched_for = {*categorical, *roles.numeric, *features.settled.trusted}
    suspects = set(features.names) - vouched_for if options.procedure.screens_table else set()
    if "frequency" in by_role and not nearly_all_distinct(int((weights > 0).sum()), n_rows):
        suspects = named_as_identifiers(suspects)
    live: Array | slice = slice(None) if weights.all() else np.flatnonzero(weights)
    schema, matrix = learn_features(features, live, categorical, suspects)

    given = encode_parts(task, by_role)
    known = remembered(by_role, task.target, {*features.names, *roles.named.values()}, durations)
    others, readings = (
        other_columns(schema, frame.names, by_role),
        _readings(by_role, task, features),
    )
    schema = amend(schema, others=others, roles=known, readings=readings)
    data = Dataset(schema, task, matrix, given[:, 0], weights, notes=tuple(notes), why_task=why)
    return data, given


def _with_titles(task: Task, features: Frame) -> Task:
    """Return the task with the labels that a file gave the columns of its target."""
    if not (codebook := features.settled.codebook):
        return task
    titles = {name: variable.title for name, variable in codebook.items()}
    return replace(task, target=target_with_titles(task.target, titles))  # type: ignore[type-var]


def _readings(by_role: dict[str, pd.Series], task: Task, features: Frame) -> dict[str, Column]:
    """Return the columns of the target and of the other roles, where reading them took a rule."""
    readings = {}
    for role, values in by_role.items():
        if role in ROLES and ROLES[role].shapes_folds:
            continue
        column = amend(task.parts.get(role, Target("")).column, name=str(values.name))
        if role == "event" and values.dtype.kind not in "fiub":
            column = describe(column.name, values, "category")
        read = features.settled.applied_to(column)
        if read.stand_ins or read.labels or read.unit or read.abbreviated or read.spelling:
            if read.kind == "number" and values.dtype.kind in "fiu":
                readings[role] = with_reading_of(read, values.to_numpy(float))
            else:
                kept = (x for x in read.stand_ins if blanked(values, [x]) is values)
                readings[role] = amend(read, stand_ins=tuple(kept))
    return readings


def _blank_word_notes(target: Target) -> list[str]:
    return [
        f"{label!r} counts as a class of {target.name!r}. If it means unknown, give "
        f"blanks={label!r}."
        for label in target.classes
        if str(label).casefold() in BLANK_WORDS - {"none"}
    ]

"""The one way in: from a table and the roles of its columns to a `Dataset`."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace as amend

from prunus.common.arrays import Array
from prunus.common.messages import InputError
from prunus.common.workers import Workers
from prunus.data import outcomes, role_columns
from prunus.data.columns import kind_of
from prunus.data.dataset import Dataset
from prunus.data.features import declared_categories, learn_features
from prunus.data.frames import (
    Frame,
    Origin,
    as_frame,
    as_series,
    check_size,
    factorize,
    refuse_misaligned,
    table_of,
)
from prunus.data.identifiers import entity_codes, named_as_identifiers, nearly_all_distinct
from prunus.data.levels import as_levels
from prunus.data.matching import as_trained, find_by_name
from prunus.data.roles import Roles, unlabelled_notes
from prunus.data.text.column import text_column
from prunus.data.text.conversions import merging_note
from prunus.data.text.numbers import BLANK_WORDS
from prunus.data.text.reader import TextReader
from prunus.data.text.spellings import usual_spellings
from prunus.data.typing import Declared, type_table, type_texts
from prunus.model.options import Options
from prunus.model.schema import Column, Schema, as_labels
from prunus.tasks.base import Task

_BESIDE_THE_TARGET = ("weight", "frequency", "groups", "order")
KEYWORDS = {"target": "y", "weight": "sample_weight"}  # where Python's differ from the roles


@dataclass(frozen=True, eq=False)
class _Rows:
    """A typed table, parted into its features and its columns with a role."""

    features: Frame
    by_role: dict[str, Any]
    name_row: Callable[[int], str]
    n_validation: int = 0


def make_dataset(source: Any, roles: Roles, options: Options, validation: Any = None) -> Dataset:
    """`source` is a frame, an array or the cells of a file.

    `validation` is a second table with the same columns, on whose rows the size will be chosen.
    """
    frame = as_frame(source)
    check_shape(frame, roles)
    roles, notes = roles.matched(frame.names).with_implied_task(options.criterion), list[str]()
    categorical = {*declared_categories(options.categorical, frame), *roles.categorical}
    table = type_table(frame, roles.declared(categorical), options.n_jobs)
    notes += table.notes
    rows = _Rows(table, {}, frame.origin.name_row)
    if roles.named:
        rows = _part_by_role(table, roles, validation, notes)
    given = {role: values for role, values in roles.given.items() if role not in roles.named}
    refuse_misaligned(frame.cells, **{KEYWORDS.get(role, role): x for role, x in given.items()})
    for role, values in given.items():
        rows.by_role[role] = _type_values(values, role, roles, options, notes)

    columns = outcomes.outcome_columns(rows.by_role, roles, len(rows.features))
    task, why_task = outcomes.choose_task(columns, roles, options)
    trusted = {*roles.numeric, *table.settled.trusted}
    data = _encode(rows, task, columns, categorical & set(rows.features.names), trusted, options)
    schema = with_role_names(data.schema, frame.names, rows.by_role)
    if frame.origin.is_file:
        task.doubts(options, is_whole_table=True)
        notes += _blank_word_notes(task.column)
    return replace(
        data, schema=schema, notes=tuple(notes), source=frame.settled.source, why_task=why_task
    )


def check_shape(frame: Frame, roles: Roles) -> None:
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


def _part_by_role(table: Frame, roles: Roles, validation: Any, notes: list[str]) -> _Rows:
    """Take the named columns out of a table, and leave out the rows that have no target."""
    cells, n_training, origins = table.cells, len(table), [table.origin]
    assert isinstance(cells, pd.DataFrame)
    cells = cells.set_axis(table.names, axis=1).reset_index(drop=True)
    if validation is not None:
        more = as_frame(validation)
        cells = _with_rows_of(more, cells, table, notes)
        origins.append(more.origin)
    for target in (roles.named[role] for role in roles.targets if role in roles.named):
        blank = cells[target].isna()
        for part in [blank.loc[: n_training - 1], blank.loc[n_training:]][: len(origins)]:
            notes += unlabelled_notes(target, len(part), int(part.sum()))
        cells = cells[~blank] if blank.any() else cells
    places = cells.index

    def name_row(row: int, how: Callable[[Origin, int], str] = Origin.name_row) -> str:
        if places[row] < n_training:
            return how(origins[0], places[row])
        return f"{how(origins[1], places[row] - n_training)} of the validation table"

    for name in roles.named.values():
        if (blank := cells[name].isna().to_numpy()).any():
            place = name_row(blank.argmax(), Origin.where)
            raise InputError(
                f"Column {name!r} is blank on {place} ({blank.sum():,} in all), "
                "but a weight, frequency, group, order, exposure or event must be filled in."
            )
    names = roles.features(table.names)
    return _Rows(
        replace(table, cells=cells[names], names=names),
        {role: cells[name] for role, name in roles.named.items()},
        name_row,
        int((places >= n_training).sum()),
    )


def _with_rows_of(more: Frame, cells: pd.DataFrame, table: Frame, notes: list[str]) -> pd.DataFrame:
    """The `cells` of a typed table, followed by the rows of a second one, read as they were."""
    columns = []
    for name in table.names:
        read = table.settled.columns.get(name) or Column(name, kind_of(name, cells[name]))
        if read.kind == "category":
            levels = tuple(dict.fromkeys(as_labels(factorize(name, cells[name])[1])))
            read = read.with_levels(levels)
        columns.append(read)
    notes += more.notes
    reader = TextReader(columns, notes=notes)
    typed = as_trained(more, find_by_name(more, columns, notes), reader)
    joined = {}
    for column, values in typed.items():
        first, second = (
            cells[column.name],
            as_levels(column, values, notes) if column.levels else values,
        )
        both = pd.concat([first, second], ignore_index=True)
        if isinstance(first.dtype, pd.CategoricalDtype):
            declared = dict.fromkeys([*first.cat.categories, *second.dropna()])
            both = both.astype(pd.CategoricalDtype(list(declared), first.dtype.ordered))
        joined[column.name] = both
    return table_of(joined, len(cells) + len(more))


def _type_values(values: Any, role: str, roles: Roles, options: Options, notes: list[str]) -> Any:
    """The values for a role, with text read as the table's is."""
    if np.isscalar(values):
        return values
    keyword = KEYWORDS.get(role, role)
    series = as_series(values, "The target y" if role in roles.targets else keyword)
    if series.dtype.kind not in "OUT":
        return series
    name = keyword if series.name is None else str(series.name)
    if role in (*roles.targets, "event") and not roles.holds_numbers(role):
        return series if options.textbook else _with_usual_classes(name, series, notes)
    frame = Frame(series.to_frame(), [name], True, Origin(series.index))
    is_ranked = role == "order" and getattr(series.dtype, "ordered", False)
    if is_ranked or (text := text_column(frame, 0, categories=role != "groups")) is None:
        return series
    declared = Declared([name] * (role == "groups"), [name] * roles.holds_numbers(role))
    ((typed, _),) = type_texts([text], declared, notes, Workers())
    return typed.rename(series.name)


def _with_usual_classes(name: str, classes: pd.Series, notes: list[str]) -> pd.Series:
    """Classes keep their type and text, since `predict` gives them back; only strays are merged."""
    if pd.api.types.infer_dtype(classes) != "string":
        return classes
    counts = classes.value_counts()
    labels, rows = counts.index.tolist(), counts.tolist()
    if not (usual := usual_spellings(labels, rows)):
        return classes
    notes.append(merging_note(name, labels, rows, usual))
    return classes.replace(usual)


def _encode(
    rows: _Rows,
    task: Task,
    columns: dict[str, pd.Series],
    categorical: Collection[str],
    trusted: Collection[str],
    options: Options,
) -> Dataset:
    frame, n_rows = rows.features, len(rows.features)
    weight, frequency, groups, order = map(
        rows.by_role.get, ("weight", "frequency", "groups", "order")
    )
    weights, repeats = role_columns.encode_weights(weight, n_rows), None
    suspects = set() if options.textbook else set(frame.names) - {*categorical, *trusted}
    if frequency is not None:
        repeats = role_columns.expanded_rows(frequency, (n_rows, len(frame.names)))
        weights = weights * (np.bincount(repeats, minlength=n_rows) > 0)
        if not weights.any():
            raise InputError("frequency= leaves no row with any weight.")
        if not nearly_all_distinct(int(np.count_nonzero(weights)), len(repeats)):
            suspects = named_as_identifiers(suspects)
    live: Array | slice = slice(None) if weights.all() else np.flatnonzero(weights)
    schema, matrix = learn_features(frame, live, categorical, suspects)
    entities = {
        column.name: codes
        for position, column in enumerate(schema.columns)
        if column.left_out
        if (codes := entity_codes(column.name, frame.column(position))) is not None
    }
    given = outcomes.encode_parts(task, columns)
    data = Dataset(
        schema,
        task,
        matrix,
        given[:, 0],
        weights,
        groups=None if groups is None else role_columns.encode_groups(groups, n_rows),
        order=None if order is None else role_columns.encode_order(order, n_rows),
        entities=entities,
        n_sources=n_rows,
        name_source=rows.name_row,
        n_validation=rows.n_validation,
    )
    if repeats is not None:
        data, given = data.take(repeats), given[repeats]
    return outcomes.with_outcomes(data, given)


def with_role_names(schema: Schema, names: Collection[str], by_role: dict[str, Any]) -> Schema:
    """Record the table's other columns. The values in `by_role` may have a `name`."""
    named = {role: x.name for role, x in by_role.items() if isinstance(getattr(x, "name", 0), str)}
    targets = (name for role, name in named.items() if role not in _BESIDE_THE_TARGET)
    others = {*names, *named.values()} - {*schema.names, *targets}
    weight, frequency = named.get("weight", ""), named.get("frequency", "")
    return amend(schema, others=tuple(sorted(others)), weight=weight, frequency=frequency)


def _blank_word_notes(target: Column) -> list[str]:
    return [
        f"{label!r} counts as a class of {target.name!r}. If it means unknown, empty those cells."
        for label in target.levels
        if str(label).casefold() in BLANK_WORDS - {"none"}
    ]

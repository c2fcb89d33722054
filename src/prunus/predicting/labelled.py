"""New rows with their true outcomes, read as the training rows were."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from msgspec.structs import replace as amend

from prunus.common.arrays import Array
from prunus.common.messages import InputError, counted
from prunus.data.features import encode_features
from prunus.data.frames import Frame, Origin, as_frame, as_series, refuse_misaligned
from prunus.data.levels import as_levels
from prunus.data.matching import as_trained, find_by_name
from prunus.data.outcomes import split_outputs
from prunus.data.role_columns import encode_weights, expanded_rows
from prunus.data.roles import unlabelled_notes
from prunus.data.text.reader import TextReader
from prunus.data.text.spellings import find_name, find_names
from prunus.data.typing import Declared, type_table
from prunus.model.fitted import Model
from prunus.model.schema import Column
from prunus.predicting.routing import descend_model, route
from prunus.tasks import task_of
from prunus.tasks.base import Task


@dataclass(eq=False)
class Labelled:
    features: Frame
    matrix: Array  # in which only the `encoded` columns are filled in
    encoded: set[int]
    rows: Array  # the positions of those with an outcome, each as many times as it stands for
    outcomes: dict[str, pd.Series]  # the target's parts, by role
    weights: Array
    by: pd.Series | None
    notes: list[str]

    def leaves(self, model: Model) -> Array:
        """In any size of the tree that they were read for. A larger may need more columns."""
        if more := sorted(set(model.needed_columns) - self.encoded):
            added = encode_features(model.schema, self.features, more)
            self.matrix = np.where(np.isin(np.arange(added.shape[1]), more), added, self.matrix)
            self.encoded |= set(more)
        return descend_model(model, self.matrix).take(self.rows)


def _own_table(values: Any, what: str, n_rows: int) -> Frame:
    series = as_series(np.full(n_rows, values) if np.isscalar(values) else values, what)
    if len(series) != n_rows:
        raise InputError(f"{what} has {len(series):,} values for {counted(n_rows, 'row')}.")
    name = what if series.name is None else str(series.name)
    return Frame(series.to_frame(name), [name], True, Origin(series.index))


def typed_like(frame: Frame, given: Any, what: str, like: Column, reader: TextReader) -> pd.Series:
    """A column that is given by its name or by its values, typed `like` one of training."""
    if not isinstance(given, str):
        frame = _own_table(given, what, len(frame))
        given = frame.names[0]
    column = amend(like, name=given)
    values = as_trained(frame, find_by_name(frame, [column], reader.notes), reader)[column]
    return (as_levels(column, values, reader.notes) if column.levels else values).rename(given)


def free_values(model: Model, frame: Frame, by: Any, what: str, reader: TextReader) -> pd.Series:
    """A column that is given by its name or by its values, and that training may not have had."""
    if not isinstance(by, str):
        frame = _own_table(by, what, len(frame))
        return type_table(frame, Declared()).column(0).rename(frame.names[0])
    name = frame.names[find_name(by, frame.names)]
    for column in model.schema.columns:
        if column.name == name and column.kind != "category":
            return typed_like(frame, name, what, column, reader)
    return type_table(frame, Declared(ignore=set(frame.names) - {name})).column(0).rename(name)


def trained_column(role: str, part: Task, frame: Frame) -> str:
    if not find_names(part.target.name, frame.names):
        raise InputError(f"This tree was fitted with {role}=, so it needs that here too.")
    return part.target.name


def _outcome_roles(model: Model, frame: Frame, target: Any, **more: Any) -> dict[str, Any]:
    """The name or the values of each of the target's parts; by default the column of training."""
    parts, n_outputs = task_of(model).parts, task_of(model).n_outputs
    are_names = isinstance(target, tuple) and n_outputs > 1 and isinstance(target[0], str)
    targets = [] if target is None else target if are_names else split_outputs(target)
    if len(targets) not in (0, n_outputs):
        raise InputError(f"The tree has {counted(n_outputs, 'output')}, but y has {len(targets)}.")
    given = dict(zip(parts, targets, strict=False)) | {
        k: x for k, x in more.items() if x is not None
    }
    for role in given.keys() - parts.keys():
        raise InputError(f"This tree was fitted without {role}=, so it takes none here.")
    for role in (parts.keys() & more.keys()) - given.keys():
        given[role] = trained_column(role, parts[role], frame)
    return {role: given.get(role, part.target.name) for role, part in parts.items()}


def read_labelled(
    model: Model,
    table: Any,
    target: Any = None,
    weight: Any = None,
    frequency: Any = None,
    by: Any = None,
    exposure: Any = None,
    event: Any = None,
) -> Labelled:
    """Each role is a column's name or values. By default they are the columns that training had."""
    frame, schema, reader = as_frame(table), model.schema, TextReader(model.schema.columns)
    more = {"exposure": exposure, "event": event}
    refuse_misaligned(
        frame.cells, y=target, sample_weight=weight, frequency=frequency, by=by, **more
    )
    weight, frequency = (
        trained if given is None and trained and find_names(trained, frame.names) else given
        for given, trained in ((weight, schema.weight), (frequency, schema.frequency))
    )
    roles, rows, outcomes = _outcome_roles(model, frame, target, **more), np.arange(len(frame)), {}
    for role, part in task_of(model).parts.items():
        if role == "event":
            outcomes[role] = free_values(model, frame, roles[role], role, reader)
        else:
            what = role if role in more else "y"
            outcomes[role] = typed_like(frame, roles[role], what, part.column, reader)
        if role not in more:
            blank = outcomes[role].isna().to_numpy()[rows]
            reader.notes += unlabelled_notes(str(outcomes[role].name), len(rows), int(blank.sum()))
            rows = rows[~blank]
    amounts = {
        what: typed_like(frame, given, what, Column(what, "number"), reader)
        for what, given in (("sample_weight", weight), ("frequency", frequency))
        if given is not None
    }
    for values in (*amounts.values(), *outcomes.values()):
        if (blank := values.iloc[rows].isna().to_numpy()).any():
            place = frame.origin.where(rows[blank][0])
            raise InputError(f"Column {values.name!r} is blank on {place}.")
    if frequency is not None:
        rows = rows[expanded_rows(amounts["frequency"].iloc[rows], (len(rows), len(frame.names)))]
    if isinstance(weight, str):
        reader.notes.append(f"Rates, means and scores are weighted by {weight!r}; counts are not.")
    elif weight is None and model.provenance.weighted:
        reader.notes.append(
            "The tree was fitted with weights, but here every row counts alike, so its promises "
            "may not compare. Give the weights as sample_weight."
        )
    weights = encode_weights(
        None if weight is None else amounts["sample_weight"].iloc[rows], len(rows)
    )
    segments = None if by is None else free_values(model, frame, by, "by", reader).iloc[rows]
    named = [name for name in (*roles.values(), weight, frequency) if isinstance(name, str)]
    features = _without(frame, named) if named and not schema.named else frame
    routed, encoded = route(model, features, reader=reader), set(model.needed_columns)
    outcomes = {role: values.iloc[rows] for role, values in outcomes.items()}
    return Labelled(
        features, routed.matrix, encoded, rows, outcomes, weights, segments, routed.notices
    )


def _without(frame: Frame, names: list[str]) -> Frame:
    """A model without names matches columns by position, so those with a role must not count."""
    taken = {find_name(name, frame.names) for name in names}
    kept = [position for position in range(len(frame.names)) if position not in taken]
    cells, stored = frame.cells, frame.origin.stored_numbers
    return replace(
        frame,
        cells=cells.select(kept) if isinstance(cells, pa.Table) else cells.take(kept, axis=1),
        names=[frame.names[position] for position in kept],
        origin=replace(frame.origin, stored_numbers=None if stored is None else stored[:, kept]),
    )

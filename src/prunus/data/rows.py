"""The one way in: from a table and the roles of its columns to a `Dataset`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from prunus.common.arrays import Array
from prunus.common.messages import InputError, counted
from prunus.data.dataset import Dataset
from prunus.data.frames import Frame, Origin, as_frame, refuse_misaligned
from prunus.data.identifiers import entity_codes
from prunus.data.new_rows import roles_like, rows_to_edit, type_as_trained
from prunus.data.outcomes import encode_parts, with_strangers
from prunus.data.role_columns import complete_column, encode_role, weights_and_repeats
from prunus.data.roles import Roles, unlabelled_notes
from prunus.data.training import Typed, check_shape, learn_rows, type_afresh
from prunus.model.fitted import Model
from prunus.model.options import Options
from prunus.model.roles import keyword_of
from prunus.model.schema import Schema
from prunus.tasks import task_of


def read_rows(
    source: Any,
    roles: Roles,
    like: Options | Model,
    *,
    validation: Any = None,
    to_score: bool = False,
) -> Dataset:
    """Read labelled rows from a frame, an array or the cells of a file.

    Given options, the rows decide the schema and the task. Given a model, they are read `like` its
    training rows. `validation` is a second table, on whose rows the size will be chosen. Rows that
    are only `to_score` may have new classes, and leave their features unread.
    """
    is_plain = isinstance(like, Options) and not like.procedure.screens_table
    frame, notes = as_frame(source, keeps_sparse=is_plain), list[str]()
    refuse_misaligned(frame.cells, **{keyword_of(role): x for role, x in roles.given.items()})
    if isinstance(like, Model):
        roles = roles_like(roles, like, frame, notes)
        typed, droppable = type_as_trained(frame, roles, like, notes), roles.targets
    else:
        check_shape(frame, roles)
        roles = roles.matched(frame.names).with_implied_task(like.criterion)
        typed = type_afresh(frame, roles, like, validation, notes)
        droppable = [role for role in roles.targets if role in roles.named]

    kept = _labelled_rows(typed, roles, droppable, notes)
    by_role = {role: values.iloc[kept] for role, values in typed.by_role.items()}
    n_rows = len(by_role["target"])
    weights, repeats = weights_and_repeats(by_role, (n_rows, len(frame.names)))
    if not weights.any():
        if repeats is not None:
            raise InputError("frequency= leaves no row with any weight.")
        raise InputError("Sample weights must contain at least one non-zero number.")

    if not isinstance(like, Model):
        features = typed.features
        if not isinstance(kept, slice):
            features = replace(features, cells=features.cells.take(kept, 0))
        table = typed._replace(features=features, by_role=by_role)
        n_counted = n_rows if repeats is None else len(repeats)
        data, given = learn_rows(frame, table, roles, like, weights, n_counted)
        notes += data.notes
    elif to_score:
        task, given = with_strangers(task_of(like), by_role)
        data = Dataset(like.schema, task, np.empty((n_rows, 0)), given[:, 0], weights)
    else:
        data = rows_to_edit(like, typed, roles, kept, weights, notes)
        given = encode_parts(data.task, by_role)

    others = by_role.keys() - {"weight", "frequency", *roles.outcomes}
    data = replace(
        data,
        by_role={role: encode_role(role, by_role[role], data.task.target) for role in others},
        entities={} if to_score else _entities(data.schema, typed.features, kept),
        sources=None if isinstance(kept, slice) else kept,
        n_sources=len(typed.features),
        name_source=partial(_name_row, typed.origins, typed.n_own, Origin.name_row),
        n_validation=len(typed.features) - typed.n_own,
        source=frame.settled.source,
    )
    if repeats is not None:
        data, given = data.take(repeats), given[repeats]
    task = data.task if to_score else data.task.with_outcomes(given, data.weight)
    task, truth = task.joined(given, data.weight)
    if n_idle := int(((data.weight > 0) & (truth.weight == 0)).sum()):
        notes.append(f"Left out {counted(n_idle, 'row')} in which {task.target.names[-1]!r} is 0.")
    return replace(
        data, task=task, y=truth.y, weight=truth.weight, outcomes=truth.outcomes, notes=tuple(notes)
    )


def _name_row(
    origins: list[Origin], n_own: int, how: Callable[[Origin, int], str], row: int
) -> str:
    if row < n_own:
        return how(origins[0], row)
    return f"{how(origins[1], row - n_own)} of the validation table"


def _labelled_rows(
    typed: Typed, roles: Roles, droppable: list[str], notes: list[str]
) -> Array | slice:
    """Return the rows whose `droppable` targets are filled in. Any other blank role is refused."""
    kept = np.ones(len(typed.features), bool)
    for role in droppable:
        values = typed.by_role[role]
        blank = values.isna().to_numpy()
        for part in [slice(typed.n_own), slice(typed.n_own, None)][: len(typed.origins)]:
            n_blank = int((blank & kept)[part].sum())
            notes += unlabelled_notes(str(values.name), int(kept[part].sum()), n_blank)
        kept &= ~blank
    for role, values in typed.by_role.items():
        if role not in roles.named:
            complete_column(values if kept.all() else values[kept], role, int(kept.sum()))
        elif (blank := values.isna().to_numpy() & kept).any():
            place = _name_row(typed.origins, typed.n_own, Origin.where, int(blank.argmax()))
            raise InputError(
                f"Column {values.name!r} is blank on {place} ({blank.sum():,} in all), but the "
                f"{role} must be filled in."
            )
    return slice(None) if kept.all() else np.flatnonzero(kept)


def _entities(schema: Schema, frame: Frame, kept: Array | slice) -> dict[str, Array]:
    """Return the codes of each identifier that was left out, if it names things that recur."""
    names = [x.name for x in schema.columns if x.left_out and x.name in frame.names]
    codes = {x: entity_codes(x, frame.column(frame.names.index(x)).iloc[kept]) for x in names}
    return {name: found for name, found in codes.items() if found is not None}

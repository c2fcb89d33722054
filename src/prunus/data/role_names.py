"""Which names of roles' columns a model remembers, and whether a later table's column is that one.

A name alone is no proof, since arithmetic on a Series keeps it: `days / 365` is still "days".
"""

import math
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from prunus.common.arrays import Array
from prunus.data.frames import Frame
from prunus.data.role_columns import encode_role
from prunus.data.roles import Roles
from prunus.model.roles import ROLES
from prunus.model.schema import RoleColumn, Schema, Target

EVIDENCE = 4.0  # standard errors by which a mean may differ from that of training
DRIFTS = (0.1, 0.9)  # but always by the first share of it, and never by more than the second


def _are_equal(ours: pd.Series, theirs: pd.Series) -> bool:
    return np.array_equal(*(x.to_numpy(na_value=None) if x.hasnans else x for x in (ours, theirs)))


def without_false_names(
    by_role: dict[str, pd.Series], roles: Roles, features: Frame
) -> dict[str, pd.Series]:
    """Return the roles' values, without any name that a column of other values has too."""
    checked, targets = dict(by_role), {by_role[role].name: by_role[role] for role in roles.targets}
    for role in (by_role.keys() & ROLES.keys()) - roles.named.keys():
        name = (values := by_role[role]).name
        twin = targets.get(name)
        if name in features.names:
            twin = features.column(features.names.index(name))
        if not isinstance(name, str) or (twin is not None and not _are_equal(values, twin)):
            checked[role] = values.rename(None)
    return checked


def remembered(
    by_role: Mapping[str, Any], target: Target, seen: Collection[str], durations: Collection[str]
) -> dict[str, RoleColumn]:
    """Return what a model keeps of each role, from the `name` of its values.

    `seen` has the names of the columns that the table had.
    """
    columns = {}
    for role in (role for role in by_role if role in ROLES or role in durations):
        name, moments = by_role[role].name, None
        is_unseen = role in ROLES and name is not None and name not in seen
        if is_unseen and ROLES[role].shapes_folds:  # no mean tells groups or times apart
            name = None
        elif is_unseen:
            numbers = encode_role(role, by_role[role], target)
            moments = float(f"{numbers.mean():.3g}"), float(f"{numbers.std():.3g}")
        name = name if isinstance(name, str) else ""
        columns[role] = RoleColumn(name, moments, role in durations)
    return columns


def other_columns(
    schema: Schema, columns: Collection[str], by_role: Mapping[str, Any]
) -> tuple[str, ...]:
    """Return the names, among columns and roles' values, that are no outcome or predictor."""
    names = {role: x.name for role, x in by_role.items() if isinstance(x.name, str)}
    outcomes = (x for role, x in names.items() if role not in ROLES or ROLES[role].is_outcome)
    return tuple(sorted({*columns, *names.values()} - {*schema.names, *outcomes}))


def left_aside(schema: Schema, names: Iterable[Any], roles: Roles) -> list[str]:
    """Return those columns that a fit ignored or gave a role, and that have no role now."""
    unused = {*schema.others, *(known.name for known in schema.roles.values())}
    unused -= {*schema.names, *roles.named.values(), *roles.categorical, *roles.numeric}
    return [name for name in names if name in unused]


def resembles(numbers: Array, moments: tuple[float, float]) -> bool:
    """Say whether some numbers could be more of those that had this mean and deviation."""
    (mean, deviation), count = moments, max(len(numbers), 1)
    allowed = np.clip(EVIDENCE * deviation / math.sqrt(count), *np.multiply(DRIFTS, abs(mean)))
    return bool(abs(numbers.sum() / count - mean) <= allowed)

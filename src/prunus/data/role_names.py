"""Which names of roles' columns a model remembers, and whether a later table's column is that one.

A name alone is no proof, since arithmetic on a Series keeps it: `days / 365` is still "days".
"""

import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace as amend

from prunus.common.arrays import Array
from prunus.data.frames import Frame
from prunus.data.roles import Roles
from prunus.model.roles import ROLES, roles_taken
from prunus.model.schema import RoleColumn, Schema

DRIFT, EVIDENCE = 0.1, 4.0  # a mean may differ by this share, or by so many standard errors


def _are_equal(ours: pd.Series, theirs: pd.Series) -> bool:
    return np.array_equal(*(x.to_numpy(na_value=None) if x.hasnans else x for x in (ours, theirs)))


def without_false_names(
    by_role: dict[str, pd.Series], roles: Roles, features: Frame
) -> dict[str, pd.Series]:
    """Return the roles' values, without any name that a column of other values has too."""
    checked, targets = dict(by_role), {by_role[role].name: by_role[role] for role in roles.targets}
    for role in (by_role.keys() & ROLES.keys()) - roles.named.keys():
        name = (values := by_role[role]).name
        twin = (
            features.column(features.names.index(name))
            if name in features.names
            else targets.get(name)
        )
        if not isinstance(name, str) or (twin is not None and not _are_equal(values, twin)):
            checked[role] = values.rename(None)
    return checked


def with_roles(
    schema: Schema,
    columns: Collection[str],
    by_role: Mapping[str, Any],
    unseen: Mapping[str, Array],
    durations: Collection[str] = (),
) -> Schema:
    """Return the schema with the table's other `columns`, and the `name` of each role's values.

    `unseen` has the numbers of the roles whose columns were not in the table.
    """
    names = {role: x.name for role, x in by_role.items() if isinstance(x.name, str)}
    outcomes = (x for role, x in names.items() if role not in ROLES or ROLES[role].is_outcome)
    others = {*columns, *names.values()} - {*schema.names, *outcomes}
    moments = {
        role: (float(f"{numbers.mean():.3g}"), float(f"{numbers.std():.3g}"))
        for role, numbers in unseen.items()
    }
    remembered = {
        role: RoleColumn(names.get(role, ""), moments.get(role), role in durations)
        for role in by_role
        if role in roles_taken(with_folds=False) or role in durations
    }
    return amend(schema, others=tuple(sorted(others)), roles=remembered)


def resembles(numbers: Array, moments: tuple[float, float]) -> bool:
    """Say whether some numbers could be more of those that had this mean and deviation."""
    (mean, deviation), count = moments, max(len(numbers), 1)
    allowed = max(DRIFT * abs(mean), EVIDENCE * deviation / math.sqrt(count))
    return bool(abs(numbers.sum() / count - mean) <= allowed)

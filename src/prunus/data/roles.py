"""What the user says about the columns of a training table."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import pandas as pd

from prunus.common.messages import InputError, counted, no_such
from prunus.data.columns import kind_of
from prunus.data.text.spellings import find_name, find_names
from prunus.data.typing import Declared
from prunus.model.roles import ROLES, called, roles_taken, target_role
from prunus.model.schema import CALENDAR_KINDS, CLOCK_KINDS
from prunus.tasks.base import CLASSIFICATION, REGRESSION

READINGS = ("categorical", "numeric", "ignore")
_MOST_WHOLE_CLASSES = 10
_PANDAS_INDEX = "__index_level_0__"  # row numbers, as pandas stores them in Parquet


def exact_names(given: Collection[str] | str, names: Sequence[str]) -> list[str]:
    """Return the names as the table spells them. `a,b` names two columns, unless it names one."""
    exact = []
    for item in [given] if isinstance(given, str) else map(str, given):
        for name in [item] if find_names(item, names) else item.split(","):
            if not (found := [names[place] for place in find_names(name, names)]):
                raise no_such("column", name, names)
            exact.append(found[0] if len(set(found)) == 1 else names[find_name(name, names)])
    return exact


@dataclass(frozen=True, eq=False)
class Roles:
    """The target and the other `ROLES`, each as the name of a column or as values for the rows."""

    given: dict[str, Any]
    task: str | None = None  # "classification" or "regression"; by default the target decides
    categorical: Sequence[str] = ()
    numeric: Sequence[str] = ()
    ignore: Sequence[str] = ()
    with_folds: bool = field(default=True, kw_only=True)  # whether the call holds rows out

    @classmethod
    def of(
        cls, targets: Sequence[Any], keywords: Mapping[str, Any], with_folds: bool = True
    ) -> Self:
        """Return the roles of a call, from its outputs and its keywords."""
        roles = {role.keyword: name for name, role in roles_taken(with_folds).items()}
        for keyword in keywords.keys() - roles.keys():
            raise TypeError(f"This call got an unexpected keyword argument {keyword!r}.")
        given = {target_role(place): target for place, target in enumerate(targets)}
        given |= {name: keywords.get(keyword) for keyword, name in roles.items()}
        return cls({role: x for role, x in given.items() if x is not None}, with_folds=with_folds)

    @property
    def target(self) -> Any:
        return self.given.get("target")

    @property
    def targets(self) -> list[str]:
        """The roles of the outputs."""
        return [role for role in self.given if role not in ROLES]

    @property
    def outcomes(self) -> list[str]:
        """The roles of all the columns that make up the target."""
        return [role for role in self.given if role not in ROLES or ROLES[role].is_outcome]

    @property
    def named(self) -> dict[str, str]:
        """The roles that columns of the table have."""
        return {role: name for role, name in self.given.items() if isinstance(name, str)}

    def holds(self, role: str) -> str:
        """Say what a role's values are, as `Role.holds` does. A target may also be "classes"."""
        if role in ROLES:
            return ROLES[role].holds
        return "amount" if self.task == REGRESSION else "classes"

    def with_implied_task(self, criterion: object) -> Self:
        """Return the roles with counts and times as numbers, however few values they have."""
        parts = [called(role) for role in self.outcomes if role in ROLES]
        clashing = [*parts, "several outputs"] if self.targets[1:] else parts
        if clashing[1:]:
            raise InputError(f"Give {clashing[0]} or {clashing[1]}, not both.")
        if parts and self.task == CLASSIFICATION:
            raise InputError(f"{parts[0]} needs a number as the target, and not classes.")
        is_implied = parts or (criterion == "poisson" and not self.task)
        return replace(self, task=REGRESSION) if is_implied else self

    def _taken(self) -> dict[str, str]:
        """Return the named roles whose columns are no longer there to learn from."""
        return {role: x for role, x in self.named.items() if self.holds(role) != "moment"}

    def matched(self, names: Sequence[str]) -> Self:
        """Return the roles with every name as the table spells it."""
        exact = {role: names[find_name(name, names)] for role, name in self.named.items()}
        lists: dict[str, Any] = {key: exact_names(getattr(self, key), names) for key in READINGS}
        roles = replace(self, given=self.given | exact, **lists)
        taken = [*roles._taken().values(), *roles.ignore]
        for role in self.targets:
            if taken.count(name := exact.get(role, "")) > 1:
                raise InputError(f"Column {name!r} is the target, so it can have no other role.")
        return roles

    def features(self, names: Sequence[str]) -> list[str]:
        """Return the columns to learn from."""
        taken = {*self._taken().values(), *self.ignore, _PANDAS_INDEX} if self.named else ()
        if not (features := [name for name in names if name not in taken]):
            raise InputError("The table has no column to predict from.")
        return features

    def declared(self, categorical: Collection[str] = ()) -> Declared:
        """Return how to read the table's text, with more columns as `categorical`."""

        def holding(*kinds: str) -> set[str]:
            return {name for role, name in self.named.items() if self.holds(role) in kinds}

        numeric = {*self.numeric, *holding("number", "amount")}
        groups = holding("group") - numeric - holding("moment")
        return Declared(
            {*categorical, *self.categorical, *groups},
            numeric,
            set(self.ignore) - set(self.named.values()),
            self.named.get("target", ""),
            holding("amount"),
        )

    def decide_task(self, outcomes: pd.Series) -> tuple[str, str]:
        """Return the task's name and the reason for it, from the target's distinct values."""
        name = str(outcomes.name or "y")
        kind = kind_of(name, outcomes)
        if kind in (*CALENDAR_KINDS, *CLOCK_KINDS) and self.task != CLASSIFICATION:
            what, unit = ("dates", "days") if kind in CALENDAR_KINDS else ("times", "seconds")
            raise InputError(f"The target {name!r} holds {what}. Turn them into numbers of {unit}.")
        if self.task or self.named.get("target") in self.categorical:
            return self.task or CLASSIFICATION, "as asked"
        if kind == "category":
            return CLASSIFICATION, "since it is not a number"
        distinct = outcomes.unique()
        if len(distinct) <= 2:
            return CLASSIFICATION, f"since it has {counted(len(distinct), 'value')}"
        if len(distinct) <= _MOST_WHOLE_CLASSES and all(value % 1 == 0 for value in distinct):
            return CLASSIFICATION, f"since it has {len(distinct)} whole numbers"
        return REGRESSION, "since it is a number with many values"


def unlabelled_notes(target: str, n_rows: int, n_blank: int) -> list[str]:
    """Return the note on rows without a target, which are left out. Some row must have one."""
    if n_blank == n_rows:
        raise InputError(
            f"No row has a value for {target!r}." if n_rows else "The table has no rows."
        )
    return [f"Left out {counted(n_blank, 'row')} in which {target!r} is blank."] if n_blank else []

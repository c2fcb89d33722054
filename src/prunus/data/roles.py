"""What the user says about the columns of a training table."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from prunus.common.messages import InputError, counted, no_such
from prunus.data.columns import kind_of
from prunus.data.text.spellings import find_name, find_names
from prunus.data.typing import Declared
from prunus.model.schema import CALENDAR_KINDS, CLOCK_KINDS
from prunus.tasks.classes import Classes
from prunus.tasks.number import Number
from prunus.tasks.outputs import role_of

ROLES = ("target", "weight", "frequency", "groups", "order", "exposure", "event")
READINGS = ("categorical", "numeric", "ignore")
_MOST_WHOLE_CLASSES = 10
_PANDAS_INDEX = "__index_level_0__"  # row numbers, as pandas stores them in Parquet


def exact_names(given: Collection[str] | str, names: Sequence[str]) -> list[str]:
    """The names as the table spells them. `a,b` names two columns, unless it names one."""
    exact = []
    for item in [given] if isinstance(given, str) else map(str, given):
        for name in [item] if find_names(item, names) else item.split(","):
            if not (found := [names[place] for place in find_names(name, names)]):
                raise no_such("column", name, names)
            exact.append(found[0] if len(set(found)) == 1 else names[find_name(name, names)])
    return exact


@dataclass(frozen=True, eq=False)
class Roles:
    """Each of the `ROLES` is the name of one of the table's columns, or values for its rows."""

    target: Any
    weight: Any = None
    frequency: Any = None
    groups: Any = None
    order: Any = None
    exposure: Any = None
    event: Any = None  # with it, the target is a time
    more_targets: Sequence[Any] = ()
    task: str | None = None  # one of `TASKS`; by default the target decides
    categorical: Sequence[str] = ()
    numeric: Sequence[str] = ()
    ignore: Sequence[str] = ()

    @property
    def given(self) -> dict[str, Any]:
        more = {role_of(place): x for place, x in enumerate(self.more_targets, 1)}
        return {x: getattr(self, x) for x in ROLES if getattr(self, x) is not None} | more

    @property
    def targets(self) -> list[str]:
        """The roles of the outputs."""
        return list(map(role_of, range(1 + len(self.more_targets))))

    @property
    def special(self) -> str:
        """What makes the target more than one column, if anything does."""
        kinds = {
            "exposure=": self.exposure is not None,
            "event=": self.event is not None,
            "several outputs": self.more_targets,
        }
        given = [name for name, is_given in kinds.items() if is_given]
        if given[1:]:
            raise InputError(f"Give {given[0]} or {given[1]}, not both.")
        return "".join(given)

    def with_implied_task(self, criterion: object) -> "Roles":
        """Counts and times are numbers, however few values they have."""
        has_number = self.special in ("exposure=", "event=")
        if has_number and self.task == Classes.name:
            raise InputError(f"{self.special} needs a number as the target, and not classes.")
        is_implied = has_number or (criterion == "poisson" and not self.task)
        return replace(self, task=Number.name) if is_implied else self

    @property
    def named(self) -> dict[str, str]:
        """The roles that columns of the table have."""
        return {role: name for role, name in self.given.items() if isinstance(name, str)}

    def matched(self, names: Sequence[str]) -> "Roles":
        """With every name as the table spells it."""
        exact: dict[str, Any] = {role: names[find_name(x, names)] for role, x in self.named.items()}
        lists: dict[str, Any] = {key: exact_names(getattr(self, key), names) for key in READINGS}
        more = [exact.get(role, self.given[role]) for role in self.targets[1:]]
        plain = {role: name for role, name in exact.items() if role in ROLES}
        roles = replace(self, **plain, **lists, more_targets=more)
        for target in set(self.targets) & set(exact):
            others = [name for role, name in exact.items() if role not in (target, "order")]
            if exact[target] in (*others, *roles.ignore):
                raise InputError(
                    f"Column {exact[target]!r} is the target, so it can have no other role."
                )
        return roles

    def features(self, names: Sequence[str]) -> list[str]:
        """The columns to learn from. The one that orders the rows is among them."""
        taken = {name for role, name in self.named.items() if role != "order"}
        taken |= {*self.ignore, _PANDAS_INDEX} if self.named else set()
        if not (features := [name for name in names if name not in taken]):
            raise InputError("The table has no column to predict from.")
        return features

    def holds_numbers(self, role: str) -> bool:
        is_number = role in self.targets and self.task == Number.name
        return is_number or role in ("weight", "frequency", "exposure")

    def declared(self, categorical: Collection[str] = ()) -> Declared:
        """How to read the table's text, with more columns as `categorical`."""
        named = self.named
        numeric = {
            *self.numeric,
            *(name for role, name in named.items() if self.holds_numbers(role)),
        }
        categorical = {*categorical, *self.categorical}
        if "groups" in named and named["groups"] not in (*numeric, named.get("order")):
            categorical.add(named["groups"])
        ignore = set(self.ignore) - set(named.values())
        return Declared(categorical, numeric, ignore, named.get("target", ""))

    def decide_task(self, outcomes: pd.Series) -> tuple[str, str]:
        """The task's name, and why. It needs the target's distinct values, or 11 of them."""
        name = str(outcomes.name or "y")
        kind = kind_of(name, outcomes)
        if kind in (*CALENDAR_KINDS, *CLOCK_KINDS) and self.task != Classes.name:
            what, unit = ("dates", "days") if kind in CALENDAR_KINDS else ("times", "seconds")
            raise InputError(f"The target {name!r} holds {what}. Turn them into numbers of {unit}.")
        if self.task or self.named.get("target") in self.categorical:
            return self.task or Classes.name, "as asked"
        if kind == "category":
            return Classes.name, "since it is not a number"
        distinct = outcomes.unique()
        if len(distinct) <= 2:
            return Classes.name, f"since it has {counted(len(distinct), 'value')}"
        if len(distinct) <= _MOST_WHOLE_CLASSES and all(value % 1 == 0 for value in distinct):
            return Classes.name, f"since it has {len(distinct)} whole numbers"
        return Number.name, "since it is a number with many values"


def unlabelled_notes(target: str, n_rows: int, n_blank: int) -> list[str]:
    """The note on rows without a target, which are left out. Some row must have one."""
    if n_blank == n_rows:
        raise InputError(
            f"No row has a value for {target!r}." if n_rows else "The table has no rows."
        )
    return [f"Left out {counted(n_blank, 'row')} in which {target!r} is blank."] if n_blank else []

"""From the arguments of `prunus fit` to a dataset and options."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace as amend

from prunus.files.cells import Cells, Reading, find_name
from prunus.files.numbers import BLANK_WORDS
from prunus.files.reading import Typist
from prunus.files.sources import read_cells
from prunus.messages import counted
from prunus.model.schema import Column
from prunus.options import Options, SizingOptions, TreeOptions
from prunus.selection.planning import named_classes
from prunus.table.columns import kind_of
from prunus.table.dataset import Dataset, make_dataset

_MOST_WHOLE_CLASSES = 10
_PANDAS_INDEX = "__index_level_0__"  # row numbers, as pandas stores them in Parquet


def pop_fields(kind: Any, arguments: dict[str, Any]) -> Any:
    """Take a dataclass's fields out of a command's arguments."""
    return kind(**{field.name: arguments.pop(field.name) for field in fields(kind)})


@dataclass(frozen=True)
class Roles:
    """What the user says about the columns."""

    target: str
    task: str | None
    categorical: Sequence[str]
    numeric: Sequence[str]
    ignore: Sequence[str]
    weight: str | None
    frequency: str | None
    group_by: str | None
    order_by: str | None

    def matched(self, names: list[str]) -> "Roles":
        """With every name as the table spells it. `a,b` names two columns, unless it names one."""

        def exact(name: Any) -> Any:
            return name and names[find_name(name, names)]

        def each(given: Sequence[str]) -> list[str]:
            return [
                exact(x) for item in given for x in ([item] if item in names else item.split(","))
            ]

        roles = Roles(
            exact(self.target),
            self.task,
            each(self.categorical),
            each(self.numeric),
            each(self.ignore),
            exact(self.weight),
            exact(self.frequency),
            exact(self.group_by),
            exact(self.order_by),
        )
        if roles.target in (roles.weight, roles.frequency, roles.group_by, *roles.ignore):
            raise ValueError(
                f"Column {roles.target!r} is the target, so it can have no other role."
            )
        return roles

    @property
    def special(self) -> list[str]:
        names = (self.target, self.weight, self.frequency, self.group_by, self.order_by)
        return [name for name in names if name]

    def features(self, names: Sequence[str]) -> list[str]:
        others = {
            self.target,
            self.weight,
            self.frequency,
            self.group_by,
            _PANDAS_INDEX,
            *self.ignore,
        }
        if not (features := [name for name in names if name not in others]):
            raise ValueError("The table has no column to predict from. Is the --delimiter right?")
        return features

    def decide_task(self, outcomes: pd.Series) -> tuple[bool, str]:
        """Whether the target is classes, and why. It needs the distinct values, or 11 of them."""
        kind = kind_of(self.target, outcomes)
        if kind == "datetime":
            raise ValueError(
                f"The target {self.target!r} holds dates. Turn them into numbers of days."
            )
        if self.task or self.target in self.categorical:
            return self.task != "regression", "as asked"
        distinct = outcomes.unique()
        if kind == "category":
            return True, "since it is not a number"
        if len(distinct) <= 2:
            return True, f"since it has {counted(len(distinct), 'value')}"
        if len(distinct) <= _MOST_WHOLE_CLASSES and all(value % 1 == 0 for value in distinct):
            return True, f"since it has {len(distinct)} whole numbers"
        return False, "since it is a number with many values"


def _class_weight(given: Sequence[str]) -> Any:
    if not given or list(given) == ["balanced"]:
        return "balanced" if given else None
    try:
        return {item.rpartition("=")[0]: float(item.rpartition("=")[2]) for item in given}
    except ValueError:
        raise ValueError("--class-weight takes balanced, or CLASS=WEIGHT.") from None


def make_options(arguments: dict[str, Any], roles: Roles, names: list[str]) -> Options:
    given = {name: value for name, value in arguments.items() if value is not None}
    costs = {(actual, said): amount for actual, said, amount in given.pop("cost")}
    directions = {
        names[find_name(name, names)]: 1 if way == "up" else -1
        for name, way in given.pop("monotone")
    }
    given |= {
        "costs": costs or None,
        "class_weight": _class_weight(given["class_weight"]),
        "monotonic_cst": directions or None,
        "categorical": [name for name in roles.categorical if name in roles.features(names)]
        or "auto",
    }
    if given.get("method") != "none":
        return Options(**given)
    del given["method"]
    for name in {f.name for f in fields(SizingOptions)} - {f.name for f in fields(TreeOptions)}:
        if name in given:
            raise ValueError(
                f"--method none chooses no size, so it takes no --{name.replace('_', '-')}."
            )
    given.setdefault("min_samples_leaf", 1)
    return Options(**given, textbook=True)


def check_labelled(target: str, n_rows: int, n_blank: int) -> list[str]:
    """The note on rows without a target, if there are any."""
    if n_blank == n_rows:
        raise ValueError(
            f"No row has a value for {target!r}." if n_rows else "The table has no rows."
        )
    return [f"Left out {counted(n_blank, 'row')} in which {target!r} is blank."] if n_blank else []


def labelled(table: pd.DataFrame, target: str, notes: list[str]) -> pd.DataFrame:
    blank = table[target].isna()
    notes += check_labelled(target, len(table), int(blank.sum()))
    return table[~blank] if blank.any() else table


@dataclass(frozen=True, eq=False)
class Training:
    data: Dataset
    options: Options
    why_task: str
    notes: list[str]


def _check_filled(table: pd.DataFrame, cells: Cells, roles: Roles) -> None:
    for name in roles.special[1:]:
        if (blank := table[name].isna()).any():
            raise ValueError(
                f"Column {name!r} is blank on {cells.where(blank.idxmax())} "
                f"({blank.sum():,} in all), but a weight, frequency, group or order must be "
                "filled in."
            )
    if (name := roles.order_by or "") and kind_of(name, table[name]) == "category":
        starts_with_year = table[name].astype(str).str.fullmatch(r"\d{4}\W?(\d\d|Q\d|W\d\d)")
        if not starts_with_year.all():  # only such text sorts as time does
            raise ValueError(f"--order-by needs numbers or dates, but {name!r} is text.")


def read_training(
    path: str, validation: str | None, reading: Reading, roles: Roles, arguments: dict[str, Any]
) -> Training:
    cells, typist = read_cells(path, reading), Typist(reading)
    roles = roles.matched(cells.names)
    options = make_options(arguments, roles, cells.names)
    numeric = {*roles.numeric, *[roles.target] * (roles.task == "regression")}
    numeric |= {roles.weight or "", roles.frequency or ""}
    unread = set(roles.ignore) - set(roles.special)
    table = typist.learn(cells, roles.categorical, numeric, unread)
    table = labelled(table, roles.target, typist.notes)
    _check_filled(table, cells, roles)
    classify, why = roles.decide_task(table[roles.target])

    def dataset(table: pd.DataFrame) -> Dataset:
        weight, frequency, groups, order = (
            table.get(x) for x in (roles.weight, roles.frequency, roles.group_by, roles.order_by)
        )
        return make_dataset(
            table[roles.features(list(table))],
            table[roles.target],
            options,
            classify=classify,
            weight=weight,
            frequency=frequency,
            groups=groups,
            order=order,
            trusted=roles.numeric,
        )

    n_rows = len(table)

    def name_source(row: int) -> str:
        if row >= n_rows:
            return f"row {table.index[row] + 1} of the validation file"
        place = table.index[row]
        return f"row {place + 1}" + f" ({cells.where(place)})" * (not cells.typed)

    if validation:
        if arguments["cv"] or options.textbook or roles.order_by:
            raise ValueError("--validation takes the place of --cv, --order-by and --method none.")
        more = _read_like(table, validation, typist)
        table = pd.concat([table, labelled(more, roles.target, typist.notes)])
        options = replace(options, cv=[(np.arange(n_rows), np.arange(n_rows, len(table)))])
    data = dataset(table)
    columns = (amend(c, spelling=typist.spellings.get(c.name, "")) for c in data.schema.columns)
    data = replace(data, schema=amend(data.schema, columns=tuple(columns)), name_source=name_source)
    for label in named_classes(options) if classify else ():
        data.target.code(label)  # a whole file has every class, so any other is a slip
    doubts = [
        f"{label!r} counts as a class of {roles.target!r}. If it means unknown, empty those cells."
        for label in data.target.classes
        if str(label).casefold() in BLANK_WORDS - {"none"}
    ]
    return Training(data, options, why, typist.notes + doubts)


def _read_like(table: pd.DataFrame, path: str, typist: Typist) -> pd.DataFrame:
    columns = []
    for name, values in table.items():
        kind = kind_of(str(name), values)
        levels = tuple(map(str, values.dropna().unique())) if kind == "category" else ()
        columns.append(Column(str(name), kind, levels))
    second = Typist(typist.reading, stored=dict(typist.spellings), notes=typist.notes)
    return second.apply(read_cells(path, typist.reading), columns)

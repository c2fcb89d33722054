"""What is settled before any tree: the table, the use of each column, and the rows set aside.

Each step here is one that a public call takes, and `Setup.script` has those calls.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from prunus.common.arrays import Array
from prunus.common.messages import InputError
from prunus.data.dataset import Dataset
from prunus.data.files.cells import Reading
from prunus.data.files.reading import as_declared
from prunus.data.frames import Frame
from prunus.data.roles import READINGS, Roles, unlabelled_notes
from prunus.data.rows import read_rows
from prunus.data.text.column import text_column
from prunus.data.typing import Declared
from prunus.diagnostics.labelled import Labelled
from prunus.diagnostics.refitting import Refitter
from prunus.fit.pipeline import fit_model
from prunus.model.fitted import Model
from prunus.model.options import AUTO, Options
from prunus.model.roles import ROLES, roles_taken
from prunus.tasks import task_with

START_FILE = "start.json"  # the download of a saved tree that has no other file any more


def call(function: str, *arguments: str, **keywords: Any) -> str:
    """Write a call as Python source. The `arguments` are code, and the keywords' values data."""
    return f"{function}({', '.join([*arguments, *(f'{k}={x!r}' for k, x in keywords.items())])})"


def _keywords(reading: Reading) -> dict[str, Any]:
    return {name: x for name, x in asdict(reading).items() if x != getattr(Reading(), name)}


@dataclass(frozen=True, eq=False)
class Source:
    """The tables and the model that the page may read, all loaded before it is served."""

    frame: Frame
    code: str  # Python for the table: a file's name, or an expression
    reading: Reading = field(default_factory=Reading)
    other: Frame | None = None  # the rows to validate on, if they are a table of their own
    other_code: str = ""
    other_query: str | None = None
    saved: Model | None = None
    saved_code: str = ""  # empty if this program was not given that tree
    saved_file: tuple[Path, bytes] | None = None  # with what it held at the start
    options: Options = field(default_factory=Options)

    def adjusting(self, is_wanted: bool) -> "Source":
        """Return the source with or without adjustments. A limit on their number stays."""
        if is_wanted == bool(self.options.adjustments):
            return self
        return replace(self, options=replace(self.options, adjustments=AUTO if is_wanted else 0))

    def can_name_saved(self) -> bool:
        """Say whether `saved_code` gives the saved tree, whose file Save may have overwritten."""
        if not (self.saved_code and self.saved_file):
            return bool(self.saved_code)
        path, content = self.saved_file
        try:
            return path.read_bytes() == content
        except OSError:
            return False

    def code_for_saved(self) -> str:
        return self.saved_code if self.can_name_saved() else call("prunus.load", repr(START_FILE))


@dataclass(frozen=True, eq=False)
class Setup:
    source: Source
    roles: Roles  # by name
    # A saved tree's columns that are left out. Its edits need every column, so these are emptied.
    blanked: tuple[str, ...] = ()

    @classmethod
    def of(cls, source: Source, uses: Sequence[str], task: str | None) -> "Setup":
        """Return the setup in which the table's columns have these `uses`."""
        names = source.frame.names
        if len(uses) != len(names) or task not in (None, "classification", "regression"):
            raise InputError("That does not match the table. Reload the page.")
        having = {
            use: [name for name, own in zip(names, uses, strict=True) if own == use]
            for use in ("target", *ROLES, *READINGS)
        }
        for role in ("target", *ROLES):
            if having[role][1:]:
                raise InputError(f"Only one column can be the {role}, but {len(having[role])} are.")
        given = {role: having[role][0] for role in ("target", *ROLES) if having[role]}
        return cls(source, Roles(given, task, *(having[reading] for reading in READINGS)))

    @property
    def uses(self) -> list[str]:
        """By column of the table: its role, or the way to read it, or "" for a plain predictor."""
        uses = {name: reading for reading in READINGS for name in getattr(self.roles, reading)}
        uses |= {name: role for role, name in self.roles.named.items()}
        return [uses.get(name, "") for name in self.source.frame.names]

    @property
    def _ignored(self) -> list[str]:
        return [name for name in self.roles.ignore if name not in self.blanked]

    @cached_property
    def _typed(self) -> tuple[pd.DataFrame, list[str]]:
        declared = Declared(self.roles.categorical, self.roles.numeric, self._ignored)
        table, notes = as_declared(self.source.frame, declared)
        if self.blanked:
            table = table.assign(**dict.fromkeys(self.blanked))
        return table, list(notes)

    @property
    def table(self) -> pd.DataFrame:
        return self._typed[0]

    @property
    def reading_notes(self) -> list[str]:
        return self._typed[1]

    @cached_property
    def _labelled(self) -> pd.DataFrame:
        if self.roles.target is None:
            raise InputError("Choose the target first: the column to predict.")
        return self.table.dropna(subset=[self.roles.target])

    @property
    def notes(self) -> list[str]:
        n_blank = len(self.table) - len(self._labelled)
        return self.reading_notes + unlabelled_notes(self.roles.target, len(self.table), n_blank)

    def _dataset(self, table: pd.DataFrame) -> Dataset:
        roles = replace(self.roles, categorical=(), numeric=(), ignore=())
        return read_rows(table, roles, self.source.options)

    @cached_property
    def whole(self) -> Dataset:
        return self._dataset(self._labelled)

    @cached_property
    def _held(self) -> Array:
        return Refitter.of(self.whole, self.source.options).held_out()

    @cached_property
    def _parts(self) -> tuple[pd.DataFrame, Any]:
        if self.source.other is not None:
            return self._labelled, self.source.other
        return self._labelled[~self._held], self._labelled[self._held]

    def compares_with(self, other: "Setup") -> bool:
        """Say whether another setup scores the same target on the same rows."""
        ours, theirs = ((x.roles.given, x.whole.task.name, x.source.other) for x in (self, other))
        if ours != theirs:
            return False
        return self.source.other is not None or np.array_equal(self._held, other._held)

    @property
    def train(self) -> pd.DataFrame:
        return self._parts[0]

    def fit(self) -> Model:
        # A quarter fewer rows must not change the task.
        task = "classification" if self.whole.task.target.classes else "regression"
        data = replace(self, roles=replace(self.roles, task=task))._dataset(self.train)
        return fit_model(data, self.source.options)

    def check_saved(self) -> Model:
        if not (saved := self.source.saved):
            raise InputError("No saved tree was named when this page was started.")
        outcomes = set(task_with(saved.target).parts)
        if (saved.target.name, outcomes) != (self.roles.target, set(self.roles.outcomes)):
            raise InputError(f"The saved tree has another target: {', '.join(saved.target.names)}.")
        return saved

    def named(self, with_folds: bool = False) -> dict[str, str]:
        """Return the columns that have a role beside the target, by keyword."""
        taken = roles_taken(with_folds)
        return {taken[role].keyword: x for role, x in self.roles.named.items() if role in taken}

    def labelled(self, model: Model, is_saved: bool) -> tuple[Labelled, Labelled]:
        """Return the training rows and the rows set aside, encoded for a model."""
        roles = Roles.of([self.roles.target], self.named(), with_folds=False)
        train, aside = (Labelled.of(model, table, roles) for table in self._parts)
        if is_saved and self.source.other is None:
            # A saved tree may know its rows only as a whole table, and with no column emptied.
            intact = replace(self, blanked=(), roles=replace(self.roles, ignore=self._ignored))
            whole, part = (
                Labelled.of(self.check_saved(), rows, roles).overlap
                for rows in (intact._labelled, intact._labelled[self._held])
            )
            aside.overlap = part if whole.error else whole
        return train, aside

    def rows(self, model: Model, with_folds: bool) -> Dataset:
        return read_rows(
            self.train, Roles.of([self.roles.target], self.named(with_folds), with_folds), model
        )

    def on_rows(
        self,
        function: str,
        *before: str,
        table: str = "train",
        with_folds: bool = False,
        **keywords: Any,
    ) -> str:
        """Write the source of a call that takes a table, its target and its columns' roles."""
        roles = self.named(with_folds)
        return call(function, *before, table, repr(self.roles.target), **roles, **keywords)

    def _unsettled(self, other: Frame) -> list[str]:
        """List the columns that another table must leave as text, for training to settle."""
        declared = *self.roles.categorical, *self.roles.numeric
        kinds = {x.name: x.kind for x in self.whole.schema.columns if x.name not in declared}
        texts = filter(None, (text_column(other, x) for x in other.may_hold_text()))
        return [
            text.name
            for text in texts
            if (kinds.get(text.name) == "number" and text.mark is None)
            or (kinds.get(text.name) in ("date", "datetime") and text.order is None)
        ]

    def script(self, steps: list[str]) -> str:
        """Write the script that reads the table, takes these steps and validates the result."""
        source, roles, target = self.source, self.roles, self.whole.task.target
        reading = _keywords(source.reading)
        roles = replace(roles, ignore=self._ignored)
        declared = {x: list(getattr(roles, x)) for x in READINGS if getattr(roles, x)}
        kind = "Classifier" if target.classes else "Survival" if target.follow_up else "Regressor"
        options = {name: getattr(source.options, name) for name in source.options.changed()}
        for name in ("class_weight", "costs"):  # as a kept file gives them back
            if isinstance(options.get(name), dict):
                options[name] = {key: float(amount) for key, amount in options[name].items()}
        if source.other is None:
            held = self.on_rows("prunus.hold_out", "model", table="table", with_folds=True)
            steps = [f"held = {held}", "train, aside = table[~held], table[held]", "", *steps]
        else:
            kinds = {x: names for x, names in declared.items() if x != "ignore"}
            if unsettled := self._unsettled(source.other):
                kinds["categorical"] = [*roles.categorical, *unsettled]
            other = _keywords(replace(source.reading, query=source.other_query))
            aside = call("prunus.read_table", source.other_code, **other, **kinds)
            steps = ["train = table", "", *steps, f"aside = {aside}"]
        emptying = [f"table[{name!r}] = None  # left out" for name in self.blanked]
        lines = [
            "import prunus",
            "",
            f"table = {call('prunus.read_table', source.code, **reading, **declared)}",
            *emptying,
            f"table = {call('table.dropna', subset=[roles.target])}",
            f"model = {call(f'prunus.PrunedTree{kind}', **options)}",
            *steps,
            f"print({self.on_rows('model.validate', table='aside')})",
        ]
        return "\n".join(lines) + "\n"

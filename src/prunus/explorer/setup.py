"""What is settled before any tree: the table, the use of each column, and the rows set aside.

Each step here is one that a public call takes, and `Setup.script` has those calls.
"""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd

from prunus.common.messages import InputError
from prunus.data.dataset import Dataset
from prunus.data.files.cells import Reading
from prunus.data.files.reading import as_declared
from prunus.data.frames import Frame
from prunus.data.roles import READINGS, Roles, unlabelled_notes
from prunus.data.rows import read_rows
from prunus.data.typing import Declared
from prunus.diagnostics.labelled import Labelled
from prunus.diagnostics.refitting import Refitter
from prunus.fit.pipeline import fit_model
from prunus.model.fitted import Model
from prunus.model.options import Options
from prunus.model.roles import roles_taken
from prunus.tasks import task_with


def call(function: str, *arguments: str, **keywords: Any) -> str:
    """Write a call as Python source. The `arguments` are code, and the keywords' values data."""
    return f"{function}({', '.join([*arguments, *(f'{k}={x!r}' for k, x in keywords.items())])})"


@dataclass(frozen=True, eq=False)
class Source:
    """The tables and the model that the page may read, all loaded before it is served."""

    frame: Frame
    code: str  # Python for the table: a file's name, or an expression
    reading: Reading = field(default_factory=Reading)
    other: Frame | None = None  # the rows to validate on, if they are a table of their own
    other_code: str = ""
    saved: Model | None = None
    saved_code: str = ""
    options: Options = field(default_factory=Options)


@dataclass(frozen=True, eq=False)
class Setup:
    source: Source
    roles: Roles  # by name

    @cached_property
    def _typed(self) -> tuple[pd.DataFrame, list[str]]:
        declared = Declared(self.roles.categorical, self.roles.numeric, self.roles.ignore)
        table, notes = as_declared(self.source.frame, declared)
        return table, list(notes)

    @property
    def table(self) -> pd.DataFrame:
        return self._typed[0]

    @property
    def reading_notes(self) -> list[str]:
        return self._typed[1]

    @cached_property
    def _labelled(self) -> pd.DataFrame:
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
    def _parts(self) -> tuple[pd.DataFrame, Any]:
        if self.source.other is not None:
            return self._labelled, self.source.other
        held = Refitter.of(self.whole, self.source.options).held_out()
        return self._labelled[~held], self._labelled[held]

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

    def labelled(self, model: Model) -> tuple[Labelled, Labelled]:
        """Return the training rows and the rows set aside, encoded for a model."""
        roles = Roles.of([self.roles.target], self.named(), with_folds=False)
        train, aside = (Labelled.of(model, table, roles) for table in self._parts)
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

    def script(self, steps: list[str]) -> str:
        """Write the script that reads the table, takes these steps and validates the result."""
        source, roles, target = self.source, self.roles, self.whole.task.target
        reading = {k: x for k, x in asdict(source.reading).items() if x != getattr(Reading(), k)}
        declared = {x: list(getattr(roles, x)) for x in READINGS if getattr(roles, x)}
        kind = "Classifier" if target.classes else "Survival" if target.follow_up else "Regressor"
        options = {name: getattr(source.options, name) for name in source.options.changed()}
        if source.other is None:
            held = self.on_rows("prunus.hold_out", "model", table="table", with_folds=True)
            steps = [f"held = {held}", "train, aside = table[~held], table[held]", "", *steps]
        else:
            kinds = {x: names for x, names in declared.items() if x != "ignore"}
            aside = call("prunus.read_table", source.other_code, **reading, **kinds)
            steps = ["train = table", "", *steps, f"aside = {aside}"]
        lines = [
            "import prunus",
            "",
            f"table = {call('prunus.read_table', source.code, **reading, **declared)}",
            f"table = {call('table.dropna', subset=[roles.target])}",
            f"model = {call(f'prunus.PrunedTree{kind}', **options)}",
            *steps,
            f"print({self.on_rows('model.validate', table='aside')})",
        ]
        return "\n".join(lines) + "\n"

"""Training data: encoded columns, the target, weights, and what folds must respect."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from prunus.common.arrays import Array
from prunus.data.frames import by_position
from prunus.model.roles import ROLES
from prunus.model.schema import Schema
from prunus.tasks.base import Task
from prunus.tasks.truth import Truth

Fold: TypeAlias = tuple[Array, Array]  # masks of the training and the validation rows


def describe_cross_validation(n_folds: int, manner: str) -> str:
    return f"{n_folds}-fold {manner}cross-validation" if n_folds else ""


@dataclass(frozen=True, eq=False)
class Dataset:
    schema: Schema
    task: Task
    matrix: Array
    y: Array  # the target, as the task encodes it
    weight: Array
    by_role: dict[str, Array] = field(default_factory=dict)  # such as the codes of the groups
    outcomes: Array | None = None  # what `y` was made of; see `prunus.tasks.truth`
    entities: dict[str, Array] = field(default_factory=dict)  # codes, by a name like `customer_id`
    sources: Array | None = None  # each row's position in the user's table, if that differs
    n_sources: int = 0  # the rows of that table
    name_source: Callable[[int], str] = by_position
    n_validation: int = 0  # the last rows of that table, if they are a validation table
    notes: tuple[str, ...] = ()  # what reading it left out or rewrote
    source: str = ""  # the name of the file, if it came from one
    why_task: str = ""  # why the target was taken for this task
    given_weight: Array | None = None  # if `weight` restrains outliers: as it was before
    # `prunus.fit.arranging` fills in the rest.
    units: Array | None = None  # rows of one group, entity or original share a code
    row_order: Array | None = None  # the rows with weight, in an order that their values decide
    column_order: Array | None = None  # likewise the columns to learn from

    def __len__(self) -> int:
        return len(self.y)

    @property
    def groups(self) -> Array | None:
        return self.by_role.get("groups")

    @property
    def order(self) -> Array | None:
        """Each row's rank in time if folds have to look forward, and otherwise None."""
        return self.by_role.get("order")

    def without_fold_roles(self) -> "Dataset":
        kept = {role: x for role, x in self.by_role.items() if not ROLES[role].shapes_folds}
        return replace(self, by_role=kept)

    @property
    def usable_columns(self) -> Array:
        if self.column_order is not None:
            return self.column_order
        return np.flatnonzero([not column.left_out for column in self.schema.columns])

    @property
    def truth(self) -> Truth:
        return Truth(self.y, self.weight, self.outcomes)

    @property
    def row_weight(self) -> Array:
        """Each row's own weight. For a rate, `weight` is this times the row's extent."""
        return self.truth.row_weight

    @property
    def as_given(self) -> "Dataset":
        """The dataset with any outliers back at their full weight."""
        if self.given_weight is None:
            return self
        return replace(self, weight=self.given_weight, given_weight=None)

    def restrained(self, factors: Array) -> "Dataset":
        """Return the dataset with its weights times these factors, and the given ones kept too."""
        steady = replace(self, weight=self.weight * factors, given_weight=self.weight)
        return replace(steady, task=self.task.rescaled(steady.truth))

    def with_row_weight(self, weight: Array) -> "Dataset":
        return replace(self, weight=weight * self.truth.extent)

    def rows_of(self, mask: Array) -> Array:
        """Return the positions of a mask's rows, in `row_order` if that is set."""
        if self.row_order is None:
            return np.flatnonzero(mask)
        return self.row_order[mask[self.row_order]]

    def sources_of(self, rows: Array | slice) -> Array:
        return (np.arange(len(self)) if self.sources is None else self.sources)[rows]

    def describe(self, folds: list[Fold]) -> str:
        """Describe these folds in words, such as "10-fold grouped cross-validation"."""
        divided = self.units is None or any(
            np.isin(self.units[held], self.units[train]).any() for train, held in folds[:1]
        )
        manner = "time-ordered " if self.order is not None else "" if divided else "grouped "
        if len(folds) == 1:
            return f"{folds[0][1].sum():,} {manner}held-out rows"
        return describe_cross_validation(len(folds), manner)

    def take(self, rows: Array) -> "Dataset":
        return replace(
            self,
            matrix=self.matrix[rows],
            y=self.y[rows],
            weight=self.weight[rows],
            given_weight=None if self.given_weight is None else self.given_weight[rows],
            outcomes=None if self.outcomes is None else self.outcomes[rows],
            by_role={role: values[rows] for role, values in self.by_role.items()},
            entities={name: codes[rows] for name, codes in self.entities.items()},
            sources=self.sources_of(rows),
            units=None if self.units is None else self.units[rows],
            row_order=None,
        )

"""What a model knows about its columns and its target."""

from typing import Literal, TypeAlias

import msgspec
import numpy as np

from prunus.arrays import Array
from prunus.messages import no_such

Label: TypeAlias = str | bool | int | float
Kind: TypeAlias = Literal["number", "date", "datetime", "category"]

UNSEEN = -1.0  # the code of a category that training never had, or too rarely to name it
RARE_ROWS = 5  # a level with fewer rows is never named
FEW_LEVELS = 12  # with more, a column has to show that its levels differ by more than luck
SECOND = 1_000_000  # dates are encoded as microseconds since 1970
DAY = 86_400 * SECOND


class Record(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Plain data that goes into the model file as it is."""


class Column(Record, frozen=True):
    name: str
    kind: Kind
    levels: tuple[Label, ...] = ()
    ordered: bool = False
    whole: bool = False
    has_blanks: bool = False
    utc: bool = False  # the values had a time zone
    left_out: bool = False
    spelling: str = ""  # in the training file: the decimal mark, or the order of a date's parts
    n_rare: int = 0  # levels with too few rows to be named; they travel together, as "other"
    rare_share: float = 0.0  # of the training rows

    @property
    def unordered(self) -> bool:
        """Whether it is split as sets of levels."""
        return self.kind == "category" and not self.ordered

    @property
    def has_many_levels(self) -> bool:
        return self.unordered and len(self.levels) + self.n_rare > FEW_LEVELS


class Schema(Record, frozen=True):
    columns: tuple[Column, ...]
    named: bool  # an array's columns have no names of their own, and are matched by position

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def position(self, column: str | int) -> int:
        """Find a column by name or by position."""
        if isinstance(column, int | np.integer) and 0 <= column < len(self.columns):
            return int(column)
        if str(column) not in self.names:
            raise no_such("column", column, self.names)
        return self.names.index(str(column))


class Target(Record, frozen=True):
    name: str
    classes: tuple[Label, ...] = ()  # empty for a number
    span: tuple[float, float] | None = None  # of a number: the means of its lowest and highest rows

    def labels(self) -> Array:
        is_text = any(isinstance(label, str) for label in self.classes)
        return np.array(self.classes, dtype=object if is_text else None)

    def code(self, label: object) -> int:
        known = [label_text(other) for other in self.classes]
        if label in self.classes:
            return self.classes.index(label)
        if label_text(label) not in known:
            raise no_such("class", label, self.classes)
        return known.index(label_text(label))


def label_text(label: object) -> str:
    """The text by which labels are matched and shown: 7, 7.0 and "7" are one label."""
    if isinstance(label, float | np.floating) and float(label).is_integer():
        return str(int(label))
    return str(label)

"""What happened to some rows, in the forms that losses and measures take.

`y` has one float a row: a class's code, or the number. A target of several columns is still one
`y`. For counts and survival it is a rate, whose exposure is part of the row's weight. For several
outputs it is a place in the task's table of their combinations.
"""

from typing import NamedTuple, Self

import numpy as np

from prunus.common.arrays import Array

EVENTS, EXPOSURE, TIME = range(3)  # the columns of `Truth.outcomes`


class Truth(NamedTuple):
    """The targets and weights of some rows."""

    y: Array
    weight: Array
    outcomes: Array | None = None  # what a rate was made of
    folds: Array | None = None  # rows of different folds were scored by different trees

    def take(self, rows: Array) -> "Truth":
        return Truth(*(None if part is None else part[rows] for part in self))  # type: ignore[arg-type]

    def column(self, place: int) -> Array:
        """Return one column of the outcomes."""
        assert self.outcomes is not None
        return self.outcomes[:, place]

    @property
    def extent(self) -> Array | float:
        """What each row's own weight is multiplied by: its exposure, or 1."""
        return 1.0 if self.outcomes is None else self.column(EXPOSURE)

    @property
    def row_weight(self) -> Array:
        """How much each row matters, whatever its exposure."""
        if self.outcomes is None:
            return self.weight
        return np.divide(self.weight, np.where(self.extent, self.extent, 1))


class ScoredRows(NamedTuple):
    """Rows to score, by their leaves. An entry may stand for several of one leaf and class."""

    leaves: Array
    y: Array
    weight: Array
    squared_weight: Array


class UnitSums(NamedTuple):
    """What a score and its interval need: weighted sums over each independent unit of rows."""

    weight: Array  # of all that is scored, be that rows or pairs of rows
    losses: Array
    offsets: Array  # of `y` from some centre
    squares: Array  # of those offsets

    @classmethod
    def of(cls, units: Array, weight: Array, losses: Array, offsets: Array, size: int = 0) -> Self:
        return cls(
            *(np.bincount(units, weight * x, size) for x in (1.0, losses, offsets, offsets**2))
        )

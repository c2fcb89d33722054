"""How the training rows were spread over a column, in bins too coarse to show any one row."""

from typing import Annotated, TypeAlias

import numpy as np
from msgspec import Meta

from prunus.common.arrays import Array
from prunus.model.schema import UNSEEN, Record

NEW, BLANK = -2, -1  # the places of the last two bins
_Shares: TypeAlias = tuple[Annotated[float, Meta(ge=0, le=1)], ...]


class Bins(Record, frozen=True):
    """A column's bins: one up to each edge or for each level, the rest, new levels, and blanks."""

    column: int
    edges: tuple[float, ...] = ()
    levels: tuple[int, ...] | None = None  # of a category: the codes of the commonest
    shares: _Shares = ()  # of the training rows
    weighted: _Shares = ()  # the same by weight, if the rows had weights

    @property
    def size(self) -> int:
        return len(self.levels or self.edges) + 3

    def places(self, cells: Array) -> Array:
        """Return each encoded cell's bin."""
        if self.levels is None:
            places = np.zeros(len(cells), np.int8)
            for edge in self.edges:  # for so few, quicker than a search
                places += cells > edge
        else:
            places = np.where(cells == UNSEEN, self.size + NEW, len(self.levels)).astype(np.int8)
            for place, level in enumerate(self.levels):
                places -= (cells == level) * np.int8(len(self.levels) - place)
        places[np.isnan(cells)] = self.size + BLANK
        return places

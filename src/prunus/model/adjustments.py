"""Adjustments: terms that hold for every row, on top of the start that its group gives it."""

import math
from typing import Annotated, Literal, TypeAlias

import numpy as np
from msgspec import Meta
from msgspec.structs import replace as amend

from prunus.common.arrays import Array
from prunus.model.schema import Record
from prunus.model.sizes import HeldOut

ScaleName: TypeAlias = Literal["units", "percent", "odds", "factors"]
_Index = Annotated[int, Meta(ge=0, lt=2**31)]
_Amount = Annotated[float, Meta(ge=0, le=1e150)]


class Step(Record, frozen=True, tag="step"):
    """A condition on one column: a value up to the threshold, or one of the levels.

    With neither, every value that is not blank meets it.
    """

    column: _Index
    threshold: float | None = None
    levels: tuple[_Index, ...] | None = None
    negated: bool = False  # the other values meet it instead, new levels included
    blank: bool = False  # whether a blank meets it

    def opposite(self) -> "Step":
        return amend(self, negated=not self.negated, blank=not self.blank)

    def values(self, cells: Array) -> Array:
        """Return a mask of the encoded cells that meet the condition."""
        if self.levels is None:
            is_in = cells <= (math.inf if self.threshold is None else self.threshold)
        else:
            is_in = np.isin(cells, self.levels)
        return np.where(np.isnan(cells), self.blank, is_in != self.negated)

    def shares(self, cells: Array) -> Array:
        """Return the share of the cells that meet the condition, as an array of one."""
        return np.array([self.values(cells).mean()])


class Slope(Record, frozen=True, tag="slope"):
    """A number's distance from `centre`, in units of `per`, and flat beyond `low` and `high`.

    With a negative `per`, that is the distance below the centre.
    """

    column: _Index
    low: float
    high: float
    centre: float
    per: float = 1.0

    def values(self, cells: Array) -> Array:
        """Return each cell's distance. A blank counts as the centre."""
        distances = (np.minimum(np.maximum(cells, self.low), self.high) - self.centre) / self.per
        return np.where(np.isnan(cells), 0.0, distances)

    def shares(self, cells: Array) -> Array:
        """Return the shares of the cells that are near and far below the centre, then above it."""
        far = self.values(cells) * (6 * self.per / (self.high - self.low))
        beyond = np.array([np.mean(x) for x in (far < 0, far < -1, far > 0, far > 1)])
        return beyond - [beyond[1], 0, beyond[3], 0]


Term: TypeAlias = Step | Slope


class Adjustment(Record, frozen=True):
    """A term with its amount: what it adds on the scale of units, and otherwise a factor."""

    term: Term
    amount: float
    spread: _Amount  # the standard deviation of what it adds, or of the log of its factor
    shares: tuple[Annotated[float, Meta(ge=0, le=1)], ...]  # its term's, in the training rows
    mean: float = 0.0  # of its term there, by weight

    @property
    def share(self) -> float:
        """The share of the training rows that it changes."""
        return min(round(sum(self.shares), 10), 1.0)


class Bands(Record, frozen=True):
    """The training rows in about a hundred bands, by their chance of the last of two classes."""

    edges: tuple[float, ...]  # rising chances between the bands; no training row is just on one
    weights: tuple[tuple[_Amount, _Amount], ...]  # by band and class, as the fit weighted them


class OwnFigures(Record, frozen=True):
    """How a size does on its training rows, which the statistics of its nodes cannot tell."""

    loss: _Amount  # by the fit's scoring
    score: float  # accuracy under the fit's own decisions, R², or the deviance explained
    bands: Bands | None = None


class Adjusted(Record, frozen=True):
    """One size of a tree with adjustments. Nodes go by the numbers that users see.

    A row's prediction is its leaf's start, with every adjustment applied, held within `limits`.
    """

    scale: ScaleName
    starts: dict[int, float]  # by node; an inner node's is for when it is pruned to a leaf
    adjustments: tuple[Adjustment, ...]  # the largest spread first
    limits: tuple[float, float] | None = None
    odds_of: Annotated[int, Meta(ge=0, le=1)] | None = None  # the class whose odds these are
    own: OwnFigures | None = None  # unknown once a branch has been cut off without rows
    held_out: HeldOut | None = None
    # How far new rows lie from their prediction: a node's spread times the quantiles at `LEVELS`.
    # In percent, that is a share of the prediction.
    spreads: dict[int, _Amount] | None = None
    quantiles: tuple[float, ...] | None = None
    baseline: tuple[_Amount, ...] | None = None  # of survival: the cumulative hazard on the grid

    @property
    def n_parts(self) -> int:
        """The number of its questions and adjustments."""
        return len(self.starts) // 2 + len(self.adjustments)

    @property
    def columns(self) -> set[int]:
        return {adjustment.term.column for adjustment in self.adjustments}

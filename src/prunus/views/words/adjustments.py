"""A tree's adjustments in words, the same in every view."""

import math
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Self

import pandas as pd

from prunus.common import formats
from prunus.common.arrays import Array
from prunus.common.messages import counted, unused_names
from prunus.model.adjustments import Adjusted, Adjustment, Slope
from prunus.model.fitted import Model
from prunus.predicting.adjusting import by_node, score_range
from prunus.tasks.scales import SCALES
from prunus.views.conditions import condition_of
from prunus.views.words import phrases, thresholds

_COLUMNS = ("column", "term", "amount", "effect", "per", "centre", "low", "high", "share", "spread")
_HEADINGS = {
    "units": "Then add each amount that applies to the group's start",
    "percent": "Then change the group's start by each percent that applies",
    "factors": "Then multiply the group's start by each factor that applies",
}


def size_words(model: Model) -> str:
    """Say how large a model is, as in "4 groups and 13 adjustments"."""
    groups = counted(model.n_leaves, "group")
    return (
        f"{groups} and {counted(len(model.adjustments), 'adjustment')}"
        if model.adjusted
        else groups
    )


def _in_full(number: float) -> str:
    """Write every digit of an amount. Unlike a threshold it is never a year, so it has commas."""
    return (
        f"{number:,}".removesuffix(".0") if 1000 <= abs(number) < 10_000 else formats.exact(number)
    )


def _signed(number: float) -> str:
    return f"{'-' if number < 0 else '+'}{_in_full(abs(number))}"


@dataclass(frozen=True, eq=False)
class AdjustmentWords:
    """The words for one size of a tree with adjustments. Starts and amounts have every digit."""

    model: Model
    adjusted: Adjusted

    @classmethod
    def of(cls, model: Model) -> Self:
        assert model.adjusted
        return cls(model, model.adjusted)

    @cached_property
    def starts(self) -> Array:
        """Each node's start, in the order of the chosen tree."""
        return by_node(self.model, self.adjusted.starts)

    def start(self, node: int) -> str:
        """Write the figure from which a node's rows start: "162,300", or "odds of 0.25"."""
        start = _in_full(float(self.starts[node]))
        return f"odds of {start}" if self.adjusted.scale == "odds" else start

    def effect(self, amount: float) -> str:
        """Write an amount with what it does: "+55", "-12.3%", or a factor with its sign."""
        if self.adjusted.scale == "percent":
            return f"{_signed(float(100 * (Decimal(repr(amount)) - 1)))}%"
        return _signed(amount) if self.adjusted.scale == "units" else f"×{formats.exact(amount)}"

    def _value(self, slope: Slope, value: float) -> str:
        return thresholds.threshold(self.model.schema.columns[slope.column], value)

    def name(self, adjustment: Adjustment) -> str:
        return self.model.schema.columns[adjustment.term.column].shown

    def slope(self, adjustment: Adjustment) -> tuple[str, str]:
        """Word a slope: "for each 100 of area above 1,500", and "flat under 600 and over 3,000"."""
        slope = adjustment.term
        assert isinstance(slope, Slope)
        per, centre, low, high = (
            self._value(slope, x) for x in (abs(slope.per), slope.centre, slope.low, slope.high)
        )
        side = "above" if slope.per > 0 else "below"
        return (
            f"for each {per} of {self.name(adjustment)} {side} {centre}",
            f"flat under {low} and over {high}",
        )

    def term(self, adjustment: Adjustment, most_levels: int | None = None) -> str:
        """Say to which rows an amount applies, and how often. Without `most_levels`, say it all.

        With it, lists of levels are cut short, and a star stands for `phrases.STAR_NOTE`.
        """
        if isinstance(adjustment.term, Slope):
            return "{} ({})".format(*self.slope(adjustment))
        condition = condition_of(self.model.schema, adjustment.term)
        words = (
            phrases.brief(condition, most_levels) if most_levels else phrases.complete(condition)
        )
        return f"if {words}"

    def heading(self) -> str:
        """Say what to do with the list."""
        scale = self.adjusted.scale
        if self.adjusted.odds_of is not None:
            event = self.model.target.shown_classes[self.adjusted.odds_of]
            return f"Then multiply the group's starting odds of {event} by each factor that applies"
        return _HEADINGS[scale]

    def notes(self) -> list[str]:
        """Return what else one must know to work a prediction out by hand."""
        adjusted, notes = self.adjusted, []
        slopes = [x.term for x in adjusted.adjustments if isinstance(x.term, Slope)]
        if slopes:
            reverse = "take its amount off" if adjusted.scale == "units" else "divide by its factor"
            has_two_sides = any(x.low < x.centre < x.high for x in slopes)
            both = (
                f'Where a row is below a slope\'s "above", {reverse} instead. '
                if has_two_sides
                else ""
            )
            notes.append(f"{both}Parts of a unit count too, and a blank gets no slope.")
        if adjusted.scale == "percent" and adjusted.adjustments:
            notes.append("Percents compound: +10% twice is ×1.1 × 1.1.")
        if adjusted.scale == "odds":
            notes.append("The chance is odds / (1 + odds).")
        if adjusted.limits:
            low, high = adjusted.limits
            lowest, highest = SCALES[adjusted.scale].means(score_range(self.model))
            bounds = [f"under {_in_full(low)}"] if lowest < low else []
            bounds += [f"over {_in_full(high)}"] if highest > high else []
            notes += [f"The result never goes {' or '.join(bounds)}."] if bounds else []
        return notes

    def lines(self, most_levels: int | None = None) -> list[str]:
        """Return the list as lines of text, with its heading and notes."""
        adjustments = self.adjusted.adjustments
        effects = [self.effect(x.amount) for x in adjustments]
        width = max(map(len, effects), default=0)
        listed = [
            f"  {effect:>{width}}  {self.term(x, most_levels or phrases.ALL)}"
            for effect, x in zip(effects, adjustments, strict=True)
        ]
        return [f"{self.heading()}:", *listed, *self.notes()] if listed else self.notes()

    def column_names(self) -> list[str]:
        """Return a distinct name for the start, and for each adjustment."""
        return unused_names(["start", *map(self.term, self.adjusted.adjustments)])

    def _row(self, adjustment: Adjustment, name: str) -> tuple[object, ...]:
        term, amount = adjustment.term, adjustment.amount
        ends = (
            (term.per, term.centre, term.low, term.high)
            if isinstance(term, Slope)
            else [math.nan] * 4
        )
        column = self.model.schema.names[term.column]
        return column, name, amount, self.effect(amount), *ends, adjustment.share, adjustment.spread


def adjustments_table(model: Model) -> pd.DataFrame:
    """Return a table with a row for each adjustment; a plain tree's is empty."""
    rows = []
    if model.adjusted:
        words = AdjustmentWords.of(model)
        rows = list(map(words._row, model.adjustments, words.column_names()[1:]))
    numbers = dict.fromkeys(set(_COLUMNS) - {"column", "term", "effect"}, float)
    return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(numbers)

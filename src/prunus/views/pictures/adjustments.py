"""The list of adjustments in the tree's picture, with a bar for what each one can do."""

import math
from dataclasses import dataclass

import numpy as np

from prunus.model.adjustments import Adjustment, Slope
from prunus.tasks.scales import SCALES
from prunus.views.pictures.palette import BLUE, FAINT, INK, ORANGE, SOFT, TRACK
from prunus.views.pictures.scene import FONT_SIZE, Box, Shape, Text, text_width, wrapped
from prunus.views.pictures.style import LINE
from prunus.views.words import phrases
from prunus.views.words.adjustments import AdjustmentWords

_GAP, _PAD, _SMALL, _HEADING = 14.0, 4.0, 10.0, 11.0
_SLOPE_ROOM, _LIMITS_ROOM, _STEP_ROOM, _AXIS = 330.0, 220.0, 470.0, 150.0
_LONGEST_AXIS, _BAR_HEIGHT, _THINNEST = 330.0, 10.0, 0.8
_LOWERS, _RAISES = "← Lowers", "Raises →"
LONGEST_LIST, _LEVELS_IF_CUT = 6_000, 20  # characters of a list, and the levels of a longer one
CUT_NOTE = "A list that is too long to draw is cut short; the rules have every level."


@dataclass(frozen=True)
class _End:
    """One end of a bar: what an adjustment can add to a row's score, and that in words."""

    score: float
    words: str


@dataclass(frozen=True)
class _Entry:
    effect: str
    lines: list[str]
    limits: list[str]  # of a slope
    ends: list[_End]
    is_cut: bool = False

    @property
    def height(self) -> float:
        return max(len(self.lines), len(self.limits)) * LINE + 2 * _PAD


@dataclass(frozen=True)
class _Axis:
    unit: float  # the length of a score of 1
    zero: float  # from the table's left, as is the end
    end: float


def _roughly(words: AdjustmentWords, score: float) -> str:
    """Write an effect in a few digits, which for a factor still tell it from 0 and from 1."""
    scale = SCALES[words.adjusted.scale]
    amount = float(scale.amounts(np.array(score)))
    size = min(amount, abs(amount - 1)) if scale.multiplies else abs(amount) / 10
    return words.effect(round(amount, 1 - math.floor(math.log10(size or 1))))


def _entry(words: AdjustmentWords, adjustment: Adjustment) -> _Entry:
    term, effect = adjustment.term, words.effect(adjustment.amount)
    score = float(SCALES[words.adjusted.scale].scores(np.array(adjustment.amount)))
    if not isinstance(term, Slope):
        text = words.term(adjustment, phrases.ALL)
        if is_cut := len(text) > LONGEST_LIST:
            text = words.term(adjustment, _LEVELS_IF_CUT)
        return _Entry(effect, wrapped(text, _STEP_ROOM), [], [_End(score, effect)], is_cut)
    text, limits = words.slope(adjustment)
    scores = (score * term.values(np.array([term.low, term.high]))).tolist()
    farthest = {min(*scores, 0.0), max(*scores, 0.0)} - {0.0}
    ends = [_End(x, _roughly(words, x)) for x in sorted(farthest)]
    return _Entry(effect, wrapped(text, _SLOPE_ROOM), wrapped(limits, _LIMITS_ROOM, _SMALL), ends)


def _widest(texts: list[str], size: float = FONT_SIZE, bold: bool = False) -> float:
    return max((text_width(text, size, bold) for text in texts), default=0.0)


class Listing:
    """A model's adjustments as a table, whose size is known before it is placed.

    Its bars share one axis of scores, which for factors and percents is a log axis.
    """

    def __init__(self, words: AdjustmentWords, headings: bool, filled: bool) -> None:
        self.words, self.headings = words, headings
        self.colours = (ORANGE, BLUE) if filled else (FAINT, SOFT)
        self.entries = entries = [_entry(words, x) for x in words.adjusted.adjustments]
        self.is_cut = any(x.is_cut for x in entries)
        self.conditions = [x.lines[-1] for x in entries]

        # The columns' edges, from the table's left.
        self.effects_end = _widest([x.effect for x in entries], bold=True)
        self.terms = self.effects_end + 8
        slopes = [line for x in entries if x.limits for line in x.lines]
        self.limits = self.terms + _widest(slopes) + _GAP
        words_end = max(
            self.terms + _widest([line for x in entries for line in x.lines]),
            self.limits + _widest([line for x in entries for line in x.limits], _SMALL),
        )
        self.bars = words_end + _GAP
        self.width = self._axis(_AXIS).end if entries else 0.0
        self.height = sum(x.height for x in entries) + (LINE + 4 if headings and entries else 0)

    def _axis(self, length: float) -> _Axis:
        """Return an axis of this length, with room on each side for its labels and heading."""
        ends = [end for x in self.entries for end in x.ends]
        scores = [0.0, *(end.score for end in ends)]
        unit = length / (max(scores) - min(scores) or 1.0)
        rooms = dict.fromkeys((False, True), text_width(_LOWERS, _HEADING, bold=True) + 6)
        for end in ends:
            reach = abs(end.score) * unit + 5 + text_width(end.words, _SMALL)
            rooms[end.score < 0] = max(rooms[end.score < 0], reach)
        return _Axis(unit, self.bars + rooms[True], self.bars + sum(rooms.values()))

    def _bar(self, end: _End, unit: float, zero: float, y: float) -> list[Shape]:
        length, top = max(abs(end.score) * unit, _THINNEST), y - _BAR_HEIGHT / 2
        if end.score < 0:
            label = Text(zero - length - 4, y, end.words, SOFT, _SMALL, anchor="end")
            return [Box(zero - length, top, length, _BAR_HEIGHT, self.colours[0]), label]
        label = Text(zero + length + 4, y, end.words, SOFT, _SMALL)
        return [Box(zero, top, length, _BAR_HEIGHT, self.colours[1]), label]

    def shapes(self, left: float, top: float, room: float) -> list[Shape]:
        """Draw the table. Its bars stretch, if the room is wider than it needs."""
        if not self.entries:
            return []
        axis = self._axis(min(_AXIS + room - self.width, _LONGEST_AXIS))
        shapes: list[Shape] = []
        zero, bottom = left + axis.zero, top + self.height
        if self.headings:
            shapes += [
                Text(zero - 6, top + 6, _LOWERS, SOFT, _HEADING, bold=True, anchor="end"),
                Text(zero + 6, top + 6, _RAISES, SOFT, _HEADING, bold=True),
            ]
        y = bottom - sum(x.height for x in self.entries)
        for entry in self.entries:
            first = y + _PAD + LINE / 2
            shapes.append(Box(left, y - 0.5, axis.end, 1, TRACK))
            shapes.append(
                Text(left + self.effects_end, first, entry.effect, bold=True, anchor="end")
            )
            for row, line in enumerate(entry.lines):
                shapes.append(Text(left + self.terms, first + row * LINE, line))
            for row, line in enumerate(entry.limits):
                shapes.append(Text(left + self.limits, first + row * LINE, line, SOFT, _SMALL))
            for end in entry.ends:
                shapes += self._bar(end, axis.unit, zero, first)
            y += entry.height
        shapes.append(Box(left, bottom - 0.5, axis.end, 1, TRACK))
        return [*shapes, Box(zero - 0.5, top, 1, self.height, INK)]

    def footnotes(self) -> list[str]:
        if not self.entries:
            return []
        axis = ", on a log scale" if SCALES[self.words.adjusted.scale].multiplies else ""
        note = f"An adjustment's bar runs from its lowest effect to its highest{axis}."
        return [note, CUT_NOTE] if self.is_cut else [note]

"""The leaves of one output side by side on one axis: as bars, boxes, stacks or curves."""

from functools import cached_property

import numpy as np

from prunus.common import formats
from prunus.common.arrays import Array
from prunus.model.tree import LEVELS
from prunus.tasks.life_tables import LifeTables
from prunus.views.pictures.captions import Key
from prunus.views.pictures.leaves import Leaves, curve_points, short
from prunus.views.pictures.palette import BLUE, BRANCH, FAINT, INK, PALE, PAPER, SOFT, ink_on
from prunus.views.pictures.scene import Area, Box, Curve, Shape, Text, round_ticks, text_width
from prunus.views.pictures.style import SMALL

DASHED = (4.0, 3.0)
_WIDEST_BAR = 34.0
_BOX_LEVELS = [LEVELS.index(level) for level in (0.05, 0.25, 0.75, 0.95)]


class Panel:
    """Bars of a chance or a rate, each with its range. The other kinds extend it."""

    footroom = 8.0

    def __init__(self, leaves: Leaves, ends: list[int], height: float) -> None:
        self.leaves, self.ends, self.height = leaves, ends, height
        self.wording, self.figures = leaves.wording, leaves.wording.figures
        self.tree, self.bottom = self.figures.tree, 0.0

    def heading(self) -> str:
        return self.leaves.heading()

    def reach(self, leaf: int) -> list[float]:
        """Return the values that the axis must hold for a leaf."""
        return [0.0, self.figures.ranges[1][leaf]]

    def levels(self) -> list[tuple[float, Key]]:
        """Return the lines that cross the panel."""
        overall, cut_off = self.figures.estimates[0], self.leaves.cut_off
        lines = [(overall, Key(f"all rows: {self.wording.figure(overall)}", SOFT, 16, DASHED))]
        if cut_off is not None:
            lines.append((cut_off, Key(self.leaves.cut_off_words(), INK, 16, ())))
        return lines

    @cached_property
    def ticks(self) -> list[float]:
        values = [value for value, _ in self.levels()]
        for end in self.ends:
            values += self.figures.span(end) if self.tree.is_split[end] else self.reach(end)
        return round_ticks(min(values), max(values), 4 if self.height > 80 else 2)

    def tick_words(self, tick: float) -> str:
        if self.leaves.palette:
            return f"{100 * tick:g}%"
        return f"{tick:,.0f}" if 1000 <= abs(tick) < 1e10 and tick % 1 == 0 else f"{tick:.10g}"

    def y(self, value: float) -> float:
        low, high = self.ticks[0], self.ticks[-1]
        return self.bottom - self.height * float(np.clip((value - low) / (high - low), 0, 1))

    def _block(self, x: float, width: float, ends: tuple[float, float], colour: str) -> Box:
        low, high = map(self.y, sorted(ends))
        return Box(x - width / 2, min(high, low - 0.8), width, max(low - high, 0.8), colour)

    def _whisker(self, x: float, low: float, high: float, colour: str = INK) -> Curve:
        low, high = self.y(low), self.y(high)
        caps = [(x - 3, low), (x + 3, low), (x, low), (x, high), (x - 3, high), (x + 3, high)]
        return Curve(caps, colour, 1.0)

    def leaf(self, leaf: int, x: float, width: float) -> list[Shape]:
        ((_, estimate, colour),) = self.leaves.segments(leaf, 0.0)
        low, high = (ends[leaf] for ends in self.figures.ranges)
        return [self._block(x, width, (0, estimate), colour), self._whisker(x, low, high)]

    def marks(self, end: int, x: float, room: float) -> list[Shape]:
        width = min(0.6 * room, _WIDEST_BAR)
        if self.tree.is_split[end]:
            return [self._block(x, width, self.figures.span(end), BRANCH)]
        return self.leaf(end, x, width)

    def key(self) -> list[Key]:
        colours = [Key(words, colour) for colour, words in self.leaves.legend()]
        return colours + [key for _, key in self.levels()]

    def note(self) -> str:
        return "A whisker is the estimate's 95% range."


class Boxes(Panel):
    """The spread of a number in each leaf, around its estimate."""

    def heading(self) -> str:
        return short(self.wording.quantity)

    @property
    def _has_quantiles(self) -> bool:
        return self.tree.quantiles is not None and not self.figures.are_averages

    def _spread(self, leaf: int) -> Array:
        limits = self.figures.task.target.row_limits
        if self._has_quantiles:
            assert self.tree.quantiles is not None
            ends = self.figures.estimates[leaf] + self.tree.quantiles[leaf, _BOX_LEVELS]
        else:
            steps = np.sqrt(self.tree.variance[leaf, 0]) * np.array([-1, -1, 1, 1])
            ends = self.figures.observed[leaf] + steps
        return np.asarray(np.clip(ends, *limits))

    def reach(self, leaf: int) -> list[float]:
        return [self.figures.estimates[leaf], *self._spread(leaf)]

    def leaf(self, leaf: int, x: float, width: float) -> list[Shape]:
        lowest, low, high, highest = self._spread(leaf)
        y = self.y(self.figures.estimates[leaf])
        whisker: list[Shape] = [self._whisker(x, lowest, highest, SOFT)]
        mean = Box(x - width / 2 - 2, y - 1.2, width + 4, 2.4, BLUE if self.leaves.filled else INK)
        return [*whisker[: self._has_quantiles], self._block(x, width, (low, high), PALE), mean]

    def note(self) -> str:
        note = "A box reaches one standard deviation either side of its rows' mean."
        if self._has_quantiles:
            note = "A box should hold half of a group's new rows, and its whiskers nine in ten."
        if self.figures.are_medians:
            note += " The predictions and their lines are medians; what was observed is a mean."
        return note


class Shares(Panel):
    """A panel whose axis runs from 0% to 100%."""

    @cached_property
    def ticks(self) -> list[float]:
        return [0.0, 0.5, 1.0]

    def tick_words(self, tick: float) -> str:
        return formats.percent(tick)

    def levels(self) -> list[tuple[float, Key]]:
        return []


class Stacks(Shares):
    """The chance of each of many classes, in one order. A part is named where it has room."""

    def heading(self) -> str:
        return f"Chance of each {short(self.wording.target)}"

    def marks(self, end: int, x: float, room: float) -> list[Shape]:
        shapes: list[Shape] = []
        width = min(room - 8, 2.4 * _WIDEST_BAR)
        for low, high, code in self.leaves.stack(self.tree.value[end]):
            colour, name = self.leaves.palette[code], self.leaves.answers[code]
            top, height = self.y(high), self.y(low) - self.y(high)
            shapes.append(Box(x - width / 2, top, width, height, colour, 0, PAPER))
            if height > SMALL + 2 and text_width(name, SMALL) < width - 2:
                shapes.append(
                    Text(x, top + height / 2, name, ink_on(colour), SMALL, anchor="middle")
                )
        return shapes

    def note(self) -> str:
        return ""


class Curves(Shares):
    """Each group's observed survival, over that of all rows."""

    footroom = 17.0  # for the time's ends

    def heading(self) -> str:
        return "Share without the event"

    def marks(self, end: int, x: float, room: float) -> list[Shape]:
        left, width = x - room / 2 + 5, room - 10
        axis = Curve([(left, self.y(1)), (left, self.y(0)), (left + width, self.y(0))], FAINT, 0.8)
        shapes: list[Shape] = [axis]
        if tables := LifeTables.of_tree(self.tree, [end]):
            across = left + width * self.tree.survival[end][0] / (tables.times[-1] or 1.0)
            low, high = (list(zip(across, map(self.y, x[0]), strict=False)) for x in tables.bands())
            shapes.append(Area(low + high[::-1], self._colour, 0.15))
        for node, colour, thickness in ((0, FAINT, 1.0), (end, self._colour, 2.0)):
            corners = curve_points(self.wording, node, observed=True)
            points = [(left + across * width, self.y(up)) for across, up in corners]
            shapes.append(Curve(points, colour, thickness))
        last, y = formats.significant(self.tree.survival[0][0, -1]), self.bottom + 8
        if text_width(f"0 {last}", SMALL) < width:
            shapes.append(Text(left, y, "0", SOFT, SMALL))
            shapes.append(Text(left + width, y, last, SOFT, SMALL, anchor="end"))
        return shapes

    @property
    def _colour(self) -> str:
        return BLUE if self.leaves.filled else INK

    def key(self) -> list[Key]:
        return [Key("observed in the group", self._colour, 16, ()), Key("all rows", FAINT, 16, ())]

    def note(self) -> str:
        time, end = short(self.figures.task.target.shown()), self.tree.survival[0][0, -1]
        band = "" if self.tree.life_table is None else " Its band is a pointwise 95% range."
        return f"Along each curve, {time} runs from 0 to {formats.significant(end)}.{band}"


def panel_of(leaves: Leaves, ends: list[int], height: float) -> Panel:
    tree, kind = leaves.wording.tree, Panel
    if tree.survival is not None:
        kind = Curves
    elif not leaves.has_one_bar:
        kind = Stacks
    elif tree.variance is not None and tree.events is None:
        kind = Boxes
    return kind(leaves, ends, height)

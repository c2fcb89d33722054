"""How each kind of target is drawn: the colours and bars of its leaves."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prunus.common.arrays import Array
from prunus.common.formats import exact, shortened
from prunus.model.fitted import Model
from prunus.predicting.adjusting import by_node
from prunus.tasks import curves
from prunus.views.pictures.palette import BLUE, CLASSES, FAINT, ORANGE, greys
from prunus.views.pictures.scene import round_ticks
from prunus.views.words.targets.base import Wording
from prunus.views.words.targets.classes import ClassWording

_CURVE_STEPS = 60  # finer ones could not be seen
_LONGEST = 28  # characters of a class or of the target's name

Segment = tuple[float, float, str]  # a bar's part: from, to, and its colour


def short(words: str, others: Iterable[str] = ()) -> str:
    return shortened(words, others, _LONGEST)


def start_range(model: Model, node: int) -> str:
    """Write a group's start with every digit, or the range of a folded branch's starts."""
    assert model.adjusted
    below = model.tree.subtree(node)
    starts = by_node(model, model.adjusted.starts)[below][~model.tree.is_split[below]].tolist()
    return " to ".join(map(exact, sorted({min(starts), max(starts)})))


@dataclass(frozen=True, eq=False)
class Leaves:
    """The way to draw leaves that each predict a number: as one bar."""

    wording: Wording
    filled: bool = True
    has_one_bar = True  # so the figure for all rows can be marked on it

    @cached_property
    def palette(self) -> list[str]:
        """A colour for each possible decision; none if the decisions are numbers."""
        return []

    @cached_property
    def answers(self) -> list[str]:
        """The name of each possible decision, short enough to draw."""
        return []

    @property
    def has_answers(self) -> bool:
        """Whether a leaf gives all its rows one class. With adjustments, they may differ."""
        return bool(self.palette) and not self.wording.figures.are_averages

    @property
    def cut_off(self) -> float | None:
        return self.wording.task.answers.cut_off

    def cut_off_words(self) -> str:
        return f"cut-off: {100 * (self.cut_off or 0):.3g}%"

    def stack(self, shares: Array) -> list[tuple[float, float, int]]:
        """Return where each class's part of a bar starts and ends, with its code."""
        stops = np.cumsum([0, *shares]).tolist()
        return [(stops[x], stops[x + 1], x) for x in np.flatnonzero(shares > 0.002).tolist()]

    def legend(self) -> list[tuple[str, str]]:
        """Return the legend's colours and words."""
        return []

    def heading(self) -> str:
        lead = "Average" if self.wording.figures.are_averages else "Predicted"
        return f"{lead} {short(self.wording.quantity)}"

    def scale(self, nodes: list[int]) -> tuple[float, float, float]:
        """Return the bars' lowest value, the value that they start from, and their highest."""
        values = self.wording.figures.estimates[[0, *nodes]]
        low, high = float(values.min()), float(values.max())
        if 0 < high - low < 0.1 * min(abs(low), abs(high)):  # from zero, all bars would look alike
            return low, float(values[0]), high
        return min(low, 0.0), 0.0, max(high, 0.0) if low or high else 1.0

    def segments(self, node: int, origin: float) -> list[Segment]:
        low, high = sorted((origin, self.wording.figures.estimates[node]))
        return [(low, high, BLUE if self.filled else FAINT)]


class ClassLeaves(Leaves):
    """The way to draw leaves of classes: a bar for the event's chance, or else a bar in parts."""

    wording: ClassWording

    @property
    def has_one_bar(self) -> bool:  # type: ignore[override]
        return self.wording.event is not None

    @cached_property
    def palette(self) -> list[str]:
        """A colour for each class. Colours may repeat, as a decision is always written out too."""
        codes = range(self.wording.task.target.width)
        if len(codes) == 2:  # a whisker must show on either grey
            of_event, of_other = (ORANGE, BLUE) if self.filled else greys(2, 125, 210)
            return [of_event if code == self.wording.event else of_other for code in codes]
        colours = CLASSES if self.filled else greys(min(len(codes), len(CLASSES)))
        return [colours[code % len(colours)] for code in codes]

    @cached_property
    def answers(self) -> list[str]:
        labels = list(map(self.wording.label, range(self.wording.task.target.width)))
        return [short(label, labels) for label in labels]

    def legend(self) -> list[tuple[str, str]]:
        lead = "predicts " if len(self.palette) == 2 else ""
        keys = [(x, lead + name) for x, name in zip(self.palette, self.answers, strict=True)]
        return keys if self.has_answers and len(keys) <= len(CLASSES) else []

    def heading(self) -> str:
        event = self.wording.event
        lead = "Average chance" if self.wording.figures.are_averages else "Chance"
        return f"{lead} of {'that answer' if event is None else self.answers[event]}"

    def scale(self, nodes: list[int]) -> tuple[float, float, float]:
        """Return the bars' scale, which is shorter for small chances, to tell them apart."""
        highest = self.wording.figures.estimates[nodes].max() if self.has_one_bar else 1.0
        return 0.0, 0.0, round_ticks(0, max(highest, self.cut_off or 0), 10)[-1]

    def segments(self, node: int, origin: float) -> list[Segment]:
        if not self.has_answers:
            return super().segments(node, origin)
        first, chances = self.wording.figures.decisions[node], self.wording.tree.value[node]
        if self.has_one_bar:
            return [(origin, self.wording.figures.estimates[node], self.palette[first])]
        codes = [first, *(code for code in np.argsort(-chances)[:12] if code != first)]
        stops = np.cumsum([0, *chances[codes]])
        return [(stops[i], stops[i + 1], self.palette[code]) for i, code in enumerate(codes)]


def curve_points(words: Wording, node: int, observed: bool) -> list[tuple[float, float]]:
    """Return a survival curve in a square of side 1, as far as the node's rows were followed."""
    tree = words.tree
    longest, reach = tree.survival[0][0, -1], tree.survival[node if observed else 0][0, -1]
    across = np.arange(math.ceil(_CURVE_STEPS * reach / longest) + 1) / _CURVE_STEPS
    (up,) = curves.of_nodes(tree, np.array([node]), across * longest, observed)
    return list(zip(across.tolist(), up.tolist(), strict=True))


def leaves_of(wording: Wording, filled: bool = True) -> Leaves:
    """Return the way to draw a tree's leaves; of several outputs, the first one's."""
    wording = wording.outputs[0]
    return (ClassLeaves if isinstance(wording, ClassWording) else Leaves)(wording, filled)

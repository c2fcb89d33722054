"""The row of leaves under a tree that grows downwards: their numbers, panels and figures."""

from collections.abc import Iterator
from typing import NamedTuple

from prunus.common import formats
from prunus.common.messages import counted
from prunus.views.conditions import n_leaves_below
from prunus.views.pictures.captions import Captions, Key
from prunus.views.pictures.down_layout import (
    BADGE,
    BRANCH_SIZE,
    CLEAR,
    SMALL_LINE,
    Place,
    badge_half,
)
from prunus.views.pictures.leaves import leaves_of, short, start_range
from prunus.views.pictures.palette import FAINT, INK, PAPER, SOFT, TRACK
from prunus.views.pictures.panels import Panel, panel_of
from prunus.views.pictures.scene import Box, Curve, Shape, Text, text_width, unbroken_width, wrapped
from prunus.views.pictures.style import MARGIN, SMALL

GUTTER = 78.0  # for the axis and the headings
_MOST_PANELS = 3
_PANEL, _ONE_OF_SEVERAL, _ROW_GAP = 104.0, 56.0, 2.0
_WIDEST_CELL = 110.0


class _Row(NamedTuple):
    heading: str
    cells: list[str]
    colour: str = INK
    bold: bool = False


class LeafRow:
    def __init__(self, captions: Captions) -> None:
        self.captions, self.tree, self.style = captions, captions.tree, captions.style
        outputs = captions.wording.outputs
        height = _ONE_OF_SEVERAL if outputs[1:] else _PANEL
        self.panels = [
            panel_of(leaves_of(output, not self.style.grey), captions.ends, height)
            for output in outputs[:_MOST_PANELS]
        ]
        self.tables = [[x for x in self._figures(panel) if any(x.cells)] for panel in self.panels]
        self.tables[-1] += self._counts()

    def _figures(self, panel: Panel) -> Iterator[_Row]:
        words, ends, is_split = panel.wording, self.captions.ends, self.tree.is_split
        leaves, model = panel.leaves, self.captions.model
        if model.adjusted:
            heading = "Starting odds" if model.adjusted.scale == "odds" else "Start"
            yield _Row(heading, [start_range(model, end) for end in ends], bold=True)
        if leaves.has_answers:
            decisions = words.figures.decisions
            answers = ["" if is_split[end] else leaves.answers[decisions[end]] for end in ends]
            name = short(words.target)  # "Chance of Yes" alone does not say of what
            yield _Row("Answer" if panel.heading().endswith(name) else name, answers, bold=True)
        heading = "Chance" if leaves.palette else "Predicted"
        if leaves.has_answers and leaves.has_one_bar:  # not the chance of the answer above it
            heading = leaves.heading()
        heading = "Hazard" if model.target.follow_up else "Average" if model.adjusted else heading
        is_told = [leaves.has_one_bar or not is_split[end] for end in ends]
        estimates = [words.span_words(x) if y else "" for x, y in zip(ends, is_told, strict=True)]
        yield _Row(heading, estimates, bold=not (leaves.has_answers or model.adjusted))
        seen = [words.figure(words.figures.observed[x]) for x in ends]
        seen = [figure if told else "" for figure, told in zip(seen, is_told, strict=True)]
        if seen != estimates and not model.target.follow_up:
            yield _Row("Observed", seen, SOFT)
        details = [words.details(end) for end in ends]
        for heading in details[0]:
            yield _Row(heading, [each[heading] for each in details], SOFT)

    def _counts(self) -> Iterator[_Row]:
        captions, n_rows = self.captions, self.tree.n_rows[self.captions.ends]
        shares = [formats.percent(share) for share in n_rows / self.tree.n_rows[0]]
        yield _Row("Rows", [f"{x:,}" for x in n_rows] if self.style.counts else shares, SOFT)
        if impurities := captions.impurities:
            if impurities.counts(0):
                heading = "Counts" if captions.model.target.classes else "Weight"
                yield _Row(heading, list(map(impurities.counts, captions.ends)), SOFT)
            yield _Row(
                impurities.name.capitalize(), list(map(impurities.figure, captions.ends)), SOFT
            )
        if captions.is_folded:
            below = (n_leaves_below(captions.model, end) for end in captions.ends)
            yield _Row("Folded", [f"{x:,} groups" if x > 1 else "" for x in below], SOFT)

    def least_slots(self) -> list[float]:
        """Return the width at which each end's figures keep their words whole."""
        rows = [row for table in self.tables for row in table]
        widths = (
            max(unbroken_width(row.cells[place], BRANCH_SIZE, row.bold) for row in rows)
            for place in range(len(self.captions.ends))
        )
        return [min(width, _WIDEST_CELL) + 2 * CLEAR + 1 for width in widths]

    def _lines(self, row: _Row, slots: list[float]) -> list[list[str]]:
        """Return the lines of a row's heading, and then those of each cell."""
        cells = zip(row.cells, slots, strict=True)
        heading = wrapped(row.heading, GUTTER - 6, SMALL) if self.style.headings else []
        return [
            heading,
            *(wrapped(x, room - 2 * CLEAR, BRANCH_SIZE, row.bold) for x, room in cells),
        ]

    def _heading(self, panel: Panel) -> list[str]:
        return wrapped(panel.heading(), GUTTER - 2, SMALL, bold=True) if self.style.headings else []

    def _room_above(self, panel: Panel) -> float:
        return 10 + SMALL_LINE * len(self._heading(panel))

    @property
    def headroom(self) -> float:
        """How far the first panel's heading rises above the row."""
        return max(self._room_above(self.panels[0]) - 2 * BADGE - 6, 0.0)

    def height(self, slots: list[float]) -> float:
        lines = [max(map(len, self._lines(row, slots))) for table in self.tables for row in table]
        panels = sum(panel.height + panel.footroom for panel in self.panels)
        between = sum(map(self._room_above, self.panels[1:]))
        return 2 * BADGE + 6 + panels + between + SMALL_LINE * sum(lines) + _ROW_GAP * len(lines)

    def badge(self, node: int, x: float, y: float) -> list[Shape]:
        """Return a node's number, if numbers are shown, around this point."""
        if not (number := self.captions.number(node)):
            return []
        half, outline = badge_half(number), INK if node in self.captions.path else FAINT
        return [
            Box(
                x - half, y - BADGE, 2 * half, 2 * BADGE, PAPER, BADGE * self.style.rounded, outline
            ),
            Text(x, y, number, SOFT, SMALL, anchor="middle"),
        ]

    def _panel(self, panel: Panel, places: list[Place], top: float) -> Iterator[Shape]:
        left, right, panel.bottom = places[0].left, places[-1].right, top + panel.height
        for row, line in enumerate(reversed(self._heading(panel))):
            yield Text(left - 2, top - 14 - row * SMALL_LINE, line, INK, SMALL, True, "end")
        for tick in panel.ticks:
            y, words = panel.y(tick), panel.tick_words(tick)
            size = SMALL * min((GUTTER + MARGIN - 8) / text_width(words, SMALL), 1)
            yield Box(left, y - 0.5, right - left, 1, TRACK)
            yield Text(left - 6, y, words, SOFT, size, anchor="end")
        for end, place in zip(self.captions.ends, places, strict=True):
            yield from panel.marks(end, place.x, place.right - place.left)
        for value, key in panel.levels():
            points = [(left, panel.y(value)), (right, panel.y(value))]
            yield Curve(points, key.colour, 1.0 if key.dashes else 1.5, key.dashes or ())

    def draw(self, shapes: list[Shape], places: list[Place], top: float) -> float:
        """Draw the row of leaves, and return its bottom edge."""
        for end, place in zip(self.captions.ends, places, strict=True):
            shapes += self.badge(end, place.x, top + BADGE)
        y, slots = top + 2 * BADGE + 6, [place.right - place.left for place in places]
        for panel, table in zip(self.panels, self.tables, strict=True):
            y += 0 if panel is self.panels[0] else self._room_above(panel)
            shapes += self._panel(panel, places, y)
            y += panel.height + panel.footroom
            for row in table:
                heading, *cells = self._lines(row, slots)
                levels = [
                    y + (x + 0.5) * SMALL_LINE for x in range(max(map(len, [heading, *cells])))
                ]
                for level, line in zip(levels, heading, strict=False):
                    shapes.append(Text(places[0].left - 6, level, line, SOFT, SMALL, anchor="end"))
                for place, lines in zip(places, cells, strict=True):
                    shapes += [
                        Text(place.x, level, line, row.colour, BRANCH_SIZE, row.bold, "middle")
                        for level, line in zip(levels, lines, strict=False)
                    ]
                y += SMALL_LINE * len(levels) + _ROW_GAP
        return y

    def key(self) -> list[Key]:
        if len(self.panels) == 1:
            return self.panels[0].key()
        return [
            key._replace(words=f"{short(panel.wording.target)}, {key.words}")
            for panel in self.panels
            for key in panel.key()
        ]

    def notes(self) -> list[str]:
        notes = list(dict.fromkeys(panel.note() for panel in self.panels if panel.note()))
        if self.captions.is_folded and self.panels[0].levels():
            notes.append("A folded branch has a grey bar over its groups' estimates.")
        if n_more := len(self.captions.wording.outputs) - len(self.panels):
            notes.append(f"Not drawn: {counted(n_more, 'more output')}; the rules have them all.")
        return notes

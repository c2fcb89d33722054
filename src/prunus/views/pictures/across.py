"""The picture with branches on the left, and a table of the leaves on the right."""

import numpy as np

from prunus.common import formats
from prunus.common.messages import counted
from prunus.model.fitted import Model
from prunus.views.conditions import n_leaves_below
from prunus.views.pictures.across_layout import BADGE, FIGURES_LINE, WORDS_INSET, Place, lay_out
from prunus.views.pictures.captions import Captions, Key, draw_key
from prunus.views.pictures.leaves import Leaves, curve_points, leaves_of, short, start_range
from prunus.views.pictures.palette import BLUE, BRANCH, FAINT, HIGHLIGHT, INK, PAPER, SOFT, TRACK
from prunus.views.pictures.scene import Box, Curve, Line, Scene, Shape, Text, text_width, wrapped
from prunus.views.pictures.sheet import Sheet
from prunus.views.pictures.style import LINE, MARGIN, SMALL, Style
from prunus.views.words import findings
from prunus.views.words.adjustments import AdjustmentWords

_GAP, _BAR = 18.0, 150.0
_CURVE_WIDTH, _CURVE_HEIGHT, _CURVE_ROOM = 130.0, 38.0, 16.0
_MOST_PANELS = 6  # outputs
_WHOLE, _OVERVIEW = 60, 20  # leaves: a tree too large to show whole is folded to fit a slide
_MOST_LEVELS = 3
_PREDICTED, _OBSERVED, _OVERALL = "as predicted", "as observed", "of all rows"
_DOTTED = (2.0, 1.5)


class _Painter:
    def __init__(self, model: Model, style: Style) -> None:
        self.model, self.tree, self.style = model, model.tree, style
        max_leaves = style.max_leaves or (_WHOLE if model.n_leaves <= _WHOLE else _OVERVIEW)
        self.captions = Captions(model, style, max_leaves, _MOST_LEVELS)
        self.wording, self.path = self.captions.wording, self.captions.path
        self.sheet: Sheet | None = None
        if model.adjusted:
            self.sheet = Sheet(AdjustmentWords.of(model), MARGIN, style.headings, not style.grey)
        self.top = self.sheet.tree_top if self.sheet else MARGIN
        below = 0.0 if self.tree.survival is None else _CURVE_ROOM
        top = self.top + 24 * style.headings
        self.places, self.bottom = lay_out(self.captions, MARGIN, top, below)
        self.ends = {node: place for node, place in self.places.items() if place.is_end}
        self.panels = [leaves_of(x, not style.grey) for x in self.wording.outputs[:_MOST_PANELS]]
        self.leaves = self.panels[0]
        self.has_bars = not (model.adjusted and model.n_leaves == 1)
        self.shapes: list[Shape] = []

    def branches(self) -> None:
        for node, place in sorted(self.places.items(), key=lambda item: item[0] in self.path):
            above = self.places[self.tree.parent[node]] if node else None
            x, y = (above.x, above.y) if above else (MARGIN, place.y)
            colour = INK if node in self.path else BRANCH
            self.shapes.append(Line(x, y, place.x, place.y, colour, place.thickness))
            lowest = place.y - place.thickness / 2 - LINE / 2 - 1
            for row, words in enumerate(reversed(place.lines)):
                self.shapes.append(Text(x + WORDS_INSET * bool(node), lowest - row * LINE, words))
            for row, words in enumerate(place.figures):
                level = place.y + place.thickness / 2 + 2 + (row + 0.5) * FIGURES_LINE
                self.shapes.append(Text(x + WORDS_INSET * bool(node), level, words, SOFT, SMALL))
        for node, place in self.places.items():
            self._badge(node, place)

    def _badge(self, node: int, place: Place) -> None:
        number = self.captions.number(node)
        if not number:
            return
        size = min(9.0, 9.0 * 20 / (text_width(number, 9.0) or 1))
        half = max(BADGE, text_width(number, size) / 2 + 2)
        outline = INK if node in self.path else FAINT
        radius = BADGE * self.style.rounded
        self.shapes += [
            Box(place.x - half, place.y - BADGE, 2 * half, 2 * BADGE, PAPER, radius, outline),
            Text(place.x, place.y, number, SOFT, size, anchor="middle"),
        ]

    def _heading(self, x: float, words: str) -> float:
        """Write a column's heading, and return where it ends."""
        if not self.style.headings:
            return x
        self.shapes.append(Text(x, self.top + 6, words, SOFT, 11, bold=True))
        return x + text_width(words, 11, bold=True)

    def _column(self, x: float, cells: list[str], colour: str = INK, bold: bool = False) -> float:
        """Write right-aligned figures, and return where they end."""
        right = x + max(text_width(cell, bold=bold) for cell in cells)
        for place, cell in zip(self.ends.values(), cells, strict=True):
            self.shapes.append(Text(right, place.y, cell, colour, bold=bold, anchor="end"))
        return right

    def starts(self, x: float, words: AdjustmentWords) -> float:
        """Write each group's start with every digit, or the range of a folded branch's."""
        heading, cells = "Start", [start_range(self.model, node) for node in self.ends]
        if (event := words.adjusted.odds_of) is not None:
            heading = f"Starting odds of {self.leaves.answers[event]}"
        heading_end, widest = (
            self._heading(x + 6, heading),
            max(text_width(c, bold=True) for c in cells),
        )
        for node, place in self.ends.items():
            if not self.tree.is_split[node]:
                radius = 4 * self.style.rounded
                self.shapes.append(Box(x, place.y - 9, widest + 12, 18, PAPER, radius, INK))
        return max(heading_end, self._column(x + 6, cells, bold=True) + 6)

    def decisions(self, x: float, leaves: Leaves) -> float:
        right = self._heading(x, short(leaves.wording.target))
        for node, place in self.ends.items():
            if self.tree.is_split[node]:  # only its leaves have answers
                continue
            colour = leaves.palette[answer := leaves.wording.figures.decisions[node]]
            label = Text(x + 16, place.y, leaves.answers[answer], bold=True)
            self.shapes += [Box(x, place.y - 5.5, 11, 11, colour, 2.5 * self.style.rounded), label]
            right = max(right, label.x + label.width)
        return right

    def bars(self, x: float, leaves: Leaves) -> float:
        wording, (low, origin, high) = leaves.wording, leaves.scale(self.tree.leaves.tolist())
        length = _BAR if len(self.panels) == 1 and not self.wording.details(0) else 0.6 * _BAR
        ends_words = wording.figure(low), wording.figure(high)
        length = max(length, text_width("  ".join(ends_words), SMALL))
        heading_end = self._heading(x, leaves.heading())
        figures = [wording.span_words(node) for node in self.ends]
        start = self._column(x, figures, bold=not (leaves.palette or self.sheet)) + 8

        def at(value: float) -> float:
            return start + length * (value - low) / (high - low)

        for node, place in self.ends.items():
            self.shapes.append(Box(start, place.y - 7, length, 14, TRACK))
            if self.tree.is_split[node]:
                segments = [(*wording.figures.span(node), FAINT)]
            else:
                segments = leaves.segments(node, origin)
            for begin, end, colour in segments:
                if at(end) - at(begin) > 0.1:
                    self.shapes.append(Box(at(begin), place.y - 7, at(end) - at(begin), 14, colour))
            if leaves.has_one_bar:
                overall = at(wording.figures.estimates[0])
                self.shapes.append(Box(overall - 0.6, place.y - 10, 1.2, 20, INK))
        if (cut_off := leaves.cut_off) is not None:
            ends = [(at(cut_off), y) for y in (self.top + 18, self.bottom - 2)]
            self.shapes.append(Curve(ends, INK, 1.5, _DOTTED))
        y = self.bottom + 6
        self.shapes += [
            Text(start, y, ends_words[0], SOFT, SMALL),
            Text(start + length, y, ends_words[1], SOFT, SMALL, anchor="end"),
        ]
        return max(start + length, heading_end)

    def average(self, x: float, leaves: Leaves) -> float:
        """Write the average of a lone group, whose bar would have nothing to be compared with."""
        figure = Text(x, self.places[0].y, leaves.wording.span_words(0))
        self.shapes.append(figure)
        return max(self._heading(x, leaves.heading()), x + figure.width)

    def _survival_lines(self) -> dict[str, tuple[str, float]]:
        """Return the colour and width of each survival curve that is drawn, the topmost first."""
        if self.sheet:  # each row has a predicted curve of its own, and a group has none
            return {_OBSERVED: (BLUE, 1.6), _OVERALL: (FAINT, 1.0)}
        return {_PREDICTED: (BLUE, 1.6), _OBSERVED: (INK, 0.7), _OVERALL: (FAINT, 1.0)}

    def curves(self, x: float) -> float:
        """Draw each node's predicted and observed survival, over that of all rows."""
        assert self.tree.survival is not None
        heading_end = self._heading(x, "Survival")
        for node, place in self.ends.items():
            top = place.y - _CURVE_HEIGHT / 2
            self.shapes.append(Box(x, top, _CURVE_WIDTH, _CURVE_HEIGHT, TRACK))
            for kind, (colour, width) in reversed(self._survival_lines().items()):
                shown = 0 if kind == _OVERALL else node
                corners = curve_points(self.wording, shown, observed=kind != _PREDICTED)
                points = [(x + a * _CURVE_WIDTH, top + (1 - b) * _CURVE_HEIGHT) for a, b in corners]
                self.shapes.append(Curve(points, colour, width))
        longest, y = formats.significant(self.tree.survival[0][0, -1]), self.bottom + 6
        time = wrapped(self.model.target.shown(), _CURVE_WIDTH - 2 * text_width(longest), SMALL)[0]
        self.shapes += [
            Text(x, y, "0", SOFT, SMALL),
            Text(x + _CURVE_WIDTH / 2, y, time, SOFT, SMALL, anchor="middle"),
            Text(x + _CURVE_WIDTH, y, longest, SOFT, SMALL, anchor="end"),
        ]
        return max(x + _CURVE_WIDTH, heading_end)

    def details(self, x: float) -> float:
        """Write the columns of further figures, and return where the next column starts.

        A tree of several outputs has a panel for each instead.
        """
        wording, each = self.wording, [self.wording.details(node) for node in self.ends]
        if wording.task.name == "counts":
            ends = (map(wording.figure, np.array(wording.figures.ranges)[:, x]) for x in self.ends)
            each = [{"Likely": " to ".join(x)} | more for x, more in zip(ends, each, strict=True)]
        for heading in each[0] if len(self.panels) == 1 else ():
            cells = [details[heading] for details in each]
            spare = text_width(heading, 11, bold=True) - max(map(text_width, cells))
            self._heading(x + max(-spare, 0), heading)
            x = self._column(x + max(spare, 0), cells) + _GAP
        return x

    def _subject(self, node: int) -> str:
        """Name the class that a folded branch's range is of, unless the heading does."""
        if self.leaves.has_one_bar:
            return ""
        return f"; chance of {self.leaves.answers[self.wording.figures.shown[node]]}"

    def rows(self, x: float) -> float:
        tree, heading_end = self.tree, self._heading(x, "Rows")
        shares = [formats.percent(tree.n_rows[node] / tree.n_rows[0]) for node in self.ends]
        right = self._column(x, shares)
        if self.style.counts:
            right = self._column(right + 12, [f"{tree.n_rows[node]:,}" for node in self.ends], SOFT)
        right = max(right, heading_end)
        if impurities := self.captions.impurities:
            columns = {"Counts": impurities.counts, impurities.name.capitalize(): impurities.figure}
            for heading, word in columns.items():
                if any(cells := list(map(word, self.ends))):
                    right += _GAP
                    right = max(self._heading(right, heading), self._column(right, cells))
        if tree.is_split[list(self.ends)].any():
            below = [n_leaves_below(self.model, node) for node in self.ends]
            folds = [
                f"{count:,} groups, folded{self._subject(node)}" if count > 1 else ""
                for node, count in zip(self.ends, below, strict=True)
            ]
            right = self._column(right + _GAP, folds, SOFT)
        return right

    def legend(self, width: float) -> float:
        """Write the key, and return where it ends."""
        keys = [Key(words, colour) for colour, words in self.leaves.legend()]
        if self.leaves.has_one_bar and self.has_bars:
            overall = (x.wording.figure(x.wording.figures.estimates[0]) for x in self.panels)
            keys.append(Key(f"all rows: {'; '.join(overall)}", INK, 1.2))
            if self.leaves.cut_off is not None:
                keys.append(Key(self.leaves.cut_off_words(), INK, 12, _DOTTED))
        if self.tree.survival is not None:
            lines = self._survival_lines().items()
            keys += [Key(f"survival {kind}", colour, 3.0) for kind, (colour, _) in lines]
        y = draw_key(self.shapes, keys, self.bottom + 28, width - MARGIN)
        return y if self.has_bars or keys else self.bottom

    def notes(self) -> list[str]:
        notes = ["Thicker branches carry more rows."] if len(self.ends) > 1 else []
        if n_more := len(self.wording.outputs) - len(self.panels):
            notes.append(f"Not drawn: {counted(n_more, 'more output')}; the rules have them all.")
        return notes


def across_scene(model: Model, style: Style) -> Scene:
    painter = _Painter(model, style)
    painter.branches()
    edge = x = max(place.x for place in painter.ends.values()) + BADGE + 12
    if sheet := painter.sheet:
        x = painter.starts(x, sheet.words) + _GAP
    for leaves in painter.panels:
        x = painter.decisions(x, leaves) + _GAP if leaves.has_answers else x
        x = (painter.bars(x, leaves) if painter.has_bars else painter.average(x, leaves)) + _GAP
    if model.tree.survival is not None:
        x = painter.curves(x) + _GAP
    width = painter.rows(painter.details(x)) + MARGIN
    bottom = painter.legend(width)
    if (leaf := painter.style.highlight) is not None:
        band = Box(edge - 6, painter.places[leaf].y - 13, width - edge, 26, HIGHLIGHT, 4)
        painter.shapes.insert(0, band)
    if sheet:
        right, bottom = sheet.around(painter.wording.target, width - MARGIN, bottom)
        width = right + MARGIN
        painter.shapes += sheet.shapes
    notes, listing = painter.notes(), sheet.listing if sheet else None
    bottom = painter.captions.footnotes(painter.shapes, bottom, width - MARGIN, notes, listing)
    return Scene(findings.finding(model), width, bottom + MARGIN, painter.shapes)

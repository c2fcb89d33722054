"""The classic picture: the root at the top, and the leaves in a row on one axis."""

import numpy as np

from prunus.model.fitted import Model
from prunus.views.pictures.captions import Captions, draw_key
from prunus.views.pictures.down_layout import BADGE, BRANCH_SIZE, PAD, SMALL_LINE, DownLayout, Place
from prunus.views.pictures.down_leaves import GUTTER, LeafRow
from prunus.views.pictures.palette import BLUE, BRANCH, FAINT, HIGHLIGHT, INK, PAPER, SOFT, TRACK
from prunus.views.pictures.scene import Box, Curve, Line, Scene, Shape, Text, text_width
from prunus.views.pictures.sheet import Sheet
from prunus.views.pictures.style import LINE, MARGIN, SMALL, Style
from prunus.views.words import findings
from prunus.views.words.adjustments import AdjustmentWords

ON_A_SLIDE, ON_A_PAGE = 12, 20  # leaves; a tree with more is folded to fit a slide
SLIDE, A4 = (960.0, 540.0), (842.0, 595.0)
_SLOTS = (40.0, 48.0, 56.0, 66.0, 78.0, 92.0, 110.0, 132.0)
_KEY_LINES, _NARROWEST, _LARGE_ENOUGH = 3, 420.0, 0.93
_WIDEST_BRANCH, _CHART, _STRIP, _TINY = 20.0, 40.0, 8.0, 9.0
_MOST_LEVELS = 3
_PROFILE_NOTE = (
    "The dots in a node are the observed {} along its column, in bins of about equal rows from low "
    "to high, or by level; any blanks come last. A full dot goes left, and a ring right."
)


class _Painter:
    def __init__(self, model: Model, style: Style) -> None:
        most = style.max_leaves or (ON_A_PAGE if model.n_leaves <= ON_A_PAGE else ON_A_SLIDE)
        self.captions = Captions(model, style, most, _MOST_LEVELS)
        self.tree, self.style, self.row = model.tree, style, LeafRow(self.captions)
        self.has_strips = not self.row.panels[0].leaves.has_one_bar
        self.layout = DownLayout(
            self.captions, _CHART * bool(style.profiles) + _STRIP * self.has_strips
        )
        self.shapes: list[Shape] = []

    def best_places(self, top: float) -> tuple[dict[int, Place], float]:
        """Return the layout that prints largest on a slide or, with many leaves, on A4."""
        page_width, page_height = SLIDE if len(self.captions.ends) <= ON_A_SLIDE else A4
        least = np.maximum(self.layout.least_slots(), self.row.least_slots())
        notes = [
            *self.captions.legend.letters,
            *self.notes(),
            *findings.caveats(self.captions.model),
        ]
        length = text_width(" ".join(notes), SMALL)
        options: list[tuple[float, dict[int, Place], float]] = []
        for inline in (False, True):  # boxes of one line are for a tree that would have to shrink
            if any(scale >= _LARGE_ENOUGH for scale, *_ in options):
                break
            for slot in _SLOTS:
                slots = np.maximum(least, slot).tolist()
                places, bottom = self.layout.place(slots, MARGIN + GUTTER, top, inline)
                width = sum(slots) + GUTTER + 2 * MARGIN
                height = bottom + self.row.height(slots) + LINE * (_KEY_LINES + length / width)
                scale = min(page_width / width, page_height / height)
                options.append((scale, places, bottom))
        return max(options, key=lambda option: option[0])[1:]

    def branches(self, places: dict[int, Place], bottom: float) -> None:
        tree, path = self.tree, self.captions.path
        for node in sorted(list(places)[1:], key=lambda node: node in path):
            place, above = places[node], places[tree.parent[node]]
            end = (
                place.top + PAD
                if place.name
                else bottom + (PAD if self.style.numbers else 2 * BADGE + 2)
            )
            width = 1.2 + (_WIDEST_BRANCH - 1.2) * tree.n_rows[node] / tree.n_rows[0]
            level = above.top + min(above.height / 2, LINE + PAD)
            colour = INK if node in path else BRANCH
            self.shapes.append(Line(above.x, level, place.x, end, colour, width, turns_down=True))
        for place in list(places.values())[1:]:
            width = max(text_width(line, BRANCH_SIZE) for line in place.words)
            x, height = place.centre_for(width), SMALL_LINE * len(place.words)
            left, right = min(x - width / 2, place.x - 10), max(x + width / 2, place.x + 10)
            self.shapes.append(Box(left, place.words_top, right - left, height + 1, PAPER))
            for row, line in enumerate(place.words):
                y = place.words_top + (row + 0.5) * SMALL_LINE
                self.shapes.append(Text(x, y, line, size=BRANCH_SIZE, anchor="middle"))

    def box(self, split: int, place: Place) -> None:
        """Draw a split's figures, which describe the branch above it, and then its question."""
        left, outline = place.x - place.width / 2, INK if split in self.captions.path else FAINT
        radius, y = 5 * self.style.rounded, place.top + 0.75 * PAD
        self.shapes.append(Box(left, place.top, place.width, place.height, PAPER, radius, outline))
        number = self.layout.number_room(split)
        heading = number + max(text_width(line, bold=True) for line in place.name)
        x = left + place.width - 2 * PAD - heading if place.is_inline else place.x - heading / 2
        if place.is_inline:
            self.shapes.append(Text(left + 2 * PAD, y + 8, place.figures[0], SOFT, SMALL))
        for line in [] if place.is_inline else place.figures:
            self.shapes.append(
                Text(place.x, y + SMALL_LINE / 2, line, SOFT, SMALL, anchor="middle")
            )
            y += SMALL_LINE
        self.shapes += self.row.badge(split, x + number / 2 - 2, y + 8)
        for row, line in enumerate(place.name):
            self.shapes.append(Text(x + number, y + 8 + row * LINE, line, bold=True))
        left, width, bottom = left + 2 * PAD, place.width - 4 * PAD, place.top + place.height - PAD
        if self.has_strips:
            self._strip(split, left, width, bottom)
        if split in self.style.profiles:
            self._profile(split, left, width, bottom - _STRIP * self.has_strips)

    def _strip(self, split: int, left: float, width: float, bottom: float) -> None:
        leaves = self.row.panels[0].leaves
        for low, high, code in leaves.stack(leaves.wording.tree.observed[split]):
            colour = leaves.palette[code]
            self.shapes.append(Box(left + low * width, bottom - 5, (high - low) * width, 5, colour))

    def _profile(self, split: int, left: float, width: float, bottom: float) -> None:
        profile, height = self.style.profiles[split], _CHART - 4
        low, high = float(profile.means.min()), float(profile.means.max())
        ends = list(map(self.captions.wording.figure, (low, high)))
        widest = max(text_width(words, _TINY) for words in ends)
        size, room = _TINY * min(0.45 * width / widest, 1), min(widest, 0.45 * width) + 3
        for words, y in zip(ends, (bottom - 4, bottom - height + 4), strict=True):
            self.shapes.append(Text(left + room - 3, y, words, SOFT, size, anchor="end"))
        left, width = left + room, width - room
        self.shapes.append(Box(left, bottom - height, width, height, TRACK))
        across = left + (np.arange(len(profile.keys)) + 0.5) * width / len(profile.keys)
        up = bottom - 4 - (height - 8) * (profile.means - low) / (high - low or 1.0)
        goes_left, radius = profile.goes_left(self.tree, split), min(2.4, width / len(up) / 2)
        if (turns := np.flatnonzero(np.diff(goes_left[~np.isnan(profile.keys)]))).size == 1:
            cut = float(across[turns[0] : turns[0] + 2].mean())
            self.shapes.append(Curve([(cut, bottom - height), (cut, bottom)], INK, 0.8))
        for x, y, is_left in zip(across.tolist(), up.tolist(), goes_left, strict=True):
            colour, size = BLUE if is_left else PAPER, 2 * radius
            self.shapes.append(Box(x - radius, y - radius, size, size, colour, radius, BLUE))

    def notes(self) -> list[str]:
        if not self.captions.opened:
            return self.row.notes()
        notes = ["Thicker branches carry more rows.", *self.row.notes()]
        if self.style.profiles:
            words = self.captions.wording
            what = f"share of {words.subject(0)}" if words.subject(0) else words.quantity
            what = "share of its commonest class" if self.has_strips else what
            notes.append(_PROFILE_NOTE.format(what))
        return notes


def down_scene(model: Model, style: Style) -> Scene:
    painter, sheet = _Painter(model, style), None
    if model.adjusted:
        sheet = Sheet(AdjustmentWords.of(model), MARGIN, style.headings, not style.grey)
    captions, row, shapes = painter.captions, painter.row, painter.shapes
    top = sheet.tree_top if sheet else MARGIN
    places, bottom = painter.best_places(top)
    bottom = max(bottom, top + row.headroom)
    ends = [places[end] for end in captions.ends]
    painter.branches(places, bottom)
    for split in sorted(captions.opened):
        painter.box(split, places[split])
    top, bottom = bottom, row.draw(shapes, ends, bottom)
    if style.highlight is not None:
        slot = places[style.highlight]
        shapes.insert(
            0, Box(slot.left, top - 2, slot.right - slot.left, bottom - top, HIGHLIGHT, 4)
        )
    right = max(ends[-1].right, _NARROWEST)
    bottom = draw_key(shapes, row.key(), bottom + 12, right)
    if sheet:
        right, bottom = sheet.around(captions.wording.target, right, bottom, is_slide=True)
        shapes += sheet.shapes
    listing = sheet.listing if sheet else None
    bottom = captions.footnotes(shapes, bottom, right, painter.notes(), listing)
    return Scene(findings.finding(model), right + MARGIN, bottom + MARGIN, shapes)

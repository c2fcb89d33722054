"""The parts that make a tree's picture a sheet from which to work a prediction out by hand."""

from prunus.views.pictures.adjustments import Listing
from prunus.views.pictures.leaves import short
from prunus.views.pictures.palette import INK, PAPER, SOFT
from prunus.views.pictures.scene import Box, Shape, Text, wrapped
from prunus.views.pictures.style import LINE
from prunus.views.words.adjustments import AdjustmentWords, size_words

_TITLE, _STEP, _NOTE = 16.0, 12.0, 11.0
_TITLE_ROOM, _STEP_ROOM, _INDENT, _GUTTER = 34.0, 24.0, 26.0, 26.0
_NARROWEST, _PAGE = 480.0, 2**0.5  # a page's long side, in short sides


def _page_for(width: float, height: float, is_slide: bool) -> float:
    """Return the short side of the smallest slide, or page either way up, that holds a picture."""
    if is_slide:
        return max(height, width * 9 / 16)
    return max(min(width, height), max(width, height) / _PAGE)


class Sheet:
    """A title and two numbered steps: the tree that gives the start, and the adjustments."""

    def __init__(self, words: AdjustmentWords, margin: float, headings: bool, filled: bool) -> None:
        self.words, self.margin, self.headings = words, margin, headings
        self.listing = Listing(words, headings, filled)
        self.tree_top = margin + (_TITLE_ROOM + _STEP_ROOM if headings else 0)
        self.shapes: list[Shape] = []

    def _step(self, number: int, words: str, x: float, top: float, room: float) -> float:
        """Write a numbered step, and return the top of what follows it."""
        lines = wrapped(words, room - _INDENT, _STEP, bold=True)
        self.shapes += [
            Box(x, top - 1, 18, 18, INK, 3),
            Text(x + 9, top + 8, str(number), PAPER, _STEP, bold=True, anchor="middle"),
        ]
        for row, line in enumerate(lines):
            self.shapes.append(Text(x + _INDENT, top + 8 + row * LINE, line, size=_STEP, bold=True))
        return top + _STEP_ROOM + (len(lines) - 1) * LINE

    def _opening(self, target: str) -> float:
        """Write the title and the first step, and return the title's right edge."""
        model = self.words.model
        title = Text(self.margin, self.margin + 9, short(target), size=_TITLE, bold=True)
        size = Text(title.x + title.width + 12, title.y + 1.4, size_words(model), SOFT)
        self.shapes += [title, size]
        start = "starting odds" if self.words.adjusted.scale == "odds" else "start"
        step = f"Find the row's group, and take its {start}"
        if model.n_leaves == 1:
            step = f"Take the {start}, the same for all rows"
        self._step(1, step, self.margin, self.margin + _TITLE_ROOM, _NARROWEST)
        return size.x + size.width

    def around(
        self, target: str, tree_right: float, tree_bottom: float, is_slide: bool = False
    ) -> tuple[float, float]:
        """Draw all but the tree, and return the right and the bottom edge of the whole.

        The list goes beside the tree or under it, whichever prints larger on one page or slide.
        """
        listing, margin = self.listing, self.margin
        right = max(tree_right, self._opening(target)) if self.headings else tree_right
        room = max(listing.width, _NARROWEST)
        beside = _page_for(right + room, max(tree_bottom, self.tree_top + listing.height), is_slide)
        under = _page_for(max(right, room), tree_bottom + listing.height, is_slide)
        if listing.entries and beside < under:
            x, y = right + _GUTTER, margin + (_TITLE_ROOM if self.headings else 0)
        else:
            x, y, room = margin, tree_bottom + _GUTTER, max(room, right - margin)
        notes = self.words.notes()
        if not listing.entries:
            y, notes = tree_bottom + 6, ["There are no adjustments to make.", *notes]
        elif self.headings:
            y = self._step(2, self.words.heading(), x, y, room)
        self.shapes += listing.shapes(x, y, room)
        y += listing.height + 2
        for line in (line for note in notes for line in wrapped(note, room, _NOTE)):
            y += LINE + 2
            self.shapes.append(Text(x, y, line, size=_NOTE))
        return max(right, x + room), max(tree_bottom, y + 6)

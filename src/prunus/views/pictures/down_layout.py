"""Where the nodes of a tree that grows downwards go.

Each leaf has a slot of its own. A node's box, and the words on the branch above it, stay within the
slots of the leaves under it, so nothing can overlap.
"""

from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate

from prunus.views.pictures.captions import Captions, flowed, shortened
from prunus.views.pictures.scene import FONT_SIZE, in_phrases, text_width, unbroken_width, wrapped
from prunus.views.pictures.style import LINE, SMALL

BRANCH_SIZE, SMALL_LINE, PAD = 11.0, 12.5, 4.0
BADGE = 7.0  # half the height of a node's number
STUB = 5.0  # of a branch, in sight above and below its words
CLEAR = 3.0  # on each side of a slot
_WIDEST_WORD, _WIDEST_BOX, _WIDEST_WORDS = 120.0, 250.0, 240.0
_CHART_WIDTH, _NEAR_A_BRANCH = 150.0, 40.0
_MOST_SHARES = 2  # a strip shows the rest


def badge_half(number: str) -> float:
    """Return half the width of the badge around a node's number."""
    return max(BADGE, text_width(number, SMALL) / 2 + 3)


@dataclass
class Place:
    """A drawn node: its slots, the words on the branch into it and, for a split, its box."""

    left: float
    right: float
    x: float
    words: list[str] = field(default_factory=list)
    words_top: float = 0.0
    name: list[str] = field(default_factory=list)  # of the column that it asks about
    figures: list[str] = field(default_factory=list)
    is_inline: bool = False  # the name follows its figures, on one line
    top: float = 0.0
    width: float = 0.0
    height: float = 0.0

    @property
    def room(self) -> float:
        return self.right - self.left - 2 * CLEAR

    def centre_for(self, width: float) -> float:
        """Return the x that is nearest to the node's own, at which this width stays in bounds."""
        return min(max(self.x, self.left + CLEAR + width / 2), self.right - CLEAR - width / 2)


class DownLayout:
    """The words of a tree, ready to be laid out at any width of slot."""

    def __init__(self, captions: Captions, chart_height: float) -> None:
        self.captions, self.tree, self.chart_height = captions, captions.tree, chart_height
        model, self.splits = captions.model, sorted(captions.opened)
        columns = {x: model.schema.columns[self.tree.column[x]] for x in self.splits}
        self.names = {
            split: ("† " if model.is_by_hand[split] else "")
            + shortened(column.shown).rstrip("?")
            + "?"
            for split, column in columns.items()
        }
        self.figures = {split: captions.figures(split, _MOST_SHARES) for split in self.splits}
        self.words = {}
        for node, words in list(captions.branches.items())[1:]:
            column = columns[self.tree.parent[node]]
            words = words.removeprefix(f"{column.shown} ")
            self.words[node] = shortened(words if column.binary else words.removeprefix("is "))

    def number_room(self, node: int) -> float:
        number = self.captions.number(node)
        return 2 * badge_half(number) + 4 if number else 0.0

    def least_slots(self) -> list[float]:
        """Return the width at which each end's words, and the name above it, keep words whole."""
        needed = {}
        for end in self.captions.ends:
            needed[end] = unbroken_width(self.words.get(end, ""), BRANCH_SIZE) + 2 * CLEAR + 1
        for split in self.splits:
            if (pair := (split + 1, split + 2))[0] in needed and pair[1] in needed:
                name = unbroken_width(self.names[split], bold=True) + self.number_room(split)
                half = (name + 1) / 2 + CLEAR + 2 * PAD
                needed |= {end: max(needed[end], half) for end in pair}
        return [min(width, _WIDEST_WORD) for width in needed.values()]

    def _fill_box(self, split: int, place: Place, inline: bool) -> None:
        room, number = place.room - 4 * PAD, self.number_room(split)
        name, figures = self.names[split], " · ".join(self.figures[split])
        width = number + text_width(name, bold=True) + 8 + text_width(figures, SMALL)
        place.is_inline = inline and width <= room
        if place.is_inline:
            place.name, place.figures, height = [name], [figures], LINE
        else:
            room = min(room, _WIDEST_BOX)
            place.name = wrapped(name, room - number, bold=True)
            place.figures = flowed(self.figures[split], room)
            width = max(
                number + max(text_width(line, FONT_SIZE, True) for line in place.name),
                *(text_width(line, SMALL) for line in place.figures),
            )
            height = LINE * len(place.name) + SMALL_LINE * len(place.figures)
        if self.captions.style.profiles:
            width = max(width, min(room, _CHART_WIDTH))
        place.width, place.height = width + 4 * PAD, height + self.chart_height + 2 * PAD

    def place(
        self, slots: list[float], left: float, top: float, inline: bool
    ) -> tuple[dict[int, Place], float]:
        """Return the places of the nodes, in preorder, and the level at which the branches end."""
        tree, edges = self.tree, list(accumulate(slots, initial=left))
        places = {
            end: Place(start, stop, (start + stop) / 2)
            for end, start, stop in zip(self.captions.ends, edges, edges[1:], strict=False)
        }
        for split in reversed(self.splits):
            first, second = places[split + 1], places[tree.right[split]]
            place = places[split] = Place(first.left, second.right, (first.x + second.x) / 2)
            self._fill_box(split, place, inline)
            reach = second.x - first.x + 5 * PAD  # a branch that just clears its box looks stuck
            if reach - _NEAR_A_BRANCH < place.width < reach <= place.room:
                place.width = reach
            place.x = place.centre_for(place.width)
        places[0].top = bottom = top
        for split in self.splits:
            words_top = places[split].top + places[split].height + STUB
            for child in (split + 1, int(tree.right[split])):
                place = places[child]
                wrap = partial(wrapped, room=min(place.room, _WIDEST_WORDS), size=BRANCH_SIZE)
                place.words = in_phrases(self.words[child], wrap)
                place.words_top = words_top
                place.top = words_top + SMALL_LINE * len(place.words) + STUB + 1
                bottom = max(bottom, place.top)
        return dict(sorted(places.items())), bottom

"""Where the branches of a tree that grows to the right go.

Each leaf has a band of its own, so the picture grows in height, not width. A branch's words lie
above it and its figures below, in its subtree's bands and between its two ends, where nothing else
can be.
"""

import textwrap
from dataclasses import dataclass, field

from prunus.views.pictures.captions import Captions, flowed, shortened
from prunus.views.pictures.scene import in_phrases, text_width
from prunus.views.pictures.style import LINE, SMALL
from prunus.views.words import phrases

BADGE = 9.0  # half the height of a node's number
WORDS_INSET, FIGURES_LINE = 17.0, 12.0
_WIDEST_BRANCH = 13.0
_WRAP, _WIDEST_WRAP = 24, 150  # characters
_FIGURES_ROOM = 90.0  # or that of the words above them


@dataclass
class Place:
    """The position, words and branch thickness of a node that is drawn."""

    lines: list[str]
    thickness: float
    is_end: bool  # a leaf, or a folded subtree
    figures: list[str] = field(default_factory=list)
    x: float = 0.0
    y: float = 0.0


def _wrap(words: str, width: int) -> list[str]:
    wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
    return in_phrases(words, wrapper.wrap)


def lay_out(
    captions: Captions, left: float, top: float, below: float
) -> tuple[dict[int, Place], float]:
    """Return the places of the drawn nodes, in preorder, and the picture's bottom edge.

    Ends, which are leaves and folded subtrees, share one x. `below` is extra room under each end,
    for a taller picture beside it.
    """
    tree, opened = captions.tree, captions.opened
    places: dict[int, Place] = {}
    words = {
        node: shortened(phrases.hand_mark(captions.model, node) + branch)
        for node, branch in captions.branches.items()
    }
    for node in words:
        thickness = 1.2 + (_WIDEST_BRANCH - 1.2) * tree.n_rows[node] / tree.n_rows[0]
        place = Place(_wrap(words[node], _WRAP), thickness, node not in opened)
        width = max(map(text_width, place.lines))
        if not place.is_end:
            place.figures = flowed(captions.figures(node), max(width, _FIGURES_ROOM))
            width = max(width, *(text_width(line, SMALL) for line in place.figures))
        start = places[tree.parent[node]].x if node else left - WORDS_INSET
        place.x = start + WORDS_INSET + width + BADGE + 6
        places[node] = place

    edge = max(place.x for place in places.values())
    for node, place in places.items():
        if place.is_end:
            room = edge - (places[tree.parent[node]].x if node else 0) - WORDS_INSET - BADGE - 6
            options = (_wrap(words[node], width) for width in range(_WIDEST_WRAP, _WRAP, -6))
            fitting = (lines for lines in options if max(map(text_width, lines)) <= room)
            place.lines, place.x = next(fitting, place.lines), edge

    # An inner branch runs lower than its first leaf, so that leaf's headroom is enough for it too.
    # The same holds of the room under its last leaf.
    bottom, headroom, footroom = top, 0.0, dict[int, float]()
    for node, place in places.items():
        last, depth = tree.subtree(node).stop, len(place.figures) * FIGURES_LINE
        footroom[last] = max(footroom.get(last, 0), depth + place.thickness / 2 + 3 - LINE)
        needed = len(place.lines) * LINE + place.thickness / 2 + 3
        headroom = max(headroom, needed - (0 if place.is_end else LINE))
        if place.is_end:
            place.y = bottom + headroom
            bottom, headroom = place.y + max(BADGE + 3 + below, footroom[last]), 0.0
    for node in sorted(opened, reverse=True):
        places[node].y = (places[node + 1].y + places[tree.right[node]].y) / 2
    return places, bottom

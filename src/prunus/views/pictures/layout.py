"""Where the branches of the picture go.

The tree runs from left to right and each leaf has a band of its own, so words stay horizontal
and the picture grows in height, not width. A branch's words lie above it, in its subtree's bands
and between its two ends, where nothing else can be.
"""

import heapq
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from prunus.model.fitted import Model
from prunus.pruning.best_first import relative_gains
from prunus.views.conditions import Rule, walk
from prunus.views.pictures.scene import text_width
from prunus.views.words import phrases

LINE = 14.0
BADGE = 9.0  # half the height of a node's number
WORDS_INSET = 17.0
_WIDEST_BRANCH = 13.0
_WRAP = 24  # characters
_MOST_LEVELS = 3
_MOST_CHARACTERS = 150
_MOST_IN_FULL, _LEVELS_IF_CUT = 1000, 20  # characters of a condition, and levels of a longer one
_WIDEST_WRAP, _FEW_LINES = 48, 4

CUT_NOTE = 'A list that ends in "others" or "more" is cut short; the rules have every level.'


@dataclass
class Place:
    """The position, words and branch thickness of a node that is drawn."""

    lines: list[str]
    thickness: float
    is_end: bool  # a leaf, or a folded subtree
    is_cut: bool = False  # it should name every level, but they are too many
    x: float = 0.0
    y: float = 0.0


def unfolded(model: Model, max_leaves: int, max_depth: int, keep: int | None = None) -> set[int]:
    """Choose the splits to draw: those on the path to `keep`, then the ones that matter most."""
    tree = model.tree
    gains = relative_gains(tree)
    path = set(tree.path(keep)) if keep is not None else set()
    opened: set[int] = set()
    waiting = [(False, 0.0, 0)]
    while waiting:
        _, _, node = heapq.heappop(waiting)
        has_room = len(opened) + 1 < max_leaves and tree.depth[node] < max_depth
        if tree.is_split[node] and (has_room or node in path):
            opened.add(node)
            for child in (node + 1, int(tree.right[node])):
                heapq.heappush(waiting, (child not in path, -gains[child], child))
    return opened


def in_full(word: Callable[[int], str]) -> tuple[str, bool]:
    """Return a condition with all its levels unless they are too many, and whether it was cut.

    `word` takes the most levels to name.
    """
    whole = word(phrases.ALL)
    words = whole if len(whole) <= _MOST_IN_FULL else word(_LEVELS_IF_CUT)
    return words, words != whole


def _branch_words(model: Model, node: int, rule: Rule) -> tuple[str, int, bool]:
    """Return a branch's words, the width to wrap them at, and whether they need `CUT_NOTE`."""
    if model.adjusted:  # its picture is for working predictions out, which takes every level
        words, is_cut = in_full(partial(phrases.step, model, node, rule))
        return words, min(max(len(words) // _FEW_LINES, _WRAP), _WIDEST_WRAP), is_cut
    words = phrases.step(model, node, rule, _MOST_LEVELS)
    if len(words) > _MOST_CHARACTERS:
        words = f"{words[: _MOST_CHARACTERS // 2]}…{words[-_MOST_CHARACTERS // 2 :]}"
    return words, _WRAP, False


def _wrap(words: str, width: int) -> list[str]:
    return textwrap.wrap(words, width, break_long_words=False, break_on_hyphens=False)


def lay_out(
    model: Model,
    max_leaves: int,
    max_depth: int,
    keep: int | None,
    left: float,
    top: float,
    below: float,
) -> tuple[dict[int, Place], float]:
    """Return the places of the drawn nodes, in preorder, and the picture's bottom edge.

    Ends, which are leaves and folded subtrees, share one x. `below` is extra room under each end,
    for a taller picture beside it.
    """
    tree, opened = model.tree, unfolded(model, max_leaves, max_depth, keep)
    places: dict[int, Place] = {}
    words: dict[int, str] = {}
    for node, rule in walk(model):
        parent = int(tree.parent[node])
        if node and parent not in opened:
            continue
        words[node], width, is_cut = _branch_words(model, node, rule)
        thickness = 1.2 + (_WIDEST_BRANCH - 1.2) * tree.n_rows[node] / tree.n_rows[0]
        place = Place(_wrap(words[node], width), thickness, node not in opened, is_cut)
        start = places[parent].x if node else left - WORDS_INSET
        place.x = start + WORDS_INSET + max(map(text_width, place.lines)) + BADGE + 6
        places[node] = place

    edge = max(place.x for place in places.values())
    for node, place in places.items():
        if place.is_end:
            room = edge - (places[tree.parent[node]].x if node else 0) - WORDS_INSET - BADGE - 6
            options = (_wrap(words[node], width) for width in range(_MOST_CHARACTERS, _WRAP, -6))
            fitting = (lines for lines in options if max(map(text_width, lines)) <= room)
            place.lines, place.x = next(fitting, place.lines), edge

    # An inner branch runs lower than its first leaf, so that leaf's headroom is enough for it too.
    bottom, headroom = top, 0.0
    for place in places.values():
        needed = len(place.lines) * LINE + place.thickness / 2 + 3
        headroom = max(headroom, needed - (0 if place.is_end else LINE))
        if place.is_end:
            place.y = bottom + headroom
            bottom, headroom = place.y + BADGE + 3 + below, 0.0
    for node in sorted(opened, reverse=True):
        places[node].y = (places[node + 1].y + places[tree.right[node]].y) / 2
    return places, bottom

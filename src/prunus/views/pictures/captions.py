"""The words that both layouts put on a tree, and the key, legend and notes under it."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from prunus.common import formats
from prunus.common.messages import counted
from prunus.model.fitted import Model
from prunus.views.conditions import Condition, Levels, last_step, walk
from prunus.views.pictures.adjustments import CUT_NOTE, LONGEST_LIST, Listing
from prunus.views.pictures.folding import unfolded
from prunus.views.pictures.palette import INK, SOFT
from prunus.views.pictures.scene import Box, Curve, Shape, Text, text_width, wrapped
from prunus.views.pictures.style import LINE, MARGIN, SMALL, Style
from prunus.views.words import findings, phrases
from prunus.views.words.splits import Impurities, p_words
from prunus.views.words.targets import wording_of

_MOST_CHARACTERS = 150  # of a branch's words
_FOLDED_NOTE = "A folded branch shows the range of its groups' starts; the rules have each one."


class Key(NamedTuple):
    """One entry of a picture's key: a patch of colour or, given its dashes, a line."""

    words: str
    colour: str
    width: float = 11.0
    dashes: tuple[float, ...] | None = None


def draw_key(shapes: list[Shape], keys: Iterable[Key], y: float, right: float) -> float:
    """Draw a key whose first line is at `y`, and return the level of its last."""
    x = MARGIN
    for key in keys:
        lines = wrapped(key.words, right - MARGIN - key.width - 5, SMALL)
        length = key.width + 5 + max(text_width(line, SMALL) for line in lines)
        if x > MARGIN and x + length > right:
            x, y = MARGIN, y + LINE + 2
        if key.dashes is None:
            shapes.append(Box(x, y - 5.5, key.width, 11, key.colour))
        else:
            shapes.append(Curve([(x, y), (x + key.width, y)], key.colour, 1.5, key.dashes))
        for row, line in enumerate(lines):
            shapes.append(Text(x + key.width + 5, y + row * LINE, line, SOFT, SMALL))
        x, y = x + length + 16, y + (len(lines) - 1) * LINE
    return y


def draw_notes(shapes: list[Shape], text: str, y: float, right: float, colour: str = SOFT) -> float:
    """Write a paragraph below the line at `y`, and return the level of its last line."""
    for line in wrapped(text, right - MARGIN, SMALL) if text else ():
        y += LINE - 1
        shapes.append(Text(MARGIN, y, line, colour, SMALL))
    return y


def shortened(words: str) -> str:
    half = _MOST_CHARACTERS // 2
    return words if len(words) <= _MOST_CHARACTERS else f"{words[:half]}…{words[-half:]}"


class Legend:
    """The lists of levels that a picture cuts short, each under a letter."""

    def __init__(self, most_levels: int) -> None:
        self.most_levels = most_levels
        self.letters: dict[str, str] = {}

    def worded(self, condition: Condition, is_beside_its_opposite: bool = False) -> str:
        """Word a condition. If that cuts its list short, add the letter of the whole list."""
        words, whole = (phrases.brief(condition, x) for x in (self.most_levels, phrases.ALL))
        if not isinstance(condition, Levels):
            return words
        star, is_cut = "*" if words.endswith("*") else "", words != whole
        repeats = phrases.is_denial(condition, None) and len(condition.codes) > 2
        if is_beside_its_opposite and condition.negated and (is_cut or repeats):
            blank = ", or blank" if condition.blank and condition.column.has_blanks else ""
            words = f"{condition.column.shown} is any other{blank}"
            if phrases.is_denial(condition, None):  # its opposite has the shorter list
                return words + star
        elif not is_cut:
            return words
        rounds, place = divmod(len(self.letters), 26)
        most = None if is_beside_its_opposite and condition.negated else phrases.ALL
        entry = f"{condition.column.shown}: {', '.join(phrases.named_levels(condition, most))}."
        letter = self.letters.setdefault(entry, f"{chr(ord('A') + place)}{rounds or ''}")
        return f"{words.removesuffix('*')} (list\xa0{letter}){star}"

    def draw(self, shapes: list[Shape], y: float, right: float) -> float:
        for entry, letter in self.letters.items():
            text = entry if len(entry) <= LONGEST_LIST else f"{entry[:LONGEST_LIST]}… {CUT_NOTE}"
            y = draw_notes(shapes, f"List {letter}, {text}", y, right, INK)
        return y


class Captions:
    """The nodes of a tree that are drawn, with their words."""

    def __init__(self, model: Model, style: Style, max_leaves: int, most_levels: int) -> None:
        self.model, self.tree, self.style = model, model.tree, style
        self.wording = wording_of(model, style.decimals)
        self.impurities = Impurities(model) if style.impurity else None
        self.opened = unfolded(model, max_leaves, style.max_depth, style.highlight)
        self.path = set() if style.highlight is None else set(self.tree.path(style.highlight))
        self.legend = Legend(most_levels)
        self.branches = {0: "All rows"} | {
            node: self.legend.worded(last_step(model, node, rule), is_beside_its_opposite=True)
            for node, rule in walk(model)
            if node and self.tree.parent[node] in self.opened
        }

    @cached_property
    def ends(self) -> list[int]:
        """The leaves and the folded branches, in order."""
        return [node for node in self.branches if node not in self.opened]

    @property
    def is_folded(self) -> bool:
        return bool(self.tree.is_split[self.ends].any())

    def number(self, node: int) -> str:
        return str(self.model.node_numbers[node]) if self.style.numbers else ""

    def figures(self, split: int, most: int | None = None) -> list[str]:
        """Return the phrases that describe a split's training rows, with `most` shares or means."""
        n_rows = self.tree.n_rows
        rows = counted(n_rows[split], "row")
        if not self.style.counts:
            rows = f"{formats.percent(n_rows[split] / n_rows[0])} of rows"
        checks = self.impurities.of_split(split) if self.impurities else []
        observed = map(shortened, self.wording.observed(split)[:most])
        return [rows, *observed, *checks, *p_words(self.tree, split)]

    def footnotes(
        self, shapes: list[Shape], y: float, right: float, own: Sequence[str], more: Listing | None
    ) -> float:
        """Write the legend, a layout's `own` notes and the common ones, and return their end."""
        conditions = [*self.branches.values(), *(more.conditions if more else ())]
        notes = [*own, *phrases.footnotes(self.model, conditions)]
        notes += [self.impurities.note()] if self.impurities else []
        notes += more.footnotes() if more else []
        notes += [_FOLDED_NOTE] if more and self.is_folded else []
        y = self.legend.draw(shapes, y + 3, right)
        return draw_notes(shapes, " ".join(notes + findings.caveats(self.model)), y, right)


def flowed(
    phrases: Sequence[str], room: float, size: float = SMALL, joint: str = " · "
) -> list[str]:
    """Join small phrases into lines that fit a width, and break one only if it is too wide."""
    lines: list[str] = []
    for phrase in phrases:
        if lines and text_width(joined := f"{lines[-1]}{joint}{phrase}", size) <= room:
            lines[-1] = joined
        else:
            lines += wrapped(phrase, room, size)
    return lines

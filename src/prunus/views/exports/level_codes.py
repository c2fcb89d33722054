"""A category's cells as whole numbers, for the exports that look each cell up once."""

from typing import NamedTuple

from prunus.model.schema import Column, Label
from prunus.views.conditions import Levels
from prunus.views.exports.spellings import numbers_for_blank, spellings_of

BLANK, NEW = -1, 0  # the levels count from 1


class Codes(NamedTuple):
    """The code of each spelling. A cell is tried as it is, then trimmed, then in lower case too."""

    exact: dict[Label, int]
    trimmed: dict[Label, int]
    lowered: dict[Label, int]


def is_spelt(column: Column) -> bool:
    """Say whether a category's cells are compared as text, and not as numbers."""
    return column.has_text_levels or column.is_boolean


def codes_of(column: Column) -> Codes:
    found = Codes({}, {}, {})
    if not is_spelt(column):
        found.exact.update({level: code for code, level in enumerate(column.levels, 1)})
        found.exact.update(dict.fromkeys(numbers_for_blank(column), BLANK))
        return found
    each = {x + 1: Levels(column, False, frozenset({x}), False) for x in range(len(column.levels))}
    for code, condition in {BLANK: Levels(column, True, frozenset(), False), **each}.items():
        spelt = spellings_of(condition)
        for codes, texts in zip(found, (spelt.exact, spelt.trimmed, spelt.lowered), strict=True):
            codes.update(dict.fromkeys(texts, code))
    return found


def listed_codes(condition: Levels) -> list[int]:
    """Return the codes that meet a condition or, if it is negated, that fail it."""
    blank = [BLANK] if condition.blank != condition.negated else []
    return [*blank, *(code + 1 for code in sorted(condition.codes))]

"""What each condition of a report's groups says, for its search to match."""

import math
from dataclasses import replace
from typing import Any

from prunus.views.conditions import Condition, Levels, Range
from prunus.views.page.nodes import Nodes
from prunus.views.words import phrases


def _meaning(index: int, condition: Condition) -> dict[str, Any]:
    """Return the levels that a condition lists or denies, and its parts that stand alone."""
    name = condition.column.shown
    meaning: dict[str, Any] = {"column": index}
    words, parts = phrases.bare(condition, phrases.ALL), list[str]()
    if isinstance(condition, Levels) and condition.codes:
        if phrases.is_denial(condition, phrases.ALL):
            meaning["denied"] = sorted(condition.codes)
        else:
            meaning["listed"] = condition.passing()
    elif isinstance(condition, Range) and -math.inf < condition.low < condition.high < math.inf:
        ends = replace(condition, high=math.inf), replace(condition, low=-math.inf)
        parts += map(phrases.bare, ends)
    if phrases.brief(condition, phrases.ALL).removesuffix("*") != words:  # it names blanks too
        parts += [words, f"{name} is blank"]
    return meaning | {"parts": parts} if parts else meaning


def search_index(nodes: Nodes) -> dict[str, Any]:
    """Return the columns, each distinct condition, and each group's places among those."""
    places: dict[tuple[int, Condition], int] = {}
    groups = {
        row["number"]: [places.setdefault(pair, len(places)) for pair in row["conditions"]]
        for row in nodes.rows
        if row["conditions"] is not None
    }
    return {
        "columns": {
            index: {"name": column.shown, "levels": levels}
            for index, column, _, levels in nodes.fields
        },
        "conditions": [_meaning(*pair) for pair in places],
        "groups": groups,
    }

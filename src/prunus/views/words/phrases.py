"""Conditions in words."""

import math
from typing import Any

import numpy as np

from prunus.common import formats
from prunus.model.fitted import Model
from prunus.model.schema import UNSEEN, Column
from prunus.views.conditions import Condition, Levels, Range, Rule, last_step
from prunus.views.words import thresholds

STAR_NOTE = "* Also takes a blank or a category that training never saw in this column."
HAND_NOTE = "† This question was set by hand."
ALL = 10**9  # as `most`: every level in full, but in the words of a shorter list
KNOWN, BLANK, NEW = range(3)
_LONGEST_LABEL, _LONGEST_DENIAL, _MOST_IN_A_FACT = 30, 4, 6
_COMPARISONS = {
    **dict.fromkeys(("date", "datetime"), ("after", "on or before")),
    **dict.fromkeys(("month", "time"), ("after", "up to")),
}


def _range_words(condition: Range) -> str:
    column = condition.column
    over, up_to = _COMPARISONS.get(column.kind, ("over", "up to"))
    if condition.low > -math.inf and condition.high < math.inf:
        up_to = "and " + up_to
    ends = [(over, condition.low), (up_to, condition.high)]
    parts = (f"{word} {thresholds.threshold(column, x)}" for word, x in ends if math.isfinite(x))
    return " ".join(parts)


def _level_list(condition: Levels, codes: list[int], most: int | None, *more: str) -> str:
    levels = condition.column.levels
    shown = [*codes[:most], codes[-1]] if most and len(codes) > most + 1 else codes
    labels = [thresholds.level(levels[code]) for code in shown]
    if most and most < ALL:
        others = map(thresholds.level, levels)
        known = list(others) if max(map(len, labels), default=0) > _LONGEST_LABEL else []
        labels = [formats.shortened(label, known, _LONGEST_LABEL) for label in labels]
    if condition.column.ordered and 3 < len(codes) == codes[-1] - codes[0] + 1:
        return f"from {labels[0]} to {labels[-1]}"
    if most and len(codes) > most + 1:
        labels = [*labels[:most], f"{len(codes) - most:,} {'more' if more else 'others'}"]
    return formats.joined([*labels, *more], "or")


def _parts(condition: Condition, most: int | None) -> tuple[str, bool, bool]:
    """Return a condition's main words, and whether blanks and new levels still need a mention."""
    name = formats.printable(condition.column.name)
    if condition.only_blanks:
        return f"{name} is blank", False, False
    if isinstance(condition, Range):
        if words := _range_words(condition):
            return f"{name} {words}", condition.blank, False
    elif condition.codes:
        passing = condition.passing()
        fewest = 0 if condition.column.n_rare else 2
        # A long list is cut short, and the two sides of its question would then read alike.
        is_long = most and len(condition.codes) > _LONGEST_DENIAL
        longest = math.inf if is_long else max(len(condition.codes), fewest)
        if condition.negated and not 0 < len(passing) <= longest:
            others = _level_list(condition, sorted(condition.codes), most)
            return f"{name} is not {others}", condition.blank, False
        if condition.negated and condition.column.n_rare:
            words = _level_list(condition, passing, most, "a rare or new one")
            return f"{name} is {words}", condition.blank, False
        words = _level_list(condition, passing, most)
        return f"{name} is {words}", condition.blank, condition.negated
    return f"{name} is {'anything' if condition.blank else 'not blank'}", False, False


def brief(condition: Condition, most: int | None = None) -> str:
    """Word a condition briefly, with a star for what training never saw. Lists stop at `most`."""
    words, blank, new = _parts(condition, most)
    # A star stands for blanks and new levels together, so it will not do where they part ways.
    parts_from_new = isinstance(condition, Levels) and not condition.negated
    if blank and (condition.column.has_blanks or parts_from_new):
        negation = f"{formats.printable(condition.column.name)} is not "
        if words.startswith(negation):  # "is not a, or blank" could be read as "neither"
            words = f"{negation.removesuffix('not ')}blank, or not {words.removeprefix(negation)}"
        else:
            words += ", or blank"
        blank = False
    return f"{words}*" if blank or new else words


def step(model: Model, node: int, rule: Rule, most: int | None = None) -> str:
    """Word the branch into a node, with a mark if its question was set by hand."""
    if not node:
        return "All rows"
    return hand_mark(model, node) + brief(last_step(model, node, rule), most)


def hand_mark(model: Model, node: int) -> str:
    return "† " if node and model.is_by_hand[model.tree.parent[node]] else ""


def hand_notes(model: Model) -> list[str]:
    return [HAND_NOTE] if model.is_by_hand.any() else []


def complete(condition: Condition) -> str:
    """Word a condition in full, naming blanks and new categories instead of using a footnote."""
    words, blank, new = _parts(condition, None)
    extras = " or ".join(word for word, applies in (("blank", blank), ("new", new)) if applies)
    return f"{words} (or {extras})" if extras else words


def bare(condition: Condition, most: int | None = None) -> str:
    """Word a condition for a row whose value is neither blank nor new."""
    return _parts(condition, most)[0]


def rule_words(rule: Rule) -> str:
    return "; ".join(map(complete, rule.values())) or "all rows"


def state_of(column: Column, cells: Any) -> Any:
    """Say of encoded cells whether each is `KNOWN`, `BLANK` or a `NEW` level."""
    return np.isnan(cells) * BLANK + ((cells == UNSEEN) & (column.kind == "category")) * NEW


def fact(condition: Condition, state: int, estimated: bool = False) -> str:
    """Say why a cell in this state meets a condition."""
    name = formats.printable(condition.column.name)
    if state == BLANK and estimated:
        return f"{bare(condition)} (blank, and estimated so)"
    if state == NEW and condition.column.n_rare:
        return f"{name} has a value that was rare in training, or not seen"
    if state != KNOWN:
        return f"{name} {'is blank' if state == BLANK else 'has a value not seen in training'}"
    return bare(condition, _MOST_IN_A_FACT)

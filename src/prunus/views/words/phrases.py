"""Conditions in words."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec.structs import replace as amend

from prunus.common import formats
from prunus.model.fitted import Model
from prunus.model.schema import UNSEEN, Column
from prunus.views.conditions import (
    Condition,
    Levels,
    Range,
    Rule,
    is_estimated,
    is_usual,
    last_step,
)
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


def _flag_value(condition: Range) -> str | None:
    """Return the one value of a 0/1 column that meets a condition, if there is just one."""
    passing = [value for value in (0, 1) if condition.low < value <= condition.high]
    if not condition.column.binary or len(passing) != 1:
        return None
    return thresholds.level(condition.column.shown_levels(passing)[0])


def _level_list(condition: Levels, codes: list[int], most: int | None, *more: str) -> list[str]:
    column = condition.column
    shown = [*codes[:most], codes[-1]] if most and len(codes) > most + 1 else codes
    labels = list(map(thresholds.level, column.shown_levels([column.levels[x] for x in shown])))
    if most and most < ALL:
        others = map(thresholds.level, column.shown_levels())
        known = list(others) if max(map(len, labels), default=0) > _LONGEST_LABEL else []
        labels = [formats.shortened(label, known, _LONGEST_LABEL) for label in labels]
    if column.ordered and 3 < len(codes) == codes[-1] - codes[0] + 1:
        return [f"from {labels[0]} to {labels[-1]}"]
    if most and len(codes) > most + 1:
        labels = [*labels[:most], f"{len(codes) - most:,} {'more' if more else 'others'}"]
    return [*labels, *more]


def _denial(labels: list[str]) -> str:
    """Deny a list of levels in words that have one reading, which "not a or b" has not."""
    if len(labels) == 2:
        return f"neither {labels[0]} nor {labels[1]}"
    return f"{'none of' if labels[1:] else 'not'} {formats.joined(labels, 'or')}"


def is_denial(condition: Condition, most: int | None) -> bool:
    """Say whether a condition is worded by the levels that fail it."""
    if not (isinstance(condition, Levels) and condition.codes and condition.negated):
        return False
    fewest = 0 if condition.column.n_rare else 2
    # A long list is cut short, and the two sides of its question would then read alike.
    is_long = most and len(condition.codes) > _LONGEST_DENIAL
    longest = math.inf if is_long else max(len(condition.codes), fewest)
    return not 0 < len(condition.passing()) <= longest


def named_levels(condition: Levels, most: int | None) -> list[str]:
    """Return all the levels that a condition's words stand for, or deny."""
    codes = sorted(condition.codes) if is_denial(condition, most) else condition.passing()
    levels = condition.column.shown_levels()
    return [thresholds.level(levels[code]) for code in codes]


def _parts(condition: Condition, most: int | None) -> tuple[str, bool, bool]:
    """Return a condition's main words, and whether blanks and new levels still need a mention."""
    name = condition.column.shown
    if condition.only_blanks:
        return f"{name} is blank", False, False
    blank = condition.blank and (condition.column.has_blanks or not condition.is_usual)
    if isinstance(condition, Range):
        if value := _flag_value(condition):
            return f"{name} is {value}", blank, False
        if words := _range_words(condition):
            return f"{name} {words}", blank, False
    elif is_denial(condition, most):
        others = _level_list(condition, sorted(condition.codes), most)
        return f"{name} is {_denial(others)}", blank, False
    elif condition.codes:
        rare = ["a rare or new one"] if condition.negated and condition.column.n_rare else []
        words = formats.joined(_level_list(condition, condition.passing(), most, *rare), "or")
        return f"{name} is {words}", blank, condition.negated and not (rare or condition.is_usual)
    return f"{name} is {'anything' if condition.blank else 'not blank'}", False, False


def brief(condition: Condition, most: int | None = None) -> str:
    """Word a condition briefly, with a star that `footnotes` explains. Lists stop at `most`."""
    words, blank, new = _parts(condition, most)
    # A star stands for blanks and new levels together, so it will not do where they part ways.
    parts_from_new = isinstance(condition, Levels) and not condition.negated
    if blank and (condition.column.has_blanks or parts_from_new):
        if is_denial(condition, most):  # "is not a, or blank" could be read as "neither"
            lead = f"{condition.column.shown} is "
            words = f"{lead}blank, or {words.removeprefix(lead)}"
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


def usual_notes(model: Model) -> list[str]:
    """Return the footnote on where blanks and new levels go, if any branch leaves that to it."""
    tree = model.tree
    asked = (split for split in tree.splits.tolist() if not is_estimated(model, split))
    splits = np.array([split for split in asked if is_usual(model, split)], int)
    columns = [model.schema.columns[index] for index in tree.column[splits]]
    has_levels = any(column.kind == "category" for column in columns)
    if not has_levels and all(column.has_blanks for column in columns):
        return []
    left, right = splits + 1, tree.right[splits]
    by_rows, by_weight = (np.sign(x[left] - x[right]) for x in (tree.n_rows, tree.weight))
    amount = "rows"
    if (by_rows != by_weight).any():
        target = model.target
        amount = "exposure" if target.exposure else "weight"
        amount = "follow-up, in expected events" if target.follow_up else amount
    what = "A blank or a new category" if has_levels else "A blank"
    tie = ", or the second of two equal ones" if (by_weight == 0).any() else ""
    return [f"{what} that no branch mentions follows the one with more {amount}{tie}."]


def footnotes(model: Model, texts: Iterable[str] | None = None) -> list[str]:
    """Return the notes on a tree's conditions. That on stars comes if one ends any of `texts`."""
    has_star = any(text.endswith("*") for text in texts or ())
    notes = [STAR_NOTE] if has_star else []
    return notes + usual_notes(model) + ([HAND_NOTE] if model.is_by_hand.any() else [])


def literal(condition: Condition) -> str:
    """Word a condition for a program's reader: with real names and thresholds, and no footnote."""
    column = amend(condition.column, title="", level_titles=(), binary=False)
    return complete(replace(condition, column=column, is_usual=False))


def complete(condition: Condition) -> str:
    """Word a condition with every level, and with words in place of a star."""
    words, blank, new = _parts(condition, None)
    extras = " or ".join(word for word, applies in (("blank", blank), ("new", new)) if applies)
    return f"{words} (or {extras})" if extras else words


def bare(condition: Condition, most: int | None = None) -> str:
    """Word a condition for a row whose value is neither blank nor new."""
    return _parts(condition, most)[0]


def rule_words(rule: Rule) -> str:
    return "; ".join(map(complete, rule.values())) or "all rows"


def state_of(column: Column, cells: Any) -> Any:
    """Say of encoded cells whether each is `KNOWN`, `BLANK` or `NEW`: a level, or no 0 or 1."""
    is_new = (cells == UNSEEN) & (column.kind == "category")
    if column.binary:
        is_new = np.abs(np.abs(cells - 0.5) - 0.5) > 0
    return np.isnan(cells) * BLANK + is_new * NEW


def fact(condition: Condition, state: int, estimated: bool = False) -> str:
    """Say why a cell in this state meets a condition."""
    name = condition.column.shown
    if condition.column.binary and (state == NEW or (state == BLANK and estimated)):
        plain = replace(condition, column=amend(condition.column, binary=False))
        return fact(plain, KNOWN if state == NEW else state, estimated)
    if state == BLANK and estimated:
        return f"{bare(condition)} (blank, and estimated so)"
    if state == NEW and condition.column.n_rare:
        return f"{name} has a value that was rare in training, or not seen"
    if state != KNOWN:
        return f"{name} {'is blank' if state == BLANK else 'has a value not seen in training'}"
    return bare(condition, _MOST_IN_A_FACT)

"""The texts that an export must take for a level or for a blank, as prunus does."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from prunus.common.formats import label_text, printable
from prunus.data.levels import as_typed_columns_show
from prunus.data.stand_ins import as_cast, as_stored, numbers_among
from prunus.data.text.clock import WORDS
from prunus.data.text.spellings import clean, fold, is_word
from prunus.model.fitted import Model
from prunus.model.schema import Column, Label
from prunus.views.conditions import Levels
from prunus.views.words.thresholds import unit_of


def blank_words(model: Model) -> list[str]:
    """Return what the training table wrote for a blank in any column of numbers or dates."""
    columns = (column for column in model.schema.columns if not column.has_text_levels)
    return sorted({word for column in columns for word in words_for_blank(column)})


def words_for_blank(column: Column) -> list[str]:
    """Return the texts that are blanks in a column. Among numbers, `numbers_for_blank` are too."""
    if not column.has_text_levels:
        return [*column.blanks, *(x for x in column.stand_ins if not numbers_among([x]))]
    labels = (text for code, text in column.labels if label_text(code) in column.stand_ins)
    spelt = (way for text in column.stand_ins for way in as_cast(text))
    return list(dict.fromkeys([*column.blanks, *spelt, *labels]))


def numbers_for_blank(column: Column) -> list[float]:
    is_number = column.kind == "number" or (
        column.kind == "category" and not column.has_text_levels
    )
    return as_stored(numbers_among(column.stand_ins)) if is_number else []


@lru_cache(16)
def variants_of(column: Column) -> tuple[tuple[str, Label], ...]:
    """Return the other texts for each level: stray spellings, and its code in a file."""
    levels = set(column.levels)
    codes = ((label_text(code), text) for code, text in column.labels if text in levels)
    unlabelled = ((text, text) for text in column.levels if column.labels and isinstance(text, str))
    ways = ((way, level) for code, level in (*codes, *unlabelled) for way in as_cast(code))
    others = (pair for pair in (*as_typed_columns_show(column), *ways) if pair[0] not in levels)
    return tuple(dict([*column.variants, *others]).items())


def loading_remarks(columns: Iterable[Column]) -> list[str]:
    """Say how to load the columns whose text no export reads."""
    remarks = []
    for column in columns:
        name = printable(column.name)
        if column.spelling == WORDS:
            remarks.append(f"Load {name} as durations such as 2:50:00, and not as 2h 50m.")
        elif column.abbreviated or unit_of(column):
            unit = f" of {unit_of(column)}" if unit_of(column) else ""
            remarks.append(f"Load {name} as plain numbers{unit}.")
    return remarks


@dataclass(frozen=True)
class Spellings:
    """The texts that a condition on text or booleans lists. A cell need match only one way."""

    exact: list[str]
    lowered: list[str]  # compared with the cell in lower case, without the spaces around it
    trimmed: list[str]  # compared with the cell without those spaces


_BOOLEANS = {False: ["false", "0", "0.0"], True: ["true", "1", "1.0"]}


def spellings_of(condition: Levels) -> Spellings:
    """Return the texts that match a condition's levels, and any blank that it has to list."""
    column, listed = condition.column, condition.listed()
    if column.is_boolean:
        lowered = [text for level in listed for text in _BOOLEANS[bool(level)]]
        exact = []
    else:
        loose = _loose_levels(column)
        exact = list(map(label_text, listed))
        lowered = [text.lower() for text in exact if text in loose]
    chosen = set(listed)
    exact += [text for text, level in variants_of(column) if level in chosen]
    trimmed = []
    if condition.blank != condition.negated:
        trimmed = [text for text in words_for_blank(column) if text not in column.blanks]
        exact += column.blanks
        if all(clean(label_text(level)) for level in column.levels):
            lowered.append("")
        elif "" not in column.levels:
            exact.append("")
    # Databases differ in how they lower other letters than these.
    covered = set(lowered)
    exact = [text for text in exact if not (text.isascii() and text.strip(" ").lower() in covered)]
    return Spellings(exact, lowered, trimmed)


@lru_cache(16)  # each question on a column asks again
def _loose_levels(column: Column) -> set[str]:
    """Return the levels that a cell may match in another case or spacing."""
    if column.n_rare and column.as_typed:
        return set()
    texts = list(map(label_text, column.levels))
    folded, counts = np.unique([fold(text) for text in texts], return_counts=True)
    alone = set(folded[counts == 1].tolist())
    return {
        text
        for text in texts
        if text and text == clean(text) and fold(text) in alone
        if is_word(text) or not column.n_rare or text.lower() == text.upper()
    }

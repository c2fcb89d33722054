"""The texts that an export must take for a level or for a blank, as prunus does."""

from dataclasses import dataclass

import numpy as np

from prunus.common.formats import label_text
from prunus.data.text.spellings import clean, fold, is_word
from prunus.model.fitted import Model
from prunus.model.schema import Column
from prunus.views.conditions import Levels


def blank_words(model: Model) -> list[str]:
    """Return what the training table wrote for a blank in any column of numbers or dates."""
    columns = (column for column in model.schema.columns if not column.has_text_levels)
    return sorted({word for column in columns for word in column.blanks})


@dataclass(frozen=True)
class Spellings:
    """The texts that a condition on text or booleans lists. A cell need match only one way."""

    exact: list[str]
    lowered: list[str]  # compared with the cell in lower case, without the spaces around it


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
    exact += [text for text, level in column.variants if level in chosen]
    if condition.blank != condition.negated:
        exact += column.blanks
        if all(clean(label_text(level)) for level in column.levels):
            lowered.append("")
        elif "" not in column.levels:
            exact.append("")
    # Databases differ in how they lower other letters than these.
    covered = set(lowered)
    exact = [text for text in exact if not (text.isascii() and text.strip(" ").lower() in covered)]
    return Spellings(exact, lowered)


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

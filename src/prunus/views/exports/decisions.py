"""The tree as lists of "if this, then that", in which each question stands once."""

from dataclasses import dataclass

import numpy as np

from prunus.common import bounds
from prunus.common.formats import label_text
from prunus.common.messages import InputError
from prunus.data.text.spellings import clean, fold, is_word
from prunus.model.fitted import Model
from prunus.model.schema import Column
from prunus.views.conditions import Condition, Levels, branch

MOST_NESTED = 8  # SQL Server nests ten CASEs at most, and a condition may hold some of its own


@dataclass(frozen=True)
class Decisions:
    """The first arm whose conditions all hold decides. A number is a leaf's index."""

    arms: list[tuple[list[Condition], "Decisions | int"]]
    otherwise: int


def decisions_of(model: Model) -> Decisions | int:
    """A list goes on down the bushier branch, so lists nest no deeper than log2 of the leaves."""
    tree = model.tree
    nesting = np.zeros(len(tree), np.int64)
    for node in tree.splits[::-1]:
        low, high = sorted((nesting[node + 1], nesting[tree.right[node]]))
        nesting[node] = max(low + 1, high)

    def from_node(node: int, depth: int) -> Decisions | int:
        arms: list[tuple[list[Condition], Decisions | int]] = []
        while tree.is_split[node]:
            side, node = sorted((node + 1, int(tree.right[node])), key=nesting.__getitem__)
            asked, then = [branch(model, side)], from_node(side, depth + 1)
            if isinstance(then, Decisions) and depth >= MOST_NESTED:
                arms += [(asked + more, leaf) for more, leaf in then.arms]
                then = then.otherwise
            arms.append((asked, then))
        return Decisions(arms, node) if arms else node

    return from_node(0, 1)


def check_exportable(model: Model) -> None:
    """Refuse a model that conditions alone cannot express, or that would be too long."""
    if model.normal and set(model.normal.columns) & set(model.used_columns):
        raise InputError(
            "A model with missing='em' fills each blank from the row's other columns, which an "
            "export cannot repeat exactly. Fit with missing='learn' or missing='impute'."
        )
    n_values = model.n_leaves * (model.tree.value.shape[1] + 2)
    remedy = "Prune the tree first."
    bounds.refuse_above(bounds.MAX_EXPORT_VALUES, n_values, "Leaves times outputs", remedy)


def blank_words(model: Model) -> list[str]:
    """What the training table wrote for a blank among numbers or dates, in any such column."""
    columns = (column for column in model.schema.columns if not column.has_text_levels)
    return sorted({word for column in columns for word in column.blanks})


@dataclass(frozen=True)
class Spellings:
    """The texts that a condition on text or booleans lists. A cell need match only one way."""

    exact: list[str]
    lowered: list[str]  # compared with the cell in lower case, without the spaces around it


_BOOLEANS = {False: ["false", "0", "0.0"], True: ["true", "1", "1.0"]}


def spellings_of(condition: Levels) -> Spellings:
    """As `prunus.data.levels` matches them. Blank texts are listed where a blank needs listing."""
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
    """Those that a cell may match in another case or spacing."""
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

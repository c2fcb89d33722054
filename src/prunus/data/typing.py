"""Deciding what each column of text is. The rules are the same for a file and for a frame."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace as amend

from prunus.common.messages import InputError, counted, listed
from prunus.common.workers import Workers
from prunus.data.codebook import decoded
from prunus.data.frames import Frame, refuse_repeats, table_of
from prunus.data.identifiers import FEW_ENTITIES, IDENTIFIER_NAME
from prunus.data.settled import Settled
from prunus.data.text import conversions
from prunus.data.text.column import TextColumn, text_column
from prunus.data.text.numbers import matches
from prunus.data.text.reader import TextReader
from prunus.data.text.units import find_unit, without_unit
from prunus.model.schema import BOOLEANS, CLOCK_KINDS, FEW_LEVELS, Column

Typed = tuple[pd.Series, Column]  # a column's values, and how they were spelt


@dataclass(frozen=True)
class Declared:
    """The columns, by exact name, for which the user overrules the typing rules."""

    categorical: Collection[str] = ()
    numeric: Collection[str] = ()
    ignore: Collection[str] = ()
    target: str = ""  # here times and months are classes, since a tree cannot predict them
    amounts: Collection[str] = ()  # the numeric ones that may be durations instead

    def __post_init__(self) -> None:
        categorical, numeric = set(self.categorical), set(self.numeric)
        for name in sorted(categorical & numeric | (categorical | numeric) & set(self.ignore)):
            raise InputError(f"Column {name!r} is in two of categorical=, numeric= and ignore=.")

    @property
    def by_name(self) -> dict[str, str]:
        """What each of the columns was declared to be."""
        return {name: x for x in ("categorical", "numeric", "ignore") for name in getattr(self, x)}

    def kind_of(self, text: TextColumn) -> str:
        if text.name in self.numeric:
            lasts = text.name in self.amounts and text.kind in CLOCK_KINDS
            return "duration" if lasts else "number"
        if text.name in self.categorical:
            if text.is_boolean:
                return "boolean"
            return "code" if text.has_short_numbers else "category"
        mixed_keys = text.plain is None and IDENTIFIER_NAME.search(text.name)
        if mixed_keys and matches(text.distinct, r"\pL.*\d|\d.*\pL").any():
            return "category"
        if text.name == self.target and text.kind in ("month", "time"):
            return "category"
        return text.kind


def _with_unit(text: TextColumn, kind: str, declared: Declared, notes: list[str]) -> Column | None:
    """Return the column as numbers with a unit, if that is what its text is."""
    is_forced = text.name in declared.numeric
    if kind not in ("number", "category") or text.plain is not None or not text.may_have_digits:
        return None
    if not is_forced and (text.name in declared.categorical or IDENTIFIER_NAME.search(text.name)):
        return None
    # A few values, as 36 and 60 months, serve as well as categories, which every export can read.
    are_few = kind == "category" and np.count_nonzero(text.counts) <= FEW_LEVELS
    if are_few or not (unit := find_unit(text)):
        return None
    bare = without_unit(text, unit)
    column = Column(text.name, "number", unit=unit.word, abbreviated=unit.abbreviated)
    if is_forced:
        return column
    if bare.kind != "number":
        return None
    n_strays = int(bare.counts @ ~(bare.numerals.fits["."] | bare.numerals.fits[","]))
    if unit.word:  # a bare 80000 among amounts in lakh is not in lakh
        n_strays += int(text.counts @ matches(text.distinct, r"^[-+]?[\d.,]*[1-9][\d.,]*$"))
    if n_strays and kind == "category":
        notes.append(
            f"{text.name!r} is read as categories: most of it is numbers with one unit, but not "
            f"{counted(n_strays, 'cell')}. To read it as numbers, name it in numeric=."
        )
        return None
    if unit.abbreviated and not bare.sign:
        notes.append(f"In {text.name!r}, K, M and B are read as thousands, millions and billions.")
    return column


def type_texts(
    texts: Sequence[TextColumn],
    declared: Declared,
    notes: list[str],
    workers: Workers,
    stand_ins: tuple[str, ...] = (),
) -> list[Typed]:
    """Return the values of each column of text, with a `Column` that says how they were spelt."""
    kinds = dict[TextColumn, Any](zip(texts, workers.map(declared.kind_of, texts), strict=True))
    ordered = {}
    for text, kind in kinds.items():
        column = _with_unit(text, kind, declared, notes) or Column(text.name, kind)
        if column.kind not in ("category", "boolean", "code"):
            ordered[text], kinds[text] = amend(column, stand_ins=stand_ins), column.kind
    is_file = any(text.origin.is_file for text in texts)
    remedy = f", or name the column in categorical={' or ignore=' if is_file else ''}"
    typed = TextReader(notes=notes).convert(ordered, remedy)
    for text, kind in kinds.items():
        if kind == "code":
            typed[text] = conversions.as_numbers(text, ".", remedy), Column(text.name, "category")
        elif kind == "boolean":
            typed[text] = _booleans(text)
        elif kind == "category":
            typed[text] = _categories(text, text.name in declared.categorical, notes)
    return [typed[text] for text in texts]


def _booleans(text: TextColumn) -> Typed:
    spelt = zip(text.raw.to_pylist(), text.distinct.to_pylist(), strict=True)
    padded = ((raw, BOOLEANS.get(word.lower())) for raw, word in spelt if raw != word)
    variants = tuple(sorted((raw, truth) for raw, truth in padded if truth is not None))
    column = Column(text.name, "category", variants=variants, blanks=text.blank_words)
    return conversions.as_booleans(text), column


def _categories(text: TextColumn, as_typed: bool, notes: list[str]) -> Typed:
    values, renames = conversions.as_categories(text, as_typed, notes)
    if not as_typed and _are_padded_amounts(text):
        how = "Name it in" if text.origin.is_file else "Convert it, with read_table's"
        notes.append(
            f"{text.name!r} is read as categories, since some of its numbers start with 0, as "
            f"codes do. Are they amounts? {how} numeric=."
        )
    variants = tuple(sorted(pair for pair in renames.items() if pair[1]))
    blanks = tuple(sorted(raw for raw, label in renames.items() if not label))
    column = Column(text.name, "category", variants=variants, blanks=blanks, as_typed=as_typed)
    return values, column


def _are_padded_amounts(text: TextColumn) -> bool:
    if len(text.distinct) <= FEW_ENTITIES // 2 or IDENTIFIER_NAME.search(text.name):
        return False
    return not text.counts @ ~matches(text.distinct, r"^-?\d{1,15}$") and text.has_codes


def type_table(frame: Frame, declared: Declared, n_jobs: int | None = None) -> Frame:
    """Return the table with its text typed, and without the columns that are ignored."""
    names = frame.names
    kept = [position for position, name in enumerate(names) if name not in declared.ignore]
    refuse_repeats([names[position] for position in kept])
    frame = decoded(frame, declared.by_name)
    texts = {
        position: text
        for position in frame.may_hold_text()
        if names[position] not in declared.ignore
        if (text := text_column(frame, position, names[position] in declared.numeric))
    }
    if not texts and len(kept) == len(names) and not frame.origin.is_file:
        return frame
    notes = list(frame.notes)
    n_cells = len(frame) * min(len(texts), 20)  # a task is a column
    workers = Workers.from_n_jobs(n_jobs).worth(n_cells)
    results = type_texts(list(texts.values()), declared, notes, workers, frame.settled.blanks)
    typed = dict(zip(texts, results, strict=True))
    columns = {
        names[position]: typed[position][0] if position in typed else frame.column(position)
        for position in kept
    }
    if frame.origin.has_types:
        filled = (column for values, column in results if not values.isna().all())
        notes += numbers_in_text_notes([x for x in filled if x.name not in declared.numeric])
    cells = table_of(columns, len(frame))
    settled = _settled(frame.settled, [column for _, column in results])
    return replace(frame, cells=cells, names=list(columns), settled=settled, notes=tuple(notes))


def numbers_in_text_notes(columns: Sequence[Column]) -> list[str]:
    """Return a note that names the columns of text that were read as numbers, if there are any.

    Where columns have types, digits may have been made text on purpose.
    """
    names = [column.name for column in columns if column.kind == "number"]
    note = f"Read the text in {listed(names, 20)} as numbers. For codes, give categorical=."
    return [note] if names else []


def _settled(before: Settled, found: Sequence[Column]) -> Settled:
    """Add the columns just typed to what was settled before.

    Categories stay text, so they may be read a second time; the spellings and blanks that the first
    reading found are then kept.
    """
    columns = dict(before.columns)
    for column in found:
        if (earlier := columns.get(column.name)) and earlier.kind == column.kind == "category":
            variants = tuple(sorted((dict(earlier.variants) | dict(column.variants)).items()))
            blanks = tuple(sorted({*earlier.blanks, *column.blanks}))
            column = amend(column, variants=variants, blanks=blanks)
        columns[column.name] = column
    return amend(before, columns=columns)

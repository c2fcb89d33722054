"""A file's cells as they were typed, and how to read them."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prunus.common.arrays import Array
from prunus.common.messages import InputError
from prunus.data.frames import Frame, Origin
from prunus.data.settled import Settled, Variable
from prunus.data.stand_ins import stand_in_texts, with_declared_blanks
from prunus.data.text.spellings import PADDING
from prunus.model.schema import Column

IN_UTC = {b"prunus": b"utc"}  # marks a field whose times are in UTC, though it has no zone
_PADDING = f"{PADDING},;"
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass(frozen=True)
class Reading:
    """What the user says about a file. Whatever is None is worked out, or asked for."""

    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    header_line: int | None = None
    no_header: bool = False
    decimal: str | None = None
    date_order: str | None = None
    blanks: tuple[str, ...] = ()
    query: str | None = None  # if the file is a database
    known_words: tuple[str, ...] = ()  # a model's levels and stand-ins: a row with one is data

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal must be '.' or ',', not {self.decimal!r}.")
        if self.date_order not in (None, "dmy", "mdy", "ymd"):
            raise InputError(f"date_order must be dmy, mdy or ymd, not {self.date_order!r}.")
        if self.separator is not None and not re.fullmatch(r"[\t !#-~]", self.separator):
            raise InputError(
                f"delimiter must be one plain character, tab or space, not {self.delimiter!r}."
            )
        if not isinstance(self.query, str | None):
            raise InputError("query must be text, such as SELECT * FROM loans.")
        line = self.header_line
        if line is not None and not (isinstance(line, Integral) and line >= 1):
            raise InputError(f"header_line must be a whole number from 1, not {line!r}.")
        if line and self.no_header:
            raise InputError("Give header_line or no_header, not both.")

    @property
    def text_encoding(self) -> str:
        """The encoding of a file that does not state its own."""
        return self.encoding or "utf-8"

    @property
    def separator(self) -> str | None:
        """The delimiter as a character, even if `delimiter` gives it by name."""
        return self.delimiter and _DELIMITER_NAMES.get(self.delimiter, self.delimiter)


def tidy_names(typed: Sequence[str]) -> list[str]:
    names = (unicodedata.normalize("NFC", name).strip() for name in typed)
    return [name or f"Unnamed: {position}" for position, name in enumerate(names)]


@dataclass(frozen=True, eq=False)
class Cells:
    """Consecutive rows of a table: all text, unless the file has types of its own."""

    table: pa.Table  # under the header as it was typed
    lines: Array  # where each row starts in the file, from 1
    typed: bool = False
    delimiter: str = ""  # of delimited text
    notes: list[str] = field(default_factory=list)
    other_names: dict[str, str] = field(default_factory=dict)  # see `Header`
    n_empty: int = 0  # rows without any value, which are left out
    stored_numbers: Array | None = None  # by line, from 0, and column; see `Origin`
    ends_loosely: bool = False  # these are the last rows, and totals or notes may follow the data
    omits_blanks: bool = False  # as JSON Lines may, so that a column of blanks is not there at all
    codebook: dict[str, Variable] = field(default_factory=dict)

    @classmethod
    def of_values(
        cls,
        names: Sequence[str],
        columns: Sequence[Sequence[Any]],
        first_line: int,
        as_texts: Callable[[Sequence[Any]], pa.Array],
    ) -> "Cells":
        """Make text cells from values that each have their own type, to be typed as a CSV's are."""
        table = pa.table(list(map(as_texts, columns)), names=list(names))
        stored = np.zeros((first_line - 1 + len(table), len(names)), bool)
        for position, column in enumerate(columns):
            if float in set(map(type, column)):
                stored[first_line - 1 :, position] = [
                    type(x) is float and x % 1 > 0 for x in column
                ]
        return cls(table, np.arange(len(table)) + first_line, stored_numbers=stored)

    @classmethod
    def of_typed(cls, table: pa.Table, first_row: int = 1) -> "Cells":
        return cls(table, np.arange(len(table)) + first_row, typed=True)

    @property
    def names(self) -> list[str]:
        if self.typed:
            return list(self.table.column_names)
        return tidy_names(self.table.column_names)

    def keep(self, rows: Array) -> "Cells":
        if rows.all():
            return self
        return replace(self, table=self.table.filter(rows), lines=self.lines[rows])

    def _is_padding(self, position: int) -> bool:
        """Say whether a column of text has nothing but spaces and separators, even as its name."""
        if self.typed or self.table.field(position).name.strip(_PADDING):
            return False
        return not pc.any(pc.not_equal(pc.utf8_trim(self.table[position], _PADDING), "")).as_py()

    def as_frame(self, reading: Reading) -> Frame:
        names, stored = self.names, self.stored_numbers
        kept = [position for position in range(len(names)) if not self._is_padding(position)]
        origin = Origin(
            lines=self.lines,
            unit="row" if self.typed else "line",
            delimiter=self.delimiter,
            other_names=self.other_names,
            decimal=reading.decimal,
            date_order=reading.date_order,
            stored_numbers=None if stored is None else stored[self.lines - 1][:, kept],
        )
        in_utc = (field.name for field in self.table.schema if field.metadata == IN_UTC)
        columns = {name: Column(name, "datetime", utc=True) for name in in_utc}
        settled = Settled(columns, codebook=self.codebook)
        table = self.table.select(kept)
        frame = Frame(table, [names[i] for i in kept], True, origin, settled, tuple(self.notes))
        return with_declared_blanks(frame, stand_in_texts(reading.blanks))


def join_cells(parts: list[Cells]) -> Cells:
    return replace(
        parts[-1],
        table=pa.concat_tables(part.table for part in parts),
        lines=np.concatenate([part.lines for part in parts]),
        notes=[note for part in parts for note in part.notes],
    )

"""A file's cells as they were typed, and how to read them."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from prunus.arrays import Array
from prunus.messages import no_such


@dataclass(frozen=True)
class Reading:
    """What the user says about a file. Whatever is None is worked out, or asked for."""

    sheet: str | None = None
    encoding: str = "utf-8"
    delimiter: str | None = None
    header_line: int | None = None
    decimal: str | None = None
    date_order: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {self.decimal!r}.")
        if self.date_order not in (None, "dmy", "mdy", "ymd"):
            raise ValueError(f"date_order must be dmy, mdy or ymd, not {self.date_order!r}.")
        if self.delimiter is not None and not re.fullmatch(r"[\t !#-~]", self.delimiter):
            raise ValueError(f"The delimiter must be one plain character, not {self.delimiter!r}.")


@dataclass(frozen=True, eq=False)
class Cells:
    """Consecutive rows of a table: all text, unless the file has types of its own."""

    table: pa.Table  # under the header as it was typed
    lines: Array  # where each row starts in the file, from 1
    typed: bool = False
    delimiter: str = ","
    notes: list[str] = field(default_factory=list)
    n_empty: int = 0  # rows without any value, which are left out

    @property
    def names(self) -> list[str]:
        if self.typed:
            return list(self.table.column_names)
        names = (unicodedata.normalize("NFC", name).strip() for name in self.table.column_names)
        return [name or f"Unnamed: {position}" for position, name in enumerate(names)]

    def where(self, row: int) -> str:
        return f"{'row' if self.typed else 'line'} {self.lines[row]:,}"

    def keep(self, rows: Array) -> "Cells":
        if rows.all():
            return self
        return replace(self, table=self.table.filter(rows), lines=self.lines[rows])


def join_cells(parts: list[Cells]) -> Cells:
    return replace(
        parts[0],
        table=pa.concat_tables(part.table for part in parts),
        lines=np.concatenate([part.lines for part in parts]),
        notes=[note for part in parts for note in part.notes],
    )


def fold(text: str) -> str:
    """What stays the same when a word is typed in another case, width or spacing."""
    folded = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return folded.removesuffix(".") if folded[-2:-1].isalpha() else folded


def find_name(wanted: str, names: Sequence[str]) -> int:
    """The column of that name or, failing that, the only one that differs in case or spacing."""
    for simplify in (str, fold, lambda name: re.sub(r"[ _-]", "", fold(name))):
        found = [place for place, name in enumerate(names) if simplify(name) == simplify(wanted)]
        if len(found) == 1:
            return found[0]
        if found:
            raise ValueError(f"{len(found)} columns are named {wanted!r}. Give each its own name.")
    raise no_such("column", wanted, names)

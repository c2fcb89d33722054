"""A file as a typed table."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from prunus.atomic import PathLike
from prunus.files.cells import Cells, Reading, find_name
from prunus.files.numbers import matches
from prunus.files.sources import read_cells
from prunus.files.text_column import TextColumn
from prunus.messages import notify
from prunus.model.schema import Column, Schema
from prunus.table.columns import IDENTIFIER_NAME
from prunus.table.frames import arrow_to_pandas
from prunus.workers import Workers


@dataclass(eq=False)
class Typist:
    """Types the columns of one file, and holds each to the spelling that it first showed."""

    reading: Reading
    stored: dict[str, str] = field(default_factory=dict)  # spellings in the training file
    spellings: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def _spelling(
        self, column: TextColumn, shown: str | None, given: str | None, peers: set[str]
    ) -> str | None:
        """From the user, an earlier batch, the column itself, its peers, or the training file."""
        choice = given or self.spellings.get(column.name) or shown
        if choice is None:
            choice = peers.pop() if len(peers) == 1 else self.stored.get(column.name)
        if choice and shown != "":
            self.spellings[column.name] = choice
        return choice

    def _numbers(self, column: TextColumn, peers: Sequence[TextColumn], remedy: str) -> pd.Series:
        marks = {peer.mark for peer in peers if peer.mark} if column.mark is None else set()
        if column.plain is not None and column.cells.delimiter == ",":
            marks = {"."}  # where commas part the cells, a point is a decimal point
        mark = self._spelling(column, column.mark, self.reading.decimal, marks)
        if mark is None and (column.plain is None or column.cells.delimiter == ";"):
            raise column.problem(
                matches(column.distinct, "[.,]"),
                "where the mark could part decimals or thousands. Name the decimal mark: "
                "--decimal . or --decimal ,",
            )
        return column.as_numbers(mark or ".", remedy)

    def _dates(self, column: TextColumn, peers: Sequence[TextColumn], remedy: str) -> pd.Series:
        orders = {peer.order for peer in peers if peer.order}
        order = self._spelling(column, column.order, self.reading.date_order, orders)
        if order is None:
            raise column.problem(
                column.dates.readings["dmy"] != column.dates.readings["mdy"],
                "which could be day first or month first. Add --date-order dmy or mdy.",
            )
        return column.as_dates(order, remedy)

    def convert(
        self, columns: Sequence[TextColumn], kinds: Sequence[str], remedy: str = ""
    ) -> dict[TextColumn, pd.Series]:
        """The columns whose kind is number or date."""
        converted: dict[TextColumn, pd.Series] = {}
        for kind, convert in (("number", self._numbers), ("date", self._dates)):
            peers = [column for column, its in zip(columns, kinds, strict=True) if its == kind]
            converted |= {column: convert(column, peers, remedy) for column in peers}
        return converted

    def learn(
        self,
        cells: Cells,
        categorical: Collection[str] = (),
        numeric: Collection[str] = (),
        ignore: Collection[str] = (),
    ) -> pd.DataFrame:
        """Decide what each column is. The three collections overrule that, by exact name."""
        for name in {*categorical} & {*numeric} | {*categorical, *numeric} & {*ignore}:
            raise ValueError(f"Column {name!r} is given two of --categorical, --numeric, --ignore.")
        names = cells.names
        kept = [
            find_name(name, names) if names.count(name) > 1 else position
            for position, name in enumerate(names)
            if name not in ignore and not _is_padding(cells, position)
        ]
        texts = {
            position: TextColumn(cells, position)
            for position in kept
            if not cells.typed or (names[position] in numeric and _is_text(cells, position))
        }

        def kind_of(column: TextColumn) -> str:
            if column.name in numeric:
                return "number"
            if column.name in categorical:
                return "number" if _is_counting(column) else "category"
            mixed_keys = IDENTIFIER_NAME.search(column.name) and column.plain is None
            if mixed_keys and matches(column.distinct, r"\pL.*\d|\d.*\pL").any():
                return "category"
            return column.kind

        columns = list(texts.values())
        kinds = Workers.from_n_jobs(None).worth(len(cells.table) * len(kept)).map(kind_of, columns)
        converted = self.convert(columns, kinds, ", or use --categorical or --ignore")
        series = {}
        for position in kept:
            if (column := texts.get(position)) is None:
                series[names[position]] = _stored_column(cells, position)
            elif column in converted:
                series[column.name] = converted[column]
            else:
                series[column.name] = column.as_categories(as_typed=column.name in categorical)
        self.notes += cells.notes + [note for column in columns for note in column.notes]
        return pd.DataFrame(series, index=pd.RangeIndex(len(cells.table)), copy=False)

    def apply(self, cells: Cells, wanted: Sequence[Column]) -> pd.DataFrame:
        """Read these columns as they were read in training, under their names in training."""
        names, series, texts = cells.names, {}, {}
        self.stored |= {column.name: column.spelling for column in wanted if column.spelling}
        for column in wanted:
            position = find_name(column.name, names)
            if names[position] != column.name:
                if names[position] in {other.name for other in wanted}:
                    raise ValueError(f"There is no column {column.name!r}.")
                self.notes.append(f"Column {names[position]!r} is taken as {column.name!r}.")
            if _is_text(cells, position):
                texts[column] = TextColumn(cells, position)
                texts[column].name = column.name
            else:
                series[column.name] = _stored_column(cells, position)
        kinds = [_kind_in_a_file(column) for column in texts]
        converted = self.convert(list(texts.values()), kinds)
        for column, text in texts.items():
            labels = [str(level) for level in column.levels]
            series[column.name] = (
                converted[text] if text in converted else text.as_known_categories(labels)
            )
        self.notes += cells.notes + [note for text in texts.values() for note in text.notes]
        ordered = {column.name: series[column.name] for column in wanted}
        return pd.DataFrame(ordered, index=pd.RangeIndex(len(cells.table)), copy=False)

    def for_scoring(self, cells: Cells, schema: Schema, needed: Sequence[int]) -> pd.DataFrame:
        """A table that the model can route."""
        if schema.named or {schema.names[index] for index in needed} <= set(cells.names):
            table = self.apply(cells, [schema.columns[index] for index in needed])
            return table if schema.named else table.reindex(columns=schema.names)
        if len(cells.names) != len(schema.columns):
            raise ValueError(
                f"The model was fitted on {len(schema.columns)} columns without names, so the file "
                f"must have just those, in order. It has {len(cells.names)}."
            )
        renamed = replace(cells, table=cells.table.rename_columns(schema.names))
        return self.for_scoring(renamed, schema, needed)


def _is_text(cells: Cells, position: int) -> bool:
    stored = cells.table[position].type
    stored = stored.value_type if pa.types.is_dictionary(stored) else stored
    return stored in (pa.string(), pa.large_string(), pa.string_view())


def _stored_column(cells: Cells, position: int) -> pd.Series:
    return arrow_to_pandas(cells.table[position])


def _is_padding(cells: Cells, position: int) -> bool:
    """A column with neither a name nor any value."""
    if cells.typed or cells.table.column_names[position].strip():
        return False
    return not pc.any(pc.not_equal(pc.utf8_trim_whitespace(cells.table[position]), "")).as_py()


def _is_counting(column: TextColumn) -> bool:
    """Plain whole numbers, which lose nothing as categories by being stored as numbers."""
    return bool(matches(column.distinct, r"^(|0|-?[1-9]\d{0,14})$").all())


def _kind_in_a_file(column: Column) -> str:
    if column.kind != "category":
        return "number" if column.kind == "number" else "date"
    return "category" if not column.levels or isinstance(column.levels[0], str | bool) else "number"


def exact_names(wanted: Collection[str] | str, cells: Cells) -> set[str]:
    wanted = [wanted] if isinstance(wanted, str) else wanted
    return {cells.names[find_name(name, cells.names)] for name in wanted}


def read_table(
    path: PathLike,
    *,
    sheet: str | None = None,
    encoding: str = "utf-8",
    delimiter: str | None = None,
    header_line: int | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    categorical: Collection[str] = (),
    numeric: Collection[str] = (),
    ignore: Collection[str] = (),
    like: Any = None,
) -> pd.DataFrame:
    """Read delimited text (`.gz` and `-` too), a workbook or Parquet, as the command line does.

    With `like`, a fitted estimator, it reads just the columns that the tree needs, as they were
    read in training. Whatever it leaves out or rewrites, it reports in a `PrunusWarning`.
    """
    reading = Reading(sheet, encoding, delimiter, header_line, decimal, date_order)
    cells, typist = read_cells(path, reading), Typist(reading)
    if like is None:
        declared, as_numbers, ignored = (
            exact_names(x, cells) for x in (categorical, numeric, ignore)
        )
        table = typist.learn(cells, declared, as_numbers, ignored)
        table = table.astype(dict.fromkeys(declared, "category"))
    elif categorical or numeric or ignore:
        raise ValueError("like decides the columns, so it takes no categorical, numeric or ignore.")
    else:
        table = typist.for_scoring(cells, like.model_.schema, like.model_.needed_columns)
    notify(typist.notes)
    return table

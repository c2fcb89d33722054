"""A whole table as one float64 matrix, for fitting and for prediction."""

from collections.abc import Collection
from typing import Any

import numpy as np
from msgspec.structs import replace as amend

from prunus.common.arrays import Array
from prunus.common.messages import InputError, counted
from prunus.common.workers import Workers
from prunus.data import columns as kinds
from prunus.data.frames import Frame
from prunus.data.identifiers import is_identifier
from prunus.data.levels import Levels
from prunus.data.matching import as_trained, find_columns
from prunus.data.stand_ins import numbers_among
from prunus.data.text.reader import TextReader
from prunus.model.options import is_auto
from prunus.model.schema import RARE_ROWS, UNSEEN, Column, Schema

READ_KINDS = ("number", "date", "datetime")  # that `with_reading_of` takes
_LARGEST_SHARE = 2  # as 200%


def declared_categories(categorical: Any, frame: Frame) -> set[str]:
    """Return the names of the columns that `categorical=` gives by name, position or mask."""
    if categorical is None or is_auto(categorical):
        return set()
    is_one = isinstance(categorical, str) or not np.iterable(categorical)
    wanted = [categorical] if is_one else list(categorical)
    if wanted and all(isinstance(item, bool | np.bool_) for item in wanted):
        if len(wanted) != len(frame.names):
            raise InputError(f"categorical has {len(wanted)} flags for {len(frame.names)} columns.")
        wanted = list(np.flatnonzero(wanted))
    schema = Schema(tuple(Column(name, "number") for name in frame.names), frame.named)
    return {frame.names[schema.position(item)] for item in wanted}


def learn_features(
    frame: Frame,
    live: Array | slice,
    categorical: Collection[str] = (),
    may_be_identifiers: Collection[str] = (),
) -> tuple[Schema, Array]:
    """Decide each column's kind from the `live` rows of a typed table, and encode all rows."""
    floats = None if categorical else frame.floats()
    matrix = np.zeros((len(frame), len(frame.names)), order="F") if floats is None else floats
    columns = []
    for position, name in enumerate(frame.names):
        column = Column(name, "number")
        if floats is None or (frame.named and name in may_be_identifiers):
            values = frame.column(position)
            seen = values.iloc[live]
            kind = "category" if name in categorical else kinds.kind_of(name, seen)
            if name in may_be_identifiers and is_identifier(name, seen, kind, frame.named):
                columns.append(Column(name, kind, left_out=True))
                continue
            column = kinds.describe(name, seen, kind)
            if floats is None:
                matrix[:, position] = kinds.encode(column, values)
                if kind != "category":
                    kinds.refuse_merging(name, values, matrix[:, position])
        columns.append(frame.settled.applied_to(column))

    seen_cells = matrix if isinstance(live, slice) else matrix[live]
    blanks = _columns_with_blanks(seen_cells)
    maybe_whole = are_whole(first := seen_cells[:100])
    maybe_binary = maybe_whole & ~((first < 0) | (first > 1)).any(axis=0)
    for position, column in enumerate(columns):
        is_number = column.kind == "number"
        binary = bool(is_number and maybe_binary[position] and are_binary(seen_cells[:, position]))
        whole = binary or (
            is_number and maybe_whole[position] and are_whole(seen_cells[:, position])
        )
        column = amend(column, has_blanks=bool(blanks[position]), whole=bool(whole), binary=binary)
        is_read = column.kind in READ_KINDS and frame.named and not column.left_out
        columns[position] = with_reading_of(column, seen_cells[:, position]) if is_read else column
    return Schema(tuple(columns), frame.named), matrix


def are_binary(values: Array) -> bool:
    """Say whether the numbers that are not blank are all 0 or 1."""
    return bool(((values == 0) | (values == 1) | np.isnan(values)).all())


def _years_of(moments: Array) -> tuple[int, int] | None:
    if not (known := moments[np.isfinite(moments)]).size:
        return None
    ends = np.array([known.min(), known.max()], np.int64).view("M8[us]").astype("M8[Y]")
    first, last = (ends.astype(np.int64) + 1970).tolist()
    return first, last


def with_reading_of(column: Column, values: Array) -> Column:
    """Return a column of these numbers or dates with what it takes to read later ones alike."""
    if column.kind != "number":
        return amend(column, years=_years_of(values))
    # A stand-in that was filled in again since the table was read is a value like any other.
    stand_ins = (x for x in column.stand_ins if not np.isin(values, numbers_among([x])).any())
    is_large = any((np.abs(some) > _LARGEST_SHARE).any() for some in (values[:100], values))
    column = amend(
        column, stand_ins=tuple(stand_ins), unit=column.unit or "", beyond_shares=is_large
    )
    if not column.has_scale:
        return column
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    if column.abbreviated:
        return amend(column, least=float(2 ** np.floor(np.log2(sizes.min(initial=1e12)))))
    return amend(column, most=float(2 ** np.ceil(np.log2(sizes.max(initial=0.01)))))


def are_whole(cells: Array) -> Any:
    return ~(np.floor(cells) < cells).any(axis=0)


def _columns_with_blanks(matrix: Array) -> Array:
    if matrix.size and np.isnan(matrix.min()):  # one quick pass settles the usual case
        return np.asarray(np.isnan(matrix).any(axis=0))
    return np.zeros(matrix.shape[1], dtype=bool)


def encode_features(
    schema: Schema, frame: Frame, needed: Collection[int], reader: TextReader | None = None
) -> Array:
    """Encode the needed columns of new rows. The `reader` gathers the notes."""
    reader = reader or TextReader(schema.columns)
    positions = find_columns(frame, schema, needed, reader.notes)
    in_place = len(frame.names) == len(schema.columns) and list(positions.values()) == list(needed)
    in_place = in_place and all(column.is_plain_number for column in positions)
    has_units = any(column.unit for column in frame.settled.columns.values())
    if in_place and not has_units and (floats := frame.floats()) is not None:
        return floats
    matrix = np.zeros((len(frame), len(schema.columns)), order="F")
    typed = as_trained(frame, positions, reader)
    for index, (column, values) in zip(needed, typed.items(), strict=True):
        if column.kind == "category":
            matrix[:, index] = Levels(column).find(values, reader.notes)
        else:
            matrix[:, index] = kinds.encode(column, values)
    return matrix


def find_novelties(
    schema: Schema, matrix: Array, used: Collection[int], workers: Workers
) -> dict[str, Array]:
    """Mark, by column name, the rows with a category or a blank that training never saw there."""
    workers = workers.worth(matrix.size // 20)  # looking is quick, so it must be large to share
    parts = np.array_split(matrix, workers.threads)
    blanks = np.any(workers.map(_columns_with_blanks, parts), axis=0)
    novelties = {}
    for index in used:
        column = schema.columns[index]
        new_blanks = blanks[index] and not column.has_blanks
        if new_blanks or column.kind == "category":
            novel = (matrix[:, index] == UNSEEN) & (column.kind == "category")
            if column.n_rare:  # rare levels cannot be told from new ones, and some are expected
                novel &= novel.sum() > RARE_ROWS + 3 * column.rare_share * len(matrix)
            novel |= np.isnan(matrix[:, index]) & new_blanks
            if novel.any():
                novelties[column.name] = novel
    return novelties


def novelty_notice(counts: dict[str, int], n_rows: int) -> str:
    where = ", ".join(f"{name!r} ({count:,})" for name, count in counts.items())
    return f"{counted(n_rows, 'row')} had a category or a blank never seen in training: {where}."

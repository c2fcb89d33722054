"""Many Parquet files as one table. A cluster's workers read by this code too."""

import contextlib
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from prunus.messages import listed
from prunus.table.frames import refuse_repeats

_BATCH_ROWS = 131_072
_BLANK_KEY = "__HIVE_DEFAULT_PARTITION__"


@contextlib.contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except pa.ArrowException as error:
        raise ValueError(f"{name} is damaged, or is not what its name says: {error}") from None


def _folder_keys(name: str) -> dict[str, str | None]:
    """The columns that folders such as `year=2024` stand for."""
    pairs = (folder.split("=", 1) for folder in PurePath(name).parent.parts if "=" in folder)
    return {unquote(key): None if text == _BLANK_KEY else unquote(text) for key, text in pairs}


def _key_type(texts: list[str | None]) -> pa.DataType:
    """Whole numbers or dates if they spell the same, so that a code keeps its leading zeros."""
    typed = pa.array(texts, pa.string())
    for candidate in (pa.int64(), pa.date32()):
        with contextlib.suppress(pa.ArrowInvalid):
            if typed.cast(candidate).cast(pa.string()).equals(typed):
                return candidate
    return pa.string()


def _check_same_columns(first: str, mine: Iterable[str], name: str, theirs: Iterable[str]) -> None:
    if differing := sorted(set(mine) ^ set(theirs)):
        raise ValueError(f"{first} and {name} disagree about the columns {listed(differing)}.")


def _common_field(mine: pa.Field, theirs: pa.Field) -> pa.Field:
    fields = [mine, theirs]
    if pa.types.is_dictionary(mine.type) != pa.types.is_dictionary(theirs.type):
        fields = [f.with_type(getattr(f.type, "value_type", f.type)) for f in fields]
    return pa.unify_schemas([pa.schema([f]) for f in fields], promote_options="permissive")[0]


def _common_schema(so_far: pa.Schema, other: pa.Schema, first: str, name: str) -> pa.Schema:
    """Types that hold the values of both, such as floats for whole numbers and floats."""
    if so_far.equals(other):
        return so_far
    _check_same_columns(first, so_far.names, name, other.names)
    fields = []
    for mine in so_far:
        theirs = other.field(mine.name)
        try:
            fields.append(_common_field(mine, theirs))
        except pa.ArrowException:
            raise ValueError(
                f"Column {mine.name!r} holds {theirs.type} in {name}, but {mine.type} in the files "
                "before it. Convert it to one type."
            ) from None
    return pa.schema(fields)


@dataclass(frozen=True)
class Piece:
    """Some row groups of one file."""

    name: str
    keys: dict[str, str | None]
    groups: range
    n_rows: int

    def read(self, schema: pa.Schema, filesystem: Any = None) -> Iterator[pa.Table]:
        stored = [name for name in schema.names if name not in self.keys]
        with (
            _blaming(self.name),
            pq.ParquetFile(self.name, pre_buffer=False, filesystem=filesystem) as file,
        ):
            for group in self.groups:
                for batch in file.iter_batches(_BATCH_ROWS, [group], stored):
                    keys = {key: pa.repeat(text, len(batch)) for key, text in self.keys.items()}
                    columns = [keys[x] if x in keys else batch[x] for x in schema.names]
                    yield pa.table(columns, schema.names).cast(schema)


def lay_out(
    files: Sequence[str], most_cells: float = math.inf, filesystem: Any = None
) -> tuple[pa.Schema, list[Piece]]:
    """The columns of the whole table, and its rows in pieces of about `most_cells`."""
    schema, pieces, all_keys = None, [], []
    for name in files:
        with _blaming(name), pq.ParquetFile(name, filesystem=filesystem) as file:
            own, footer = file.schema_arrow, file.metadata
        refuse_repeats(own.names)
        keys = {key: text for key, text in _folder_keys(name).items() if key not in own.names}
        all_keys.append(keys)
        _check_same_columns(files[0], all_keys[0], name, keys)
        schema = own if schema is None else _common_schema(schema, own, files[0], name)
        start = n_rows = 0
        for end in range(1, footer.num_row_groups + 1):
            n_rows += footer.row_group(end - 1).num_rows
            if n_rows * len(own) >= most_cells or end == footer.num_row_groups:
                pieces.append(Piece(name, keys, range(start, end), n_rows))
                start, n_rows = end, 0
    assert schema is not None
    for key in all_keys[0]:
        schema = schema.append(pa.field(key, _key_type([keys[key] for keys in all_keys])))
    return schema, pieces

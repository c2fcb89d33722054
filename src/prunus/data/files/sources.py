"""Opening a table by its name."""

import bz2
import codecs
import contextlib
import glob
import gzip
import io
import lzma
import os
import re
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Generator, Iterator
from dataclasses import replace
from errno import EINVAL
from pathlib import Path, PurePath
from typing import IO, Any

import pyarrow as pa
from msgspec.structs import replace as amend

from prunus.common import bounds
from prunus.common.addresses import is_address
from prunus.common.atomic import PathLike
from prunus.common.formats import printable
from prunus.common.messages import InputError, listed
from prunus.data.files import formats, json_lines, statistical
from prunus.data.files.arff import read_arff
from prunus.data.files.cells import Cells, Reading, join_cells
from prunus.data.files.delimited import read_delimited
from prunus.data.files.feather import read_feather
from prunus.data.files.footer import drop_footers
from prunus.data.files.formats import is_parquet, suffix_of
from prunus.data.files.header import is_blank
from prunus.data.files.outline import with_outline_notes
from prunus.data.files.subtotals import drop_subtotals
from prunus.data.frames import Frame, check_size
from prunus.model.schema import Schema

STANDARD_INPUT = "-"
_COMPRESSED: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_WHOLE = {
    **dict.fromkeys(formats.JSON_LINES, json_lines.read_json_lines),
    **dict.fromkeys(formats.FEATHER, read_feather),
    **dict.fromkeys(formats.ARFF, read_arff),
    **dict.fromkeys(statistical.STATISTICAL, statistical.read_statistical),
}
_ABOUT_DATA = re.compile(r"(?i)read[-_ ]?me|code[-_ ]?book|dictionary")
_NOTES = re.compile(r"(?i)licen[cs]e|copying|citation|notes?\b|about|info\b|descr|names|change")
_BAD_ZIP = (zipfile.BadZipFile, NotImplementedError)  # the second is for an unknown zip version
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, *_BAD_ZIP, pa.ArrowException)


def matching_files(path: PathLike) -> list[str]:
    """List the files that a path means: itself, or the Parquet files of a folder or a pattern.

    An address means the file of its database, or none on a server.
    """
    if is_address(path):
        from prunus.data.files.database import database_file

        return list(filter(None, [database_file(str(path))]))
    if not is_parquet(path) or os.path.isfile(path):
        return [os.fspath(path)]
    from prunus.data.files.parquet import data_files

    found = Path(path).rglob("*") if os.path.isdir(path) else glob.glob(str(path), recursive=True)
    return data_files(path, filter(os.path.isfile, found))


def _check_bytes(count: int) -> None:
    remedy = "Take a sample, or convert it to Parquet and use a cluster."
    bounds.refuse_above(bounds.MAX_TEXT_BYTES, count, "Bytes of text", remedy)


def _parquet_batches(path: PathLike, whole: bool) -> Iterator[Cells]:
    from prunus.data.files.parquet import lay_out

    (schema, pieces), first = lay_out(matching_files(path)), 1
    if whole:
        check_size(sum(piece.n_rows for piece in pieces), len(schema))
    yield Cells.of_typed(pa.Table.from_batches([], schema))
    for piece in pieces:
        for table in piece.read(schema):
            yield Cells.of_typed(table, first)
            first += len(table)


def _may_be_table(member: zipfile.ZipInfo) -> bool:
    name = PurePath(member.filename).name
    if _ABOUT_DATA.search(name):
        return False
    if suffix_of(name) == ".txt":
        return not _NOTES.search(name)
    return suffix_of(name) in (*formats.DELIMITED, *formats.NOT_DELIMITED)


def _only_table(path: PathLike, archive: zipfile.ZipFile) -> tuple[zipfile.ZipInfo, list[str]]:
    """Return an archive's one table, and a notice if other files lie beside it."""
    files = (member for member in archive.infolist() if not member.is_dir())
    members = [file for file in files if not PurePath(file.filename).name.startswith(".")]
    tables = list(filter(_may_be_table, members)) or members
    if len(tables) != 1:
        held = listed([member.filename for member in tables]) or "no file"
        raise InputError(f"{path} holds {held}. Unpack the one table to read.")
    if tables[0].flag_bits & 1 or tables[0].compress_type not in _ZIP_METHODS:
        raise InputError(f"{path} has a password, or a rare kind of compression. Unpack it first.")
    others = [member.filename for member in members if member is not tables[0]]
    note = f"Read {tables[0].filename!r} from the archive, and not {listed(others)}."
    return tables[0], [note] if others else []


@contextlib.contextmanager
def _unpacked(path: PathLike) -> Iterator[tuple[str, IO[bytes], list[str]]]:
    """Yield the name and byte stream of a file or of the table packed in it, and any notices."""
    if path == STANDARD_INPUT:
        yield "The input", sys.stdin.buffer, []
    elif suffix_of(path) == ".zip":
        with zipfile.ZipFile(path) as archive:
            member, notes = _only_table(path, archive)
            with archive.open(member) as stream:
                yield member.filename, stream, notes
    else:
        is_packed = suffix_of(path) in _COMPRESSED
        with _COMPRESSED.get(suffix_of(path), open)(path, "rb") as stream:
            yield os.fspath(Path(path).with_suffix("") if is_packed else path), stream, []


def _batches(path: PathLike, reading: Reading, whole: bool) -> Iterator[Cells]:
    suffix = suffix_of(path)
    if is_parquet(path):
        _refuse_options(path, reading, "sheet", "no_header")
        yield from _parquet_batches(path, whole)
        return
    if path != STANDARD_INPUT and (whole or suffix in formats.NOT_DELIMITED):
        _check_bytes(os.path.getsize(path))
    if suffix in formats.WORKBOOKS:
        from prunus.data.files.excel import read_excel

        yield from drop_subtotals([read_excel(Path(path), reading)], reading.known_words)
    elif suffix in _WHOLE:
        _refuse_options(path, reading, "sheet", "no_header")
        yield _WHOLE[suffix](Path(path), reading)
    else:
        with _unpacked(path) as (name, stream, notes):
            if suffix_of(name) in formats.NOT_DELIMITED:
                batches = _batches_of_copy(name, stream, reading, whole)
            else:
                _refuse_options(path, reading, "sheet")
                batches = _text_batches(name, stream, reading)
            with contextlib.closing(batches):
                first = next(batches)
                yield replace(first, notes=notes + first.notes)
                yield from batches


def _refuse_options(path: PathLike, reading: Reading, *names: str) -> None:
    for name in names:
        if getattr(reading, name):
            raise InputError(f"{name}= does not apply to a file such as {path}.")


def _batches_of_copy(
    name: str, stream: IO[bytes], reading: Reading, whole: bool
) -> Generator[Cells, None, None]:
    """Read a packed table from a temporary copy, since formats other than text need a file."""
    with tempfile.TemporaryDirectory() as folder:
        with open(copy := Path(folder, PurePath(name).name), "wb") as target:
            while block := stream.read(2**24):
                _check_bytes(target.tell() + len(block))
                target.write(block)
        yield from _batches(copy, reading, whole)


def _text_batches(name: str, stream: Any, reading: Reading) -> Generator[Cells, None, None]:
    formats.refuse_unread(name, stream.peek(16) if hasattr(stream, "peek") else b"")
    text = io.TextIOWrapper(stream, reading.text_encoding, newline="")
    try:
        yield from drop_subtotals(read_delimited(text, reading), reading.known_words)
    finally:
        text.detach()


def _wrong_encoding(path: PathLike, reading: Reading) -> InputError:
    """Return the error for text that could not be decoded. Its advice is never what just failed."""
    states_its_own = suffix_of(path) in statistical.STATISTICAL
    failed = reading.encoding or ("" if states_its_own else reading.text_encoding)
    usual = ("cp1252", "utf-8", "cp1250") if states_its_own else ("cp1252", "utf-16", "utf-8")
    others = [x for x in usual if not failed or codecs.lookup(x).name != codecs.lookup(failed).name]
    what = f"is not {failed} text" if failed else "has text in another encoding than it states"
    choices = " or ".join(f"encoding={name!r}" for name in others[:2])
    return InputError(f"{path} {what}. Give its encoding, such as {choices}.")


def _is_database(path: PathLike, reading: Reading) -> bool:
    return reading.query is not None or is_address(path)


def _name_of(path: PathLike, reading: Reading) -> str:
    if _is_database(path, reading):
        from prunus.data.files.database import database_name

        return database_name(os.fspath(path))
    return "" if path == STANDARD_INPUT else os.path.basename(os.path.normpath(path))


def _explained(path: PathLike, reading: Reading, whole: bool) -> Iterator[Cells]:
    """Yield a table's rows in order, in at least one batch, and explain any failure to read.

    `whole` says that the caller will keep all the rows.
    """
    if _is_database(path, reading):
        from prunus.data.files.database import read_query

        layout = "sheet", "encoding", "delimiter", "header_line", "no_header"
        for name in (x for x in layout if getattr(reading, x)):
            raise InputError(f"{name}= does not apply to a database.")
        yield read_query(os.fspath(path), reading.query)
        return
    try:
        "a".encode(reading.text_encoding)
    except LookupError:
        raise InputError(
            f"encoding={reading.text_encoding!r} is not an encoding of text."
        ) from None
    try:
        yield from _batches(path, reading, whole)
    except UnicodeError:
        raise _wrong_encoding(path, reading) from None
    except _DAMAGE as error:
        # A decompressor's OSError has no number, and a bad offset in a zip is an invalid seek.
        # Any other is the system's own, such as a missing file.
        if isinstance(error, OSError) and (error.filename or error.errno not in (None, EINVAL)):
            raise
        raise formats.unreadable(path, error) from None


def _knowing(reading: Reading, schema: Schema) -> Reading:
    words = (x for column in schema.columns for x in (*column.levels, *column.stand_ins))
    known = (x for x in words if isinstance(x, str) and not is_blank(x))
    return replace(reading, known_words=(*reading.known_words, *known))


def _to_score(cells: Cells, schema: Schema) -> Cells:
    cells = with_outline_notes(drop_footers(cells, scoring=True))
    return json_lines.with_absent_keys(cells, schema) if cells.omits_blanks else cells


def batches_to_score(path: PathLike, reading: Reading, like: Schema) -> Iterator[Cells]:
    """Yield every row of a file that could be data, in order, in at least one batch."""
    return (_to_score(x, like) for x in _explained(path, _knowing(reading, like), whole=False))


def read_file(path: PathLike, reading: Reading, like: Schema | None = None) -> Frame:
    """Read a whole file, leaving its text as it was typed. `like` is of a model that scores it."""
    parts, n_rows, n_bytes = [], 0, 0
    for part in _explained(path, _knowing(reading, like) if like else reading, whole=True):
        parts.append(part)
        n_rows += len(part.table)
        n_bytes += 0 if part.typed else part.table.nbytes
        check_size(n_rows, part.table.num_columns)
        _check_bytes(n_bytes)
    cells = join_cells(parts)
    cells = _to_score(cells, like) if like else with_outline_notes(drop_footers(cells, False))
    frame = cells.as_frame(reading)
    return replace(frame, settled=amend(frame.settled, source=printable(_name_of(path, reading))))

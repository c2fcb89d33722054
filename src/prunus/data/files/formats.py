"""Which format a file has, by its name; and what to say of those that prunus does not read."""

import os
from pathlib import Path

from prunus.common.atomic import PathLike
from prunus.common.messages import InputError
from prunus.data.files.feather import STREAM_START
from prunus.data.files.statistical import STATISTICAL

PARQUET = (".parquet", ".pq")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
JSON_LINES = (".jsonl", ".ndjson")
FEATHER = (".feather", ".arrow", ".arrows", ".ipc")
ARFF = (".arff",)
NOT_DELIMITED = (*PARQUET, *WORKBOOKS, *JSON_LINES, *FEATHER, *ARFF, *STATISTICAL)
DELIMITED = (".csv", ".tsv", ".tab", ".psv", ".data", ".dat")  # unknown suffixes are text too

_SQLITE_START = b"SQLite format 3"
_UNREAD = {
    "JSON (if it has an object on each line, end its name in .jsonl)": ".json .geojson",
    "XML or a web page": ".xml .html .htm",
    "a document": ".pdf .doc .docx .odt .pptx .numbers",
    "a picture": ".png .jpg .jpeg .gif .svg",
    "a file of R": ".rds .rda .rdata",
    "a database": ".mdb .accdb .dbf",
    "a database (give query=)": ".db .sqlite .sqlite3 .duckdb .ddb",
    "a file of Python objects": ".pkl .pickle .joblib .npy .npz",
    "HDF5, NetCDF or MATLAB data": ".h5 .hdf5 .nc .mat",
    "Avro or ORC": ".avro .orc",
    "an archive of a kind that prunus does not open": ".tar .tgz .7z .rar .zst",
}
_FIRST_BYTES = {
    b"PK\x03\x04": "a zip archive or a workbook (end its name in .zip or .xlsx)",
    b"\xd0\xcf\x11\xe0": "an old Office file (for a workbook, end its name in .xls)",
    b"PAR1\x15": "Parquet (end its name in .parquet)",
    b"ARROW1\0": "Feather (end its name in .feather)",
    STREAM_START: "an Arrow stream (end its name in .arrows)",
    b"\x1f\x8b": "compressed (end its name in .gz)",
    b"%PDF-": "a PDF document",
    _SQLITE_START: "a database (give query=)",
    b"<?xml": "XML",
    b"<!DOCTYPE html": "a web page",
    b'{"': "JSON (if it has an object on each line, end its name in .jsonl)",
    b'[{"': "JSON",
}


def suffix_of(path: PathLike) -> str:
    return Path(path).suffix.lower()


def is_parquet(path: PathLike) -> bool:
    is_pattern = "*" in os.fspath(path) and not suffix_of(path) and not os.path.exists(path)
    return suffix_of(path) in PARQUET or os.path.isdir(path) or is_pattern


def engine_of_file(path: PathLike) -> str:
    """Return "sqlite" or "duckdb", by the first bytes of a database's file."""
    start = b""
    if path != "-" and not is_parquet(path):
        with open(path, "rb") as stream:
            start = stream.read(16)
    if start.startswith(_SQLITE_START):
        return "sqlite"
    if start[8:12] == b"DUCK":
        return "duckdb"
    raise InputError(f"query= needs a database, and {path} is not one of SQLite or DuckDB.")


def unreadable(path: PathLike, error: Exception) -> InputError:
    """Return the error for a file that its format's library failed to read."""
    if "more than 64 bits" in str(error):
        return InputError(
            f"{path} has a column of 128-bit integers, which prunus cannot read. Save it as Int64, "
            "Float64 or String."
        )
    return InputError(f"{path} is damaged, or is not what its name says: {error}")


def refuse_unread(path: PathLike, first_bytes: bytes) -> None:
    """Refuse to read a file as delimited text if its name or first bytes show another format."""
    by_name = (what for what, suffixes in _UNREAD.items() if suffix_of(path) in suffixes.split())
    by_content = (what for start, what in _FIRST_BYTES.items() if first_bytes.startswith(start))
    if what := next(by_name, None) or next(by_content, None):
        raise InputError(
            f"{path} is {what}. prunus reads delimited text, workbooks, Parquet, Feather, JSON "
            "Lines, ARFF, SPSS, Stata and SAS files."
        )

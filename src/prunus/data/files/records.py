"""Formats that one library call reads whole: JSON Lines, Feather, ARFF, SPSS, Stata and SAS."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from prunus.common.formats import label_text
from prunus.common.messages import InputError
from prunus.data.files.cells import Cells, Reading
from prunus.data.frames import check_size

STATISTICAL = {  # by suffix, pyreadstat's function
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}


def _json_text(value: Any) -> str:
    if value is None or value != value:  # Python writes NaN, though JSON has none
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _json_object(line: str, where: str) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where} is not a JSON object: {getattr(error, 'msg', error)}.") from None
    if not isinstance(record, dict):
        raise InputError(f"{where} is JSON, but no object. Write one row's object on each line.")
    return record


def read_json_lines(path: Path, reading: Reading) -> Cells:
    lines = path.read_text(reading.encoding).removeprefix("\ufeff").split("\n")
    records = [
        _json_object(line, f"Line {number:,} of {path.name}") if line.strip() else {}
        for number, line in enumerate(lines, 1)
    ]
    if not (names := list(dict.fromkeys(name for record in records for name in record))):
        raise InputError("The file is empty.")
    check_size(len(records), len(names))
    rows = [list(map(record.get, names)) for record in records]
    is_row = np.array([bool(line.strip()) for line in lines])
    return Cells.of_values(names, rows, 1, _json_text).keep(is_row)


def read_feather(path: Path, reading: Reading) -> Cells:
    import pyarrow.feather

    return Cells.of_typed(pyarrow.feather.read_table(path))


def read_arff(path: Path, reading: Reading) -> Cells:
    import arff

    text = path.read_text(reading.encoding).removeprefix("\ufeff")
    try:
        document = arff.loads(text)
    except (arff.ArffException, ValueError) as error:
        raise InputError(f"{path.name} cannot be read as ARFF: {error}") from None
    columns = {}
    for place, (name, declared) in enumerate(document["attributes"]):
        values = [row[place] for row in document["data"]]
        if isinstance(declared, list):  # a nominal attribute
            values = pd.Categorical(values, list(dict.fromkeys(declared)))
        columns[name] = values
    return Cells.of_typed(pa.table(columns))


def _with_labels(codes: pd.Series, labels: dict[Any, str], ordered: bool) -> pd.Series:
    """Replace codes by their labels, unless at most half have one, as 99 may among ages."""
    present = set(codes.dropna())
    if 2 * len(present & set(labels)) <= len(present):
        return codes
    texts = {code: labels.get(code) or label_text(code) for code in sorted({*labels, *present})}
    levels = list(dict.fromkeys(texts.values()))
    return codes.map(texts).astype(pd.CategoricalDtype(levels, ordered))


def read_statistical(path: Path, reading: Reading) -> Cells:
    import pyreadstat

    read = getattr(pyreadstat, STATISTICAL[path.suffix.lower()])
    try:
        shape = read(path, metadataonly=True)[1]
        check_size(shape.number_rows or 0, shape.number_columns)
        table, about = read(path)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(f"{path} is damaged, or is not what its name says: {error}") from None
    for name, labels in about.variable_value_labels.items():
        is_text = pd.api.types.infer_dtype(table[name]) == "string"
        # Stata labels its kinds of blank with letters, beside the numbers.
        labels = {code: text for code, text in labels.items() if isinstance(code, str) == is_text}
        codes = table[name].mask(table[name] == "") if is_text else table[name]
        table[name] = _with_labels(codes, labels, about.variable_measure.get(name) == "ordinal")
    return Cells.of_typed(pa.Table.from_pandas(table, preserve_index=False))

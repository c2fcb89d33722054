"""A file of labels: JSON with the arguments of `relabel`, or a table with a row for each label."""

import json
import os
from pathlib import Path
from typing import Any

import pandas as pd

from prunus.common.atomic import PathLike
from prunus.common.formats import label_text
from prunus.common.messages import InputError
from prunus.data.files.cells import Reading
from prunus.data.files.reading import as_declared
from prunus.data.files.sources import read_file
from prunus.data.typing import Declared
from prunus.model.fitted import Model
from prunus.model.labels import relabel, without_labels

_KEYS, _HEADINGS = {"columns", "levels", "classes"}, ["column", "level", "label"]


def _from_json(path: PathLike) -> dict[str, Any]:
    try:
        labels = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{os.fspath(path)} is not JSON in UTF-8: {error}") from None
    if not isinstance(labels, dict) or not set(labels) <= _KEYS:
        raise InputError(
            f'{os.fspath(path)} must have only the keys "columns", "levels" and "classes", as in '
            '{"columns": {"inc": "Income"}}.'
        )
    return labels


def _from_table(path: PathLike, model: Model) -> dict[str, Any]:
    # Read as rows to score are, so that a column called "Total" is not taken for a total.
    names = (*model.schema.names, *model.target.names, *model.schema.others)
    frame = read_file(path, Reading(known_words=names), like=model.schema)
    headings = [name.strip().casefold() for name in frame.names]
    if not {"column", "label"} <= set(headings):
        raise InputError(
            f"{os.fspath(path)} needs the headings column and label and, to label levels or "
            "classes, level."
        )
    table = as_declared(frame, Declared(categorical=tuple(frame.names)))[0]
    table = table.set_axis(headings, axis=1).reindex(columns=_HEADINGS)
    found: dict[tuple[str, str], str] = {}
    for cells in table.itertuples(index=False):
        column, level, label = ("" if pd.isna(x) else label_text(x).strip() for x in cells)
        if label and found.setdefault((column, level), label) != label:
            raise InputError(f"{os.fspath(path)} gives {level or column!r} two labels.")
    labels: dict[str, Any] = {"columns": {}, "levels": {}}
    for (column, level), label in found.items():
        if level:
            labels["levels"].setdefault(column, {})[level] = label
        else:
            labels["columns"][column] = label
    return labels


def with_labels_of(model: Model, path: PathLike | None, reset: bool = False) -> Model:
    """Return the model with any file's labels added to its own or, with `reset`, in their place."""
    model = without_labels(model) if reset else model
    if path is None:
        return model
    is_json = Path(path).suffix.lower() == ".json"
    return relabel(model, **(_from_json(path) if is_json else _from_table(path, model)))

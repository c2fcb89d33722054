"""Options as plain JSON values, and back."""

from dataclasses import fields
from typing import Any

import msgspec
import numpy as np

from prunus.common.messages import InputError
from prunus.model.options import NOT_SAVED, Options
from prunus.model.schema import Label

_Scalar = Label | None
_PAIRS: dict[str, Any] = {
    "costs": list[tuple[tuple[Label, Label], float]],
    "class_weight": list[tuple[Label, float]],
    "monotonic_cst": list[tuple[Label, int]],
}


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, dict):
        return {"pairs": [[_plain(key), _plain(item)] for key, item in value.items()]}
    return [_plain(item) for item in value] if np.iterable(value) else NOT_SAVED


def options_to_plain(options: Options) -> dict[str, Any]:
    plain = {}
    for field in fields(Options):
        value = getattr(options, field.name)
        if field.name == "cv" and not isinstance(value, str | int | np.integer):
            value = NOT_SAVED  # explicit folds are row numbers, and the file holds none
        if field.name != "n_jobs" and _plain(value) != field.default:
            plain[field.name] = _plain(value)
    return plain


def options_from_plain(plain: dict[str, Any]) -> Options:
    """Rebuild options from plain JSON values.

    Raise ValueError for anything that `options_to_plain` would not write.
    """
    declared = {field.name: field.type for field in fields(Options)}
    values: dict[str, Any] = {}
    for name, value in plain.items():
        if name not in declared:
            raise InputError(f"unknown option {name!r}")
        if name in _PAIRS and isinstance(value, dict):
            values[name] = dict(msgspec.convert(value.get("pairs"), _PAIRS[name]))
        elif name == "class_weight" and isinstance(value, list):  # one for each output
            values[name] = [options_from_plain({name: item}).class_weight for item in value]
        else:
            allowed = _Scalar | list[Label] if declared[name] is Any else declared[name]
            msgspec.convert(value, None if name == "costs" else allowed)
            values[name] = value
    return Options(**values)

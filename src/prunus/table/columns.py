"""What kind each column is, and its values as float64."""

import contextlib
import re
from typing import Any

import numpy as np
import pandas as pd

from prunus import bounds
from prunus.arrays import Array
from prunus.model.schema import DAY, UNSEEN, Column, Kind, Label, label_text

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("integer", "floating", "mixed-integer-float", "decimal", "empty"), "number"),
    **dict.fromkeys(("datetime64", "datetime", "date"), "datetime"),
}
_REFUSED = {
    "complex": "Complex data not supported: column {name!r}. Use its real part or its modulus.",
    **dict.fromkeys(
        ("timedelta64", "timedelta"),
        "Column {name!r} holds durations. Give them as numbers, such as .dt.total_seconds().",
    ),
}
_ROW_NUMBER_NAME = (
    r"(?i:(^|[\W_])(index|idx|row|rowid|rownames?|rownum(ber)?)$"
    r"|^unnamed: \d+$|^__index_level_\d+__$|^(#|no\.?|nr\.?|)$|row[\W_]?(no|nr|num|number)\.?$)"
)
ENTITY_NAME = re.compile(
    r"(?i:(^|[\W_])(id|key|uid|uuid|guid|serial)$|^id[\W_]"
    r"|(customer|user|client|order|record|account|patient|member|subject)id$"
    r"|(record|case|customer|client|account|order|invoice|patient|member|policy)"
    r"[\W_]?(no|nr|num|number)\.?$)"
    r"|[a-z]I[dD]$"
)
IDENTIFIER_NAME = re.compile(f"{_ROW_NUMBER_NAME}|{ENTITY_NAME.pattern}")
_FEWEST_ROWS_FOR_IDENTIFIERS = 10
FEW_ENTITIES = 100  # up to here, a column such as `store_id` may well be worth asking about


def kind_of(name: str, values: pd.Series) -> Kind:
    inferred = pd.api.types.infer_dtype(values, skipna=True)
    if inferred in _REFUSED:
        raise ValueError(_REFUSED[inferred].format(name=name))
    if inferred.startswith("mixed"):  # blanks of several types hide the type of the rest
        inferred = pd.api.types.infer_dtype(values.dropna())
    return _KINDS.get(inferred, "category")


def factorize(name: str, values: pd.Series) -> tuple[Array, list[Any]]:
    """Each row's index into the distinct values; -1 for a blank."""
    try:
        codes, distinct = pd.factorize(values)
    except TypeError:
        raise ValueError(
            f"Column {name!r} holds lists or other containers. Each cell of the argument must be "
            "a string, a number or a date."
        ) from None
    return codes, distinct.tolist()


def as_labels(values: list[Any]) -> list[Label]:
    """Labels of one plain type; a mixture, or anything that JSON cannot hold, becomes text."""
    values = [
        value.item() if isinstance(value, np.number | np.bool_) else value for value in values
    ]
    types = {type(value) for value in values}
    if types == {bool}:
        return values
    if types <= {int, float} and all(abs(value) < 2**63 for value in values):
        return [int(value) for value in values] if all(v == int(v) for v in values) else values
    return [label_text(value) for value in values]


def is_identifier(name: str, values: pd.Series, kind: Kind, named: bool) -> bool:
    """Text that differs in nearly every row, or many whole numbers under a name like `id`."""
    if kind == "number" and not (named and IDENTIFIER_NAME.search(name)):
        return False
    if kind == "datetime":
        return False
    codes, distinct = factorize(name, values)
    if not has_too_many_values(name, len(distinct), int((codes >= 0).sum())):
        return False
    return kind != "number" or all(value % 1 == 0 for value in distinct)


def has_too_many_values(name: str, n_distinct: int, n_filled: int) -> bool:
    return nearly_all_distinct(n_distinct, n_filled) or names_entities(name, n_distinct, n_filled)


def names_entities(name: str, n_distinct: int, n_filled: int) -> bool:
    """Whether an identifier's values come back in other rows, as a customer's do."""
    repeats = n_filled - n_distinct > FEW_ENTITIES or not nearly_all_distinct(n_distinct, n_filled)
    return bool(ENTITY_NAME.search(name)) and n_distinct > FEW_ENTITIES and repeats


def entity_codes(name: str, values: pd.Series) -> Array | None:
    """Which entity each row belongs to (-1 for a blank), if this column names entities."""
    if not (ENTITY_NAME.search(name) and is_identifier(name, values, kind_of(name, values), True)):
        return None
    codes, distinct = factorize(name, values)
    if not names_entities(name, len(distinct), int((codes >= 0).sum())):
        return None
    places = np.unique([label_text(value) for value in distinct], return_inverse=True)[1]
    ordered: Array = np.append(places, -1)[codes]  # by label, so the order of rows does not matter
    return ordered


def nearly_all_distinct(n_distinct: int, n_filled: int) -> bool:
    return n_filled >= _FEWEST_ROWS_FOR_IDENTIFIERS and n_distinct >= 0.9 * n_filled


def describe_categories(name: str, values: pd.Series) -> Column:
    ordered = isinstance(values.dtype, pd.CategoricalDtype) and bool(values.dtype.ordered)
    distinct = values.cat.categories.tolist() if ordered else factorize(name, values)[1]
    bounds.refuse_above(
        bounds.MAX_LEVELS,
        len(distinct),
        f"Categories in column {name!r}",
        "Group the rare ones, or leave the column out.",
    )
    labels = list(dict.fromkeys(as_labels(distinct)))
    return Column(name, "category", tuple(labels if ordered else sorted(labels)), ordered)


def describe_dates(name: str, values: pd.Series) -> Column:
    utc = any(getattr(value, "tzinfo", None) for value in values.dropna().head(1))
    moments = encode(Column(name, "datetime"), values)
    midnights = not utc and not np.nansum(moments % DAY)
    return Column(name, "date" if midnights else "datetime", utc=utc)


def refuse_merging(name: str, values: pd.Series, encoded: Array) -> None:
    """Distinct values must stay distinct in float64."""
    known = encoded[~np.isnan(encoded)]
    if values.dtype.kind == "f" or not known.size:
        return
    at_risk = np.abs(known).max() >= 2**53 or "[ns" in str(values.dtype)
    if at_risk and len(np.unique(known)) < values.nunique():
        raise ValueError(
            f"Column {name!r} has values too close together to tell apart in 64-bit floats. "
            "Subtract an offset, round them, or leave the column out."
        )


def encode(column: Column, values: pd.Series) -> Array:
    """Convert to the column's stored type: blanks are NaN, and categories their codes."""
    if column.kind == "category":
        return encode_labels(column.name, column.levels, values)
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.astype(object)
    found = kind_of(column.name, values)
    if found != "category" and (found == "number") != (column.kind == "number"):
        if values.isna().all():
            return np.full(len(values), np.nan)
        raise _wrong_type(column, values.dropna().iloc[0])
    if column.kind == "number":
        return _encode_numbers(column, values)
    moments = pd.to_datetime(values, format="ISO8601", utc=True, errors="coerce")
    unread = moments.isna() & values.notna()
    if unread.any():
        raise _wrong_type(column, values[unread].iloc[0])
    ticks = moments.dt.tz_localize(None).to_numpy().astype("datetime64[us]").astype(np.int64)
    if column.kind == "date":
        ticks = ticks // DAY * DAY
    return np.where(moments.isna(), np.nan, ticks)


def _wrong_type(column: Column, value: object) -> ValueError:
    wanted = "a number" if column.kind == "number" else "a date such as 2024-12-31"
    return ValueError(
        f"Column {column.name!r} has the value {value!r} where the model expects {wanted}. "
        "Correct it or make it blank."
    )


def _encode_numbers(column: Column, values: pd.Series) -> Array:
    if values.dtype.kind in "fiub":
        return values.to_numpy(np.float64, na_value=np.nan)
    codes, distinct = factorize(column.name, values)
    numbers = []
    for value in distinct:
        try:
            numbers.append(float(value))
        except (ValueError, TypeError, OverflowError):
            raise _wrong_type(column, value) from None
    encoded: Array = np.array([*numbers, np.nan])[codes]
    return encoded


def encode_labels(name: str, labels: tuple[Label, ...], values: pd.Series) -> Array:
    """Each value's place among the labels; NaN for a blank, and UNSEEN for a stranger."""
    codes, distinct = factorize(name, values)
    places: dict[object, int] = {label_text(label): place for place, label in enumerate(labels)}
    numeric = bool(labels) and not isinstance(labels[0], str)
    if numeric:
        places |= {label: place for place, label in enumerate(labels)}

    def find(value: object) -> float:
        if label_text(value) in places:
            return places[label_text(value)]
        with contextlib.suppress(ValueError, TypeError):
            if numeric:
                return places.get(float(value), UNSEEN)  # type: ignore[arg-type]
        return UNSEEN

    encoded: Array = np.array([*map(find, distinct), np.nan])[codes]
    return encoded

"""Columns that name rows or customers, and so say nothing about new ones."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from prunus.common.arrays import Array
from prunus.common.formats import label_text
from prunus.data.frames import factorize
from prunus.model.schema import Kind

_ROW_NUMBER_NAME = (
    r"(?i:^(index|idx|row)$|(^|[\W_])(rowid|rownames?|rownum(ber)?)$"
    r"|^unnamed: \d+$|^__index_level_\d+__$|^(#|no\.?|nr\.?|)$"
    r"|row[\W_]?(no|nr|num|number|index)\.?$)"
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
FEW_REPEATS = 15  # rows a value; one with more can be learned from, whatever its column is called


def nearly_all_distinct(n_distinct: int, n_filled: int) -> bool:
    return n_filled >= _FEWEST_ROWS_FOR_IDENTIFIERS and n_distinct >= 0.9 * n_filled


def names_entities(name: str, n_distinct: int, n_filled: int) -> bool:
    """Say whether an identifier's values come back in a few other rows, as a customer's do."""
    repeats = n_filled - n_distinct > FEW_ENTITIES or not nearly_all_distinct(n_distinct, n_filled)
    are_many = n_distinct > FEW_ENTITIES and n_filled <= FEW_REPEATS * n_distinct
    return bool(ENTITY_NAME.search(name)) and are_many and repeats


def has_too_many_values(name: str, n_distinct: int, n_filled: int) -> bool:
    return nearly_all_distinct(n_distinct, n_filled) or names_entities(name, n_distinct, n_filled)


def is_identifier(name: str, values: pd.Series, kind: Kind, named: bool) -> bool:
    """Say whether a column is an identifier, which names rows or customers.

    Its values are nearly all distinct, or recur as a customer's do. They must be categories, or
    whole numbers under a name like `id`.
    """
    if kind != "category" and not (kind == "number" and named and IDENTIFIER_NAME.search(name)):
        return False
    codes, distinct = factorize(name, values)
    if not has_too_many_values(name, len(distinct), int((codes >= 0).sum())):
        return False
    return kind != "number" or all(value % 1 == 0 for value in distinct)


def named_as_identifiers(names: Collection[str]) -> set[str]:
    """Return the names that look like those of identifiers.

    Where each row stands for several, only these columns are suspected: text that differs in each
    row is then a category like any other.
    """
    return {name for name in names if IDENTIFIER_NAME.search(name)}


def entity_codes(name: str, values: pd.Series) -> Array | None:
    """Return each row's entity (-1 for a blank), or None if the column does not name entities."""
    if not ENTITY_NAME.search(name):
        return None
    codes, distinct = factorize(name, values)
    if not names_entities(name, len(distinct), int((codes >= 0).sum())):
        return None
    places = np.unique([label_text(value) for value in distinct], return_inverse=True)[1]
    return np.append(places, -1)[codes]  # by label, so the order of rows does not matter

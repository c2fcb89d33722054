"""Files of SPSS, Stata and SAS: their plain codes, and what they say of each variable."""

import codecs
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from prunus.common.formats import label_text, printable
from prunus.common.messages import InputError
from prunus.data.epochs import counted_by
from prunus.data.files.cells import Cells, Reading
from prunus.data.frames import check_size
from prunus.data.settled import Variable
from prunus.model.schema import as_labels

STATISTICAL = {  # by suffix: the program, and pyreadstat's function
    ".sav": ("spss", "read_sav"),
    ".zsav": ("spss", "read_sav"),
    ".por": ("spss", "read_por"),
    ".dta": ("stata", "read_dta"),
    ".sas7bdat": ("sas", "read_sas7bdat"),
    ".xpt": ("sas", "read_xport"),
}
_WIDEST_RANGE = 100


def _declared_missing(ranges: list[dict[str, Any]], labelled: Iterable[Any]) -> tuple[str, ...]:
    """List SPSS's user-missing codes. Of a range, those are the labelled and a few whole ones."""
    codes: list[Any] = []
    for low, high in ((each["lo"], each["hi"]) for each in ranges):
        codes += (code for code in (low, high, *labelled) if low <= code <= high)
        if not isinstance(low, str) and high - low <= _WIDEST_RANGE:
            codes += range(math.ceil(low), math.floor(high) + 1)
    return tuple(dict.fromkeys(label_text(x) for x in codes if x not in (math.inf, -math.inf)))


def _titles(labels: dict[str, str | None]) -> dict[str, str]:
    """Return each variable's label, with its name added where another would read the same."""
    uses = Counter(label or name for name, label in labels.items())
    return {
        name: printable(f"{label} ({name})" if uses[label] > 1 else label)
        for name, label in labels.items()
        if label
    }


def _variable(program: str, name: str, title: str, is_text: bool, about: Any) -> Variable:
    # Stata labels its kinds of blank with letters, beside the numbers.
    given = about.variable_value_labels.get(name, {})
    labels = {
        x: text.strip() for x, text in given.items() if isinstance(x, str) == is_text and x == x
    }
    labels = {code: text for code, text in labels.items() if text}
    letters = (x for x in given if isinstance(x, str) and not is_text)
    lettered = (way for x in letters for way in (f".{x}", given[x].strip()) if way)
    return Variable(
        title=title,
        labels=tuple(zip(as_labels(list(labels)), labels.values(), strict=True)),
        stand_ins=(*_declared_missing(about.missing_ranges.get(name, []), labels), *lettered),
        is_ordinal=about.variable_measure.get(name) == "ordinal",
        counts="" if is_text else counted_by(program, about.original_variable_types.get(name)),
    )


def read_statistical(path: Path, reading: Reading) -> Cells:
    import pyreadstat

    program, function = STATISTICAL[path.suffix.lower()]
    read, given = getattr(pyreadstat, function), {}
    if reading.encoding and function == "read_por":
        raise InputError(f"encoding= does not apply to a portable file such as {path}.")
    if reading.encoding and "a".encode(reading.encoding)[-1:] != b"a":
        raise UnicodeError  # these files hold no wide characters
    if reading.encoding:
        given["encoding"] = codecs.lookup(reading.encoding).name.replace("_", "-")
    try:
        missing = {"user_missing": True} if function == "read_sav" else {}
        about = read(path, metadataonly=True, **missing, **given)[1]
        check_size(about.number_rows or 0, about.number_columns)
        table = read(path, disable_datetime_conversion=True, **given)[0]
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        if "encoding" in str(error) or "character set" in str(error):
            raise UnicodeError from None
        raise InputError(f"{path} is damaged, or is not what its name says: {error}") from None
    codebook, titles = {}, _titles(about.column_names_to_labels)
    for name, values in table.items():
        is_text = about.readstat_variable_types[name] == "string"
        variable = _variable(program, name, titles.get(name, ""), is_text, about)
        if variable != Variable():
            codebook[name] = variable
        if not is_text:
            table[name] = pd.to_numeric(values)
        elif variable.labels:
            table[name] = values.mask(values == "")
    cells = Cells.of_typed(pa.Table.from_pandas(table, preserve_index=False))
    return replace(cells, codebook=codebook)

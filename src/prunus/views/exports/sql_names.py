"""The names of tables and columns, as a database holds and allows them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from sqlglot import exp

from prunus.common.messages import InputError, unused_names
from prunus.views.exports.dialects import Dialect

_CASES: dict[str, Callable[[str], str]] = {"exact": str, "upper": str.upper, "lower": str.lower}
_PLAIN = re.compile(r"[A-Za-z_][A-Za-z0-9_$]*")  # a name that needs no quotes
_ROOM_FOR_A_NUMBER = 5


def without_nul(text: str) -> str:
    if "\0" in text:
        raise InputError(f"SQL cannot hold the NUL character in {text!r}.")
    return text


@lru_cache(4096)
def _identifier(dialect: str, name: str) -> str:
    return exp.to_identifier(name, quoted=True).sql(dialect)


@dataclass(frozen=True)
class Names:
    dialect: Dialect
    case: str  # of the names that were made without quotes
    columns: Sequence[str]  # all that the training table had

    def __post_init__(self) -> None:
        if self.case not in _CASES:
            raise InputError(f"name_case must be exact, upper or lower, not {self.case!r}.")

    @cached_property
    def _namesakes(self) -> Counter[str]:
        return Counter(name.upper() for name in self.columns)

    def quoted(self, name: str) -> str:
        if self.dialect.name == "spark" and "${" in name:
            raise InputError(f"Spark would take the name {name!r} for a variable. Rename it.")
        # Names that differ only in case must have been made with quotes.
        is_plain = _PLAIN.fullmatch(name) and self._namesakes[name.upper()] < 2
        held = _CASES[self.case](name) if is_plain else name
        return _identifier(self.dialect.name, without_nul(held))

    def new(self, wanted: Iterable[str]) -> list[str]:
        """Return names for new columns that the database allows, and the table does not have."""
        dialect = self.dialect
        allowed = [re.sub(dialect.not_in_names, "_", name).rstrip() for name in wanted]
        names = unused_names(allowed, self.columns)
        if any(len(name.encode()) > dialect.longest_name for name in names):
            longest = dialect.longest_name - _ROOM_FOR_A_NUMBER
            cut = (name.encode()[:longest].decode(errors="ignore").rstrip() for name in allowed)
            names = unused_names(cut, self.columns)
        return names

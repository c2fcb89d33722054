"""Numbers as people write them: 9,471.5 and 9.471,5, 12%, $300, (40)."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prunus.common.arrays import Array

BLANK_WORDS = frozenset(
    {"", "-", "--", "–", "—", ".", "?", "na", "n/a", "n.a.", "<na>", "nan", "nat", "none", "null"}
    | {"\\n", "(blank)", "(null)", "missing", "#n/a", "#div/0!", "#value!", "#ref!", "#name?"}
    | {"#num!", "#null!"}
)
CURRENCIES = "$€£¥₹₩"
_BLANK_WORDS = pa.array(BLANK_WORDS)


def _grammar(mark: str, group: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}([{group} '’]\d{{3}})+|[1-9]\d?([{group}]\d\d)+[{group}]\d{{3}}"
    return (
        rf"(?i)^[-+]?((({grouped}|\d+)([{mark}]\d*)?|[{mark}]\d+)(e[-+]?\d{{1,3}})?|inf(inity)?)$"
    )


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}
_REWRITES = (
    ("[−–]", "-"),
    ("∞", "inf"),
    (rf"^[{CURRENCIES}] *-$|^- *[{CURRENCIES}]$", "0"),  # as a spreadsheet's accounts show it
    (rf" ?[{CURRENCIES}] ?| ?%$", ""),
    (r"^\((.*)\)$", r"-\1"),
    (r"^([\d.,]+)-$", r"-\1"),
)


def matches(texts: pa.Array, pattern: str) -> Array:
    return pc.match_substring_regex(texts, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def part_as_numbers(part: pa.Array) -> Array:
    """Convert a group that a pattern captured to numbers, with NaN where it is empty or a word."""
    is_number = pc.utf8_is_digit(pc.utf8_slice_codeunits(part, -1))
    return pc.cast(pc.if_else(is_number, part, None), pa.float64()).to_numpy(zero_copy_only=False)


def captured(texts: pa.Array, pattern: str) -> dict[str, pa.Array]:
    """Return the named groups of a lower-case pattern in each text, with nulls where it fails."""
    found = pc.extract_regex(pc.utf8_lower(pc.utf8_normalize(texts, "NFKC")), pattern)
    return dict(zip(found.type.names, found.flatten(), strict=True))


def is_blank_word(texts: pa.Array) -> Array:
    found = pc.is_in(pc.utf8_lower(texts), _BLANK_WORDS)
    return found.to_numpy(zero_copy_only=False)


@dataclass(frozen=True, eq=False)
class Numerals:
    """Texts without their units, and which of them are numbers under each decimal mark."""

    bare: pa.Array
    fits: dict[str, Array]
    percent: Array
    units: Array  # each text's currency or percent sign, or ""

    @classmethod
    def of(cls, texts: pa.Array) -> "Numerals":
        bare, units = texts, np.full(len(texts), "")
        if matches(texts, r"[^\d.,]").any():
            bare = pc.utf8_normalize(texts, "NFKC")
            for sign in CURRENCIES + "%":
                units[pc.match_substring(bare, sign).to_numpy(zero_copy_only=False)] = sign
            for pattern, replacement in _REWRITES:
                bare = pc.replace_substring_regex(bare, pattern, replacement)
        fits = {mark: matches(bare, grammar) for mark, grammar in _GRAMMARS.items()}
        return cls(bare, fits, units == "%", units)

    def mark(self, counts: Array) -> str | None:
        """Return the decimal mark that more rows fit, or None if the texts do not tell."""
        point, comma = (counts @ self.fits[mark] for mark in ".,")
        if point == comma:
            return "." if np.isin(self.units, ["$", "£"]).any() else None
        return "." if point > comma else ","

    def values(self, mark: str) -> Array:
        """Read the texts as numbers with this decimal mark, with NaN where a text is no number."""
        texts = pc.if_else(self.fits[mark], self.bare, None)
        for separator in ("," if mark == "." else ".", " ", "'", "’"):
            texts = pc.replace_substring(texts, separator, "")
        texts = pc.replace_substring(texts, mark, ".")
        if self.percent.any():  # shifting the exponent is exact, and dividing by 100 is not
            plain = self.percent & ~matches(texts, "[a-zA-Z]")
            texts = pc.if_else(plain, pc.binary_join_element_wise(texts, "e-2", ""), texts)
            scale = np.where(self.percent & ~plain, 100, 1)
            return pc.cast(texts, pa.float64()).to_numpy(zero_copy_only=False) / scale
        return pc.cast(texts, pa.float64()).to_numpy(zero_copy_only=False)

"""One whole column of text, and what kind of value it holds."""

import re
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from prunus.common.arrays import Array
from prunus.common.formats import label_text
from prunus.common.messages import InputError, counted
from prunus.data.frames import Frame, Origin, factorize
from prunus.data.text.clock import Clock
from prunus.data.text.dates import Dates
from prunus.data.text.months import Months
from prunus.data.text.numbers import Numerals, is_blank_word, matches
from prunus.data.text.spellings import PADDING

_GLANCE = 2000  # rows that show whether a column could be of some kind at all
_FEW_VALUES = 20
_EITHER_MARK = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_NO_VALUES = pa.array(["", "NA"])
_BOOLEAN = r"(?i)^(true|false)$"
_SHORT_NUMBER = r"^(0|-?[1-9]\d{0,14}|-?(0|[1-9]\d{0,14})\.(0|\d{0,9}[1-9]))?$"
# Rough patterns, which every text of a kind fits. They spare most columns the reading itself.
_WIDE = r"[^\x00-\x7f]"  # such characters may stand for digits
_LIKE_NUMBERS = r"(?i)^[^a-z]*(e|inf|infinity)?[^a-z]*$"
_LIKE_DATES = rf"\d.*\d.*\d|{_WIDE}"
_LIKE_CLOCKS = rf"(?i)^[-+pt]*[\d.]+(:| ?[dhms])|{_WIDE}"
_LIKE_MONTHS = r"(?i)^(\d{4}\D\D?(\d\d?|[a-z]{2,9})|q?\d\d?\D\d{4}|[a-z]{3,9}\W*\d{2,4})$"


def is_stored_number(cell: object) -> bool:
    """Say whether a cell is a fractional float, whose text has a point whatever the locale."""
    return isinstance(cell, float | np.floating) and float(cell) % 1 > 0


def text_column(frame: Frame, position: int, categories: bool = False) -> "TextColumn | None":
    """Return a column's text, or None if it has none. Categoricals count only with `categories`."""
    name, origin = frame.names[position], frame.origin
    if isinstance(frame.cells, pa.Table) and frame.cells[position].type == pa.string():
        stored = None if origin.stored_numbers is None else origin.stored_numbers[:, position]
        return TextColumn(name, frame.cells[position], origin, stored)
    values = frame.column(position)
    if categories and isinstance(values.dtype, pd.CategoricalDtype):
        values = values.astype(object)
    inferred = pd.api.types.infer_dtype(values, skipna=True)
    if inferred == "string" and values.dtype != object:
        return TextColumn(name, pa.chunked_array(pa.array(values)), origin)
    if inferred != "string" and not inferred.startswith("mixed"):
        return None
    codes, distinct = factorize(name, values)
    if not any(isinstance(value, str) for value in distinct):
        return None
    texts = pa.array([*map(label_text, distinct), None], pa.string())
    stored = np.array([*map(is_stored_number, distinct), False])[codes]
    return TextColumn(name, pa.chunked_array([texts.take(codes % len(texts))]), origin, stored)


class TextColumn:
    """A column of text, which is examined by its distinct texts and only as far as is needed.

    `stored` marks the cells that were real numbers. Each text stands for `repeats` rows, or one.
    """

    def __init__(
        self,
        name: str,
        texts: pa.ChunkedArray,
        origin: Origin,
        stored: Array | None = None,
        repeats: Array | None = None,
    ) -> None:
        self.name, self.origin, self.repeats = name, origin, repeats
        self.texts = self.as_written = (
            texts if texts.type == pa.string() else texts.cast(pa.string())
        )
        self.stored = stored if stored is not None and stored.any() else None

    @cached_property
    def typed_in(self) -> "TextColumn":
        """The column without the cells stored as numbers, which show no typed decimal mark."""
        if self.stored is None:
            return self
        return TextColumn(self.name, pc.if_else(self.stored, None, self.texts), self.origin)

    @cached_property
    def _encoded(self) -> pa.DictionaryArray:
        return self.texts.fill_null("").dictionary_encode().combine_chunks()

    @property
    def raw(self) -> pa.Array:
        """The distinct texts, as they were typed."""
        return self._encoded.dictionary

    @cached_property
    def distinct(self) -> pa.Array:
        """The distinct texts, without the spaces around them."""
        return pc.utf8_trim(self.raw, PADDING)

    @cached_property
    def codes(self) -> Array:
        """Each row's index into the distinct texts."""
        return self._encoded.indices.to_numpy()

    @cached_property
    def rows(self) -> Array:
        return np.bincount(self.codes, self.repeats, len(self.raw)).astype(np.int64)

    @cached_property
    def counts(self) -> Array:
        """The row count of each distinct text, or 0 if it stands for a blank among numbers."""
        return self.rows * ~is_blank_word(self.distinct)

    @cached_property
    def blank_words(self) -> tuple[str, ...]:
        """The texts in the column that stand for a blank among numbers, except the empty one."""
        if self.plain is not None or self.iso_dates is not None:
            return ("NA",) if pc.any(pc.equal(self.texts, "NA")).as_py() else ()
        return tuple(sorted(set(self.raw.filter(is_blank_word(self.distinct)).to_pylist()) - {""}))

    @cached_property
    def _glance(self) -> tuple[pa.Array, Array]:
        """The distinct texts of a sample, but for blanks, and the rows that have each."""
        if len(self.texts) < _GLANCE or self.repeats is not None:
            return self.distinct.filter(self.counts > 0), self.counts[self.counts > 0]
        texts = self.texts.take(np.arange(0, len(self.texts), len(self.texts) // _GLANCE + 1))
        texts, rows = texts.fill_null("").value_counts().flatten()
        filled = ~is_blank_word(texts := pc.utf8_trim(texts, PADDING))
        return texts.filter(filled), rows.to_numpy()[filled]

    @cached_property
    def _filled(self) -> pa.ChunkedArray:
        blank = pc.is_in(self.texts, _NO_VALUES)
        return pc.if_else(blank, None, self.texts) if pc.any(blank).as_py() else self.texts

    def cast(self, arrow_type: pa.DataType) -> pa.ChunkedArray | None:
        try:
            pc.cast(self._filled[:10], arrow_type)  # a cast is slow to fail on every row
            return pc.cast(self._filled, arrow_type)
        except pa.ArrowInvalid:
            return None

    @cached_property
    def plain(self) -> Array | None:
        """The numbers if all are written as a program would write them, as is usual; else None."""
        numbers = self.cast(pa.float64())
        return None if numbers is None else numbers.to_numpy()

    @cached_property
    def iso_dates(self) -> pa.ChunkedArray | None:
        return self.cast(pa.timestamp("us"))

    @cached_property
    def numerals(self) -> Numerals:
        return Numerals.of(self.distinct)

    @cached_property
    def dates(self) -> Dates:
        return Dates.of(self.distinct)

    @cached_property
    def months(self) -> Months:
        return Months.of(self.distinct)

    @cached_property
    def clock(self) -> Clock:
        return Clock.of(self.distinct)

    def _mostly(self, fits: Array) -> bool:
        """Say whether so few texts fail to fit that they are strays, not the column's nature."""
        counts = self.counts
        fitting, strays = counts[fits & (counts > 0)], counts[~fits & (counts > 0)]
        if not strays.size:
            return bool(fitting.size)
        if len(fitting) > _FEW_VALUES:
            return bool(strays.sum() <= counts.sum() * (0.5 if len(strays) <= 3 else 0.1))
        return bool(strays.sum() <= max(0.01 * counts.sum(), 1) and fitting.sum() >= 5)

    def _may_be(self, pattern: str) -> bool:
        """Say whether enough of a sample fits a pattern that all rows are worth trying."""
        texts, rows = self._glance
        n_fitting, n_seen = rows @ matches(texts, pattern), rows.sum()
        if n_seen > 50:
            return bool(n_fitting >= 0.3 * n_seen)
        return bool(n_fitting or not n_seen or len(self.texts) >= _GLANCE)

    @cached_property
    def may_have_digits(self) -> bool:
        return self._may_be(rf"\d|{_WIDE}") and (self._may_be(r"\d") or self._may_be(r"\pN"))

    @cached_property
    def has_codes(self) -> bool:
        """Whether the column has whole numbers with leading zeros, or too long for 64 bits."""
        if self.plain is not None:
            if (np.floor(self.plain) < self.plain).any():
                return False
            zeros = self.texts.filter(pc.starts_with(self.texts, "0")).unique()
            if not matches(zeros, r"^0\d").any() and not (np.abs(self.plain) > 1e18).any():
                return False
        return bool(matches(self.distinct, r"^(0\d+|\d{20,})$").any())

    @cached_property
    def is_boolean(self) -> bool:
        if not self._may_be(_BOOLEAN) or not self.counts.any():
            return False
        return not self.counts @ ~matches(self.distinct, _BOOLEAN)

    @cached_property
    def has_short_numbers(self) -> bool:
        """Whether the column's texts can be recovered from their numbers, so that none merge."""
        if not matches(self.distinct, _SHORT_NUMBER).all():
            return False
        written = self.distinct.filter(self.counts > 0).unique()
        return len(written.cast(pa.float64()).unique()) == len(written)

    @cached_property
    def kind(self) -> str:
        """The column's kind: number, date, month, time, duration, boolean or category."""
        if self.plain is not None:
            return "category" if self.has_codes else "number"
        if self.iso_dates is not None:
            return "date"
        if self.is_boolean:
            return "boolean"
        if not self.may_have_digits:
            return "category"
        if not self.counts.any():  # one word for a blank is a blank; several are labels
            return "category" if matches(self.distinct.unique(), ".").sum() > 1 else "number"
        if self._may_be(_LIKE_NUMBERS) and self._mostly(np.logical_or(*map(self.fits, ".,"))):
            return "category" if self.has_codes else "number"
        if self._may_be(_LIKE_DATES) and self._mostly(self.dates.fits):
            return "date"
        if self._may_be(_LIKE_CLOCKS) and self._mostly(known := self.clock.fits(self.counts)):
            return "duration" if self.counts @ (known & ~self.clock.is_time) else "time"
        if self._may_be(_LIKE_MONTHS) and self._mostly(~np.isnat(self.months.starts)):
            return "month"
        return "category"

    @cached_property
    def _n_points_glanced(self) -> int:
        """The cells of a sample whose point can only part decimals."""
        texts, rows = self._glance
        return int(rows @ (matches(texts, r"\.") & ~matches(texts, _EITHER_MARK)))

    @cached_property
    def mark(self) -> str | None:
        """The decimal mark that the column shows: "" if it has none, None if it could be either."""
        if self.plain is not None:
            firsts = filter(None, self.texts[:10].to_pylist())
            if any("." in text and not re.match(_EITHER_MARK, text) for text in firsts):
                return "."
            if not pc.any(pc.match_substring(self.texts, ".")).as_py():
                return ""
            if self._n_points_glanced:
                return "."
        shown = self.numerals.mark(self.counts)
        is_number = self.numerals.fits["."] | self.numerals.fits[","]
        has_mark = is_number & matches(self.numerals.bare, r"\d[.,]\d")
        return shown or (None if self.counts @ has_mark else "")

    @cached_property
    def sign(self) -> str:
        """The currency or percent sign that the column's numbers have, or "" if they have none."""
        if self.plain is not None:
            return ""
        signed = self.counts * matches(self.distinct, "[1-9]")  # a zero is zero in any unit
        units = self.numerals.units
        signs = sorted(set(units[signed > 0].tolist()) - {""})
        return str(max(signs, key=lambda sign: signed @ (units == sign), default=""))

    @cached_property
    def order(self) -> str | None:
        """The order of a date's parts: "" if it does not matter, None if it could be either."""
        return "" if self.iso_dates is not None else self.dates.order(self.counts)

    def fits(self, spelling: str) -> Array:
        """Mark the distinct texts that can be read with a decimal mark, or in an order."""
        if spelling in (".", ","):
            return self.numerals.fits[spelling]
        return ~np.isnat(self.dates.readings[spelling])

    def n_showing(self, spelling: str) -> float:
        """Count the cells that only this mark or order reads; infinite if custom settles it."""
        if self.plain is not None and self.mark == ".":  # a sample spares parsing every number
            return float(self._n_points_glanced or 1)
        first, second = map(self.fits, ".," if spelling in (".", ",") else ("dmy", "mdy"))
        return float(abs(self.counts @ first - self.counts @ second)) or np.inf

    def in_doubt(self, spelling: str) -> Array:
        """Mark the distinct texts that the other mark or order would read as another value."""
        if spelling in (".", ","):
            return self.fits(".") & self.fits(",") & matches(self.numerals.bare, r"\d[.,]\d")
        first, second = (self.dates.readings[order] for order in ("dmy", "mdy"))
        return (first < second) | (first > second)

    def problem(self, wrong: Array, complaint: str) -> InputError:
        """Return the error for the first row whose distinct text is marked as wrong."""
        rows = np.flatnonzero((wrong & (self.counts > 0))[self.codes])
        value = self.as_written[int(rows[0])].as_py().strip(PADDING)[:60]
        more = f" (and {counted(len(rows) - 1, 'more row')})" if len(rows) > 1 else ""
        place = f" on {self.origin.where(rows[0])}{more}" if self.repeats is None else ""
        return InputError(f"Column {self.name!r} has {value!r}{place}, {complaint}")

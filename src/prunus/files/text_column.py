"""What one whole column of text is: numbers, dates or categories."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from prunus.arrays import Array
from prunus.files import dates
from prunus.files.cells import Cells, fold
from prunus.files.numbers import Numerals, is_blank_word, matches
from prunus.messages import counted
from prunus.model.schema import RARE_ROWS
from prunus.table.columns import nearly_all_distinct
from prunus.table.frames import arrow_to_pandas
from prunus.table.rare_levels import SMALL_TABLE

_GLANCE = 2000  # rows that show whether a column could be numbers or dates at all
_FEW_VALUES = 20
_EITHER_MARK = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"


class TextColumn:
    """Works on the distinct texts, and only as far as the answer needs."""

    def __init__(self, cells: Cells, position: int) -> None:
        self.cells, self.name = cells, cells.names[position]
        self.texts = pc.cast(cells.table[position], pa.string())
        self.notes: list[str] = []

    @cached_property
    def _encoded(self) -> tuple[pa.Array, Array]:
        encoded = self.texts.fill_null("").dictionary_encode().combine_chunks()
        return pc.utf8_trim(
            encoded.dictionary, " \t\r\n\xa0\u200b\ufeff\0"
        ), encoded.indices.to_numpy()

    @property
    def distinct(self) -> pa.Array:
        return self._encoded[0]

    @property
    def codes(self) -> Array:
        return self._encoded[1]

    @cached_property
    def counts(self) -> Array:
        """Rows for each distinct text; none for those that stand for a blank among numbers."""
        return np.bincount(self.codes, minlength=len(self.distinct)) * ~is_blank_word(self.distinct)

    @cached_property
    def _glance(self) -> pa.Array:
        texts = self.texts.take(np.arange(0, len(self.texts), len(self.texts) // _GLANCE + 1))
        texts = pc.utf8_trim_whitespace(texts.fill_null("")).combine_chunks()
        return texts.filter(~is_blank_word(texts))

    @cached_property
    def _filled(self) -> pa.ChunkedArray:
        blank = pc.is_in(self.texts, pa.array(["", "NA"]))
        return pc.if_else(blank, None, self.texts) if pc.any(blank).as_py() else self.texts

    def _cast(self, arrow_type: pa.DataType) -> pa.ChunkedArray | None:
        try:
            pc.cast(self._filled[:100], arrow_type)  # a cast is slow to fail on every row
            return pc.cast(self._filled, arrow_type)
        except pa.ArrowInvalid:
            return None

    @cached_property
    def plain(self) -> Array | None:
        """The numbers, if all are written as a program would write them. It is the usual case."""
        numbers = self._cast(pa.float64())
        return None if numbers is None else numbers.to_numpy()

    @cached_property
    def _iso_dates(self) -> pa.ChunkedArray | None:
        return self._cast(pa.timestamp("us"))

    @cached_property
    def numerals(self) -> Numerals:
        return Numerals.of(self.distinct)

    @cached_property
    def dates(self) -> dates.Dates:
        return dates.Dates.of(self.distinct)

    def _mostly(self, fits: Array) -> bool:
        """Whether what does not fit is a few strays, rather than the column's nature."""
        counts = self.counts
        fitting, strays = counts[fits & (counts > 0)], counts[~fits & (counts > 0)]
        if not strays.size:
            return bool(fitting.size)
        if len(fitting) > _FEW_VALUES:
            return bool(strays.sum() <= counts.sum() * (0.5 if len(strays) <= 3 else 0.1))
        return bool(strays.sum() <= max(0.01 * counts.sum(), 1) and fitting.sum() >= 5)

    def _has_codes(self) -> bool:
        """Whole numbers with leading zeros, or with more digits than 64 bits hold."""
        if self.plain is not None:
            if (np.floor(self.plain) < self.plain).any():
                return False
            zeros = self.texts.filter(pc.starts_with(self.texts, "0")).unique()
            if not matches(zeros, r"^0\d").any() and not (np.abs(self.plain) > 1e18).any():
                return False
        return bool(matches(self.distinct, r"^(0\d+|\d{20,})$").any())

    @cached_property
    def kind(self) -> str:
        """One of number, date and category."""
        if self.plain is None and self._iso_dates is not None:
            return "date"
        if self.plain is None:
            if len(self._glance) > 50 and matches(self._glance, r"\pN").mean() < 0.3:
                return "category"
            if not self.counts.any():  # one word for a blank is a blank; several are labels
                return "category" if matches(self.distinct.unique(), ".").sum() > 1 else "number"
            if not self._mostly(self.numerals.fits["."] | self.numerals.fits[","]):
                either = ~np.isnat(self.dates.readings["dmy"]) | ~np.isnat(
                    self.dates.readings["mdy"]
                )
                return "date" if self._mostly(either) else "category"
        return "category" if self._has_codes() else "number"

    @cached_property
    def mark(self) -> str | None:
        """The decimal mark that the column shows: "" if it has none, None if it could be either."""
        if self.plain is not None:
            if (matches(self._glance, r"\.") & ~matches(self._glance, _EITHER_MARK)).any():
                return "."
            if not pc.any(pc.match_substring(self.texts, ".")).as_py():
                return ""
        shown = self.numerals.mark(self.counts)
        return shown or (None if self.counts @ matches(self.numerals.bare, r"\d[.,]\d") else "")

    @cached_property
    def order(self) -> str | None:
        """The order of a date's parts: "" if it does not matter, None if it could be either."""
        return "" if self._iso_dates is not None else self.dates.order(self.counts)

    def problem(self, wrong: Array, complaint: str) -> ValueError:
        """The error for the first row whose distinct text is marked as wrong."""
        rows = np.flatnonzero((wrong & (self.counts > 0))[self.codes])
        value = self.distinct[self.codes[rows[0]]].as_py()[:60]
        others = f" (and {counted(len(rows) - 1, 'more row')})" * (len(rows) > 1)
        place = self.cells.where(rows[0])
        return ValueError(f"Column {self.name!r} has {value!r} on {place}{others}, {complaint}")

    def as_numbers(self, mark: str, remedy: str) -> pd.Series:
        if self.plain is not None and (mark == "." or self.mark == ""):
            if (np.abs(self.plain) >= 2**53).any() and (
                whole := self._cast(pa.int64())
            ) is not None:
                return arrow_to_pandas(whole)
            return pd.Series(self.plain)
        values, units = self.numerals.values(mark), self.numerals.units
        if self.counts @ np.isnan(values):
            raise self.problem(np.isnan(values), f"which is not a number. Correct it{remedy}.")
        signed = (values != 0) & (self.counts > 0) & ((units != "") | self.numerals.percent.any())
        if len(set(units[signed])) > 1:
            usual = max(sorted(set(units[signed])), key=lambda unit: self.counts @ (units == unit))
            raise self.problem(signed & (units != usual), "in another unit than the rest.")
        exact = np.unique(values[np.abs(values) >= 2**53])
        if len(exact) < len(self.numerals.bare.filter(np.abs(values) >= 2**53).unique()):
            raise self.problem(np.abs(values) >= 2**53, f"with too many digits. Round it{remedy}.")
        return pd.Series(values[self.codes])

    def as_dates(self, order: str, remedy: str) -> pd.Series:
        if self._iso_dates is not None:
            return arrow_to_pandas(self._iso_dates)
        moments = self.dates.readings[order or "dmy"]
        if self.counts @ np.isnat(moments):
            raise self.problem(np.isnat(moments), f"which is not a date. Correct it{remedy}.")
        if self.dates.short_years:
            first = 1900 + dates.CENTURY_TURNS_AT
            self.notes.append(
                f"Two-digit years in {self.name!r} are read as {first} to {first + 99}."
            )
        return dates.as_series(moments[self.codes], self.dates.zoned)

    def _labels(self) -> list[str]:
        # Not by Arrow: some releases decompose accents when asked to compose them.
        return [unicodedata.normalize("NFC", text) for text in self.distinct.to_pylist()]

    def _example(self, labels: Sequence[str], renames: dict[str, str]) -> str:
        """One of the renames. Notes are saved with the model, so it is never of a rare level."""
        rows = Counter[str]()
        for label, count in zip(labels, np.bincount(self.codes).tolist(), strict=False):
            rows[renames.get(label, label)] += count
        fewest = RARE_ROWS if len(self.codes) >= SMALL_TABLE else 0
        common = (f", such as {a!r} as {b!r}" for a, b in renames.items() if rows[b] >= fewest)
        return next(common, "")

    def _with_labels(self, labels: Sequence[str], renames: dict[str, str], verb: str) -> pd.Series:
        if renames:
            n_rows = np.isin(self.codes, np.flatnonzero([x in renames for x in labels])).sum()
            note = f"In {self.name!r}, {counted(n_rows, 'cell')} in another case or spacing {verb}"
            self.notes.append(f"{note}{self._example(labels, renames)}.")
        texts = pa.array([renames.get(label, label) or None for label in labels], pa.string())
        return arrow_to_pandas(pa.chunked_array([texts.take(self.codes)]))

    def as_categories(self, as_typed: bool = False) -> pd.Series:
        """A word typed in several cases is one category, under its commonest spelling."""
        n_filled = int(self.counts.sum())
        if nearly_all_distinct(len(self.distinct), n_filled):  # no note may quote an identifier
            texts = pc.if_else(pc.equal(self.distinct, ""), None, self.distinct)
            return arrow_to_pandas(pa.chunked_array([texts.take(self.codes)]))
        labels, spellings = self._labels(), defaultdict[str, dict[str, int]](dict)
        for label, count in zip(labels, self.counts.tolist(), strict=True):
            is_word = sum(map(str.isalpha, label)) > 1 and not any(map(str.isdigit, label))
            if is_word and count and not as_typed:
                seen = spellings[fold(label)]
                seen[label] = seen.get(label, 0) + count
        renames = {
            label: usual
            for seen in spellings.values()
            for label in seen
            if label != (usual := max(sorted(seen), key=seen.__getitem__))
        }
        return self._with_labels(labels, renames, "read as the usual spelling")

    def as_known_categories(self, levels: Sequence[str]) -> pd.Series:
        """Match each text to a level: exactly, or else to the only one that it resembles."""
        known, alike = set(levels), defaultdict(list)
        for level in levels:
            alike[fold(level)].append(level)
        typed = self.texts.fill_null("").unique().to_pylist()
        labels, renames = [], {}
        for raw, clean in zip(typed, self._labels(), strict=True):
            labels.append(raw if raw in known or (clean and fold(clean) in alike) else clean)
            if raw not in known and clean in known:
                renames[raw] = clean
            elif raw not in known and clean and len(alike.get(fold(clean), ())) == 1:
                renames[raw] = alike[fold(clean)][0]
        matched = self._with_labels(labels, renames, "matched to the training data")
        # A typed file has nulls for its blanks, so its empty text is a category, as in training.
        return matched.fillna(arrow_to_pandas(self.texts)) if self.cells.typed else matched

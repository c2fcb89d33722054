"""A column of text as values of a given kind, once its spelling is known."""

from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from prunus.common import bounds
from prunus.common.arrays import Array
from prunus.common.messages import counted
from prunus.data.frames import arrow_to_pandas
from prunus.data.identifiers import nearly_all_distinct
from prunus.data.text.clock import time_of_day
from prunus.data.text.column import TextColumn
from prunus.data.text.dates import Dates
from prunus.data.text.months import Months
from prunus.data.text.numbers import matches
from prunus.data.text.spellings import clean, usual_spellings
from prunus.model.schema import DAY, FIRST_YEAR, RARE_ROWS, SMALL_TABLE

_FEW_WORDS = 10  # more are no way to write "unknown"


def _refuse_unread(text: TextColumn, unread: Array, what: str, remedy: str) -> None:
    if text.counts @ unread:
        word = text.distinct[
            int(text.codes[(unread & (text.counts > 0))[text.codes].argmax()])
        ].as_py()
        if word.isdigit() and what == "a date":
            raise text.problem(
                unread,
                "which is not a date. If it is a spreadsheet's number for one, format the column "
                "as dates. If it means unknown, name it in blanks=.",
            )
        if np.count_nonzero(unread & (text.counts > 0)) > _FEW_WORDS:
            raise text.problem(unread, f"which is not {what}. Correct it{remedy}.")
        blank = text.origin.advice("blanks", word[:60])
        raise text.problem(
            unread, f"which is not {what}. Correct it{remedy}. Does it mean unknown? {blank}"
        )


def as_numbers(text: TextColumn, mark: str, remedy: str, what: str = "a number") -> pd.Series:
    if text.stored is not None:
        stored = pc.cast(pc.if_else(text.stored, text.texts, None), pa.float64()).to_numpy()
        typed_in = as_numbers(text.typed_in, mark, remedy, what).to_numpy(float, na_value=np.nan)
        return pd.Series(np.where(text.stored, stored, typed_in))
    if text.plain is not None and (mark == "." or text.mark == ""):
        if (np.abs(text.plain) >= 2**53).any() and (whole := text.cast(pa.int64())) is not None:
            return arrow_to_pandas(whole)
        return pd.Series(text.plain)
    values, units = text.numerals.values(mark), text.numerals.units
    _refuse_unread(text, np.isnan(values), what, remedy)
    signed = (values != 0) & (text.counts > 0) & ((units != "") | text.numerals.percent.any())
    if len(set(units[signed])) > 1:
        usual = max(sorted(set(units[signed])), key=lambda unit: text.counts @ (units == unit))
        raise text.problem(signed & (units != usual), "in another unit than the rest.")
    is_large = np.abs(values) >= 2**53
    if len(np.unique(values[is_large])) < len(text.numerals.bare.filter(is_large).unique()):
        raise text.problem(is_large, f"with too many digits. Round it{remedy}.")
    return pd.Series(values[text.codes])


def as_dates(text: TextColumn, order: str, first_year: int, remedy: str) -> pd.Series:
    if text.iso_dates is not None:
        return arrow_to_pandas(text.iso_dates)
    dates = text.dates
    if first_year != FIRST_YEAR and dates.short_years.any():
        dates = Dates.of(text.distinct, first_year)
    moments = dates.readings[order or "dmy"]
    _refuse_unread(text, np.isnat(moments), "a date", remedy)
    values = pd.Series(moments[text.codes])
    return values.dt.tz_localize("UTC") if dates.zoned else values


def as_months(text: TextColumn, first_year: int, remedy: str) -> pd.Series:
    starts = Months.of(text.distinct, first_year).starts
    _refuse_unread(text, np.isnat(starts), "a month", remedy)
    return pd.Series(pd.PeriodIndex.from_ordinals(starts.view(np.int64)[text.codes], freq="M"))


def as_times(text: TextColumn, remedy: str) -> pd.Series:
    ticks = text.clock.microseconds
    _refuse_unread(text, ~((ticks >= 0) & (ticks < DAY)), "a time of day", remedy)
    times = [None if np.isnan(tick) else time_of_day(int(tick)) for tick in ticks.tolist()]
    return pd.Series(np.array(times, object)[text.codes])


def as_durations(text: TextColumn, remedy: str) -> pd.Series:
    ticks = text.clock.microseconds
    _refuse_unread(text, np.isnan(ticks), "a duration", remedy)
    spans = np.nan_to_num(ticks).astype(np.int64).view("m8[us]")
    return pd.Series(np.where(np.isnan(ticks), np.timedelta64("NaT", "us"), spans)[text.codes])


def as_booleans(text: TextColumn) -> pd.Series:
    truths, blank = matches(text.distinct, "(?i)^true$")[text.codes], text.counts[text.codes] == 0
    return pd.Series(pd.arrays.BooleanArray(truths, blank) if blank.any() else truths)


def as_categories(
    text: TextColumn, as_typed: bool, notes: list[str]
) -> tuple[pd.Series, dict[str, str]]:
    """Return the categories, with each stray spelling of a word read as its usual one.

    Also return what each text became, where that differs; "" is a blank.
    """
    labels, renames = text.distinct, {}
    if len(labels) <= bounds.MAX_LEVELS:  # with more, it can only be left out
        raw, cleaned = text.raw.to_pylist(), [clean(label) for label in labels.to_pylist()]
        # No note may quote an identifier.
        merges = not (as_typed or nearly_all_distinct(len(labels), int(text.counts.sum())))
        usual = usual_spellings(cleaned, text.counts.tolist()) if merges else {}
        merged = [usual.get(label, label) for label in cleaned]
        renames = {old: new for old, new in zip(raw, merged, strict=True) if old != new}
        if usual:
            notes.append(merging_note(text.name, cleaned, text.rows.tolist(), usual))
        labels = pa.array(merged, pa.string())
    if labels.equals(text.raw) and pc.all(pc.not_equal(text.texts, "")).as_py():
        return arrow_to_pandas(text.texts), renames
    labels = pc.if_else(pc.equal(labels, ""), None, labels)
    return arrow_to_pandas(pa.chunked_array([labels.take(text.codes)])), renames


def merging_note(name: str, labels: list[str], rows: list[int], usual: dict[str, str]) -> str:
    """Describe the merged spellings. Models save notes, so the example is never a rare level."""
    totals, n_merged = Counter[str](), 0
    for label, count in zip(labels, rows, strict=True):
        totals[usual.get(label, label)] += count
        n_merged += count * (label in usual)
    fewest = RARE_ROWS if totals.total() >= SMALL_TABLE else 0
    examples = (
        f", such as {a!r} as {b!r}" for a, b in sorted(usual.items()) if totals[b] >= fewest
    )
    return (
        f"In {name!r}, {counted(n_merged, 'cell')} in another case or spacing read as the usual "
        f"spelling{next(examples, '')}."
    )

"""Parting rows into periods or segments by one column."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from prunus.common import bounds
from prunus.common.arrays import Array
from prunus.common.formats import exact, label_text
from prunus.common.messages import unused_names
from prunus.data.columns import kind_of

_MOST_PERIODS, _BANDS = 24, 5
_PERIODS = "DMQY"  # days, months, quarters and years


def _periods(moments: pd.Series) -> pd.Series:
    """Put the moments into the shortest calendar periods that are few enough, but not just one."""
    choices = [moments.dt.to_period(period) for period in _PERIODS]
    longer = pairwise(choices)
    fitting = (x for x, y in longer if x.nunique() <= _MOST_PERIODS or y.nunique() == 1)
    return next(fitting, choices[-1])


def _coded_periods(numbers: pd.Series) -> pd.Series | None:
    """Return the periods that numbers such as 202601 or 20260131 stand for, if they all do."""
    known = numbers.dropna()
    for layout, scale, period in (("%Y%m", 100, "M"), ("%Y%m%d", 10_000, "D")):
        if len(known) and known.min() >= 1900 * scale and known.max() < 2200 * scale:
            distinct = known.unique()
            dates = pd.to_datetime(list(map(label_text, distinct)), format=layout, errors="coerce")
            if dates.notna().all():
                return numbers.map(pd.Series(dates.to_period(period), distinct))
    return None


def _begun(periods: pd.PeriodIndex) -> pd.PeriodIndex:
    """Return the periods up to now, if any. Later ones hold stand-ins such as 9999-12-31."""
    begun = periods[periods <= pd.Period.now(periods.freq)]
    return begun if len(begun) else periods


def _bands(numbers: pd.Series) -> pd.Series:
    """Put the numbers into bands of about equal size, named by their lowest and highest values."""
    bands = np.ceil(numbers.rank(pct=True) * _BANDS)
    ends = numbers.groupby(bands).agg(["min", "max"])
    if numbers.dtype.kind in "iuf":
        ends = ends.map(lambda value: exact(float(value)))
    names = [" to ".join(dict.fromkeys(map(str, pair))) for pair in ends.to_numpy(object)]
    return bands.map(dict(zip(ends.index, names, strict=True))).astype(pd.CategoricalDtype(names))


@dataclass(frozen=True, eq=False)
class Segments:
    codes: Array  # by row
    index: pd.Index  # their names in order, with any blanks last
    has_blanks: bool
    are_ordered: bool
    n_current: int  # the first so many are neither blank nor yet to come
    periods: pd.Series | None  # by row, if these are periods: no longer than a month, if known

    @classmethod
    def of(cls, values: pd.Series) -> Self:
        values, kind = values.reset_index(drop=True), kind_of(str(values.name), values)
        if kind == "number" and (coded := _coded_periods(values)) is not None:
            is_daily = coded.dtype == "period[D]"
            values, kind = (coded.dt.start_time, "date") if is_daily else (coded, "month")
        periods = values if kind == "month" else None
        if kind in ("date", "datetime"):
            moments = pd.to_datetime(values).dt.tz_localize(None)
            values = _periods(moments)
            periods = values if values.dtype == "period[D]" else moments.dt.to_period("M")
        elif kind not in ("category", "month") and values.nunique() > _MOST_PERIODS:
            values = _bands(values)
        codes, distinct = pd.factorize(values, sort=True)
        what, remedy = f"Values of {values.name!r}", "Give by= a column with fewer values."
        bounds.refuse_above(bounds.MAX_SEGMENTS, len(distinct), what, remedy)
        names, has_blanks = list(map(label_text, distinct)), bool((codes < 0).any())
        if has_blanks:
            names += unused_names(["(blank)"], names)
        codes, index = np.where(codes < 0, len(distinct), codes), pd.Index(names, name=values.name)
        n_current = len(distinct if periods is None else _begun(distinct))
        return cls(codes, index, has_blanks, kind != "category", n_current, periods)

    @property
    def are_periods(self) -> bool:
        return self.periods is not None

    def recent(self) -> Iterator[tuple[str, Array, bool]]:
        """Yield the last periods, newest first, with their rows and if those are the usual many."""
        codes, distinct = pd.factorize(self.periods, sort=True)
        usual = np.median(np.bincount(codes + 1)[1:]) if len(distinct) else 0
        for code in range(len(_begun(distinct)))[: -_MOST_PERIODS - 1 : -1]:
            rows = np.flatnonzero(codes == code)
            yield label_text(distinct[code]), rows, len(rows) >= usual / 2

    @property
    def names(self) -> list[str]:
        return list(self.index)

    @cached_property
    def rows(self) -> list[Array]:
        """The positions of each segment's rows."""
        order = np.argsort(self.codes.astype(np.int16), kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.codes))[:-1])

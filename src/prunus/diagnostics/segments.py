"""Parting rows into periods or segments by one column."""

import numpy as np
import pandas as pd

from prunus.common import bounds
from prunus.common.arrays import Array
from prunus.common.formats import exact, label_text
from prunus.data.columns import kind_of

_MOST_PERIODS, _BANDS = 24, 5
_PERIODS = "DMQY"  # days, months, quarters and years


def _periods(moments: pd.Series) -> pd.Series:
    """Put the moments into the shortest calendar periods of which there are few enough."""
    moments = pd.to_datetime(moments).dt.tz_localize(None)
    choices = [moments.dt.to_period(period) for period in _PERIODS]
    return next((x for x in choices if x.nunique() <= _MOST_PERIODS), choices[-1])


def _bands(numbers: pd.Series) -> pd.Series:
    """Put the numbers into bands of about equal size, named by their lowest and highest values."""
    bands = np.ceil(numbers.rank(pct=True) * _BANDS)
    ends = numbers.groupby(bands).agg(["min", "max"])
    if numbers.dtype.kind in "iuf":
        ends = ends.map(lambda value: exact(float(value)))
    names = [" to ".join(dict.fromkeys(map(str, pair))) for pair in ends.to_numpy(object)]
    return bands.map(dict(zip(ends.index, names, strict=True))).astype(pd.CategoricalDtype(names))


def segments_of(values: pd.Series) -> tuple[Array, list[str]]:
    """Return each row's segment, and the segments' names in order. Blanks come last."""
    values, kind = values.reset_index(drop=True), kind_of(str(values.name), values)
    if kind in ("date", "datetime"):
        values = _periods(values)
    elif kind not in ("category", "month") and values.nunique() > _MOST_PERIODS:
        values = _bands(values)
    codes, distinct = pd.factorize(values, sort=True)
    remedy = "Give by= a column with fewer values."
    bounds.refuse_above(bounds.MAX_SEGMENTS, len(distinct), f"Values of {values.name!r}", remedy)
    names = list(map(label_text, distinct))
    if (codes < 0).any():
        names.append("(blank)")
    return np.where(codes < 0, len(distinct), codes), names

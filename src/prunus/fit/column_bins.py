"""Binning the training rows, so that later ones can be set against them without their outcomes."""

import numpy as np
from msgspec.structs import replace as amend

from prunus.common.arrays import Array
from prunus.data.dataset import Dataset
from prunus.growing.thresholds import shortest_decimals
from prunus.model.bins import Bins
from prunus.model.fitted import Model
from prunus.model.schema import RARE_ROWS

MOST_COLUMNS = 100
_MOST_BANDS, _ROWS_A_BAND, _MOST_LEVELS = 10, 20, 20
_SAMPLE = 2000  # rows, which choose the bins; all rows are counted in them
_SLACK = 50  # an edge may move past one row in so many, to be a round number


def _edges(samples: Array) -> list[tuple[float, ...]]:
    """Return round numbers near the deciles of each sample, or between its runs of equal values."""
    known = np.sort(np.where(np.isfinite(samples), samples, np.nan))
    n_known = np.isfinite(known).sum(axis=1)
    n_bands = np.minimum(n_known // _ROWS_A_BAND, _MOST_BANDS)
    last = n_known - RARE_ROWS
    is_start = np.diff(known, prepend=np.nan) > 0
    places = np.arange(known.shape[1])
    is_start &= (places >= RARE_ROWS) & (places <= last[:, None])
    # From here, a place is one in all the samples end to end.
    sample, band = np.nonzero(np.arange(1, _MOST_BANDS) < (n_bands * is_start.any(axis=1))[:, None])
    first, starts = sample * len(places), np.flatnonzero(is_start)
    wanted = first + (band + 1) * n_known[sample] / n_bands[sample]
    after = np.searchsorted(starts, wanted)
    around = starts.take([after - 1, after], mode="clip")
    distances = np.where(around // len(places) == sample, np.abs(around - wanted), np.inf)
    chosen = np.choose(distances.argmin(axis=0), around)
    ahead = np.minimum(chosen + n_known[sample] // _SLACK, first + last[sample])
    found: list[set[float]] = [set() for _ in samples]
    edges = shortest_decimals(known.take(chosen - 1), known.take(ahead))
    for own, edge in zip(sample.tolist(), edges.tolist(), strict=True):
        found[own].add(edge)
    return [tuple(sorted(own)) for own in found]


def _commonest(sample: Array) -> tuple[int, ...]:
    known = sample[~np.isnan(sample)]
    counts = np.bincount(known[known >= 0].astype(np.int64))
    first = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
    return tuple(sorted(first[counts[first] >= max(RARE_ROWS, len(known) / 100)].tolist()))


def _shares(places: Array, size: int, weight: Array | None) -> tuple[float, ...]:
    totals = np.bincount(places, weight, size)
    return tuple((totals / totals.sum()).round(5).tolist())


def _wanted(model: Model) -> list[int]:
    """Return the columns of any size of a model: the chosen one's first, and then by depth."""
    grown, adjusted = model.grown, (model.adjusted, *model.adjusted_sizes)
    splits = grown.splits[np.lexsort((grown.depth[grown.splits], ~model.cut[grown.splits]))]
    terms = (x.term.column for size in adjusted if size for x in size.adjustments)
    return list(dict.fromkeys([*terms, *grown.column[splits].tolist()]))[:MOST_COLUMNS]


def bins_of(model: Model, data: Dataset) -> tuple[Bins, ...]:
    """Return the bins of a model's columns, with the shares of these rows."""
    weight, found = data.row_weight, []
    live = data.rows_of(weight > 0)
    columns, some = sorted(_wanted(model)), live[:: len(live) // _SAMPLE + 1]
    samples = np.reshape([data.matrix[some, column] for column in columns], (-1, len(some)))
    rows = slice(None) if len(live) == len(data) else np.sort(live)
    for column, sample, edges in zip(columns, samples, _edges(samples), strict=True):
        cells = np.ascontiguousarray(data.matrix[:, column])
        if model.schema.columns[column].kind == "category":
            bins = Bins(column, levels=_commonest(sample))
        else:
            bins = Bins(column, edges)
        places = bins.places(cells[rows])
        weighted = _shares(places, bins.size, weight[rows]) if model.provenance.weighted else ()
        found.append(amend(bins, shares=_shares(places, bins.size, None), weighted=weighted))
    return tuple(found)

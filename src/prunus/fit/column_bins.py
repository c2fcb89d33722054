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


def _edges(known: Array) -> tuple[float, ...]:
    """Return round numbers near the deciles of sorted values, or between runs of equal ones."""
    n_bands = min(len(known) // _ROWS_A_BAND, _MOST_BANDS)
    starts = np.flatnonzero(known[1:] > known[:-1]) + 1
    starts = starts[(starts >= RARE_ROWS) & (starts <= len(known) - RARE_ROWS)]
    if not starts.size:
        return ()
    wanted = np.arange(1, n_bands) * (len(known) / max(n_bands, 1))
    chosen = starts[np.abs(starts - wanted[:, None]).argmin(axis=1)]
    ahead = np.minimum(chosen + len(known) // _SLACK, len(known) - RARE_ROWS)
    edges = shortest_decimals(known[chosen - 1], known[ahead])
    return tuple(sorted(set(edges.tolist())))


def _commonest(known: Array) -> tuple[int, ...]:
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
    sample = live[:: len(live) // _SAMPLE + 1]
    rows = slice(None) if len(live) == len(data) else np.sort(live)
    for column in sorted(_wanted(model)):
        cells = np.ascontiguousarray(data.matrix[:, column])
        known = np.sort(cells[sample][np.isfinite(cells[sample])])
        if model.schema.columns[column].kind == "category":
            bins = Bins(column, levels=_commonest(known))
        else:
            bins = Bins(column, _edges(known))
        places = bins.places(cells[rows])
        weighted = _shares(places, bins.size, weight[rows]) if model.provenance.weighted else ()
        found.append(amend(bins, shares=_shares(places, bins.size, None), weighted=weighted))
    return tuple(found)

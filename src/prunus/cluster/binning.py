"""Each column's bins, from the quantiles of all its rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prunus.cluster.sketches import Sketch, evened
from prunus.common.arrays import Array, read_only
from prunus.growing.thresholds import readable_thresholds
from prunus.kernels.histogram.passes import find_bins
from prunus.model.schema import UNSEEN, Schema

MAX_BINS = 255


@dataclass(frozen=True, eq=False)
class Binning:
    """The bins of every column, each given by its lowest and highest value.

    A column's last bin is for blanks. The first bin of an unordered category is for rare levels.
    """

    schema: Schema
    lows: list[Array]
    highs: list[Array]

    @classmethod
    def of(cls, schema: Schema, sketches: list[Sketch]) -> "Binning":
        lows, highs = [], []
        for index, (column, sketch) in enumerate(zip(schema.columns, sketches, strict=True)):
            low = high = sketch.values
            if column.left_out or column.kind == "category":
                first = UNSEEN if column.unordered and not column.left_out else 0.0
                low = high = np.arange(first, len(column.levels))
            elif len(sketch.values) > MAX_BINS:
                edges = _round_edges(schema, index, sketch)
                low = np.append(-np.inf, np.nextafter(edges, np.inf))
                high = np.append(edges, np.inf)
            lows.append(np.append(low, np.nan))
            highs.append(np.append(high, np.nan))
        return cls(schema, lows, highs)

    @cached_property
    def starts(self) -> Array:
        """The offset of each column's bins in a node's histogram, followed by the total length."""
        return np.cumsum([0, *map(len, self.highs)])

    @property
    def n_cells(self) -> int:
        return int(self.starts[-1])

    @cached_property
    def most_bins(self) -> int:
        return max(map(len, self.highs))

    @cached_property
    def unordered(self) -> Array:
        return np.array([column.unordered for column in self.schema.columns])

    def flanks(self, low_cells: Array, high_cells: Array) -> tuple[Array, Array]:
        """Return the values on either side of the thresholds that lie between these cells."""
        return np.concatenate(self.highs)[low_cells], np.concatenate(self.lows)[high_cells]

    def encode(self, column: int, values: Array) -> Array:
        bins = np.empty(len(values), np.int64)
        find_bins(read_only(np.ascontiguousarray(values)), self.highs[column], bins)
        return bins

    def decode(self, codes: Array) -> Array:
        """Return a value for each bin code, on the same side of every threshold as its bin."""
        return np.concatenate(self.highs).take(codes + self.starts[:-1])


def _round_edges(schema: Schema, index: int, sketch: Sketch) -> Array:
    """Return bin edges that are round numbers near even quantiles, since they become thresholds."""
    below = np.cumsum(evened(sketch.counts, MAX_BINS))
    shares = np.arange(1, MAX_BINS) / MAX_BINS
    low = np.searchsorted(below, (shares - 0.4 / MAX_BINS) * below[-1])
    high = np.searchsorted(below, (shares + 0.4 / MAX_BINS) * below[-1])
    low = np.minimum(low, len(below) - 2)
    values = sketch.values[low], sketch.values[np.maximum(high, low + 1)]
    return np.unique(readable_thresholds(schema, np.full(len(low), index), *values))

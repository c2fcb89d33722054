"""Starting a search on any of a table's rows, within the limits that the options set."""

from typing import Any

import numpy as np

from prunus.common.arrays import Array
from prunus.data.dataset import Dataset
from prunus.growing.adjusted.bins import Bins
from prunus.growing.adjusted.offers import Limits, Scanner
from prunus.growing.adjusted.parts import Inputs
from prunus.growing.adjusted.regression import Regression
from prunus.growing.adjusted.search import Search
from prunus.model.options import is_auto
from prunus.tasks.plan import Plan, count_of
from prunus.tasks.scales import Scale

MOST_ROWS = 20_000  # that parts and amounts are fitted on, but for tables ten times as large
FEWEST_ROWS = 10  # by default; with fewer, a part mostly describes an odd row or two
_UNLIMITED = 2**31


def sample_of(rows: Array, weight: Array, strata: Array, seed: int) -> tuple[Array, Array]:
    """Return as many of these rows as a search can afford, with weights that stand for them all.

    `weight` and `strata` are by row of the table. A rare stratum is kept whole.
    """
    most = min(max(MOST_ROWS, len(rows) // 10), 5 * MOST_ROWS)
    if len(rows) <= most:
        return rows, weight[rows]
    counts = np.bincount(strata[rows])
    rare = np.minimum(counts, most / np.count_nonzero(counts))
    room = np.where(counts == counts.max(), most - rare.sum() + rare, rare)
    chances = np.minimum(room / np.maximum(counts, 1), 1)[strata[rows]]
    is_drawn = np.random.default_rng(seed).random(len(rows)) < chances
    return rows[is_drawn], weight[rows[is_drawn]] / chances[is_drawn] * is_drawn.mean()


class Searches:
    """A starter of searches, which share one set of bins."""

    def __init__(self, data: Dataset, plan: Plan, rows: Array, columns: Array) -> None:
        self._data, self._plan, self._strata = data, plan, data.task.strata.of(data.y)
        cells = self._cells(rows[:: len(rows) // MOST_ROWS + 1], columns)
        self._bins = Bins.of(cells, data.schema, columns, plan)

    def _cells(self, rows: Array, columns: Array) -> Array:
        return np.ascontiguousarray(self._data.matrix[rows][:, columns].T)

    def _limits(self, n_rows: int, share: float, weight: float) -> Limits:
        """Return the limits for a tree on some rows, for a sampled `share` of this `weight`."""
        options, least = self._plan.options, self._plan.min_leaf
        fewest = min(FEWEST_ROWS, n_rows // 50) if is_auto(options.min_samples_leaf) else 1
        return Limits(
            rows=max(_in_a_sample(count_of(least, n_rows), share), fewest, 1),
            weight=options.min_weight_fraction_leaf * weight * (1 - 1e-12 if share == 1 else 1.05),
            rows_to_split=_in_a_sample(count_of(options.min_samples_split, n_rows), share),
            depth=options.max_depth or _UNLIMITED,
            questions=(options.max_leaf_nodes or _UNLIMITED) - 1,
            adjustments=_UNLIMITED if is_auto(options.adjustments) else int(options.adjustments),
        )

    def start(self, rows: Array, scale: Scale, most: int, readable: bool, **limits: Any) -> Search:
        """Start a search for up to `most` parts, with any of its `Limits` changed."""
        data, plan, bins = self._data, self._plan, self._bins
        sample, weight = sample_of(rows, data.weight, self._strata, plan.seed)
        allowed = self._limits(len(rows), len(sample) / len(rows), weight.sum())._replace(**limits)
        scanner = Scanner(bins, bins.codes(self._cells(sample, bins.positions)), weight, allowed)
        fit = Regression(scale, data.y[sample], weight, plan.directions, most + 2)
        return Search(scanner, Inputs(data.matrix, sample), fit, plan.noise.design_effect, readable)


def _in_a_sample(count: int, share: float) -> int:
    """Return the rows that a sample must have in a group, for the whole table to have `count`."""
    expected = count * share
    return min(count, int(np.ceil(expected + 4 * np.sqrt(expected * (1 - share)))))

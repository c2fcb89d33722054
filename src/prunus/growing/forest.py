"""Many quick trees, which answer for given rows as they grow. A teacher and two peers use them."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from prunus.common.arrays import Array
from prunus.common.workers import Workers
from prunus.data.dataset import Dataset
from prunus.growing.sorted_columns import RankedColumns
from prunus.kernels import forest

SAMPLED = 0.6  # the share of the rows, or of their units, that each tree sees
_ROWS_A_CALL = 100_000  # over all its trees; then Ctrl-C is noticed


class Coded(NamedTuple):
    """Rows as `prunus.kernels.forest` takes them: first the training rows, then any others."""

    codes: Array  # by column and row
    is_set: Array  # by column: whether it is split as a set of levels

    @classmethod
    def of(cls, ranked: RankedColumns, sources: Array) -> "Coded":
        """Encode rows whose cell in each column comes from row `sources[column]` of `ranked`."""
        codes = np.empty(sources.shape, np.uint8)
        for column, ranks in enumerate(ranked.ranks):
            counts = np.bincount(ranks)[: ranked.n_known[column]]
            places = forest.CODES_A_BUCKET * np.arange(len(counts))
            if len(counts) >= forest.N_BUCKETS:  # values share codes, common ones the least
                widths = counts + len(ranks) / len(counts)
                places = forest.HIGHEST_CODE * (np.cumsum(widths) - widths / 2) / widths.sum()
            table = np.append(places, forest.BLANK_CODE).astype(np.uint8)
            table[ranks].take(sources[column], out=codes[column], mode="clip")
        return cls(codes, ranked.columns.traits["categorical"].copy())


class Planter:
    """A grower of trees on random samples of the training rows."""

    def __init__(self, data: Dataset, coded: Coded, width: int, rng: np.random.Generator) -> None:
        (n_columns, n_rows), self._coded, self._rng = coded.codes.shape, coded, rng
        self._units = np.arange(len(data)) if data.units is None else pd.factorize(data.units)[0]
        self._room = forest.Room.allocate(n_rows, n_columns, width)
        self.n_sampled = math.ceil(SAMPLED * (self._units.max() + 1))
        self.further = np.array([[len(data), n_rows]])  # the span of all the other rows
        self.votes = np.zeros(len(data))  # by training row: the trees that did not see it

    def add_trees(
        self,
        outcomes: Array,
        weight: Array,
        limits: forest.Limits,
        spans: Array,
        sums: Array,
        own_sums: Array,
    ) -> None:
        """Grow a tree for each span of further rows; see `prunus.kernels.forest.add_trees`."""
        table = *self._coded, outcomes, weight, self._units
        seed = int(self._rng.integers(2**63))
        forest.add_trees(*table, spans, limits, seed, self._room, sums, own_sums, self.votes)


class Forest(NamedTuple):
    held_out: Array  # the values of each training row, from the trees that did not see it
    values: Array  # the values of every row, from all the trees


def _limits(link: str, n_columns: int) -> tuple[int, int]:
    """Return the fewest rows in a leaf of the forest, and the columns that a node draws."""
    if link == "logit":  # of few columns, the square root is too few to find an interaction
        return 2, max(math.isqrt(n_columns), min(math.ceil(n_columns / 2), 5))
    return 15 if link == "log" else 3, max(n_columns // 3, 1)


def random_forest(
    data: Dataset,
    coded: Coded,
    n_trees: int,
    rng: np.random.Generator,
    workers: Workers,
    n_parts: int = 1,
) -> Forest:
    """Grow a forest. The further rows are dealt into `n_parts`, which equally many trees answer."""
    loss = data.task.loss
    is_binary = data.task.target.width == 2 and loss.link == "logit"  # one chance gives the other
    outcomes = loss.as_vectors(loss.as_values(data.y))[:, int(is_binary) :].copy()
    (n_columns, n_rows), width = coded.codes.shape, outcomes.shape[1]
    n_trees *= min(width, 2)  # trees vary more where each node draws a direction
    planter = Planter(data, coded, width, rng)
    limits = forest.Limits(*_limits(loss.link, n_columns), forest.DEEPEST, planter.n_sampled)
    ends = np.linspace(len(data), n_rows, n_parts + 1).astype(np.int64)
    spans = np.tile(np.column_stack([ends[:-1], ends[1:]]), (n_trees // n_parts, 1))
    batches = np.array_split(spans, min(n_trees * len(data) // _ROWS_A_CALL + 1, n_trees))
    sums, own_sums = np.zeros((n_rows, width)), np.zeros(outcomes.shape)
    for batch in workers.steps(len(batches)):
        planter.add_trees(outcomes, data.weight, limits, batches[batch], sums, own_sums)
    mean, votes = np.average(outcomes, axis=0, weights=data.weight), planter.votes[:, None]
    held_out = np.where(votes > 0, sums[: len(data)] / np.maximum(votes, 1), mean)
    sums[: len(data)] += own_sums
    sums[len(data) :] *= n_parts
    unit = loss.as_vectors(np.ones(width))
    parts = held_out / unit, sums / (n_trees * unit)
    return Forest(*(np.hstack([1 - x, x]) if is_binary else x for x in parts))

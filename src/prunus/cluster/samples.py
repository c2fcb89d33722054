"""Samples of a cluster's rows, small enough to be looked into as a table in memory is."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from prunus.common.arrays import Array
from prunus.common.workers import Workers
from prunus.data.dataset import Dataset
from prunus.diagnostics.honest_score import honest_score
from prunus.diagnostics.refitting import Refitter
from prunus.fit.outliers import TAIL
from prunus.fit.preparing import Prepared, prepare
from prunus.model.fitted import Estimate
from prunus.model.options import Options
from prunus.model.schema import Schema
from prunus.tasks.base import Task

Y, WEIGHT, KEY, POSITION = range(-4, 0)  # a sampled row has these after its columns
FEWEST_KEYS = 200  # for a sample by key to stand for the whole table
_EXTREME = 10 * TAIL  # rows at each end; where outliers are more, the even sample has some too


def most_extreme(y: Array, weight: Array) -> Array:
    """Return the places of the lowest and the highest targets, and of the heaviest weights."""
    if len(y) <= _EXTREME:
        return np.arange(len(y))
    ends = [np.argpartition(part, _EXTREME)[:_EXTREME] for part in (y, -y, -weight)]
    return np.unique(ends)


class Samples(NamedTuple):
    spaced: Array  # evenly, by position
    keyed: Array  # all the rows of some keys, so copies and groups come whole
    extreme: Array

    @classmethod
    def joined(cls, *many: "Samples") -> "Samples":
        spaced, keyed, extreme = map(np.concatenate, zip(*many, strict=True))
        return cls(spaced, keyed, extreme[most_extreme(extreme[:, Y], extreme[:, WEIGHT])])


@dataclass(frozen=True)
class Sampling:
    schema: Schema
    task: Task
    step: int  # one row or key in so many is sampled
    grouped: bool  # keys are those of groups or entities, and not of the rows' values
    name_source: Callable[[int], str]

    def _dataset(self, rows: Array) -> Dataset:
        groups = {"groups": np.unique(rows[:, KEY], return_inverse=True)[1]} if self.grouped else {}
        y, weight = rows[:, Y].copy(), rows[:, WEIGHT].copy()
        data = Dataset(self.schema, self.task, rows[:, :Y], y, weight, groups)
        sources = rows[:, POSITION].astype(np.int64)
        return replace(data, sources=sources, name_source=self.name_source)

    def spaced(self, samples: Samples) -> Dataset:
        return self._dataset(samples.spaced[np.argsort(samples.spaced[:, POSITION], kind="stable")])

    def typical(self, samples: Samples) -> Dataset:
        by_key = len(np.unique(samples.keyed[:, KEY])) >= FEWEST_KEYS
        return self._dataset(samples.keyed if by_key else samples.spaced)

    def with_extremes(self, samples: Samples) -> Dataset:
        spaced, extreme = samples.spaced, samples.extreme
        missed = extreme[~np.isin(extreme[:, POSITION], spaced[:, POSITION])]
        return self._dataset(np.concatenate([spaced, missed]))

    def share_distinct(self, samples: Samples) -> float:
        """Return the share of rows with distinct keys, or 0 where keys are too few to tell."""
        n_keys = len(np.unique(samples.keyed[:, KEY]))
        return n_keys / len(samples.keyed) if n_keys >= FEWEST_KEYS or self.step == 1 else 0.0


class Inspection(NamedTuple):
    """What the samples show of the whole table."""

    prepared: Prepared
    column_order: Array
    share_distinct: float  # of the rows
    has_units: bool
    centre: float  # of the target, without its outliers


def score_samples(sampling: Sampling, options: Options, *parts: Samples) -> Estimate | None:
    """Return the honest score of a quick fit on the even sample, for its drift and new units."""
    quick = Options(search="fair", cv=3, random_state=options.random_state, n_jobs=1)
    refitter = Refitter.of(sampling.spaced(Samples.joined(*parts)), quick)
    return honest_score(refitter, folds).estimate if (folds := refitter.quick_folds()) else None


def inspect_samples(sampling: Sampling, options: Options, *parts: Samples) -> Inspection:
    samples = Samples.joined(*parts)
    typical, extremes = sampling.typical(samples), sampling.with_extremes(samples)
    data, prepared = prepare(typical, options, Workers(), True, extremes, 1 / sampling.step)
    return Inspection(
        prepared,
        data.usable_columns,
        sampling.share_distinct(samples),
        data.units is not None,
        float(np.average(data.y, weights=data.weight)),
    )

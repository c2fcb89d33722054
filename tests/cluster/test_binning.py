"""Bins, and the summaries that they come from."""

from functools import reduce
from operator import add

import numpy as np
import pytest

from prunus.cluster.binning import MAX_BINS, Binning
from prunus.cluster.sketches import POINTS, Distinct, Sketch
from prunus.model.schema import Column, Schema

SCHEMA = Schema((Column("x", "number"),), named=True)


def binning_of(values, n_parts=7):
    parts = np.array_split(values[~np.isnan(values)], n_parts)
    sketches = (Sketch.of(*np.unique(part, return_counts=True)) for part in parts)
    return Binning.of(SCHEMA, [reduce(add, sketches)])


@pytest.mark.parametrize("n_distinct", [1, 2, 3, 17, 255, 256, 5000])
def test_bins_are_those_of_searchsorted(n_distinct):
    rng = np.random.default_rng(n_distinct)
    distinct = np.append(rng.normal(size=n_distinct), [np.nan, np.inf, -np.inf][: n_distinct - 1])
    values = rng.choice(distinct, 10_001)
    binning = binning_of(values)
    values = np.append(values, binning.highs[0])
    assert binning.most_bins <= MAX_BINS + 1
    assert np.array_equal(binning.encode(0, values), np.searchsorted(binning.highs[0], values))


@pytest.mark.parametrize("in_order", [False, True])
@pytest.mark.parametrize("share_of_zeros", [0, 0.5, 0.99])
def test_values_spread_evenly_over_the_bins_however_common_one_is(share_of_zeros, in_order):
    rng = np.random.default_rng(0)
    values = rng.lognormal(size=1_000_000) * (rng.random(1_000_000) >= share_of_zeros)
    binning = binning_of(np.sort(values) if in_order else values)
    counts = np.bincount(binning.encode(0, values[values > 0]))
    assert np.count_nonzero(counts) > 240
    assert counts.max() < 3 * counts.mean()


@pytest.mark.parametrize("n_distinct", [5, POINTS - 1, 20_000, 300_000])
def test_distinct_values_are_counted_whatever_the_parts(n_distinct):
    values = np.random.default_rng(0).permutation(np.tile(np.arange(float(n_distinct)), 3))
    counts = {
        reduce(add, (Distinct.of(np.unique(part)) for part in np.array_split(values, n))).count()
        for n in (1, 4, 50)
    }
    assert len(counts) == 1
    assert counts.pop() == pytest.approx(n_distinct, rel=0.05 * (n_distinct >= POINTS))

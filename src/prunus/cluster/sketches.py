"""Summaries of a column that have a bounded size, and merge."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prunus.common.arrays import Array

POINTS = 4096


def evened(counts: Array, n_parts: int) -> Array:
    """Cap the counts of more than `n_parts` values, so that none exceeds one part of their sum.

    Quantiles of the result waste no parts on a common value, such as 0 in a column of mostly 0.
    """
    if counts.max() * n_parts <= counts.sum():
        return counts
    largest = np.sort(counts)[::-1][:n_parts]
    caps = (counts.sum() - np.cumsum(largest) + largest) / np.arange(n_parts, 0, -1)
    return np.minimum(counts, caps[np.argmax(largest <= caps)])


@dataclass(frozen=True, eq=False)
class Sketch:
    """A column's sorted values and their row counts: all values if few, or else even quantiles."""

    values: Array
    counts: Array

    @classmethod
    def of(cls, values: Array, counts: Array) -> "Sketch":
        if len(values) <= POINTS:
            return cls(values, counts)
        steps = np.cumsum(evened(counts, POINTS - 1))
        kept = np.unique(np.searchsorted(steps, np.linspace(0, steps[-1], POINTS)))
        return cls(values[kept], np.diff(np.cumsum(counts)[kept], prepend=0))

    def __add__(self, other: "Sketch") -> "Sketch":
        values, places = np.unique(np.append(self.values, other.values), return_inverse=True)
        return Sketch.of(values, np.bincount(places, np.append(self.counts, other.counts)))


@dataclass(frozen=True, eq=False)
class Distinct:
    """The lowest hashes of some values. The more values are distinct, the lower they are."""

    hashes: Array

    @classmethod
    def of(cls, values: Array) -> "Distinct":
        return cls(np.sort(pd.util.hash_array(values, categorize=False))[:POINTS].copy())

    def __add__(self, other: "Distinct") -> "Distinct":
        return Distinct(np.union1d(self.hashes, other.hashes)[:POINTS])

    def count(self) -> int:
        """Count the distinct values: exactly if few, or else with a standard error of 1.6%."""
        if len(self.hashes) < POINTS:
            return len(self.hashes)
        return round((POINTS - 1) * 2**64 / int(self.hashes[-1]))

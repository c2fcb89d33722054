"""All the ways in which one column can part a node's rows, and the strongest of them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from prunus.common.arrays import Array
from prunus.growing.significance import tails
from prunus.growing.significance.scores import Score

_TIE = 1e-9  # statistics within this share of each other are equal, and the first wins


class Parting(NamedTuple):
    """A way to part a node's rows, with its squared statistic."""

    chi_square: float
    left: Array  # a mask of the node's rows


def _first_best(chi_squares: Array) -> int:
    return int(np.argmax(chi_squares >= chi_squares.max() * (1 - _TIE)))


def _allowed(n_left: Array, n_rows: int, min_leaf: int) -> Array:
    return np.logical_and(n_left >= min_leaf, n_rows - n_left >= min_leaf)


@dataclass(frozen=True, eq=False)
class Thresholds:
    """The cuts of an ordered column, each with the blanks on either side."""

    order: Array  # of the rows by value, the blanks last
    n_blank: int
    blanks_last: Array  # for each cut, the rows on its left
    blanks_first: Array  # the same with the blanks among them; empty if there are none

    @classmethod
    def of(cls, values: Array, min_leaf: int) -> "Thresholds":
        order, n_rows = np.argsort(values, kind="stable"), len(values)
        n_blank = int(np.isnan(values).sum())
        known = values[order[: n_rows - n_blank]]
        ends = np.flatnonzero(known[1:] != known[:-1]) + 1
        last, first = np.append(ends, len(known)), ends + n_blank if n_blank else ends[:0]
        return cls(order, n_blank, *(x[_allowed(x, n_rows, min_leaf)] for x in (last, first)))

    def __bool__(self) -> bool:
        return bool(len(self.blanks_last) or len(self.blanks_first))

    def best(self, score: Score) -> Parting | None:
        sums, n_known = np.cumsum(score.values[self.order]), len(self.order) - self.n_blank
        ends = np.append(self.blanks_last, self.blanks_first - self.n_blank)
        has_blanks = np.arange(len(ends)) >= len(self.blanks_last)
        # All the scores sum to 0, so those of the blanks sum to minus the others'.
        left_sums = sums[ends - 1] - has_blanks * sums[n_known - 1]
        chi_squares = score.chi_squares(left_sums, ends + has_blanks * self.n_blank)
        best, left = _first_best(chi_squares), np.zeros(len(sums), bool)
        left[self.order[: ends[best]]], left[self.order[n_known:]] = True, has_blanks[best]
        return Parting(float(chi_squares[best]), left)

    def log_p(self, statistic: float) -> float:
        cuts = self.blanks_last, self.blanks_first
        return tails.log_p_of_cuts(statistic, *cuts, len(self.order), self.n_blank)


@dataclass(frozen=True, eq=False)
class Subsets:
    """The sets of a column's levels. The blanks are one level, and the rare levels another."""

    levels: Array  # of each row, as codes from 0
    counts: Array
    min_leaf: int

    @classmethod
    def of(cls, values: Array, min_leaf: int, least_pool: int = 0) -> "Subsets":
        """Find the levels. Rare ones with under `least_pool` rows go with the commonest."""
        codes = np.where(np.isnan(values), 0, values + 2).astype(np.int64)
        counts = np.bincount(codes, minlength=3)
        if 0 < counts[1] < least_pool and counts[2:].any():
            # Of equally common levels the one in the first row is taken, whatever its name.
            is_commonest = (codes >= 2) & (counts[codes] == counts[2:].max())
            codes[codes == 1] = codes[is_commonest.argmax()]
            counts = np.bincount(codes)
        return cls((np.cumsum(counts > 0) - 1)[codes], counts[counts > 0], min_leaf)

    def __bool__(self) -> bool:
        return bool(self.counts.sum() - self.counts.max() >= self.min_leaf)

    def best(self, score: Score) -> Parting | None:
        sums = np.bincount(self.levels, score.values)
        firsts = np.unique(self.levels, return_index=True)[1]
        order = np.lexsort((firsts, np.round(sums / self.counts, 12)))
        n_left = np.cumsum(self.counts[order])
        cuts = np.flatnonzero(_allowed(n_left, len(self.levels), self.min_leaf))
        if not cuts.size:
            return None
        chi_squares = score.chi_squares(np.cumsum(sums[order])[cuts], n_left[cuts])
        best, is_left = _first_best(chi_squares), np.zeros(len(order), bool)
        is_left[order[: cuts[best] + 1]] = True
        return Parting(float(chi_squares[best]), is_left[self.levels])

    def log_p(self, statistic: float) -> float:
        return tails.log_p_of_subsets(statistic, self.counts)

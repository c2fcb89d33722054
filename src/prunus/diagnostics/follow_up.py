"""Whether outcomes are known as often for one answer as for another. A refused loan has none."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from prunus.common.arrays import Array
from prunus.tasks.intervals import wilson

_FEWEST_KNOWN = 30  # with fewer, the rows of an answer cannot stand for over twice their number


@dataclass(frozen=True, eq=False)
class FollowUp:
    answers: Array  # of all the rows; alike, if that makes no difference
    factors: Array  # for each row with an outcome: how many rows it stands for
    gap: tuple[int, float, float] | None = None  # an answer, its share known, and the others'
    is_blind: bool = False  # that answer has too few outcomes to stand for the rest

    @classmethod
    def of(cls, answers: Array, is_known: Array) -> Self:
        """Find any gap beyond chance, and the factors that make up for it."""
        even = np.ones(np.count_nonzero(is_known))
        if is_known.all():
            return cls(answers, even)
        distinct, codes, totals = np.unique(answers, return_inverse=True, return_counts=True)
        known = np.bincount(codes, is_known)
        lows, highs = wilson(shares := known / totals, totals)
        if not (is_behind := highs < lows.max()).any():
            return cls(answers, even)
        is_lost = is_behind & (known < _FEWEST_KNOWN) & (shares < shares.max() / 2)
        worst = np.lexsort((shares, ~is_behind, ~is_lost))[0]
        others = float(is_known[codes != worst].mean())
        gap = int(distinct[worst]), float(shares[worst]), others
        if is_lost.any():
            return cls(answers, even, gap, is_blind=True)
        return cls(answers, 1 / shares[codes[is_known]], gap)

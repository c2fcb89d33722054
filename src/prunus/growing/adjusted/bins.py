"""Columns in a few dozen bins each, whose round edges are also the ends that a slope may have."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from prunus.common.arrays import Array
from prunus.kernels.adjustments import TRAITS
from prunus.model.schema import Column, Schema
from prunus.tasks.plan import Plan

_SHARES = np.array([0, 0.01, 0.025, *np.arange(1, 20) / 20, 0.975, 0.99, 1])
_OVERHANG = 0.25  # of the span of nearly all the rows: how much further a slope may reach
_COMMON = 0.05  # of the rows: a value that so many have is an edge, round or not
_WIDEST = 1e100  # of a slope's span, or its inverse


def _knots(known: Array, is_whole: bool) -> Array:
    """Return the upper edge of each bin, for sorted finite values. The last bin has no bound."""
    firsts = np.flatnonzero(np.append(True, known[1:] > known[:-1]))
    common = known[firsts[np.diff(firsts, append=len(known)) >= _COMMON * len(known)]]
    knots = known[
        firsts if len(firsts) <= len(_SHARES) else (_SHARES * (len(known) - 1)).astype(int)
    ]
    n_far = min(len(known) // 100 + 1, (len(known) - 1) // 2)
    low, high = known[[n_far, -1 - n_far]].tolist()
    if 0 < (overhang := _OVERHANG * (high - low)) < _WIDEST:
        knots = np.clip(knots, low - overhang, high + overhang)
    if len(knots := np.unique(knots)) < 3 or not knots[-1] / 2 - knots[0] / 2 < _WIDEST:
        return knots
    gaps = np.diff(knots, prepend=-np.inf, append=np.inf)
    digits = -np.floor(np.log10(2 * np.minimum(gaps[:-1], gaps[1:]))).astype(int)
    digits = np.minimum(digits, 0) if is_whole else digits
    rounded = [round(x, n) for x, n in zip(knots.tolist(), digits.tolist(), strict=True)]
    is_kept = np.isin(knots, known if len(firsts) <= len(_SHARES) else common)
    return np.unique(np.where(is_kept, knots, rounded)) + 0.0


def _centres(known: Array, knots: Array) -> Array:
    """Return the mean of each bin, on a scale on which the knots run from 0 to 1."""
    scaled = (np.clip(known, knots[0], knots[-1]) - knots[0]) / (knots[-1] - knots[0])
    ends = np.concatenate([[0], np.searchsorted(known, knots[:-1], "right"), [len(known)]])
    return np.diff(np.append(0, np.cumsum(scaled))[ends]) / np.maximum(np.diff(ends), 1)


@dataclass(frozen=True, eq=False)
class Bins:
    """The bins of some columns, in the terms of `prunus.kernels.adjustments`."""

    columns: list[Column]
    positions: Array  # of those columns in the matrix
    traits: Array
    knots: list[Array]  # by column, in its own units
    medians: Array  # by column: the knot in the middle of its rows; NaN if it can have no slope
    scaled_knots: Array  # by bin
    centres: Array  # by bin

    @classmethod
    def of(cls, cells: Array, schema: Schema, positions: Array, plan: Plan) -> Self:
        """Bin the columns at `positions`, whose cells are the rows of `cells`."""
        columns = [schema.columns[position] for position in positions]
        traits, medians = np.zeros(len(columns), TRAITS), np.full(len(columns), np.nan)
        all_knots, scaled = [], []
        for index, column in enumerate(columns):
            known = np.sort(cells[index][np.isfinite(cells[index])])
            if column.unordered or not known.size:
                knots = np.arange(-1.0, len(column.levels))
            else:
                knots = _knots(known, column.whole or column.ordered)
            span, own = float(knots[-1]) - float(knots[0]), np.zeros((2, len(knots) + 1))
            if column.kind == "number" and len(knots) > 2 and 1 / _WIDEST < span < _WIDEST:
                middle = min(np.searchsorted(knots, known[len(known) // 2]), len(knots) - 1)
                own[:, :-1] = (knots - knots[0]) / span, _centres(known, knots)
                medians[index], traits["median"][index] = knots[middle], own[0, middle]
            all_knots.append(knots)
            scaled.append(own)
        traits["n_bins"] = [len(knots) + 1 for knots in all_knots]
        traits["start"] = np.cumsum(traits["n_bins"]) - traits["n_bins"]
        traits["unordered"] = [column.unordered for column in columns]
        traits["many_levels"] = [column.has_many_levels for column in columns]
        traits["direction"] = plan.directions[positions]
        traits["design_effect"] = plan.noise.design_effect_by_column[positions]
        return cls(columns, positions, traits, all_knots, medians, *np.hstack(scaled))

    def codes(self, cells: Array) -> Array:
        """Return the bin of each cell. Both arrays have a row for each column."""
        codes = np.empty(cells.shape, np.uint32)
        for index, knots in enumerate(self.knots):
            own = np.where(
                np.isnan(cells[index]), len(knots), knots[:-1].searchsorted(cells[index])
            )
            codes[index] = own + self.traits["start"][index]
        return codes

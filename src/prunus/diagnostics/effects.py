"""How much of each adjustment's effect other rows bear out.

The outcomes are regressed on what the adjustments add, with a free level for each group. So a
change in one effect is not blamed on another that goes with it, nor a group's on either.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from prunus.common.arrays import Array
from prunus.common.workers import single_threaded_blas
from prunus.model.fitted import Model
from prunus.predicting.adjusting import effects, start_scores
from prunus.tasks.scales import ODDS, SCALES, Scale

MOST_ROWS = 50_000  # evenly spaced among more
_MOST_STEPS, _SETTLED = 25, 1e-4
_RIDGE = 1e-3  # of the information in an average row; it keeps what no row shows as it was fitted
_LONGEST_STEP = 2.0  # of any row's logarithm


class Effect(NamedTuple):
    """The share of an effect that came about: 1 for all, 0 for none, and less for the opposite."""

    adjustments: tuple[int, ...]  # their places in the model: one, or all those on one column
    share: float
    error: float
    size: float  # the standard deviation of what it adds to these rows' scores, over that of all


@dataclass(frozen=True, eq=False)
class EffectRows:
    """Labelled rows under a tree with adjustments."""

    model: Model
    matrix: Array
    leaves: Array
    amounts: Array  # the number or rate, or 1 for the class whose odds are adjusted
    weight: Array
    units: Array

    @cached_property
    def _scale(self) -> Scale:
        assert self.model.adjusted
        return SCALES[self.model.adjusted.scale]

    @cached_property
    def _added(self) -> Array:
        assert self.model.adjusted
        return np.column_stack(effects(self.model.adjusted, self.matrix))

    @cached_property
    def _scores(self) -> Array:
        return np.asarray(start_scores(self.model, self.leaves) + self._added.sum(axis=1))

    def _regressed(self, inputs: Array) -> tuple[Array, Array]:
        """Return how much more of each input the scores need, and the standard errors of that."""
        scale, weight = self._scale, self.weight / self.weight.mean()
        more, scores = np.zeros(inputs.shape[1]), self._scores
        ridge = _RIDGE * (weight @ scale.variances(scale.means(scores))) / len(weight)
        for _ in range(_MOST_STEPS):
            means = scale.means(scores)
            misses, curvature = weight * (self.amounts - means), weight * scale.variances(means)
            inverse = np.linalg.inv(inputs.T * curvature @ inputs + ridge * np.eye(len(more)))
            step = inverse @ (misses @ inputs - ridge * more)
            longest = np.abs(inputs @ step).max()
            step /= max(longest / _LONGEST_STEP, 1) if scale.multiplies else 1
            more, scores = more + step, scores + inputs @ step
            if longest <= _SETTLED * (1 if scale.multiplies else np.ptp(self._scores)):
                break
        by_unit = pd.DataFrame(inputs * misses[:, None]).groupby(self.units).sum().to_numpy()
        seen = np.square(by_unit @ inverse).sum(axis=0)
        # A few rows may agree by chance, so the error is never less than the usual noise implies.
        noise = 1.0 if scale is ODDS else misses @ misses / (weight @ curvature)
        usual = noise * (weight * curvature) @ np.square(inputs @ inverse)
        return more, np.sqrt(np.maximum(np.maximum(seen, usual), noise * np.diag(inverse)))

    def _effects_of(self, sets: list[tuple[int, ...]]) -> list[Effect]:
        added = np.column_stack([self._added[:, places].sum(axis=1) for places in sets])
        spreads = np.where(np.ptp(added, axis=0) > 0, added.std(axis=0), np.inf)
        groups = self.leaves[:, None] == np.unique(self.leaves)
        with single_threaded_blas():
            found = self._regressed(np.hstack([(added - added.mean(axis=0)) / spreads, groups]))
        more, errors = (x[: len(sets)] / spreads for x in found)
        return [
            Effect(places, float(1 + x), float(error), float(spread / self._scores.std()))
            for places, x, error, spread in zip(sets, more, errors, spreads, strict=True)
            if np.isfinite(spread)
        ]

    def effects(self) -> list[Effect]:
        """Return the effect of each adjustment that varies, and of each column with several."""
        columns = [adjustment.term.column for adjustment in self.model.adjustments]
        if not (columns and self.weight.any() and np.ptp(self._scores)):
            return []
        found = self._effects_of([(place,) for place in range(len(columns))])
        by_column = pd.RangeIndex(len(columns)).groupby(np.array(columns))
        if len(by_column) < len(columns):
            joint = self._effects_of([tuple(places.tolist()) for places in by_column.values()])
            found += [effect for effect in joint if effect.adjustments[1:]]
        return found

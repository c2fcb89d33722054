"""The answers that a tree with adjustments gives its training rows, as far as their bands tell."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from prunus.common.arrays import Array
from prunus.model.fitted import Model
from prunus.predicting.adjusting import score_range, values_from
from prunus.tasks import task_of, training_bands

_PLACES = np.linspace(1e-6, 1 - 1e-6, 100)  # at which a band is tried, from its lowest chance up
WIDEST_BAND = 0.02  # of the rows; a band holds more only if they have one chance


@dataclass(frozen=True, eq=False)
class BandedRows:
    """The training rows of a tree with adjustments, in bands by their chance of the event."""

    model: Model
    event: int
    chances: Array  # the lowest of each band
    totals: Array  # by band and class, without any `class_weight`

    @classmethod
    def of(cls, model: Model) -> Self | None:
        """Return the rows; None for a plain tree, a number, or after a branch was cut off."""
        own, event = model.adjusted and model.adjusted.own, model.target.event
        if not (own and own.bands) or event is None:
            return None
        return cls(model, event, *training_bands(model))

    @cached_property
    def shares(self) -> Array:
        return np.asarray(self.totals.sum(axis=1) / self.totals.sum())

    @cached_property
    def _reach(self) -> Array:
        assert self.model.adjusted
        return values_from(self.model.adjusted, score_range(self.model))[:, self.event]

    @cached_property
    def ceiling(self) -> float:
        """The highest chance of the event that any row could get."""
        return float(self._reach.max())

    @cached_property
    def _ends(self) -> tuple[Array, Array]:
        rising = np.append(np.sort(self.chances)[1:], self.ceiling)
        highest = rising[np.argsort(np.argsort(self.chances))]
        return np.maximum(self.chances, self._reach.min()), highest

    def _is_picked(self, chances: Array) -> Array:
        pair = np.column_stack([1 - chances.ravel(), chances.ravel()])
        decisions = task_of(self.model).answers.decisions(pair if self.event else pair[:, ::-1])
        return np.reshape(decisions == self.event, chances.shape)

    @cached_property
    def _tried(self) -> Array:
        low, high = self._ends
        return self._is_picked(low[:, None] + (high - low)[:, None] * _PLACES)

    @cached_property
    def picked(self) -> Array:
        """The part of each band that gets the event as its answer.

        Where the cut-off lies inside a band, its rows are taken to be spread evenly; or, if they
        have one chance, to have their own rate as that.
        """
        factors = task_of(self.model).class_factors
        fitted = self.totals if factors is None else self.totals * factors
        rates = fitted[:, self.event] / np.maximum(fitted.sum(axis=1), 1e-300)
        parts = self._tried.mean(axis=1)
        is_open = (self.shares > WIDEST_BAND) & (parts > 0) & (parts < 1)
        return np.where(is_open, self._is_picked(np.clip(rates, *self._ends)), parts)

    @property
    def share_picked(self) -> float:
        return float(self.shares @ self.picked)

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the most that `share_picked` can truly be."""
        surely, perhaps = self._tried.all(axis=1), self._tried.any(axis=1)
        return float(self.shares[surely].sum()), float(self.shares[perhaps].sum())

    def by_answer(self) -> tuple[Array, Array, Array]:
        """Return each band in two parts: their chances, answers, and weights by class."""
        parts = np.append(self.picked, 1 - self.picked)
        answers = np.repeat([self.event, 1 - self.event], len(self.chances))
        return np.tile(self.chances, 2), answers, np.tile(self.totals, (2, 1)) * parts[:, None]

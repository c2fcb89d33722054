"""Offers ranked again, net of the parts that are in: as additions, and in the place of others."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from prunus.common.arrays import Array
from prunus.growing.adjusted.offers import Offer
from prunus.growing.adjusted.regression import Regression

CAUTION = 1.5  # times its selection bias, which a gain has to exceed
_LEAST_NOVELTY = 0.1  # of the ridge penalty; a copy of other parts would only dodge that


class Move(NamedTuple):
    """An offer to take, with its value in each row."""

    offer: Offer
    values: Array
    gain: float  # less its bias, for each part that it adds
    step: Array  # of the amounts, with the new one last
    replaced: int = 0  # the input that goes, if any


@dataclass(frozen=True, eq=False)
class Moves:
    """What a regression would gain from each offer. `values` has a row for each."""

    fit: Regression
    offers: list[Offer]
    values: Array
    noise: float  # what one offer would gain by chance

    @cached_property
    def _products(self) -> Array:
        return self.fit.weighted @ self.values.T

    @cached_property
    def _leans(self) -> Array:
        """The regression of each offer on the inputs that are in."""
        return self.fit.inverse @ self._products

    @cached_property
    def _information(self) -> Array:
        """The curvature of the loss along what is new in each offer, with the ridge penalty."""
        own = np.square(self.values) @ self.fit.curvature
        return np.maximum(own - (self._products * self._leans).sum(axis=0), 0) + self.fit.penalty

    @cached_property
    def _novelty(self) -> Array:
        """That curvature without any penalty. It is 0 for a sum of other parts."""
        return self._information - self.fit.penalty - self.fit.penalties @ self._leans**2

    @cached_property
    def _bias(self) -> Array:
        return CAUTION * self.noise * np.array([offer.bias for offer in self.offers])

    @cached_property
    def _pulls(self) -> Array:
        return self.values @ self.fit.gradient

    def _is_sound(self, amounts: Array, novelty: Array) -> Array:
        signs = np.array([offer.sign for offer in self.offers])
        return (amounts * signs >= 0) & (novelty > _LEAST_NOVELTY * self.fit.penalty)

    def addition(self, n_added: Array) -> Move:
        """Return the best addition. An offer would add so many parts, or 0 if it may not."""
        amounts = self._pulls / self._information
        gains = (amounts * self._pulls - self._bias) / np.maximum(n_added, 1)
        gains *= self._is_sound(amounts, self._novelty) & (gains > self.noise) & (n_added > 0)
        best = int(gains.argmax())
        step = np.append(-self._leans[:, best], 1) * amounts[best]
        return Move(self.offers[best], self.values[best], gains[best], step)

    def swap(self, may_enter: Array, places: Array, biases: Array, needed: float) -> Move | None:
        """Return the best swap of an offer for an input at `places`, if it gains what is needed."""
        fit, leans = self.fit, self._leans[places]
        variances, old = np.diag(fit.inverse)[places, None], fit.amounts[places, None]
        freed, spared = leans**2 / variances, CAUTION * self.noise * biases
        amounts = (self._pulls + old * leans / variances) / (self._information + freed)
        costs = self._bias - spared[:, None]
        gains = amounts**2 * (self._information + freed) - old**2 / variances - costs
        gains *= self._is_sound(amounts, self._novelty + freed) & may_enter
        if not gains.max(initial=0) > needed:
            return None
        row, new = best = np.unravel_index(gains.argmax(), gains.shape)
        step, place = -self._leans[:, new] * amounts[best], int(places[row])
        step -= fit.inverse[place] * (fit.amounts[place] + step[place]) / variances[row]
        step = np.append(step, amounts[best])
        # Far from the present amounts, the forecast can be wrong.
        gain = fit.gain_of(step, self.values[new]) - float(costs[best])
        return (
            Move(self.offers[new], self.values[new], gain, step, place) if gain > needed else None
        )

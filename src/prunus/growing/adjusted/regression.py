"""The amounts of some parts: a generalised linear model, fitted by Newton's method."""

from collections.abc import Sequence

import numpy as np

from prunus.common.arrays import Array
from prunus.growing.adjusted.parts import Inputs, Part, Size, rise_of
from prunus.tasks.scales import FACTORS, ODDS, Scale

# The ridge penalty on a step's amount, or on half a slope's rise, in units of one row's noise.
PRIORS = {
    "units": 4.0,
    "percent": 4.0,
    "odds": 0.5,
    "factors": 2.0,
}
_FAR = 3.0  # deviations of that prior, beyond which it pulls the less the larger an amount is
_LONGEST_STEP = 3.0  # in any row's score, or a logarithm would overshoot
_MOST_STEPS = 40
_DRIFT = 0.15  # of the curvatures, before their products are worked out again


class Regression:
    """A regression on parts that come and go. Input 0 is the constant, and i + 1 is part i.

    `gradient` is each row's, and `weighted` has the inputs times each row's `curvature`. `inverse`
    is that of their penalised products. `noise` is what one more input would gain by chance.
    """

    def __init__(self, scale: Scale, y: Array, weight: Array, directions: Array, room: int) -> None:
        mean = float(np.average(y, weights=weight))
        self._origin, self._unit = 0.0, 1.0  # that standardise the outcomes
        if not scale.multiplies:
            deviation = float(np.average(np.abs(y - mean), weights=weight))
            self._origin, self._unit = mean, deviation or 1.0
            y = (y - mean) / self._unit
        elif scale is not ODDS and mean > 0:
            self._origin, self._unit, y = np.log(mean), mean, y / mean
            weight = weight * mean if scale is FACTORS else weight  # so that it counts events
        self.scale, self.y, self.weight, self.directions = scale, y, weight, directions
        exact = scale.link(y)
        self._first, self._exact = (
            (y, weight),
            float(2 * weight @ (y * exact - scale.cumulants(exact))),
        )
        self.parts: list[Part] = []
        self.amounts = scale.link(np.array([np.average(y, weights=weight)]))
        self._inputs, self._weighted = np.empty((2, room + 1, len(y)))
        self._inputs[0], self._products = 1, np.empty((room + 1, room + 1))
        self._reweigh(weight * scale.variances(self.means()))
        self.converge()

    @property
    def inputs(self) -> Array:
        return self._inputs[: len(self.amounts)]

    @property
    def weighted(self) -> Array:
        return self._weighted[: len(self.amounts)]

    @property
    def curvature(self) -> Array:
        return self._weighted[0]

    def means(self) -> Array:
        return self.scale.means(self.amounts @ self.inputs)

    def size(self) -> Size:
        amounts = self.amounts * (1.0 if self.scale.multiplies else self._unit)
        amounts[0] += self._origin
        return Size(tuple(self.parts), amounts)

    def _reweigh(self, curvature: Array) -> None:
        count = len(self.amounts)
        np.multiply(self.inputs, curvature, out=self.weighted)
        self._products[:count, :count] = self.weighted @ self.inputs.T

    def add(self, part: Part, values: Array) -> None:
        """Take in a part, with an amount of 0."""
        place = len(self.amounts)
        self._inputs[place], self._weighted[place] = values, values * self.curvature
        self.amounts = np.append(self.amounts, 0.0)
        self.parts.append(part)
        products = self.weighted @ self._inputs[place]
        self._products[place, : place + 1] = self._products[: place + 1, place] = products

    def remove(self, place: int) -> None:
        """Take out an input. The last one takes its place."""
        last = len(self.amounts) - 1
        for rows in (self._inputs, self._weighted, self._products, self._products.T, self.amounts):
            rows[place] = rows[last]
        self.parts[place - 1] = self.parts[-1]
        self.amounts, self.parts = self.amounts[:-1], self.parts[:-1]

    def deviance(self) -> float:
        """Return twice the log likelihood that the model lacks, beside an exact one."""
        scores = self.amounts @ self.inputs
        own = 2 * self.weight @ (self.y * scores - self.scale.cumulants(scores))
        return max(self._exact - float(own), 0.0)

    def left_out_errors(self) -> Array:
        """Return each row's weighted squared error, about as it would be if it were left out."""
        leverage = ((self.inverse @ self.inputs) * self.weighted).sum(axis=0)
        errors = self._unit * (self.y - self.means()) / np.maximum(1 - leverage, 0.01)
        return np.multiply(self.weight, errors**2)

    def expose(self, factors: Array) -> None:
        """Fit rates again, with each row's first exposure multiplied by its factor."""
        self.y, self.weight = self._first[0] / factors, self._first[1] * factors
        self.converge()

    def worths(self) -> Array:
        """Return how much the deviance would rise without each input."""
        return np.divide(self.amounts**2, np.diag(self.inverse))

    def drop(self, place: int) -> None:
        """Take out an input, and let the others make up for it."""
        self.amounts -= self.inverse[place] * self.amounts[place] / self.inverse[place, place]
        self.remove(place)
        self.converge()

    def is_last_new(self) -> bool:
        """Say whether the last input is more than a sum of the others."""
        last = len(self.parts)
        others, shared = self._products[:last, :last], self._products[last, :last]
        leans = np.linalg.solve(others + 1e-12 * others[0, 0] * np.eye(last), shared)
        return bool(leans @ shared < self._products[last, last] * (1 - 1e-7))

    def gain_of(self, step: Array, values: Array) -> float:
        """Return the fall in deviance from a step, whose last amount is that of a further input."""
        before, change = np.array([self.amounts, step[:-1]]) @ self.inputs
        change += step[-1] * values
        rises = self.scale.cumulants(before + change) - self.scale.cumulants(before)
        penalty = self.penalties @ (step[:-1] * (step[:-1] + 2 * self.amounts))
        penalty += self.penalty * step[-1] ** 2
        return float(2 * self.weight @ (self.y * change - rises) - penalty)

    def move(self, step: Array) -> None:
        """Move the amounts along a step, as far as is safe."""
        longest = np.abs(step @ self.inputs).max() if self.scale.multiplies else 0.0
        self.amounts = self.amounts + step * (_LONGEST_STEP / max(longest, _LONGEST_STEP))

    def _newton_step(self, reweighs: bool) -> tuple[Array, float]:
        means, count = self.means(), len(self.amounts)
        self.gradient = self.weight * (self.y - means)
        if self.scale.multiplies:
            curvature = self.weight * self.scale.variances(means)
            if reweighs or np.abs(curvature - self.curvature).sum() > _DRIFT * curvature.sum():
                self._reweigh(curvature)
        products = self._products[:count, :count]
        self.noise = float(self.gradient @ self.gradient / (products[0, 0] + 1e-300)) + 1e-14
        self.penalty = PRIORS[self.scale.name] * (1.0 if self.scale is ODDS else self.noise)
        sizes = self.amounts**2 * PRIORS[self.scale.name] / _FAR**2
        self.penalties = penalties = self.penalty / np.maximum(sizes, 1)
        penalties[0] = 1e-14
        self.inverse = np.linalg.inv(products + np.diag(penalties + 1e-11 * products[0, 0]))
        pull = self.inputs @ self.gradient - penalties * self.amounts
        step = self.inverse @ pull
        return step, float(step @ pull)

    def converge(self, tolerance: float = 0.3) -> None:
        """Fit the amounts, until a step gains less than `tolerance` times the noise.

        An adjustment that would break a monotone constraint is taken out.
        """
        for attempt in range(_MOST_STEPS):
            step, gain = self._newton_step(reweighs=attempt > 0)
            self.move(step)
            if gain <= tolerance * self.noise:
                self.gradient -= step @ self.weighted
                break
        if self.directions.any():
            signs = [
                self.directions[term.column] * rise_of(term) if path is None else 0
                for term, path in self.parts
            ]
            if (agreement := np.append(0, signs) * self.amounts).min() < 0:
                self.drop(int(agreement.argmin()))


def regression_on(
    parts: Sequence[Part], inputs: Inputs, y: Array, weight: Array, scale: Scale, directions: Array
) -> Regression:
    """Fit these very parts, but for any that break a monotone constraint or repeat earlier ones."""
    fit = Regression(scale, y, weight, directions, len(parts))
    for part in parts:
        fit.add(part, inputs.of_part(part))
        if part.path is None and not fit.is_last_new():
            fit.remove(len(fit.parts))
    fit.converge(tolerance=0.01)
    return fit

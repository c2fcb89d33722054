"""The scales on which adjustments combine, each with the link of its generalised linear model."""

import numpy as np

from prunus.common.arrays import Array
from prunus.model.adjustments import ScaleName

_FARTHEST = 600.0  # of a logarithm, so that its exponential stays finite


class Scale:
    """The scale of a number's own units, on which amounts add."""

    name: ScaleName = "units"
    multiplies = False

    def link(self, means: Array) -> Array:
        """Return means as scores, which add up."""
        return means

    def means(self, scores: Array) -> Array:
        """Return the means that these scores stand for."""
        return scores

    def variances(self, means: Array) -> Array:
        """Return how each mean moves with its score, which is also its outcome's variance."""
        return np.ones_like(means)

    def cumulants(self, scores: Array) -> Array:
        """Return the integral of `means`. Less outcome times score, it is half the deviance."""
        return scores**2 / 2

    def amounts(self, scores: Array) -> Array:
        """Return scores as they are printed: amounts, or factors."""
        return np.exp(np.clip(scores, -_FARTHEST, _FARTHEST)) if self.multiplies else scores

    def scores(self, amounts: Array) -> Array:
        """Return the scores of amounts, or of factors."""
        return np.log(amounts) if self.multiplies else amounts


class Factors(Scale):
    """The scale of a rate, on which amounts multiply."""

    name: ScaleName = "factors"
    multiplies = True

    def link(self, means: Array) -> Array:
        return np.log(np.maximum(means, 1e-250))

    def means(self, scores: Array) -> Array:
        return np.exp(np.minimum(scores, _FARTHEST))

    def variances(self, means: Array) -> Array:
        return means

    cumulants = means


class Percent(Factors):
    """The scale of a number that changes by percents, as prices do."""

    name: ScaleName = "percent"


class Odds(Scale):
    """The scale of a chance, on which amounts multiply its odds."""

    name: ScaleName = "odds"
    multiplies = True

    def link(self, means: Array) -> Array:
        chances = np.clip(means, 1e-12, 1 - 1e-12)
        return np.log(chances / (1 - chances))

    def means(self, scores: Array) -> Array:
        return 1 / (1 + np.exp(np.minimum(-scores, _FARTHEST)))

    def variances(self, means: Array) -> Array:
        return means * (1 - means)

    def cumulants(self, scores: Array) -> Array:
        return np.maximum(scores, 0) + np.log1p(np.exp(-np.abs(scores)))


UNITS, PERCENT, ODDS, FACTORS = Scale(), Percent(), Odds(), Factors()
SCALES: dict[ScaleName, Scale] = {scale.name: scale for scale in (UNITS, PERCENT, ODDS, FACTORS)}

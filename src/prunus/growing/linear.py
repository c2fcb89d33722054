"""Ridge regression, tuned by leaving one row out: half of a teacher, and the linear peer."""

from dataclasses import dataclass

import numpy as np

from prunus.common.arrays import Array
from prunus.model.schema import UNSEEN, Schema
from prunus.tasks.scales import ODDS

_PENALTIES = (0.3, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0, 3000.0)
_MOST_INDICATORS = 300
_UNIT_FOLDS = 5
_STEADY = 0.01 * np.eye(2)  # the penalty on a line that turns scores into chances
_FEWEST_ROWS = 3  # for a level to get an indicator


@dataclass(frozen=True, eq=False)
class Design:
    """Encoded rows as standardised numbers, and indicators of levels and blanks."""

    numeric: Array
    quantiles: Array  # of each numeric column: its low end, median and high end
    centre: Array
    scale: Array
    indicated: Array
    levels: Array  # what each indicator tests for; NaN for a blank

    @classmethod
    def of(cls, matrix: Array, schema: Schema, positions: Array) -> "Design":
        numeric, quantiles, indicators = [], [], []
        for index in positions:
            values = matrix[:, index]
            known = values[np.isfinite(values)]
            indicators.append((np.count_nonzero(np.isnan(values)), index, np.nan))
            if schema.columns[index].kind == "category":
                counts = np.bincount(known.astype(np.int64) - int(UNSEEN)).tolist()
                indicators += [(n, index, UNSEEN + place) for place, n in enumerate(counts)]
            elif known.size:
                known.sort()
                ends = known[[len(known) // 200, len(known) // 2, -1 - len(known) // 200]]
                if ends[0] < ends[2]:
                    numeric.append(index)
                    quantiles.append(ends)
        varying = [item for item in indicators if _FEWEST_ROWS <= item[0] < len(matrix)]
        commonest = sorted(varying, key=lambda item: -item[0])[:_MOST_INDICATORS]
        _, indicated, levels = np.array(commonest, float).reshape(-1, 3).T
        columns, ends = np.array(numeric, np.int64), np.reshape(quantiles, (-1, 3)).T
        numbers = _in_range(matrix[:, columns], ends)
        centre, scale = numbers.mean(axis=0), numbers.std(axis=0)
        return cls(columns, ends, centre, scale + (scale == 0), indicated.astype(np.int64), levels)

    @property
    def columns(self) -> Array:
        """The column that each input comes from."""
        return np.append(self.numeric, self.indicated)

    def __call__(self, matrix: Array) -> Array:
        numbers = (_in_range(matrix[:, self.numeric], self.quantiles) - self.centre) / self.scale
        cells = matrix[:, self.indicated]
        indicators = (cells == self.levels) | (np.isnan(cells) & np.isnan(self.levels))
        return np.hstack([numbers, indicators])


def _in_range(cells: Array, quantiles: Array) -> Array:
    """Fill blanks and clip outliers, and put the cells on a scale that cannot overflow."""
    low, median, high = quantiles
    return np.clip(np.where(np.isnan(cells), median, cells), low, high) / np.maximum(-low, high)


def _platt_scaling(scores: Array, hits: Array, weight: Array) -> Array:
    """Fit, by Newton's method, the intercept and slope that turn a class's scores into chances."""
    inputs, line = np.array([np.ones(len(scores)), scores]), np.zeros(2)
    for _ in range(10):
        chances = ODDS.means(line @ inputs)
        curvature = (inputs * (weight * chances * (1 - chances))) @ inputs.T + _STEADY
        step = np.linalg.solve(curvature, inputs @ (weight * (hits - chances)) - _STEADY @ line)
        line += step
        if abs(step[1]) <= 0.003 * abs(line[1]):  # the next step would be about the square of that
            break
    return line


class _Regression:
    """Ridge regression on some rows, decomposed once for every penalty."""

    def __init__(self, inputs: Array, outcomes: Array, weight: Array) -> None:
        self.centre = np.average(inputs, axis=0, weights=weight)
        self.mean = np.average(outcomes, axis=0, weights=weight)
        self._weight, self._root = weight, np.sqrt(weight)[:, None]
        self._deviations = outcomes - self.mean
        weighted = (inputs - self.centre) * self._root
        self._left, self._spectrum, self._directions = _decompose(weighted)
        self._projected = self._left.T @ (self._deviations * self._root)

    def slopes(self, penalty: float) -> Array:
        return self._directions @ (self._projected / (self._spectrum + penalty)[:, None])

    def leaving_one_out(self) -> Array:
        """Return each row's residual, were it left out, as [penalty, row, outcome]."""
        inverses = 1 / np.add.outer(_PENALTIES, self._spectrum)
        leverage = inverses @ np.square(self._left).T + self._weight / self._weight.sum()
        fitted = np.tensordot(inverses[:, None] * self._projected.T, self._left, (2, 1))
        residuals = (self._deviations.T - fitted / self._root.T) / np.maximum(1 - leverage, 1e-6)[
            :, None
        ]
        return residuals.transpose(0, 2, 1)


def _leaving_units_out(inputs: Array, outcomes: Array, weight: Array, units: Array) -> Array:
    """Return each row's residual, were its unit left out, as [penalty, row, outcome].

    Leaving out the row alone would not do, since the rest of its unit gives it away.
    """
    folds = np.unique(units, return_inverse=True)[1] % _UNIT_FOLDS
    residuals = np.empty((len(_PENALTIES), *outcomes.shape))
    for held in (folds == fold for fold in range(folds.max() + 1)):
        fit = _Regression(inputs[~held], outcomes[~held], weight[~held])
        centred, deviations = inputs[held] - fit.centre, outcomes[held] - fit.mean
        residuals[:, held] = [deviations - centred @ fit.slopes(penalty) for penalty in _PENALTIES]
    return residuals


class Ridge:
    """A ridge regression at the penalty that does best on held-out rows.

    `held_out` has each training row's prediction from the other rows, or the other units.
    """

    def __init__(
        self,
        inputs: Array,
        outcomes: Array,
        weight: Array,
        as_chances: bool,
        units: Array | None = None,
    ) -> None:
        self._is_binary = as_chances and outcomes.shape[1] == 2  # one chance gives the other
        outcomes = outcomes[:, int(self._is_binary) :]
        fit = _Regression(inputs, outcomes, weight)
        if units is None or not np.ptp(units):
            residuals = fit.leaving_one_out()
        else:
            residuals = _leaving_units_out(inputs, outcomes, weight, units)
        best = int(np.argmin((residuals**2).sum(axis=2) @ weight))
        self._centre, self._mean, self._slopes = fit.centre, fit.mean, fit.slopes(_PENALTIES[best])
        scores = outcomes - fit.mean - residuals[best]
        self._lines = None
        if as_chances:
            pairs = zip(scores.T, outcomes.T, strict=True)
            self._lines = np.array([_platt_scaling(*pair, weight) for pair in pairs]).T
        self.held_out = self._calibrated(scores)

    def _calibrated(self, scores: Array) -> Array:
        if self._lines is None:
            return self._mean + scores
        chances = ODDS.means(
            np.clip(self._lines[0] + np.maximum(self._lines[1], 0) * scores, -30, 30)
        )
        if self._is_binary:
            return np.hstack([1 - chances, chances])
        return chances / chances.sum(axis=1, keepdims=True)

    def predict(self, inputs: Array) -> Array:
        return self._calibrated((inputs - self._centre) @ self._slopes)

    def predict_mixed(self, inputs: Array, columns: Array, source_rows: Array) -> Array:
        """Predict synthetic rows, whose cells copy row `source_rows[column, row]` of `inputs`.

        `columns` has the column that each input comes from.
        """
        scores, centred = np.zeros((source_rows.shape[1], len(self._mean))), inputs - self._centre
        for column in np.unique(columns):
            own = columns == column
            scores += (centred[:, own] @ self._slopes[own]).take(source_rows[column], axis=0)
        return self._calibrated(scores)


def _decompose(inputs: Array) -> tuple[Array, Array, Array]:
    """Return the inputs' principal components, each one's sum of squares, and their directions."""
    if inputs.shape[1] > len(inputs):
        left, lengths, directions = np.linalg.svd(inputs, full_matrices=False)
        return left * lengths, lengths**2, directions.T
    spectrum, directions = np.linalg.eigh(inputs.T @ inputs)
    return inputs @ directions, spectrum, directions

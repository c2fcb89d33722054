"""How predictions for labelled rows are scored. A score is 1 minus losses over their scale."""

import math
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from prunus.common.arrays import Array
from prunus.kernels.tree.losses import SMALLEST_PROBABILITY
from prunus.tasks import curves, intervals, ranking
from prunus.tasks.losses import Brier, deviances
from prunus.tasks.truth import EVENTS, TIME, Truth, UnitSums


class Measure(Protocol):
    """One score with its interval, and the other usual measures beside it."""

    name: str

    def losses(self, decisions: Array, truth: Truth) -> Array:
        """Return what each row's decision takes off the score."""
        return self.disagreement(decisions, truth.y)

    def unit_sums(self, units: Array, losses: Array, truth: Truth) -> UnitSums:
        """Sum the rows' losses, and what sets their scale, by the code of each row's unit."""
        y, weight = truth.y, truth.weight
        centre = np.clip(np.average(y, weights=weight), y.min(), y.max())
        return UnitSums.of(units, weight, losses, y - centre)

    def unit_scales(self, sums: UnitSums) -> Array:
        """Return each unit's part of the scale against which losses are set."""

    def score(self, sums: UnitSums) -> float:
        scale = self.unit_scales(sums).sum()
        return float((scale - sums.losses.sum()) / scale)

    def standard_error(self, sums: UnitSums) -> float:
        """Return the standard error of the summed losses, on the scale of the score."""
        return intervals.ratio_error(sums.losses, self.unit_scales(sums))

    def interval(self, sums: UnitSums) -> tuple[float, float]:
        """Return the score's 95% interval."""

    def others(self, values: Array, decisions: Array, truth: Truth) -> dict[str, Any]:
        """Return the usual measures other than the score, by name."""

    def plain_losses(self, decisions: Array, y: Array) -> Array | None:
        """Return losses in the user's own unit, if there is one: costs, or absolute errors."""
        return None

    def disagreement(self, decisions: Array, others: Array) -> Array:
        """Return how far two sets of decisions differ in each row."""
        return np.square(decisions - others)

    def describe_change(self, disagreement: float) -> tuple[float, str]:
        """Turn the mean `disagreement` of two trees into a figure, and a sentence about it."""
        change = math.sqrt(disagreement)
        return change, f"A prediction typically moved by {float(f'{change:.3g}'):,g}."

    def describe_lead(self, lead: float) -> str:
        """Say how far one model is ahead of another, in score or in cost."""


class _ShareRight(Measure):
    """A score that is the share of some trials that came out right."""

    def unit_scales(self, sums: UnitSums) -> Array:
        return sums.weight

    def interval(self, sums: UnitSums) -> tuple[float, float]:
        """Return Wilson's interval, on as many independent trials as give the standard error.

        If that error is zero, each unit counts as a trial.
        """
        share, error = self.score(sums), self.standard_error(sums)
        n_trials = share * (1 - share) / error**2 if error > 1e-9 else len(sums.weight)
        low, high = intervals.wilson(share, n_trials)
        return float(low), float(high)


def _around_mean(sums: UnitSums) -> tuple[Array, Array]:
    """Return each unit's offsets and squares, measured from the mean of all."""
    shift = sums.offsets.sum() / sums.weight.sum()
    offsets = sums.offsets - shift * sums.weight
    return offsets, np.maximum(sums.squares - shift * (sums.offsets + offsets), 0)


class _ShareExplained(Measure):
    """A score that is the share of the overall mean's loss that the predictions remove."""

    def unit_scales(self, sums: UnitSums) -> Array:
        squares = _around_mean(sums)[1]
        return squares if squares.sum() > 1e-14 * sums.squares.sum() else sums.weight

    def interval(self, sums: UnitSums) -> tuple[float, float]:
        offsets = _around_mean(sums)[0]
        return intervals.r2_interval(sums.losses, self.unit_scales(sums), offsets, sums.weight)


@dataclass(eq=False)
class Accuracy(_ShareRight):
    loss: Brier
    name: str = "accuracy"

    def others(self, values: Array, decisions: Array, truth: Truth) -> dict[str, Any]:
        y, weight, codes = truth.y, truth.weight, truth.y.astype(np.int64)
        totals, hits = (np.bincount(codes, x) for x in (weight, weight * (decisions == y)))
        present, of_truth = np.flatnonzero(totals), values[np.arange(len(y)), codes]
        log_losses = -np.log(np.maximum(of_truth, SMALLEST_PROBABILITY))
        measures = {
            "balanced_accuracy": np.mean(hits[present] / totals[present]),
            "brier": np.average(self.loss.row_losses(values, y), weights=weight),
            "log_loss": np.average(log_losses, weights=weight),
            "auc": np.mean([ranking.auc(values[:, x], y == x, weight) for x in present]),
        }
        if (costs := self.plain_losses(decisions, y)) is not None:
            name, sign = ("profit", -1) if self.loss.answers.are_profits else ("cost", 1)
            measures[name] = np.average(sign * costs + 0.0, weights=weight)  # never -0
        return measures

    def plain_losses(self, decisions: Array, y: Array) -> Array | None:
        return self.loss.answers.row_costs(decisions, y)

    def disagreement(self, decisions: Array, others: Array) -> Array:
        return np.not_equal(decisions, others).astype(float)

    def describe_change(self, disagreement: float) -> tuple[float, str]:
        return disagreement, f"On average {disagreement:.1%} of the decisions changed."

    def describe_lead(self, lead: float) -> str:
        if self.loss.answers.costs is not None:
            return f"saves {lead:.2g} in cost a row"
        return f"gets {100 * lead:.1f} more rows right in every 100"


class RSquared(_ShareExplained):
    name = "R²"

    def others(self, values: Array, decisions: Array, truth: Truth) -> dict[str, Any]:
        errors = np.abs(decisions - truth.y)
        mse, mae = (np.average(errors**power, weights=truth.weight) for power in (2, 1))
        return {"rmse": mse**0.5, "mae": mae}

    def plain_losses(self, decisions: Array, y: Array) -> Array | None:
        return np.abs(decisions - y)

    def describe_lead(self, lead: float) -> str:
        return f"explains a further {lead:.1%} of the variation"


class DevianceExplained(_ShareExplained):
    name = "deviance explained"

    def losses(self, decisions: Array, truth: Truth) -> Array:
        return deviances(decisions, truth.y)

    def unit_sums(self, units: Array, losses: Array, truth: Truth) -> UnitSums:
        # Near the mean, a deviance is the square of an offset over the root of that mean.
        rate = float(np.average(truth.y, weights=truth.weight))
        parts = 1.0, losses, (truth.y - rate) / np.sqrt(rate or 1.0), deviances(rate, truth.y)
        return UnitSums(*(np.bincount(units, truth.weight * part) for part in parts))

    def others(self, values: Array, decisions: Array, truth: Truth) -> dict[str, Any]:
        return {
            "deviance": np.average(self.losses(decisions, truth), weights=truth.weight),
            "actual_over_expected": truth.weight @ truth.y / (truth.weight @ decisions or np.nan),
        }

    def describe_lead(self, lead: float) -> str:
        return f"explains a further {lead:.1%} of the deviance"


class Concordance(_ShareRight):
    """The share of pairs of rows whose events the hazards put in the right order."""

    name = "concordance"

    def losses(self, decisions: Array, truth: Truth) -> Array:
        # Only rows that one tree has ranked are compared.
        folds = np.zeros(len(decisions)) if truth.folds is None else truth.folds
        rows = np.array([decisions, truth.column(TIME), truth.column(EVENTS), truth.row_weight])
        wrong = np.zeros(len(decisions))
        for fold in np.unique(folds):
            wrong[folds == fold] = curves.discordance(*rows[:, folds == fold])
        return np.divide(wrong * rows[-1], np.where(truth.weight > 0, truth.weight, 1))

    def unit_sums(self, units: Array, losses: Array, truth: Truth) -> UnitSums:
        # All the pairs weigh twice what a ranking of nothing but ties gets wrong.
        pairs = 2 * self.losses(np.zeros(len(losses)), truth)
        weight, wrong = (np.bincount(units, truth.weight * x) for x in (pairs, losses))
        if not weight.any():  # with no pair to order, a guess is as good as any tree
            return UnitSums(*np.array([[1.0], [0.5], [0.0], [0.0]]))
        return UnitSums(weight, wrong, 0 * weight, 0 * weight)

    def standard_error(self, sums: UnitSums) -> float:
        return 2 * super().standard_error(sums)  # each pair counts for both of its rows

    def others(self, values: Array, decisions: Array, truth: Truth) -> dict[str, Any]:
        return DevianceExplained().others(values, decisions, truth)

    def describe_lead(self, lead: float) -> str:
        return f"puts {100 * lead:.1f} more pairs in every 100 in the right order"


def key_of(measure: Measure) -> str:
    """Return the name under which a table of measures lists the score."""
    return measure.name.lower().replace("²", "2").replace(" ", "_")

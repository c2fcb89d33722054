"""How long rows were at risk, by the baseline of a survival tree with adjustments.

Its hazards multiply that baseline. On the exposure of all rows, they would look too spread.
"""

from typing import NamedTuple

import numpy as np

from prunus.common.arrays import Array
from prunus.model.fitted import Model
from prunus.predicting.predict import baseline_at
from prunus.tasks import curves
from prunus.tasks.truth import TIME, Truth


class Paces(NamedTuple):
    """By row, a model's own baseline over the hazard of all rows."""

    so_far: Array  # over the row's whole time
    at_end: Array  # at the moment that it ends


def has_baseline(model: Model) -> bool:
    return bool(model.adjusted and model.adjusted.baseline)


def paces_of(model: Model, hazards: Array, truth: Truth) -> Paces:
    """Return the paces of rows with these hazards. Without a baseline, they are all 1."""
    if not has_baseline(model):
        return Paces(*np.ones((2, len(hazards))))
    assert model.tree.predicted_survival is not None
    grid, time = model.tree.survival[0][0], truth.column(TIME)
    baseline = baseline_at(model, grid)
    so_far = curves.own_exposure(grid, baseline, hazards, time) / truth.extent
    overall = -np.log(np.maximum(model.tree.predicted_survival[0], 1e-300))
    own, usual = (np.diff(x, prepend=0) for x in (baseline, overall))
    by_stretch = np.divide(own, usual, out=np.ones(len(grid)), where=(usual > 0) & (own > 0))
    at_end = by_stretch[np.searchsorted(grid[:-1], time)]
    # A row that left before the baseline rose was still at risk for a moment.
    return Paces(np.where(so_far > 0, so_far, at_end), at_end)


def chance_of_being_seen(model: Model, hazards: Array, left: Array, until: float) -> Array:
    """Return each row's predicted chance of an event that is seen by the time `until`.

    `left` is when a row was censored, or infinity.
    """
    grid = model.tree.survival[0][0]
    baseline = baseline_at(model, grid)
    remaining = np.interp(until, grid, baseline) - np.interp(
        np.minimum(left, until), grid, baseline
    )
    at_end = np.exp(-hazards * np.interp(until, grid, baseline))
    return np.asarray(np.exp(-hazards * remaining) - at_end)

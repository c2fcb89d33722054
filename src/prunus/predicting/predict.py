"""The one function that predicts. Whatever is said of a row comes from its `Prediction`."""

from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from prunus.common import bounds
from prunus.common.arrays import Array
from prunus.common.formats import label_text
from prunus.common.messages import InputError
from prunus.common.workers import Workers
from prunus.data.normal import fill_from_normal
from prunus.model.fitted import Extras, Model
from prunus.model.options import is_between
from prunus.model.tree import LEVELS
from prunus.predicting.adjusting import adjusted_values, by_node
from prunus.predicting.routing import descend
from prunus.tasks import curves, task_of
from prunus.tasks.answers import Answers

_WIDEST = round(LEVELS[-1] - LEVELS[0], 9)


@dataclass(frozen=True, eq=False)
class Prediction:
    """What a model says of some rows.

    A case is a set of rows with the same leaf and the same estimates, for which each figure is
    worked out once. A leaf may have several cases.
    """

    model: Model
    leaves: Array  # by row, as an index into the chosen tree
    estimates: Array  # a row of values for each case
    nodes: Array  # the leaf of each case
    cases: Array  # by row

    def _by_row(self, by_case: Array) -> Array:
        return by_case.take(self.cases, axis=0)

    @cached_property
    def _answers(self) -> Answers:
        return task_of(self.model).answers

    def take(self, rows: Array) -> "Prediction":
        return replace(self, leaves=self.leaves[rows], cases=self.cases[rows])

    def values(self) -> Array:
        """Return each row's chance of each class, or its number or rate."""
        return self._by_row(self.estimates)

    def decisions(self) -> Array:
        return self._by_row(self._answers.decisions(self.estimates))

    def answers(self) -> Array:
        """Return each row's decision in the user's terms."""
        return self._by_row(self._answers.as_given(self._answers.decisions(self.estimates)))

    def leaf_numbers(self) -> Array:
        return self.model.node_numbers.take(self.leaves)

    def intervals(self, coverage: Any) -> Array:
        """Return the two ends of the range that should hold this share of such rows."""
        floor, ceiling = self.model.target.row_limits
        centres, offsets = self.estimates, range_offsets(self.model, coverage)[self.nodes]
        if self.model.adjusted and self.model.adjusted.scale == "percent":
            offsets = offsets * centres
        ends = np.minimum(floor, centres), np.maximum(ceiling, centres)
        return self._by_row(np.clip(centres + offsets, *ends))

    def survival(self, times: Any, observed: bool = False) -> Array:
        """Return each row's chance of no event by each time."""
        if self.model.adjusted and self.model.adjusted.baseline and not observed:
            return self._by_row(np.exp(-self.estimates * baseline_at(self.model, times)))
        nodes, places = np.unique(self.nodes, return_inverse=True)
        shares = curves.of_nodes(self.model.tree, nodes, _checked_times(times), observed)
        return self._by_row(shares[places])

    def table(self) -> pd.DataFrame:
        """Return the columns that scoring adds: `prediction`, any chances and extras, `leaf`."""
        extras, more = self.model.extras or Extras(), {}
        if extras.coverage is not None:
            more["prediction_low"], more["prediction_high"] = self.intervals(extras.coverage).T
        if extras.times:
            names = (f"survival_{label_text(time)}" for time in extras.times)
            more |= zip(names, self.survival(extras.times).T, strict=True)
        table = self._answers.outputs(self.estimates).iloc[self.cases].reset_index(drop=True)
        return table.assign(**more, leaf=self.leaf_numbers())


def predict(model: Model, matrix: Array, workers: Workers | None = None) -> Prediction:
    """Return what a model says of encoded rows."""
    if model.normal:
        matrix = fill_from_normal(model.normal, matrix)
    leaves = descend(model.tree, matrix, workers)
    if not model.adjusted:
        return of_leaves(model, leaves)
    values = adjusted_values(model, leaves, matrix)
    return Prediction(model, leaves, values, leaves, np.arange(len(leaves)))


def of_leaves(model: Model, leaves: Array) -> Prediction:
    """Return what the tree alone says of rows in these leaves, whatever their cells.

    With adjustments, that is only the mean for such rows.
    """
    if len(leaves) < len(model.tree):
        return Prediction(model, leaves, model.tree.value[leaves], leaves, np.arange(len(leaves)))
    return Prediction(model, leaves, model.tree.value, np.arange(len(model.tree)), leaves)


def with_extras(model: Model, coverage: float | None = None, times: Any = ()) -> Model:
    """Return the model, set to give a range of this coverage or survival at these times too."""
    times = tuple(dict.fromkeys(_checked_times(times).tolist()))
    bounds.refuse_above(bounds.MAX_TIMES, len(times), "Times to give survival at", "Give fewer.")
    return replace(model, extras=Extras(coverage, times))


def baseline_at(model: Model, times: Any) -> Array:
    """Return the cumulative hazard by these times of a row whose adjusted hazard is 1."""
    assert model.adjusted
    assert model.adjusted.baseline
    return np.interp(_checked_times(times), model.tree.survival[0][0], model.adjusted.baseline)


def range_offsets(model: Model, coverage: Any) -> Array:
    """Return, by node, how far below and above its prediction this share of new rows should lie.

    With adjustments in percent, those are shares of the prediction.
    """
    quantiles, adjusted = model.tree.quantiles, model.adjusted
    if adjusted and adjusted.spreads and adjusted.quantiles:
        quantiles = np.outer(by_node(model, adjusted.spreads), adjusted.quantiles)
    if not (is_between(coverage, 0, _WIDEST) and coverage):
        raise InputError(f"coverage must be over 0 and at most {_WIDEST}, not {coverage!r}.")
    if not task_of(model).has_row_ranges:
        raise InputError("A range for each row needs one plain number as the target.")
    if quantiles is None:
        raise InputError(
            "This tree has no held-out errors to make ranges of. Fit PrunedTreeRegressor, or run "
            "`prunus fit`, in memory and with enough rows to hold some out."
        )
    # Between the stored levels, errors are taken to spread as normal ones do.
    levels, ends = (
        [NormalDist().inv_cdf(x) for x in some]
        for some in (LEVELS, 0.5 + np.array([-0.5, 0.5]) * coverage)
    )
    mixes = np.array([np.interp(ends, levels, one) for one in np.eye(len(LEVELS))])
    return np.sum(quantiles[:, :, None] * mixes, axis=1)


def _checked_times(times: Any) -> Array:
    given = list(np.atleast_1d(times)) if np.ndim(times) < 2 else [times]
    for time in given:
        if isinstance(time, np.timedelta64) or not is_between(time, 0):
            raise InputError(f"times must be numbers from 0 up (for durations, days), not {time}.")
    return np.array(given, float)

"""What a tree gives each of its nodes: the columns that scoring and the exports add to a table."""

from dataclasses import replace
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from prunus.common import bounds
from prunus.common.arrays import Array
from prunus.common.formats import label_text
from prunus.common.messages import InputError
from prunus.model.fitted import Extras, Model
from prunus.model.options import is_between
from prunus.model.tree import LEVELS
from prunus.tasks import task_of

_WIDEST = round(LEVELS[-1] - LEVELS[0], 9)


def node_intervals(model: Model, coverage: Any) -> Array:
    """A row a node: the low and the high end of the range that holds this share of new rows."""
    tree, (floor, ceiling) = model.tree, model.target.span or (-np.inf, np.inf)
    if not (is_between(coverage, 0, _WIDEST) and coverage):
        raise InputError(f"coverage must be over 0 and at most {_WIDEST}, not {coverage!r}.")
    if not task_of(model).has_row_ranges:
        raise InputError("A range for each row needs one plain number as the target.")
    if tree.quantiles is None:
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
    offsets = (tree.quantiles[:, :, None] * mixes).sum(axis=1)
    return np.clip(
        tree.value + offsets, np.minimum(floor, tree.value), np.maximum(ceiling, tree.value)
    )


def checked_times(times: Any) -> Array:
    given = list(np.atleast_1d(times)) if np.ndim(times) < 2 else [times]
    for time in given:
        if not is_between(time, 0):
            raise InputError(f"times must be numbers from 0 up, not {time}.")
    return np.array(given, float)


def with_extras(model: Model, coverage: float | None = None, times: Any = ()) -> Model:
    """The model, which now also gives a range of this coverage, or survival at these times."""
    times = tuple(dict.fromkeys(checked_times(times).tolist()))
    bounds.refuse_above(bounds.MAX_TIMES, len(times), "Times to give survival at", "Give fewer.")
    return replace(model, extras=Extras(coverage, times))


def node_outputs(model: Model) -> pd.DataFrame:
    """`prediction`, the probabilities, any extras and `leaf`, for each node of the chosen tree."""
    task, extras, more = task_of(model), model.extras or Extras(), {}
    if extras.coverage is not None:
        more["prediction_low"], more["prediction_high"] = node_intervals(model, extras.coverage).T
    if extras.times:
        names = (f"survival_{label_text(time)}" for time in extras.times)
        more |= zip(names, task.survival(model.tree, np.array(extras.times)).T, strict=True)
    return task.outputs(model.tree.value).assign(**more, leaf=model.node_numbers)

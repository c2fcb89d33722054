"""The checks of a model file's adjustments."""

import math

import numpy as np

from prunus.common.messages import InputError
from prunus.model.adjustments import Adjusted, Bands, Slope, Step
from prunus.model.fitted import Model
from prunus.model.schema import Column
from prunus.model.tree import LEVELS


def _is_sound_slope(slope: Slope, column: Column) -> bool:
    is_in_order = slope.low <= slope.centre <= slope.high and slope.low < slope.high
    return (
        column.kind == "number"
        and is_in_order
        and slope.per != 0
        and math.isfinite((slope.high - slope.low) / slope.per)
    )


def _are_sound_bands(bands: Bands) -> bool:
    is_rising = (np.diff([0, *bands.edges, 1]) > 0).all()
    return bool(is_rising and len(bands.weights) == len(bands.edges) + 1 and np.sum(bands.weights))


def _problem(model: Model, size: Adjusted) -> str | None:
    target, tree, columns = model.target, model.grown, model.schema.columns
    is_rate, reached = len(target.names) > 1, np.isin(model.numbers, list(size.starts))
    scales = ("odds",) if target.classes else ("factors",) if is_rate else ("units", "percent")
    if size.scale not in scales or target.outputs or target.width != 1 + bool(target.classes):
        return "adjustments on the wrong scale"
    if (size.odds_of is None) != (size.limits is not None) or (size.odds_of is None) == bool(
        target.classes
    ):
        return "bad limits"
    if size.limits and not (
        size.limits[0] <= size.limits[1] and (size.scale == "units" or size.limits[0] >= 0)
    ):
        return "bad limits"
    cut = model.cut_of(size)
    if len(size.starts) != reached.sum() or not np.array_equal(tree.reached(cut), reached):
        return "starts that do not match the nodes"
    amounts = np.array([*size.starts.values(), *(x.amount for x in size.adjustments)])
    if size.scale != "units" and amounts.min() <= 0:
        return "a factor that is not over 0"
    if max(size.columns, default=0) >= len(columns):
        return "an adjustment names a column that does not exist"
    if not all(
        _is_sound_slope(x.term, columns[x.term.column])
        for x in size.adjustments
        if isinstance(x.term, Slope)
    ):
        return "a bad slope"
    if any(len(x.shares) != len(x.term.shares(np.zeros(1))) for x in size.adjustments):
        return "bad shares"
    if size.spreads and (
        set(size.spreads) != set(size.starts) or len(size.quantiles or ()) != len(LEVELS)
    ):
        return "bad ranges"
    if len(size.baseline or ()) != (0 if tree.survival is None else tree.survival[0].shape[1]):
        return "a bad baseline hazard"
    bands = size.own.bands if size.own else None
    if size.own and (
        bool(bands) != bool(target.classes) or (bands and not _are_sound_bands(bands))
    ):
        return "bad bands"
    return None


def checked_steps(model: Model) -> list[Step]:
    """Refuse adjustments that do not suit the model. Return their steps, to check as questions."""
    sizes = (model.adjusted, *model.adjusted_sizes) if model.adjusted else ()
    for size in sizes:
        if problem := _problem(model, size):
            raise InputError(problem)
    counts = [size.n_parts for size in model.adjusted_sizes]
    if bool(sizes) != bool(counts) or (np.diff(counts) <= 0).any():
        raise InputError("sizes with adjustments are out of order")
    if sizes and not np.array_equal(model.cut_of(sizes[0]), model.cut):
        raise InputError("starts that do not match the chosen tree")
    return [x.term for size in sizes for x in size.adjustments if isinstance(x.term, Step)]

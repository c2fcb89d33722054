"""The search for a tree's next part: sums by bin, and the best step or slope of a column.

The bins of all columns are numbered together. A column's last bin holds its blanks, and the first
bin of a category holds its rare levels.
"""

import math

import numpy as np

from prunus.common.arrays import Array
from prunus.kernels.bins import sort_by_keys
from prunus.kernels.compile import helper, inlined, kernel
from prunus.kernels.records import Record

GRADIENT, CURVATURE, ROWS, WEIGHT = range(4)  # the sums of a bin
# A job asks for the best step or slope of one column, in one group. Group 0 is all the rows.
JOB = np.dtype(
    [
        ("group", np.int64),
        ("column", np.int64),
        ("is_slope", np.int64),
        ("gain", np.float64),
        ("bias", np.float64),  # how many times the noise the best of its kind gains by chance
        ("low", np.int64),  # the knots of a slope; of a step, `high` bins go left
        ("high", np.int64),
    ]
)
TRAITS = np.dtype(
    [
        ("start", np.int64),
        ("n_bins", np.int64),
        ("direction", np.int64),
        ("design_effect", np.float64),
        ("median", np.float64),  # like the knots and centres, on a scale from 0 to 1
        ("unordered", np.bool_),
        ("many_levels", np.bool_),
    ],
    align=True,
)
LEVEL_BIAS, EVIDENCE = 0.64, 3.5  # as in the fair search
FEWEST_POOLED = 5  # rows, for rare levels to choose their own side
LEAST_SLOPED = 0.2  # of the rows; a slope over fewer is only a blurred step


@kernel
def tally(
    codes: Array, groups: Array, gradient: Array, curvature: Array, weight: Array, sums: Array
) -> None:
    """Add each row to its group's bin in every column."""
    for row in range(codes.shape[0]):
        own, pull, bend, mass = sums[groups[row]], gradient[row], curvature[row], weight[row]
        for column in range(codes.shape[1]):
            code = np.uint64(codes[row, column])
            own[code, GRADIENT] += pull
            own[code, CURVATURE] += bend
            own[code, ROWS] += 1.0
            own[code, WEIGHT] += mass


@helper
def _ordered_bins(
    job: Record, traits: Record, bins: Array, noise: float, keys: Array, order: Array
) -> int:
    """List the bins that a cut can part, in order, and return how many. Set the job's bias."""
    count, between, curvature, rows = 0, 0.0, 0.0, 0.0
    for place in range(traits.n_bins - (not traits.unordered)):
        is_stray = traits.unordered and place == 0 and bins[0, ROWS] < FEWEST_POOLED
        if bins[place, CURVATURE] > 0 and not is_stray:
            order[count] = place
            count += 1
            between += bins[place, GRADIENT] ** 2 / bins[place, CURVATURE]
            curvature, rows = curvature + bins[place, CURVATURE], rows + bins[place, ROWS]
    if not traits.unordered:
        cuts = math.log(max(count - 1 + count * (bins[traits.n_bins - 1, ROWS] > 0), 1))
        job.bias = min(cuts, 1.5 + 0.5 * cuts)
        return count
    for place in range(traits.n_bins):  # a level of few rows is pulled towards the middle
        keys[place] = bins[place, GRADIENT] / (bins[place, CURVATURE] + curvature / rows)
    sort_by_keys(order, keys, count)
    job.bias = LEVEL_BIAS * max(count - 2, 0)
    if not traits.many_levels:
        return count
    job.bias *= traits.design_effect
    by_chance = noise * traits.design_effect * (count - 1 + EVIDENCE * math.sqrt(2.0 * count))
    return count if between > by_chance else 0


@inlined
def _mark_sides(
    job: Record, traits: Record, order: Array, count: int, heavier_left: bool, sides: Array
) -> None:
    """Mark the bins that go left, but for the blanks of a number.

    Levels that these rows lack go with the rare ones, or else to the heavier side.
    """
    blank = traits.n_bins - 1
    if not traits.unordered:
        job.high = blank if job.high == count else order[job.high - 1] + 1
        for place in range(blank):
            sides[place] = place < job.high
        return
    others_left = heavier_left
    for place in range(count):
        if order[place] == 0:
            others_left = place < job.high
    for place in range(blank):
        sides[place] = others_left
    for place in range(count):
        sides[order[place]] = place < job.high


@helper
def _best_step(
    job: Record,
    traits: Record,
    bins: Array,
    total: tuple[float, float, float],
    least: tuple[float, float],
    noise: float,
    order: Array,
    count: int,
    sides: Array,
) -> None:
    """Find the best cut of the bins in `order`. A side needs the `least` rows and weight."""
    (all_curvature, all_rows, all_weight), blank = total, traits.n_bins - 1
    has_blanks, heavier_left = not traits.unordered and bins[blank, CURVATURE] > 0, False
    best, bias_of_a_cut = -math.inf, job.bias
    for blank_left in range(1 + has_blanks):
        gradient, curvature = (
            blank_left * bins[blank, GRADIENT],
            blank_left * bins[blank, CURVATURE],
        )
        rows, weight = blank_left * bins[blank, ROWS], blank_left * bins[blank, WEIGHT]
        for place in range(count - 1 + has_blanks - blank_left):
            own = order[place]
            gradient, curvature = gradient + bins[own, GRADIENT], curvature + bins[own, CURVATURE]
            rows, weight = rows + bins[own, ROWS], weight + bins[own, WEIGHT]
            spread = curvature * (all_curvature - curvature) / all_curvature
            bias = 0.0 if place == count - 1 else bias_of_a_cut  # only blanks go right
            if (
                gradient * gradient > (best + noise * bias) * spread
                and spread > 1e-9 * curvature
                and (place == count - 1 or gradient * traits.direction <= 0)
                and min(rows, all_rows - rows) >= least[0]
                and min(weight, all_weight - weight) >= least[1]
            ):
                job.gain, job.bias, job.high = gradient * gradient / spread, bias, place + 1
                best = job.gain - noise * bias
                heavier_left = 2 * weight > all_weight
                sides[blank] = blank_left == 1 if has_blanks else heavier_left
    if job.gain > 0:
        _mark_sides(job, traits, order, count, heavier_left, sides)


@helper
def _best_slope(
    job: Record,
    traits: Record,
    bins: Array,
    all_curvature: float,
    fewest_rows: float,
    noise: float,
    knots: Array,
    centres: Array,
) -> None:
    """Find the best two knots of a slope. Each that is not an outer one costs the noise once."""
    blank, best = traits.n_bins - 1, -math.inf
    blank_g, blank_h = bins[blank, GRADIENT], bins[blank, CURVATURE]
    over_g, over_h = -blank_g, all_curvature - blank_h  # of the bins above the low knot
    for low in range(blank - 2):
        over_g, over_h = over_g - bins[low, GRADIENT], over_h - bins[low, CURVATURE]
        above_g, above_h, rows = over_g, over_h, bins[low, ROWS]
        inside_g = inside_h = inside_squares = 0.0
        for high in range(low + 1, blank):
            value, width = centres[high] - knots[low], knots[high] - knots[low]
            above_g, above_h = above_g - bins[high, GRADIENT], above_h - bins[high, CURVATURE]
            inside_g += bins[high, GRADIENT] * value
            inside_h += bins[high, CURVATURE] * value
            inside_squares += bins[high, CURVATURE] * value * value
            rows += bins[high, ROWS]
            middle = min(max(traits.median - knots[low], 0.0), width)
            gradient = inside_g + above_g * width + blank_g * middle
            mean = inside_h + above_h * width + blank_h * middle
            squares = inside_squares + above_h * width * width + blank_h * middle * middle
            spread, bias = squares - mean * mean / all_curvature, (low > 0) + (high < blank - 1)
            if (
                gradient * gradient > (best + noise * bias) * spread
                and spread > 1e-9 * squares
                and gradient * traits.direction >= 0
                and high > low + 1
                and rows >= fewest_rows
            ):
                job.gain, job.bias, job.low, job.high = gradient**2 / spread, bias, low, high
                best = job.gain - noise * bias


@kernel
def propose(
    jobs: Array,
    traits: Array,
    sums: Array,
    knots: Array,
    centres: Array,
    noise: float,
    fewest_rows: float,
    least_weight: float,
    keys: Array,
    order: Array,
    sides: Array,
) -> None:
    """Fill in each job, and mark in `sides` the bins that its step sends left.

    The gradients in `sums` are centred on the way. `keys` and `order` are room to work in.
    """
    for index in range(jobs.size):
        job = jobs[index]
        own = traits[job.column]
        start, end = own.start, own.start + own.n_bins
        bins = sums[job.group, start:end]
        gradient = curvature = rows = weight = 0.0
        for place in range(own.n_bins):
            gradient, curvature = (
                gradient + bins[place, GRADIENT],
                curvature + bins[place, CURVATURE],
            )
            rows, weight = rows + bins[place, ROWS], weight + bins[place, WEIGHT]
        if rows < 2 * fewest_rows or curvature <= 0:
            continue
        for place in range(own.n_bins):
            bins[place, GRADIENT] -= bins[place, CURVATURE] * (gradient / curvature)
        if job.is_slope:
            fewest = max(fewest_rows, LEAST_SLOPED * (rows - bins[own.n_bins - 1, ROWS]))
            _best_slope(
                job, own, bins, curvature, fewest, noise, knots[start:end], centres[start:end]
            )
        else:
            count = _ordered_bins(job, own, bins, noise, keys, order)
            total, least = (curvature, rows, weight), (fewest_rows, least_weight)
            _best_step(
                job, own, bins, total, least, noise, order, count, sides[job.group, start:end]
            )

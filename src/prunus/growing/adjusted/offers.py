"""Each column's best step, slope and split, ranked by its gain on the residuals alone."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from prunus.common.arrays import Array
from prunus.growing.adjusted.bins import Bins
from prunus.growing.adjusted.parts import Path
from prunus.growing.adjusted.regression import E
from prunus.growing.thresholds import midpoints, readable_thresholds
from prunus.kernels import adjustments as kernels
from prunus.model.adjustments import Slope, Step
from prunus.model.schema import Schema

QUESTION_BIAS = E("QC", 2.0)  # more than a step's, since a question is harder to read


class Limits(NamedTuple):
    """What the options allow a search."""

    rows: int  # on either side of a question or a step
    weight: float  # likewise
    rows_to_split: int
    depth: int
    questions: int
    adjustments: int


@dataclass(frozen=True, eq=False)
class Offer:
    """A term in bins. With a path, it is a question for the rows at its end."""

    index: int  # of its column, among those of the bins
    slope: Slope | None
    sides: Array  # of a step, by bin: whether it meets the condition
    path: Path | None
    gain: float  # less its bias
    bias: float  # how many times the noise the best of its kind would gain by chance
    sign: int  # that its amount must have, or 0


class Scanner:
    """A maker of offers on some rows."""

    def __init__(self, bins: Bins, codes: Array, weight: Array, limits: Limits) -> None:
        self.bins, self.limits = bins, limits
        self._codes, self._by_row = codes, np.ascontiguousarray(codes.T)
        self._weight = weight
        n_columns, sloped = len(bins.positions), np.flatnonzero(~np.isnan(bins.medians))
        self._shared = np.zeros(n_columns + len(sloped), kernels.JOB)
        self._shared["column"] = np.append(np.arange(n_columns), sloped)
        self._shared["is_slope"][n_columns:] = True
        # A sum of adjustments that each keep a constraint keeps it too; a tree need not.
        self._splits = self._shared[:n_columns][bins.traits["direction"] == 0]

    def offers(
        self,
        gradient: Array,
        curvature: Array,
        noise: float,
        groups: Array,
        paths: list[Path],
        most: int,
    ) -> tuple[list[Offer], list[Offer]]:
        """Return the best few adjustments, and the best few questions for the groups at `paths`."""
        bins, limits = self.bins, self.limits
        sums = np.zeros((len(paths) + 1, len(bins.centres), 4))
        kernels.tally(self._by_row, groups, gradient, curvature, self._weight, sums[1:])
        sums[1:].sum(axis=0, out=sums[0])
        rows, weight = sums[1:, : bins.traits["n_bins"][0], kernels.ROWS :].sum(axis=1).T
        is_open = (rows >= limits.rows_to_split) & [len(path) < limits.depth for path in paths]
        is_open &= rows.min() >= limits.rows and weight.min() >= limits.weight
        splits = np.tile(self._splits, is_open.sum())
        splits["group"] = np.repeat(np.flatnonzero(is_open) + 1, len(self._splits))
        jobs, widest = (
            np.append(self._shared, splits).astype(kernels.JOB),
            bins.traits["n_bins"].max(),
        )
        sides = np.empty((len(paths) + 1, len(bins.centres)), bool)
        kernels.propose(
            jobs,
            bins.traits,
            sums,
            bins.scaled_knots,
            bins.centres,
            noise,
            float(limits.rows),
            float(limits.weight),
            np.empty(widest),
            np.empty(widest, np.int64),
            sides,
        )
        jobs["bias"][len(self._shared) :] += 2 * math.log(len(paths)) + QUESTION_BIAS
        net = np.where(jobs["gain"] > 0, jobs["gain"] - noise * jobs["bias"], -np.inf)
        order = np.argsort(-net, kind="stable")[: np.count_nonzero(jobs["gain"] > 0)]
        shared, asked = order[order < len(self._shared)], order[order >= len(self._shared)]
        first, second = (
            [self._offer(jobs[x].item(), net[x], sides, paths) for x in some[:most]]
            for some in (shared, asked)
        )
        return first, second

    def _offer(self, job: tuple[Any, ...], gain: float, sides: Array, paths: list[Path]) -> Offer:
        group, index, is_slope, _, bias, low, high = job
        bins, slope = self.bins, None
        start, n_bins, direction = bins.traits[index].item()[:3]
        if is_slope:
            ends = float(bins.knots[index][low]), float(bins.knots[index][high])
            centre = min(max(float(bins.medians[index]), ends[0]), ends[1])
            slope = Slope(int(bins.positions[index]), *ends, centre, (ends[1] - ends[0]) / 2)
        sign = direction if is_slope else -direction * (high < n_bins - 1)
        path = paths[group - 1] if group else None
        return Offer(index, slope, sides[group, start : start + n_bins], path, gain, bias, sign)

    def meeting(self, offer: Offer) -> Array:
        """Return a mask of the rows whose bins meet the condition of a step."""
        start = self.bins.traits["start"][offer.index]
        return offer.sides.take(self._codes[offer.index] - np.uint32(start))

    def _flanks(self, offer: Offer, cells: Array, inside: Array, merits: Array) -> Array:
        """Return the values on either side of the best cut in the two bins around an offer's.

        `merits` has what each row gains by going left.
        """
        limits, weight, left = self.limits, self._weight, self.meeting(offer) & inside
        edge = self.bins.traits["start"][offer.index] + offer.sides[:-1].sum()
        near = np.flatnonzero(inside & (self._codes[offer.index] - np.uint32(edge - 1) < 2))
        near = near[np.argsort(cells[near], kind="stable")]
        n_left = int(left[near].sum())
        cuts = np.flatnonzero(cells[near[1:]] > cells[near[:-1]])
        for amounts, least in ((np.ones(len(weight)), limits.rows), (weight, limits.weight)):
            own = amounts[near]
            on_left = amounts @ left - own[:n_left].sum() + np.cumsum(own)[cuts]
            cuts = cuts[(on_left >= least) & (amounts @ inside - on_left >= least)]
        gains = np.cumsum(merits[near])
        if cuts.size and gains[cuts].max() >= (gains[n_left - 1] if n_left else 0):
            return cells[near[cuts[gains[cuts].argmax()] + np.arange(2)]]
        return np.array([np.nanmax(cells[left]), np.nanmin(cells[inside & ~left])])

    def step(
        self, offer: Offer, cells: Array, inside: Array, merits: Array, readable: bool
    ) -> Step:
        """Return an offer as a condition on its column's cells, with an exact threshold."""
        column, position = self.bins.columns[offer.index], int(self.bins.positions[offer.index])
        sides, blank = offer.sides[:-1], bool(offer.sides[-1])
        if column.unordered:
            listed = np.flatnonzero(sides[1:] != sides[0]).tolist()
            return Step(position, None, tuple(listed), bool(sides[0]), blank)
        if sides.all():
            return Step(position, None, (), True) if column.ordered else Step(position)
        low, high = self._flanks(offer, cells, inside, merits)[:, None]
        if readable:
            (threshold,) = readable_thresholds(Schema((column,), True), np.zeros(1, int), low, high)
        else:
            (threshold,) = midpoints(low, high)
        if not column.ordered:
            return Step(position, float(threshold), blank=blank)
        weight = self._weight * inside
        is_heavier = bool(2 * weight @ self.meeting(offer) > weight.sum())
        is_listed = (np.arange(len(column.levels)) <= threshold) != is_heavier
        return Step(position, None, tuple(np.flatnonzero(is_listed).tolist()), is_heavier, blank)

"""Each column's best step, slope and split, ranked by its gain on the residuals alone."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from prunus.common.arrays import Array
from prunus.growing.adjusted.bins import Bins
from prunus.growing.adjusted.parts import Inputs, Path
from prunus.growing.thresholds import midpoints, readable_thresholds
from prunus.kernels import adjustments as kernels
from prunus.model.adjustments import Slope, Step
from prunus.model.schema import Schema

QUESTION_BIAS = 2.0  # more than a step's, since a question is harder to read
_AS_GOOD = 1.0  # of the noise: how much less than the best a cut may gain


class Limits(NamedTuple):
    """What the options allow a search."""

    rows: int  # on either side of a question or a step
    weight: float  # likewise
    rows_to_split: int
    depth: int
    questions: int
    adjustments: int
    barred: Callable[[Path], Collection[int]] = lambda path: ()  # columns, for a node's question
    only_asks: bool = False  # no adjustment is added


@dataclass(frozen=True, eq=False)
class Offer:
    """A term in bins. With a path, it is a question for the rows at its end."""

    index: int  # of its column, among those of the bins
    slope: Slope | None
    sides: Array  # of a step, by bin: whether it meets the condition
    path: Path | None
    bias: float  # how many times the noise the best of its kind would gain by chance
    sign: int  # that its amount must have, or 0


class Scanner:
    """A maker of offers on some rows."""

    def __init__(self, bins: Bins, codes: Array, weight: Array, limits: Limits) -> None:
        self.bins, self.limits = bins, limits
        self._codes, self._by_row = codes, np.ascontiguousarray(codes.T)
        self._weight = weight
        n_columns, sloped = len(bins.positions), np.flatnonzero(~np.isnan(bins.medians))
        jobs = np.zeros(n_columns + len(sloped), kernels.JOB)
        jobs["column"], jobs["is_slope"][n_columns:] = np.append(np.arange(n_columns), sloped), 1
        self._shared = jobs.view(np.int64)  # NumPy is slow to join records
        # A sum of adjustments that each keep a constraint keeps it too; a tree need not.
        self._free = jobs[:n_columns][bins.traits["direction"] == 0]
        self._n_shared, self._splits = len(jobs), dict[tuple[int, Path], Array]()

    def _splits_at(self, group: int, path: Path) -> Array:
        if (group, path) not in self._splits:
            columns = self.bins.positions[self._free["column"]]
            jobs = self._free[~np.isin(columns, list(self.limits.barred(path)))]
            jobs["group"] = group
            self._splits[group, path] = jobs.view(np.int64)
        return self._splits[group, path]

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
        opened = np.flatnonzero(is_open).tolist()
        each = [self._shared, *(self._splits_at(x + 1, paths[x]) for x in opened)]
        jobs, widest = np.hstack(each).view(kernels.JOB), bins.traits["n_bins"].max()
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
        jobs["bias"][self._n_shared :] += 2 * math.log(len(paths)) + QUESTION_BIAS
        net = np.where(jobs["gain"] > 0, jobs["gain"] - noise * jobs["bias"], -np.inf)
        order = np.argsort(-net, kind="stable")[: np.count_nonzero(jobs["gain"] > 0)]
        shared, asked = order[order < self._n_shared], order[order >= self._n_shared]
        adjustments = [self._offer(jobs[x].item(), sides, paths) for x in shared[:most]]
        return adjustments, [self._offer(jobs[x].item(), sides, paths) for x in asked[:most]]

    def _offer(self, job: tuple[Any, ...], sides: Array, paths: list[Path]) -> Offer:
        group, index, is_slope, _, bias, low, high = job
        if is_slope:
            return self._slope(index, *self.bins.knots[index][[low, high]].tolist())
        start, n_bins, direction = self.bins.traits[index].item()[:3]
        path, sign = paths[group - 1] if group else None, -direction * (high < n_bins - 1)
        return Offer(index, None, sides[group, start : start + n_bins], path, bias, sign)

    def _slope(self, index: int, low: float, high: float) -> Offer:
        bins, knots = self.bins, self.bins.knots[index]
        centre = min(max(float(bins.medians[index]), low), high)
        slope = Slope(int(bins.positions[index]), low, high, centre, (high - low) / 2)
        n_inner_ends = int(low > knots[0]) + int(high < knots[-1])
        return Offer(index, slope, knots[:0], None, n_inner_ends, bins.traits["direction"][index])

    def joined_slopes(self, offers: list[Offer], slopes: list[Slope]) -> list[Offer]:
        """Return slopes that each span an offer and those of its column that are in.

        A slope that was found early, among much else to explain, often has ends that are too near.
        """
        joined = []
        for offer in offers:
            if offer.slope and (own := [x for x in slopes if x.column == offer.slope.column]):
                ends = [end for x in (offer.slope, *own) for end in (x.low, x.high)]
                joined.append(self._slope(offer.index, min(ends), max(ends)))
        return joined

    def meeting(self, offer: Offer) -> Array:
        """Return a mask of the rows whose bins meet the condition of a step."""
        start = self.bins.traits["start"][offer.index]
        return offer.sides.take(self._codes[offer.index] - np.uint32(start))

    def _flanks(self, offer: Offer, cells: Array, inside: Array, merits: Array) -> Array:
        """Return the values on either side of the best cut in the two bins around an offer's.

        `merits` has what each row gains by going left, in units of the noise. Cuts that are nearly
        as good lie between the values too, so that the threshold can be a round one.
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
            good = cuts[gains[cuts] >= gains[cuts].max() - _AS_GOOD]
            return cells[near[[good[0], good[-1] + 1]]]
        return np.array([np.nanmax(cells[left]), np.nanmin(cells[inside & ~left])])

    def step(self, offer: Offer, inputs: Inputs, merits: Array, readable: bool) -> Step:
        """Return an offer as a condition on its column's cells, with an exact threshold."""
        column, position = self.bins.columns[offer.index], int(self.bins.positions[offer.index])
        sides, blank = offer.sides[:-1], bool(offer.sides[-1])
        if column.unordered:
            listed = np.flatnonzero(sides[1:] != sides[0]).tolist()
            return Step(position, None, tuple(listed), bool(sides[0]), blank)
        if sides.all():
            return Step(position, None, (), True) if column.ordered else Step(position)
        inside = inputs.inside(offer.path)
        low, high = self._flanks(offer, inputs.cells(position), inside, merits)[:, None]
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

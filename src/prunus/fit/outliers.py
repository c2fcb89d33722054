"""Targets and weights so far beyond the rest that one row would decide the whole tree."""

from dataclasses import dataclass, replace

import numpy as np

from prunus.arrays import Array
from prunus.data.dataset import Dataset
from prunus.fit.planning import make_plan
from prunus.growing.exact import ExactBackend
from prunus.options import FEWEST_IN_A_LEAF, Options
from prunus.routing import descend
from prunus.workers import Workers

MOST_OUTLIERS, ROWS_AN_OUTLIER = 5, 20  # more are a part of the data, such as the large claims
TAIL = 20  # the rows after a gap, whose spacing shows how heavy the tail is
TARGET_GAP, WEIGHT_GAP = 2.5, 10.0  # at least, in times the next row's size
SURPRISE = 5.0  # a tail like the rest has such a gap with a chance of about exp(-5), or less
HARMFUL_TARGET = 0.1  # of the other rows' sum of squares
HARMFUL_WEIGHT = 0.05  # of the other rows' weight


@dataclass(frozen=True)
class Caps:
    ends: tuple[tuple[float, float], ...] = ()  # by output, if any needs them
    heaviest: float = np.inf

    def with_targets(self, data: Dataset) -> Dataset:
        if not self.ends:
            return data
        lows, highs = np.array(self.ends).T
        task, y = data.task.capped(lows, highs, data.truth)
        return replace(data, task=task, y=y)

    def applied(self, data: Dataset) -> Dataset:
        return self.with_targets(data).with_row_weight(self.weights(data.row_weight))

    def weights(self, weight: Array) -> Array:
        return weight if self.heaviest == np.inf else np.minimum(weight, self.heaviest)


def _beyond_a_gap(sizes: Array, most: int, least_gap: float) -> Array:
    """A mask of the few largest, if a gap parts them from the rest that no long tail explains."""
    most = min(most, len(sizes) // ROWS_AN_OUTLIER)
    top = np.sort(sizes)[::-1][: most + TAIL + 1]
    for count in range(most, 0, -1):
        last, tail = top[count - 1], top[count : count + min(TAIL, len(sizes) // 4) + 1]
        if tail[-1] > 0 and last / least_gap > tail[0]:
            heaviness = np.mean(np.log(tail[:-1]) - np.log(tail[-1]))  # Hill's estimate
            if np.log(last) - np.log(tail[0]) > SURPRISE * heaviness:
                return sizes >= last
    return np.zeros(len(sizes), bool)


def _heaviest_allowed(weight: Array) -> float:
    # Three or more heavy rows are taken to be meant, as where a rare class is weighted up.
    heavy = _beyond_a_gap(weight, FEWEST_IN_A_LEAF - 1, WEIGHT_GAP)
    shares = weight / weight.max()
    harmful = heavy.any() and shares[~heavy].sum() * HARMFUL_WEIGHT < 1
    return float(weight[~heavy].max()) if harmful else np.inf


def _without_groups(data: Dataset, rows: Array, far: Array) -> Array:
    """Far rows that a few questions set apart are a finding, and no accident."""
    if far.sum() < FEWEST_IN_A_LEAF:
        return far
    marked = replace(data.take(rows), y=far.astype(float), weight=np.ones(len(rows)))
    plan = make_plan(Options(max_depth=2, search="fair"), marked)
    tree = (
        ExactBackend(marked, plan, [], Workers()).grow_on(marked.weight > 0, Workers().alone()).tree
    )
    leaves = descend(tree, marked.matrix)
    share, n_far = tree.observed[leaves, 0], np.bincount(leaves, far)[leaves]
    accidents: Array = far & ((share < 0.5) | (n_far < FEWEST_IN_A_LEAF))
    return accidents


def _ends(data: Dataset, rows: Array, weight: Array) -> tuple[float, float]:
    """Of a table with one output."""
    y = data.y[rows]
    sizes = np.sqrt(weight / weight.max()) * data.task.distances(y)
    far = _without_groups(data, rows, _beyond_a_gap(sizes, MOST_OUTLIERS, TARGET_GAP))
    if (sizes[far] ** 2).sum() <= HARMFUL_TARGET * (sizes[~far] ** 2).sum():
        return -np.inf, np.inf
    return float(y[~far].min()), float(y[~far].max())


def find_caps(data: Dataset) -> Caps:
    """The limits at which outliers count as the most extreme of the other rows."""
    rows = data.rows_of(data.weight > 0)
    caps = Caps(heaviest=_heaviest_allowed(data.row_weight[rows]))
    weight, outputs = caps.weights(data.row_weight[rows]), data.task.columns_of(data.y)
    ends = tuple(_ends(replace(data, task=task, y=y), rows, weight) for task, y in outputs)
    return replace(caps, ends=ends) if np.isfinite(ends).any() else caps


def _named(data: Dataset, outliers: Array) -> str:
    sources = np.unique(data.sources_of(outliers & (data.weight > 0))).tolist()
    return ", ".join(map(data.name_source, sources))


def cap_warnings(data: Dataset, caps: Caps) -> list[str]:
    """They name rows and never values, since they are saved with the model."""
    findings = [
        (_named(data, (y < low) | (y > high)), f"The target {task.target.name!r}", "most extreme")
        for (task, y), (low, high) in zip(data.task.columns_of(data.y), caps.ends, strict=False)
    ]
    findings.append((_named(data, data.row_weight > caps.heaviest), "The weight", "heaviest"))
    return [
        f"{what} is far beyond all others in {rows}. So that no single row decides the tree, it "
        f"counts as the {nearest} of the rest. Check it for a slip."
        for rows, what, nearest in findings
        if rows
    ]

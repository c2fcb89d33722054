"""Targets and weights so far beyond the rest that one row would decide the whole tree."""

from dataclasses import dataclass, replace

import numpy as np

from prunus.arrays import Array
from prunus.growing.grower import Grower
from prunus.growing.plan import FEWEST_IN_A_LEAF
from prunus.options import Options
from prunus.routing import descend
from prunus.selection.planning import make_plan
from prunus.table.dataset import Dataset
from prunus.workers import Workers

MOST_OUTLIERS, ROWS_AN_OUTLIER = 20, 20
TAIL = 20  # the rows after a gap, whose spacing shows how heavy the tail is
LEAST_GAP = 2.5  # times the next row's size
SURPRISE = 5.0  # a tail like the rest has such a gap with a chance of about exp(-5), or less
HARMFUL = 0.1  # of the other rows' sum of squares
_MOST_NAMED = 5


@dataclass(frozen=True)
class Caps:
    low: float = -np.inf
    high: float = np.inf
    heaviest: float = np.inf

    def targets(self, y: Array) -> Array:
        return y if (self.low, self.high) == (-np.inf, np.inf) else np.clip(y, self.low, self.high)

    def weights(self, weight: Array) -> Array:
        return weight if self.heaviest == np.inf else np.minimum(weight, self.heaviest)


def _beyond_a_gap(sizes: Array) -> Array:
    """A mask of the few largest, if a gap parts them from the rest and they could do harm."""
    most = min(MOST_OUTLIERS, len(sizes) // ROWS_AN_OUTLIER)
    top = np.sort(sizes)[::-1][: most + TAIL + 1]
    for count in range(most, 0, -1):
        last, tail = top[count - 1], top[count : count + min(TAIL, len(sizes) // 4) + 1]
        if tail[-1] > 0 and last > LEAST_GAP * tail[0]:
            heaviness = np.log(tail[:-1] / tail[-1]).mean()  # Hill's estimate
            surprising = np.log(last) - np.log(tail[0]) > SURPRISE * heaviness
            if surprising and HARMFUL * ((sizes[sizes < last] / last) ** 2).sum() < count:
                return sizes >= last
    return np.zeros(len(sizes), bool)


def _without_groups(data: Dataset, rows: Array, far: Array) -> Array:
    """Far rows that a few questions set apart are a finding, and no accident."""
    if far.sum() < FEWEST_IN_A_LEAF:
        return far
    marked = replace(data.take(rows), y=far.astype(float), weight=np.ones(len(rows)))
    plan = make_plan(Options(max_depth=2, search="fair"), marked)
    tree = Grower(marked, plan, Workers(), reused=False).grow(far | ~far, Workers().alone()).tree
    leaves = descend(tree, marked.matrix)
    share, n_far = tree.observed[leaves, 0], np.bincount(leaves, far)[leaves]
    accidents: Array = far & ((share < 0.5) | (n_far < FEWEST_IN_A_LEAF))
    return accidents


def find_caps(data: Dataset) -> Caps:
    """The limits at which outliers count as the most extreme of the other rows."""
    rows, caps = data.rows_of(data.weight > 0), Caps()
    weight = data.weight[rows]
    if weight.min() < weight.max() and (heavy := _beyond_a_gap(weight)).any():
        caps = Caps(heaviest=float(weight[~heavy].max()))
    if data.n_classes:
        return caps
    y, weight = data.y[rows], caps.weights(weight)
    sizes = np.sqrt(weight / weight.max()) * np.abs(y - np.median(y))
    if not (far := _without_groups(data, rows, _beyond_a_gap(sizes))).any():
        return caps
    low, high = float(y[~far].min()), float(y[~far].max())
    return replace(caps, low=low, high=high)


def _named(data: Dataset, outliers: Array) -> str:
    sources = np.unique(data.sources_of(outliers & (data.weight > 0))).tolist()
    more = f" and {len(sources) - _MOST_NAMED} more" * (len(sources) > _MOST_NAMED)
    return ", ".join(map(data.name_source, sources[:_MOST_NAMED])) + more


def cap_warnings(data: Dataset, caps: Caps) -> list[str]:
    """They name rows and never values, since they are saved with the model."""
    far, heavy = caps.targets(data.y) != data.y, data.weight > caps.heaviest
    findings = [
        (_named(data, far), f"The target {data.target.name!r}", "most extreme"),
        (_named(data, heavy), "The weight", "heaviest"),
    ]
    return [
        f"{what} is far beyond all others in {rows}. So that no single row decides the tree, it "
        f"counts as the {nearest} of the rest. Check it for a slip."
        for rows, what, nearest in findings
        if rows
    ]

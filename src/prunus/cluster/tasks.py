"""What workers run for each level. Every task is a pure function, so Dask can run it again."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from prunus.arrays import Array
from prunus.cluster.binning import Binning, Block
from prunus.growing.plan import Plan
from prunus.growing.sorted_columns import is_unordered
from prunus.kernels.criteria import is_heavier
from prunus.kernels.histograms import TOTAL, add_rows, group_rows, search_histogram
from prunus.kernels.records import COLUMN, HEAVIER, LEFT, NODE, SUMS, WEIGHT, Bins
from prunus.model.tree import Shape, Tree
from prunus.routing import descend
from prunus.selection.trials import all_loss_sums, target_moments

MAIN = -1  # the "fold" of the tree that trains on every row
_ROWS_AT_ONCE = 16_384


@dataclass(frozen=True, eq=False)
class Setting:
    binning: Binning
    plan: Plan

    @property
    def by_class(self) -> bool:
        return self.plan.n_classes > 2

    @property
    def histogram_shape(self) -> tuple[int, int]:
        return int(self.binning.starts[-1]), SUMS + (self.plan.n_classes if self.by_class else 1)


def _leaves(block: Block, binning: Binning, shapes: list[Shape]) -> Array:
    """Each row's leaf in each tree."""
    leaves = np.empty((len(shapes), len(block.y)), np.int32)
    for start in range(0, len(block.y), _ROWS_AT_ONCE):
        matrix = binning.decode(block.codes[start : start + _ROWS_AT_ONCE])
        for shape, found in zip(shapes, leaves, strict=True):
            found[start : start + len(matrix)] = descend(shape, matrix)
    return leaves


def gather_rows(
    block: Block, setting: Setting, frontier: list[tuple[int, Shape, Array]]
) -> tuple[Array, Array]:
    """The training rows of every open node of every tree, node after node, and where each starts.

    `frontier` has each tree's fold, its shape so far, and its open nodes.
    """
    orders, counts = [], []
    all_leaves = _leaves(block, setting.binning, [shape for _, shape, _ in frontier])
    for (fold, shape, opened), leaves in zip(frontier, all_leaves, strict=True):
        slot_of = np.full(len(shape), -1, np.int32)
        slot_of[opened] = np.arange(len(opened))
        slots = slot_of[leaves]
        if fold != MAIN:
            slots[block.fold == fold] = -1
        counts.append(np.bincount(slots + 1, minlength=len(opened) + 1)[1:])
        orders.append(np.empty(counts[-1].sum(), np.int32))
        group_rows(slots, np.cumsum(counts[-1]) - counts[-1], orders[-1])
    return np.concatenate(orders), np.cumsum(np.concatenate([[0], *counts]))


def histograms(setting: Setting, first: int, centres: Array, *blocks_then_rows: Any) -> Array:
    """A batch of open nodes' histograms, over one thread's blocks and their `gather_rows`."""
    half, last = len(blocks_then_rows) // 2, first + len(centres)
    pairs = list(zip(blocks_then_rows[:half], blocks_then_rows[half:], strict=True))
    dtype = np.dtype(np.float64)
    if setting.plan.n_classes and not any(block.weight.size for block, _ in pairs):
        n_rows = sum(np.diff(ends[first : last + 1]) for _, (_, ends) in pairs)
        dtype = np.min_scalar_type(np.max(n_rows))  # plain counts travel as small integers
    batch = np.empty((len(centres), *setting.histogram_shape), dtype)
    histogram, starts = np.empty(setting.histogram_shape), setting.binning.starts
    for slot, centre in enumerate(centres, first):
        histogram.fill(0.0)
        for block, (order, ends) in pairs:
            for start in range(ends[slot], ends[slot + 1], _ROWS_AT_ONCE):
                rows = order[start : min(start + _ROWS_AT_ONCE, ends[slot + 1])]
                codes, y = block.codes.take(rows, axis=0), block.y.take(rows)
                add_rows(codes, y, block.weights(rows), starts, centre, setting.by_class, histogram)
        batch[slot - first] = histogram
    return batch


def add(first: Array, *others: Array) -> Array:
    return reduce(lambda total, other: np.add(total, other, out=total), others, first.astype(float))


def add_each(*lists: list[Array]) -> list[Array]:
    return [add(*arrays) for arrays in zip(*lists, strict=True)]


@dataclass(frozen=True, eq=False)
class Findings:
    """What is known of some nodes, a row each."""

    nodes: Array  # NODE records
    observed: Array
    gain: Array
    flanks: Array  # the values on either side of the threshold
    child_means: Array
    levels: Array  # of arrays: those that go to the lighter child

    @classmethod
    def blank(cls, size: int, n_classes: int) -> "Findings":
        nodes, levels = np.zeros(size, NODE), np.empty(size, object)
        nodes["column"] = -1
        levels.fill(np.empty(0, np.int64))
        pairs = np.zeros((size, 2)), np.zeros((size, 2))
        return cls(nodes, np.zeros((size, max(n_classes, 1))), np.zeros(size), *pairs, levels)

    def parts(self) -> Iterator[Array]:
        return iter(vars(self).values())


def _record_split(
    found: Findings,
    slot: int,
    search: Any,
    histogram: Array,
    bins: Bins,
    binning: Binning,
    as_set: bool,
) -> None:
    node, index = found.nodes[slot], search["column"]
    tallies = histogram[binning.starts[index] : binning.starts[index + 1]]
    present = np.flatnonzero(tallies[:-1, WEIGHT])
    goes_left = bins.level_left[present] if as_set else present <= search["rank"]
    sides = np.array([tallies[present[goes_left]].sum(0), tallies[present[~goes_left]].sum(0)])
    sides[0 if search["blanks"] == LEFT else 1] += tallies[-1]

    node["column"], node["heavier_left"] = index, is_heavier(*sides[:, WEIGHT])
    node["blank_left"] = (
        node["heavier_left"] if search["blanks"] == HEAVIER else search["blanks"] == LEFT
    )
    found.gain[slot] = max(search["gain"], 0.0)
    found.child_means[slot] = search["centre"] + sides[:, SUMS] / sides[:, WEIGHT]
    if as_set:
        found.levels[slot] = present[goes_left != node["heavier_left"]]
        node["n_levels"] = len(found.levels[slot])
    else:
        following = np.append(present[~goes_left], -1)[0]  # the bin of blanks, if no other
        found.flanks[slot] = binning.highs[index][search["rank"]], binning.lows[index][following]


def find_splits(setting: Setting, searches: Array, depth: int, *parts: Array) -> Findings:
    """Add up the parts of a batch, and search it. `searches` has each node's limits and centre."""
    binning, n_classes = setting.binning, setting.plan.n_classes
    columns = np.zeros(len(binning.highs), COLUMN)
    columns["categorical"] = is_unordered(binning.schema, np.arange(len(columns)))
    bins = Bins.allocate(max(map(len, binning.highs)), n_classes * setting.by_class, np.empty(0))
    slots, found = np.empty(n_classes, np.uint32), Findings.blank(len(searches), n_classes)
    totals, searches = add(*(part[:, TOTAL] for part in parts)), searches.copy()
    found.nodes["depth"] = depth
    for slot in range(len(searches)):
        one, histogram = slice(slot, slot + 1), add(*(part[slot] for part in parts))
        if search_histogram(
            searches[one], found.nodes[one], histogram, binning.starts, columns, bins, slots
        ):
            as_set = columns["categorical"][searches["column"][slot]]
            _record_split(found, slot, searches[slot], histogram, bins, binning, as_set)
    means = totals[:, SUMS:] / totals[:, WEIGHT, None]
    found.observed[:] = np.hstack([1 - means, means]) if n_classes == 2 else means
    found.observed[:] += searches["centre"][:, None] + (n_classes == 1)
    return found


def score_trees(
    block: Block, setting: Setting, trees: dict[int, Tree], centre: float
) -> list[Array]:
    """For each tree, its loss sums and the moments of the rows: held-out ones, or all for MAIN."""
    results = []
    all_leaves = _leaves(block, setting.binning, list(trees.values()))
    for (fold, tree), leaves in zip(trees.items(), all_leaves, strict=True):
        rows = np.arange(len(leaves)) if fold == MAIN else np.flatnonzero(block.fold == fold)
        y, weight = block.y[rows], block.weights(rows)
        results.append(all_loss_sums(tree, setting.plan, leaves[rows].astype(np.int64), y, weight))
        results.append(target_moments(y, weight, centre))
    return results


def count_folds(block: Block, n_folds: int) -> Array:
    """The rows and the weight of each fold."""
    weights = block.weight if block.weight.size else None
    return np.array(
        [np.bincount(block.fold, amounts, n_folds) for amounts in (None, weights)], float
    )

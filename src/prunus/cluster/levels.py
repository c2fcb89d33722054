"""What workers run for each level. Every task is a pure function, so Dask can run it again."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from prunus.arrays import Array
from prunus.cluster.binning import Binning
from prunus.cluster.blocks import MAIN, Block
from prunus.growing.plan import Plan
from prunus.kernels.histogram_search import Findings, search_histograms
from prunus.kernels.histograms import Histograms, add_rows, split_rows
from prunus.kernels.records import COLUMN, Bins

CACHED_BYTES = 2**20  # of histograms: so many stay in the processor's cache between steps


def count_planes(n_classes: int, weighted: bool) -> tuple[int, int]:
    """How many planes of counts, and of sums, a histogram has."""
    if n_classes and not weighted:
        return n_classes, 0
    return 1, n_classes or 1 + weighted


@dataclass(frozen=True, eq=False)
class Setting:
    binning: Binning
    plan: Plan
    weighted: bool
    column_order: Array
    keyed: bool  # a row's key decides its fold, and not its position

    @property
    def planes(self) -> tuple[int, int]:
        return count_planes(self.plan.n_classes, self.weighted)

    @property
    def histogram_bytes(self) -> int:
        n_counts, n_sums = self.planes
        return self.binning.n_cells * (4 * n_counts + 8 * n_sums)

    def histograms(self, n_nodes: int, count_type: Any) -> Histograms:
        counts, sums = ((n_nodes, planes, self.binning.n_cells) for planes in self.planes)
        return Histograms(np.zeros(counts, count_type), np.zeros(sums), np.zeros(n_nodes))

    def findings(self, n_nodes: int) -> Findings:
        return Findings.blank(n_nodes, self.plan.n_classes, self.binning.most_bins)

    def few_at_a_time(self, n_nodes: int) -> list[slice]:
        step = max(CACHED_BYTES // self.histogram_bytes, 1)
        return [slice(start, min(start + step, n_nodes)) for start in range(0, n_nodes, step)]


class OpenRows(NamedTuple):
    """A block's training rows in every open node of every tree, node after node."""

    order: Array
    ends: Array  # node i has order[ends[i] : ends[i + 1]]


class Routes(NamedTuple):
    """The splits of one level. The children of each are the next two open nodes."""

    parents: Array  # their places among the open nodes
    columns: Array
    sides: Array


def root_rows(block: Block, folds: list[int], keyed: bool) -> OpenRows:
    rows = np.arange(len(block.y), dtype=np.uint32)
    orders = [rows if fold == MAIN else rows[block.fold(keyed) != fold] for fold in folds]
    return OpenRows(np.concatenate(orders), np.cumsum([0, *map(len, orders)]))


def child_rows(block: Block, rows: OpenRows, routes: Routes) -> OpenRows:
    sizes = np.diff(rows.ends)[routes.parents]
    order, ends = np.empty(sizes.sum(), np.uint32), np.empty(2 * len(sizes) + 1, np.int64)
    split_rows(block.codes, *rows, *routes, np.empty(sizes.max(), np.uint32), order, ends)
    return OpenRows(order, ends)


def sum_rows(
    setting: Setting, first: int, centres: Array, blocks: list[Block], all_rows: list[OpenRows]
) -> Histograms:
    """The histograms of a batch of open nodes, from `first` on, over one worker's blocks."""
    all_ends = [rows.ends[first : first + len(centres) + 1] for rows in all_rows]
    most_rows = np.diff(all_ends).sum(axis=0).max()
    batch = setting.histograms(len(centres), np.uint16 if most_rows < 2**16 else np.uint32)
    for nodes in setting.few_at_a_time(len(centres)):
        for block, rows, ends in zip(blocks, all_rows, all_ends, strict=True):
            add_rows(
                block.codes,
                block.y,
                block.weight,
                rows.order,
                ends[nodes.start : nodes.stop + 1],
                setting.binning.starts,
                centres[:0] if setting.plan.n_classes else centres[nodes],
                *(part[nodes] for part in batch),
            )
    return _narrowed(batch)


def _narrowed(batch: Histograms) -> Histograms:
    """Most nodes are small, and their counts can travel as single bytes."""
    narrowest = np.min_scalar_type(batch.counts.max())
    return batch._replace(counts=batch.counts.astype(narrowest, copy=False))


def _add(parts: tuple[Histograms, ...], nodes: slice, room: Histograms) -> Histograms:
    total = Histograms(*(plane[: nodes.stop - nodes.start] for plane in room))
    for so_far, first, *others in zip(total, *parts, strict=True):
        so_far[:] = first[nodes]
        for other in others:
            so_far += other[nodes]
    return total


def add_histograms(setting: Setting, *parts: Histograms) -> Histograms:
    n_nodes = len(parts[0].squares)
    return _narrowed(_add(parts, slice(0, n_nodes), setting.histograms(n_nodes, np.uint32)))


def find_splits(setting: Setting, searches: Array, depth: int, *parts: Histograms) -> Findings:
    """Add up the parts of a batch, and search it. `searches` has each node's limits and centre."""
    binning, searches = setting.binning, searches.copy()
    columns = np.zeros(len(binning.highs), COLUMN)
    columns["categorical"] = binning.unordered
    columns = setting.plan.marked(columns, np.arange(len(columns)))
    slots = np.empty(setting.plan.n_classes, np.uint32)
    bins = Bins.allocate(binning.most_bins, searches["n_classes"][0], np.empty(0))
    found = setting.findings(len(searches))
    found.nodes["depth"], found.nodes["value"] = depth, searches["centre"]
    steps = setting.few_at_a_time(len(searches))
    room = setting.histograms(steps[0].stop, np.uint32)  # fresh memory would cost more than adding
    for nodes in steps:
        total = _add(parts, nodes, room)
        search_histograms(
            searches,
            *total,
            binning.starts,
            columns,
            setting.column_order,
            slots,
            bins,
            found,
            nodes.start,
        )
    return found

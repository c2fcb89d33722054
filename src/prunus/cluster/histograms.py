"""What workers run at each depth of the trees.

Every task is a pure function, so Dask can run it again.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from prunus.cluster.binning import Binning
from prunus.cluster.blocks import Block
from prunus.cluster.tallies import histogram_planes
from prunus.common.arrays import Array
from prunus.diagnostics.refitting import OUTER_FOLDS
from prunus.kernels.histogram.node_search import SearchedNodes, search_histograms
from prunus.kernels.histogram.passes import Histograms, add_rows, split_rows
from prunus.kernels.records import COLUMN, Bins
from prunus.tasks.plan import Plan

SET_ASIDE, HELD_OUT = 254, 255  # the "folds" of outliers, and of the rows that score a whole fit
CACHED_BYTES = 2**20  # of histograms: so many stay in the processor's cache between steps


@dataclass(frozen=True, eq=False)
class Context:
    """What every task of a fit needs to know."""

    binning: Binning
    plan: Plan
    factors: Array | None  # as in `Encoding`
    column_order: Array
    n_folds: int
    keyed: bool  # a row's key decides its fold, and not its position
    has_outliers: bool
    holds_out: bool = False  # some lots train no tree, so that they can score the whole fit

    def lots(self, block: Block) -> Array:
        return block.lots[:, int(self.keyed)]

    def folds(self, block: Block) -> Array:
        """Return each row's fold, or why it is in none."""
        rounds, folds = np.divmod(self.lots(block), self.n_folds)
        folds = np.where(rounds % OUTER_FOLDS, folds, HELD_OUT) if self.holds_out else folds
        return folds if block.given_weight is None else np.where(block.weight, folds, SET_ASIDE)

    def trains(self, block: Block) -> Array:
        """Mark the rows of the main tree."""
        return self.folds(block) < SET_ASIDE

    @property
    def is_centred(self) -> bool:
        """Whether sums are taken from a node's mean, so that a large offset costs no precision."""
        return self.plan.task.loss.link != "logit"

    @property
    def planes(self) -> tuple[int, int]:
        is_weighted = self.factors is not None or self.has_outliers
        return histogram_planes(self.plan.task.target, is_weighted)

    @property
    def histogram_bytes(self) -> int:
        n_counts, n_sums = self.planes
        return self.binning.n_cells * (4 * n_counts + 8 * n_sums)

    def histograms(self, n_nodes: int, count_type: Any) -> Histograms:
        counts, sums = ((n_nodes, planes, self.binning.n_cells) for planes in self.planes)
        return Histograms(np.zeros(counts, count_type), np.zeros(sums), np.zeros(n_nodes))

    def blank_nodes(self, n_nodes: int) -> SearchedNodes:
        return SearchedNodes.blank(n_nodes, self.plan.class_slots, self.binning.most_bins)

    def few_at_a_time(self, n_nodes: int) -> list[slice]:
        step = max(CACHED_BYTES // self.histogram_bytes, 1)
        return [slice(start, min(start + step, n_nodes)) for start in range(0, n_nodes, step)]


class OpenRows(NamedTuple):
    """A block's training rows in every open node of every tree, node after node."""

    order: Array
    ends: Array  # node i has order[ends[i] : ends[i + 1]]


class Routes(NamedTuple):
    """The splits at one depth. The children of each are the next two open nodes."""

    parents: Array  # their places among the open nodes
    columns: Array
    sides: Array


def root_rows(block: Block, context: Context, trees: list[int]) -> OpenRows:
    """Return a block's rows at the root of each tree. `trees` has the fold that each leaves out."""
    rows, folds = np.arange(len(block.y), dtype=np.uint32), context.folds(block)
    orders = [rows[(folds < SET_ASIDE) & (folds != tree)] for tree in trees]
    return OpenRows(np.concatenate(orders), np.cumsum([0, *map(len, orders)]))


def child_rows(block: Block, rows: OpenRows, routes: Routes) -> OpenRows:
    sizes = np.diff(rows.ends)[routes.parents]
    order, ends = np.empty(sizes.sum(), np.uint32), np.empty(2 * len(sizes) + 1, np.int64)
    split_rows(block.codes, *rows, *routes, np.empty(sizes.max(), np.uint32), order, ends)
    return OpenRows(order, ends)


def sum_rows(
    context: Context, first: int, centres: Array, blocks: list[Block], all_rows: list[OpenRows]
) -> Histograms:
    """Sum one worker's blocks into the histograms of a batch of open nodes, from `first` on."""
    all_ends = [rows.ends[first : first + len(centres) + 1] for rows in all_rows]
    most_rows = np.diff(all_ends).sum(axis=0).max()
    batch = context.histograms(len(centres), np.uint16 if most_rows < 2**16 else np.uint32)
    for nodes in context.few_at_a_time(len(centres)):
        for block, rows, ends in zip(blocks, all_rows, all_ends, strict=True):
            add_rows(
                block.codes,
                block.y,
                block.weight,
                rows.order,
                ends[nodes.start : nodes.stop + 1],
                context.binning.starts,
                centres[nodes] if context.is_centred else centres[:0],
                *(part[nodes] for part in batch),
            )
    return _narrowed(batch)


def _narrowed(batch: Histograms) -> Histograms:
    """Put the counts in the narrowest type: most nodes are small, so theirs travel as bytes."""
    narrowest = np.min_scalar_type(batch.counts.max())
    return batch._replace(counts=batch.counts.astype(narrowest, copy=False))


def _add(parts: tuple[Histograms, ...], nodes: slice, room: Histograms) -> Histograms:
    total = Histograms(*(plane[: nodes.stop - nodes.start] for plane in room))
    for so_far, first, *others in zip(total, *parts, strict=True):
        so_far[:] = first[nodes]
        for other in others:
            so_far += other[nodes]
    return total


def add_histograms(context: Context, *parts: Histograms) -> Histograms:
    n_nodes = len(parts[0].squares)
    return _narrowed(_add(parts, slice(0, n_nodes), context.histograms(n_nodes, np.uint32)))


def find_splits(
    context: Context, splitters: Array, depth: int, *parts: Histograms
) -> SearchedNodes:
    """Add up the parts of a batch, and search it. `splitters` has each node's limits and centre."""
    binning, splitters = context.binning, splitters.copy()
    columns = np.zeros(len(binning.highs), COLUMN)
    columns["categorical"] = binning.unordered
    columns = context.plan.marked(columns, np.arange(len(columns)))
    slots = np.empty(len(context.plan.task.target.classes), np.uint32)
    bins = Bins.allocate(binning.most_bins, splitters["class_slots"][0], np.empty(0))
    found = context.blank_nodes(len(splitters))
    found.nodes["depth"], found.nodes["value"] = depth, splitters["centre"]
    steps = context.few_at_a_time(len(splitters))
    room = context.histograms(steps[0].stop, np.uint32)  # fresh memory would cost more than adding
    for nodes in steps:
        total = _add(parts, nodes, room)
        search_histograms(
            splitters,
            *total,
            binning.starts,
            columns,
            context.column_order,
            slots,
            bins,
            found,
            nodes.start,
        )
    return found

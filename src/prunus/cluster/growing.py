"""Growing the main tree and the fold trees together, one pass over the rows for each depth."""

import math
from collections import deque
from functools import partial
from typing import Any

import numpy as np

from prunus.cluster import histograms
from prunus.cluster.blocks import MAIN
from prunus.cluster.connection import FAN_IN, reduce_in_order
from prunus.cluster.histograms import Context, Routes
from prunus.cluster.store import BlockStore
from prunus.cluster.tallies import from_tallies
from prunus.common.arrays import Array
from prunus.common.workers import progress
from prunus.growing.assemble import link, shape_from, shrinkage_weights
from prunus.kernels.histogram.node_search import SearchedNodes
from prunus.model.tree import Tree
from prunus.pruning.best_first import best_first_order

BATCH_BYTES = 64 * 2**20  # of histograms, in one task, at most: most counts are narrower
BATCHES_A_THREAD = 3  # under way at once, so that some are summed while others travel


class GrowingTree:
    """A tree that grows a depth at a time, on the client.

    Only the splits that best-first growth would make stay, so the leaves stay bounded.
    A split that loses its place never regains it, so the tree ends as the best-first tree.
    """

    def __init__(self, fold: int, splitter: Array, centre: float, context: Context) -> None:
        self.fold, self.splitter, self.context = fold, splitter, context
        self.known = context.blank_nodes(1)
        self.opened = np.array([0])
        self.centres = np.array([centre])  # of the open nodes: their means, as far as known

    def splitters(self) -> Array:
        splitters = np.repeat(self.splitter, len(self.opened))
        splitters["centre"] = self.centres if self.context.is_centred else 0.0
        return splitters

    def advance(self, found: SearchedNodes) -> Array:
        """Take the open nodes' best splits, open their children, and return those still split."""
        # Nodes are moved once, at the end. Until then they are rows of this pile.
        pile = SearchedNodes.joined([self.known, found, self.context.blank_nodes(1)])
        n_known, blank = len(self.known.nodes), len(pile.nodes) - 1
        rows = np.arange(n_known)
        rows[self.opened] = np.arange(n_known, blank)
        rows = np.insert(rows, np.repeat(self.opened[found.nodes["column"] >= 0] + 1, 2), blank)

        right = link(pile.nodes["column"][rows].astype(np.int64))
        splits = np.flatnonzero(right >= 0)
        most_leaves = self.context.plan.options.max_leaf_nodes
        if most_leaves and len(splits) >= most_leaves:
            gains = pile.nodes["gain"][rows] / pile.nodes["risk"][rows[0]]
            splits = best_first_order(right, gains, most_leaves - 1)
        stays = np.zeros(len(pile.nodes), bool)
        stays[rows[splits]] = True
        pile.nodes["column"][~stays] = -1

        rows = rows[np.sort(np.concatenate([[0], splits + 1, right[splits]]))]
        parents = np.flatnonzero(stays[n_known:blank])
        self.known, self.opened = pile.take(rows), np.flatnonzero(rows == blank)
        self.centres = found.child_means[parents].ravel()
        return parents

    def finished(self) -> Tree:
        nodes, plan, binning = self.known.nodes, self.context.plan, self.context.binning
        splits = nodes[nodes["column"] >= 0]
        flanks = binning.flanks(splits["low_row"], splits["high_row"])
        sides, levels = self.known.sides, [np.empty(0, np.int64)]
        for index in np.flatnonzero((nodes["column"] >= 0) & binning.unordered[nodes["column"]]):
            node = nodes[index]
            n_levels = len(binning.schema.columns[node["column"]].levels)
            goes_left = np.unpackbits(sides[index], count=n_levels + 1, bitorder="little")
            levels.append(np.flatnonzero(goes_left[1:] != node["others_left"]))
            node["n_levels"] = len(levels[-1])

        means = nodes["value"][:, None] + self.known.totals / nodes["weight"][:, None]
        impurity = nodes["risk"] / nodes["weight"] / plan.impurity_unit
        statistics = from_tallies(plan.task.target, means, impurity)
        shape = shape_from(
            nodes, np.concatenate(levels), binning.schema, *flanks, plan, self.fold == MAIN
        )
        return shape.with_figures(
            n_rows=nodes["n_rows"].astype(np.int64),
            weight=nodes["weight"].copy(),
            **statistics,
            impurity=impurity,
            value=statistics["observed"],
            trust=shrinkage_weights(nodes, shape.right, plan),
        )


def _search_depth(
    store: BlockStore,
    context: Context,
    shared: Any,
    rows: dict[str, Any],
    splitters: Array,
    depth: int,
) -> SearchedNodes:
    workers, in_flight = list(store.held), BATCHES_A_THREAD * store.most_threads
    most = max(BATCH_BYTES // context.histogram_bytes, 1)
    size = min(most, math.ceil(len(splitters) / store.most_threads))
    add = partial(store.submit, histograms.add_histograms, shared)
    running, found = deque[Any](), []
    for number, first in enumerate(range(0, len(splitters), size)):
        batch = splitters[first : first + size]
        centres = batch["centre"].copy()
        parts = [
            store.submit_at(
                worker, histograms.sum_rows, shared, first, centres, blocks, rows[worker]
            )
            for worker, blocks in store.held.items()
        ]
        parts = reduce_in_order(add, parts, FAN_IN)
        searcher = workers[number % len(workers)]
        running.append(
            store.submit_at(searcher, histograms.find_splits, shared, batch, depth, *parts)
        )
        del parts
        if len(running) == in_flight:
            found.append(running.popleft().result())
    return SearchedNodes.joined(found + [future.result() for future in running])


def _advance(trees: list[GrowingTree], found: SearchedNodes) -> Routes:
    """Hand each tree its nodes, and collect the splits that stay."""
    first, staying = 0, []
    for tree in trees:
        if n_open := len(tree.opened):
            staying.append(first + tree.advance(found.take(first + np.arange(n_open))))
            first += n_open
    parents = np.concatenate(staying)
    return Routes(parents, found.nodes["column"][parents], found.sides[parents])


def grow_together(store: BlockStore, context: Context, trees: list[GrowingTree]) -> None:
    shared = store.share(context)
    rows = store.on_each(histograms.root_rows, shared, [tree.fold for tree in trees])
    n_depths = int(trees[0].splitter["max_depth"][0]) + 1
    with progress.get()("Growing, a depth at a time", n_depths) as advance:
        for depth in range(n_depths):
            splitters = np.concatenate([tree.splitters() for tree in trees])
            routes = _advance(trees, _search_depth(store, context, shared, rows, splitters, depth))
            advance(1)
            if not routes.parents.size:
                break
            sent = store.share(routes)
            rows = {
                worker: [
                    store.submit_at(worker, histograms.child_rows, block, held, sent)
                    for block, held in zip(blocks, rows[worker], strict=True)
                ]
                for worker, blocks in store.held.items()
            }

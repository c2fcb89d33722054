"""Growing the main tree and the fold trees together, one pass over the rows for each level."""

import math
from collections import deque
from functools import partial
from typing import Any

import numpy as np

from prunus.arrays import Array
from prunus.cluster import levels
from prunus.cluster.connection import FAN_IN, reduce_in_order
from prunus.cluster.levels import Routes, Setting
from prunus.cluster.sapling import Sapling
from prunus.cluster.store import Store
from prunus.kernels.histogram_search import Findings
from prunus.workers import progress

BATCH_BYTES = 64 * 2**20  # of histograms, in one task, at most: most counts are narrower
BATCHES_A_THREAD = 3  # under way at once, so that some are summed while others travel


def _search_level(
    store: Store, setting: Setting, shared: Any, rows: dict[str, Any], searches: Array, depth: int
) -> Findings:
    workers, in_flight = list(store.held), BATCHES_A_THREAD * store.most_threads
    most = max(BATCH_BYTES // setting.histogram_bytes, 1)
    size = min(most, math.ceil(len(searches) / store.most_threads))
    running, found = deque[Any](), []
    for number, first in enumerate(range(0, len(searches), size)):
        batch = searches[first : first + size]
        centres = batch["centre"].copy()
        parts = [
            store.submit_at(worker, levels.sum_rows, shared, first, centres, blocks, rows[worker])
            for worker, blocks in store.held.items()
        ]
        parts = reduce_in_order(partial(store.submit, levels.add_histograms, shared), parts, FAN_IN)
        searcher = workers[number % len(workers)]
        running.append(store.submit_at(searcher, levels.find_splits, shared, batch, depth, *parts))
        del parts
        if len(running) == in_flight:
            found.append(running.popleft().result())
    return Findings.joined(found + [future.result() for future in running])


def _advance(saplings: list[Sapling], found: Findings) -> Routes:
    """Hand each tree its findings, and collect the splits that stay."""
    first, staying = 0, []
    for sapling in saplings:
        if n_open := len(sapling.opened):
            staying.append(first + sapling.advance(found.take(first + np.arange(n_open))))
            first += n_open
    parents = np.concatenate(staying)
    return Routes(parents, found.nodes["column"][parents], found.sides[parents])


def grow_together(store: Store, setting: Setting, saplings: list[Sapling]) -> None:
    shared = store.share(setting)
    rows = store.on_each(levels.root_rows, [sapling.fold for sapling in saplings], setting.keyed)
    n_levels = int(saplings[0].limits["max_depth"][0]) + 1
    with progress.get()("Growing, level by level", n_levels) as advance:
        for depth in range(n_levels):
            searches = np.concatenate([sapling.searches() for sapling in saplings])
            routes = _advance(
                saplings, _search_level(store, setting, shared, rows, searches, depth)
            )
            advance(1)
            if not routes.parents.size:
                break
            sent = store.share(routes)
            rows = {
                worker: [
                    store.submit_at(worker, levels.child_rows, block, held, sent)
                    for block, held in zip(blocks, rows[worker], strict=True)
                ]
                for worker, blocks in store.held.items()
            }

"""Growing the main tree and the fold trees together, one pass over the rows for each level."""

import math
from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from prunus.cluster import tasks
from prunus.cluster.connection import FAN_IN, reduce_in_order
from prunus.cluster.sapling import Sapling
from prunus.cluster.tasks import Findings, Setting
from prunus.workers import progress

BATCH_BYTES = 24 * 2**20  # of histograms, in one task
BATCHES_IN_FLIGHT = 4


class Blocks:
    """The binned rows on the workers, and tasks that go to them."""

    def __init__(self, client: Any, setting: Setting) -> None:
        self.setting, self.submit = setting, partial(client.submit, pure=False)
        self.shared_setting = self.share(setting)
        self.shares: list[tuple[str, list[Any]]] = []  # for each thread: its worker and its blocks

    def share(self, value: object) -> Any:
        """Send a value once. Unlike a scattered one, it survives the loss of any worker."""
        return self.submit(_unwrap, _Wrapped(value))

    def submit_at(self, worker: str, task: Callable[..., Any], *arguments: Any) -> Any:
        return self.submit(task, *arguments, workers=[worker], allow_other_workers=True)

    def on_each(self, task: Callable[..., Any], *arguments: Any) -> list[list[Any]]:
        return [
            [self.submit_at(worker, task, block, *arguments) for block in held]
            for worker, held in self.shares
        ]

    def total(self, parts: list[list[Any]], combine: Callable[..., Any] = tasks.add) -> Any:
        return reduce_in_order(self.submit, combine, list(chain(*parts)))[0].result()


class _Wrapped:
    """Keeps Dask from searching a list or dict for tasks."""

    def __init__(self, value: object) -> None:
        self.value = value


def _unwrap(wrapped: _Wrapped) -> object:
    return wrapped.value


def _search_level(blocks: Blocks, saplings: list[Sapling], depth: int) -> Findings:
    setting = blocks.shared_setting
    frontier = blocks.share([sapling.frontier() for sapling in saplings])
    gathered = blocks.on_each(tasks.gather_rows, setting, frontier)
    searches = np.concatenate([sapling.searches() for sapling in saplings])
    size = max(BATCH_BYTES // (8 * math.prod(blocks.setting.histogram_shape)), 1)

    running, found = deque[Any](), []
    for first in range(0, len(searches), size):
        batch = searches[first : first + size]
        parts = [
            blocks.submit_at(
                worker, tasks.histograms, setting, first, batch["centre"].copy(), *held, *rows
            )
            for (worker, held), rows in zip(blocks.shares, gathered, strict=True)
        ]
        parts = reduce_in_order(blocks.submit, tasks.add, parts, most=FAN_IN)
        searcher = blocks.shares[first // size % len(blocks.shares)][0]
        running.append(blocks.submit_at(searcher, tasks.find_splits, setting, batch, depth, *parts))
        del parts
        if len(running) == BATCHES_IN_FLIGHT:
            found.append(running.popleft().result())
    found += [future.result() for future in running]
    return Findings(*map(np.concatenate, zip(*(batch.parts() for batch in found), strict=True)))


def grow_together(blocks: Blocks, saplings: list[Sapling]) -> None:
    deepest = int(saplings[0].limits["max_depth"][0])
    with progress.get()("Growing, level by level", deepest + 1) as advance:
        for depth in range(deepest + 1):
            if not (growing := [sapling for sapling in saplings if sapling.opened.size]):
                break
            found, first = _search_level(blocks, growing, depth), 0
            for sapling in growing:
                mine = slice(first, first + len(sapling.opened))
                first = mine.stop
                sapling.advance(Findings(*(part[mine] for part in found.parts())))
            advance(1)

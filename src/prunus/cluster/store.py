"""The binned rows on the workers, and tasks that go to them."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, groupby
from operator import attrgetter
from typing import Any

import numpy as np

from prunus.cluster.blocks import Encoding, bin_partition, join_blocks
from prunus.cluster.connection import dask, reduce_in_order, wait_visibly
from prunus.common.arrays import Array

BLOCK_BYTES = 32 * 2**20


def _add_each(*lists: list[Array]) -> list[Array]:
    return [np.sum(arrays, axis=0) for arrays in zip(*lists, strict=True)]


class BlockStore:
    def __init__(
        self, client: Any, partitions: list[Any], lengths: Sequence[int], how: Encoding
    ) -> None:
        """Bin the partitions, and join neighbours into blocks where there is most room."""
        self.submit = partial(client.submit, pure=False)
        threads = dict(sorted(client.nthreads().items()))
        self.most_threads: int = max(threads.values())
        firsts, n_threads = np.cumsum([0, *lengths]).tolist(), sum(threads.values())
        n_blocks = math.ceil(firsts[-1] * how.row_bytes / BLOCK_BYTES / n_threads) * n_threads

        shared, spans = dask.delayed(how, traverse=False), list(map(range, firsts, firsts[1:]))
        tasks = [
            dask.delayed(bin_partition)(*columns, rows, shared)
            for columns, rows in zip(partitions, spans, strict=True)
            if rows
        ]
        parts = deque(client.compute(tasks))  # in one call, as each sends the frame's whole graph
        self.held: dict[str, list[Any]] = defaultdict(list)  # by worker, its blocks
        loads = dict.fromkeys(threads, 0.0)  # rows a thread
        for _, run in groupby(filter(None, spans), lambda x: x.start * n_blocks // firsts[-1]):
            sizes, worker = list(map(len, run)), min(loads, key=loads.__getitem__)
            loads[worker] += sum(sizes) / threads[worker]
            members = (parts.popleft() for _ in sizes)  # a part that is kept here is never freed
            self.held[worker].append(self.submit_at(worker, join_blocks, *members, priority=1))
        wait_visibly(list(chain(*self.held.values())), "Binning")

    def share(self, value: object) -> Any:
        """Send a value once. Unlike a scattered one, it survives the loss of any worker."""
        return self.submit(dask.core.literal(value))  # in which Dask does not search for tasks

    def submit_at(self, worker: str, task: Callable[..., Any], *arguments: Any, **how: Any) -> Any:
        return self.submit(task, *arguments, workers=[worker], allow_other_workers=True, **how)

    def on_each(self, task: Callable[..., Any], *arguments: Any) -> dict[str, list[Any]]:
        """Run a task on each block; the results are laid out as the blocks are."""
        return {
            worker: [self.submit_at(worker, task, block, *arguments) for block in blocks]
            for worker, blocks in self.held.items()
        }

    def on_samples(self, task: Callable[..., Any], *arguments: Any) -> Any:
        """Return what a task makes of its arguments and the samples of all the blocks."""
        samples = chain(*self.on_each(attrgetter("samples")).values())
        return self.submit(task, *map(self.share, arguments), *samples).result()

    def total(self, task: Callable[..., list[Array]], *arguments: Any) -> list[Array]:
        """Run a task on each block, and return the sum of each array that it gives."""
        parts = list(chain(*self.on_each(task, *arguments).values()))
        return reduce_in_order(partial(self.submit, _add_each), parts)[0].result()

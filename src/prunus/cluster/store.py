"""The binned rows on the workers, and tasks that go to them."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from prunus.arrays import Array
from prunus.cluster.blocks import Encoding, bin_partition, join_blocks
from prunus.cluster.connection import dask, reduce_in_order, wait_visibly

BLOCK_BYTES = 32 * 2**20


class _Wrapped:
    """Keeps Dask from searching a list or dict for tasks."""

    def __init__(self, value: object) -> None:
        self.value = value


def _unwrap(wrapped: _Wrapped) -> object:
    return wrapped.value


def _add_each(*lists: list[Array]) -> list[Array]:
    return [np.sum(arrays, axis=0) for arrays in zip(*lists, strict=True)]


class Store:
    def __init__(
        self, client: Any, partitions: list[Any], lengths: Sequence[int], how: Encoding
    ) -> None:
        """Bin the partitions, and join neighbours into even blocks, as many for each thread."""
        self.submit = partial(client.submit, pure=False)
        threads_by_worker = client.nthreads()
        self.most_threads: int = max(threads_by_worker.values())
        threads = [
            worker for worker, count in sorted(threads_by_worker.items()) for _ in range(count)
        ]
        firsts = np.cumsum([0, *lengths]).tolist()
        n_blocks = math.ceil(firsts[-1] * how.row_bytes / BLOCK_BYTES / len(threads)) * len(threads)

        shared, spans = dask.delayed(how, traverse=False), map(range, firsts, firsts[1:])
        filled = [(cells, rows) for cells, rows in zip(partitions, spans, strict=True) if rows]
        # One call, because each sends the frame's whole graph.
        parts = client.compute(
            [dask.delayed(bin_partition)(*p, rows, shared) for p, rows in filled]
        )
        members = defaultdict(list)
        for _, rows in filled:  # only the scheduler keeps a part, so that joining frees it
            members[rows.start * n_blocks // firsts[-1]].append(parts.pop(0))
        self.held: dict[str, list[Any]] = defaultdict(list)  # by worker, its blocks
        for number in list(members):
            worker = threads[number % len(threads)]
            self.held[worker].append(
                self.submit_at(worker, join_blocks, *members.pop(number), priority=1)
            )
        wait_visibly(list(chain(*self.held.values())), "Binning")

    def share(self, value: object) -> Any:
        """Send a value once. Unlike a scattered one, it survives the loss of any worker."""
        return self.submit(_unwrap, _Wrapped(value))

    def submit_at(self, worker: str, task: Callable[..., Any], *arguments: Any, **how: Any) -> Any:
        return self.submit(task, *arguments, workers=[worker], allow_other_workers=True, **how)

    def on_each(self, task: Callable[..., Any], *arguments: Any) -> dict[str, list[Any]]:
        """Run a task on each block; the results are laid out as the blocks are."""
        return {
            worker: [self.submit_at(worker, task, block, *arguments) for block in blocks]
            for worker, blocks in self.held.items()
        }

    def total(self, task: Callable[..., list[Array]], *arguments: Any) -> list[Array]:
        """The sums over the blocks of each array that a task returns."""
        parts = list(chain(*self.on_each(task, *arguments).values()))
        totals: list[Array] = reduce_in_order(partial(self.submit, _add_each), parts)[0].result()
        return totals

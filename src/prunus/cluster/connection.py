"""Finding or starting a cluster, and plain tasks on it."""

import contextlib
import logging
import pkgutil
from collections.abc import Callable, Iterator
from typing import Any

from prunus import __version__
from prunus.common.messages import InputError
from prunus.common.workers import progress

try:
    import dask as dask
    from dask.utils import format_bytes
    from distributed import Client, KilledWorker, LocalCluster, as_completed, default_client
except ImportError:
    raise InputError("A cluster needs Dask: install prunus with its extra, prunus[dask].") from None

PATIENCE = 10  # seconds to wait for a scheduler, and for its first worker
FAN_IN = 4
USABLE = 0.7  # of a worker's memory; beyond this share Dask spills to disk
_LOOPBACK = "127.0.0.1"
_LOCAL_SETTINGS = {
    "distributed.scheduler.work-stealing": False,  # it would copy blocks
    "distributed.admin.tick.interval": "500ms",  # its clock shares the cores with the workers
    # Every batch reads every block, so whatever is spilled to disk comes straight back.
    "distributed.worker.memory.target": False,
    "distributed.worker.memory.spill": 0.85,
    "distributed.worker.memory.pause": 0.9,
    # As Dask sets up glibc, every array is fresh from the system, which doubles the time to read.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": 32 * 2**20,
    "distributed.nanny.pre-spawn-environ.MALLOC_MMAP_THRESHOLD_": 4 * 2**20,
}


@contextlib.contextmanager
def local_cluster(n_workers: int, dashboard: bool = False, **options: Any) -> Iterator[Client]:
    """Start workers on this machine. Every port, including the status pages', is on loopback."""
    with (
        dask.config.set(_LOCAL_SETTINGS | {"distributed.worker.profile.enabled": dashboard}),
        LocalCluster(
            n_workers=n_workers,
            host=_LOOPBACK,
            protocol="tcp://",
            dashboard_address=f"{_LOOPBACK}:0",
            worker_dashboard_address=f"{_LOOPBACK}:0",
            scheduler_kwargs={"dashboard": dashboard},
            silence_logs=logging.CRITICAL,
            **{"threads_per_worker": 1} | options,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def connect(address: str) -> Client:
    try:
        return Client(address, timeout=PATIENCE)
    except (OSError, ValueError):
        raise InputError(
            f"No Dask scheduler answers at {address}. Check the address (tcp://HOST:8786), and "
            "that the scheduler is running."
        ) from None


@contextlib.contextmanager
def current_client(n_threads: int) -> Iterator[Client]:
    """Yield the user's Dask client or, if there is none, one on threads of this process."""
    with contextlib.ExitStack() as stack:
        try:
            client = default_client()
        except ValueError:
            threads = local_cluster(1, processes=False, threads_per_worker=n_threads)
            client = stack.enter_context(threads)
        _check_installed(client)
        try:
            yield client
        except KilledWorker:
            raise InputError(
                "Workers keep dying on one task, most likely for lack of memory. Give them more, "
                "or use smaller partitions."
            ) from None


def _check_installed(client: Client) -> None:
    try:
        client.wait_for_workers(1, timeout=PATIENCE)
    except TimeoutError:
        raise InputError(
            "The Dask cluster has no workers. Start some with `dask worker`."
        ) from None
    ask_version = pkgutil.resolve_name, "prunus:__version__"
    versions = client.run(*ask_version, on_error="return")
    try:
        versions["the scheduler"] = client.run_on_scheduler(*ask_version)
    except ImportError as error:
        versions["the scheduler"] = error
    for address, version in versions.items():
        if version != __version__:
            found = f"has version {version}" if isinstance(version, str) else "cannot import it"
            raise InputError(
                f"Every worker and the scheduler need prunus {__version__}, but {address} {found}."
            )


def _memory_limit(dask_worker: Any) -> int | None:
    return dask_worker.memory_manager.memory_limit


def check_room(client: Any, n_bytes: int) -> None:
    """Refuse rows that cannot fit, since each worker needs all of its share at once."""
    threads = client.nthreads()
    for worker, limit in client.run(_memory_limit).items():
        needed = n_bytes * threads.get(worker, 0) / sum(threads.values())
        if limit and needed > USABLE * limit:
            raise InputError(
                f"The worker at {worker} would hold {format_bytes(int(needed))} of binned rows, "
                f"but has {format_bytes(limit)} in all. Add workers or memory, or use fewer rows, "
                "columns or folds."
            )


def wait_visibly(futures: list[Any], label: str) -> list[Any]:
    with progress.get()(label, len(futures)) as advance:
        for _ in as_completed(futures):
            advance(1)
    return futures


def reduce_in_order(combine: Callable[..., Any], parts: list[Any], most: int = 1) -> list[Any]:
    """Combine parts until at most `most` remain, in a fixed order so that reruns round alike."""
    while len(parts) > most:
        parts = [combine(*parts[i : i + FAN_IN]) for i in range(0, len(parts), FAN_IN)]
    return parts

"""The cluster grower on a local cluster: python benchmarks/cluster.py [ROWS [ROUNDS]]

It writes ROWS x 20 (by default 20 million, 3.2 GB) of synthetic Parquet to a temporary folder,
which takes 10 GB of memory. Each fit runs in a fresh process, so that its memory is its own.
"""

import contextlib
import multiprocessing
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
from common import classes, print_header, print_row

from prunus import PrunedTreeClassifier, load
from prunus.cluster.connection import local_cluster
from prunus.common.workers import progress

PART, TEST_ROWS, MILLION = 125_000, 500_000, 1_000_000
MEMORY = 2_800_000_000  # for all workers together
ROUNDS = int(sys.argv[2]) if sys.argv[2:] else 3


def alone(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def write_parts(folder, n_rows):
    X, y = classes(n_rows + TEST_ROWS)
    for start in range(0, len(y), PART):
        part = pd.DataFrame(X[start : start + PART]).add_prefix("c")
        name = f"{folder}/{start:010}.parquet"
        part.assign(y=y[start : start + PART]).to_parquet(name, use_dictionary=False)


@contextlib.contextmanager
def peak_megabytes(*groups):
    """The highest resident memory of each group of processes, in an array that is kept current."""
    peaks, done = np.zeros(len(groups)), threading.Event()

    def watch():
        with contextlib.suppress(psutil.NoSuchProcess):
            while not done.wait(0.1):
                now = [sum(process.memory_info().rss for process in group) for group in groups]
                np.maximum(peaks, np.divide(now, 1e6), out=peaks)

    threading.Thread(target=watch).start()
    try:
        yield peaks
    finally:
        done.set()


def fit(files, **options):
    table = dd.read_parquet(files)
    return PrunedTreeClassifier(**options).fit(table.drop(columns="y"), table.y)


def timed_fit(files, n_workers, output):
    """Seconds, and the peak memory of the workers together and of the client."""
    with local_cluster(n_workers, memory_limit=MEMORY // n_workers) as client:
        fit(files[:2], max_depth=2)  # loads the kernels
        workers = map(psutil.Process, client.run(lambda: psutil.Process().pid).values())
        with peak_megabytes(list(workers), [psutil.Process()]) as peaks:
            start = time.perf_counter()
            model = fit(files)
            took = time.perf_counter() - start
    model.save(output)
    return took, *peaks


def traffic_by_level(files):
    """The megabytes that two workers have sent each other, and the seconds, for each level."""
    marks = []

    def sent(dask_worker):
        return dask_worker.transfer_outgoing_bytes_total

    def mark(steps=0):
        marks.append((sum(client.run(sent).values()) / 1e6, time.perf_counter()))

    def track(label, total):
        if not label.startswith("Growing"):
            return contextlib.nullcontext(lambda steps: None)
        mark()
        return contextlib.nullcontext(mark)

    progress.set(track)
    with local_cluster(2, memory_limit=MEMORY // 2) as client:
        fit(files)
    return np.diff(marks, axis=0)


def predict_peak(model, folder, output):
    command = [Path(sys.executable).with_name("prunus"), "predict", model, folder, "-o", output]
    with (
        subprocess.Popen(command, stderr=subprocess.DEVNULL) as process,
        peak_megabytes([psutil.Process(process.pid)]) as peaks,
    ):
        assert process.wait() == 0
    return peaks[0]


def main(folder, most):
    (parts := folder / "parts").mkdir()
    alone(write_parts, parts, most)
    files = sorted(map(str, parts.iterdir()))
    test, saved = pd.read_parquet(files[most // PART :]), folder / "tree.json"

    def quality(model):
        brier = 2 * np.mean((model.predict_proba(test.drop(columns="y"))[:, 1] - test.y) ** 2)
        return f"{model.get_n_leaves():,}", f"{brier:.4f}"

    print_header("Rows", "Workers", "Seconds", "Workers' peak", "Client's peak", "Leaves", "Brier")
    table = pd.read_parquet(files[: MILLION // PART])
    exact = PrunedTreeClassifier(search="fair").fit(table.drop(columns="y"), table.y)
    print_row(f"{MILLION:,}", "exact, in memory", "", "", "", *quality(exact))
    for n_rows, counts in ((MILLION, [2]), (most // 10, [1, 2]), (most, [1, 2])):
        runs, found = {count: [] for count in counts}, {}
        for n_workers in counts * ROUNDS:  # in turns, so that a slow spell hits both alike
            runs[n_workers].append(alone(timed_fit, files[: n_rows // PART], n_workers, saved))
            found[n_workers] = quality(load(saved))
        for n_workers, results in runs.items():
            seconds, *peaks = np.transpose(results)
            took = f"{np.median(seconds):.1f} ({seconds.min():.1f} to {seconds.max():.1f})"
            peaks = (f"{peak.max():,.0f} MB" for peak in peaks)
            print_row(f"{n_rows:,}", n_workers, took, *peaks, *found[n_workers])

    peak = predict_peak(saved, parts, folder / "scored.parquet")
    print(f"\n`prunus predict` on {most + TEST_ROWS:,} rows peaks at {peak:,.0f} MB.\n")
    levels = alone(traffic_by_level, files[: most // PART])
    print_row("Level", "MB between workers", "Seconds")
    print_row(*["---"] * 3)
    for level, (megabytes, seconds) in [*enumerate(levels), ("All", levels.sum(axis=0))]:
        print_row(level, f"{megabytes:,.1f}", f"{seconds:.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), int(sys.argv[1]) if sys.argv[1:] else 20 * MILLION)

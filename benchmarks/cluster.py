"""The cluster grower on a local cluster: python benchmarks/cluster.py [ROWS]

It writes ROWS x 20 (by default 20 million, 3.2 GB) of synthetic Parquet to a temporary folder.
"""

import sys
import tempfile
import threading
import time
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
from common import classes, print_header, print_row
from sklearn.metrics import brier_score_loss

from prunus import PrunedTreeClassifier
from prunus.cluster.connection import local_cluster

PART = 125_000
MEMORY = 2_800_000_000  # for all workers together


def write_parts(folder, n_rows):
    """A million rows, then copies of them with a little noise; and rows to test on."""
    X, y = classes(1_200_000)
    rng, files = np.random.default_rng(0), []
    for start in range(0, n_rows, PART):
        rows = slice(start % 1_000_000, start % 1_000_000 + PART)
        cells = X[rows] + rng.normal(0, 0.3, (PART, 20)) * (start >= 1_000_000)
        files.append(f"{folder}/{start:010}.parquet")
        pd.DataFrame(cells).add_prefix("c").assign(y=y[rows]).to_parquet(
            files[-1], use_dictionary=False
        )
    return files, pd.DataFrame(X[1_000_000:]).add_prefix("c"), y[1_000_000:]


def fit_on_cluster(files, n_workers):
    """The model, the seconds, and the peak memory of the workers together and of the client."""
    with local_cluster(n_workers, memory_limit=MEMORY // n_workers) as client:
        small = dd.read_parquet(files[:2])
        PrunedTreeClassifier(max_depth=2).fit(small.drop(columns="y"), small.y)  # load the kernels
        workers = list(client.run(lambda: psutil.Process().pid).values())
        samples, done = [], threading.Event()

        def watch():
            while not done.wait(0.2):
                samples.append(
                    [
                        sum(psutil.Process(pid).memory_info().rss for pid in pids)
                        for pids in (workers, [None])
                    ]
                )

        threading.Thread(target=watch).start()
        table, start = dd.read_parquet(files), time.perf_counter()
        try:
            model = PrunedTreeClassifier().fit(table.drop(columns="y"), table.y)
        finally:
            done.set()
        return model, time.perf_counter() - start, *np.max(samples, axis=0) / 1e6


if __name__ == "__main__":
    most = int(sys.argv[1]) if sys.argv[1:] else 20_000_000
    print_header(
        "Rows", "Workers", "Seconds", "Workers' peak", "Client's peak", "Leaves", "Held-out Brier"
    )
    with tempfile.TemporaryDirectory() as folder:
        files, X_test, y_test = write_parts(Path(folder), most)

        def results(model):
            return (
                model.get_n_leaves(),
                f"{2 * brier_score_loss(y_test, model.predict_proba(X_test)[:, 1]):.4f}",
            )

        for n_rows, n_workers in ((1_000_000, 2), (most // 10, 2), (most // 10, 1), (most, 2)):
            model, took, *peaks = fit_on_cluster(files[: n_rows // PART], n_workers)
            print_row(
                f"{n_rows:,}",
                n_workers,
                f"{took:.0f}",
                *(f"{peak:,.0f} MB" for peak in peaks),
                *results(model),
            )
        table = pd.read_parquet(files[: 1_000_000 // PART])
        for cv in (5, 10):
            exact = PrunedTreeClassifier(search="fair", cv=cv).fit(table.drop(columns="y"), table.y)
            print_row("1,000,000", f"exact, {cv} folds", "", "", "", *results(exact))

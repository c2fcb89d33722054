"""Timing and printing that the benchmarks share."""

import os
import platform
import time
from importlib.metadata import version

from sklearn.datasets import make_classification, make_regression


def classes(n_rows, n_classes=2, n_columns=20):
    return make_classification(
        n_rows, n_columns, n_informative=10, n_classes=n_classes, flip_y=0.1, random_state=0
    )


def numbers(n_rows):
    return make_regression(n_rows, 20, n_informative=10, noise=10, random_state=0)


def seconds(action, budget=3.0):
    """The best of up to 20 runs, or of as many as fit the budget. Every side is timed this way."""
    times = []
    while sum(times) < budget and len(times) < 20:
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def print_header(*columns):
    packages = ", ".join(f"{name} {version(name)}" for name in ("numba", "scikit-learn"))
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}, {packages}\n")
    print_row(*columns)
    print_row(*["---"] * len(columns))


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)

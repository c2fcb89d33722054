"""The compiler and its cache, when they are not to be had."""

import os
import subprocess
import sys

import pytest
from processes import linux_only, python

pytestmark = linux_only


def test_it_runs_where_no_cache_can_be_written(scoring):
    result = python("""
        from numba.core import caching
        def read_only(self):
            raise PermissionError
        caching._CacheLocator.ensure_cache_path = read_only
        from prunus import example, load
        print(len(load("tree.json").predict(example.loans(5))))
    """)
    assert result.stdout == "5\n", result.stderr


@pytest.mark.slow
def test_a_damaged_or_full_compile_cache_stops_nothing(scoring, tmp_path):
    cache = {"env": os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}}
    code = """
        import numpy as np
        from prunus.kernels import compile
        from prunus.kernels.histogram.passes import find_bins
        {}
        find_bins(np.array([0.5, 7]), np.array([1, np.inf, np.nan]), bins := np.empty(2, np.int64))
        print(bins.tolist(), len(find_bins.stats.cache_hits))
    """
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))"
    for before, emptied, n_hits in ((full, "", 0), ("", "", 0), ("", "*.nb?", 0), ("", "", 1)):
        for path in (tmp_path / "cache").rglob(emptied) if emptied else ():
            path.write_bytes(b"")
        result = python(code.format(before), **cache)
        assert result.stdout == f"[0, 1] {n_hits}\n", result.stderr


def test_without_the_compiler_it_says_why_it_cannot_run(scoring):
    command = [sys.executable, "-m", "prunus", "predict", "tree.json", "loans.csv"]
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert result.stderr.startswith("Error: NUMBA_DISABLE_JIT is set")

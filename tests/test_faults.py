"""Interruptions, limits, threads and forks."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import textwrap
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import naive
import pytest

from prunus import PrunedTreeClassifier, example, load
from prunus.common.workers import Workers

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits and signals")


def python(code, **options):
    command = [sys.executable, "-c", textwrap.dedent(code)]
    return subprocess.run(
        command, capture_output=True, text=True, timeout=200, check=False, **options
    )


@pytest.fixture
def scoring(run, classifier):
    classifier.save("tree.json")
    example.loans(2000).to_csv("loans.csv", index=False)
    Path("scored.csv").write_text("earlier")
    run("predict", "tree.json", "loans.csv")


def test_a_full_disk_leaves_the_earlier_file_whole(scoring):
    result = python("""
        import resource, sys
        from prunus.cli.main import main
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
        sys.argv[1:] = "predict tree.json loans.csv -o scored.csv".split()
        main()
    """)
    assert (result.returncode, result.stderr) == (1, "Error: scored.csv: File too large\n")
    assert Path("scored.csv").read_text() == "earlier"
    assert len(os.listdir()) == 3


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_during_a_write_leaves_the_earlier_file_whole(scoring, number):
    code = (
        "import prunus.data.files.delimited as d, prunus.cli.main as m; d.CHUNK = 10_000; m.main()"
    )
    command = [sys.executable, "-c", code, "predict", "tree.json", "-", "-o", "scored.csv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(Path("loans.csv").read_bytes())  # and then it waits for more
        process.stdin.flush()
        while len(os.listdir()) == 3 and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(number)
        assert process.wait(60) in (128 + number, -signal.SIGKILL)
        assert b"Traceback" not in process.stderr.read()
    assert Path("scored.csv").read_text() == "earlier"
    assert number == signal.SIGKILL or len(os.listdir()) == 3


def test_an_interrupt_stops_the_other_threads():
    workers, stopped = Workers(2), threading.Event()

    def task(endless):
        if not endless:
            raise KeyboardInterrupt
        try:
            list(workers.alone().drain(lambda item: (None, [item]), [0]))
        finally:
            stopped.set()

    with pytest.raises(KeyboardInterrupt):
        workers.map(task, [True, False])
    assert stopped.wait(60)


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


@pytest.mark.parametrize("fault", [ValueError, EOFError])
def test_a_fault_of_ours_is_not_passed_off_as_the_users(scoring, run, monkeypatch, fault):
    def fail(*arguments, **keywords):
        raise fault("internal")

    monkeypatch.setattr("prunus.predicting.files.route", fail)
    with pytest.raises((ValueError, RuntimeError)) as caught:
        run("predict", "tree.json", "loans.csv")
    assert str(caught.value.__cause__ or caught.value) == "internal"


def test_the_model_is_saved_before_the_report(scoring, run, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("prunus.diagnostics.checkup.check_up", interrupt)
    fit = "fit loans.csv --target defaulted --search fair -o new.json --report r.html"
    run(*fit.split(), fails=True)
    assert load("new.json").get_n_leaves() > 1


def test_standard_output_is_added_to(tmp_path):
    log = tmp_path / "log"
    log.write_text("earlier\n")
    code = "from prunus.common.atomic import write_file\n"
    code += "write_file('/dev/stdout', 'new\\n'); print('last')"
    with log.open("a") as stream:
        subprocess.run([sys.executable, "-c", code], stdout=stream, check=True)
    assert log.read_text() == "earlier\nnew\nlast\n"


def test_a_read_only_file_is_refused(scoring, run, classifier):
    Path("scored.csv").chmod(0o444)
    said = run("predict", "tree.json", "loans.csv", "-o", "scored.csv", fails=True).stderr
    assert said == "Error: scored.csv: The file is read-only\n"
    with pytest.raises(PermissionError):
        classifier.save("scored.csv")
    assert Path("scored.csv").read_text() == "earlier"


def test_a_replaced_file_keeps_its_owner_rights_and_other_names(scoring, run):
    scored = Path("scored.csv")
    owner = (4321, 8765) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(scored, *owner)
    scored.chmod(0o640)
    run("predict", "tree.json", "loans.csv", "-o", scored)
    assert (scored.stat().st_uid, scored.stat().st_gid, scored.stat().st_mode & 0o777) == (
        *owner,
        0o640,
    )
    os.link(scored, "twin.csv")
    run("export", "tree.json", "-o", scored)
    assert Path("twin.csv").read_text().startswith("leaf,rule")


def fitted_text(_=None):
    X, y, _ = naive.planted(0, 300)
    return PrunedTreeClassifier(n_jobs=2).fit(X, y).to_text()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_fits_in_threads_after_a_fork_and_under_joblib():
    expected = [fitted_text()] * 4
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(fitted_text, range(4))) == expected
    with multiprocessing.get_context("fork").Pool(2) as forks:
        assert forks.map_async(fitted_text, range(4)).get(120) == expected
    assert joblib.Parallel(2)(joblib.delayed(fitted_text)() for _ in range(4)) == expected


def test_light_commands_do_not_import_heavy_libraries(scoring):
    result = python("""
        import sys
        from prunus.cli.main import cli
        cli(["--help"], standalone_mode=False)
        assert not {"numpy", "pandas", "numba"} & set(sys.modules)
        for line in ("show tree.json", "predict tree.json loans.csv", "export tree.json",
                     "fit loans.csv --target defaulted --search greedy"):
            cli(line.split(), standalone_mode=False)
        assert not {"sklearn", "matplotlib", "dask"} & set(sys.modules)
    """)
    assert result.returncode == 0, result.stderr


def test_past_a_limit_the_refusal_needs_little_memory(tmp_path):
    for name, size in (("huge.json", 2**30), ("huge.csv", 5 * 2**30), ("line.csv", 2**28)):
        with open(tmp_path / name, "wb") as sparse:
            sparse.truncate(size)
    code = """
        import json, resource, numpy as np, pandas as pd, prunus
        from prunus import DecisionTreeClassifier as Tree
        n = np.arange(300_000)
        Tree(n_jobs=1).fit(n[:, None], n > 5)
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 2 * 2**30,) * 2)
        def refusal(action):
            try:
                action()
            except ValueError as error:
                return str(error)
        print(json.dumps([refusal(action) for action in (
            lambda: Tree().fit(np.broadcast_to(0.0, (10**9, 2)), np.broadcast_to(0, 10**9)),
            lambda: Tree().fit(np.broadcast_to(0.0, (10**6, 1000)), np.broadcast_to(0, 10**6)),
            lambda: Tree().fit(np.zeros((2, 30_000)), [0, 1]),
            lambda: Tree().fit(pd.DataFrame({"name": "n" + n.astype(str)}), n % 2),
            lambda: Tree().fit(n[:, None], n),
            lambda: Tree().fit(n[:, None], n % 1000),
            lambda: prunus.load("huge.json"),
            lambda: prunus.read_table("huge.csv"),
            lambda: prunus.read_table("line.csv"),
        )]))
    """
    result = python(code, cwd=tmp_path)
    assert ["above the limit" in str(said) for said in json.loads(result.stdout)] == [True] * 9, (
        result
    )

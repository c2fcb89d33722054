"""Interruptions, threads and forks."""

import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import joblib
import naive
import pytest
from processes import linux_only

from prunus import PrunedTreeClassifier
from prunus.common.workers import Workers

pytestmark = linux_only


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


def fitted_text(_=None):
    X, y, _ = naive.planted(0, 300)
    return PrunedTreeClassifier(n_jobs=2).fit(X, y).to_text()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.slow
def test_fits_in_threads_after_a_fork_and_under_joblib():
    expected = [fitted_text()] * 4
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(fitted_text, range(4))) == expected
    with multiprocessing.get_context("fork").Pool(2) as forks:
        assert forks.map_async(fitted_text, range(4)).get(120) == expected
    assert joblib.Parallel(2)(joblib.delayed(fitted_text)() for _ in range(4)) == expected

"""The histogram grower, on a real cluster of worker processes."""

import contextlib
import os
import signal
import socket
import sys
from itertools import pairwise

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pytest
from sklearn.base import clone
from sklearn.model_selection import PredefinedSplit

from prunus import DecisionTreeClassifier, PrunedTreeClassifier, PrunedTreeRegressor, example, load
from prunus.cluster import connection, fit, growing
from prunus.cluster.blocks import fold_of
from prunus.workers import progress

RNG = np.random.default_rng(0)
N = 3000
TABLE = pd.DataFrame(
    {
        "a": RNG.integers(0, 200, N) / 10,
        "b": np.where(RNG.random(N) < 0.1, np.nan, RNG.integers(0, 9, N)),
        "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(RNG.integers(0, 90, N), "D"),
        "kind": RNG.choice([*"abcdefghijklm", None], N),
        "row_id": np.arange(N),
    }
)
TABLE.loc[N - 40 :, "kind"] = "only in the last partition"
FEATURES = list(TABLE)
TABLE["number"] = (
    1e6 + TABLE.a / 5 + TABLE.b.isna() + 2 * TABLE.kind.isin([*"adg"]) + RNG.normal(size=N)
)
TABLE["two"] = TABLE.number > 1e6 + 3
TABLE["four"] = np.where(
    TABLE.row_id >= N - 30, "last", np.digitize(TABLE.number - 1e6, [2, 4]).astype(str)
)
TABLE["w"] = RNG.integers(1, 4, N) * 0.7


@pytest.fixture(scope="module")
def client():
    with connection.local_cluster(2) as client:
        yield client


def spread(table=TABLE, cuts=(0, 700, 700, 1900, N)):
    """Uneven partitions, one of them empty."""
    parts = [dask.delayed(table[start:end]) for start, end in pairwise(cuts)]
    return dd.from_delayed(parts, meta=table[:0], verify_meta=False)


def assert_same(model, expected):
    assert model.to_text() == expected.to_text()
    pd.testing.assert_frame_equal(
        model.pruning_table_, expected.pruning_table_, rtol=1e-6, atol=1e-9
    )


@pytest.mark.parametrize(
    ("model", "target", "weighted"),
    [
        (PrunedTreeClassifier(search="fair", max_leaf_nodes=40), "two", False),
        (
            PrunedTreeClassifier(
                search="greedy", criterion="gini", class_weight="balanced", max_depth=5
            ),
            "four",
            True,
        ),
        (PrunedTreeRegressor(search="fair", min_samples_leaf=20), "number", True),
        (
            PrunedTreeClassifier(search="fair", method="limits", min_samples_split=100),
            "four",
            False,
        ),
    ],
)
def test_few_values_give_the_exact_growers_tree(client, model, target, weighted, monkeypatch):
    monkeypatch.setattr(growing, "BATCH_BYTES", 300_000)
    frame = spread()
    on_cluster = (
        clone(model)
        .set_params(cv=3)
        .fit(frame[FEATURES], frame[target], frame.w if weighted else None)
    )
    exact = clone(model).set_params(cv=PredefinedSplit(fold_of(np.arange(N), 3, seed=0)))
    assert_same(
        on_cluster, exact.fit(TABLE[FEATURES], TABLE[target], TABLE.w if weighted else None)
    )
    assert on_cluster.get_n_leaves() > 4


def test_a_textbook_tree_and_lazy_prediction(client):
    frame, X = spread(), TABLE[FEATURES[:4]]
    model = DecisionTreeClassifier(max_depth=4).fit(frame[list(X)], frame.four)
    assert model.to_text() == DecisionTreeClassifier(max_depth=4).fit(X, TABLE.four).to_text()
    assert model.predict(frame).npartitions == frame.npartitions
    assert model.predict(frame).compute().tolist() == model.predict(X).tolist()
    assert np.array_equal(model.predict_proba(frame).compute(), model.predict_proba(X))


def test_the_partitioning_changes_nothing(client):
    model = PrunedTreeRegressor(max_depth=4)
    fits = [
        clone(model).fit(f[FEATURES], f.number) for f in (spread(), spread(cuts=(0, 5, 2990, N)))
    ]
    assert_same(*fits)


def test_quantile_bins_come_close_and_their_thresholds_hold(client):
    X = pd.DataFrame({"u": RNG.lognormal(size=20_000), "v": RNG.normal(size=20_000)})
    y = pd.Series(np.log(X.u) + (X.v > 0.3) + RNG.normal(size=20_000), name="y")
    options = {"search": "fair", "max_depth": 5, "cv": 3}
    model = PrunedTreeRegressor(**options).fit(dd.from_pandas(X, 3), dd.from_pandas(y, 3))
    assert model.score(X, y) == pytest.approx(
        PrunedTreeRegressor(**options).fit(X, y).score(X, y), abs=0.005
    )
    assert model.rules().rows.tolist() == np.unique(model.apply(X), return_counts=True)[1].tolist()


def test_groups_stay_in_one_fold(client):
    groups = RNG.integers(0, 100, N)
    frame = spread(pd.DataFrame({"x": groups, "y": RNG.normal(size=100)[groups]}))
    model = PrunedTreeRegressor(max_depth=6)
    assert clone(model).fit(frame[["x"]], frame.y).get_n_leaves() > 10
    assert clone(model).fit(frame[["x"]], frame.y, groups=frame.x).get_n_leaves() == 1


def test_reaching_the_default_bound_is_reported(client, monkeypatch):
    monkeypatch.setattr(fit, "MAX_LEAVES", 3)
    with pytest.warns(UserWarning, match="default bound of 3 leaves"):
        PrunedTreeRegressor().fit(spread()[FEATURES[:4]], spread().number)


def test_a_killed_worker_changes_nothing(client):
    frame, model, levels = spread(), PrunedTreeRegressor(max_depth=5, cv=3), []
    expected = clone(model).fit(frame[FEATURES], frame.number)

    def kill_after_two_levels(steps):
        levels.append(steps)
        if len(levels) == 2:
            os.kill(min(client.run(os.getpid).values()), signal.SIGKILL)

    token = progress.set(lambda label, total: contextlib.nullcontext(kill_after_two_levels))
    model.fit(frame[FEATURES], frame.number)
    progress.reset(token)
    client.wait_for_workers(2)
    assert len(levels) > 2
    assert_same(model, expected)


def test_a_local_cluster_listens_on_loopback_only(client):
    processes = [psutil.Process(pid) for pid in (os.getpid(), *client.run(os.getpid).values())]
    sockets = [found for process in processes for found in process.net_connections()]
    assert {found.laddr.ip for found in sockets if found.status == "LISTEN"} == {"127.0.0.1"}
    assert not client.cluster.scheduler.http_application.applications


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (TABLE.rename(columns={"a": "z"}), "about their columns"),
        (TABLE.assign(a="text"), "about column 'a'"),
    ],
)
def test_partitions_that_disagree_are_named(client, other, message):
    X = dd.from_delayed(
        [dask.delayed(TABLE), dask.delayed(other)], meta=TABLE[:0], verify_meta=False
    )
    with pytest.raises(ValueError, match=message):
        PrunedTreeRegressor().fit(X, X.number)


@pytest.mark.parametrize(
    "options", [{"missing": "em"}, {"search": "guided"}, {"method": "holdout"}, {"max_features": 2}]
)
def test_what_is_not_supported_is_refused_by_name(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))}.* not supported on a Dask frame"):
        PrunedTreeRegressor(**options).fit(spread()[FEATURES], spread().number)


def test_a_worker_without_prunus(client):
    def swap():
        sys.hidden, sys.modules["prunus"] = sys.modules.get("prunus"), getattr(sys, "hidden", None)

    client.run(swap)
    try:
        with pytest.raises(ValueError, match="cannot import it"):
            PrunedTreeRegressor().fit(spread()[FEATURES], spread().number)
    finally:
        client.run(swap)


@pytest.fixture
def events(run):
    os.mkdir("events")
    for part in range(3):
        table = example.loans(1000, part)
        table.assign(loan_id=table.loan_id + 1000 * part).to_parquet(f"events/{part}.parquet")
    return "fit", "events/*.parquet", "--target", "defaulted", "--max-depth", 4


def test_the_command_line(client, run, events):
    run(*events, "--scheduler", client.scheduler.address, "-o", "remote.json")
    assert "Left out 'loan_id'" in run(*events, "--workers", 1, "-o", "local.json").output
    assert load("local.json").to_text() == load("remote.json").to_text()
    run("predict", "local.json", "events", "-o", "scored.parquet")
    scored = pd.read_parquet("scored.parquet")
    assert (scored.prediction == scored.defaulted).mean() > 0.83
    example.loans(10).drop(columns="age").to_parquet("events/3.parquet")
    assert "disagree about the columns 'age'" in run(*events, "--workers", 1, fails=True).output


def test_an_unreachable_scheduler(run, events, monkeypatch):
    monkeypatch.setattr(connection, "PATIENCE", 1)
    with socket.socket() as ours:  # bound, so that nobody else can be listening there
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert (
            "No Dask scheduler answers" in run(*events, "--scheduler", address, fails=True).output
        )

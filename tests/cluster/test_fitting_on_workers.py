"""The histogram grower, on a real cluster of worker processes."""

import contextlib
import os
import socket
import sys
from itertools import pairwise

import dask
import dask.dataframe as dd
import naive
import numpy as np
import pandas as pd
import psutil
import pytest
from coverage_checks import coin_width
from sklearn.base import clone
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import PredefinedSplit

from prunus import (
    DecisionTreeClassifier,
    PrunedTreeClassifier,
    PrunedTreeRegressor,
    evaluate,
    example,
    load,
)
from prunus.cluster import backend, connection, fit, growing, store
from prunus.cluster.blocks import MOST_LOTS, fold_of
from prunus.common.workers import progress

pytestmark = pytest.mark.slow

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


@pytest.fixture
def folds_by_position(monkeypatch):
    """So that a fit in memory can be given the same folds."""
    monkeypatch.setattr(fit, "MOSTLY_DISTINCT", 2)


def assert_same(model, expected):
    assert model.to_text() == expected.to_text()
    pd.testing.assert_frame_equal(model.rules(), expected.rules(), rtol=1e-5, atol=1e-6)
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
        (PrunedTreeClassifier(search="fair", class_weight={"1": 0}, max_depth=4), "four", True),
        (PrunedTreeRegressor(search="fair", min_samples_leaf=20), "number", True),
        (
            PrunedTreeClassifier(search="fair", method="limits", min_samples_split=100),
            "four",
            False,
        ),
    ],
)
def test_few_values_give_the_exact_growers_tree(
    client, folds_by_position, model, target, weighted, monkeypatch
):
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


def random_case(rng):
    """A small awkward table, with a target, weights and a model for it."""

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    n = pick(12, 60, 400, 1500)
    X = pd.DataFrame(
        {
            "number": rng.integers(0, pick(2, 9, 250), n) / 4,
            "text": "t" + rng.integers(0, pick(3, 12, 400), n).astype(str),
            "grade": pd.Categorical.from_codes(rng.integers(0, 5, n), [*"zyxwv"], ordered=True),
            "time": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 50, n), "h"),
            "wild": rng.choice([-np.inf, 0, 1, np.inf], n),
            "empty": np.nan,
        }
    )
    signal = sum(rng.normal(size=n)[pd.factorize(X[name])[0]] for name in X) + rng.normal(size=n)
    X = X.mask(rng.random(X.shape) < pick(0, 0.2))
    model, y = PrunedTreeRegressor(), signal
    if n_classes := pick(0, 0, 1, 2, 2, 3, 6):
        model = PrunedTreeClassifier(criterion=pick("gini", "entropy"))
        y = np.digitize(signal, np.quantile(signal, np.arange(1, n_classes) / n_classes))
    model.set_params(
        search=pick("fair", "greedy"),
        max_depth=pick(3, 6),
        max_leaf_nodes=pick(None, 7),
        min_samples_leaf=pick(1, 5),
        min_weight_fraction_leaf=pick(0, 0, 0.05),
    )
    weight = pick(np.ones(n), np.ones(n), rng.integers(0, 3, n), rng.random(n))
    return model, X, pd.Series(y, name="y"), pd.Series(weight)


@pytest.mark.parametrize("seed", range(24))
def test_random_tables_give_the_exact_growers_model(client, folds_by_position, seed, monkeypatch):
    if seed % 2:  # as on many workers, histograms are added up before they are searched
        monkeypatch.setattr(growing, "FAN_IN", 1)
    rng = np.random.default_rng(seed)
    model, *table = random_case(rng)
    n = len(table[0])
    cuts = [0, *sorted(rng.integers(0, n, 3)), n]
    on_cluster = clone(model).set_params(cv=3).fit(*(spread(part, cuts) for part in table))
    exact = model.set_params(cv=PredefinedSplit(fold_of(np.arange(n), 3, seed=0))).fit(*table)
    assert_same(on_cluster, exact)


def test_counts_do_not_overflow_in_large_nodes(client, monkeypatch):
    monkeypatch.setattr(store, "BLOCK_BYTES", 100_000)
    n = 400_000
    table = pd.DataFrame({"x": np.arange(n) % 2, "y": np.arange(n) % 200 == 0})
    frame = dd.from_pandas(table, 8)
    rules = DecisionTreeClassifier().fit(frame[["x"]], frame.y).rules()
    assert rules.rows.tolist() == [n // 2, n // 2]


def test_partitions_larger_than_a_block_spread_over_the_workers(client, monkeypatch):
    stores = []
    monkeypatch.setattr(
        fit, "BlockStore", lambda *given: stores.append(store.BlockStore(*given)) or stores[0]
    )
    monkeypatch.setattr(store, "BLOCK_BYTES", N * 3 // 8)  # rows of three bytes, in eight blocks
    frame = spread(cuts=range(0, N + 1, N // 4))
    DecisionTreeClassifier(max_depth=1).fit(frame[["a"]], frame.two)
    assert [len(blocks) for blocks in stores[0].held.values()] == [2, 2]


def test_a_textbook_tree_and_lazy_prediction(client):
    frame, X = spread(), TABLE[FEATURES[:4]]
    model = DecisionTreeClassifier(max_depth=4).fit(frame[list(X)], frame.four)
    assert model.to_text() == DecisionTreeClassifier(max_depth=4).fit(X, TABLE.four).to_text()
    assert model.predict(frame).npartitions == frame.npartitions
    assert model.predict(frame).compute().tolist() == model.predict(X).tolist()
    assert np.array_equal(model.predict_proba(frame).compute(), model.predict_proba(X))


def test_columns_without_names(client):
    X = TABLE[["a", "b"]].to_numpy()
    model = PrunedTreeRegressor(max_depth=3).fit(spread(pd.DataFrame(X)), spread().number)
    assert np.array_equal(model.predict(spread(pd.DataFrame(X))).compute(), model.predict(X))


@pytest.mark.parametrize("n_leaves", [1, 2, 8])
def test_predictions_line_up_with_the_columns_of_their_files(tmp_path, n_leaves):
    spread(cuts=range(0, N + 1, 375)).to_parquet(tmp_path, write_index=False)
    frame = dd.read_parquet(tmp_path)
    model = DecisionTreeClassifier(max_leaf_nodes=8).fit(TABLE[FEATURES], TABLE.two).prune(n_leaves)
    share_right = (model.predict(frame) == frame.two).mean().compute(scheduler="sync")
    assert share_right == model.score(TABLE, TABLE.two)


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


def fit_spread(model, table, target="y", **roles):
    frame = dd.from_pandas(table.reset_index(drop=True), 3)
    features = [name for name in table if name not in (target, *roles.values())]
    return model.fit(frame[features], frame[target], **{k: frame[v] for k, v in roles.items()})


def test_the_order_of_rows_and_columns_changes_nothing(client):
    table = TABLE[[*FEATURES[:4], "two"]]
    shuffled = table.sample(frac=1, random_state=0).iloc[:, ::-1]
    fits = [fit_spread(PrunedTreeClassifier(max_depth=6), t, "two") for t in (table, shuffled)]
    assert_same(*fits)


def test_many_levels_are_used_only_where_they_carry_signal(client):
    X, y, _ = naive.with_levels(0, 6000, n_levels=100)
    table = X.round(1).assign(junk="j" + RNG.integers(0, 300, len(X)).astype(str), y=y)
    table.loc[0, "level"] = "seen once"
    model = fit_spread(PrunedTreeClassifier(max_depth=6), table)
    rules = " ".join(model.rules().rule)
    assert ["level" in rules, "junk" in rules, "seen once" in rules] == [True, False, False]


@pytest.mark.parametrize("sample_rows", [100_000, 2500])
def test_copies_stay_in_one_fold(client, sample_rows, monkeypatch):
    monkeypatch.setattr(fit, "SAMPLE_ROWS", sample_rows)
    table = pd.DataFrame(RNG.normal(size=(3000, 3))).add_prefix("c").assign(y=np.arange(3000) % 2)
    with pytest.warns(UserWarning, match="Copies stay in one fold"):
        model = fit_spread(PrunedTreeClassifier(max_depth=12), pd.concat([table] * 3))
    assert model.pruning_table_.cv_score.max() < 0.54


def test_a_repeated_entity_groups_the_folds(client):
    ids = np.tile(np.arange(200), 10)
    table = pd.DataFrame({"customer_id": ids, "x": RNG.random(200)[ids], "y": ids % 2})
    with pytest.warns(UserWarning, match="same 'customer_id' stay in one fold"):
        model = fit_spread(PrunedTreeClassifier(), table)
    assert model.pruning_table_.cv_score.max() < 0.62


@pytest.mark.parametrize("column", ["number", "w"])
def test_an_outlier_counts_as_in_memory(client, folds_by_position, column):
    table = TABLE[[*FEATURES[:4], "number", "w"]].copy()
    table.loc[2500, column] += 1e5
    model = PrunedTreeRegressor(search="fair", max_depth=4, cv=3)
    with pytest.warns(UserWarning, match="in row 2500"):
        on_cluster = fit_spread(clone(model), table, "number", sample_weight="w")
    model.set_params(cv=PredefinedSplit(fold_of(np.arange(N), 3, seed=0)))
    assert_same(on_cluster, model.fit(table[FEATURES[:4]], table.number, table.w))


@pytest.mark.parametrize("n_wild", [6, 40])
def test_wild_targets_stay_in_the_figures_and_out_of_the_score(client, n_wild, monkeypatch):
    monkeypatch.setattr(fit, "SAMPLE_ROWS", 1000)
    table = TABLE[["a", "b", "number"]].copy()
    table.loc[table.index[7::70][:n_wild], "number"] += 1e5
    frame = dd.from_pandas(table, 3)
    with pytest.warns(UserWarning, match="'number' is far beyond all others in row 7"):
        model = PrunedTreeRegressor(max_depth=4, cv=2).fit(frame[["a", "b"]], frame.number)
    means = table.number.groupby(model.apply(table)).mean()
    np.testing.assert_allclose(model.rules().set_index("leaf").observed[means.index], means)
    assert model.predict(table).mean() == pytest.approx(table.number.mean(), abs=1e-6)
    result = evaluate(model, frame[["a", "b"]], frame.number)
    assert result.with_outliers < 0.05 < 0.35 < result.score


def test_a_wild_weight_stays_in_the_rates(client):
    table = TABLE[["a", "b", "two", "w"]].copy()
    table.loc[5, "w"] = 5000
    model = fit_spread(PrunedTreeClassifier(max_depth=3, cv=2), table, "two", sample_weight="w")
    chance = np.average(model.predict_proba(table)[:, 1], weights=table.w)
    assert chance == pytest.approx(np.average(table.two, weights=table.w))
    assert model.get_n_leaves() > 2


def test_shops_are_used_under_any_name_with_the_figure_for_new_ones(client):
    shops = np.arange(6000) % 150
    table = pd.DataFrame({"store_id": [f"s{shop}" for shop in shops], "y": shops % 2})
    frame = dd.from_pandas(table, 3)
    result = evaluate(PrunedTreeClassifier(cv=2), frame[["store_id"]], frame.y)
    assert result.new_units.column == "store_id"
    assert result.new_units.score < 0.6 < 0.99 < result.score


def test_a_few_rare_rows_do_not_decide_where_new_levels_go(client):
    table = pd.DataFrame({"item": ["ring"] * 4 + [*"abc"] * 300, "y": [200] * 4 + [0, 1, 2] * 300})
    model = fit_spread(PrunedTreeRegressor(outliers="keep", cv=2), table).prune(cp=0)
    assert model.predict(pd.DataFrame({"item": ["never seen"]})) < 10


def test_frequencies_are_repeated_rows(client):
    table = naive.counted_table()
    model = fit_spread(PrunedTreeClassifier(), table, frequency="n")
    expected = PrunedTreeClassifier().fit(table[["group", "size"]], table.y, frequency=table.n)
    columns = ["rule", "count"]
    pd.testing.assert_frame_equal(model.rules()[columns], expected.rules()[columns])


def test_reaching_the_default_bound_is_reported(client, monkeypatch):
    monkeypatch.setattr(backend, "MAX_LEAVES", 3)
    with pytest.warns(UserWarning, match="default bound of 3 leaves"):
        PrunedTreeRegressor().fit(spread()[FEATURES[:4]], spread().number)


def test_a_leak_is_reported(client, monkeypatch):
    monkeypatch.setattr(fit, "SAMPLE_ROWS", 500)
    frame = spread()
    with pytest.warns(UserWarning, match="'number' predicts the target perfectly"):
        PrunedTreeClassifier(max_depth=1).fit(frame[["a", "number"]], frame.two)


def test_an_index_that_repeats_across_partitions_is_no_identifier(client):
    table = pd.DataFrame({"price_index": np.tile(np.arange(5000), 3), "row_id": np.arange(15_000)})
    frame = dd.from_pandas(table.assign(y=table.price_index // 2500), 3)
    with pytest.warns(UserWarning, match="Left out 'row_id':"):
        model = PrunedTreeRegressor(max_depth=1).fit(frame[list(table)], frame.y)
    assert model.feature_importances_.tolist() == [1, 0]


def test_rows_that_cannot_fit_are_refused(client, monkeypatch):
    monkeypatch.setattr(connection, "USABLE", 1e-9)
    with pytest.raises(ValueError, match=r"would hold .* of binned rows"):
        PrunedTreeRegressor().fit(spread()[FEATURES], spread().number)


def test_a_frame_that_changes_between_passes_is_refused(client, tmp_path):
    def shrinking(partition):
        with open(tmp_path / "reads", "a") as log:
            log.write("x")
            return partition[log.tell() :]

    frame = spread(cuts=(0, N)).map_partitions(shrinking, meta=TABLE[:0])
    with pytest.raises(ValueError, match="had 2,999 rows when first read"):
        PrunedTreeRegressor().fit(frame[FEATURES], frame.number)


def test_a_killed_worker_changes_nothing(client):
    frame, model, levels = spread(), PrunedTreeRegressor(max_depth=5, cv=3), []
    expected = clone(model).fit(frame[FEATURES], frame.number)

    def kill_after_two_levels(steps):
        levels.append(steps)
        if len(levels) == 2:
            psutil.Process(min(client.run(os.getpid).values())).kill()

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
    assert "held-out rows" in run("show", "remote.json").stdout
    local = run(*events, "--workers", 1, "--quick", "-o", "local.json")
    assert "Left out 'loan_id'" in local.output
    assert load("local.json").to_text() == load("remote.json").to_text()
    run("predict", "local.json", "events", "-o", "scored.parquet")
    scored = pd.read_parquet("scored.parquet")
    assert (scored.prediction == scored.defaulted).mean() > 0.83
    example.loans(10).drop(columns="age").to_parquet("events/3.parquet")
    assert "disagree about the columns 'age'" in run(*events, "--workers", 1, fails=True).output


@pytest.mark.parametrize("prefix", ["", "file://"])
def test_the_command_line_reads_as_it_does_in_memory(client, run, prefix, monkeypatch):
    monkeypatch.setattr("prunus.cluster.parquet.PARTITION_CELLS", 2000)
    for year, start in enumerate(range(0, N, 1000)):
        part = TABLE[start : start + 1000][["a", "b", "day", "kind", "w", "two"]].assign(
            day=lambda table: table.day.dt.date,
            two=lambda table, year=year: (
                (table.two | (year == 1)).astype("boolean").mask(table.a < 1)
            ),
        )
        os.makedirs(f"events/year={year}")
        part = part.assign(kind=None) if year == 0 else part
        part.to_parquet(f"events/year={year}/part.parquet", row_group_size=300)
    options = "--target", "two", "--weight", "w", "--method", "none", "--max-depth", 4
    here = run("fit", "events", *options, "--quick").output
    cluster = "--scheduler", client.scheduler.address
    assert (
        run("fit", prefix + os.path.abspath("events"), *options, "--quick", *cluster).output == here
    )
    assert "] year " in here
    assert "in which 'two' is blank" in here


def test_a_target_that_only_the_folders_name(client, run):
    TABLE[["a", "b", "two"]].rename(columns={"b": "a.b"}).to_parquet("events", partition_cols="two")
    options = "fit", "events", "--target", "two", "--method", "none", "--max-depth", 2
    here = run(*options, "--quick").output
    assert run(*options, "--quick", "--scheduler", client.scheduler.address).output == here
    assert "3,000 rows and 2 columns" in here


def test_an_unreachable_scheduler(run, events, monkeypatch):
    monkeypatch.setattr(connection, "PATIENCE", 1)
    with socket.socket() as ours:  # bound, so that nobody else can be listening there
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert (
            "No Dask scheduler answers" in run(*events, "--scheduler", address, fails=True).output
        )


def test_text_is_typed_as_it_is_in_memory(client, run):
    rng = np.random.default_rng(0)
    n = rng.integers(0, 60, (6, N))
    X = pd.DataFrame(
        {
            "day": (np.datetime64("2024-01-01") + n[0]).tolist(),  # Dask makes text of these
            "due": [f"{1 + x // 5:02}/{1 + x % 5:02}/2024" for x in n[1]],
            "at": [f"{x // 4}:{x % 4 * 15:02}" for x in n[2]],
            "fee": [f"{x}.{x * 7:03}" if x else "NA" for x in n[3]],
            "home": np.array(["rent", "rent", "Rent", "own", ""])[n[4] % 5],
            "owner": np.where(n[5] < 30, "TRUE", "FALSE"),
        }
    )
    X.loc[N - 1, ["due", "fee"]] = "13/01/2024", "1,5"  # only the last partition settles these
    y = pd.Series(
        np.where((n[:4] < 30).sum(axis=0) + (n[4] % 5 < 3) + (n[5] < 30) > 3, "yes", "no")
    )
    expected = DecisionTreeClassifier(max_depth=6).fit(X, y)
    assert expected.model_.used_columns == list(range(6))
    frame = dd.from_pandas(X.assign(y=y), npartitions=3)
    X.assign(y=(y == "yes").astype(str)).to_parquet("t.parquet")
    flags = (
        "--scheduler",
        client.scheduler.address,
        "--method",
        "none",
        "--max-depth",
        6,
        "--quick",
    )
    run("fit", "t.parquet", "--target", "y", *flags, "-o", "tree.json")
    assert load("tree.json").classes_.tolist() == [False, True]
    for model in (
        DecisionTreeClassifier(max_depth=6).fit(frame[list(X)], frame.y),
        load("tree.json"),
    ):
        assert model.model_.schema.columns == expected.model_.schema.columns
        assert model.apply(frame).compute().tolist() == expected.apply(X).tolist()


@pytest.mark.parametrize("kind", [PrunedTreeClassifier, PrunedTreeRegressor])
def test_the_honest_score_is_that_of_a_refit_on_the_other_rows(client, folds_by_position, kind):
    y = TABLE.two if kind is PrunedTreeClassifier else TABLE.number
    model = kind(
        max_depth=5, search="fair", **{"class_weight": "balanced"} if y.name == "two" else {}
    )
    result = evaluate(model, spread()[FEATURES], spread()[y.name], spread().w)
    rounds, folds = np.divmod(fold_of(np.arange(N), MOST_LOTS // 5 * 5, seed=0), 5)
    held, X = rounds % 5 == 0, TABLE[FEATURES]
    model.set_params(cv=PredefinedSplit(folds[~held])).fit(X[~held], y[~held], TABLE.w[~held])
    measure = accuracy_score if y.name == "two" else r2_score
    expected = measure(y[held], model.predict(X[held]), sample_weight=TABLE.w[held])
    assert result.score == pytest.approx(expected, abs=0.01)
    assert result.baseline < result.interval[0] < result.score < result.interval[1]
    assert result.method == f"{held.sum():,} held-out rows"
    here = model.validate(X[held], y[held], TABLE.w[held]).estimate
    if y.name == "two":
        assert result.ranking.captured == pytest.approx(here.ranking.captured, abs=0.03)
    else:
        assert result.loss == pytest.approx(here.loss, rel=0.02)

    on_all = measure(y, model.predict(X), sample_weight=TABLE.w)
    assert model.score(X, y, TABLE.w) == pytest.approx(on_all)
    assert model.score(spread()[FEATURES], spread()[y.name], spread().w) == pytest.approx(on_all)


def test_the_honest_score_sees_through_a_tree_that_learns_by_heart(client):
    frame = spread(TABLE.assign(coin=np.random.default_rng(0).random(N) < 0.5))
    result = evaluate(DecisionTreeClassifier(), frame[FEATURES[:4]], frame.coin)
    assert result.interval[0] < 0.5 < result.interval[1]
    noise = 1 / np.sqrt(2 * MOST_LOTS / 5)  # of a standard error taken from the held-out lots
    assert np.ptp(result.interval) < (1 + 2 * noise) * coin_width(int(result.method.split()[0]))


@pytest.mark.parametrize("n_partitions", [1, 2])
def test_every_partition_is_read_in_trainings_order(n_partitions):
    days = pd.date_range("2023-01-01", periods=360)
    model = DecisionTreeClassifier().fit(pd.DataFrame({"d": days.strftime("%d/%m/%Y")}), days.month)

    def predicted(last):
        frame = dd.from_pandas(pd.DataFrame({"d": ["11/02/2023"] * 5 + [last] * 5}), n_partitions)
        return model.predict(frame).compute(scheduler="sync").tolist()

    assert predicted("13/11/2023") == [2] * 5 + [11] * 5
    with pytest.raises(ValueError, match="month first, unlike earlier rows or training"):
        predicted("11/13/2023")

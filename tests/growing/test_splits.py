"""Splits against brute force, and what must not change a tree."""

import naive
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import make_classification

from prunus import DecisionTreeClassifier, DecisionTreeRegressor, PrunedTreeClassifier
from prunus.growing import engine

CASES = [
    *((criterion, n) for criterion in ("gini", "entropy", "error") for n in (2, 4)),
    *((criterion, 0) for criterion in ("squared_error", "poisson", "absolute_error")),
]


def problem(seed, n_classes, weighted, n_rows=40, **table):
    rng = np.random.default_rng(seed)
    X = naive.random_table(rng, n_rows, **table)
    y = rng.integers(0, n_classes, n_rows) if n_classes else rng.gamma(2, size=n_rows)
    return X, y, rng.uniform(0.2, 3, n_rows) if weighted else np.ones(n_rows)


def estimator(n_classes, **options):
    return (DecisionTreeClassifier if n_classes else DecisionTreeRegressor)(**options)


def gain_of(leaves, y, w, criterion):
    parts = [naive.risk(y[leaves == leaf], w[leaves == leaf], criterion) for leaf in set(leaves)]
    return naive.risk(y, w, criterion) - sum(parts)


@pytest.mark.parametrize(("criterion", "n_classes"), CASES)
@pytest.mark.parametrize("weighted", [False, True])
def test_each_column_gets_its_best_split(criterion, n_classes, weighted):
    for seed in range(6):
        X, y, w = problem(seed, n_classes, weighted, categories=criterion != "absolute_error")
        for name in X:
            min_leaf = 1 if name == "kind" else 1 + 3 * (seed % 3)
            model = estimator(
                n_classes, criterion=criterion, max_depth=1, min_samples_leaf=min_leaf
            )
            leaves = model.fit(X[[name]], y, w).apply(X[[name]])
            expected, _ = naive.best_split(X[[name]], y, w, criterion, min_leaf)
            assert gain_of(leaves, y, w, criterion) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(("criterion", "n_classes"), [c for c in CASES if c[0] != "error"])
def test_a_tree_equals_its_naive_twin(criterion, n_classes):
    for seed in range(3):
        X, y, w = problem(seed, n_classes, True, 90, categories=criterion != "absolute_error")
        model = estimator(n_classes, criterion=criterion, max_depth=3).fit(X, y, w)
        assert naive.groups(model.apply(X)) == naive.grow(X, y, w, criterion, 3)


def test_absolute_error_orders_levels_by_their_medians():
    X = pd.DataFrame({"kind": np.repeat(["a", "b", "c", None], 5)})
    y = np.array([0, 0, 0, 0, 90, 10, 10, 10, 10, 10, 1, 1, 1, 1, 1, 11, 11, 11, 11, -90])
    model = DecisionTreeRegressor(criterion="absolute_error", max_depth=1).fit(X, y)
    assert model.predict(X)[::5].tolist() == [1, 10, 1, 10]


def test_fair_search_charges_columns_for_their_ways_to_split():
    def handicap(values):
        count = values.nunique(dropna=False)
        if values.dtype.kind != "f":
            return 0.5 * 0.64 * (count - 2)
        return 0.5 * min(np.log(count - 1), 1.5 + 0.5 * np.log(count - 1))

    differs = 0
    for seed in range(12):
        X, y, w = problem(seed, 2, False, 80)
        model = PrunedTreeClassifier(search="fair", max_depth=1).fit(X, y).prune(n_leaves=2)
        _, left = naive.best_split(X, y, w, "entropy", 3, handicap)
        greedy = naive.best_split(X, y, w, "entropy", 3)[1]
        assert gain_of(model.apply(X), y, w, "entropy") == pytest.approx(
            gain_of(left, y, w, "entropy")
        )
        differs += not np.array_equal(left, greedy)
    assert differs > 0


@settings(max_examples=60)
@given(st.integers(0, 10_000), st.sampled_from(CASES))
def test_whole_weights_equal_repeated_rows(seed, case):
    criterion, n_classes = case
    X, y, _ = problem(seed, n_classes, False)
    counts = np.random.default_rng(seed).integers(0, 4, len(y))
    rows = np.repeat(np.arange(len(y)), counts)
    weighted = estimator(n_classes, criterion=criterion).fit(X, y, counts)
    repeated = estimator(n_classes, criterion=criterion).fit(X.iloc[rows], y[rows])
    assert np.array_equal(weighted.apply(X), repeated.apply(X))
    assert np.allclose(weighted.predict(X), repeated.predict(X))


@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeClassifier(),
        DecisionTreeClassifier(max_features=3),
        DecisionTreeRegressor(),
        PrunedTreeClassifier(cv=3),
    ],
)
@pytest.mark.slow
def test_the_thread_count_changes_nothing(model, tmp_path):
    X, y = make_classification(40_000, 12, n_informative=6, n_classes=3, flip_y=0.1, random_state=0)
    X = pd.DataFrame(X).add_prefix("c").assign(kind="L" + (X[:, 0] * 5).astype(int).astype(str))
    for n_jobs in (1, 3):
        model.set_params(n_jobs=n_jobs).fit(X, y).save(tmp_path / f"{n_jobs}.json")
    assert (tmp_path / "1.json").read_bytes() == (tmp_path / "3.json").read_bytes()


def test_a_split_without_gain_opens_the_way_to_xor():
    X = np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 5)
    y = X[:, 0] ^ X[:, 1]
    assert DecisionTreeClassifier().fit(X, y).score(X, y) == 1


def test_ordered_categories_split_by_their_order():
    sizes = pd.Categorical(["S", "M", "L"] * 20, ["S", "M", "L", "XL"], ordered=True)
    X = pd.DataFrame({"size": sizes})
    assert DecisionTreeClassifier().fit(X, sizes == "M").get_n_leaves() == 3
    model = DecisionTreeClassifier().fit(X, sizes == "L")
    assert model.predict(pd.DataFrame({"size": ["S", "XL", "new"]})).tolist() == [
        False,
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("low", "high", "printed"),
    [
        (0.1234, 0.2871, "0.2"),
        (2, 3, "2"),
        (70, 80, "75"),
        (1234.5, 2900.1, "2000"),
        (-0.5, 0.7, "0"),
    ],
)
def test_thresholds_are_short(low, high, printed):
    model = PrunedTreeClassifier(search="greedy").fit([[low], [high]] * 30, [0, 1] * 30)
    assert model.rules().rule[0].removesuffix(" (or blank)") == f"x0 up to {printed}"


@settings(max_examples=300)
@given(
    st.lists(
        st.floats(min_value=-1.79e308) | st.just(-np.inf), min_size=2, max_size=12, unique=True
    )
)
def test_a_threshold_separates_any_two_floats(values):
    X, y = np.array(values)[:, None], np.arange(len(values))
    assert DecisionTreeClassifier().fit(X, y).predict(X).tolist() == y.tolist()


@pytest.mark.parametrize("spacing", [2.0**-52, 2.0**-40])
def test_values_that_differ_in_their_last_bits_sort_correctly(spacing):
    steps = np.random.default_rng(0).permutation(5000)
    X = (1 + steps * spacing)[:, None]
    model = DecisionTreeRegressor().fit(X, steps)
    assert model.get_depth() == 13
    assert np.array_equal(model.predict(X), steps)


def test_max_features_follows_the_seed():
    X, y = make_classification(300, 10, random_state=0)
    texts = [
        DecisionTreeClassifier(max_features=1, random_state=s).fit(X, y).to_text()
        for s in (1, 1, 2)
    ]
    roots = {
        DecisionTreeClassifier(max_features=1, max_depth=1, random_state=s)
        .fit(X, y)
        .feature_importances_.argmax()
        for s in range(80)
    }
    assert texts[0] == texts[1] != texts[2]
    assert len(roots) == 10


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error", "poisson"])
def test_screening_changes_no_tree(criterion, monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 8))
    y = np.exp(X[:, 0] * X[:, 1] + 2 * rng.normal(size=4000)).round(1)
    X[:, 1], X[rng.random(X.shape) < np.linspace(0, 0.3, 8)] = X[:, 1].round(2), np.nan
    if criterion in ("gini", "entropy"):
        model, y = DecisionTreeClassifier(criterion=criterion), y > 5
    else:
        model = DecisionTreeRegressor(criterion=criterion, min_samples_leaf=2)
        y += 1e9 * (criterion == "squared_error")
    screened = model.fit(X, y).model_.tree
    monkeypatch.setattr(engine, "_can_screen", lambda *_: False)
    scanned = model.fit(X, y).model_.tree
    assert len(screened) > 500
    assert np.array_equal(screened.column, scanned.column)
    assert np.array_equal(screened.threshold, scanned.threshold)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("n_rows", [45, 60, 700])
def test_skipping_blocks_of_rows_loses_no_split_among_many_classes(n_rows, weighted):
    for seed in range(6):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.normal(size=(n_rows, 3)), columns=list("abc")).round({"b": 1})
        y = np.digitize(X.sum(axis=1) + seed * rng.normal(size=n_rows), [-1, 0, 1])
        X["c"], min_leaf = X.c.mask((y == seed % 4) & (X.a > 0)), 1 + 4 * (seed % 3)
        w = rng.uniform(0.2, 3, n_rows) if weighted else np.ones(n_rows)
        model = DecisionTreeClassifier(criterion="entropy", max_depth=1, min_samples_leaf=min_leaf)
        expected, _ = naive.best_split(X, y, w, "entropy", min_leaf)
        assert gain_of(model.fit(X, y, w).apply(X), y, w, "entropy") == pytest.approx(expected)

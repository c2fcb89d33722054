"""Guided growth."""

import naive
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import RidgeCV

from prunus import DecisionTreeRegressor, PrunedTreeClassifier, PrunedTreeRegressor
from prunus.common.workers import Workers
from prunus.growing import linear
from prunus.growing.guided import one_tree, student, teacher
from prunus.growing.guided.backend import GuidedBackend
from prunus.growing.sorted_columns import RankedColumns, sort_columns


def smooth(seed, n_rows=300):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 5))
    return X, X @ [1, 1, 0.7, 0.5, 0] + rng.normal(size=n_rows)


def test_it_is_more_accurate_and_steadier_on_smooth_data():
    fresh, truth = smooth(99, 3000)
    results = {}
    for search in ("fair", "guided"):
        said = np.array(
            [PrunedTreeRegressor(search=search).fit(*smooth(s)).predict(fresh) for s in range(4)]
        )
        results[search] = np.array([((said - truth) ** 2).mean(), said.var(axis=0).mean()])
    assert (results["guided"] < 0.9 * results["fair"]).all()


def test_a_small_table_gets_more_leaves_where_it_has_less_noise():
    X, y = smooth(0)
    noisy, exact = (PrunedTreeRegressor().fit(X, x).get_n_leaves() for x in (y, X.sum(axis=1)))
    assert 10 < noisy < exact


def test_auto_is_guided_unless_the_data_is_a_tree_or_the_options_classical():
    X, _, truth = naive.planted(0)
    fits = [
        PrunedTreeRegressor().fit(*smooth(0)),
        PrunedTreeClassifier().fit(X, truth),
        PrunedTreeRegressor(prune_on="error").fit(*smooth(0)),
    ]
    assert [model.model_.provenance.search for model in fits] == ["guided", "fair", "fair"]


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("sampled", [False, True])
def test_limits_counts_and_rates_are_those_of_real_rows(n_classes, sampled, monkeypatch):
    if sampled:
        monkeypatch.setattr(one_tree, "MOST_ROWS", 150)
        for method in ("is_worth_trying", "prefers"):
            monkeypatch.setattr(GuidedBackend, method, lambda *_: True)
    rng = np.random.default_rng(0)
    X, w = naive.random_table(rng, 400), rng.uniform(0.5, 2, 400)
    y = np.digitize(
        X.smooth.fillna(0) + (X.kind == "a") + rng.normal(size=400) / 2, [0, 1, 2][: n_classes - 1]
    )
    limits = {
        "min_samples_leaf": 8,
        "min_samples_split": 40,
        "min_weight_fraction_leaf": 0.03,
        "max_depth": 5,
    }
    model = PrunedTreeClassifier(search="auto" if sampled else "guided", **limits)
    model = model.fit(X, y, w).prune(cp=0)
    leaves, tree = model.apply(X), model.model_.tree
    for rule in model.rules().itertuples():
        rows = leaves == rule.leaf
        assert rule.rows == rows.sum() >= 8
        assert w[rows].sum() >= 0.03 * w.sum()
        assert rule.observed == pytest.approx(np.average(y[rows] == rule.rate_of, weights=w[rows]))
    assert (tree.n_rows[tree.splits] >= 40).all()
    assert sampled or np.array_equal(
        tree.others_left[tree.splits],
        tree.weight[tree.splits + 1] > tree.weight[tree.right[tree.splits]],
    )
    assert 2 < model.get_depth() <= 5
    assert np.allclose(model.predict_proba(X).sum(axis=1), 1)


def test_no_teacher_sees_the_rows_that_validate_its_tree(monkeypatch):
    seen = []

    def spy(data, *rest):
        seen.append(set(data.y))
        return teacher.teach(data, *rest)

    monkeypatch.setattr(student, "teach", spy)
    X, y = smooth(0, 100)
    PrunedTreeRegressor(search="guided", cv=[(range(60), range(60, 100))]).fit(X, y)
    assert sorted(seen, key=len) == [set(y[:60]), set(y)]


@pytest.mark.parametrize("n_columns", [5, 80])
def test_the_ridge_equals_scikit_learns(n_columns):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50, n_columns))
    y = X[:, :1] + rng.normal(size=(50, 1))
    reference = RidgeCV(linear._PENALTIES).fit(X, y)
    assert np.allclose(
        linear.Ridge(X, y, np.ones(50), False).predict(X).ravel(), reference.predict(X).ravel()
    )


def test_the_teachers_blend_is_not_fooled_by_copies(monkeypatch):
    blends = []
    monkeypatch.setattr(
        teacher, "_blend", lambda *parts: blends.append(parts) or np.array([0.5, 0.5])
    )
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(150, 40)), rng.normal(size=150)
    PrunedTreeRegressor(search="guided", cv=2).fit(np.tile(X, (5, 1)), np.tile(y, 5))
    forest, ridge, wanted = max(blends, key=lambda parts: len(parts[0]))
    assert np.corrcoef([wanted, forest, ridge])[0, 1:].max() < 0.2


def test_extreme_values_do_not_upset_the_teacher():
    X, y = smooth(0)
    table = (
        pd.DataFrame(X)
        .add_prefix("c")
        .assign(c0=X[:, 0] * 4e307, c4=np.where(X[:, 4] > 1, np.inf, 0), c3=1.0)
    )
    assert PrunedTreeRegressor(search="guided").fit(table, 1e12 + y).score(table, 1e12 + y) > 0.5


def test_rows_made_of_source_rows_cells_are_sorted_as_those_cells_would_be():
    rng = np.random.default_rng(0)
    X, model = naive.random_table(rng, 60), DecisionTreeRegressor()
    data = model._dataset(X, model._roles(rng.normal(size=60), None, {}), model._options())
    columns, sources = np.arange(X.shape[1]), rng.integers(0, 60, (X.shape[1], 900), np.int32)
    ranked = RankedColumns.of(sort_columns(data.matrix, data.schema, columns, Workers()))
    direct = sort_columns(data.matrix[sources.T, columns], data.schema, columns, Workers())
    assert np.array_equal(ranked.sorted_copies(sources).entries, direct.entries)


def test_labelled_rows_keep_the_teachers_chances_on_average():
    chances = np.array([[0.95, 0.04, 0.01], [0.2, 0.5, 0.3], [0, 0, 1]])
    answers = np.repeat(chances, 20_000, axis=0)
    rows, labels, shares = student._as_labelled_rows(answers, np.random.default_rng(0))
    found = np.bincount(rows // 20_000 * 3 + labels.astype(int), shares, 9) / 20_000
    np.testing.assert_allclose(found, chances.ravel(), atol=0.005)
    np.testing.assert_allclose(np.bincount(rows, shares), 1)

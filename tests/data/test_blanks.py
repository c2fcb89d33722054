"""The strategies for blanks."""

import naive
import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold

from prunus import DecisionTreeRegressor, PrunedTreeRegressor, PrunusWarning, load
from prunus.data.normal import fill_from_normal, fit_normal

RNG = np.random.default_rng(0)
X = naive.random_table(RNG, 300)
Y = (X.smooth.fillna(1) + (X.kind == "a") + RNG.normal(size=300) / 3).to_numpy()


def test_impute_equals_filling_by_hand():
    fills = {**X.median(numeric_only=True), "kind": X.kind.mode()[0]}
    model = DecisionTreeRegressor(missing="impute", max_depth=5).fit(X, Y)
    by_hand = DecisionTreeRegressor(max_depth=5).fit(X.fillna(fills), Y)
    assert np.array_equal(model.predict(X), by_hand.predict(X.fillna(fills)))


def test_drop_rows_trains_on_complete_rows_and_says_so():
    complete = X.notna().all(axis=1).to_numpy()
    with pytest.warns(PrunusWarning, match=f"Left out {(~complete).sum()} rows with blanks"):
        model = DecisionTreeRegressor(missing="drop_rows").fit(X, Y)
    assert np.array_equal(
        model.predict(X), DecisionTreeRegressor().fit(X[complete], Y[complete]).predict(X)
    )


def test_drop_columns_leaves_out_the_emptiest_and_says_so():
    sparse = X.assign(sparse=np.where(np.arange(300) % 2, Y, np.nan))
    with pytest.warns(PrunusWarning, match="over 30% of rows: 'sparse'"):
        model = DecisionTreeRegressor(missing="drop_columns").fit(sparse, Y)
    assert np.array_equal(model.predict(X), DecisionTreeRegressor().fit(X, Y).predict(X))


def test_em_reaches_the_closed_form_for_one_incomplete_column():
    first = RNG.normal(size=500)
    second = np.where(first > 0.3, np.nan, 5 + 2 * first + RNG.normal(size=500))
    matrix, known = np.column_stack([first, second]), first <= 0.3
    filled = fill_from_normal(fit_normal(matrix, np.ones(500), [0, 1]), matrix)
    regression = np.polyval(np.polyfit(first[known], second[known], 1), first)
    assert np.allclose(filled[:, 1], np.where(known, second, regression), atol=0.02)


@pytest.mark.parametrize("missing", ["learn", "impute", "em", "drop_rows", "drop_columns"])
def test_each_strategy_is_fitted_inside_the_folds(missing):
    folds = list(KFold(3).split(X))
    options = {"missing": missing, "max_depth": 3, "min_samples_leaf": 3}
    options |= {"max_missing": 0.15} if missing == "drop_columns" else {}
    model = PrunedTreeRegressor(cv=folds, search="greedy", shrinkage=0, **options).fit(X, Y)
    refits = [
        DecisionTreeRegressor(**options).fit(X.iloc[a], Y[a]).predict(X.iloc[b]) for a, b in folds
    ]
    expected = np.mean((np.concatenate(refits) - Y) ** 2)
    assert model.pruning_table_.cv_error.iloc[-1] == pytest.approx(expected)


@pytest.mark.parametrize("missing", ["learn", "impute", "em", "drop_rows", "drop_columns"])
def test_each_strategy_is_saved_and_scores_blanks(missing, tmp_path):
    model = PrunedTreeRegressor(missing=missing).fit(X, Y)
    model.save(tmp_path / "tree.json")
    rows = pd.concat([X, X.iloc[:0].reindex([0])])
    assert np.array_equal(load(tmp_path / "tree.json").predict(rows), model.predict(rows))
    assert model.score(X, Y) > 0.4

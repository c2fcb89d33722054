"""The scikit-learn contract, and the kinds of table that go in."""

import pickle

import naive
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from prunus import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    PrunedTreeClassifier,
    PrunedTreeRegressor,
)


def expected_failures(estimator):
    reason = "weights are rescaled to mean 1, so that their unit does not matter"
    is_pruned = type(estimator).__name__.startswith("Pruned")
    return {"check_sample_weight_equivalence_on_dense_data": reason} if is_pruned else {}


@parametrize_with_checks(
    [
        DecisionTreeClassifier(),
        DecisionTreeRegressor(),
        PrunedTreeClassifier(),
        PrunedTreeRegressor(),
    ],
    expected_failed_checks=expected_failures,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_pipeline_grid_search_clone_and_pickle():
    X, y, truth = naive.planted(0, 400)
    pipeline = make_pipeline(StandardScaler(), PrunedTreeClassifier(cv=3))
    search = GridSearchCV(pipeline, {"prunedtreeclassifier__max_depth": [1, 3]}, cv=2).fit(X, y)
    assert search.best_params_ == {"prunedtreeclassifier__max_depth": 3}
    assert pickle.loads(pickle.dumps(search)).score(X, truth) > 0.9
    with pytest.raises(NotFittedError):
        clone(search.best_estimator_[-1]).predict(X)


@pytest.mark.parametrize(
    ("table", "column"),
    [(pl.from_pandas, pl.from_pandas), (pa.table, pa.array), (pd.DataFrame.convert_dtypes, list)],
)
def test_every_frame_library_gives_the_same_tree(table, column, loans, classifier):
    X, y = loans
    model = PrunedTreeClassifier().fit(table(X), column(y))
    assert model.rules().rule.tolist() == classifier.rules().rule.tolist()
    assert np.array_equal(classifier.predict_proba(table(X)), model.predict_proba(X))


def test_any_array_layout_gives_the_same_answers():
    X, y, _ = naive.planted(0, 300)
    X = np.ascontiguousarray(X.astype(np.float32), dtype=float)
    expected = DecisionTreeClassifier().fit(X, y).apply(X)
    for same in (
        np.asfortranarray(X),
        np.repeat(X, 2, 1)[:, ::2],
        X.astype("f4"),
        X.astype(object),
        X.tolist(),
    ):
        assert np.array_equal(DecisionTreeClassifier().fit(same, y).apply(same), expected)


@pytest.mark.parametrize("labels", [[0, 1], [3, 7]])
def test_numbered_columns_are_matched_by_their_numbers(labels):
    X = pd.DataFrame(dict(zip(labels, ([0.0, 1.0], [1.0, 0.0]), strict=True)))
    assert DecisionTreeClassifier().fit(X, [0, 1]).predict(X[labels[::-1]]).tolist() == [0, 1]


def test_prediction_converts_to_the_stored_types():
    X = pd.DataFrame({"size": [1.5, 2.5] * 10, "code": pd.Categorical([7, 7, 8, 8] * 5)})
    y = X["size"] + X.code.astype(int) * 2
    model = DecisionTreeRegressor().fit(X, y)
    assert np.array_equal(model.predict(X.astype(str)), y)
    assert np.array_equal(model.predict(X.astype(float)), y)
    with pytest.raises(ValueError, match="'size' has 'big' on row 0"):
        model.predict(X.assign(size="big"))


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (sparse.eye(50_000).tocsr(), np.arange(50_000) % 2, "cells of a sparse matrix"),
        (sparse.csr_array((10, 30_000)), np.arange(10) % 2, "Columns: 30,000 is above"),
        (np.eye(4), [0, 1], "2 values for 4 rows"),
        (pd.DataFrame(np.eye(2), columns=["a", "a"]), [0, 1], "named 'a'"),
        (pd.DataFrame({"a": [[1], [2]]}), [0, 1], "'a' holds lists"),
    ],
)
def test_unusable_input_is_refused(X, y, message):
    with pytest.raises(ValueError, match=message):
        DecisionTreeClassifier().fit(X, y)

"""Small inputs that break other tools: extreme values, twin columns and many classes."""

import numpy as np
import pandas as pd
import pytest
from tables import IS_LATE, ROW, assert_exports_agree, both_classifiers, one_column

from prunus import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    PrunedTreeClassifier,
    PrunedTreeRegressor,
    load,
)

both_regressors = pytest.mark.parametrize("kind", [DecisionTreeRegressor, PrunedTreeRegressor])


@both_classifiers
@pytest.mark.parametrize(
    "x",
    [
        1_700_000_000 + ROW,
        pd.Timestamp("2024-01-01") + pd.to_timedelta(ROW, "s"),
        ROW * 1e-10,
        np.where(IS_LATE, 1.7e308, 1.5e308),
        0.001 + ROW * 1e-6,
        np.where(IS_LATE, np.nan, 5),
    ],
    ids=["large", "seconds", "tiny", "huge", "close", "blank"],
)
def test_two_leaves_and_no_error(kind, x):
    model = kind().fit(one_column(x), IS_LATE)
    assert (model.get_n_leaves(), model.score(one_column(x), IS_LATE)) == (2, 1)
    assert_exports_agree(model, one_column(x))


@both_classifiers
def test_infinity_is_a_value(kind, tmp_path):
    X, y = one_column(np.repeat([-np.inf, 0, 1, np.inf], 50)), np.repeat([1, 0, 0, 1], 50)
    kind().fit(X, y).save(tmp_path / "tree.json")
    model = load(tmp_path / "tree.json")
    assert model.score(X, y) == 1
    assert_exports_agree(model, X)


@both_regressors
@pytest.mark.parametrize("y", [1e9 + IS_LATE, 99.9 + IS_LATE, 1e-20 * IS_LATE, 1e30 * IS_LATE])
def test_the_targets_offset_and_scale_change_no_split(kind, y):
    model = kind().fit(one_column(ROW), y)
    assert model.get_n_leaves() == 2
    assert np.array_equal(model.predict(one_column(ROW)), y)


def test_a_thousand_classes():
    y = np.repeat(np.arange(1000), 5)
    X = pd.DataFrame({"x": y + np.random.default_rng(0).random(5000) / 2})
    assert DecisionTreeClassifier().fit(X, y).score(X, y) == 1
    assert PrunedTreeClassifier().fit(X, y).score(X, y) > 0.8


@both_classifiers
def test_categories_are_sets(kind):
    assert kind().fit(one_column(pd.Categorical(10 * (ROW % 8))), ROW % 2).get_n_leaves() == 2
    assert kind(categorical=[0]).fit((10 * (ROW % 8))[:, None], ROW % 2).get_n_leaves() == 2
    assert kind().fit(one_column("L" + (ROW % 40).astype(str)), ROW % 40 % 3).get_n_leaves() == 3
    mixed = one_column([1, "a", 2.5, None] * 50)
    assert kind().fit(mixed, ROW % 4).score(mixed, ROW % 4) == 1


@both_classifiers
def test_of_two_identical_columns_only_one_is_used(kind):
    assert kind().fit(one_column(ROW).assign(copy=ROW), IS_LATE).feature_importances_.tolist() == [
        1,
        0,
    ]

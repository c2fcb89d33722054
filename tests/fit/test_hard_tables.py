"""Tables that are hard to size: tiny, rare, pure noise, grouped or ordered in time."""

import numpy as np
import pytest
from coverage_checks import coin_width
from sklearn.model_selection import TimeSeriesSplit
from tables import ROW, one_column, rare_events

from prunus import PrunedTreeClassifier, PrunedTreeRegressor, evaluate


def test_a_split_that_changes_no_decision_is_kept():
    chances = PrunedTreeClassifier().fit(*rare_events()).predict_proba(one_column([0, 1]))[:, 1]
    assert chances == pytest.approx([0.01, 0.30], abs=0.01)


def test_a_class_too_rare_to_fill_the_folds():
    y = np.repeat([0, 1, 2], [100, 99, 1])
    assert PrunedTreeClassifier().fit(one_column(ROW), y).score(one_column(ROW), y) >= 0.99


@pytest.mark.parametrize("method", ["cv", "cv_average", "holdout", "reduced_error", "limits"])
@pytest.mark.parametrize("y", [[1], [1] * 30, [0, 1], [0, 0, 1, 1, 1]])
@pytest.mark.parametrize("kind", [PrunedTreeClassifier, PrunedTreeRegressor])
def test_tiny_tables_and_single_classes(kind, y, method):
    X = one_column(np.arange(len(y)))
    model = kind(method=method).fit(X, y)
    assert model.get_n_leaves() == 1
    assert len(model.explain(X)) == len(y)


@pytest.mark.parametrize("kind", [PrunedTreeClassifier, PrunedTreeRegressor])
def test_noise_gives_the_root_nearly_always(kind):
    rng = np.random.default_rng(0)
    sizes = [
        kind().fit(rng.random((200, 6)), rng.integers(0, 2, 200)).get_n_leaves() for _ in range(20)
    ]
    assert sizes.count(1) >= 18


def test_groups_keep_like_rows_from_flattering_the_tree():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(100), 10)
    X, y = rng.random((100, 4))[groups], rng.integers(0, 2, 100)[groups]
    X += rng.random(X.shape) / 1000
    assert PrunedTreeClassifier().fit(X, y).get_n_leaves() > 10
    assert PrunedTreeClassifier().fit(X, y, groups=groups).get_n_leaves() <= 3
    result = evaluate(PrunedTreeClassifier(), X, y, groups=groups)
    assert result.interval[0] < 0.5 < result.interval[1] + 0.05
    assert 0.15 < np.ptp(result.interval) < coin_width(100)


def test_time_ordered_folds_give_the_forward_error():
    X, y = one_column(np.arange(600)), np.random.default_rng(0).normal(size=600).cumsum()
    shuffled = PrunedTreeRegressor().fit(X, y).pruning_table_.cv_error.min()
    by_splitter = PrunedTreeRegressor(cv=TimeSeriesSplit(5))
    for model in (by_splitter.fit(X, y), PrunedTreeRegressor().fit(X, y, order=X.x)):
        assert model.pruning_table_.cv_error.min() > 4 * shuffled
    assert evaluate(by_splitter, X, y).score < 0.8 < evaluate(PrunedTreeRegressor(), X, y).score

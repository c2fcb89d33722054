"""`evaluate`, `compare` and `stability`."""

import naive
import numpy as np
import pytest
from coverage_checks import coin_width
from sklearn import metrics
from sklearn.model_selection import KFold, cross_val_predict

from prunus import (
    DecisionTreeClassifier,
    PrunedTreeClassifier,
    PrunedTreeRegressor,
    compare,
    evaluate,
    stability,
)
from prunus.diagnostics import comparison

FOLDS = KFold(3, shuffle=True, random_state=0)


def test_evaluate_equals_refitting_by_hand():
    X, y, _ = naive.planted(0, 400)
    result = evaluate(PrunedTreeClassifier(cv=3), X, y, cv=FOLDS)
    chances = cross_val_predict(PrunedTreeClassifier(cv=3), X, y, cv=FOLDS, method="predict_proba")[
        :, 1
    ]
    assert np.allclose(result.predictions.probability_True, chances)
    assert result.measures.to_dict() == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(y, chances > 0.5),
            "balanced_accuracy": metrics.balanced_accuracy_score(y, chances > 0.5),
            "brier": 2 * metrics.brier_score_loss(y, chances),
            "log_loss": metrics.log_loss(y, chances),
            "auc": metrics.roc_auc_score(y, chances),
        }
    )
    assert np.array_equal(result.confusion, metrics.confusion_matrix(y, chances > 0.5))
    assert result.baseline == pytest.approx(1 - y.mean())


def test_a_numeric_target_with_weights_against_a_bootstrap(amounts):
    (X, y), rng = amounts, np.random.default_rng(0)
    w = rng.uniform(0.5, 2, len(y))
    result = evaluate(PrunedTreeRegressor(search="fair"), X, y, w)
    y, said = y.to_numpy(), result.predictions.prediction.to_numpy()
    assert result.score == pytest.approx(metrics.r2_score(y, said, sample_weight=w))
    assert result.measures.mae == pytest.approx(
        metrics.mean_absolute_error(y, said, sample_weight=w)
    )
    draws = rng.integers(0, len(y), (500, len(y)))
    scores = [metrics.r2_score(y[rows], said[rows], sample_weight=w[rows]) for rows in draws]
    assert result.interval == pytest.approx(np.quantile(scores, [0.025, 0.975]), abs=0.012)


def test_random_labels_among_hundreds_of_columns_score_as_chance():
    rng = np.random.default_rng(0)
    result = evaluate(PrunedTreeClassifier(cv=5), rng.normal(size=(200, 300)), np.arange(200) % 2)
    assert result.interval[0] < 0.5 < result.interval[1]
    assert np.ptp(result.interval) < coin_width(200)


def test_a_size_that_the_user_chose_is_the_size_evaluated(classifier, loans):
    assert evaluate(classifier.prune(n_leaves=1), *loans, cv=2).n_leaves == [1, 1]


def test_with_an_order_only_later_rows_are_scored():
    X, y, _ = naive.planted(0, 300)
    result = evaluate(DecisionTreeClassifier(), X, y, order=-np.arange(300))
    assert result.predictions.index.tolist() == list(range(250))
    assert "time-ordered" in result.method


def test_compare_says_when_a_linear_model_would_serve_better():
    X = np.random.default_rng(0).normal(size=(300, 8))
    result = compare(PrunedTreeRegressor(search="fair"), X, X.sum(axis=1), cv=2)
    assert result.table.score.idxmax() == "linear model"
    assert "A linear model would serve better" in result.summary
    assert "Simplicity has a price" in result.summary


def test_compare_on_data_that_a_tree_suits(loans):
    model = PrunedTreeClassifier(search="fair")
    result = compare(model, *loans, cv=2)
    scores = result.table.score
    assert scores["this tree"] == evaluate(model, *loans, cv=2).score
    assert scores["this tree"] > max(scores["unpruned tree"], scores["trivial answer"])
    assert "costs nothing" in result.summary
    assert "linear" not in result.summary


def test_stability_tells_a_steady_tree_from_a_restless_one():
    X, y, _ = naive.planted(0)
    steady = stability(PrunedTreeClassifier(search="fair"), X, y)
    restless = stability(DecisionTreeClassifier(), X, y)
    assert steady.columns[["a", "b"]].tolist() == [1, 1]
    assert set(steady.first_question.index) <= {"a", "b"}
    assert max(steady.n_leaves) < min(restless.n_leaves)
    assert steady.changed < 0.02 < restless.changed


def test_a_list_of_folds_cannot_be_nested():
    X, y, _ = naive.planted(0, 60)
    with pytest.raises(ValueError, match="list of folds"):
        evaluate(PrunedTreeClassifier(cv=list(FOLDS.split(X))), X, y)


@pytest.mark.parametrize(("most", "cv"), [(80, None), (79, None), (79, 5)])
def test_compare_holds_out_a_fifth_of_many_rows(most, cv, monkeypatch):
    monkeypatch.setattr(comparison, "ENOUGH_ROWS", most)
    monkeypatch.setattr(comparison, "ENOUGH_EVENTS", 10)
    (X, y, _), model = naive.planted(0, 400), PrunedTreeClassifier(search="fair")
    result, whole = compare(model, X, y, cv=cv), evaluate(model, X, y)
    ours, is_whole = result.table.loc["this tree"], most == 80 or cv == 5
    assert ("80 held-out rows" in result.summary) != is_whole
    assert (ours.score == whole.score) if is_whole else (ours.low < whole.score < ours.high)
    assert (ours.high - ours.low > 1.5 * np.ptp(whole.interval)) != is_whole


@pytest.mark.parametrize(
    ("n_events", "groups", "is_whole"),
    [
        (50, None, False),
        (45, None, True),
        (200, np.arange(400) // 2, False),
        (200, np.arange(400) // 20, True),
        (200, np.maximum(np.arange(400), 200), True),
    ],
)
def test_compare_takes_every_fold_of_few_events_or_groups(n_events, groups, is_whole, monkeypatch):
    monkeypatch.setattr(comparison, "ENOUGH_ROWS", 30)
    monkeypatch.setattr(comparison, "ENOUGH_EVENTS", 10)
    X = np.random.default_rng(0).normal(size=(400, 2))
    y = X[:, 0].argsort().argsort() < n_events
    summary = compare(PrunedTreeClassifier(search="fair"), X, y, groups=groups).summary
    assert ("held-out rows" in summary) != is_whole

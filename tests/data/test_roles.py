"""The target, weights and frequencies, and how they are paired with the rows."""

import naive
import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold, cross_val_score
from tables import IS_LATE, ROW, both_classifiers, noisy, one_column

from prunus import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    PrunedTreeClassifier,
    PrunedTreeRegressor,
    PrunusWarning,
    evaluate,
)


@both_classifiers
def test_a_blank_target_is_refused_and_counted(kind):
    with pytest.raises(ValueError, match=r"blank .* in 3 rows"):
        kind().fit(one_column(ROW), [None] * 3 + ["a"] * 197)


@pytest.mark.parametrize(
    "kind",
    [DecisionTreeClassifier, DecisionTreeRegressor, PrunedTreeClassifier, PrunedTreeRegressor],
)
def test_the_unit_of_weights_and_rows_without_weight_change_nothing(kind, loans):
    X, y = loans[0][:300], loans[1][:300] == "yes"
    w = np.random.default_rng(0).integers(0, 4, 300)
    expected = kind().fit(X[w > 0], y[w > 0], w[w > 0])
    for factor in (1, 0.1, 1e-200, 1e200):
        model = kind().fit(X, y, w * factor)
        assert np.array_equal(model.apply(X), expected.apply(X))
        assert np.allclose(model.predict(X), expected.predict(X))


@pytest.mark.parametrize("bad", [-1, np.nan, np.inf])
def test_a_bad_weight_is_refused(bad):
    with pytest.raises(ValueError, match=r"(?i)weight"):
        PrunedTreeClassifier().fit(one_column(ROW), IS_LATE, np.where(ROW == 5, bad, 1))


@pytest.mark.parametrize("kind", [PrunedTreeClassifier, DecisionTreeClassifier])
def test_frequencies_are_repeated_rows(kind):
    table = naive.counted_table().assign(id=range(12))
    table = table if kind is PrunedTreeClassifier else table.drop(columns="id")
    X, expanded = table.drop(columns=["y", "n"]), table.loc[table.index.repeat(table.n)]
    model = kind().fit(X, table.y, frequency=table.n)
    expected = kind().fit(expanded[["group", "size"]], expanded.y)
    pd.testing.assert_frame_equal(model.rules(), expected.rules())
    assert model.get_n_leaves() >= 3
    result = evaluate(model, X, table.y, frequency=table.n, cv=2)
    by_hand = evaluate(expected, expanded[["group", "size"]], expanded.y, cv=2)
    assert result.interval == by_hand.interval
    assert result.predictions.index.value_counts(sort=False).tolist() == table.n.tolist()


def test_frequencies_on_the_command_line(run):
    naive.counted_table().to_csv("counts.csv", index=False)
    options = "--target", "y", "--frequency", "n"
    assert "5,670 rows and 2 columns" in run("fit", "counts.csv", *options, "-o", "t.json").output
    assert "On these 5,670 rows" in run("evaluate", "t.json", "counts.csv", *options).output
    validated = run("fit", "counts.csv", *options, "--validation", "counts.csv").output
    assert "by 5,670 held-out rows" in validated


@pytest.mark.parametrize(
    ("count", "message"),
    [(1.5, "whole number"), (-1, "whole number"), (np.nan, "blank"), (0, "no row"), (1e9, "limit")],
)
def test_a_bad_frequency_is_refused(count, message):
    with pytest.raises(ValueError, match=message):
        PrunedTreeClassifier().fit([[0], [1]], [0, 1], frequency=[count, count])


@pytest.mark.parametrize("role", ["y", "sample_weight", "groups", "order", "frequency"])
def test_labels_in_another_order_are_refused(role):
    X, y = noisy(0, 30)
    roles = {"y": pd.Series(y)} | {role: pd.Series(np.arange(1, 31)).sample(frac=1, random_state=0)}
    with pytest.raises(ValueError, match=f"X and {role} have the same index labels in different"):
        PrunedTreeRegressor().fit(X, **roles)


def test_other_labels_are_paired_by_position_but_not_in_score():
    X, y = noisy(0, 30)
    model = DecisionTreeRegressor().fit(X, pd.Series(y, index=range(100, 130)))
    assert model.score(X, y) == 1
    with pytest.raises(ValueError, match="different orders"):
        model.score(X, pd.Series(y).sort_values())


@pytest.mark.parametrize("kind", [PrunedTreeClassifier, DecisionTreeClassifier])
@pytest.mark.parametrize("options", [{"class_weight": {"c3": 5}}, {"costs": {("c3", "c1"): 5}}])
def test_a_class_that_a_fold_lacks_may_be_named(kind, options):
    X, y = np.arange(40)[:, None] % 2, np.array(["c3", *["c2", "c1"] * 19, "c2"])
    with pytest.warns(PrunusWarning, match="names 'c3', which no row has"):
        scores = cross_val_score(kind(**options), X, y, cv=KFold(2), error_score="raise")
    assert scores[0] == 0.95
    with pytest.raises(ValueError, match="Did you mean 'c1'"):
        kind(class_weight={"C1": 5}).fit(X, y)

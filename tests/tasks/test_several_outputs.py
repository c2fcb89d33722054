"""Several outputs, against scikit-learn."""

import itertools

import naive
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics, tree

import prunus
from prunus import PrunedTreeClassifier, PrunedTreeRegressor, evaluate


def table(seed, n_rows=400):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 4)).astype(np.float32).astype(float)
    X[:, 3] = X[:, 3].round()
    Y = np.column_stack([X[:, 0] + X[:, 3], X[:, 1] * X[:, 0], 3 * X[:, 2]])
    return X, Y + rng.normal(size=Y.shape), rng.uniform(0.5, 2, n_rows)


@pytest.mark.parametrize("criterion", ["squared_error", "poisson", "gini", "entropy"])
@pytest.mark.parametrize("has_blanks", [False, True])
def test_the_tree_is_scikit_learns(criterion, has_blanks):
    X, Y, weight = table(0)
    X[::7, :2] = np.nan if has_blanks else X[::7, :2]
    options = {
        "criterion": criterion,
        "min_samples_leaf": 8,
        "min_impurity_decrease": 0.002,
        "random_state": 0,
    }
    name = "DecisionTreeClassifier" if criterion in ("gini", "entropy") else "DecisionTreeRegressor"
    if "Classifier" in name:
        Y = np.digitize(Y, [-1, 1]).clip(max=[2, 1, 2])
        options["class_weight"] = [{0: 2, 1: 1, 2: 1}, {0: 1, 1: 3}, {0: 1, 1: 1, 2: 1}]
    else:
        Y = np.exp(Y / 3) if criterion == "poisson" else Y + 100
    ours, theirs = (getattr(x, name)(**options).fit(X, Y, weight) for x in (prunus, tree))
    assert ours.get_n_leaves() > 10
    assert naive.groups(ours.apply(X)) == naive.groups(theirs.apply(X))
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X))
    np.testing.assert_allclose(np.sort(ours.tree_.impurity), np.sort(theirs.tree_.impurity))
    assert ours.score(X, Y, weight) == pytest.approx(
        theirs.score(X, Y, weight)
        if "Regressor" in name
        else np.average((theirs.predict(X) == Y).all(axis=1), weights=weight)
    )
    assert ours.n_outputs_ == 3
    if "Classifier" in name:
        for mine, other in zip(ours.predict_proba(X), theirs.predict_proba(X), strict=True):
            np.testing.assert_allclose(mine, other)
        assert ours.n_classes_.tolist() == theirs.n_classes_.tolist()


def test_a_set_of_levels_is_the_best_of_all():
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 7, 300)
    Y = rng.normal(size=(7, 2))[codes] + rng.normal(size=(300, 2))
    X = pd.DataFrame({"level": pd.Categorical(codes)})
    said = prunus.DecisionTreeRegressor(max_depth=1).fit(X, Y).predict(X)
    sides = (np.isin(codes, x) for n in (1, 2, 3) for x in itertools.combinations(range(7), n))
    least = min(sum(Y[side].var(axis=0).sum() * side.sum() for side in (x, ~x)) for x in sides)
    assert ((said - Y) ** 2).sum() == pytest.approx(least)


def test_a_pruned_tree_serves_every_output_whatever_its_unit():
    (X, Y, _), (fresh, truth, _) = table(1, 1500), table(2)
    model, units = PrunedTreeRegressor().fit(X, Y), np.array([1e6, 1, 1e-3])
    np.testing.assert_allclose(
        PrunedTreeRegressor().fit(X, Y * units).predict(X), model.predict(X) * units
    )
    assert metrics.r2_score(truth, model.predict(fresh), multioutput="raw_values").min() > 0.1
    result = evaluate(model, X, Y)
    said = result.predictions.filter(like="prediction")
    assert result.score == pytest.approx(metrics.r2_score(Y, said))
    assert result.measures.r2_y1 == pytest.approx(metrics.r2_score(Y[:, 1], said.prediction_y1))
    assert model.pruning_table_.query("chosen").train_score.item() == pytest.approx(
        model.score(X, Y)
    )


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (PrunedTreeClassifier(), "need DecisionTreeClassifier"),
        (PrunedTreeRegressor(search="guided"), "guided' is not supported for several outputs"),
        (PrunedTreeRegressor(monotonic_cst=[1, 0, 0, 0]), "monotonic_cst is not supported"),
        (prunus.DecisionTreeRegressor(criterion="absolute_error"), "absolute_error' is not"),
    ],
)
def test_what_several_outputs_cannot_do_is_refused_by_name(model, message):
    X, Y, _ = table(0, 50)
    with pytest.raises(ValueError, match=message):
        model.fit(X, (Y > 0) * 1)


def test_a_slip_in_one_output_leaves_the_questions():
    X, Y, _ = table(1, 1500)
    slipped = np.where(np.arange(Y.size).reshape(Y.shape) == 22, 1e7, Y)
    with pytest.warns(prunus.PrunusWarning, match="'y1' is far beyond all others"):
        model = PrunedTreeRegressor().fit(X, slipped)
    loaded = Y + (slipped - Y).mean(axis=0)
    assert model.score(X, loaded) > PrunedTreeRegressor().fit(X, Y).score(X, Y) - 0.03


def test_the_loss_on_other_rows_adds_up_the_outputs():
    X, y = np.arange(40.0)[:, None], np.random.default_rng(0).normal(size=(40, 2))
    model = prunus.DecisionTreeRegressor(max_depth=2).fit(X, y)
    expected = ((model.predict(X) - y) ** 2).sum(axis=1).mean()
    assert model.validate(X, y).loss == pytest.approx(expected)

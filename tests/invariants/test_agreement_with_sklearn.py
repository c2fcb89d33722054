"""`DecisionTree*` divides the training rows as scikit-learn does, where gains do not tie."""

import naive
import numpy as np
import pytest
from sklearn import tree as theirs

import prunus as ours

CRITERIA = ["gini", "entropy", "log_loss", "squared_error", "absolute_error", "poisson"]
LIMITS = [
    {"max_depth": 3},
    {"min_samples_split": 120},
    {"min_samples_split": 0.2},
    {"min_samples_leaf": 35},
    {"min_samples_leaf": 0.07},
    {"min_weight_fraction_leaf": 0.06},
    {"max_leaf_nodes": 9},
    {"min_impurity_decrease": 0.02},
    {"ccp_alpha": 0.02, "min_samples_leaf": 10},
]


def problem(criterion, weighted, blanks, n_classes=3):
    rng = np.random.default_rng(7)
    X = rng.normal(size=(600, 4)).astype(np.float32).astype(float)
    signal = X[:, 0] + X[:, 1] * X[:, 2] + 0.6 * rng.normal(size=600)
    X[rng.random(X.shape) < 0.1 * blanks] = np.nan
    w = rng.uniform(0.5, 2, 600) if weighted else None
    if criterion in CRITERIA[:3]:
        return "DecisionTreeClassifier", X, np.digitize(signal, [0, 1][: n_classes - 1]), w
    return "DecisionTreeRegressor", X, np.exp(signal / 2), w


def fit_both(name, X, y, w, **options):
    """scikit-learn breaks ties at random, so take the seed that comes closest, of a few."""
    mine = getattr(ours, name)(**options).fit(X, y, w)
    for seed in range(10):
        reference = getattr(theirs, name)(random_state=seed, **options).fit(X, y, w)
        if np.array_equal(mine.apply(X), reference.apply(X)):
            break
    return mine, reference


def assert_same(mine, reference, X):
    assert naive.groups(mine.apply(X)) == naive.groups(reference.apply(X))
    method = "predict_proba" if hasattr(mine, "predict_proba") else "predict"
    assert np.allclose(getattr(mine, method)(X), getattr(reference, method)(X))


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize(("weighted", "blanks"), [(False, False), (True, False), (True, True)])
def test_each_criterion_and_limit(criterion, weighted, blanks):
    # Unweighted medians tie all the time, and so are compared with weights only.
    name, X, y, w = problem(criterion, weighted or criterion == "absolute_error", blanks)
    for limits in LIMITS:
        mine, reference = fit_both(name, X, y, w, criterion=criterion, **limits)
        assert mine.get_n_leaves() > 1
        assert_same(mine, reference, X)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_pruning_path_importances_and_decision_path(criterion):
    name, X, y, w = problem(criterion, True, False)
    mine, reference = fit_both(name, X, y, w, criterion=criterion, min_samples_leaf=15)
    path, expected = (model.cost_complexity_pruning_path(X, y, w) for model in (mine, reference))
    assert np.allclose(path.ccp_alphas, expected.ccp_alphas)
    assert np.allclose(path.impurities, expected.impurities)
    assert np.allclose(mine.feature_importances_, reference.feature_importances_)
    assert (mine.decision_path(X) != reference.decision_path(X)).nnz == 0
    assert np.array_equal(mine.apply(X), reference.apply(X))


@pytest.mark.parametrize("class_weight", ["balanced", {0: 3.0, 2: 0.5}])
def test_class_weight(class_weight):
    name, X, y, _ = problem("gini", False, False)
    assert_same(*fit_both(name, X, y, None, class_weight=class_weight, min_samples_leaf=30), X)


@pytest.mark.parametrize("criterion", ["gini", "squared_error", "poisson", "absolute_error"])
def test_monotone_constraints(criterion):
    name, X, y, w = problem(criterion, True, False, n_classes=2)
    options = {"criterion": criterion, "monotonic_cst": [1, -1, 0, 1], "min_samples_leaf": 20}
    assert_same(*fit_both(name, X, y, w, **options), X)


@pytest.mark.parametrize("name", ["DecisionTreeClassifier", "DecisionTreeRegressor"])
def test_the_defaults_are_theirs(name):
    expected = getattr(theirs, name)().get_params()
    assert expected.items() <= getattr(ours, name)().get_params().items()

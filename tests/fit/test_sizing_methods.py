"""Each way of choosing a size against a naive version, and on planted structure."""

import math

import naive
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn import tree as reference
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit

from prunus import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    PrunedTreeClassifier,
    PrunedTreeRegressor,
)
from prunus.common.workers import Workers
from prunus.data.roles import Roles
from prunus.data.rows import read_rows
from prunus.fit.arranging import arrange
from prunus.fit.folds import make_folds
from prunus.model.options import Options

PLAIN = {"search": "greedy", "shrinkage": 0, "min_samples_leaf": 5}
RNG = np.random.default_rng(3)
X = RNG.random((300, 3))
Y = 2 * (X[:, 0] > 0.5) + 2 * X[:, 1] + RNG.normal(size=300) * 0.7
FOLDS = list(KFold(4, shuffle=True, random_state=0).split(X))


def plain_tree(rows, **options):
    return DecisionTreeRegressor(min_samples_leaf=5, **options).fit(X[rows], Y[rows])


def errors(rows, held, **options):
    return (plain_tree(rows, **options).predict(X[held]) - Y[held]) ** 2


def fold_errors(rows, held, **options):
    """A fold's tree is never printed, so it cuts at midpoints, as scikit-learn does."""
    tree = reference.DecisionTreeRegressor(min_samples_leaf=5, random_state=0, **options)
    return (tree.fit(X[rows], Y[rows]).predict(X[held]) - Y[held]) ** 2


def probes(rows):
    tree = reference.DecisionTreeRegressor(min_samples_leaf=5)
    alphas = tree.cost_complexity_pruning_path(X[rows], Y[rows]).ccp_alphas[::-1]
    return [10 * alphas[0], *np.sqrt(alphas[1:] * alphas[:-1])]


@pytest.mark.parametrize("rule", ["min", "1se"])
def test_cv(rule):
    losses = np.array(
        [
            np.concatenate([fold_errors(*fold, ccp_alpha=a) for fold in FOLDS])
            for a in probes(slice(None))
        ]
    )
    error, std = losses.mean(axis=1), losses.std(axis=1) / math.sqrt(300)
    table = PrunedTreeRegressor(cv=FOLDS, size_rule=rule, **PLAIN).fit(X, Y).pruning_table_
    assert np.allclose(table.cv_error, error)
    assert np.allclose(table.cv_std, std)
    assert np.allclose(table.cv_score, 1 - error / Y.var())
    best = error.argmin()
    expected = {
        "min": best,
        "1se": np.argmax(error <= error[best] + std[best]),
    }
    assert table.chosen.argmax() == expected[rule]


def test_a_function_as_the_size_rule():
    model = PrunedTreeRegressor(size_rule=lambda table: (table.n_leaves >= 9).idxmax(), **PLAIN)
    table = model.fit(X, Y).pruning_table_
    assert model.get_n_leaves() == table.n_leaves[table.n_leaves >= 9].min()


def test_cv_average():
    splits = list(ShuffleSplit(5, test_size=0.3, random_state=0).split(X))
    cps = [
        min(probes(rows), key=lambda a: round(fold_errors(rows, held, ccp_alpha=a).sum(), 9))
        / Y[rows].var()
        for rows, held in splits
    ]
    model = PrunedTreeRegressor(method="cv_average", cv=splits, **PLAIN).fit(X, Y)
    assert np.allclose(model.predict(X), plain_tree(slice(None), cp=np.mean(cps)).predict(X))


def test_holdout():
    rows, held = FOLDS[0]
    curve = [np.mean((Y[held] - Y[rows].mean()) ** 2)]
    curve += [errors(rows, held, max_leaf_nodes=n).mean() for n in range(2, 40)]
    best = next(n for n in range(len(curve)) if curve[n] <= min(curve[n : n + 11]) + 1e-12)
    model = PrunedTreeRegressor(method="holdout", cv=FOLDS[:1], **PLAIN).fit(X, Y)
    assert np.allclose(model.predict(X), plain_tree(rows, max_leaf_nodes=best + 1).predict(X))
    assert np.allclose(model.plot_pruning().lines[1].get_ydata(), curve[: best + 11])


def test_reduced_error():
    rows, held = FOLDS[1]
    full = plain_tree(rows)
    passes = full.decision_path(X).toarray().T > 0
    loss = [((Y[held][node[held]] - Y[rows][node[rows]].mean()) ** 2).sum() for node in passes]
    leaves = naive.prune_upwards(full.model_.tree, loss)
    model = PrunedTreeRegressor(method="reduced_error", cv=FOLDS[1:2], **PLAIN).fit(X, Y)
    groups = {frozenset(np.flatnonzero(passes[n, rows])) for n in leaves}
    assert naive.groups(model.apply(X[rows])) == groups


def test_pessimistic():
    def bound(n, wrong):
        if wrong == 0:
            return n * (1 - 0.25 ** (1 / n))
        z, f = 0.6744897501960817, (wrong + 0.5) / n
        return (
            n
            * (f + z * z / (2 * n) + z * math.sqrt(f / n - f * f / n + z * z / (4 * n * n)))
            / (1 + z * z / n)
        )

    table, y, _ = naive.planted(1, 500)
    full = DecisionTreeClassifier(criterion="entropy").fit(table, y)
    passes = full.decision_path(table).toarray().T > 0
    loss = [bound(node.sum(), min(y[node].sum(), (~y[node]).sum())) for node in passes]
    leaves = naive.prune_upwards(full.model_.tree, loss, slack=0.1)
    model = PrunedTreeClassifier(method="pessimistic", search="greedy", min_samples_leaf=1)
    expected = {frozenset(np.flatnonzero(passes[n])) for n in leaves}
    assert naive.groups(model.fit(table, y).apply(table)) == expected
    assert len(leaves) < full.get_n_leaves()


def test_limits():
    grid = {
        (depth, split): sum(
            fold_errors(*f, max_depth=depth, min_samples_split=split).sum() for f in FOLDS
        )
        for depth in range(1, 13)
        for split in (2, 5, 10, 15, 20, 30, 40, 50, 70, 100)
    }
    model = PrunedTreeRegressor(method="limits", cv=FOLDS, size_rule="min", **PLAIN).fit(X, Y)
    depth, split = model.model_.provenance.limits
    assert grid[depth, split] == pytest.approx(min(grid.values()))
    assert model.model_.held_out.error == pytest.approx(grid[depth, split] / 300)
    expected = plain_tree(slice(None), max_depth=depth, min_samples_split=split)
    assert np.allclose(model.predict(X), expected.predict(X))


@pytest.mark.parametrize(
    "method", ["cv", "cv_average", "holdout", "reduced_error", "pessimistic", "limits"]
)
def test_each_method_keeps_planted_structure_and_drops_most_noise(method):
    table, y, _ = naive.planted(0)
    fresh, _, truth = naive.planted(1)
    model = PrunedTreeClassifier(method=method).fit(table, y)
    assert model.score(fresh, truth) > 0.92
    assert model.get_n_leaves() < DecisionTreeClassifier().fit(table, y).get_n_leaves() / 3
    assert model.feature_importances_[:2].sum() > 0.5
    assert model.pruning_table_.query("chosen").n_leaves.item() == model.get_n_leaves()


@pytest.mark.parametrize("scoring", ["brier", "log_loss", "error", "cost"])
def test_each_scoring_of_classes(scoring):
    y, w, (_, held) = np.digitize(Y, [1.5, 3]), RNG.uniform(1, 2, 300), FOLDS[0]
    options = {"method": "holdout", "cv": FOLDS[:1], "costs": {(2, 1): 4}, "shrinkage": 5}
    model = PrunedTreeClassifier(scoring=scoring, **options).fit(X, y, w)
    chances, said = model.predict_proba(X[held]), model.predict(X[held])
    expected = {
        "brier": metrics.brier_score_loss(y[held], chances, sample_weight=w[held]),
        "log_loss": metrics.log_loss(y[held], chances, sample_weight=w[held]),
        "error": metrics.zero_one_loss(y[held], said, sample_weight=w[held]),
        "cost": np.average((said != y[held]) + 3 * ((y[held] == 2) & (said == 1)), weights=w[held]),
    }
    assert model.pruning_table_.query("chosen").cv_error.item() == pytest.approx(expected[scoring])


def test_absolute_error_is_scored_as_such():
    model = PrunedTreeRegressor(criterion="absolute_error", method="holdout", cv=FOLDS[:1]).fit(
        X, Y
    )
    held = FOLDS[0][1]
    expected = np.abs(model.predict(X[held]) - Y[held]).mean()
    assert model.pruning_table_.query("chosen").cv_error.item() == pytest.approx(expected)


def test_costs_change_the_decision_and_not_the_probabilities(loans, classifier):
    model = PrunedTreeClassifier(costs={("yes", "no"): 9}).fit(*loans)
    chances = model.predict_proba(loans[0])
    assert np.array_equal(chances, classifier.predict_proba(loans[0]))
    assert np.array_equal(model.predict(loans[0]) == "yes", 9 * chances[:, 1] > chances[:, 0])
    assert (model.predict(loans[0]) != classifier.predict(loans[0])).any()


def test_default_folds_are_stratified_grouped_or_ordered():

    y, keys = np.arange(300) < 30, RNG.integers(0, 40, 300)

    def folds(**how):
        data = read_rows(X, Roles({"target": y, **how}, "classification"), Options())
        return make_folds(arrange(data, Workers())[0], Options(), 0, 10)

    assert [y[held].sum() for _, held in folds()] == [3] * 10
    assert sum(held for _, held in folds(groups=keys)).tolist() == [1] * 300
    assert not any(set(keys[train]) & set(keys[held]) for train, held in folds(groups=keys))
    assert [keys[train].max() < keys[held].min() for train, held in folds(order=keys)] == [
        True
    ] * 10


def test_a_splitter_gets_the_groups():
    groups = np.arange(300) // 10
    by_splitter = PrunedTreeRegressor(cv=GroupKFold(3)).fit(X, Y, groups=groups)
    by_list = PrunedTreeRegressor(cv=list(GroupKFold(3).split(X, Y, groups))).fit(
        X, Y, groups=groups
    )
    pd.testing.assert_frame_equal(by_splitter.pruning_table_, by_list.pruning_table_)
    with pytest.raises(ValueError, match="divides a group"):
        PrunedTreeRegressor(cv=FOLDS).fit(X, Y, groups=groups)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "best"}, "method must be one of"),
        ({"criterion": "poisson"}, "criterion must be one of .*gini"),
        ({"scoring": "cost"}, "needs costs"),
        ({"cp": 0.1, "ccp_alpha": 0.1}, "not both"),
        ({"cp": 0.1, "method": "holdout"}, "cp and ccp_alpha"),
        ({"method": "pessimistic", "cv": 5}, "takes no cv"),
        ({"method": "holdout", "size_rule": "1se"}, "no size_rule"),
        ({"method": "holdout", "cv": FOLDS}, "needs one split"),
        ({"max_missing": 0.5}, "drop_columns"),
        ({"costs": {(True, "maybe"): 2}}, "no class 'maybe'"),
        ({"class_weight": {"maybe": 2}}, "no class 'maybe'"),
        ({"monotonic_cst": {"x9": 1}}, "no column 'x9'"),
        ({"cv": [([0, 1], [1, 2])]}, "trains on"),
        ({"cv": [([0], [300])]}, "outside"),
        ({"cv": 1}, "cv must be"),
        ({"max_depth": 2.5}, "max_depth must be"),
        ({"size_rule": lambda table: -1}, "row of the table"),
        ({"criterion": "error", "search": "fair"}, "does not work"),
    ],
)
def test_senseless_options_are_refused_by_name(options, message):
    with pytest.raises(ValueError, match=message):
        PrunedTreeClassifier(**options).fit(X, Y > 2)

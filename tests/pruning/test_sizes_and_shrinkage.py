"""The weakest-link sequence against all subtrees, resizing, and shrinkage."""

from itertools import pairwise

import naive
import numpy as np
import pytest

from prunus import DecisionTreeClassifier, DecisionTreeRegressor, PrunedTreeRegressor


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("penalty", ["cp", "ccp_alpha"])
def test_each_penalty_gives_the_smallest_best_subtree(seed, penalty):
    rng = np.random.default_rng(seed)
    X, y = naive.random_table(rng, 60), rng.integers(0, 3, 60)
    full = DecisionTreeClassifier(max_depth=4).fit(X, y)
    passes, ones = full.decision_path(X).toarray().T > 0, np.ones(60)
    criterion = "error" if penalty == "cp" else "gini"
    risks = np.array([naive.risk(y[rows], ones[rows], criterion) / 60 for rows in passes])
    subtrees = list(naive.subtrees(full.model_.tree))
    unit = risks[0] if penalty == "cp" else 1
    for alpha in (1 / 120, 1 / 60, 0.02, 1 / 30, 0.05, 0.3):  # some are exact ties
        best = min(subtrees, key=lambda s: (round(risks[s].sum() + alpha * len(s), 10), len(s)))
        model = DecisionTreeClassifier(max_depth=4, **{penalty: alpha / unit}).fit(X, y)
        assert naive.groups(model.apply(X)) == {frozenset(np.flatnonzero(passes[n])) for n in best}


def test_the_table_runs_from_the_root_and_prune_reaches_each_row(regressor, amounts):
    X, y = amounts
    table = regressor.pruning_table_
    assert table.n_leaves[0] == 1
    assert table.query("chosen").n_leaves.item() == regressor.get_n_leaves()
    for row in table.iloc[:: len(table) // 8].itertuples():
        for size in ({"n_leaves": row.n_leaves}, {"cp": row.cp}):
            pruned = regressor.prune(**size)
            assert pruned.get_n_leaves() == row.n_leaves
        assert np.mean((pruned.predict(X) - y) ** 2) == pytest.approx(row.train_error)
        assert pruned.score(X, y) == pytest.approx(row.train_score, abs=1e-9)


def test_resizing_keeps_node_numbers_and_leaves_the_original_alone(classifier, loans):
    X, _ = loans
    before = classifier.apply(X)
    larger = classifier.prune(n_leaves=40)
    assert larger.get_n_leaves() > classifier.get_n_leaves()
    assert larger.decision_path(X).toarray()[np.arange(len(X)), before].all()
    assert np.array_equal(classifier.apply(X), before)


def test_pruning_by_node_adds_a_row_outside_the_sequence(classifier, loans):
    pruned = classifier.prune(n_leaves=30).prune(nodes=[1])
    assert 1 in pruned.apply(loans[0])
    row = pruned.pruning_table_.query("chosen").iloc[0]
    assert row.n_leaves == pruned.get_n_leaves()
    assert np.isnan(row.cv_error)


@pytest.mark.parametrize(
    ("size", "message"),
    [
        ({}, "exactly one"),
        ({"n_leaves": 2, "cp": 0.1}, "exactly one"),
        ({"n_leaves": 0}, "from 1 up"),
        ({"cp": float("nan")}, "from 0 up"),
        ({"nodes": [9999]}, "not in this tree"),
    ],
)
def test_a_bad_size_is_refused(classifier, size, message):
    with pytest.raises(ValueError, match=message):
        classifier.prune(**size)


def test_shrinkage_follows_its_formula():
    X, y, _ = naive.planted(0, 200)
    model = PrunedTreeRegressor(shrinkage=12, search="greedy").fit(X, y).prune(n_leaves=15)
    passes = model.decision_path(X).toarray() > 0
    for row in range(0, 200, 10):
        path = sorted(
            (passes[:, node] for node in np.flatnonzero(passes[row])), key=sum, reverse=True
        )
        value = y.mean()
        for above, below in pairwise(path):
            value += (y[below].mean() - y[above].mean()) / (1 + 12 / above.sum())
        assert model.predict(X.iloc[[row]])[0] == pytest.approx(value)


@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeRegressor(),
        PrunedTreeRegressor(search="fair", shrinkage=30),
        PrunedTreeRegressor(search="guided"),
    ],
)
def test_monotone_constraints_hold_at_every_size(model):
    rng = np.random.default_rng(0)
    X = rng.random((400, 3))
    y = np.sin(7 * X[:, 0]) + 2 * X[:, 0] - X[:, 1] + X[:, 2] + rng.normal(size=400)
    model.set_params(monotonic_cst=[1, -1, 0]).fit(X, y)
    for n_leaves in (5, 20, 400):
        pruned = model.prune(n_leaves=n_leaves)
        for column, direction in ((0, 1), (1, -1)):
            moved = X.copy()
            moved[:, column] += rng.random(400) / 2
            assert (direction * (pruned.predict(moved) - pruned.predict(X)) >= 0).all()
    assert pruned.get_n_leaves() > 15

"""A table that is nearly all zeros gives the tree that the dense engine gives."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse

from prunus import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    PrunedTreeClassifier,
    evaluate,
)
from prunus.data import sparse as blocks
from prunus.growing import exact, sparse_columns


def table(seed, n_rows=400, n_columns=60, density=0.03):
    """Cells of both signs, with ties, a stored zero and a column that is nearly full."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_columns)).round(1) * (rng.random((n_rows, n_columns)) < density)
    X[:, 3], X[:, 5] = rng.integers(-2, 6, n_rows), 0
    score, X = X @ rng.normal(size=n_columns) + 0.3 * rng.normal(size=n_rows), sparse.csr_array(X)
    X.data[0] = 0
    return X, score


@pytest.fixture
def sorted_sparsely(monkeypatch):
    calls = []

    def counted(*arguments):
        calls.append(1)
        return sparse_columns.sort_sparse(*arguments)

    monkeypatch.setattr(exact, "sort_sparse", counted)
    monkeypatch.setattr(sparse_columns, "FEWEST_CELLS", 0)
    monkeypatch.setattr(blocks, "CELLS_AT_ONCE", 5000)
    return calls


def by_thirds(score):
    return np.digitize(score, np.quantile(score, [1 / 3, 2 / 3]))


CASES = {
    "two classes": (DecisionTreeClassifier(), lambda score: score > 0),
    "three classes": (DecisionTreeClassifier(min_samples_leaf=3, n_jobs=2), by_thirds),
    "entropy": (DecisionTreeClassifier(criterion="entropy"), by_thirds),
    "a number": (DecisionTreeRegressor(min_samples_leaf=2), np.asarray),
    "monotone": (DecisionTreeRegressor(monotonic_cst=[1, -1, 0] * 20), np.asarray),
    "poisson": (DecisionTreeRegressor(criterion="poisson"), lambda score: abs(score).round()),
    "sized": (PrunedTreeClassifier(search="fair"), lambda score: score > 0),
}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_the_tree_is_that_of_the_dense_engine(case, weighted, sorted_sparsely, monkeypatch):
    (X, score), (model, target), new = table(0), CASES[case], table(1)[0]
    weight = np.random.default_rng(2).lognormal(size=400) if weighted else None
    text, said = model.fit(X, target(score), weight).to_text(), model.predict(new)
    assert (n_sorted := len(sorted_sparsely))
    monkeypatch.setattr(sparse_columns, "MOST_FILLED", 0)
    assert model.fit(X.toarray(), target(score), weight).to_text() == text
    assert len(sorted_sparsely) == n_sorted
    np.testing.assert_allclose(model.predict(new.toarray()), said)


@pytest.mark.parametrize(
    "options",
    [
        {"max_features": 9},
        {"splitter": "random"},
        {"criterion": "absolute_error"},
        {"categorical": 3},
    ],
    ids=str,
)
@pytest.mark.parametrize("blank", [False, True])
def test_what_needs_every_cell_still_takes_a_sparse_matrix(options, blank, sorted_sparsely):
    X, y = table(0)
    X.data[7] = np.nan if blank else 1
    fit = DecisionTreeRegressor(max_depth=5, **options).fit
    assert fit(X, y).to_text() == fit(X.toarray(), y).to_text()
    assert not sorted_sparsely


@pytest.mark.parametrize("kind", [sparse.coo_matrix, sparse.csc_matrix, sparse.lil_array])
def test_every_layout_can_be_scored_and_evaluated(kind, sorted_sparsely):
    X, score = table(0)
    y, model = np.column_stack([score > 0, score > 1]), DecisionTreeClassifier(max_depth=4)
    both = (model.fit(x, y).predict_proba(x) for x in (kind(X), X.toarray()))
    np.testing.assert_array_equal(*both)
    ours, dense = (evaluate(model.fit(x, y[:, 0]), x, y[:, 0]) for x in (kind(X), X.toarray()))
    assert ours.score == dense.score


def test_a_sparse_matrix_is_never_dense_as_a_whole():
    rng = np.random.default_rng(0)
    X = sparse.csr_array((np.ones(40_000), rng.integers([[20_000], [5000]], size=(2, 40_000))))
    y, model = X[:, :2500].sum(axis=1) > 1, DecisionTreeClassifier(max_depth=5)
    tracemalloc.start()
    model.fit(X, y, rng.random(len(y))).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * np.prod(X.shape) / 5


def test_whole_numbers_are_read_as_a_dense_copy_has_them():
    y = np.arange(40) % 2
    repeated = np.ones(6000, "u1"), np.zeros(6000, int), np.append(0, np.cumsum(300 * y))
    X = sparse.csr_array(repeated, shape=(40, 3))
    assert DecisionTreeClassifier().fit(X, y).score(X, y) == 1
    with pytest.raises(ValueError, match="too close together"):
        DecisionTreeClassifier().fit(sparse.csr_array(2**60 + y[:, None]), y)

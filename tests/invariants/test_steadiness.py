"""What must not change a sized tree: order, seeds, uneven weights, or the size of the table."""

import naive
import numpy as np
import pandas as pd
import pytest
from tables import noisy

from prunus import PrunedTreeClassifier, PrunedTreeRegressor, evaluate
from prunus.growing.guided import one_tree, screening


@pytest.mark.parametrize("search", ["auto", "fair"])
@pytest.mark.parametrize("kind", [PrunedTreeClassifier, PrunedTreeRegressor])
def test_order_and_left_out_columns_change_nothing(kind, search):
    rng = np.random.default_rng(0)
    X = naive.random_table(rng, 500).assign(level="L" + rng.integers(0, 20, 500).astype(str))
    X = X.assign(twice=2 * X.smooth, flag=rng.random(500) < 0.5)
    odd = X.level.str[1:].astype(int) % 2
    y = (X.smooth.fillna(0) + odd + rng.normal(size=500)).round().clip(-1, 2)
    w, rows = rng.integers(1, 4, 500), rng.permutation(500)
    other = X.iloc[rows, ::-1].assign(**{"Unnamed: 0": np.arange(500), "constant": 1})
    model = kind(search=search).fit(X, y, w)
    twin = kind(search=search).fit(other, y.iloc[rows], w[rows])
    pd.testing.assert_frame_equal(twin.rules(), model.rules(), check_exact=True)
    assert model.get_n_leaves() > 2


def test_the_order_of_an_array_changes_neither_the_tree_nor_its_score():
    rng = np.random.default_rng(0)
    X, rows = rng.integers(0, 2, (400, 12)), rng.permutation(400)
    y = X[:, :4].sum(axis=1) + rng.normal(size=400) > 2
    model, twin = (
        PrunedTreeClassifier().fit(X, y),
        PrunedTreeClassifier().fit(X[rows, ::-1], y[rows]),
    )
    assert np.array_equal(model.predict_proba(X), twin.predict_proba(X[:, ::-1]))
    fair = PrunedTreeClassifier(search="fair")
    assert evaluate(fair, X, y).score == evaluate(fair, X[rows, ::-1], y[rows]).score


@pytest.mark.parametrize(("search", "most"), [("auto", 2), ("fair", 1.6), ("greedy", 1.6)])
def test_seeds_give_much_the_same_size(search, most):
    X, y, _ = naive.with_levels(0, 1500)
    sizes = [
        PrunedTreeClassifier(search=search, random_state=s).fit(X, y).get_n_leaves()
        for s in range(5)
    ]
    assert 5 < min(sizes) <= max(sizes) <= most * min(sizes)


@pytest.mark.parametrize("noise", [1, 1e-3])
@pytest.mark.parametrize("search", ["auto", "fair", "greedy"])
def test_data_that_is_a_tree_gets_that_trees_size(search, noise):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 100, (2000, 5))
    y = np.where(X[:, 0] > 50, 3 + 2 * (X[:, 1] > 30), X[:, 2] > 60) + noise * rng.normal(size=2000)
    assert PrunedTreeRegressor(search=search).fit(X, y).get_n_leaves() == 4


def test_a_weak_signal_that_is_spread_thin_is_not_given_up():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 256, (60_000, 1))
    signal = sum(rng.normal(size=256)[X[:, 0] >> shift] for shift in range(7))
    y = signal + 8 * rng.normal(size=60_000)
    table = PrunedTreeRegressor(search="fair").fit(X, y).pruning_table_
    assert table.query("chosen").cv_score.item() > 0.68 * table.cv_score.max()


def assert_no_jump(models, fresh):
    sizes, scores = zip(*((m.get_n_leaves(), m.score(*fresh)) for m in models), strict=True)
    assert max(sizes) < 1.4 * min(sizes)
    assert np.ptp(scores) < 0.025


def test_no_jump_where_the_teacher_starts_to_take_a_sample():
    X, y = noisy(0, one_tree.MOST_ROWS + 1)
    assert_no_jump([PrunedTreeRegressor().fit(X[n:], y[n:]) for n in (0, 1)], noisy(1, 10_000))


def test_no_jump_where_the_teacher_starts_to_choose_columns():
    (X, y), (fresh, truth) = (noisy(s, 800, screening.MOST_COLUMNS + 1) for s in (0, 1))
    models = [PrunedTreeRegressor().fit(table, y) for table in (X, X.iloc[:, :-1])]
    assert_no_jump(models, (fresh, truth))


def death_rates(n_rows=6000):
    """Deaths a year, where some people were followed for days and others for years."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.integers(50, 95, n_rows), "marker": rng.normal(size=n_rows)})
    life = rng.exponential(200 * np.exp(-0.1 * (X.age - 50))) * np.where(
        rng.random(n_rows) < 0.01, 1e-3, 1
    )
    years = life.clip(1 / 365, 13)
    return X, (life < 13) / years, years


def test_very_uneven_weights_give_age_bands_on_every_seed():
    X, rate, years = death_rates()
    for seed in range(4):
        model = PrunedTreeRegressor(criterion="poisson", random_state=seed).fit(X, rate, years)
        assert 3 <= model.get_n_leaves() <= 10
        assert model.feature_importances_[0] > 0.9


def test_the_standard_error_of_a_weighted_loss_is_a_bootstraps():
    X, rate, years = death_rates()
    table = (
        PrunedTreeRegressor(criterion="poisson", scoring="squared_error")
        .fit(X, rate, years)
        .pruning_table_
    )
    losses = (rate - np.average(rate, weights=years)) ** 2
    draws = np.random.default_rng(0).integers(0, len(X), (400, len(X)))
    spread = np.std([np.average(losses[rows], weights=years[rows]) for rows in draws])
    assert table.cv_std[0] == pytest.approx(spread, rel=0.15)

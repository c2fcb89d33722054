"""What must not change a sized tree: order, seeds, one wild row, or the size of the table."""

import naive
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, cross_val_score

from prunus import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    PrunedTreeClassifier,
    PrunedTreeRegressor,
    PrunusWarning,
    evaluate,
)
from prunus.common import bounds
from prunus.growing.guided import one_tree, screening


def noisy(seed, n_rows, n_columns=5, noise=1.5):
    X, signal = naive.linear(seed, n_rows, n_columns)
    return X, signal + noise * np.random.default_rng([seed, 2]).normal(size=n_rows)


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


@pytest.mark.parametrize("search", ["auto", "fair", "greedy"])
def test_seeds_give_much_the_same_size(search):
    X, y, _ = naive.with_levels(0, 1500)
    sizes = [
        PrunedTreeClassifier(search=search, random_state=s).fit(X, y).get_n_leaves()
        for s in range(5)
    ]
    assert 5 < min(sizes) <= max(sizes) <= 2 * min(sizes)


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


@pytest.mark.parametrize("shifts", [[10_000], [-60], [99_999] * 4])
def test_a_few_wild_targets_leave_the_structure_and_are_named(shifts):
    (X, y), fresh = noisy(0, 2000, noise=0.6), noisy(1, 5000, noise=0.6)
    wild = y + np.bincount(1234 + np.arange(len(shifts)), shifts, 2000)
    with pytest.warns(PrunusWarning, match="far beyond all others in row 1234"):
        model = PrunedTreeRegressor(search="fair").fit(X, wild)
    clean, load = PrunedTreeRegressor(search="fair").fit(X, y), sum(shifts) / 2000
    assert 1 / 1.4 < model.get_n_leaves() / clean.get_n_leaves() < 1.4
    unloaded = r2_score(fresh[1], model.predict(fresh[0]) - load)
    assert unloaded == pytest.approx(clean.score(*fresh), abs=0.025)
    result = evaluate(model, X, wild)
    assert result.score == pytest.approx(unloaded, abs=0.05)
    assert result.with_outliers == pytest.approx(r2_score(wild, result.predictions.prediction))
    assert np.array_equal(result.predictions.actual, wild)


@pytest.mark.parametrize(("n_rows", "is_harmful"), [(1000, True), (20_000, False)])
def test_a_far_row_is_an_outlier_only_if_it_adds_much_to_the_loss(n_rows, is_harmful):
    y = np.append(20, np.random.default_rng(0).normal(size=n_rows))
    model = PrunedTreeRegressor(search="fair", cv=2).fit(np.zeros((n_rows + 1, 1)), y)
    assert bool(model.model_.warnings) == is_harmful


def test_one_wild_weight_does_not_decide_the_tree():
    (X, y), weight = noisy(0, 2000), np.where(np.arange(2000) == 7, 1e6, 1)
    with pytest.warns(PrunusWarning, match="weight is far beyond all others in row 7"):
        model = PrunedTreeRegressor(search="fair").fit(X, y, weight)
    assert model.rules().rule.equals(PrunedTreeRegressor(search="fair").fit(X, y).rules().rule)


@pytest.mark.filterwarnings("error::prunus.PrunusWarning")
def test_a_long_tail_or_a_real_group_is_no_outlier():
    X, y = noisy(0, 1000)
    flagged = np.arange(1000) < 6
    model = PrunedTreeRegressor(search="fair", shrinkage=0).fit(
        X.assign(vip=flagged), y + 500 * flagged
    )
    assert model.rules().estimate.max() > 490
    for seed in range(10):
        skewed = np.exp(noisy(seed, 1000)[1] / 2)
        root = PrunedTreeRegressor(search="fair", max_depth=1).fit(X, skewed).prune(n_leaves=1)
        assert root.rules().estimate.item() == pytest.approx(skewed.mean())


@pytest.mark.filterwarnings("error::prunus.PrunusWarning")
def test_a_rare_class_may_be_weighted_up():
    X, y = noisy(0, 2000)[0], np.arange(2000) < 4
    model = PrunedTreeClassifier(search="fair").fit(X, y, np.where(y, 499, 1)).prune(n_leaves=1)
    assert model.predict_proba(X[:1]) == pytest.approx(0.5)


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


@pytest.mark.parametrize("criterion", ["gini", "error"])
def test_a_tree_that_peels_off_rows_stops_at_the_stated_depth(criterion):
    x = np.arange(50_000)
    with pytest.warns(PrunusWarning, match="default limit of depth 1,000"):
        model = DecisionTreeClassifier(criterion=criterion).fit(x[:, None], x // 4 % 2)
    assert model.get_depth() == bounds.default_depth(50_000, textbook=True) == 1000
    assert model.set_params(max_depth=1200).fit(x[:, None], x // 4 % 2).get_depth() == 1200
    sized = PrunedTreeClassifier(criterion=criterion, search="greedy").fit(x[:, None], x // 4 % 2)
    assert sized.prune(ccp_alpha=0).get_depth() == 100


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

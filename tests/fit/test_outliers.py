"""Wild targets and weights, and what only looks like them."""

import numpy as np
import pytest
from sklearn.metrics import r2_score
from tables import IS_LATE, ROW, noisy, one_column

from prunus import PrunedTreeClassifier, PrunedTreeRegressor, PrunusWarning, evaluate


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
    assert result.with_outliers < result.score == pytest.approx(unloaded, abs=0.04)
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
    rules = model.rules().rule.str.replace(" (or blank)", "")  # the weight moves the footnote
    assert rules.equals(PrunedTreeRegressor(search="fair").fit(X, y).rules().rule)


@pytest.mark.parametrize("role", ["sample_weight", "exposure"])
def test_a_heavy_row_leaves_the_estimates_of_other_leaves_alone(role):
    rng, is_high = np.random.default_rng(0), np.arange(2000) < 1000
    y, amounts = rng.poisson(np.where(is_high, 1.5, 0.5)), np.ones(2000)
    y[0], amounts[0] = 0, 99_999
    model = PrunedTreeRegressor(search="fair").fit(one_column(is_high), y, **{role: amounts})
    assert model.predict(one_column([False])) == pytest.approx(y[1000:].mean(), rel=0.05)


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


def test_large_claims_are_named_with_their_share_and_spread_as_far_as_the_evidence_allows():
    rng, is_home = np.random.default_rng(0), np.arange(5000) < 2250
    X, usual = one_column(is_home), rng.normal(1000 + 100 * is_home, 100)
    for n_large, least, most in ((5, 0, 0.1), (9, 0.1, 1)):
        y = np.where(np.arange(5000) < n_large, 1.5e6, usual)
        share = f"with {n_large * 1.5e6 / y.sum():.0%} of its total"
        with pytest.warns(PrunusWarning, match=f"in row 0 .* and row {n_large - 1}, {share}"):
            model = PrunedTreeRegressor(search="fair").fit(X, y)
        rules = model.rules()
        assert rules.observed.tolist() == pytest.approx([y[~is_home].mean(), y[is_home].mean()])
        assert least < np.ptp(rules.estimate) / np.ptp(rules.observed) < most


def test_outliers_can_be_kept():
    y = np.where(ROW == 7, 1e6, IS_LATE * 1.0 + ROW % 3)
    assert PrunedTreeRegressor().fit(one_column(ROW), y).get_n_leaves() > 1
    assert PrunedTreeRegressor(outliers="keep").fit(one_column(ROW), y).get_n_leaves() == 1

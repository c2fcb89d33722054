"""`predict_interval`."""

import numpy as np
import pytest

from prunus import DecisionTreeRegressor, PrunedTreeRegressor, load
from prunus.predicting.predict import with_extras
from prunus.views.exports.verify import run_export


def prices(seed, n_rows):
    """The noise is skewed, and grows with the price."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 4))
    return X, np.exp(0.8 * X[:, 0] + 0.3 * X[:, 1] + 0.3 * rng.normal(size=n_rows))


X, y = prices(0, 2000)
FRESH, TRUTH = prices(1, 20_000)


@pytest.fixture(scope="module")
def model():
    return PrunedTreeRegressor().fit(X, y)


def holds(model, coverage=0.9):
    low, high = model.predict_interval(FRESH, coverage).T
    return (low <= TRUTH) & (high >= TRUTH)


def most_held(share, n_rows):
    """The share, and three standard errors of one that quantiles of so many rows enclose."""
    return share + 3 * np.sqrt(share * (1 - share) / n_rows)


@pytest.mark.parametrize("coverage", [0.5, 0.7, 0.9, 0.99])
def test_ranges_hold_the_share_that_they_promise(model, coverage):
    assert holds(model, coverage).mean() == pytest.approx(coverage, abs=0.04)
    assert holds(model, coverage).mean() < most_held(coverage, len(X))


def test_they_follow_the_noise_and_are_narrower_than_one_for_all(model):
    for part in (FRESH[:, 0] > 1, FRESH[:, 0] <= 1):
        assert 0.85 < holds(model)[part].mean() < most_held(0.9, len(X) * part.mean())
    one_for_all = np.ptp(np.quantile(TRUTH - model.predict(FRESH), [0.05, 0.95]))
    assert np.ptp(model.predict_interval(FRESH), axis=1).mean() < one_for_all
    assert model.predict_interval(FRESH, 0.99).min() > 0


@pytest.mark.parametrize(
    "change",
    [
        lambda model: model.prune(n_leaves=1),
        lambda model: model.prune(n_leaves=4),
        lambda model: model.prune(n_leaves=2 * model.get_n_leaves()),
        lambda model: model.split(0, X, y, column=2).grow(0, X, y),
        lambda model: model.prune(n_leaves=12).refresh(*prices(2, 2000)),
        lambda _: PrunedTreeRegressor(method="holdout").fit(X, y),
        lambda _: PrunedTreeRegressor(method="limits", criterion="absolute_error").fit(X, y),
    ],
)
def test_they_hold_after_pruning_or_edits_and_by_other_methods(model, change):
    assert 0.86 < holds(change(model)).mean() < 0.95


def two_scales(rng, x):
    return np.where(x > 0.97, rng.normal(1000, 200, len(x)), rng.normal(10, 1, len(x)))


def mostly_zero(rng, x):
    return (rng.random(len(x)) < 0.4 * x) * rng.lognormal(3, 1, len(x))


@pytest.mark.parametrize(("draw", "most"), [(two_scales, 0.88), (mostly_zero, 0.98)])
def test_they_hold_in_every_leaf(draw, most):
    rng = np.random.default_rng(0)
    x, fresh = rng.random((3000, 1)), rng.random((100_000, 1))
    model, truth = PrunedTreeRegressor().fit(x, draw(rng, x[:, 0])), draw(rng, fresh[:, 0])
    (low, high), leaves = model.predict_interval(fresh, 0.8).T, model.apply(fresh)
    large = model.rules().query("rows >= 30")
    assert len(large) > 1
    share = 0.8 if draw is two_scales else 0.9  # a range from 0 also holds the lower tail
    for leaf, n_rows in zip(large.leaf, large.rows, strict=True):
        held = np.mean(((low <= truth) & (truth <= high))[leaves == leaf])
        assert 0.72 < held < most
        assert held <= max(most_held(share, n_rows), np.mean(truth[leaves == leaf] == 0))
    assert draw is two_scales or not low.any()


def test_the_file_and_the_exports_give_the_same_ranges(model, tmp_path):
    model.save(tmp_path / "tree.json")
    expected = model.predict_interval(X, 0.8)
    assert np.array_equal(load(tmp_path / "tree.json").predict_interval(X, 0.8), expected)
    for language in ("duckdb", "sqlite", "python"):
        said = run_export(with_extras(model.model_, 0.8), X, language)[0]
        np.testing.assert_allclose(
            said[["prediction_low", "prediction_high"]], expected, rtol=1e-14
        )


def test_a_range_that_cannot_be_given_is_refused(model, classifier):
    with pytest.raises(ValueError, match="no held-out errors"):
        DecisionTreeRegressor(max_depth=2).fit(X, y).to_sql("t", interval=0.9)
    with pytest.raises(ValueError, match="one plain number"):
        classifier.to_sql("t", interval=0.9)
    with pytest.raises(ValueError, match="needs a survival tree"):
        model.to_sql("t", times=[1])
    for coverage in (0, 90, 0.999, "wide"):
        with pytest.raises(ValueError, match="coverage must be"):
            model.predict_interval(X, coverage)


@pytest.mark.parametrize("adjustments", [0, "auto"])
@pytest.mark.parametrize(("n_rows", "coverage", "within"), [(25, 0.9, 0.05), (150, 0.99, 0.015)])
@pytest.mark.slow
def test_they_reach_past_the_few_targets_that_were_seen(n_rows, coverage, within, adjustments):
    def draw(rng, n_rows):
        X = rng.normal(size=(n_rows, 3))
        return X, 2 * X[:, 0] + rng.normal(size=n_rows)

    held = []
    for rng in map(np.random.default_rng, range(20)):
        model = PrunedTreeRegressor(adjustments=adjustments).fit(*draw(rng, n_rows))
        fresh, truth = draw(rng, 2000)
        low, high = model.predict_interval(fresh, coverage).T
        held.append(np.mean((low <= truth) & (truth <= high)))
    assert np.mean(held) == pytest.approx(coverage, abs=within)


@pytest.mark.parametrize("sign", [1, -1])
def test_they_stop_at_zero_and_at_an_end_that_five_rows_share(sign):
    X, y = prices(0, 40)

    def ends(y):
        return sign * PrunedTreeRegressor().fit(X, sign * y).predict_interval(FRESH, 0.99)

    assert ends(y - y.min() + 0.001).min() == 0
    assert ends(y - y.min() - 0.001).min() < -0.001
    fifth, fourth = np.sort(y)[-5:-3]
    assert ends(np.minimum(y, fifth)).max() == fifth
    assert ends(np.minimum(y, fourth)).max() > fourth


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_one_outlier_does_not_carry_them_out_to_itself():
    X, y = prices(0, 60)
    y[0] = 99_999
    assert PrunedTreeRegressor().fit(X, y).predict_interval(X).max() < y[0] / 4

"""Ranges cover the truth, which a large fresh sample gives."""

import naive
import numpy as np
import pandas as pd
import pytest
from coverage_checks import assert_covers

from prunus import PrunedTreeClassifier, PrunedTreeRegressor, evaluate, load


def with_truth(model, fresh, truth):
    """Each leaf's range, and the true mean of its rows."""
    rules = model.rules().set_index("leaf")
    assert (rules.low <= rules.estimate).all()
    assert (rules.estimate <= rules.high).all()
    true = pd.Series(truth).groupby(model.apply(fresh)).mean()
    return rules.loc[true.index].assign(truth=true)


# The ranges of a guided tree give its teacher no credit, and so are wider than they need be.
GUIDED_TOO_WIDE = {"plain": 1.45, "weights": 1.5, "levels": 1.25}


@pytest.mark.parametrize("search", ["auto", "fair"])
@pytest.mark.parametrize("case", ["plain", "weights", "levels"])
@pytest.mark.slow
def test_the_ranges_of_rates_cover(case, search):
    n_levels, ranges = 200 * (case == "levels"), []
    fresh, _, chances = naive.with_levels(99, 60_000, n_levels)
    for seed in range(3 if search == "auto" else 8):
        X, y, _ = naive.with_levels(seed, 2000 if search == "auto" else 10_000, n_levels)
        weight = np.random.default_rng(seed).lognormal(size=len(y)) if case == "weights" else None
        model = PrunedTreeClassifier(search=search, event_class=y.max(), random_state=1)
        model.fit(X, y, weight)
        ranges.append(with_truth(model, fresh, chances))
        assert model.rules().eval("high - low").median() < (0.55 if case == "weights" else 0.35)
    assert_covers(pd.concat(ranges), 0.9, GUIDED_TOO_WIDE[case] if search == "auto" else 1)


def prices(seed, n_rows, spread=1.0):
    X, signal = naive.linear(seed, n_rows)
    noise = spread * np.random.default_rng([seed, 3]).normal(size=n_rows)
    return X, 1000 * np.exp(signal / 2 + noise), 1000 * np.exp(signal / 2 + spread**2 / 2)


def test_the_ranges_of_prices_cover_and_stay_among_the_prices():
    (fresh, _, means), ranges = prices(99, 60_000), []
    for seed in range(4):
        X, y, _ = prices(seed, 1000)
        model = PrunedTreeRegressor().fit(X, y)
        ranges.append(with_truth(model, fresh, means))
        rules = model.prune(cp=0).rules()
        assert y.min() <= rules.low.min() < rules.high.max() <= y.max()
    assert_covers(pd.concat(ranges), 0.9)


def test_copies_do_not_narrow_a_range():
    X, y, _ = naive.with_levels(0, 400)
    once, fivefold = (
        PrunedTreeClassifier(search="fair").fit(pd.concat([X] * n), np.tile(y, n)).prune(n_leaves=1)
        for n in (1, 5)
    )
    assert fivefold.rules().low.item() == pytest.approx(once.rules().low.item())


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_the_count_is_of_plain_rows(class_weight, tmp_path):
    X, y, _ = naive.with_levels(0, 800)
    weight = np.random.default_rng(0).lognormal(size=800)
    model = PrunedTreeClassifier(search="fair", class_weight=class_weight).fit(X, y, weight)
    model.save(tmp_path / "tree.json")
    model = load(tmp_path / "tree.json").prune(n_leaves=12)
    by_leaf = pd.Series(y).groupby(model.apply(X))
    expected = by_leaf.sum().astype(str) + " of " + by_leaf.size().astype(str)
    assert model.rules().set_index("leaf")["count"].to_dict() == expected.to_dict()


@pytest.mark.parametrize(("n_rows", "too_wide"), [(45, 1.35), (500, 1)])
@pytest.mark.simulation
def test_the_interval_of_r2_covers_on_a_skewed_target(n_rows, too_wide):
    (fresh, truth, _), trials = prices(99, 100_000, 0.5), []
    for seed in range(72):
        X, y, _ = prices(seed, n_rows, 0.5)
        model = PrunedTreeRegressor(search="fair", cv=5, n_jobs=1).fit(X, y)
        result = evaluate(model, X, y)
        trials.append((*result.interval, result.score, model.score(fresh, truth)))
    ranges = pd.DataFrame(trials, columns=["low", "high", "estimate", "truth"])
    assert_covers(ranges, 0.85, too_wide)
    assert np.median(ranges.high - ranges.low) < 10 / np.sqrt(n_rows)

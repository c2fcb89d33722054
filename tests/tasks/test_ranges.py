"""Ranges cover the truth, which a large fresh sample gives."""

import naive
import numpy as np
import pandas as pd
import pytest

from prunus import PrunedTreeClassifier, PrunedTreeRegressor, evaluate, load


def covered(model, fresh, truth):
    """For each leaf, whether its range holds the true mean of its rows."""
    rules = model.rules().set_index("leaf")
    assert (rules.low <= rules.estimate).all()
    assert (rules.estimate <= rules.high).all()
    true = pd.Series(truth).groupby(model.apply(fresh)).mean()
    return true.between(rules.low[true.index], rules.high[true.index]).tolist()


@pytest.mark.parametrize("search", ["auto", "fair"])
@pytest.mark.parametrize("case", ["plain", "weights", "levels"])
def test_the_ranges_of_rates_cover(case, search):
    n_levels, hits = 200 * (case == "levels"), []
    fresh, _, chances = naive.with_levels(99, 60_000, n_levels)
    for seed in range(2 if search == "auto" else 8):
        X, y, _ = naive.with_levels(seed, 2000 if search == "auto" else 10_000, n_levels)
        weight = np.random.default_rng(seed).lognormal(size=len(y)) if case == "weights" else None
        model = PrunedTreeClassifier(search=search, event_class=y.max()).fit(X, y, weight)
        hits += covered(model, fresh, chances)
        assert model.rules().eval("high - low").median() < (0.55 if case == "weights" else 0.35)
    assert np.mean(hits) >= 0.9


def prices(seed, n_rows, spread=1.0):
    X, signal = naive.linear(seed, n_rows)
    noise = spread * np.random.default_rng([seed, 3]).normal(size=n_rows)
    return X, 1000 * np.exp(signal / 2 + noise), 1000 * np.exp(signal / 2 + spread**2 / 2)


def test_the_ranges_of_prices_cover_and_stay_among_the_prices():
    (fresh, _, means), hits = prices(99, 60_000), []
    for seed in range(4):
        X, y, _ = prices(seed, 1000)
        model = PrunedTreeRegressor().fit(X, y)
        hits += covered(model, fresh, means)
        rules = model.prune(cp=0).rules()
        assert y.min() <= rules.low.min() < rules.high.max() <= y.max()
    assert np.mean(hits) >= 0.9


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


@pytest.mark.parametrize("n_rows", [45, 500])
def test_the_interval_of_r2_covers_on_a_skewed_target(n_rows):
    (fresh, truth, _), hits, widths = prices(99, 100_000, 0.5), [], []
    for seed in range(40):
        X, y, _ = prices(seed, n_rows, 0.5)
        model = PrunedTreeRegressor(search="fair", cv=5).fit(X, y)
        low, high = evaluate(model, X, y).interval
        hits.append(low <= model.score(fresh, truth) <= high)
        widths.append(high - low)
    assert np.mean(hits) >= 0.85
    assert np.median(widths) < 10 / np.sqrt(n_rows)

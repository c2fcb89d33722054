"""Counts with exposure."""

import numpy as np
import pandas as pd
import pytest
from coverage_checks import assert_covers
from scipy import stats
from sklearn import metrics, tree
from sklearn.model_selection import PredefinedSplit
from tables import RPART_EVENT_CONTROL, SAMPLES, rpart_rows

import prunus
from prunus import DecisionTreeRegressor, PrunedTreeRegressor, evaluate, example

ROWS, X = rpart_rows()
TABLES = pd.read_csv(SAMPLES / "rpart_event_cptables.csv")


def claims(seed, n_rows=4000, dispersion=0.0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"x": rng.random(n_rows), "noise": rng.random(n_rows)})
    X["code"] = rng.integers(0, 60, n_rows).astype(str).astype(object) + "x"
    rate, years = np.where(X.x > 0.7, 0.6, 0.15), rng.uniform(0.01, 2, n_rows)
    frailty = rng.gamma(1 / dispersion, dispersion, n_rows) if dispersion else 1
    return X, rng.poisson(rate * years * frailty), years, rate


def test_textbook_rates_are_rparts():
    model = DecisionTreeRegressor(**RPART_EVENT_CONTROL).fit(X, ROWS.claims, exposure=ROWS.years)
    np.testing.assert_allclose(model.predict(X), ROWS.rate_poisson, rtol=1e-9)


@pytest.mark.parametrize("method", ["poisson", "exp"])
def test_the_cptable_is_rparts(method):
    options = {
        "prune_on": "error",
        "search": "greedy",
        "cv": PredefinedSplit(ROWS.fold),
        **RPART_EVENT_CONTROL,
    }
    if method == "poisson":
        model = PrunedTreeRegressor(**options).fit(X, ROWS.claims, exposure=ROWS.years)
    else:
        model = prunus.PrunedTreeSurvival(**options).fit(X, ROWS.time, event=ROWS.died)
    table, expected = model.pruning_table_, TABLES[TABLES.target == method]
    assert table.n_splits.tolist() == expected.n_splits.tolist()
    np.testing.assert_allclose(table[["cp", "rel_error"]], expected[["cp", "rel_error"]], rtol=1e-9)
    # rpart scales a fold's penalty by its rows, and prunus by its exposure.
    np.testing.assert_allclose(table.xerror, expected.xerror, rtol=0.01)
    np.testing.assert_allclose(model.prune(cp=0.01).predict(X), ROWS[f"rate_{method}"], rtol=1e-9)


def test_it_finds_the_planted_rates_in_any_unit_of_exposure():
    X, y, years, rate = claims(0)
    model = PrunedTreeRegressor().fit(X, y, exposure=years)
    in_days = PrunedTreeRegressor().fit(X, y, exposure=365 * years)
    assert model.get_n_leaves() == 2
    assert np.median(np.abs(model.predict(X) / rate - 1)) < 0.1
    np.testing.assert_allclose(365 * in_days.predict(X), model.predict(X), rtol=1e-9)
    totals = pd.DataFrame({"events": y, "exposure": years}).groupby(model.apply(X)).sum()
    np.testing.assert_allclose(model.rules()[["events", "exposure"]], totals)
    assert not model.model_.provenance.weighted


def test_scores_are_scikit_learns_deviance():
    X, y, years, _ = claims(1)
    weight = np.random.default_rng(0).uniform(0.5, 2, len(y))
    model = PrunedTreeRegressor().fit(X, y, weight, exposure=years)
    d2 = metrics.d2_tweedie_score(
        y / years, model.predict(X), sample_weight=weight * years, power=1
    )
    assert model.score(X, y, weight, exposure=years) == pytest.approx(d2)
    assert model.pruning_table_.query("chosen").train_score.item() == pytest.approx(d2)
    result = evaluate(model, X, y, exposure=years)
    rows = result.predictions
    deviance = metrics.mean_poisson_deviance(y / years, rows.prediction, sample_weight=years)
    assert result.measures.deviance == pytest.approx(deviance)
    assert result.interval[0] < result.score < result.interval[1]
    assert rows.actual.tolist() == y.tolist()


@pytest.mark.parametrize(("dispersion", "too_wide"), [(0, 1.05), (8, 1)])
def test_the_ranges_of_rates_cover(dispersion, too_wide):
    ranges = []
    for seed in range(120):
        X, y, years, _ = claims(seed, 1000, dispersion)
        model = DecisionTreeRegressor(max_depth=1).fit(X[["x"]] > 0.7, y, exposure=years)
        rules = model.rules()
        ranges.append(rules.assign(truth=[0.15, 0.6]))
    assert_covers(pd.concat(ranges), 0.93, too_wide)
    exact = stats.chi2.ppf(0.975, 2 * rules.events + 2) / 2 / rules.exposure
    assert dispersion or np.allclose(rules.high, exact, rtol=0.05)


@pytest.mark.parametrize("shrinkage", ["auto", 0])
def test_a_small_group_with_many_events_keeps_its_rate(shrinkage):
    x, years = np.repeat([0, 1], [10_000, 100])[:, None], np.repeat([1, 0.5], [10_000, 100])
    y = np.repeat([1, 0, 1, 0], [100, 9900, 88, 12])
    model = PrunedTreeRegressor(shrinkage=shrinkage).fit(x, y, exposure=years)
    assert model.predict([[0], [1]]) == pytest.approx([0.01, 1.76], rel=0.02)
    assert model.predict(x) @ years == pytest.approx(188)


def test_wild_counts_are_found_among_rare_events():
    x = np.arange(3000)[:, None] % 2
    y = np.random.default_rng(0).poisson(0.005 + 0.04 * x[:, 0])
    y[:20] = 99_999
    with pytest.warns(prunus.PrunusWarning, match="'y' is far beyond all others in row 0"):
        model = PrunedTreeRegressor().fit(x, y, exposure=np.ones(3000))
    assert model.get_n_leaves() == 2


def test_a_group_without_events_is_split_off_and_still_has_a_rate():
    x = np.arange(600.0)[:, None] % 20
    y = np.random.default_rng(0).poisson(x[:, 0] >= 10)
    model = PrunedTreeRegressor().fit(x, y, exposure=np.ones(600))
    assert model.rules().events[0] == 0
    assert 0 < model.predict([[0]])[0] < 0.05


def test_the_poisson_criterion_alone_is_sized_by_deviance():
    X, y = ROWS[["a", "b", "c"]], ROWS.claims
    options = {"criterion": "poisson", "min_samples_leaf": 60, "max_depth": 2}
    train = ROWS.fold > 3
    model = PrunedTreeRegressor(**options, search="greedy", shrinkage=0, cv=[(train, ~train)])
    said = tree.DecisionTreeRegressor(**options).fit(X[train], y[train]).predict(X[~train])
    last = model.fit(X, y).pruning_table_.iloc[-1]
    assert last.cv_error == pytest.approx(metrics.mean_poisson_deviance(y[~train], said))
    assert last.cv_score == pytest.approx(metrics.r2_score(y[~train], said))


@pytest.mark.parametrize(
    ("events", "exposure", "message"),
    [
        ([1, 0, 2], [1, -1, 1], "Exposure cannot be negative"),
        ([1, -1, 2], [1, 1, 1], "count cannot be negative"),
        ([1, 0, 2], [1, 1, 0], "Events need some exposure"),
        ([0, 0, 0], [1, 1, 1], "No row has any 'y'"),
        ([1, 0, 2], [1, np.nan, 1], "exposure= is blank"),
        ([1, 0, 2], [1, np.inf, 1], "infinity"),
        ([1, 0, 2], [1, 1], "2 values for 3 rows"),
    ],
)
def test_bad_counts_are_refused(events, exposure, message):
    with pytest.raises(ValueError, match=message):
        PrunedTreeRegressor().fit([[1], [2], [3]], events, exposure=exposure)


def test_rows_with_neither_exposure_nor_events_change_nothing():
    X, y, years, _ = claims(2, 900)
    years[:100], y[:100] = 0, 0
    with_them = PrunedTreeRegressor().fit(X[["x"]], y, exposure=years)
    without = PrunedTreeRegressor().fit(X[["x"]][100:], y[100:], exposure=years[100:])
    assert with_them.to_text() == without.to_text()
    assert with_them.score(X, y, exposure=years) == without.score(
        X[100:], y[100:], exposure=years[100:]
    )


def test_exposure_is_never_forgotten_in_silence():
    X, y, years, _ = claims(3, 500)
    model = PrunedTreeRegressor().fit(X, y, exposure=years)
    for call in (model.score, model.validate, model.refresh, lambda *rows: evaluate(model, *rows)):
        with pytest.raises(ValueError, match="fitted with exposure="):
            call(X, y)
    with pytest.raises(ValueError, match="without exposure="):
        PrunedTreeRegressor().fit(X, y).score(X, y, exposure=years)


def test_the_command_line_takes_few_counts_for_numbers(run):
    table = example.customers(500).assign(complaints=lambda x: x.complaints.clip(upper=3))
    table.to_csv("customers.csv", index=False)
    fit = "fit", "customers.csv", "--target", "complaints", "--quick", "-o", "tree.json"
    assert "poisson_deviance" in run(*fit, "--criterion", "poisson").output
    run(*fit, "--exposure", "months")
    X = table.drop(columns=["complaints", "months"])
    model = PrunedTreeRegressor().fit(X, table.complaints, exposure=table.months)
    assert prunus.load("tree.json").to_text() == model.to_text()


def test_the_pruning_path_takes_the_exposure():
    rng = np.random.default_rng(0)
    X, years = rng.normal(size=(200, 2)), rng.uniform(1, 9, 200)
    y, model = rng.poisson(years * np.exp(X[:, 0])), DecisionTreeRegressor(max_depth=3)
    alpha = model.cost_complexity_pruning_path(X, y, exposure=years).ccp_alphas[-1]
    fits = (model.set_params(ccp_alpha=x * alpha).fit(X, y, exposure=years) for x in (0.99, 1.01))
    assert [fit.get_n_leaves() for fit in fits] == [2, 1]

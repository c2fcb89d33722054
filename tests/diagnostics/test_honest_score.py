"""The honest score means "on new rows": copies, entities, drift, and trees resized by hand."""

import re
import warnings

import naive
import numpy as np
import pandas as pd
import pytest
from coverage_checks import coin_width

from prunus import (
    DecisionTreeClassifier,
    PrunedTreeClassifier,
    PrunedTreeRegressor,
    evaluate,
    load,
)


def coin_flips(n_rows, n_columns=4, rate=0.5):
    rng = np.random.default_rng(0)
    return pd.DataFrame(rng.normal(size=(n_rows, n_columns))).add_prefix("x"), rng.random(
        n_rows
    ) < rate


def notices(model, *data):
    with warnings.catch_warnings(record=True, action="always") as caught:
        model.fit(*data)
    return " ".join(str(warning.message) for warning in caught)


@pytest.mark.parametrize(("copies", "n_columns", "decimals"), [(2, 4, 9), (5, 1, 9), (5, 4, 1)])
@pytest.mark.parametrize("model", [PrunedTreeClassifier(search="fair"), DecisionTreeClassifier()])
def test_copies_of_coin_flips_score_as_chance(model, copies, n_columns, decimals):
    X, y = coin_flips(500, n_columns)
    rows = np.random.default_rng(1).permutation(500 * copies) % 500
    result = evaluate(model, X.round(decimals).iloc[rows], y[rows])
    assert result.score == pytest.approx(0.5, abs=0.06)
    assert 0.08 < np.ptp(result.interval) < coin_width(500)  # as wide as for 500 rows
    assert "grouped" in result.method


def test_an_oversampled_class_scores_as_chance_with_a_notice():
    X, y = coin_flips(600, rate=0.1)
    rows = np.append(np.flatnonzero(~y), np.random.default_rng(0).choice(np.flatnonzero(y), 540))
    model = PrunedTreeClassifier()
    assert notices(model, X.iloc[rows], y[rows]).endswith(
        "stay in one fold, so that they flatter no score."
    )
    assert model.get_n_leaves() == 1
    assert evaluate(model, X.iloc[rows], y[rows]).score < 0.6


@pytest.mark.parametrize("n_values", [2, 4, 10])
@pytest.mark.parametrize("noise", [0, 0.2])
def test_rows_that_merely_coincide_are_no_copies(n_values, noise):
    rng = np.random.default_rng(0)
    X = rng.integers(0, n_values, (3000, 3))
    y = (X.sum(axis=1) > 1.5 * (n_values - 1)) ^ (rng.random(3000) < noise)
    assert not notices(PrunedTreeClassifier(search="fair"), X, y)


def test_columns_that_describe_one_place_make_no_copies():
    rng = np.random.default_rng(0)
    town = rng.integers(0, 50, 2000)
    X, y = rng.normal(size=(50, 4))[town], rng.random(2000) < rng.random(50)[town]
    assert not notices(PrunedTreeClassifier(search="fair"), X, y)


@pytest.mark.parametrize("label", [int, "C{:04}".format])
def test_a_repeated_identifier_is_left_out_and_groups_the_folds(label):
    (traits, fates), ids = coin_flips(300, 2), np.tile(np.arange(300), 10)
    X = traits.iloc[ids].assign(customer_id=list(map(label, ids)), visit=np.arange(3000) // 300)
    model = PrunedTreeClassifier(search="fair")
    said = notices(model, X, fates[ids])
    assert "Left out 'customer_id'" in said
    assert "perfectly" not in said
    assert "same 'customer_id' stay in one fold" in said
    assert evaluate(model, X, fates[ids]).score == pytest.approx(0.5, abs=0.08)
    model.set_params(categorical=["customer_id"])
    assert "stay in one fold" not in notices(model, X, fates[ids])
    assert model.score(X, fates[ids]) > 0.95


@pytest.mark.parametrize(
    ("name", "n_values"),
    [("store_id", 40), ("store_id", 199), ("price_index", 300), ("price_index", 3000)],
)
def test_few_stores_or_a_measure_are_no_entities(name, n_values):
    X = pd.DataFrame({name: np.arange(3000) % n_values})
    assert PrunedTreeClassifier(search="fair").fit(X, X[name] > 20).get_n_leaves() == 2


def car_sales(n_rows=4000):
    rng = np.random.default_rng(0)
    cars = pd.DataFrame({"hp": rng.integers(60, 300, 80), "kg": rng.integers(900, 2200, 80)})
    cars = cars.assign(model=[f"model {n}" for n in range(80)], y=rng.random(80) < 0.5)
    sales = cars.sample(n_rows, replace=True, random_state=0).reset_index(drop=True)
    return sales.assign(y=sales.y ^ (rng.random(n_rows) < 0.05))


@pytest.mark.parametrize("n_rows", [800, 4000])
def test_a_joined_table_is_no_copies_and_gets_both_figures(run, n_rows):
    car_sales(n_rows).to_csv("cars.csv", index=False)
    run(
        "fit", "cars.csv", "--target", "y", "--search", "fair", "-o", "t.json", "--report", "r.html"
    )
    estimate, said = load("t.json").model_.estimate, run("show", "t.json").output
    assert estimate.new_units.score < 0.65 < 0.88 < estimate.score
    sentence = f"whose model it never saw, it is right for {estimate.new_units.score:.1%} of rows"
    assert sentence in said
    with open("r.html") as page:
        assert page.read().count(sentence) >= 1


@pytest.mark.parametrize("label", [lambda n: n + 1000, "u{}@example.org".format])
def test_coin_flips_by_person_give_chance_for_new_people_under_any_name(label):
    people, fates = np.repeat(np.arange(300), 8), coin_flips(300)[1]
    X = coin_flips(2400, 1)[0].assign(who=list(map(label, people)))
    result = evaluate(PrunedTreeClassifier(search="fair"), X, fates[people])
    assert (result.new_units.column, result.drift) == ("who", None)
    assert result.new_units.score == pytest.approx(0.5, abs=0.1)


def test_coarse_copies_that_differ_in_a_timestamp_give_chance_for_new_originals():
    rng, rows = np.random.default_rng(0), np.repeat(np.arange(300), 8)
    X = pd.DataFrame(rng.integers(0, 4, (300, 8))[rows]).add_prefix("q")
    X["at"] = pd.Timestamp("2024") + pd.to_timedelta(rng.integers(0, 10**7, 2400), "s")
    result = evaluate(PrunedTreeClassifier(search="fair"), X, coin_flips(300)[1][rows])
    assert result.new_units.score == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(("n_copies", "jitter"), [(5, 1e-6), (5, 0.03), (30, 0.01)])
def test_copies_with_jitter_in_every_cell_give_chance_for_new_originals(n_copies, jitter):
    (X, y), rows = coin_flips(200, 8), np.repeat(np.arange(200), n_copies)
    X = X.iloc[rows] + jitter * np.random.default_rng(1).normal(size=(len(rows), 8))
    result = evaluate(PrunedTreeClassifier(search="fair"), X, y[rows])
    assert result.new_units.score < 0.62 < 0.8 < result.score


def test_groups_overrule_the_guess_that_rows_are_copies():
    X, y = coin_flips(100)
    X, y, model = pd.concat([X] * 10), np.tile(y, 10), PrunedTreeClassifier(search="fair")
    assert model.fit(X, y).get_n_leaves() == 1
    assert model.fit(X, y, groups=np.arange(1000)).score(X, y) == 1


DAYS = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(600), "D")


@pytest.mark.parametrize("times", [DAYS, 7 * np.arange(600)], ids=["date", "counter"])
@pytest.mark.parametrize("seed", range(3))
def test_drift_is_measured(times, seed):
    rng = np.random.default_rng(seed)
    rows, walk = rng.permutation(600), rng.normal(size=600).cumsum()
    result = evaluate(
        PrunedTreeRegressor(search="fair"), pd.DataFrame({"when": times[rows]}), walk[rows]
    )
    assert result.drift.column == "when"
    assert result.drift.score < 0.6 < 0.8 < result.score
    assert f"{result.drift.score:.3f}" in repr(result)


def test_the_verdict_gives_both_figures_and_keeps_them(run):
    walk = np.random.default_rng(0).normal(size=600).cumsum()
    walk[40] = 99_999  # a slip must not hide the drift
    pd.DataFrame({"day": DAYS, "price": walk}).to_csv("walk.csv", index=False)
    run("fit", "walk.csv", "--target", "price", "--search", "fair", "-o", "tree.json")
    estimate, said = load("tree.json").model_.estimate, run("show", "tree.json").output
    assert f"The {estimate.score:.1%} is for new rows from the same stretch of day" in said
    assert f"count them in full, and it explains {estimate.with_outliers:.1%}" in said
    assert f"tried on later ones, it scores {estimate.drift.score:.1%}" in said


@pytest.mark.parametrize("seed", range(3))
def test_a_change_long_ago_is_no_drift(seed):
    X, signal = naive.linear(seed, 600)
    y = signal + 3 * (np.arange(600) > 100) + np.random.default_rng(seed + 9).normal(size=600)
    assert evaluate(PrunedTreeRegressor(search="fair"), X.assign(day=DAYS), y).drift is None


def test_each_branch_cut_off_by_hand_gets_the_score_of_its_own_tree():
    def draw(seed, n_rows):
        rng = np.random.default_rng(seed)
        X = rng.random((n_rows, 3))
        steps = np.where(X[:, 0] > 0.5, 10 + 5 * (X[:, 1] > 0.5), 2 * (X[:, 2] > 0.5))
        return pd.DataFrame(X, columns=[*"abc"]), steps + rng.normal(size=n_rows)

    (X, y), fresh = draw(0, 2000), draw(1, 20_000)
    model = PrunedTreeRegressor(search="fair").fit(X, y)
    trees = [model.prune(nodes=[1]), model.prune(nodes=[4])]
    results = [evaluate(tree, X.iloc[:, ::-1], y) for tree in trees]
    assert [result.n_leaves for result in results] == [[3] * 5] * 2
    assert [r.score for r in results] == pytest.approx([t.score(*fresh) for t in trees], abs=0.01)
    assert results[0].score > results[1].score + 0.05


def test_a_report_scores_the_tree_that_was_fitted_whatever_was_set_since(tmp_path):
    X, y, _ = naive.planted(0, 300)
    model = PrunedTreeClassifier(search="fair", cv=3).fit(X, y)
    expected = evaluate(model, X, y).score
    assert expected != evaluate(PrunedTreeClassifier(search="fair", cv=3, max_depth=1), X, y).score
    model.set_params(max_depth=1).report(tmp_path / "report.html", X, y)
    page = (tmp_path / "report.html").read_text()
    at_first_sight = page[re.search(r'<div data-size="\d+">', page).end() :]
    assert re.search(r"is right for (\S+) of rows", at_first_sight)[1] == f"{expected:.1%}"

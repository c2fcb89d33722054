"""Small inputs that break other tools. Those about files are in test_reading.py."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import TimeSeriesSplit
from tables import assert_exports_agree

from prunus import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    PrunedTreeClassifier,
    PrunedTreeRegressor,
    PrunusWarning,
    evaluate,
    load,
)

i = np.arange(200)
h = i >= 100
rep = np.repeat
both_classifiers = pytest.mark.parametrize("kind", [DecisionTreeClassifier, PrunedTreeClassifier])
both_regressors = pytest.mark.parametrize("kind", [DecisionTreeRegressor, PrunedTreeRegressor])


def table(x):
    return pd.DataFrame({"x": x})


@both_classifiers
@pytest.mark.parametrize(
    "x",
    [
        1_700_000_000 + i,
        pd.Timestamp("2024-01-01") + pd.to_timedelta(i, "s"),
        i * 1e-10,
        np.where(h, 1.7e308, 1.5e308),
        0.001 + i * 1e-6,
        np.where(h, np.nan, 5),
    ],
    ids=["large", "seconds", "tiny", "huge", "close", "blank"],
)
def test_two_leaves_and_no_error(kind, x):
    model = kind().fit(table(x), h)
    assert (model.get_n_leaves(), model.score(table(x), h)) == (2, 1)
    assert_exports_agree(model, table(x))


@pytest.mark.parametrize(
    "x",
    [
        2**60 + i,
        pd.array([None, *(2**60 + i[1:])]),
        (2**60 + i).astype(object),
        pd.to_datetime(2**60 + i),
        pd.to_datetime(i),
    ],
)
def test_distinct_values_never_merge_in_silence(x):
    with pytest.raises(ValueError, match="'x' has values too close"):
        DecisionTreeClassifier().fit(table(x), h)


@both_classifiers
def test_infinity_is_a_value(kind, tmp_path):
    X, y = table(rep([-np.inf, 0, 1, np.inf], 50)), rep([1, 0, 0, 1], 50)
    kind().fit(X, y).save(tmp_path / "tree.json")
    model = load(tmp_path / "tree.json")
    assert model.score(X, y) == 1
    assert_exports_agree(model, X)


@both_regressors
@pytest.mark.parametrize("y", [1e9 + h, 99.9 + h, 1e-20 * h, 1e30 * h])
def test_the_targets_offset_and_scale_change_no_split(kind, y):
    model = kind().fit(table(i), y)
    assert model.get_n_leaves() == 2
    assert np.array_equal(model.predict(table(i)), y)


@pytest.mark.parametrize(
    "kind",
    [DecisionTreeClassifier, DecisionTreeRegressor, PrunedTreeClassifier, PrunedTreeRegressor],
)
def test_the_unit_of_weights_and_rows_without_weight_change_nothing(kind, loans):
    X, y = loans[0][:300], loans[1][:300] == "yes"
    w = np.random.default_rng(0).integers(0, 4, 300)
    expected = kind().fit(X[w > 0], y[w > 0], w[w > 0])
    for factor in (1, 0.1, 1e-200, 1e200):
        model = kind().fit(X, y, w * factor)
        assert np.array_equal(model.apply(X), expected.apply(X))
        assert np.allclose(model.predict(X), expected.predict(X))


@pytest.mark.parametrize("bad", [-1, np.nan, np.inf])
def test_a_bad_weight_is_refused(bad):
    with pytest.raises(ValueError, match=r"(?i)weight"):
        PrunedTreeClassifier().fit(table(i), h, np.where(i == 5, bad, 1))


RARE_X, RARE_Y = table(rep([0, 1], 500)), rep([0, 1, 0, 1], [495, 5, 350, 150])


def test_a_split_that_changes_no_decision_is_kept():
    chances = PrunedTreeClassifier().fit(RARE_X, RARE_Y).predict_proba(table([0, 1]))[:, 1]
    assert chances == pytest.approx([0.01, 0.30], abs=0.01)


def test_views_say_that_probabilities_are_reweighted():
    model = PrunedTreeClassifier(class_weight="balanced").fit(RARE_X, RARE_Y)
    picture = " ".join(text.get_text() for text in model.plot().texts)
    views = [model.to_text(), model.rules().note[0], model.explain(RARE_X).reason[0], picture]
    views += [model.to_sql("t"), model.to_python(), model.to_dot(), model._repr_html_()]
    assert ["reweighted" in view for view in views] == [True] * 8


def test_a_class_too_rare_to_fill_the_folds():
    y = rep([0, 1, 2], [100, 99, 1])
    assert PrunedTreeClassifier().fit(table(i), y).score(table(i), y) >= 0.99


@pytest.mark.parametrize("method", ["cv", "cv_average", "holdout", "reduced_error", "limits"])
@pytest.mark.parametrize("y", [[1], [1] * 30, [0, 1], [0, 0, 1, 1, 1]])
@pytest.mark.parametrize("kind", [PrunedTreeClassifier, PrunedTreeRegressor])
def test_tiny_tables_and_single_classes(kind, y, method):
    X = table(np.arange(len(y)))
    model = kind(method=method).fit(X, y)
    assert model.get_n_leaves() == 1
    assert len(model.explain(X)) == len(y)


def test_a_thousand_classes():
    y = rep(np.arange(1000), 5)
    X = pd.DataFrame({"x": y + np.random.default_rng(0).random(5000) / 2})
    assert DecisionTreeClassifier().fit(X, y).score(X, y) == 1
    assert PrunedTreeClassifier().fit(X, y).score(X, y) > 0.8


@both_classifiers
def test_a_blank_target_is_refused_and_counted(kind):
    with pytest.raises(ValueError, match=r"blank .* in 3 rows"):
        kind().fit(table(i), [None] * 3 + ["a"] * 197)


@both_classifiers
@pytest.mark.parametrize("missing", ["learn", "impute", "em", "drop_rows"])
def test_a_column_of_blanks_is_ignored(kind, missing):
    X = table(i).assign(numbers=np.nan, nothing=None, kinds=pd.Categorical([None] * 200))
    rules = kind(missing=missing).fit(X, h).rules()
    assert rules.equals(kind(missing=missing).fit(table(i), h).rules())
    assert rules.rule[0].startswith("x up to 99")


def test_a_split_on_blanks_reads_as_such():
    rules = DecisionTreeClassifier().fit(table(np.where(h, np.nan, 5)), h).rules().rule
    assert rules.tolist() == ["x is not blank", "x is blank"]


@pytest.mark.parametrize("heavy", [False, True])
def test_what_is_new_in_prediction_goes_to_the_heavier_child(heavy):
    y = (i >= 60) == heavy
    for x, new in (
        (i * (1 if heavy else -1), [np.nan] * 3),
        (np.where(y, "a", "b"), ["c", "d", None]),
    ):
        model = DecisionTreeClassifier().fit(table(x), y)
        with pytest.warns(PrunusWarning, match=r"'x' \(3\)") as caught:
            assert model.predict(table(new)).tolist() == [heavy] * 3
        assert len(caught) == 1


@both_classifiers
def test_categories_are_sets(kind):
    assert kind().fit(table(pd.Categorical(10 * (i % 8))), i % 2).get_n_leaves() == 2
    assert kind(categorical=[0]).fit((10 * (i % 8))[:, None], i % 2).get_n_leaves() == 2
    assert kind().fit(table("L" + (i % 40).astype(str)), i % 40 % 3).get_n_leaves() == 3
    mixed = table([1, "a", 2.5, None] * 50)
    assert kind().fit(mixed, i % 4).score(mixed, i % 4) == 1


def test_columns_are_matched_by_name_and_categories_by_label(classifier, loans):
    X, _ = loans
    recoded = pd.Categorical(X.home, sorted(set(X.home), reverse=True))
    shuffled = X.assign(extra=1, home=recoded).iloc[:, ::-1]
    assert np.array_equal(classifier.apply(shuffled), classifier.apply(X))
    with pytest.raises(ValueError, match="no column 'income'"):
        classifier.predict(X.drop(columns="income"))


@pytest.mark.parametrize("kind", [PrunedTreeClassifier, PrunedTreeRegressor])
def test_noise_gives_the_root_nearly_always(kind):
    rng = np.random.default_rng(0)
    sizes = [
        kind().fit(rng.random((200, 6)), rng.integers(0, 2, 200)).get_n_leaves() for _ in range(20)
    ]
    assert sizes.count(1) >= 18


def test_groups_keep_like_rows_from_flattering_the_tree():
    rng, groups = np.random.default_rng(0), rep(np.arange(100), 10)
    X, y = rng.random((100, 4))[groups], rng.integers(0, 2, 100)[groups]
    X += rng.random(X.shape) / 1000
    assert PrunedTreeClassifier().fit(X, y).get_n_leaves() > 10
    assert PrunedTreeClassifier().fit(X, y, groups=groups).get_n_leaves() <= 3
    result = evaluate(PrunedTreeClassifier(), X, y, groups=groups)
    assert result.interval[0] < 0.5 < result.interval[1] + 0.05
    assert result.interval[1] - result.interval[0] > 0.15


def test_time_ordered_folds_give_the_forward_error():
    X, y = table(np.arange(600)), np.random.default_rng(0).normal(size=600).cumsum()
    shuffled = PrunedTreeRegressor().fit(X, y).pruning_table_.cv_error.min()
    by_splitter = PrunedTreeRegressor(cv=TimeSeriesSplit(5))
    for model in (by_splitter.fit(X, y), PrunedTreeRegressor().fit(X, y, order=X.x)):
        assert model.pruning_table_.cv_error.min() > 4 * shuffled
    assert evaluate(by_splitter, X, y).score < 0.8 < evaluate(PrunedTreeRegressor(), X, y).score


@pytest.mark.parametrize("name", ["id", "row_id", "CustomerID", "Unnamed: 0", "Order No"])
@pytest.mark.parametrize("dtype", [int, float])
def test_numbered_identifiers_are_left_out(name, dtype):
    X = pd.DataFrame({name: i, "x": i % 7}, dtype=dtype)
    with pytest.warns(PrunusWarning, match=f"Left out '{name}'"):
        assert PrunedTreeClassifier().fit(X, h).get_n_leaves() == 1
    assert DecisionTreeClassifier().fit(X, h).get_n_leaves() == 2


@pytest.mark.parametrize("X", [i[:, None], pd.DataFrame({"paid": i}), pd.DataFrame({"id": i / 3})])
def test_what_is_no_identifier_stays_and_is_pointed_out_if_perfect(X):
    with pytest.warns(PrunusWarning, match="predicts the target perfectly"):
        assert PrunedTreeClassifier().fit(X, h).get_n_leaves() == 2


@pytest.mark.parametrize("n_changed", [0, 3, 150])
@pytest.mark.parametrize("target", ["number", "even", "rare", "words"])
def test_a_copy_of_the_target_is_pointed_out_despite_a_few_slips(target, n_changed):
    rng = np.random.default_rng(0)
    x = rng.normal(size=3000)
    y = {"number": x, "even": x > 0, "rare": x > 2, "words": np.where(x > 0, "a", "b")}[target]
    copy = y.copy()
    copy[np.argsort(x)[:n_changed]] = y[x.argmax()]
    kind = PrunedTreeRegressor if target == "number" else PrunedTreeClassifier
    with warnings.catch_warnings(record=True, action="always") as caught:
        kind(search="fair", cv=2).fit(table(copy), y)
    assert any("predicts the target perfectly" in str(x.message) for x in caught) == (n_changed < 9)


@pytest.mark.parametrize(
    ("spoil", "is_leak"),
    [
        (lambda y: y.round(1), True),
        (lambda y: np.where(np.arange(len(y)) % 50, y, np.nan), True),
        (lambda y: y + np.random.default_rng(1).normal(size=len(y)), False),
        (lambda y: y > 50, False),
    ],
)
def test_a_rounded_or_partly_blank_copy_of_a_number_is_pointed_out(spoil, is_leak):
    y = np.random.default_rng(0).normal(50, 7, 2000)
    model = PrunedTreeRegressor(search="fair", cv=2).fit(table(spoil(y)), y)
    assert bool(model.model_.warnings) == is_leak


@pytest.mark.parametrize("role", ["sample_weight", "exposure"])
def test_a_heavy_row_leaves_the_estimates_of_other_leaves_alone(role):
    rng, is_high = np.random.default_rng(0), np.arange(2000) < 1000
    y, amounts = rng.poisson(np.where(is_high, 1.5, 0.5)), np.ones(2000)
    y[0], amounts[0] = 0, 99_999
    model = PrunedTreeRegressor(search="fair").fit(table(is_high), y, **{role: amounts})
    assert model.predict(table([False])) == pytest.approx(y[1000:].mean(), rel=0.05)


@pytest.mark.parametrize(
    ("counts", "levels"),
    [
        ({"AA": 150, "Aa": 300, "aa": 150}, ["AA", "Aa", "aa"]),
        ({"AA": 486, "Aa": 108, "aa": 6}, ["AA", "Aa", "aa"]),
        ({"MW": 500, "mW": 50}, ["MW", "mW"]),
        ({"MW": 500, "mW": 49}, ["MW"]),
        ({"rent": 8, "Rent": 2, "own": 9}, ["own", "rent"]),
        ({"New York": 300, "New  York": 200}, ["New York"]),
    ],
)
def test_only_a_rare_spelling_joins_a_common_one(counts, levels):
    words = rep(list(counts), list(counts.values()))
    model = PrunedTreeClassifier(search="fair", cv=2).fit(table(words), words)
    assert model.classes_.tolist() == levels
    assert list(model.model_.schema.columns[0].levels) == levels


def test_large_claims_are_named_with_their_share_and_spread_as_far_as_the_evidence_allows():
    rng, is_home = np.random.default_rng(0), np.arange(5000) < 2250
    X, usual = table(is_home), rng.normal(1000 + 100 * is_home, 100)
    for n_large, least, most in ((5, 0, 0.1), (9, 0.1, 1)):
        y = np.where(np.arange(5000) < n_large, 1.5e6, usual)
        share = f"with {n_large * 1.5e6 / y.sum():.0%} of its total"
        with pytest.warns(PrunusWarning, match=f"in row 0 .* and row {n_large - 1}, {share}"):
            model = PrunedTreeRegressor(search="fair").fit(X, y)
        rules = model.rules()
        assert rules.observed.tolist() == pytest.approx([y[~is_home].mean(), y[is_home].mean()])
        assert least < np.ptp(rules.estimate) / np.ptp(rules.observed) < most


def test_outliers_can_be_kept():
    y = np.where(i == 7, 1e6, h * 1.0 + i % 3)
    assert PrunedTreeRegressor().fit(table(i), y).get_n_leaves() > 1
    assert PrunedTreeRegressor(outliers="keep").fit(table(i), y).get_n_leaves() == 1


def test_names_never_reach_a_saved_model_or_a_report(tmp_path):
    X = table(i % 7).assign(mail=[f"user{min(n, 195)}@example.org" for n in i])
    model = PrunedTreeClassifier().fit(X, h)
    model.save(tmp_path / "tree.json")
    model.report(tmp_path / "report.html", X, h)
    assert ["example.org" in path.read_text() for path in tmp_path.iterdir()] == [False, False]


@both_classifiers
def test_of_two_identical_columns_only_one_is_used(kind):
    assert kind().fit(table(i).assign(copy=i), h).feature_importances_.tolist() == [1, 0]


@both_classifiers
def test_blanks_go_the_same_way_in_every_view(kind):
    X, y = table(rep([1, 2, 2, np.nan], 50)), rep([1, 0, 0, 1], 50)
    model = kind().fit(X, y)
    assert model.predict(table([np.nan])).tolist() == [1]
    words = f"x up to {1.5 if kind is DecisionTreeClassifier else 1}, or blank"
    assert f"{words} → 1" in model.to_text()
    assert words in [text.get_text() for text in model.plot().texts]
    assert_exports_agree(model, X)


def test_conditions_on_one_column_merge():
    numbers = DecisionTreeClassifier().fit(table(i), (i >= 50) & (i < 120)).rules().rule
    assert numbers[1] == "x over 49.5 and up to 119.5 (or blank)"
    x = rep(list("abcd"), [80, 60, 40, 20])
    levels = (
        DecisionTreeRegressor().fit(table(x), rep([0, 1, 10, 11], [80, 60, 40, 20])).rules().rule
    )
    assert levels.tolist() == ["x is a (or blank or new)", "x is b", "x is c", "x is d"]


def test_a_very_deep_tree(tmp_path):
    X = table(np.arange(3001))
    DecisionTreeClassifier().fit(X, X.x % 2).save(tmp_path / "tree.json")
    model = load(tmp_path / "tree.json")
    assert (model.get_depth(), model.score(X, X.x % 2)) == (3000, 1)
    assert model.to_text().count("→") == 3002
    assert model.to_sql("t").count("CASE") == 4
    assert "folded" in model._repr_html_()
    assert_exports_agree(model, X[::50])

"""What a column is taken for: values, blanks, spellings, identifiers and leaks."""

import warnings

import numpy as np
import pandas as pd
import pytest
from tables import IS_LATE, ROW, both_classifiers, one_column

from prunus import DecisionTreeClassifier, PrunedTreeClassifier, PrunedTreeRegressor, PrunusWarning


@pytest.mark.parametrize(
    "x",
    [
        2**60 + ROW,
        pd.array([None, *(2**60 + ROW[1:])]),
        (2**60 + ROW).astype(object),
        pd.to_datetime(2**60 + ROW),
        pd.to_datetime(ROW),
    ],
)
def test_distinct_values_never_merge_in_silence(x):
    with pytest.raises(ValueError, match="'x' has values too close"):
        DecisionTreeClassifier().fit(one_column(x), IS_LATE)


@both_classifiers
@pytest.mark.parametrize("missing", ["learn", "impute", "em", "drop_rows"])
def test_a_column_of_blanks_is_ignored(kind, missing):
    X = one_column(ROW).assign(numbers=np.nan, nothing=None, kinds=pd.Categorical([None] * 200))
    rules = kind(missing=missing).fit(X, IS_LATE).rules()
    assert rules.equals(kind(missing=missing).fit(one_column(ROW), IS_LATE).rules())
    assert rules.rule[0].startswith("x up to 99")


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
    words = np.repeat(list(counts), list(counts.values()))
    model = PrunedTreeClassifier(search="fair", cv=2).fit(one_column(words), words)
    assert model.classes_.tolist() == levels
    assert list(model.model_.schema.columns[0].levels) == levels


@pytest.mark.parametrize("name", ["id", "row_id", "CustomerID", "Unnamed: 0", "Order No"])
@pytest.mark.parametrize("dtype", [int, float])
def test_numbered_identifiers_are_left_out(name, dtype):
    X = pd.DataFrame({name: ROW, "x": ROW % 7}, dtype=dtype)
    with pytest.warns(PrunusWarning, match=f"Left out '{name}'"):
        assert PrunedTreeClassifier().fit(X, IS_LATE).get_n_leaves() == 1
    assert DecisionTreeClassifier().fit(X, IS_LATE).get_n_leaves() == 2


@pytest.mark.parametrize(
    "X", [ROW[:, None], pd.DataFrame({"paid": ROW}), pd.DataFrame({"id": ROW / 3})]
)
def test_what_is_no_identifier_stays_and_is_pointed_out_if_perfect(X):
    with pytest.warns(PrunusWarning, match="predicts the target perfectly"):
        assert PrunedTreeClassifier().fit(X, IS_LATE).get_n_leaves() == 2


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
        kind(search="fair", cv=2).fit(one_column(copy), y)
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
    model = PrunedTreeRegressor(search="fair", cv=2).fit(one_column(spoil(y)), y)
    assert bool(model.model_.warnings) == is_leak

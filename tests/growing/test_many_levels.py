"""Columns of many levels, rare levels, and figures that would give one row away."""

import json

import duckdb
import naive
import numpy as np
import pandas as pd
import pytest
from tables import assert_exports_agree

from prunus import (
    DecisionTreeClassifier,
    PrunedTreeClassifier,
    PrunedTreeRegressor,
    PrunusWarning,
    evaluate,
    load,
)


def passengers(n_rows=900):
    """Families share a ticket and mostly a fate; a cabin is known for a few, and never common."""
    rng = np.random.default_rng(0)
    family = np.repeat(np.arange(n_rows), rng.choice([1, 2, 6], n_rows, p=[0.8, 0.18, 0.02]))[
        :n_rows
    ]
    sex, deck = rng.choice(["female", "male"], n_rows), rng.integers(1, 4, n_rows)[family]
    odds = 2.6 * (sex == "female") - 0.9 * deck + rng.normal(size=n_rows)[family]
    cabin = np.where(deck == 1, [f"C{row // 3}" for row in range(n_rows)], None)
    X = pd.DataFrame({"sex": sex, "ticket": [f"T {n}" for n in family], "cabin": cabin})
    return X, rng.random(n_rows) < 1 / (1 + np.exp(-odds))


@pytest.mark.parametrize("search", ["auto", "fair"])
def test_ticket_numbers_neither_win_a_split_nor_cost_accuracy(search):
    X, y = passengers()
    model = PrunedTreeClassifier(search=search).fit(X, y)
    assert model.rules().rule[0].startswith("sex is")
    assert "ticket" not in model.to_text()
    assert "cabin is blank" in model.to_text()
    assert evaluate(model, X, y).score > ((X.sex == "female") == y).mean() - 0.02
    assert_exports_agree(model, X)


@pytest.mark.parametrize(("search", "n_rows"), [("fair", 30_000), ("auto", 1500), ("guided", 1500)])
def test_a_random_text_column_changes_nothing(search, n_rows):
    (X, y, _), rng = naive.with_levels(0, n_rows), np.random.default_rng(0)
    junk = {f"junk{n}": "L" + rng.integers(0, n, n_rows).astype(str) for n in (50, 300, 10_000)}
    clean, messy = (PrunedTreeClassifier(search=search).fit(t, y) for t in (X, X.assign(**junk)))
    assert messy.rules().rule.tolist() == clean.rules().rule.tolist()


@pytest.mark.parametrize("n_classes", [0, 2, 4])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.slow
def test_noise_seldom_passes_for_evidence(n_classes, weighted):
    rng, n_splits = np.random.default_rng(0), 0
    kind = PrunedTreeClassifier if n_classes else PrunedTreeRegressor
    for _ in range(40):
        X = pd.DataFrame({"junk": "L" + (rng.zipf(1.3, 1500) % 120).astype(str)})
        y = (
            rng.geometric(0.8, 1500).clip(max=n_classes)
            if n_classes
            else rng.exponential(size=1500)
        )
        weight = rng.lognormal(size=1500) if weighted else None
        model = kind(search="fair", max_depth=1, cv=2).fit(X, y, weight)
        n_splits += len(model.pruning_table_) - 1
    assert n_splits <= 4


@pytest.mark.parametrize(("search", "n_rows"), [("auto", 4000), ("fair", 30_000)])
def test_many_levels_that_carry_signal_are_used_and_their_rates_are_true(search, n_rows):
    X, y, _ = naive.with_levels(0, n_rows, 200)
    fresh, _, chances = naive.with_levels(1, 50_000, 200)
    model = PrunedTreeClassifier(search=search).fit(X, y)
    without = PrunedTreeClassifier(search=search).fit(X.drop(columns="level"), y)
    said, blind = (m.predict_proba(fresh)[:, 1] for m in (model, without))
    assert np.mean((said - chances) ** 2) < 0.92 * np.mean((blind - chances) ** 2)
    assert np.abs(said - pd.Series(chances).groupby(said).transform("mean")).mean() < 0.03
    assert model.rules().rows.tolist() == np.unique(model.apply(X), return_counts=True)[1].tolist()


@pytest.mark.parametrize("search", ["fair", "guided"])
def test_levels_that_matter_only_within_a_branch_are_found(search):
    rng = np.random.default_rng(0)
    codes, side = rng.integers(0, 30, 3000), rng.integers(0, 2, 3000)
    X = pd.DataFrame({"level": "L" + codes.astype(str), "side": side})
    y = 2 * side + (2 * side - 1) * (codes % 2 - 0.5) * 2 + rng.normal(size=3000) / 2
    assert PrunedTreeRegressor(search=search).fit(X, y).score(X, y) > 0.8


def test_textbook_trees_still_take_the_largest_gain():
    X, y = passengers()
    for model in DecisionTreeClassifier(), PrunedTreeClassifier(search="greedy"):
        assert model.fit(X, y).prune(cp=0).rules().rule[0].startswith("ticket is")


@pytest.mark.parametrize("search", ["fair", "guided"])
@pytest.mark.parametrize("n_common", [3, 20])
def test_rare_and_new_levels_travel_together_even_to_the_lighter_side(search, n_common, tmp_path):
    towns = [f"town {n % n_common}" for n in range(600)] + [f"farm {n // 2}" for n in range(100)]
    X, y = pd.DataFrame({"place": towns}), np.arange(700) >= 600
    PrunedTreeClassifier(search=search).fit(X, y).save(tmp_path / "tree.json")
    model, new = load(tmp_path / "tree.json"), pd.DataFrame({"place": ["farm 1", "new", "town 1"]})
    assert model.predict(new).tolist() == [True, True, False]
    assert "rare in training" in model.explain(new).reason[0]
    assert "farm" not in (tmp_path / "tree.json").read_text()
    assert_exports_agree(model, new)


def test_the_text_says_where_new_levels_go_when_blanks_go_elsewhere():
    X = pd.DataFrame({"item": [*"ab"] * 200 + [f"rare {n}" for n in range(30)]})
    model = PrunedTreeClassifier(search="fair").fit(X, np.arange(430) >= 400)
    assert model.predict(pd.DataFrame({"item": ["new", None]})).tolist() == [True, False]
    assert "item is a or b, or blank → False" in model.to_text()
    assert "item is neither a nor b → True" in model.to_text()


def test_a_small_effect_of_many_levels_does_not_spoil_a_larger_one_of_two_columns_together():
    rng = np.random.default_rng(0)
    month, day, carrier = rng.integers(0, [6, 6, 30], (3000, 3)).T
    X = pd.DataFrame({"month": month, "day": day, "carrier": [f"c{code}" for code in carrier]})
    cells = rng.normal(size=(6, 6))
    cells -= cells.mean(axis=0) + cells.mean(axis=1)[:, None]
    y = 0.6 * cells[month, day] + 0.2 * rng.normal(size=30)[carrier] + rng.normal(size=3000)
    both, few = (PrunedTreeRegressor(search="fair").fit(x, y) for x in (X, X[["month", "day"]]))
    assert both.model_.held_out.error <= few.model_.held_out.error


def test_growing_on_nothing_but_junk_levels_adds_nothing():
    X, y, _ = naive.with_levels(0, 600)
    X = X.assign(junk=[f"L{code}" for code in np.random.default_rng(0).integers(0, 20, 600)])
    model = PrunedTreeClassifier().fit(X, y).prune(n_leaves=2)
    assert model.grow(0, X, y, exclude=list(X)[:-1]).get_n_leaves() == 2


def test_sql_finds_a_rare_yes_in_a_column_that_duckdb_reads_as_booleans():
    X = pd.DataFrame({"vip": ["yes"] * 4 + ["no"] * 196})
    model = PrunedTreeClassifier(search="fair").fit(X, X.vip == "yes").prune(n_leaves=2)
    with duckdb.connect() as connection:
        scored = connection.register("t", X == "yes").sql(model.to_sql("t")).df()
    assert scored.leaf.tolist() == model.apply(X).tolist()
    assert scored.leaf.value_counts().tolist() == [196, 4]


@pytest.mark.filterwarnings("error::prunus.PrunusWarning")
def test_rare_levels_are_no_novelty_until_there_are_far_more_of_them():
    X, y, _ = naive.with_levels(0, 1000, 4)
    X.loc[:19, "level"] = [f"rare {n}" for n in range(20)]
    model = PrunedTreeClassifier(search="fair").fit(X, y).prune(cp=0)
    model.predict(X)
    with pytest.warns(PrunusWarning, match="never seen in training"):
        model.predict(X.assign(level="renamed"))


@pytest.mark.parametrize("search", ["auto", "fair"])
def test_no_figure_or_name_comes_from_a_single_row(run, search):
    rng = np.random.default_rng(0)
    grade, family = rng.integers(0, 4, 600), rng.integers(0, 420, 600)
    table = pd.DataFrame(
        {
            "title": np.array(["clerk", "analyst", "lead", "head"])[grade],
            "surname": ["Sur" + "".join(chr(97 + int(d)) for d in f"{n:03}") for n in family],
            "years": rng.integers(0, 30, 600),
            "salary": (40_000 + 15_000 * grade + 3000 * rng.normal(size=600)).round(),
        }
    )
    table.loc[17, ["title", "salary"]] = "CEO", 1_234_567
    table.loc[[3, 4], "surname"] = "Onlytwo", "ONLYTWO"
    table.to_csv("pay.csv", index=False)
    options = "--search", search, "--cv", 3, "-o", "t.json", "--report", "r.html"
    options += ("--quick",) * (search == "auto")
    said = run("fit", "pay.csv", "--target", "salary", *options).output
    said += "".join(run("export", "t.json", "--format", x).output for x in ("sql", "python", "dot"))
    with open("t.json") as file, open("r.html") as page:
        saved = file.read()
        said += saved + page.read()
    counts = table.surname.value_counts()
    for secret in ("CEO", "1234567", "1,234,567", "Onlytwo", "ONLYTWO", *counts.index[counts < 5]):
        assert secret not in said
    assert min(node["rows"] for node in json.loads(saved)["nodes"]) >= 3
    assert "row 18 (line 19)" in said

"""Edits by hand, against recounts of the rows and executed SQL."""

import contextlib

import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier as TheirTree

import prunus
from prunus import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    PrunedTreeClassifier,
    PrunedTreeRegressor,
    PrunusWarning,
    evaluate,
    example,
)
from prunus.common.messages import InputError

TABLE = example.loans(1200)
TABLE["branch"] = [f"b{x}" for x in np.random.default_rng(0).zipf(1.4, 1200) % 60]
X, Y = TABLE.drop(columns="defaulted"), TABLE.defaulted
LOSS = ((Y == "yes") * X.amount + X.age).rename("loss")
COLUMNS = [name for name in X if name != "loan_id"]


@pytest.fixture(scope="module")
def model():
    return PrunedTreeClassifier(search="fair", cv=3).fit(X, Y)


def rules_of(model):
    return model.rules().set_index("leaf").drop(columns="note", errors="ignore")


def splits_of(model):
    inner = model.model_
    return inner.node_numbers[inner.tree.splits].tolist()


def random_edit(model, rng, y, weight):
    node, column = int(rng.choice(model.model_.node_numbers)), str(rng.choice(COLUMNS))
    value, blanks = X[column].dropna().sample(random_state=rng).item(), rng.choice([None, "left"])
    cut = {"levels": [value]} if isinstance(value, str) else {"threshold": value}
    edits = [
        lambda: model.split(node, X, y, weight, column=column),
        lambda: model.split(node, X, y, weight, column=column, blanks=blanks, **cut),
        lambda: model.split(0, X, y, weight, column="age", threshold=int(rng.integers(35, 55))),
        lambda: model.grow(node, X, y, weight, exclude=[column], max_leaves=6),
        lambda: model.prune(nodes=[node]),
        lambda: model.prune(int(rng.integers(2, 8))),
        lambda: model.refresh(X, y, weight),
    ]
    return edits[rng.integers(len(edits))]()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("estimator", "y"),
    [
        (PrunedTreeClassifier(search="fair", cv=3, monotonic_cst={"income": -1}), Y),
        (PrunedTreeRegressor(search="fair", cv=3, min_samples_leaf=0.02, max_depth=4), LOSS),
        (DecisionTreeClassifier(max_leaf_nodes=12, missing="impute"), X.home.where(Y == "no", "x")),
    ],
)
@pytest.mark.slow
def test_after_any_edits_the_figures_are_those_of_the_rows(estimator, y, seed, tmp_path):
    rng = np.random.default_rng(seed)
    weight = rng.integers(1, 4, len(X)) if seed == 1 else np.ones(len(X))
    model, path = estimator.fit(X, y, weight), tmp_path / "tree.json"
    for _ in range(9):
        with contextlib.suppress(InputError):
            model = random_edit(model, rng, y, weight)
        model.save(path)
        model, predicted = prunus.load(path), model.predict(X)
        inner, passes = model.model_, model.decision_path(X).toarray()
        passes = passes[:, inner.node_numbers]
        values = y.to_numpy()[:, None] if y is LOSS else y.to_numpy()[:, None] == model.classes_
        heavy = passes.T * weight
        assert inner.tree.n_rows.tolist() == passes.sum(axis=0).tolist()
        np.testing.assert_allclose(inner.tree.observed, heavy @ values / heavy.sum(1)[:, None])
        rules = model.rules()
        assert ((rules.low <= rules.estimate) & (rules.estimate <= rules.high)).all()
        scored = duckdb.connect().register("t", X).sql(model.to_sql("t")).df()
        assert scored.prediction.tolist() == model.predict(X).tolist() == predicted.tolist()
        assert scored.leaf.tolist() == model.apply(X).tolist()
        if y is LOSS:
            assert (rules.rows.min() >= 24, model.get_depth() <= 4) == (True, True)
        elif y is Y:
            poorer, richer = (model.predict_proba(X.assign(income=x * X.income)) for x in (1, 1.4))
            assert (richer[:, 1] <= poorer[:, 1] + 1e-12).all()
        else:
            assert model.get_n_leaves() <= 12
    assert len(model.edits_) >= 2


@pytest.mark.parametrize(
    "estimator",
    [
        *(DecisionTreeClassifier(criterion=x, max_depth=3) for x in ("gini", "entropy", "error")),
        *(DecisionTreeRegressor(criterion=x, max_depth=3) for x in ("absolute_error", "poisson")),
        DecisionTreeRegressor(max_depth=3, missing="drop_rows"),
        DecisionTreeRegressor(max_depth=3, missing="em"),
        PrunedTreeClassifier(search="guided", cv=2, class_weight="balanced"),
    ],
)
def test_a_refresh_on_the_training_rows_changes_nothing(estimator):
    y = Y if hasattr(estimator, "predict_proba") else LOSS
    same = estimator.fit(X, y).refresh(X, y)
    pd.testing.assert_frame_equal(same.rules(), estimator.rules())
    if not hasattr(estimator, "shrinkage_"):  # a guided tree's impurity is of its teacher's answers
        np.testing.assert_allclose(
            same.model_.tree.impurity, estimator.model_.tree.impurity, atol=1e-9
        )


def test_a_refresh_takes_every_figure_from_the_new_rows():
    new = example.loans(3000, seed=1).assign(branch="b1")
    model = DecisionTreeClassifier(max_depth=2).fit(X, Y)
    fresh = model.refresh(new, new.defaulted)
    assert fresh.rules().rule.tolist() == model.rules().rule.tolist()
    expected = (new.defaulted == "yes").groupby(model.apply(new)).mean()
    assert rules_of(fresh).estimate.tolist() == pytest.approx(expected.tolist())
    with pytest.raises(ValueError, match="without rows"):
        model.refresh(new[:2], new.defaulted[:2])


def test_a_refresh_never_shows_one_rows_own_figure():
    X, y = pd.DataFrame({"x": np.repeat([0, 1], 30)}), np.repeat([0.0, 10.0], 30)
    model = PrunedTreeRegressor(search="greedy").fit(X, y)
    assert model.refresh(X[:33], y[:33]).rules().rows.tolist() == [30, 3]
    with pytest.raises(ValueError, match="would have 1 row, and min_samples_leaf asks for 3"):
        model.refresh(X[:31], y[:31])


def test_candidates_are_each_columns_best_split(model):
    plain = DecisionTreeClassifier(max_depth=1).fit(X, Y)
    table = plain.candidates(0, X, Y).set_index("column")
    for name in ("amount", "income", "age", "late_payments"):
        theirs = TheirTree(max_depth=1).fit(X[[name]], Y).tree_
        drop = theirs.impurity[0] - theirs.impurity[1:] @ theirs.n_node_samples[1:] / len(X)
        assert table.gain[name] == pytest.approx(drop)
        assert table.left_rows[name] == theirs.n_node_samples[1]
        assert table.right_rate[name] == pytest.approx(theirs.value[2, 0, 1])
    lines = model.to_text().splitlines()
    for node in splits_of(model):
        table = model.candidates(node, X, Y)
        assert table.gain.is_monotonic_decreasing
        assert table.question[0] in lines[node + 1]
        assert table.set_index("column").gain["branch"] <= 0


def test_a_moved_cut_keeps_its_branches_and_a_new_column_starts_two_leaves(model):
    moved = model.split(0, X, Y, threshold=42_000)
    assert moved.model_.node_numbers.tolist() == model.model_.node_numbers.tolist()
    assert "† income up to 42,000, or blank" in moved.to_text()
    last = splits_of(model)[-1]
    other = model.split(last, X, Y, column="region", levels=["North", "west"], blanks="left")
    untouched = rules_of(model).index.intersection(rules_of(other).index)
    assert len(untouched) == model.get_n_leaves() - 2
    pd.testing.assert_frame_equal(rules_of(other).loc[untouched], rules_of(model).loc[untouched])
    new = rules_of(other).drop(untouched)
    assert new.index.min() > model.model_.node_numbers.max()
    assert new.rule.iloc[0].endswith("region is north or west (or blank)")
    assert [(edit.action, edit.node) for edit in other.edits_] == [("split", last)]
    assert model.edits_ == []


def test_branches_follow_their_rows_when_the_other_half_is_named(model):
    first = model.split(0, X, Y, column="home", levels=["own", "mortgage"]).grow(0, X, Y)
    turned = first.split(0, X, Y, levels=["rent", "family"])
    assert turned.apply(X).tolist() == first.apply(X).tolist()


def test_growing_keeps_questions_and_bars_hold_later(model):
    start = model.split(0, X, Y, column="home", levels=["own", "mortgage"])
    owners, others = start.rules().leaf
    barred = start.grow(owners, X, Y, exclude="late_payments", max_leaves=1).grow(0, X, Y)
    is_owner = barred.rules().rule.str.match("home is (mortgage|own)")
    asks = barred.rules().rule.str.contains("late_payments")
    assert (asks[~is_owner].all(), asks[is_owner].any()) == (True, False)
    assert start.grow(0, X, Y, max_leaves=4).get_n_leaves() == 4
    assert start.grow(others, X, Y.sample(frac=1, random_state=0).to_numpy()).get_n_leaves() == 2


def test_no_new_split_is_left_flat_by_a_constraint_above_it():
    model = DecisionTreeClassifier(monotonic_cst={"income": -1}, min_samples_leaf=30).fit(X, Y)
    tree = model.prune(1).split(0, X, Y, column="income").grow(0, X, Y).model_.tree
    last = [x for x in tree.splits if tree.subtree(x).stop == x + 3]
    assert len(last) > 2
    assert all(tree.value[x + 1, 1] != tree.value[x + 2, 1] for x in last)


def test_resizing_keeps_a_question_set_by_hand_unless_told(model):
    leaf = int(model.rules().leaf[0])
    edited = model.split(leaf, X, Y, column="age", threshold=40)
    with pytest.warns(PrunusWarning, match="set by hand need"):
        assert "† age up to 40" in edited.prune(1).to_text()
    assert "† age up to 40" in edited.prune(cp=10).to_text()
    assert edited.pruning_table_.n_leaves.min() == edited.prune(1).get_n_leaves()
    assert edited.prune(nodes=[leaf]).prune(1).get_n_leaves() == 1


@pytest.mark.parametrize(
    ("options", "edit", "message"),
    [
        ({}, {"column": "age", "threshold": 200}, "all the rows of node 0 the same way"),
        ({"min_samples_leaf": 0.1}, {"column": "age", "threshold": 20}, "asks for 120"),
        ({"min_weight_fraction_leaf": 0.2}, {"column": "age", "threshold": 20}, "asks for 20.0%"),
        ({"monotonic_cst": {"amount": -1}}, {"column": "amount", "threshold": 12_000}, "against"),
        ({}, {"threshold": 150_000}, "without rows|asks for 3"),
        ({}, {"column": "loan_id"}, "left out"),
        ({}, {"column": "home", "levels": ["rnet"]}, "Did you mean 'rent'"),
        ({}, {"column": "home", "threshold": 3}, "give levels="),
        ({}, {"column": "opened", "threshold": "soon"}, "soon"),
        ({}, {"column": "age", "blanks": "up"}, "'left' or 'right'"),
    ],
)
def test_an_edit_that_breaks_a_limit_is_refused(options, edit, message):
    model = PrunedTreeClassifier(search="fair", cv=3, **options).fit(X, Y)
    with pytest.raises(ValueError, match=message):
        model.split(0, X, Y, **edit)


def test_the_score_repeats_the_edits_and_is_not_flattered_by_found_cuts():
    rng = np.random.default_rng(0)
    noise, flips = pd.DataFrame(rng.normal(size=(400, 3)), columns=[*"abc"]), rng.random(400) < 0.5
    learned = DecisionTreeClassifier().fit(noise, flips).split(0, noise, flips, column="b")
    learned = learned.grow(0, noise, flips)
    result = evaluate(learned, noise, flips)
    assert (learned.score(noise, flips), result.score < 0.58) == (1, True)
    assert "choices made by hand saw all the rows" in repr(result)

    stump = DecisionTreeClassifier(max_depth=1).fit(X, Y).split(0, X, Y, column="age", threshold=40)
    table = evaluate(stump, X, Y).predictions
    for fold, held in table.groupby("fold"):
        rates = (Y == "yes")[table.fold != fold].groupby(X.age > 40).mean()
        expected = (X.age > 40)[held.index].map(rates)
        assert held.probability_yes.tolist() == pytest.approx(expected.tolist())


def test_the_command_line_makes_the_same_edits(run, tmp_path):
    TABLE.to_csv("loans.csv", index=False)
    run("fit", "loans.csv", "--target", "defaulted", "--search", "fair", "--cv", 3, "-o", "t.json")
    model, files = PrunedTreeClassifier(search="fair", cv=3).fit(X, Y), ("t.json", "loans.csv")
    assert model.candidates(1, X, Y).question[0] in run("edit", *files, "--candidates", 1).stdout
    question = "--column", "opened", "--threshold", "2023-06-30"
    said = run("edit", *files, "--split", 0, *question, "--quick", "-o", "t.json").stdout
    assert "On new rows" not in said
    assert "has not been scored" in run("show", "t.json").stdout
    said = run(
        "edit", *files, "--grow", 0, "--exclude", "income", "-o", "t.json", "--report", "r.html"
    )
    edited = model.split(0, X, Y, column="opened", threshold=pd.Timestamp("2023-06-30"))
    edited = edited.grow(0, X, Y, exclude=["income"])
    assert edited.to_text() in said.stdout
    assert prunus.load("t.json").model_.estimate.score == evaluate(edited, X, Y).score
    assert "Honest score: On new rows" in said.stdout
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "Node 0 was grown onward without income" in page
    run("export", "t.json", "-o", "t.svg")
    assert "† opened" in (tmp_path / "t.svg").read_text("utf-8")
    said = run("edit", *files, "--refresh", "--column", "age", fails=True).output
    assert "--column does not apply to --refresh" in said

"""Pruning, editing, saving and explaining a tree with adjustments."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from planted import KINDS, SIZE, estimator, fitted, planted
from sklearn.linear_model import LinearRegression

import prunus

every_kind = pytest.mark.parametrize("kind", KINDS)
SAMPLES = Path(__file__).parents[1] / "samples"


def leaf_where(model, words):
    rules = model.rules()
    return int(rules.leaf[rules.rule.str.contains(words)].iloc[0])


def assert_is_least_squares(model, X, y):
    inputs = np.hstack([model.contributions(X).iloc[:, 1:], pd.get_dummies(model.apply(X))])
    gaps = model.predict(X) - LinearRegression().fit(inputs, y).predict(inputs)
    assert np.sqrt(np.mean(gaps**2)) < 0.01 * y.std()


def test_each_stored_size_has_its_own_amounts_and_scores():
    model, (X, y, _, _) = fitted("units"), planted("units")
    table = model.pruning_table_
    assert table.n_parts[table.chosen].tolist() == [model.get_n_parts()]
    for row in table.itertuples():
        size = model.prune(n_parts=row.n_parts)
        assert (size.get_n_leaves(), len(size.adjustments_)) == (row.n_leaves, row.n_adjustments)
        assert size.score(X, y) == pytest.approx(row.train_score, abs=1e-9)
        assert_is_least_squares(size, X, y)
    assert model.prune(n_parts=2).prune(n_parts=model.get_n_parts()).to_text() == model.to_text()
    assert model.prune(n_leaves=3).to_text() == model.to_text()
    assert model.prune(n_leaves=2).get_n_leaves() <= 2
    with pytest.raises(ValueError, match="sized by its parts"):
        model.prune(cp=0.01)


def test_a_plain_tree_is_pruned_by_parts_too():
    X, y, _, _ = planted("units", 500)
    plain = estimator("units", adjustments=0).fit(X, y)
    assert plain.prune(n_parts=3).to_text() == plain.prune(n_leaves=4).to_text()


def test_cutting_a_branch_keeps_the_amounts():
    model = fitted("odds")
    cut = model.prune(nodes=[0])
    assert cut.get_n_leaves() == 1
    assert cut.adjustments_.equals(model.adjustments_)
    assert cut.pruning_table_.query("chosen").train_score.isna().all()
    with pytest.raises(ValueError, match="budget depends on the rows"):
        model.decide(top=0.1).prune(nodes=[0])


@every_kind
def test_a_saved_model_opens_whole(kind, tmp_path):
    model, X = fitted(kind), planted(kind, 200, seed=1).X
    model.save(tmp_path / "tree.json")
    loaded = prunus.load(tmp_path / "tree.json")
    assert loaded.adjustments == "auto"
    assert loaded.pruning_table_.equals(model.pruning_table_)
    for n_parts in model.pruning_table_.n_parts:
        ours, theirs = (x.prune(n_parts=n_parts) for x in (model, loaded))
        assert ours.to_text() == theirs.to_text()
        assert ours.contributions(X).equals(theirs.contributions(X))
    for small in (model.prune(n_parts=3), model.prune(nodes=[0])):
        small.save(tmp_path / "small.json", resizable=False)
        loaded = prunus.load(tmp_path / "small.json")
        assert loaded.pruning_table_.n_parts.max() == small.get_n_parts()
        assert loaded.explain(X).equals(small.explain(X))


def test_a_file_of_this_format_predicts_as_it_did():
    model, rows = (
        prunus.load(SAMPLES / "adjusted_v5.json"),
        pd.read_csv(SAMPLES / "adjusted_v5.csv"),
    )
    assert model.predict(rows) == pytest.approx(rows.prediction, rel=1e-12)


def first(file, kind):
    return next(x for x in file["adjusted"]["adjustments"] if x["term"]["type"] == kind)


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: first(file, "slope")["term"].update(column=99),
        lambda file: first(file, "slope")["term"].update(per=0),
        lambda file: first(file, "slope")["term"].update(low=1e9),
        lambda file: first(file, "step")["term"].update(levels=[50], threshold=None),
        lambda file: first(file, "step").update(amount=-1),
        lambda file: file["adjusted"]["starts"].popitem(),
        lambda file: file["adjusted"].update(scale="units"),
        lambda file: file["adjusted"].update(odds_of=None),
        lambda file: file["adjusted"]["own"]["bands"]["edges"].pop(),
        lambda file: file["adjusted_sizes"].reverse(),
        lambda file: file.pop("adjusted"),
    ],
)
def test_a_damaged_file_is_refused(damage, tmp_path):
    fitted("odds").save(path := tmp_path / "tree.json")
    damage(file := json.loads(path.read_text()))
    path.write_text(json.dumps(file))
    with pytest.raises(ValueError, match="damaged"):
        prunus.load(path)


@every_kind
def test_a_refresh_on_the_same_rows_changes_next_to_nothing(kind):
    model, (X, y, roles, _) = fitted(kind), planted(kind)
    fresh = model.refresh(X, y, **roles)
    assert fresh.contributions(X).to_numpy() == pytest.approx(
        model.contributions(X).to_numpy(), rel=0.015
    )


def test_a_refresh_keeps_the_terms_and_takes_the_amounts_from_the_new_rows():
    model, (X, y, _, _) = fitted("units"), planted("units", seed=1)
    fresh = model.refresh(X, y := y + 100 * SIZE * X["size"])
    assert set(fresh.adjustments_.term) == set(model.adjustments_.term)
    assert fresh.adjustments_.set_index("column").amount["size"] == pytest.approx(
        200 * SIZE, rel=0.02
    )
    assert_is_least_squares(fresh, X, y)


def test_questions_are_sought_in_what_the_adjustments_leave():
    model, (X, y, _, _) = fitted("units"), planted("units")
    y, south = y + 20 * (X.region == "south") * (X.noise > 0.5), leaf_where(model, "south")
    assert model.candidates(south, X, y).column[0] == "noise"  # size would be, were it not in
    for edited in (model.split(south, X, y), model.grow(0, X, y)):
        assert edited.get_n_leaves() == 4
        assert set(model.rules().leaf) - set(edited.rules().leaf) == {south}
        assert edited.rules().rule.str.contains("noise").sum() == 2
        assert set(edited.adjustments_.term) == set(model.adjustments_.term)
        assert_is_least_squares(edited, X, y)
    assert model.grow(0, X, y, exclude="noise").get_n_leaves() == 3
    assert model.grow(leaf_where(model, "north"), X, y).get_n_leaves() == 3


def test_a_step_goes_where_a_question_asks_the_same():
    model, (X, y, _, _) = fitted("units"), planted("units")
    edited = model.split(0, X, y, column="plan", levels=["basic"])
    assert "plan" not in set(edited.adjustments_.column)
    assert_is_least_squares(edited, X, y)


@pytest.mark.parametrize("kind", ["units", "odds"])
def test_the_honest_score_of_an_edited_tree_is_that_of_new_rows(kind):
    model, (X, y, _, _) = fitted(kind), planted(kind)
    edited = model.split(leaf_where(model, "south"), X, y, column="noise")
    on_new_rows = edited.score(*planted(kind, 20_000, seed=1)[:2])
    assert prunus.evaluate(edited, X, y).score == pytest.approx(on_new_rows, abs=0.02)


def test_a_reason_gives_the_group_its_start_and_each_adjustment():
    model = fitted("units")
    row = planted("units").X[:1].assign(region="south", plan="basic", income=np.nan, size=np.nan)
    table, start = model.adjustments_.set_index("column"), model.contributions(row).start.iloc[0]
    reason = model.explain(row.assign(age=table.centre["age"])).reason[0]
    assert reason == (
        f"Predicted {start + table.amount['plan'] + table.amount['income']:.0f} because its group "
        f"(region is south) starts at {start:g}; {table.effect['income']} as income is blank; "
        f"{table.effect['plan']} as plan is basic."
    )


def test_the_command_line(run):
    X, y, _, _ = planted("units", 1500)
    X.assign(y=y).to_csv("rows.csv", index=False)
    model = estimator("units").fit(prunus.read_table("rows.csv"), "y")
    run("fit", "rows.csv", "--target", "y", "--adjust", "--quick", "-o", "tree.json")
    assert prunus.load("tree.json").to_text() == model.to_text()
    run("prune", "tree.json", "--parts", "3", "-o", "small.json")
    assert prunus.load("small.json").to_text() == model.prune(n_parts=3).to_text()
    run("fit", "rows.csv", "--target", "y", "--adjust", "2", "--quick", "-o", "two.json")
    assert len(prunus.load("two.json").adjustments_) == 2


@pytest.mark.parametrize("kind", ["units", "percent"])
def test_ranges_widen_where_a_branch_is_merged(kind):
    model, (X, y, _, _) = fitted(kind), planted(kind, seed=3)
    for node in set(model.model_.node_numbers[model.model_.tree.splits]):
        merged = model.prune(nodes=[node])
        low, high = np.transpose(merged.predict_interval(X, 0.9))
        assert ((low <= y) & (y <= high))[merged.apply(X) == node].mean() > 0.87


def test_an_adjustment_that_a_refresh_loses_is_named():
    X, y, _, _ = planted("units", seed=3)
    with pytest.warns(prunus.PrunusWarning, match="left out 1 adjustment for 'size'"):
        refreshed = fitted("units").refresh(X.assign(size=X["size"] + 100), y)
    assert "'size'" in refreshed.edits_[-1].words
    assert "left out" not in fitted("units").refresh(X, y).edits_[-1].words

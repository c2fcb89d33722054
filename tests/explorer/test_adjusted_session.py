"""Exploring a tree with adjustments."""

import contextlib

import numpy as np
import pytest
from driving import act, assert_script_repeats, do, send, start
from planted import KINDS, estimator, planted

import prunus
from prunus.explorer.overfitting import Overfitting


def table_of(kind):
    X, y, roles, _ = planted(kind, 1500)
    return X.assign(y=y, **roles), {"y": "target", **{role: role for role in roles}}


def test_the_first_page_offers_adjustments_and_the_work_shows_them(explore):
    table, _ = table_of("odds")
    page, explorer = explore(table, "y", start="automatic")
    assert page.tab.locator(".adjustments").count() == 0
    page.click("#columns", "#adjusts", "#start-automatic")
    model = explorer.model
    effects = page.tab.locator(".adjustments .effect").all_inner_texts()
    assert effects == model.adjustments_.effect.tolist() != []
    starts = page.tab.locator("#tree .start").all_inner_texts()
    assert list(map(float, starts)) == model.rules().start.tolist()
    assert page.tab.locator("#tree .answer").count() == 0
    assert "Whole groups" not in page["main"]
    assert page.tab.locator("button.point").count() == 2  # the plain tree is there to compare with
    assert "adjustments='auto'" in explorer.script
    assert_script_repeats(explorer, X=table)
    page.click("#columns")
    assert page.tab.is_checked("#adjusts")


@pytest.mark.parametrize("kind", KINDS)
def test_every_edit_is_repeated_by_the_script_and_can_be_taken_back(serve, tmp_path, kind):
    table, uses = table_of(kind)
    explorer = serve(table, model=estimator(kind), output=tmp_path / "tree.json")
    assert start(explorer, table, **uses) == ""
    n_adjustments = len(explorer.model.adjustments_)
    assert (explorer.model.get_n_leaves(), n_adjustments > 0) == (1, True)
    do(explorer, "split", column=6)
    do(explorer, "split_best", "split_best", "prune_weakest", "undo", "redo", "save")
    assert (explorer.model.get_n_leaves(), len(explorer.model.adjustments_)) == (
        3,
        n_adjustments,
    )
    assert_script_repeats(explorer, X=table)
    assert prunus.load(tmp_path / "tree.json").to_text() == explorer.model.to_text()
    for name in ("tree.json", "tree.sql", "tree.svg"):
        assert send(explorer, f"/download/{name}", query=sql_query(explorer)).status == 200

    later = serve(table)
    assert f"3 groups with {n_adjustments} adjustments" in later.session.view.html
    do(later, "take_back", place=0)
    assert (later.model.to_text(), later.session.state.doubts) == (explorer.model.to_text(), [])


def sql_query(explorer):
    return f"{explorer.url.partition('?')[2]}&dialect=duckdb"


def test_the_chart_has_each_steps_own_loss_against_having_no_tree(serve):
    table, uses = table_of("units")
    explorer = serve(table, model=estimator("units"))
    assert start(explorer, table, **uses) == ""
    do(explorer, "grow")
    given, model = assert_script_repeats(explorer, X=table), explorer.model
    point = Overfitting(explorer.session.state.work).now
    for rows, loss in ((given["train"], point.train), (given["aside"], point.aside)):
        errors, root = rows.y - model.predict(rows), rows.y - given["train"].y.mean()
        assert loss == pytest.approx(np.mean(errors**2) / np.mean(root**2), rel=1e-3)
    assert point.size == model.get_n_leaves() + len(model.adjustments_)
    do(explorer, "report")
    assert "The tree and its adjustments" in explorer.session.state.report


def test_a_budget_outlives_a_prune(serve):
    table, uses = table_of("odds")
    explorer = serve(table, model=estimator("odds"))
    assert start(explorer, table, **uses) == ""
    do(explorer, "split_best", "split_best")
    do(explorer, "decide", top=0.2)
    do(explorer, "prune_weakest")
    train, model = assert_script_repeats(explorer, X=table)["train"], explorer.model
    event = model.classes_[model.model_.target.event]
    assert 0.18 < np.mean(model.predict(train) == event) <= 0.2


def test_a_saved_tree_loses_its_adjustments_by_a_column_that_is_left_out(serve):
    table, uses = table_of("odds")
    fitted = estimator("odds").fit(table, "y").prune(nodes=[0])
    column, *_ = columns = fitted.adjustments_.column.tolist()
    explorer = serve(table, model=fitted)
    assert start(explorer, table, "saved", **uses) == ""
    do(explorer, "decide", top=0.2)
    assert start(explorer, table, "saved", **uses, **{column: "ignore"}) == ""
    assert set(explorer.model.adjustments_.column) == set(columns) - {column}
    assert_script_repeats(explorer, X=table, fitted=fitted)


def test_many_classes_are_refused_in_the_pages_words(serve):
    table, _ = table_of("units")
    uses = ["target" if name == "plan" else "" for name in table]
    error = act(serve(table), "start", uses=uses, adjusts=True)
    assert "needs a number or two classes" in error
    assert "=" not in error


def test_the_flag_ticks_the_box_and_its_limit_outlives_unticking(run, monkeypatch):
    table, uses = table_of("units")
    explorers = []
    monkeypatch.setattr("prunus.explorer.server.Explorer.wait", lambda x: explorers.append(x))
    table.to_csv("t.csv", index=False)
    run("explore", "t.csv", "--adjust", "3", "--no-browser")
    with contextlib.closing(explorers[0]) as explorer:
        assert 'type="checkbox" checked' in explorer.session.view.html
        uses = [uses.get(name, "") for name in table]
        do(explorer, "start", uses=uses, adjusts=False)
        assert explorer.model.adjustments_.empty
        do(explorer, "start", uses=uses, adjusts=True)
        assert 0 < len(explorer.model.adjustments_) <= 3
        assert_script_repeats(explorer)

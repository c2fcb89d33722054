"""A column stands in for a role of training only if it holds those values."""

import contextlib

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import d2_tweedie_score
from sklearn.model_selection import KFold

from prunus import (
    DecisionTreeRegressor,
    PrunedTreeClassifier,
    PrunedTreeRegressor,
    PrunedTreeSurvival,
    PrunusWarning,
    evaluate,
    load,
)
from prunus.data.frames import as_frame
from prunus.data.new_rows import MissingRoleError, with_recalled
from prunus.data.roles import Roles


def policies(seed=0, n_rows=1500):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {"age": rng.uniform(18, 80, n_rows), "days": rng.integers(30, 700, n_rows)}
    )
    return table, pd.Series(
        rng.poisson(table.days / 365 * np.where(table.age < 40, 2, 0.5)), name="claims"
    )


@pytest.mark.parametrize("columns", [["age", "days"], ["age"]], ids=["seen", "unseen"])
@pytest.mark.parametrize("factor", [1 / 365, 1 / 2, 1.25, 12])
def test_a_rescaled_exposure_is_asked_for(columns, factor, tmp_path):
    table, y = policies()
    PrunedTreeRegressor().fit(table[columns], y, exposure=table.days * factor).save(tmp_path / "t")
    model = load(tmp_path / "t")
    for call in (model.score, model.validate, model.refresh, lambda *x: evaluate(model, *x)):
        with pytest.raises(ValueError, match="fitted with exposure="):
            call(table, y)
    years = table.days * factor
    expected = d2_tweedie_score(y / years, model.predict(table), sample_weight=years, power=1)
    assert model.score(table, y, exposure=years) == pytest.approx(expected)


@pytest.mark.parametrize("columns", [["age", "days"], ["age"]], ids=["seen", "unseen"])
@pytest.mark.parametrize("n_new", [20, 1500])
def test_an_untouched_exposure_is_found_by_its_name(columns, n_new):
    (table, y), (new, new_y) = policies(), policies(1, n_new)
    model = PrunedTreeRegressor().fit(table[columns], y, exposure=table.days)
    assert model.score(new, new_y) == model.score(new, new_y, exposure=new.days)


def test_a_column_that_training_saw_is_taken_however_it_has_drifted():
    table, y = policies()
    later = table.assign(days=table.days * 3)
    for exposure in ("days", table.days):
        model = PrunedTreeRegressor().fit(table, y, exposure=exposure)
        assert model.score(later, y) == model.score(later, y, exposure=later.days)


def test_a_rate_is_not_said_to_be_of_a_column_with_other_values():
    table, y = policies()
    text = PrunedTreeRegressor().fit(table, y, exposure=table.days / 365).to_text()
    assert "for each unit of exposure" in text


@pytest.mark.parametrize("is_seen", [True, False])
def test_an_inverted_event_is_asked_for(is_seen):
    table, _ = policies()
    table["status"] = (np.arange(len(table)) % 3 == 0) * 1
    X = table[["age", "status"] if is_seen else ["age"]]
    model = PrunedTreeSurvival().fit(X, table.days, event=1 - table.status)
    with pytest.raises(ValueError, match="fitted with event="):
        model.validate(table, "days")


@pytest.mark.parametrize("role", ["sample_weight", "frequency"])
def test_weights_made_from_the_target_are_not_the_target(role, run):
    table, claims = policies()
    y = (claims > 0).astype(int)
    model = PrunedTreeClassifier().fit(table, y, **{role: y.map({0: 1, 1: 3})})
    model.save("tree.json")
    table.assign(claims=y).to_csv("rows.csv", index=False)
    said = run("evaluate", "tree.json", "rows.csv").output
    assert f"accuracy {np.mean(model.predict(table) == y):.4g}," in said
    assert ("--weight" if role == "sample_weight" else "--frequency") in said


def test_untouched_weights_are_found_by_their_name():
    table, claims = policies()
    model = PrunedTreeClassifier().fit(table[["age"]], claims > 0, table.days)
    with pytest.warns(PrunusWarning, match="weighted by 'days'"):
        score = model.validate(table, claims > 0).score
    hits = model.predict(table) == (claims > 0)
    assert score == pytest.approx(np.average(hits, weights=table.days))


@pytest.mark.parametrize("role", ["sample_weight", "frequency", "groups"])
def test_a_refit_takes_the_roles_of_the_fit_and_never_learns_from_them(role):
    table, claims = policies(n_rows=400)
    y = claims > 1
    X = table.assign(given=np.arange(400) // 4 * 2 + y if role == "groups" else 1 + 3 * y)
    model = PrunedTreeClassifier(search="fair").fit(X, y, **{role: "given"})
    expected = evaluate(model, X, y, **{role: "given"}).predictions
    for roles in ({}, {role: X.given.to_numpy()}):
        pd.testing.assert_frame_equal(evaluate(model, X, y, **roles).predictions, expected)
    with pytest.warns(PrunusWarning, match=f"fitted with {role}="):
        evaluate(model, table, y)


def test_a_refit_keeps_a_column_that_was_a_predictor_too():
    table, y = policies()
    model = PrunedTreeRegressor().fit(table, y, exposure=table.days)
    assert evaluate(model, table, y).score == evaluate(model, table, y, exposure=table.days).score


def test_an_edit_keeps_the_groups_of_the_fit(run):
    rng, site = np.random.default_rng(0), np.arange(1200) // 10
    table = pd.DataFrame({"site": site, "x": rng.normal(size=120)[site]})
    table.assign(y=rng.normal(size=120)[site]).to_csv("rows.csv", index=False)
    run("fit", "rows.csv", "--target", "y", "--group-by", "site", "--quick", "-o", "tree.json")
    run("edit", "tree.json", "rows.csv", "--grow", 0, "--quick", "-o", "grown.json")
    assert load("grown.json").get_n_leaves() < 5


def test_a_refresh_remembers_its_own_exposure():
    table, y = policies()
    table["years"] = table.days / 365
    model = PrunedTreeRegressor().fit(table[["age", "days"]], y, exposure="days")
    refreshed = model.refresh(table, y, exposure="years")
    assert "for each unit of years" in refreshed.to_text()
    assert refreshed.score(table, y) == refreshed.score(table, y, exposure=table.years) > 0
    with pytest.raises(ValueError, match="fitted with exposure="):
        model.refresh(table, y, exposure=table.days / 365).score(table, y)


def test_given_folds_take_the_place_of_remembered_ones():
    table, y = policies(n_rows=400)
    model, fresh = PrunedTreeRegressor(search="fair"), PrunedTreeRegressor(search="fair")
    assert "time-ordered" in evaluate(model.fit(table, y, order="days"), table, y).method
    for folds in ({"cv": KFold(3)}, {"groups": np.arange(400) // 4}):
        assert evaluate(model, table, y, **folds).score == evaluate(fresh, table, y, **folds).score


def test_an_edit_with_the_same_values_keeps_their_name():
    table, y = policies()
    model = PrunedTreeRegressor().fit(table, y, exposure="days")
    edited = model.refresh(table, y, exposure=table.days.to_numpy())
    assert edited.score(table, y) == pytest.approx(model.score(table, y))


def test_a_report_and_an_edited_tree_learn_from_no_new_column(tmp_path):
    table, y = policies(n_rows=400)
    model, wider = PrunedTreeRegressor(search="fair").fit(table, y), table.assign(leak=2 * y)
    edited = model.split(0, table, y, column="age")
    assert evaluate(edited, wider, y).score == evaluate(edited, table, y).score
    model.report(tmp_path / "report.html", wider, y)
    assert f"{evaluate(model, table, y).score:.1%}" in (tmp_path / "report.html").read_text()


def test_a_dask_frame_is_asked_for_the_roles_and_loses_their_columns():
    table, y = policies(n_rows=400)
    table["w"] = 1.0 + y
    model = PrunedTreeRegressor().fit(table, y, "w")
    lazy = dd.from_pandas(table.assign(y=y), npartitions=2)
    with pytest.raises(ValueError, match="fitted with sample_weight="):
        evaluate(model, lazy[list(table)], lazy.y)
    assert evaluate(model, lazy[list(table)], lazy.y, lazy.w).score < 0.6


def test_a_few_skewed_rows_in_another_unit_are_not_taken():
    table, y = policies()
    table["days"] = np.exp(np.random.default_rng(0).normal(4, 2, len(table)))
    model = PrunedTreeRegressor(search="fair").fit(table[["age"]], y, exposure=table.days * 365)
    with pytest.raises(ValueError, match="fitted with exposure="):
        model.score(table[:30], y[:30])


def test_outputs_are_paired_by_name():
    table, y = policies()
    outputs = pd.DataFrame({"claims": y, "days": table.days})
    model, swapped = PrunedTreeRegressor().fit(table[["age"]], outputs), outputs[["days", "claims"]]
    assert model.score(table, swapped) == model.score(table, outputs)
    np.testing.assert_allclose(model.refresh(table, swapped).predict(table), model.predict(table))


def test_an_array_has_no_names_to_give():
    with pytest.raises(ValueError, match="as values"):
        PrunedTreeRegressor().fit(np.ones((9, 2)), np.arange(9), "x1")


@pytest.mark.parametrize(
    ("share", "is_taken"), [(0.3, True), (0.44, True), (0.49, False), (0.5, False)]
)
def test_an_event_is_taken_by_name_only_where_its_opposite_would_not_be(share, is_taken):
    table, _ = policies(n_rows=2000)
    table["status"] = (np.arange(2000) < share * 2000) * 1
    same, opposite = (
        PrunedTreeSurvival().fit(table[["age"]], table.days, event=event)
        for event in (table.status, 1 - table.status)
    )
    for model in [opposite] if is_taken else [same, opposite]:
        with pytest.raises(ValueError, match="fitted with event="):
            model.score(table, table.days)
    if is_taken:
        assert same.score(table, table.days) == same.score(table, table.days, event=table.status)


@pytest.mark.parametrize("role", ["sample_weight", "frequency", "exposure"])
@pytest.mark.parametrize(
    ("n_rows", "mean", "is_taken"),
    [
        *((1500, x, abs(x - 100) < 10) for x in (89, 91, 109, 111)),  # a tenth
        *((100, x, abs(x - 100) < 20) for x in (79, 81, 119, 121)),  # four standard errors
        *((2, x, abs(x - 100) < 90) for x in (9, 11, 189, 191)),  # nine tenths
    ],
)
def test_both_sides_of_each_limit_on_the_mean(role, n_rows, mean, is_taken):
    table, y = policies(n_rows=200)
    values = pd.Series(np.tile([50, 150], 100), name="amount")
    model = DecisionTreeRegressor(max_depth=1).fit(table, y, **{role: values}).model_
    new, taken = as_frame(pd.DataFrame({"amount": np.full(n_rows, mean)})), []
    with contextlib.suppress(MissingRoleError):
        taken += with_recalled(Roles({}), model, new, []).named.values()
    assert taken == (["amount"] if is_taken else [])

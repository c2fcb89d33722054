"""The exports of a tree with adjustments, executed."""

import shutil
import subprocess

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import sqlglot
from planted import KINDS, estimator, fitted, planted
from tables import adjusted_scenario, assert_equals_model, assert_exports_agree

import prunus
from prunus.predicting.predict import with_extras
from prunus.views.exports import verify as verifying
from prunus.views.exports.dialects import DIALECTS
from prunus.views.exports.verify import RUNNABLE, run_export, verify


def new_rows(kind):
    X = planted(kind, 400, seed=1).X.astype({"age": float})
    X.loc[:9, "size"], X.loc[5:19, "age"] = [1e12, -1e12] * 5, [1e9, -1e9, np.nan] * 5
    X.loc[20:29, "plan"], X.loc[25:39, "region"] = "unheard of", None
    return X


@pytest.mark.parametrize("language", RUNNABLE)
@pytest.mark.parametrize("seed", range(6))
def test_every_kind_of_column_is_adjusted_as_the_model_does(seed, language):
    model, X = adjusted_scenario(seed)
    assert_equals_model(run_export(model.model_, X, language)[0], model, X)


@pytest.mark.parametrize("kind", KINDS)
def test_every_size_with_its_ranges_or_survival(kind):
    model, X = fitted(kind), new_rows(kind)
    extras = {"units": [0.9], "percent": [0.8], "survival": [None, [0, 3, 1e6]]}.get(kind, [])
    for n_parts in 0, 1, 3, model.get_n_parts():
        size = with_extras(model.prune(n_parts=n_parts).model_, *extras)
        for language in RUNNABLE:
            assert verify(size, X, language).n_agreeing == len(X), (n_parts, language)


@pytest.mark.parametrize(
    "decision",
    [
        {"threshold": 0.2},
        {"threshold": 0},
        {"threshold": 1},
        {"threshold": 0.7, "event_class": "no"},
        {"top": 0.1},
        {"top": 0},
        {"costs": {("yes", "no"): 4}},
    ],
    ids=str,
)
def test_decisions(decision):
    assert_exports_agree(fitted("odds").decide(**decision), new_rows("odds"))


def test_a_chance_just_on_the_threshold_meets_it_everywhere():
    model, X = fitted("odds").prune(n_parts=3), new_rows("odds")
    chances = model.predict_proba(X)[:, 1]
    for chance in np.unique(chances)[::40]:
        decided = model.decide(threshold=chance, event_class="yes")
        assert (decided.predict(X) == "yes").tolist() == (chances >= chance).tolist()
        assert_exports_agree(decided, X)


@pytest.mark.parametrize("classes", [(False, True), (7, 3), (0.0, 1.0)])
def test_an_array_and_classes_that_are_not_text(classes):
    X, y, _, _ = planted("odds", 1500)
    X = X.select_dtypes("number").to_numpy()
    model = estimator("odds").fit(X, np.where(y == "yes", *classes))
    assert len(model.adjustments_)
    assert_exports_agree(model, X)


def test_verify_sees_an_amount_that_is_off_in_its_seventh_digit(monkeypatch):
    model, X = fitted("units"), new_rows("units")
    amount = model.model_.adjustments[0].amount
    wrong = model.to_python().replace(repr(amount), repr(amount * (1 + 1e-6)))
    monkeypatch.setattr(verifying, "to_python", lambda _: wrong)
    assert verify(model.model_, X, "python").n_agreeing < len(X)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_parses_and_has_the_printed_amounts(dialect):
    for kind, extras in ("percent", {"interval": 0.9}), ("odds", {}), ("survival", {"times": [3]}):
        model = fitted(kind)
        (query,) = sqlglot.parse(model.to_sql("t", dialect, **extras), DIALECTS[dialect].name)
        numbers = {float(x.this) for x in query.find_all(sqlglot.exp.Literal) if x.is_number}
        assert {*model.adjustments_.amount, *model.rules().start} <= numbers


def test_graphviz_draws_the_starts_and_the_list(need):
    model = fitted("units")
    command = [need(shutil.which("dot"), "Graphviz"), "-Tplain"]
    drawn = subprocess.check_output(command, input=model.to_dot(), encoding="utf-8")
    drawn = drawn.replace("\\\n", "")
    assert drawn.count("start at") == model.get_n_leaves()
    assert all(effect in drawn for effect in model.adjustments_.effect)


def test_what_cannot_hold_adjustments_refuses_by_name():
    model = fitted("units")
    for call in model.to_sklearn, lambda: prunus.export_graphviz(model):
        with pytest.raises(ValueError, match="cannot hold adjustments"):
            call()
    with pytest.raises(AttributeError, match="cannot hold adjustments"):
        _ = model.tree_


def test_a_dask_frame_is_predicted_but_not_fitted():
    model, X = fitted("percent"), new_rows("percent")
    frame = dd.from_pandas(X, npartitions=3)
    pd.testing.assert_series_equal(
        model.predict(frame).compute(), pd.Series(model.predict(X)), check_names=False
    )
    with pytest.raises(ValueError, match="adjustments"):
        estimator("percent").fit(frame.assign(y=1.0), "y")

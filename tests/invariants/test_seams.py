"""What is declared once reaches everything: a role, and the function that predicts."""

import inspect
import sys
from dataclasses import replace

import click
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

import prunus
from prunus import PrunedTreeRegressor, example
from prunus.cli import arguments
from prunus.data.roles import Roles
from prunus.data.rows import read_rows
from prunus.model.options import Options
from prunus.model.roles import ROLES, Role
from prunus.predicting.predict import predict
from prunus.views.exports.verify import verify

TABLE = example.customers(600)
X, Y = TABLE[["fee", "contract"]], TABLE.months


def test_a_new_role_is_read_remembered_and_offered_with_no_other_change(monkeypatch):
    monkeypatch.setitem(ROLES, "cost", Role("cost", "--row-cost", "Cost", "Its cost.", "number"))
    table = X.assign(y=Y.mask(Y > 50), spent=TABLE.complaints.astype(str), times=2)
    model = PrunedTreeRegressor()._fit(table, "y", None, cost="spent", frequency="times")
    expected = np.repeat(TABLE.complaints[Y <= 50], 2).tolist()
    roles = Roles.of(["y"], {"cost": "spent", "frequency": "times"})
    assert read_rows(table, roles, Options()).by_role["cost"].tolist() == expected
    assert read_rows(table, Roles({}), model.model_).by_role["cost"].tolist() == expected
    assert model.feature_names_in_.tolist() == list(X)
    command = click.command()(arguments.role_flags(with_folds=False)(lambda: None))
    assert "--row-cost" in command.get_help(click.Context(command))


@pytest.mark.parametrize(
    ("call", "holds_rows_out"),
    [
        *((getattr(prunus, x), True) for x in ("evaluate", "compare", "stability", "hold_out")),
        *((getattr(PrunedTreeRegressor, x), True) for x in ("grow", "report")),
        *((getattr(PrunedTreeRegressor, x), False) for x in ("validate", "split", "refresh")),
    ],
)
def test_help_shows_the_roles_that_a_call_takes(call, holds_rows_out):
    for role in ROLES.values():
        is_taken = holds_rows_out or not role.shapes_folds
        assert (role.keyword in inspect.signature(call).parameters) == is_taken
        assert (role.help in call.__doc__) == is_taken


def test_a_keyword_that_a_call_does_not_take_is_refused():
    model = PrunedTreeRegressor().fit(X, Y)
    with pytest.raises(TypeError, match="'groups'"):
        model.validate(X, Y, groups=Y)
    with pytest.raises(TypeError, match="'exposures'"):
        prunus.evaluate(model, X, Y, exposures=Y)


def test_every_door_follows_a_prediction_that_varies_within_a_leaf(monkeypatch, run):
    def with_a_slope(model, matrix, workers=None):
        flat = predict(model, matrix, workers)
        estimates = flat.values() + matrix[:, :1] / 100
        return replace(flat, estimates=estimates, nodes=flat.leaves, cases=np.arange(len(matrix)))

    model = PrunedTreeRegressor(search="fair").fit(X, Y)
    assert 0 in model.model_.used_columns
    slope, honest = X.fee.to_numpy() / 100, prunus.evaluate(model, X, Y).predictions.prediction
    expected, ranges = model.predict(X) + slope, model.predict_interval(X, 0.5) + slope[:, None]
    for name, module in list(sys.modules.items()):
        if name.startswith("prunus.") and vars(module).get("predict") is predict:
            monkeypatch.setattr(module, "predict", with_a_slope)
    model.save("tree.json")
    X.to_csv("rows.csv", index=False)
    run("predict", "tree.json", "rows.csv", "-o", "scored.csv")
    for said in (
        model.predict(X),
        model.explain(X).prediction,
        pd.read_csv("scored.csv").prediction,
    ):
        np.testing.assert_allclose(said, expected)
    np.testing.assert_allclose(model.predict_interval(X, 0.5), ranges)
    np.testing.assert_allclose(prunus.evaluate(model, X, Y).predictions.prediction, honest + slope)
    for score in (model.score(X, Y), model.validate(X, Y).score):
        assert score == pytest.approx(r2_score(Y, expected))
    assert verify(model.model_, X, "python").n_agreeing == 0  # its formula lacks the slope

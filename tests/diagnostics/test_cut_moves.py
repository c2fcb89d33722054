"""How far `stability` says that each cut moves."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from prunus import DecisionTreeRegressor, PrunedTreeRegressor, stability
from prunus.data.roles import Roles
from prunus.data.rows import read_rows
from prunus.diagnostics.cut_moves import CutMove, cut_moves, cut_sentences
from prunus.model.options import Options
from prunus.model.schema import Column
from prunus.predicting.predict import predict

GRID = pd.DataFrame({"a": np.arange(1000) // 10, "b": np.arange(1000) % 10})


def moves(reference, *refits):
    """Compare the exact trees of some functions of the grid."""
    data = read_rows(GRID, Roles({"target": GRID.a * 1.0}, "regression"), Options())
    models = (DecisionTreeRegressor().fit(GRID, y).model_ for y in (reference, *refits))
    first, *others = (predict(model, data.matrix) for model in models)
    return list(cut_moves(data, first, others))


def test_the_figures_are_those_counted_by_hand():
    (move,) = moves(GRID.a >= 50, GRID.a >= 40, GRID.a >= 54, GRID.b >= 5, GRID.a >= 50)
    assert move[2:] == pytest.approx((1000, 49.5, 0.75, 39.5, 53.5, (0.1 + 0.04) / 3))


@pytest.mark.parametrize(("start", "found"), [(5, 1), (6, 0)])
def test_a_counterpart_covers_half_of_the_rows(start, found):
    (move,) = moves(GRID.a >= 50, (GRID.b >= start) * (10 + (GRID.a >= 50)))
    assert move.found == found


def test_one_cut_of_a_refit_stands_for_one_question_on_a_path():
    root, child = moves(10 * (GRID.a >= 50) + (GRID.a >= 20), GRID.a >= 48)
    assert (root.found, child.found) == (1, 0)


@pytest.mark.parametrize(
    ("rows", "found", "moved", "is_named"),
    [(20, 0.5, 0.1, True), (19, 0.5, 0.1, False), (20, 0.4, 0.1, False), (20, 0.5, 0, False)],
)
def test_the_summary_names_main_cuts_that_move(rows, found, moved, is_named):
    move = CutMove(0, Column("a", "number", title="Age"), rows, 40.0, found, 38.0, 44.0, moved)
    sentence = (
        "The least steady of its main cuts is Age at 40 (it moved between 38 and 44, so that on "
        "average 10% of its rows changed side)."
    )
    assert cut_sentences([move], 100) == ([sentence] if is_named else [])


def test_a_step_stays_and_a_cut_of_a_slope_moves():
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 20, 600), "D")
    X = pd.DataFrame({"day": days, "size": rng.random(600), "kind": rng.choice(["p", "q"], 600)})
    y = 9 * (X.day > "2020-01-10") + X["size"] + rng.normal(size=600) / 2
    model = PrunedTreeRegressor(search="fair", max_depth=2).fit(X, y)
    result = stability(model, X, y)
    step, *slopes = result.cuts.itertuples()
    assert step[1:] == (0, "day", 600, date(2020, 1, 10), 1, step.cut, step.cut, 0)
    assert max(slope.moved for slope in slopes) > 0.01
    assert "size at" in result.summary
    assert "day at" not in result.summary


def test_steps_of_a_pipeline_leave_no_cuts_to_compare():
    pipeline = make_pipeline(StandardScaler(), DecisionTreeRegressor(max_depth=1))
    assert stability(pipeline, GRID, GRID.a * 1.0, n_resamples=2).cuts.empty

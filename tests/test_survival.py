"""Survival, against figures recorded from R's survival package, and against brute force."""

import numpy as np
import pandas as pd
import pytest
from test_counts import CONTROL, DATA, ROWS, X

from prunus import PrunedTreeSurvival, PrunusWarning, evaluate, example
from prunus.tasks import curves

FIGURES = pd.read_csv(DATA / "survival_figures.csv")


@pytest.fixture(scope="module")
def rparts_tree():
    model = PrunedTreeSurvival(prune_on="error", search="greedy", **CONTROL)
    return model.fit(X, ROWS.time, event=ROWS.died).prune(cp=0.01)


@pytest.mark.parametrize("weighted", [False, True])
def test_curves_medians_and_concordance_are_rs(rparts_tree, weighted):
    expected, weight = FIGURES[FIGURES.weighted == weighted], ROWS.years if weighted else None
    result = rparts_tree.validate(X, ROWS.time, weight, event=ROWS.died)
    assert result.score == pytest.approx(expected.concordance.iloc[0], rel=1e-9)
    assert np.ptp(result.interval) == pytest.approx(3.92 * expected.error.iloc[0], rel=0.02)

    model = rparts_tree.refresh(X, ROWS.time, weight, event=ROWS.died) if weighted else rparts_tree
    firsts = np.unique(ROWS.rate_exp, return_index=True)[1]
    survival = model.predict_survival(X.iloc[firsts], expected.time.unique())
    np.testing.assert_allclose(survival.ravel(), expected.survival, atol=1e-12)
    medians = model.rules().set_index("leaf")["median"][model.apply(X.iloc[firsts])]
    np.testing.assert_allclose(medians, expected.groupby("rank")["median"].first())


def concordant_pairs(hazard, time, event):
    first = (event == 1)[:, None] & (
        (time[:, None] < time) | ((time[:, None] == time) & (event == 0))
    )
    return np.array([(first * (np.sign(hazard[:, None] - hazard) + 1) / 2).sum(), first.sum()])


def test_the_honest_score_compares_rows_within_their_fold():
    result = evaluate(PrunedTreeSurvival(), X, ROWS.time, event=ROWS.died)
    right, pairs = sum(
        concordant_pairs(*rows[["prediction", "time", "event"]].to_numpy().T)
        for _, rows in result.predictions.groupby("fold")
    )
    assert result.score == pytest.approx(right / pairs)
    assert result.score > 0.65
    assert result.baseline == pytest.approx(0.5)


def test_noise_gets_no_question_and_only_the_order_of_times_matters_much():
    shuffled = X.sample(frac=1, random_state=0).reset_index(drop=True)
    assert PrunedTreeSurvival().fit(shuffled, ROWS.time, event=ROWS.died).get_n_leaves() == 1
    days, years = (PrunedTreeSurvival().fit(X, ROWS.time / x, event=ROWS.died) for x in (1, 365))
    np.testing.assert_allclose(days.predict(X), years.predict(X), rtol=1e-9)


def test_a_long_curve_is_thinned_by_little():
    rng = np.random.default_rng(0)
    time = rng.exponential(size=20_000)
    curve = curves.kaplan_meier(time, np.ones(20_000), np.ones(20_000))
    assert curve.shape[1] <= curves.MOST_STEPS + 1
    exact = 1 - np.arange(1, 20_001) / 20_000
    assert np.abs(curves.survival_at(curve, np.sort(time)) - exact).max() <= 1 / curves.MOST_STEPS


@pytest.mark.parametrize(
    ("written", "named"),
    [([False, True], None), (["No", "Yes"], None), ([1, 2], 2), (["alive", "dead"], "dead")],
)
def test_events_as_people_write_them(written, named):
    event, plain = (
        np.array(written)[ROWS.died],
        PrunedTreeSurvival().fit(X, ROWS.time, event=ROWS.died),
    )
    model = PrunedTreeSurvival(event_class=named).fit(X, ROWS.time, event=event)
    assert model.score(X, ROWS.time, event=event) == plain.score(X, ROWS.time, event=ROWS.died)


@pytest.mark.parametrize(
    ("time", "event", "message"),
    [
        ([1, -2, 3], [1, 0, 1], "time cannot be negative"),
        ([1, 2, 3], [0, 0, 0], "all are censored"),
        ([0, 0, 0], [1, 0, 1], "no time was followed"),
        ([1, 2, 3], [1, 2, 2], "Name the value that means the event"),
        ([1, 2, 3], [1, None, 1], "event= is blank"),
        ([1, 2, 3], None, "needs event="),
    ],
)
def test_bad_times_are_refused(time, event, message):
    with pytest.raises(ValueError, match=message):
        PrunedTreeSurvival().fit([[1], [2], [3]], time, event=event)


def test_an_event_at_time_zero_counts_and_later_times_than_any_seen_do_no_harm():
    table = example.customers(600)
    time, event, X = table.months - 1, table.left, table[["contract", "fee"]]
    model = PrunedTreeSurvival().fit(X, time, event=event)
    at_once = ((time == 0) & (event == "yes")).sum()
    assert model.prune(n_leaves=1).predict_survival(X[:1], 0).item() == pytest.approx(
        1 - at_once / 600
    )
    assert model.score(X, 100 * time, event=event) == pytest.approx(
        model.score(X, time, event=event)
    )


@pytest.mark.parametrize("column", ["time", "died"])
def test_a_time_or_event_left_among_the_columns_is_noticed(column):
    with pytest.warns(PrunusWarning, match=f"'{column}' predicts the target perfectly"):
        PrunedTreeSurvival().fit(X.join(ROWS[column]), ROWS.time, event=ROWS.died)

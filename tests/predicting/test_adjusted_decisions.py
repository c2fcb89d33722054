"""Decisions of a tree with adjustments, against what it answers row by row."""

import re
from functools import cache

import numpy as np
import pytest
from planted import estimator, fitted, planted

from prunus.common.messages import InputError
from prunus.diagnostics.own_figures import on_training_rows
from prunus.predicting.budget import Steps
from prunus.views.words import findings
from prunus.views.words.scores import score_of

X, Y, _, _ = planted("odds")
WEIGHT = np.where(X.age > 50, 3.0, 1.0)
COSTS = {("yes", "no"): 2}


@cache
def reweighted():
    return estimator("odds", class_weight={"yes": 3}).fit(X, Y, sample_weight=WEIGHT)


def model_and_weight(is_weighted):
    return (reweighted(), WEIGHT) if is_weighted else (fitted("odds"), np.ones(len(Y)))


def policy(model):
    return findings.caveats(model.model_)[-1]


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("event", ["yes", "no"])
def test_a_budget_picks_the_best_rows_and_states_their_exact_share(is_weighted, event):
    model, weight = model_and_weight(is_weighted)
    model = model.decide(top=0.1, event_class=event)
    picked = model.predict(X) == event
    chances = model.predict_proba(X)[:, list(model.classes_).index(event)]
    share = np.average(picked, weights=weight)
    found = np.average(picked[event == Y], weights=weight[event == Y])
    assert 0.098 < share <= 0.1 + 1e-9
    assert chances[picked].min() > chances[~picked].max()
    steps = Steps.of(model.model_)
    step = steps.within(0.1)
    assert (steps.share[step], steps.found[step]) == pytest.approx((share, found))
    assert steps.picked(step) == []
    assert on_training_rows(model.model_).ranking.picked == pytest.approx((share, found))
    assert f"that is {share:.1%} of the training rows" in policy(model)
    stated = float(re.search(r"own chance is ([\d.]+)%", policy(model))[1]) / 100
    assert np.array_equal(chances >= stated, picked)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("decision", [{"threshold": 0.612345}, {"costs": COSTS}])
def test_other_decisions_are_known_to_the_nearest_band(is_weighted, decision):
    model, weight = model_and_weight(is_weighted)
    model = model.decide(event_class="yes", **decision)
    answers, figures = model.predict(X), on_training_rows(model.model_)
    share = np.average(answers == "yes", weights=weight)
    assert figures.ranking.picked[0] == pytest.approx(share, abs=0.01)
    assert figures.score == pytest.approx(np.average(answers == Y, weights=weight), abs=0.01)
    assert "it answers yes for about " in str(score_of(model.model_)).lower()
    if "costs" in decision:
        costs = (answers != Y) * np.where(Y == "yes", 2, 1)
        assert figures.loss[0] == pytest.approx(np.average(costs, weights=weight), abs=0.01)
    else:
        assert "that is about " in policy(model)


def test_rows_of_one_chance_get_a_range_that_holds_the_truth():
    table = X.assign(plan=X.plan == "basic", income=X.income.isna())[["plan", "income", "region"]]
    model = estimator("odds").fit(table, Y)
    assert model.model_.adjusted
    chances = np.unique(model.predict_proba(table)[:, 1])
    decided = model.decide(threshold=chances[3] + 1e-4, event_class="yes")
    least, most = map(float, re.search(r"between (.+)% and (.+)% of", policy(decided)).groups())
    assert least - 0.05 <= 100 * np.mean(decided.predict(table) == "yes") <= most + 0.05


def test_a_threshold_over_every_group_average_still_picks_rows_without_a_warning():
    model = fitted("odds")
    highest = model.model_.tree.value[:, 1].max()
    decided = model.decide(threshold=highest + 0.02, event_class="yes")
    assert (decided.predict(X) == "yes").any()
    assert policy(decided).startswith("The answer is yes for each row")


@pytest.mark.parametrize("decision", [{"threshold": 1.0}, {"top": 0.0001}])
def test_picking_no_row_is_said(decision):
    with pytest.warns(UserWarning, match="No row is picked"):
        model = fitted("odds").decide(**decision)
    assert not (model.predict(X) == model.event_class_).any()
    assert "nobody is picked" in policy(model)


def test_an_unspent_budget_names_a_size_that_spends_it():
    with pytest.warns(UserWarning, match=r"prune\(n_parts=\d+\)") as caught:
        fitted("odds").prune(n_parts=1).decide(top=0.1)
    n_parts = int(re.search(r"n_parts=(\d+)", str(caught[0].message))[1])
    better = fitted("odds").prune(n_parts=n_parts).decide(top=0.1)
    assert 0.08 <= np.mean(better.predict(X) == better.event_class_) <= 0.1


def test_a_cut_branch_leaves_a_threshold_but_no_budget():
    cut = fitted("odds").prune(nodes=[0])
    assert policy(cut.decide(threshold=0.3)).endswith("own chance is 30% or more.")
    with pytest.raises(InputError, match="Refresh it"):
        cut.decide(top=0.1)

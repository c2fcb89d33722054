"""Scores and verdicts of a tree with adjustments, against its rows' own predictions."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from planted import BASIC, KINDS, estimator, fitted, planted
from sklearn.metrics import r2_score

import prunus
from prunus.cli.main import cli
from prunus.diagnostics.own_figures import on_training_rows
from prunus.tasks.curves import own_exposure
from prunus.views.words import findings
from prunus.views.words.scores import score_of


@cache
def in_one_group(kind):
    X, y, roles, _ = planted(kind, 2000)
    model = estimator(kind).fit(X[["size", "age", "plan"]], y, **roles).prune(n_leaves=1)
    assert model.model_.adjustments
    return model


def statuses(model, X, y, roles):
    checks = model.validate(X[model.feature_names_in_], y, **roles).verdict.checks
    return {check.name: check.status for check in checks}


def estimates(model, X):
    return model.predict_proba(X)[:, 1] if hasattr(model, "classes_") else model.predict(X)


def with_plan_effect(kind, share):
    """Return new rows in which the basic plan has only this share of its effect."""
    X, y, roles, _ = planted(kind, 4000, seed=9)
    if share == 0:
        return X.assign(plan=np.roll(X.plan, 1)), y, roles
    return X.assign(plan=np.where(X.plan == "basic", "plus", "basic")), y, roles


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("fit", [fitted, in_one_group])
@pytest.mark.slow
def test_honest_rows_get_a_yes_and_others_do_not(kind, fit):
    model = fit(kind)
    each = [statuses(model, *planted(kind, 1000, seed)[:3]) for seed in range(1, 9)]
    assert sum(not {"doubtful", "fails"} & set(x.values()) for x in each) >= 6
    assert all(x["score"] == "holds" for x in each if x["score"] != "not made")
    X, y, roles, _ = planted(kind, 3000, seed=1)
    assert statuses(model, X[::-1].reset_index(drop=True), y, roles)["estimates"] == "fails"
    own = planted(kind, int(model.model_.tree.n_rows[0]))
    assert statuses(model, *own[:3])["new rows"] == "fails"


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("share", "words"), [(0, "no sign|only"), (-1, "the opposite")])
def test_an_effect_that_has_vanished_or_reversed_is_named(kind, share, words):
    X, y, roles = with_plan_effect(kind, share)
    checks = fitted(kind).validate(X, y, **roles).verdict.checks
    (check,) = (x for x in checks if x.name == "adjustments")
    assert check.status == "doubtful"
    assert check.finding == "what it adjusts for plan does not hold here"
    assert re.search(words, check.evidence)


def test_the_share_of_an_effect_is_that_of_least_squares():
    model, (X, y, _, _) = fitted("units"), planted("units", seed=2)
    y = y - 50 * BASIC * (X.plan == "basic")
    result, parts = model.validate(X, y), model.contributions(X)
    added = parts[model.adjustments_.term].to_numpy()
    groups = pd.get_dummies(model.apply(X)).to_numpy(float)
    shares = np.linalg.lstsq(np.hstack([added, groups]), y, rcond=None)[0][: added.shape[1]]
    assert [x.share for x in result.effects[: len(shares)]] == pytest.approx(shares, abs=1e-3)


@pytest.mark.parametrize("kind", ["units", "percent", "odds"])
def test_tables_hold_these_rows_own_predictions(kind):
    model, (X, y, _, _) = fitted(kind), planted(kind, seed=3)
    X, y = X[X["size"] > 5.3], y[X["size"] > 5.3]
    model = model.decide(threshold=0.5, event_class="yes") if kind == "odds" else model
    result, own = model.validate(X, y, by="plan"), pd.Series(estimates(model, X))
    assert result.groups.promised.tolist() == pytest.approx(own.groupby(model.apply(X)).mean())
    assert result.segments.promised.tolist() == pytest.approx(own.groupby(X.plan.values).mean())
    assert result.levels[0].expected == pytest.approx(own.mean())
    best = own.nlargest(result.gains.rows[0])
    assert result.gains.estimate[0] == pytest.approx(best.mean())
    assert result.gains.observed[0] == pytest.approx(
        (y == "yes" if kind == "odds" else y)[best.index].mean()
    )
    found = statuses(model, X, y, {})
    assert (found["estimates"], found["mix of rows"]) == ("holds", "doubtful")


def test_a_shifted_outcome_fails_with_a_single_group():
    X, y, _, _ = planted("units", seed=4)
    assert statuses(in_one_group("units"), X, y + 60, {})["overall level"] == "fails"


def test_the_level_is_in_real_frequencies_despite_class_weight():
    model = estimator("odds", class_weight={"yes": 4}).fit(*planted("odds")[:2])
    X, y, _, chances = planted("odds", seed=5)
    assert model.model_.adjusted
    level = model.validate(X, y).levels[0]
    truth = chances.mean() if model.event_class_ == "yes" else 1 - chances.mean()
    assert level.expected == pytest.approx(truth, abs=0.025)


def test_survival_is_scored_on_its_own_baseline():
    X, y, roles, _ = planted("survival", 2000)
    result = prunus.evaluate(estimator("survival"), X, y, cv=2, **roles)
    assert all(result.n_adjustments)
    assert result.slope[0] == pytest.approx(1, abs=0.2)
    top = result.calibration.iloc[-1]
    assert top.observed == pytest.approx(top.predicted, rel=0.15)
    assert result.measures["deviance"] < 0.75 * result.trivial.mean_loss


def test_tied_times_expect_the_chance_of_each_drop():
    grid = np.array([0, np.nextafter(1, 0), 1, np.nextafter(2, 0), 2])
    baseline, hazards = np.array([0, 0, 0.5, 0.5, 1.2]), np.array([2.0, 2.0])
    first, second = 1 - np.exp(-2 * np.array([0.5, 0.7]))
    expected = hazards * own_exposure(grid, baseline, hazards, np.array([1.0, 2.0]))
    assert expected == pytest.approx([first, first + second])


def test_training_score_is_the_rows_own_and_unknown_after_a_cut():
    model, (X, y, _, _) = fitted("units"), planted("units")
    assert on_training_rows(model.model_).score == pytest.approx(r2_score(y, model.predict(X)))
    cut = model.prune(nodes=[0])
    score = score_of(cut.model_)
    assert not re.search(r"\d|\?|nan", f"{score} {score.headline} {score.tiles()}")
    truth = cut.score(*planted("units", seed=6)[:2])
    assert prunus.evaluate(cut, X, y, cv=2).score == pytest.approx(truth, abs=0.04)


def test_compare_scores_the_other_kind_of_tree():
    X, y, _, _ = planted("units", 1000)
    plain, adjusted = (
        prunus.compare(estimator("units", adjustments=x), X, y, cv=2) for x in (0, "auto")
    )
    pd.testing.assert_series_equal(
        plain.table.loc["tree with adjustments"], adjusted.table.loc["this tree"], check_names=False
    )
    assert adjusted.table.score["plain tree"] == plain.table.score["this tree"]
    assert plain.table.adjustments["tree with adjustments"] >= 3
    assert "A tree with adjustments would serve better" in plain.summary
    assert "Its adjustments pay" in adjusted.summary
    textbook = prunus.compare(prunus.DecisionTreeRegressor(), X, y, cv=2)
    assert "adjustments" not in repr(textbook)


def test_stability_goes_by_main_columns():
    X, y, _, _ = planted("units", 1000)
    found = prunus.stability(estimator("units"), X, y, n_resamples=3)
    assert {"region", "size"} <= set(found.main_columns)
    assert found.finding[0] == ""
    assert "3 of those trees also used" in found.summary


def test_only_a_large_tree_that_could_have_adjustments_suggests_them():
    X, y, _, _ = planted("units", 1500)

    def suggests(model):
        assert model.get_n_leaves() > 16
        steps = findings.advice(model.model_, findings.Commands())
        return 'adjustments="auto"' in dict(steps).values()

    assert suggests(prunus.PrunedTreeRegressor().fit(X, y))
    assert not suggests(prunus.PrunedTreeRegressor(criterion="absolute_error").fit(X, y))
    assert not suggests(prunus.DecisionTreeRegressor(max_depth=5).fit(X, y))
    assert not suggests(prunus.PrunedTreeClassifier().fit(X, np.digitize(y, [-80, 0, 80])))


def test_the_commands_give_the_size_and_keep_each_size_its_honest_score(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(command):
        result = CliRunner().invoke(cli, command.split(), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return " ".join(result.output.split())

    X, y, _, _ = planted("units", 1000)
    X.assign(y=y, step=100 * (X.visits > 4) + X.noise).to_csv("rows.csv", index=False)
    said = run("fit rows.csv --target y --ignore step --adjust -o tree.json")
    model = prunus.load("tree.json").model_
    assert f"It has {model.n_leaves} groups and {len(model.adjustments)} adjustments." in said
    assert "Can we trust it? Yes" in said
    scores = [model.size_estimates[x.n_parts + 1].score for x in model.adjusted_sizes]
    assert scores[0] < 0.01 < scores[1] < scores[2] < model.estimate.score
    assert "parts leaves adjustments" in run("show tree.json --sizes")
    assert run("show tree.json --rules").count("start at") == model.n_leaves
    assert findings.Commands("tree.json").resize(model) == (
        f"prunus prune tree.json --parts {model.n_parts} -o pruned.json"
    )
    said = run("fit rows.csv --target step --ignore y --ignore noise --adjust --quick")
    assert "so the plain tree was kept: 2 groups." in said


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("change", [np.nan, 5.0, 100.0])
def test_a_slopes_column_that_is_lost_moves_the_mix(kind, change):
    X, y, roles, _ = planted(kind, 1000, seed=2)
    checks = fitted(kind).validate(X.assign(size=change), y, **roles).verdict.checks
    (check,) = (x for x in checks if x.name == "mix of rows")
    assert (check.status, check.finding.split()[-1]) == ("doubtful", "size")


@pytest.mark.parametrize(("times", "status"), [(1.6, "holds"), (3, "doubtful")])
def test_an_effect_that_has_more_than_doubled_is_named(times, status):
    X, y, _, _ = planted("units", seed=2)
    y = y + 100 * (times - 1) * BASIC * (X.plan == "basic")
    assert statuses(fitted("units"), X, y, {})["adjustments"] == status

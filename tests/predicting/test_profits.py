"""Deciding by profit, against sums over the rows."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from planted import estimator, planted

import prunus
from prunus.common.formats import significant
from prunus.common.messages import InputError
from prunus.diagnostics.own_figures import training_profits

PROFITS = {("no", "no"): 100, ("yes", "no"): -300, ("no", "yes"): -20}
X, Y = planted("odds", 2000)[:2]
NEW, NEW_Y = planted("odds", 1500, 1)[:2]


def earned(actual, answers, profits=PROFITS, weight=None):
    return np.average(
        [profits.get(x, 0) for x in zip(actual, answers, strict=True)], weights=weight
    )


@pytest.mark.parametrize(
    "options", [{"adjustments": 0}, {}, {"adjustments": 0, "class_weight": {"yes": 4}}]
)
def test_answers_verdict_and_curve(options, tmp_path):
    estimator("odds", **options).fit(X, Y).decide(profits=PROFITS).save(tmp_path / "a.json")
    model, weight = prunus.load(tmp_path / "a.json"), 1.0 + NEW.visits
    chances = model.predict_proba(NEW)[:, 1]
    real = chances / (chances + (4 if "class_weight" in options else 1) * (1 - chances))
    np.testing.assert_array_equal(model.predict(NEW) == "yes", real > 120 / 420)
    result, profit = (
        model.validate(NEW, NEW_Y, weight),
        earned(NEW_Y, model.predict(NEW), weight=weight),
    )
    assert result.measures["profit"] == pytest.approx(profit)
    fixed = max(earned(NEW_Y, [x] * len(NEW), weight=weight) for x in ("no", "yes"))
    assert f"earn {significant(profit)} a row, against {significant(fixed)} for" in repr(result)
    for row in result.profit_curve[:: len(result.profit_curve) // 7].itertuples():
        answers = np.where(chances >= row.threshold, "yes", "no")
        assert row.profit == pytest.approx(earned(NEW_Y, answers, weight=weight))
        assert row.picked == pytest.approx(np.average(answers == "yes", weights=weight))
    for row in training_profits(model.model_)[::3].itertuples():
        answers = np.where(model.predict_proba(X)[:, 1] >= row.threshold, "yes", "no")
        assert row.profit == pytest.approx(earned(Y, answers), abs=1e-3)
    assert result.plot_profit().lines[0].get_ydata()[-1] == pytest.approx(
        earned(NEW_Y, ["yes"] * 1500, weight=weight)
    )


def test_the_honest_score_and_later_decisions():
    model = estimator("odds", adjustments=0).fit(X, Y).decide(profits=PROFITS)
    result = prunus.evaluate(model, X, Y)
    profit = earned(Y, result.predictions.prediction)
    assert f"profit {significant(profit)} a row" in repr(result)
    assert "answering no when it is yes loses 300" in model.to_text()
    budget = model.decide(top=0.2)
    assert budget.validate(NEW, NEW_Y).measures["profit"] == pytest.approx(
        earned(NEW_Y, budget.predict(NEW))
    )
    assert "cost" in model.decide(costs={("yes", "no"): 3}).validate(NEW, NEW_Y).measures


def test_three_classes():
    y = np.where(X.age > 65, "old", Y)
    profits = {("old", "old"): 1, ("yes", "yes"): 5, ("no", "no"): 2, ("no", "yes"): -1}
    model = prunus.PrunedTreeClassifier(search="fair").fit(X, y).decide(profits=profits)
    matrix = [[profits.get((a, b), 0) for b in model.classes_] for a in model.classes_]
    best = model.classes_[np.argmax(model.predict_proba(NEW) @ matrix, axis=1)]
    np.testing.assert_array_equal(model.predict(NEW), best)
    with pytest.raises(InputError, match="needs an event"):
        model.plot_profit()


@pytest.mark.parametrize(
    ("profits", "message"),
    [
        ({}, "the same"),
        ({("no", "maybe"): 1}, "no class"),
        ({("no", "no"): np.nan}, "must be"),
        ([1], "must be"),
    ],
)
def test_bad_profits(classifier, profits, message):
    with pytest.raises(InputError, match=message):
        classifier.decide(profits=profits)


def test_the_command_line(run):
    X.assign(bad=Y).to_csv("a.csv", index=False)
    run("fit", "a.csv", "--target", "bad", "-o", "a.json")
    flags = [word for pair, amount in PROFITS.items() for word in ("--profit", *pair, amount)]
    assert "its answers earn" in run("decide", "a.json", *flags, "-o", "b.json").stdout
    wanted = prunus.load("a.json").decide(profits=PROFITS).predict(X)
    run("predict", "b.json", "a.csv", "-o", "scored.csv")
    np.testing.assert_array_equal(pd.read_csv("scored.csv").prediction, wanted)
    run("export", "b.json", "--chart", "profit", "-o", "profit.svg")
    run("export", "b.json", "-o", "report.html")
    for name in ("profit.svg", "report.html"):
        assert "cut-off: 28.6%" in Path(name).read_text("utf-8")

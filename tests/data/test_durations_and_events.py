"""Durations as times, exposures and targets; rows without exposure; which value is the event."""

import warnings

import numpy as np
import pandas as pd
import pytest

from prunus import PrunedTreeRegressor, PrunedTreeSurvival, PrunusWarning, example, load

TABLE = example.customers(900).assign(days=lambda x: np.ceil(x.months * 30))
X = TABLE[["contract", "line", "fee"]]
FORMS = {
    "timedelta": lambda days: pd.to_timedelta(days, "D"),
    "text": lambda days: days.astype(int).astype(str) + " days",
    "clock": lambda days: (days * 24).astype(int).astype(str) + ":00:00",
}
USES = {
    "target": lambda days: (PrunedTreeRegressor(), days, {}),
    "time": lambda days: (PrunedTreeSurvival(), days, {"event": TABLE.left}),
    "exposure": lambda days: (PrunedTreeRegressor(), TABLE.complaints, {"exposure": days}),
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("form", FORMS)
def test_a_duration_is_read_as_days(form, use, tmp_path):
    plain, y, roles = USES[use](TABLE.days)
    expected = plain.fit(X, y, **roles).score(X, y, **roles)
    model, y, roles = USES[use](FORMS[form](TABLE.days))
    with pytest.warns(PrunusWarning, match="'days' holds durations, which are read as .* days"):
        model.fit(X, y, **roles).save(tmp_path / "tree.json")
    assert np.array_equal(model.predict(X), plain.predict(X))
    assert load(tmp_path / "tree.json").score(X, y, **roles) == pytest.approx(expected)
    # Numbers in training had a unit that nobody named.
    with pytest.raises(ValueError, match="number"):
        plain.score(X, y, **roles)


@pytest.mark.parametrize(
    "flags",
    [
        ["--target", "days"],
        ["--target", "days", "--event", "left"],
        ["--target", "complaints", "--exposure", "days"],
    ],
)
def test_durations_in_a_file(flags, run):
    table = TABLE[[*X, *flags[1::2]]]
    table.to_csv("numbers.csv", index=False)
    table.assign(days=FORMS["text"](table.days)).to_csv("durations.csv", index=False)
    said = {}
    for name in ("numbers", "durations"):
        fitted = run("fit", f"{name}.csv", *flags, "--quick", "-o", f"{name}.json")
        assert ("numbers of days" in fitted.output) == (name == "durations")
        said[name] = run("evaluate", f"{name}.json", f"{name}.csv").stdout
    assert said["numbers"] == said["durations"]


def test_rows_without_exposure_are_counted():
    idle = (np.arange(len(X)) < 40) & (TABLE.complaints == 0)
    months, notice = (
        TABLE.months.mask(idle, 0),
        f"Left out {idle.sum()} rows in which 'months' is 0",
    )
    with pytest.warns(PrunusWarning, match=notice):
        model = PrunedTreeRegressor().fit(X, TABLE.complaints, exposure=months)
    assert model.rules().rows.sum() == len(X) - idle.sum()
    with pytest.warns(PrunusWarning, match=notice):
        model.validate(X, TABLE.complaints, exposure=months)


@pytest.mark.parametrize(
    ("name", "is_doubtful"),
    [("censored", True), ("CNSR", True), ("is_alive", True), ("died", False), ("license", False)],
)
@pytest.mark.parametrize("event_class", [None, 0])
def test_a_name_that_means_censored_gets_a_warning(name, is_doubtful, event_class):
    status = (TABLE.left == "no").astype(int).rename(name)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        PrunedTreeSurvival(event_class=event_class).fit(X, TABLE.months, event=status)
    warned = any("upside down" in str(x.message) for x in caught)
    assert warned == (is_doubtful and event_class is None)


@pytest.mark.parametrize(("flags", "value"), [([], 1), (["--event-class", "0"], 0)])
def test_every_summary_says_which_value_is_the_event(flags, value, run):
    table = X.assign(months=TABLE.months, CNSR=(TABLE.left == "no").astype(int))
    table.to_csv("rows.csv", index=False)
    roles = "--target", "months", "--event", "CNSR", *flags
    fitted = run("fit", "rows.csv", *roles, "--quick", "-o", "t.json")
    model = load("t.json")
    model.report("report.html")
    with open("report.html") as report:
        summaries = [fitted.stdout, report.read(), model.to_text(), model.to_sql("rows")]
    summaries += [run("evaluate", "t.json", "rows.csv").stdout, run("show", "t.json").stdout]
    sentence = f"The event is where CNSR is {value}: in {(value == table.CNSR).sum()} of the 900"
    assert all(sentence in " ".join(summary.split()) for summary in summaries)


def test_a_named_event_is_known_in_any_type_and_no_new_status_passes_unsaid():
    left = TABLE.left == "yes"
    for event_class, status in ((1, left * 1), (True, left), (0, 1 - left)):
        model = PrunedTreeSurvival(event_class=event_class).fit(X, TABLE.months, event=status)
        scores = {model.score(X, TABLE.months, event=status.astype(x)) for x in (bool, int, float)}
        assert len(scores) == 1
        assert scores.pop() > 0.7
    status = left.map({True: "dead", False: "alive"})
    model = PrunedTreeSurvival(event_class="dead").fit(X, TABLE.months, event=status)
    with pytest.raises(ValueError, match="'died', but training had 'alive', 'dead'"):
        model.score(X, TABLE.months, event=status.replace("dead", "died"))
    with pytest.warns(PrunusWarning, match="'moved', but .* taken as censored"):
        score = model.score(X, TABLE.months, event=status.replace("alive", "moved"))
    assert score == model.score(X, TABLE.months, event=status)
    coded = PrunedTreeSurvival(event_class=2).fit(X, TABLE.months, event=left * 2)
    with pytest.raises(ValueError, match="Write them alike"):
        coded.score(X, TABLE.months, event=left)
    with pytest.raises(ValueError, match="days"):
        model.predict_survival(X, pd.to_timedelta([100], "D"))

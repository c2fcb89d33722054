"""The report of a tree with adjustments, in a real browser."""

import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace as amend
from planted import KINDS, estimator, fitted, planted
from test_report import NASTY, downloaded, shown, visit  # noqa: F401

from prunus.estimators.loading import estimator_of
from prunus.model.adjustments import Adjustment, Slope, Step

FOLLOW = """(cases) => cases.map((values) => {
    for (const label of document.querySelectorAll("#case label")) {
        const input = label.querySelector("input, select"), value = values[label.dataset.column];
        const options = [...input.options ?? []];
        input.value = value && options.length
            ? (options.find((x) => x.textContent === value) ?? options.at(-1)).value : value;
    }
    const field = document.querySelector("#case :is(input, select)");
    field.dispatchEvent(new Event("input", {bubbles: true}));
    const result = document.querySelector("#case-result");
    const lines = [...document.querySelectorAll("#case-working tbody tr")].map(x => x.textContent);
    return [Number(result.querySelector("data").value), result.textContent, lines];
})"""


@pytest.fixture
def report_of(visit, tmp_path):  # noqa: F811
    def open_report(model, **keywords):
        model.report(path := tmp_path / f"{len(list(tmp_path.iterdir()))}.html", **keywords)
        return visit(path)

    return open_report


def follow(page, X):
    """Type each row into the form. Return the results, their words and the lines of working."""
    cases = [["" if pd.isna(x) else str(x) for x in row] for row in X.to_numpy(object)]
    return zip(*page.evaluate(FOLLOW, cases), strict=True)


def hard_cases(kind):
    """Rows with blanks in every column, new levels, and numbers beyond any slope's ends."""
    X = planted(kind, 40, seed=1).X.astype({"age": float, "visits": float})
    X.loc[:9, "size"], X.loc[:9, "age"] = [-50, 50] * 5, [500, 0] * 5
    X.loc[10:14, "plan"], X.loc[13:16, "region"] = "gold", "east"
    return X.mask((np.random.default_rng(0).random(X.shape) < 0.3) & (X.index > 19)[:, None])


def with_terms(model, *terms, **changes):
    adjustments = tuple(Adjustment(term, amount, 0.1, (0.5,)) for term, amount in terms)
    adjusted = amend(model.model_.adjusted, adjustments=adjustments, **changes)
    return estimator_of(replace(model.model_, adjusted=adjusted, adjusted_sizes=(adjusted,)))


def assert_form_predicts(page, model, X):
    values, words, _ = follow(page, X)
    is_class = hasattr(model, "classes_")
    expected = (
        model.predict_proba(X)[:, model.model_.target.event] if is_class else model.predict(X)
    )
    np.testing.assert_allclose(values, expected, 1e-11, 1e-11)
    assert [int(re.match(r"Group (\d+)", x)[1]) for x in words] == model.apply(X).tolist()
    results = [x.split(" Survival at")[0] for x in words]
    printed = [float(re.search(r">?(-?[\d,.]+)%?\.$", x)[1].replace(",", "")) for x in results]
    np.testing.assert_allclose(printed, expected * (100 if is_class else 1), 5.1e-4)
    if is_class:
        assert [re.search(r"answer is (\w+)", x)[1] for x in words] == model.predict(X).tolist()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", KINDS)
def test_each_size_has_its_own_list_files_and_predictions(report_of, kind):
    model, X = fitted(kind), hard_cases(kind)
    page = report_of(model)
    own, last = int(page.input_value("#size")), int(page.get_attribute("#size", "max"))
    for position in sorted({0, 3, own, last}):
        page.locator("#size").fill(str(position))
        n_parts = int(re.search(r"\((\d+) part", page.inner_text("#size-words"))[1])
        pruned = model.prune(n_parts=n_parts)
        rules, listed = pruned.rules().set_index("leaf"), pruned.adjustments_
        assert len(rules) - 1 + len(listed) == n_parts
        assert shown(page, ".adjustments .effect") == listed.effect.tolist()
        for rows, number in (("#groups tr", "td:first-child"), ("#tree li:not(.split)", ".toggle")):
            numbers, starts = shown(page, f"{rows} {number}"), shown(page, f"{rows} .start")
            starts = (float(x.replace(",", "")) for x in starts)
            assert dict(zip(map(int, numbers), starts, strict=True)) == dict(rules.start)
        assert (f"model.prune(n_parts={n_parts})" in page.inner_text("main")) == (position != own)
        assert_form_predicts(page, pruned, X)
        assert page.text_content("#sql") == pruned.to_sql("your_table", "duckdb")
    table = pd.read_csv(io.StringIO(downloaded(page, "adjustments")))
    assert table.amount.tolist() == pytest.approx(listed.amount.tolist())
    assert page.locator("#tree .answer, #groups .answer, .running").count() == 0
    # The address is written after a pause, so until then it has the size before.
    page.wait_for_url(re.compile(f"size={n_parts}&" if last != own else "#(?!size=).*case=on"))
    page.reload()
    assert shown(page, ".adjustments .effect") == listed.effect.tolist()


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_working_of_one_case_line_by_line(report_of):
    one_group = fitted("units").prune(n_parts=0)
    terms = [
        (Slope(0, 3.0, 7.0, 5.0, 0.5), 10.0),
        (Slope(1, 20.0, 40.0, 40.0, -10.0), 4.0),
        (Step(4, levels=(0,), negated=True), -7.0),
        (Step(5, negated=True, blank=True), 30.0),
    ]
    model = with_terms(one_group, *terms, starts={0: 100.0}, limits=(60.0, 150.0))
    page = report_of(model)
    assert "every row has the same start" in page.inner_text("main")
    assert "never goes under 60 or over 150" in page.inner_text("main")
    assert shown(page, "#case label span") == ["size", "age", "plan", "income"]
    X = hard_cases("units")
    assert_form_predicts(page, model, X)
    assert {60, 150} <= set(model.predict(X))
    _, words, lines = follow(page, X[:1].assign(size=9, age=25, plan="gold", income=None))
    assert [re.sub(r".*\(here: ", "", x) for x in lines[0]] == [
        "Start of group 0100",
        "9)+40140",
        "25)+6146",
        "(any other))-7139",
        "blank)+30169",
        "Held at the upper limit150",
    ]
    assert words[0].endswith(": 150.")
    assert len(shown(page, ".applies")) == 4
    page.click("text=Clear")
    page.wait_for_selector("#case-working", state="hidden")
    assert not shown(page, ".applies")


def test_steps_on_dates_and_names_that_stay_text(report_of):
    X, y, _, _ = planted("units", 600)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(X.visits, "D")
    X = X.assign(visits=days.dt.strftime("%Y-%m-%d"), plan=X.plan.replace({"basic": "<b>x</b>"}))
    X = X.rename(columns={"size": NASTY})
    model = estimator("units").fit(X, y)
    terms = (Step(3, pd.Timestamp("2024-01-04").value / 1000), 5.0), (Step(4, levels=(0,)), 2.0)
    model = with_terms(model, *terms, (Slope(0, 3.0, 7.0, 5.0), 1.0))
    page = report_of(model)
    assert_form_predicts(page, model, X[:30])
    listed = page.inner_text(".adjustments")
    assert NASTY in listed
    assert "<b>x</b>" in listed
    assert page.locator("img, .term b").count() == 0


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "decision",
    [{"top": 0.1}, {"threshold": 0.8, "event_class": "no"}, {"costs": {("yes", "no"): 4}}],
    ids=str,
)
def test_the_form_decides_as_the_model_does(report_of, decision):
    model, X = fitted("odds").decide(**decision), hard_cases("odds")
    assert (model.predict(X) != fitted("odds").predict(X)).any()
    assert_form_predicts(report_of(model), model, X)


def test_a_budget_picks_rows_by_their_own_chance(report_of):
    model, train, other = fitted("odds"), planted("odds"), planted("odds", 1000, seed=2)
    page = report_of(model, new_rows=other[:2])
    event = model.model_.target.event
    for budget in (0.05, 0.3):
        page.select_option("#budget", str(budget))
        said = re.findall(r"([\d.]+)%", page.inner_text("#spent"))
        _, least, share, other_share, found = map(float, said)
        decided = model.decide(top=budget)
        picked, others = (decided.predict(x.X) == model.classes_[event] for x in (train, other))
        assert ((100 * model.predict_proba(train.X)[:, event] >= least) == picked).all()
        assert share == pytest.approx(100 * picked.mean(), abs=0.051)
        assert other_share == pytest.approx(100 * others.mean(), abs=0.051)
        assert found == pytest.approx(
            100 * others[other.y == model.classes_[event]].mean(), abs=0.51
        )
    for false in ("whole groups", "best groups", "Take the groups", "Why not more groups"):
        assert false not in page.inner_text("body")


def test_a_cut_branch_leaves_the_budget_unknown(report_of):
    model = fitted("odds").prune(nodes=[0])
    page = report_of(model)
    assert "not known until it is refreshed" in page.inner_text("main")
    assert not re.search(
        r"(?<!')\bnan\b|\?%", page.inner_text("body"), re.IGNORECASE
    )  # SQL has 'NaN'
    assert_form_predicts(page, model, planted("odds", 20, seed=1).X)


def test_nothing_overflows_a_phone(report_of):
    page = report_of(fitted("percent"))
    page.set_viewport_size({"width": 360, "height": 700})
    follow(page, planted("percent", 1).X)
    assert page.evaluate("document.documentElement.scrollWidth") == 360

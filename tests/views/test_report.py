"""The report, in a real browser."""

import io
import re
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

from prunus import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    PrunedTreeClassifier,
    evaluate,
    example,
)

NASTY = "</script><img src=x onerror=alert(1)>"


@pytest.fixture
def visit(browser):
    """Opens a report, and fails the test on any console message, dialog or further request."""
    page, problems = browser.new_page(), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, problems.append)
    page.on(
        "request",
        lambda r: r.is_navigation_request() or r.url == "data:," or problems.append(r.url),
    )

    def open_report(path):
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert problems == []


SMALLEST_TEXT = """() => Math.min(...[...document.querySelectorAll("body *")]
    .filter(x => x.checkVisibility() && [...x.childNodes].some(n => n.data?.trim()))
    .map(x => parseFloat(getComputedStyle(x).fontSize)))"""


def hostile(table):
    X = table.drop(columns=["loan_id", "defaulted"]).rename(columns={"income": NASTY})
    return X, table.defaulted.replace({"no": "<b>R&D</b>"}).rename("<i>50%</i>")


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    (X, y), path = hostile(example.loans(1200)), tmp_path_factory.mktemp("report") / "r.html"
    model = PrunedTreeClassifier(search="fair").fit(X, y).decide(top=0.3)
    model.report(path, X, y, new_rows=hostile(example.loans(600, seed=1)))
    return model, path, X, y


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Forty groups and four classes, with a column of each kind and long lists of levels."""
    rng, n = np.random.default_rng(0), 3000
    X = pd.DataFrame(
        {
            "amount": np.where(rng.random(n) < 0.1, np.nan, rng.normal(size=n).round(2)),
            "town": [f"town {x:02}" for x in rng.integers(0, 30, n)],
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 12, n), "D"),
            "at": [f"{hour:02}:30" for hour in rng.integers(0, 24, n)],
            "month": [f"2023-{month:02}" for month in rng.integers(1, 13, n)],
            "wait": pd.to_timedelta(rng.integers(0, 9, n), "h"),
        }
    )
    ranks = X.drop(columns="town").rank(pct=True).fillna(1).sum(axis=1)
    codes = pd.qcut(ranks + X.town.str[-2:].astype(int) % 2, 4, labels=False)
    y = "a very long name for the class numbered " + codes.astype(str)
    model = DecisionTreeClassifier(max_leaf_nodes=40).fit(X, y)
    model.report(path := tmp_path_factory.mktemp("large") / "r.html")
    return model, path, X


def shown(page, selector):
    return page.locator(f"{selector}:visible").all_inner_texts()


def downloaded(page, name):
    with page.expect_download() as download:
        page.click(f"[data-save={name}]")
    return Path(download.value.path()).read_text("utf-8")


def test_the_first_screen_and_names_that_stay_text(visit, report):
    page = visit(report[1])
    assert page.title() == "What predicts <i>50%</i>?"
    first = page.inner_text("header")
    for expected in (NASTY, "The top group", "On new rows", "the other 600 rows", "trust it? Yes"):
        assert expected in first
    assert "<b>R&D</b>" in page.inner_text("#tree")
    assert page.locator("img, header i").count() == 0
    words = set(page.inner_text("body").lower().split())
    assert not {"gini", "alpha", "entropy", "shrinkage"} & words


def test_the_size_changes_everything_as_prune_does(visit, report):
    model, path, X, y = report
    page, seen = visit(path), set()
    last = int(page.get_attribute("#size", "max"))
    for position in (0, 2, int(page.input_value("#size")), last):
        page.locator("#size").fill(str(position))
        n_leaves = int(shown(page, "#size-words b")[0].split()[0])
        pruned = model.prune(n_leaves)
        rules = pruned.rules().set_index("leaf")
        assert (f"into {n_leaves} groups" if position else "no question") in page.inner_text(
            "header"
        )
        page.click("#open-all")
        page.locator("#all-groups").dispatch_event("click")
        for rows, number in (("#groups tr", "td:first-child"), ("#tree li:not(.split)", ".toggle")):
            numbers, answers = shown(page, f"{rows} {number}"), shown(page, f"{rows} .answer")
            assert dict(zip(map(int, numbers), answers, strict=True)) == dict(rules.prediction)
        assert pd.read_csv(io.StringIO(downloaded(page, "rules"))).rule.tolist() == list(rules.rule)
        assert downloaded(page, "picture").count("<path") == 2 * n_leaves - 1
        rows = duckdb.connect().register("your_table", X).sql(page.text_content("#sql")).df()
        assert rows.leaf.tolist() == pruned.apply(X).tolist()
        assert rows.prediction.tolist() == pruned.predict(X).tolist()
        seen.add((page.inner_text("header"), *shown(page, ".gains")))
        assert ("Simplicity" in page.inner_text("main")) == (n_leaves == model.get_n_leaves())
    assert len(seen) == 4
    assert f"AUC {evaluate(pruned, X, y).auc:.2f}," in page.inner_text("main")
    page.select_option("#dialect", "sqlserver")
    assert downloaded(page, "sql") == pruned.to_sql("your_table", "sqlserver")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.click("[data-copy=sql]")
    assert page.evaluate("navigator.clipboard.readText()") == page.text_content("#sql")


def test_a_large_tree_opens_folded_and_unfolds_by_click_or_key(visit, large):
    model, path, _ = large
    page = visit(path)
    ends = "#tree li:not(.open)"
    assert len(shown(page, ends)) == 12
    assert set(page.locator("#tree .folded .answer").all_text_contents()) == {""}
    assert all("% chance of" in words for words in shown(page, "#tree .folded .range"))
    page.locator("#tree .folded:visible .step").first.click(position={"x": 2, "y": 2})
    assert len(shown(page, ends)) == 13
    page.locator("#tree .folded:visible .toggle").first.focus()
    page.keyboard.press("Enter")
    assert len(shown(page, ends)) == 14
    page.keyboard.press("ArrowLeft")
    assert len(shown(page, ends)) == 13
    page.click("#all-groups")
    assert len(set(shown(page, "#groups .answer"))) == 4
    assert "Not known yet" in page.inner_text("header")
    assert page.locator(".tile").count() == 0

    sides = page.locator("#tree .condition:has(.more):visible")
    sides.first.locator(".more").click()
    assert len(re.findall(r"town \d\d", sides.first.inner_text())) > 7
    page.click("#groups [data-sort=node]")
    assert list(map(int, shown(page, "#groups td:first-child"))) == sorted(model.rules().leaf)
    page.fill("#search", "WAIT")
    assert len(shown(page, "#groups tbody tr")) == model.rules().rule.str.contains("wait").sum()


def test_a_case_ends_in_the_leaf_that_explain_gives(visit, large):
    model, path, X = large
    page, asked = visit(path), set()
    X = X[:12].assign(town=X.town[:12].mask(X.index[:12] < 2, "elsewhere"))
    typed = X.assign(
        day=X.day.dt.strftime("%Y-%m-%d"), month=X.month + "-15", wait=X.wait / pd.Timedelta("1h")
    )
    for row, leaf in zip(typed.to_dict("records"), model.explain(X).leaf, strict=True):
        place = 0
        while (field := page.locator("#case label:visible").nth(place)).count():
            asked.add(name := field.locator("span").inner_text().split()[0])
            if name == "town":
                field.locator("select").select_option(
                    label=row[name].replace("elsewhere", "(any other)")
                )
            else:
                field.locator("input").fill("" if pd.isna(row[name]) else str(row[name]))
            place += 1
        assert page.inner_text("#case-result").startswith(f"Group {leaf}.")
        assert shown(page, ".on-path:not(.split) .toggle") == [str(leaf)]
    assert asked == set(X)


@pytest.mark.parametrize("which", ["report", "large"])
def test_it_is_legible_on_a_phone_in_the_dark_and_on_paper(visit, request, which):
    model, path, *_ = request.getfixturevalue(which)
    page = visit(path)
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    page.click("#open-all")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate(SMALLEST_TEXT) >= 12
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 25, 31)"
    page.reload()
    page.fill("#search", "no such group")
    page.set_viewport_size({"width": 688, "height": 1000})  # A4, less its margins
    page.pdf(format="A4")
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") <= 688
    assert page.evaluate(SMALLEST_TEXT) >= 8 * 96 / 72
    for rows in ("#tree li:not(.split)", "#groups tbody tr"):
        assert len(shown(page, rows)) == model.get_n_leaves()
    assert page.locator("details:not([open])").count() == 0


def test_it_names_the_file_and_what_was_left_out(visit, run, tmp_path):
    example.loans(400).to_csv("loans.csv", index=False)
    options = "--target", "defaulted", "--ignore", "region", "--missing", "drop_rows", "--quick"
    run("fit", "loans.csv", *options, "--cost", "yes", "no", 5, "--report", "r.html")
    page = visit(tmp_path / "r.html")
    first, n_blank = page.inner_text("header"), example.loans(400).income.isna().sum()
    for expected in (
        "loans.csv",
        "Not used to predict: region",
        f"{n_blank} rows",
        "is yes costs 5",
    ):
        assert expected in first
    assert "tree.json" not in page.content()
    assert "pairs" not in page.content()
    run("fit", "loans.csv", *options, "-o", "tree.json")
    run("evaluate", "tree.json", "loans.csv", "--by", "home", "--report", "r.html")
    assert "The other rows, by home" in visit(tmp_path / "r.html").inner_text("main")


@pytest.mark.parametrize("with_data", [False, True])
def test_a_number_and_a_single_leaf(visit, amounts, tmp_path, with_data):
    X, y = (part[:150] for part in amounts)
    for model, target, expected in (
        (DecisionTreeRegressor(), y, "the predicted loss runs from"),
        (PrunedTreeClassifier(), np.ones(150), "asks no question"),
    ):
        model.fit(X, target).report(tmp_path / "r.html", *(X, target) * with_data)
        assert expected in visit(tmp_path / "r.html").inner_text("header")


def test_a_tree_too_large_for_a_page_says_so(visit, tmp_path):
    X, y = np.random.default_rng(0).normal(size=(2, 700, 1))
    DecisionTreeRegressor().fit(X, y.ravel()).report(tmp_path / "r.html")
    assert "The whole tree has 700 groups" in visit(tmp_path / "r.html").inner_text("header")
    assert (tmp_path / "r.html").stat().st_size < 3_000_000

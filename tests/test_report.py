"""The report, in a real browser."""

import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from prunus import DecisionTreeRegressor, PrunedTreeClassifier

NASTY = "</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser(need):
    program = need(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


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


@pytest.fixture(scope="module")
def report(loans, tmp_path_factory):
    X = loans[0].rename(columns={"income": NASTY})
    y = loans[1].replace({"no": "<b>R&D</b>"}).rename("<i>50%</i>")
    model, path = (
        PrunedTreeClassifier(search="fair").fit(X, y),
        tmp_path_factory.mktemp("report") / "r.html",
    )
    model.report(path, X, y)
    return model, path


def test_the_sections_come_in_order_and_names_stay_text(visit, report):
    page = visit(report[1])
    assert page.locator("h2").all_inner_texts() == [
        *("How well does it do on new rows?", "The tree", "The groups", "Why not more rules?"),
        *("Can we trust it?", "What does simplicity cost?", "Appendix"),
    ]
    assert page.title() == "What predicts <i>50%</i>?"
    assert NASTY in page.inner_text(".lead")
    assert "<b>R&D</b>" in page.locator(".picture").first.text_content()
    assert page.locator("img, i").count() == 0
    assert not {"gini", "alpha", "entropy", "leaf"} & set(page.inner_text("body").lower().split())


def test_the_slider_redraws_the_tree_and_its_scores(visit, report):
    model, path = report
    page, table = visit(path), model.pruning_table_
    stop, marker = page.locator(".stop:visible"), "[id^=marker-]"
    assert f"--leaves {model.get_n_leaves()} " in stop.inner_text()
    for position in (0, 1, table.chosen.argmax() + 1):
        page.locator("#size").fill(str(position))
        size = table.iloc[position]
        assert f"--leaves {size.n_leaves} " in stop.inner_text()
        assert f"{size.cv_score:.1%} on new rows" in stop.inner_text()
        assert stop.locator("svg path").count() == 2 * size.n_leaves - 1
        shown = "all => all.filter(m => getComputedStyle(m).display != 'none').map(m => m.id)"
        assert page.eval_on_selector_all(marker, shown) == [f"marker-{position}"]


def test_it_fits_a_phone(visit, report):
    page = visit(report[1])
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


@pytest.mark.parametrize("with_data", [False, True])
def test_a_number_and_a_single_leaf(visit, amounts, tmp_path, with_data):
    X, y = (part[:150] for part in amounts)
    for model, target, expected in (
        (DecisionTreeRegressor(), y, "the predicted loss runs from"),
        (PrunedTreeClassifier(), np.ones(150), "asks no question"),
    ):
        model.fit(X, target).report(tmp_path / "r.html", *(X, target) * with_data)
        assert expected in visit(tmp_path / "r.html").inner_text(".lead")

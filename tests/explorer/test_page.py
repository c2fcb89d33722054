"""Whole jobs on the page of `prunus explore`, in a real browser."""

import contextlib
import runpy
import subprocess
import sys
import threading

import duckdb
import numpy as np
import pandas as pd
import pytest

import prunus
from prunus import example
from prunus.explorer.setup import Setup


class Page:
    """Each action waits for the page to answer. Any console message or dialog is a problem."""

    def __init__(self, tab, url):
        self.tab, self.problems = tab, []
        for event in ("console", "pageerror", "dialog"):
            tab.on(event, self.problems.append)
        own = url.partition("?")[0]
        tab.on("request", lambda r: own in r.url or self.problems.append(r.url))
        self.do("goto", url)

    def do(self, method, *arguments, error="", **keywords):
        getattr(self.tab, method)(*arguments, **keywords)
        self.tab.wait_for_selector("#page[aria-busy=false]", state="attached", timeout=120_000)
        assert error in self["#error"] if error else not self["#error"]

    def click(self, *selectors, **keywords):
        for selector in selectors:
            self.do("click", selector, **keywords)

    def keys(self, *keys):
        for key in keys:
            self.do("press", "*:focus", key)

    def ask(self, column):
        self.do("select_option", "#other-column", label=column)

    def download(self, selector):
        with self.tab.expect_download() as coming:
            self.click(selector)
        return coming.value.path()

    def __getitem__(self, selector):
        return self.tab.text_content(selector)

    @property
    def n_groups(self):
        return int(self["#n-groups"])


@pytest.fixture
def visit(browser):
    context, pages = browser.new_context(permissions=["clipboard-read", "clipboard-write"]), []
    yield lambda url: pages.append(Page(context.new_page(), url)) or pages[-1]
    context.close()
    assert [page.problems for page in pages if page.problems] == []


@pytest.fixture
def explore(visit):
    with contextlib.ExitStack() as stack:

        def start(*arguments, start="root", **keywords):
            explorer = prunus.explore(*arguments, browser=False, block=False, **keywords)
            stack.callback(explorer.close)
            page = visit(explorer.url)
            if start:
                page.click(f"#start-{start}")
            return page, explorer

        yield start


def assert_script_repeats(explorer, **given):
    exec(explorer.script, given)
    assert given["model"].to_text() == explorer.model.to_text()
    assert given["model"].to_sql("t") == explorer.model.to_sql("t")
    return given


def test_from_a_csv_to_a_saved_model_that_the_copied_python_repeats(visit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example.loans(1500).to_csv("loans.csv", index=False)
    command = "-m", "prunus", "explore", "loans.csv", "-o", "tree.json", "--no-browser"
    with subprocess.Popen([sys.executable, *command], stdout=subprocess.PIPE, text=True) as server:
        try:
            page = visit(server.stdout.readline().split()[-1])
            page.click("#start-root", error="Choose the target")
            page.do("select_option", "#target", label="defaulted")
            assert "Left out, as an identifier" in page["#use-0"]
            page.do("select_option", "tr:has-text('income') select", "ignore")
            page.click("#start-root")
            page.ask("amount")
            page.tab.fill("#threshold", "9000")
            page.click("#apply", "#tree li >> nth=1")
            page.ask("region")
            page.click("#others [data-level] >> nth=0", "#apply")
            page.click("#tree li >> nth=-1", "#grow", "#split-best", "#prune-weakest")
            page.click("#gains svg", "#save", "#copy")
            (tmp_path / "again.py").write_text(page.tab.evaluate("navigator.clipboard.readText()"))
            sql, picture, report = (
                page.download(f"#get-{x}").read_text() for x in ("sql", "picture", "report")
            )
            shown = page["#aside-score"]
            page.click("#finish")
            assert server.wait(30) == 0
        finally:
            server.kill()
    assert sorted(x.name for x in tmp_path.iterdir()) == ["again.py", "loans.csv", "tree.json"]

    saved, again = prunus.load("tree.json"), runpy.run_path("again.py")
    your_table, aside = prunus.read_table("loans.csv"), again["aside"]
    assert saved.rules().rule[0].startswith("amount up to 9000")
    assert "income" not in saved.feature_names_in_
    assert np.array_equal(saved.predict_proba(your_table), again["model"].predict_proba(your_table))
    assert np.array_equal(saved.predict(your_table), again["model"].predict(your_table))
    assert duckdb.sql(sql).df().prediction.tolist() == saved.predict(your_table).tolist()
    assert shown == f"{(saved.predict(aside) == aside.defaulted).mean():.1%}"
    assert all("region" in text for text in (picture, report))


def test_undo_redo_and_a_reload_by_keyboard(explore, loans):
    page, explorer = explore(*loans)
    page.keys("s", "s")
    three = explorer.script
    page.keys("s", "z")
    page.do("reload")
    assert (page.n_groups, page["#script"]) == (3, three)
    page.keys("y")
    assert page.n_groups == 4
    page.keys("Home", "ArrowDown")
    assert page["aside h2"] == f"Node {explorer.model.model_.node_numbers[1]}"
    assert page.tab.locator("#history .dots.main").get_attribute("d").count("M") == 4

    page.click("#columns", "#start-automatic", "#undo")
    assert page.n_groups == 4
    assert_script_repeats(explorer, X=loans[0], y=loans[1])


def test_a_number_with_a_dragged_threshold(explore, amounts):
    page, explorer = explore(*amounts)
    page.ask("income")
    before = page.tab.input_value("#threshold")
    page.keys("ArrowLeft", "ArrowLeft")
    threshold, preview = float(page.tab.input_value("#threshold")), page["#preview"]
    page.keys("Enter")
    assert threshold < float(before)
    assert explorer.script.count("model.split(") == 1
    assert explorer.model.model_.tree.threshold[0] == threshold
    given = assert_script_repeats(explorer, X=amounts[0], y=amounts[1])
    assert f"in {(given['train'].income <= threshold).sum():,} rows. Over" in preview
    reached = given["model"].apply(given["aside"])
    assert page["#tree li >> nth=1 >> .pair small >> nth=1"] == str((reached == min(reached)).sum())


def test_five_classes_and_a_second_table(explore, loans):
    table = loans[0].assign(band=pd.qcut(loans[0].amount, 5, labels=list("abcde")).astype(str))
    X, validation = table[:1000], table[1000:]
    page, explorer = explore(X, "band", validation=validation, start="automatic")
    assert page["#tree li >> nth=0 >> .pair small >> nth=1"] == "500"
    assert set(page.tab.locator("#tree .answer").all_text_contents()) == set("abcde")
    page.do("select_option", "#event", label="d")
    page.do("fill", "#decide-top", "0.45")
    assert "top=0.45, event_class='d'" in explorer.script
    assert_script_repeats(explorer, X=X, validation=validation)


def test_a_saved_tree_and_the_latest_rows(explore, loans, classifier):
    X, y = loans[0].assign(day=np.arange(1500)), loans[1]
    page, explorer = explore(X, y, model=classifier, order="day", start="saved")
    assert page.n_groups == classifier.get_n_leaves()
    assert "may also have learned from them" in page["main"]
    page.keys("s")
    given = assert_script_repeats(explorer, X=X, y=y, fitted=classifier)
    assert given["train"].day.max() < given["aside"].day.min()


def test_a_refusal_explains_itself_and_keeps_what_was_typed(explore, loans):
    page, explorer = explore(*loans)
    page.ask("amount")
    page.tab.fill("#threshold", "-5")
    page.click("#apply", error="sends all the rows of node 0 the same way")
    assert (page.n_groups, page.tab.input_value("#threshold")) == (1, "-5")
    assert "split" not in explorer.script


def test_long_work_shows_progress_and_can_be_cancelled(explore, loans, monkeypatch):
    page, explorer = explore(*loans)
    before, released, fit = explorer.script, threading.Event(), Setup.fit
    monkeypatch.setattr(Setup, "fit", lambda setup: released.wait(60) and fit(setup))
    page.click("#columns")
    page.tab.click("#start-automatic")
    page.click("#cancel", error="Cancelled")
    released.set()
    page.click("#back")
    assert explorer.script == before


def test_users_text_stays_text(explore):
    tag, rng = "<img src=x onerror=alert(1)>'\"</script>{{7*7}}", np.random.default_rng(0)
    X = pd.DataFrame({f"a{tag}": rng.choice([tag, "plain", "\n#"], 300), "b": rng.random(300)})
    y = pd.Series(np.where(X[f"a{tag}"] == tag, tag, "no"), name=f"y{tag}")
    page, explorer = explore(X, y, start=None)
    assert f"a{tag}" in page["#setup"]
    page.click("#start-root")
    page.ask(f"a{tag}")
    page.click("#apply")
    assert all(tag in page[part] for part in ("#tree", "h1"))
    assert page.tab.locator("img").count() == 0
    assert_script_repeats(explorer, X=X, y=y)

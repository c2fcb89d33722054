"""The report, in a real browser."""

import io
import re
import shlex
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

from prunus import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    PrunedTreeClassifier,
    example,
    load,
)
from prunus.common.messages import InputError

NASTY = "</script><img src=x onerror=alert(1)>"


@pytest.fixture
def visit(browser):
    """Opens a report, and fails the test on any console message, dialog or further request."""
    page, problems = browser.new_page(), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda problem: problems.append(problem))
    page.on(
        "request",
        lambda r: r.is_navigation_request() or r.url == "data:," or problems.append(r.url),
    )

    def open_report(path, fragment=""):
        if fragment:
            page.goto("about:blank")  # so that the page loads afresh
        page.goto(path.as_uri() + fragment)
        return page

    yield open_report
    page.close()
    assert problems == []


SMALLEST_TEXT = """() => Math.min(...[...document.querySelectorAll("body *")]
    .filter(x => x.checkVisibility() && [...x.childNodes].some(n => n.data?.trim()))
    .map(x => parseFloat(getComputedStyle(x).fontSize) * (x.getScreenCTM?.().a ?? 1)))"""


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
    model, path, X, _ = report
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
        assert downloaded(page, "picture").count(" Q") == 2 * n_leaves - 1
        rows = duckdb.connect().register("your_table", X).sql(page.text_content("#sql")).df()
        assert rows.leaf.tolist() == pruned.apply(X).tolist()
        assert rows.prediction.tolist() == pruned.predict(X).tolist()
        seen.add((page.inner_text("header"), *shown(page, ".gains")))
        assert ("Simplicity" in page.inner_text("main")) == (n_leaves == model.get_n_leaves())
    assert len(seen) == 4
    on_others = pruned.validate(*hostile(example.loans(600, seed=1)))
    assert f"AUC {on_others.auc:.2f}," in page.inner_text("main")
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
    assert "By home" in visit(tmp_path / "r.html").inner_text("#monitoring")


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


# Whom to pick

SWEEP = """() => [...document.querySelector("#budget").options].map((option) => {
    const control = document.querySelector("#budget");
    control.value = option.value;
    control.dispatchEvent(new Event("input", { bubbles: true }));
    const names = [...document.querySelectorAll("#picked b")].map(x => x.textContent);
    return [Number(option.value), names.map(name => Number(name.split(" ")[1]))];
})"""


@pytest.fixture(scope="module")
def mailing(tmp_path_factory):
    """A weighted tree with tied groups, cut so that much of its budget is unspent."""
    sizes, buyers = [20, 20, 30, 130, 100, 100], [20, 20, 15, 26, 4, 0]
    y = np.concatenate([np.arange(n) < k for n, k in zip(sizes, buyers, strict=True)])
    X = pd.DataFrame({"x": np.repeat([0, 5, 1, 2, 3, 4], sizes)})
    weight = np.where(X.x == 4, 1.5, 1.0)
    whole = DecisionTreeClassifier(class_weight={True: 2}).fit(X, y, weight)
    model = whole.prune(3).decide(top=1 / 11)
    model.report(path := tmp_path_factory.mktemp("mailing") / "r.html")
    return model, path, X, y, weight


def test_the_page_picks_what_decide_picks_at_every_budget_and_size(visit, mailing):
    model, path, X, *_ = mailing
    page, rows, seen = visit(path), X.drop_duplicates(), set()
    assert page.input_value("#budget") == repr(1 / 11)
    for position in range(int(page.get_attribute("#size", "max")) + 1):
        page.locator("#size").fill(str(position))
        pruned = model.prune(int(shown(page, "#size-words b")[0].split()[0]))
        leaves = pruned.apply(rows)
        for budget, groups in page.evaluate(SWEEP):
            assert sorted(groups) == sorted(set(leaves[pruned.decide(top=budget).predict(rows)]))
            seen.add((pruned.get_n_leaves(), len(groups)))
    assert {n_picked for n_leaves, n_picked in seen if n_leaves == 6} == {0, 2, 3, 4, 5, 6}


def test_it_says_what_is_unspent_and_which_size_spends_it_better(visit, mailing):
    model, path, X, y, weight = mailing
    page = visit(path)

    def outcome():
        said = " ".join(page.inner_text("#spent").split())
        is_picked = eval(page.inner_text("#picking code"), {"model": model}).predict(X)
        share, found = np.average(is_picked, weights=weight), is_picked[y].mean()
        assert f"with {share:.1%} of the training rows" in said
        assert f"On the training rows, picking {share:.1%} finds {found:.0%} of" in said
        assert "flatters" in said
        return share, found

    share, found = outcome()
    assert f"another {1 / 11 - share:.1%} of the rows" in page.inner_text("#unspent")
    first = int(shown(page, "#picked b")[0].split()[1])
    assert (
        shown(page, "#picked .who")[0].strip()
        == page.inner_text(f"#groups [data-node='{first}'] .who").strip()
    )
    offer = page.inner_text("#better")
    page.click("#better button")
    more_rows, more_found = outcome()
    assert share < more_rows <= 1 / 11
    assert f"finds {more_found:.0%}, against {found:.0%}" in offer
    assert more_found > found
    assert page.locator("#better").is_hidden()
    page.locator("#budget-slider").fill("0")
    assert "picks nobody" in " ".join(page.inner_text("#spent").split())
    assert "Groups of equal chance go together" in page.inner_text("#unspent")


def test_the_command_line_that_it_gives_makes_the_decision(visit, mailing, run, tmp_path):
    model, _, X, *_ = mailing
    model.save("my tree.json")
    run("export", "my tree.json", "-o", "r.html")
    page = visit(tmp_path / "r.html", "#size=5&budget=0.16")
    for command in page.inner_text("#picking code").splitlines():
        run(*shlex.split(command)[1:])
    decided = load("decided.json")
    picked = {f"Group {leaf}" for leaf in decided.apply(X)[decided.predict(X)]}
    assert (decided.get_n_leaves(), picked) == (5, set(shown(page, "#picked b")))


def test_running_shares_count_weights_and_not_class_weight(visit, mailing):
    model, path, X, y, weight = mailing
    page = visit(path)
    chances, leaves = model.predict_proba(X)[:, 1], model.apply(X)
    for leaf in set(leaves):
        above = chances >= chances[leaves == leaf][0]
        shares = np.average(above, weights=weight), np.average(above[y], weights=weight[y])
        running = shown(page, f"#groups [data-node='{leaf}'] .running")
        assert running == [f"{share:.1%}" for share in shares]


def test_what_a_budget_finds_comes_from_the_other_rows(visit, report, large):
    model, path, *_ = report
    X, y = hostile(example.loans(600, seed=1))
    is_picked, page = model.predict(X) == "yes", visit(path)
    figures = f"picking {is_picked.mean():.1%} finds {is_picked[y == 'yes'].mean():.0%}"
    assert f"600 rows, {figures}" in page.inner_text("#spent")
    assert "flatters" not in page.inner_text("#spent")
    assert 'id="picking"' not in large[1].read_text("utf-8")  # four classes, and no event


# Searching, and following a case


def test_a_search_matches_whole_conditions(visit, tmp_path):
    values = {
        "Sex": ["female", "male"],
        "Class": ["1st", "2nd", "3rd", "crew"],
        "Age": [2, 4, 29, 31],
        "Smoker": ["no", "never", "daily", "weekly", "monthly"],
    }
    X = pd.MultiIndex.from_product(values.values(), names=list(values)).to_frame(index=False)
    y = 8 * (X.Sex == "male") + 4 * X.Class.isin(["1st", "2nd"]) + (X.Smoker == "no") / 2
    model = DecisionTreeRegressor().fit(X, y + np.digitize(X.Age, [3, 30]))
    model.report(tmp_path / "r.html")
    page, leaves = visit(tmp_path / "r.html"), model.apply(X)
    page.click("#all-groups")
    male, upper, nobody = X.Sex == "male", X.Class.isin(["1st", "2nd"]), X.Age < 0
    assert "Smoker is not no" in page.inner_text("#groups")
    for search, expected in {
        "Sex is male": male,
        "male": male,
        " sex  IS fem": ~male,
        "Class is 2nd": upper,
        "Class is 2nd or 1st": upper,
        "Class is 1st or cr": nobody,
        "Smoker is no": X.Smoker == "no",
        "never": X.Smoker != "no",
        "Smoker is not no": X.Smoker != "no",
        "Age over 3": X.Age.between(3, 30),
        "Age over 3 and up to 30": X.Age.between(3, 30),
        "Age over 30": X.Age > 30,
        "Sex is male and Class is 1st": male & upper,
        "sex is fe; age up to 3": ~male & (X.Age < 3),
        "Class is 1st or 2nd Sex is male": male & upper,
        "Sex is male and Sex is female": nobody,
        "Sex is 1st": nobody,
        "Sex over 30": nobody,
        "Smo": ~nobody,
        "14": nobody,
        "(": nobody,
    }.items():
        page.fill("#search", search)
        found = set(map(int, shown(page, "#groups td:first-child")))
        assert found == set(leaves[expected]), search


@pytest.fixture(scope="module")
def deep(tmp_path_factory):
    """Four classes, long names and lists of levels, and a branch that is over fifty deep."""
    rng, steps = np.random.default_rng(0), np.repeat(np.arange(56), 6)
    protocols = np.append(np.zeros(len(steps), int), rng.integers(1, 30, 400))
    X = pd.DataFrame(
        {
            "number_of_pending_jobs_in_the_queue": np.append(steps, rng.integers(0, 56, 400)),
            "protocol of the run": [f"protocol {x:02}" for x in protocols],
        }
    )
    codes = np.append(steps % 2, 2 + (protocols[len(steps) :] % 2 ^ (X.iloc[-400:, 0] > 20)))
    model = DecisionTreeClassifier().fit(
        X, np.array(["very fast", "fast", "medium", "long"])[codes]
    )
    model.report(path := tmp_path_factory.mktemp("deep") / "r.html")
    return model, path


@pytest.mark.parametrize("width", [390, 1280])
def test_a_path_stands_beside_its_form_which_stays_in_place(visit, deep, width):
    model, path = deep
    page = visit(path)
    page.set_viewport_size({"width": width, "height": 800})
    first = page.locator("#case select")
    first.evaluate("x => x.scrollIntoView({ block: 'center' })")
    top, height = first.bounding_box()["y"], page.locator("#tree").bounding_box()["height"]
    first.select_option(label="protocol 00")
    for value in (55, 0, 28):
        page.fill("#case input", str(value))
        assert first.bounding_box()["y"] == pytest.approx(top, abs=2)
    assert page.locator("#tree").bounding_box()["height"] > height + 500
    row = pd.DataFrame([[28, "protocol 00"]], columns=model.feature_names_in_)
    assert page.inner_text("#case-result").startswith(f"Group {model.apply(row)[0]}.")
    assert shown(page, "#case-path .condition") == shown(page, ".on-path .condition")[1:]
    assert "(here: 28)" in shown(page, "#case-path li")[-1]
    form, steps = (page.locator(x).bounding_box() for x in ("#case", "#case-path"))
    assert steps["y"] == pytest.approx(form["y"], abs=2)
    assert form["x"] + form["width"] < steps["x"] < steps["x"] + steps["width"] <= width


# The tree at any depth and width

BOXES = """() => [...document.querySelectorAll("#tree li")].filter(x => x.checkVisibility())
    .map((row) => {
        const box = (selector) => row.querySelector(selector)?.getBoundingClientRect().toJSON();
        const parts = [".toggle", ".step", ".result", ".rails b"];
        const stem = getComputedStyle(row.querySelector(".rails"), "::after");
        return {
            node: Number(row.dataset.node),
            depth: row.getAttribute("aria-level") - 1,
            label: row.querySelector(".parent")?.textContent,
            row: row.getBoundingClientRect().toJSON(),
            stem: stem.content !== "none" && box(".rails").x + parseFloat(stem.left),
            passing: [...row.querySelectorAll(".rails i")].map(x => x.getBoundingClientRect().x),
            ...Object.fromEntries(parts.map(x => [x, box(x)])),
        };
    })"""


def assert_is_traceable(rows, width):
    above = {}
    for place, row in enumerate(rows):
        toggle, step, result = row[".toggle"], row[".step"], row[".result"]
        assert step["width"] >= 150
        assert toggle["right"] <= step["left"] < step["right"] <= width
        if result["width"]:
            assert result["left"] >= step["right"] - 1 or result["top"] >= step["bottom"] - 1
            assert result["right"] <= width
            assert result["bottom"] <= row["row"]["bottom"] + 1
        above[row["depth"]] = place
        if not row["depth"]:
            continue
        parent = rows[start := above[row["depth"] - 1]]
        if row["depth"] > 14:
            assert row["label"] == f"under {parent['node']}"
        if row["depth"] == 49:  # where the indents start again
            assert toggle["left"] < parent[".toggle"]["left"] - 100
            continue
        assert toggle["left"] >= parent[".toggle"]["left"] + 2.5
        line = pytest.approx(row[".rails b"]["left"], abs=1.4)
        assert parent["stem"] == pytest.approx(row[".rails b"]["left"], abs=4)
        for between in rows[start + 1 : place]:
            assert line in between["passing"] or between["depth"] > 48 >= row["depth"]


@pytest.mark.parametrize(("media", "widths"), [("screen", (390, 768, 844, 1280)), ("print", [688])])
def test_a_whole_tree_is_legible_and_traceable_at_any_depth(visit, deep, large, media, widths):
    assert deep[0].get_depth() > 50
    for model, path, *_ in (deep, large):
        page = visit(path)
        page.emulate_media(media=media)
        if media == "screen":
            page.click("#open-all")
        for width in widths:
            page.set_viewport_size({"width": width, "height": 900})
            rows = page.evaluate(BOXES)
            assert len(rows) == 2 * model.get_n_leaves() - 1
            assert_is_traceable(rows, width)
            assert page.evaluate("document.documentElement.scrollWidth") <= width


# The address, paper and notebooks


def test_the_address_keeps_the_state_through_a_link_and_a_reload(visit, report):
    page = visit(report[1])
    page.locator("#size").fill("6")
    page.select_option("#budget", "0.45")
    page.fill("#search", "late & 100%")
    page.click("#groups [data-sort=rows]")
    page.select_option("#dialect", "mysql")
    page.locator("#case input:visible").first.fill("2.5")
    page.locator("#tree .open .toggle:visible").last.click()
    page.check("#print-sql")

    def state():
        controls = page.evaluate(
            "[...document.querySelectorAll('input, select')].map(x => [x.value, x.checked])"
        )
        return page.inner_text("body"), controls, page.inner_text("#groups [aria-sort]")

    before = state()
    page.click("a[href='#trust']:visible")
    page.wait_for_function("location.hash.startsWith('#trust&size=')")
    assert state() == before
    address = page.url
    page.goto("about:blank")
    page.goto(address)
    assert state() == before
    assert abs(page.locator("#trust").bounding_box()["y"]) < 50
    page.reload()
    assert state() == before


def test_a_garbled_address_is_harmless(visit, report):
    page = visit(report[1])
    usual = page.inner_text("body")
    for fragment in (
        "size=99&budget=7&sort=__proto__&dialect=rules&c0=1&sql=%",
        "%E0%A4%A&&==&size=-1&budget=<b>&sort=-",
    ):
        assert visit(report[1], f"#{fragment}").inner_text("body") == usual
    page.evaluate("location.hash = 'open=x.999.-1&case=on&c0=x&c1=99&c99=1'")
    page.wait_for_selector("#case-result:has-text('Group')")
    assert len(shown(page, "#tree li")) == 1


def test_the_sql_is_printed_only_if_asked_for(visit, mailing):
    page = visit(mailing[1])
    for is_asked in (False, True):
        page.emulate_media(media="screen")
        page.set_checked("#print-sql", is_asked)
        assert page.locator("#sql").is_visible()
        page.emulate_media(media="print")
        assert page.locator("#sql").is_visible() == is_asked


def test_a_notebook_shows_it_in_a_sandbox(visit, mailing, tmp_path):
    model, path, *_ = mailing
    inline = model.report()
    assert inline.html == path.read_text("utf-8")
    assert repr(inline).endswith(", in no file>")
    (tmp_path / "notebook.html").write_text("<meta charset=utf-8>" + inline._repr_html_(), "utf-8")
    page = visit(tmp_path / "notebook.html")
    assert page.evaluate("document.querySelector('iframe').contentDocument") is None
    frame = page.frame_locator("iframe")
    frame.locator("#budget").select_option("1.0")
    frame.locator("a[href='#trust']:visible").click()
    page.wait_for_timeout(200)  # for any write to the address
    assert frame.locator("#picked li").count() == 3
    assert frame.locator("#trust").evaluate("x => x.getBoundingClientRect().top < innerHeight")
    assert "#" not in page.url


def test_arguments_that_would_be_ignored_are_refused(mailing):
    model, _, X, y, weight = mailing
    for given, message in (
        ({"y": y}, "y belongs to the training rows, so give X too"),
        ({"sample_weight": weight}, "give X too"),
        ({"path": X, "X": y}, "path must name a file"),
    ):
        with pytest.raises(InputError, match=message):
            model.report(**given)
    for highlight in (3, "3", np.int64(3), X):
        with pytest.raises(InputError, match="highlight takes one row"):
            model.plot(highlight=highlight)


def test_it_opens_with_the_tree_and_its_bars_fit_each_size(visit, classifier, tmp_path):
    classifier.report(tmp_path / "r.html")
    page = visit(tmp_path / "r.html")
    for place, n_leaves in enumerate(classifier.pruning_table_.n_leaves[:4]):
        page.fill("#size", str(place))
        assert page.locator("header svg:visible").count() == (n_leaves > 1)
        estimates = classifier.prune(n_leaves=n_leaves).rules().estimate
        end = float(page.inner_text("#scale").split(" to ")[1].rstrip("%")) / 100
        assert estimates.max() <= end < estimates.max() + 0.1
        bars = page.locator("#tree li:not(.split) .bar:visible").all()
        widths = [x.locator("i").bounding_box()["width"] / x.bounding_box()["width"] for x in bars]
        np.testing.assert_allclose(widths, estimates / end, atol=0.01)

"""Labels, 0/1 columns and targets, denials, and the footnote on blanks."""

import json
import re

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from legibility import words_of
from planted import fitted

import prunus
from prunus import DecisionTreeClassifier, DecisionTreeRegressor, PrunedTreeClassifier
from prunus.common.messages import InputError

LABELS = {
    "columns": {"inc_k": "Income, €", "sx": "Sex", "dflt": "Default", "hrm": "Hormones"},
    "levels": {"sx": {"f_": "female", "m_": "male"}, "hrm": {0: "none", 1: "taken"}},
    "classes": {"r_": "repays", "d_": "defaults"},
}
REAL_NAMES = re.compile(r"\b(inc_k|sx|dflt|hrm|f_|m_|r_|d_)\b")


@pytest.fixture(scope="module")
def coded():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "inc_k": rng.integers(10, 90, 900),
            "sx": rng.choice(["f_", "m_"], 900),
            "hrm": rng.integers(0, 2, 900),
        }
    )
    score = (X.inc_k < 40) * 1.0 + (X.sx == "m_") + X.hrm + rng.normal(0, 0.3, 900)
    y = pd.Series(np.where(score > 1.5, "d_", "r_"), name="dflt")
    return PrunedTreeClassifier(search="fair").fit(X, y), X, y


def test_every_view_has_the_labels_and_no_real_name(coded):
    model, X, y = coded
    named = model.relabel(**LABELS)
    page = re.sub(
        r"(?s)<script.*?</script>|<details.*?</details>", "", named.report(None, X, y).html
    )
    views = [named.to_text(), named.to_dot(), prunus.export_text(named), page]
    views += [" ".join(x) for x in (named.rules().rule, named.explain(X).reason)]
    views += [" ".join(words_of(named.plot(layout=x))) for x in ("across", "down")]
    for view in views:
        assert REAL_NAMES.findall(view) == []
        assert all(label in view for label in ("Income, €", "female", "taken"))
    ticks = named.plot_importance().get_yticklabels()
    assert {tick.get_text() for tick in ticks} == {"Income, €", "Sex", "Hormones"}


def test_predictions_and_exports_keep_the_real_names(coded):
    model, X, _ = coded
    model = model.decide(threshold=0.3)  # which the exports remark on
    named = model.relabel(**LABELS)
    assert named.to_sql("t") == model.to_sql("t")
    assert named.to_python() == model.to_python()
    assert named.to_onnx() == model.to_onnx()
    assert list(named.to_sklearn()[-1].classes_) == ["d_", "r_"]
    assert set(named.rules().prediction) == set(named.explain(X).prediction) == {"d_", "r_"}
    np.testing.assert_array_equal(named.predict(X), model.predict(X))


def test_labels_are_saved_add_up_and_outlast_changes(coded, tmp_path):
    model, X, y = coded
    named = model.relabel(LABELS["columns"]).relabel(None, LABELS["levels"], LABELS["classes"])
    assert named.to_text() == model.relabel(**LABELS).to_text() != model.to_text()
    named.save(tmp_path / "m.json")
    loaded = prunus.load(tmp_path / "m.json")
    assert loaded.to_text() == named.to_text()
    changed = loaded.prune(n_leaves=3), loaded.refresh(X, y), loaded.split(0, X, y, column="sx")
    assert REAL_NAMES.findall(" ".join(x.to_text() for x in changed)) == []
    assert loaded.relabel(reset=True).to_text() == model.to_text()
    assert "sx is female" in loaded.relabel({"sx": ""}).to_text()


@pytest.mark.parametrize("kind", ["percent", "counts", "survival"])
def test_adjustments_and_every_column_of_a_target_take_labels(kind):
    model = fitted(kind)
    names = [*model.feature_names_in_, *model.model_.target.names]
    named = model.relabel({name: f"«{place}»" for place, name in enumerate(names)})
    text = named.to_text()
    assert not re.search(r"\b(size|age|plan|visits|exposure|y)\b", text)
    assert "«0»" in text
    assert named.adjustments_.column.equals(model.adjustments_.column)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"columns": {"inc": "Income"}}, "Did you mean 'inc_k'"),
        ({"levels": {"sx": {"F_": "female"}}}, "Did you mean 'f_'"),
        ({"levels": {"inc_k": {1: "one"}}}, "holds numbers"),
        ({"classes": {1: "defaults"}}, "no class of 'dflt'"),
        ({"columns": {"sx": "hrm"}}, "both read 'hrm'"),
        ({"levels": {"sx": {"f_": "m_"}}}, "both read 'm_'"),
        ({"classes": {"r_": "x", "d_": "x"}}, "both read 'x'"),
        ({"classes": ["repays", "defaults"]}, "must be a dict"),
        ({"columns": {"sx": 3}}, "must be text"),
    ],
)
def test_a_wrong_label_is_refused(coded, given, message):
    with pytest.raises(InputError, match=message):
        coded[0].relabel(**given)


ROWS = [
    ("Column", "Level", "Label"),
    *((name, "", label) for name, label in LABELS["columns"].items()),
    *((name, *pair) for name, levels in LABELS["levels"].items() for pair in levels.items()),
    *(("dflt", *pair) for pair in LABELS["classes"].items()),
]


@pytest.mark.parametrize("name", ["l.json", "l.csv", "semicolons.csv", "l.xlsx"])
def test_a_file_of_labels(coded, run, tmp_path, name):
    model, X, y = coded
    table = pd.DataFrame(ROWS[1:], columns=ROWS[0])
    if name == "l.json":
        (tmp_path / name).write_text(json.dumps(LABELS, ensure_ascii=False), "utf-8-sig")
    elif name == "l.xlsx":
        table.to_excel(name, index=False)
    else:
        table.to_csv(name, index=False, sep="," if name == "l.csv" else ";")
    expected = model.relabel(**LABELS).to_text()
    assert model.relabel(file=name).to_text() == expected
    model.save("m.json")
    assert expected in run("show", "m.json", "--labels", name).output
    assert expected in run("export", "m.json", "--format", "text", "--labels", name).output
    run("relabel", "m.json", "--labels", name, "-o", "m.json")
    assert expected in run("show", "m.json").output
    X.assign(dflt=y).to_csv("rows.csv", index=False)
    run(
        "fit",
        "rows.csv",
        "--target",
        "dflt",
        "--search",
        "fair",
        "--quick",
        "--labels",
        name,
        "-o",
        "f.json",
    )
    assert prunus.load("f.json").to_text() == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("l.json", '{"sx": "Sex"}', "must have only the keys"),
        ("l.json", '{"columns": {"sx": "Sex",}}', "is not JSON"),
        ("l.csv", "name,text\nsx,Sex\n", "needs the headings"),
        ("l.csv", "column,label\nsx,Sex\nsx,Gender\n", "two labels"),
    ],
)
def test_a_bad_file_of_labels_names_its_fault(coded, tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        coded[0].relabel(file=tmp_path / name)


@pytest.mark.parametrize("step", [1, -1])
def test_every_line_of_a_file_of_labels_counts_whatever_it_says(tmp_path, step):
    levels = ["NA", "None", "007", "a ", "Total"]
    X = pd.DataFrame({"Total": np.arange(200.0) % 7, "kind": pd.Categorical(levels * 40)})
    model = prunus.DecisionTreeRegressor().fit(X, X.Total + X.kind.cat.codes)
    lines = [*(f"kind,{x},«{x.strip()}»" for x in levels), "kind,,Note", "Total,,Sum"]
    (tmp_path / "l.csv").write_text("\n".join(["column,level,label", *lines[::step]]), "utf-8")
    expected = {"kind": {x: f"«{x.strip()}»" for x in levels}}
    expected = model.relabel({"Total": "Sum", "kind": "Note"}, expected)
    assert model.relabel(file=tmp_path / "l.csv").to_text() == expected.to_text()


def test_labels_start_from_a_files_own(tmp_path):
    table = pd.DataFrame(
        {"q1": np.arange(40.0), "q2": np.arange(40.0) % 2, "q3": np.arange(40.0) % 5}
    )
    table["v9"] = 1.0 * ((table.q1 > 19) & (table.q2 > 0))
    titles = {"q1": "Age", "q2": "Agrees", "q3": "Agrees", "v9": "Voted"}
    pyreadstat.write_sav(table, tmp_path / "t.sav", column_labels=titles)
    table = prunus.read_table(tmp_path / "t.sav")
    model = DecisionTreeClassifier().fit(table.drop(columns="v9"), table.v9)
    assert all(x in model.to_text() for x in ("Age over", "Agrees (q2) is 1", "chance of Voted"))
    assert "Age" not in model.to_sql("t")
    assert "chance of v9" in model.relabel(reset=True).to_text()


@pytest.mark.parametrize(
    ("y", "name", "event"),
    [
        ([0, 1], "Survived", "Survived"),
        ([False, True], "Survived", "Survived"),
        ([1, 2], "Class", "2"),
    ]
    + [([0, 1], name, "1") for name in (None, "target")],
)
def test_a_target_of_0_and_1_goes_by_its_name(y, name, event):
    model = DecisionTreeClassifier().fit(
        pd.DataFrame({"x": [2, 3, 4]}), pd.Series([y[0], *y], name=name)
    )
    assert f"→ {event} (100% chance of {event})" in model.to_text()
    assert f"Chance of {event}" in words_of(model.plot())


def test_only_a_column_of_0_and_1_reads_is_0():
    def fit(values):
        return DecisionTreeRegressor().fit(pd.DataFrame({"x": values}), np.array(values) > 0)

    flag, others = fit([0] * 150 + [1]), pd.DataFrame({"x": [0, 1, 2, -1]})
    assert flag.rules().rule.tolist() == ["x is 0", "x is 1"]
    assert fit([0] * 150 + [1, 2]).rules().rule.tolist() == ["x up to 0.5", "x over 0.5"]
    because = flag.explain(others).reason.str.split("because ").str[1]
    assert because.tolist() == ["x is 0.", "x is 1.", "x over 0.5.", "x up to 0.5."]
    assert flag.refresh(others, others.x).rules().rule[1].startswith("x over 0.5")


@pytest.mark.parametrize(
    ("listed", "words"), [("a", "not a"), ("ab", "neither a nor b"), ("abc", "none of a, b or c")]
)
def test_a_denial_has_one_reading(listed, words):
    X = pd.DataFrame({"x": list("abcdefgh") * 10})
    model = DecisionTreeClassifier().fit(X, X.x.isin(list(listed)).to_numpy())
    assert f"x is {words}" in model.rules().rule.tolist()


def follow(text, column):
    """Return the leaf of a stump that a reader of its text gives a blank in this column."""
    branches = re.findall(rf"─ \[(\d+)\] ({column} .*?) → .*, (\d+) rows", text)
    if named := [x for x in branches if x[1].endswith("*") or "blank" in x[1]]:
        return int(named[0][0])
    assert "follows the one with more rows" in text
    return int(max(branches[::-1], key=lambda branch: int(branch[2]))[0])


@pytest.mark.parametrize("n_left", [30, 50, 70])
@pytest.mark.parametrize("missing", ["learn", "impute"])
@pytest.mark.parametrize("has_blanks", [False, True])
@pytest.mark.parametrize("is_text", [False, True])
def test_the_footnote_says_where_a_blank_goes(n_left, missing, has_blanks, is_text):
    y = np.arange(100) >= n_left
    X = pd.DataFrame({"x": np.where(y, "p", "q") if is_text else np.arange(100.0)})
    X.loc[: 4 if has_blanks else -1, "x"] = None
    model = DecisionTreeClassifier(max_depth=1, missing=missing).fit(X, y)
    text = model.to_text()
    assert follow(text, "x") == model.apply(X[:1].mask(np.ones((1, 1), bool)))[0]
    if missing == "learn":
        assert "*" not in text
        assert (", or blank" in text) == has_blanks


def test_rare_levels_keep_their_star():
    X = pd.DataFrame({"x": ["a"] * 80 + ["b"] * 60 + ["c", "d"]})
    text = PrunedTreeClassifier(search="fair").fit(X, (X.x == "b").to_numpy()).to_text()
    assert "x is not b*" in text or "rare or new one*" in text
    assert "* Also takes" in text


def test_the_footnote_names_weight_where_rows_would_mislead():
    X, y = pd.DataFrame({"x": np.arange(10.0)}), np.arange(10) > 2
    model = DecisionTreeClassifier().fit(X, y, np.where(y, 1, 9))
    assert "follows the one with more weight" in model.to_text()
    assert not model.predict(pd.DataFrame({"x": [np.nan]}))[0]


def test_no_branch_claims_blanks_that_are_estimated():
    rng = np.random.default_rng(0)
    age = rng.normal(50, 10, 2000)
    X = pd.DataFrame({"age": age.round(), "twin": (age + rng.normal(0, 3, 2000)).round()})
    y = (X.age > 50) * 5 + X.age / 3 + rng.normal(size=2000)
    X.loc[:199, "age"] = np.nan
    text = prunus.PrunedTreeRegressor(missing="em").fit(X, y).to_text()
    assert "or blank" not in text
    assert "no branch mentions" not in text
    assert not re.search(r"\.\d{8}", text)


def test_one_labelled_class_of_0_and_1_names_the_other():
    model = prunus.DecisionTreeClassifier().fit([[0], [1]], [0, 1])
    assert "→ not defaults" in model.relabel(classes={1: "defaults"}).to_text()
    assert "→ not repays" in model.relabel(classes={0: "repays"}).to_text()

"""The workbook as LibreOffice recalculates it, and the PMML as JPMML's evaluator runs it."""

import datetime
import json
import shutil
import subprocess
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from planted import KINDS, fitted, planted
from tables import adjusted_scenario, scenario

import prunus
from prunus import example
from prunus.common.messages import InputError
from prunus.predicting.predict import with_extras
from prunus.predicting.tables import route

HOSTILE = [
    "=1+1",
    "a*",
    "ab",
    "~?",
    "<r>&</r>",
    'say "hi"\\',
    "007",
    "7",
    "TRUE",
    "Ab1",
    "ab1",
    "é",
]
# Java starts once, in a process of its own, and answers a line with a line.
EVALUATOR = """
import json, sys
from jpmml_evaluator import make_evaluator
for line in sys.stdin:
    try:
        pmml, rows = json.loads(line)
        evaluator = make_evaluator(pmml.encode()).verify()
        names = [field.getName() for field in evaluator.getOutputFields()]
        said = [{x: y[x] for x in names} for y in map(evaluator.evaluate, rows)]
    except Exception as error:
        said = str(error)
    print(json.dumps(said), flush=True)
"""


def loans(**options):
    table = example.loans(3000).drop(columns="loan_id")
    table["opened"] = pd.Timestamp("2023-01-01") + pd.to_timedelta(np.arange(3000) % 400, "D")
    y = table.pop("defaulted").mask(table.opened > "2023-12-24", "yes")
    table = table.mask(np.random.default_rng(0).random(table.shape) < 0.05)
    model = prunus.PrunedTreeClassifier(**options).fit(table, y)
    kinds = {model.model_.schema.columns[x].kind for x in model.model_.used_columns}
    assert kinds == {"number", "category", "date"}
    return model, table[200:400]


def texts():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"=cmd|' /C calc'!A0": rng.choice(HOSTILE, 1200), "leaf": rng.random(1200)})
    y = np.array(["=2+2", "@x", "<b>"])[pd.factorize(X.iloc[:, 0])[0] % 3]
    model = prunus.DecisionTreeClassifier(max_leaf_nodes=9).fit(X, np.where(X.leaf > 0.9, "@x", y))
    new = [*HOSTILE, "AB", " ab ", "AB1", "É", "*", "", " ", None]
    return model, pd.DataFrame(dict(zip(X, (new, 0.5), strict=True)))


def spaces():
    X = pd.DataFrame({"city": ["New  York", "Boston", "San Jose", "a  b"] * 50})
    model = prunus.PrunedTreeRegressor().fit(X, [1, 2, 3, 4] * 50)
    return model, pd.DataFrame({"city": [*X.city[:4], " new  york ", "York"]})


def times():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "at": pd.to_datetime(rng.integers(0, 86_400, 200), unit="s").time,
            "month": pd.period_range("2010-01", periods=200, freq="M"),
            "took": pd.to_timedelta(rng.integers(0, 3 * 10**6, 200), "s"),
            "code": pd.Categorical(rng.choice([1.5, 2, 30], 200)),
        }
    )
    return prunus.DecisionTreeRegressor(max_leaf_nodes=90).fit(X, rng.normal(size=200)), X


def deep():
    X = pd.DataFrame({"x": np.arange(150.0), "shop": np.arange(150).astype(str)})
    return prunus.DecisionTreeClassifier().fit(X[["x"]], np.arange(150) % 2), X[["x"]]


def many_levels():
    X = pd.DataFrame({"shop": [f"shop {x % 600}" for x in range(3000)]})
    return prunus.DecisionTreeRegressor().fit(X, np.arange(3000) % 2), X[:50]


def of_kind(kind):
    return fitted(kind), planted(kind, 60, 1).X


def decided(make, **decision):
    model, X = make()
    return model.decide(**decision), X


def plain(kind):
    X, y, roles, _ = planted(kind, 1000)
    return type(fitted(kind))(search="fair").fit(X, y, **roles), X[:60]


def outputs():
    X = planted("units", 200).X
    return prunus.DecisionTreeRegressor(max_depth=3).fit(X, X[["age", "visits"]]), X[:40]


CASES = {
    "loans": loans,
    "profits": lambda: decided(loans, profits={("no", "no"): 1, ("yes", "no"): -9}),
    "adjusted budget": lambda: decided(lambda: loans(adjustments="auto"), top=0.4),
    "one leaf": lambda: (loans()[0].prune(1), loans()[1]),
    **{make.__name__: make for make in (texts, spaces, times, deep, many_levels, outputs)},
    **{kind: lambda kind=kind: of_kind(kind) for kind in KINDS},
    **{f"plain {kind}": lambda kind=kind: plain(kind) for kind in ("percent", "survival")},
}


@cache
def case(name):
    model, X = CASES[name]()
    extras = {"times": [3, 10.5]} if "survival" in name else {}
    return model, X, {"interval": 0.8} if "percent" in name or name == "units" else extras


def assert_as_predicted(got, model, X, extras):
    asked = with_extras(model.model_, extras.get("interval"), extras.get("times", ()))
    wanted = route(asked, X).prediction.table()
    np.testing.assert_array_equal(wanted.leaf, model.apply(X))
    for place, (name, values) in enumerate(wanted.items()):
        if values.dtype.kind == "f":
            np.testing.assert_allclose(got.iloc[:, place].astype(float), values, 1e-10, 1e-12)
        else:
            assert got.iloc[:, place].tolist() == values.tolist(), name


@pytest.fixture(scope="module")
def recalculate(need):
    program = need(shutil.which("soffice"), "LibreOffice")

    def convert(folder):
        profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
        command = [program, profile, "--headless", "--convert-to", "xlsx", "--outdir", "done"]
        subprocess.run([*command, *folder.glob("*.xlsx")], cwd=folder, check=True)
        return folder / "done"

    return convert


@pytest.fixture(scope="module")
def workbooks(recalculate, tmp_path_factory):
    folder = tmp_path_factory.mktemp("workbooks")
    for name in CASES:
        model, X, extras = case(name)
        model.to_excel(folder / f"{name}.xlsx", X, **extras)
    case("loans")[0].to_excel(folder / "typed.xlsx")
    book = openpyxl.load_workbook(folder / "typed.xlsx")
    sheet, row = book["Cases"], case("loans")[1].dropna().iloc[0]
    for heading in (cell for cell in sheet[3][1:] if cell.value in row):
        if heading.column <= 1 + len(case("loans")[0].model_.used_columns):
            value = row[heading.value]
            sheet.cell(4, heading.column, value)
            sheet.cell(5, heading.column, "soon" if heading.value == "opened" else value)
            sheet.cell(6, heading.column, "unheard of" if isinstance(value, str) else value)
            sheet.cell(7, heading.column, 2023 if heading.value == "opened" else value)
    book.save(folder / "typed.xlsx")
    return recalculate(folder)


def answers_in(path, model):
    rows = list(openpyxl.load_workbook(path, data_only=True)["Cases"].values)
    first = 1 + len(model.model_.used_columns)
    return pd.DataFrame([row[first:] for row in rows[3:]], columns=rows[2][first:], dtype=object)


@pytest.mark.parametrize("name", CASES)
def test_the_workbook_equals_predict(workbooks, name):
    model, X, extras = case(name)
    answers = answers_in(workbooks / f"{name}.xlsx", model)
    assert_as_predicted(answers[: len(X)], model, X, extras)
    assert not answers.iloc[len(X) :, 0].any()


def test_a_typed_case_gets_its_answer_or_a_remark(workbooks):
    model, X, _ = case("loans")
    answers = answers_in(workbooks / "typed.xlsx", model)
    assert_as_predicted(answers[:1], model, X.dropna()[:1], {})
    assert not answers.remark[0]
    for row in (1, 3):
        assert (answers.prediction[row] or "", answers.remark[row]) == ("", "opened cannot be read")
    assert answers.remark[2].endswith("is not a level that it knows")


@pytest.mark.parametrize("name", ["texts", "deep", "many_levels", "odds"])
def test_formulas_hold_no_text_of_the_users_and_fit_excel(name, tmp_path):
    model, X, _ = case(name)
    model.to_excel(tmp_path / "a.xlsx", X[:21])
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert book.sheetnames == ["Groups", "Picture", "Cases", "Lookups"]
    assert len(book["Picture"]._images) == 1
    cells = [cell for sheet in book for row in sheet for cell in row if cell.value is not None]
    for cell in (x for x in cells if x.data_type == "f"):
        assert cell.parent.title == "Cases"
        assert cell.column > 1 + len(model.model_.used_columns)
        assert not any(text in cell.value for text in ("cmd", "2+2", "shop", "north"))
        depth = np.cumsum([(x == "(") - (x == ")") for x in cell.value]).max()
        assert (len(cell.value) < 8192, depth < 64) == (True, True)
    written = {cell.value for cell in cells if cell.data_type == "s"}
    assert set(model.rules().rule) <= written
    assert name != "texts" or set(HOSTILE) <= written


@pytest.fixture(scope="module")
def jpmml(need):
    need(shutil.which("java") and find_spec("jpmml_evaluator"), "Java with JPMML's evaluator")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", EVALUATOR], **pipes) as process:

        def evaluate(model, X, **extras):
            columns = [model.model_.schema.columns[x] for x in model.model_.used_columns]
            rows = [{x.name: sent(x, row[x.name]) for x in columns} for row in X.to_dict("records")]
            print(json.dumps([model.to_pmml(**extras), rows]), file=process.stdin, flush=True)
            said = json.loads(process.stdout.readline())
            assert isinstance(said, list), said
            table = pd.DataFrame(said, dtype=object)
            leaf = next(name for name in table if name.startswith("leaf"))
            return table[[*table.columns.drop(leaf), leaf]]

        yield evaluate


def sent(column, value):
    """Return a cell as a decision engine would be sent it."""
    if pd.isna(value):
        return None
    if column.kind == "duration":
        return value.total_seconds()
    if column.kind in ("date", "month"):
        return value.strftime("%Y-%m-%d")
    if column.kind == "datetime":
        return (value.tz_convert(None) if value.tz else value).isoformat()
    return value.isoformat() if isinstance(value, datetime.time) else value


@pytest.mark.parametrize("name", CASES)
def test_the_pmml_equals_predict(jpmml, name):
    model, X, extras = case(name)
    assert_as_predicted(jpmml(model, X, **extras), model, X, extras)


@pytest.mark.parametrize("make", [scenario, adjusted_scenario])
@pytest.mark.parametrize("seed", range(3))
def test_the_pmml_at_its_thresholds(jpmml, make, seed):
    model, X = make(seed)
    assert_as_predicted(jpmml(model, X), model, X, {})


def test_the_command_line_writes_both(run):
    model, X, _ = case("loans")
    model.save("tree.json")
    X[:3].to_csv("cases.csv", index=False)
    run("export", "tree.json", "-o", "tree.pmml")
    assert Path("tree.pmml").read_text("utf-8") == model.to_pmml()
    run("export", "tree.json", "--cases", "cases.csv", "-o", "tree.xlsx")
    assert [x.value for x in openpyxl.load_workbook("tree.xlsx")["Cases"]["A"][3:7]] == [
        1,
        2,
        3,
        None,
    ]
    assert "tree.xlsx" in run("export", "tree.json", "--format", "excel", fails=True).stderr


def test_what_cannot_be_handed_over_is_refused(tmp_path):
    model, X, _ = case("loans")
    with pytest.raises(InputError, match=r"\.xlsx"):
        model.to_excel(tmp_path / "a.xls")
    with pytest.raises(InputError, match="10,001 is above"):
        model.to_excel(tmp_path / "a.xlsx", X.sample(10_001, replace=True))
    with pytest.raises(InputError, match="control character"):
        prunus.DecisionTreeClassifier().fit(pd.DataFrame({"\x01": [0, 1]}), [0, 1]).to_pmml()
    assert not list(tmp_path.iterdir())

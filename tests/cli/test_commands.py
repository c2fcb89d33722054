"""The command line, as a user meets it."""

import csv
import os
import shlex
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from processes import posix_only

from prunus import DecisionTreeRegressor, example, load, read_table
from prunus.common.messages import InputError
from prunus.data.files import delimited
from prunus.diagnostics import checkup
from prunus.kernels import forest

FIT = ("fit", "loans.csv", "--target", "defaulted", "--quick", "--search", "fair")


@pytest.fixture
def table(run):
    table = example.loans(600)
    table.to_csv("loans.csv", index=False)
    return table


@pytest.fixture
def model(run, table):
    run(*FIT, "-o", "tree.json")
    return load("tree.json")


def rows_of(path, delimiter=","):
    with open(path, newline="", encoding="utf-8") as stream:
        return list(csv.reader(stream, delimiter=delimiter))


def test_fit_says_what_it_decided_and_how_good_the_tree_is(run):
    run("example", "-o", "loans.csv")
    said = run("fit", "loans.csv", "--target", "Defaulted", "-o", "tree.json").output
    for expected in (
        *(
            "classification (no, yes)",
            "3,000 rows and 7 columns",
            "Dates: opened",
            "Left out 'loan_id'",
        ),
        *(
            "<- chosen",
            "always answering no scores 73.1%",
            "nested 5-fold",
            load("tree.json").to_text(),
        ),
    ):
        assert expected in said
    assert run("show", "tree.json").stdout in said


def test_predict_equals_the_library(run, table, model):
    run("predict", "tree.json", "loans.csv", "--reasons", "-o", "scored.csv")
    run("predict", "tree.json", "-", "-o", "scored.parquet", stdin=Path("loans.csv").read_bytes())
    scored = pd.read_csv("scored.csv")
    assert list(scored) == [
        *table,
        "prediction",
        "probability_no",
        "probability_yes",
        "leaf",
        "reason",
    ]
    assert np.allclose(scored[["probability_no", "probability_yes"]], model.predict_proba(table))
    assert scored.reason.tolist() == model.explain(table).reason.tolist()
    assert pd.read_parquet("scored.parquet").leaf.tolist() == model.apply(table).tolist()
    assert scored.reason[1] in run("explain", "tree.json", "loans.csv", "--row", 2).stdout


def test_predict_keeps_cells_as_typed_but_for_formulas(run, table, model, monkeypatch):
    monkeypatch.setattr(delimited, "CHUNK", 2000)
    safe = [
        "007",
        "-5",
        "-",
        "-1,5",
        " padded ",
        "1.50",
        'a"b',
        "two\r\nlines",
        "größe",
        "NA",
        "+3",
    ]
    formulas = ["=1+1", "@SUM(A1)", "+cmd", "-2+3", " =A1", "\t1"]
    typed = table.assign(leaf=np.resize(safe + formulas, 600), home="castle").astype(str)
    typed.to_csv("new.csv", sep=";", index=False)
    said = run("predict", "tree.json", "new.csv", "-o", "scored.csv").output
    before, after = rows_of("new.csv", ";"), rows_of("scored.csv", ";")
    assert [row[:10] for row in after] == [
        ["'" * (c in formulas) + c for c in row] for row in before
    ]
    assert after[0][-1] == "leaf_2"
    assert f"apostrophe before {typed.leaf.isin(formulas).sum()} cells" in said
    assert "600 rows had a category or a blank never seen" in said


def test_decisions_about_a_file_are_reused_in_scoring(run):
    days = pd.date_range("2023-01-01", periods=120)
    pd.DataFrame({"day": days.strftime("%d/%m/%Y"), "y": days.month > 2}).to_csv(
        "a.csv", index=False
    )
    run("fit", "a.csv", "--target", "y", "--quick", "-o", "tree.json")
    scored = run("predict", "tree.json", "-", stdin="day\n01/04/2023\n04/01/2023\n").stdout
    assert [line.split(",")[1] for line in scored.splitlines()] == ["prediction", "True", "False"]


@pytest.mark.parametrize(
    ("values", "flags", "task"),
    [
        (["a", "b", "c"], [], "classification"),
        ([0.5, 1.5], [], "classification"),
        (range(10), [], "classification"),
        (range(11), [], "regression"),
        ([0.5, 1.5, 2.5], [], "regression"),
        (range(3), ["--task", "regression"], "regression"),
        (range(12), ["--task", "classification"], "classification"),
    ],
)
def test_the_task_follows_the_target(run, values, flags, task):
    pd.DataFrame({"x": range(60), "y": np.resize(list(values), 60)}).to_csv("t.csv", index=False)
    assert f"Predicting y: {task}" in run("fit", "t.csv", "--target", "y", "--quick", *flags).stdout


def test_blank_targets_are_left_out_and_counted(run, table):
    table.assign(defaulted=table.defaulted.mask(table.index < 7)).to_csv("loans.csv", index=False)
    assert "Left out 7 rows in which 'defaulted' is blank" in run(*FIT).output


def test_no_notice_quotes_an_identifier(run, table):
    names = ["Ann Lee", "ANN LEE", *(f"Person {n}" for n in range(598))]
    table.assign(name=names).to_csv("loans.csv", index=False)
    assert (
        "lee"
        not in run(*FIT, "-o", "tree.json").output.lower() + Path("tree.json").read_text().lower()
    )


def test_an_unnamed_index_is_an_identifier(run, table):
    table.sort_values("defaulted", ignore_index=True).to_csv("loans.csv")
    assert "Left out 'Unnamed: 0', 'loan_id'" in run(*FIT).output


@pytest.mark.parametrize(
    ("flags", "parameters", "fit_with"),
    [
        (
            "--method limits --size-rule 1se --cv 3",
            {"method": "limits", "size_rule": "1se", "cv": 3},
            {},
        ),
        ("--cost yes no 5 --scoring cost", {"costs": {("yes", "no"): 5}, "scoring": "cost"}, {}),
        ("--class-weight yes=3 --missing em", {"class_weight": {"yes": 3}, "missing": "em"}, {}),
        ("--monotone age down --min-samples-leaf 0.05", {"monotonic_cst": {"age": -1}}, {}),
        ("--categorical late_payments,home", {"categorical": ["late_payments", "home"]}, {}),
        ("--weight age --group-by amount", {}, {"sample_weight": "age", "groups": "amount"}),
        ("--order-by opened", {}, {"order": "opened"}),
    ],
)
def test_flags_give_the_librarys_fit(run, table, flags, parameters, fit_with):
    run(*FIT, *flags.split(), "-o", "tree.json")
    model, table = load("tree.json"), read_table("loans.csv")
    assert parameters.items() <= model.get_params().items()
    expected, columns = model.to_text(), {key: table[name] for key, name in fit_with.items()}
    assert (
        model.fit(table[model.feature_names_in_], table.defaulted, **columns).to_text() == expected
    )


def test_columns_can_be_overruled(run, table):
    said = run(*FIT, "--numeric", "loan_id", "--ignore", "age", "--ignore", "opened").output
    assert "Numbers: loan_id, amount, income, late_payments\n" in said
    assert "Dates" not in said


def test_plain_cart_and_a_validation_file(run, table):
    run(*FIT[:5], "--method", "none", "--cp", 0.02, "-o", "tree.json")
    assert type(load("tree.json")).__name__ == "DecisionTreeClassifier"
    (held := example.loans(200, seed=1)).to_csv("held.csv", index=False)
    run(*FIT, "--method", "holdout", "--validation", "held.csv", "-o", "tree.json")
    model = load("tree.json")
    assert model.rules().rows.sum() == 600
    assert model.pruning_table_.query("chosen").cv_score.item() == pytest.approx(
        model.score(held, held.defaulted)
    )


def test_prune_by_leaves_penalty_and_node(run, model):
    for flags, size in (
        ("--leaves 2", {"n_leaves": 2}),
        ("--cp 0.1", {"cp": 0.1}),
        ("--node 1", {"nodes": [1]}),
    ):
        run("prune", "tree.json", *flags.split(), "-o", "pruned.json")
        assert load("pruned.json").to_text() == model.prune(**size).to_text()
    run("prune", "tree.json", "--leaves", 1, "-o", "tree.json")
    assert (
        load("tree.json").pruning_table_.n_leaves.tolist() == model.pruning_table_.n_leaves.tolist()
    )


def test_export_and_verify(run, model):
    for flags in ("-o t.sql", "--dialect sqlite", "--format python"):
        assert (
            "on 600 of 600 rows"
            in run("export", "tree.json", *flags.split(), "--verify", "loans.csv").output
        )
    assert Path("t.sql").read_text() == model.to_sql("data")
    for name, start in (
        ("t.svg", "<svg"),
        ("t.dot", "digraph"),
        ("t.csv", "leaf,rule"),
        ("t.html", "<!doctype"),
    ):
        run("export", "tree.json", "-o", name)
        assert Path(name).read_text().startswith(start)


def test_verify_notices_a_wrong_export(run, model, monkeypatch):
    wrong = model.to_sql("data").replace("<=", ">")
    monkeypatch.setattr("prunus.views.exports.verify.to_sql", lambda *_, **__: wrong)
    said = run("export", "tree.json", "--verify", "loans.csv", "-o", "t.sql", fails=True).output
    assert "Nothing was written" in said


def test_evaluate_flags_leaves_that_break_their_promise(run, table, model):
    said = run("evaluate", "tree.json", "loans.csv").stdout
    assert f"right for {model.score(table, table.defaulted):.1%}" in said
    assert "than expected" not in said
    table.assign(defaulted=["maybe"] + ["yes"] * 599).to_csv("drifted.csv", index=False)
    said = run("evaluate", "tree.json", "drifted.csv").output
    assert "<- higher than expected" in said
    assert "Counted as wrong: 1 row" in said


def test_a_model_fitted_on_an_array_scores_files_by_position(run):
    DecisionTreeRegressor().fit([[0, 1], [0, 2]], [10, 20]).save("tree.json")
    assert run("predict", "tree.json", "-", stdin="a,b\n0,2\n").stdout.split()[1] == "0,2,20,2"
    assert "100.0%" in run("evaluate", "tree.json", "-", stdin="y,a,b\n20,0,2\n10,0,1\n").stdout


def test_the_report_and_the_diagnosis(run, table):
    said = run(*FIT[:4], "--search", "fair", "--diagnose", "--report", "r.html").stdout
    assert "random forest" in said
    assert "Can we trust it?" in Path("r.html").read_text()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit loans.csv --target defalted", "Did you mean 'defaulted'?"),
        ("fit loans.csv --target defaulted --ignore incom", "Did you mean 'income'?"),
        ("fit nothing.csv --target y", "nothing.csv: No such file"),
        ("fit loans.csv --target home --task regression", "on line 2"),
        ("fit loans.csv --target opened", "holds dates"),
        ("fit loans.csv --target home --weight income", "'income' is blank on line"),
        ("fit loans.csv --target home --order-by region", "needs numbers or dates"),
        ("fit loans.csv --target age --cost 1 2 3", "need classes"),
        ("fit loans.csv --target home --max-depth deep", "--max-depth must be"),
        ("fit loans.csv --target home --method none --cv 3", "takes no --cv"),
        ("fit loans.csv --target home -o no/tree.json", "no folder no"),
        ("fit loans.csv --target home -o ./loans.csv", "is an input"),
        ("fit loans.csv --target home --report link.csv", "is an input"),
        ("predict tree.json loans.csv -o link.csv", "is an input"),
        ("predict tree.json loans.csv -o tree.json", "is an input"),
        ("predict tree.json loans.csv -o out.xlsx", "not workbooks"),
        ("predict loans.csv loans.csv -o out.csv", "not a prunus model"),
        ("predict tree.json late.csv -o out.csv", "'many' on line 601"),
        ("export tree.json --verify loans.csv -o loans.csv", "is an input"),
        ("export tree.json --dialect mysql --verify loans.csv", "not mysql"),
        ("prune tree.json --leaves 2 --cp 0.1", "Give one of"),
        ("example -o loans.csv", "exists already"),
    ],
)
def test_bad_input_gets_a_short_message_and_changes_no_file(
    run, table, model, command, message, monkeypatch
):
    monkeypatch.setattr(delimited, "CHUNK", 2000)
    make_link = os.link if sys.platform == "win32" else os.symlink  # which needs rights there
    make_link("loans.csv", "link.csv")
    table.assign(late_payments=[0] * 599 + ["many"]).to_csv("late.csv", index=False)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in run(*shlex.split(command), fails=True).stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_the_tree_is_printed_before_the_honest_score_starts(run, table, monkeypatch):
    def stop(*_):
        raise InputError("Stopped while scoring.")

    monkeypatch.setattr(checkup, "with_honest_score", stop)
    said = run(*FIT[:4], "-o", "tree.json", fails=True).output
    assert load("tree.json").to_text().splitlines()[1] in said[: said.index("Stopped while")]


@posix_only
@pytest.mark.slow
def test_a_closed_pipe_costs_neither_the_score_nor_the_report(table):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "prunus", *FIT[:4], "-o", "tree.json", "--report", "r.html"]
    said = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True, check=False)
    os.close(writer)
    assert "Traceback" not in said.stderr
    assert load("tree.json").model_.estimate.method.startswith("nested")
    assert "</html>" in Path("r.html").read_text()


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_report_keeps_to_its_threads(run, table, jobs, monkeypatch):
    before, extra, add_trees = threading.active_count(), set(), forest.add_trees

    def counted(*arguments):
        extra.add(threading.active_count() - before)
        add_trees(*arguments)

    monkeypatch.setattr(forest, "add_trees", counted)
    run(*FIT[:4], "--report", "r.html", "--jobs", jobs)
    assert max(extra) == (jobs if jobs > 1 else 0)

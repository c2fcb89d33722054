"""One table gives one model and one answer, in any form and through either face."""

import json
from datetime import date, time
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from tables import SPELLINGS, workbook

from prunus import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    PrunedTreeClassifier,
    PrunedTreeRegressor,
    PrunusWarning,
    export_text,
    load,
    read_table,
)

TEXTBOOK = ("--method", "none", "--quick", "-o", "tree.json")


def mixed_table(rng, n_rows):
    """Columns of every kind, some under their own type and some as text, with blanks."""
    n = rng.integers(0, 300, (9, n_rows))
    table = pd.DataFrame(
        {
            "amount": np.round(n[0] * 7.301, 3),
            "age": (n[1] // 4).astype(str),
            "home": np.array(["rent"] * 5 + ["Rent", "own", "own ", "007", "größe"])[n[2] % 10],
            "owner": n[3] < 100,
            "opened": [date(2020, 1, 1) + pd.Timedelta(days=x) for x in n[4]],
            "due": [f"{1 + x % 28:02}/{1 + x // 28:02}/2021" for x in n[5]],
            "at": [time(*divmod(4 * x, 60)) for x in n[6]],
            "month": [SPELLINGS["%b-%Y"][1](x) for x in n[7]],
            "took": pd.to_timedelta(n[8] * 13, "min"),
        }
    )
    signal = (n[:, :] < 100)[rng.permutation([0, 1, 3, 4, 5, 6, 7, 8])[:3]].sum(axis=0)
    signal = (signal + (n[2] % 10 < 6) + rng.normal(0, 0.2, n_rows)).round(2)
    return table.mask((rng.random(table.shape) < 0.05) & (rng.random(9) < 0.5)), signal


def save_in_every_form(table, stem):
    table.to_csv(f"{stem}.csv", index=False)
    table.to_csv(f"{stem}.de.csv", index=False, sep=";", decimal=",")
    table.to_parquet(f"{stem}.parquet")
    rows = [
        [getattr(x, "to_pytimedelta", lambda x=x: x)() for x in row] for row in table.to_numpy()
    ]
    Path(f"{stem}.xlsx").write_bytes(workbook(data=[table.columns, *rows]))
    return [f"{stem}.{suffix}" for suffix in ("csv", "de.csv", "parquet", "xlsx")]


@pytest.mark.parametrize("seed", range(4))
def test_every_form_and_both_faces_give_one_model(run, seed):
    rng = np.random.default_rng(seed)
    (X, signal), (new, _) = mixed_table(rng, 300), mixed_table(rng, 100)
    y = pd.Series([signal, signal > 1.5, np.where(signal > 1.5, "yes", "no")][seed % 3], name="y")
    kind = PrunedTreeClassifier if seed % 3 else PrunedTreeRegressor
    search = "fair" if seed else "auto"
    expected = kind(search=search).fit(X, y)
    leaves, sql = expected.apply(new).tolist(), expected.to_sql("t")
    assert expected.get_n_leaves() > 3
    new_files = save_in_every_form(new, "new")
    for turn, name in enumerate(save_in_every_form(X.assign(y=y), "table")):
        run("fit", name, "--target", "y", "--quick", "--search", search, "-o", "tree.json")
        table = read_table(name)
        for model in (load("tree.json"), kind(search=search).fit(table.drop(columns="y"), table.y)):
            assert (model.to_text(), model.to_sql("t")) == (expected.to_text(), sql)
            assert model.apply(new).tolist() == leaves
        for new_name in np.roll(new_files, turn)[:2].tolist():
            run("predict", "tree.json", new_name, "-o", "scored.parquet")
            assert pd.read_parquet("scored.parquet").leaf.tolist() == leaves
            assert model.apply(read_table(new_name, like=model)).tolist() == leaves


@pytest.mark.parametrize(
    "new", ["x\n2.500\n", "x\tn\n2.500\t1\n", "x;n\n2.500;1\n", "x,n\n2.500,1\n"]
)
def test_the_decimal_mark_of_training_holds_in_python(read, new, tmp_path):
    X = read("x;y\n" + "1.234,50;a\n9.000,25;b\n" * 5)
    y = X.pop("y")
    DecisionTreeClassifier().fit(X[X.x > 0].copy(), y).save(tmp_path / "tree.json")
    model = load(tmp_path / "tree.json")
    assert read(new, like=model).x.tolist() == [2500]
    assert model.predict(pd.DataFrame({"x": ["8.500"]})).tolist() == ["b"]


def test_a_frame_is_asked_about_in_pythons_words_and_a_file_in_the_commands(run):
    X = pd.DataFrame({"day": ["03/04/2023", "05/06/2023"] * 3, "y": [0, 1] * 3})
    with pytest.raises(ValueError, match=r"row 0 .* read_table, with date_order='dmy'"):
        DecisionTreeClassifier().fit(X[["day"]], X.y)
    assert read_table(X, date_order="dmy").day[1] == pd.Timestamp("2023-06-05")
    X.rename(columns={"day": "max_depth"}).to_csv("t.csv", index=False)
    said = run("fit", "t.csv", "--target", "y", fails=True).stderr
    assert "Column 'max_depth'" in said
    assert "Give --date-order dmy or --date-order mdy." in said


def test_order_given_as_text_is_dates_or_refused():
    days = pd.Series(pd.date_range("2023-01-01", periods=200))
    X = pd.DataFrame({"x": np.random.default_rng(0).normal(size=200)})
    y = X.x + (days.dt.month > 4) * 3
    as_dates, as_text = (
        PrunedTreeRegressor(search="fair").fit(X, y, order=order).pruning_table_
        for order in (days, days.dt.strftime("%d/%m/%Y").tolist())
    )
    pd.testing.assert_frame_equal(as_text, as_dates)
    with pytest.raises(ValueError, match="order= needs numbers or dates"):
        PrunedTreeRegressor().fit(X, y, order=days.dt.month_name())


def test_numbers_in_a_frames_text_are_numbers_unless_declared():
    X = pd.DataFrame({"charges": [f"{n * 1.5}" for n in range(99)] + [" "]})
    with pytest.warns(PrunusWarning, match="'charges' as numbers"):
        model = PrunedTreeClassifier(search="fair").fit(X, np.arange(100) < 50)
    assert "charges up to 74" in model.to_text()
    codes = pd.DataFrame({"zip": ["10115", "20095", "80331"] * 4})
    for X, options in ((codes, {"categorical": {"zip"}}), (codes.astype("category"), {})):
        assert (
            "zip is 20095" in DecisionTreeClassifier(**options).fit(X, X.zip == "20095").to_text()
        )


def test_classes_given_in_python_keep_their_text_but_for_strays():
    X, y = pd.DataFrame({"x": range(40)}), pd.Series([" 1"] * 20 + ["yes"] * 19 + ["YES"])
    model = PrunedTreeClassifier(search="fair").fit(X, y)
    assert (model.classes_.tolist(), model.score(X, y)) == ([" 1", "yes"], 1)


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_true_and_false_are_booleans_everywhere(run, name):
    flags = [True, False, None] * 5
    rows = [["owner", "y"], *([flag, flag is True] for flag in flags)]
    Path("t.csv").write_text("".join(f"{a},{b}\n" for a, b in rows).replace("None", "NA").upper())
    Path("t.xlsx").write_bytes(workbook(data=[["OWNER", "Y"], *rows[1:]]))
    said = run("fit", name, "--target", "y", "--cost", "TRUE", "FALSE", 2, *TEXTBOOK).stdout
    model, expected = load("tree.json"), [flag is True for flag in flags]
    assert "Booleans: OWNER" in said
    exec(model.to_python(), namespace := {})
    for values in (flags, pd.array(flags, "Int64"), [str(flag).lower() for flag in flags]):
        assert model.predict(pd.DataFrame({"OWNER": values})).tolist() == expected
    assert [namespace["predict"]({"OWNER": flag})["prediction"] for flag in flags] == expected
    pd.DataFrame({"OWNER": flags}).to_parquet("real.parquet")
    assert (
        "15 of 15"
        in run("export", "tree.json", "--dialect", "sqlite", "--verify", "real.parquet").stderr
    )


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_times_months_and_durations_are_ordered(spelling, tmp_path):
    kind, spell = SPELLINGS[spelling]
    X = pd.DataFrame({"x": list(map(spell, range(300)))})
    seen = np.arange(300) % 10 != 5
    DecisionTreeClassifier().fit(X[seen], X.index[seen] > 200).save(tmp_path / "tree.json")
    model = load(tmp_path / "tree.json")
    assert (model.model_.schema.columns[0].kind, model.get_n_leaves()) == (kind, 2)
    for new in (X, read_table(X)):
        assert model.predict(new).tolist() == (X.index > 200).tolist()


@pytest.mark.parametrize(
    ("low", "high", "words"),
    [
        ("08:30", "08:31", "x after 08:30"),
        ("11:40 AM", "12:20 PM", "x after 12:00 PM"),
        (time(8, 30), time(9, 30), "x after 09:00"),
        ("Mar-2015", "Apr-2015", "x after Mar-2015"),
        ("2015-03", "2015-05", "x after 2015-04"),
        (pd.Period("2015-03"), pd.Period("2015-04"), "x after 2015-03"),
        ("26:15", "26:16", "x over 26:15"),
        (pd.Timedelta(days=2), pd.Timedelta(days=3), "x over 2 days"),
    ],
)
def test_thresholds_are_shown_as_the_values_were_typed(low, high, words):
    X = pd.DataFrame({"x": [low, high], "n": 0})
    model = DecisionTreeClassifier().fit(X, [0, 1])
    assert words in model.to_text()
    assert model.plot_boundary(X).figure.canvas.draw() is None
    assert duckdb.from_df(X.astype(str)).query("t", model.to_sql("t")).df().leaf.tolist() == [1, 2]


def test_a_model_that_took_times_and_booleans_for_categories_reads_them_typed():
    texts = {"at": ["8:30", "9:45"], "month": ["Mar-2015", "Apr-2015"], "flag": ["TRUE", "FALSE"]}
    for name, values in texts.items():
        X = pd.DataFrame({name: values})
        model = DecisionTreeClassifier().fit(X.astype("category"), [0, 1])
        assert model.predict(read_table(X)).tolist() == [0, 1]


def test_amounts_padded_with_zeros_get_a_pointer(run):
    Path("t.csv").write_text("amount,y\n" + "".join(f"{n:05},{n > 99}\n" for n in range(200)) * 2)
    assert (
        "Are they amounts? Name it in --numeric."
        in run("fit", "t.csv", "--target", "y", *TEXTBOOK).stderr
    )


def test_two_digit_years_stay_in_one_run(read):
    births = pd.Series(pd.date_range("1931-01-13", "2006-01-01", freq="97D"))
    X = read("born\n" + "\n".join(births.dt.strftime("%d/%m/%y")))
    assert X.born.tolist() == births.tolist()
    for trained in (X, births.to_frame("born")):
        model = DecisionTreeClassifier().fit(trained, births > "1970")
        new = read("born\n25/01/29\n25/01/08\n", like=model)
        assert new.born.dt.year.tolist() == [1929, 2008]
    assert read("due\n25/01/24\n25/01/55\n").due.dt.year.tolist() == [2024, 1955]


def test_a_frame_names_no_rare_spelling_once_its_column_is_gone(read):
    table = read("name,n\n" + "Smith,1\n" * 100 + "Zwicky,2\nZWICKY,3\nsmith,4\n")
    assert "zwicky" not in json.dumps(table.drop(columns="name").attrs).lower()


@pytest.mark.parametrize(
    ("content", "n_rows"),
    [
        ("rating,x\ngood,5\npoor,7\naverage,9\n", 3),
        ("rating,x\n" + "good,5\npoor,7\n" * 3 + "average,6\n", 7),
        ("rating,x\ngood,5\npoor,7\ntotal,\n", 3),
        ("rating,x\ngood,5\npoor,7\nPage,\n", 3),
        ("rating,x,n\n" + "good,1,1\n" * 5 + ",5,5\n", 6),
        ("rating,x\n" + "good,5\npoor,7\n" * 3 + "Total,36\n", 6),
        ("x,rating\n" + "5,good\n7,poor\n" * 3 + "Total,\n\nSource: a survey,\n", 6),
    ],
)
def test_scoring_drops_only_rows_that_cannot_be_data(run, read, content, n_rows):
    X = pd.DataFrame({"rating": ["good", "poor", "average", "poor"], "x": [1, 2, 3, 4]})
    model = DecisionTreeRegressor().fit(X, [0, 5, 9, 6])
    model.save("tree.json")
    assert len(run("predict", "tree.json", "-", stdin=content).stdout.splitlines()) == 1 + n_rows
    assert len(read(content, like=model)) == n_rows


def test_predict_writes_identifiers_and_bytes_to_csv(run):
    import pyarrow.parquet as pq

    DecisionTreeRegressor().fit(pd.DataFrame({"x": [1, 2]}), [3, 4]).save("tree.json")
    raw = pa.array([bytes(range(240, 256)), None], pa.binary(16))
    columns = {
        "x": [1, 2],
        "uuid": pa.ExtensionArray.from_storage(pa.uuid(), raw),
        "raw": raw,
        "took": pa.array([90, None], pa.duration("s")),
    }
    pq.write_table(pa.table(columns), "t.parquet")
    assert run("predict", "tree.json", "t.parquet").stdout.splitlines()[1:] == [
        "1,f0f1f2f3-f4f5-f6f7-f8f9-fafbfcfdfeff,f0f1f2f3f4f5f6f7f8f9fafbfcfdfeff,0:01:30,3,1",
        "2,,,,4,2",
    ]


def test_a_tree_of_one_leaf_reads_a_file(read):
    model = DecisionTreeClassifier().fit(pd.DataFrame({"x": [1, 2]}), ["a", "a"])
    assert model.predict(read("x\n1\n2\n3\n", like=model)).tolist() == ["a"] * 3


def test_a_size_rule_can_read_the_training_error_under_every_method(loans):
    def lowest(table):
        assert table.train_error.iloc[0] > table.train_error.iloc[-1]
        return int((table.cv_error + table.train_error).argmin())

    for method in ("cv", "cv_average", "limits"):
        model = PrunedTreeClassifier(method=method, size_rule=lowest, search="fair", cv=3)
        assert model.fit(*loans).get_n_leaves() > 1


def test_evaluate_weighs_rows_as_training_did(run):
    table = pd.DataFrame({"x": [0, 1] * 10, "w": [9, 1, 1, 1] * 5, "y": [*"abbb"] * 5})
    table.to_csv("t.csv", index=False)
    table.drop(columns="w").to_csv("plain.csv", index=False)
    run("fit", "t.csv", "--target", "y", "--weight", "w", *TEXTBOOK)
    DecisionTreeClassifier().fit(table[["x"]], table.y, table.w).save("python.json")
    for name in ("tree.json", "python.json"):
        assert "right for 91.7%" in run("evaluate", name, "t.csv").stdout
    said = run("evaluate", "tree.json", "plain.csv").output
    assert "right for 75.0%" in said
    assert "every row counts alike" in said
    assert "are weighted" not in said


def test_a_models_own_names_in_another_order_are_refused():
    model = DecisionTreeClassifier().fit(pd.DataFrame({"a": [0, 1], "b": 0}), ["no", "yes"])
    for names in ({"class_names": ["Yes", "No"]}, {"feature_names": ["b", "a"]}):
        with pytest.raises(ValueError, match="own names in another order"):
            export_text(model, **names)
    assert "class: kept" in export_text(model, class_names=["lost", "kept"])

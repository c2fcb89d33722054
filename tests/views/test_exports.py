"""Rules, SQL and generated Python all equal `predict`."""

import contextlib
import re
import shutil
import sqlite3
import subprocess
from decimal import Decimal
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sqlglot
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlglot import exp
from tables import LEVELS, assert_equals_model, random_rows, scenario, texts_scenario

from prunus import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    PrunedTreeClassifier,
    load,
    read_table,
)
from prunus.views.exports.dialects import DIALECTS
from prunus.views.exports.verify import run_export


@settings(max_examples=25)
@given(st.integers(0, 10_000))
@pytest.mark.parametrize("language", ["duckdb", "sqlite", "python"])
def test_an_executed_export_equals_the_model(language, seed):
    model, X = scenario(seed)
    assert_equals_model(run_export(model.model_, X, language)[0], model, X)


def meets(words, X, known):
    """Read one condition of a rule as a person would."""
    words, _, extras = words.removesuffix(")").partition(" (or ")
    name, test = words.split(" ", 1)
    x, blank = X[name], X[name].isna()
    if test in ("is blank", "is not blank", "is anything"):
        return {"is blank": blank, "is not blank": ~blank, "is anything": blank | True}[test]
    if test.startswith("is "):
        denial, levels = re.fullmatch("is (not |neither |none of |)(.*)", test).groups()
        listed = x.isin(re.split(", | n?or ", levels))
        holds = (listed != bool(denial)) | (("new" in extras) & ~x.isin(known[name]))
    else:
        holds = ~blank
        for word, text in re.findall(r"(over|after|up to|on or before) (\S+)", test):
            bound = pd.Timestamp(text) if x.dtype.kind == "M" else float(text.replace(",", ""))
            holds &= x > bound if word in ("over", "after") else x <= bound
    return holds.mask(blank, "blank" in extras)


@settings(max_examples=25)
@given(st.integers(0, 10_000))
def test_a_printed_rule_selects_the_rows_of_its_leaf(seed):
    rng = np.random.default_rng(seed)
    X, new = (
        random_rows(rng, 200, list("abcdefghi"), is_new)[list("abcd")] for is_new in (False, True)
    )
    for rows in (X, new):
        rows["c"] = rows.c.map({level: f"level{n}" for n, level in enumerate(LEVELS)})
        rows["d"] = rows.d.dt.floor("D")
    model = DecisionTreeClassifier(max_leaf_nodes=30).fit(X, rng.integers(0, 2, 200))
    at_thresholds = model.model_.tree.threshold[model.model_.tree.column == 0]
    new.loc[: len(at_thresholds) - 1, "a"] = at_thresholds
    # A footnote covers what training never had, and has tests of its own.
    new = new[(new.notna() | X.isna().any()).all(axis=1) & new.c.isin(X.c)]
    for rule in model.rules().itertuples():
        selected = np.all([meets(words, new, X) for words in rule.rule.split("; ")], axis=0)
        assert np.array_equal(selected, model.apply(new) == rule.leaf), rule.rule


def parsed(query, dialect):
    (statement,) = sqlglot.parse(query, read=DIALECTS[dialect].name)
    return statement


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_parses_and_keeps_names(dialect):
    for model, X in (scenario(3), texts_scenario()):
        query = parsed(model.to_sql("a; b", dialect=dialect, name_case="exact"), dialect)
        read = {column.name for column in query.find_all(exp.Column) if column.table == "t"}
        assert read == {"*", *X.columns[model.model_.used_columns]}
        assert "a; b" in {table.name for table in query.find_all(exp.Table)}


@pytest.mark.parametrize("language", ["duckdb", "sqlite", "python"])
def test_exports_read_text_as_the_model_does(language):
    model, X = texts_scenario()
    if language == "python":
        exec(model.to_python(), namespace := {})
        outputs = pd.DataFrame(map(namespace["predict"], X.to_dict("records")))
    elif language == "duckdb":
        outputs = duckdb.sql(model.to_sql("X")).df()
    else:
        X.to_sql("t", database := sqlite3.connect(":memory:"), index=False)
        outputs = pd.read_sql(model.to_sql("t", "sqlite"), database)
        database.close()
    assert_equals_model(outputs[["prediction", "leaf"]], model, X)


def test_verify_agrees_with_running_the_sql_by_hand(run):
    rng = np.random.default_rng(0)
    home = rng.choice(["rent", "Rent", "own", "co op"], 600, p=[0.35, 0.05, 0.3, 0.3])
    amount = rng.choice(["1", "2", "NA"], 600)
    table = pd.DataFrame({"home": home, "amount": amount})
    table["y"] = table.home.str.lower() + (amount == "2").astype(str)
    table.to_csv("a.csv", index=False)
    table.assign(home=home + ".").to_csv("b.csv", index=False)  # matched by predict alone
    run("fit", "a.csv", "--target", "y", "--quick", "--search", "fair", "-o", "tree.json")
    for name in ("a.csv", "b.csv"):
        said = run("export", "tree.json", "--verify", name, fails=name == "b.csv").output
        run("predict", "tree.json", name, "-o", "scored.csv")
        by_hand = duckdb.read_csv(name).query("data", run("export", "tree.json").stdout).df()
        n_agreeing = (by_hand.leaf == pd.read_csv("scored.csv").leaf).sum()
        assert f"on {n_agreeing} of 600 rows" in said


def test_verify_names_the_columns_that_a_database_could_not_read(run):
    Path("t.csv").write_text("fee,y\n" + "$5,a\n$900,b\n" * 9)
    run("fit", "t.csv", "--target", "y", "--method", "none", "--quick", "-o", "tree.json")
    assert "cannot read 'fee' as written" in run("export", "tree.json", "--verify", "t.csv").stderr


@pytest.mark.parametrize("dialect", DIALECTS)
def test_many_leaves_and_classes_make_little_sql(dialect, large_tree):
    assert len(large_tree(26)[0].to_sql("t", dialect).encode()) < 600_000


def test_a_bushy_tree_nests_no_deeper_than_sql_server_allows():
    X = pd.DataFrame({"x": np.arange(2048.0)})
    model = DecisionTreeRegressor().fit(X, X.x)
    depths = np.cumsum(
        [{"CASE": 1, "END": -1}[x] for x in re.findall(r"CASE|END", model.to_sql("X"))]
    )
    assert (model.get_depth(), depths.max()) == (11, 8)
    assert duckdb.sql(model.to_sql("X")).df().prediction.tolist() == X.x.tolist()


def output_names(model, dialect, **options):
    return [x.alias for x in parsed(model.to_sql("t", dialect, **options), dialect).selects[1:]]


def test_output_names_are_those_that_the_dialect_allows():
    classes = ["0.5", "Yes (paid)", "Yes [paid]", "x" * 70, "x" * 70 + "y", "z "]
    model = DecisionTreeClassifier().fit(pd.DataFrame({"a": range(6)}), classes)
    for dialect, allowed in (
        ("bigquery", r"[^!\"$()*,./;?@\[\\\]^`{}~]{1,300}"),
        ("mysql", r".{0,63}\S"),
        ("postgres", r".{1,63}"),
        ("spark", r"\w+"),
    ):
        names = output_names(model, dialect)
        assert len(set(names)) == 8
        assert all(re.fullmatch(allowed, name) for name in names)
    assert output_names(model, "duckdb", prefix="tree_")[::7] == ["tree_prediction", "tree_leaf"]


def test_output_names_avoid_the_columns_that_the_tree_ignored(run):
    Path("t.csv").write_text("leaf,x,prediction\n" + "oak,1,a\nelm,2,b\n" * 9)
    run("fit", "t.csv", "--target", "prediction", "--ignore", "leaf", "--quick", "-o", "tree.json")
    assert output_names(load("tree.json"), "mysql")[::3] == ["prediction_2", "leaf_2"]
    assert 'AS "my_leaf"' in run("export", "tree.json", "--prefix", "my_").stdout


def test_snowflake_finds_a_table_that_was_made_without_quotes():
    X = pd.DataFrame({"income": [0, 0, 1, 1], "late fee": [0, 1, 0, 1]})
    model = DecisionTreeRegressor().fit(X, range(4))
    for options, names in (
        ({}, {"LOANS", "INCOME", "late fee", "PREDICTION", "LEAF"}),
        ({"name_case": "exact"}, {"loans", "income", "late fee", "prediction", "leaf"}),
    ):
        query = parsed(model.to_sql("loans", "snowflake", **options), "snowflake")
        assert {x.name for x in query.find_all(exp.Identifier) if x.quoted} == names


def test_text_that_a_client_would_rewrite_is_written_another_way():
    X = pd.DataFrame({"x": pd.Categorical(["a\\\nb", "$(x)", "${x}", "other", "other"])})
    model = DecisionTreeClassifier().fit(X, X.x.astype(str))
    assert not re.search(r"\\\n|\$\(", model.to_sql("t", "sqlserver"))
    assert "N'a\\' + NCHAR(10) + N'b'" in model.to_sql("t", "sqlserver")
    assert "${" not in model.to_sql("t", "spark")


def test_text_compares_case_sensitively_whatever_the_collation():
    X = pd.DataFrame({"x": ["a", "A", "A"] * 5})
    model = DecisionTreeClassifier().fit(X, X.x == "a")
    for dialect, connect in (("sqlite", sqlite3.connect), ("duckdb", duckdb.connect)):
        with contextlib.closing(connect(":memory:")) as database:
            database.execute("CREATE TABLE t (x TEXT COLLATE NOCASE)")
            database.execute("INSERT INTO t VALUES ('a'), ('A')")
            assert [row[1] for row in database.execute(model.to_sql("t", dialect)).fetchall()] == [
                1,
                0,
            ]


def test_duckdb_on_a_raw_csv_and_on_nan(tmp_path):
    X = pd.DataFrame({"owner": ["yes", "no", "no"] * 8, "x": [1, 2, 3, np.nan] * 6})
    model = DecisionTreeRegressor().fit(X, (X.owner == "yes") + 2 * ~(X.x > 1))
    X.to_csv(tmp_path / "t.csv", index=False)
    with duckdb.connect() as database:
        database.read_csv(tmp_path / "t.csv").to_view("raw")
        database.register("with_nan", pa.table({"owner": X.owner, "x": X.x.to_numpy()}))
        for name in ("raw", "with_nan"):
            assert database.sql(model.to_sql(name)).df().leaf.tolist() == model.apply(X).tolist()


@pytest.mark.parametrize("dialect", ["bigquery", "snowflake"])
@pytest.mark.parametrize("words", [("Yes", "No"), ("Y", "N"), ("t", "f")])
def test_words_that_a_warehouse_loaded_as_booleans(dialect, words):
    X = pd.DataFrame({"owner": [*words, None] * 8})
    model = DecisionTreeRegressor().fit(X, [0, 1, 2] * 8)
    query = parsed(model.to_sql("t", dialect), dialect)
    for collated in list(query.find_all(exp.Collate)):  # DuckDB lacks these collations
        collated.replace(collated.this)
    for table in (X, pd.DataFrame({"owner": pd.array([True, False, None] * 8)})):
        with duckdb.connect() as database:
            rows = database.register("t", table).sql(query.sql("duckdb")).fetchall()
        assert [row[-1] for row in rows] == model.apply(X).tolist()


@pytest.mark.parametrize(
    ("dialect", "n_leaves", "limit"),
    [("bigquery", 10_000, "1,000,000"), ("sqlserver", 22_000, "65,535")],
)
def test_a_query_past_the_limit_of_its_database_is_refused(dialect, n_leaves, limit):
    x = np.arange(float(n_leaves))
    with pytest.raises(ValueError, match=rf"for {dialect}: .* limit of {limit}\. Prune"):
        DecisionTreeRegressor().fit(x[:, None], x).to_sql("t", dialect)


def test_sql_server_reads_a_datetime_of_a_month_in_iso_style():
    X = pd.DataFrame({"month": ["Jan-2015", "Feb-2015", "Mar-2015", "Jan-2016"] * 5})
    model = DecisionTreeRegressor().fit(X, [0, 1, 2, 3] * 5)
    query = parsed(model.to_sql("t", "sqlserver"), "sqlserver")
    readings = [x.parent for x in query.find_all(exp.Column) if x.name == "month"]
    assert {x.sql("tsql") for x in readings} == {"CONVERT(NVARCHAR(MAX), t.[month], 126)"}
    in_that_style = pd.to_datetime(X.month, format="%b-%Y").dt.strftime("%Y-%m-%dT%H:%M:%S")
    scored = duckdb.from_df(in_that_style.to_frame()).query("data", model.to_sql("data")).df()
    assert scored.leaf.tolist() == model.apply(X).tolist()


def test_databricks_compares_every_text_as_bytes():
    model, X = texts_scenario()
    query = parsed(model.to_sql("t", "Databricks"), "databricks")
    casts = [x for x in query.find_all(exp.Cast) if x.is_type("text")]
    of_cells = [x for x in casts if isinstance(x.this, exp.Column) and x.this.name in X]
    assert {x.parent.expression.name for x in of_cells} == {"UTF8_BINARY"}


def test_decimal_columns_can_be_verified():
    X = pd.DataFrame({"x": [Decimal("0.1"), Decimal("0.3"), None]})
    model = DecisionTreeClassifier().fit(X, [0, 1, 2])
    assert run_export(model.model_, X, "sqlite")[0].prediction.tolist() == [0, 1, 2]


def test_output_names_do_not_clash_with_columns():
    X = pd.DataFrame({"Leaf": [0, 1] * 5})
    query = DecisionTreeClassifier().fit(X, ["a", "A"] * 5).to_sql("X")
    assert duckdb.sql(query).columns == [
        "Leaf",
        "prediction",
        "probability_A",
        "probability_a_2",
        "leaf_2",
    ]


def test_what_cannot_be_written_exactly_is_refused(loans):
    model = PrunedTreeClassifier(missing="em", search="fair").fit(*loans)
    for export in (model.to_python, lambda: model.to_sql("t")):
        with pytest.raises(ValueError, match="missing='em'"):
            export()
    with pytest.raises(ValueError, match="Did you mean 'postgres'"):
        model.to_sql("t", dialect="postgress")


def test_dot_shows_awkward_names_literally(need):
    X = pd.DataFrame({'a"b\\n &amp; <c>': [0, 1]})
    source = DecisionTreeClassifier().fit(X, ["x", "y"]).to_dot()
    command = [need(shutil.which("dot"), "Graphviz"), "-Tsvg"]
    drawn = subprocess.run(command, input=source, text=True, capture_output=True, check=True).stdout
    assert "a&quot;b\\n &amp;amp; &lt;c&gt; is 0" in drawn


def declared(*levels):
    return pd.Categorical(list(levels) * 9)


STORED_OTHERWISE = {  # a column in training, the blanks declared, and the same rows as stored later
    "digits as floats": (declared("1", "2", "3"), (), [1.0, 2.0, 3.0]),
    "digits beside a band": (["1", "2", "3+"] * 9, (), ["1.0", "2.0", "3+"]),
    "digits as their text": (declared("1", "2", "3"), (), ["1.0", "2.0", "3.0"]),
    "words as booleans": (declared("TRUE", "FALSE"), (), [True, False]),
    "words as digits": (declared("TRUE", "FALSE"), (), [1, 0]),
    "bytes": ([b"north", b"south"] * 9, (), [b"north", b"south"]),
    "a padded blank": (["a", "b", "Unrated"] * 9, "Unrated", ["a", "b", " Unrated "]),
    "a blank code as a float": (["a", "b", "-1"] * 9, -1, ["a", "b", "-1.0"]),
    "a blank in single precision": ([1.5, 2.5, -99.9] * 9, -99.9, np.float32([1.5, 2.5, -99.9])),
}


@pytest.mark.parametrize("kind", STORED_OTHERWISE)
def test_the_same_values_give_the_same_answers_however_they_are_stored(kind):
    learned, blanks, later = STORED_OTHERWISE[kind]
    y = list(range(len(later)))
    X = read_table(pd.DataFrame({"x": learned}), blanks=blanks)
    model, rows = DecisionTreeRegressor().fit(X, y * 9), pd.DataFrame({"x": later})
    assert model.predict(rows).tolist() == y
    exec(model.to_python(), exported := {})
    assert [exported["predict"](row)["prediction"] for row in rows.to_dict("records")] == y
    assert duckdb.from_df(rows).query("t", model.to_sql("t")).df().prediction.tolist() == y
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        rows.to_sql("t", database, index=False)
        assert pd.read_sql(model.to_sql("t", "sqlite"), database).prediction.tolist() == y


def test_bytes_still_match_the_levels_that_format_version_4_made_of_them():
    model = DecisionTreeRegressor().fit(pd.DataFrame({"x": ["b'north'", "b'south'"]}), [1, 2])
    assert model.predict(pd.DataFrame({"x": [b"south", b"north"]})).tolist() == [2, 1]


def test_sqlite_takes_no_word_among_numbers_for_zero():
    model = DecisionTreeRegressor().fit(pd.DataFrame({"x": [0, 5, np.inf, None]}), [1, 2, 3, 4])
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE t (x)")
        cells = [0, "0", "-0.0", "5", np.inf, None, "", "NA"]
        database.executemany("INSERT INTO t VALUES (?)", zip(cells))
        scored = pd.read_sql(model.to_sql("t", "sqlite"), database)
    assert scored.prediction.tolist() == [1, 1, 1, 2, 3, 4, 4, 4]

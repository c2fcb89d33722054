"""Rules, SQL and generated Python all equal `predict`."""

import contextlib
import glob
import os
import re
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from datetime import timedelta
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import psycopg
import pyarrow as pa
import pytest
import sqlglot
from hypothesis import given, settings
from hypothesis import strategies as st
from psycopg import sql

from prunus import DecisionTreeClassifier, DecisionTreeRegressor, PrunedTreeClassifier
from prunus.views import formats
from prunus.views.dialects import DIALECTS
from prunus.views.verify import run_export

AWKWARD = [
    "R&D <5",
    "a\"b'c",
    "</script>",
    "=1+1",
    "50%",
    "größe",
    "back\\slash",
    "`x`]",
    "two\nlines",
]
LEVELS = [*AWKWARD, "a", "A", "a ", "", "NULL", "'; DROP TABLE t; --"]


def random_rows(rng, n_rows, names, new):
    start = pd.Timestamp("2023-03-01")
    columns = [
        rng.normal(size=n_rows) * 10.0 ** rng.integers(-4, 6),
        rng.integers(-5, 30, n_rows).astype(float),
        rng.choice(LEVELS[: None if new else -2], n_rows),
        start
        + pd.to_timedelta(
            rng.integers(0, 60 * 24, n_rows) // (1 if new else 24) * (1 if new else 24), "h"
        ),
        start + pd.to_timedelta(rng.integers(0, 10**7, n_rows), "ms"),
        (start + pd.to_timedelta(rng.integers(0, 10**4, n_rows), "min")).tz_localize(
            "Asia/Kolkata"
        ),
        pd.array(rng.random(n_rows) < 0.5),
        pd.Categorical(rng.choice([10, 20, 30, 40][: 3 + new], n_rows)),
        pd.Categorical(rng.choice(["S", "M", "L"], n_rows), ["S", "M", "L"], ordered=True),
    ]
    table = pd.DataFrame(dict(zip(names, columns, strict=True)))
    return table.mask(rng.random(table.shape) < (0.1 if new else rng.choice([0, 0.15], len(names))))


def scenario(seed):
    """A fitted tree, and new rows with blanks, new categories and values at its thresholds."""
    rng = np.random.default_rng(seed)
    names = rng.permutation(AWKWARD).tolist()
    X, new = random_rows(rng, 150, names, False), random_rows(rng, 300, names, True)
    options = {"max_leaf_nodes": 25, "missing": rng.choice(["learn", "impute", "drop_rows"])}
    if seed % 2:
        model = DecisionTreeClassifier(**options).fit(X, rng.choice(LEVELS[:3], 150))
    else:
        model = DecisionTreeRegressor(**options).fit(X, rng.normal(size=150))
    tree = model.model_.tree
    for index, threshold in zip(tree.column, tree.threshold, strict=True):
        if index >= 0 and np.isfinite(threshold):
            values = [threshold, np.nextafter(threshold, np.inf)]
            if index > 2:
                zone = "UTC" if index == 5 else None
                values = [
                    pd.Timestamp(formats.moment(threshold), tz=zone) + timedelta(0, 0, us)
                    for us in (0, 1)
                ]
                new[names[index]] = new[names[index]].dt.as_unit("us")
            for value in values:
                new.iloc[rng.integers(0, 300, 8), index] = value
    return model, new


def assert_equals_model(outputs, model, X):
    assert outputs.iloc[:, -1].tolist() == model.apply(X).tolist()
    if not hasattr(model, "predict_proba"):
        np.testing.assert_allclose(outputs.iloc[:, 0], model.predict(X), rtol=1e-14)
    else:
        assert outputs.iloc[:, 0].tolist() == model.predict(X).tolist()
        np.testing.assert_allclose(outputs.iloc[:, 1:-1], model.predict_proba(X), rtol=1e-14)


@settings(max_examples=25)
@given(st.integers(0, 10_000))
@pytest.mark.parametrize("language", ["duckdb", "sqlite", "python"])
def test_an_executed_export_equals_the_model(language, seed):
    model, X = scenario(seed)
    assert_equals_model(run_export(model.model_, X, language), model, X)


def meets(words, X, known):
    """Read one condition of a rule as a person would."""
    words, _, extras = words.removesuffix(")").partition(" (or ")
    name, test = words.split(" ", 1)
    x, blank = X[name], X[name].isna()
    if test in ("is blank", "is not blank", "is anything"):
        return {"is blank": blank, "is not blank": ~blank, "is anything": blank | True}[test]
    if test.startswith("is "):
        listed = x.isin(re.split(", | or ", test.removeprefix("is ").removeprefix("not ")))
        holds = (listed != test.startswith("is not ")) | (("new" in extras) & ~x.isin(known[name]))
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
    for rule in model.rules().itertuples():
        selected = np.all([meets(words, new, X) for words in rule.rule.split("; ")], axis=0)
        assert np.array_equal(selected, model.apply(new) == rule.leaf), rule.rule


@pytest.fixture(scope="module")
def postgres(need):
    found = glob.glob("/usr/lib/postgresql/*/bin/initdb") or [shutil.which("initdb")]
    programs = os.path.dirname(os.path.realpath(need(found[0], "PostgreSQL")))
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [f"{programs}/{program}", "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "tester", "-A", "trust", "-E", "UTF8", "--no-sync", "--no-locale")
        run("pg_ctl", "start", "-l", f"{folder}/log", "-o", f"-h 127.0.0.1 -p {port} -k {folder}")
        try:
            with psycopg.connect(
                host="127.0.0.1", port=port, user="tester", dbname="postgres"
            ) as link:
                yield link
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


@pytest.mark.parametrize("seed", range(12))
def test_postgresql_equals_the_model(postgres, seed):
    model, X = scenario(seed)
    types = [
        "float8",
        "float8",
        "text",
        "timestamp",
        "timestamp",
        "timestamptz",
        "boolean",
        "integer",
        "text",
    ]
    columns = sql.SQL(", ").join(
        sql.Identifier(n) + sql.SQL(f" {t}") for n, t in zip(X, types, strict=True)
    )
    postgres.execute(sql.SQL('CREATE TABLE "my table" ({})').format(columns))
    with postgres.cursor().copy('COPY "my table" FROM STDIN') as stream:
        for first, *rest in X.astype(object).itertuples(index=False):  # the first keeps its NaN
            stream.write_row([first, *(None if pd.isna(cell) else cell for cell in rest)])
    rows = postgres.execute(model.to_sql("public.my table", dialect="postgres")).fetchall()
    postgres.rollback()
    assert_equals_model(pd.DataFrame(rows).iloc[:, len(types) :], model, X)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_parses_and_keeps_names_and_labels(dialect):
    model, X = scenario(3)
    (query,) = sqlglot.parse(model.to_sql("a; b", dialect=dialect), read=DIALECTS[dialect].name)
    used = set(X.columns[model.model_.used_columns])
    assert {column.name for column in query.find_all(sqlglot.exp.Column)} == {"*", *used}
    assert query.find(sqlglot.exp.Table).name == "a; b"
    assert query.selects[1].this.args["default"].name in model.classes_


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


def test_decimal_columns_can_be_verified():
    X = pd.DataFrame({"x": [Decimal("0.1"), Decimal("0.3"), None]})
    model = DecisionTreeClassifier().fit(X, [0, 1, 2])
    assert run_export(model.model_, X, "sqlite").prediction.tolist() == [0, 1, 2]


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
    assert "a&quot;b\\n &amp;amp; &lt;c&gt; up to 0" in drawn

"""A query as a source: on SQLite, DuckDB and a PostgreSQL server that the run starts itself."""

import contextlib
import datetime
import json
import sqlite3
import traceback
from pathlib import Path
from urllib.parse import quote

import duckdb
import numpy as np
import pandas as pd
import pytest
from explorer.driving import do
from processes import posix_only
from psycopg import sql

from prunus import DecisionTreeRegressor, PrunedTreeClassifier, PrunusWarning, read_table
from prunus.common.addresses import without_password
from prunus.common.messages import InputError

PASSWORD = "s3c@ret/wo:rd#?x"
ALL = "SELECT * FROM loans"
TYPES = "amount decimal(9, 2), age integer, job text, owner boolean, opened date, seen timestamp, "
TYPES += "rate float8, bad text"
ENGINES = ["sqlite", "duckdb", pytest.param("postgres", marks=posix_only)]


def loans(n_rows=1500):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "amount": rng.integers(10**4, 10**6, n_rows) / 100,
            "age": pd.array(rng.integers(18, 80, n_rows), "Int64"),
            "job": rng.choice(["fixed", "part-time", "frei'beruflich ü"], n_rows),
            "owner": pd.array(rng.random(n_rows) < 0.5, "boolean"),
            "opened": pd.to_datetime(rng.integers(19_000, 19_700, n_rows), unit="D").date,
            "seen": pd.to_datetime(rng.integers(1.6e9, 1.7e9, n_rows), unit="s"),
            "rate": rng.random(n_rows),
        }
    )
    risk = (table.amount > 6000) * 1.0 + (table.age < 30) + (table.job == "fixed") + table.owner
    risk += table.opened > datetime.date(2023, 1, 1)
    table = table.mask(rng.random(table.shape) < 0.05)
    return table.assign(bad=np.where(risk + rng.normal(0, 0.3, n_rows) > 2.6, "yes", "no"))


def cells(table):
    return [[None if pd.isna(x) else x for x in row] for row in table.astype(object).to_numpy()]


@pytest.fixture(scope="module")
def server(postgres):
    """An address with a password, of a user who may write."""
    postgres.execute(sql.SQL("CREATE ROLE clerk LOGIN SUPERUSER PASSWORD {}").format(PASSWORD))
    postgres.execute(f"CREATE TABLE loans ({TYPES})")
    with postgres.cursor().copy("COPY loans FROM STDIN") as stream:
        for row in cells(loans()):
            stream.write_row(row)
    postgres.execute("CREATE SEQUENCE counter; CREATE TYPE mood AS ENUM ('low', 'high')")
    postgres.commit()
    return f"postgresql://clerk:{PASSWORD}@127.0.0.1:{postgres.info.port}/postgres"


@pytest.fixture
def address(request, run):
    if request.param == "postgres":
        return request.getfixturevalue("server")
    table, file = loans(), f"the bank #1.{request.param}"
    if request.param == "duckdb":
        with duckdb.connect(file) as link:
            link.register("given", table)
            link.execute(f"CREATE TABLE loans ({TYPES}); INSERT INTO loans FROM given")
    else:
        rows = [[str(x) if isinstance(x, datetime.date) else x for x in y] for y in cells(table)]
        with contextlib.closing(sqlite3.connect(file)) as link, link:
            link.execute(f"CREATE TABLE loans ({TYPES})")
            link.executemany("INSERT INTO loans VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
    return f"{request.param}:///{file}"


on_each = pytest.mark.parametrize("address", ENGINES, indirect=True)


@on_each
def test_a_query_gives_the_model_that_parquet_gives(address, run):
    loans().to_parquet("loans.parquet")
    run("fit", "loans.parquet", "--target", "bad", "--quick", "-o", "file.json")
    run("fit", address, "--query", f"{ALL}; -- all", "--target", "bad", "--quick", "-o", "db.json")
    ours, theirs = (json.loads(Path(f"{x}.json").read_bytes()) for x in ("db", "file"))
    assert len({node["split"]["column"] for node in ours["nodes"] if "split" in node}) >= 5
    assert (ours["nodes"], ours["digests"]) == (theirs["nodes"], theirs["digests"])
    kinds = [[(x["kind"], x.get("levels")) for x in y["schema"]["columns"]] for y in (ours, theirs)]
    assert kinds[0] == kinds[1]
    run("predict", "db.json", address, "--query", ALL, "-o", "db.parquet")
    run("predict", "db.json", "loans.parquet", "-o", "file.parquet")
    leaves = [pd.read_parquet(f"{x}.parquet").leaf.tolist() for x in ("db", "file")]
    assert leaves[0] == leaves[1]


@on_each
@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM loans",
        f"{ALL}; DROP TABLE loans",
        "WITH gone AS (DELETE FROM loans RETURNING *) SELECT * FROM gone",
        "WITH one AS (SELECT 1) DELETE FROM loans",
        "SELECT * INTO copied FROM loans",
        "COPY loans TO 'out.csv'",
        "SELECT nextval('counter')",
        "",
    ],
)
def test_it_only_reads(address, query):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(InputError):
        read_table(address, query=query)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
    assert len(read_table(address, query=ALL)) == 1500


@on_each
def test_a_query_keeps_its_order_and_may_have_no_rows(address):
    query = "SELECT age, ';' AS sign FROM loans WHERE age > 70 ORDER BY age DESC"
    assert read_table(address, query=query).age.is_monotonic_decreasing
    assert read_table(address, query=f"{ALL} WHERE age > 99").shape == (0, 8)
    with pytest.raises(InputError, match="no_such"):
        read_table(address, query="SELECT * FROM no_such")


@pytest.mark.parametrize("address", ENGINES[:2], indirect=True)
def test_a_file_needs_no_address_and_is_never_overwritten(address, run):
    file = address.partition(":///")[2]
    assert len(read_table(Path(file), query=ALL)) == 1500
    assert "--query" in run("fit", file, "--target", "bad", fails=True).stderr
    fit = "fit", address, "--query", ALL, "--target", "bad"
    assert "is an input" in run(*fit, "-o", file, fails=True).stderr
    with pytest.raises(FileNotFoundError):
        read_table(f"{address}x", query=ALL)
    assert [path.name for path in Path().iterdir()] == [file]


@pytest.mark.parametrize("address", ENGINES[:1], indirect=True)
def test_validation_rows_have_their_own_query(address, run):
    fit = "fit", address, "--query", f"{ALL} LIMIT 1000", "--target", "bad"
    assert "500 held-out" in run(*fit, "--validation-query", f"{ALL} LIMIT 1000, 500").stdout
    loans()[:400].to_parquet("other.parquet")
    assert "400 held-out" in run(*fit, "--validation", "other.parquet").stdout
    assert "--validation-query" in run(*fit, "--validation", address, fails=True).stderr


def test_numbers_among_texts_keep_their_digits_in_sqlite(tmp_path):
    values = [*(np.arange(3000) + 123456.789), "", "NA"]
    with contextlib.closing(sqlite3.connect(tmp_path / "a.db")) as link, link:
        link.execute('CREATE TABLE t ("x""" real)')
        link.executemany("INSERT INTO t VALUES (?)", zip(values))
    column = read_table(tmp_path / "a.db", query="SELECT * FROM t")['x"']
    np.testing.assert_allclose(column, [*values[:-2], np.nan, np.nan], rtol=1e-14)


@posix_only
def test_the_types_of_postgresql(server):
    query = """SELECT 0.1::numeric AS a, 'low'::mood AS b, '2 days 3 hours'::interval AS c,
        '2024-01-01 12:00+02'::timestamptz AS d, '08:30'::time AS e, 7::smallint AS f,
        false AS g, 'ab'::char(4) AS h,
        9007199254740993::numeric(20) AS i"""
    assert read_table(server, query=query).iloc[0].tolist() == [
        *(0.1, "low", pd.Timedelta(hours=51), pd.Timestamp("2024-01-01 10:00Z")),
        *(datetime.time(8, 30), 7, False, "ab", 9007199254740993),
    ]
    for cell in ("'1.2.3.4'::inet", "12.5::money"):
        with pytest.raises(InputError, match="cast it"):
            read_table(server, query=f"SELECT {cell} AS a")


@posix_only
@pytest.mark.parametrize("kind", ["date", "timestamp", "timestamptz"])
def test_infinity_is_later_than_any_date(server, kind):
    cells = "ARRAY['-infinity', '1999-06-01', '2024-06-01', 'infinity', NULL]"
    column = read_table(server, query=f"SELECT unnest({cells})::{kind} AS ends").ends
    assert [x.year for x in column[:4]] == [1, 1999, 2024, 9999]
    assert pd.isna(column[4])
    model = DecisionTreeRegressor().fit(column[1:3].to_frame(), [1, 2])
    assert model.predict(column[:4].to_frame()).tolist() == [1, 1, 2, 2]
    assert read_table(server, query="SELECT time '24:00' AS t").t[0] == datetime.time.max


@on_each
def test_digits_that_were_stored_as_text_get_a_notice(address):
    with pytest.warns(PrunusWarning, match="Read the text in 'code' as numbers"):
        read_table(address, query="SELECT CAST('10' AS TEXT) AS code, 20 AS n")


@posix_only
def test_no_password_reaches_a_model_or_a_report(server, run):
    fit = "--query", ALL, "--target", "bad", "-o", "tree.json"
    texts = [run("fit", server, *fit, "--quick", "--report", "report.html").output]
    X = read_table(server.replace(PASSWORD, quote(PASSWORD, safe="")), query=ALL)
    model = PrunedTreeClassifier().fit(X.drop(columns="bad"), X.bad)
    assert model.model_.provenance.source == "postgres"
    texts += [str(X.attrs), *(path.read_text("utf-8") for path in Path().iterdir())]
    assert not any(part in text for text in texts for part in ("s3c", "wo:rd"))


@posix_only
def test_a_scored_query_keeps_its_keys(server, run):
    run("fit", server, "--query", ALL, "--target", "bad", "--quick", "-o", "tree.json")
    key = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
    query = f"SELECT '{key}'::uuid AS id, {10**25 + 1}::numeric AS long, * FROM loans LIMIT 1"
    scored = run("predict", "tree.json", server, "--query", query).stdout.replace('"', "")
    assert f"{key},{10**25 + 1}," in scored


@posix_only
def test_the_explorers_script_runs_without_the_password(server, run, monkeypatch, state_home):
    explorers, first, rest = [], f"{ALL} LIMIT 1000", f"{ALL} OFFSET 1000"
    monkeypatch.setattr("prunus.explorer.server.Explorer.wait", lambda x: explorers.append(x))
    queries = "--query", first, "--validation-query", rest
    run("explore", server, *queries, "--target", "bad", "--no-browser")
    with contextlib.closing(explorers[0]) as explorer:
        uses = explorer.session.state.setup.uses
        do(explorer, "start", uses=uses)
        script, page = explorer.script, explorer.session.view.html
    kept = [path.read_text() for path in state_home.rglob("*.json")]
    assert not any("s3c" in text for text in (script, page, *kept))
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    exec(script, names := {})
    assert (len(names["train"]), len(names["aside"])) == (1000, 500)


@posix_only
def test_no_password_reaches_a_message(server, run):
    bare = without_password(server)
    for address in (
        server.replace("clerk", "nobody"),
        server.replace("/postgres", "/none").replace("postgresql:/none", "postgresql:/postgres"),
        f"{server}?no_such_setting=1",
        server.replace("127.0.0.1", "[127.0.0.1"),
        f"{bare}?password=s3c%zz",
        f"{bare}?password=s3c",
        server.replace("postgresql", "oracle"),
        "host=127.0.0.1 password=s3c",
        *(server.replace("://", slip) for slip in (":/", ":", "//")),
        server.partition("://")[2],
    ):
        with pytest.raises(InputError) as caught:
            read_table(address, query=ALL)
        texts = [*traceback.format_exception(caught.value), repr(caught.value.__context__)]
        for words in (["fit", address, "--target", "bad"], ["show", address], ["example", address]):
            texts.append(run(*words, fails=True).output)
        assert not any(part in text for text in texts for part in ("s3c", "wo:rd")), texts


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("postgresql://a:b@c:d@host:5/db", "postgresql://a@host:5/db"),
        ("postgresql://host:5/db?user=a@b", "postgresql://host:5/db?user=a@b"),
        ("postgresql://a@host:5/db", "postgresql://a@host:5/db"),
        ("postgresql://a@corp:123/x@host/db", "postgresql://a@corp@host/db"),
        ("postgresql://host/db?password=b&user=a", "postgresql://host/db?user=a"),
        ("postgresql://host:5/db?password=b@c&user=a", "postgresql://host:5/db?user=a"),
    ],
)
def test_an_address_without_its_password(address, shown):
    assert without_password(address) == shown

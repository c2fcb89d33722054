"""The SQL, executed by servers that each test run starts for itself."""

import os
import shutil
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pymysql
import pytest
from processes import posix_only
from psycopg import sql
from tables import adjusted_scenario, assert_equals_model, scenario, texts_scenario

from prunus import DecisionTreeClassifier, DecisionTreeRegressor, read_table

pytestmark = posix_only

# The types of a scenario's columns.
IN_POSTGRES = ["float8"] * 2 + ["text"] + ["timestamp"] * 2 + ["timestamptz", "bool", "int", "text"]
IN_MYSQL = ["DOUBLE"] * 2 + ["TEXT"] + ["DATETIME(6)"] * 2
IN_MYSQL += ["TIMESTAMP(6) NULL", "BOOLEAN", "INT", "TEXT"]


def typed_times():
    """Times, months and durations under their own types, and a tree that asks about each."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "at": pd.to_datetime(rng.integers(0, 86_400_000, 200), unit="ms").time,
            "month": pd.period_range("2010-01", periods=200, freq="M"),
            "took": pd.to_timedelta(rng.integers(-(10**5), 3 * 10**6, 200), "s"),
        }
    )
    model = DecisionTreeRegressor(max_leaf_nodes=60).fit(X, rng.normal(size=200))
    assert model.model_.used_columns == [0, 1, 2]
    return model, X.assign(month=X.month.dt.to_timestamp().dt.date)


def cells_of(X):
    return [
        [None if pd.isna(cell) else cell for cell in row] for row in X.astype(object).to_numpy()
    ]


def hourly(zone):
    """Rows around the hour that New York skips, and a tree with a leaf for each."""
    X = pd.DataFrame({"at": pd.date_range("2024-03-10", periods=24, freq="h", tz=zone, unit="us")})
    return DecisionTreeRegressor().fit(X, range(24)), X


def in_postgres(link, model, X, types, **options):
    columns = sql.SQL(", ").join(
        sql.Identifier(n) + sql.SQL(f" {t}") for n, t in zip(X, types, strict=True)
    )
    try:
        link.execute("SET TIME ZONE 'America/New_York'")
        link.execute(sql.SQL('CREATE TABLE "my table" ({})').format(columns))
        with link.cursor().copy('COPY "my table" FROM STDIN') as stream:
            for first, row in zip(X.iloc[:, 0], cells_of(X), strict=True):
                stream.write_row([first, *row[1:]] if types[0] == "float8" else row)  # keeps NaN
        query = model.to_sql("public.my table", "postgres", **options)
        link.execute(f"CREATE TABLE scored AS {query}")
        return pd.DataFrame(link.execute("SELECT * FROM scored").fetchall()).iloc[:, len(types) :]
    finally:
        link.rollback()


def scenarios(n_plain):
    cases = [(scenario, x) for x in range(n_plain)] + [(adjusted_scenario, x) for x in range(3)]
    return pytest.mark.parametrize(("make", "seed"), cases)


@scenarios(8)
def test_postgresql_equals_the_model(postgres, make, seed):
    model, X = make(seed)
    assert_equals_model(in_postgres(postgres, model, X, IN_POSTGRES), model, X)


def assert_gives_the_reasons(run_on, types):
    for model, X in (scenario(0), scenario(2), adjusted_scenario(0), adjusted_scenario(1)):
        given = run_on(model, X, types, adverse_reasons=4).iloc[:, -4:]
        assert cells_of(given) == cells_of(model.adverse_reasons(X))


def test_postgresql_gives_the_adverse_reasons(postgres):
    assert_gives_the_reasons(partial(in_postgres, postgres), IN_POSTGRES)


def test_postgresql_reads_every_kind_of_column(postgres):
    for (model, X), types in (
        (texts_scenario(), None),
        (typed_times(), ["time", "date", "interval"]),
        (hourly("UTC"), ["timestamp"]),
    ):
        types = types or ["text"] * X.shape[1]
        assert_equals_model(in_postgres(postgres, model, X, types), model, X)


@pytest.fixture(scope="module", params=["mysqld", "mariadbd"])
def mysql(request, need):
    """MySQL, and MariaDB where it is installed too. Neither listens on the network."""
    is_mysql, server = request.param == "mysqld", shutil.which(request.param)
    if is_mysql:
        need(server and "mariadb" not in os.path.realpath(server), "MySQL")
    elif not server:
        pytest.skip("MariaDB is not installed")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "data").mkdir()
        command = [server, "--no-defaults", f"--datadir={folder}/data", f"--log-error={folder}/log"]
        command += ["--user=root"] * (os.geteuid() == 0)
        if is_mysql:
            subprocess.run([*command, "--initialize-insecure"], check=True)
        command += [f"--socket={folder}/socket", "--skip-networking"]
        with subprocess.Popen(
            [*command, "--mysqlx=OFF" if is_mysql else "--skip-grant-tables"]
        ) as process:
            try:
                while not Path(folder, "socket").exists():
                    assert process.poll() is None, Path(folder, "log").read_text()
                    time.sleep(0.1)
                yield lambda **options: pymysql.connect(
                    unix_socket=f"{folder}/socket", user="root", **options
                )
            finally:
                process.kill()


def in_mysql(
    connect, model, X, types, charset="utf8mb4", settings="time_zone = '-05:00'", **options
):
    columns = ", ".join(f"`{n.replace('`', '``')}` {t}" for n, t in zip(X, types, strict=True))
    X = X.apply(lambda x: x.dt.tz_convert(None) if getattr(x.dtype, "tz", None) else x)
    with connect(autocommit=True) as link, link.cursor() as cursor:
        cursor.execute("DROP DATABASE IF EXISTS d")
        cursor.execute("CREATE DATABASE d CHARACTER SET utf8mb4")
        cursor.execute("SET time_zone = '+00:00'")
        cursor.execute(f"CREATE TABLE d.t ({columns})")
        rows = [[getattr(x, "to_pydatetime", lambda x=x: x)() for x in row] for row in cells_of(X)]
        cursor.executemany(f"INSERT INTO d.t VALUES ({', '.join(['%s'] * len(types))})", rows)
    with connect(charset=charset, autocommit=True) as link, link.cursor() as cursor:
        cursor.execute(f"SET {settings}")
        # The bytes of the exported file, whatever the connection takes them for.
        query = model.to_sql("d.t", "mysql", **options)
        cursor.execute(f"CREATE TABLE d.scored AS {query}".encode())
    with connect() as link, link.cursor() as cursor:
        cursor.execute("SELECT * FROM d.scored")
        return pd.DataFrame(cursor.fetchall()).iloc[:, len(types) :]


@scenarios(6)
def test_mysql_equals_the_model(mysql, make, seed):
    model, X = make(seed)
    assert_equals_model(in_mysql(mysql, model, X, IN_MYSQL), model, X)


def test_mysql_gives_the_adverse_reasons(mysql):
    assert_gives_the_reasons(partial(in_mysql, mysql), IN_MYSQL)


def test_mysql_reads_every_kind_of_column(mysql):
    model, X = texts_scenario()
    assert_equals_model(in_mysql(mysql, model, X, ["TEXT"] * X.shape[1]), model, X)
    model, X = typed_times()
    in_seconds = X.assign(took=X.took.dt.total_seconds())
    assert_equals_model(in_mysql(mysql, model, in_seconds, ["TIME(6)", "DATE", "INT"]), model, X)


@pytest.mark.parametrize("charset", ["latin1", "utf8mb4"])
@pytest.mark.parametrize("mode", ["", "NO_BACKSLASH_ESCAPES,ANSI_QUOTES"])
def test_mysql_under_any_character_set_and_mode(mysql, charset, mode):
    levels = ["é", "e", "a\\b", "a\\\\b", "two\nlines", "it's", "😀", "x" * 53, "space "]
    X = pd.DataFrame({"x": pd.Categorical(levels)})
    model = DecisionTreeClassifier().fit(X, levels)
    outputs = in_mysql(mysql, model, X, ["TEXT"], charset, f"sql_mode = '{mode}'")
    assert_equals_model(outputs, model, X)


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    settings = {
        "spark.ui.enabled": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.sql.session.timeZone": "America/New_York",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as session:
        yield session


def in_spark(spark, model, X, folder):
    X.to_parquet(folder / "t.parquet", coerce_timestamps="us")
    spark.read.parquet(str(folder / "t.parquet")).createOrReplaceTempView("t")
    scored = spark.sql(model.to_sql("t", "spark"))
    return pd.DataFrame(scored.select(*scored.columns[X.shape[1] :]).collect())


@pytest.mark.spark
def test_spark_equals_the_model(spark, tmp_path, large_tree):
    levels = pd.DataFrame({"x": ["${x}", "", "$", "a\\${env:HOME}", "it's"]}, dtype="category")
    variables = DecisionTreeClassifier().fit(levels, levels.x), levels
    times = hourly(None), hourly("UTC"), (hourly("UTC")[0], hourly(None)[1])
    made = *map(scenario, range(4)), *map(adjusted_scenario, range(3))
    for model, X in (*made, texts_scenario(), variables, *times, large_tree(5)):
        assert_equals_model(in_spark(spark, model, X, tmp_path), model, X)


@pytest.mark.spark
def test_spark_on_the_times_and_intervals_that_it_wrote(spark, tmp_path):
    made = (
        "timestamp_seconds(1710028800 + id * 3600) AS at, make_dt_interval(id % 5, 1) AS took, id"
    )
    spark.sql(f"SELECT {made} FROM range(24)").createOrReplaceTempView("t")
    spark.table("t").drop("took").write.parquet(str(tmp_path / "t"))
    table = read_table(tmp_path / "t")
    table["took"] = pd.to_timedelta(table.id % 5 * 24 + 1, "h")
    for name, y in (("at", table.id), ("took", table.id % 5)):
        query = DecisionTreeRegressor().fit(table[[name]], y).to_sql("t", "spark")
        assert [row.prediction for row in spark.sql(query).collect()] == y.tolist()


@pytest.mark.spark
@pytest.mark.parametrize("dialect", ["spark", "databricks"])
@pytest.mark.parametrize("collation", ["UTF8_LCASE", "UNICODE_CI_AI"])
def test_a_collation_in_spark_plays_no_part(spark, dialect, collation):
    levels = pd.DataFrame({"x": ["a", "A", "e", "é"]}, dtype="category")
    for model, X in ((DecisionTreeRegressor().fit(levels, range(4)), levels), texts_scenario()):
        table = spark.createDataFrame(cells_of(X), list(X))
        collated = [table[f"`{name}`"].cast(f"STRING COLLATE {collation}") for name in X]
        table.select(*collated).toDF(*X).createOrReplaceTempView("t")
        leaves = [row.leaf for row in spark.sql(model.to_sql("t", dialect)).collect()]
        assert leaves == model.apply(X).tolist()

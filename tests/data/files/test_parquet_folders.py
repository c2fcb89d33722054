"""Folders of Parquet as other programs write them."""

from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from prunus import DecisionTreeClassifier, example, load, read_table

PARTS = [example.loans(200, seed).drop(columns="loan_id") for seed in range(3)]
WHOLE = pd.concat(PARTS, ignore_index=True).astype({"opened": "datetime64[ms]"})


def write(folder, change=lambda table: table, name="{}.parquet"):
    """Three files, of which the first is changed."""
    for number, part in enumerate(PARTS):
        table, path = pa.table(part), Path(folder, name.format(number))
        path.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(table if number else change(table), path, row_group_size=70)
    return folder


def replaced(name, make):
    return lambda table: table.set_column(table.column_names.index(name), name, make(table[name]))


SAME = {
    "columns in another order": lambda table: table.select(table.column_names[::-1]),
    "narrower numbers": replaced("age", lambda ages: ages.cast(pa.int8())),
    "floats for whole numbers": replaced("age", lambda ages: ages.cast(pa.float64())),
    "another kind of text": replaced("region", lambda regions: regions.cast(pa.string())),
    "a dictionary": replaced("region", lambda regions: regions.dictionary_encode()),
}


@pytest.mark.parametrize("name", SAME)
def test_files_that_store_the_same_values_differently(tmp_path, name):
    table = read_table(write(tmp_path, SAME[name]))
    pd.testing.assert_frame_equal(table[list(WHOLE)], WHOLE, check_dtype=False)


def test_a_column_that_is_blank_throughout_the_first_file(tmp_path):
    table = read_table(write(tmp_path, replaced("region", lambda regions: pa.nulls(len(regions)))))
    assert table.region[:200].isna().all()
    assert table.region[200:].equals(WHOLE.region[200:])


def test_what_spark_and_macos_leave_in_a_folder_is_skipped(tmp_path):
    folder = write(tmp_path / "_export")
    write(folder / "_temporary")
    for name in ("_SUCCESS", ".0.parquet.crc", "._0.parquet"):
        (folder / name).write_text("no table")
    assert len(read_table(folder)) == len(read_table(folder / "**" / "*.parquet")) == len(WHOLE)


@pytest.mark.parametrize(
    ("pattern", "values"),
    [
        ("202{}", [2020, 2021, 2022]),
        ("2024-01-1{}", list(pd.date_range("2024-01-10", periods=3))),
        ("00{}", ["000", "001", "002"]),
        ("a%2Fb {}", ["a/b 0", "a/b 1", "a/b 2"]),
    ],
)
def test_folder_names_become_columns(tmp_path, pattern, values):
    write(tmp_path, name=f"key={pattern}/region=kept in the file/part.parquet")
    table = read_table(tmp_path)
    assert table.key[::200].tolist() == values
    assert table.region.equals(WHOLE.region)


def test_a_folder_for_blank_keys(tmp_path):
    write(tmp_path, name="key={}/part.parquet")
    (tmp_path / "key=2").rename(tmp_path / "key=__HIVE_DEFAULT_PARTITION__")
    assert read_table(tmp_path).key[::200].tolist() == [0, 1, pd.NA]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.drop_columns("age"), "1.parquet disagree about the columns 'age'"),
        (replaced("age", lambda ages: ages.cast(pa.string())), "'age' holds int64 in .*1.parquet"),
        (lambda table: table.append_column("age", table["age"]), "2 columns are named 'age'"),
    ],
)
def test_files_that_disagree_are_named(tmp_path, change, message):
    with pytest.raises(ValueError, match=message):
        read_table(write(tmp_path, change))


def test_a_damaged_file_is_named(tmp_path):
    (write(tmp_path) / "1.parquet").write_bytes(b"PAR1 and then the disk was full")
    with pytest.raises(ValueError, match=r"1\.parquet is damaged"):
        read_table(tmp_path)


@pytest.mark.parametrize(
    "log", ["data/_delta_log/0.json", "data/.hoodie/x", "metadata/1.metadata.json"]
)
@pytest.mark.parametrize("name", ["data", "data/*/*.parquet", "data/key=1"])
def test_a_table_whose_files_can_hold_deleted_rows_is_refused(tmp_path, log, name):
    write(tmp_path, name="data/key={}/part.parquet")
    (tmp_path / log).parent.mkdir()
    (tmp_path / log).write_text("{}")
    with pytest.raises(ValueError, match="can hold deleted rows"):
        read_table(tmp_path / name)


def test_parts_without_a_suffix_are_read(tmp_path):
    (write(tmp_path) / "0.parquet").rename(tmp_path / "000000_0")
    (tmp_path / "README").write_text("Loans")
    assert len(read_table(tmp_path)) == len(read_table(tmp_path / "*")) == len(WHOLE)


@pytest.mark.parametrize("other", [Decimal("0.1"), 0.1])
def test_whole_numbers_and_decimals_are_widened(tmp_path, other):
    for name, value in (("a", 2**60), ("b", other)):
        pq.write_table(pa.table({"x": [value]}), tmp_path / f"{name}.parquet")
    assert read_table(tmp_path).x.tolist() == [2**60, 0.1]


def test_sparks_times_reach_the_year_9999_and_are_instants(run):
    times = [datetime(2024, 1, 1, 5), datetime(9999, 12, 31)]
    table = pa.table({"until": times * 5, "y": ["a", "b"] * 5})
    pq.write_table(table, "t.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    X = read_table("t.parquet")
    assert X.until[:2].tolist() == times
    run("fit", "t.parquet", "--target", "y", "--method", "none", "--quick", "-o", "tree.json")
    for model in (load("tree.json"), DecisionTreeClassifier().fit(X[["until"]], X.y)):
        assert "+00:00'" in model.to_sql("t", "spark")
    assert "9999-12-31" in run("predict", "tree.json", "t.parquet").stdout


def test_a_year_beyond_9999_is_named_with_its_column(run):
    times = pa.array([0, 1_608_822_900_000_000] * 5, pa.timestamp("ms"))
    pq.write_table(pa.table({"at": times, "x": range(10), "y": ["a", "b"] * 5}), "t.parquet")
    said = run("fit", "t.parquet", "--target", "y", fails=True).stderr
    assert "Column 'at' has a date in the year 52951" in said
    run("fit", "t.parquet", "--target", "y", "--ignore", "at", "--quick")


@pytest.mark.parametrize("odd", ["", " ", "NA", " north"])
def test_odd_declared_levels_predict_as_they_trained(run, odd):
    regions = pd.Categorical([odd, None, "north", "south"] * 5)
    table = pd.DataFrame({"region": regions, "y": [1, 2, 3, 4] * 5})
    table.to_parquet("table.parquet")
    run("fit", "table.parquet", "--target", "y", "--method", "none", "--quick", "-o", "tree.json")
    assert "Note" not in run("predict", "tree.json", "table.parquet", "-o", "out.parquet").output
    assert pd.read_parquet("out.parquet").prediction.tolist() == table.y.tolist()


def test_the_row_numbers_of_pandas_are_no_feature(run):
    Path("sorted").mkdir()
    for number, part in enumerate(PARTS):
        in_order = part.sort_values("defaulted", ignore_index=True)
        in_order.sample(frac=1, random_state=0).to_parquet(f"sorted/{number}.parquet")
    run("fit", "sorted", "--target", "defaulted", "--method", "none", "-o", "tree.json")
    assert list(load("tree.json").feature_names_in_) == list(WHOLE.drop(columns="defaulted"))

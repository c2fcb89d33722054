"""Formats other than plain CSV, files without a header, and hard workbooks."""

import bz2
import gzip
import io
import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from openpyxl.styles import PatternFill
from tables import workbook

from prunus import PrunusWarning, example, read_table

TABLE = example.loans(60).drop(columns="opened").astype({"loan_id": float, "age": float})
TEXT = TABLE.to_csv(index=False)


def zipped(**members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def arff(path):
    kinds = {"home": "{own,mortgage,rent,family}", "region": "string", "defaulted": "{'yes', 'no'}"}
    attributes = "".join(f"@attribute '{name}' {kinds.get(name, 'numeric')}\n" for name in TABLE)
    data = TABLE.to_csv(index=False, header=False, na_rep="?")
    path.write_text(f"% Loans\n@relation loans\n{attributes}@data\n{data}")


WRITERS = {
    "t.jsonl": lambda path: TABLE.to_json(path, orient="records", lines=True),
    "t.ndjson.gz": lambda path: TABLE.to_json(path, orient="records", lines=True),
    "t.feather": TABLE.to_feather,
    "t.arff": arff,
    "t.sav": lambda path: pyreadstat.write_sav(TABLE, path),
    "t.dta": lambda path: TABLE.to_stata(path, write_index=False),
    "t.xpt": lambda path: pyreadstat.write_xport(TABLE, path),
    "t.csv.bz2": lambda path: path.write_bytes(bz2.compress(TEXT.encode())),
    "t.zip": lambda path: path.write_bytes(
        zipped(**{"a/loans.csv": TEXT, "README.txt": "Loans", "__MACOSX/a/._loans.csv": "\0"})
    ),
    "parquet.zip": lambda path: path.write_bytes(zipped(**{"t.parquet": TABLE.to_parquet()})),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_is_the_same_table(run, name):
    WRITERS[name](Path(name))
    pd.testing.assert_frame_equal(read_table(name).astype(TABLE.dtypes), TABLE)
    run("fit", name, "--target", "defaulted", "--method", "none", "--quick", "-o", "tree.json")
    run("predict", "tree.json", name, "-o", "scored.csv")
    assert pd.read_csv("scored.csv").prediction.tolist() == TABLE.defaulted.tolist()


@pytest.mark.parametrize("name", [*WRITERS, "t.sas7bdat", "t.csv.xz", "t.xls"])
def test_a_damaged_file_of_any_format_gets_a_message(run, name):
    Path(name).write_bytes(b"not what it says\n" * 100)
    assert run("fit", name, "--target", "y", fails=True).stderr.startswith("Error: ")


def test_value_labels_and_declared_levels_are_kept(tmp_path, read):
    table = pd.DataFrame(
        {"size": [1.0, 3, 2, np.nan], "sex": [2.0, 1, 1, 9], "age": [30.0, 40, 50, 99]}
    )
    labels = {
        "size": {1: "small", 2: "medium", 3: "large"},
        "sex": {1: "m", 2: "f"},
        "age": {99: "?"},
    }
    options = {"variable_value_labels": labels, "variable_measure": {"size": "ordinal"}}
    pyreadstat.write_sav(table, tmp_path / "t.sav", **options)
    found = read_table(tmp_path / "t.sav")
    assert found["size"].dtype == pd.CategoricalDtype(["small", "medium", "large"], ordered=True)
    assert (found.sex.tolist(), found.age.dropna().tolist()) == (["f", "m", "m", "9"], [30, 40, 50])
    codes = read("@relation r\n@attribute zip {10115,20095,80331}\n@data\n20095\n?\n", "t.arff").zip
    assert codes.cat.categories.tolist() == ["10115", "20095", "80331"]
    assert codes.isna().tolist() == [False, True]


def test_json_lines_with_absent_keys_and_mixed_types(read):
    table = read(
        '{"a": 1.234, "b": true}\n\n{"a": "NA", "b": NaN}\n{"b": false, "a": 2}\n', "t.jsonl"
    )
    np.testing.assert_equal(table.a.tolist(), [1.234, np.nan, 2])
    assert table.b.tolist() == [True, pd.NA, False]
    assert read('{"a": NaN}\n{"a": 1.5}\n', "t.jsonl").a.isna().tolist() == [True, False]
    with pytest.raises(ValueError, match="Line 2 "):
        read('{"a": 1}\n[1]\n', "t.jsonl")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.json", "[]", "is JSON"),
        ("t.rds", gzip.compress(b"X"), "is a file of R"),
        ("t.csv", b"%PDF-1.7", "is a PDF"),
        ("t.csv", zipped(a="1"), "is a zip archive or a workbook"),
        ("t.zip", zipped(**{"train.csv": TEXT, "test.csv": TEXT}), "holds 'train.csv', 'test.csv'"),
    ],
    ids=range(5),
)
def test_anything_else_is_refused_for_what_it_is(read, name, content, message):
    with pytest.raises(ValueError, match=message):
        read(content, name)


@pytest.mark.parametrize("separator", [",", " ", "\t"])
def test_the_row_names_of_r(read, separator):
    named = TABLE.set_axis([f"row {n}" for n in range(60)])
    text = named.to_csv(sep=separator, index_label=False, quoting=2, na_rep="NA")
    pd.testing.assert_frame_equal(read(text).drop(columns="Unnamed: 0"), TABLE, check_dtype=False)


@pytest.mark.parametrize(
    "column", [["Ann Lee", "Bo Li"], ["31 Jan 2024", "1 Feb 2024"], ["12 High St", "3 Low Rd"]]
)
def test_one_column_with_spaces_stays_one(read, column):
    assert read("\n".join(["date of entry", *column * 9])).shape == (18, 1)


@pytest.mark.parametrize(
    "columns",
    [list(TABLE), ["amount", "age"], ["home", "region", "defaulted"], ["age", "defaulted"]],
    ids=" ".join,
)
@pytest.mark.parametrize("separator", [",", " "])
def test_a_file_without_a_header_is_asked_about(run, columns, separator):
    TABLE[columns].to_csv("t.csv", index=False, header=False, sep=separator, na_rep="?")
    flags = ["--delimiter", "space"] * (separator == " " and len(columns) < 4)
    said = run("fit", "t.csv", "--target", "y", *flags, fails=True).stderr
    assert "no header: line 1 looks like data" in said
    assert "Give --no-header to" in said
    table = read_table("t.csv", no_header=True, delimiter=separator)
    assert list(table) == [f"column{n + 1}" for n in range(len(columns))]
    pd.testing.assert_frame_equal(
        table.set_axis(columns, axis=1), TABLE[columns], check_dtype=False
    )


@pytest.mark.parametrize("header", ["0,1,2", "2019,2020,2021", "kind,400,410.5", "id,2024-01-01,x"])
def test_numbers_can_be_names(read, header):
    assert list(read(f"{header}\n" + "1,2,3\n4,0,1\n" * 5)) == header.split(",")


def test_a_repeated_name_can_be_ignored(run):
    Path("t.csv").write_text("x,note,note,y\n" + "1,a,b,u\n2,c,d,v\n" * 5)
    assert (
        "Numbers: x\n" in run("fit", "t.csv", "--target", "y", "--ignore", "note", "--quick").stdout
    )
    assert list(read_table("t.csv", ignore=["note"])) == ["x", "y"]


def test_real_numbers_in_a_workbook_have_no_decimal_mark(read):
    rows = [
        ["real", "typed", "both", "other"],
        [1.234, "1.500", 1.234, "1.250,5"],
        [2, "7", "1.500", "3"],
    ]
    for options in ({"decimal": ","}, {}):
        table = read(workbook(data=rows), "t.xlsx", **options)
        assert table.to_numpy().tolist() == [[1.234, 1500, 1.234, 1250.5], [2, 7, 1500, 3]]


def test_a_stray_word_in_a_workbook_is_not_taken_for_a_doubtful_mark(read):
    rows = [["x"], *([n + 0.25] for n in range(30)), ["about 7.25"]]
    with pytest.raises(ValueError, match="on line 32, which is not a number"):
        read(workbook(data=rows), "t.xlsx")


ROWS = [["x", "y"], [1, "a"], [2, "b"]]


def coloured(sheet):
    return lambda book: setattr(book[sheet]["BA1048576"], "fill", PatternFill("solid", "FF0000"))


def with_other_times(content):
    """The times in the archive's index then differ from those beside each member."""
    return re.sub(rb"(PK\x01\x02.{8})..", lambda found: found[1] + b"!\x01", content, flags=re.S)


HARD_WORKBOOKS = {
    "a longer hidden sheet": lambda: workbook(
        lambda book: setattr(book["lookup"], "sheet_state", "hidden"), data=ROWS, lookup=[["a"]] * 9
    ),
    "a far coloured cell": lambda: workbook(coloured("data"), data=ROWS),
    "one on another sheet": lambda: workbook(coloured("Sheet"), data=ROWS),
    "from row 401": lambda: workbook(data=[[]] * 400 + ROWS),
    "from C401, under a title": lambda: workbook(
        data=[[None, None, "Title"]] + [[]] * 399 + [[None, None, *row] for row in ROWS]
    ),
    "from C3": lambda: workbook(data=[[], []] + [[None, None, *row] for row in ROWS]),
    "times that differ": lambda: with_other_times(workbook(data=ROWS)),
}


@pytest.mark.parametrize("name", HARD_WORKBOOKS)
def test_the_visible_table_of_a_workbook(read, name):
    assert read(HARD_WORKBOOKS[name](), "t.xlsx").to_dict("list") == {"x": [1, 2], "y": ["a", "b"]}


def test_lines_of_a_workbook_are_its_row_numbers(read):
    content = workbook(data=[[], [], ["x"], *[[n] for n in range(30)], ["oops"]])
    with pytest.raises(ValueError, match="'oops' on line 34"):
        read(content, "t.xlsx", header_line=3)
    with pytest.warns(PrunusWarning, match="line 2, a row of units"):
        assert len(read(workbook(data=[ROWS[0], ["kg"], *ROWS[1:]]), "t.xlsx")) == 2


def test_a_date_cell_outside_the_calendar_is_named(read):
    def as_date(book):
        book["data"]["A4"].number_format = "yyyy-mm-dd"

    with pytest.raises(ValueError, match=r"line 4 of sheet 'data' .* outside the calendar"):
        read(workbook(as_date, data=[*ROWS, [-1e20, "c"]]), "t.xlsx")


def test_a_workbook_that_would_fill_memory_is_refused(read):
    def far_off(book):
        book["data"]["XFD1048576"] = 1

    with pytest.raises(ValueError, match="Cells in a sheet"):
        read(workbook(far_off, data=ROWS), "t.xlsx")
    with zipfile.ZipFile(io.BytesIO(workbook(data=[["x" * 32_000]]))) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    parts["xl/sharedStrings.xml"] = f"<sst><si><t>{'x' * 32_000}</t></si></sst>"
    rows = "".join(f'<row><c r="A{n}" t="s"><v>0</v></c></row>' for n in range(1, 200_001))
    parts["xl/worksheets/sheet2.xml"] = f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
    with pytest.raises(ValueError, match="Bytes of text in a sheet"):
        read(zipped(**parts), "t.xlsx")


@pytest.mark.parametrize(
    "values",
    [
        [0.1 + 0.2, 1e-7, 1e22, None, -3],
        [2**62 + 1, 2**62, None],
        [float("inf"), 1.5, float("nan")],
        [True, None, False],
        ["a,null", None, "né"],
    ],
    ids=str,
)
def test_json_lines_give_their_very_values(read, values):
    found = read("\n".join(json.dumps({"a": x, "b": 1}) for x in values), "t.jsonl").a
    assert [None if pd.isna(x) else x for x in found] == [x if x == x else None for x in values]


@pytest.mark.parametrize("n_columns", [50, 3000])
def test_a_wide_file_may_have_titles_and_units(read, n_columns):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, n_columns))).round(3)
    names, rows = table.add_prefix("c").to_csv(index=False).split("\n", 1)
    titles = "".join(f"Survey, part {number}\n" for number in range(12))
    with pytest.warns(PrunusWarning, match="line 1[34]"):
        found = read(f"{titles}{names}\n{','.join(['kg'] * n_columns)}\n{rows}")
    np.testing.assert_array_equal(found, table)
    with pytest.raises(ValueError, match="no header"):
        read(rows)

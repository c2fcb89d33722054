"""Files of SPSS, Stata and SAS: codes and labels, encodings, and dates by their format."""

import subprocess
import sys
from datetime import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from tables import assert_exports_agree

import prunus
from prunus import DecisionTreeClassifier, DecisionTreeRegressor, PrunusWarning, read_table
from prunus.common.messages import InputError
from prunus.data.files.cells import Reading
from prunus.data.files.sources import read_file

RNG = np.random.default_rng(0)
AGES = {**{age: str(age) for age in range(18, 89)}, 89: "89 or older"}
BANDS = {1: "under $1 000", 2: "$1 000 to 4 999", 3: "$5,000 to 9,999", 4: "$10000 or over"}
LABELS = {
    "scale": {1: "Low", 3: "Middle", 5: "High"},
    "age": AGES,
    "band": BANDS | {9: "refused"},
    "spent": {999998: "Weiß nicht", 999999: "Refused", 0: "None"},
    "town": {1: "York", 2: "Leeds", 3: "Bath", 8: "Don't know"},
    "y": {0: "no", 1: "yes"},
}
SURVEY = pd.DataFrame(
    {
        "scale": RNG.integers(1, 6, 400),
        "age": RNG.choice([*AGES, *[89] * 9], 400),
        "band": RNG.choice([*LABELS["band"]], 400),
        "spent": np.where(RNG.random(400) < 0.1, 999998, RNG.integers(0, 5000, 400)),
        "town": RNG.choice([*LABELS["town"]], 400),
        "y": RNG.integers(0, 2, 400),
    }
)
WRITERS = {"sav": pyreadstat.write_sav, "dta": pyreadstat.write_dta, "xpt": pyreadstat.write_xport}


def write(path, table=SURVEY, labels=LABELS, **more):
    if labels:
        more["variable_value_labels"] = {name: x for name, x in labels.items() if name in table}
    WRITERS[Path(path).suffix[1:]](table, str(path), **more)
    return path


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_what_each_kind_of_labelled_column_is_read_as(suffix, tmp_path):
    with pytest.warns(PrunusWarning, match="'spent', .* cells labelled 'Weiß nicht' read as blank"):
        table = read_table(write(tmp_path / f"t.{suffix}"))
    assert table.age.tolist() == SURVEY.age.tolist()
    assert table.spent.mean() == pytest.approx(SURVEY.spent[SURVEY.spent < 5000].mean())
    assert list(table.scale.cat.categories) == ["Low", "2", "Middle", "4", "High"]
    assert list(table.band.cat.categories) == list(BANDS.values())
    assert [table[x].cat.ordered for x in ("scale", "band", "town")] == [True, True, False]
    assert "Don't know" in set(table.town)
    declared = read_table(tmp_path / f"t.{suffix}", numeric=["band"], categorical=["age"])
    assert declared.band.max() == 4
    assert "89 or older" in set(declared.age)
    assert read_table(tmp_path / f"t.{suffix}", blanks="Don't know").town.nunique() == 3


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_a_row_scores_alike_in_any_batch_and_as_codes_or_labels(suffix, run):
    run("fit", write(f"t.{suffix}"), "--target", "y", "--method", "none", "--quick", "-o", "m.json")
    model = prunus.load("m.json")
    assert len(model.model_.used_columns) == 5
    leaves = model.apply(read_table(f"t.{suffix}"))
    assert model.predict(SURVEY).tolist() == SURVEY.y.map(LABELS["y"]).tolist()
    as_labels = SURVEY.apply(lambda x: x.map(LABELS[x.name]).fillna(x.astype(str)))
    for rows in (SURVEY.scale.isin([2, 4, 5]), SURVEY.spent > 5000, SURVEY.index == 7):
        SURVEY[rows].to_csv("codes.csv", index=False)
        as_labels[rows].to_csv("labels.csv", index=False)
        for name in (write(f"part.{suffix}", SURVEY[rows]), "codes.csv", "labels.csv"):
            run("predict", "m.json", name, "-o", "out.csv")
            assert pd.read_csv("out.csv").leaf.tolist() == leaves[rows].tolist()
            table = pd.read_csv(name) if name == "labels.csv" else read_table(name)
            assert model.apply(table).tolist() == leaves[rows].tolist()
            assert "accuracy 1," in run("evaluate", "m.json", name).stdout
    assert_exports_agree(model, SURVEY.astype(float))
    assert "on 400 of 400" in run("export", "m.json", "--verify", f"t.{suffix}").output
    run("predict", "m.json", f"t.{suffix}", "-o", "out.csv")
    assert pd.read_csv("out.csv").town.tolist() == as_labels.town.tolist()


def test_a_label_leads_where_a_later_file_has_other_codes(tmp_path):
    table, labels = pd.DataFrame({"sex": [1, 2] * 5, "y": [0, 1] * 5}), {1: "male", 2: "female"}
    model = DecisionTreeClassifier().fit(
        read_table(write(tmp_path / "a.sav", table, {"sex": labels})), "y"
    )
    for later, expected in (({2: "male", 1: "female"}, 1 - table.y), ({1: "M", 2: "F"}, table.y)):
        path = write(tmp_path / "b.sav", table, {"sex": later})
        for read in (read_table(path, like=model), read_table(path)):
            assert model.predict(read).tolist() == expected.tolist()


def test_the_model_keeps_the_variables_labels(tmp_path):
    titles = {"age": "Age of respondent", "town": "Where do you live?"}
    path = write(tmp_path / "t.sav", column_labels=titles)
    DecisionTreeClassifier().fit(read_table(path), "y").save(tmp_path / "m.json")
    model = prunus.load(tmp_path / "m.json")
    assert {x.name: x.title for x in model.model_.schema.columns if x.title} == titles
    assert "Age of respondent" in model.report()._repr_html_()


@pytest.mark.parametrize("suffix", WRITERS)
def test_the_encoding_is_obeyed_and_advice_is_never_what_failed(suffix, tmp_path):
    path = write(tmp_path / f"t.{suffix}", pd.DataFrame({"town": ["K#ln", "x"], "n": [1, 2]}), {})
    path.write_bytes(path.read_bytes().replace(b"K#ln", b"K\xf8ln"))
    assert read_table(path, encoding="latin-1").town[0] == "Køln"
    assert read_table(path, encoding="cp1250").town[0] == "Křln"
    with pytest.raises(InputError, match=r"not UTF8 text.*'cp1252' or encoding='cp1250'"):
        read_table(path, encoding="UTF8")


DAY_1960, SECOND_1582 = 22551, (18898 + 141428) * 86400  # 28 September 2021
DATE = pd.Timestamp("2021-09-28")


@pytest.mark.parametrize(
    ("suffix", "stored_format", "number", "expected"),
    [
        ("dta", "%tdDD/NN/CCYY", DAY_1960, DATE),
        ("dta", "%-td", DAY_1960, DATE),
        ("dta", "%tcCCYY-NN-DD_HH:MM", DAY_1960 * 86400e3 + 6e4, DATE + pd.Timedelta(minutes=1)),
        ("dta", "%tcHH:MM", 9e6, time(2, 30)),
        ("dta", "%tw", 61 * 52 + 2, pd.Timestamp("2021-01-15")),
        ("dta", "%tm", 740, pd.Period("2021-09")),
        ("dta", "%tqCCYY!qq", 246, pd.Period("2021Q3")),
        ("dta", "%th", 123, pd.Period("2021Q3")),
        ("dta", "%ty", 2021, 2021),
        ("xpt", "MONYY7.", DAY_1960, pd.Period("2021-09")),
        ("xpt", "YYQ6.", DAY_1960, pd.Period("2021Q3")),
        ("xpt", "YYMMDDN8.", DAY_1960, DATE),
        ("xpt", "WORDDATE18.", DAY_1960, DATE),
        ("xpt", "DATETIME20.", DAY_1960 * 86400, DATE),
        ("xpt", "HHMM5.", 9000, time(2, 30)),
        ("xpt", "DOLLAR8.", 9000, 9000),
        ("sav", "MOYR8", SECOND_1582, pd.Period("2021-09")),
        ("sav", "QYR8", SECOND_1582, pd.Period("2021Q3")),
        ("sav", "EDATE10", SECOND_1582, DATE),
        ("sav", "TIME8", 26 * 3600, pd.Timedelta(hours=26)),
        ("sav", "DTIME11", 3600, pd.Timedelta(hours=1)),
    ],
)
def test_dates_go_by_the_family_of_their_format(suffix, stored_format, number, expected, run):
    table = pd.DataFrame({"at": [float(number), np.nan], "y": [1.0, 2.0]})
    path = write(f"t.{suffix}", table, {}, variable_format={"at": stored_format})
    found = read_table(path)
    assert (found["at"][0], pd.isna(found["at"][1])) == (expected, True)
    assert read_table(path, numeric=["at"])["at"][0] == number
    # A model that learned the bare numbers goes on reading those.
    for known in (found, table):
        DecisionTreeRegressor().fit(known, "y").save("m.json")
        run("predict", "m.json", path, "-o", "out.csv")
        assert pd.read_csv("out.csv").prediction.tolist() == [1, 2]


def test_periods_in_parquet_before_pandas_has_met_one(tmp_path):
    periods = {x: pd.period_range("2020-01-01", periods=8, freq=x) for x in "MQD"}
    pd.DataFrame(periods).to_parquet(path := tmp_path / "t.parquet")
    code = f"import prunus; print(*prunus.read_table({str(path)!r}).iloc[1])"
    said = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert said.stdout.split() == ["2020-02", "2020Q2", "2020-01-02"]
    for name, words in (("M", "2020-04"), ("Q", "2020Q4"), ("D", "2020-01-04")):
        model = DecisionTreeClassifier().fit(read_table(path)[[name]], np.arange(8) > 3)
        assert f"{words} →" in model.to_text()


def test_user_missing_codes_are_blanks_in_a_plain_file_too(tmp_path):
    table = pd.DataFrame({"x": [1.0, 2, 50, 98] * 5, "y": [0, 0, 1, 0] * 5})
    path = write(tmp_path / "t.sav", table, {}, missing_ranges={"x": [{"lo": 97, "hi": 99}]})
    model = DecisionTreeClassifier().fit(read_table(path), "y")
    assert model.predict(pd.DataFrame({"x": [96, 97, 98, 99]})).tolist() == [1, 0, 0, 0]


def test_codes_that_were_assigned_afresh_go_by_their_labels(tmp_path):
    table = pd.DataFrame({"x": [1, 2, 3] * 5, "y": [10.0, 20, 30] * 5})
    first = write(tmp_path / "a.sav", table, {"x": {1: "North", 2: "South", 3: "East"}})
    model = DecisionTreeRegressor().fit(read_table(first), "y")
    later = write(tmp_path / "b.sav", table[:3], {"x": {1: "Central", 2: "NORTH", 3: "south"}})
    assert read_table(later, like=model).x.tolist() == ["Central", "North", "South"]


def test_an_answer_that_only_sounds_unknown_or_is_a_top_code_stays(tmp_path):
    table = pd.DataFrame({"pay": [*range(100, 5000, 100), 999999], "well": [1, 2] * 25})
    table["days"] = [*range(1, 26), *range(1, 25), 88]
    labels = {"pay": {999999: "1 million or more"}, "days": {88: "None"}}
    labels["well"] = {1: "Know well", 2: "Don't know well"}
    path = write(tmp_path / "t.sav", table, labels, variable_measure={"well": "ordinal"})
    with pytest.warns(PrunusWarning, match="88 is read as that amount, though it is labelled"):
        assert read_table(path).notna().all(axis=None)
    with pytest.raises(InputError, match="not utf-16 text"):
        read_table(path, encoding="utf-16")


@pytest.mark.parametrize("other", ["v.csv", "v.sav"])
def test_a_validation_table_is_read_by_the_labels_of_training(other, run):
    SURVEY.to_csv("v.csv", index=False)
    write("v.sav")
    run(
        "fit",
        write("t.sav"),
        "--target",
        "y",
        "--validation",
        other,
        "--size-rule",
        "min",
        "-o",
        "m.json",
    )
    assert prunus.load("m.json").classes_.tolist() == ["no", "yes"]
    run("fit", "t.sav", "--target", "spent", "--validation", other, "-o", "m.json")
    assert prunus.load("m.json").predict(SURVEY).max() < 5000


@pytest.mark.parametrize("middle", [{}, {3: "Middle"}])
def test_a_reversed_scale_with_unlabelled_points_is_refused(middle, tmp_path):
    table = pd.DataFrame({"x": [1, 2, 3, 4, 5] * 3, "y": [1.0, 2, 3, 4, 5] * 3})
    first = write(tmp_path / "a.sav", table, {"x": {1: "Low", 5: "High"} | middle})
    later = write(tmp_path / "b.sav", table, {"x": {1: "High", 5: "Low"} | middle})
    with pytest.raises(InputError, match="'High' has the code 1 here, but had 5"):
        read_table(later, like=DecisionTreeRegressor().fit(read_table(first), "y"))


def test_a_reversed_scale_is_refused_where_a_code_has_no_label(tmp_path):
    def survey(codes, labels):
        return write(tmp_path / "t.sav", pd.DataFrame({"q": codes}), {"q": labels})

    X = read_table(survey([1, 2, 3] * 9, {1: "Bad", 2: "Fair", 3: "Good"}))
    model, ends = DecisionTreeRegressor().fit(X, [1, 2, 3] * 9), {1: "Good", 3: "Bad"}
    assert model.predict(read_table(survey([1, 3], ends), like=model)).tolist() == [3, 1]
    with pytest.raises(InputError, match="code 2 has no label here"):
        read_table(survey([1, 2], ends), like=model)


def test_statas_lettered_blanks_are_blanks_in_a_later_csv(tmp_path, read):
    table, labels = pd.DataFrame({"q": [1, 2, "a"] * 9}), {1: "Yes", 2: "No", "a": "Refused"}
    path = write(tmp_path / "t.dta", table, {"q": labels}, missing_user_values={"q": ["a"]})
    model = DecisionTreeRegressor().fit(read_table(path), [1, 2, 9] * 9)
    later = read("q,z\n.a,1\nRefused,1\nNo,1\n1,1\n", like=model)
    assert model.predict(later).tolist() == [9, 9, 2, 1]


def test_nines_that_only_a_later_file_labels_are_blanks(tmp_path):
    model = DecisionTreeRegressor().fit(pd.DataFrame({"age": [20, 80, np.nan]}), [1, 2, 3])
    labels = {"age": {999: "Keine Angabe", 99: "99 or older"}}
    path = write(tmp_path / "t.dta", pd.DataFrame({"age": [20, 99, 999]}), labels)
    with pytest.warns(PrunusWarning, match="'Keine Angabe' are read as blank"):
        assert model.predict(read_table(path, like=model)).tolist() == [1, 2, 3]


def test_new_codes_for_unknown_are_blanks_in_the_target_too_but_a_scale_stays(tmp_path):
    table = pd.DataFrame({"x": [-2, 2, np.nan], "y": [1.5, 2.5, 3.5]})
    model = DecisionTreeRegressor().fit(table, "y")
    later = pd.DataFrame({"x": [-2, 2, -9, 2], "y": [1.5, 2.5, 3.5, 999]})
    labels = {"x": {-9: "Proxy", -2: "Against", 2: "For"}, "y": {999: "Refused"}}
    rows = read_file(write(tmp_path / "t.sav", later, labels), Reading())
    result = model.validate(rows, "y")
    assert (len(result.leaves), result.score) == (3, 1)

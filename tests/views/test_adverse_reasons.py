"""Adverse reasons, against moves that are worked out from the training rows themselves."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import sqlglot
from planted import KINDS, estimator, fitted, planted
from tables import adjusted_scenario, scenario, texts_scenario

import prunus
from prunus.common.messages import InputError
from prunus.views.exports.verify import verify


def brute_force(model, X, new, weight=None):
    """Return each new row's move by column, from means over the training rows."""
    inner, parts = model.model_, model.contributions(pd.concat([X, new], ignore_index=True))
    if not inner.adjusted and hasattr(model, "predict_proba"):
        parts = parts / (1 + parts)
    elif inner.adjusted and inner.adjusted.scale != "units":
        parts = np.log(parts)
    trained, own = parts[: len(X)].to_numpy(), parts[len(X) :].to_numpy()
    passes, paths = (model.decision_path(x).toarray() > 0 for x in (X, new))
    weight = np.ones(len(X)) if weight is None else weight
    means = (weight * trained[:, 0]) @ passes / (weight @ passes)
    moves = pd.DataFrame(0.0, range(len(new)), X.columns)
    for row, path in enumerate(map(np.flatnonzero, paths)):
        for node, child in pairwise(path):
            moves.iloc[row, inner.tree.column[node]] += means[child] - means[node]
    for place, name in enumerate(
        getattr(model, "adjustments_", pd.DataFrame(columns=["column"])).column, 1
    ):
        moves[name] += own[:, place] - np.average(trained[:, place], weights=weight)
    return moves


def assert_ranked_as(reasons, moves):
    for said, (_, move) in zip(reasons.to_numpy(), moves.iterrows(), strict=True):
        wanted = move[move > 1e-9].sort_values(ascending=False).index[:4].tolist()
        assert [x and x.split()[0] for x in said] == [*wanted, *[None] * (4 - len(wanted))]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("is_weighted", [False, True])
def test_a_plain_tree(kind, is_weighted):
    X, y, roles, _ = planted(kind, 2000)
    weight = np.where(X.age > 40, 3.0, 1.0) if is_weighted else None
    model = estimator(kind, adjustments=0, search="fair").fit(X, y, weight, **roles)
    new = planted(kind, 150, 1).X
    assert_ranked_as(model.adverse_reasons(new), brute_force(model, X, new, weight))


@pytest.mark.parametrize("kind", KINDS)
def test_with_adjustments(kind):
    model, X, new = fitted(kind), planted(kind).X, planted(kind, 150, 1).X
    assert_ranked_as(model.adverse_reasons(new), brute_force(model, X, new))


def is_true_of(row, reason):
    name, *words = reason.split()
    value, said = row[name], " ".join(words)
    if pd.isna(value) or said == "is blank":
        return pd.isna(value) and said == "is blank"
    if isinstance(value, str):
        if value == "unheard of":
            return "not seen" in said
        return said == f"is {value}"
    low = float(words[1]) if words[0] == "over" else -np.inf
    return low < value <= (float(words[-1]) if "up to" in said else np.inf)


@pytest.mark.parametrize("adjustments", [0, "auto"])
@pytest.mark.parametrize("event", ["yes", "no"])
def test_every_reason_is_true_of_its_row_and_points_the_right_way(adjustments, event):
    X, y, _, _ = planted("odds")
    model = estimator("odds", adjustments=adjustments).fit(X, y)
    model = model.decide(threshold=0.3, event_class=event)
    new = planted("odds", 400, 1).X.mask(np.random.default_rng(0).random((400, 7)) < 0.05)
    new.loc[:20, "plan"] = "unheard of"
    reasons = model.adverse_reasons(new, most=7)
    for row, said in zip(new.to_dict("records"), reasons.to_numpy(), strict=True):
        assert all(is_true_of(row, reason) for reason in said if reason), (row, said)
    sentences = set(reasons.to_numpy().ravel()) - {None}
    assert ("region is north" in sentences) == (event == "yes")
    assert ("region is south" in sentences) == (event == "no")


def test_a_favourable_question_is_left_out_of_the_words():
    income = np.repeat([10, 50, 90], [100, 100, 2000])
    y = np.tile(np.arange(100), 22) < np.repeat([95, 60, 2], [100, 100, 2000])
    X = pd.DataFrame({"inc": income})
    model = prunus.DecisionTreeClassifier().fit(X, y).relabel(columns={"inc": "Income"})
    said = model.adverse_reasons(pd.DataFrame({"inc": [10, 50, 90]}, list("abc")), 1).reason_1
    assert said.to_dict() == {"a": "Income up to 30", "b": "Income up to 70", "c": None}
    assert "'Income up to 70'" in model.to_sql("t", adverse_reasons=True)


def test_a_reason_names_only_the_values_that_count_against_a_row():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.integers(18, 81, 8000), "x": rng.normal(size=8000)})
    y = rng.logistic(size=8000) < ((X.age - 45) / 15) ** 2 - 2 + X.x
    model = prunus.PrunedTreeClassifier(adjustments="auto").fit(X, y)
    assert (model.adjustments_.column == "age").sum() > 1
    ages = pd.DataFrame({"age": range(18, 81), "x": -1.0})
    is_adverse, said = brute_force(model, X, ages).age > 0, model.adverse_reasons(ages).reason_1
    assert (is_adverse.iloc[[0, 27, -1]].tolist(), said.nunique()) == ([True, False, True], 2)
    covered = [any(is_true_of(x, y) for y in said.dropna()) for x in ages.to_dict("records")]
    assert covered == is_adverse.tolist()
    assert verify(model.model_, ages, "duckdb", 2).n_agreeing == len(ages)


def test_a_category_is_worded_by_the_rows_own_level_in_full():
    X = pd.DataFrame({"town": [f"{'Long ' * 9}{n}" for n in range(20)] * 10})
    model = prunus.DecisionTreeRegressor().fit(X, X.index % 2)
    assert model.adverse_reasons(X[1::2]).reason_1.tolist() == ("town is " + X.town[1::2]).tolist()


def test_a_file_keeps_the_reasons(tmp_path):
    model, X = fitted("odds"), planted("odds", 200).X
    model.save(tmp_path / "a.json")
    assert prunus.load(tmp_path / "a.json").adverse_reasons(X).equals(model.adverse_reasons(X))


@pytest.mark.parametrize("dialect", ["duckdb", "sqlite"])
def test_the_sql_gives_the_same(dialect):
    flags = pd.DataFrame({"a": [0, 1, 0, 1], "b": [0, 0, 1, 1]})
    tied = prunus.DecisionTreeRegressor().fit(flags, flags.a / 3 + flags.b / 3)
    cases = [scenario(0), scenario(2), *map(adjusted_scenario, range(3)), texts_scenario()]
    cases += [(tied, flags), (tied, flags * [2, -0.5]), (tied.prune(1), flags)]
    for model, X in cases:
        assert verify(model.model_, X, dialect, 4).n_agreeing == len(X)


@pytest.mark.parametrize("dialect", ["tsql", "bigquery", "snowflake", "spark", "databricks"])
def test_the_other_dialects_parse(dialect):
    for model, _ in (scenario(0), adjusted_scenario(0)):
        query = model.to_sql("t", dialect.replace("tsql", "sqlserver"), adverse_reasons=2)
        names = sqlglot.parse_one(query, dialect).named_selects
        assert [name.lower() for name in names[-2:]] == ["reason_1", "reason_2"]


def test_the_command_line(scoring, run, classifier):
    run("predict", "tree.json", "loans.csv", "--adverse-reasons", "-o", "scored.csv")
    wanted = classifier.adverse_reasons(prunus.read_table("loans.csv")).fillna("")
    got = pd.read_csv("scored.csv", keep_default_na=False)[wanted.columns]
    assert got.to_numpy().tolist() == wanted.to_numpy().tolist()
    done = run("export", "tree.json", "--adverse-reasons", 2, "--verify", "loans.csv")
    assert ("reason_2" in done.stdout, "reason_3" in done.stdout) == (True, False)


def test_what_has_no_reasons_is_refused(classifier, loans):
    for most in (0, 21, 1.5, True):
        with pytest.raises(InputError, match="from 1 to 20"):
            classifier.adverse_reasons(loans[0], most)
    three = prunus.DecisionTreeClassifier().fit([[0], [1], [2]], list("abc"))
    with pytest.raises(InputError, match="event_class"):
        three.adverse_reasons([[0]])
    assert (
        three.decide(top=0.5, event_class="c").adverse_reasons([[2]]).reason_1[0] == "x0 over 1.5"
    )

"""What every view must say, or keep to itself, about an awkward tree."""

import numpy as np
import pytest
from tables import IS_LATE, ROW, assert_exports_agree, both_classifiers, one_column, rare_events

from prunus import DecisionTreeClassifier, DecisionTreeRegressor, PrunedTreeClassifier, load


def test_views_say_that_probabilities_are_reweighted():
    X, y = rare_events()
    model = PrunedTreeClassifier(class_weight="balanced").fit(X, y)
    picture = " ".join(text.get_text() for text in model.plot().texts)
    views = [model.to_text(), model.rules().note[0], model.explain(X).reason[0], picture]
    views += [model.to_sql("t"), model.to_python(), model.to_dot(), model._repr_html_()]
    assert ["reweighted" in view for view in views] == [True] * 8


def test_a_split_on_blanks_reads_as_such():
    rules = (
        DecisionTreeClassifier().fit(one_column(np.where(IS_LATE, np.nan, 5)), IS_LATE).rules().rule
    )
    assert rules.tolist() == ["x is not blank", "x is blank"]


@both_classifiers
def test_blanks_go_the_same_way_in_every_view(kind):
    X, y = one_column(np.repeat([1, 2, 2, np.nan], 50)), np.repeat([1, 0, 0, 1], 50)
    model = kind().fit(X, y)
    assert model.predict(one_column([np.nan])).tolist() == [1]
    words = f"x up to {1.5 if kind is DecisionTreeClassifier else 1}, or blank"
    assert f"{words} → 1" in model.to_text()
    assert words in [text.get_text() for text in model.plot().texts]
    assert_exports_agree(model, X)


def test_conditions_on_one_column_merge():
    numbers = DecisionTreeClassifier().fit(one_column(ROW), (ROW >= 50) & (ROW < 120)).rules().rule
    assert numbers[1] == "x over 49.5 and up to 119.5"
    x = np.repeat(list("abcd"), [80, 60, 40, 20])
    levels = (
        DecisionTreeRegressor()
        .fit(one_column(x), np.repeat([0, 1, 10, 11], [80, 60, 40, 20]))
        .rules()
        .rule
    )
    assert levels.tolist() == ["x is a", "x is b", "x is c", "x is d"]


def test_names_never_reach_a_saved_model_or_a_report(tmp_path):
    X = one_column(ROW % 7).assign(mail=[f"user{min(n, 195)}@example.org" for n in ROW])
    model = PrunedTreeClassifier().fit(X, IS_LATE)
    model.save(tmp_path / "tree.json")
    model.report(tmp_path / "report.html", X, IS_LATE)
    assert ["example.org" in path.read_text() for path in tmp_path.iterdir()] == [False, False]


@pytest.mark.slow
def test_a_very_deep_tree(tmp_path):
    X = one_column(np.arange(3001))
    DecisionTreeClassifier().fit(X, X.x % 2).save(tmp_path / "tree.json")
    model = load(tmp_path / "tree.json")
    assert (model.get_depth(), model.score(X, X.x % 2)) == (3000, 1)
    assert model.to_text().count("→") == 3001
    assert model.to_sql("t").count("CASE") == 4
    assert "folded" in model._repr_html_()
    assert_exports_agree(model, X[::50])

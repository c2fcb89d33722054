"""Pictures, text, rules and reasons."""

import itertools
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from legibility import words_of
from scipy import stats
from sklearn import tree as reference

import prunus
from prunus.common import formats


def bushy(n_leaves, n_classes, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "a rather long column name, with $ and $ signs": rng.choice(
                [f"district {n}" for n in range(40)], 900
            ),
            "x": np.where(rng.random(900) < 0.1, np.nan, rng.lognormal(11, 1, 900)),
            "</script>": rng.random(900),
        }
    )
    kind = prunus.DecisionTreeClassifier if n_classes else prunus.DecisionTreeRegressor
    return kind(max_leaf_nodes=n_leaves).fit(X, rng.integers(0, n_classes or 10**6, 900)), X


@pytest.mark.parametrize("n_leaves", [2, 9, 60, 200])
@pytest.mark.parametrize("n_classes", [0, 2, 11])
@pytest.mark.slow
def test_no_words_overlap_or_leave_the_picture(n_leaves, n_classes):
    ax = bushy(n_leaves, n_classes, seed=n_leaves)[0].plot()
    boxes = [(text.get_text(), text.get_window_extent().padded(-1)) for text in ax.texts]
    assert [
        (a, b) for (a, one), (b, other) in itertools.combinations(boxes, 2) if one.overlaps(other)
    ] == []
    assert [words for words, box in boxes if not ax.bbox.contains(box.x1, box.y1)] == []
    assert n_leaves < 200 or any("folded" in words for words, _ in boxes)


def test_a_highlighted_path_is_unfolded():
    model, X = bushy(200, 2)
    row = np.asarray(model.decision_path(X).sum(axis=1)).argmax()
    for highlight in (X.iloc[row], X.iloc[[row]], X.iloc[row].to_dict()):
        assert str(model.apply(X)[row]) in words_of(model.plot(highlight=highlight, max_leaves=4))


def test_picture_files(tmp_path):
    model, _ = bushy(20, 2)
    for suffix in ("svg", "png", "pdf"):
        model.plot(tmp_path / f"tree.{suffix}")
    assert "</script>" in "".join(ElementTree.parse(tmp_path / "tree.svg").getroot().itertext())
    assert (tmp_path / "tree.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "tree.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(ValueError, match="must end in"):
        model.plot(tmp_path / "tree.gif")


def test_a_notebook_shows_the_verdict_and_the_picture(classifier):
    card = classifier._repr_mimebundle_()["text/html"]
    assert "<svg" in card
    assert "the chance that defaulted is yes runs from" in card
    assert "PrunedTreeClassifier" in prunus.PrunedTreeClassifier()._repr_html_()


def test_scikit_learns_calls_work():
    X, y = np.array([[1.5], [2.5], [3.5], [6.5]]), [0, 0, 1, 1]
    names = {"feature_names": ["size"], "class_names": ["small", "large"]}
    model = prunus.DecisionTreeClassifier().fit(X, y)
    expected = reference.export_text(
        reference.DecisionTreeClassifier().fit(X, y), show_weights=True, **names
    )
    expected = expected.replace("<= 3.00", "up to 3").replace(">  3.00", "over 3")
    text = prunus.export_text(model, show_weights=True, **names)
    assert text.removeprefix(expected).startswith("A blank that no branch mentions")
    _, ax = plt.subplots()
    assert prunus.plot_tree(model, filled=True, impurity=True, fontsize=8, **names) is ax
    assert {"size up to 3", "large", "Gini"} <= set(words_of(ax))


@pytest.mark.parametrize("x", ["leaves", "penalty", "depth", "splits"])
def test_the_pruning_curve_shows_the_table(classifier, x):
    training, validation, *chosen = classifier.plot_pruning(x).lines
    table = classifier.pruning_table_
    assert training.get_ydata()[0] == pytest.approx(table.train_error[0])
    if x != "depth":
        assert np.array_equal(validation.get_ydata(), table.cv_error)
        assert chosen[0].get_xdata()[0] == validation.get_xdata()[table.chosen.argmax()]


def test_the_boundary_shows_the_predictions(loans):
    X, y = loans[0][["income", "amount"]], loans[1]
    model = prunus.DecisionTreeClassifier(max_depth=4).fit(X, y)
    mesh = model.plot_boundary(X, y).collections[0]
    corners = mesh.get_coordinates()
    inside = pd.DataFrame(
        (0.9 * corners[1:, 1:] + 0.1 * corners[:-1, :-1]).reshape(-1, 2), columns=X.columns
    )
    assert np.array_equal(model.classes_[mesh.get_array().ravel()], model.predict(inside))


def test_the_boundary_takes_categories_and_dates(regressor, amounts):
    ax = regressor.plot_boundary(*amounts, columns=["home", "opened"])
    ax.figure.canvas.draw()
    assert [label.get_text() for label in ax.get_xticklabels()] == sorted(set(amounts[0].home))


def test_importance_bars(classifier):
    widths = [bar.get_width() for bar in classifier.plot_importance().patches]
    assert widths == sorted(filter(None, classifier.feature_importances_), reverse=True)


def test_rules_give_real_rows_and_their_intervals(classifier, loans, regressor, amounts):
    leaves = classifier.apply(loans[0])
    for rule in classifier.rules().itertuples():
        hits = loans[1][leaves == rule.leaf] == rule.rate_of
        interval = stats.binomtest(hits.sum(), len(hits)).proportion_ci(method="wilson")
        assert (rule.rows, rule.observed) == pytest.approx((len(hits), hits.mean()))
        assert rule.count == f"{hits.sum():,} of {len(hits):,}"
        assert rule.low <= interval.low < interval.high <= rule.high
        assert rule.high - rule.low < 1.5 * (interval.high - interval.low)
    leaves = regressor.apply(amounts[0])
    for rule in regressor.rules().itertuples():
        y = amounts[1][leaves == rule.leaf]
        interval = stats.ttest_1samp(y, 0).confidence_interval()
        assert rule.observed == pytest.approx(y.mean())
        assert rule.low < y.mean() < rule.high
        assert 0.9 < (rule.high - rule.low) / (interval.high - interval.low) < 2.5


def test_a_reason_speaks_of_its_own_row():
    X = pd.DataFrame({"x": [1, 2, 3, np.nan] * 6, "kind": ["a"] * 16 + ["b"] * 8})
    model = prunus.DecisionTreeRegressor().fit(X, 1000 * (X.kind == "a") + 100 * ~(X.x > 1))
    rows = pd.DataFrame({"x": [1, np.nan, 3], "kind": ["b", "a", "c"]}, index=[7, 8, 9])
    assert model.explain(rows).reason.to_dict() == {
        7: "Predicted 100 because kind is b; x up to 1.5.",
        8: "Predicted 1,100 because kind is a; x is blank.",
        9: "Predicted 1,000 because kind has a value not seen in training; x over 1.5.",
    }


def test_numbers_read_as_people_write_them():
    assert [formats.exact(x) for x in (181e3, 2007.0, 0.00025, -12345.5)] == [
        "181,000",
        "2007",
        "0.00025",
        "-12,345.5",
    ]
    assert [formats.percent(x) for x in (0, 0.001, 0.284, 0.999, 1)] == [
        "0%",
        "<1%",
        "28%",
        ">99%",
        "100%",
    ]
    assert formats.rounded(180_796.06, spread=80_000) == "180,800"
    assert formats.printable("a\x1b[2J\n") == "a\\x1b[2J\\n"

"""The pictures of a tree with adjustments."""

import copy
import math
from dataclasses import replace
from functools import cache
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from legibility import assert_legible, prose, texts
from msgspec.structs import replace as amend
from planted import KINDS, fitted, planted

import prunus
from prunus.model.adjustments import Adjustment, Slope, Step
from prunus.views.pictures.adjustments import CUT_NOTE
from prunus.views.pictures.palette import BLUE, FAINT, ORANGE
from prunus.views.pictures.scene import Box, Curve, to_svg
from prunus.views.pictures.style import Style
from prunus.views.pictures.tree import tree_scene
from prunus.views.words.adjustments import AdjustmentWords
from prunus.views.words.phrases import STAR_NOTE

SIZE, AGE, PLAN = 0, 1, 4  # columns of the planted tables
LONG_NAME = "the district <b> in which the house stands, with $ and $ " + "unbroken_" * 9
STYLES = [
    Style(max_leaves=2),
    Style(max_depth=0),
    Style(highlight=0, max_depth=0, impurity=True, decimals=4),
    Style(headings=False, grey=True, numbers=False, counts=False, rounded=False),
]


def with_terms(model, *terms):
    adjustments = tuple(Adjustment(term, amount, 1.0, (0.5,)) for term, amount in terms)
    return replace(model, adjusted=amend(model.adjusted, adjustments=adjustments))


def as_estimator(kind, model):
    estimator = copy.copy(fitted(kind))
    estimator.model_ = model
    return estimator


def one_group(kind):
    return fitted(kind).prune(nodes=[0]).model_


@cache
def crowded(n_leaves, n_levels=30):
    """Return a model with 40 adjustments, a long name, and long lists of levels."""
    rng = np.random.default_rng(0)
    codes, x = rng.integers(0, n_levels, 3000), rng.random(3000)
    X = pd.DataFrame({LONG_NAME: [f"district_{n:03}" for n in codes], "x " * 40: x})
    y = 3 * (codes % 2) + np.sin(9 * x)
    model = prunus.DecisionTreeRegressor(max_leaf_nodes=n_leaves).fit(X, y).model_
    starts = {int(n): 1000.0625 + int(n) for n in model.node_numbers}
    model = replace(model, adjusted=amend(fitted("units").model_.adjusted, starts=starts))
    steps = [
        (Step(0, levels=tuple(range(0, n_levels, n))), round((-1.7) ** n, 2))
        for n in (2, 3, *range(5, 23))
    ]
    slopes = [(Slope(1, 0.0, 1.0, n / 20, (-1) ** n / 10), 1234.5 * n) for n in range(1, 21)]
    return with_terms(model, *steps, *slopes)


@pytest.mark.parametrize("kind", KINDS)
def test_the_picture_has_all_that_a_prediction_needs(kind):
    model = fitted(kind).model_
    scene, words = tree_scene(model), AdjustmentWords.of(model)
    by_height = {}
    for text in texts(scene):
        by_height.setdefault(text.y, []).append(text.words.replace(",", ""))
    for number in model.node_numbers[model.tree.leaves].tolist():
        (row,) = (
            x for x in by_height.values() if x[0] == str(number) and x[-2:-1] and "%" in x[-2]
        )
        assert float(row[1]) == model.adjusted.starts[number]
    for adjustment in model.adjustments:
        term = words.term(adjustment, 100).replace(" (flat", " flat").removesuffix(")")
        assert f"{words.effect(adjustment.amount)} {term}" in prose(scene)
    for sentence in (words.heading(), *words.notes()):
        assert sentence in prose(scene)
    assert_legible(scene)


@pytest.mark.parametrize("kind", KINDS)
def test_one_group_and_no_adjustments_are_legible(kind):
    assert_legible(tree_scene(one_group(kind)))
    for model in (with_terms(fitted(kind).model_), with_terms(one_group(kind))):
        assert_legible(scene := tree_scene(model))
        assert "There are no adjustments" in prose(scene)
        assert "Then " not in prose(scene)


@pytest.mark.parametrize("style", STYLES)
def test_every_style_is_legible(style):
    assert_legible(scene := tree_scene(fitted("odds").model_, style))
    colours = {shape.colour for shape in scene.shapes}
    assert bool(colours & {BLUE, ORANGE}) != style.grey


@pytest.mark.parametrize("n_leaves", [2, 12])
def test_a_crowded_picture_is_legible_and_names_every_level(n_leaves):
    scene = tree_scene(crowded(n_leaves))
    assert_legible(scene)
    evens = [f"district_{n:03}" for n in range(0, 30, 2)]
    assert f"{', '.join(evens[:-1])} or {evens[-1]}" in prose(scene)
    assert all(f"district_{n:03}" in prose(scene) for n in range(1, 30, 2))
    assert "<b>" in "".join(ElementTree.fromstring(to_svg(scene)).itertext())


def tall():
    """Return a model of 32 groups, whose tree is narrow, with 30 adjustments."""
    X = pd.DataFrame({"a": np.arange(32)})
    model = prunus.DecisionTreeRegressor().fit(X, X.a).model_
    starts = {int(n): 2.5 * int(n) for n in model.node_numbers}
    model = replace(model, adjusted=amend(fitted("units").model_.adjusted, starts=starts))
    return with_terms(model, *((Step(0, n + 0.5), n - 9.5) for n in range(30)))


def test_the_list_goes_beside_a_tall_tree_and_under_a_short_one():
    for model, is_beside in ((tall(), True), (fitted("units").model_, False)):
        assert_legible(scene := tree_scene(model))
        by_words = {text.words: text for text in texts(scene)}
        heading = by_words[AdjustmentWords.of(model).heading()]
        assert (heading.x > by_words["Rows"].x) == is_beside
        assert (heading.y < by_words["All rows"].y) == is_beside


def test_a_list_too_long_to_draw_says_that_it_is_cut(monkeypatch):
    assert CUT_NOTE not in prose(tree_scene(crowded(2, 200)))
    for module in ("adjustments", "captions"):
        monkeypatch.setattr(f"prunus.views.pictures.{module}.LONGEST_LIST", 1000)
    for model in (crowded(2, 200), with_terms(crowded(2, 200))):
        words = prose(tree_scene(model))
        assert "district_038" in words
        assert "district_194" not in words
        assert CUT_NOTE in words


def test_a_star_in_the_list_gets_its_note():
    model = one_group("units")
    assert STAR_NOTE not in prose(tree_scene(with_terms(model, (Step(AGE, 40.0), 5.0))))
    assert STAR_NOTE in prose(tree_scene(with_terms(model, (Step(AGE, 40.0, blank=True), 5.0))))


def test_a_folded_branch_gives_the_range_of_its_starts():
    model = crowded(12)
    numbers = model.node_numbers[model.tree.leaves]
    expected = f"{1000.0625 + numbers.min()} to {1000.0625 + numbers.max()}"
    assert expected in prose(tree_scene(model, Style(max_depth=0)))


@pytest.mark.parametrize(
    ("kind", "amounts", "effects", "labels"),
    [
        ("units", (-30.0, 10.0, 4.0), [-30, -20, 30, 12], ["-20", "+30", "+12"]),
        ("counts", (0.5, 2.0, 3.0), np.log([0.5, 1 / 4, 8, 27]), ["×0.25", "×8", "×27"]),
        ("percent", (0.5, 2.0, 3.0), np.log([0.5, 1 / 4, 8, 27]), ["-75%", "+700%", "+2,600%"]),
    ],
)
def test_bars_run_from_no_effect_to_the_extremes_on_one_axis(kind, amounts, effects, labels):
    terms = Step(AGE, 40.0), Slope(SIZE, 3.0, 8.0, 5.0), Slope(AGE, 20.0, 50.0, 50.0, -10.0)
    scene = tree_scene(with_terms(one_group(kind), *zip(terms, amounts, strict=True)))
    bars = [x for x in scene.shapes if isinstance(x, Box) and x.colour in (BLUE, ORANGE)]
    zero, unit = bars[0].x + bars[0].width, bars[0].width / -effects[0]
    expected = [(zero + unit * min(x, 0), unit * abs(x)) for x in effects]
    assert np.allclose([(bar.x, bar.width) for bar in bars], expected)
    assert set(labels) <= {text.words for text in texts(scene)}


def test_a_group_claims_no_answer_or_curve_for_its_rows():
    scene = tree_scene(fitted("odds").model_)
    assert not {"yes", "no"} & {text.words for text in texts(scene)}
    assert "predicts" not in prose(scene)
    assert "Average chance of" in prose(scene)
    scene = tree_scene(model := fitted("survival").model_)
    assert "as predicted" not in prose(scene)
    colours = [shape.colour for shape in scene.shapes if isinstance(shape, Curve)]
    assert colours == [FAINT, BLUE] * model.n_leaves


def test_files_and_notebooks_have_the_list(tmp_path):
    model = fitted("percent")
    for suffix in ("svg", "png", "pdf"):
        model.plot(tmp_path / f"tree.{suffix}", highlight=planted("percent").X.iloc[0])
    assert "Raises" in (tmp_path / "tree.svg").read_text(encoding="utf-8")
    assert (tmp_path / "tree.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "tree.pdf").read_bytes().startswith(b"%PDF")
    assert "Raises" in model._repr_html_()


def test_the_pruning_curve_goes_by_parts():
    model = fitted("units")
    training, validation, chosen = model.plot_pruning().lines
    table = model.pruning_table_
    assert np.array_equal(training.get_xdata(), table.n_leaves - 1 + table.n_adjustments)
    assert np.array_equal(validation.get_ydata(), table.cv_error.dropna())
    assert chosen.get_xdata()[0] == model.model_.n_parts
    assert "adjustments" in chosen.get_label()
    for x in ("leaves", "penalty", "depth", "splits"):
        with pytest.raises(ValueError, match=f"no curve for x='{x}'"):
            model.plot_pruning(x)


def test_a_plain_trees_parts_are_its_splits(classifier):
    parts, splits = (classifier.plot_pruning(x).lines[0] for x in ("parts", "splits"))
    assert np.array_equal(parts.get_xydata(), splits.get_xydata())


def test_importance_counts_the_adjustments():
    model = with_terms(one_group("units"), (Step(AGE, 40.0), 5.0), (Step(PLAN, levels=(0,)), 5.0))
    ax = as_estimator("units", model).plot_importance()
    assert [label.get_text() for label in ax.get_yticklabels()] == ["age", "plan"]
    assert [bar.get_width() for bar in ax.patches] == [0.5, 0.5]
    assert "impurity" not in ax.get_xlabel()


def test_the_boundary_shows_each_rows_own_prediction():
    model = with_terms(
        one_group("units"), (Slope(SIZE, 4.0, 6.0, 5.0), 10.0), (Step(AGE, 40.5), 7.0)
    )
    model = replace(model, adjusted=amend(model.adjusted, starts={0: 0.0}, limits=None))
    ax = as_estimator("units", model).plot_boundary(planted("units").X)
    mesh, dots = ax.collections

    def truth(points):
        return 10 * (np.clip(points[..., 0], 4, 6) - 5) + 7 * (points[..., 1] <= 40.5)

    corners = mesh.get_coordinates()
    for share in (0.01, 0.99):
        inside = share * corners[1:, 1:] + (1 - share) * corners[:-1, :-1]
        assert np.abs(mesh.get_array().ravel() - truth(inside).ravel()).max() < 0.1
    assert np.allclose(dots.get_array(), truth(dots.get_offsets()))
    assert ax.get_title("left") == "1 group and 2 adjustments"


def test_gains_rank_the_rows_of_one_group():
    X, y, _, _ = planted("odds", 500, seed=1)
    model = one_group("odds")
    event = model.target.event
    model = with_terms(model, (Slope(SIZE, 0.0, 10.0, 5.0), 2.0))
    model = replace(model, adjusted=amend(model.adjusted, odds_of=event))
    line = as_estimator("odds", model).validate(X, y).plot_gains().lines[0]
    is_top, is_event = X["size"] > 5.5, y == model.target.classes[event]
    captured = np.interp(is_top.mean(), *line.get_data())
    assert math.isclose(captured, is_event[is_top].sum() / is_event.sum())
    assert line.get_label() == "This tree, best rows first"

"""The tree's picture in both layouts: what it shows, and that all of it can be read."""

import re
import textwrap
from functools import cache

import numpy as np
import pandas as pd
import pytest
from legibility import assert_legible, overlaps, prose, texts, words_of
from planted import KINDS, estimator, fitted, planted
from sklearn import tree as reference

import prunus
from prunus.common.messages import InputError
from prunus.views.pictures.down import A4, SLIDE
from prunus.views.pictures.palette import INK, PAPER
from prunus.views.pictures.scene import Box, Curve, Line, in_phrases
from prunus.views.pictures.style import LAYOUTS, Style
from prunus.views.pictures.tree import tree_scene
from prunus.views.profiles import split_profiles

PIECES = ("W", "il", "a_long_snake_name_", "two words ", "Ünï-cöde/", "$", "<b>", "1,000 ")
TARGETS = ("two", "many", "number", "counts", "survival", "outputs")


def long_name(rng, number):
    return "".join(rng.choice(PIECES, rng.choice([1, 3, 9, 30]))) + str(number)


def random_tree(seed):
    """Return a tree of any kind and size with long names, and its rows."""
    rng, n_rows = np.random.default_rng(seed), 500
    columns = [
        rng.choice([long_name(rng, x) for x in range(rng.choice([2, 5, 25]))], n_rows),
        np.where(
            rng.random(n_rows) < 0.1, np.nan, rng.normal(size=n_rows) * 10.0 ** rng.integers(-8, 12)
        ),
        pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 10**7, n_rows), "s"),
        rng.integers(0, 2, n_rows),
    ]
    X = pd.DataFrame({long_name(rng, place): x for place, x in enumerate(columns)})
    kind, size = (
        TARGETS[seed % len(TARGETS)],
        {"max_leaf_nodes": int(rng.choice([2, 5, 12, 20, 30]))},
    )
    amounts, roles = rng.exponential(10.0 ** rng.integers(-6, 10), n_rows), {}
    if kind in ("two", "many"):
        y = rng.choice([long_name(rng, x) for x in range(2 if kind == "two" else 7)], n_rows)
        model = prunus.DecisionTreeClassifier(**size)
    elif kind in ("number", "outputs"):
        model, y = prunus.DecisionTreeRegressor(**size), amounts
    else:
        roles = {"event": rng.random(n_rows) < 0.7} if kind == "survival" else {"exposure": amounts}
        y = amounts if kind == "survival" else rng.poisson(2, n_rows)
        model = estimator(kind, adjustments=0, cv=2)
    y = pd.Series(y, name=long_name(rng, "y"))
    if kind == "outputs":
        y = pd.DataFrame({long_name(rng, f"y{x}"): rng.permutation(y) for x in range(4)})
    model = model.fit(X, y, **roles)
    return model.prune(n_leaves=size["max_leaf_nodes"]) if roles else model, X, y, roles


def node_boxes(scene):
    return [x for x in scene.shapes if isinstance(x, Box) and x.colour == PAPER and x.radius == 5]


@pytest.mark.filterwarnings("ignore::prunus.PrunusWarning")
@pytest.mark.parametrize("seed", range(18))
@pytest.mark.slow
def test_no_labels_overlap_or_leave_the_figure(seed):
    (model, X, y, roles), rng = random_tree(seed), np.random.default_rng(seed)
    for layout in LAYOUTS:
        choices = dict(zip(("grey", "impurity", "numbers"), rng.random(3) < 0.5, strict=True))
        if layout == "down" and rng.random() < 0.5:
            choices["profiles"] = split_profiles(model._bench(X, y, None, roles))
        scene = tree_scene(model.model_, Style(layout=layout, title=long_name(rng, 0), **choices))
        assert_legible(scene)
    corners = [[(x.x, x.y), (x.x + x.width, x.y + x.height)] for x in node_boxes(scene)]
    assert not corners or not len(overlaps(corners))


@pytest.mark.parametrize("kind", KINDS)
def test_a_tree_with_adjustments_goes_down_too(kind):
    model = fitted(kind)
    assert_legible(scene := tree_scene(model.model_, Style(layout="down")))
    starts = {
        float(x.words.replace(",", "")) for x in texts(scene) if re.fullmatch(r"-?[\d,.]+", x.words)
    }
    assert set(model.rules().start) <= starts
    assert all(effect in prose(scene) for effect in model.adjustments_.effect)


@cache
def large(kind):
    X, y, roles, _ = planted(kind)
    return estimator(kind, adjustments=0, search="fair", cv=2).fit(X, y, **roles)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("n_leaves", "page", "least"), [(12, SLIDE, 9), (20, A4, 6.5)])
def test_it_prints_legibly_on_a_slide_and_on_a4(kind, n_leaves, page, least):
    model = large(kind).prune(n_leaves=n_leaves)
    assert model.get_n_leaves() > n_leaves - 4
    scene = tree_scene(model.model_, Style(layout="down"))
    scale = min(page[0] / scene.width, page[1] / scene.height)
    assert scale * min(text.size for text in texts(scene)) >= least
    assert "Folded" not in prose(scene)


@pytest.mark.parametrize(("n_leaves", "n_drawn"), [(20, 20), (21, 12)])
def test_a_tree_of_over_twenty_leaves_folds(n_leaves, n_drawn):
    X, y, *_ = planted("units")
    model = prunus.DecisionTreeRegressor(max_leaf_nodes=n_leaves).fit(X, y)
    scene = tree_scene(model.model_, Style(layout="down"))
    assert len(node_boxes(scene)) == n_drawn - 1
    folded = [int(count) for count in re.findall(r"(\d+) groups", prose(scene))]
    assert n_drawn - len(folded) + sum(folded) == n_leaves


def test_every_node_has_its_rows_and_their_own_rate(classifier, loans):
    (X, y), model = loans, classifier.prune(n_leaves=6)
    passes = model.decision_path(X).toarray().astype(bool)
    text = model.to_text()
    pictures = [prose(tree_scene(model.model_, Style(layout=x))).replace(" ·", "") for x in LAYOUTS]
    page = model.report().html
    for rows in passes.T[model.model_.tree.splits]:
        count, rate = f"{rows.sum():,} rows", f"{(y[rows] == 'yes').mean():.0%} yes"
        assert f"({count}: {rate})" in text
        assert all(f"{count} {rate}" in picture for picture in pictures)
        assert f'<span class="seen">{rate}</span>' in page


def test_branches_are_as_wide_as_their_rows_and_bars_share_an_axis(classifier):
    model = classifier.prune(n_leaves=6)
    scene, rules = tree_scene(model.model_, Style(layout="down")), model.rules()
    widths = [shape.width for shape in scene.shapes if isinstance(shape, Line)]
    assert np.corrcoef(widths, model.model_.tree.n_rows[1:])[0, 1] == pytest.approx(1)
    levels = {x.words: x.y for x in texts(scene) if x.anchor == "end" and x.words.endswith("%")}
    top = max(levels, key=lambda words: float(words[:-1]))
    unit = (levels["0%"] - levels[top]) / float(top[:-1]) * 100
    bars = [x for x in scene.shapes if isinstance(x, Box) and x.width == 34]
    np.testing.assert_allclose([bar.height / unit for bar in bars], rules.estimate)
    whiskers = [x.points for x in scene.shapes if isinstance(x, Curve) and len(x.points) == 6]
    ends = [[(levels["0%"] - points[place][1]) / unit for place in (0, -1)] for points in whiskers]
    np.testing.assert_allclose(ends, rules[["low", "high"]], atol=1e-9)


def test_a_numbers_box_is_the_middle_half_of_its_rows(regressor, amounts):
    model, X = regressor.prune(n_leaves=5), amounts[0]
    scene = tree_scene(model.model_, Style(layout="down"))
    first = pd.Series(model.apply(X)).drop_duplicates().sort_values().index
    lengths = np.ptp(np.asarray(model.predict_interval(X.iloc[first], 0.5)), axis=1)
    heights = [x.height for x in scene.shapes if isinstance(x, Box) and x.width == 34]
    assert np.ptp(heights / lengths) < 1e-9


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_cut_off_is_marked_only_where_there_is_a_decision(classifier, layout):
    def drawn(model):
        scene = tree_scene(model.model_, Style(layout=layout))
        lines = [
            x for x in scene.shapes if isinstance(x, Curve) and (x.colour, x.width) == (INK, 1.5)
        ]
        return re.findall(r"cut-off: (\S+)", prose(scene)), len(lines)

    assert drawn(classifier) == ([], 0)
    assert drawn(classifier.decide(threshold=0.3)) == (["30%"], 2)  # the line, and its key
    assert drawn(classifier.decide(costs={("yes", "no"): 4})) == (["20%"], 2)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_title_grey_and_no_numbers(classifier, layout, tmp_path):
    model = classifier.prune(n_leaves=4)
    plain = words_of(model.plot(layout=layout))
    dressed = words_of(
        model.plot(tmp_path / "t.svg", layout=layout, title="<Who>", grey=True, numbers=False)
    )
    assert set(dressed) - set(plain) == {"<Who>"}
    assert set(plain) - set(dressed) == set(map(str, model.model_.node_numbers))
    colours = set(re.findall(r"#(\w\w)(\w\w)(\w\w)", (tmp_path / "t.svg").read_text()))
    assert all(red == green == blue for red, green, blue in colours)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("n_levels", "is_cut"), [(4, False), (5, True)])
def test_a_list_that_is_cut_short_stands_in_full_in_the_legend(layout, n_levels, is_cut):
    levels = [f"town{number}" for number in range(2 * n_levels)]
    X = pd.DataFrame({"town": levels * 10})
    model = prunus.DecisionTreeClassifier().fit(X, X.town.isin(levels[:n_levels]).to_numpy())
    words = prose(tree_scene(model.model_, Style(layout=layout)))
    assert all(level in words for level in levels)
    assert (f", town: {', '.join(levels[n_levels:])}." in words) == is_cut
    assert ("(list A)" in words) == is_cut


@pytest.mark.parametrize(
    ("rate", "end"), [(0.004, "0.4%"), (0.03, "3.0%"), (0.55, "60%"), (0.97, "100%")]
)
def test_the_scale_fits_the_bars(rate, end):
    X, y = pd.DataFrame({"x": np.repeat([0, 2], 1000)}), np.arange(2000) < 1000 * rate
    model = prunus.DecisionTreeClassifier().fit(X, y)
    assert [
        x.words for x in texts(tree_scene(model.model_)) if x.size == 10 and x.anchor == "end"
    ] == [end]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
def test_impurities_and_gains_are_scikit_learns(layout, criterion):
    X, y, *_ = planted("units" if criterion == "squared_error" else "odds", 500)
    name = "DecisionTreeRegressor" if criterion == "squared_error" else "DecisionTreeClassifier"
    ours, theirs = (
        getattr(library, name)(criterion=criterion, max_depth=1).fit(X[["size"]], y)
        for library in (prunus, reference)
    )
    impurity, rows = theirs.tree_.impurity, theirs.tree_.n_node_samples
    words = " ".join(words_of(prunus.plot_tree(ours, impurity=True, layout=layout)))
    shown = [float(x.replace(",", "")) for x in re.findall(r"\d[\d,]*\.?\d*", words)]
    for figure in (*impurity, impurity[0] - impurity[1:] @ rows[1:] / rows[0]):
        assert np.isclose(shown, figure, 6e-4, 0).any()
    if criterion != "squared_error":
        for counts in theirs.tree_.value[:, 0] * rows[:, None]:
            assert "[{:.0f}; {:.0f}]".format(*counts) in words


def test_a_guided_trees_impurity_is_that_of_its_own_rows(loans):
    model = prunus.PrunedTreeClassifier(search="guided", cv=2).fit(*loans)
    shares = loans[1].value_counts(normalize=True)
    words = " ".join(words_of(model.plot(impurity=True)))
    assert f"entropy {-shares @ np.log2(shares):.4g}" in words


def test_rows_draw_the_outcome_along_each_split():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.integers(0, 6, 600)})
    y = 10.0 * (X.x > 3) + X.x + rng.random(600)
    model = prunus.DecisionTreeRegressor(max_depth=1).fit(X, y)
    profiles = split_profiles(model._bench(X, y, None, {}))
    scene = tree_scene(model.model_, Style(layout="down", profiles=profiles))
    dots = [x for x in scene.shapes if isinstance(x, Box) and x.radius == 2.4]
    assert np.corrcoef([dot.y for dot in dots], y.groupby(X.x).mean())[0, 1] == pytest.approx(-1)
    assert [dot.colour == PAPER for dot in dots] == [False] * 4 + [True] * 2
    with pytest.raises(InputError, match="layout='down'"):
        model.plot(X=X, y=y)
    with pytest.raises(InputError, match="give X too"):
        model.plot(y=y, layout="down")
    with pytest.raises(InputError, match="Did you mean 'down'"):
        model.plot(layout="Down")


def test_the_command_line_draws_the_same(run, classifier, loans, tmp_path):
    classifier.save("m.json")
    pd.concat(loans, axis=1).to_csv("rows.csv", index=False)
    flags = "--layout", "down", "--title", "Who", "--grey", "--no-numbers", "--impurity"
    run("export", "m.json", *flags, "--max-leaves", 4, "--rows", "rows.csv", "-o", "a.svg")
    choices = {"title": "Who", "grey": True, "numbers": False, "impurity": True, "max_leaves": 4}
    classifier.plot("b.svg", *loans, layout="down", **choices)
    assert (tmp_path / "a.svg").read_text() == (tmp_path / "b.svg").read_text()
    run("export", "m.json", "--chart", "pruning", "-o", "p.svg")
    assert "without shrinkage" in (tmp_path / "p.svg").read_text()
    assert "--grey does not apply" in run("export", "m.json", "--grey", fails=True).output


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("classes", [["No", "Yes"], [0, 1], ["a", "b", "c"]])
def test_a_picture_names_its_target(layout, classes):
    y = pd.Series(classes * 20, name="Churn")
    model = prunus.DecisionTreeClassifier().fit(pd.factorize(y)[0][:, None], y)
    assert "Churn" in " ".join(words_of(model.plot(layout=layout)))


@pytest.mark.parametrize(
    ("width", "lines"),
    [(17, ["One year", "or Two year"]), (10, ["One year", "or Two", "year"]), (20, None)],
)
def test_a_condition_breaks_between_its_levels(width, lines):
    words = "One year or Two year"
    assert in_phrases(words, lambda text: textwrap.wrap(text, width)) == (lines or [words])


@pytest.mark.parametrize("class_weight", [None, {0: 1, 1: 5}, {0: 3, 1: 1}])
def test_the_cut_off_parts_the_bars_by_their_answers(class_weight):
    x = np.repeat(np.arange(25), 100)
    X, y = x[:, None], (np.tile(np.arange(100), 25) < 2 * x) * 1
    model = prunus.DecisionTreeClassifier(class_weight=class_weight, costs={(1, 0): 3}).fit(X, y)
    (words,) = (x for x in words_of(model.plot(layout="down")) if x.startswith("cut-off"))
    is_above = model.predict_proba(X)[:, 1] > float(words[9:-1]) / 100
    np.testing.assert_array_equal(is_above, model.predict(X))


def test_the_levels_that_go_left_stand_on_the_left():
    X = pd.DataFrame({"c": np.repeat(list("abc"), 300)})
    y = np.repeat(["lo", "mid", "hi", "hi", "lo", "mid", "lo", "lo", "mid"], 100)
    for event in ("lo", "hi"):
        model = prunus.DecisionTreeClassifier(max_depth=1, event_class=event).fit(X, y)
        profile = split_profiles(model._any_bench(X, y, None, {}))[0]
        goes_left = profile.goes_left(model.model_.tree, 0).tolist()
        assert goes_left == sorted(goes_left, reverse=True)

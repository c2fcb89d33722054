"""`method="significance"`, and the table of any tree's questions."""

import naive
import numpy as np
import pandas as pd
import pytest

import prunus
from prunus import (
    DecisionTreeRegressor,
    PrunedTreeClassifier,
    PrunedTreeRegressor,
    PrunedTreeSurvival,
)
from prunus.common.messages import InputError

N = 600
RNG = np.random.default_rng(0)
X = naive.random_table(RNG, N).assign(
    town=[f"t{x}" for x in RNG.geometric(0.15, N)],
    day=pd.Timestamp("2020-01-01") + pd.to_timedelta(RNG.integers(0, 700, N), "D"),
    grade=pd.Categorical(RNG.choice(list("abcde"), N), ordered=True),
)
SIGNAL = X.smooth.fillna(2) + (X.day > "2021") + X.town.str[1:].astype(int) % 2 + (X.grade > "b")
Y = (SIGNAL + RNG.normal(size=N) / 2).to_numpy()
WEIGHT = RNG.integers(1, 4, N)
CASES = {
    "number": (PrunedTreeRegressor, Y, {}),
    "groups": (PrunedTreeClassifier, Y > 1.5, {"groups": RNG.integers(0, 200, N)}),
    "weights": (PrunedTreeClassifier, Y.round().clip(0, 3), {"sample_weight": WEIGHT}),
    "counts": (PrunedTreeRegressor, RNG.poisson(WEIGHT * np.exp(Y / 2)), {"exposure": WEIGHT}),
    "survival": (PrunedTreeSurvival, np.exp(-Y), {"event": RNG.random(N) < 0.7}),
    "outputs": (PrunedTreeRegressor, np.column_stack([Y, RNG.normal(size=N)]), {}),
    "outlier": (PrunedTreeRegressor, np.append(1e6, Y[1:]), {}),
}


def fitted(X=X, y=Y, **options):
    return PrunedTreeRegressor(method="significance", **options).fit(X, y)


@pytest.mark.parametrize("case", CASES)
def test_the_training_rows_give_the_stored_p_values(case, tmp_path):
    kind, y, roles = CASES[case]
    model = kind(method="significance").fit(X, y, **roles)
    tree = model.model_.tree
    assert len(tree.leaves) > 3
    assert (tree.p_value[tree.splits] <= 0.05).all()
    assert (tree.p_value[tree.leaves] == 1).all()
    model.save(tmp_path / "tree.json")
    table = prunus.load(tmp_path / "tree.json").questions(X, y, **roles)
    np.testing.assert_allclose(table.p_value, tree.p_value[tree.splits], rtol=1e-6)
    assert table.rows.tolist() == tree.n_rows[tree.splits].tolist()
    assert table.node.tolist() == tree.splits.tolist()


@pytest.mark.parametrize("case", CASES)
def test_the_order_of_rows_and_columns_changes_nothing(case):
    (kind, y, roles), rows = CASES[case], np.random.default_rng(1).permutation(N)
    model = kind(method="significance").fit(X, y, **roles)
    shuffled = {role: values[rows] for role, values in roles.items()}
    twin = kind(method="significance").fit(
        X.iloc[rows, ::-1].reset_index(drop=True), y[rows], **shuffled
    )
    pd.testing.assert_frame_equal(twin.rules(), model.rules(), check_exact=True)
    assert np.array_equal(twin.model_.tree.p_value, model.model_.tree.p_value)


def test_a_node_is_split_at_alpha_and_not_under_it():
    p_value = fitted().model_.tree.p_value[0]
    assert fitted(alpha=p_value).get_n_leaves() > 1
    assert fitted(alpha=p_value * 0.999).get_n_leaves() == 1


def test_a_planted_tree_is_found_and_each_leaf_has_its_rows_mean():
    is_late, is_high = X.day > "2021", X.grade > "b"
    y = np.where(is_late, 4 + 2 * is_high, X.smooth.isna()) + (Y - SIGNAL) / 5
    model = fitted(y=y, alpha=0.001)
    assert model.questions(X, y).column.tolist() == ["day", "smooth", "grade"]
    np.testing.assert_allclose(model.predict(X), y.groupby(model.apply(X)).transform("mean"))


def test_a_column_of_many_cuts_is_not_favoured():
    rng, firsts = np.random.default_rng(0), []
    for _ in range(60):
        table = np.column_stack([rng.normal(size=200), rng.integers(0, 2, 200)])
        model = fitted(table, rng.normal(size=200), alpha=0.9999, max_depth=1)
        firsts.append(model.model_.tree.column[0])
    assert 20 <= firsts.count(0) <= 40


def test_limits_hold():
    assert fitted(max_depth=2).get_depth() == 2
    assert fitted(max_leaf_nodes=5).get_n_leaves() == 5
    assert fitted(min_samples_leaf=70).model_.tree.n_rows.min() >= 70
    tree = fitted(min_samples_split=200).model_.tree
    assert tree.n_rows[tree.splits].min() >= 200


@pytest.mark.parametrize("y", [np.ones(N), np.arange(2.0)])
def test_nothing_to_test_leaves_the_root(y):
    model = fitted(X.smooth.to_frame()[: len(y)], y)
    assert model.get_n_leaves() == 1
    assert model.questions(X[: len(y)], y).empty


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"alpha": 0}, "alpha must be"),
        ({"alpha": 1}, "alpha must be"),
        ({"alpha": "0.05"}, "alpha must be"),
        ({"search": "guided"}, "search="),
        ({"criterion": "absolute_error"}, "criterion="),
        ({"monotonic_cst": {"smooth": 1}}, "monotonic_cst="),
        ({"missing": "impute"}, "missing="),
        ({"adjustments": 3}, "adjustments="),
        ({"cv": 3}, "no cv"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(options, named):
    with pytest.raises(InputError, match=named):
        PrunedTreeRegressor(**{"method": "significance"} | options).fit(X, Y)


def test_alpha_with_another_method_changes_nothing_and_says_so():
    with pytest.warns(prunus.PrunusWarning, match="alpha= was not used"):
        model = PrunedTreeRegressor(alpha=1e-9).fit(X, Y)
    assert model.to_text() == PrunedTreeRegressor().fit(X, Y).to_text()


def test_a_fit_takes_no_order_but_its_honest_score_does():
    model = PrunedTreeRegressor(method="significance", max_depth=2)
    with pytest.raises(InputError, match="takes no order"):
        model.fit(X, Y, order=np.arange(N))
    assert prunus.evaluate(model, X, Y, order=np.arange(N)).score > 0.2


def test_refits_allow_for_groups():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(30), 20)
    table = rng.normal(size=(30, 2))[groups] + rng.normal(size=(N, 2)) / 100
    y = rng.normal(size=30)[groups] + rng.normal(size=N) / 2
    model = PrunedTreeRegressor(method="significance", max_depth=2)
    assert prunus.stability(model, table, y, groups=groups, n_resamples=3).n_leaves == [1, 1, 1]
    assert min(prunus.stability(model, table, y, n_resamples=3).n_leaves) > 1


def test_pruning_keeps_the_p_values_and_an_edit_drops_them():
    model = fitted()
    small = model.prune(n_leaves=3)
    tree = small.model_.tree
    np.testing.assert_allclose(small.questions(X, Y).p_value, tree.p_value[tree.splits], rtol=1e-6)
    regrown = small.grow(0, X, Y)
    assert regrown.model_.tree.p_value is None
    assert regrown.get_n_leaves() > 3
    assert (regrown.questions(X, Y).p_value <= 0.05).all()


@pytest.mark.parametrize("model", [PrunedTreeRegressor(), DecisionTreeRegressor(max_depth=3)])
def test_any_trees_gain_is_the_drop_in_variance(model):
    table = model.fit(X, Y).questions(X, Y)
    left = model.apply(X) < model.model_.tree.right[0]
    within = left.mean() * Y[left].var() + (~left).mean() * Y[~left].var()
    assert table.gain[0] == pytest.approx(Y.var() - within)
    assert len(table) == model.get_n_leaves() - 1
    assert table.p_value[0] < 1e-20


def test_a_question_by_hand_pays_for_the_search_that_it_belongs_to():
    grade, code = X[["grade"]], X.grade.cat.codes.to_numpy()
    y = np.isin(code, [0, 1]) / 4 + Y - SIGNAL
    swapped = grade.assign(grade=pd.Categorical(np.array(list("acbde"))[code], ordered=True))
    by_cut = fitted(grade, y, max_depth=1).split(0, grade, y, column="grade", threshold="b")
    by_set = fitted(swapped, y, max_depth=1).split(0, swapped, y, column="grade", levels=["a", "c"])
    cut, levels = by_cut.questions(grade, y).iloc[0], by_set.questions(swapped, y).iloc[0]
    assert levels.gain == pytest.approx(cut.gain)
    assert levels.p_value / cut.p_value == pytest.approx(15 / 4, rel=0.1)  # sets, over cuts


def test_other_rows_may_leave_a_question_nothing_to_part():
    model, rows = fitted(), (X.smooth < -1).to_numpy()
    table = model.questions(X[rows], Y[rows])
    assert table.loc[0, ["rows", "gain", "p_value"]].tolist() == [rows.sum(), 0, 1]
    assert table.rows.min() == 0
    assert table.p_value.between(0, 1).all()


def test_the_command_line_gives_the_same_questions(run):
    X.assign(y=Y).to_parquet("rows.parquet")
    fit = ["fit", "rows.parquet", "--target", "y", "--quick", "-o", "tree.json"]
    run(*fit, "--method", "significance", "--alpha", "0.001")
    run("questions", "tree.json", "rows.parquet", "-o", "questions.csv")
    pd.testing.assert_frame_equal(pd.read_csv("questions.csv"), fitted(alpha=0.001).questions(X, Y))


def test_a_tree_with_adjustments_is_refused():
    model = PrunedTreeRegressor(adjustments=3).fit(X, Y)
    with pytest.raises(InputError, match="adjustments=0"):
        model.questions(X, Y)

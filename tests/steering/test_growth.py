"""Growing sizes the whole tree, and pruning an edited one gives the size that was asked for."""

import numpy as np
import pandas as pd
import pytest
from worlds import draw, fitted

from prunus import PrunedTreeRegressor


@pytest.mark.parametrize("world", ["two classes", "a number", "counts", "survival"])
@pytest.mark.slow
def test_growing_gives_the_automatic_size_and_twice_adds_nothing(world):
    X, given = draw(world, 0, 1200)
    model = fitted(world, X, given)
    root, n_leaves = model.prune(1), model.get_n_leaves()
    assert model.grow(0, X, **given).get_n_leaves() == n_leaves
    assert root.grow(0, X, **given).rules().rule.tolist() == model.rules().rule.tolist()
    for start in (model.prune(3), root.split(0, X, **given, column="c")):
        once = start.grow(0, X, **given)
        assert start.get_n_leaves() < once.get_n_leaves() <= 1.2 * n_leaves + 1
        assert once.grow(0, X, **given).to_text() == once.to_text()


def test_one_branch_takes_only_its_share_of_the_room():
    X, given = draw("a number", 0, 1500)
    model = PrunedTreeRegressor(search="fair").fit(X, **given)
    stump = model.prune(2)
    left, right = stump.rules().leaf
    first = stump.grow(left, X, **given)
    both = first.grow(right, X, **given)
    assert 2 < first.get_n_leaves() < both.get_n_leaves() <= model.get_n_leaves()


def test_a_question_by_hand_can_open_up_more_than_the_automatic_tree_has():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 2, (2000, 60))).add_prefix("x")
    y = (X.x0 ^ X.x1 ^ X.x2) + rng.normal(0, 0.3, 2000)
    model = PrunedTreeRegressor(search="fair", max_depth=3).fit(X, y)
    assert model.get_n_leaves() < 4
    model = model.prune(1).split(0, X, y, column="x0")
    for leaf in model.rules().leaf:
        model = model.split(leaf, X, y, column="x1")
    assert model.grow(0, X, y).get_n_leaves() == 8


def test_splits_that_prunus_chose_can_be_pruned_to_any_size():
    X, given = draw("a number", 0, 800)
    model = PrunedTreeRegressor(search="fair").fit(X, **given).prune(1)
    for _ in range(20):
        leaf = model.rules().sort_values("rows").leaf.iloc[-1]
        best = model.candidates(leaf, X, **given).column[0]
        model = model.split(leaf, X, **given)
        assert model.edits_[-1].words.endswith(f"on {best}.")
    assert "†" not in model.to_text()
    assert [model.prune(n).get_n_leaves() for n in range(1, 23)] == [*range(1, 22), 21]


def test_a_limit_on_leaves_takes_the_place_of_the_automatic_size():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(3000, 2)), columns=["a", "b"])
    y = np.where(X.a > 1.7, 5000, np.where(X.b > 0, 100, 20)) * rng.normal(1, 0.15, 3000)
    model = PrunedTreeRegressor(random_state=3).fit(X, y)
    assert [model.grow(1, X, y, max_leaves=x).get_n_leaves() for x in (None, 4)] == [2, 3]

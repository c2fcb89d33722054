"""The peers that a tree is compared with."""

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, linear_model
from sklearn.datasets import make_classification, make_friedman1
from sklearn.model_selection import KFold, cross_val_score

from prunus import DecisionTreeClassifier, DecisionTreeRegressor, compare
from prunus.diagnostics.peers import BOOSTED, FOREST, LINEAR

FOLDS = KFold(2, shuffle=True, random_state=0)


@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_the_peers_are_as_good_as_scikit_learns(n_classes):
    if n_classes:
        X, y = make_classification(1600, 10, n_informative=6, n_classes=n_classes, random_state=0)
        tree, theirs = (
            DecisionTreeClassifier(max_depth=2),
            (
                linear_model.LogisticRegression(),
                ensemble.RandomForestClassifier(30, random_state=0),
                ensemble.GradientBoostingClassifier(
                    n_estimators=40, max_features=3, random_state=0
                ),
            ),
        )
    else:
        X, y = make_friedman1(1600, noise=1, random_state=0)
        tree, theirs = (
            DecisionTreeRegressor(max_depth=2),
            (
                linear_model.RidgeCV(),
                ensemble.RandomForestRegressor(
                    30, max_features=3, min_samples_leaf=2, random_state=0
                ),
                ensemble.GradientBoostingRegressor(random_state=0),
            ),
        )
    ours = compare(tree, X, y, cv=FOLDS).table.score
    for name, peer in zip((LINEAR, FOREST, BOOSTED), theirs, strict=True):
        assert ours[name] > cross_val_score(peer, X, y, cv=FOLDS).mean() - 0.03


def test_the_peers_learn_from_levels_blanks_and_weights_and_not_from_noise():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"level": rng.choice(list("abcdefgh"), 1200), "x": rng.normal(size=1200)})
    X.loc[rng.random(1200) < 0.3, "x"] = np.nan
    truth, is_junk = X.level.isin(list("adg")) + 2.0 * X.x.isna(), rng.random(1200) < 0.5
    y, weight = np.where(is_junk, rng.normal(size=1200) * 3, truth), np.where(is_junk, 1e-5, 1)
    tree, peers = DecisionTreeRegressor(max_depth=1), [LINEAR, FOREST, BOOSTED]
    assert compare(tree, X, y, weight, cv=FOLDS).table.score[peers].min() > 0.9
    assert compare(tree, X, rng.normal(size=1200), cv=FOLDS).table.score[peers].max() < 0.02

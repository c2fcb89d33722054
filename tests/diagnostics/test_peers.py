"""The peers that a tree is compared with."""

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, linear_model, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification, make_friedman1
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from prunus import DecisionTreeClassifier, DecisionTreeRegressor, compare
from prunus.diagnostics.peers import BOOSTED, FOREST, LINEAR

FOLDS = KFold(2, shuffle=True, random_state=0)


def scikit_learns_peers(n_classes):
    """The same three models, with the settings that prunus takes for ten columns."""
    penalties = (0.3, 3, 10, 30, 100, 300, 1000, 3000)
    # A RandomForest draws with replacement, and prunus's forest does not.
    sampling = {"max_samples": 0.6, "bootstrap": False, "random_state": 0}
    boosting = {
        "n_estimators": 100,
        "learning_rate": 0.06,
        "max_depth": 6,
        "min_samples_leaf": 8,
        "max_features": 5,
        "subsample": 0.6,
        "random_state": 0,
    }
    if n_classes:
        ridge = CalibratedClassifierCV(linear_model.RidgeClassifierCV(penalties), ensemble=False)
        member = tree.DecisionTreeClassifier(min_samples_leaf=2, max_features=5)
        forest = ensemble.BaggingClassifier(member, 100 if n_classes == 2 else 200, **sampling)
        boosted = ensemble.GradientBoostingClassifier(**boosting)
    else:
        ridge = linear_model.RidgeCV(penalties)
        member = tree.DecisionTreeRegressor(min_samples_leaf=3, max_features=3)
        forest = ensemble.BaggingRegressor(member, 100, **sampling)
        boosted = ensemble.GradientBoostingRegressor(**boosting)
    return {LINEAR: make_pipeline(StandardScaler(), ridge), FOREST: forest, BOOSTED: boosted}


@pytest.mark.parametrize("n_classes", [0, 2, 4])
@pytest.mark.slow
def test_the_peers_are_as_good_as_scikit_learns(n_classes):
    if n_classes:
        X, y = make_classification(1600, 10, n_informative=6, n_classes=n_classes, random_state=0)
        model, measure = DecisionTreeClassifier(max_depth=2), accuracy_score
    else:
        X, y = make_friedman1(1600, noise=1, random_state=0)
        model, measure = DecisionTreeRegressor(max_depth=2), r2_score

    def score(estimator):
        """Of all held-out rows together, as `compare` takes it, and not the mean of the folds."""
        return measure(y, cross_val_predict(estimator, X, y, cv=FOLDS))

    ours = compare(model, X, y, cv=FOLDS).table.score
    assert ours["this tree"] == pytest.approx(score(model))  # so folds and measure are the same
    for name, peer in scikit_learns_peers(n_classes).items():
        assert ours[name] > score(peer) - 0.01, name  # the difference varies by 0.004 or so


def test_the_peers_learn_from_levels_blanks_and_weights_and_not_from_noise():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"level": rng.choice(list("abcdefgh"), 1200), "x": rng.normal(size=1200)})
    X.loc[rng.random(1200) < 0.3, "x"] = np.nan
    truth, is_junk = X.level.isin(list("adg")) + 2.0 * X.x.isna(), rng.random(1200) < 0.5
    y, weight = np.where(is_junk, rng.normal(size=1200) * 3, truth), np.where(is_junk, 1e-5, 1)
    stump, peers = DecisionTreeRegressor(max_depth=1), [LINEAR, FOREST, BOOSTED]
    assert compare(stump, X, y, weight, cv=FOLDS).table.score[peers].min() > 0.9
    assert compare(stump, X, rng.normal(size=1200), cv=FOLDS).table.score[peers].max() < 0.02

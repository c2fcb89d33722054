"""Folds that the user gives name the rows of the user's table."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold, PredefinedSplit, TimeSeriesSplit

from prunus import PrunedTreeClassifier, evaluate, hold_out

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(300, 3)), columns=list("abc"))
Y = pd.Series(np.where(X.a + RNG.normal(size=300) > 0, "yes", "no"), name="y")
SPLITTERS = [
    PredefinedSplit(np.arange(300) % 5),
    KFold(5, shuffle=True, random_state=0),
    TimeSeriesSplit(4),
]


@pytest.mark.parametrize("splitter", SPLITTERS, ids=lambda x: type(x).__name__)
@pytest.mark.parametrize("frequency", [5, np.arange(300) % 4], ids=["even", "with zeros"])
def test_a_splitter_gives_the_tree_of_its_folds_as_a_list(splitter, frequency):
    by_splitter, by_list = (
        PrunedTreeClassifier(cv=cv).fit(X, Y, frequency=frequency)
        for cv in (splitter, list(splitter.split(X)))
    )
    pd.testing.assert_frame_equal(by_splitter.pruning_table_, by_list.pruning_table_)
    assert by_splitter.get_n_leaves() < 12


@pytest.mark.parametrize("splitter", SPLITTERS, ids=lambda x: type(x).__name__)
def test_no_row_is_scored_by_a_tree_that_learned_its_repeats(splitter):
    coin = np.random.default_rng(1).choice(["yes", "no"], 300)
    result = evaluate(PrunedTreeClassifier(cv=splitter, search="fair"), X, coin, frequency=5)
    assert result.score < 0.6
    folds = result.predictions.fold.groupby(level=0).first()
    for fold, (_, held) in enumerate(splitter.split(X)):
        assert folds.index[folds == fold].tolist() == held.tolist()


def test_rows_without_a_target_keep_their_places():
    table, folds = X.assign(y=Y.mask(np.arange(300) < 50)), [(range(200), range(200, 300))]
    model = PrunedTreeClassifier(cv=folds, method="holdout").fit(table, "y")
    assert model.rules().rows.sum() == 150
    assert evaluate(PrunedTreeClassifier(), table, "y").predictions.index.min() == 50
    held = hold_out(PrunedTreeClassifier(), table, "y")
    assert (len(held), held[:50].any()) == (300, False)

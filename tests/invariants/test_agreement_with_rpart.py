"""Against figures that samples/record_rpart.R recorded from rpart 4.1.19, on generated data."""

import naive
import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import PredefinedSplit
from tables import SAMPLES, rpart_rows

import prunus

ROWS, X = rpart_rows()
TABLES = pd.read_csv(SAMPLES / "rpart_cptables.csv")
CONTROL = {"min_samples_split": 20, "min_samples_leaf": 7, "cp": 0.006}
TARGETS = ["number", "two", "three"]


@pytest.mark.parametrize("target", TARGETS)
def test_the_same_leaves_and_risk(target):
    kind = prunus.DecisionTreeRegressor if target == "number" else prunus.DecisionTreeClassifier
    model = kind(**CONTROL).fit(X, ROWS[target])
    assert naive.groups(model.apply(X)) == naive.groups(ROWS[f"leaf_{target}"].to_numpy())
    expected = TABLES[TABLES.target == target].rel_error.iloc[-1]
    assert model.pruning_table_.query("chosen").rel_error.item() == pytest.approx(expected)


@pytest.mark.parametrize("target", TARGETS)
def test_the_same_cptable_on_the_same_folds(target):
    options = {"prune_on": "error", "search": "greedy", "cv": PredefinedSplit(ROWS.fold), **CONTROL}
    if target == "number":
        model = prunus.PrunedTreeRegressor(**options)
    else:
        model = prunus.PrunedTreeClassifier(criterion="gini", **options)
    table, expected = model.fit(X, ROWS[target]).pruning_table_, TABLES[TABLES.target == target]
    assert table.n_splits.tolist() == expected.n_splits.tolist()
    for column in ("cp", "rel_error", "xerror", "xstd"):
        np.testing.assert_allclose(table[column], expected[column], rtol=1e-9, err_msg=column)

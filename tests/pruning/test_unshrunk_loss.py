"""The validation loss that each size would have without shrinkage."""

import numpy as np
import pytest
from planted import KINDS, estimator, planted
from sklearn.model_selection import KFold

import prunus


@pytest.mark.parametrize("kind", KINDS)
def test_it_is_the_loss_of_a_fit_without_shrinkage(kind):
    X, y, roles, _ = planted(kind, 600)
    options = {"adjustments": 0, "search": "fair", "cv": KFold(4)}
    shrunk, plain = (
        estimator(kind, shrinkage=shrinkage, **options).fit(X, y, **roles).pruning_table_
        for shrinkage in ("auto", 0)
    )
    np.testing.assert_allclose(shrunk.cv_error_unshrunk, plain.cv_error)
    assert plain.cv_error_unshrunk.isna().all()


@pytest.mark.parametrize("search", ["fair", "guided"])
def test_overfitting_shows_in_the_chart_and_the_report(search, tmp_path):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 5))
    model = prunus.PrunedTreeRegressor(search=search).fit(X, X[:, 0] + rng.normal(size=400))
    table = model.pruning_table_
    assert table.cv_error_unshrunk.iloc[-1] > 1.1 * table.cv_error_unshrunk.min()
    assert table.cv_error_unshrunk.iloc[-1] > table.cv_error.iloc[-1]
    (line,) = (x for x in model.plot_pruning().lines if "without shrinkage" in x.get_label())
    np.testing.assert_array_equal(line.get_ydata(), table.cv_error_unshrunk)
    model.save(tmp_path / "m.json")
    assert "if estimates were not shrunk" in prunus.load(tmp_path / "m.json").report().html

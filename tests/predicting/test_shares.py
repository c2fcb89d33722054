"""A share is one thing in budgets, gains, verdicts and the stability index: of weighted rows."""

import numpy as np
import pandas as pd
import pytest

from prunus import PrunedTreeClassifier, PrunedTreeRegressor, PrunedTreeSurvival, example, load


@pytest.fixture(scope="module")
def sampled():
    """A population whose top group is a fifth of it, with a tenth of its non-events kept."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"band": rng.choice(list("abc"), 20_000, p=[0.2, 0.3, 0.5])})
    y = rng.random(len(X)) < X.band.map({"a": 0.3, "b": 0.06, "c": 0.01})
    kept = y | (rng.random(len(X)) < 0.1)
    return X[kept], y[kept], np.where(y[kept], 1.0, 10.0)


@pytest.mark.parametrize("class_weight", [None, "balanced", {True: 4}])
def test_a_budget_is_a_share_of_the_weight(sampled, class_weight, tmp_path):
    X, y, weight = sampled
    model = PrunedTreeClassifier(class_weight=class_weight).fit(X, y, weight)
    top = weight[X.band == "a"].sum() / weight.sum()
    assert model.validate(X, y, weight).gains.share[0] == pytest.approx(top)
    assert not model.decide(top=top - 1e-6).predict(X).any()
    for budget in (top + 1e-6, 0.25):
        model.decide(top=budget).save(tmp_path / "tree.json")
        decided = load(tmp_path / "tree.json")
        assert decided.predict(X).tolist() == (X.band == "a").tolist()
        assert f"with {top:.1%} of the training rows" in decided.to_text()
        assert f"for {top:.1%} of rows" in repr(decided.validate(X, y, weight))


@pytest.mark.parametrize("spread", [0.0, 0.01, 0.9])
@pytest.mark.parametrize("kind", ["survival", "counts"])
def test_shares_of_rates_are_of_rows_however_long_they_were_followed(kind, spread):
    table = example.customers(2000)
    X = table[["contract", "line", "fee"]]
    weight = np.random.default_rng(0).uniform(1 - spread, 1 + spread, len(X))
    months = table.months.where(table.contract != "monthly", table.months.clip(upper=3))
    if kind == "survival":
        model = PrunedTreeSurvival().fit(X, table.months, weight, event=table.left)
        left = (table.left == "yes") & (months == table.months)
        result = model.validate(X, months, weight, event=left)
    else:
        model = PrunedTreeRegressor().fit(X, table.complaints, weight, exposure=table.months)
        result = model.validate(X, table.complaints, weight, exposure=months)
    assert model.get_n_leaves() > 1
    assert result.psi == pytest.approx(0, abs=1e-12)
    shares = pd.Series(weight / weight.sum()).groupby(model.apply(X)).sum()
    assert result.gains.share.tolist() == pytest.approx(shares[result.gains.leaf].cumsum().tolist())

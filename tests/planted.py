"""Tables that truly are a small tree with adjustments, one for each scale and kind of target."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from prunus import PrunedTreeClassifier, PrunedTreeRegressor, PrunedTreeSurvival

KINDS = ("units", "percent", "odds", "counts", "survival")
# On the scale of the link: a slope on size, one on age, a step for the plan, and one for a blank.
SIZE, AGE, BASIC, NO_INCOME = 0.5, -0.02, -0.6, 0.7


class Planted(NamedTuple):
    X: pd.DataFrame
    y: np.ndarray
    roles: dict
    means: np.ndarray  # the true mean, chance of "yes", rate or hazard


def planted(kind, n_rows=4000, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "size": rng.normal(5, 1, n_rows).round(2),
            "age": rng.integers(18, 80, n_rows),
            "region": rng.choice(["north", "south"], n_rows),
            "visits": rng.integers(0, 10, n_rows),
            "plan": rng.choice(["basic", "plus", "max", "family"], n_rows),
            "income": np.where(rng.random(n_rows) < 0.2, np.nan, rng.integers(20, 90, n_rows)),
            "noise": rng.normal(size=n_rows),
        }
    )
    scores = np.where(X.region == "south", -0.8, np.where(X.visits > 4, 1.2, -0.2))
    scores += SIZE * (X["size"] - 5) + AGE * (X.age - 50)
    scores = (scores + BASIC * (X.plan == "basic") + NO_INCOME * X.income.isna()).to_numpy()
    rates = np.exp(scores)
    if kind == "units":
        return Planted(X, 100 * scores + rng.normal(0, 30, n_rows), {}, 100 * scores)
    if kind == "percent":
        return Planted(X, 1000 * rates * rng.gamma(50, 1 / 50, n_rows), {}, 1000 * rates)
    if kind == "odds":
        chances = rates / (1 + rates)
        return Planted(X, np.where(rng.random(n_rows) < chances, "yes", "no"), {}, chances)
    if kind == "counts":
        years = rng.uniform(0.5, 3, n_rows)
        return Planted(X, rng.poisson(rates * years), {"exposure": years}, rates)
    time, seen = rng.exponential(10 / rates), rng.exponential(30, n_rows)
    return Planted(X, np.minimum(time, seen), {"event": time <= seen}, rates)


def estimator(kind, **options):
    kinds = {"odds": PrunedTreeClassifier, "survival": PrunedTreeSurvival}
    return kinds.get(kind, PrunedTreeRegressor)(**{"adjustments": "auto"} | options)


@cache
def fitted(kind):
    """Return a model of `planted(kind)`, which has several groups, slopes and steps."""
    X, y, roles, _ = planted(kind)
    return estimator(kind).fit(X, y, **roles)

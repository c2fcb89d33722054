"""method="significance": python benchmarks/significance.py [noise|tables] [fresh] [each]

`noise` counts how often the root of a table of pure noise is split. `tables` sets the trees' size
and score beside those of partykit's ctree, which needs R, on five outer folds. `fresh` takes the
tables on which no default was chosen, and `each` prints every table.
"""

import shutil
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
from common import print_header, print_row
from models import in_r, with_prunus
from sklearn.metrics import r2_score
from tables import FRESH, MAIN

from prunus import PrunedTreeClassifier, PrunedTreeRegressor, PrunedTreeSurvival

N_TABLES = 2000
CTREE_SECONDS = 300
CTREE = """
arguments <- commandArgs(TRUE); set.seed(0); options(na.action = "na.pass")
d <- read.csv(arguments[1], stringsAsFactors = TRUE, na.strings = "")
if (arguments[2] == "True") d$y <- factor(d$y)
train <- d$train == 1; d$train <- NULL
for (x in setdiff(names(Filter(is.factor, d)), "y"))  # a level that training lacks is a blank
  d[[x]] <- factor(d[[x]], levels(droplevels(d[[x]][train])))
fit <- partykit::ctree(y ~ ., d[train, ])
said <- predict(fit, d, type = if (arguments[2] == "True") "prob" else "response")
cat(partykit::width(fit), format(t(said), digits = 15))
"""


def mixed_columns(rng, n):
    def blanked(values):
        return pd.Series(values).mask(rng.random(n) < 0.15)

    return pd.DataFrame(
        {
            "smooth": rng.normal(size=n),
            "gaps": blanked(rng.exponential(size=n)),
            "steps": rng.integers(0, 6, n),
            "flag": rng.random(n) < 0.3,
            "few": blanked(rng.choice(list("abcd"), n)),
            "many": rng.choice([f"town {x}" for x in range(20)], n),
        }
    )


def classes(n, *shares):
    return lambda rng: (
        PrunedTreeClassifier,
        mixed_columns(rng, n),
        rng.choice(len(shares), n, p=shares),
        {},
    )


def numbers(n, draw):
    return lambda rng: (PrunedTreeRegressor, mixed_columns(rng, n), getattr(rng, draw)(size=n), {})


def survival(n, by_column=False):
    def draw(rng):
        X, time = mixed_columns(rng, n), rng.exponential(size=n)
        end = np.exp(X.smooth.to_numpy()) if by_column else rng.exponential(2, n)
        return PrunedTreeSurvival, X, np.minimum(time, end), {"event": time <= end}

    return draw


def counts(rng):
    X = mixed_columns(rng, 300)
    exposure = np.exp(X.smooth.to_numpy())
    return PrunedTreeRegressor, X, rng.poisson(0.3 * exposure), {"exposure": exposure}


def two_outputs(rng):
    return PrunedTreeRegressor, mixed_columns(rng, 300), rng.normal(size=(300, 2)), {}


def weighted(by_column):
    def draw(rng):
        kind, X, y, _ = numbers(300, "normal")(rng)
        weight = np.where(X.flag, 5.0, 1.0) if by_column else rng.lognormal(size=300)
        return kind, X, y, {"sample_weight": weight}

    return draw


def grouped(n_groups, size, is_told=True):
    """Half of the target's variance is the group's, and so are three of the columns."""

    def draw(rng):
        groups = np.repeat(np.arange(n_groups), size)
        X, shared = mixed_columns(rng, len(groups)), mixed_columns(rng, n_groups).iloc[groups]
        X = X.assign(**{name: shared[name].to_numpy() for name in ("smooth", "steps", "few")})
        y = rng.normal(size=n_groups)[groups] + rng.normal(size=len(groups))
        return PrunedTreeRegressor, X, y, {"groups": groups} if is_told else {}

    return draw


NOISE = {
    "Two classes": classes(300, 0.6, 0.4),
    "A normal number": numbers(300, "normal"),
    "Survival": survival(300),
    "Two classes, 40 rows": classes(40, 0.6, 0.4),
    "A normal number, 40 rows": numbers(40, "normal"),
    "Two classes, 3,000 rows": classes(3000, 0.6, 0.4),
    "A normal number, 3,000 rows": numbers(3000, "normal"),
    "A class of 3%": classes(300, 0.97, 0.03),
    "Five classes": classes(300, 0.4, 0.25, 0.2, 0.1, 0.05),
    "A lognormal number": numbers(300, "lognormal"),
    "Two outputs": two_outputs,
    "Counts, with exposure that goes with a column": counts,
    "Survival, with censoring that goes with a column": survival(300, by_column=True),
    "Lognormal weights": weighted(by_column=False),
    "Weights that go with a column": weighted(by_column=True),
    "60 groups of 5": grouped(60, 5),
    "15 groups of 20": grouped(15, 20),
    "60 groups of 5, without `groups=`": grouped(60, 5, is_told=False),
}


def noise():
    print_header("Noise", "Roots split at 0.05", "At 0.01")
    for name, draw in NOISE.items():
        p_values = []
        for seed in range(N_TABLES):
            kind, X, y, roles = draw(np.random.default_rng([1, seed]))
            model = kind(method="significance", max_depth=1, n_jobs=1).fit(X, y, **roles)
            p_values.append(model.model_.tree.p_value[0])
        print_row(name, *(f"{np.mean(np.less_equal(p_values, x)):.1%}" for x in (0.05, 0.01)))


def with_ctree(X, y, train, classify):
    added = {"y": y, "train": np.isin(range(len(y)), train) * 1}
    n_leaves, *values = map(float, in_r(CTREE, X, added, classify, timeout=CTREE_SECONDS).split())
    return np.nan, n_leaves, np.reshape(values, (len(y), -1) if classify else len(y))


def measure(table, fit):
    """Return the mean score, Brier score and leaves over the folds."""
    X, y = table.load()
    folds, rows = table.folds(X, y), []
    y = pd.factorize(y, sort=True)[0] if table.classify else y.to_numpy(float)
    for train, held in folds:
        _, n_leaves, values = fit(X, y, train, table.classify)
        if table.classify:
            brier = ((values - np.eye(values.shape[1])[y]) ** 2).sum(axis=1)[held].mean()
            rows.append([(values.argmax(axis=1) == y)[held].mean(), brier, n_leaves])
        else:
            rows.append([r2_score(y[held], values[held]), np.nan, n_leaves])
    return np.mean(rows, axis=0)


def tables():
    models = {'prunus, `method="significance"`': with_prunus(method="significance")}
    models |= {"ctree": with_ctree} if shutil.which("Rscript") else {}
    models["prunus, defaults"] = with_prunus()
    lines = []
    for table in FRESH if "fresh" in sys.argv else MAIN:
        try:
            lines += [[x, table.name, table.classify, *measure(table, models[x])] for x in models]
        except subprocess.SubprocessError:
            print(f"ctree gave no tree for {table.name}, which is left out.")
    results = pd.DataFrame(
        lines, columns=["model", "table", "classify", "score", "brier", "leaves"]
    )
    print_header("Model", "Accuracy", "Brier", "Leaves", "R²", "Leaves")
    for name, rows in results.groupby("model", sort=False):
        cells = []
        for part in (rows[rows.classify], rows[~rows.classify]):
            cells += [f"{value:.4f}" for value in part[["score", "brier"]].mean().dropna()]
            cells.append(f"{np.exp(np.log(part.leaves).mean()):,.1f}")
        print_row(name, *cells)
    if "each" in sys.argv:
        print(results.round(3).to_string())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in (noise, tables):
        if part.__name__ in sys.argv or not {"noise", "tables"} & set(sys.argv):
            part()

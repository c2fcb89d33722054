"""Accuracy, size and steadiness on public tables: python benchmarks/accuracy.py [fresh] [each]

Five outer folds; every model is tuned inside the training folds, on one thread. `fresh` uses
tables on which no default was chosen, and `each` prints every table. rpart needs R.
"""

import itertools
import shutil
import subprocess
import sys
import tempfile
import time
import warnings

import numpy as np
import pandas as pd
from common import print_header, print_row
from joblib import Parallel, delayed
from sklearn import ensemble, tree
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold
from tables import FRESH, MAIN

from prunus import PrunedTreeClassifier, PrunedTreeRegressor

BASELINE = "prunus, greedy, no shrinkage, `min`"


def predictions(model, X, classify):
    return model.predict_proba(X) if classify else model.predict(X)


def with_prunus(**options):
    def fit(X, y, train, classify):
        model = (PrunedTreeClassifier if classify else PrunedTreeRegressor)(n_jobs=1, **options)
        start = time.perf_counter()
        model.fit(X.iloc[train], y[train])
        return time.perf_counter() - start, model.get_n_leaves(), predictions(model, X, classify)

    return fit


def with_grid_search(X, y, train, classify):
    X, start = pd.get_dummies(X).to_numpy(float), time.perf_counter()
    model = (tree.DecisionTreeClassifier if classify else tree.DecisionTreeRegressor)(
        random_state=0
    )
    alphas = model.cost_complexity_pruning_path(X[train], y[train]).ccp_alphas
    grid = np.geomspace(max(alphas[alphas > 0].min(), alphas.max() / 1e4), alphas.max(), 20)
    folds = (StratifiedKFold if classify else KFold)(5, shuffle=True, random_state=0)
    best = (
        GridSearchCV(model, {"ccp_alpha": grid}, cv=folds).fit(X[train], y[train]).best_estimator_
    )
    return time.perf_counter() - start, best.get_n_leaves(), predictions(best, X, classify)


def with_forest(X, y, train, classify):
    X, start = pd.get_dummies(X).to_numpy(float), time.perf_counter()
    kind = ensemble.RandomForestClassifier if classify else ensemble.RandomForestRegressor
    model = kind(random_state=0).fit(X[train], y[train])
    n_leaves = sum(member.get_n_leaves() for member in model.estimators_)
    return time.perf_counter() - start, n_leaves, predictions(model, X, classify)


RPART = """
arguments <- commandArgs(TRUE); set.seed(0)
d <- read.csv(arguments[1], stringsAsFactors = TRUE, na.strings = "")
if (arguments[2] == "True") d$y <- factor(d$y)
took <- system.time(fit <- rpart::rpart(y ~ . - train, d[d$train == 1, ], cp = 0))[["elapsed"]]
fit <- rpart::prune(fit, cp = fit$cptable[which.min(fit$cptable[, "xerror"]), "CP"])
cat(took, sum(fit$frame$var == "<leaf>"), format(t(predict(fit, d)), digits = 15))
"""


def with_rpart(X, y, train, classify):
    table = X.set_axis([f"c{n}" for n in range(X.shape[1])], axis=1)
    for name in table.select_dtypes(exclude="number"):
        table[name] = table[name].map("level {}".format, na_action="ignore")
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        table.assign(y=y, train=np.isin(range(len(y)), train) * 1).to_csv(file.name, index=False)
        said = subprocess.check_output(["Rscript", "-e", RPART, file.name, str(classify)])
    took, n_leaves, *values = map(float, said.split())
    return took, n_leaves, np.reshape(values, (len(y), -1) if classify else len(y))


MODELS = {
    "**prunus, defaults**": with_prunus(),
    'prunus, `search="fair"`': with_prunus(search="fair"),
    BASELINE: with_prunus(search="greedy", shrinkage=0, size_rule="min"),
    "scikit-learn, GridSearchCV": with_grid_search,
    **({"rpart, lowest xerror": with_rpart} if shutil.which("Rscript") else {}),
    "random forest": with_forest,
}


def measure(table, name):
    warnings.simplefilter("ignore")
    X, y = table.load()
    folds = table.folds(X, y)
    y = pd.factorize(y, sort=True)[0] if table.classify else y.to_numpy(float)
    rows, answers = [], []
    for train, held in folds:
        took, n_leaves, values = MODELS[name](X, y, train, table.classify)
        answers.append(values.argmax(axis=1) if table.classify else values / y.std())
        if table.classify:
            brier = ((values - np.eye(values.shape[1])[y]) ** 2).sum(axis=1)[held].mean()
            rows.append([(answers[-1] == y)[held].mean(), brier, n_leaves, took])
        else:
            rows.append([r2_score(y[held], values[held]), np.nan, n_leaves, took])
    pairs = itertools.combinations(answers, 2)
    change = np.mean(
        [(a != b).mean() if table.classify else np.sqrt(((a - b) ** 2).mean()) for a, b in pairs]
    )
    return [name, table.name, table.classify, *np.mean(rows, axis=0), change]


if __name__ == "__main__":
    PrunedTreeClassifier().fit(np.eye(60), np.arange(60) % 2)  # compile first
    jobs = itertools.product(FRESH if "fresh" in sys.argv else MAIN, MODELS)
    results = pd.DataFrame(
        Parallel(2)(delayed(measure)(*job) for job in jobs),
        columns=["model", "table", "classify", "score", "brier", "leaves", "seconds", "change"],
    )
    print_header(
        "Model", "Accuracy", "Brier", "Leaves", "Change", "R²", "Leaves", "Change", "Seconds"
    )
    for name, rows in results.groupby("model", sort=False):
        cells = []
        for part in (rows[rows.classify], rows[~rows.classify]):
            cells += [f"{value:.4f}" for value in part[["score", "brier"]].mean().dropna()]
            cells += [f"{np.exp(np.log(part.leaves).mean()):,.1f}", f"{part.change.mean():.4f}"]
        print_row(name, *cells, f"{rows.seconds.sum():.1f}")
    if "each" in sys.argv:
        print(results.round(3).to_string())

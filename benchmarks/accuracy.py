"""Accuracy, size and steadiness on public tables: python benchmarks/accuracy.py [fresh] [each]

Five outer folds; every model is tuned inside the training folds, on one thread. `fresh` uses
tables on which no default was chosen, and `each` prints every table. rpart needs R. The defaults
are averaged over four seeds, since one seed's luck is as large as the differences of interest.
"""

import itertools
import sys
import warnings

import numpy as np
import pandas as pd
from common import print_header, print_row
from joblib import Parallel, delayed
from models import HAS_R, with_forest, with_grid_search, with_prunus, with_rpart
from sklearn.metrics import r2_score
from tables import FRESH, MAIN

from prunus import PrunedTreeClassifier

DEFAULTS = "**prunus, defaults**"
BASELINE = "prunus, greedy, no shrinkage, `min`"
MODELS = {
    DEFAULTS: with_prunus(),
    'prunus, `search="fair"`': with_prunus(search="fair"),
    BASELINE: with_prunus(search="greedy", shrinkage=0, size_rule="min"),
    "scikit-learn, GridSearchCV": with_grid_search,
    **({"rpart, lowest xerror": with_rpart} if HAS_R else {}),
    "random forest": with_forest,
}


def measure(table, name, seed):
    warnings.simplefilter("ignore")
    X, y = table.load()
    folds = table.folds(X, y)
    y = pd.factorize(y, sort=True)[0] if table.classify else y.to_numpy(float)
    rows, answers = [], []
    for train, held in folds:
        fit = with_prunus(random_state=seed) if name == DEFAULTS else MODELS[name]
        took, n_leaves, values = fit(X, y, train, table.classify)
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
    pairs = itertools.product(FRESH if "fresh" in sys.argv else MAIN, MODELS)
    jobs = [(*pair, seed) for pair in pairs for seed in range(4 if pair[1] == DEFAULTS else 1)]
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
        print_row(name, *cells, f"{rows.groupby('table').seconds.mean().sum():.1f}")
    if "each" in sys.argv:
        print(results.round(3).to_string())

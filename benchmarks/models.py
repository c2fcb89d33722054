"""prunus and its peers. Each is fitted on the rows `train`, on one thread, and gives the seconds
that took, its leaves, and its predictions for all rows."""

import shutil
import subprocess
import tempfile
import time

import numpy as np
import pandas as pd
from sklearn import ensemble, tree
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold

from prunus import PrunedTreeClassifier, PrunedTreeRegressor

HAS_R = bool(shutil.which("Rscript"))
RPART_SECONDS = 20
MOST_DUMMIES = 300  # a column; with thousands, one grid search takes hours


def one_hot(X, train):
    """Indicators of each text column's levels, or of the commonest where there are very many."""
    for name in X.select_dtypes(exclude=["number", "bool"]):
        if X[name].nunique() > MOST_DUMMIES:
            commonest = X[name].iloc[train].value_counts().head(MOST_DUMMIES)
            X = X.assign(**{name: X[name].where(X[name].isin(commonest.index[commonest > 1]))})
    return pd.get_dummies(X).to_numpy(float)


def predictions(model, X, classify):
    return model.predict_proba(X) if classify else model.predict(X)


def with_prunus(**options):
    def fit(X, y, train, classify):
        model = (PrunedTreeClassifier if classify else PrunedTreeRegressor)(n_jobs=1, **options)
        start = time.perf_counter()
        model.fit(X.iloc[train], y[train])
        return time.perf_counter() - start, model.get_n_leaves(), predictions(model, X, classify)

    return fit


def search_space(model, X, y, classify):
    """20 alphas, and five folds to try them on."""
    alphas = model.cost_complexity_pruning_path(X, y).ccp_alphas
    grid = np.geomspace(max(alphas[alphas > 0].min(), alphas.max() / 1e4), alphas.max(), 20)
    return grid, (StratifiedKFold if classify else KFold)(5, shuffle=True, random_state=0)


def full_tree(classify):
    return (tree.DecisionTreeClassifier if classify else tree.DecisionTreeRegressor)(random_state=0)


def with_grid_search(X, y, train, classify):
    X, start, model = one_hot(X, train), time.perf_counter(), full_tree(classify)
    grid, folds = search_space(model, X[train], y[train], classify)
    search = GridSearchCV(model, {"ccp_alpha": grid}, cv=folds).fit(X[train], y[train])
    best = search.best_estimator_
    return time.perf_counter() - start, best.get_n_leaves(), predictions(best, X, classify)


def with_tuned_tree(X, y, train, classify):
    """The same search, but by squared loss, and each fold's tree is grown once and then pruned."""
    X, start, model = one_hot(X, train), time.perf_counter(), full_tree(classify)
    grid, folds = search_space(model, X[train], y[train], classify)
    truth, losses = np.eye(y.max() + 1)[y] if classify else y, np.zeros(len(grid))
    for rows, held in folds.split(train, y[train]):
        model.set_params(ccp_alpha=0.0).fit(X[train[rows]], y[train[rows]])
        for place, alpha in enumerate(grid):
            model.set_params(ccp_alpha=alpha)._prune_tree()
            said = predictions(model, X[train[held]], classify)
            losses[place] += ((said - truth[train[held]]) ** 2).sum()
    model.set_params(ccp_alpha=grid[losses.argmin()]).fit(X[train], y[train])
    return time.perf_counter() - start, model.get_n_leaves(), predictions(model, X, classify)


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


RPART_TIMED = """
arguments <- commandArgs(TRUE); times <- c()
d <- read.csv(arguments[1], stringsAsFactors = TRUE, na.strings = "")
if (arguments[2] == "True") d$y <- factor(d$y)
control <- rpart::rpart.control(cp = 0, xval = 10)
if (arguments[3] == "True") control$maxsurrogate <- control$maxcompete <- 0L
while (sum(times) < as.numeric(arguments[4]) && length(times) < 20) {
  start <- Sys.time(); rpart::rpart(y ~ ., d, control = control)
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}
cat(min(times))
"""


def in_r(script, X, added, *arguments, timeout=None):
    """Run a script on a table with some `added` columns, and return what it prints."""
    table = X.set_axis([f"c{n}" for n in range(X.shape[1])], axis=1)
    for name in table.select_dtypes(exclude="number"):
        table[name] = table[name].map("level {}".format, na_action="ignore")
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        table.assign(**added).to_csv(file.name, index=False)
        command = ["Rscript", "-e", script, file.name, *map(str, arguments)]
        return subprocess.check_output(command, timeout=timeout)


def rpart_seconds(X, y, classify, is_bare, budget):
    """Time rpart with ten folds, as `seconds` does. A bare one seeks no surrogates or rivals."""
    return float(in_r(RPART_TIMED, X, {"y": y}, classify, is_bare, budget))


def with_rpart(X, y, train, classify):
    added = {"y": y, "train": np.isin(range(len(y)), train) * 1}
    said = in_r(RPART, X, added, classify, timeout=RPART_SECONDS)
    took, n_leaves, *values = map(float, said.split())
    return took, n_leaves, np.reshape(values, (len(y), -1) if classify else len(y))

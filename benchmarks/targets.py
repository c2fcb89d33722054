"""Counts, survival and rows' ranges: python benchmarks/targets.py [counts|survival|ranges]

Five outer folds, dealt three times for counts and survival. rpart needs R.
"""

import subprocess
import sys
import tempfile
import warnings

import numpy as np
import pandas as pd
from common import print_header, print_row
from sklearn.metrics import mean_poisson_deviance
from sklearn.model_selection import RepeatedKFold
from tables import COUNTS, FRESH, MAIN, SURVIVAL

from prunus import PrunedTreeRegressor, PrunedTreeSurvival

RPART = """
arguments <- commandArgs(TRUE); set.seed(0)
d <- read.csv(arguments[1], stringsAsFactors = TRUE, na.strings = "")
folds <- read.csv(arguments[2])
for (train in folds) {
  part <- d[train == 1, ]
  y <- if (arguments[3] == "exp") survival::Surv(part$y, part$other) else cbind(part$other, part$y)
  columns <- part[setdiff(names(d), c("y", "other"))]
  fit <- rpart::rpart(y ~ ., columns, method = arguments[3], cp = 0)
  fit <- rpart::prune(fit, cp = fit$cptable[which.min(fit$cptable[, "xerror"]), "CP"])
  cat(sum(fit$frame$var == "<leaf>"), format(predict(fit, d[train == 0, ]), digits = 15), "\\n")
}
"""


def with_rpart(X, y, other, folds, method):
    table = X.set_axis([f"c{n}" for n in range(X.shape[1])], axis=1).assign(y=y, other=other)
    masks = pd.DataFrame([np.isin(range(len(y)), train) * 1 for train, _ in folds]).T
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(rows := f"{folder}/rows.csv", index=False)
        masks.to_csv(trains := f"{folder}/folds.csv", index=False)
        said = subprocess.check_output(["Rscript", "-e", RPART, rows, trains, method], text=True)
    return [(int(x[0]), np.array(x[1:], float)) for x in map(str.split, said.splitlines())]


def with_prunus(X, y, other, folds, method):
    kind, role = (
        (PrunedTreeSurvival, "event") if method == "exp" else (PrunedTreeRegressor, "exposure")
    )
    for train, held in folds:
        model = kind().fit(X.iloc[train], y[train], **{role: other[train]})
        yield model.get_n_leaves(), model.predict(X.iloc[held])


def deviance_explained(events, exposure, rates):
    rows = events / exposure
    overall = np.full(len(rows), events.sum() / exposure.sum())
    ours, plain = (mean_poisson_deviance(rows, x, sample_weight=exposure) for x in (rates, overall))
    return ours * exposure.sum(), plain * exposure.sum()


def discordant_pairs(time, event, hazards):
    earlier = (time[:, None] < time) | ((time[:, None] == time) & (event == 0))
    pairs = earlier & (event == 1)[:, None]
    return (pairs * (np.sign(hazards - hazards[:, None]) + 1) / 2).sum(), pairs.sum()


def beside_rpart(tables, method, losses, title):
    print_header(title, "Rows", "prunus", "rpart", "Lead")
    means = []
    for table, name in tables:
        X, y = table.load()
        kept = (X[name] if method == "poisson" else y) > 0  # rpart takes no time of 0
        X, y = X[kept].reset_index(drop=True), y[kept].to_numpy(float)
        other = X.pop(name).to_numpy(float)
        other = 1 - other if name == "cens" else other
        folds, scores, cells = list(RepeatedKFold(n_repeats=3, random_state=0).split(X)), [], []
        for fit in (with_prunus, with_rpart):
            n_leaves, said = zip(*fit(X, y, other, folds, method), strict=True)
            sums = [losses(y[x], other[x], part) for (_, x), part in zip(folds, said, strict=True)]
            scores.append(1 - np.divide(*np.sum(sums, axis=0)))
            cells.append(f"{scores[-1]:.3f} ({np.mean(n_leaves):.0f})")
        means.append(scores)
        print_row(table.name, f"{len(y):,}", *cells, f"{scores[0] - scores[1]:+.3f}")
    ours, theirs = np.mean(means, axis=0)
    print_row("Mean", "", f"{ours:.3f}", f"{theirs:.3f}", f"{ours - theirs:+.3f}")


def counts():
    beside_rpart(COUNTS, "poisson", deviance_explained, "Deviance explained")


def survival():
    beside_rpart(SURVIVAL, "exp", discordant_pairs, "Concordance")


def ranges():
    """One range for all rows is the tightest it could be: it is set on the held-out rows."""
    print_header("Table", "Rows", "Held by the 90% ranges", "Width, beside one range for all")
    for table in (table for table in MAIN + FRESH if not table.classify):
        X, y = table.load()
        if len(y) < 1000:
            continue
        ends, errors = np.empty((len(y), 2)), np.empty(len(y))
        for train, held in table.folds(X, y):
            model = PrunedTreeRegressor().fit(X.iloc[train], y[train])
            ends[held] = model.predict_interval(X.iloc[held])
            errors[held] = y[held] - model.predict(X.iloc[held])
        width = np.ptp(ends, axis=1).mean() / np.ptp(np.quantile(errors, [0.05, 0.95]))
        print_row(table.name, f"{len(y):,}", f"{y.between(*ends.T).mean():.1%}", f"{width:.2f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in (counts, survival, ranges):
        if part.__name__ in sys.argv or not sys.argv[1:]:
            part()

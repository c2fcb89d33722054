"""Tables as they come: python benchmarks/messy.py junk | levels | files FILE:TARGET ...

`junk` adds three useless text columns to each of the 30 tables, `levels` takes public tables with
their columns of many levels left in, and `files` takes any others. The figure is the share of the
trivial answer's loss (Brier, or squared error) that a model explains, over five outer folds.
"""

import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from common import print_header, print_row
from joblib import Parallel, delayed
from models import HAS_R, with_prunus, with_rpart, with_tuned_tree
from tables import MAIN, MANY_LEVELS, Table

from prunus import read_table

MODELS = {
    "prunus": with_prunus(),
    "scikit-learn": with_tuned_tree,
    **({"rpart": with_rpart} if HAS_R else {}),
}


def with_junk(X):
    rng, n_rows = np.random.default_rng(0), len(X)
    skewed = 1 / np.arange(1, n_rows // 8 + 1)
    junk = {
        "nearly_unique": rng.integers(0, 2 * n_rows, n_rows),  # too few to be an identifier
        "skewed": rng.choice(len(skewed), n_rows, p=skewed / skewed.sum()),
        "forty": rng.integers(0, 40, n_rows),
    }
    return X.assign(**{name: [f"v{code}" for code in codes] for name, codes in junk.items()})


def held_out(table, X, y, model):
    """Each row's loss as a share of the trivial answer's; the accuracy; and the mean leaves."""
    warnings.simplefilter("ignore")
    folds, sizes = table.folds(X, y), []
    y = pd.factorize(y, sort=True)[0] if table.classify else y.to_numpy(float)
    truth = np.eye(y.max() + 1)[y] if table.classify else y[:, None]
    said = np.full(truth.shape, np.nan)
    try:
        for train, held in folds:
            _, n_leaves, values = MODELS[model](X, y, train, table.classify)
            said[held] = values.reshape(truth.shape)[held]
            sizes.append(n_leaves)
    except subprocess.TimeoutExpired:
        return np.full(len(y), np.nan), np.nan, np.nan
    losses = ((said - truth) ** 2).sum(axis=1) / truth.var(axis=0).sum()
    return losses, (said.argmax(axis=1) == y).mean() if table.classify else np.nan, np.mean(sizes)


def figure(value, shape=".3f"):
    return "" if np.isnan(value) else format(value, shape)


def junk_cost(table, model):
    X, y = table.load()
    messy = held_out(table, with_junk(X), y, model)[0].mean()
    return np.nan if np.isnan(messy) else messy - held_out(table, X, y, model)[0].mean()


def junk():
    print_header("Model", "Tables finished", "Mean loss", "Worst loss", "Worst table")
    for model in MODELS:
        costs = Parallel(2, batch_size=1)(delayed(junk_cost)(table, model) for table in MAIN)
        costs = pd.Series(costs, [table.name for table in MAIN])
        print_row(model, costs.count(), f"{costs.mean():.4f}", f"{costs.max():.4f}", costs.idxmax())


def compare_on(table, X, y):
    levels = X.select_dtypes(exclude="number").nunique()
    jobs = [(X, model) for model in MODELS] + [
        (X.drop(columns=levels.index[levels > 12]), "prunus")
    ]
    *results, without = Parallel(2)(
        delayed(held_out)(table, part, y, model) for part, model in jobs
    )
    lead = results[1][0] - results[0][0]
    cells = [
        f"{1 - losses.mean():.3f} ({n_leaves:.0f}{figure(accuracy, '.1%') and f'; {accuracy:.1%}'})"
        if n_leaves > 0
        else "did not finish"
        for losses, accuracy, n_leaves in (results[0], without, *results[1:])
    ]
    margin = f"{lead.mean():+.3f} ± {lead.std() / np.sqrt(len(lead)):.3f}"
    print_row(table.name, f"{len(X):,}", f"{levels.max():,}", *cells, margin)


def compare(loaded):
    peers = list(MODELS)[1:]
    print_header("Table", "Rows", "Most levels", "prunus", "prunus without", *peers, "Lead")
    for table, X, y in loaded:
        compare_on(table, X, y)


def from_file(argument):
    path, _, target = argument.rpartition(":")
    X = read_table(path)
    y = X.pop(target)
    return Table(Path(path).name, y.nunique() <= 10, "", ""), X, y


if __name__ == "__main__":
    if sys.argv[1:] == ["junk"]:
        junk()
    elif sys.argv[1:] == ["levels"]:
        compare((table, *table.load()) for table in MANY_LEVELS)
    elif sys.argv[1:2] == ["files"]:
        compare(map(from_file, sys.argv[2:]))
    else:
        sys.exit(__doc__)

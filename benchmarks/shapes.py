"""Speed on tables of awkward shapes, on one thread: python benchmarks/shapes.py [PART ...]

The row of a whole process needs R with rpart.
"""

import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse
from common import classes, print_header, print_row, seconds
from models import HAS_R
from sklearn import tree as sk
from tables import FRESH

import prunus
from prunus import DecisionTreeClassifier, PrunedTreeClassifier, PrunedTreeRegressor, example

RPART = """
d <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE)
print(rpart::rpart(y ~ ., d, cp = 0, xval = 10)$cptable)
"""


def beside(work, peer, *actions):
    ours, theirs = map(seconds, actions)
    print_row(work, peer, f"{ours:.3g} s", f"{theirs:.3g} s", f"{ours / theirs:.2f} times")


def wide(folder):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 4000))).add_prefix("c")
    table.round(4).to_csv(path := folder / "wide.csv", index=False)
    readers = partial(prunus.read_table, path), partial(pd.read_csv, path)
    beside("Reading a CSV of 300 rows and 4,000 columns", "pandas", *readers)


def json_lines(folder):
    path = folder / "loans.jsonl"
    example.loans(200_000).to_json(path, orient="records", lines=True, date_format="iso")
    readers = partial(prunus.read_table, path), partial(pd.read_json, path, lines=True)
    beside("Reading JSON Lines, 200,000 rows", "pandas", *readers)


def sparse(folder):
    rng = np.random.default_rng(0)
    X = scipy.sparse.random_array((15_000, 2500), density=0.004, format="csr", rng=rng)
    y = X @ rng.normal(size=2500) > 0
    models = DecisionTreeClassifier(n_jobs=1), sk.DecisionTreeClassifier(random_state=0)
    fits = (partial(model.fit, X, y) for model in models)
    beside("A full tree on a sparse matrix, 15,000 × 2,500 at 0.4%", "scikit-learn", *fits)


def candidates(folder):
    def call(n_columns):
        X, y = classes(2000, n_columns=n_columns)
        X = pd.DataFrame(X).add_prefix("c")
        return partial(PrunedTreeClassifier(n_jobs=1).fit(X, y).candidates, 0, X, y)

    beside("`candidates`, 2,000 columns", "200 columns", call(2000), call(200))


def levels(folder):
    def call(n_levels):
        rng = np.random.default_rng(0)
        codes = rng.integers(n_levels, size=30 * n_levels)
        X = pd.DataFrame({"shop": [f"shop {x}" for x in codes], "x": rng.random(len(codes))})
        y = rng.normal(size=n_levels)[codes] + X.x + rng.normal(size=len(codes))
        return PrunedTreeRegressor(n_jobs=1).fit(X, y).report

    beside("A report without data, 10,000 levels", "1,000 levels", call(10_000), call(1000))


def frequency(folder):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(4, size=(60, 3))).add_prefix("c")
    fit, shares = (
        partial(PrunedTreeClassifier(n_jobs=1).fit, X, rng.random(60) < 0.4),
        rng.random(60),
    )
    fits = (partial(fit, frequency=np.rint(n * shares / shares.sum())) for n in (1e6, 1e5))
    beside("60 rows whose `frequency` adds up to a million", "100,000", *fits)


def refits(folder):
    X, y = classes(200_000)
    X, model = pd.DataFrame(X).add_prefix("c"), PrunedTreeClassifier(n_jobs=1)
    fit, small = partial(model.fit, X, y), model.fit(X, y).prune(n_leaves=4)
    beside("`compare`, 200,000 rows", "a fit", partial(prunus.compare, model, X, y), fit)
    beside("`grow` from four leaves, 200,000 rows", "a fit", partial(small.grow, 0, X, y), fit)


def process(folder):
    X, y = next(table for table in FRESH if table.name == "wa_churn").load()
    X.assign(y=y).to_csv(path := folder / "churn.csv", index=False)
    run = partial(subprocess.run, check=True, capture_output=True)
    fit = sys.executable, "-m", "prunus", "fit", path, "--target", "y"
    for work, flags in (("with the honest score", ()), ("`--quick`", ["--quick"])) if HAS_R else ():
        beside(
            f"Whole process, two threads: `prunus fit` on Telco Churn, {work}",
            "Rscript and rpart",
            partial(run, [*fit, *flags]),
            partial(run, ["Rscript", "-e", RPART, path]),
        )


PARTS = [wide, json_lines, sparse, candidates, levels, frequency, refits, process]

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    PrunedTreeClassifier().fit(*classes(200))  # compile first
    print_header("Work", "Against", "prunus", "Peer", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        for part in PARTS:
            if part.__name__ in sys.argv or not sys.argv[1:]:
                part(Path(folder))

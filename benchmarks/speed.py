"""Speed beside peers, in one run: python benchmarks/speed.py [PART ...]

The rpart row needs R with rpart, and the memory rows Linux. All parts take about 6 minutes.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import duckdb
import lightgbm
import numpy as np
import pandas as pd
from common import classes, numbers, print_header, print_row, seconds
from sklearn import tree as sk
from sklearn.model_selection import GridSearchCV

import prunus
from prunus import DecisionTreeClassifier, DecisionTreeRegressor, PrunedTreeClassifier, example

FOLDER = Path(tempfile.mkdtemp())


def faster(work, peer, ours, theirs):
    print_row(work, peer, f"{ours:.3g} s", f"{theirs:.3g} s", f"{theirs / ours:.1f}x faster")


def slower(work, peer, ours, theirs):
    print_row(work, peer, f"{ours:.3g} s", f"{theirs:.3g} s", f"{ours / theirs:.2f} times")


def fit_time(model, X, y, **more):
    return seconds(lambda: model.fit(X, y, **more))


def full_trees():
    X, y = classes(100_000)
    ours, theirs = DecisionTreeClassifier(n_jobs=1), sk.DecisionTreeClassifier(random_state=0)
    mine, baseline = fit_time(ours, X, y), fit_time(theirs, X, y)
    leaves = f"({ours.get_n_leaves():,} leaves against {theirs.get_n_leaves():,})"
    faster(f"Full tree, two classes, one thread {leaves}", "scikit-learn", mine, baseline)
    faster(
        "The same, two threads",
        "scikit-learn",
        fit_time(DecisionTreeClassifier(n_jobs=2), X, y),
        baseline,
    )
    peer = lightgbm.LGBMClassifier(
        n_estimators=1, max_depth=8, num_leaves=256, n_jobs=1, verbose=-1
    )
    shallow = DecisionTreeClassifier(max_depth=8, n_jobs=1)
    faster(
        "Depth 8, one thread",
        "LightGBM, one tree",
        fit_time(shallow, X, y),
        fit_time(peer, X, y),
    )
    for work, pair, data in (
        ("Five classes, one thread", (ours, theirs), classes(100_000, 5)),
        (
            "Regression, one thread",
            (DecisionTreeRegressor(n_jobs=1), sk.DecisionTreeRegressor()),
            numbers(100_000),
        ),
        ("1,000 rows, one thread", (ours, theirs), classes(1000)),
    ):
        faster(work, "scikit-learn", *(fit_time(model, *data) for model in pair))


def million():
    X, y = classes(1_000_000)
    pair = DecisionTreeClassifier(n_jobs=2), sk.DecisionTreeClassifier(random_state=0)
    faster("1,000,000 rows, two threads", "scikit-learn", *(fit_time(m, X, y) for m in pair))
    for label in ("1,000,000", "100,000"):
        times = (seconds(lambda model=model: model.predict(X)) for model in pair)
        faster(
            f"`predict` 1,000,000 rows, two threads, full tree of {label}",
            "scikit-learn",
            *times,
        )
        if label == "1,000,000":
            pair = [model.fit(X[:100_000], y[:100_000]) for model in pair]


RPART = """
d <- read.csv(commandArgs(TRUE)[1]); d$y <- factor(d$y)
control <- rpart::rpart.control(cp = 0, xval = 10, maxsurrogate = 0, maxcompete = 0)
cat(system.time(rpart::rpart(y ~ ., d, control = control))[["elapsed"]])
"""


def as_csv(X, y):
    pd.DataFrame(X).add_prefix("c").assign(y=y).to_csv(FOLDER / "table.csv", index=False)
    return str(FOLDER / "table.csv")


def sizing():
    X, y = classes(100_000)
    greedy = PrunedTreeClassifier(search="greedy", cv=10, n_jobs=2)
    ours = fit_time(greedy, X, y)
    if shutil.which("Rscript"):
        theirs = float(subprocess.check_output(["Rscript", "-e", RPART, as_csv(X, y)]))
        faster("Size chosen by 10 folds, greedy, two threads", "rpart, cp=0, xval=10", ours, theirs)
    slower(
        "The default fit", "our greedy fit", fit_time(PrunedTreeClassifier(n_jobs=2), X, y), ours
    )
    X, y = classes(20_000)
    alphas = sk.DecisionTreeClassifier().cost_complexity_pruning_path(X, y).ccp_alphas
    grid = {"ccp_alpha": np.quantile(alphas, np.linspace(0, 1, 20))}
    search = GridSearchCV(sk.DecisionTreeClassifier(), grid, cv=10, n_jobs=2)
    times = fit_time(greedy, X, y), fit_time(search, X, y)
    faster("10 folds, greedy, 20,000 rows", "GridSearchCV, 20 alphas, 2 jobs", *times)


def as_categories(X, n_levels):
    """Half of the columns as levels, by quantile, in a shuffled order."""
    table, rng = pd.DataFrame(X).add_prefix("c"), np.random.default_rng(0)
    for name in table.columns[::2]:
        table[name] = pd.Categorical(
            rng.permutation(n_levels)[pd.qcut(table[name], n_levels, labels=False)]
        )
    return table


def variations():
    (X, y), rng, model = (
        classes(100_000),
        np.random.default_rng(0),
        DecisionTreeClassifier(n_jobs=1),
    )
    plain, ten_levels = fit_time(model, X, y), fit_time(model, as_categories(X, 10), y)
    for work, ours in (
        ("Weights", fit_time(model, X, y, sample_weight=rng.uniform(0.5, 2, len(y)))),
        ("10% blanks", fit_time(model, np.where(rng.random(X.shape) < 0.1, np.nan, X), y)),
        ("Half the columns categorical", ten_levels),
    ):
        slower(work, "our plain case", ours, plain)
    for work, data, base in (
        ("rows", classes(1_000_000), plain),
        ("columns", classes(100_000, n_columns=200), plain),
        ("levels", (as_categories(X, 100), y), ten_levels),
        ("classes", classes(100_000, 20), plain),
    ):
        slower(f"Ten times the {work}", "our own time", fit_time(model, *data), base)


MEMORY = """
import sys, numpy as np, prunus
def kilobytes(field):
    return int(open("/proc/self/status").read().split(field + ":")[1].split()[0])
X, y, model = np.load(sys.argv[1]), np.load(sys.argv[2]), getattr(prunus, sys.argv[3])(n_jobs=2)
model.fit(X[:30_000], y[:30_000])
before = kilobytes("VmRSS")
model.fit(X, y)
print(1024 * (kilobytes("VmHWM") - before))
"""


def memory():
    X, y = classes(1_000_000)
    np.save(FOLDER / "X.npy", X)
    np.save(FOLDER / "y.npy", y)
    for work, name in (
        ("one tree", "DecisionTreeClassifier"),
        ("cross-validated", "PrunedTreeClassifier"),
    ):
        peak = int(
            subprocess.check_output(
                [sys.executable, "-c", MEMORY, FOLDER / "X.npy", FOLDER / "y.npy", name]
            )
        )
        sizes = f"{peak / 1e6:.0f} MB", f"{X.nbytes / 1e6:.0f} MB", f"{peak / X.nbytes:.2f} times"
        print_row(
            f"Peak memory above the input, 1,000,000 rows, {work}",
            "the input",
            *sizes,
        )


SCRIPT = """
import sys, pandas, sklearn.tree
table = pandas.read_csv(sys.argv[1])
sklearn.tree.DecisionTreeClassifier().fit(table.drop(columns="y"), table.y)
"""


def process_time(*arguments, budget=8.0, **environment):
    options = {"check": True, "capture_output": True, "env": os.environ | environment}
    return seconds(lambda: subprocess.run([sys.executable, *arguments], **options), budget)


def processes():
    table = as_csv(*classes(5000))
    fit = "-m", "prunus", "fit", table, "--target", "y", "--search", "greedy", "--quick"
    slower(
        "Whole process: `prunus fit`, 5,000 rows, greedy, `--quick`",
        "pandas and one scikit-learn tree",
        process_time(*fit),
        process_time("-c", SCRIPT, table),
    )
    importing, peer = process_time("-c", "import sklearn.tree"), "`import sklearn.tree`"
    slower(
        "Whole process: `prunus --help`",
        peer,
        process_time("-m", "prunus", "--help"),
        importing,
    )
    for search in ("greedy", "auto"):
        cache = {"NUMBA_CACHE_DIR": str(FOLDER / search)}
        cold = process_time(*fit, "--search", search, budget=1e-9, **cache)
        slower(f"Whole process: the very first fit, compiling, `{search}`", peer, cold, importing)


def reading():
    X, y = classes(1_000_000)
    tables = {
        "21 columns of numbers": pd.DataFrame(X).add_prefix("c").round(4).assign(y=y),
        "9 mixed columns": example.loans(1_000_000),
    }
    for name, table in tables.items():
        table.to_csv(path := str(FOLDER / "table.csv"), index=False)
        times = (
            seconds(lambda path=path: prunus.read_table(path)),
            seconds(lambda path=path: duckdb.read_csv(path).df()),
        )
        slower(f"Reading a million-row CSV, {name}", "DuckDB, into pandas", *times)


PARTS = [full_trees, million, sizing, variations, memory, processes, reading]

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    PrunedTreeClassifier().fit(*classes(200))  # compile first
    print_header(
        "Work (100,000 x 20 unless it says otherwise)",
        "Against",
        "prunus",
        "Peer",
        "Ratio",
    )
    try:
        for part in PARTS:
            if part.__name__ in sys.argv or not sys.argv[1:]:
                part()
    finally:
        shutil.rmtree(FOLDER)

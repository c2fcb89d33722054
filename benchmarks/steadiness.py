"""How much the size owes to the seed, and whether ranges cover: python benchmarks/steadiness.py

With `fresh`, the seeds run on the tables on which no default was chosen. Coverage is measured on
simulated tables, where 100,000 more rows give the truth.
"""

import itertools
import sys
import warnings

import numpy as np
import pandas as pd
from common import print_header, print_row
from joblib import Parallel, delayed
from tables import FRESH, MAIN

from prunus import PrunedTreeClassifier, PrunedTreeRegressor, evaluate


def spread(table):
    warnings.simplefilter("ignore")
    kind, data = PrunedTreeClassifier if table.classify else PrunedTreeRegressor, table.load()
    sizes = [kind(random_state=seed, n_jobs=1).fit(*data).get_n_leaves() for seed in range(5)]
    return max(sizes) / min(sizes)


def simulate(case, n_rows, seed):
    """Five normal columns, a target that they drive, and its true mean in each row."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 5))).add_prefix("x")
    signal = X.to_numpy() @ [1.2, 1, 0.8, 0.6, 0.4]
    if "200 levels" in case:
        codes = rng.integers(0, 200, n_rows)
        X, signal = (
            X.assign(level="L" + codes.astype(str)),
            signal + np.linspace(-1.7, 1.7, 200)[codes],
        )
    if "steps" in case:
        signal = ((X.x0 > 0) * (2 + (X.x1 > 0.5)) - 1.2).to_numpy()
    if case.startswith("Rate"):
        chances = 1 / (1 + np.exp(-signal))
        return X, rng.random(n_rows) < chances, chances
    if "lognormal target" in case:
        return X, np.exp(signal / 2 + 0.7 * rng.normal(size=n_rows)), np.exp(signal / 2 + 0.245)
    return X, signal + 1.5 * rng.normal(size=n_rows), signal


def leaves_covered(case, n_rows, seed):
    warnings.simplefilter("ignore")
    (X, y, _), (fresh, _, truth) = simulate(case, n_rows, seed), simulate(case, 100_000, 999)
    weight = np.random.default_rng([seed, 1]).lognormal(size=n_rows) if "weights" in case else None
    kind = PrunedTreeClassifier if case.startswith("Rate") else PrunedTreeRegressor
    model = kind(n_jobs=1, search="fair" if "fair" in case else "auto").fit(X, y, weight)
    true, rules = (
        pd.Series(truth).groupby(model.apply(fresh)).mean(),
        model.rules().set_index("leaf"),
    )
    return true.between(rules.low[true.index], rules.high[true.index]).tolist()


def score_covered(case, n_rows, seed):
    warnings.simplefilter("ignore")
    (X, y, _), (fresh, truth, _) = simulate(case, n_rows, seed), simulate(case, 100_000, 999)
    model = (PrunedTreeClassifier if case.startswith("Rate") else PrunedTreeRegressor)(n_jobs=1)
    low, high = evaluate(model, X, y).interval
    return [low <= model.fit(X, y).score(fresh, truth) <= high]


def print_coverage(covered, cases, seeds_by_rows):
    print_header("Case", *(f"{n_rows:,} rows" for n_rows in seeds_by_rows))
    for case in cases:
        cells = []
        for n_rows, n_seeds in seeds_by_rows.items():
            each = Parallel(2)(delayed(covered)(case, n_rows, seed) for seed in range(n_seeds))
            hits = list(itertools.chain(*each))
            cells.append(f"{np.mean(hits):.0%} of {len(hits):,}")
        print_row(case, *cells)


if __name__ == "__main__":
    tables = FRESH if "fresh" in sys.argv else MAIN
    spreads = Parallel(2, batch_size=1)(map(delayed(spread), tables))
    spreads = pd.Series(spreads, [table.name for table in tables])
    print_header("Largest size over smallest, five seeds", "Median", "Worst")
    print_row(
        f"{len(tables)} tables",
        f"{spreads.median():.2f}",
        f"{spreads.max():.2f} ({spreads.idxmax()})",
    )
    if "fresh" not in sys.argv:
        rates = ("", ", lognormal weights", ", 200 levels", ", 200 levels, `fair`", ", steps")
        means = ("", ", lognormal weights", ", lognormal target")
        cases = [f"Rate{how}" for how in rates] + [f"Mean{how}" for how in means]
        print_coverage(leaves_covered, cases, {300: 20, 3000: 6, 30_000: 3})
        print_coverage(
            score_covered, ["Rate", "Mean", "Mean, lognormal target"], {45: 100, 500: 60}
        )

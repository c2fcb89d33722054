"""Speed on ordinary tables, on one thread: python benchmarks/ordinary.py [tuned] [each]

Each fit is on a whole table, as a frame with its text. The peers are not charged for encoding it.
The forest has 100 trees, and tries the square root of the columns for classes and a third of them
for numbers. rpart needs R. `tuned` takes the tables on which the defaults were chosen.
"""

import sys
import warnings
from functools import partial

import pandas as pd
from common import print_header, print_row, seconds
from models import HAS_R, rpart_seconds
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from tables import FRESH, MAIN

from prunus import PrunedTreeClassifier, PrunedTreeRegressor

SMALL = 800  # rows
BUDGET = 1.0  # seconds of repeats, for each side


def measure(table):
    X, y = table.load()
    kind = (
        "Numbers" if not table.classify else "Two classes" if y.nunique() == 2 else "More classes"
    )
    tree = partial(PrunedTreeClassifier if table.classify else PrunedTreeRegressor, n_jobs=1)
    forest = (
        RandomForestClassifier() if table.classify else RandomForestRegressor(max_features=1 / 3)
    )
    fits = {
        "default": partial(tree().fit, X, y),
        "greedy": partial(tree(search="greedy", cv=10).fit, X, y),
        "forest": partial(forest.fit, pd.get_dummies(X).to_numpy(float), y),
    }
    times = {name: seconds(fit, BUDGET) for name, fit in fits.items()}
    for name, is_bare in (("rpart", False), ("bare rpart", True)) if HAS_R else ():
        times[name] = rpart_seconds(X, y, table.classify, is_bare, BUDGET)
    return {"table": table.name, "kind": kind, "rows": len(X), "columns": X.shape[1], **times}


def summary(ratios):
    return f"{ratios.median():.2f} ({ratios.max():.2f})"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    times = pd.DataFrame(map(measure, MAIN if "tuned" in sys.argv else FRESH)).set_index("table")
    pairs = [("default", "forest")]
    pairs += [("default", "rpart"), ("greedy", "rpart"), ("greedy", "bare rpart")] if HAS_R else []
    print_header("Tables", "Count", *(f"{ours} over {theirs}" for ours, theirs in pairs))
    sizes = times.rows.ge(SMALL).map({False: f"Under {SMALL} rows", True: f"{SMALL} rows or more"})
    for name, some in (*times.groupby("kind", sort=False), *times.groupby(sizes)):
        print_row(name, len(some), *(summary(some[ours] / some[theirs]) for ours, theirs in pairs))
    if "each" in sys.argv:
        print(times.round(4).to_string())

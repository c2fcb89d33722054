"""Trees with adjustments: python benchmarks/adjustments.py [tuned|fresh|survival|speed] [each]

Five outer folds, on the tables of numbers and of two classes. A part is a question or an
adjustment; for the peers it is a coefficient, a question, an EBM's curve or heat map, or a
condition or coefficient of Cubist's. Survival needs R, for rpart.
"""

import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
import targets
from common import classes, numbers, print_header, print_row, seconds
from cubist import Cubist
from imodels import FIGSClassifier, FIGSRegressor
from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor
from joblib import Parallel, delayed
from models import one_hot, predictions, with_forest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV, RidgeCV
from sklearn.metrics import r2_score
from sklearn.model_selection import RepeatedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tables import FRESH, MAIN, SURVIVAL, load_events

from prunus import PrunedTreeClassifier, PrunedTreeRegressor, PrunedTreeSurvival

ADJUSTED, PLAIN = '**prunus, `adjustments="auto"`**', "prunus, plain tree"
SEEDS = 4


def tree_for(classify, **options):
    return (PrunedTreeClassifier if classify else PrunedTreeRegressor)(n_jobs=1, **options)


def with_prunus(X, y, train, classify, **options):
    model = tree_for(classify, **options).fit(X.iloc[train], y[train])
    return model.get_n_parts(), predictions(model, X, classify)


def filled(X, train):
    X = one_hot(X, train)
    return SimpleImputer(strategy="median", add_indicator=True).fit(X[train]).transform(X)


def with_linear(X, y, train, classify):
    kind = LogisticRegressionCV(scoring="neg_log_loss") if classify else RidgeCV(np.logspace(-2, 4))
    X, model = filled(X, train), make_pipeline(StandardScaler(), kind)
    return X.shape[1], predictions(model.fit(X[train], y[train]), X, classify)


def with_ebm(X, y, train, classify):
    kind = ExplainableBoostingClassifier if classify else ExplainableBoostingRegressor
    model = kind(outer_bags=1, n_jobs=1, random_state=0).fit(X.iloc[train], y[train])
    return len(model.term_names_), predictions(model, X, classify)


def with_cubist(X, y, train, classify):
    X = pd.DataFrame(filled(X, train)).add_prefix("c")
    model = Cubist(random_state=0).fit(X.iloc[train], y[train])
    coefficients = model.coeffs_.reindex(columns=X.columns).notna().to_numpy().sum()
    return len(model.splits_) + coefficients, model.predict(X)


def with_figs(X, y, train, classify):
    X, model = filled(X, train), (FIGSClassifier if classify else FIGSRegressor)(max_rules=20)
    model.fit(X[train], y[train])
    return model.complexity_, predictions(model, X, classify)


MODELS = {
    ADJUSTED: partial(with_prunus, adjustments="auto"),
    PLAIN: with_prunus,
    "linear model": with_linear,
    "random forest": lambda *rows: with_forest(*rows)[1:],
    "EBM, one bag": with_ebm,
    "Cubist": with_cubist,
    "FIGS, 20 questions": with_figs,
}


def measure(table, name, seed):
    """Return a model's mean Brier score or R², and its mean size."""
    warnings.simplefilter("ignore")
    X, y = table.load()
    folds, rows = table.folds(X, y), []
    y = pd.factorize(y, sort=True)[0] if table.classify else y.to_numpy(float)
    options = {"random_state": seed} if name in (ADJUSTED, PLAIN) else {}
    for train, held in folds:
        size, values = MODELS[name](X, y, train, table.classify, **options)
        if table.classify:
            rows.append([2 * np.mean((values[held, 1] - y[held]) ** 2), size])
        else:
            rows.append([r2_score(y[held], values[held]), size])
    return [name, table.name, table.classify, *np.mean(rows, axis=0)]


def adjustable(tables):
    return [table for table in tables if not table.classify or table.load()[1].nunique() == 2]


def geometric_mean(sizes):
    return np.exp(np.log(np.maximum(sizes, 1)).mean())


def beside_peers(tables):
    jobs = [
        (table, name, seed)
        for table in adjustable(tables)
        for name in MODELS
        for seed in range(SEEDS if name in (ADJUSTED, PLAIN) else 1)
        if not (table.classify and name == "Cubist")
    ]
    results = pd.DataFrame(
        Parallel(2)(delayed(measure)(*job) for job in jobs),
        columns=["model", "table", "classify", "score", "parts"],
    )
    results = results.groupby(["model", "classify", "table"]).mean()
    print_header("Model", "R²", "Parts", "Brier", "Parts")
    for name in MODELS:
        cells = []
        for _, rows in results.loc[name].groupby("classify"):
            cells += [f"{rows.score.mean():.4f}", f"{geometric_mean(rows.parts):,.0f}"]
        print_row(name, *cells, *[""] * (4 - len(cells)))
    scores = results.score.unstack("model")
    leads = (scores[ADJUSTED] - scores[PLAIN]) * np.where(scores.reset_index().classify, -1, 1)
    print(f"\nLeast leads over the plain tree:\n{leads.nsmallest(3).round(4).to_string()}")
    if "each" in sys.argv:
        print(scores.round(3).to_string())


def tuned():
    beside_peers(MAIN)


def fresh():
    beside_peers(FRESH)


def survival():
    print_header("Concordance", "With adjustments", "Plain tree", "rpart")
    means = []
    for table, name in SURVIVAL:
        X, y, event = load_events(table, name, is_survival=True)
        y, event = y.to_numpy(float), event.to_numpy(float)
        folds, each = list(RepeatedKFold(n_repeats=3, random_state=0).split(X)), []
        for adjustments in ("auto", 0):
            fit = PrunedTreeSurvival(adjustments=adjustments).fit
            models = ((fit(X.iloc[x], y[x], event=event[x]), held) for x, held in folds)
            each.append([(x.get_n_parts(), x.predict(X.iloc[held])) for x, held in models])
        each.append([(n - 1, x) for n, x, _ in targets.with_rpart(X, y, event, folds, "exp")])
        row = []
        for results in each:
            pairs = zip(folds, results, strict=True)
            sums = [targets.discordant_pairs(y[x], event[x], said) for (_, x), (_, said) in pairs]
            row.append([1 - np.divide(*np.sum(sums, axis=0)), np.mean([n for n, _ in results])])
        means.append(row)
        print_row(table.name, *(f"{score:.3f} ({parts:.0f})" for score, parts in row))
    columns = np.transpose(means, (1, 2, 0))
    print_row("Mean", *(f"{x.mean():.3f} ({geometric_mean(parts):.0f})" for x, parts in columns))


def times_the_plain(X, y, classify, **roles):
    kind = PrunedTreeSurvival if "event" in roles else type(tree_for(classify))
    fits = (partial(kind(n_jobs=1, adjustments=x).fit, X, y, **roles) for x in ("auto", 0))
    return np.divide(*(seconds(fit, budget=1.0) for fit in fits))


def speed():
    """Time a fit with adjustments over that of the plain default, on one thread."""
    print_header("Tables", "Median", "Worst")
    for title, tables in (("Fresh", FRESH), ("Tuned on", MAIN)):
        ratios = [times_the_plain(*table.load(), table.classify) for table in adjustable(tables)]
        print_row(title, f"{np.median(ratios):.2f}", f"{max(ratios):.2f}")
    loaded = (list(load_events(table, name, is_survival=True)) for table, name in SURVIVAL)
    ratios = [times_the_plain(X, y, False, event=event) for X, y, event in loaded]
    print_row("Survival", f"{np.median(ratios):.2f}", f"{max(ratios):.2f}")
    for n_rows in (30_000, 1_000_000):
        ratios = [times_the_plain(*numbers(n_rows), False), times_the_plain(*classes(n_rows), True)]
        print_row(f"{n_rows:,} rows, 20 columns", f"{np.median(ratios):.2f}", f"{max(ratios):.2f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    tree_for(False, adjustments="auto").fit(*numbers(200))  # compile first
    parts = [part for part in (tuned, fresh, survival, speed) if part.__name__ in sys.argv]
    for part in parts or (tuned, fresh, survival, speed):
        part()

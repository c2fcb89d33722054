"""Saves the samples of format 4 that are about loans, and records what they predict.

Run it in this folder, with the source of the release at commit 8418157 on PYTHONPATH.
"""

import numpy as np
import pandas as pd

from prunus import DecisionTreeClassifier, PrunedTreeClassifier, PrunedTreeRegressor, example
from prunus.model.file_format import VERSION

assert VERSION == 4


def loans(n_rows, seed):
    """With every kind of column, as text where people would type it."""
    table, rng = example.loans(n_rows, seed), np.random.default_rng([seed, 1])
    minutes, months, days = rng.integers(0, 600, (3, n_rows))
    return table.drop(columns=["age", "region"]).assign(
        opened=table.opened.astype(str),
        home=table.home.mask(rng.random(n_rows) < 0.03, table.home.str.title()),
        called=[f"{8 + n // 60}:{n % 60:02}" for n in minutes],
        since=[(pd.Period("1970-01") + n).strftime("%b-%y") for n in months],
        waited=[f"{n // 6} days" for n in days],
        insured=rng.choice(["TRUE", "FALSE"], n_rows),
        stake=np.where(table.late_payments >= 2, 8, 1),
    ), 40 * (minutes > 300) + 30 * (months > 300) + 20 * (days > 300)


(table, cost), rows = loans(600, 0), loans(30, 1)[0].drop(columns="defaulted")
X, y = table.drop(columns=["defaulted", "stake"]), table.defaulted
cost = (cost + 60 * (X.insured == "TRUE")).rename("cost")
both = pd.DataFrame({"defaulted": y, "size": np.where(X.amount > 12_000, "large", "small")})
fair = {"search": "fair", "max_leaf_nodes": 6}

classifier = PrunedTreeClassifier(**fair).fit(X, y)
steered = classifier.prune(n_leaves=1).split(0, X, y, column="home").grow(0, X, y, max_leaves=5)
# Late payers are a sixth of the rows and over half of the weight, so the two budgets differ.
weighted = PrunedTreeClassifier(**fair).fit(X.assign(stake=table.stake), y, table.stake)
models = {
    "classifier": classifier,
    "regressor": PrunedTreeRegressor(search="fair", max_leaf_nodes=9).fit(X, cost),
    "steered": steered.decide(threshold=0.3),
    "budget": weighted.decide(top=0.25),
    "class_outputs": DecisionTreeClassifier(max_leaf_nodes=5).fit(X, both),
}

recorded = {}
for name, model in models.items():
    model.save(f"{name}_v4.json")
    recorded[f"{name}.leaf"] = model.apply(rows)
    for place, column in enumerate(model.predict(rows).reshape(len(rows), -1).T):
        recorded[f"{name}.prediction_{place}"] = column
    if hasattr(model, "predict_proba"):
        chances = model.predict_proba(rows)
        chances = np.hstack(chances) if isinstance(chances, list) else chances
        for place, column in enumerate(chances.T):
            recorded[f"{name}.chance_{place}"] = column
rows.assign(**recorded).to_csv("scored_loans_v4.csv", index=False)

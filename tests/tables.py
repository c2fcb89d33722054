"""Tables with every kind of column, and the files that people save them as."""

import io
from datetime import time, timedelta
from functools import cache
from pathlib import Path

import naive
import numpy as np
import openpyxl
import pandas as pd
import pytest

from prunus import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    PrunedTreeClassifier,
    PrunedTreeRegressor,
)
from prunus.views.exports.verify import RUNNABLE, verify
from prunus.views.words import thresholds

SAMPLES = Path(__file__).parent / "samples"
RPART_EVENT_CONTROL = {"min_samples_split": 20, "min_samples_leaf": 7, "cp": 0.01}
AWKWARD = [
    "R&D <5",
    "a\"b'c",
    "</script>",
    "=1+1",
    "50%",
    "größe",
    "back\\slash",
    "`x`]",
    "two\nlines",
]
LEVELS = [*AWKWARD, "a", "A", "a ", "", "NULL", "'; DROP TABLE t; --"]


ROW = np.arange(200)
IS_LATE = ROW >= 100
both_classifiers = pytest.mark.parametrize("kind", [DecisionTreeClassifier, PrunedTreeClassifier])


def one_column(x):
    return pd.DataFrame({"x": x})


def noisy(seed, n_rows, n_columns=5, noise=1.5):
    X, signal = naive.linear(seed, n_rows, n_columns)
    return X, signal + noise * np.random.default_rng([seed, 2]).normal(size=n_rows)


def rare_events():
    """Two groups, whose rates of 1% and 30% give the same decision."""
    return one_column(np.repeat([0, 1], 500)), np.repeat([0, 1, 0, 1], [495, 5, 350, 150])


def rpart_rows():
    """The rows that samples/record_rpart.R generated, with every target; and their features."""
    rows = pd.read_csv(SAMPLES / "rpart_rows.csv").join(
        pd.read_csv(SAMPLES / "rpart_event_rows.csv")
    )
    return rows, rows[["a", "b", "c", "kind"]]


def random_rows(rng, n_rows, names, new):
    start = pd.Timestamp("2023-03-01")
    columns = [
        rng.normal(size=n_rows) * 10.0 ** rng.integers(-4, 6),
        rng.integers(-5, 30, n_rows).astype(float),
        rng.choice(LEVELS[: None if new else -2], n_rows),
        start
        + pd.to_timedelta(
            rng.integers(0, 60 * 24, n_rows) // (1 if new else 24) * (1 if new else 24), "h"
        ),
        start + pd.to_timedelta(rng.integers(0, 10**7, n_rows), "ms"),
        (start + pd.to_timedelta(rng.integers(0, 10**4, n_rows), "min")).tz_localize(
            "Asia/Kolkata"
        ),
        pd.array(rng.random(n_rows) < 0.5),
        pd.Categorical(rng.choice([10, 20, 30, 40][: 3 + new], n_rows)),
        pd.Categorical(rng.choice(["S", "M", "L"], n_rows), ["S", "M", "L"], ordered=True),
    ]
    table = pd.DataFrame(dict(zip(names, columns, strict=True)))
    return table.mask(rng.random(table.shape) < (0.1 if new else rng.choice([0, 0.15], len(names))))


def scenario(seed):
    """A fitted tree, and new rows with blanks, new categories and values at its thresholds."""
    rng = np.random.default_rng(seed)
    names = rng.permutation(AWKWARD).tolist()
    X, new = random_rows(rng, 150, names, False), random_rows(rng, 300, names, True)
    options = {"max_leaf_nodes": 25, "missing": rng.choice(["learn", "impute", "drop_rows"])}
    if seed % 2:
        model = DecisionTreeClassifier(**options).fit(X, rng.choice(LEVELS[:3], 150))
    else:
        model = DecisionTreeRegressor(**options).fit(X, rng.normal(size=150))
    tree = model.model_.tree
    return model, at_thresholds(rng, new, zip(tree.column, tree.threshold, strict=True))


def at_thresholds(rng, new, questions):
    """Move some of `random_rows` onto each threshold, and some just past it."""
    for index, threshold in questions:
        if index >= 0 and np.isfinite(threshold):
            values, name = [threshold, np.nextafter(threshold, np.inf)], new.columns[index]
            if index > 2:
                zone = "UTC" if index == 5 else None
                values = [
                    pd.Timestamp(thresholds.moment(threshold), tz=zone) + timedelta(0, 0, us)
                    for us in (0, 1)
                ]
                new[name] = new[name].dt.as_unit("us")
            for value in values:
                new.iloc[rng.integers(0, 300, 8), index] = value
    return new


@cache
def adjusted_scenario(seed):
    """As `scenario`, with adjustments by every kind of column: in units, odds or percent."""
    rng = np.random.default_rng(seed)
    names = rng.permutation(AWKWARD).tolist()
    X, new = random_rows(rng, 3000, names, False), random_rows(rng, 300, names, True)
    ranks = X.apply(lambda x: x.astype(object).rank(pct=True)).to_numpy(float)
    steps = np.where(np.isnan(ranks), rng.random(len(names)) < 0.5, ranks > 0.5)
    scores = steps[:, 1:] @ rng.choice([-1, 1], len(names) - 1) + 3 * np.nan_to_num(ranks[:, 0])
    scores += 2 * (steps[:, 1] & steps[:, 6])
    scores -= np.median(scores)
    if seed % 3 == 1:
        y = np.where(scores > rng.logistic(size=3000), *LEVELS[:2])
        model = PrunedTreeClassifier(adjustments="auto").fit(X, y)
    else:
        y = scores + rng.normal(0, 0.2, 3000)
        model = PrunedTreeRegressor(adjustments="auto").fit(X, np.exp(y / 2) if seed % 3 else y)
    assert model.model_.adjusted.scale == ("units", "odds", "percent")[seed % 3]
    assert model.model_.used_columns == list(range(len(names)))
    terms = [x.term for x in model.model_.adjustments]
    steps = [(x.column, x.threshold) for x in terms if getattr(x, "threshold", None) is not None]
    new.iloc[:4, 0] = [1e300, -1e300, 1e300, -1e300]
    return model, at_thresholds(rng, new, steps)


def assert_equals_model(outputs, model, X):
    close = {"rtol": 1e-10, "atol": 1e-12} if model.model_.adjusted else {"rtol": 1e-14}
    assert outputs.iloc[:, -1].tolist() == model.apply(X).tolist()
    if not hasattr(model, "predict_proba"):
        np.testing.assert_allclose(outputs.iloc[:, 0], model.predict(X), **close)
    else:
        assert outputs.iloc[:, 0].tolist() == model.predict(X).tolist()
        np.testing.assert_allclose(outputs.iloc[:, 1:-1], model.predict_proba(X), **close)


def assert_exports_agree(model, X):
    for language in RUNNABLE:
        assert verify(model.model_, X, language).n_agreeing == len(X), language


def workbook(change=lambda book: None, **sheets):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append([None if pd.isna(cell) else cell for cell in row])
    change(book)
    book.save(stream)
    return stream.getvalue()


def clock(seconds, with_seconds=True):
    minutes, rest = divmod(abs(int(seconds)), 60)
    return "-" * (seconds < 0) + f"{minutes // 60}:{minutes % 60:02}" + f":{rest:02}" * with_seconds


# By spelling: the kind, and the text for a whole number from 0 to 299. Its order is the number's.
SPELLINGS = {
    "08:30": ("time", lambda n: f"{time(*divmod(n * 4, 60)):%H:%M}"),
    "8:30:15": ("time", lambda n: clock(n * 283)),
    "8:30 PM": ("time", lambda n: f"{time(*divmod(n * 4, 60)):%I:%M %p}".lstrip("0")),
    "8:30:15.25p.m.": (
        "time",
        lambda n: f"{time(*divmod(n * 4, 60), 15):%I:%M:%S}.25{'ap'[n >= 180]}.m.",
    ),
    "26:15": ("duration", lambda n: clock(n * 1020, False)),
    "-1:30:00": ("duration", lambda n: clock((n - 100) * 911)),
    "2 days 03:00:00": ("duration", lambda n: str(pd.Timedelta(hours=5 * (n - 100)))),
    "1 day, 2:00:00": ("duration", lambda n: str(timedelta(hours=5 * (n - 100)))),
    "35 days": ("duration", lambda n: f"{n} days"),
    **{
        pattern: (
            "month",
            lambda n, pattern=pattern: (pd.Period("1935-01") + 3 * n).strftime(pattern),
        )
        for pattern in ("%Y-%m", "%b-%Y", "%B %Y", "%m/%Y", "%b-%y", "%Y %b", "%YM%m")
    },
}


def texts_scenario(seed=0):
    """A tree that asks about text of every kind, and new rows with spellings it never saw."""
    rng = np.random.default_rng(seed)
    words = {
        "home": ["rent"] * 6 + ["Rent", " rent", "own", "own", "OWN", "café", "cafe", " "],
        "owner": ["TRUE", "FALSE", "true", "NA"],
        "amount": ["1.5", "20", "300.25", "NA", "?"],
    }

    def rows(n_rows, more):
        table = {
            name: rng.choice(texts + more.get(name, []), n_rows) for name, texts in words.items()
        }
        for place, (_, spell) in enumerate(SPELLINGS.values()):
            table[f"c{place}"] = [spell(n) for n in rng.integers(0, 300, n_rows).tolist()]
        return pd.DataFrame(table).mask(rng.random((n_rows, len(table))) < 0.1)

    X, new = rows(400, {}), rows(400, {"home": ["RENT", "Own ", "castle", ""], "owner": ["1", "0"]})
    model = DecisionTreeRegressor(max_features=1, random_state=seed, max_leaf_nodes=150)
    model.fit(X, rng.normal(size=400))
    assert len(model.model_.used_columns) == X.shape[1]
    return model, new

"""Counts, survival and several outputs, through every command and view."""

from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import prunus
from prunus import example

TABLE = example.customers(900)
X = TABLE[["contract", "line", "fee"]]
# The estimator, the target, its other parts, and the same as flags.
KINDS = {
    "counts": (prunus.PrunedTreeRegressor(), "complaints", {"exposure": "months"}, ()),
    "survival": (prunus.PrunedTreeSurvival(), "months", {"event": "left"}, ()),
    "numbers": (prunus.PrunedTreeRegressor(), ["months", "complaints"], {}, ()),
    "classes": (
        prunus.DecisionTreeClassifier(max_depth=2),
        ["left", "is_old"],
        {},
        ("--method", "none", "--max-depth", 2),
    ),
}
TABLE["is_old"] = np.where(TABLE.age + TABLE.fee / 2 > 80, "old", "young")


@pytest.fixture(params=KINDS, scope="module")
def kind(request):
    model, target, roles, flags = KINDS[request.param]
    parts = {role: TABLE[name] for role, name in roles.items()}
    flags += tuple(x for name in np.atleast_1d(target) for x in ("--target", name))
    flags += tuple(x for role, name in roles.items() for x in (f"--{role}", name))
    return model.fit(X, TABLE[target], **parts), TABLE[target], parts, flags


@pytest.mark.slow
def test_the_command_line_from_a_file_to_a_report(kind, run):
    model, y, parts, flags = kind
    pd.concat([X, y, *parts.values()], axis=1).to_csv("rows.csv", index=False)
    said = run("fit", "rows.csv", *flags, "-o", "tree.json", "--report", "report.html").output
    honest = prunus.evaluate(model, X, y, **parts)
    assert model.to_text() in said
    assert f"{honest.score:.1%}" in said
    assert f"{honest.score:.1%}" in Path("report.html").read_text()

    loaded = prunus.load("tree.json")
    assert type(loaded) is type(model)
    pd.testing.assert_frame_equal(loaded.rules(), model.rules())
    run("predict", "tree.json", "rows.csv", "--reasons", "-o", "scored.csv")
    scored = pd.read_csv("scored.csv").filter(like="prediction")
    assert np.array_equal(scored.squeeze(), model.predict(X))
    said = run("evaluate", "tree.json", "rows.csv", "--gains", "--by", "line").output
    assert f"{model.score(X, y, **parts):.1%}" in said
    times = ("--time", 12, "--time", 24.5) * ("event" in parts)
    for export in (("--dialect", "duckdb"), ("--dialect", "sqlite"), ("--format", "python")):
        said = run("export", "tree.json", *export, *times, "--verify", "rows.csv").output
        assert "on 900 of 900 rows" in said
        assert ("survival_24.5" in said) == bool(times)
    for name in ("tree.png", "tree.svg", "tree.dot", "rules.csv", "page.html"):
        run("export", "tree.json", "-o", name)
    assert run("show", "tree.json", "--rules").output.count("likely") == model.get_n_leaves()
    run("edit", "tree.json", "rows.csv", "--split", 0, "--column", "fee", "-o", "tree.json")
    edited = model.split(0, X, y, column="fee", **parts)
    assert prunus.load("tree.json").to_text() == edited.to_text()


def test_steering_keeps_the_figures_of_the_rows(kind):
    model, y, parts, _ = kind
    same = model.refresh(X, y, **parts)
    pd.testing.assert_frame_equal(same.rules(), model.rules())
    best = model.candidates(0, X, y, **parts).iloc[0]
    assert best.column == X.columns[model.model_.tree.column[0]]
    stump = model.split(0, X, y, column="fee", threshold=50, **parts)
    grown = stump.grow(0, X, y, **parts)
    assert grown.score(X, y, **parts) > stump.score(X, y, **parts)
    assert (
        grown.rules().rows.tolist()
        == pd.Series(grown.apply(X)).value_counts()[grown.rules().leaf].tolist()
    )


def test_diagnostics_and_plots(kind):
    model, y, parts, _ = kind
    table = prunus.compare(model, X, y, **parts).table
    assert table.score["this tree"] > table.score["trivial answer"]
    assert table.score["boosted trees"] > table.score["trivial answer"]
    assert len(prunus.stability(model, X, y, n_resamples=2, **parts).n_leaves) == 2
    result = model.validate(X, y, **parts)
    assert not result.groups.off.any()
    for draw in (model.plot, model.plot_pruning, result.plot_gains, result.plot_calibration):
        assert draw().get_children()
    assert prunus.export_text(model).count("|---") == 3 * model.get_n_leaves() - 2


def test_the_order_of_rows_changes_nothing(kind):
    model, y, parts, _ = kind
    rows = np.random.default_rng(0).permutation(len(X))
    again = type(model)(**model.get_params())
    again.fit(X.iloc[rows], y.iloc[rows], **{role: x.iloc[rows] for role, x in parts.items()})
    assert again.to_text() == model.to_text()


def test_a_cluster_refuses_it_by_name_but_can_predict(kind):
    model, y, parts, _ = kind
    frame = dd.from_pandas(TABLE, npartitions=2)
    target = frame[y.name if y.ndim == 1 else list(y)]
    with pytest.raises(ValueError, match=next(iter(parts), "several outputs")):
        type(model)().fit(frame[list(X)], target, **{x: frame[v.name] for x, v in parts.items()})
    assert np.array_equal(model.predict(frame).compute(scheduler="sync"), model.predict(X))

"""Survival for a journal: bands, numbers at risk, hazard ratios, and survival at chosen times."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from legibility import assert_legible, prose, words_of
from planted import fitted, planted
from scipy import optimize, stats

import prunus
from prunus.common.messages import InputError
from prunus.diagnostics.hazards import life_tables
from prunus.tasks.life_tables import LifeTables
from prunus.views.pictures.scene import Area, Curve
from prunus.views.pictures.survival import survival_scene

COLUMNS = ["hazard_ratio", "low", "high"]


@cache
def trial(n_leaves=4):
    X, y, roles, _ = planted("survival", 1200)
    time = np.ceil(y)  # so that many are tied, some with a tick of the axis
    model = prunus.PrunedTreeSurvival(cv=2).fit(X, time, **roles).prune(n_leaves=n_leaves)
    return model, X, time, roles["event"]


def cox(design, time, event):
    """Return log ratios and their errors, by maximising Efron's likelihood as it is written."""

    def loss(logs):
        scores, total = design @ logs, 0.0
        for moment in np.unique(time[event]):
            tied = event & (time == moment)
            gone = np.arange(tied.sum()) / tied.sum() * np.exp(scores[tied]).sum()
            total += np.log(np.exp(scores[time >= moment]).sum() - gone).sum() - scores[tied].sum()
        return total

    logs = optimize.minimize(loss, np.zeros(design.shape[1])).x
    steps = 1e-3 * np.eye(len(logs))
    curvature = [
        [sum(a * b * loss(logs + a * u + b * v) for a in (1, -1) for b in (1, -1)) for u in steps]
        for v in steps
    ]
    return logs, np.sqrt(np.diag(np.linalg.inv(np.array(curvature) / 4e-6)))


def test_hazard_ratios_are_those_of_a_cox_model():
    model, X, time, event = trial()
    leaves = model.apply(X)
    reference, *others = np.unique(leaves).tolist()
    logs, errors = cox(1.0 * (leaves[:, None] == others), time, event)
    expected = np.exp(logs[:, None] + np.outer(errors, stats.norm.ppf([0.5, 0.025, 0.975])))
    exact = model.hazard_ratios(X, time, event=event, reference=reference)
    np.testing.assert_allclose(exact[COLUMNS][1:], expected, 1e-4)
    np.testing.assert_allclose(
        model.hazard_ratios(reference=reference)[COLUMNS][1:], expected, 0.03
    )
    assert exact.reference.tolist() == [True, False, False, False]
    assert exact.events.tolist() == pd.Series(event).groupby(leaves).sum().tolist()
    by_default = model.hazard_ratios()
    assert by_default.reference.idxmax() == by_default.rows.idxmax()


@pytest.mark.filterwarnings("ignore:The confidence interval is undefined")
def test_curves_bands_and_numbers_at_risk_are_scipys():
    model, X, time, event = trial()
    nodes, bench = model.model_.tree.leaves.tolist(), model._bench(X, time, None, {"event": event})
    for rows, tolerance in ((bench, 1e-9), (None, 1e-4)):
        tables = life_tables(model.model_, nodes, rows)
        for place, leaf in enumerate(model.rules().leaf):
            own = model.apply(X) == leaf
            curve = stats.ecdf(stats.CensoredData.right_censored(time[own], ~event[own])).sf
            band, shares = curve.confidence_interval(method="log-log"), curve.evaluate(tables.times)
            np.testing.assert_allclose(tables.survival[place], shares, atol=1e-12)
            is_open = (shares > 0.05) & (shares < 1)
            for ours, theirs in zip(tables.bands(), (band.low, band.high), strict=True):
                expected = theirs.evaluate(tables.times[is_open])
                np.testing.assert_allclose(ours[place, is_open], expected, atol=tolerance)
            assert tables.at_risk[place].tolist() == [(time[own] >= x).sum() for x in tables.ticks]


def test_weights_have_no_unit_and_copies_add_no_evidence():
    model, X, time, event = trial()
    plain = model.hazard_ratios(X, time, event=event)[COLUMNS]
    heavy = model.hazard_ratios(X, time, np.full(len(X), 50.0), event=event)[COLUMNS]
    np.testing.assert_allclose(heavy, plain)
    rows = np.repeat(np.arange(len(X)), 4)
    given = X.iloc[rows].reset_index(drop=True), time[rows]
    copied = model.hazard_ratios(*given, event=event[rows], groups=rows)
    widths = [np.log(table.high / table.low) for table in (copied, plain)]
    np.testing.assert_allclose(*widths, 0.15)


@pytest.mark.parametrize("heavy", [0, 1])
def test_a_range_allows_for_weights_that_go_with_the_event(heavy):
    rng, logs, errors = np.random.default_rng(0), [], []
    for _ in range(150):
        x, end = rng.integers(0, 2, 6000), rng.uniform(0, 0.3, 6000)
        time = rng.exponential(1 / (1 + 2 * x))
        weight = np.where((time < end) == heavy, 10.0, 1.0)
        rows, kept = (
            np.array([np.minimum(time, end), time < end, weight]),
            rng.random(6000) < 1 / weight,
        )
        tables = LifeTables.of_rows([rows[:, kept & (x == side)] for side in (0, 1)], [0.0], 1.0)
        ratio, _, high = np.log(tables.hazard_ratios(0)[1])
        logs.append(ratio)
        errors.append((high - ratio) / 1.96)
    assert np.mean(logs) == pytest.approx(np.log(3), abs=0.04)
    assert np.mean(errors) == pytest.approx(np.std(logs), rel=0.15)


def test_stored_curves_are_near_the_exact_ones_in_a_long_tail():
    rng = np.random.default_rng(0)
    X, time = pd.DataFrame({"x": rng.integers(0, 2, 4000)}), rng.exponential(3000, 4000)
    time, end = time * (1 + X.x.to_numpy()), 7000 * rng.beta(2, 3, 4000)
    seen, event = np.minimum(time, end), time < end
    model, times = prunus.PrunedTreeSurvival().fit(X, seen, event=event), np.arange(100, 5200, 100)
    for side in (0, 1):
        own = (X.x == side).to_numpy()
        exact = stats.ecdf(stats.CensoredData.right_censored(seen[own], ~event[own])).sf
        stored = model.predict_survival(X[own][:1], times, observed=True)
        np.testing.assert_allclose(np.ravel(stored), exact.evaluate(times), atol=0.02)


def test_a_group_that_other_rows_do_not_reach_is_left_out():
    model, X, time, event = trial()
    leaves = model.apply(X)
    rows = leaves != leaves.min()
    given = {"X": X[rows], "y": time[rows], "event": event[rows]}
    assert model.hazard_ratios(**given).leaf.tolist() == sorted(set(leaves[rows]))
    assert f"reach group {leaves.min()}." in " ".join(words_of(model.plot_survival(**given)))


@pytest.mark.parametrize(("n_leaves", "n_curves"), [(1, 1), (4, 4), (8, 8), (30, 12)])
@pytest.mark.parametrize("grey", [False, True])
def test_the_picture_is_legible_and_has_every_figure(n_leaves, n_curves, grey):
    model = trial(n_leaves)[0].relabel({"size": "W" * 90, "y": "Days of follow-up " * 9})
    scene = survival_scene(model.model_, title="Trial", grey=grey)
    assert_legible(scene)
    n_drawn = sum(isinstance(shape, Area) for shape in scene.shapes)
    assert n_drawn == min(model.get_n_leaves(), n_curves)
    assert any(isinstance(x, Curve) and x.width == 0.8 for x in scene.shapes)  # censoring marks
    if 1 < n_leaves < 12:
        for row in model.hazard_ratios().query("not reference").itertuples():
            assert f"{row.hazard_ratio:.2f} ({row.low:.2f} to" in prose(scene)


def test_a_group_without_events_has_no_range_and_is_no_reference():
    X = pd.DataFrame({"x": np.repeat([0, 2], [200, 100])})
    time, event = np.arange(300.0) % 50 + 1, X.x > 0
    model = prunus.PrunedTreeSurvival().fit(X, time, event=event)
    table = model.hazard_ratios()
    assert (table.hazard_ratio.tolist(), table.low.isna().all()) == ([0, 1], True)
    assert "no events" in prose(survival_scene(model.model_))
    with pytest.raises(InputError, match="had no event"):
        model.hazard_ratios(reference=1)
    with pytest.raises(InputError, match="The groups are 1, 2"):
        model.plot_survival(reference=0)


def test_a_released_model_asks_for_its_rows():
    model = prunus.load(Path(__file__).parents[1] / "samples/survival_v4.json")
    with pytest.raises(InputError, match="Give its training rows"):
        model.plot_survival()
    assert "Survival at" in model.report().html


def test_the_command_line_gives_the_same(run, tmp_path):
    model, X, time, event = trial()
    X.assign(y=time, event=event).to_csv("rows.csv", index=False)
    model.save("m.json")
    leaf = int(model.rules().leaf[0])
    flags = "--chart", "survival", "--reference", leaf, "--grey", "--title", "T"
    for more, rows in (
        ((), {}),
        (("--rows", "rows.csv", "--event", "event"), {"X": X, "y": time, "event": event}),
    ):
        run("export", "m.json", *flags, *more, "-o", "a.svg")
        model.plot_survival("b.svg", reference=leaf, grey=True, title="T", **rows)
        assert (tmp_path / "a.svg").read_text() == (tmp_path / "b.svg").read_text()
    run("export", "m.json", "--format", "hazards", "--reference", leaf, "-o", "h.csv")
    np.testing.assert_allclose(
        pd.read_csv("h.csv")[COLUMNS], model.hazard_ratios(reference=leaf)[COLUMNS]
    )
    run("export", "m.json", "--time", 7, "-o", "r.html")
    assert "Survival at 7" in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize("is_adjusted", [False, True])
def test_the_reports_form_gives_survival_at_chosen_times(browser, tmp_path, is_adjusted):
    model, case = fitted("survival") if is_adjusted else trial()[0], trial()[1][:1]
    model.report(tmp_path / "r.html", times=[2, 7.5])
    with browser.new_page() as page:
        page.goto((tmp_path / "r.html").as_uri())
        for _ in range(model.get_depth()):
            for label in page.locator("#case label:visible").all():
                value = case.iloc[0][label.locator("span").inner_text()]
                if isinstance(value, str):
                    label.locator("select").select_option(label=value)
                elif not np.isnan(value):
                    label.locator("input").fill(str(value))
        shown = re.findall(r"Survival at ([\d.]+): ([\d.]+)%", page.inner_text("#case-result"))
    times, shares = np.array(shown, float).T
    assert times.tolist() == [2, 7.5]
    expected = 100 * np.asarray(model.predict_survival(case, times))[0]
    np.testing.assert_allclose(shares, expected, atol=0.5)
    with pytest.raises(InputError, match="No row was followed past"):
        model.report(times=[10_000])

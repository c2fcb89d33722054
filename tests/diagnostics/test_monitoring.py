"""Other rows without outcomes: how far they have moved, and who is picked."""

import json
import re
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame, false_negative_rate, false_positive_rate, selection_rate
from planted import KINDS, estimator, fitted, planted
from scipy import stats

import prunus
from prunus.common.messages import InputError


@cache
def tree():
    X, y, _, _ = planted("odds")
    return prunus.PrunedTreeClassifier().fit(X, pd.Series(y, name="bad")).decide(threshold=0.5)


def later(n_rows=3000, seed=1):
    X, y, _, _ = planted("odds", n_rows, seed)
    rng = np.random.default_rng(seed)
    sex = np.where(rng.random(n_rows) < 0.3 + 0.3 * (X.region == "south"), "f", "m")
    day = pd.Timestamp("2025-01-01") + pd.to_timedelta(np.arange(n_rows) * 181 // n_rows, "D")
    return X.assign(sex=sex, day=day, bad=y)


def psi(before, now):
    before, now = (pd.Series(x).value_counts(normalize=True, dropna=False) for x in (before, now))
    return ((now - before) * np.log(now / before)).sum()


def statuses(result):
    return {check.name: check.status for check in result.verdict.checks}


def test_the_figures_against_plain_counts():
    model, X, new = tree(), planted("odds").X, later()
    new = new.assign(age=new.age.where(new.index % 2 > 0, new.age // 2 + 40))
    result = model.validate(new, by="day")
    assert result.psi == pytest.approx(psi(model.apply(X), model.apply(new)))
    assert result.picked == pytest.approx(np.mean(model.predict(new) == "yes"))
    assert result.training_picked == pytest.approx(np.mean(model.predict(X) == "yes"))
    columns = result.columns.set_index("column")
    assert set(columns.index) == set(X.columns[model.feature_importances_ > 0])
    for bins in (x for x in model.model_.bins if X.columns[x.column] in columns.index):
        pair = [table[name := X.columns[bins.column]] for table in (X, new)]
        if bins.edges:
            pair = [pd.cut(x, [-np.inf, *bins.edges, np.inf], labels=False) for x in pair]
        assert columns.psi[name] == pytest.approx(psi(*pair), abs=1e-4)
    assert columns.index[0] == "age"
    assert columns.blank["income"] == pytest.approx(new.income.isna().mean())
    assert columns.training_blank["income"] == pytest.approx(X.income.isna().mean(), abs=1e-5)
    march = new[new.day.dt.month == 3]
    assert result.segments.psi["2025-03"] == pytest.approx(model.validate(march).psi)
    assert result.segments.picked["2025-03"] == pytest.approx(
        np.mean(model.predict(march) == "yes")
    )
    assert result.segment_columns.psi["2025-03", "age"] == model.validate(march).columns.psi[0]
    assert "ratio" not in result.segments


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("adjusts", [False, True])
def test_every_target_sees_a_shift_and_no_other(kind, adjusts, tmp_path):
    X, y, roles, _ = planted(kind)
    model = fitted(kind) if adjusts else estimator(kind, adjustments=0).fit(X, y, **roles)
    model.save(tmp_path / "a.json")
    model, new = prunus.load(tmp_path / "a.json"), planted(kind, 2000, 1).X
    assert model.validate(X).columns.psi.max() < 1e-6
    assert model.validate(new).verdict.status == "holds"
    moved = model.validate(new.assign(size=new["size"] + 1))
    assert (moved.verdict.status, moved.columns.column[0]) == ("fails", "size")


@pytest.mark.parametrize("n_rows", [50, 100, 400])
@pytest.mark.slow
def test_unchanged_rows_seldom_raise_an_alarm(n_rows):
    verdicts = [tree().validate(planted("odds", n_rows, x).X).verdict for x in range(1, 101)]
    assert sum(x.status in ("doubtful", "fails") for x in verdicts) <= 5


@pytest.mark.parametrize(
    ("shift", "status"), [(0.28, "holds"), (0.38, "doubtful"), (0.46, "doubtful"), (0.58, "fails")]
)
def test_the_limits_of_a_column(shift, status):
    new = later(20_000)
    assert statuses(tree().validate(new.assign(size=new["size"] + shift)))["columns"] == status


@pytest.mark.parametrize(("share", "status"), [(0.005, "holds"), (0.02, "doubtful")])
@pytest.mark.parametrize(("column", "value"), [("age", np.nan), ("plan", "unheard of")])
def test_blanks_and_new_levels(share, status, column, value):
    new = later(20_000)
    result = tree().validate(
        new.assign(**{column: new[column].mask(new.index < share * 20_000, value)})
    )
    assert statuses(result)["blanks or new levels"] == status
    assert result.columns.set_index("column").loc[column, ["blank", "new"]].sum() == share


@pytest.mark.parametrize(("factor", "status"), [(1.2, "holds"), (1.7, "doubtful")])
def test_the_share_picked(factor, status):
    new = later(20_000)
    picked = new[tree().predict(new) == "yes"]
    new = pd.concat([new, picked[: int((factor - 1) * len(picked))]])
    assert statuses(tree().validate(new))["share picked"] == status


def test_too_few_rows_are_not_judged():
    assert tree().prune(2).validate(later(49)).verdict.status == "not made"
    assert tree().prune(2).validate(later(50)).verdict.status == "holds"


def test_the_latest_period_is_not_hidden_by_the_others():
    new = later(6000)
    new.loc[new.day.dt.month == 6, "size"] += 1
    assert tree().validate(new).verdict.status == "holds"
    verdict = tree().validate(new, by="day").verdict
    assert (verdict.status, "in 2025-06" in verdict.heading) == ("fails", True)


@pytest.mark.parametrize("n_days", [24, 25, 31])
def test_a_single_month_goes_by_day(n_days):
    new = later(200 * n_days)
    new["day"] = pd.Timestamp("2025-01-01") + pd.to_timedelta(new.index // 200, "D")
    new.loc[len(new) - 200 :, "size"] = np.nan
    assert f"No: in 2025-01-{n_days}" in tree().validate(new, by="day").verdict.heading


@pytest.mark.parametrize("layout", ["%Y%m", "%Y%m%d", "%Y-%m", "stand-in"])
def test_periods_as_databases_keep_them(layout):
    new = later(6000)
    new.loc[new.day.dt.month == 6, "size"] += 1
    days = new.day.astype("M8[s]").mask(new.index < 99, np.datetime64("9999-12-31"))
    new["day"] = days if layout == "stand-in" else new.day.dt.strftime(layout)
    assert "No: in 2025-06," in tree().validate(new, by="day").verdict.heading


def test_whole_numbers_that_are_all_blank_are_one_segment():
    new = later(100).assign(month=pd.array([None] * 100, "Int64"))
    assert tree().validate(new, by="month").segments.rows.to_dict() == {"(blank)": 100}


def test_plain_numbers_are_not_taken_for_periods():
    new = later().assign(month=lambda x: x.day.dt.month, pay=lambda x: 200_001 + x.index % 20)
    for by in ("month", "pay"):
        result = tree().validate(new, by=by)
        assert (statuses(result)["latest period"], "ratio" in result.segments) == ("not made", True)


def test_weights_and_frequencies():
    X, y, _, _ = planted("odds")
    weight = np.where(y == "yes", 1, 3)
    model = prunus.PrunedTreeClassifier(search="fair").fit(X, y, weight)
    whole = X.loc[X.index.repeat(weight)]
    for result in (
        model.validate(X, None, weight),
        model.validate(whole, None, np.ones(len(whole))),
    ):
        assert result.psi + result.columns.psi.max() < 1e-6
        assert result.picked == pytest.approx(result.training_picked)
    assert model.validate(X).psi < 1e-9
    assert model.validate(X, frequency=weight).psi == pytest.approx(model.validate(whole).psi)


def test_an_edit_bins_its_own_rows_and_an_old_file_has_none():
    new = later().pipe(lambda x: x.assign(size=x["size"] + 0.5))
    assert tree().refresh(new, "bad").validate(new).columns.psi.max() < 1e-6
    old = prunus.load(Path(__file__).parents[1] / "samples/classifier_v4.json")
    result = old.validate(prunus.example.loans(2000))
    assert result.columns.psi.isna().all()
    assert statuses(result)["columns"] == "not made"
    assert result.psi < 0.1


def test_the_file_has_only_coarse_bins_and_checks_them(tmp_path):
    X = pd.DataFrame(np.random.default_rng(0).lognormal(size=(400, 2)), columns=["used", "not"])
    prunus.DecisionTreeClassifier().fit(X, X.used > 1).save(path := tmp_path / "a.json")
    (bins,) = (file := json.loads(path.read_bytes()))["bins"]
    assert min(bins["shares"][:10]) > 0.07
    assert all(float(f"{edge:.4g}") == edge for edge in bins["edges"])
    bins["shares"].pop()
    path.write_text(json.dumps(file))
    with pytest.raises(InputError, match="bad bins"):
        prunus.load(path)


@pytest.mark.parametrize("is_weighted", [False, True])
def test_group_rates_against_fairlearn(is_weighted):
    new = later().assign(group=lambda x: x.sex + x.plan)
    weight = np.where(new.age > 40, 2.5, 1) if is_weighted else np.ones(len(new))
    table = tree().validate(new, "bad", weight, by="group").segments
    metrics = {"picked": selection_rate}
    metrics |= {x.__name__: x for x in (false_positive_rate, false_negative_rate)}
    theirs = MetricFrame(
        metrics=metrics,
        y_true=(new.bad == "yes") * 1,
        y_pred=(tree().predict(new) == "yes") * 1,
        sensitive_features=new.group,
        sample_params={name: {"sample_weight": weight} for name in metrics},
    )
    np.testing.assert_allclose(table[list(metrics)], theirs.by_group)
    assert 1 / table.ratio.max() == pytest.approx(theirs.ratio()["picked"])
    passed = 1 - theirs.by_group.picked
    np.testing.assert_allclose(table.passed_ratio, passed / passed.max())
    wanted = tree().validate(new, None, weight, by="group", favourable=True).segments
    assert wanted.ratio.min() == pytest.approx(theirs.ratio()["picked"])


def test_ranges_against_scipy():
    new = later().assign(picked=lambda x: tree().predict(x) == "yes")
    table, counts = (
        tree().validate(new, by="sex").segments,
        new.groupby("sex").picked.agg(["sum", "size"]),
    )
    wilson = stats.binomtest(*counts.loc["m"]).proportion_ci(method="wilson")
    np.testing.assert_allclose(
        table.loc["m", ["picked_low", "picked_high"]].astype(float), wilson, 1e-6
    )
    katz = stats.contingency.relative_risk(*counts.loc["m"], *counts.loc["f"]).confidence_interval()
    np.testing.assert_allclose(
        table.loc["m", ["ratio_low", "ratio_high"]].astype(float), katz, 0.005
    )


def test_like_groups_are_seldom_told_apart():
    new, rng = later(1200), np.random.default_rng(0)
    tables = [
        tree().validate(new, by=rng.choice(list("abcdef"), 1200)).segments for _ in range(100)
    ]
    assert sum(table.ratio_low.max() > 1 for table in tables) <= 7


@pytest.mark.parametrize(("n_small", "best"), [(29, "f"), (30, "small")])
def test_a_small_or_blank_group_is_no_yardstick(n_small, best):
    new = later()
    passed = new.index[tree().predict(new) == "no"]
    new.loc[passed[:n_small], "sex"], new.loc[passed[-60:], "sex"] = "small", None
    table = tree().validate(new, by="sex").segments
    assert table.best_treated.idxmax() == best
    assert (table.ratio_low <= table.ratio).all() & (table.ratio <= table.ratio_high).all()


def test_rows_without_an_outcome_still_count_as_picked():
    new = later()
    whole, is_picked = tree().validate(new, "bad", by="sex"), tree().predict(new) == "yes"
    partly = tree().validate(new.assign(bad=new.bad.mask(is_picked)), "bad", by="sex")
    assert (partly.picked, partly.psi) == (whole.picked, pytest.approx(whole.psi))
    assert partly.segments.ratio.equals(whole.segments.ratio)
    assert partly.segments.with_outcome.sum() == (~is_picked).sum()
    assert partly.segments.false_positive_rate.isna().all()
    young = tree().validate(new.assign(bad=new.bad.mask(new.day > "2025-04-30")), "bad", by="day")
    assert young.segments.observed.isna().tolist() == [False] * 4 + [True] * 2


@pytest.mark.parametrize("followed", [0.003, 0.05, 0.4, 0.6])
def test_rates_of_mistakes_allow_for_uneven_follow_up(followed):
    new, names = later(30_000), ["false_positive_rate", "false_negative_rate"]
    whole, is_picked = tree().validate(new, "bad", by="sex"), tree().predict(new) == "yes"
    is_known = ~is_picked | (np.random.default_rng(0).random(len(new)) < followed)
    partly = tree().validate(new.assign(bad=new.bad.where(is_known)), "bad", by="sex")
    low, high = (partly.segments[[x + end for x in names]].values for end in ("_low", "_high"))
    assert ((low < whole.segments[names]) & (whole.segments[names] < high)).all(axis=None)
    assert (high - low).max() < 0.04 / followed**0.5
    assert partly.interval[0] < whole.score < partly.interval[1]
    assert partly.estimate.ranking.picked[0] == pytest.approx(whole.picked)


@pytest.mark.parametrize(("n_known", "is_judged"), [(0, False), (29, False), (30, True)])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_score_needs_outcomes_of_every_answer(n_known, is_judged, n_classes):
    x = np.tile(np.arange(n_classes), 200)
    X = pd.DataFrame({"x": x, "y": np.where(np.arange(len(x)) % 7, x, 0)})
    model = prunus.DecisionTreeClassifier().fit(X[:-50], "y")
    X["y"] = X.y.mask((x == 1) & (np.cumsum(x == 1) > n_known))
    verdict = model.validate(X, "y").verdict
    assert ("cannot be known" not in repr(verdict)) == is_judged


def test_a_segment_is_weighted_by_its_own_follow_up():
    new = later(30_000)
    is_lost = (tree().predict(new) == "yes") & (new.sex == "m") & (new.index % 10 > 0)
    whole, partly = (
        tree().validate(x, "bad", by="sex").segments[["promised", "observed", "score"]]
        for x in (new, new.assign(bad=new.bad.mask(is_lost)))
    )
    np.testing.assert_allclose(partly.loc["f"], whole.loc["f"])
    np.testing.assert_allclose(partly.loc["m"], whole.loc["m"], atol=0.02)


def test_no_profit_is_given_where_refused_rows_have_no_outcome():
    policy, new = tree().decide(profits={("no", "no"): 1, ("yes", "no"): -1}), later()
    assert "earn" in repr(policy.validate(new, "bad"))
    assert "The other rows" in str(policy.report(new_rows=(new, "bad")).html)
    new["bad"] = new.bad.mask(policy.predict(new) == "yes")
    assert "earn" not in repr(policy.validate(new, "bad"))
    assert "The other rows" not in str(policy.report(new_rows=(new, "bad")).html)
    with pytest.raises(InputError, match="outcomes for every answer"):
        policy.validate(new, "bad").plot_profit()


def test_the_latest_outcomes_are_judged_by_themselves():
    new = later(12_000)
    new["bad"] = new.bad.mask(new.day.dt.month == 6)
    assert statuses(tree().validate(new, "bad", by="day"))["latest outcomes"] == "holds"
    in_may = new.day.dt.month == 5
    new.loc[in_may, "bad"] = np.roll(new.bad[in_may], 1)
    assert "No: in 2025-05," in tree().validate(new, "bad", by="day").verdict.heading


@pytest.mark.parametrize(("n_months", "n_newer"), [(6, 20), (6, 60), (30, 0)])
def test_neither_newer_rows_nor_older_ones_hide_a_month(n_months, n_newer):
    new = later(400 * n_months + n_newer)
    months = pd.period_range(end="2025-07", periods=n_months + 1, freq="M")[new.index // 400]
    new["day"] = months.to_timestamp() + pd.to_timedelta(new.index % 20, "D")
    new.loc[months == "2025-06", "size"] += 1
    assert "No: in 2025-06," in tree().validate(new, by="day").verdict.heading
    assert "No: in 2025-06," in repr(tree().validate(new, "bad", by="day"))


def test_customers_who_come_back_count_once():
    once = later(150).assign(customer_id=range(150))
    often = once.loc[once.index.repeat(8)].assign(size=lambda x: x["size"] + np.arange(1200) / 1e9)
    one, other = (tree().validate(x, by="sex").segments.filter(like="ratio") for x in (once, often))
    np.testing.assert_allclose(one, other)


def test_few_rows_seldom_raise_an_alarm():
    model, new = tree().prune(6), later(60 * 150)
    verdicts = [model.validate(new[x : x + 60]).verdict.status for x in range(0, len(new), 60)]
    assert verdicts.count("holds") >= 0.96 * len(verdicts)


def test_a_policy_is_judged_by_the_outcomes_that_it_lets_be_known():
    new = later(6000)
    new["bad"] = new.bad.mask(tree().predict(new) == "yes")
    verdict = tree().validate(new, "bad").verdict
    assert (verdict.status, "Not checked: score" in verdict.heading) == ("holds", True)
    new["bad"] = new.bad.mask(new.bad.notna() & (new.index % 3 == 0), "yes")
    assert tree().validate(new, "bad").verdict.status == "fails"


def test_a_scheduled_job(run):
    tree().save("tree.json")
    new = later()
    tables = {
        0: new.drop(columns="bad"),
        3: new.assign(bad=None, age=new.age.mask(new.index % 30 == 0)),
        4: new[:20].drop(columns="bad"),
        5: new.assign(bad=new.bad.sample(frac=1, random_state=0).to_numpy()),
    }
    for status, table in tables.items():
        table.to_csv("new.csv", index=False)
        run("evaluate", "tree.json", "new.csv")
        assert (
            run("evaluate", "tree.json", "new.csv", "--strict", fails=status > 0).exit_code
            == status
        )
    said = run(
        "evaluate", "tree.json", "new.csv", "--strict", "--no-outcomes", "--by", "sex"
    ).stdout
    assert ("any law" in said, "False positives" in said) == (True, False)
    assert "False positives" in run("evaluate", "tree.json", "new.csv", "--by", "sex").stdout


@pytest.mark.parametrize("has_outcomes", [False, True])
def test_the_report_charts_time_and_keeps_text_as_text(has_outcomes):
    model, new = tree().prune(4), later().replace({"sex": {"f": "<script>f"}})
    rows = (new, "bad") if has_outcomes else new
    over_time, by_sex = (
        re.search(
            r'(?s)<section id="monitoring">.*?</section>', model.report(new_rows=rows, by=by).html
        )[0]
        for by in ("day", "sex")
    )
    assert (over_time.count("<figure"), by_sex.count("<figure")) == (2, 0)
    assert f"{100 * model.validate(new, by='day').segments.picked['2025-06']:.1f}%" in over_time
    assert ("<script>" in by_sex, "&lt;script&gt;f" in by_sex) == (False, True)
    assert ("False positives" in by_sex) == has_outcomes

"""The verdict never vouches for what is false, and its baselines are direct calculations."""

import html
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from worlds import COSTS, WORLDS, draw, fitted

import prunus
from prunus import DecisionTreeClassifier, DecisionTreeRegressor, PrunedTreeClassifier
from prunus.diagnostics.stability import Stability
from prunus.model.fitted import Estimate, HarderRows
from prunus.views.words.scores import score_of
from prunus.views.words.verdict import verdict_of

N_ROWS = 2000


def taken(given, rows):
    return {keyword: values[rows] for keyword, values in given.items()}


def statuses(verdict):
    return {check.name: check.status for check in verdict.checks}


def evidence(verdict, name):
    return next(check.evidence for check in verdict.checks if check.name == name)


def page_text(path):
    text = re.sub(r"(?s)<script.*?</script>|<[^>]*>", "", Path(path).read_text())
    return " ".join(html.unescape(text).split())


@pytest.fixture(scope="module")
def trees():
    """Each world's tree with and without weights, and its training rows."""
    rows = {(x, w): draw(x, [7, w], N_ROWS, w) for x in WORLDS for w in (False, True)}
    return {key: (fitted(key[0], *each), *each) for key, each in rows.items()}


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("world", WORLDS)
def test_it_never_holds_on_shuffled_shifted_or_training_rows(trees, world, is_weighted):
    model, X, given = trees[world, is_weighted]
    for seed, shift in enumerate((0.8, -0.8)):
        new, outcomes = draw(world, seed, N_ROWS, is_weighted)
        shuffled = taken(outcomes, np.random.default_rng(seed).permutation(N_ROWS))
        verdict = model.validate(new, **shuffled).verdict
        assert (verdict.status, verdict.answer) == ("fails", "No")
        new, shifted = draw(world, seed, N_ROWS, is_weighted, shift)
        assert statuses(model.validate(new, **shifted).verdict)["overall level"] != "holds"
    for rows in (slice(None), slice(None, None, -7)):
        verdict = model.validate(X[rows], **taken(given, rows)).verdict
        assert statuses(verdict)["new rows"] == "fails"
        assert "holds" not in statuses(verdict).values()


def test_it_holds_on_honest_new_rows_nine_times_in_ten(trees):
    held = pd.Series(
        {
            (world, is_weighted, seed): model.validate(new, **outcomes).verdict.status == "holds"
            for (world, is_weighted), (model, *_) in trees.items()
            for seed in range(10, 15)
            for new, outcomes in [draw(world, seed, N_ROWS, is_weighted)]
        }
    )
    assert held.mean() >= 0.9
    assert held.groupby(level=0).mean().min() >= 0.7


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("world", ["two classes", "class_weight", "costs", "both"])
def test_baselines_of_classes_are_direct_calculations(trees, world, is_weighted):
    model, X, given = trees[world, is_weighted]
    new, outcomes = draw(world, 3, N_ROWS, is_weighted)
    quick = prunus.evaluate(model, X, **given, cv=2)
    for estimate, rows, each in (
        (model.validate(new, **outcomes).estimate, new, outcomes),
        (score_of(model.model_).estimate if model.class_weight or model.costs else None, X, given),
        (quick.estimate, None, given),
    ):
        if estimate is None:
            continue
        weight, is_bad = each.get("sample_weight"), each["y"] == "bad"
        rate = np.average(is_bad, weights=weight)
        answers_bad = 5 * rate > 1 - rate if model.costs else rate > 0.5
        assert estimate.baseline == pytest.approx(rate if answers_bad else 1 - rate)
        assert model.classes_[estimate.fixed_answer] == ("bad" if answers_bad else "good")
        if model.costs:
            assert estimate.loss[1] == pytest.approx(min(5 * rate, 1 - rate))
        if rows is not None:
            is_wrong = model.predict(rows) != each["y"]
            assert estimate.score == pytest.approx(1 - np.average(is_wrong, weights=weight))
        if rows is not None and model.costs:
            spent = np.average(is_wrong * np.where(is_bad, 5, 1), weights=weight)
            assert estimate.loss[0] == pytest.approx(spent)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("world", ["a number", "counts", "survival"])
def test_other_baselines_and_levels_are_direct_calculations(trees, world, is_weighted):
    model, _, given = trees[world, is_weighted]
    new, outcomes = draw(world, 3, N_ROWS, is_weighted, shift=0.3)
    result, y = model.validate(new, **outcomes), outcomes["y"]
    weight, before = (x.get("sample_weight", np.ones(N_ROWS)) for x in (outcomes, given))
    if world == "survival":
        assert result.baseline == pytest.approx(0.5)
        return
    extent = outcomes.get("exposure", np.ones(N_ROWS))
    trained = before @ given["y"] / (before @ given.get("exposure", np.ones(N_ROWS)))
    here = weight @ y / (weight @ extent)

    def loss(mean):
        expected = mean * extent
        if world == "a number":
            return weight @ (y - expected) ** 2
        return weight @ (y * np.log(np.maximum(y, 1) / expected) - y + expected)

    assert result.baseline == pytest.approx(1 - loss(trained) / loss(here))
    (level,) = result.levels
    expected = np.average(model.predict(new), weights=weight * extent)
    assert (level.observed, level.expected) == pytest.approx((here, expected))


def test_costs_meet_real_frequencies_whatever_the_class_weights(tmp_path):
    X = pd.DataFrame({"x": np.repeat([0, 1, 2], 1000)})
    y = np.where(np.tile(np.arange(1000), 3) < np.repeat([20, 160, 170], 1000), "bad", "good")
    model = DecisionTreeClassifier(class_weight="balanced", costs=COSTS).fit(X, y)
    model.save(tmp_path / "tree.json")
    later = DecisionTreeClassifier(class_weight="balanced").fit(X, y).decide(costs=COSTS)
    for tree in (model, prunus.load(tmp_path / "tree.json"), later):
        # Refusing pays from a real rate of one in six.
        assert tree.predict(X[::1000]).tolist() == ["good", "good", "bad"]


def test_ranges_under_class_weights_are_those_of_the_real_counts():
    X, y = pd.DataFrame({"x": np.repeat([0, 1], 200)}), np.repeat([0, 1], [360, 40])
    plain, balanced = (DecisionTreeClassifier(class_weight=x).fit(X, y) for x in (None, "balanced"))
    real, reweighted = (x.rules()[["low", "high"]].to_numpy() for x in (plain, balanced))
    assert reweighted == pytest.approx(9 * real / (9 * real + 1 - real))


def test_the_cheapest_fixed_policy_is_the_cheapest_on_these_rows(trees):
    model, *_ = trees["costs", False]
    new, outcomes = draw("costs", 0, N_ROWS, shift=-3)
    rate = np.mean(outcomes["y"] == "bad")
    check = model.validate(new, **outcomes).verdict.lead
    assert f"against {5 * rate:.3g} for the cheapest fixed policy, always answering good" in (
        check.evidence
    )
    assert check.status == "fails"


def test_the_overall_rate_comes_first_and_each_group_that_is_off_has_its_direction(trees):
    model, *_ = trees["two classes", False]
    new, outcomes = draw("two classes", 0, 6000)
    leaves, groups = model.apply(new), model.rules().sort_values("estimate").leaf
    y = np.select(
        [leaves == groups.iloc[0], leaves == groups.iloc[-1]], ["bad", "good"], outcomes["y"]
    )
    verdict = model.validate(new, y).verdict
    rate, expected = np.mean(y == "bad"), model.predict_proba(new)[:, 0].mean()
    assert verdict.checks[0].evidence == (
        f"The rate of y = bad is {rate:.0%} in these rows, where it expected {expected:.0%}."
    )
    higher, lower = evidence(verdict, "groups").split("Lower than expected")
    assert f"{groups.iloc[0]} (100%, against" in higher
    assert f"{groups.iloc[-1]} (0%, against" in lower


@pytest.mark.parametrize(("hits", "is_off"), [(110, False), (300, True)])
def test_a_group_far_outside_the_new_range_is_off_however_wide_its_own_was(hits, is_off):
    X = pd.DataFrame({"x": np.repeat([0, 1, 2], [500, 10, 500])})
    y = np.repeat([1, 0, 1, 0, 1, 0], [100, 400, 2, 8, 200, 300])
    model = DecisionTreeClassifier().fit(X, y)
    new = pd.DataFrame({"x": np.repeat([0, 1, 2], [5000, 600, 5000])})
    result = model.validate(new, np.repeat([1, 0] * 3, [1000, 4000, hits, 600 - hits, 2000, 3000]))
    assert result.groups.off.sum() == is_off
    assert statuses(result.verdict)["groups"] == ("doubtful" if is_off else "holds")


def test_a_full_tree_is_not_vouched_for_though_no_one_group_can_be_told_off():
    X, given = draw("a number", 0, 1000)
    new, outcomes = draw("a number", 1, 1000)
    verdict = DecisionTreeRegressor().fit(X, **given).validate(new, **outcomes).verdict
    assert statuses(verdict)["groups"] in ("doubtful", "fails")


def test_a_score_that_has_lost_its_lead_is_in_doubt(trees):
    model, *_ = trees["a number", False]
    new, outcomes = draw("a number", 0, 6000)
    noisy = outcomes["y"] + 2 * np.random.default_rng(5).normal(size=6000)
    assert model.validate(new, noisy).verdict.lead.status == "doubtful"


@pytest.mark.parametrize(("n_rows", "status"), [(1, "not made"), (29, "not made"), (30, "holds")])
def test_a_few_rows_earn_nothing(n_rows, status):
    X = pd.DataFrame({"x": np.random.default_rng(0).normal(size=300)})
    model = DecisionTreeClassifier().fit(X[100:], X.x[100:] > 0)
    verdict = model.validate(X[:n_rows], X.x[:n_rows] > 0).verdict
    assert verdict.status == status
    assert {statuses(verdict)[x] for x in ("overall level", "groups", "mix of rows")} == {status}


def test_a_budget_that_picks_nobody_does_not_hold(trees):
    model, *_ = trees["a rare event", False]
    new, outcomes = draw("a rare event", 0, N_ROWS)
    assert model.decide(top=0.3).validate(new, **outcomes).verdict.lead.status == "holds"
    assert model.decide(top=0.001).validate(new, **outcomes).verdict.lead.status == "fails"


def test_every_face_gives_the_one_list_and_the_newest_evidence_leads(run):
    X, given = draw("two classes", 0, 1500)
    X.assign(y=given["y"]).to_csv("old.csv", index=False)
    draw("two classes", 1, 1500)[0].assign(y=given["y"]).to_csv("shuffled.csv", index=False)
    said = run("fit", "old.csv", "--target", "y", "--search", "fair", "-o", "tree.json").stdout
    assert "Yes, as far as was checked: on new rows it clearly beats" in said
    assert "Not checked: stability." in said
    model = prunus.load("tree.json")
    for name, answer in (("shuffled.csv", "No"), ("old.csv", "Not on this evidence")):
        said = run("evaluate", "tree.json", name, "--report", "r.html").stdout
        verdict, page = model.validate(pd.read_csv(name), "y").verdict, page_text("r.html")
        assert verdict.answer == answer
        assert repr(verdict) in said
        for check in verdict.checks:
            on_page = check.evidence.replace("On these 1,500", "On the other 1,500")
            assert f"{check.status.capitalize()} {check.name.capitalize()}: {on_page}" in page
        is_new = name == "shuffled.csv"
        assert (page.index("On the other 1,500") < page.index("On new rows")) == is_new
        assert ("unseen rows" in page) == is_new


def test_a_smaller_size_keeps_the_honest_score_that_it_was_shown_with(run):
    X, given = draw("a number", 0, 600)
    X.assign(y=given["y"]).to_csv("rows.csv", index=False)
    run("fit", "rows.csv", "--target", "y", "--search", "fair", "-o", "tree.json")
    own = prunus.load("tree.json")
    assert "On new rows" in run("prune", "tree.json", "--leaves", 3, "-o", "small.json").stdout
    small = prunus.load("small.json")
    assert small.model_.estimate == prunus.evaluate(own.prune(3), X, **given).estimate
    assert small.prune(own.get_n_leaves()).model_.estimate == own.model_.estimate
    assert own.split(0, X, **given, column="c").prune(2).model_.estimate is None


def test_a_doubt_about_stability_stays_at_every_size(tmp_path):
    rng = np.random.default_rng(1)
    X = pd.DataFrame(rng.normal(size=(400, 6))).add_prefix("x")
    y = X.sum(axis=1) + rng.normal(size=400)  # any column may come first
    prunus.PrunedTreeRegressor(search="fair").fit(X, y).report(tmp_path / "r.html", X, y)
    found = re.findall(r"(Holds|Doubtful|Not made) Stability:", page_text(tmp_path / "r.html"))
    assert len(found) > 5
    assert set(found) == {"Doubtful"}


@pytest.mark.parametrize(
    ("refits", "agreement", "status"),
    [
        ([2, 9, 14, 20, 22], 0.9, "doubtful"),
        ([11, 20, 25, 30, 40], 0.9, "holds"),
        ([30] * 5, 0.69, "doubtful"),
        ([30] * 5, 0.71, "holds"),
    ],
)
def test_refits_must_be_like_the_tree(refits, agreement, status):

    X, given = draw("a number", 0, 500)
    model = DecisionTreeRegressor(max_leaf_nodes=33).fit(X, **given).model_
    firsts = pd.Series(1.0, list(X))
    found = Stability(firsts, firsts, refits, 0.0, agreement, "", "a", 33)
    assert statuses(verdict_of(model, stability=found))["stability"] == status


def test_decisions_that_cannot_change_are_no_sign_of_stability():
    X, given = draw("a rare event", 0, 3000)
    model = PrunedTreeClassifier(max_depth=1, search="fair").fit(X, **given)
    assert (model.get_n_leaves(), set(model.predict(X))) == (2, {"good"})
    summary = prunus.stability(model, X, **given, n_resamples=3).summary
    assert "decisions changed" not in summary
    assert "every row the same answer" in summary


def test_the_worst_check_decides_and_one_that_was_not_made_earns_nothing(regressor):
    model = regressor.model_
    clear, unclear = (Estimate(0.5, low, 0.6, 0.0, "folds") for low in (0.4, -0.1))
    assert verdict_of(model).answer == "Not known yet"
    assert verdict_of(model, measured=clear).status == "holds"
    assert verdict_of(model, measured=unclear).status == "fails"
    with_outliers = Estimate(0.5, 0.4, 0.6, 0.0, "folds", with_outliers=-3.0)
    assert verdict_of(model, measured=with_outliers).answer == "Only with care"


def test_a_real_lead_on_a_skewed_number_holds_however_wide_its_interval():
    rng = np.random.default_rng(1)
    X = pd.DataFrame({"x": rng.normal(size=12_000)})
    y = np.exp(1.5 * (X.x > 0) + rng.normal(0, 1.6, 12_000))
    result = (
        DecisionTreeRegressor(max_depth=1, min_samples_leaf=500)
        .fit(X[:4000], y[:4000])
        .validate(X[4000:], y[4000:])
    )
    assert result.interval[0] < result.baseline
    assert result.verdict.lead.status == "holds"


def test_a_ranking_is_judged_on_all_the_rows():
    X = pd.DataFrame({"x": np.repeat([0, 1], 150)})
    y = np.repeat([1, 0, 1, 0], [30, 120, 66, 84])
    model = DecisionTreeClassifier().fit(pd.concat([X] * 3), np.tile(y, 3))
    assert model.validate(X, y).verdict.lead.status == "holds"


@pytest.mark.parametrize(("n_shops", "status"), [(29, "not made"), (30, "holds")])
def test_related_rows_count_once(n_shops, status):
    def shops(seed, n_shops):
        X, given = draw("a number", seed, 40 * n_shops)
        shop = np.repeat(np.arange(n_shops), 40)
        own = np.random.default_rng(seed).normal(size=n_shops)
        return X.assign(shop=shop, y=given["y"] + own[shop])

    model = prunus.PrunedTreeRegressor(search="fair").fit(shops(0, 60), "y", groups="shop")
    new = shops(1, n_shops).rename(columns={"shop": "Shop"})
    together, apart = (model.validate(x, "y") for x in (new, new.drop(columns="Shop")))
    assert np.ptp(together.interval) > 2 * np.ptp(apart.interval)
    assert together.verdict.status == status


def test_pasted_or_heavy_rows_are_too_few(trees):
    model, *_ = trees["two classes", False]
    new, outcomes = draw("two classes", 0, 1200)
    pasted = np.arange(1200) % 12
    heavy = np.where(np.arange(1200) < 2, 1e4, 1.0)
    for result in (
        model.validate(new.iloc[pasted], outcomes["y"][pasted]),
        model.validate(new, outcomes["y"], heavy),
    ):
        assert result.verdict.lead.status == "not made"


def test_every_output_has_its_groups_checked(trees):
    model, *_ = trees["two numbers", False]
    new, outcomes = draw("two numbers", 0, N_ROWS)
    y = outcomes["y"] + np.outer(np.where(model.apply(new) % 2, 200, -200), [0, 1])
    verdict = model.validate(new, y).verdict
    assert statuses(verdict)["groups"] == "fails"
    assert "Higher than expected in y1" in evidence(verdict, "groups")


def test_a_small_rate_is_off_by_its_ratio():
    X = pd.DataFrame({"x": np.repeat([0, 1], [20_000, 200])})
    before, after = (np.repeat([1, 0, 1, 0], [n, 20_000 - n, 180, 20]) for n in (20, 260))
    found = statuses(DecisionTreeClassifier().fit(X, before).validate(X, after).verdict)
    assert (found["overall level"], found["groups"]) == ("fails", "fails")


def test_the_folds_show_that_a_full_tree_overstates_its_differences(run):
    X, given = draw("a rare event", 0, 1500)
    X.assign(y=given["y"]).to_csv("rows.csv", index=False)
    said = run("fit", "rows.csv", "--target", "y", "--method", "none").stdout
    assert "No: its groups differ far less than it expected" in said


def test_a_saved_model_keeps_what_its_refits_showed(run):
    rng = np.random.default_rng(1)
    X = pd.DataFrame(rng.normal(size=(400, 6))).add_prefix("x")
    X.assign(y=X.sum(axis=1) + rng.normal(size=400)).to_csv("rows.csv", index=False)
    run("fit", "rows.csv", "--target", "y", "--search", "fair", "--diagnose", "-o", "m.json")
    for command in (("show", "m.json"), ("prune", "m.json", "--leaves", 4)):
        assert "[doubtful] Stability" in run(*command).stdout


@pytest.mark.parametrize("n_rows", [1, 2, 5, 30, 40])
def test_few_rows_seldom_condemn_a_sound_tree(trees, n_rows):
    model, *_ = trees["a number", False]
    samples = (draw("a number", seed, n_rows) for seed in range(20))
    assert sum(model.validate(X, **given).verdict.answer == "No" for X, given in samples) <= 2


def test_a_new_class_is_no_baseline_and_weights_have_no_unit(trees):
    model, *_ = trees["class_weight", False]
    new, outcomes = draw("class_weight", 0, 600)
    y = np.where(np.arange(600) < 400, "other", outcomes["y"])
    assert "always answering good" in repr(model.validate(new, y))
    assert len({repr(model.validate(new, outcomes["y"], x)) for x in (1.0, 1e-200, 1e200)}) == 1


def cured_rows(seed, n_rows, pace=1.0, step=None):
    """Some rows never have the event, and those of one kind leave far sooner than the others."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"x": rng.integers(0, 2, n_rows), "z": rng.normal(size=n_rows)})
    times = np.where(rng.random(n_rows) < 0.2 + 0.4 * X.x, rng.exponential(1, n_rows), np.inf)
    times = times / pace if step is None else np.ceil(times / pace / step) * step
    left = rng.uniform(0, np.where(X.x, 6, 30))
    left = left if step is None else np.ceil(left / step) * step
    return X, {"y": np.minimum(times, left), "event": times <= left}


@pytest.mark.parametrize("step", [None, 0.5])
@pytest.mark.parametrize(
    ("pace", "finding"), [(1, ""), (2, "more events came by"), (0.6, "fewer events came by")]
)
def test_events_must_come_when_the_curves_say(step, pace, finding):
    model = fitted("survival", *cured_rows(0, 8000, step=step))
    new, outcomes = cured_rows(1, 8000, pace, step)
    checks = {check.name: check for check in model.validate(new, **outcomes).verdict.checks}
    assert checks["timing"].finding[:20].startswith(finding)
    assert (checks["timing"].status == "holds") == (pace == 1)


def test_timing_is_a_direct_calculation(trees):
    model, *_ = trees["survival", True]
    new, outcomes = draw("survival", 0, 500, is_weighted=True)
    time, event, weight = outcomes.values()
    until, level = model.validate(new, **outcomes).early_events
    assert np.mean(time[event] <= until) == pytest.approx(0.5, abs=0.01)
    curves = np.asarray(model.predict_survival(new, times=np.append(time, until)))
    unseen = np.where(~event & (time < until), 1 - curves[:, -1] / np.diag(curves), 0)
    assert level.observed == pytest.approx(np.average(event & (time <= until), weights=weight))
    assert level.expected == pytest.approx(np.average(1 - curves[:, -1] - unseen, weights=weight))


@pytest.mark.parametrize(("n_rows", "status"), [(200, "not made"), (2000, "holds")])
def test_a_level_that_chance_could_hide_earns_nothing(n_rows, status):
    def rows(n_rows):
        X = pd.DataFrame({"x": np.arange(n_rows) % 2})
        return X, np.arange(n_rows) % 100 < np.where(X.x, 12, 4)

    verdict = DecisionTreeClassifier().fit(*rows(5000)).validate(*rows(n_rows)).verdict
    assert statuses(verdict)["overall level"] == verdict.status == status


@pytest.mark.parametrize(("n_rows", "slip"), [(200, 8), (200, 16), (2000, 100)])
def test_one_large_error_does_not_condemn_a_tree_that_tells_rows_apart(n_rows, slip):
    X = pd.DataFrame({"x": np.arange(1000 + n_rows) % 2})
    y = X.x + np.random.default_rng(0).normal(0, 0.5, len(X))
    model = DecisionTreeRegressor().fit(X[:1000], y[:1000])
    y[1001] += slip
    result = model.validate(X[1000:], y[1000:])
    assert result.baseline < result.score
    assert result.verdict.lead.status in ("holds", "doubtful")
    assert (result.verdict.status == "doubtful") == (slip > 8)


def followed_rows(seed, until, pace=1.0, step=None):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(4000, 2)), columns=["a", "b"])
    times = rng.exponential(1 / (pace * np.where(X.a > 0.5, 1, 0.05)))
    times = times if step is None else np.ceil(times / step) * step
    return X, {"y": np.minimum(times, until), "event": times <= until}


@pytest.mark.parametrize("step", [None, 1])
@pytest.mark.parametrize(("before", "now"), [(24, 24), (24, 1), (3, 24)])
def test_survival_is_judged_alike_after_any_follow_up(step, before, now):
    model = fitted("survival", *followed_rows(0, before, step=step))
    for pace in (1, 0.6, 1.6):
        new, outcomes = followed_rows(1, now, pace, step)
        result = model.validate(new, **outcomes, by=new.b > 0)
        assert (result.verdict.status == "holds") == (pace == 1)
        for table in (result.groups, result.segments) if step is None else ():
            assert list(table.observed / table.promised) == pytest.approx([pace] * len(table), 0.2)


@pytest.mark.slow
def test_an_event_that_is_noise_is_not_vouched_for_by_the_other_classes():
    def rows(seed):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.normal(size=(3000, 2)), columns=["a", "b"])
        y = np.where(X.a + X.b + rng.normal(size=3000) > 0, "up", "down")
        return X, np.where(rng.random(3000) < 0.03, "fraud", y)

    model = PrunedTreeClassifier(event_class="fraud").fit(*rows(0))
    leads = [model.validate(*rows(seed)).verdict.lead for seed in range(1, 201)]
    # A 95% range lies wholly above the truth one time in forty.
    assert np.mean([x.status == "holds" or "clearly commoner" in x.evidence for x in leads]) <= 0.05


def test_an_output_that_it_cannot_predict_is_named(trees):
    def rows(seed):
        X, given = draw("a number", seed, N_ROWS)
        noise = np.random.default_rng([seed, 1]).normal(size=N_ROWS)
        return X, pd.DataFrame({"u": given["y"], "v": noise})

    model = prunus.PrunedTreeRegressor().fit(*rows(0))
    headings = [model.validate(*rows(seed)).verdict.heading for seed in range(1, 11)]
    assert sum(x.startswith("Only with care") and "to predict v" in x for x in headings) >= 9


@pytest.mark.parametrize(("slip", "is_named"), [(45, False), (90, True), (9999, True)])
def test_a_row_that_dominates_the_score_is_named(trees, slip, is_named):
    model, *_ = trees["a number", False]
    new, outcomes = draw("a number", 0, N_ROWS)
    outcomes["y"][7] = slip
    assert (
        "mostly that of row 7 (counting from 0)" in model.validate(new, **outcomes).verdict.heading
    ) == is_named


def test_what_refits_showed_of_the_answers_is_dated_by_a_later_decision(run):
    X, given = draw("a rare event", 0, 800)
    X.assign(y=given["y"]).to_csv("rows.csv", index=False)
    run("fit", "rows.csv", "--target", "y", "--search", "fair", "--diagnose", "-o", "m.json")
    assert "before the decision" not in run("show", "m.json").stdout
    run("decide", "m.json", "--top", 0.3, "-o", "top.json")
    assert "Stability: This is from before the decision." in run("show", "top.json").stdout


@pytest.mark.parametrize(
    ("score", "slope", "status"),
    [(0.2, 0.8, "doubtful"), (0.2, 0.4, "fails"), (-0.1, 0.8, "fails")],
)
def test_an_unclear_lead_is_only_in_doubt_if_outcomes_follow_the_estimates(
    regressor, score, slope, status
):
    measured = Estimate(score, -0.3, 0.4, 0.0, "folds", slope=(slope, 0.2))
    assert verdict_of(regressor.model_, measured=measured).lead.status == status


@pytest.mark.parametrize(("n_rows", "status"), [(2, "holds"), (8, "doubtful")])
def test_two_rows_that_agree_do_not_prove_a_group_off(n_rows, status):
    def rows(seed, n_rows, centre):
        x = np.repeat([0, 1, 2], [300, 300, n_rows])
        y = 10.0 * x + np.random.default_rng(seed).normal(size=len(x))
        y[600:] = centre + np.linspace(-0.3, 0.3, n_rows)
        return pd.DataFrame({"x": x}), y

    verdict = DecisionTreeRegressor().fit(*rows(0, 9, 20)).validate(*rows(1, n_rows, 32)).verdict
    assert statuses(verdict)["groups"] == status
    assert "Higher than expected" in evidence(verdict, "groups")


def test_times_of_zero_are_times_like_any_other():
    def years(seed, pace=1.0):
        X, given = followed_rows(seed, 10, pace, step=1)
        return X, given | {"y": given["y"] - 1}

    model = fitted("survival", *years(0))
    for pace in (1, 0.6):
        new, outcomes = years(1, pace)
        assert (model.validate(new, **outcomes).verdict.status == "holds") == (pace == 1)


@pytest.mark.parametrize("world", ["a rare event", "counts", "survival"])
def test_no_event_says_nothing_unless_many_were_expected(trees, world):
    model, *_ = trees[world, False]
    for n_rows, span, status in ((40, 1e-3, "not made"), (N_ROWS, 1, "fails")):
        new, none = draw(world, 0, n_rows)[0], np.zeros(n_rows)
        new = new if span == 1 else new.assign(a=new.a / 4 - 1, b=new.b - 1)
        outcomes = {
            "a rare event": {"y": ["good"] * n_rows},
            "counts": {"y": none, "exposure": none + span},
            "survival": {"y": none + span, "event": none > 0},
        }[world]
        assert model.validate(new, **outcomes).verdict.status == status


@pytest.mark.parametrize("n_wild", [1, 3])
@pytest.mark.parametrize("world", ["a number", "counts"])
def test_wild_outcomes_leave_the_score_unknown_in_whichever_group_they_fall(trees, world, n_wild):
    model, *_ = trees[world, False]
    new, outcomes = draw(world, 0, N_ROWS)
    order = np.argsort(model.predict(new))
    for rows in (order[:n_wild], order[-n_wild:]):
        y = np.where(np.isin(np.arange(N_ROWS), rows), 9999, outcomes["y"])
        verdict = model.validate(new, **outcomes | {"y": y}).verdict
        assert verdict.answer == "Not known yet"
        assert all(f"row {row} " in verdict.heading for row in rows)


def test_a_right_rate_holds_over_a_shorter_exposure():
    def rows(seed, years):
        X = pd.DataFrame({"x": np.arange(6000) % 2})
        return X, np.random.default_rng(seed).poisson(years * (1 + 2 * X.x)), np.full(6000, years)

    (X, y, years), (new, events, months) = rows(0, 1.0), rows(1, 1 / 12)
    model = prunus.PrunedTreeRegressor().fit(X, y, exposure=years)
    assert model.validate(new, events, exposure=months).verdict.status == "holds"
    assert model.validate(new, events[::-1], exposure=months).verdict.status == "fails"


def test_a_sound_event_does_not_vouch_for_the_other_classes():
    def rows(seed, others):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.normal(size=(3000, 2)), columns=["a", "b"])
        y = np.where(X.a + rng.normal(0, 0.3, 3000) > 0, *others)
        return X, np.where(rng.random(3000) < np.where(X.b > 1, 0.3, 0.01), "fraud", y)

    model = PrunedTreeClassifier(event_class="fraud").fit(*rows(0, "AB"))
    assert model.validate(*rows(1, "AB")).verdict.status == "holds"
    assert model.validate(*rows(1, "BA")).verdict.status == "fails"


@pytest.mark.parametrize("wait", [0, 90])
def test_no_event_is_expected_during_a_waiting_period(wait):
    X, given = followed_rows(0, 24)
    model = fitted("survival", X, given | {"y": wait + 10 * given["y"]})
    new, times = followed_rows(1, 24)[0], np.full(4000, 85)
    assert (np.asarray(model.predict_survival(new, [85])) == 1).all() == (wait > 85)
    verdict = model.validate(new, times, event=times < 0).verdict
    assert verdict.status == ("not made" if wait else "fails")


@pytest.mark.parametrize(("later", "has_figures"), [(0.3, True), (0.49, False)])
def test_drift_quotes_only_a_score_that_is_clearly_lower(regressor, later, has_figures):
    measured = Estimate(0.5, 0.4, 0.6, 0.0, "folds", drift=HarderRows("day", later))
    said = evidence(verdict_of(regressor.model_, measured=measured), "drift")
    assert ("For a forecast, expect" in said) == has_figures

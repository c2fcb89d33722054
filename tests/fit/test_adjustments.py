"""A tree with adjustments finds what was planted, keeps the rules, and is what it prints."""

import re
import warnings

import numpy as np
import pandas as pd
import pytest
from planted import AGE, BASIC, KINDS, NO_INCOME, SIZE, estimator, fitted, planted
from scipy.optimize import minimize
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor

from prunus import PrunedTreeClassifier, PrunedTreeRegressor, example
from prunus.fit.adjusting import Adjuster
from prunus.growing.adjusted import starting
from prunus.growing.guided.backend import GuidedBackend

every_kind = pytest.mark.parametrize("kind", KINDS)
pytestmark = pytest.mark.filterwarnings("ignore::prunus.PrunusWarning")


def means(model, X):
    return model.predict_proba(X)[:, 1] if hasattr(model, "classes_") else model.predict(X)


def scores(kind, table):
    """Return what one unit of each term adds on the scale of the link."""
    return (table.amount / 100 if kind == "units" else np.log(table.amount)) / table.per.fillna(1)


def terms(model, X):
    """Return each term's value in each row, from the words and numbers of the table alone."""
    columns = []
    for row in model.adjustments_.itertuples():
        cells = X[row.column]
        if not np.isnan(row.per):
            columns.append(((cells.clip(row.low, row.high) - row.centre) / row.per).fillna(0))
        elif found := re.match(r"if \w+ (over|up to) ([-\d.]+)", row.term):
            is_met = (cells > float(found[2])) == (found[1] == "over")
            columns.append(np.where(cells.isna(), "blank" in row.term, is_met))
        else:
            words = set(re.findall(r"\w+", row.term))
            columns.append(np.where(cells.isna(), "blank" in words, cells.isin(words)))
    return np.column_stack(columns).astype(float)


@every_kind
def test_a_planted_model_is_recovered(kind):
    model, (X, _, _, truth) = fitted(kind), planted(kind, seed=1)
    table = model.adjustments_.set_index("column")
    assert model.get_n_parts() <= 7
    table = table[:4]
    assert sorted(table.index) == ["age", "income", "plan", "size"]
    assert model.get_n_leaves() == 3
    assert table.term[["income", "plan"]].tolist() == ["if income is blank", "if plan is basic"]
    found = scores(kind, table)[["size", "age", "plan", "income"]]
    assert found.tolist() == pytest.approx([SIZE, AGE, BASIC, NO_INCOME], rel=0.2)
    assert np.corrcoef(means(model, X), truth)[0, 1] > 0.985


@every_kind
def test_the_scale_suits_the_target(kind):
    mark = {"units": r"[-+][\d.]+$", "percent": r"[-+][\d.]+%$"}.get(kind, r"×[\d.]+$")
    assert fitted(kind).adjustments_.effect.str.match(mark).all()


def cox(inputs, time, event):
    order = np.argsort(-time)
    inputs, event = inputs[order], event[order]

    def loss(amounts):
        risks = inputs @ amounts
        return (np.log(np.cumsum(np.exp(risks))) - risks)[event].mean()

    return minimize(loss, np.zeros(inputs.shape[1])).x


@every_kind
def test_amounts_agree_with_an_independent_regression(kind):
    model, (X, y, roles, _) = fitted(kind), planted(kind)
    table, own = model.adjustments_, terms(model, X)
    inputs = np.hstack([own, pd.get_dummies(model.apply(X), drop_first=True)]).astype(float)
    years = roles.get("exposure", np.ones(len(y)))
    if kind == "survival":
        theirs = cox(inputs, y, roles["event"])
    elif kind == "units":
        theirs = LinearRegression().fit(inputs, y).coef_
    elif kind == "odds":
        theirs = (
            LogisticRegression(C=1e9, max_iter=999).fit(inputs, y == model.event_class_).coef_[0]
        )
    else:
        peer = PoissonRegressor(alpha=0, solver="newton-cholesky")
        theirs = peer.fit(inputs, y / years, years).coef_
    ours = table.amount if kind == "units" else np.log(table.amount)
    assert ours.tolist() == pytest.approx(theirs[: len(table)], rel=0.03, abs=0.003)


@every_kind
def test_what_is_printed_is_the_model(kind):
    model, X = fitted(kind), planted(kind, 500, seed=2).X
    X.loc[:20, "size"], X.loc[10:30, "age"], X.loc[40:50, "plan"] = np.nan, 500, "unheard"
    text, values = model.to_text(), terms(model, X)
    printed = re.findall(r"\[(\d+)\].*start at (?:odds of )?([-\d.,]+)", text)
    starts = pd.Series({int(leaf): float(x.replace(",", "")) for leaf, x in printed})
    amounts = np.array(re.findall(r"(?m)^ +×?([-+]?[\d.]+)%?  ", text), float)
    if kind == "units":
        parts = np.column_stack([starts[model.apply(X)], amounts * values])
        by_hand = parts.sum(axis=1)
    else:
        factors = 1 + amounts / 100 if kind == "percent" else amounts
        parts = np.column_stack([starts[model.apply(X)], factors**values])
        by_hand = parts.prod(axis=1)
    limits = re.search(r"never goes (?:under ([-\d,]+))?(?: or )?(?:over ([\d,]+))?", text)
    low, high = (
        x and float(x.replace(",", "")) for x in (limits.groups() if limits else [None] * 2)
    )
    said, is_free = means(model, X), by_hand == (by_hand := np.clip(by_hand, low, high))
    assert said / (1 - said * (kind == "odds")) == pytest.approx(by_hand, rel=1e-12)
    assert model.contributions(X)[is_free].to_numpy() == pytest.approx(parts[is_free], rel=1e-12)
    assert all(float(f"{x:.4g}") == x for x in [*starts, *model.adjustments_.amount])


@every_kind
def test_far_out_inputs_give_what_the_ends_do(kind):
    model, X = fitted(kind), planted(kind).X
    ends = model.adjustments_.set_index("column")
    rows = X[:50].astype({"age": float})
    for far, side in ((1e300, "high"), (np.inf, "high"), (-1e9, "low")):
        at_end = rows.assign(size=ends[side]["size"], age=ends[side]["age"])
        assert np.array_equal(means(model, rows.assign(size=far, age=far)), means(model, at_end))


@pytest.mark.parametrize("link", [np.positive, np.exp])
def test_many_extremes_together_stay_within_the_outcomes(link):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 12)))
    y = link(X.sum(axis=1) / 4)
    model, far = PrunedTreeRegressor(adjustments="auto").fit(X, y), np.outer([-9, 9], np.ones(12))
    low, high = model.predict(far)
    assert y.min() - 0.1 * np.ptp(y) <= low <= y.min()
    assert y.max() <= high <= y.max() + 0.1 * np.ptp(y)
    parts = model.contributions(far)
    together = parts.sum(axis=1) if link is np.positive else parts.prod(axis=1)
    assert together.tolist() == pytest.approx([low, high])
    assert f"{high:g}" in model.to_text().splitlines()[-1]
    assert "held at the limit" in model.explain(far).reason[1]


@every_kind
def test_noise_gets_nothing(kind):
    for seed in range(3):
        X, (_, y, roles, _) = planted(kind, 600, seed).X, planted(kind, 600, seed + 10)
        model = estimator(kind).fit(X, y, **roles)
        assert model.adjustments_.empty
        assert (
            model.get_n_parts()
            <= estimator(kind, adjustments=0, cv=5).fit(X, y, **roles).get_n_parts()
        )


def test_a_table_that_is_a_tree_gets_the_plain_tree():
    X = example.loans().drop(columns="loan_id")
    y = X.pop("defaulted")
    model = PrunedTreeClassifier(adjustments="auto").fit(X, y)
    assert model.to_text() == PrunedTreeClassifier().fit(X, y).to_text()
    assert model.adjustments_.empty
    chances = model.predict_proba(X)[:, 1]
    assert model.contributions(X).start.tolist() == pytest.approx(chances / (1 - chances))


@pytest.mark.parametrize("kind", KINDS[:4])
@pytest.mark.parametrize("n_wild", [0, 5])
def test_predictions_add_up_to_the_outcomes_at_every_size(kind, n_wild):
    X, y, roles, _ = planted(kind, 1500)
    weight = np.random.default_rng(0).uniform(0.2, 3, len(y))
    if kind == "odds":
        weight[:n_wild] = 300
    else:
        y[:n_wild] = 60 * y.max()
    model = estimator(kind).fit(X, y, sample_weight=weight, **roles)
    outcomes, extent = (y == "yes") if kind == "odds" else y, roles.get("exposure", 1)
    assert len(model.adjustments_) >= 3
    sizes = [model.prune(n_parts=n) for n in model.pruning_table_.n_parts]
    for size in [*sizes, model.prune(nodes=[0])] if model.get_n_leaves() > 1 else sizes:
        said, leaves = weight * extent * means(size, X), size.apply(X)
        assert said.sum() == pytest.approx(weight @ outcomes, abs=1e-3 * weight @ np.abs(outcomes))
        totals = pd.DataFrame({"said": said, "extent": weight * extent}).groupby(leaves).sum()
        shown = size.rules().set_index("leaf").estimate[totals.index]
        shown = shown if getattr(size, "event_class_", "yes") == "yes" else 1 - shown
        assert (totals.said / totals.extent).tolist() == pytest.approx(
            shown, rel=2e-3, abs=0.1 * (kind == "units")
        )


@every_kind
@pytest.mark.parametrize("direction", [1, -1])
def test_monotone_constraints_hold(kind, direction):
    X, y, roles, _ = planted(kind, 1500)
    X["bend"] = (X["size"] - 5).abs()  # on top of size, this pulls both ways
    X["band"] = pd.cut(X.pop("age"), 6).cat.rename_categories([*"abcdef"])
    bound = dict.fromkeys(["size", "visits", "band"], direction)
    model = estimator(kind, monotonic_cst=bound, max_leaf_nodes=4).fit(X, y, **roles)
    assert len(model.adjustments_)
    for size in (model.prune(n_parts=n) for n in model.pruning_table_.n_parts):
        for name in bound:
            steps = X[name].sort_values().drop_duplicates()
            steps = steps[:: len(steps) // 12 + 1]
            rows = X.iloc[np.repeat(np.arange(20), len(steps))]
            said = means(size, rows.assign(**{name: pd.concat([steps] * 20).array}))
            assert (direction * np.diff(said.reshape(20, -1)) >= -1e-12).all()


def test_limits_hold_at_every_size():
    X, y, _, _ = planted("units", 2000)
    y = y + 80 * (X.noise > 1.8) + 60 * (X.visits > 7) * (X.noise > 0) * (X.region == "north")
    limits = {"adjustments": 3, "max_depth": 2, "min_samples_leaf": 150, "max_leaf_nodes": 3}
    model = PrunedTreeRegressor(**limits).fit(X, y)
    assert len(model.adjustments_) == 3
    for size in (model.prune(n_parts=n) for n in model.pruning_table_.n_parts):
        table = size.adjustments_
        assert (len(table) <= 3, size.get_depth() <= 2, size.get_n_leaves() <= 3) == (True,) * 3
        assert size.rules().rows.min() >= 150
        assert (table.share[table.per.isna()] >= 150 / 2000).all()
    assert "noise" in set(PrunedTreeRegressor(adjustments=9).fit(X, y).adjustments_.column)


def test_weights_count_and_their_unit_does_not():
    X, y, _, _ = planted("units", 2000)
    is_heavy = np.arange(2000) % 2 == 0
    y, weight = y + np.where(is_heavy, 20, -20) * (X["size"] - 5), np.where(is_heavy, 4.0, 1.0)
    model = PrunedTreeRegressor(adjustments="auto").fit(X, y, sample_weight=weight)
    slope = model.adjustments_.set_index("column").amount["size"]
    assert slope == pytest.approx(100 * SIZE + 20 * 3 / 5, rel=0.05)
    scaled = PrunedTreeRegressor(adjustments="auto").fit(X, y, sample_weight=weight * 1024)
    assert scaled.to_text() == model.to_text()


@pytest.mark.parametrize("kind", ["percent", "odds"])
def test_the_order_of_rows_and_columns_and_the_threads_change_nothing(kind):
    X, y, _, _ = planted(kind)
    order = np.random.default_rng(0).permutation(len(y))
    model = estimator(kind, n_jobs=1).fit(X.iloc[order, ::-1], y[order])
    assert model.to_text() == fitted(kind).to_text()


@pytest.mark.parametrize("kind", ["units", "percent"])
def test_ranges_hold_what_they_promise(kind):
    X, y, _, truth = planted(kind, 5000, seed=3)
    low, high = fitted(kind).predict_interval(X, coverage=0.8).T
    is_held = pd.Series((low <= y) & (y <= high))
    assert is_held.groupby(pd.qcut(truth, 3), observed=True).mean().tolist() == pytest.approx(
        [0.8] * 3, abs=0.04
    )


def test_each_row_has_its_own_survival_curve():
    X, _, _, hazards = planted("survival", 1000, seed=3)
    times = np.array([2.0, 5.0, 15.0])
    said = fitted("survival").predict_survival(X, times)
    assert np.abs(said - np.exp(-np.outer(hazards, times) / 10)).mean(axis=0).max() < 0.025


def test_a_rare_event_is_learned_from_a_sample_of_a_large_table(monkeypatch):
    monkeypatch.setattr(starting, "MOST_ROWS", 1500)
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(15_000, 3)), columns=[*"abc"])
    y = rng.random(len(X)) < 1 / (1 + np.exp(5 - X.a - 0.7 * X.b))
    model = PrunedTreeClassifier(adjustments="auto", search="fair").fit(X, y)
    found = scores("odds", model.adjustments_.set_index("column"))
    assert found[["a", "b"]].tolist() == pytest.approx([1, 0.7], abs=0.2)
    assert model.predict_proba(X)[:, 1].sum() == pytest.approx(y.sum(), rel=1e-3)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda X, y: (X.assign(size=X["size"] * 1e-200), y),
        lambda X, y: (X.assign(size=X["size"] * 1e200), y * 1e50),
        lambda X, y: (X.assign(size=X["size"] + 1e9), y + 1e9),
        lambda X, y: (X.assign(size=X["size"].mask(X.index < 9, np.inf), empty=np.nan, same=1), y),
        lambda X, y: (X.assign(size=X["size"].mask(X.index < 2, 1e12), copy=X.age), y * 1e-9),
        lambda X, y: (
            X.assign(day=pd.Timestamp(2020, 1, 1) + pd.to_timedelta(X.pop("age"), "D")),
            y,
        ),
    ],
)
def test_odd_columns_and_scales_do_no_worse_than_the_plain_tree(spoil):
    (X, y), (later, truth) = (spoil(*planted("units", 800, seed)[:2]) for seed in (0, 1))
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        ours = PrunedTreeRegressor(adjustments="auto").fit(X, y).score(later, truth)
    assert ours > PrunedTreeRegressor().fit(X, y).score(later, truth)


@pytest.mark.parametrize("n_rows", [2, 5, 12, 30])
@every_kind
def test_tiny_tables_fit(kind, n_rows):
    X, y, roles, _ = planted(kind, n_rows, seed=1)
    assert np.isfinite(estimator(kind).fit(X, y, **roles).contributions(X).to_numpy()).all()


def test_what_cannot_have_adjustments_is_refused_by_name():
    X, y, _, _ = planted("units", 100)
    with pytest.raises(ValueError, match=r"adjustments= needs a number or two classes.*4 classes"):
        PrunedTreeClassifier(adjustments=5).fit(X.drop(columns="plan"), X.plan)
    with pytest.raises(ValueError, match=r"adjustments= needs one target"):
        PrunedTreeRegressor(adjustments="auto").fit(X, np.column_stack([y, y]))
    for options in ({"method": "holdout"}, {"criterion": "absolute_error"}, {"missing": "em"}):
        with pytest.raises(
            ValueError, match=rf"{next(iter(options))}=.* not supported with adjustments"
        ):
            PrunedTreeRegressor(adjustments="auto", **options).fit(X, y)
    for bad in (-1, True, 2.5, "all"):
        with pytest.raises(ValueError, match="adjustments must be"):
            PrunedTreeRegressor(adjustments=bad).fit(X, y)


@pytest.mark.parametrize("effect", [20, 100])
def test_a_rare_and_huge_step_is_not_shrunk(effect):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=3000), "vip": np.arange(3000) % 100 == 0})
    model = estimator("units").fit(X, 2 * X.a + effect * X.vip + rng.normal(size=3000))
    amounts = model.adjustments_.set_index("column").amount
    assert amounts.to_dict() == pytest.approx({"a": 2, "vip": effect}, abs=0.6)


@pytest.mark.parametrize("is_additive", [False, True])
def test_the_teacher_is_spared_only_where_it_would_change_nothing(is_additive, monkeypatch):
    rng, grown, grow = np.random.default_rng(0), [], GuidedBackend.grow
    X = rng.normal(size=(800, 4))
    y = (X.sum(axis=1) if is_additive else X[:, 0] * X[:, 1]) + rng.normal(size=800) / 2
    monkeypatch.setattr(GuidedBackend, "grow", lambda self: grown.append(1) or grow(self))
    said = PrunedTreeRegressor(adjustments="auto").fit(X, y).predict(X)
    assert bool(grown) != is_additive
    monkeypatch.setattr(Adjuster, "to_beat", lambda *_: np.inf)
    np.testing.assert_allclose(PrunedTreeRegressor(adjustments="auto").fit(X, y).predict(X), said)


def test_a_search_that_misses_what_its_folds_found_gets_no_credit_for_it(monkeypatch):
    rng, sizes = np.random.default_rng(0), Adjuster._sizes
    X = rng.normal(size=(800, 3))
    y = X.sum(axis=1) + rng.normal(size=800) / 2

    def stuck_at_one_part(self, search, most):
        found = sizes(self, search, most)
        is_main = search._readable
        return (
            [x._replace(amounts=x.amounts * (np.arange(len(x.amounts)) < 2)) for x in found]
            if is_main
            else found
        )

    assert len(PrunedTreeRegressor(adjustments="auto").fit(X, y).adjustments_) >= 3
    monkeypatch.setattr(Adjuster, "_sizes", stuck_at_one_part)
    assert PrunedTreeRegressor(adjustments="auto").fit(X, y).adjustments_.empty

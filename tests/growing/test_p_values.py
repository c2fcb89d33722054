"""The p-value of a split, against permutation tests and scipy."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from prunus import PrunedTreeClassifier, PrunedTreeRegressor, PrunedTreeSurvival
from prunus.growing.significance import tails
from prunus.growing.significance.cuts import Subsets, Thresholds
from prunus.growing.significance.scores import Score

N_ROWS, N_SHUFFLES = 120, 20_000


def standardised(values):
    return Score((values - values.mean()) / values.std())


def every_split(values, has_order):
    """Return a mask for each way to part the rows that leaves three on each side."""
    blank, distinct = np.isnan(values), np.unique(values[~np.isnan(values)])
    if has_order:
        masks = [(values <= x) | extra for x in distinct for extra in (False, blank)]
    else:
        masks = [
            (chosen >> values.astype(int)) & 1 > 0 for chosen in range(2 ** (len(distinct) - 1))
        ]
    return np.unique([mask for mask in masks if 3 <= mask.sum() <= len(values) - 3], axis=0)


COLUMNS = {
    "smooth": (np.arange(N_ROWS, dtype=float), True),
    "blanks": (np.where(np.arange(N_ROWS) < 90, np.arange(N_ROWS) // 2, np.nan), True),
    "steps": (np.arange(N_ROWS) // 20.0, True),
    "levels": (np.arange(N_ROWS) // 15.0, False),
}
TARGETS = {
    "normal": stats.norm.ppf((np.arange(N_ROWS) + 0.5) / N_ROWS),
    "skewed": stats.lognorm.ppf((np.arange(N_ROWS) + 0.5) / N_ROWS, 1),
    "classes": (np.arange(N_ROWS) < 45) * 1.0,
}


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("column", COLUMNS)
def test_a_columns_p_value_is_near_that_of_a_permutation_test(column, target):
    (values, has_order), score = COLUMNS[column], standardised(TARGETS[target])
    masks, ways = (
        every_split(values, has_order),
        (Thresholds if has_order else Subsets).of(values, 3),
    )
    shuffled = np.random.default_rng(0).permuted(np.tile(score.values, (N_SHUFFLES, 1)), axis=1)
    best = score.chi_squares(shuffled @ masks.T, masks.sum(axis=1)).max(axis=1)
    assert ways.best(Score(shuffled[0])).chi_square <= best[0] * (1 + 1e-9)
    if has_order or target != "skewed":
        assert ways.best(Score(shuffled[0])).chi_square == pytest.approx(best[0])
    for share in (0.1, 0.02, 0.004):
        said = math.exp(ways.log_p(math.sqrt(np.quantile(best, 1 - share))))
        assert 0.7 < said / share < (4 if target == "skewed" else 2)


def test_one_cut_of_two_classes_is_the_g_test():
    counts = np.array([[400, 600], [520, 480]])
    flag, y = (np.repeat(x, counts.ravel()) for x in ([0, 0, 1, 1], [0, 1, 0, 1]))
    tree = PrunedTreeClassifier(method="significance").fit(flag[:, None], y).model_.tree
    expected = stats.chi2_contingency(counts, correction=False, lambda_="log-likelihood").pvalue
    assert tree.p_value[0] == pytest.approx(expected, rel=0.02, abs=0)


def test_one_cut_of_a_number_is_near_the_t_test():
    rng = np.random.default_rng(0)
    flag = np.arange(2000) % 2
    y = rng.normal(size=2000) + 0.2 * flag
    tree = PrunedTreeRegressor(method="significance").fit(flag[:, None], y).model_.tree
    expected = stats.ttest_ind(y[flag == 0], y[flag == 1]).pvalue
    assert tree.p_value[0] == pytest.approx(expected, rel=0.1, abs=0)


def test_one_cut_of_survival_is_near_the_log_rank_test():
    rng = np.random.default_rng(0)
    flag, end = np.arange(1000) % 2, rng.exponential(2, 1000)
    time = rng.exponential(1 + 0.3 * flag)
    time, event = np.minimum(time, end), time <= end
    model = PrunedTreeSurvival(method="significance").fit(flag[:, None], time, event=event)
    sides = (stats.CensoredData.right_censored(time[flag == x], ~event[flag == x]) for x in (0, 1))
    expected = abs(stats.logrank(*sides).statistic)
    assert stats.norm.isf(model.model_.tree.p_value[0] / 2) == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize(
    "ways",
    [
        *((Thresholds if has_order else Subsets).of(x, 3) for x, has_order in COLUMNS.values()),
        Subsets.of(np.arange(2000) // 10.0, 3),
        Thresholds.of(np.array([np.nan, np.nan, 1, 2, 2, 2]), 3),
    ],
)
def test_a_p_value_falls_steadily_from_one_and_never_underflows(ways):
    logs = np.array([ways.log_p(x) for x in np.arange(0, 60, 0.05)])
    assert logs[0] == pytest.approx(0, abs=1e-9)
    assert np.isfinite(logs).all()
    assert (np.diff(logs) <= 1e-12).all()
    assert logs[-1] < -1500


@pytest.mark.parametrize("log_p", [-0.1, -5, -29.9, -30.1, -100])
def test_columns_are_allowed_for_as_independent_tests(log_p):
    expected = stats.binom.sf(0, 7, math.exp(log_p))
    assert math.exp(tails.log_p_of_any(log_p, 7)) == pytest.approx(expected, rel=1e-9, abs=0)


def root_p(X, y, **roles):
    model = PrunedTreeRegressor(method="significance", alpha=0.999, max_depth=1)
    return model.fit(X, y, **roles).model_.tree.p_value[0]


def test_rows_of_one_group_count_as_one():
    rng = np.random.default_rng(0)
    flag = np.arange(200) % 2
    y, rows = rng.normal(size=200) + 0.4 * flag, np.repeat(np.arange(200), 5)
    alone = root_p(flag[:, None], y)
    assert root_p(flag[rows, None], y[rows], groups=rows) == pytest.approx(alone, rel=0.1)
    assert root_p(flag[rows, None], y[rows]) < alone / 1000


@pytest.mark.parametrize("n_heavy", [100, 600])
def test_weights_that_go_with_a_column_add_no_evidence(n_heavy):
    rng = np.random.default_rng(0)
    flag = np.arange(2000) < n_heavy
    y = rng.normal(size=2000) + 4 / n_heavy**0.5 * flag
    weighted = root_p(flag[:, None], y, sample_weight=1 + 4 * flag)
    expected = abs(stats.ttest_ind(y[flag], y[~flag]).statistic)
    assert expected / 2 < stats.norm.isf(weighted / 2) <= expected  # they may cost some


def test_class_weights_change_no_p_value():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 2))
    y = X[:, 0] + rng.normal(size=500) > 2
    plain, balanced = (
        PrunedTreeClassifier(method="significance", class_weight=x).fit(X, y).model_.tree
        for x in (None, "balanced")
    )
    assert len(plain) > 1
    np.testing.assert_allclose(balanced.p_value, plain.p_value, rtol=1e-6)


def mixed_noise(rng, n):
    def blanked(values):
        return np.where(rng.random(n) < 0.15, np.nan, values)

    return pd.DataFrame(
        {
            "smooth": rng.normal(size=n),
            "gaps": blanked(rng.exponential(size=n)),
            "steps": rng.integers(0, 6, n),
            "flag": rng.random(n) < 0.3,
            "few": pd.Categorical(blanked(rng.integers(0, 4, n))),
            "many": pd.Categorical(rng.integers(0, 20, n)),
        }
    )


@pytest.mark.simulation
@pytest.mark.parametrize("kind", [PrunedTreeClassifier, PrunedTreeRegressor, PrunedTreeSurvival])
def test_noise_is_split_about_as_often_as_alpha_says(kind):
    rng, n, n_split = np.random.default_rng(0), 300, 0
    for _ in range(1000):
        X, y, roles = mixed_noise(rng, n), rng.normal(size=n), {}
        if kind is PrunedTreeClassifier:
            y = y > 0.25
        elif kind is PrunedTreeSurvival:
            time, end = rng.exponential(size=n), rng.exponential(2, n)
            y, roles = np.minimum(time, end), {"event": time <= end}
        n_split += kind(method="significance", n_jobs=1).fit(X, y, **roles).get_n_leaves() > 1
    assert 20 <= n_split <= 60

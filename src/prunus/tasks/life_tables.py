"""Events and censoring by time: the bands of Kaplan-Meier curves, and Cox's hazard ratios."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from prunus.common.arrays import Array
from prunus.model.schema import round_times
from prunus.model.tree import Tree
from prunus.tasks import curves

Z95 = 1.959963984540054
_MOST_STEPS, _LONGEST_STEP, _TOLERANCE = 60, 2.0, 1e-9  # of Newton's method
_WIDEST_ERROR = 50.0  # of a log ratio, past which the likelihood has no peak


def _worth(places: Array, event: Array, weight: Array) -> float:
    """Return the factor by which weights count as independent rows, given each time's rank.

    It equates the usual variance of a hazard with the robust one, so weights may go with the event.
    """
    at_risk = np.cumsum(np.bincount(places, weight)[::-1])[::-1]
    hazards = np.cumsum(np.bincount(places, weight * event) / np.maximum(at_risk, 1e-100))
    squares = weight * ((event - hazards[places]) ** 2 + 1e-12)  # of the martingale residuals
    return float(squares.sum() / (squares @ weight or 1.0))


def tally(rows: Array, grid: Array) -> Array:
    """Return a group's events, censored rows and precision at each time of a grid.

    `rows` holds their times, events and weights; in all they count as their effective number. The
    precision is one over Greenwood's variance of the curve's logarithm, and 0 before any event.
    """
    time, event, weight = rows
    moments, places = np.unique(time, return_inverse=True)
    weight = weight * _worth(places, event, weight)
    at_risk = np.cumsum(np.bincount(places, weight)[::-1])[::-1]
    events = np.bincount(places, weight * event)
    variance = np.cumsum(events / np.maximum(at_risk * (at_risk - events), 1e-100))
    variance = np.append(0, variance)[np.searchsorted(moments, grid, side="right")]
    places = np.searchsorted(grid[:-1], time)
    counts = (np.bincount(places, weight * kind, len(grid)) for kind in (event, 1 - event))
    return np.array([*counts, 1 / np.where(variance > 0, variance, np.inf)])


def n_at_risk(time: Array, ticks: list[float]) -> Array:
    return np.array([np.count_nonzero(time >= tick) for tick in ticks], np.int64)


@dataclass(frozen=True, eq=False)
class LifeTables:
    """The follow-up of some groups. Each array but the times has a row for each group."""

    times: Array
    events: Array  # since the time before
    censored: Array
    precision: Array  # see `tally`
    survival: Array
    ticks: list[float]
    at_risk: Array  # plain rows, at each of the ticks
    n_events: Array  # in plain rows
    medians: Array
    is_exact: bool  # the times are the rows' own, and not a grid

    @classmethod
    def of_rows(cls, groups: list[Array], ticks: list[float], design_effect: float) -> Self:
        """Tabulate groups that are each given as three rows: time, event and weight."""
        times = np.unique(np.concatenate([[0.0], *(rows[0] for rows in groups)]))
        tallies = np.array([tally(rows, times) for rows in groups]) / design_effect
        each = [curves.kaplan_meier(*rows) for rows in groups]
        return cls(
            times,
            events=tallies[:, 0],
            censored=tallies[:, 1],
            precision=tallies[:, 2],
            survival=np.array([curves.survival_at(curve, times) for curve in each]),
            ticks=ticks,
            at_risk=np.array([n_at_risk(rows[0], ticks) for rows in groups]),
            n_events=np.array([rows[1].sum() for rows in groups]),
            medians=np.array(list(map(curves.median_time, each))),
            is_exact=True,
        )

    @classmethod
    def of_tree(cls, tree: Tree, nodes: list[int]) -> Self | None:
        """Return the tables that a tree keeps of its training rows; an older file has none."""
        if tree.life_table is None or tree.at_risk is None:
            return None
        times = tree.survival[0][0]
        return cls(
            times,
            events=tree.life_table[nodes, 0],
            censored=tree.life_table[nodes, 1],
            precision=tree.life_table[nodes, 2],
            survival=curves.of_nodes(tree, np.array(nodes), times, observed=True),
            ticks=round_times(float(times[-1])),
            at_risk=tree.at_risk[nodes],
            n_events=tree.events[nodes],
            medians=tree.medians[nodes],
            is_exact=False,
        )

    def bands(self) -> tuple[Array, Array]:
        """Return the curves' pointwise 95% bands, by Greenwood's variance on the log-log scale."""
        left = self.survival
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            stretch = np.exp(Z95 / np.sqrt(self.precision) / -np.log(left))
            is_open = (left > 0) & (left < 1)
            low, high = (np.where(is_open, left**x, left) for x in (stretch, 1 / stretch))
        return low, high

    def _risk_sets(self) -> tuple[Array, Array]:
        """Return a weight and each group's rows at risk for every event, with Efron's ties."""
        at_risk = np.cumsum((self.events + self.censored)[:, ::-1], axis=1)[:, ::-1]
        if not self.is_exact:  # a censored row was at risk for half its stretch, if that is long
            is_long = np.diff(self.times, prepend=0) > 1e-12 * self.times
            at_risk = at_risk - self.censored * is_long / 2
        totals = self.events.sum(axis=0)
        n_tied = np.ceil(totals - 1e-6).astype(int)
        places = np.repeat(np.arange(len(totals)), n_tied)
        gone = (np.arange(len(places)) - (np.cumsum(n_tied) - n_tied)[places]) / n_tied[places]
        return totals[places] / n_tied[places], (at_risk[:, places] - gone * self.events[:, places])

    def hazard_ratios(self, reference: int) -> Array:
        """Return each group's ratio to the reference in a Cox model, with its 95% range.

        A group without events has a ratio of 0, and no range. One that the rows cannot tell is NaN.
        """
        seen, result = self.events.sum(axis=1), np.full((len(self.events), 3), np.nan)
        result[seen == 0, 0], result[reference, 0] = 0.0, 1.0
        free = np.flatnonzero((seen > 0) & (np.arange(len(seen)) != reference))
        if not free.size:
            return result
        (weights, at_risk), logs = self._risk_sets(), np.where(seen > 0, 0.0, -np.inf)
        for _ in range(_MOST_STEPS):
            risks = at_risk * np.exp(logs)[:, None]
            shares = risks[free] / risks.sum(axis=0)
            expected = shares @ weights
            information = np.diag(expected + 1e-10) - (shares * weights) @ shares.T
            step = np.linalg.solve(information, seen[free] - expected)
            logs[free] += step / max(np.abs(step).max() / _LONGEST_STEP, 1)
            if np.abs(step).max() < _TOLERANCE:
                break
        errors = np.sqrt(np.abs(np.diag(np.linalg.inv(information))))
        errors[errors > _WIDEST_ERROR] = np.nan
        result[free] = np.exp(logs[free, None] + np.outer(errors, [0, -Z95, Z95]))
        return result

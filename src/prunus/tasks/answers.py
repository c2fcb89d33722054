"""From estimates to what a tree answers. `decisions` are those answers in the terms of `y`."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prunus.common.arrays import Array
from prunus.common.formats import label_text
from prunus.common.messages import InputError, unused_names
from prunus.model.schema import Target
from prunus.tasks.ranking import running_totals

STRANGER = "(new)"  # stands for the classes that training never had


class Answers:
    """How values become answers. By default the answer is the one value itself."""

    are_profits = False

    def profit_curve(self, values: Array, totals: Array) -> pd.DataFrame:
        raise InputError("A curve of profit needs classes, and decide(profits=).")

    @property
    def cut_off(self) -> float | None:
        """The chance of the event at which the answer turns, if a decision or costs set one."""
        return None

    def best(self, values: Array) -> Array:
        """Return the decisions of least expected loss."""
        return values[:, 0]

    def decisions(self, values: Array) -> Array:
        """Return the decisions that the model gives: the best, unless it has a threshold."""
        return self.best(values)

    def as_given(self, decisions: Array) -> Array:
        """Return decisions, or `y`, in the user's terms."""
        return decisions

    def codes(self, values: Array) -> Array:
        """Return the column of the values that each decision is."""
        return np.zeros(len(values), np.int64)

    def shown(self, values: Array) -> Array:
        """Return the column of the values that stands for each of their rows in a view."""
        return self.codes(values)

    def value_names(self, prefix: str = "probability") -> list[str]:
        """Return the names of the output columns that follow `prediction`."""
        return []

    def outputs(self, values: Array, decisions: Array | None = None) -> pd.DataFrame:
        """Return the columns that scoring adds to a table. Every export names them alike."""
        columns = dict(zip(self.value_names(), values.T, strict=False))
        decisions = self.decisions(values) if decisions is None else decisions
        return pd.DataFrame({"prediction": self.as_given(decisions)} | columns)

    def ranked_column(self, y: Array, weight: Array) -> int:
        """Return the column of the values by which these rows are ranked for their gains."""
        return 0

    def amounts(self, y: Array, column: Array | int) -> Array:
        """Return what a column of the values estimates: the number, or 1 or 0 for a class."""
        return y

    def row_costs(self, decisions: Array, y: Array) -> Array | None:
        """Return what each decision cost, or None if there are no costs."""
        return None


def _first_highest(merits: Array) -> Array:
    if merits.shape[1] <= 2:  # NumPy is slow along so short an axis
        return (merits[:, -1] > merits[:, 0] + 1e-12).astype(np.int64)
    return np.argmax(merits >= merits.max(axis=1, keepdims=True) - 1e-12, axis=1)


def rarest(totals: Array) -> int:
    """Return the class with the least weight, and the last among equals."""
    return int(np.flatnonzero(totals <= totals.min() * (1 + 1e-9))[-1])


@dataclass(frozen=True, eq=False)
class ClassAnswers(Answers):
    """The likeliest or cheapest class, or the event from some chance up."""

    target: Target
    costs: Array | None = None
    threshold: float | None = None
    class_factors: Array | None = None  # by which the values were reweighted; costs are not
    slack: float = 0.0  # the share of the threshold by which a chance may fall short of it
    are_profits: bool = False  # the costs are profits with a minus sign

    def _merits(self, values: Array) -> Array:
        if (costs := self.costs) is None:
            return values
        if self.class_factors is not None:
            costs = costs / np.where(self.class_factors > 0, self.class_factors, 1)[:, None]
        return -(values @ costs) / np.abs(costs).max()

    @property
    def cut_off(self) -> float | None:
        if (event := self.target.event) is None:
            return None
        chance = self.threshold
        if chance is None and self.costs is not None and len(self.costs) == 2:
            merits = self._merits(np.eye(2))
            lead = merits[:, event] - merits[:, 1 - event]  # of that answer, by the true class
            chance = float(lead[1 - event] / (lead[1 - event] - lead[event] or np.nan))
        return chance if chance is not None and 0 <= chance <= 1 else None

    def profit_curve(self, values: Array, totals: Array) -> pd.DataFrame:
        """Return the share `picked` and the `profit` a row at each `threshold`, the highest first.

        `totals` has the real weight of each class among the rows that get each row of values.
        """
        if self.costs is None or not self.are_profits or (event := self.target.event) is None:
            raise InputError("A curve of profit needs an event, and decide(profits=).")
        profits, weight = totals @ -self.costs / totals.sum(), totals.sum(axis=1) / totals.sum()
        passed = profits[np.arange(len(values)), self._best_but(event, values)]
        chances, picked, gain = running_totals(values[:, event], weight, profits[:, event] - passed)
        return pd.DataFrame(
            {
                "threshold": np.append(np.inf, chances),
                "picked": np.append(0, picked),
                "profit": passed.sum() + np.append(0, gain),
            }
        )

    def _best_but(self, event: int, values: Array) -> Array:
        is_event = np.arange(self.target.width) == event
        return _first_highest(np.where(is_event, -np.inf, self._merits(values)))

    def best(self, values: Array) -> Array:
        return _first_highest(self._merits(values))

    def decisions(self, values: Array) -> Array:
        if self.threshold is None or (event := self.target.event) is None:
            return self.best(values)
        is_picked = values[:, event] >= self.threshold * (1 - self.slack)
        return np.where(is_picked, event, self._best_but(event, values))

    codes = decisions

    def shown(self, values: Array) -> Array:
        event = self.target.event
        return self.decisions(values) if event is None else np.full(len(values), event)

    def as_given(self, decisions: Array) -> Array:
        dtype = object if self.target.column.has_text_levels else None
        return np.array(self.target.classes, dtype).take(decisions.astype(np.int64))

    def value_names(self, prefix: str = "probability") -> list[str]:
        return unused_names(f"{prefix}_{label_text(label)}" for label in self.target.classes)

    def ranked_column(self, y: Array, weight: Array) -> int:
        if self.target.event is not None:
            return self.target.event
        totals = np.bincount(y.astype(np.int64), weight, self.target.width)
        is_known = np.array([label != STRANGER for label in self.target.classes])
        return rarest(np.where(totals > 0, totals, np.inf)[is_known])

    def amounts(self, y: Array, column: Array | int) -> Array:
        return np.equal(y, column).astype(float)

    def row_costs(self, decisions: Array, y: Array) -> Array | None:
        return None if self.costs is None else self.costs[y.astype(np.int64), decisions]

"""The nested score, and the worse figures that shuffled folds would hide.

Whether new rows come from this period or the next, or from known shops or new ones, is not in the
table. So rows are also held out by whatever the tree may lean on, to see if it scores worse.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from prunus.common.arrays import Array
from prunus.data.dataset import Fold
from prunus.data.identifiers import nearly_all_distinct
from prunus.diagnostics.evaluation import Evaluation, cross_validate, refit_folds
from prunus.diagnostics.recurring import recurring_keys
from prunus.diagnostics.refitting import Refitter
from prunus.fit.units import LARGEST_UNIT, joined_units
from prunus.model.fitted import HarderRows, Model
from prunus.model.options import Options
from prunus.model.schema import CALENDAR_KINDS, Column

PAST = (1 / 2, 2 / 3, 5 / 6)  # of the rows: enough that a smaller table is not taken for drift
EVIDENCE = 3.0  # standard errors by which the harder rows must lose more
LEAST_DROP = 0.1  # times the geometric mean of the loss that the tree leaves, and that it removes
FEWEST_STEPS = 20
_TIME_NAME = re.compile(
    r"(?i)(t|time|timestamp|date|year|yr|quarter|month|week|day|period|step|wave)"
    r"([\W_]?(no|nr|num|number|index))?"
)


def tells_time(column: Column, values: Array) -> bool:
    """Say whether a column is a date or a counter.

    A counter is named as one, or has even steps, or runs in order down the table.
    """
    if column.kind != "number":
        return column.kind in CALENDAR_KINDS
    if _TIME_NAME.fullmatch(column.name):
        return True
    known = values[np.isfinite(values)]
    steps = np.diff(np.unique(known))
    if len(steps) < FEWEST_STEPS:
        return False
    is_even = np.isclose(steps, np.median(steps)).mean() >= 0.7
    in_order = (np.diff(known) >= 0).all() or (np.diff(known) <= 0).all()
    one_a_row = nearly_all_distinct(len(steps) + 1, len(known))
    return bool((is_even and one_a_row) or (in_order and (is_even or column.whole)))


def _forward_folds(times: Array, live: Array) -> list[Fold]:
    """Return folds that each train on the rows up to a moment, and validate up to the next."""
    known = np.sort(times[live & ~np.isnan(times)])
    starts = np.unique(known[(np.array(PAST) * len(known)).astype(np.int64)])
    return [
        (live & (times < start), live & (times >= start) & ~(times >= end))
        for start, end in zip(starts, [*starts[1:], np.nan], strict=True)
        if start > known[0]
    ]


@dataclass(frozen=True, eq=False)
class Refits:
    """A fit, repeated on the training rows of some folds."""

    refitter: Refitter
    folds: list[Fold]
    models: list[Model]
    column: str = ""  # by which the folds hold rows out

    @classmethod
    def of(cls, refitter: Refitter, folds: list[Fold], label: str, column: str = "") -> Self:
        return cls(refitter, folds, refit_folds(refitter, folds, label), column)

    @cached_property
    def _as_fitted(self) -> Evaluation:
        return cross_validate(self.refitter, self.folds, self.models)

    def scored(self, size: Model | None = None) -> Evaluation:
        """Score the refits at the size of the model, or of another that was cut from it."""
        if size is None:
            return self._as_fitted
        return cross_validate(replace(self.refitter, model=size), self.folds, self.models)

    def as_harder_rows(self, size: Model | None) -> HarderRows:
        return HarderRows(self.column, self.scored(size).score)


def _least_drop(usual: Evaluation) -> float:
    """Return the rise in the mean loss that is worth telling, as a share of the trivial loss."""
    if not usual.scored.mean_loss < usual.trivial.mean_loss:
        return 0.0
    left = max(usual.scored.mean_loss / usual.trivial.mean_loss, 1 / 4)
    return float(LEAST_DROP * np.sqrt(left * (1 - left)))


def _drop(harder: Evaluation, usual: Evaluation, leniency: float = 1.0) -> float:
    """Return how much more the same rows lose in harder folds; 0 unless that is clear."""
    _, here, there = np.intersect1d(harder.positions, usual.positions, return_indices=True)
    if len(here) < 2:
        return 0.0
    scored = harder.scored.take(here)
    drop, standard_error = scored.mean_of(scored.value_losses - usual.scored.value_losses[there])
    least = max(EVIDENCE * standard_error, _least_drop(usual) * usual.trivial.mean_loss)
    return drop if leniency * drop > least else 0.0


def _if_worse(refits: Refits, usual: Evaluation) -> Refits | None:
    harder = refits.scored()
    return refits if _drop(harder, usual) and harder.score <= usual.score else None


def _on_later_rows(refitter: Refitter, usual: Evaluation, unit: str) -> Refits | None:
    """Return the forward refits, if they score worse. Numbers that name a `unit` are no counter."""
    data, live = refitter.data, refitter.data.weight > 0
    clocks = [
        index
        for index, column in enumerate(data.schema.columns)
        if usual.importances[index] > 0 and (column.name, column.kind) != (unit, "number")
        if tells_time(column, data.matrix[live, index])
    ]
    if not clocks or data.order is not None:
        return None
    clock = max(clocks, key=lambda index: usual.importances[index])
    if not (folds := _forward_folds(data.matrix[:, clock], live)):
        return None
    name = data.schema.names[clock]
    return _if_worse(Refits.of(refitter, folds, "Scoring on later rows", name), usual)


def _folds_by_keys(refitter: Refitter, least_likeness: float) -> Iterator[tuple[str, list[Fold]]]:
    """Yield each recurring key's name, with folds that keep its rows together."""
    data, live = refitter.data, refitter.data.weight > 0
    known = np.arange(len(data)) if data.units is None else data.units
    for name, codes in recurring_keys(data, least_likeness):
        units = joined_units(known, codes)
        is_new = len(np.unique(units[live])) < len(np.unique(known[live]))
        if is_new and np.bincount(units[live]).max() <= LARGEST_UNIT * live.sum():
            yield name, refitter.shuffled_folds(units)


def _on_new_units(refitter: Refitter, usual: Evaluation) -> Refits | None:
    """Return refits that hold out whole values of some key, if they score worse.

    Quick plain trees try each key first, since most turn out to cost nothing.
    """
    label, least = "Scoring on new values", _least_drop(usual)
    keys = list(_folds_by_keys(refitter, least)) if least else []
    if not keys:
        return None
    asked = refitter.options
    plain = Options(search="fair", cv=2, random_state=asked.random_state, n_jobs=asked.n_jobs)
    is_quick = asked.procedure.search == "greedy"
    scout = refitter if is_quick else replace(refitter, options=plain, model=None)
    shuffled = Refits.of(scout, refitter.shuffled_folds(refitter.data.units), label).scored()
    drops = [_drop(Refits.of(scout, folds, label).scored(), shuffled, 2) for _, folds in keys]
    if not max(drops):
        return None
    name, folds = next(key for key, x in zip(keys, drops, strict=True) if 2 * x >= max(drops))
    return _if_worse(Refits.of(refitter, folds, label, name), usual)


@dataclass(frozen=True, eq=False)
class Scorer:
    """All the refits behind an honest score, which serve every size of the tree."""

    usual: Refits
    as_given: Refits | None  # with the outliers, if there are any
    later: Refits | None
    apart: Refits | None

    @classmethod
    def of(cls, refitter: Refitter, folds: list[Fold], refits: list[Model] | None = None) -> Self:
        usual = Refits(refitter, folds, refits or refit_folds(refitter, folds))
        scored, as_given = usual.scored(), None
        if refitter.data.given_weight is not None:
            whole = replace(refitter, data=refitter.data.as_given)
            as_given = Refits.of(whole, folds, "Scoring with the outliers")
        apart = _on_new_units(refitter, scored)
        later = _on_later_rows(refitter, scored, apart.column if apart else "")
        return cls(usual, as_given, later, apart)

    def evaluation(self, size: Model | None = None) -> Evaluation:
        result = replace(
            self.usual.scored(size),
            drift=self.later.as_harder_rows(size) if self.later else None,
            new_units=self.apart.as_harder_rows(size) if self.apart else None,
        )
        if self.as_given is None:
            return result
        whole = self.as_given.scored(size)
        return replace(result, with_outliers=whole.score, every_row=whole.scored)


def honest_score(refitter: Refitter, folds: list[Fold]) -> Evaluation:
    return Scorer.of(refitter, folds).evaluation()

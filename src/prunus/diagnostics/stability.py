"""How much the tree owes to the particular rows that it was fitted on."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import median
from typing import Self

import numpy as np
import pandas as pd

from prunus.common import formats
from prunus.common.arrays import Array
from prunus.common.messages import InputError, counted
from prunus.diagnostics.cut_moves import MAIN_SHARE, CutMove, cut_moves, cut_sentences, cuts_table
from prunus.diagnostics.refitting import Refitter
from prunus.model.fitted import Model
from prunus.predicting.predict import Prediction

KEPT = 0.8  # drawn without replacement: a row's copies would leak between the inner folds
NO_QUESTION = "(no question)"
_SAME_START = 0.7  # of the refits must ask the same first question
_LEAST_AGREEMENT = 0.7  # of a refit's estimates with the tree's, as a correlation
_MOST_LARGER, _WIDEST_RANGE = 2, 3  # times the refits' median size, and their smallest
_FEW_GROUPS = 3  # more or fewer make no other tree of it
_MAIN = 0.1  # of the importance, in a column that refits with adjustments must use too


@dataclass(frozen=True, eq=False, repr=False)
class Stability:
    """How much the tree changes when it is fitted on other rows.

    Attributes
    ----------
    first_question, columns : Series
        By column, the share of refits that ask about it first, and that use it at all.
    n_leaves : list of int
        The number of leaves of each refit.
    n_parts : list of int, or None
        If the tree or a refit has adjustments, each refit's questions and adjustments.
    changed : float
        The share of decisions that change; for a number, the root mean square of the change.
    agreement : float
        The mean correlation of a refit's estimates for the rows with the tree's.
    cuts : DataFrame
        For each question on a number or a date, its `node`, `column`, `rows` and `cut`. Then the
        share of the refits in which a like cut was `found`, the `low` and the `high` of those, and
        the mean share of the node's rows that they `moved` to the other side. It is empty for a
        Pipeline, whose steps may rescale a column in each refit.
    summary : str
        These figures in words.
    """

    first_question: pd.Series
    columns: pd.Series
    n_leaves: list[int]
    changed: float
    agreement: float
    summary: str
    first: str  # the column of the first question of the tree that the refits were compared with
    size: int  # that tree's parts plus one, which for a plain tree is its leaves
    at_own_size: "Stability | None" = None  # if that tree was cut from another
    # With adjustments, a question and a step can say the same, so trees compare by these instead.
    n_parts: list[int] | None = None  # of each refit
    main_columns: tuple[str, ...] = ()  # of that tree
    cuts: pd.DataFrame = field(default_factory=lambda: cuts_table([]))

    def _unlike(self) -> str:
        if self.n_parts is None and self.first_question.get(self.first, 0) < _SAME_START:
            return "refits often start with another question"
        if rare := [x for x in self.main_columns if self.columns.get(x, 0) < _SAME_START]:
            return f"refits often do without {formats.names(rare)}"
        sizes = self.n_leaves if self.n_parts is None else [n + 1 for n in self.n_parts]
        if self.size > min(_MOST_LARGER * median(sizes), _WIDEST_RANGE * min(sizes)) + _FEW_GROUPS:
            return f"refits often find far fewer {'groups' if self.n_parts is None else 'parts'}"
        return "refits give its rows other estimates" if self.agreement < _LEAST_AGREEMENT else ""

    @property
    def finding(self) -> tuple[str, str]:
        """How the refits differ from the tree, if they do by much; and the figures in words."""
        own = self.at_own_size
        if not self._unlike() and own and own.size > 1 and own._unlike():
            size = f"{own.size:,} groups" if own.n_parts is None else counted(own.size - 1, "part")
            return own._unlike(), f"This is for its own size, of {size}. {own.summary}"
        return self._unlike(), self.summary

    def __repr__(self) -> str:
        return self.summary


def _first_column(model: Model) -> str:
    return model.schema.names[model.tree.column[0]] if model.n_leaves > 1 else NO_QUESTION


def _main_columns(model: Model) -> tuple[str, ...]:
    importances = model.importances()
    ranked = np.argsort(-importances, kind="stable")
    return tuple(model.schema.names[x] for x in ranked if importances[x] >= _MAIN)


def _shown(name: str, model: Model) -> str:
    """Return the name that views give a column, which the model may have a label for."""
    known = (column.shown for column in model.schema.columns if column.name == name)
    return next(known, formats.printable(name))


def _ran(counts: list[int]) -> str:
    low, high = min(counts), max(counts)
    return f"was always {low}" if low == high else f"ran from {low} to {high}"


def _shares(names: list[str], total: int) -> pd.Series:
    return pd.Series(dict(Counter(names).most_common()), dtype=float) / total


def _correlation(first: Array, second: Array, weight: Array) -> float:
    """Return the correlation of two trees' values for some rows, pooled over their columns."""
    is_flat = [not np.ptp(x, axis=0).any() for x in (first, second)]
    if any(is_flat):
        return float(all(is_flat))
    a, b = (x - np.average(x, axis=0, weights=weight) for x in (first, second))
    shared, own, other = (weight @ x.sum(axis=1) for x in (a * b, a * a, b * b))
    return float(shared / (np.sqrt(own) * np.sqrt(other) or np.inf))


def _moves(
    refitter: Refitter, reference: Prediction, refits: list[Prediction], least_share: float
) -> list[CutMove]:
    """Return how far the cuts move: the fitted model's own, so that its node numbers hold."""
    model, data = refitter.model, refitter.data
    if not refitter.keeps_columns:
        return []
    if model and set(model.schema.names) <= set(data.schema.names):
        reference = refitter.prediction(model)
    return list(cut_moves(data, reference, refits, least_share))


@dataclass(frozen=True, eq=False)
class Resamples:
    """A tree on all the rows, and refits that each had a random `KEPT` of them."""

    refitter: Refitter
    whole: Model
    refits: list[Model]

    @classmethod
    def draw(cls, refitter: Refitter, n_resamples: int) -> Self:
        if not isinstance(n_resamples, int) or n_resamples < 2:
            raise InputError(f"n_resamples must be a whole number from 2, not {n_resamples!r}.")
        data, rng = refitter.data, refitter.random(2)
        units = np.arange(len(data)) if data.units is None else data.units
        live = pd.unique(units[data.rows_of(data.weight > 0)])
        n_kept = max(round(KEPT * len(live)), 1)
        draws = [rng.choice(live, n_kept, replace=False) for _ in range(n_resamples)]
        masks = [data.weight >= 0, *(np.isin(units, drawn) for drawn in draws)]
        whole, *refits = refitter.each(refitter.fit_afresh, masks, "Refitting")
        return cls(refitter, whole, refits)

    def _effect(self, reference: Prediction, others: list[Prediction]) -> tuple[float, str]:
        """Return how far the refits' answers lie from the tree's, and that in a sentence."""
        data, answers = self.refitter.data, reference.decisions()
        measure = data.task.measure
        moved = (measure.disagreement(x.decisions(), answers) for x in others)
        changed, effect = measure.describe_change(
            float(np.mean([np.average(x, weights=data.row_weight) for x in moved]))
        )
        if data.task.target.classes and not np.ptp(answers):
            return changed, "It gives every row the same answer, so only its chances can differ."
        return changed, effect

    @cached_property
    def stability(self) -> Stability:
        return self._compared(self.refitter)

    def stability_at(self, size: Model) -> Stability:
        """Compare the trees at another size, which was cut from the model, by its main cuts."""
        compared = self._compared(replace(self.refitter, model=size), MAIN_SHARE)
        return replace(compared, at_own_size=self.stability)

    def _compared(self, refitter: Refitter, least_share: float = 0.0) -> Stability:
        model, data, n_refits = refitter.model, refitter.data, len(self.refits)
        whole = (
            model if model and self.whole is self.refitter.model else refitter.as_chosen(self.whole)
        )
        refits = list(map(refitter.as_chosen, self.refits))
        reference, *others = (refitter.prediction(x) for x in (whole, *refits))
        changed, effect = self._effect(reference, others)
        values = reference.values()
        agreement = float(
            np.mean([_correlation(values, x.values(), data.row_weight) for x in others])
        )
        firsts, first = list(map(_first_column, refits)), _first_column(whole)
        used = [refit.schema.names[index] for refit in refits for index in refit.used_columns]
        n_leaves = [refit.n_leaves for refit in self.refits]
        moves = _moves(refitter, reference, others, least_share)

        opening = f"asked first about {_shown(first, model or whole)}"
        if first == NO_QUESTION:
            opening = "asked no question"
        is_adjusted = any(x.adjusted for x in (whole, *self.refits))
        main, ran = _main_columns(whole) if is_adjusted else (), _ran(n_leaves)
        if is_adjusted:
            ran += f", and that of adjustments {_ran([len(x.adjustments) for x in self.refits])}"
        sentences = [
            f"The tree was fitted {n_refits} more times, each on a random {KEPT:.0%} of the rows."
        ]
        if main:
            n_alike = sum({x.schema.names[i] for i in x.used_columns} >= set(main) for x in refits)
            names = formats.joined([_shown(name, model or whole) for name in main], "and")
            sentences.append(f"{n_alike} of those trees also used {names}.")
        # A first question that was set by hand was given to the refits.
        elif not (is_adjusted or (model and model.is_by_hand.any())):
            sentences.append(f"{firsts.count(first)} of those trees also {opening}.")
        if not (model and model.steering):  # or they were given its size
            is_cut = model and model.provenance.resized
            sentences.append(
                f"{'Left to choose, their' if is_cut else 'Their'} number of groups {ran}."
            )
        sentences += [
            effect,
            f"Their estimates have a correlation of {agreement:.2f} with its own.",
            *cut_sentences(moves, int(np.count_nonzero(data.as_given.weight))),
        ]
        return Stability(
            _shares(firsts, n_refits),
            _shares(used, n_refits),
            n_leaves,
            changed,
            agreement,
            " ".join(sentences),
            first,
            whole.n_parts + 1,
            n_parts=[refit.n_parts for refit in self.refits] if is_adjusted else None,
            main_columns=main,
            cuts=cuts_table(moves),
        )


def measure_stability(refitter: Refitter, n_resamples: int = 10) -> Stability:
    return Resamples.draw(refitter, n_resamples).stability

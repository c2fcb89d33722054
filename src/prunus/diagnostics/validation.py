"""This very tree on other labelled rows, against what its training rows led it to expect."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from prunus.common.arrays import Array
from prunus.common.messages import InputError, counted
from prunus.data.digest import Overlap
from prunus.diagnostics.effects import MOST_ROWS, Effect, EffectRows
from prunus.diagnostics.exposure import has_baseline, paces_of
from prunus.diagnostics.fairness import errors_table
from prunus.diagnostics.follow_up import FollowUp
from prunus.diagnostics.gains import Ranked, gains_by, gains_by_band
from prunus.diagnostics.gaps import Level, Outcomes, Slope
from prunus.diagnostics.labelled import Labelled
from prunus.diagnostics.monitoring import Monitoring
from prunus.diagnostics.predictions import Predictions
from prunus.model.fitted import Estimate, Model
from prunus.predicting.figures import NodeFigures
from prunus.tasks import task_of
from prunus.tasks.classes import Classes
from prunus.tasks.curves import on_own_curves
from prunus.tasks.losses import node_totals

_HEAVY = 0.2  # of the loss of having no tree, in one row


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Ranked):
    model: Model
    scored: Predictions
    trivial: Predictions
    leaves: Array  # of each row, as an index into the tree
    monitoring: Monitoring  # of all the rows, with an outcome or without
    has_outcome: Array  # a mask of those
    follow_up: FollowUp  # its factors are in the weights of the scored rows
    notes: list[str]
    overlap: Overlap  # with the training rows
    n_choices: int  # that an analyst made with these rows' score in sight
    as_read: Predictions  # for survival, with the exposure on which every tree's loss compares
    matrix: Array  # of the whole table, encoded

    @property
    def score(self) -> float:
        """The accuracy, R², share of the deviance explained, or concordance."""
        return self.scored.score

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% confidence interval of the score."""
        return self.scored.interval

    @property
    def baseline(self) -> float:
        """The score of the one answer that was best for all the training rows.

        With costs or `class_weight`, it is the one that is best for these rows.
        """
        return self.trivial.score

    @property
    def loss(self) -> float:
        """The mean Brier score, squared error or deviance."""
        return self.as_read.mean_loss

    @cached_property
    def by_node(self) -> tuple[Array, Array]:
        """The number of rows at every node, and their rate or mean of what the views show there."""
        tree, rows, shown = self.model.tree, self.scored.rows, NodeFigures.of(self.model).shown
        weight, sums = node_totals(tree, self.leaves, rows.weight), np.zeros(len(tree))
        for column in np.unique(shown):
            amounts = rows.weight * rows.task.answers.amounts(rows.y, column)
            sums += (shown == column) * node_totals(tree, self.leaves, amounts)
        return node_totals(tree, self.leaves), sums / np.where(weight > 0, weight, np.nan)

    @cached_property
    def estimate(self) -> Estimate:
        (low, high), rows = self.interval, counted(len(self.leaves), "row")
        against = self.scored.beside(self.trivial)
        against["slope"] = (
            self.slopes[0][1:] if self.slopes and not self.model.target.outputs else None
        )
        return Estimate(self.score, low, high, method=rows, decision=self.model.decision, **against)

    @property
    def psi(self) -> float:
        """The population stability index of all the rows, with an outcome or without."""
        return self.monitoring.psi

    @property
    def picked(self) -> float:
        """The share of all the rows whose answer is the event."""
        return self.monitoring.picked

    @property
    def columns(self) -> pd.DataFrame:
        """A row for each `column` that the tree uses, with its `psi`, blanks and new levels."""
        return self.monitoring.columns

    @property
    def segment_columns(self) -> pd.DataFrame | None:
        """The table of `columns` for each period or segment of `by`; None without `by`."""
        return self.monitoring.segment_columns

    @property
    def profit_curve(self) -> pd.DataFrame:
        """Given profits, the share `picked` and the `profit` a row at each `threshold`."""
        if self.follow_up.is_blind:
            raise InputError("The profit at other cut-offs needs outcomes for every answer.")
        return super().profit_curve

    def part(self, rows: Array) -> Self | None:
        """Return the figures of some of all the rows; None if they have no outcome."""
        if not (is_known := self.has_outcome[rows]).any():
            return None
        own, watched = self._scored_places[rows[is_known]], self.monitoring.take(rows)
        follow_up = FollowUp.of(self.follow_up.answers[rows], is_known)
        factors = follow_up.factors / self.follow_up.factors[own]
        taken: dict[str, Any] = {
            name: getattr(self, name).take(own).reweighted(factors)
            for name in ("scored", "trivial", "as_read")
        }
        taken |= {"monitoring": watched, "has_outcome": is_known, "follow_up": follow_up}
        return replace(self, leaves=self.leaves[own], **taken)

    @cached_property
    def _scored_places(self) -> Array:
        return np.cumsum(self.has_outcome) - 1

    def _as_fitted(self) -> Array:
        """Return the rows' weights with the fit's `class_weight`, as its estimates assume."""
        rows, task, options = self.scored.rows, task_of(self.model), self.model.options
        if options.class_weight is None:
            return rows.weight
        if task.target.n_outputs > 1:
            return rows.weight * rows.task.strata.row_factors(options, rows.y, rows.weight)
        strata = rows.task.strata.of(rows.y)
        totals = task.strata.real_totals(self.model.tree, options)[0]
        if self.model.tree.class_rows is None:  # a file of version 1 has only reweighted totals
            totals = np.bincount(strata, rows.weight, len(totals))[: len(totals)]
        return rows.weight * np.append(task.strata.factors(options, totals), 1.0)[strata]

    @cached_property
    def _outcomes(self) -> list[Outcomes]:
        outputs, rows = NodeFigures.of(self.model).outputs, self.scored.rows
        each = enumerate(zip(outputs, rows.task.columns_of(rows.y), strict=True))
        return [Outcomes(i, figures, y, self.leaves, self.scored) for i, (figures, (_, y)) in each]

    @cached_property
    def levels(self) -> list[Level]:
        """Each overall rate or mean, in real frequencies; none if the model has lost those."""
        model = self.model
        if model.options.class_weight is None:
            return [level for x in self._outcomes for level in x.levels(x.figures.means)]
        if model.target.outputs or model.tree.class_rows is None:
            return []
        totals = self._outcomes[0].figures.totals
        return self._outcomes[0].levels(totals / totals.sum(axis=1, keepdims=True))

    @cached_property
    def early_events(self) -> tuple[float, Level] | None:
        """For a survival tree, a time and the share of these rows that had the event by then."""
        return self._outcomes[0].early_events(self.model)

    @cached_property
    def outliers(self) -> tuple[list[str], float]:
        """The rows that each have over a fifth of the loss of having no tree, and their share."""
        rows = self.trivial.rows
        losses = rows.weight * self.trivial.value_losses
        if not (heavy := np.flatnonzero(losses > _HEAVY * losses.sum())).size:
            return [], 0.0
        heavy = heavy[rows.task.distances(rows.truth, rows.task.typical(rows.truth))[heavy] > 0]
        names = list(map(rows.name_source, rows.sources_of(heavy).tolist()))
        return names, float(losses[heavy].sum() / losses.sum())

    @cached_property
    def slope_of_all_classes(self) -> Slope | None:
        """The slope over every class, where `slopes` follows one event among many."""
        target = self.model.target
        has_others = target.event is not None and target.classes[2:]
        return self._outcomes[0].slope(self._as_fitted(), pooled=True) if has_others else None

    @cached_property
    def slopes(self) -> list[Slope]:
        """For each output, how far these rows bear out the differences between the groups."""
        weight = self._as_fitted()
        return list(filter(None, (x.slope(weight) for x in self._outcomes)))

    @property
    def n_for_effects(self) -> int:
        """The number of rows that the `effects` are measured on."""
        return min(len(self.leaves), MOST_ROWS)

    @cached_property
    def effects(self) -> list[Effect]:
        """How far these rows bear out each adjustment; none for a plain tree."""
        if not (adjusted := self.model.adjusted):
            return []
        rows = self.scored.rows
        some = np.arange(self.n_for_effects) * len(rows) // self.n_for_effects
        amounts = rows.task.answers.amounts(rows.y, adjusted.odds_of or 0)
        by_row = (x[some] for x in (self.leaves, amounts, self._as_fitted(), self.scored.units))
        return EffectRows(self.model, self.matrix[rows.sources_of(some)], *by_row).effects()

    @cached_property
    def gaps(self) -> list[pd.DataFrame]:
        """For each output, a table like `groups` that also says which are `clearly_off`."""
        tree, weight = self.model.tree, self._as_fitted()
        before, now = self.monitoring.take(self.has_outcome).shares
        tables = (
            x.by_node(weight).assign(node=range(len(tree))).iloc[tree.leaves]
            for x in self._outcomes
        )
        more = {
            "share": now,
            "training_share": before,
            "leaf": self.model.node_numbers[tree.leaves],
        }
        return [table.reset_index(drop=True).assign(**more) for table in tables]

    @cached_property
    def groups(self) -> pd.DataFrame:
        """A table of each leaf's `promised` estimate, and what was `observed`, `low` to `high`.

        With adjustments, `promised` is the mean of these rows' own estimates.
        `off` marks an estimate outside that range, unless the gap is small and its own range
        explains it. `share` is the leaf's share of these rows, `training_share` of the training
        rows, and `psi` its part of the population stability index.
        """
        table = self.gaps[0].drop(columns=["clearly_off", "node"])
        table = table.assign(share=self.monitoring.shares[1], psi=self.monitoring.psi_by_leaf)
        table.insert(0, "leaf", table.pop("leaf"))
        for name, values in NodeFigures.of(self.model).subjects().items():
            table.insert(table.columns.get_loc("promised"), name, values[self.model.tree.leaves])
        return table

    @property
    def gains(self) -> pd.DataFrame:
        """The gains table, with a row for each leaf (with adjustments, band of rows), best first.

        `share`, `captured` and `lift` count the leaves above it too.
        """
        if self.model.adjusted:
            return gains_by_band(self.scored)
        leaves = self.model.tree.leaves
        estimates = self.model.tree.value[leaves, self.scored.ranked_column]
        table = gains_by(np.searchsorted(leaves, self.leaves), estimates, self.scored)
        table.insert(0, "leaf", self.model.node_numbers[leaves[table.index]])
        return table.reset_index(drop=True)

    @cached_property
    def segments(self) -> pd.DataFrame | None:
        """A table of the figures for each period or segment of `by`; None without `by`."""
        watched = self.monitoring
        if (table := watched.segments) is None or not (segments := watched.population.segments):
            return None
        parts = zip(segments.names, map(self.part, segments.rows), strict=True)
        figures = {name: part._as_a_segment() for name, part in parts if part}
        scored = pd.DataFrame.from_dict(figures, orient="index").reindex(table.index)
        scored["promised"] = scored.promised.fillna(table.promised)
        counts = scored.pop("with_outcome").fillna(0).astype(np.int64)
        scored.insert(3, "psi", table.psi)
        with_outcome = [] if self.has_outcome.all() else [counts]
        tables = [table.rows, *with_outcome, scored, table.iloc[:, 3:]]
        if watched.is_picked is not None:
            outcomes = np.full(len(self.has_outcome), np.nan)
            outcomes[self.has_outcome] = self.scored.amounts
            tables.append(errors_table(watched.population, segments, watched.is_picked, outcomes))
        return pd.concat(tables, axis=1)

    def _as_a_segment(self) -> dict[str, float]:
        scored, weight = self.scored, self._as_fitted()
        shares = weight / (weight.sum() or np.nan)
        return {
            "with_outcome": len(weight),
            "score": scored.score,
            "promised": shares @ scored.estimates,
            "observed": shares @ scored.amounts,
            **scored.measures().iloc[1:],
        }


def validate(model: Model, labelled: Labelled) -> Validation:
    rows = replace(labelled.rows, units=labelled.units)
    of_table, everyone, task = labelled.of_table(model), labelled.everyone, task_of(model)
    said = of_table.take(rows.sources_of(slice(None)))
    values, root, notes = said.values(), model.tree.value[:1], list(rows.notes)
    if labelled.has_outcome.all():  # then its copies are known too
        everyone = replace(everyone, units=labelled.units)
    watched = Monitoring(model, everyone, of_table.take(everyone.sources), labelled.matrix, notes)
    follow_up = labelled.follow_up
    rows = replace(rows, weight=rows.weight * follow_up.factors)
    fixed, at_root = task.answers.best(root), np.zeros_like(said.leaves)
    if isinstance(task, Classes):  # its decision may have changed since the rows were read
        if rows.task.target.width > task.target.width:
            strangers = counted(int((rows.y == task.target.width).sum()), "row")
            notes.append(f"Counted as wrong: {strangers} of a class new to the tree.")
            values, root = (np.pad(x, ((0, 0), (0, 1))) for x in (values, root))
            task = task.with_strangers()
        rows = replace(rows, task=task)
    paces = paces_of(model, values[:, 0], rows.truth) if has_baseline(model) else None
    as_read = Predictions(rows, values, said.decisions(), paces=paces)
    # Training rows have the follow-up that a leaf's hazard assumes.
    if paces or labelled.overlap.is_certain:
        scored = as_read.on_own_baseline
    else:
        scored = as_read.with_truth(on_own_curves(model.tree, said.leaves, rows.truth))
    trivial = Predictions(scored.rows, root[at_root], fixed[at_root])
    if task.costs is not None or model.options.class_weight is not None:
        trivial = trivial.best_for_all()
    history = labelled.overlap, labelled.n_choices, as_read, labelled.matrix
    known = labelled.has_outcome
    return Validation(
        model, scored, trivial, said.leaves, watched, known, follow_up, notes, *history
    )

"""This very tree on other labelled rows, against what its training rows led it to expect."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from prunus.common.arrays import Array
from prunus.common.messages import counted
from prunus.data.digest import Overlap
from prunus.diagnostics.effects import MOST_ROWS, Effect, EffectRows
from prunus.diagnostics.exposure import has_baseline, paces_of
from prunus.diagnostics.gains import Ranked, gains_by, gains_by_band
from prunus.diagnostics.gaps import Level, Outcomes, Slope
from prunus.diagnostics.labelled import Labelled
from prunus.diagnostics.predictions import Predictions
from prunus.diagnostics.segments import segments_of
from prunus.model.fitted import Estimate, Model
from prunus.predicting.figures import NodeFigures
from prunus.tasks import real_weights, task_of
from prunus.tasks.classes import Classes
from prunus.tasks.curves import on_own_curves
from prunus.tasks.losses import node_totals

_HEAVY = 0.2  # of the loss of having no tree, in one row

_MOST_TELLING = 2000  # rows; a model keeps four digits of a share


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Ranked):
    model: Model
    scored: Predictions
    trivial: Predictions
    leaves: Array  # of each row, as an index into the tree
    by: pd.Series | None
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
    def _is_weighted(self) -> bool:
        """Whether the leaves' shares of both sets of rows can be given by weight."""
        tree = self.model.tree
        is_known = tree.events is None or tree.row_weight is not None
        return bool(
            self.model.provenance.weighted and is_known and np.ptp(self.scored.rows.row_weight)
        )

    def _shares(self, rows: Array | slice = slice(None)) -> tuple[Array, Array]:
        """Return each leaf's share of the training rows and of these; both weighted, or neither."""
        tree, weight = self.model.tree, self.scored.rows.row_weight
        is_weighted = self._is_weighted
        before = (real_weights(self.model) if is_weighted else tree.n_rows)[tree.leaves]
        now = np.bincount(self.leaves[rows], weight[rows] if is_weighted else None, len(tree))
        return before / before.sum(), now[tree.leaves] / now.sum()

    def _psi_terms(self, rows: Array | slice = slice(None)) -> Array:
        """Return each leaf's part of the population stability index.

        A leaf without rows counts as having half a row, since no logarithm takes zero.
        """
        before, now = self._shares(rows)
        now = np.where(now > 0, now, np.minimum(0.5 / len(self.leaves[rows]), before / 2))
        return (now - before) * np.log(now / before)

    def _psi_by_adjustment(self, rows: Array | slice = slice(None)) -> Array:
        """Return the index of how far each adjustment's shares of the rows have moved."""
        sources, each = self.scored.rows.sources_of(rows), []
        least = 0.5 / min(len(sources), self.model.tree.n_rows[0], _MOST_TELLING)
        for adjustment in self.model.adjustments:
            term = adjustment.term
            pair = adjustment.shares, term.shares(self.matrix[sources, term.column])
            before, now = (np.maximum([*x, 1 - sum(x)], least) for x in pair)
            each.append((now - before) @ np.log(now / before))
        return np.array(each)

    def _psi(self, rows: Array | slice = slice(None)) -> float:
        return float(self._psi_terms(rows).sum() + self._psi_by_adjustment(rows).max(initial=0))

    @property
    def psi(self) -> float:
        """The population stability index: how far the leaves' shares of the rows have moved.

        With adjustments, it adds the largest of theirs.
        """
        return self._psi()

    @property
    def most_moved(self) -> str | None:
        """The column of the adjustment that has moved most, if that is more than the groups."""
        moves = self._psi_by_adjustment()
        if moves.max(initial=0) <= self._psi_terms().sum():
            return None
        return self.model.schema.names[self.model.adjustments[moves.argmax()].term.column]

    @property
    def psi_by_chance(self) -> float:
        """The average population stability index where nothing has changed."""
        model, rows, n_rows = self.model, self.scored.rows, len(self.leaves)
        free = float(model.n_leaves - 1)
        weight = rows.row_weight if self._is_weighted else np.ones(n_rows)
        if free and (rows.units is not None or np.ptp(weight)):
            # Related or unequal rows move the shares more, and presumably did in training too.
            by_cell = (
                pd.Series(weight / weight.sum()).groupby([self.scored.units, self.leaves]).sum()
            )
            shares = by_cell.groupby(level=1).transform("sum")
            varied = (by_cell**2 / shares).sum() - (by_cell.groupby(level=0).sum() ** 2).sum()
            free *= max(n_rows * varied / max(len(np.unique(self.leaves)) - 1, 1), 1)
        if model.adjustments:  # about the largest of so many chi-squares
            most = max(len(x.shares) for x in model.adjustments)
            free += (most + 2 * np.log(len(model.adjustments))) * n_rows / self.scored.n_independent
        return float(free * (1 / n_rows + 1 / model.tree.n_rows[0]))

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
        tree, weight, (before, now) = self.model.tree, self._as_fitted(), self._shares()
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
        table = self.gaps[0].drop(columns=["clearly_off", "node"]).assign(psi=self._psi_terms())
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
        if self.by is None:
            return None
        codes, names = segments_of(self.by)
        weight, table = self._as_fitted(), {}
        for code, rows in pd.RangeIndex(len(codes)).groupby(codes).items():
            part, shares = self.scored.take(rows), weight[rows] / (weight[rows].sum() or np.nan)
            table[names[code]] = {
                "rows": len(rows),
                "score": part.score,
                "promised": shares @ self.scored.estimates[rows],
                "observed": shares @ self.scored.amounts[rows],
                "psi": self._psi(rows),
                **part.measures().iloc[1:],
            }
        return pd.DataFrame.from_dict(table, orient="index").rename_axis(self.by.name)


def validate(model: Model, labelled: Labelled) -> Validation:
    rows = replace(labelled.rows, units=labelled.units)
    said, task = labelled.prediction(model), task_of(model)
    values, root, notes = said.values(), model.tree.value[:1], list(rows.notes)
    fixed, everyone = task.answers.best(root), np.zeros_like(said.leaves)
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
    trivial = Predictions(scored.rows, root[everyone], fixed[everyone])
    if task.costs is not None or model.options.class_weight is not None:
        trivial = trivial.best_for_all()
    history = labelled.overlap, labelled.n_choices, as_read, labelled.matrix
    return Validation(model, scored, trivial, said.leaves, labelled.by, notes, *history)

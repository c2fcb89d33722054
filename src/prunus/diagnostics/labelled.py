"""Other rows with their true outcomes, on which any size of a tree can be tried."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from prunus.common.arrays import Array
from prunus.common.messages import InputError
from prunus.data.dataset import Dataset
from prunus.data.digest import PROOF, UNKNOWN, Overlap, copies_among, overlaps_with
from prunus.data.features import encode_features
from prunus.data.frames import Frame, as_frame
from prunus.data.new_rows import features_of, with_forgotten_levels
from prunus.data.roles import Roles
from prunus.data.rows import read_rows
from prunus.data.text.reader import TextReader
from prunus.diagnostics.follow_up import FollowUp
from prunus.diagnostics.population import Population
from prunus.model.fitted import Model, RowDigest
from prunus.predicting.predict import Prediction, predict
from prunus.predicting.tables import route
from prunus.tasks.losses import node_totals
from prunus.tasks.truth import EVENTS

_EXTREME = 1e30
_FEW_LEAVES = 2  # whose counts other rows could repeat by chance


@dataclass(eq=False)
class Labelled:
    model: Model  # the size that they were read for
    rows: Dataset  # those with an outcome and some weight, without their features
    everyone: Population  # with an outcome or without
    features: Frame  # of the whole table
    matrix: Array  # in which only the `encoded` columns are filled in
    encoded: set[int]
    n_choices: int = 0  # that an analyst made with these rows' score in sight

    @classmethod
    def of(
        cls, model: Model, table: Any, roles: Roles, by: Any = None, favourable: bool = False
    ) -> Self:
        """Read a table as the model's training rows were. `by` is a column's name, or values."""
        frame = as_frame(table)
        rows = read_rows(frame, roles, model, to_score=True)
        reader = TextReader(model.schema.columns, notes=list(rows.notes))
        rows = rows.take(np.flatnonzero(rows.weight))
        if not 1 / _EXTREME < (heaviest := rows.weight.max()) < _EXTREME:  # squares would overflow
            rows = replace(rows, weight=rows.weight / heaviest)
        everyone = Population.of(model, frame, roles, by, favourable, reader.notes)
        routed = route(model, features := features_of(frame, roles, model), reader=reader)
        rows = replace(rows, notes=tuple(dict.fromkeys(routed.notices)))
        return cls(model, rows, everyone, features, routed.matrix, set(model.needed_columns))

    @property
    def notes(self) -> list[str]:
        return list(self.rows.notes)

    @cached_property
    def has_outcome(self) -> Array:
        """A mask of the rows of `everyone` that are scored."""
        return np.isin(self.everyone.sources, self.rows.sources_of(slice(None)), kind="table")

    @cached_property
    def follow_up(self) -> FollowUp:
        """The follow-up by the answers of the size that was in use, which holds for every size."""
        answers = np.zeros(len(self.everyone), np.int8)
        if self.model.target.classes and not self.has_outcome.all():
            answers = self.of_table(self.model).take(self.everyone.sources).decisions()
        return FollowUp.of(answers, self.has_outcome)

    def _for_digest(self, digest: RowDigest) -> Dataset | None:
        """Return the rows with a digest's columns encoded; None if the table lacks any."""
        sources, columns = self.rows.sources_of(slice(None)), sorted(digest.columns)
        try:
            schema = with_forgotten_levels(self.model, self.features, sources, columns)
            matrix = encode_features(schema, self.features, columns)[sources]
        except InputError:  # the table needs only the columns that the tree asks about
            return None
        is_emptied = np.isnan(matrix[:, columns]).all(axis=0).any()
        return None if is_emptied else replace(self.rows, schema=schema, matrix=matrix)

    @cached_property
    def _by_digest(self) -> list[tuple[RowDigest, Dataset]]:
        each = ((digest, self._for_digest(digest)) for digest in self.model.digests)
        return [(digest, rows) for digest, rows in each if rows is not None]

    @cached_property
    def units(self) -> Array | None:
        """A code for each row's group or entity, as training had them, or else for its copies."""
        if self.everyone.units is not None:
            return self.everyone.units[self.has_outcome]
        return copies_among(*self._by_digest[0]) if self._by_digest else None

    def _meets_adjustments_as_training_did(self) -> bool:
        """Say whether each adjustment changes the share of these rows that it did in training."""
        model, sources = self.model, self.rows.sources_of(slice(None))
        before = np.array([x.share for x in model.adjustments])
        now = [
            np.mean(x.term.values(self.matrix[sources, x.term.column]) != 0)
            for x in model.adjustments
        ]
        # In one group, any table of as many rows and events would match, unless a share tells.
        is_count = model.target.classes or model.tree.events is not None
        is_telling = model.n_leaves > 1 or not is_count or (before < 1).any()
        return bool(is_telling and np.allclose(now, before, rtol=1e-3, atol=0))

    def _fills_leaves_as_training_did(self) -> bool:
        """Say whether each leaf has exactly its count of training rows, and their outcomes."""
        tree, rows, leaves = self.model.tree, self.rows, self.prediction(self.model).leaves
        if not np.array_equal(node_totals(tree, leaves), tree.n_rows):
            return False
        if not self._meets_adjustments_as_training_did():
            return False
        if self.model.provenance.weighted or self.model.options.class_weight is not None:
            return len(tree.leaves) > _FEW_LEAVES  # the weights may not have been given again
        if tree.events is not None:
            return bool(
                np.allclose(node_totals(tree, leaves, rows.truth.column(EVENTS)), tree.events)
            )
        by_leaf = pd.RangeIndex(len(leaves)).groupby(leaves)
        means = [rows.task.loss.mean_values(rows.y[x], rows.weight[x]) for x in by_leaf.values()]
        own = tree.observed[list(by_leaf)]
        return bool(np.allclose(np.array(means)[:, : own.shape[1]], own, 1e-6, 1e-12))

    @cached_property
    def overlap(self) -> Overlap:
        """How many of these rows the model learned from, as far as it can tell."""
        each = (overlap for pair in self._by_digest for overlap in overlaps_with(*pair))
        found = max(each, key=lambda x: x.share - 3 * x.error, default=UNKNOWN)
        is_ruled_out = found.share + PROOF * found.error < 1
        if not is_ruled_out and self.model.n_parts and self._fills_leaves_as_training_did():
            return Overlap(1.0, 0.0)
        return found

    def prediction(self, model: Model) -> Prediction:
        """Return what some size of the tree says of the rows with an outcome."""
        return self.of_table(model).take(self.rows.sources_of(slice(None)))

    def of_table(self, model: Model) -> Prediction:
        """Return what some size says of the whole table. A larger one may need more columns."""
        if more := sorted(set(model.needed_columns) - self.encoded):
            added = encode_features(model.schema, self.features, more)
            self.matrix = np.where(np.isin(np.arange(added.shape[1]), more), added, self.matrix)
            self.encoded |= set(more)
        return predict(model, self.matrix)

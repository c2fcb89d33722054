"""Refitting a tree together with the steps of a Pipeline that come before it."""

import contextlib
from dataclasses import dataclass, field, replace
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from msgspec.structs import replace as amend
from sklearn.base import clone
from sklearn.utils import _safe_indexing

from prunus.common.arrays import Array
from prunus.common.messages import InputError
from prunus.common.workers import Workers
from prunus.data.frames import as_frame
from prunus.data.role_names import left_aside
from prunus.data.roles import Roles
from prunus.data.rows import read_rows
from prunus.diagnostics.refitting import Refitter
from prunus.model.fitted import Model
from prunus.model.schema import Schema
from prunus.model.tree import Tree
from prunus.predicting.predict import Prediction
from prunus.predicting.tables import route
from prunus.tasks.base import REGRESSION


def _with_names_from(steps: Any, schema: Schema) -> Schema:
    """Name the columns of an array, since one position may hold another column in each refit."""
    with contextlib.suppress(AttributeError):  # not every step can name its columns
        pairs = zip(schema.columns, steps.get_feature_names_out(), strict=True)
        if not schema.named:
            return amend(schema, columns=tuple(amend(x, name=name) for x, name in pairs))
    return schema


@dataclass(frozen=True, eq=False)
class PipelineRefitter(Refitter):
    """Refits the steps with the tree, on the same rows. `data` is the table before the steps."""

    steps: Any = None
    X: Any = None
    y: Any = None
    fitted_on: Schema | None = None  # what the steps gave the tree, if it is fitted
    fitted_steps: WeakKeyDictionary[Tree, Any] = field(default_factory=WeakKeyDictionary)

    def with_steps(self, steps: Any, X: Any, y: Any) -> Self:
        if self.model and self.model.steering:
            raise InputError("Edits cannot be repeated behind a Pipeline. Give the tree itself.")
        if self.model:
            self.fitted_steps[self.model.grown] = steps
        return replace(
            self, steps=steps, X=X, y=y, fitted_on=self.model.schema if self.model else None
        )

    def fit_afresh(self, rows: Array, workers: Workers) -> Model:
        sources, places = np.unique(self.data.sources_of(rows), return_inverse=True)
        steps = clone(self.steps)
        table = steps.fit_transform(*(_safe_indexing(x, sources) for x in (self.X, self.y)))
        roles = Roles({"target": 0.0}, REGRESSION)
        if self.fitted_on:
            roles = replace(roles, ignore=left_aside(self.fitted_on, as_frame(table).names, roles))
        features = read_rows(table, roles, self.options)
        schema = _with_names_from(steps, features.schema)
        part = replace(self.part(rows), schema=schema, matrix=features.matrix[places])
        refit = self.fit_on(replace(part, column_order=None), workers)
        self.fitted_steps[refit.grown] = steps
        return refit

    def prediction(self, model: Model, rows: Array | slice = slice(None)) -> Prediction:
        table = _safe_indexing(self.X, self.data.sources_of(rows))
        return route(model, self.fitted_steps[model.grown].transform(table)).prediction

    def importances(self, refit: Model) -> Array:
        # A ColumnTransformer puts its step's name before a column's own.
        names = (name.rpartition("__")[2] for name in refit.schema.names)
        shares = dict(zip(names, refit.importances(), strict=True))
        return np.array([shares.get(name, 0.0) for name in self.data.schema.names])

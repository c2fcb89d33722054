"""All the rows of another table, whether or not their outcomes are known."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from prunus.common.arrays import Array
from prunus.common.messages import InputError
from prunus.data.frames import Frame, as_frame, factorize, refuse_misaligned
from prunus.data.identifiers import ENTITY_NAME, entity_codes
from prunus.data.new_rows import features_of, free_values, weights_like
from prunus.data.roles import Roles
from prunus.data.text.reader import TextReader
from prunus.data.text.spellings import find_names
from prunus.diagnostics.segments import Segments
from prunus.model.fitted import Model
from prunus.model.schema import RoleColumn, Schema
from prunus.predicting.tables import route


def _with_blanks_apart(codes: Array) -> Array:
    """Give each blank a code of its own."""
    return np.where(codes < 0, len(codes) + np.arange(len(codes)), codes)


def entity_units(schema: Schema, frame: Frame) -> Array | None:
    """Return a code for each row's group or entity, if the table has one that recurs."""
    groups = schema.roles.get("groups", RoleColumn()).name
    for name in (groups, *(column.name for column in schema.columns if column.left_out)):
        is_unit = name and (name == groups or ENTITY_NAME.search(name))
        for position in find_names(name, frame.names)[:1] if is_unit else ():
            codes = _with_blanks_apart(factorize(name, frame.column(position))[0])
            if len(np.unique(codes)) < len(codes):
                return codes
    # Customers can come back here, though training had no such column.
    for position, name in enumerate(frame.names):
        is_new = name not in schema.names and ENTITY_NAME.search(name)
        if is_new and (found := entity_codes(name, frame.column(position))) is not None:
            return _with_blanks_apart(found)
    return None


@dataclass(frozen=True, eq=False)
class Population:
    """The rows that have some weight, each as often as its frequency says."""

    sources: Array  # their positions in the table
    weight: Array  # at most 1
    has_weights: bool
    units: Array | None  # related rows share a code
    segments: Segments | None
    favourable: bool = False  # to be picked is good for a row

    @classmethod
    def of(
        cls,
        model: Model,
        frame: Frame,
        roles: Roles,
        by: Any,
        favourable: bool,
        notes: list[str],
    ) -> Self:
        """Read a table's weights, and its segments by a column's name or by values."""
        refuse_misaligned(frame.cells, by=by)
        if not len(frame):
            raise InputError("The table has no rows.")
        sources, weight, has_weights = weights_like(roles, model, frame, notes)
        units, segments = entity_units(model.schema, frame), None
        if by is not None:
            reader = TextReader(model.schema.columns, notes=notes)
            segments = Segments.of(free_values(model.schema, frame, by, "by", reader).iloc[sources])
        units = None if units is None else units[sources]
        return cls(sources, weight / weight.max(), has_weights, units, segments, favourable)

    def __len__(self) -> int:
        return len(self.sources)

    def take(self, rows: Array) -> Self:
        units = None if self.units is None else self.units[rows]
        sources, weight = self.sources[rows], self.weight[rows]
        return replace(self, sources=sources, weight=weight, units=units, segments=None)

    def worth(self, parts: Array, n_parts: int, counts: Array | float = 1.0) -> Array:
        """Return how many separate rows of equal weight each part of the rows is worth."""
        weight = self.weight * counts
        if self.units is not None:
            by_unit = pd.Series(weight).groupby([parts, self.units]).sum()
            parts, weight = by_unit.index.get_level_values(0).to_numpy(), by_unit.to_numpy()
        totals, squares = (np.bincount(parts, x, n_parts) for x in (weight, weight**2))
        return np.asarray(totals**2 / np.maximum(squares, 1e-300))

    @cached_property
    def n_independent(self) -> float:
        return float(self.worth(np.zeros(len(self), np.int64), 1)[0])


@dataclass(frozen=True, eq=False)
class Unlabelled:
    """Other rows without outcomes, encoded for one size of a tree."""

    population: Population
    matrix: Array
    notes: list[str]

    @classmethod
    def of(
        cls, model: Model, table: Any, roles: Roles, by: Any = None, favourable: bool = False
    ) -> Self:
        frame, notes = as_frame(table), list[str]()
        population = Population.of(model, frame, roles, by, favourable, notes)
        reader = TextReader(model.schema.columns, notes=notes)
        routed = route(model, features_of(frame, roles, model), reader=reader)
        return cls(population, routed.matrix, routed.notices)

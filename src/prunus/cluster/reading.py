"""From a Dask frame to its partitions, their survey and one schema."""

from collections.abc import Collection
from typing import Any

import numpy as np

from prunus.cluster.connection import dask, reduce_in_order, wait_visibly
from prunus.cluster.survey import MAX_LEVELS, Survey, merge_surveys, survey_partition
from prunus.cluster.text import Retyping
from prunus.common import bounds
from prunus.common.formats import label_text
from prunus.common.messages import InputError
from prunus.data.columns import with_century
from prunus.data.frames import is_dask, require_dask_frame
from prunus.data.rare_levels import without_rare_levels
from prunus.data.settled import Settled
from prunus.model.schema import Column, Schema
from prunus.tasks.base import Task


def partitions_of(X: Any, **others: Any) -> list[tuple[Any, ...]]:
    """Each partition of X, with those of the other columns."""
    require_dask_frame(X)
    for name, other in others.items():
        aligned = is_dask(other) and other.ndim == 1 and other.npartitions == X.npartitions
        if not aligned and (other is not None or name == "y"):
            raise InputError(f"{name} must be a Dask Series with the partitions of X.")
    # Optimising each on its own would merge their partitions differently.
    lazy = [
        [None] * X.npartitions if part is None else part.to_delayed(optimize_graph=False)
        for part in (X, *others.values())
    ]
    return list(zip(*lazy, strict=True))


def read_survey(
    client: Any,
    partitions: list[Any],
    names: list[str],
    categorical: Collection[str],
    kind: type[Task],
) -> Survey:
    surveys = [
        dask.delayed(survey_partition)(X, y, weight, frequency, names, categorical, kind)
        for X, y, weight, _, frequency in partitions
    ]
    surveys = reduce_in_order(dask.delayed(merge_surveys), surveys, most=16)
    survey = merge_surveys(*client.gather(wait_visibly(client.compute(surveys), "Reading")))
    if not survey.totals:
        raise InputError("The Dask frame has no rows with any weight.")
    bounds.refuse_above(bounds.MAX_CLUSTER_ROWS, survey.n_rows, "Rows", "Take a sample.")
    if len({isinstance(label, str) for label in survey.totals}) > 1:
        raise InputError(
            "The partitions disagree about the target: text in one, numbers in another."
        )
    return survey


def retyped(partitions: list[Any], retyping: Retyping) -> list[Any]:
    shared = dask.delayed(retyping, traverse=False)
    return [(shared.features(X), shared.target(y), *rest) for X, y, *rest in partitions]


def entities_of(survey: Survey, suspects: Collection[str]) -> list[str]:
    """The columns like `customer_id`, those with the most values first."""
    found = [x for x in survey.columns if x.column.name in suspects and x.names_entities()]
    return [
        x.column.name for x in sorted(found, key=lambda x: (-x.distinct.count(), x.column.name))
    ]


def schema_of(
    survey: Survey, settled: Settled, suspects: Collection[str], named: bool, pooled: bool
) -> Schema:
    columns = []
    for found in survey.columns:
        column = settled.applied_to(with_century(found.column, found.sketch.values))
        name = column.name
        if name in suspects and found.is_identifier():
            columns.append(Column(name, found.column.kind, left_out=True))
        elif found.overflowed:
            raise InputError(
                f"Column {name!r} has more than {MAX_LEVELS:,} categories, the limit on a cluster. "
                "Group the rare ones, or leave the column out."
            )
        elif pooled and found.column.unordered:
            counts = np.array([found.level_rows[label_text(x)] for x in found.column.levels])
            columns.append(without_rare_levels(column, counts, survey.n_rows))
        else:
            columns.append(column)
    return Schema(tuple(columns), named)

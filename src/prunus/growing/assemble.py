"""From the kernel's records to a Tree."""

import numpy as np

from prunus.common.arrays import Array
from prunus.growing.engine import Nodes
from prunus.growing.thresholds import midpoints, readable_thresholds
from prunus.kernels.tree.sweeps import link_children
from prunus.model.schema import Schema
from prunus.model.tree import Shape
from prunus.tasks.plan import Plan


def link(column: Array) -> Array:
    right = np.empty_like(column)
    link_children(column, np.empty_like(column), right)
    return right


def shape_from(
    nodes: Nodes | Array,
    levels: Array,
    schema: Schema,
    low: Array,
    high: Array,
    plan: Plan,
    readable: bool,
) -> Shape:
    """Return the shape of the kernel's nodes. `low` and `high` flank each split's threshold."""
    column = nodes["column"].astype(np.int64)
    splits = np.flatnonzero(column >= 0)
    threshold = np.zeros(len(column))
    threshold[splits] = (
        readable_thresholds(
            schema, column[splits], low, high, plan.options.procedure.shortens_thresholds
        )
        if readable
        else midpoints(low, high)
    )
    counts, others_left = nodes["n_levels"].astype(np.int64), nodes["others_left"].copy()

    # Ordered categories were split as numbers; in the tree they are sets like any other.
    ordered = schema.traits(column, lambda x: x.ordered)
    if ordered.any():
        lists = np.split(levels, np.cumsum(counts)[:-1])
        for node in np.flatnonzero(ordered):
            codes = np.arange(len(schema.columns[column[node]].levels))
            lists[node] = codes[(codes <= threshold[node]) != others_left[node]]
            counts[node] = len(lists[node])
        levels = np.concatenate(lists)
    threshold[schema.traits(column, lambda x: x.kind == "category") > 0] = np.nan
    return Shape(
        column=column,
        right=link(column),
        depth=nodes["depth"].astype(np.int64),
        threshold=threshold,
        blank_left=nodes["blank_left"].copy(),
        others_left=others_left,
        level_starts=np.concatenate([[0], np.cumsum(counts)]),
        levels=levels,
    )


def shrinkage_weights(nodes: Nodes | Array, right: Array, plan: Plan) -> Array:
    """Return, by split, the share of the difference between its sides that new rows should show.

    The rest is the selection bias of a split on many levels.
    """
    weights, risk = np.ones(len(right)), nodes["risk"]
    if plan.many_levels.any() and plan.criterion != "absolute_error":
        splits = np.flatnonzero((right >= 0) & plan.many_levels[nodes["column"]])
        seen = risk[splits] - risk[splits + 1] - risk[right[splits]]
        expected = np.maximum(nodes["gain"][splits], 0)
        biased = expected < seen * (1 - 1e-9)
        # A gain goes by the square of that difference.
        weights[splits[biased]] = np.sqrt(expected[biased] / seen[biased])
    return weights


def flanks(nodes: Nodes, matrix: Array) -> tuple[Array, Array]:
    """Return the values on either side of each split; the high is NaN if only blanks go right."""
    splits = np.flatnonzero(nodes["column"] >= 0)
    column, high_row = nodes["column"][splits], nodes["high_row"][splits]
    high = np.where(high_row >= 0, matrix[high_row, column], np.nan)
    return matrix[nodes["low_row"][splits], column], high


def too_fine(shape: Shape, high: Array) -> Array:
    """Mark the splits whose `high` flank would go left, were it rounded to float32."""
    marked, splits = np.zeros(len(shape), bool), shape.is_split
    with np.errstate(over="ignore"):
        marked[splits] = high.astype(np.float32) <= shape.threshold[splits].astype(np.float32)
    return marked


def leaves_in_order(nodes: Nodes) -> Array:
    """Return the leaf of each row, in the order that growing left the rows."""
    n_rows = (nodes["end"] - nodes["start"]) * (nodes["column"] < 0)
    return np.repeat(np.arange(len(n_rows)), n_rows)

"""A model's limits, as they apply at one node."""

from dataclasses import replace
from typing import Any

import numpy as np

from prunus.common.arrays import Array
from prunus.common.messages import InputError, counted
from prunus.model.fitted import Model
from prunus.model.options import Options
from prunus.steering.rows import Workbench
from prunus.tasks.plan import count_of


def options_at(bench: Workbench, rows: Array, depth: int) -> Options | None:
    """Return the options for a fit on one node's prepared rows; None if no split is allowed."""
    plan, options, weight = bench.plan, bench.plan.options, bench.data.weight
    share, n_rows = weight[rows].sum() / weight[bench.rows].sum(), len(bench.rows)
    limits: dict[str, Any] = {
        "max_depth": options.max_depth and options.max_depth - depth,
        "min_samples_leaf": count_of(plan.min_leaf, n_rows),
        "min_samples_split": max(count_of(options.min_samples_split, n_rows), 2),
        "min_weight_fraction_leaf": options.min_weight_fraction_leaf / share,
        "min_impurity_decrease": options.min_impurity_decrease / share,
        "ccp_alpha": options.ccp_alpha / share,
    }
    if (
        (options.max_depth and depth >= options.max_depth)
        or len(rows) < max(2 * limits["min_samples_leaf"], limits["min_samples_split"])
        or limits["min_weight_fraction_leaf"] > 0.5
        or not np.ptp(bench.data.y[rows])
    ):
        return None
    if options.cp:  # a share of the root's risk, which is larger than this node's
        by_error = plan.prune_on == "error" and bench.data.task.loss.link == "logit"
        criterion = "error" if by_error else plan.criterion
        limits["cp"] = options.cp * bench.risk(bench.rows, criterion) / bench.risk(rows, criterion)
    return replace(
        options,
        **limits,
        adjustments=0,
        class_weight=None,
        missing="learn",
        max_missing=Options.max_missing,
    )


def broken_limit(bench: Workbench, model: Model, node: int) -> str | None:
    """Describe the first limit that the tree breaks at or under a node, if it breaks any."""
    options, tree, below = bench.plan.options, model.tree, model.tree.subtree(node)
    least = count_of(bench.plan.min_leaf, tree.n_rows[0])
    to_split = count_of(options.min_samples_split, tree.n_rows[0])
    for index in range(below.start, below.stop):
        has = f"have {counted(tree.n_rows[index], 'row')}"
        number = model.node_numbers[index]
        name = f"Node {number}" if number in bench.model.node_numbers else "A new leaf"
        if tree.n_rows[index] < least:
            return f"{name} would {has}, and min_samples_leaf asks for {least:,}."
        if tree.is_split[index] and tree.n_rows[index] < to_split:
            return f"{name} would {has}, and min_samples_split asks for {to_split:,} to split it."
        if tree.share[index] < options.min_weight_fraction_leaf * (1 - 1e-12):
            return (
                f"{name} would have {tree.share[index]:.1%} of the weight, and "
                f"min_weight_fraction_leaf asks for {options.min_weight_fraction_leaf:.1%}."
            )
    if options.max_depth and tree.depth.max() > options.max_depth:
        return f"The tree would be deeper than max_depth={options.max_depth}."
    if options.max_leaf_nodes and model.n_leaves > options.max_leaf_nodes:
        return f"The tree would have more leaves than max_leaf_nodes={options.max_leaf_nodes}."
    return None


def refuse_wrong_direction(bench: Workbench, model: Model, node: int) -> None:
    """Refuse a question whose rows go against a monotone constraint.

    Estimates elsewhere in the tree are only held in order.
    """
    tree = model.tree
    step = tree.observed[tree.right[node], -1] - tree.observed[node + 1, -1]
    if step * bench.plan.directions[tree.column[node]] < 0:
        raise InputError(
            f"At that cut the rows move against monotonic_cst for "
            f"{model.schema.names[tree.column[node]]!r}. Try another, or leave the cut to prunus."
        )

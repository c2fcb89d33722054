"""Every figure of a node, for a fit and for an edit alike: from a shape and rows to a tree."""

from dataclasses import replace
from typing import Any

import numpy as np
from msgspec.structs import replace as amend

from prunus.common.arrays import Array
from prunus.data.dataset import Dataset
from prunus.growing import noise
from prunus.model.fitted import Model
from prunus.model.tree import Shape, Tree
from prunus.pruning.loads import with_outliers
from prunus.pruning.residuals import cut_worth_keeping, with_quantiles
from prunus.pruning.resize import sizes_of
from prunus.tasks.losses import Loss, node_totals
from prunus.tasks.plan import Plan


def statistics(shape: Shape, leaves: Array, y: Array, weight: Array, loss: Loss) -> dict[str, Any]:
    """Return the fields of a Tree that describe the rows in these leaves."""
    n_rows = node_totals(shape, leaves).astype(np.int64)
    return {"n_rows": n_rows} | loss.statistics(shape.right, leaves, y, weight)


def tree_of(
    shape: Shape, leaves: Array, y: Array, weight: Array, plan: Plan, **known: Array
) -> Tree:
    """Return the tree of a shape on some rows, with its values not yet shrunk.

    `known` has the splits' `trust`, and any `impurity` or `value` that growing has found already.
    """
    loss, means = plan.task.loss, None
    if "impurity" not in known:
        order = np.argsort(leaves, kind="stable")
        leaves, y, weight = leaves[order], y[order], weight[order]
        each = (loss.impurity(plan.criterion, y[a:b], weight[a:b]) for a, b in shape.spans(leaves))
        known["impurity"], means = map(np.array, zip(*each, strict=True))
    figures = statistics(shape, leaves, y, weight, loss)
    means = figures["observed"] if means is None else means
    figures["value"] = loss.plain_values(means, figures["weight"], plan.keeps_rparts_rates)
    return shape.with_figures(**figures | known)


def with_own_figures(
    model: Model, plan: Plan, data: Dataset, leaves: Array, rows: Array, optimism: float
) -> Model:
    """Return the model with its outliers counted, its evidence, and any ranges for rows.

    `leaves` says where each of the `rows` ends in the grown tree.
    """
    tree, cut, given = model.grown, model.cut, data.as_given
    y, weight = given.y[rows], given.weight[rows]
    if data.given_weight is not None:
        tree = with_outliers(tree, cut, statistics(tree, leaves, y, weight, data.task.loss), plan)
    tree = noise.with_evidence(tree, cut, given, leaves, rows)
    if optimism:
        kept = cut_worth_keeping(sizes_of(model), cut)
        tree = with_quantiles(tree, kept, leaves, y, weight, optimism)
    target = data.task.kept_target(tree, given.truth.take(rows))
    return replace(model, grown=tree, target=amend(target, event=model.target.event))

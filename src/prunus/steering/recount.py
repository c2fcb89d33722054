"""From a sketch and some rows to a model whose every figure is of those rows."""

from dataclasses import replace

import numpy as np
from msgspec.structs import replace as amend

from prunus.common.arrays import Array
from prunus.common.messages import InputError
from prunus.data.features import are_binary
from prunus.growing.figures import tree_of, with_own_figures
from prunus.growing.sketch import NEW, Node, shape_of
from prunus.kernels.tree.losses import LOSS
from prunus.model.fitted import Model, Steering
from prunus.model.sizes import Sizes
from prunus.model.tree import Shape, Tree
from prunus.predicting.routing import descend
from prunus.pruning.shrinkage import balanced, monotone
from prunus.pruning.trials import loss_sums
from prunus.pruning.weakest_link import node_risks, weakest_links
from prunus.steering import adjusting
from prunus.steering.rows import Workbench
from prunus.tasks.losses import node_totals
from prunus.tasks.truth import ScoredRows

USUAL_SHRINKAGE = 12.0  # the middle one of a fit's, for a tree whose own was towards a teacher


def _refuse_empty(shape: Shape, leaves: Array, nodes: list[Node]) -> None:
    for node in np.flatnonzero(node_totals(shape, leaves) == 0)[:1]:
        number, above = nodes[node].number, nodes[shape.parent[node]].number
        raise InputError(
            f"That leaves node {number} without rows. Prune its question first, with nodes={above}."
        )


def _values(bench: Workbench, tree: Tree, nodes: list[Node]) -> Array:
    """Return the estimates of an edited tree.

    A node with the rows that it had keeps its estimates. Another's are shrunk towards its parent's.
    """
    made, values = bench.model.provenance, tree.value.copy()
    strength = made.shrinkage if made.search in ("greedy", "fair") else USUAL_SHRINKAGE
    weights = tree.trust if any(bench.plan.shrinkages) else 1
    damping = weights / (1 + strength / bench.data.task.loss.evidence(tree))
    figures = np.column_stack([tree.n_rows, tree.observed])
    unknown = np.full(figures.shape[1], np.nan)
    former = [unknown if node.figures is None else node.figures for node in nodes]
    # Estimates that carry a share of some outliers cannot be mixed with those that do not yet.
    has_outliers = made.outliers or bench.prepared.restraint is not None
    is_close = np.isclose(former, figures, 1e-12, 1e-12) & (not has_outliers)
    for index, node in enumerate(nodes):
        if is_close[index].all():
            values[index] = node.value
        elif index:
            parent = tree.parent[index]
            values[index] += (1 - damping[parent]) * (values[parent] - values[index])
    return values


def recount(bench: Workbench, nodes: list[Node], steering: Steering) -> Model:
    """Return a model of these nodes, with every figure counted on the workbench's rows.

    Scores and larger sizes belonged to the tree before, so they go.
    """
    model, data, rows, shape = bench.model, bench.data, bench.rows, shape_of(nodes)
    plan, everyones = bench.plan, descend(shape, data.matrix, bench.workers)
    leaves = everyones[rows]
    _refuse_empty(shape, leaves, nodes)
    weights = np.array([node.question.trust if node.question else 1.0 for node in nodes])
    tree = tree_of(shape, leaves, data.y[rows], data.weight[rows], plan, trust=weights)
    if model.adjusted:
        tree, size = adjusting.with_averages(bench, tree, leaves)
    elif not plan.options.procedure.balances_totals:
        tree = replace(tree, value=monotone(tree, _values(bench, tree, nodes), plan))
    else:  # from the root down, so that branches whose rows are the same stay as they were
        tree = replace(tree, value=_values(bench, tree, nodes))
        tree = balanced(tree, np.zeros(len(tree), bool), plan)
    scored = ScoredRows(leaves, data.y[rows], data.weight[rows], data.weight[rows] ** 2)

    numbers = np.array([node.number for node in nodes])
    first = max(steering.n_numbers, int(model.node_numbers.max()) + 1)
    n_new = int((numbers == NEW).sum())
    numbers[numbers == NEW] = first + np.arange(n_new)
    by_hand = tree.is_split & np.isin(numbers, steering.by_hand)
    risk = node_risks(tree, data.task, model.provenance.prune_on, plan.criterion)
    collapse, penalty = weakest_links(tree, risk, tree.with_ancestors(np.flatnonzero(by_hand)))
    loss = loss_sums(tree, plan, tree.value, scored)[:, LOSS] / tree.weight[0]
    source = model.provenance.source if len(bench.counted_rows) == model.tree.n_rows[0] else ""
    has_blanks = np.atleast_1d(np.isnan(data.matrix)[rows].any(axis=0)).tolist()
    columns = (
        amend(
            column,
            has_blanks=column.has_blanks or has_blanks[place],
            binary=column.binary and are_binary(data.matrix[rows, place]),
        )
        for place, column in enumerate(data.schema.columns)
    )
    edited = replace(
        model,
        schema=amend(data.schema, columns=tuple(columns)),
        provenance=amend(
            model.provenance,
            validation="",
            limits=None,
            weighted=bench.prepared.is_weighted,
            outliers=bench.prepared.restraint is not None,
            source=data.source or source,
        ),
        grown=tree,
        cut=tree.is_split,
        numbers=numbers,
        sizes=Sizes(collapse, risk, np.maximum(loss, 0), penalty),
        held_out=None,
        estimate=None,
        size_estimates={},
        curves=(),
        steering=amend(steering, by_hand=tuple(numbers[by_hand].tolist()), n_numbers=first + n_new),
    )
    # An edit holds no rows out, so the fit's optimism stands in.
    rows, optimism = bench.counted_rows, model.provenance.optimism
    if not model.adjusted:
        return with_own_figures(edited, plan, data, everyones[rows], rows, optimism)
    edited = with_own_figures(edited, plan, data, everyones[rows], rows, 0.0)
    return adjusting.settled(bench, edited, size)

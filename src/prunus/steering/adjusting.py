"""Edits of a tree with adjustments. Its terms stay, and every amount is fitted again."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np
from msgspec.structs import replace as amend

from prunus.common.arrays import Array
from prunus.common.messages import counted, listed
from prunus.common.workers import single_threaded_blas
from prunus.fit.adjusting import MOST_PARTS, part_price
from prunus.growing.adjusted.parts import (
    Inputs,
    Part,
    Path,
    Size,
    paths_of,
    questions_of,
    shape_with,
)
from prunus.growing.adjusted.regression import regression_on
from prunus.growing.adjusted.settling import Settler, node_means, with_means
from prunus.growing.adjusted.starting import Searches, sample_of
from prunus.growing.sketch import NEW, Node, Question, shape_of
from prunus.model.adjustments import Adjustment, Slope, Term
from prunus.model.fitted import Model
from prunus.model.tree import Tree
from prunus.steering.rows import Workbench
from prunus.tasks.scales import PERCENT, SCALES, UNITS, Scale


def _scale(bench: Workbench) -> Scale:
    """Return the model's scale, unless these rows have numbers that no percent can give."""
    assert bench.model.adjusted
    scale, y = SCALES[bench.model.adjusted.scale], bench.data.y[bench.counted_rows]
    return UNITS if scale is PERCENT and (y.min() < 0 or not y.any()) else scale


def _as_searched(term: Term) -> Term:
    """Return a term in the units that the ridge penalty is meant for."""
    return amend(term, per=(term.high - term.low) / 2) if isinstance(term, Slope) else term


def _parts(tree: Tree, model: Model) -> list[Part]:
    return [*questions_of(tree), *(Part(_as_searched(x.term)) for x in model.adjustments)]


def with_averages(bench: Workbench, tree: Tree, leaves: Array) -> tuple[Tree, Size]:
    """Fit the amounts for a tree, and return it with its mean predictions as its estimates."""
    data, scale, rows = bench.data, _scale(bench), bench.rows
    parts = _parts(tree, bench.model)
    sample, weight = sample_of(rows, data.weight, data.task.strata.of(data.y), bench.plan.seed)
    with single_threaded_blas():
        inputs = Inputs(data.matrix, sample)
        size = regression_on(
            parts, inputs, data.y[sample], weight, scale, bench.plan.directions
        ).size()
        means = scale.means(Inputs(data.matrix, rows).scores([size])[0])
    means = np.clip(means, data.y[rows].min(), data.y[rows].max())
    averages = node_means(tree, leaves, means, data.weight[rows])
    return with_means(tree, tree.is_split, averages, bench.plan), size


def lost_notes(before: Model, after: Model) -> list[str]:
    """Name the columns that an edit has left with fewer adjustments than they had."""
    had, has = (Counter(x.term.column for x in model.adjustments) for model in (before, after))
    lost = had - has
    note = (
        f"That left out {counted(lost.total(), 'adjustment')} for "
        f"{listed([before.schema.names[x] for x in lost])}, which would be the same for all these "
        "rows, or repeat other parts."
    )
    return [note] if lost else []


def settled(bench: Workbench, edited: Model, size: Size) -> Model:
    """Return an edited model with its starts and amounts. It has no other sizes."""
    settler = Settler(edited, bench.plan, bench.data, bench.counted_rows, _scale(bench))
    with single_threaded_blas():
        adjusted = settler.settled(size, edited.provenance.optimism)
    return replace(edited, adjusted=adjusted, adjusted_sizes=(adjusted,))


def searched_again(bench: Workbench, fixed: list[Node]) -> tuple[Workbench, list[Node]]:
    """Keep some questions, and find as many other parts as the model has, on the bench's rows.

    Return a bench whose model has the new terms, and the nodes of the new tree.
    """
    model = bench.model
    assert model.adjusted
    counts = {"questions": model.n_leaves - 1, "adjustments": len(model.adjustments)}
    with single_threaded_blas():
        searches = Searches(bench.data, bench.plan, bench.rows, bench.columns)
        search = searches.start(bench.rows, _scale(bench), model.n_parts, True, **counts)
        search.take(questions_of(shape_of(fixed)))
        size = search.sizes(model.n_parts, part_price(bench.plan, 1, 0.0), bench.workers)[-1]
    return _with_parts(bench, size)


def grown_on(bench: Workbench, node: int, most_leaves: int | None) -> tuple[Workbench, list[Node]]:
    """Add the questions under a node that pay beside the adjustments, or up to some leaves."""
    model, tree, plan = bench.model, bench.model.tree, bench.plan
    nodes = {path: index for index, path in paths_of(tree).items()}
    below = tree.subtree(node)

    def barred(path: Path) -> Collection[int]:
        while path not in nodes:
            path = path[:-1]
        return (
            bench.barred_at(nodes[path])
            if below.start <= nodes[path] < below.stop
            else bench.columns
        )

    room = min(
        most_leaves - int((~tree.is_split[below]).sum()) if most_leaves else MOST_PARTS,
        (plan.options.max_leaf_nodes or len(bench.rows)) - model.n_leaves,
    )
    # With room for one question only, the search must not wait for a pair of them.
    limits = {
        "questions": model.n_leaves - 1 + room,
        "adjustments": len(model.adjustments) + (room > 1),
    }
    most, price = (
        model.n_parts + room,
        part_price(plan, len(bench.rows), 0.0 if most_leaves else 1.0),
    )
    with single_threaded_blas():
        searches = Searches(bench.data, plan, bench.rows, bench.columns)
        search = searches.start(
            bench.rows, _scale(bench), most, True, barred=barred, only_asks=True, **limits
        )
        search.take(_parts(tree, model))
        return _with_parts(bench, search.sizes(most, price, bench.workers)[-1])


def _with_parts(bench: Workbench, size: Size) -> tuple[Workbench, list[Node]]:
    """Return a bench with a size's terms, and its nodes. Old nodes keep their numbers."""
    model, shape = bench.model, shape_with(size.parts)
    assert model.adjusted
    numbers = {path: int(model.node_numbers[x]) for x, path in paths_of(model.tree).items()}
    nodes = [
        Node(Question.at(shape, x) if shape.is_split[x] else None, numbers.get(path, NEW))
        for x, path in sorted(paths_of(shape).items())
    ]
    terms = tuple(Adjustment(term, 1.0, 0.0, ()) for term, _ in size.adjustments)
    adjusted = amend(model.adjusted, adjustments=terms)
    return replace(bench, model=replace(model, adjusted=adjusted)), nodes

"""Edits of a tree with adjustments. Its terms stay, and every amount is fitted again."""

from dataclasses import replace

import numpy as np
from msgspec.structs import replace as amend

from prunus.common.arrays import Array
from prunus.common.workers import single_threaded_blas
from prunus.fit.adjusting import Searches
from prunus.growing.adjusted.parts import Inputs, Part, Size, questions_of, shape_with
from prunus.growing.adjusted.settling import Settler, fitted, node_means, sample_of, with_means
from prunus.growing.sketch import Node, Question, shape_of
from prunus.model.adjustments import Adjustment, Slope, Term
from prunus.model.fitted import Model
from prunus.model.tree import Tree
from prunus.steering.rows import Workbench
from prunus.tasks.scales import ODDS, PERCENT, SCALES, UNITS, Scale


def _scale(bench: Workbench) -> Scale:
    """Return the model's scale, unless these rows have numbers that no percent can give."""
    assert bench.model.adjusted
    scale, y = SCALES[bench.model.adjusted.scale], bench.data.y[bench.counted_rows]
    return UNITS if scale is PERCENT and (y.min() < 0 or not y.any()) else scale


def _as_searched(term: Term) -> Term:
    """Return a term in the units that the ridge penalty is meant for."""
    return amend(term, per=(term.high - term.low) / 2) if isinstance(term, Slope) else term


def with_averages(bench: Workbench, tree: Tree, leaves: Array) -> tuple[Tree, Size]:
    """Fit the amounts for a tree, and return it with its mean predictions as its estimates."""
    data, scale, rows = bench.data, _scale(bench), bench.rows
    parts = [*questions_of(tree), *(Part(_as_searched(x.term)) for x in bench.model.adjustments)]
    sample = sample_of(rows, bench.plan.seed)
    with single_threaded_blas():
        inputs = Inputs(data.matrix, sample)
        size = fitted(parts, inputs, data.y[sample], data.weight[sample], scale, bench.plan)
        means = scale.means(Inputs(data.matrix, rows).scores([size])[0])
    if scale is not ODDS:
        means = np.clip(means, data.y[rows].min(), data.y[rows].max())
    averages = node_means(tree, leaves, means, data.weight[rows])
    return with_means(tree, tree.is_split, averages, bench.plan), size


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
        search = searches.start(bench.rows, _scale(bench), True, **counts)
        search.ask(questions_of(shape_of(fixed)))
        size = search.sizes(model.n_parts, 0.0, bench.workers)[-1]
    terms = tuple(Adjustment(term, 1.0, 0.0, 0.0) for term, _ in size.adjustments)
    shape = shape_with(size.parts)
    nodes = [Node(Question.at(shape, x) if shape.is_split[x] else None) for x in range(len(shape))]
    adjusted = amend(model.adjusted, adjustments=terms)
    return replace(bench, model=replace(model, adjusted=adjusted)), nodes

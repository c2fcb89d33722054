"""The edits. Each takes a workbench, and gives a new model."""

import math
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from msgspec.structs import replace as amend

from prunus.common import formats
from prunus.common.messages import InputError, counted
from prunus.data.digest import digests_of
from prunus.data.roles import exact_names
from prunus.fit.column_bins import bins_of
from prunus.growing.sketch import Node, Question, nodes_of
from prunus.model.fitted import Edit, Model, Steering
from prunus.model.schema import Schema
from prunus.steering.adjusting import lost_notes
from prunus.steering.growth import grown_under
from prunus.steering.limits import broken_limit, refuse_wrong_direction
from prunus.steering.questions import best_question, given_question, with_blanks_placed
from prunus.steering.recount import recount
from prunus.steering.rows import Workbench
from prunus.steering.suggestions import best_at

_LATER_DIGESTS = 3  # that are kept beside the fit's, however often a tree is refreshed


def _positions(schema: Schema, columns: Any) -> list[int]:
    given: list[Any] = [columns] if isinstance(columns, str | Integral) else list(columns)
    names = (exact_names(x, schema.names) if isinstance(x, str) else [x] for x in given)
    return [schema.position(name) for some in names for name in some]


def _steering(model: Model) -> Steering:
    """Return the model's steering, without the questions by hand that have been pruned since."""
    by_hand = tuple(model.node_numbers[model.is_by_hand].tolist())
    return amend(model.steering or Steering(), by_hand=by_hand)


def _recorded(bench: Workbench, model: Model, edit: Edit) -> Model:
    """Return the model with its edit, and with a digest of the rows if they are new to it."""
    assert model.steering
    before, digests = bench.model.tree, model.digests
    is_same = before.n_rows[0] == model.tree.n_rows[0]
    if not (
        digests and is_same and np.allclose(before.observed[0], model.tree.observed[0], 1e-9, 0)
    ):
        latest = (*digests[1:], *digests_of(model, bench.data.as_given))
        digests = (*digests[:1], *latest[-_LATER_DIGESTS:])
    edit = amend(edit, words=" ".join([edit.words, *lost_notes(bench.model, model)]))
    steering = amend(model.steering, edits=(*model.steering.edits, edit))
    return replace(
        model, steering=steering, digests=digests, bins=bins_of(model, bench.with_blanks)
    )


def _question(bench: Workbench, node: int, column: int, threshold: Any, levels: Any) -> Question:
    rows, tree, name = bench.rows_at(node), bench.model.tree, bench.data.schema.names[column]
    if column not in bench.columns:
        raise InputError(f"{name!r} was left out of the fit, so no question can ask about it.")
    if threshold is None and levels is None:
        if not (found := best_question(bench, rows, column)):
            raise InputError(
                f"No cut on {name!r} parts this node's {counted(len(rows), 'row')} within the "
                "model's limits and constraints."
            )
        return found[0]
    question = given_question(bench, column, threshold, levels)
    if tree.column[node] == column and not question.levels and math.isfinite(tree.threshold[node]):
        return replace(question, blank_left=bool(tree.blank_left[node]))
    return with_blanks_placed(bench, rows, question)


def _placed(bench: Workbench, node: int, question: Question) -> list[Node]:
    """Return the tree's nodes with this question at the node.

    A new cut of the same column keeps the branches.
    """
    tree = bench.model.tree
    nodes = nodes_of(tree, bench.model.node_numbers)
    old, end, branches = nodes[node].question, tree.subtree(node).stop, [Node(), Node()]
    if old and old.column == question.column:
        left, right = nodes[node + 1 : tree.right[node]], nodes[tree.right[node] : end]
        is_free = not bench.plan.directions[question.column]
        swaps = is_free and question.swaps_sides(old, bench.data.matrix, bench.rows_at(node))
        branches = right + left if swaps else left + right
    nodes[node:end] = [replace(nodes[node], question=question), *branches]
    return nodes


def _set_by_hand(model: Model, number: int, is_cut_given: bool) -> Steering:
    steering = _steering(model)
    cuts = {*steering.given_cuts, number} if is_cut_given else {*steering.given_cuts} - {number}
    return amend(steering, by_hand=(*steering.by_hand, number), given_cuts=tuple(sorted(cuts)))


def _split_as_found(bench: Workbench, node: int) -> Model:
    """Give a leaf the question that gains most. Nobody chose it, so it is not set by hand."""
    number = int(bench.model.node_numbers[node])
    if not (found := best_at(bench, node)):
        raise InputError(f"No question parts the rows of node {number} within the model's limits.")
    edited = recount(bench, _placed(bench, node, found[0]), _steering(bench.model))
    if broken := broken_limit(bench, edited, node):
        raise InputError(broken)
    name = formats.printable(bench.model.schema.names[found[0].column])
    words = f"Node {number} was split by the question that gained most, on {name}."
    return _recorded(bench, edited, Edit("split", number, words))


def split(
    bench: Workbench,
    number: int,
    column: Any = None,
    threshold: Any = None,
    levels: Any = None,
    blanks: str | None = None,
) -> Model:
    model, node = bench.model, bench.find(number)
    if threshold is not None and levels is not None:
        raise InputError("Give threshold= or levels=, not both.")
    if blanks not in (None, "left", "right"):
        raise InputError(f"blanks must be 'left' or 'right', not {blanks!r}.")
    is_given = threshold is not None or levels is not None
    old = Question.at(model.tree, node) if model.tree.is_split[node] else None
    if column is None and not (old or is_given or blanks):
        return _split_as_found(bench, node)
    if column is None and not (old and (is_given or blanks)):
        raise InputError(f"Name the column that node {number} should ask about, with column=.")
    index, *more = [old.column] if column is None and old else _positions(model.schema, [column])
    if more:
        raise InputError("A question asks about one column.")
    only_blanks = old and column is None and not is_given
    question = old if old and only_blanks else _question(bench, node, index, threshold, levels)
    if blanks:
        question = replace(question, blank_left=blanks == "left")
    if not np.ptp(question.sends_left(bench.data.matrix, bench.rows_at(node)).astype(int)):
        raise InputError(f"That question sends all the rows of node {number} the same way.")

    steering = _set_by_hand(model, int(number), is_given or bool(blanks))
    edited = recount(bench, _placed(bench, node, question), steering)
    if broken := broken_limit(bench, edited, node):
        raise InputError(broken)
    refuse_wrong_direction(bench, edited, node)
    what = formats.printable(model.schema.names[index])
    if threshold is not None:
        what += f" up to {formats.printable(threshold)}"
    elif levels is not None:
        known = bench.data.schema.columns[index].levels
        what += f" is {formats.names([known[code] for code in question.levels])}"
    elif not only_blanks:
        what += ", at the cut that prunus found"
    if blanks:
        what += f", with blanks to the {'first' if blanks == 'left' else 'second'} branch"
    return _recorded(
        bench, edited, Edit("split", int(number), f"Node {number} was split on: {what}.")
    )


def grow(bench: Workbench, number: int, exclude: Any = (), max_leaves: int | None = None) -> Model:
    model, tree, node = bench.model, bench.model.tree, bench.find(number)
    excluded = _positions(model.schema, () if exclude is None else exclude)
    n_leaves = int((~tree.is_split[tree.subtree(node)]).sum())
    if max_leaves is not None and not (isinstance(max_leaves, Integral) and max_leaves >= n_leaves):
        raise InputError(
            f"max_leaves must be a whole number from {n_leaves}, the leaves that node {number} "
            f"has already, not {max_leaves!r}."
        )
    steering, number = _steering(model), int(number)
    barred = tuple(dict.fromkeys([*steering.barred, *((number, column) for column in excluded)]))
    steered = replace(model, steering=amend(steering, barred=barred))
    edited = grown_under(replace(bench, model=steered), number, max_leaves)

    names = formats.names([model.schema.names[column] for column in excluded])
    without = f" without {names}" if names else ""
    added = counted(edited.n_leaves - model.n_leaves, "group")
    words = f"Node {number} was grown onward{without}, which added {added}."
    if max_leaves and n_leaves + edited.n_leaves - model.n_leaves < max_leaves:
        words += f" It stopped short of {max_leaves:,}, as no more splits pay or fit the limits."
    return _recorded(bench, edited, Edit("grow", number, words))


def refresh(bench: Workbench) -> Model:
    model = bench.model
    edited = recount(bench, nodes_of(model.tree, model.node_numbers), model.steering or Steering())
    if broken := broken_limit(bench, edited, 0):
        raise InputError(f"{broken} Prune the tree first, or refresh it on more rows.")
    edited = replace(
        edited,
        provenance=amend(edited.provenance, source=bench.data.source),
        notes=tuple(dict.fromkeys(bench.data.notes)),
        warnings=tuple(bench.prepared.warnings),
    )
    words = f"Every figure was counted afresh, on {counted(len(bench.counted_rows), 'row')}."
    return _recorded(bench, edited, Edit("refresh", 0, words))

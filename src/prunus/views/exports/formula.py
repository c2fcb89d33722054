"""A model's prediction, described once for every export that computes it."""

from dataclasses import dataclass

import numpy as np

from prunus.common import bounds
from prunus.common.messages import InputError
from prunus.model.fitted import Model
from prunus.model.schema import Column
from prunus.predicting.predict import of_leaves
from prunus.views.conditions import Condition, branch
from prunus.views.exports.arithmetic import ByLeaf, Expression, Operation, outputs_of, total_of

MOST_NESTED = 8  # SQL Server nests ten CASEs at most, and a condition may hold some of its own


@dataclass(frozen=True)
class Branches:
    """A list of "if this, then that". The first arm that holds decides, and a number is a leaf."""

    arms: list[tuple[list[Condition], "Branches | int"]]
    otherwise: int


@dataclass(frozen=True, eq=False)
class Formula:
    """How to find a row's leaf, and its outputs from there. Leaves go by their numbers.

    It describes what `prunus.predicting.predict` does, and `verify` holds the two together.
    """

    inputs: dict[int, Column]  # by position
    branches: Branches | int
    leaves: list[int]  # in preorder
    outputs: dict[str, Expression]  # by name; the last is the leaf. A plain tree's are all `ByLeaf`
    total: Operation | None = None  # of a tree with adjustments


def _branches(model: Model) -> Branches | int:
    """Return the tree as lists, in which each question stands once.

    A list goes on down the bushier side, so lists nest no deeper than log2 of the leaves.
    """
    tree = model.tree
    nesting = np.zeros(len(tree), np.int64)
    for node in tree.splits[::-1]:
        low, high = sorted((nesting[node + 1], nesting[tree.right[node]]))
        nesting[node] = max(low + 1, high)

    def from_node(node: int, depth: int) -> Branches | int:
        arms: list[tuple[list[Condition], Branches | int]] = []
        while tree.is_split[node]:
            side, node = sorted((node + 1, int(tree.right[node])), key=nesting.__getitem__)
            asked, then = [branch(model, side)], from_node(side, depth + 1)
            if isinstance(then, Branches) and depth >= MOST_NESTED:
                arms += [(asked + more, leaf) for more, leaf in then.arms]
                then = then.otherwise
            arms.append((asked, then))
        leaf = int(model.node_numbers[node])
        return Branches(arms, leaf) if arms else leaf

    return from_node(0, 1)


def formula_of(model: Model) -> Formula:
    """Describe a model, unless conditions alone cannot express it or it would be too long."""
    if model.normal and set(model.normal.columns) & set(model.used_columns):
        raise InputError(
            "A model with missing='em' fills each blank from the row's other columns, which an "
            "export cannot repeat exactly. Fit with missing='learn' or missing='impute'."
        )
    n_values = model.n_leaves * (model.target.width + 2)
    remedy = "Prune the tree first."
    bounds.refuse_above(bounds.MAX_EXPORT_VALUES, n_values, "Leaves times outputs", remedy)
    inputs = {index: model.schema.columns[index] for index in model.used_columns}
    table = of_leaves(model, model.tree.leaves).table()
    leaves = table.leaf.tolist()
    outputs: dict[str, Expression] = {
        name: ByLeaf(dict(zip(leaves, values.tolist(), strict=True)))
        for name, values in table.items()
    }
    if not model.adjusted:
        return Formula(inputs, _branches(model), leaves, outputs)
    outputs |= zip(table.columns[:-1], outputs_of(model, model.adjusted), strict=True)
    return Formula(inputs, _branches(model), leaves, outputs, total_of(model, model.adjusted))

"""What prunus would do next: the questions to ask at a node, the next split, the next cut."""

import numpy as np

from prunus.messages import InputError
from prunus.model.fitted import Model
from prunus.steering.limits import options_at
from prunus.steering.questions import best_among, best_question
from prunus.steering.rows import Workbench
from prunus.steering.sketch import Question


def candidates(bench: Workbench, node: int) -> list[tuple[Question, float]]:
    """Each column's best question with its gain, best first."""
    rows, columns = bench.rows_at(node), bench.columns.tolist()
    workers = bench.workers.worth(len(rows) * len(columns))
    found = workers.map(lambda column: best_question(bench, rows, column), columns)
    return sorted(filter(None, found), key=lambda candidate: -candidate[1])


def best_split(bench: Workbench) -> tuple[int, int]:
    """The number of the leaf at which a split gains most, and that split's column."""
    tree = bench.model.tree

    def search(leaf: int) -> tuple[float, int, int] | None:
        rows, barred = bench.rows_at(leaf), list(bench.barred_at(leaf))
        columns = bench.columns[~np.isin(bench.columns, barred)]
        if not (columns.size and options_at(bench, rows, int(tree.depth[leaf]))):
            return None
        found = best_among(bench, bench.plan, rows, columns)
        return found and (-found[1] * bench.data.weight[rows].sum(), leaf, found[0].column)

    if not (splits := list(filter(None, bench.workers.map(search, tree.leaves.tolist())))):
        raise InputError("No group can be split further, within the model's limits.")
    _, leaf, column = min(splits)
    return int(bench.model.node_numbers[leaf]), column


def weakest_split(model: Model) -> int:
    """The number of the split of two leaves that gains least."""
    tree = model.tree
    last = tree.splits[~tree.is_split[tree.splits + 1] & ~tree.is_split[tree.right[tree.splits]]]
    if not last.size:
        raise InputError("The tree asks no question, so there is none to remove.")
    return int(model.node_numbers[last[tree.gains(tree.share * tree.impurity)[last].argmin()]])

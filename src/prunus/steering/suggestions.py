"""What prunus would do next: the questions to ask at a node, the next split, the next cut."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, TypeAlias, TypeVar

import numpy as np

from prunus.common.arrays import Array
from prunus.common.messages import InputError
from prunus.growing.sketch import Question
from prunus.model.fitted import Model
from prunus.steering.limits import options_at
from prunus.steering.questions import best_among, best_question
from prunus.steering.rows import Workbench

T = TypeVar("T")
Found: TypeAlias = tuple[Question, float]  # with its gain
Memory: TypeAlias = dict[Hashable, Any]  # of searches on one bench's rows, whatever its tree


def _recalled(memory: Memory | None, rows: Array, what: Hashable, search: Callable[[], T]) -> T:
    if memory is None:
        return search()
    if (key := (what, len(rows), hash(rows.tobytes()))) not in memory:
        memory[key] = search()
    return memory[key]


def candidates(bench: Workbench, node: int, memory: Memory | None = None) -> list[Found]:
    """Return each column's best question at a node with its gain, best first."""
    rows, columns = bench.rows_at(node), bench.columns.tolist()
    workers = bench.workers.worth(len(rows) * len(columns))
    search = partial(workers.map, partial(best_question, bench, rows), columns)
    found = _recalled(memory, rows, ("each column", bench.model.adjustments), search)
    return sorted(filter(None, found), key=lambda candidate: -candidate[1])


def best_at(bench: Workbench, leaf: int, memory: Memory | None = None) -> Found | None:
    """Return the best question at a leaf with its gain, or None if the limits allow none."""
    rows, barred = bench.rows_at(leaf), frozenset(bench.barred_at(leaf))
    depth = int(bench.model.tree.depth[leaf])

    def search() -> Found | None:
        columns = bench.columns[~np.isin(bench.columns, list(barred))]
        if not (columns.size and options_at(bench, rows, depth)):
            return None
        return best_among(bench.for_questions, bench.for_questions.plan, rows, columns)

    return _recalled(memory, rows, (depth, barred, bench.model.adjustments), search)


def best_leaf(bench: Workbench, memory: Memory | None = None) -> int:
    """Return the number of the leaf at which a split gains most."""
    gains = {
        leaf: found[1] * bench.for_questions.data.weight[bench.rows_at(leaf)].sum()
        for leaf in bench.model.tree.leaves.tolist()
        if (found := best_at(bench, leaf, memory))
    }
    if not gains:
        raise InputError("No group can be split further, within the model's limits.")
    return int(bench.model.node_numbers[max(gains, key=gains.__getitem__)])


def weakest_split(model: Model) -> int:
    """Return the number of the node that gains least, among those that split into two leaves."""
    tree = model.tree
    last = tree.splits[~tree.is_split[tree.splits + 1] & ~tree.is_split[tree.right[tree.splits]]]
    if not last.size:
        raise InputError("The tree asks no question, so there is none to remove.")
    return int(model.node_numbers[last[tree.gains(tree.share * tree.impurity)[last].argmin()]])

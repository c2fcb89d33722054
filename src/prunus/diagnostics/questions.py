"""The evidence that some rows give for each question of a tree."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from prunus.common.arrays import Array
from prunus.common.messages import InputError
from prunus.growing.significance.node_test import NodeTest
from prunus.growing.sketch import Question
from prunus.model.schema import Column
from prunus.predicting.routing import descend
from prunus.steering.rows import Workbench
from prunus.tasks.losses import node_totals
from prunus.tasks.plan import count_of

_TYPES = {"node": int, "column": str, "question": str, "rows": int, "gain": float, "p_value": float}


def _evidence(bench: Workbench, rows: Array, column: int, left: Array) -> tuple[float, float]:
    """Return a split's drop in impurity and its p-value; 0 and 1 if it does not part the rows."""
    if not (fewest := min(int(left.sum()), int((~left).sum()))):
        return 0.0, 1.0
    whole, *sides = (bench.risk(x, bench.plan.criterion) for x in (rows, rows[left], rows[~left]))
    gain = max(whole - sum(sides), 0.0) / bench.data.weight[rows].sum()
    # Rows other than training's may leave a side under the limit.
    min_leaf = min(count_of(bench.plan.min_leaf, len(bench.rows)), fewest)
    test = NodeTest(bench.data, bench.plan, rows, bench.columns, min_leaf)
    return gain, test.p_value(column, left)


def questions_table(bench: Workbench, words: Callable[[Column, Question], str]) -> pd.DataFrame:
    """Return each question in preorder, with its rows, its gain and its p-value on a bench's rows.

    `words` says what a question asks of the rows that go left.
    """
    model, tree, lines = bench.model, bench.model.tree, []
    if model.adjustments:
        raise InputError(
            "A tree with adjustments has no p-values, since its questions and adjustments were "
            "chosen together. Fit it with adjustments=0."
        )
    leaves = descend(tree, bench.data.matrix, bench.workers)
    counts, reached = node_totals(tree, leaves[bench.counted_rows]), leaves[bench.rows]
    places = np.argsort(reached, kind="stable")
    spans = tree.spans(reached[places])
    for node in tree.splits.tolist():
        rows = bench.rows[np.sort(places[slice(*spans[node])])]
        question = Question.at(tree, node)
        column = bench.data.schema.columns[question.column]
        evidence = _evidence(bench, rows, question.column, leaves[rows] < tree.right[node])
        number = model.node_numbers[node]
        lines.append([number, column.name, words(column, question), counts[node], *evidence])
    return pd.DataFrame(lines, columns=list(_TYPES)).astype(_TYPES)

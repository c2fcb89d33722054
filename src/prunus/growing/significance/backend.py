"""Growing a tree for as long as the best question of a node is significant."""

from typing import ClassVar

import numpy as np

from prunus.common.arrays import Array
from prunus.common.workers import Workers
from prunus.data.dataset import Dataset
from prunus.growing import assemble
from prunus.growing.exact import ExactBackend
from prunus.growing.figures import tree_of
from prunus.growing.significance.node_test import Found, NodeTest
from prunus.growing.sketch import Node, Question, shape_of
from prunus.growing.thresholds import readable_thresholds
from prunus.model.options import Options, Support, one_of
from prunus.model.tree import Tree
from prunus.tasks.plan import count_of

_LIMITS = "max_depth min_samples_split min_samples_leaf max_leaf_nodes"
_READING = "categorical max_missing outliers class_weight costs event_class"


class SignificanceBackend(ExactBackend):
    support: ClassVar[Support] = Support(
        "with method='significance'",
        f"{_LIMITS} {_READING} method alpha shrinkage random_state n_jobs".split(),
        {"missing": one_of("drop_rows", "drop_columns")},
    )

    @classmethod
    def is_wanted(cls, data: Dataset, options: Options) -> bool:
        return options.sizing.tests_splits

    def grow_tree(
        self, data: Dataset, rows: Array, positions: Array, workers: Workers, readable: bool
    ) -> Tree:
        plan, options = self.plan, self.plan.options
        min_leaf = count_of(plan.min_leaf, len(rows))
        min_split = max(count_of(options.min_samples_split, len(rows)), 2 * min_leaf)
        deepest = options.max_depth or plan.default_depth(len(rows))
        deepest = min(deepest, (options.max_leaf_nodes or len(rows)) - 1)
        nodes, p_values, highs = list[Node](), list[float](), list[float]()
        leaves, waiting = np.empty(len(data), np.int64), [(rows, 0)]
        with workers.track("Growing", len(rows)) as advance:
            while waiting:
                some, depth = waiting.pop()
                best = None
                if depth < deepest and len(some) >= min_split:
                    best = NodeTest(data, plan, some, positions, min_leaf).best(workers)
                if best and best[1] <= options.alpha:
                    question, left, high = _question(data, some, best[0])
                    waiting += [(some[~left], depth + 1), (some[left], depth + 1)]
                    nodes.append(Node(question))
                    p_values.append(best[1])
                    highs.append(high)
                else:
                    leaves[some] = len(nodes)
                    nodes.append(Node())
                    p_values.append(1.0)
                    advance(len(some))
        shape = shape_of(nodes)
        known = {
            "trust": np.ones(len(shape)),
            "too_fine": assemble.too_fine(shape, np.array(highs)),
            "p_value": np.array(p_values),
        }
        return tree_of(shape, leaves[rows], data.y[rows], data.weight[rows], plan, **known)


def _question(data: Dataset, rows: Array, found: Found) -> tuple[Question, Array, float]:
    """Return a split's question, the rows that it sends left, and the least value on its right."""
    column, left = data.schema.columns[found.column], found.left
    values, weight, y = data.matrix[rows, found.column], data.weight[rows], data.y[rows]
    if column.unordered:  # the lower outcomes go left, as in any other tree
        first, second = (np.average(y[side], weights=weight[side]) for side in (left, ~left))
        left = left if first <= second else ~left
    is_blank, is_rare = np.isnan(values), values < 0
    is_heavier = bool(weight[left].sum() > weight[~left].sum())
    blank_left = bool(left[is_blank][0]) if is_blank.any() else is_heavier
    if column.unordered:
        others_left = bool(left[is_rare][0]) if is_rare.any() else is_heavier
        levels = np.unique(values[(left != others_left) & ~is_blank]).astype(int).tolist()
        return Question(found.column, np.nan, tuple(levels), others_left, blank_left), left, np.nan
    low, high = np.fmax.reduce(values[left]), np.fmin.reduce(values[~left])
    ends = np.array([low]), np.array([high])
    threshold = float(readable_thresholds(data.schema, np.array([found.column]), *ends)[0])
    if not column.ordered:
        return Question(found.column, threshold, blank_left=blank_left), left, high
    codes = np.arange(len(column.levels))
    levels = codes[(codes <= threshold) != is_heavier].tolist()
    return Question(found.column, np.nan, tuple(levels), is_heavier, blank_left), left, high

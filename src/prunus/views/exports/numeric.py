"""The tree for tools that can only compare a number with a threshold.

A column that they cannot take becomes a feature for each question about it: 1 where the row goes
right, and 0 where it goes left.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prunus.common.arrays import Array
from prunus.model.fitted import Model
from prunus.views.conditions import Condition, branch


@dataclass(frozen=True, eq=False)
class NumericTree:
    """A tree's splits as thresholds on features, which are `columns` and then `questions`.

    The arrays have an entry for each node.
    """

    columns: list[int]
    questions: dict[Condition, int]  # what sends a row right, and the first node that asks it
    feature: Array
    threshold: Array


def numeric_tree(model: Model, columns: Sequence[int]) -> NumericTree:
    """Express every split as a threshold. Splits of these columns keep the ones that they have."""
    tree, questions = model.tree, dict[Condition, int]()
    is_asked = tree.is_split & ~np.isin(tree.column, list(columns))
    places = np.zeros(len(model.schema.columns), np.int64)
    places[list(columns)] = np.arange(len(columns))
    feature = places[tree.column]
    for node in np.flatnonzero(is_asked).tolist():
        first = questions.setdefault(branch(model, int(tree.right[node])), node)
        feature[node] = len(columns) + len(questions) - 1 if first == node else feature[first]
    threshold = np.where(is_asked, 0.5, tree.threshold)
    return NumericTree(list(columns), questions, feature, threshold)

"""The figures by which a reader can check a split."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prunus.common.arrays import Array
from prunus.model.fitted import Model
from prunus.model.tree import Tree
from prunus.views.words.targets.base import Wording

_SMALLEST_P = 0.001
_MOST_COUNTS = 12
_NAMES = {"squared_error": "variance", "absolute_error": "absolute error", "poisson": "deviance"}


def p_words(tree: Tree, node: int) -> list[str]:
    """Return a split's p-value in words, if the tree was grown by significance."""
    if tree.p_value is None or not tree.is_split[node]:
        return []
    p_value = float(tree.p_value[node])
    return [f"p < {_SMALLEST_P}" if p_value < _SMALLEST_P else f"p = {p_value:.2g}"]


def split_figures(wording: Wording, model: Model, split: int) -> str:
    """Write what a split's rows show, and any p-value, to follow the condition that leads to it."""
    figures, column = ", ".join(wording.observed(split)), model.tree.column[split]
    tested = (
        f"; split by {model.schema.columns[column].shown}, {p}" for p in p_words(model.tree, split)
    )
    return figures + "".join(tested)


def _figure(number: float) -> str:
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e15 else f"{number:.4g}"


@dataclass(frozen=True, eq=False)
class Impurities:
    """Each node's impurity and each split's gain, with the counts that they follow from."""

    model: Model

    @property
    def name(self) -> str:
        criterion = self.model.provenance.criterion
        return _NAMES.get(criterion, criterion)

    @cached_property
    def values(self) -> Array:
        """The impurity of each node's own rows. A guided tree stores that of its teacher's."""
        tree, target = self.model.tree, self.model.target
        if len(target.names) > 1:
            return tree.impurity
        if self.name == "gini":
            return np.asarray(1 - (tree.observed**2).sum(axis=1))
        if self.name == "entropy":
            return np.abs((tree.observed * np.log2(np.maximum(tree.observed, 1e-300))).sum(axis=1))
        return np.asarray(tree.variance[:, 0]) if self.name == "variance" else tree.impurity

    def figure(self, node: int) -> str:
        return _figure(self.values[node])

    def counts(self, node: int) -> str:
        """List a node's weight by class or else, unless that is just its rows, in all."""
        tree, n_classes = self.model.tree, len(self.model.target.classes)
        if 0 < n_classes <= _MOST_COUNTS:
            weights = np.round(tree.observed[node] * tree.weight[node], 9)
            return f"[{'; '.join(map(_figure, weights))}]"
        return "" if np.allclose(tree.weight, tree.n_rows) else f"[{_figure(tree.weight[node])}]"

    def of_split(self, node: int) -> list[str]:
        tree = self.model.tree
        gain = tree.drops_at(np.array([node]), tree.weight * self.values)[0] / tree.weight[node]
        gain = 0.0 if abs(gain) < 1e-12 * self.values[node] else gain
        parts = self.counts(node), f"{self.name} {self.figure(node)}", f"gain {_figure(gain)}"
        return [part for part in parts if part]

    def note(self) -> str:
        classes = self.model.target.shown_classes
        brackets = "A node's weight is in brackets. " if self.counts(0) else ""
        if 0 < len(classes) <= _MOST_COUNTS:
            brackets = f"In brackets: {'; '.join(classes)}. "
        elif self.model.tree.events is not None:
            brackets = "A node's weight, in brackets, is its exposure. "
        if self.model.target.scaled:
            brackets += "Each output counts in its own standard deviations. "
        return (
            f"{brackets}A gain is a node's {self.name}, less each branch's times that branch's "
            "share of the node."
        )

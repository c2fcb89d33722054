"""A tree that grows a level at a time, on the client."""

from typing import Any

import numpy as np

from prunus.arrays import Array
from prunus.cluster.tasks import MAIN, Findings, Setting
from prunus.growing.assemble import structure, summed
from prunus.model.tree import Shape, Tree
from prunus.pruning.best_first import best_first_order, cut_of


class Sapling:
    """Only the splits that best-first growth would make stay, so the leaves stay bounded.

    A split that loses its place never regains it, so the tree ends as the best-first tree.
    """

    def __init__(self, fold: int, limits: Array, centre: float, setting: Setting) -> None:
        self.fold, self.limits, self.setting = fold, limits, setting
        self.known = Findings.blank(1, setting.plan.n_classes)
        self.opened = np.array([0])
        self.centres = np.array([centre])  # of the open nodes: their means, as far as known
        self.shape = Shape(**self._structure())

    def _structure(self, readable: bool = False) -> dict[str, Any]:
        known = self.known
        levels, flanks = (
            np.concatenate([np.empty(0, np.int64), *known.levels[known.nodes["n_levels"] > 0]]),
            known.flanks[known.nodes["column"] >= 0],
        )
        return structure(
            known.nodes, levels, self.setting.binning.schema, flanks[:, 0], flanks[:, 1], readable
        )

    def frontier(self) -> tuple[int, Shape, Array]:
        """The fold, just the paths that lead to open nodes, and those nodes among them."""
        is_open = cut_of(self.shape, self.opened)
        cut = self.shape.is_split & (summed(self.shape.right, is_open.astype(float)) > 0)
        return (
            self.fold,
            self.shape.apply_cut(cut),
            np.flatnonzero(is_open[self.shape.reached(cut)]),
        )

    def searches(self) -> Array:
        searches = np.repeat(self.limits, len(self.opened))
        searches["centre"] = 0.0 if self.setting.plan.n_classes else self.centres
        return searches

    def advance(self, found: Findings) -> None:
        """Take the findings for the open nodes, and open the children of the splits that stay."""
        splitting = found.nodes["column"] >= 0
        copies = np.ones(len(self.shape), np.int64)
        copies[self.opened[splitting]] = 3
        places = np.cumsum(copies) - copies
        known = Findings.blank(copies.sum(), self.setting.plan.n_classes)
        for part, old, new in zip(known.parts(), self.known.parts(), found.parts(), strict=True):
            part[places] = old
            part[places[self.opened]] = new
        children = (places[self.opened[splitting], None] + [1, 2]).ravel()
        known.nodes["depth"][children] = found.nodes["depth"][0] + 1
        self.known = known

        grown, most = (
            Shape(**self._structure()),
            self.setting.plan.options.max_leaf_nodes or len(known.gain),
        )
        cut = grown.is_split
        if len(grown.leaves) > most:
            cut = cut_of(
                grown, best_first_order(grown, known.gain / known.nodes["risk"][0], most - 1)
            )
        known.nodes["column"][~cut], known.nodes["n_levels"][~cut] = -1, 0
        reached = grown.reached(cut)
        self.known = Findings(*(part[reached] for part in known.parts()))
        self.shape = grown.apply_cut(cut)
        self.opened = (np.cumsum(reached) - 1)[children[reached[children]]]
        self.centres = found.child_means[splitting].ravel()[reached[children]]

    def tree(self) -> Tree:
        nodes, plan = self.known.nodes, self.setting.plan
        impurity = nodes["risk"] / nodes["weight"] / plan.impurity_unit
        return Tree(
            **self._structure(readable=self.fold == MAIN),
            n_rows=nodes["n_rows"].astype(np.int64),
            weight=nodes["weight"].copy(),
            observed=self.known.observed,
            variance=impurity * (plan.n_classes == 0),
            impurity=impurity,
            value=self.known.observed,
        )

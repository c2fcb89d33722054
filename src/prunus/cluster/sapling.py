"""A tree that grows a level at a time, on the client."""

import numpy as np

from prunus.arrays import Array
from prunus.cluster.blocks import MAIN
from prunus.cluster.levels import Setting
from prunus.growing.assemble import link, structure, trust
from prunus.kernels.histogram_search import Findings
from prunus.model.tree import Tree
from prunus.pruning.best_first import best_first_order


class Sapling:
    """Only the splits that best-first growth would make stay, so the leaves stay bounded.

    A split that loses its place never regains it, so the tree ends as the best-first tree.
    """

    def __init__(self, fold: int, limits: Array, centre: float, setting: Setting) -> None:
        self.fold, self.limits, self.setting = fold, limits, setting
        self.known = setting.findings(1)
        self.opened = np.array([0])
        self.centres = np.array([centre])  # of the open nodes: their means, as far as known

    def searches(self) -> Array:
        searches = np.repeat(self.limits, len(self.opened))
        searches["centre"] = 0.0 if self.setting.plan.n_classes else self.centres
        return searches

    def advance(self, found: Findings) -> Array:
        """Take the findings for the open nodes, and say which stay split. Their children open."""
        # Nodes are moved once, at the end. Until then they are rows of this pile.
        pile = Findings.joined([self.known, found, self.setting.findings(1)])
        n_known, blank = len(self.known.nodes), len(pile.nodes) - 1
        rows = np.arange(n_known)
        rows[self.opened] = np.arange(n_known, blank)
        rows = np.insert(rows, np.repeat(self.opened[found.nodes["column"] >= 0] + 1, 2), blank)

        right = link(pile.nodes["column"][rows].astype(np.int64))
        splits = np.flatnonzero(right >= 0)
        most_leaves = self.setting.plan.options.max_leaf_nodes
        if most_leaves and len(splits) >= most_leaves:
            gains = pile.nodes["gain"][rows] / pile.nodes["risk"][rows[0]]
            splits = best_first_order(right, gains, most_leaves - 1)
        stays = np.zeros(len(pile.nodes), bool)
        stays[rows[splits]] = True
        pile.nodes["column"][~stays] = -1

        rows = rows[np.sort(np.concatenate([[0], splits + 1, right[splits]]))]
        parents = np.flatnonzero(stays[n_known:blank])
        self.known, self.opened = pile.take(rows), np.flatnonzero(rows == blank)
        self.centres = found.child_means[parents].ravel()
        return parents

    def tree(self) -> Tree:
        nodes, plan, binning = self.known.nodes, self.setting.plan, self.setting.binning
        splits = nodes[nodes["column"] >= 0]
        flanks = binning.flanks(splits["low_row"], splits["high_row"])
        levels = [np.empty(0, np.int64)]
        for index in np.flatnonzero((nodes["column"] >= 0) & binning.unordered[nodes["column"]]):
            node = nodes[index]
            n_levels = len(binning.schema.columns[node["column"]].levels)
            goes_left = np.unpackbits(
                self.known.sides[index], count=n_levels + 1, bitorder="little"
            )
            levels.append(np.flatnonzero(goes_left[1:] != node["others_left"]))
            node["n_levels"] = len(levels[-1])

        observed = nodes["value"][:, None] + self.known.totals / nodes["weight"][:, None]
        if plan.n_classes == 2:  # only the second class has a sum
            observed = np.hstack([1 - observed, observed])
        impurity = nodes["risk"] / nodes["weight"] / plan.impurity_unit
        return Tree(
            **structure(
                nodes, np.concatenate(levels), binning.schema, *flanks, readable=self.fold == MAIN
            ),
            n_rows=nodes["n_rows"].astype(np.int64),
            weight=nodes["weight"].copy(),
            observed=observed,
            variance=impurity * (plan.n_classes == 0),
            impurity=impurity,
            value=observed,
            trust=trust(nodes, link(nodes["column"].astype(np.int64)), plan),
        )

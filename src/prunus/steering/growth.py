"""Growing a tree onward, to the size that suits the whole of it.

Each leaf is fitted as a table of its own, which would suit that leaf alone. So the leaves' splits
compete for the room that the automatic tree on all the rows has. That is repeated until nothing is
added, so growing again changes nothing.
"""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from prunus.common.arrays import Array
from prunus.fit.size_rules import price_of_a_leaf
from prunus.growing.sketch import nodes_of
from prunus.model.fitted import Model, Steering
from prunus.pruning.resize import sizes_of
from prunus.steering import adjusting, onward
from prunus.steering.recount import recount
from prunus.steering.rows import Workbench


class Offer(NamedTuple):
    """A split of the model that was fitted at a leaf. Sorting puts the strongest first."""

    weakness: float  # minus the penalty at which pruning the whole tree would remove it
    depth: int
    leaf: int
    node: int  # of that model's grown tree


@dataclass(eq=False)
class _Fits:
    """The models of a bench's nodes, each fitted once however the tree around it changes."""

    _known: dict[tuple[int, frozenset[int]], Model | None] = field(default_factory=dict)

    def at(self, bench: Workbench, node: int) -> Model | None:
        barred = bench.barred_at(node)
        if (key := (int(bench.model.node_numbers[node]), frozenset(barred))) not in self._known:
            depth = int(bench.model.tree.depth[node])
            self._known[key] = onward.fit_at(bench, bench.rows_at(node), depth, barred)
        return self._known[key]

    def at_each(self, bench: Workbench, leaves: list[int]) -> dict[int, Model]:
        fits = replace(bench.workers, threads=1).map(lambda x: self.at(bench, x), leaves, "Growing")
        parts = {leaf: part for leaf, part in zip(leaves, fits, strict=True) if part}
        return onward.without_flat_splits(bench, parts) if bench.plan.directions.any() else parts


def _offers(bench: Workbench, parts: dict[int, Model]) -> list[Offer]:
    offers = []
    for leaf, part in parts.items():
        collapse = bench.model.tree.share[leaf] * sizes_of(part).collapse
        splits = np.flatnonzero(part.cut).tolist()
        offers += [Offer(-collapse[x], part.grown.depth[x], leaf, x) for x in splits]
    return sorted(offers)


def _risks(model: Model) -> Array:
    return sizes_of(model).risk[model.grown.reached(model.cut)]


def _least_extra_gain(bench: Workbench, offers: list[Offer], automatic: Model) -> float:
    """Return what a split must gain to take a tree past the automatic tree's size.

    A question set by hand can open up what the automatic tree never found. Such a split must beat
    the automatic tree's average one, and pay the size rule's price for a leaf.
    """
    model = bench.model
    if not model.is_by_hand.any():
        return math.inf
    risk = _risks(model)
    left = max(risk[model.tree.leaves].sum() + sum(offer.weakness for offer in offers), 0)
    size = bench.plan.task.leaf_price, len(bench.rows), model.n_leaves
    average = sizes_of(automatic).collapse[automatic.cut].sum() / max(automatic.n_leaves - 1, 1)
    return max(price_of_a_leaf(left, max(risk[0] - left, 0), *size), average)


def _n_weak_by_hand(model: Model, automatic: Model) -> int:
    """Count the questions set by hand that gain too little to take the place of a grown one."""
    if automatic.n_leaves == 1:
        return 0
    gains = model.tree.gains(_risks(model))[model.is_by_hand]
    return int((gains < sizes_of(automatic).collapse[automatic.cut].min()).sum())


def _worth_having(bench: Workbench, fits: _Fits) -> tuple[dict[int, Model], list[Offer]]:
    """Return every leaf's model, and those of their splits that the whole tree has room for."""
    model, automatic = bench.model, fits.at(bench, 0)
    if automatic is None:
        return {}, []
    room = automatic.n_leaves - model.n_leaves + _n_weak_by_hand(model, automatic)
    may_grow = room > 0 or model.is_by_hand.any()
    parts = fits.at_each(bench, model.tree.leaves.tolist() if may_grow else [])
    offers = _offers(bench, parts)
    least = _least_extra_gain(bench, offers, automatic)
    return parts, [x for place, x in enumerate(offers) if place < room or -x.weakness > least]


def _cut_to(parts: dict[int, Model], offers: list[Offer]) -> dict[int, Model]:
    cuts: dict[int, Array] = {x.leaf: np.zeros_like(parts[x.leaf].cut) for x in offers}
    for offer in offers:
        cuts[offer.leaf][offer.node] = True
    return {leaf: replace(parts[leaf], cut=cut) for leaf, cut in cuts.items()}


def grown_under(bench: Workbench, number: int, most_leaves: int | None) -> Model:
    """Return the model with a node's leaves grown on.

    Given `most_leaves` for that node, its leaves have that room in place of their share.
    """
    if bench.model.adjusted:
        bench, nodes = adjusting.grown_on(bench, bench.find(number), most_leaves)
        return recount(bench, nodes, bench.model.steering or Steering())
    options, fits, first = bench.plan.options, _Fits(), bench.model
    is_sized = options.procedure.chooses_size and most_leaves is None
    while True:
        model, below = bench.model, bench.model.tree.subtree(bench.find(number))
        own = [leaf for leaf in model.tree.leaves.tolist() if below.start <= leaf < below.stop]
        limits = (
            (most_leaves or math.inf) - len(own),
            (options.max_leaf_nodes or math.inf) - model.n_leaves,
        )
        if (room := min(*limits, len(bench.rows))) <= 0 or (
            model is not first and not options.procedure.chooses_size
        ):
            break
        if is_sized:  # other leaves' offers are not taken, but their room is left for them
            parts, offers = _worth_having(bench, fits)
        else:
            offers = _offers(bench, parts := fits.at_each(bench, own))
        if not (offers := [x for x in offers if below.start <= x.leaf < below.stop][: int(room)]):
            break
        nodes = onward.grafted(bench, _cut_to(parts, offers))
        bench = replace(bench, model=recount(bench, nodes, model.steering or Steering()))
    if model is not first:
        return model
    return recount(bench, nodes_of(model.tree, model.node_numbers), model.steering or Steering())

"""How far each cut of a tree moves when the tree is fitted on other rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from prunus.common import formats
from prunus.common.arrays import Array
from prunus.data.dataset import Dataset
from prunus.model.schema import Column
from prunus.predicting.predict import Prediction

MAIN_SHARE = 0.2  # of the rows, in a node whose cut the summary may name
_USUALLY = 0.5  # of the refits must have a cut, for the summary to say how far it moves
_MOST_NAMED = 2
_NAMES = ["node", "column", "rows", "cut", "found", "low", "high", "moved"]


class CutMove(NamedTuple):
    """One question's cut, with its counterparts in those refits that have one."""

    node: int  # the number that users see
    column: Column
    rows: int
    cut: float
    found: float  # the share of the refits
    low: float
    high: float
    moved: float  # the mean share of the node's rows that a counterpart sends the other way


@dataclass(frozen=True, eq=False)
class _Routed:
    """A tree with the leaf of each row."""

    said: Prediction

    @cached_property
    def ranges(self) -> Array:
        """Where each node's subtree starts and ends."""
        tree = self.said.model.tree
        return tree.spans(np.arange(len(tree)))

    @cached_property
    def cuts(self) -> dict[str, Array]:
        """By column, the nodes that cut it at a value, and do not just ask if it is blank."""
        tree, names = self.said.model.tree, self.said.model.schema.names
        nodes = np.flatnonzero(tree.is_split & np.isfinite(tree.threshold))
        return {names[x]: nodes[tree.column[nodes] == x] for x in np.unique(tree.column[nodes])}

    def nearest(self, name: str, cut: float, rows: Array, taken: list[int]) -> int:
        """Return the node with the nearest cut, of those with half of these rows; -1 if none."""
        if (nodes := self.cuts.get(name)) is None:
            return -1
        starts, ends = np.searchsorted(np.sort(self.said.leaves[rows]), self.ranges[nodes]).T
        covering = [x for x in nodes[2 * (ends - starts) >= len(rows)].tolist() if x not in taken]
        thresholds = self.said.model.tree.threshold
        return int(min(covering, key=lambda x: abs(thresholds[x] - cut), default=-1))


def cut_moves(
    data: Dataset, reference: Prediction, refits: list[Prediction], least_share: float = 0.0
) -> Iterator[CutMove]:
    """Yield in preorder the cuts of numbers and dates, in nodes with at least a share of the rows.

    A cut that cannot move is left out: one set by hand, or between 0 and 1. A refit's cut stands
    for only one question on a path: the first.
    """
    model, tree, others = reference.model, reference.model.tree, list(map(_Routed, refits))
    live = np.flatnonzero(data.as_given.weight > 0)
    live = live[np.argsort(reference.leaves[live], kind="stable")]
    spans, matches = tree.spans(reference.leaves[live]), dict[int, list[int]]()
    given_cuts = model.steering.given_cuts if model.steering else ()
    for node in np.flatnonzero(tree.is_split & np.isfinite(tree.threshold)).tolist():
        rows, column = live[slice(*spans[node])], model.schema.columns[tree.column[node]]
        is_fixed = column.binary or model.node_numbers[node] in given_cuts
        if is_fixed or len(rows) < max(least_share * len(live), 1):
            continue
        cut = float(tree.threshold[node])
        above = [matches[x] for x in tree.path(node) if x in matches]
        matches[node] = [
            other.nearest(column.name, cut, rows, [taken[place] for taken in above])
            for place, other in enumerate(others)
        ]
        pairs = zip(refits, matches[node], strict=True)
        cuts = [float(refit.model.tree.threshold[x]) for refit, x in pairs if x >= 0]
        values = data.matrix[rows, data.schema.position(column.name)]
        moved = [np.mean((values <= x) != (values <= cut)) for x in cuts]
        spread = (min(cuts), max(cuts), float(np.mean(moved))) if cuts else (np.nan,) * 3
        number, found = int(model.node_numbers[node]), len(cuts) / len(refits)
        yield CutMove(number, column, len(rows), cut, found, *spread)


def _decoded(column: Column, value: float) -> Any:
    """Return a cut as a value of its column's own type."""
    if column.kind == "number" or np.isnan(value):
        return value
    if column.kind == "month":
        return pd.Period(ordinal=int(value), freq="M")
    if column.kind == "duration":
        return pd.Timedelta(np.timedelta64(int(value), "us"))
    moment = pd.Timestamp(np.datetime64(int(value), "us"), tz="UTC" if column.utc else None)
    if column.kind == "time":
        return moment.time()
    return moment.date() if column.kind == "date" else moment


def cuts_table(moves: list[CutMove]) -> pd.DataFrame:
    lines = []
    for move in moves:
        cut, low, high = (_decoded(move.column, x) for x in (move.cut, move.low, move.high))
        line = move._replace(cut=cut, low=low, high=high)._asdict()
        lines.append(line | {"column": move.column.name})
    return pd.DataFrame(lines, columns=_NAMES)


def _described(move: CutMove) -> str:
    cut, low, high = (
        formats.exact(x) if move.column.kind == "number" else str(_decoded(move.column, x))
        for x in (move.cut, move.low, move.high)
    )
    where = f"to {low}" if low == high else f"between {low} and {high}"
    return (
        f"{move.column.shown} at {cut} (it moved {where}, so that on average "
        f"{formats.percent(move.moved)} of its rows changed side)"
    )


def cut_sentences(moves: list[CutMove], n_rows: int) -> list[str]:
    """Name the main cuts that move most, in a sentence; in none if no such cut moves."""
    main = (x for x in moves if x.rows >= MAIN_SHARE * n_rows and x.found >= _USUALLY and x.moved)
    if not (most := sorted(main, key=lambda x: -x.moved)[:_MOST_NAMED]):
        return []
    named = formats.joined(list(map(_described, most)), "and")
    return [f"The least steady of its main cuts {'are' if most[1:] else 'is'} {named}."]

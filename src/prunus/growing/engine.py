"""Steering the growing kernel: buffers, threads, and the pieces put back in order."""

import threading
from typing import TypeAlias

import numpy as np

from prunus.arrays import Array
from prunus.growing.sorted_columns import SortedColumns
from prunus.kernels.grow import grow_nodes
from prunus.kernels.records import ABSOLUTE_ERROR, ENTROPY, NODE, ROW, SUMS, Bins, Scratch
from prunus.workers import Workers

_CELLS_A_TASK = 4_000_000  # some milliseconds of work
_NODES_A_TASK = 8192
_STACK = 128

Piece: TypeAlias = tuple[Array, Array]  # consecutive NODE records, and the levels that they list


def _entropy_table(search: Array, y: Array, weight: Array) -> Array:
    """n log n for every weight that a node can have, if all of them are modest whole numbers."""
    if search["criterion"][0] != ENTROPY or weight.sum() > 4 * len(y):
        return np.empty(0)
    if (np.floor(weight) < weight).any() or (np.floor(y) < y).any():
        return np.empty(0)
    counts = np.arange(weight.sum() + 1)
    table: Array = counts * np.log(np.maximum(counts, 1))
    return table


class _Workbench:
    """One thread's buffers."""

    def __init__(self, columns: SortedColumns, search: Array, xlogx: Array) -> None:
        n_rows, n_classes = columns.entries.shape[1], int(search["n_classes"][0])
        medians = search["criterion"][0] == ABSOLUTE_ERROR
        self.search = search.copy()
        self.bins = Bins.allocate(columns.n_bins, n_classes, xlogx)
        self.scratch = Scratch(
            goes_left=np.empty(columns.n_source_rows, np.uint8),
            spill=np.empty(n_rows, np.int64),
            slots=np.empty(n_classes, np.uint32),
            terms=np.empty(SUMS + n_classes),
            places=np.empty(columns.n_source_rows * medians, np.int64),
            running=np.empty(((n_rows + 1) * medians, 4)),
        )
        self.stack = np.zeros(_STACK, NODE)
        self.nodes = np.empty(min(2 * n_rows, _NODES_A_TASK), NODE)
        self.levels = np.empty(columns.n_bins + 2 * _NODES_A_TASK, np.int64)


def _joined(parts: list[Array], dtype: np.dtype[np.void]) -> Array:
    # NumPy copies records field by field, and bytes many times as fast.
    return np.concatenate([part.view(np.uint8) for part in parts]).view(dtype)


def grow_records(
    columns: SortedColumns,
    y: Array,
    weight: Array,
    search: Array,
    directions: Array,
    workers: Workers,
) -> Piece:
    """Grow one tree, reordering `columns`. Its nodes name columns by their place in the matrix."""
    rows = np.empty(len(y), ROW)
    rows["target"], rows["weight"] = y, weight
    traits = columns.traits.copy()
    traits["direction"] = directions[columns.positions]
    if search["criterion"][0] == ABSOLUTE_ERROR:
        traits["tallied"] = traits["categorical"]
    xlogx = _entropy_table(search, y, weight)
    budget = max(_CELLS_A_TASK // len(columns.entries), 1)
    benches: dict[int, _Workbench] = {}

    def grow_piece(top: Array) -> tuple[Piece, list[Array]]:
        thread = threading.get_ident()
        if thread not in benches:
            benches[thread] = _Workbench(columns, search, xlogx)
        bench = benches[thread]
        bench.stack[:1] = top
        n_pending, n_nodes, n_levels = grow_nodes(
            *(bench.search, columns.entries, traits, rows, bench.bins, bench.scratch),
            *(bench.stack, bench.nodes, bench.levels, budget),
        )
        piece = _joined([bench.nodes[:n_nodes]], NODE), bench.levels[:n_levels].copy()
        pending = bench.stack[:n_pending].copy()
        return piece, [pending[index : index + 1] for index in range(n_pending)]

    root = np.zeros(1, NODE)
    root["end"], root["lower"], root["upper"] = columns.entries.shape[1], -np.inf, np.inf
    pieces = []
    workers = workers.worth(columns.entries.size)
    with workers.track("Growing", columns.entries.shape[1]) as advance:
        for nodes, levels in workers.drain(grow_piece, [root]):
            pieces.append((nodes, levels))
            advance(int((nodes["end"] - nodes["start"])[nodes["column"] < 0].sum()))
    pieces.sort(key=lambda piece: (piece[0]["start"][0], piece[0]["depth"][0]))
    nodes = _joined([nodes for nodes, _ in pieces], NODE)
    nodes["column"] = np.append(columns.positions, -1)[nodes["column"]]
    return nodes, np.concatenate([levels for _, levels in pieces])

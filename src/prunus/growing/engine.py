"""Running the exact kernel on threads, each of which grows a piece of the tree."""

import threading
from functools import cache, partial
from typing import TypeAlias

import numpy as np

from prunus.common.arrays import Array
from prunus.common.workers import Workers
from prunus.growing.sorted_columns import SortedColumns
from prunus.kernels.exact.grow import grow_nodes
from prunus.kernels.exact.screening import CHUNK
from prunus.kernels.records import ABSOLUTE_ERROR, ENTROPY, NODE, ROW, SUMS, Bins, Scratch
from prunus.tasks.plan import Plan

_CELLS_A_TASK = 4_000_000  # some milliseconds of work
_NODES_A_TASK = 4096
_STACK = 128

_KEPT = [
    name for name in NODE.names or () if name not in ("lower", "upper", "real_weight", "splittable")
]

Nodes: TypeAlias = dict[str, Array]  # consecutive NODE records, by field
Piece: TypeAlias = tuple[Nodes, Array]  # some nodes, and the levels that their splits list


def _n_log_n(size: int) -> Array:
    counts = np.arange(float(size))
    return counts * np.log(np.maximum(counts, 1))


_KEPT_COUNTS = 2**17  # a search of one node would take less time than making its table
_kept_table = cache(partial(_n_log_n, _KEPT_COUNTS))


def _entropy_table(splitter: Array, y: Array, weight: Array) -> Array:
    """Tabulate n log n for every weight that a node can have, if entropy is the criterion.

    The table is empty unless all those weights are modest whole numbers.
    """
    if splitter["criterion"][0] != ENTROPY or weight.sum() > 4 * len(y):
        return np.empty(0)
    if (np.floor(weight) < weight).any() or (np.floor(y) < y).any():
        return np.empty(0)
    size = int(weight.sum()) + 1
    return _kept_table()[:size] if size <= _KEPT_COUNTS else _n_log_n(size)


def _can_screen(splitter: Array, traits: Array, weight: Array) -> bool:
    """Say whether columns can be screened, and enough are scanned to repay preparing for it."""
    n_scanned = min(np.count_nonzero(~traits["tallied"]), splitter["max_columns"][0])
    has_one_sum = splitter["criterion"][0] != ABSOLUTE_ERROR and not splitter["class_slots"][0]
    return bool(has_one_sum and n_scanned > 2 and not np.ptp(weight))


class _Buffers:
    """The arrays in which one thread grows its pieces of a tree."""

    def __init__(self, columns: SortedColumns, splitter: Array, xlogx: Array, notes: Array) -> None:
        n_rows, class_slots = len(columns.origins), int(splitter["class_slots"][0])
        medians = splitter["criterion"][0] == ABSOLUTE_ERROR
        self.splitter = splitter.copy()
        self.bins = Bins.allocate(columns.n_bins, class_slots, xlogx)
        self.scratch = Scratch(
            notes=notes,
            spare_rows=np.empty(n_rows, ROW),
            spill=np.empty(max(n_rows, columns.entries.shape[1]), np.int64),
            slots=np.empty(class_slots, np.uint32),
            terms=np.empty(SUMS + class_slots),
            walk=np.zeros(CHUNK, np.int32),
        )
        self.running = np.empty((n_rows + 1, 4)) if medians else None
        self.stack = np.zeros(_STACK, NODE)
        self.nodes = np.empty(min(2 * n_rows, _NODES_A_TASK), NODE)
        self.levels = np.empty(columns.n_bins + 2 * _NODES_A_TASK, np.int64)


def grow_records(
    columns: SortedColumns, y: Array, weight: Array, splitter: Array, plan: Plan, workers: Workers
) -> Piece:
    """Grow one tree, reordering `columns`. Its nodes name columns by their place in the matrix."""
    rows = np.empty(len(columns.origins), ROW)
    rows["target"], rows["weight"] = y[columns.origins], weight[columns.origins]
    traits = plan.marked(columns.traits, columns.positions)
    if splitter["criterion"][0] == ABSOLUTE_ERROR:
        traits["tallied"] = traits["categorical"]
    splitter = splitter.copy()
    splitter["screened"] = _can_screen(splitter, traits, rows["weight"])
    notes = np.empty(len(rows), np.int32)  # threads share it, each within its own node's range
    xlogx, vectors = _entropy_table(splitter, y, weight), plan.task.loss.vectors
    budget = max(_CELLS_A_TASK * len(rows) // (columns.entries.size + len(rows)), 1)
    by_thread: dict[int, _Buffers] = {}

    def grow_piece(top: Array) -> tuple[Piece, list[Array]]:
        thread = threading.get_ident()
        if thread not in by_thread:
            by_thread[thread] = _Buffers(columns, splitter, xlogx, notes)
        buffers = by_thread[thread]
        buffers.stack[:1] = top
        n_pending, n_nodes, n_levels = grow_nodes(
            buffers.splitter,
            columns.entries,
            traits,
            rows,
            columns.origins,
            buffers.bins,
            buffers.scratch,
            buffers.running,
            vectors,
            columns.sparse,
            buffers.stack,
            buffers.nodes,
            buffers.levels,
            1 if top["depth"][0] == 0 and workers.threads > 1 else budget,  # share out at once
        )
        nodes = {name: buffers.nodes[name][:n_nodes].copy() for name in _KEPT}
        piece = nodes, buffers.levels[:n_levels].copy()
        pending = buffers.stack[:n_pending].copy()
        return piece, [pending[index : index + 1] for index in range(n_pending)]

    root = np.zeros(1, NODE)
    root["end"], root["lower"], root["upper"] = len(rows), -np.inf, np.inf
    pieces = []
    workers = workers.worth(columns.entries.size)
    with workers.track("Growing", len(rows)) as advance:
        for nodes, levels in workers.drain(grow_piece, [root]):
            pieces.append((nodes, levels))
            reached = nodes["end" if nodes["column"][-1] < 0 else "start"][-1]
            advance(int(reached - nodes["start"][0]))
    pieces.sort(key=lambda piece: (piece[0]["start"][0], piece[0]["depth"][0]))
    nodes = {name: np.concatenate([piece[name] for piece, _ in pieces]) for name in _KEPT}
    nodes["column"] = np.append(columns.positions, -1)[nodes["column"]]
    return nodes, np.concatenate([levels for _, levels in pieces])

"""Which leaf each row falls in."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from prunus.common.arrays import Array, read_only
from prunus.common.workers import Workers
from prunus.data.features import encode_features, find_novelties, novelty_notice
from prunus.data.frames import as_frame
from prunus.data.normal import fill_from_normal
from prunus.data.text.reader import TextReader
from prunus.kernels.tree.descend import IN_FLIGHT, find_leaves
from prunus.model.fitted import Model
from prunus.model.tree import Shape

_ROWS_A_TASK = 65_536


def descend(tree: Shape, matrix: Array, workers: Workers | None = None) -> Array:
    """Each encoded row's leaf, as an index into the tree."""
    if not (matrix.flags.aligned and (matrix.flags.c_contiguous or matrix.flags.f_contiguous)):
        matrix = matrix.copy()
    row_step, column_step = (matrix.shape[1], 1) if matrix.flags.c_contiguous else (1, len(matrix))
    cells = read_only(matrix.ravel(order="K"))
    leaves = np.empty(len(matrix), np.int64)

    def descend_block(start: int) -> None:
        find_leaves(
            cells[start * row_step :],
            row_step,
            column_step,
            tree.column,
            tree.threshold,
            tree.children,
            tree.blank_left,
            tree.others_left,
            tree.level_starts,
            tree.levels,
            np.empty(IN_FLIGHT, np.int64),
            leaves[start : start + _ROWS_A_TASK],
        )

    starts = range(0, len(matrix), _ROWS_A_TASK)
    (workers if workers and len(starts) > 1 else Workers()).map(descend_block, starts)
    return leaves


def descend_model(model: Model, matrix: Array, workers: Workers | None = None) -> Array:
    if model.normal:
        matrix = fill_from_normal(model.normal, matrix)
    return descend(model.tree, matrix, workers)


@dataclass(frozen=True, eq=False)
class Routed:
    """New rows, encoded and sent down the chosen tree."""

    matrix: Array
    leaves: Array
    novelties: dict[str, int]  # by column, how many rows had a value that training never did
    n_novel: int
    notes: list[str]  # on how their text was read

    @property
    def notices(self) -> list[str]:
        return self.notes + [novelty_notice(self.novelties, self.n_novel)] * bool(self.n_novel)


def route(
    model: Model, table: Any, n_jobs: int | None = None, reader: TextReader | None = None
) -> Routed:
    """The batches of one file share a `reader`."""
    frame, reader = as_frame(table), reader or TextReader(model.schema.columns)
    reader.notes += frame.notes
    matrix = encode_features(model.schema, frame, model.needed_columns, reader)
    workers = Workers.from_n_jobs(n_jobs)
    novel = find_novelties(model.schema, matrix, model.used_columns, workers)
    return Routed(
        matrix,
        descend_model(model, matrix, workers),
        {name: int(mask.sum()) for name, mask in novel.items()},
        int(np.any(list(novel.values()), axis=0).sum()),
        reader.notes,
    )

"""Levels with too few rows to learn from, or to name. They travel together, as "other"."""

from dataclasses import replace
from itertools import compress

import numpy as np
from msgspec.structs import replace as amend

from prunus.common.arrays import Array
from prunus.data.dataset import Dataset
from prunus.model.schema import RARE_ROWS, SMALL_TABLE, UNSEEN, Column, Schema

RARE_AMONG_NAMES = 20  # rows; in a column of mostly rare levels, a few alike are just one family


def without_rare_levels(column: Column, counts: Array, n_rows: int) -> Column:
    """Return the column without its rare levels, keeping only their number and share of rows.

    `counts` has the rows of each level. A level without any rows is dropped, and not counted as
    rare.
    """
    common = counts >= (1 if n_rows < SMALL_TABLE else RARE_ROWS)
    if counts[~common].sum() > counts[common].sum():
        common = counts >= RARE_AMONG_NAMES
    return amend(
        column.with_levels(tuple(compress(column.levels, common))),
        n_rare=int(np.count_nonzero(counts[~common])),
        rare_share=float(counts[~common].sum() / n_rows),
    )


def pool_rare_levels(data: Dataset) -> Dataset:
    live, columns = data.weight > 0, list(data.schema.columns)
    for position, column in enumerate(columns):
        if column.unordered and not column.left_out:
            codes = data.matrix[live, position]
            counts = np.bincount(codes[codes >= 0].astype(np.int64), minlength=len(column.levels))
            columns[position] = without_rare_levels(column, counts, len(codes))
    schema = amend(data.schema, columns=tuple(columns))
    return replace(data, schema=schema, matrix=recode(data.matrix, data.schema, schema))


def recode(matrix: Array, source: Schema, wanted: Schema) -> Array:
    """Convert rows that one schema encoded to the columns and level codes of another."""
    if source.names != wanted.names:
        positions = [source.position(name) for name in wanted.names]
        matrix = matrix[:, positions]
        source = amend(source, columns=tuple(source.columns[index] for index in positions))
    pairs = enumerate(zip(source.columns, wanted.columns, strict=True))
    changed = [position for position, (old, new) in pairs if old.levels != new.levels]
    if changed:
        matrix = matrix.copy(order="F")
    for position in changed:
        places = {level: code for code, level in enumerate(wanted.columns[position].levels)}
        new_codes = [places.get(level, UNSEEN) for level in source.columns[position].levels]
        codes = matrix[:, position]
        known = codes >= 0
        codes[known] = np.array(new_codes)[codes[known].astype(np.int64)]
    return matrix

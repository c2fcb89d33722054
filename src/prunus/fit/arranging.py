"""Putting rows and columns in an order that depends only on their values.

Folds, random draws and ties follow this order, so shuffling a table changes no tree. It reads
ranks, so a change of units does not either.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from prunus.common.arrays import Array
from prunus.common.workers import Workers
from prunus.data.dataset import Dataset
from prunus.fit.units import find_units
from prunus.growing.sorted_columns import ranks_of


def lexical_ranks(ranks: Iterable[Array], n_rows: int) -> Array:
    """Return each row's rank among the distinct rows, sorted by each column in turn."""
    keys, n_keys = np.zeros(n_rows, np.int64), 1
    for column in ranks:
        n_values = int(column.max()) + 1
        if n_keys * n_values >= 2**53:
            keys = ranks_of(keys.astype(float)).astype(np.int64)
            if (n_keys := int(keys.max()) + 1) == n_rows:
                return keys
        keys, n_keys = keys * n_values + column, n_keys * n_values
    return ranks_of(keys.astype(float))


def _column_order(data: Dataset, live: Array | slice, ranks: dict[int, Array]) -> list[int]:
    """Order the columns that vary: those of few values first, as their questions are simpler."""
    columns = data.schema.columns
    n_values = {index: int(column.max()) + 1 for index, column in ranks.items()}
    varying = [index for index in ranks if n_values[index] > 1]

    # Columns with equally many values are told apart by how they go with whole rows. Those with
    # many levels have no say in that, so that one which is never used changes nothing.
    signatures = np.zeros(len(data.y[live]), np.int64)
    for index in varying:
        if not columns[index].has_many_levels:
            signatures += ranks[index].astype(np.int64) ** 2 * n_values[index]
    signatures = pd.util.hash_array(signatures).view(np.int64)

    def key(index: int) -> tuple[object, ...]:
        column, highest = columns[index], np.fmax.reduce(data.matrix[live, index])
        fingerprint, name = int(signatures @ ranks[index]), column.name
        return column.has_many_levels, n_values[index], fingerprint, highest, len(name), name

    return sorted(varying, key=key)


def _by_rank(amounts: Sequence[Array | None], live: Array | slice) -> Iterable[Array]:
    return (ranks_of(part[live].astype(float)) for part in amounts if part is not None)


def arrange(data: Dataset, workers: Workers, sampled: float = 1.0) -> tuple[Dataset, list[str]]:
    """Return the data with its `row_order`, `column_order` and `units`, and what those units join.

    `sampled` is the share of a larger table that these rows are.
    """
    rows = np.flatnonzero(data.weight)
    live = slice(None) if len(rows) == len(data) else rows
    usable = [index for index, column in enumerate(data.schema.columns) if not column.left_out]
    each = workers.worth(data.matrix.size).map(lambda i: ranks_of(data.matrix[live, i]), usable)
    ranks = dict(zip(usable, each, strict=True))
    order = _column_order(data, live, ranks)
    many = [index for index in order if data.schema.columns[index].has_many_levels]
    ordinary = order[: len(order) - len(many)]

    by_ordinary = lexical_ranks((ranks[index] for index in reversed(ordinary)), len(rows))
    twins, places = by_ordinary, by_ordinary
    if by_ordinary.max() + 1 < len(rows):
        by_many = [ranks[index] for index in many]
        twins = lexical_ranks([by_ordinary, *by_many], len(rows))
        keys = [data.order, data.groups, *(codes for _, codes in sorted(data.entities.items()))]
        outcomes = _by_rank([data.y, data.weight], live)
        places = lexical_ranks([by_ordinary, *outcomes, *by_many, *_by_rank(keys, live)], len(rows))
    canonical = np.argsort(places, kind="stable")
    data = replace(data, row_order=rows[canonical], column_order=np.array(order, np.int64))
    units, reasons = find_units(data, twins[canonical], sampled)
    return replace(data, units=units), reasons

"""Values that recur, with a like outcome each time: a patient, a shop, or the original of copies.

A tree may learn such a value by heart, through its own column or through others that go with it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from prunus.common import formats
from prunus.common.arrays import Array
from prunus.data.dataset import Dataset
from prunus.data.identifiers import nearly_all_distinct
from prunus.fit.units import BEYOND_CHANCE, LARGEST_UNIT, linked
from prunus.growing.sorted_columns import ranks_of
from prunus.model.schema import FEW_LEVELS, RARE_ROWS
from prunus.tasks.plan import EVIDENCE

MOST_KEYS = 3  # that are worth the refits
_FEW_DIMENSIONS, _PROBES, _MOST_ROWS = 8, 200, 30_000  # which keep the search for close rows quick


class Key(NamedTuple):
    name: str
    codes: Array  # by row; -1 for a blank, or a value too common to be one thing


def _recurs(codes: Array) -> bool:
    n_values = int(codes.max()) + 1
    return n_values > FEW_LEVELS and not nearly_all_distinct(n_values, len(codes))


def _chance_of_a_match(codes: Array) -> float:
    counts = np.bincount(codes)
    return float(counts @ (counts - 1.0) / len(codes) ** 2)


def _near_copies(columns: list[Array]) -> Iterator[Array]:
    """Yield codes for rows that agree in all these columns, and in all but the one that parts most.

    Agreement that independent columns would show is no sign of one original.
    """
    cells = (x.astype(np.int64) * len(columns) + i for i, x in enumerate(columns))
    hashes = list(map(pd.util.hash_array, cells))
    whole, chances = np.sum(hashes, axis=0), np.array(list(map(_chance_of_a_match, columns)))
    odd = int(np.argmin([len(pd.unique(whole - part)) for part in hashes]))
    for sums, matches in ((whole, chances), (whole - hashes[odd], np.delete(chances, odd))):
        codes = pd.factorize(sums)[0]
        if _recurs(codes) and _chance_of_a_match(codes) > BEYOND_CHANCE * matches.prod():
            yield codes


def _close_rows(columns: list[Array]) -> Array:
    """Return codes that join rows far closer in these columns' ranks than unrelated rows come."""
    from scipy.spatial import KDTree

    points, rng = np.column_stack([x / x.max() for x in columns]), np.random.default_rng(0)
    unrelated = rng.permuted(points, axis=0)
    usual = np.median(KDTree(unrelated).query(unrelated[:_PROBES], [2])[0])
    found = KDTree(points).query(points, RARE_ROWS, distance_upper_bound=usual / 4)[1]
    rows, places = np.nonzero(found < len(points))
    return linked(rows, found[rows, places], len(points))


def _likeness(codes: Array, errors: Array, is_ordered: bool) -> float:
    """Return the share of the errors' variance that rows with one code surely have in common.

    What neighbouring numbers have in common too counts against it: they are then a measure, which
    holds for a new number, and no label.
    """
    counts, shared = np.bincount(codes), 0.0
    for part in errors:
        sums = np.bincount(codes, part)
        own = (sums**2 - np.bincount(codes, part**2)) / np.maximum(counts - 1, 1)
        means = np.pad(sums / counts, 1, "reflect")
        nearby = (sums * (means[:-2] + means[2:]))[counts > 1].sum() if is_ordered else 0.0
        shared += own.sum() - max(nearby, 0.0)
    by_chance = np.sqrt(2 * np.count_nonzero(counts > 1)) / len(codes)
    return float(shared / ((errors**2).sum() or 1.0) - EVIDENCE * by_chance)


def _is_fixed_by(column: Array, codes: Array) -> bool:
    one_of_each = np.empty(codes.max() + 1, column.dtype)
    one_of_each[codes] = column
    return bool((one_of_each[codes] == column).all())


def _name(data: Dataset, codes: Array, ranks: dict[int, Array]) -> str:
    """Name a key by the column that looks most like its label, or else by all that it fixes."""
    columns = data.schema.columns
    fixed = [index for index in sorted(ranks) if _is_fixed_by(ranks[index], codes)]
    same = [index for index in fixed if ranks[index].max() == codes.max()]
    labels = [i for i in same if columns[i].kind != "number" or columns[i].whole]
    if not labels:
        return formats.names([columns[index].name for index in fixed or sorted(ranks)], 3)
    spans = {i: np.nanmax(data.matrix[:, i]) - np.nanmin(data.matrix[:, i]) for i in labels}
    return columns[min(labels, key=lambda i: (columns[i].kind != "category", spans[i]))].name


def recurring_keys(data: Dataset, least_likeness: float) -> list[Key]:
    """Return the few ways to group the rows under which their outcomes are most alike."""
    rows, columns = data.rows_of(data.weight > 0), data.schema.columns
    ranks = {int(index): ranks_of(data.matrix[rows, index]) for index in data.usable_columns}
    weight, outcomes = data.weight[rows], np.array(data.task.loss.as_numbers(data.y[rows]))
    errors = weight * (outcomes - np.average(outcomes, 1, weight)[:, None])
    candidates = [(x, i) for i, x in ranks.items() if _recurs(x)]
    coarse = [x for x in ranks.values() if not nearly_all_distinct(x.max() + 1, len(rows))]
    candidates += [(codes, -1) for codes in (_near_copies(coarse) if coarse[1:] else ())]
    fine = [x for x in ranks.values() if nearly_all_distinct(x.max() + 1, len(rows))]
    if fine[1:] and len(rows) <= _MOST_ROWS:
        close = _close_rows(fine[:_FEW_DIMENSIONS])
        candidates += [(close, -1)] if _recurs(close) else []
    likeness = [_likeness(x, errors, i >= 0 and not columns[i].unordered) for x, i in candidates]
    alike = [candidates[i] for i in np.argsort(likeness)[::-1] if likeness[i] > least_likeness]

    keys, taken = list[Key](), list[Array]()
    for found, _ in alike:
        if len(keys) == MOST_KEYS:
            break
        # A model's power and weight part the rows nearly as the model does, which is the finer.
        finer = [x for x in alike if x[0].max() <= 2 * found.max() and _is_fixed_by(found, x[0])]
        codes, index = max(finer, key=lambda x: (x[0].max(), x[1] >= 0))
        if any(x.max() == codes.max() and _is_fixed_by(x, codes) for x in taken):
            continue
        is_alone = np.bincount(codes)[codes] > LARGEST_UNIT * len(rows)
        if index >= 0:
            is_alone |= np.isnan(data.matrix[rows, index])
        by_row = np.full(len(data), -1)
        by_row[rows] = np.where(is_alone, -1, codes)
        keys.append(Key(_name(data, codes, ranks), by_row))
        taken.append(codes)
    return keys

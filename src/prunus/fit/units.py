"""Rows that are not separate evidence: those of one group or entity, and copies of one row.

Such rows form a unit, and a unit is never divided between training and validation.
"""

import numpy as np
import pandas as pd

from prunus.common.arrays import Array
from prunus.data.dataset import Dataset
from prunus.data.identifiers import FEW_REPEATS
from prunus.model.schema import FEW_LEVELS, RARE_ROWS

LARGEST_UNIT = 0.2  # of the rows; a second way of grouping is ignored if it would join more
UNLIKELY = 0.5  # a row is no coincidence if chance would give it fewer twins than this
BEYOND_CHANCE = 2.5  # times as many twins as independent columns would give
LEAST_COPIED = 0.005  # of the rows; fewer flatter no score
DISAGREEMENT = 0.05  # on the target among twins, as a share of that among all rows


def _chance_of_each(values: Array, is_number: bool) -> Array:
    """Return, for each row, the chance that another row has exactly its value."""
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    chances = counts[codes] / len(values)
    gaps = np.diff(distinct[np.isfinite(distinct)] / 2)
    if is_number and len(gaps) > FEW_LEVELS:  # a fine scale has many values that no row took
        chances *= np.where(np.isfinite(values), gaps.min() / np.median(gaps), 1)
    return chances


def _disagreement(sets: Array, y: Array) -> float:
    """Return the chance that a row's target differs from that of another row in its set."""
    outcomes = pd.factorize(y)[0]
    alike = pd.factorize(sets.astype(np.int64) * len(y) + outcomes)[0]
    return float(1 - np.mean((np.bincount(alike)[alike] - 1) / (np.bincount(sets)[sets] - 1)))


def find_copies(data: Dataset, rows: Array, twins: Array, sampled: float) -> Array:
    """Mark those of `rows` with twins (rows equal in every column) that chance cannot explain.

    `twins` has a code for each of them. `sampled` is the share of the table that they are.
    """
    n_twins, nothing = np.bincount(twins)[twins] - 1, np.zeros(len(rows), bool)
    n_distinct, fewest = twins.max() + 1, max(RARE_ROWS, LEAST_COPIED * len(rows))
    # Where the typical row recurs often it is a kind of thing, which new rows will be too.
    if len(rows) - n_distinct < fewest or np.median(np.bincount(twins)) > FEW_REPEATS:
        return nothing
    chances = np.ones(len(rows))
    for index in data.usable_columns:
        is_number = data.schema.columns[index].kind != "category"
        chances *= _chance_of_each(data.matrix[rows, index], is_number)
    unlikely = chances * n_distinct / sampled < UNLIKELY
    copies = unlikely & (n_twins > 0)
    expected = chances[unlikely].sum() * len(rows) / sampled
    if copies.sum() < 2 * fewest or n_twins[unlikely].sum() < BEYOND_CHANCE * expected:
        return nothing
    # Columns that go together make twins too, but only a copy is sure to repeat the target.
    y = data.y[rows]
    usual = _disagreement(np.zeros(len(rows), np.int64), y)
    return copies if _disagreement(twins[copies], y[copies]) < DISAGREEMENT * usual else nothing


def linked(firsts: Array, seconds: Array, size: int) -> Array:
    """Return a code for each of so many items, shared by those that pairs link, however far."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(firsts)), (firsts, seconds)), (size, size))
    return np.asarray(connected_components(links, directed=False)[1], np.int64)


def joined_units(units: Array, codes: Array) -> Array:
    """Return the units, merged wherever two of their rows share a code. -1 is no code."""
    size, known = len(units) + codes.max() + 1, codes >= 0
    return pd.factorize(linked(units[known], len(units) + codes[known], size)[units])[0]


def find_units(data: Dataset, twins: Array, sampled: float) -> tuple[Array | None, list[str]]:
    """Return each row's unit (None if all stand alone), and in words what was joined unasked.

    `twins` gives equal rows one code, and follows `data.row_order`.
    """
    rows, reasons = data.rows_of(data.weight > 0), []
    units = np.arange(len(rows)) if data.groups is None else pd.factorize(data.groups[rows])[0]
    entities = sorted(data.entities.items(), key=lambda item: (-item[1].max(), item[0]))
    links = [(f"Rows with the same {name!r}", codes[rows]) for name, codes in entities]
    if data.groups is None and (copies := find_copies(data, rows, twins, sampled)).any():
        n_copies = round((copies.sum() - len(np.unique(twins[copies]))) / sampled)
        reason = (
            f"{'About ' if sampled < 1 else ''}{n_copies:,} rows repeat another, more often than "
            "chance explains (if they are separate cases, say with groups= which rows belong "
            "together). Copies"
        )
        links.append((reason, np.where(copies, twins, -1)))
    for reason, codes in links:
        merged, largest = joined_units(units, codes), np.bincount(units).max()
        if largest == 1 or np.bincount(merged).max() <= max(LARGEST_UNIT * len(rows), largest):
            units = merged
            reasons.append(reason)
    if data.groups is None and not reasons:
        return None, []
    by_row = np.zeros(len(data), np.int64)
    by_row[rows] = units
    return by_row, reasons

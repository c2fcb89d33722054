"""The strategies for blanks. Each is fitted on the training rows of one tree."""

from dataclasses import dataclass

import numpy as np

from prunus.common import bounds
from prunus.common.arrays import Array, middle_values
from prunus.common.messages import InputError, counted, listed
from prunus.data.dataset import Dataset
from prunus.data.normal import fill_from_normal, fit_normal
from prunus.model.fitted import Normal
from prunus.model.options import Options


@dataclass(frozen=True, eq=False)
class Imputation:
    """The rows and columns to train on, and the way to fill their blanks."""

    rows: Array  # a mask
    columns: Array  # positions
    fills: tuple[float | None, ...] = ()
    normal: Normal | None = None
    notes: tuple[str, ...] = ()

    def fill(self, matrix: Array) -> Array:
        """Return the matrix with its blanks filled, or uncopied if this strategy fills nothing."""
        if self.normal:
            matrix = fill_from_normal(self.normal, matrix)
        if self.fills:
            matrix = np.where(np.isnan(matrix), np.array(self.fills, dtype=float), matrix)
        return matrix


def plan_imputation(data: Dataset, rows: Array, options: Options) -> Imputation:
    schema = data.schema.columns
    columns = data.usable_columns
    if options.missing == "learn":
        return Imputation(rows, columns)
    blank = np.isnan(data.matrix)[:, columns]
    blank_share = np.average(blank[rows], axis=0, weights=data.weight[rows])

    if options.missing == "drop_columns":
        dropped = blank_share > options.max_missing
        names = [schema[index].name for index in np.sort(columns[dropped])]
        note = f"Left out, as blank in over {options.max_missing:.0%} of rows: {listed(names, 20)}."
        return Imputation(rows, columns[~dropped], notes=(note,) if names else ())

    filled = ~blank[rows].all(axis=0)  # a column of nothing but blanks is ignored
    columns = columns[filled]
    if options.missing == "drop_rows":
        complete = rows & ~blank[:, filled].any(axis=1)
        if not complete.any():
            raise InputError("missing='drop_rows' leaves no rows to train on. Use missing='learn'.")
        n_dropped = int(rows.sum() - complete.sum())
        note = f"Left out {counted(n_dropped, 'row')} with blanks, of {rows.sum():,}."
        return Imputation(complete, columns, notes=(note,) if n_dropped else ())

    matrix, weight = data.matrix[rows], data.weight[rows]
    numeric = [int(index) for index in sorted(columns) if schema[index].kind == "number"]
    modelled = numeric if options.missing == "em" else []
    remedy = "Use missing='impute'."
    bounds.refuse_above(bounds.MAX_EM_COLUMNS, len(modelled), "Numeric columns for 'em'", remedy)
    fills: list[float | None] = [None] * len(schema)
    for index in set(columns) - set(modelled):
        fills[index] = typical(matrix[:, index], weight, schema[index].kind)
    normal = fit_normal(matrix, weight, modelled) if modelled else None
    return Imputation(rows, columns, tuple(fills), normal)


def typical(values: Array, weight: Array, kind: str) -> float | None:
    """Return the weighted mode of a category, or else the weighted median of the finite values."""
    known = np.isfinite(values)
    if not known.any():
        return None
    if kind == "category":
        distinct, codes = np.unique(values[known], return_inverse=True)
        weights = np.bincount(codes, weight[known])
        return float(distinct[np.argmax(weights >= weights.max() * (1 - 1e-12))])
    low, high = middle_values(values[known], weight[known])
    return low / 2 + high / 2 if kind == "number" else low

"""Dividing rows into training and validation."""

from collections.abc import Collection
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from prunus.common.arrays import Array
from prunus.common.messages import InputError
from prunus.data.dataset import Dataset, Fold
from prunus.model.options import Options, is_auto

HOLDOUT_PARTS = 4  # a quarter of the rows validate


def _deal(data: Dataset, n_parts: int, rng: np.random.Generator) -> Array:
    """Deal the rows into parts, and return each row's part, or -1 if it has no weight."""
    live = data.rows_of(data.weight > 0)
    parts, strata = np.full(len(data), -1), data.task.strata.of(data.y)
    if data.order is not None:  # consecutive blocks; rows of one moment stay together
        earlier = np.searchsorted(np.sort(data.order[live]), data.order[live])
        parts[live] = earlier * n_parts // len(live)
    elif data.units is not None:  # large units first, each to the part with the fewest rows
        _, firsts, members, sizes = np.unique(data.units[live], True, True, True)
        shuffled = rng.permutation(len(sizes))
        shuffled = shuffled[np.argsort(strata[live[firsts[shuffled]]], kind="stable")]
        homes, filled = np.empty(len(sizes), np.int64), [0] * n_parts
        for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")].tolist():
            homes[group] = home = filled.index(min(filled))
            filled[home] += sizes[group]
        parts[live] = homes[members]
    else:
        live = rng.permutation(live)
        live = live[np.argsort(strata[live], kind="stable")]
        parts[live] = np.arange(len(live)) % n_parts
    return parts


def _usable(folds: list[Fold], data: Dataset) -> list[Fold]:
    live = data.weight > 0
    return [(a & live, b & live) for a, b in folds if (a & live).any() and (b & live).any()]


def k_folds(data: Dataset, n_folds: int, rng: np.random.Generator) -> list[Fold]:
    """Return stratified, grouped or time-ordered folds, as the data asks; fewer if rows run out."""
    if data.groups is not None and data.order is not None:
        raise InputError("Folds follow groups or time order, not both. Pass a splitter as cv.")
    n_folds = min(n_folds, len(data))
    if data.order is not None:
        parts = _deal(data, n_folds + 1, rng)
        return _usable([(parts < part, parts == part) for part in range(1, n_folds + 1)], data)
    parts = _deal(data, n_folds, rng)
    return _usable([(parts != part, parts == part) for part in range(n_folds)], data)


def one_split(data: Dataset, n_parts: int, rng: np.random.Generator) -> list[Fold]:
    """Return one fold that validates on one part in `n_parts`: the latest, if rows are ordered."""
    return k_folds(data, n_parts - (data.order is not None), rng)[-1:]


def _mask(rows: Any, n_rows: int) -> Array:
    rows = np.asarray(rows)
    if rows.dtype == bool and rows.shape == (n_rows,):
        return rows
    if rows.ndim != 1 or (rows.size and rows.dtype.kind not in "iu"):
        raise InputError("cv must list (train, validation) pairs of row positions.")
    if rows.size and not 0 <= rows.min() <= rows.max() < n_rows:
        raise InputError(f"cv names rows outside the table's {n_rows:,}.")
    return np.bincount(rows.astype(np.int64), minlength=n_rows) > 0


def _split(data: Dataset, splitter: Any) -> Any:
    """Run a splitter on the user's rows, of which some may be repeated here, and some left out."""
    if data.sources is None:
        return splitter.split(data.matrix, data.y, data.groups)
    present, firsts = np.unique(data.sources, return_index=True)
    # A row that is left out belongs to no fold in the end, so a neighbour can stand in for it.
    rows = firsts.take(np.searchsorted(present, np.arange(data.n_sources)), mode="clip")
    table = data.take(rows)
    return splitter.split(table.matrix, table.y, table.groups)


def given_folds(data: Dataset, cv: Any) -> list[Fold]:
    """Return the folds of a splitter or a list. Both name the rows of the user's table."""
    if data.order is not None:
        raise InputError("order makes its own folds, so cv must be a number.")
    pairs, sources = _split(data, cv) if hasattr(cv, "split") else cv, data.sources_of(slice(None))
    folds = []
    for pair in pairs:
        if not isinstance(pair, Collection) or len(pair) != 2:
            raise InputError("cv must list (train, validation) pairs of row positions.")
        train, held = (_mask(rows, data.n_sources)[sources] for rows in pair)
        if (train & held).any():
            raise InputError("A fold of cv validates on rows that it trains on.")
        if data.groups is not None and np.isin(data.groups[held], data.groups[train]).any():
            raise InputError("cv divides a group between training and validation. Use GroupKFold.")
        folds.append((train, held))
    if not (folds := _usable(folds, data)):
        raise InputError("cv gave no fold with both training and validation rows.")
    return folds


def without_folds(data: Dataset, options: Options) -> Dataset:
    """Return the data without the roles that only folds could use. A test needs the groups."""
    plain = data.without_fold_roles()
    if data.groups is None or not options.sizing.tests_splits:
        return plain
    return replace(plain, by_role=plain.by_role | {"groups": data.groups})


def make_folds(data: Dataset, options: Options, seed: int, by_default: int) -> list[Fold]:
    """Return the folds that the method of sizing uses; none if the table is too small for any."""
    cv, kind, method = options.cv, options.sizing.folds, f"method={options.method!r}"
    if options.sizing.tests_splits:
        if data.order is not None:
            raise InputError(f"{method} has no folds, so it takes no order.")
    elif kind == "none" and (data.groups is not None or data.order is not None):
        raise InputError(f"{method} has no folds, so it takes no groups or order.")
    if kind == "none" or not options.procedure.chooses_size:
        return []
    if not is_auto(cv) and not isinstance(cv, Integral):
        if len(folds := given_folds(data, cv)) > 1 and kind == "one":
            raise InputError(f"{method} needs one split, but cv gave {len(folds)}.")
        return folds
    rng = np.random.default_rng(seed)
    if kind == "one":
        return one_split(data, HOLDOUT_PARTS if is_auto(cv) else int(cv), rng)
    n_folds = by_default if is_auto(cv) else int(cv)
    if kind == "repeated" and data.order is None:
        return [fold for _ in range(n_folds) for fold in one_split(data, HOLDOUT_PARTS, rng)]
    return k_folds(data, n_folds, rng)

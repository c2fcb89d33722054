"""Dividing rows into training and validation."""

from collections.abc import Collection
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from prunus.arrays import Array
from prunus.data.dataset import Dataset
from prunus.messages import InputError
from prunus.options import is_auto

Fold: TypeAlias = tuple[Array, Array]  # masks of the training and the validation rows

DEFAULT_FOLDS = 10
GUIDED_FOLDS = 5  # each needs a teacher, and ten chose no better
HOLDOUT_PARTS = 4  # a quarter of the rows validate
ONE_SPLIT = ("holdout", "reduced_error")


def _deal(data: Dataset, n_parts: int, rng: np.random.Generator) -> Array:
    """Each row's part, or -1 if it has no weight."""
    live = data.rows_of(data.weight > 0)
    parts = np.full(len(data), -1)
    if data.order is not None:  # consecutive blocks; rows of one moment stay together
        earlier = np.searchsorted(np.sort(data.order[live]), data.order[live])
        parts[live] = earlier * n_parts // len(live)
    elif data.units is not None:  # large units first, each to the part with the fewest rows
        _, firsts, members, sizes = np.unique(data.units[live], True, True, True)
        shuffled = rng.permutation(len(sizes))
        if data.n_classes:
            shuffled = shuffled[np.argsort(data.y[live[firsts[shuffled]]], kind="stable")]
        homes, filled = np.empty(len(sizes), np.int64), [0] * n_parts
        for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")].tolist():
            homes[group] = home = filled.index(min(filled))
            filled[home] += sizes[group]
        parts[live] = homes[members]
    else:
        live = rng.permutation(live)
        if data.n_classes:
            live = live[np.argsort(data.y[live].astype(np.int16), kind="stable")]
        parts[live] = np.arange(len(live)) % n_parts
    return parts


def _usable(folds: list[Fold], data: Dataset) -> list[Fold]:
    live = data.weight > 0
    return [(a & live, b & live) for a, b in folds if (a & live).any() and (b & live).any()]


def k_folds(data: Dataset, n_folds: int, rng: np.random.Generator) -> list[Fold]:
    """Stratified, grouped or time-ordered, as the data asks. Fewer if the rows run out."""
    if data.groups is not None and data.order is not None:
        raise InputError("Folds follow groups or time order, not both. Pass a splitter as cv.")
    n_folds = min(n_folds, len(data))
    if data.order is not None:
        parts = _deal(data, n_folds + 1, rng)
        return _usable([(parts < part, parts == part) for part in range(1, n_folds + 1)], data)
    parts = _deal(data, n_folds, rng)
    return _usable([(parts != part, parts == part) for part in range(n_folds)], data)


def one_split(data: Dataset, n_parts: int, rng: np.random.Generator) -> list[Fold]:
    """One part in `n_parts` validates: the latest, if there is a time order."""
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


def given_folds(data: Dataset, cv: Any) -> list[Fold]:
    """The folds of a splitter or a list."""
    if data.order is not None:
        raise InputError("order makes its own folds, so cv must be a number.")
    pairs = cv.split(data.matrix, data.y, data.groups) if hasattr(cv, "split") else cv
    # A list names rows of the user's table, each of which may stand for several here.
    sources = np.arange(len(data)) if hasattr(cv, "split") else data.sources_of(slice(None))
    n_named = len(data) if hasattr(cv, "split") else data.n_sources
    folds = []
    for pair in pairs:
        if not isinstance(pair, Collection) or len(pair) != 2:
            raise InputError("cv must list (train, validation) pairs of row positions.")
        train, held = (_mask(rows, n_named)[sources] for rows in pair)
        if (train & held).any():
            raise InputError("A fold of cv validates on rows that it trains on.")
        if data.groups is not None and np.isin(data.groups[held], data.groups[train]).any():
            raise InputError("cv divides a group between training and validation. Use GroupKFold.")
        folds.append((train, held))
    if not (folds := _usable(folds, data)):
        raise InputError("cv gave no fold with both training and validation rows.")
    return folds


def describe_folds(data: Dataset, folds: list[Fold]) -> str:
    divided = data.units is None or any(
        np.isin(data.units[held], data.units[train]).any() for train, held in folds[:1]
    )
    manner = "" if divided else "grouped "
    manner = "time-ordered " if data.order is not None else manner
    if len(folds) == 1:
        return f"{folds[0][1].sum():,} {manner}held-out rows"
    return describe_cross_validation(len(folds), manner)


def describe_cross_validation(n_folds: int, manner: str) -> str:
    return f"{n_folds}-fold {manner}cross-validation" if n_folds else ""


def make_folds(data: Dataset, cv: Any, method: str, seed: int, guided: bool = False) -> list[Fold]:
    """The folds that a method of sizing uses; none if the table is too small for any."""
    if method == "pessimistic":
        if data.groups is not None or data.order is not None:
            raise InputError("method='pessimistic' has no folds, so it takes no groups or order.")
        return []
    if not is_auto(cv) and not isinstance(cv, Integral):
        folds = given_folds(data, cv)
        if method in ONE_SPLIT and len(folds) > 1:
            raise InputError(f"method={method!r} needs one split, but cv gave {len(folds)}.")
        return folds
    rng = np.random.default_rng(seed)
    if method in ONE_SPLIT:
        return one_split(data, HOLDOUT_PARTS if is_auto(cv) else int(cv), rng)
    n_folds = (GUIDED_FOLDS if guided else DEFAULT_FOLDS) if is_auto(cv) else int(cv)
    if method == "cv_average" and data.order is None:
        return [fold for _ in range(n_folds) for fold in one_split(data, HOLDOUT_PARTS, rng)]
    return k_folds(data, n_folds, rng)

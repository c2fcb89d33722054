"""Encoding the columns that have a role, for a table in memory or a partition of one."""

import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from prunus.common import bounds
from prunus.common.arrays import Array
from prunus.common.formats import label_text
from prunus.common.messages import InputError, counted, listed
from prunus.data import columns as kinds
from prunus.data.frames import Frame, Origin, as_series, factorize
from prunus.model.roles import ROLES, called, keyword_of
from prunus.model.schema import BOOLEANS, DAY, Column, FollowUp, Target, as_labels, reads_as_yes
from prunus.tasks.base import CLASSIFICATION

_NO = ("0", "no", "n")
_PERIOD = r"\d{4}\W?(\d\d|Q\d|W\d\d)"  # a month, quarter or week whose text sorts as time does


def one_a_row(values: Any, role: str, n_rows: int) -> pd.Series:
    """Return the values that were given for a role. A single number stands for every row."""
    what = called(role)
    series = as_series(np.full(n_rows, values) if np.isscalar(values) else values, what)
    if len(series) != n_rows:
        raise InputError(f"{what} has {len(series):,} values for {counted(n_rows, 'row')}.")
    return series


def complete_column(values: Any, role: str, n_rows: int) -> pd.Series:
    """Return the values that were given for a role, and refuse any blank among them."""
    series = one_a_row(values, role, n_rows)
    if n_blank := int(series.isna().sum()):
        where = f"{called(role)} is blank (NaN) in {counted(n_blank, 'row')}"
        raise InputError(f"{where}. Fill them in or leave them out.")
    return series


def as_table(values: pd.Series, role: str) -> Frame:
    """Return a role's values as a table of one column, under their own name or its keyword."""
    name = keyword_of(role) if values.name is None else str(values.name)
    return Frame(values.to_frame(name), [name], True, Origin(values.index))


def _numbers(role: str, values: Any, n_rows: int) -> Array:
    column = Column(keyword_of(role), "number")
    return np.array(kinds.encode(column, complete_column(values, role, n_rows)))


def encode_weights(weight: Any, n_rows: int) -> Array:
    if weight is None:
        return np.ones(n_rows)
    weights = _numbers("weight", weight, n_rows)
    wrong = ~np.isfinite(weights) | (weights < 0)
    if wrong.any():
        raise InputError(
            f"Weights must be finite and not negative, but {weights[wrong][0]:g} is among them "
            f"({counted(int(wrong.sum()), 'such row')})."
        )
    return weights


def weights_and_repeats(
    by_role: Mapping[str, Any], shape: tuple[int, int]
) -> tuple[Array, Array | None]:
    """Return each row's weight; and, given frequencies, its position as often as it stands for.

    A row that stands for none has no weight.
    """
    weights = encode_weights(by_role.get("weight"), shape[0])
    if "frequency" not in by_role:
        return weights, None
    counts = _numbers("frequency", by_role["frequency"], shape[0])
    wrong = ~((counts >= 0) & (counts <= bounds.MAX_CLUSTER_ROWS) & (np.floor(counts) == counts))
    if wrong.any():
        raise InputError(
            f"A frequency counts rows, so it is a whole number from 0 to "
            f"{bounds.MAX_CLUSTER_ROWS:,}, but {counts[wrong][0]:g} is among them. Give shares "
            "and survey weights as weights."
        )
    most = min(bounds.MAX_ROWS, bounds.MAX_CELLS // shape[1])
    remedy = "Divide the counts by a round number."
    bounds.refuse_above(most, int(counts.sum()), "The rows that frequency stands for", remedy)
    return weights * (counts > 0), np.repeat(np.arange(shape[0]), counts.astype(np.int64))


def _refuse_unordered(keyword: str, values: pd.Series) -> None:
    is_ranked = isinstance(values.dtype, pd.CategoricalDtype) and values.dtype.ordered
    if is_ranked or pd.api.types.infer_dtype(values.astype(object)) != "string":
        return
    if not values.astype(str).str.fullmatch(_PERIOD).all():
        name = "it" if values.name is None else repr(values.name)
        raise InputError(f"{keyword}= needs numbers or dates, but {name} is text.")


def _status_text(label: object) -> str:
    """Return the text by which statuses are matched, in which true is 1 and false is 0."""
    text = label_text(label).strip().casefold()
    return str(int(BOOLEANS[text])) if text in BOOLEANS else text


def status_notes(values: pd.Series, follow_up: FollowUp) -> list[str]:
    """Name the statuses that training never had. Refuse them if no row then has the event."""
    distinct, known = factorize("event", values)[1], set(map(_status_text, follow_up.statuses))
    is_flag = pd.api.types.is_bool_dtype(values) and known - {"0", "1"}
    if not known or not (new := [x for x in distinct if is_flag or _status_text(x) not in known]):
        return []
    finding = f"{values.name!r} has {listed(new)}, but training had {listed(follow_up.statuses)}."
    if is_flag or _status_text(follow_up.happened) not in map(_status_text, distinct):
        raise InputError(f"{finding} Write them alike, so that the events can be found.")
    return [f"{finding} Those rows are taken as censored."]


def _encode_events(values: pd.Series, follow_up: FollowUp) -> Array:
    """Return 1 where the event happened, and 0 where the row was censored."""
    name = str(values.name or "event")
    codes, distinct = factorize(name, values)
    texts = list(map(_status_text, distinct))
    if follow_up.happened is not None:
        return np.equal(texts, _status_text(follow_up.happened))[codes].astype(float)
    if not all(reads_as_yes(text) or text in _NO for text in texts):
        raise InputError(
            f"{name!r} must say whether the event happened: 1 or 0, true or false, yes or no. It "
            f"has {listed(sorted(distinct, key=label_text))}. Name the value that means the event, "
            "with event_class=."
        )
    return np.array(list(map(reads_as_yes, texts)), float)[codes]


def encode_role(role: str, values: pd.Series, target: Target) -> Array:
    """Return a role's values as numbers: amounts, 1 for an event, codes of groups or ranks."""
    holds = ROLES[role].holds
    if holds == "event":
        return _encode_events(values, target.follow_up or FollowUp(role))
    if holds in ("number", "amount"):
        return _numbers(role, values, len(values))
    if holds == "moment":
        _refuse_unordered(keyword_of(role), values)
        is_unranked = getattr(values.dtype, "ordered", None) is False
        values = values.astype(object) if is_unranked else values
    return pd.factorize(values, sort=True)[0]


def target_of(values: pd.Series, task: str | None) -> Target:
    """Return the target of one column, with its classes if the task is classification."""
    name = "y" if values.name is None else str(values.name)
    return target_with(name, factorize(name, values)[1] if task == CLASSIFICATION else ())


def target_with(name: str, classes: Collection[Any]) -> Target:
    """Return the target that has these classes, sorted; or a number, if there are none."""
    if any(isinstance(value, float) and math.isinf(value) for value in classes):
        raise InputError(f"The target {name!r} contains infinity, which is no class.")
    remedy = "Group the rare ones or, if it is a number, use regression."
    bounds.refuse_above(bounds.MAX_CLASSES, len(classes), f"Classes in the target {name!r}", remedy)
    return Target(name, tuple(sorted(set(as_labels(list(classes))))))


def encode_target(target: Target, values: pd.Series) -> Array:
    """Return one column of a target as numbers or codes, and refuse what no tree can learn."""
    y, most = np.array(kinds.encode(target.column, values)), bounds.MAX_MAGNITUDE
    if target.classes and not (known := y >= 0).all():
        raise InputError(
            f"The target {target.name!r} has the class {values[~known].tolist()[0]!r}, "
            "which the tree never saw. Leave those rows out, or fit a new tree."
        )
    if not (largest := np.abs(y).max(initial=0.0)) <= most or 0 < largest < 1 / most:
        raise InputError(
            f"The target {target.name!r} reaches {largest:g}. It cannot contain infinity, "
            f"and its size must be between {1 / most:g} and {most:g}."
        )
    kinds.refuse_merging(target.name, values, y)
    return y


def in_days(values: pd.Series, notes: list[str]) -> pd.Series:
    """Return durations as numbers of days, and any other values as they are."""
    name = str(values.name or "y")
    if kinds.kind_of(name, values) != "duration":
        return values
    notes.append(f"{name!r} holds durations, which are read as numbers of days.")
    return pd.Series(kinds.encode(Column(name, "duration"), values) / DAY, name=values.name)

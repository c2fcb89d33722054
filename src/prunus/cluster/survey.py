"""The first pass: what each partition holds, in summaries of bounded size that merge."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace as amend

from prunus.cluster.sketches import Distinct, Sketch
from prunus.common import bounds
from prunus.common.arrays import Array
from prunus.common.formats import label_text
from prunus.common.messages import InputError, listed
from prunus.data import columns as kinds
from prunus.data.features import are_binary, are_whole
from prunus.data.frames import as_frame, factorize, refuse_misaligned
from prunus.data.identifiers import IDENTIFIER_NAME, has_too_many_values, names_entities
from prunus.data.role_columns import complete_column, encode_target, target_of, weights_and_repeats
from prunus.model.roles import keyword_of
from prunus.model.schema import Column, Kind, as_labels
from prunus.tasks import task_with

MAX_LEVELS = 10_000


@dataclass(frozen=True, eq=False)
class ColumnSurvey:
    column: Column
    n_filled: int
    distinct: Distinct  # empty unless the column could be an identifier
    sketch: Sketch
    overflowed: bool = False  # it has too many levels to list
    level_rows: Counter[str] = field(default_factory=Counter)  # if so, of some of them
    is_text: bool = False  # which has yet to be typed

    def __add__(self, other: "ColumnSurvey") -> "ColumnSurvey":
        mine, theirs = self.column, other.column
        main, rest = (mine, theirs) if self.n_filled else (theirs, mine)
        if self.n_filled and other.n_filled and _family(mine) != _family(theirs):
            raise InputError(
                f"The partitions disagree about column {mine.name!r}: one holds {_family(mine)}, "
                f"and another {_family(theirs)}. Convert it to one type."
            )
        levels = as_labels(list(dict.fromkeys(main.levels + rest.levels)))
        overflowed = self.overflowed or other.overflowed or len(levels) > MAX_LEVELS
        kind: Kind = "datetime" if main.kind == "date" and rest.kind == "datetime" else main.kind
        merged = Column(
            main.name,
            kind,
            () if overflowed else tuple(levels if main.ordered else sorted(levels)),
            ordered=main.ordered,
            whole=main.whole and rest.whole,
            binary=main.binary and rest.binary,
            has_blanks=mine.has_blanks or theirs.has_blanks,
            utc=main.utc,
            as_typed=main.as_typed,
            step=min(main.step, rest.step if self.n_filled and other.n_filled else main.step),
        )
        totals = self.n_filled + other.n_filled, self.distinct + other.distinct
        level_rows = Counter(dict(islice((self.level_rows + other.level_rows).items(), MAX_LEVELS)))
        sketch, is_text = self.sketch + other.sketch, self.is_text or other.is_text
        return ColumnSurvey(merged, *totals, sketch, overflowed, level_rows, is_text)

    def is_identifier(self) -> bool:
        possible = self.column.kind == "category" or self.column.whole
        counts = self.distinct.count(), self.n_filled
        return possible and has_too_many_values(self.column.name, *counts)

    def names_entities(self) -> bool:
        counts = self.distinct.count(), self.n_filled
        return self.is_identifier() and names_entities(self.column.name, *counts)


def _family(column: Column) -> str:
    if column.kind == "category":
        return "text" if column.has_text_levels else "codes"
    return "dates" if column.kind == "datetime" else f"{column.kind}s"


def _survey_column(name: str, values: pd.Series, counts: Array, categorical: bool) -> ColumnSurvey:
    """Summarise one column of a partition, in which each value stands for `counts` rows."""
    n_filled = int(values.count())
    has_blanks, nothing = n_filled < len(values), np.empty(0)
    if not n_filled:
        column = Column(name, "number", whole=True, binary=True, has_blanks=has_blanks)
        return ColumnSurvey(column, 0, Distinct.of(nothing), Sketch(nothing, nothing))
    kind = "category" if categorical else kinds.kind_of(name, values)
    if kind == "category":
        codes, levels = factorize(name, values)
        labels = np.array(list(map(label_text, levels)), object)
        overflowed = len(labels) > MAX_LEVELS
        column = kinds.describe(name, values[:0] if overflowed else values, kind)
        column = amend(column, has_blanks=has_blanks)
        level_rows, by_code = Counter[str](), np.bincount(codes + 1, counts)[1:]
        for label, rows in zip(labels[:MAX_LEVELS], by_code, strict=False):
            level_rows[label] += int(rows)
        is_text = not column.as_typed and any(isinstance(level, str) for level in levels)
        distinct, no_sketch = Distinct.of(labels), Sketch(nothing, nothing)
        return ColumnSurvey(column, n_filled, distinct, no_sketch, overflowed, level_rows, is_text)
    column = kinds.describe(name, values, kind)
    encoded = kinds.encode(column, values)
    kinds.refuse_merging(name, values, encoded)
    has_blanks = bool(np.isnan(encoded).any())
    encoded = encoded if counts.max() == 1 else np.repeat(encoded, counts)
    numbers, rows = np.unique(encoded[~np.isnan(encoded)], return_counts=True)
    whole = kind == "number" and bool(are_whole(numbers))
    column = amend(column, whole=whole, binary=whole and are_binary(numbers), has_blanks=has_blanks)
    keys = numbers if whole and IDENTIFIER_NAME.search(name) else nothing
    return ColumnSurvey(column, n_filled, Distinct.of(keys), Sketch.of(numbers, rows))


@dataclass(frozen=True, eq=False)
class Survey:
    lengths: tuple[int, ...]  # of each partition
    columns: tuple[ColumnSurvey, ...] = ()  # none if no row has weight
    rows: Counter[Any] = field(default_factory=Counter)  # with weight, by the task's strata
    lightest: float = np.inf
    heaviest: float = 0.0
    totals: Counter[Any] = field(default_factory=Counter)  # their weight
    n_lines: int = 0  # the rows with weight, each counted once whatever its frequency

    @property
    def n_rows(self) -> int:
        return self.rows.total()

    def __add__(self, other: "Survey") -> "Survey":
        lengths = self.lengths + other.lengths
        if not (self.totals and other.totals):
            return replace(self if self.totals else other, lengths=lengths)
        totals = self.totals + other.totals
        bounds.refuse_above(bounds.MAX_CLASSES, len(totals), "Classes", "Group the rare ones.")
        return Survey(
            lengths,
            tuple(mine + theirs for mine, theirs in zip(self.columns, other.columns, strict=True)),
            self.rows + other.rows,
            min(self.lightest, other.lightest),
            max(self.heaviest, other.heaviest),
            totals,
            self.n_lines + other.n_lines,
        )


def survey_partition(
    X: pd.DataFrame,
    by_role: dict[str, Any],
    names: list[str],
    categorical: Collection[str],
    task_name: str | None,
) -> Survey:
    if not len(X):
        return Survey((0,))
    frame = as_frame(X)
    if differing := sorted(set(frame.names) ^ set(names)):
        raise InputError(f"The partitions disagree about their columns: {listed(differing)}.")
    outcomes = complete_column(by_role["target"], "target", len(X))
    refuse_misaligned(X, **{keyword_of(role): values for role, values in by_role.items()})
    weights, repeats = weights_and_repeats(by_role, X.shape)
    if not (live := weights > 0).any():
        return Survey((len(X),))
    counts = np.ones(len(X), np.int64) if repeats is None else np.bincount(repeats, None, len(X))
    task, weights, counts = task_with(target_of(outcomes, task_name)), weights[live], counts[live]
    strata = task.strata.of(encode_target(task.target, outcomes)[live])

    def by_label(sums: Array) -> Counter[Any]:
        return +Counter(dict(zip(task.strata.labels, sums.tolist(), strict=False)))

    rows = by_label(np.bincount(strata, counts).astype(np.int64))
    totals = by_label(np.bincount(strata, weights * counts))
    columns = tuple(
        _survey_column(name, frame.column(position)[live], counts, name in categorical)
        for name, position in zip(names, map(frame.names.index, names), strict=True)
    )
    return Survey((len(X),), columns, rows, weights.min(), weights.max(), totals, int(live.sum()))


def merge_surveys(*surveys: Survey) -> Survey:
    return reduce(Survey.__add__, surveys)

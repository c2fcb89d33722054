"""The selected node: its rows, its candidate questions, and the one that is being set."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from prunus.common import formats
from prunus.common.arrays import Array
from prunus.common.messages import counted
from prunus.explorer.work import Work
from prunus.growing.sketch import Question
from prunus.model.schema import UNSEEN, Column
from prunus.steering.rows import Workbench
from prunus.steering.suggestions import candidates
from prunus.views.conditions import walk
from prunus.views.profiles import Profile, profile_of
from prunus.views.words import phrases, thresholds
from prunus.views.words.candidates import question_words
from prunus.views.words.targets import wording_of
from prunus.views.words.targets.base import Wording

_MOST_CANDIDATES, _MOST_ROWS, _MOST_COLUMNS, _MOST_LEVELS = 12, 15, 30, 4
_SMALL_BINS, _LARGE_BINS, _MOST_BARS = 12, 40, 60
_CHARTED_ROWS = 8000  # a small chart would look the same with more


class Bar(NamedTuple):
    key: float  # see `Profile`
    label: str
    rows: int
    figure: str
    height: float  # from 0 to 100
    strength: float  # from 0 to 1: few rows are drawn faint
    is_left: bool

    @property
    def is_blank(self) -> bool:
        return math.isnan(self.key)


def _label(column: Column, key: float) -> str:
    if math.isnan(key):
        return "(blank)"
    if column.kind == "category":
        return "(rare)" if key == UNSEEN else column.shown_levels([column.levels[int(key)]])[0]
    return "" if math.isinf(key) else thresholds.threshold(column, key)


def _as_typed(column: Column, threshold: float) -> str:
    if column.kind == "number":
        return repr(threshold).removesuffix(".0")
    return thresholds.threshold(column, threshold)


@dataclass(frozen=True, eq=False)
class NodePanel:
    work: Work

    @cached_property
    def bench(self) -> Workbench:
        return self.work.rows.bench(self.work.model)

    @cached_property
    def words(self) -> Wording:
        return wording_of(self.work.model)

    @cached_property
    def node(self) -> int:
        return self.bench.find(self.work.node)

    @property
    def of_class(self) -> str:
        """The words after a percentage that name its class, where there are more than two."""
        has_many = len(self.work.model.target.classes) > 2
        return f" for {self.words.subject(self.node)}" if has_many else ""

    @cached_property
    def _rows(self) -> Array:
        return self.bench.rows_at(self.node)

    @property
    def rule(self) -> list[str]:
        rule = next(rule for node, rule in walk(self.work.model) if node == self.node)
        return [phrases.brief(condition, _MOST_LEVELS) for condition in rule.values()]

    @cached_property
    def candidates(self) -> list[tuple[Question, float]]:
        return candidates(self.bench, self.node, self.work.rows.memory)

    def column_of(self, question: Question) -> Column:
        return self.bench.data.schema.columns[question.column]

    def _profile(self, question: Question, rows: Array, n_bins: int) -> Profile:
        shown = self.words.figures.shown[self.node]
        return profile_of(self.bench, rows, question.column, shown, n_bins, question.threshold)

    def _bars(self, question: Question, profile: Profile, means: Array) -> list[Bar]:
        """Return a profile's bars, on a scale that holds `means`.

        The scale starts at 0, unless all bars would then look alike.
        """
        low, high, column = means.min(), means.max(), self.column_of(question)
        low = min(low, 0.0) if low <= 0.7 * high or low == high else low - 0.2 * (high - low)
        heights = 100 * np.clip((profile.means - low) / (high - low or 1.0), 0.02, 1)
        strengths = np.minimum(0.25 + profile.rows / min(profile.rows.max(), 40), 1)
        as_rows = np.broadcast_to(profile.keys[:, None], (len(heights), question.column + 1))
        keys = profile.keys.tolist()
        parts = zip(
            keys,
            [_label(column, key) for key in keys],
            profile.rows.tolist(),
            map(self.words.figure, profile.means.tolist()),
            heights.round().tolist(),
            strengths.round(2).tolist(),
            question.sends_left(as_rows, np.arange(len(keys))).tolist(),
            strict=True,
        )
        return list(map(Bar._make, parts))

    def words_of(self, question: Question) -> str:
        return question_words(self.column_of(question), question, _MOST_LEVELS)

    def ranked(self) -> list[tuple[Question, float, list[Bar]]]:
        """List the best questions, each with the share of impurity it removes and a small chart."""
        searched = self.bench.for_questions  # the gains are of its target
        data, rows, listed = searched.data, self._rows, self.candidates[:_MOST_CANDIDATES]
        charted = rows[:: len(rows) // _CHARTED_ROWS + 1]
        profiles = [self._profile(question, charted, _SMALL_BINS) for question, _ in listed]
        criterion = searched.plan.criterion
        impurity = data.task.loss.impurity(criterion, data.y[rows], data.weight[rows])[0]
        scale = np.concatenate([x.means[x.rows >= min(x.rows.max(), 10)] for x in profiles])
        charts = (self._bars(x, each, scale) for (x, _), each in zip(listed, profiles, strict=True))
        return [
            (question, max(gain, 0) / (impurity or 1.0), bars[:: len(bars) // _MOST_BARS + 1])
            for (question, gain), bars in zip(listed, charts, strict=True)
        ]

    @cached_property
    def question(self) -> Question | None:
        """The question that is being set: the node's own, unless another column was chosen."""
        tree, column = self.work.model.tree, self.work.column
        found = next((x for x, _ in self.candidates if x.column == column), None)
        if tree.is_split[self.node] and column in (None, tree.column[self.node]):
            found = Question.at(tree, self.node)
        if found and found.others_left and self.column_of(found).kind == "category":
            # As `split` takes it: the levels that are named go first.
            return replace(found, others_left=False, blank_left=not found.blank_left)
        return found

    @property
    def blank_side(self) -> str:
        """The side of the form to which the node sends its blanks; empty for a new question."""
        assert self.question
        if self.question.column != self.work.model.tree.column[self.node]:
            return ""
        return "left" if self.question.blank_left else "right"

    def blank_choices(self) -> dict[str, str]:
        assert self.question
        best = {"": "where they fit best"}
        if self.column_of(self.question).kind == "category":
            return best | {"left": "with the first side", "right": "with the second side"}
        sides = {"left": "with the lower values", "right": "with the higher values"}
        return sides if self.blank_side else best | sides  # a new threshold never moves them

    @cached_property
    def _detailed(self) -> Profile:
        assert self.question
        return self._profile(self.question, self._rows, _LARGE_BINS)

    @cached_property
    def bars(self) -> list[Bar]:
        assert self.question
        return self._bars(self.question, self._detailed, self._detailed.means)

    def cuts(self) -> list[dict[str, Any]]:
        """List the thresholds that the slider stops at, and what each gives, leaving out blanks."""
        assert self.question
        profile, column = self._detailed, self.column_of(self.question)
        known = ~np.isnan(profile.keys)
        rows, weight, totals = (
            np.cumsum(x[known]) for x in (profile.rows, profile.weight, profile.totals)
        )

        def side(n_rows: int, total: float, of_weight: float) -> str:
            figure = self.words.figure(total / of_weight)
            return f"{figure}{self.of_class} in {counted(n_rows, 'row')}"

        return [
            {
                "value": _as_typed(column, key),
                "words": f"Up to it: {side(rows[i], totals[i], weight[i])}. Over it: "
                f"{side(rows[-1] - rows[i], totals[-1] - totals[i], weight[-1] - weight[i])}.",
            }
            for i, key in enumerate(profile.keys[known][:-1].tolist())
        ]

    def sample(self) -> list[list[str]]:
        """Return a header and the node's first rows, led by the target and the tree's columns."""
        model, table = self.work.model, self.work.rows.setup.train
        first = [*model.target.names, *(model.schema.names[index] for index in model.used_columns)]
        shown = set(table) - set(self.work.rows.setup.blanked)
        names = [x for x in dict.fromkeys([*first, *table]) if x in shown][:_MOST_COLUMNS]
        sources = self.bench.data.sources_of(self._rows)
        rows = np.flatnonzero(np.bincount(sources))[:_MOST_ROWS]
        cells = table.iloc[rows][names].to_numpy(object).tolist()
        texts = [["" if pd.isna(x) else formats.printable(x)[:40] for x in row] for row in cells]
        return [names, *texts]

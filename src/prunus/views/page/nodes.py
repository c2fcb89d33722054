"""Every node of any size that a report offers, worded once; and what its script needs of them."""

import math
import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from prunus.common import formats
from prunus.common.messages import InputError
from prunus.model.fitted import Model
from prunus.model.schema import HOUR, Column, round_times
from prunus.tasks.curves import of_nodes
from prunus.views.conditions import Condition, Rule, last_step, n_leaves_below, walk
from prunus.views.page.sizes import Size
from prunus.views.pictures.folding import unfolded
from prunus.views.pictures.leaves import Leaves, curve_points, leaves_of
from prunus.views.words import phrases
from prunus.views.words.adjustments import AdjustmentWords
from prunus.views.words.departures import departures
from prunus.views.words.splits import split_figures
from prunus.views.words.targets import wording_of
from prunus.views.words.targets.base import Wording

_WHOLE, _OVERVIEW = 16, 12  # groups: a larger tree opens folded to so many branches
_MOST_LEVELS, _MOST_DETAILS = 6, 5
_MOST_INDENTS = 48  # a deeper branch starts again from the left
# A row names its parent past this depth, and anywhere in a tree so deep that its lines crowd.
_PLAIN_DEPTH, _CROWDED_DEPTH = 14, 24
_THICKEST = 11.0
# By kind of column: the form's input, and what a unit of its value is in the model's encoding.
_INPUTS = {
    "number": ("number", 1),
    "duration": ("number", HOUR),
    "date": ("date", 1000),
    "datetime": ("datetime-local", 1000),
    "time": ("time", 1000),
    "month": ("date", None),  # not every browser has an input for months
    "category": ("select", 1),
}


class Rails(NamedTuple):
    """The lines to the left of a node's row."""

    indent: int
    most_indents: int  # of any row, by which the page sets the width of one
    passing: list[tuple[int, float]]  # the place and thickness of each line that runs on down
    parent: int | None  # its number, where lines alone are hard to follow


@dataclass(frozen=True, eq=False)
class Nodes:
    """A tree's nodes, ready for a page. There, a node goes by the number that users see."""

    model: Model  # cut to hold every size
    sizes: list[Size]

    @cached_property
    def words(self) -> Wording:
        return wording_of(self.model)

    @cached_property
    def leaves(self) -> Leaves:
        return leaves_of(self.words)

    @cached_property
    def scale(self) -> tuple[float, float, float]:
        return self.leaves.scale(list(range(len(self.model.tree))))

    def place(self, value: float) -> float:
        """Return a value's position along a bar, from 0 to 100."""
        low, _, high = self.scale
        return round(100 * float(min(max((value - low) / (high - low), 0), 1)), 2)

    @cached_property
    def long_lists(self) -> dict[str, int]:
        """The full text of each condition that was cut short so far, with its place among them."""
        return {}

    def shortened(self, brief: str, full: str) -> tuple[str, int | None]:
        """Return some words and, if they were cut short, the place of their full text."""
        place = None if brief == full else self.long_lists.setdefault(full, len(self.long_lists))
        return brief, place

    def _condition(self, condition: Condition) -> tuple[str, int | None]:
        return self.shortened(*(phrases.brief(condition, x) for x in (_MOST_LEVELS, phrases.ALL)))

    @cached_property
    def _thickness(self) -> list[float]:
        shares = self.model.tree.n_rows / self.model.tree.n_rows[0]
        return [round(1.5 + (_THICKEST - 1.5) * share, 1) for share in shares.tolist()]

    @cached_property
    def _depth(self) -> int:
        return int(self.model.tree.depth.max())

    def _rails(self, node: int) -> Rails:
        tree, depth = self.model.tree, int(self.model.tree.depth[node])
        indent = (depth - 1) % _MOST_INDENTS + 1 if depth else 0
        passing = []
        for place, above in enumerate(tree.path(node)[depth + 1 - indent :]):
            sibling = tree.right[tree.parent[above]]
            if sibling != above:
                passing.append((place, self._thickness[sibling]))
        is_hard = depth > _PLAIN_DEPTH or (depth > 0 and self._depth > _CROWDED_DEPTH)
        parent = int(self.model.node_numbers[tree.parent[node]]) if is_hard else None
        return Rails(indent, min(max(self._depth, 1), _MOST_INDENTS), passing, parent)

    def _curve(self, node: int, observed: bool) -> str:
        """Return a node's survival as an SVG path, in a square of side 100."""
        if self.model.tree.survival is None or (self.model.adjusted and not observed):
            return ""  # with adjustments, each row has a predicted curve of its own
        corners = curve_points(self.words, node, observed)
        return "M" + " ".join(f"{100 * x:.0f},{100 - 100 * y:.0f}" for x, y in corners)

    def _drawn(self, node: int, rule: Rule) -> dict[str, Any]:
        model, segments = self.model, self.leaves.segments(node, self.scale[1])
        return {
            "node": node,
            "number": int(model.node_numbers[node]),
            "step": self._condition(last_step(model, node, rule)) if node else ("All rows", None),
            "mark": phrases.hand_mark(model, node),
            "rails": self._rails(node),
            "thickness": self._thickness[node],
            "bar": [(self.place(a), self.place(b), colour) for a, b, colour in segments],
        }

    def footnotes(self) -> list[str]:
        """Return the notes on the conditions of the tree, and of any size's adjustments."""
        model = self.model
        texts = [phrases.step(model, node, rule, _MOST_LEVELS) for node, rule in walk(model)]
        for size in (model, *(size.model for size in self.sizes)):
            texts += AdjustmentWords.of(size).lines(_MOST_LEVELS) if size.adjusted else []
        return phrases.footnotes(model, texts)

    @cached_property
    def times(self) -> list[float]:
        """The times at which the page gives survival: those asked for, or else round ones."""
        extras, survival = self.model.extras, self.model.tree.survival
        if survival is None:
            return []
        end = float(survival[0][0, -1])
        if extras and extras.times and max(extras.times) > end:
            raise InputError(f"No row was followed past {formats.exact(end)}: give earlier times.")
        ticks = round_times(end)[1:]
        return list(extras.times) if extras and extras.times else ticks[:: -(-len(ticks) // 3)]

    def _survival(self, node: int) -> dict[str, str]:
        """Return a group's predicted survival by heading or, with adjustments, its observed."""
        if not self.times:
            return {}
        is_observed = bool(self.model.adjusted)
        (shares,) = of_nodes(self.model.tree, np.array([node]), np.array(self.times), is_observed)
        lead = "Observed survival" if is_observed else "Survival"
        return {
            f"{lead} at {formats.exact(time)}": formats.percent(share)
            for time, share in zip(self.times, shares, strict=True)
        }

    def outline(self) -> list[dict[str, Any]]:
        """Describe each node with only what it takes to draw the tree."""
        return [self._drawn(node, rule) for node, rule in walk(self.model)]

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        ends = {n for size in self.sizes for n in size.model.node_numbers[size.model.tree.leaves]}
        results = (size.validation for size in self.sizes if size.validation)
        others = {group.leaf: group for result in results for group in result.groups.itertuples()}
        causes = {
            size.model.node_numbers[leaf]: cause
            for size in self.sizes
            for leaf, cause in departures(size.model).items()
        }
        words, rows = self.words, []
        for node, rule in walk(self.model):
            row = self._drawn(node, rule)
            is_end = row["number"] in ends
            row |= {
                "rule": list(map(self._condition, rule.values())) if is_end else None,
                "conditions": list(rule.items()) if is_end else None,
                "low": words.figures.ranges[0][node],
                "high": words.figures.ranges[1][node],
                "other": others.get(row["number"]),
                "departure": causes.get(row["number"]),
                "details": dict(list(words.details(node).items())[:_MOST_DETAILS]),
                "survival": self._survival(node) if is_end or not node else {},
                "seen": split_figures(words, self.model, node),
                "curve": self._curve(node, observed=False) if is_end or not node else "",
                "observed_curve": self._curve(node, observed=True) if is_end or not node else "",
            }
            rows.append(row)
        return rows

    @property
    def fields(self) -> list[tuple[int, Column, str, list[str]]]:
        """The fields of the form that follows one case: each column, its input and its levels."""
        models = (self.model, *(size.model for size in self.sizes))
        indices = sorted({index for model in models for index in model.used_columns})
        used = ((index, self.model.schema.columns[index]) for index in indices)
        return [(i, x, _INPUTS[x.kind][0], x.shown_levels()) for i, x in used]

    def _question(self, node: int) -> dict[str, Any]:
        tree, numbers = self.model.tree, self.model.node_numbers
        threshold, column = float(tree.threshold[node]), int(tree.column[node])
        estimated = self.model.normal.columns if self.model.normal else ()
        return {
            "column": column,
            "threshold": threshold if math.isfinite(threshold) else None,
            "levels": tree.listed_levels(node).tolist() if tree.asks_levels[node] else None,
            "othersLeft": bool(tree.others_left[node]),
            "blankLeft": None if column in estimated else bool(tree.blank_left[node]),
            "children": numbers[[node + 1, tree.right[node]]].tolist(),
        }

    def _scale_of(self, size: Size) -> tuple[float, float]:
        """Return the ends of the part of the bars' scale that one size's groups need."""
        low, origin, high = leaves_of(size.words).scale(size.model.tree.leaves.tolist())
        is_part = origin == self.scale[1] and self.place(low) < self.place(high)
        ends = max(low, self.scale[0]), min(high, self.scale[2])
        return ends if is_part else self.scale[::2]

    def _size(self, size: Size) -> dict[str, Any]:
        model, tree, words = size.model, size.model.tree, size.words
        numbers = model.node_numbers.tolist()
        answers = words.task.answers.codes(tree.value).tolist()
        most = model.n_leaves if model.n_leaves <= _WHOLE else _OVERVIEW
        return {
            "count": size.count,
            "adjusted": size.adjustments and size.adjustments.for_script(self.times),
            "answers": {numbers[x]: answers[x] for x in tree.leaves},
            "folds": {
                numbers[x]: {
                    "words": words.span_words(x) if self.leaves.has_one_bar else words.folded(x),
                    "groups": f"{n_leaves_below(model, x):,} groups",
                    "bar": list(map(self.place, words.figures.span(x))),
                }
                for x in tree.splits.tolist()
            },
            "scale": [(self.place(end), words.figure(end)) for end in self._scale_of(size)],
            "overview": sorted(numbers[x] for x in unfolded(model, most, len(tree))),
        }

    @property
    def fingerprint(self) -> str:
        """A short text that differs wherever a number means another node, column or level."""
        model = self.model
        levels = [(index, column.name, levels) for index, column, _, levels in self.fields]
        meanings = repr((levels, model.node_numbers.tolist(), model.tree.column.tolist()))
        return f"{zlib.crc32(meanings.encode()):08x}"

    def for_script(self) -> dict[str, Any]:
        numbers = self.model.node_numbers.tolist()
        return {
            "root": numbers[0],
            "questions": {numbers[x]: self._question(x) for x in self.model.tree.splits.tolist()},
            "units": {index: _INPUTS[column.kind][1] for index, column, _, _ in self.fields},
            "sizes": list(map(self._size, self.sizes)),
            "answers": list(zip(self.leaves.answers, self.leaves.palette, strict=True)),
            "longLists": list(self.long_lists),
        }

"""The typed description of a tree's conditions, which every view and export reads."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from msgspec.structs import replace as amend

from prunus.model.adjustments import Step
from prunus.model.fitted import Model
from prunus.model.schema import Column, Label, Schema


@dataclass(frozen=True)
class Range:
    """Numbers or dates over `low` and up to `high`. An infinite end is no bound."""

    column: Column
    blank: bool
    low: float = -math.inf
    high: float = math.inf
    is_usual: bool = field(default=False, compare=False)  # see the function of this name

    @property
    def only_blanks(self) -> bool:
        return self.low >= self.high

    def __and__(self, other: "Range") -> "Range":
        low, high = max(self.low, other.low), min(self.high, other.high)
        return Range(
            self.column, self.blank and other.blank, low, high, self.is_usual and other.is_usual
        )


@dataclass(frozen=True)
class Levels:
    """The categories with these codes or, if `negated`, all the others, new ones included."""

    column: Column
    blank: bool
    codes: frozenset[int]
    negated: bool
    is_usual: bool = field(default=False, compare=False)

    @property
    def only_blanks(self) -> bool:
        return not self.codes and not self.negated

    def listed(self) -> list[Label]:
        return [self.column.levels[code] for code in sorted(self.codes)]

    def passing(self) -> list[int]:
        """Return the codes of the known levels that meet the condition."""
        known = range(len(self.column.levels))
        return [code for code in known if (code in self.codes) != self.negated]

    def __and__(self, other: "Levels") -> "Levels":
        negated = self.negated and other.negated
        if negated:
            codes = self.codes | other.codes
        elif self.negated or other.negated:
            codes = other.codes - self.codes if self.negated else self.codes - other.codes
        else:
            codes = self.codes & other.codes
        is_usual = self.is_usual and other.is_usual
        return Levels(self.column, self.blank and other.blank, codes, negated, is_usual)


Condition: TypeAlias = Range | Levels
Rule: TypeAlias = dict[int, Condition]  # by column, in the order first asked; all must hold


def is_estimated(model: Model, split: int) -> bool:
    """Say whether a blank in a split's column is first estimated, and so may go either way."""
    return model.normal is not None and model.tree.column[split] in model.normal.columns


def is_usual(model: Model, split: int) -> bool:
    """Say whether all that training never had goes to a split's heavier child, or on a tie right.

    One footnote then covers its blanks and new levels. Rare levels have a side of their own.
    """
    tree = model.tree
    column = model.schema.columns[tree.column[split]]
    is_left = tree.weight[split + 1] > tree.weight[tree.right[split]]
    blanks_follow = column.has_blanks or tree.blank_left[split] == is_left
    others_follow = column.kind != "category" or tree.others_left[split] == is_left
    return bool(blanks_follow and others_follow and not column.n_rare)


def branch(model: Model, node: int) -> Condition:
    """Return the condition that sends a row from a node's parent to the node."""
    tree = model.tree
    parent = int(tree.parent[node])
    column, left = model.schema.columns[tree.column[parent]], node == parent + 1
    blank = bool(tree.blank_left[parent]) == left
    usual = is_usual(model, parent)
    if is_estimated(model, parent):  # so that no branch claims the blanks
        column, usual = amend(column, has_blanks=False), True
    if column.kind == "category":
        codes = frozenset(tree.listed_levels(parent).tolist())
        return Levels(column, blank, codes, bool(tree.others_left[parent]) == left, usual)
    threshold = float(tree.threshold[parent])
    low, high = (-math.inf, threshold) if left else (threshold, math.inf)
    return Range(column, blank, low, high, usual)


def condition_of(schema: Schema, step: Step) -> Condition:
    """Return the condition under which a step applies."""
    column = schema.columns[step.column]
    if step.levels is not None:
        return Levels(column, step.blank, frozenset(step.levels), step.negated)
    threshold = math.inf if step.threshold is None else step.threshold
    low, high = (threshold, math.inf) if step.negated else (-math.inf, threshold)
    return Range(column, step.blank, low, high)


def walk(model: Model) -> Iterator[tuple[int, Rule]]:
    """Yield each node in preorder, with the conditions on its path merged by column."""
    tree = model.tree
    path: list[Rule] = [{}]
    yield 0, path[0]
    for node in range(1, len(tree)):
        del path[tree.depth[node] :]
        index, condition = int(tree.column[tree.parent[node]]), branch(model, node)
        if index in path[-1]:
            condition = path[-1][index] & condition  # type: ignore[operator]
        path.append(path[-1] | {index: condition})
        yield node, path[-1]


def leaf_rules(model: Model) -> dict[int, Rule]:
    return {node: rule for node, rule in walk(model) if not model.tree.is_split[node]}


def n_leaves_below(model: Model, node: int) -> int:
    return int((~model.tree.is_split[model.tree.subtree(node)]).sum())


def last_step(model: Model, node: int, rule: Rule) -> Condition:
    """Return the condition into a node, without the levels and blanks that cannot get that far."""
    merged, own = rule[model.tree.column[model.tree.parent[node]]], branch(model, node)
    if isinstance(own, Range) and not merged.only_blanks:
        return Range(own.column, merged.blank, own.low, own.high, own.is_usual)
    return replace(merged, is_usual=own.is_usual)

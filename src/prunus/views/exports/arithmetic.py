"""A tree with adjustments as arithmetic on its printed numbers, for each export to render."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

from prunus.model.adjustments import Adjusted, Adjustment, Slope
from prunus.model.fitted import Extras, Model
from prunus.model.schema import Column, Label
from prunus.predicting.adjusting import turning_point
from prunus.predicting.predict import baseline_at, range_offsets
from prunus.views.conditions import Condition, condition_of

_LEAST_EXPONENT = -700.0  # PostgreSQL raises an error where a power underflows
SIGNS = ("+", "-", "*", "/", ">=")  # these stand between their operands


@dataclass(frozen=True, eq=False)
class ByLeaf:
    """A value that is looked up by the number of a row's leaf."""

    values: dict[int, Label]  # in preorder


@dataclass(frozen=True)
class Total:
    """The name of the row's start with every adjustment applied, which is worked out once."""


@dataclass(frozen=True, eq=False)
class Operation:
    """A sign or a function with its operands. `coalesce` gives its second for a blank."""

    name: Literal["+", "-", "*", "/", ">=", "power", "exp", "least", "greatest", "coalesce"]
    operands: tuple["Expression", ...]


@dataclass(frozen=True, eq=False)
class Choice:
    """One constant where a test holds, and another where it does not."""

    test: Condition | Operation
    then: Label
    otherwise: Label


Expression: TypeAlias = float | Column | ByLeaf | Total | Operation | Choice


def needs_brackets(operand: Expression, operation: Operation) -> bool:
    """Say whether an operand must stand in brackets, where operations are written with signs."""
    if operation.name not in SIGNS or not isinstance(operand, Operation):
        return False
    return operand.name in SIGNS and (operation.name, operand.name) != ("+", "*")


def _within(value: Expression, low: Expression, high: Expression) -> Expression:
    return Operation("least", (Operation("greatest", (value, low)), high))


def effect_of(model: Model, adjustment: Adjustment, adds: bool) -> Expression:
    """Return what an adjustment adds to a row, or multiplies it by."""
    term, amount = adjustment.term, float(adjustment.amount)
    if not isinstance(term, Slope):
        return Choice(condition_of(model.schema, term), amount, 0.0 if adds else 1.0)
    cell = Operation("coalesce", (model.schema.columns[term.column], float(term.centre)))
    times = _within(cell, float(term.low), float(term.high))
    if term.centre:
        times = Operation("-", (times, float(term.centre)))
    if term.per != 1:
        times = Operation("/", (times, float(term.per)))
    return Operation("*" if adds else "power", (amount, times))


def total_of(model: Model, adjusted: Adjusted) -> Operation:
    """Return what `Total` stands for: the sum, or the product, of the start and the effects."""
    adds, leaves = adjusted.scale == "units", model.node_numbers[model.tree.leaves].tolist()
    start = ByLeaf({leaf: float(adjusted.starts[leaf]) for leaf in leaves})
    effects = (effect_of(model, adjustment, adds) for adjustment in adjusted.adjustments)
    return Operation("+" if adds else "*", (start, *effects))


def _of_classes(model: Model, adjusted: Adjusted) -> Iterator[Expression]:
    odds, under, over = turning_point(model)
    classes = model.target.classes
    yield Choice(Operation(">=", (Total(), odds)), classes[over], classes[under])
    for code in range(2):
        share: Expression = Total() if code == adjusted.odds_of else 1.0
        yield Operation("/", (share, Operation("+", (1.0, Total()))))


def _range_ends(model: Model, prediction: Expression, coverage: float) -> Iterator[Expression]:
    assert model.adjusted
    leaves = model.tree.leaves
    floor, ceiling = map(float, model.target.row_limits)
    for offsets in range_offsets(model, coverage)[leaves].T.tolist():
        offset: Expression = ByLeaf(
            dict(zip(model.node_numbers[leaves].tolist(), offsets, strict=True))
        )
        if model.adjusted.scale == "percent":
            offset = Operation("*", (offset, prediction))
        end = Operation("+", (prediction, offset))
        if floor > -math.inf:
            end = Operation("greatest", (end, Operation("least", (floor, prediction))))
        if ceiling < math.inf:
            end = Operation("least", (end, Operation("greatest", (ceiling, prediction))))
        yield end


def outputs_of(model: Model, adjusted: Adjusted) -> Iterator[Expression]:
    """Yield the columns of `Prediction.table` in its order, all but the leaf."""
    if adjusted.odds_of is not None:
        yield from _of_classes(model, adjusted)
        return
    extras = model.extras or Extras()
    prediction = _within(Total(), *map(float, adjusted.limits)) if adjusted.limits else Total()
    yield prediction
    if extras.coverage is not None:
        yield from _range_ends(model, prediction, extras.coverage)
    for hazard in baseline_at(model, extras.times).tolist() if extras.times else ():
        exponent = Operation("*", (-hazard, prediction))
        yield Operation("exp", (Operation("greatest", (exponent, _LEAST_EXPONENT)),))

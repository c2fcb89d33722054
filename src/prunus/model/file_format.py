"""The layout of a saved model. JSON has no NaN or infinity, so no field holds one."""

from typing import Annotated, Any, Literal

from msgspec import Meta, field

from prunus.model.adjustments import Adjusted
from prunus.model.bins import Bins
from prunus.model.fitted import Decision, Estimate, Normal, Provenance, RowDigest, Steering
from prunus.model.schema import Record, Schema, Target
from prunus.model.sizes import Curve, HeldOut

VERSION = 5
OF_RATES = ("deviance", "events", "exposure")
# Each of these figures is on all nodes or on none.
OPTIONAL = (
    "variance",
    *OF_RATES,
    "row_weight",
    "effective_rows",
    "class_rows",
    "survival",
    "predicted_survival",
    "quantiles",
    "life_table",
    "at_risk",
    "p_value",
)
# A `Model` and a `ModelFile` hold these fields alike, so saving and loading just copy them.
COPIED = (
    "held_out",
    "estimate",
    "size_estimates",
    "decision",
    "steering",
    "digests",
    "curves",
    "normal",
    "notes",
    "warnings",
    "adjusted",
    "adjusted_sizes",
)

Index = Annotated[int, Meta(ge=0, lt=2**31)]
Amount = Annotated[float, Meta(ge=0, le=1e150)]
Value = Annotated[float, Meta(ge=-1e75, le=1e75)]


class Split(Record, frozen=True):
    """The question that a saved node asks.

    With neither a threshold nor levels, it parts blanks (right) from all other values.
    """

    column: Index
    blank: Literal["left", "right"]
    others: Literal["left", "right"]  # where the levels that are not listed go
    collapse: Amount
    chosen: bool
    threshold: float | None = None
    levels: tuple[Index, ...] | None = None  # those that go the other way
    trust: Annotated[float, Meta(ge=0, le=1)] | None = None  # its shrinkage weight, if under 1


class Node(Record, frozen=True):
    number: Index
    rows: Annotated[int, Meta(ge=1, lt=2**53)]
    weight: Annotated[float, Meta(gt=0, le=1e150)]
    observed: tuple[Value, ...]
    value: tuple[Value, ...]
    impurity: Amount
    risk: Amount
    loss: Amount
    variance: tuple[Amount, ...] | None = None
    deviance: Amount | None = None
    events: Amount | None = None
    exposure: Amount | None = None
    row_weight: Annotated[float, Meta(gt=0, le=1e150)] | None = None
    effective_rows: Annotated[float, Meta(ge=1, lt=2**53)] | None = None
    class_rows: tuple[Annotated[int, Meta(ge=0, lt=2**53)], ...] | None = None

    survival: tuple[tuple[Amount, ...], tuple[Amount, ...]] | None = None
    predicted_survival: tuple[Annotated[float, Meta(ge=0, le=1)], ...] | None = None
    median: Amount | None = None
    quantiles: tuple[Value, ...] | None = None
    life_table: tuple[tuple[Amount, ...], ...] | None = None
    at_risk: tuple[Annotated[int, Meta(ge=0, lt=2**53)], ...] | None = None
    p_value: Annotated[float, Meta(ge=0, le=1)] | None = None
    split: Split | None = None


class Size(Record, frozen=True):
    penalty: Amount
    held_out: HeldOut | None = None


class ModelFile(Record, frozen=True):
    format: Literal["prunus"]
    version: int
    target: Target
    schema: Schema
    options: dict[str, Any]  # those that differ from their defaults
    recipe: Provenance
    nodes: tuple[Node, ...]  # in preorder, which fixes the shape
    sizes: tuple[Size, ...]
    costs: tuple[tuple[Value, ...], ...] | None = None
    held_out: HeldOut | None = None
    estimate: Estimate | None = None
    size_estimates: dict[int, Estimate] = field(default_factory=dict)
    decision: Decision | None = None
    steering: Steering | None = None
    digests: tuple[RowDigest, ...] = ()
    bins: tuple[Bins, ...] = ()
    curves: tuple[Curve, ...] = ()
    fills: tuple[float | None, ...] = ()
    normal: Normal | None = None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    adjusted: Adjusted | None = None
    adjusted_sizes: tuple[Adjusted, ...] = ()

"""The fitted model: a grown tree, the cut that was chosen, and what views need to know."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from prunus.common.arrays import Array
from prunus.model.adjustments import Adjusted, Adjustment
from prunus.model.bins import Bins
from prunus.model.options import Options
from prunus.model.schema import Record, Schema, Target
from prunus.model.sizes import Curve, HeldOut, Sizes
from prunus.model.tree import Tree


class Normal(Record, frozen=True):
    """A multivariate normal over standardised numeric columns, which fills their blanks."""

    columns: tuple[int, ...]
    centre: tuple[float, ...]
    scale: tuple[float, ...]
    mean: tuple[float, ...]
    covariance: tuple[tuple[float, ...], ...]


class Provenance(Record, frozen=True):
    """A record of how a tree was made: what each `auto` came to, and what was done since."""

    criterion: str
    prune_on: str
    scoring: str
    search: str
    shrinkage: float = 0.0
    validation: str = ""  # in words, such as "10-fold cross-validation"
    weighted: bool = False
    resized: bool = False  # by the user, after the fit
    limits: tuple[int, int] | None = None  # the depth and split size that method="limits" chose
    monotone: tuple[int, ...] = ()  # by column: the direction of the number, or of the last class
    outliers: bool = False  # some rows were restrained while the questions and size were chosen
    source: str = ""  # the name of the file that it learned from, without its folder
    optimism: float = 0.0  # held-out errors over training errors, if it has ranges for single rows
    reweights_costs: bool = False  # `class_weight` multiplies the costs, as up to format version 4


class Decision(Record, frozen=True):
    """The rule, set after the fit, by which chances become answers."""

    threshold: float | None = None  # the least chance at which the answer is the event
    top: float | None = None  # or the largest share of the rows that may get that answer
    costs: tuple[tuple[float, ...], ...] | None = None  # in place of the fit's
    are_profits: bool = False  # the costs are profits with a minus sign, and are worded as profits
    ignores_weights: bool = False  # `top` is a share of plain rows, as in files of version 4


class Ranking(Record, frozen=True):
    """A summary of how well the event's chance ranks some rows."""

    rate: float  # of the event, in all of them
    n_events: float
    captured: tuple[float, ...]  # the share of the events in the top 0%, 1%, ... 100% of the rows
    picked: tuple[float, float]  # the shares of the rows, and of the events, given that answer


class HarderRows(Record, frozen=True):
    """The score on rows that are new in one column, kept if clearly worse than the usual score."""

    column: str  # the date or counter in which they are later, or the column whose values are new
    score: float


class Estimate(Record, frozen=True):
    """The score on rows that had no part in growing or sizing the tree."""

    score: float
    low: float
    high: float
    baseline: float
    method: str
    drift: HarderRows | None = None  # rows later than those trained on
    new_units: HarderRows | None = None  # patients, shops or originals that were never seen
    with_outliers: float | None = None  # the score as given, if `score` is without some outliers
    ranking: Ranking | None = None
    loss: tuple[float, float] | None = None  # mean cost or absolute error: its own, the trivial one
    is_cheaper: bool = False  # than the trivial answer, by more than chance explains
    decision: Decision | None = None  # under which it was measured
    fixed_answer: int | None = None  # the class of the baseline, if the scored rows chose it
    is_better: bool = False  # than the baseline, row by row, by more than chance explains
    slope: tuple[float, float] | None = None  # of the outcomes on the estimates, and its error
    stability: tuple[str, str] | None = None  # any doubt that refits raised, and their summary


class RowDigest(Record, frozen=True):
    """What a model knows its training rows again by. See `prunus.data.digest`."""

    columns: tuple[int, ...]
    bits: bytes
    matched: float  # the training rows' mean agreement with the bits, from -1 to 1
    by_chance: float  # the most that honest new rows would have, by being equal to a training row


class Edit(Record, frozen=True):
    """One thing that was done to a tree by hand."""

    action: Literal["split", "grow", "refresh"]
    node: int
    words: str

    def __str__(self) -> str:
        return self.words


class Steering(Record, frozen=True):
    """A tree's edits, and the constraints they leave. Nodes go by the numbers that users see."""

    edits: tuple[Edit, ...] = ()
    by_hand: tuple[int, ...] = ()  # the splits whose column was chosen by hand
    given_cuts: tuple[int, ...] = ()  # those of them whose threshold or levels were too
    barred: tuple[tuple[int, int], ...] = ()  # a node, and a column that may not grow under it
    n_numbers: int = 0  # that nodes have ever had; none is used twice


class Extras(Record, frozen=True):
    """Further columns that a prediction or an export is asked for. No file holds them."""

    coverage: float | None = None  # of a range for each row
    times: tuple[float, ...] = ()  # at which to give survival


@dataclass(frozen=True, eq=False)
class Model:
    schema: Schema
    target: Target
    options: Options
    provenance: Provenance
    grown: Tree
    cut: Array
    numbers: Array  # by node of the grown tree: the number that users see, under every cut
    costs: Array | None = None  # [actual, predicted]
    sizes: Sizes | None = None  # an unpruned tree works them out only when asked
    held_out: HeldOut | None = None  # of the chosen cut
    estimate: Estimate | None = None
    size_estimates: dict[int, Estimate] = field(
        default_factory=dict
    )  # by parts plus one: the leaves
    decision: Decision | None = None
    steering: Steering | None = None
    digests: tuple[RowDigest, ...] = ()  # of the rows of the fit, and of any edit on other rows
    bins: tuple[Bins, ...] = ()  # of the columns that any size uses
    curves: tuple[Curve, ...] = ()
    fills: tuple[float | None, ...] = ()  # by column; its splits already send blanks that way
    normal: Normal | None = None
    notes: tuple[str, ...] = ()  # what was read and what was left out
    warnings: tuple[str, ...] = ()  # reasons to doubt the tree
    extras: Extras | None = None
    # With adjustments, a node's `value` is the mean prediction for its rows, and not a row's own.
    adjusted: Adjusted | None = None
    adjusted_sizes: tuple[Adjusted, ...] = ()  # what `prune` can give; the fewest parts first

    @cached_property
    def tree(self) -> Tree:
        """The chosen tree: the grown one, pruned to the cut."""
        return self.grown.apply_cut(self.cut)

    @cached_property
    def node_numbers(self) -> Array:
        """The numbers of the chosen tree's nodes."""
        return self.numbers[self.grown.reached(self.cut)]

    @cached_property
    def is_by_hand(self) -> Array:
        """A mask of the chosen tree's splits that were set by hand."""
        by_hand = self.steering.by_hand if self.steering else ()
        return np.logical_and(np.isin(self.node_numbers, by_hand), self.tree.is_split)

    @property
    def protected(self) -> Array:
        """The cut that resizing keeps: the questions set by hand, and those above them."""
        reached = np.flatnonzero(self.grown.reached(self.cut))
        return self.grown.with_ancestors(reached[self.is_by_hand])

    @property
    def n_leaves(self) -> int:
        return len(self.tree.leaves)

    @property
    def adjustments(self) -> tuple[Adjustment, ...]:
        return self.adjusted.adjustments if self.adjusted else ()

    def cut_of(self, size: Adjusted) -> Array:
        """Return the cut of a size with adjustments."""
        has_start = np.isin(self.numbers, list(size.starts))
        return np.logical_and(self.grown.is_split, has_start[self.grown.right])

    @property
    def n_parts(self) -> int:
        """The number of questions and adjustments. With none, every row gets the same answer."""
        return self.n_leaves - 1 + len(self.adjustments)

    @cached_property
    def used_columns(self) -> list[int]:
        """The positions of the columns that the chosen tree asks about, or adjusts by."""
        asked = self.tree.column[self.tree.splits].tolist()
        return sorted({*asked, *(adjustment.term.column for adjustment in self.adjustments)})

    @cached_property
    def needed_columns(self) -> list[int]:
        """The positions of the columns that a prediction reads, to ask about or to fill blanks."""
        return sorted({*self.used_columns, *(self.normal.columns if self.normal else ())})

    def importances(self) -> Array:
        """Return each column's share of the chosen tree's drop in impurity.

        With adjustments, that is its share of the variance that the parts add one by one.
        """
        tree = self.tree
        drops = tree.gains(tree.share * tree.impurity)[tree.splits]
        if adjusted := self.adjusted:
            starts = np.array([adjusted.starts[number] for number in self.node_numbers.tolist()])
            scores = starts if adjusted.scale == "units" else np.log(starts)
            left, right = tree.splits + 1, tree.right[tree.splits]
            shares = tree.share[left] * tree.share[right] / tree.share[tree.splits]
            drops = shares * (scores[left] - scores[right]) ** 2
        sums = np.zeros(len(self.schema.columns))
        np.add.at(sums, tree.column[tree.splits], np.maximum(drops, 0))
        for adjustment in self.adjustments:
            sums[adjustment.term.column] += adjustment.spread**2
        return sums / (sums.sum() or 1.0)


def number_nodes(tree: Tree, cut: Array, collapse: Array) -> Array:
    """Number the chosen tree from 0 in preorder, then the rest as larger sizes bring them in."""
    reached = tree.reached(cut)
    numbers = np.cumsum(reached) - 1
    rest = np.flatnonzero(~reached)
    rest = rest[np.argsort(-collapse[tree.parent[rest]], kind="stable")]
    numbers[rest] = np.arange(len(tree) - len(rest), len(tree))
    return numbers

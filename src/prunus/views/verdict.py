"""What a model says and how good it is, in a manager's words."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prunus.arrays import Array
from prunus.messages import counted
from prunus.model.fitted import Estimate, Model
from prunus.pruning.weakest_link import plain_losses
from prunus.views import formats

_POSITIVE = {"1", "true", "yes", "y"}

WEIGHTED = "Rates, means and scores are weighted; counts of rows are not."


@dataclass(frozen=True, eq=False)
class Voice:
    """Puts one model's nodes into words, the same way in every view."""

    model: Model
    decimals: int | None = None

    @property
    def target(self) -> str:
        return formats.printable(self.model.target.name)

    @property
    def n_classes(self) -> int:
        return len(self.model.target.classes)

    def label(self, code: int) -> str:
        return formats.printable(self.model.target.classes[code])

    @cached_property
    def focus(self) -> int:
        """Of two classes, the one whose chance is shown: the "yes", or else the rarer."""
        if self.label(self.n_classes - 1).casefold() in _POSITIVE:
            return self.n_classes - 1
        return int(np.argmin(self.model.tree.observed[0]))

    @cached_property
    def shown(self) -> Array:
        """By node, the column of `value` that stands for it."""
        if self.n_classes > 2:
            return self.model.decisions
        return np.full(len(self.model.tree), self.focus if self.n_classes else 0)

    def of_nodes(self, values: Array) -> Array:
        return values[np.arange(len(values)), self.shown]

    @cached_property
    def estimates(self) -> Array:
        return self.of_nodes(self.model.tree.value)

    def figure(self, value: float) -> str:
        """A chance, or a number of the target."""
        if self.n_classes:
            return formats.percent(value, self.decimals or 0)
        return formats.rounded(value, math.sqrt(self.model.tree.variance[0]), self.decimals)

    def decision(self, node: int) -> str:
        if self.n_classes:
            return self.label(self.model.decisions[node])
        return self.figure(self.estimates[node])

    def chance(self, node: int) -> str:
        return f"{self.figure(self.estimates[node])} chance of {self.label(self.shown[node])}"

    def outcome(self, node: int) -> str:
        return (
            f"{self.decision(node)} ({self.chance(node)})"
            if self.n_classes
            else self.decision(node)
        )

    def count(self, node: int) -> str:
        """A node's rows and, for classes, how many of them are of the class that is shown."""
        tree, n_rows = self.model.tree, self.model.tree.n_rows[node]
        if tree.class_rows is not None:
            hits = tree.class_rows[node, self.shown[node]]
        else:
            hits = tree.observed[node, self.shown[node]] * n_rows
        # A weighted model in a file of version 1 has only weighted rates.
        is_plain = self.n_classes and abs(hits - round(hits)) < 1e-6
        return f"{round(hits):,} of {n_rows:,}" if is_plain else counted(n_rows, "row")

    def caveats(self) -> list[str]:
        """What changes the meaning of the figures."""
        model = self.model
        facts = [
            (
                model.options.class_weight is not None,
                "Chances and rates are reweighted by class_weight: they are not real frequencies.",
            ),
            (model.recipe.weighted, WEIGHTED),
            (model.costs is not None, "Each decision is the cheapest, not always the likeliest."),
            (model.normal, "A blank number is first estimated from the row's other numbers."),
        ]
        return [sentence for applies, sentence in facts if applies]

    def finding(self) -> str:
        """What the tree found, in a sentence."""
        model, tree = self.model, self.model.tree
        if model.n_leaves == 1:
            return (
                f"The tree asks no question about {self.target}: every row gets the same answer, "
                f"{self.outcome(0)}."
            )
        importances = model.importances()
        ranked = sorted(model.used_columns, key=lambda index: -importances[index])
        names = [formats.printable(model.schema.names[index]) for index in ranked]
        columns = formats.joined(names[:3], "and")
        sentence = (
            f"Questions {'mainly ' * (len(names) > 3)}about {columns} sort the rows into "
            f"{model.n_leaves:,} groups"
        )
        if self.n_classes > 2:
            n_told = len(np.unique(model.decisions[tree.leaves]))
            told = f"{n_told} of the" if n_told < self.n_classes else "all"
            return f"{sentence}, which predict {told} {self.n_classes} values of {self.target}."
        what = f"the predicted {self.target}"
        if self.n_classes:
            what = f"the chance that {self.target} is {self.label(self.focus)}"
        low, high = (self.figure(end(self.estimates[tree.leaves])) for end in (np.min, np.max))
        return f"{sentence}, in which {what} runs from {low} to {high}."

    def score(self, value: float) -> str:
        return formats.percent(value, 1)

    def trivial(self) -> str:
        if self.n_classes:
            return f"always answering {self.decision(0)}"
        return f"always answering {self.decision(0)}, the overall figure,"

    def does(self, score: float) -> str:
        if self.n_classes:
            return f"is right for {self.score(score)} of rows"
        return f"explains {self.score(score)} of the variation in {self.target} (R²)"

    def remarks(self, estimate: Estimate) -> list[str]:
        """What the one figure for new rows would hide."""
        remarks = []
        if estimate.with_outliers is not None:
            remarks.append(
                "That is with the outliers capped. If they are real, and recur, the tree scores "
                f"{self.score(estimate.with_outliers)}."
            )
        if estimate.drift:
            column, later = formats.printable(estimate.drift.column), estimate.drift.score
            remarks.append(
                f"The {self.score(estimate.score)} is for new rows from the same stretch of "
                f"{column} as those that it learned from. The pattern drifts: trained on earlier "
                f"rows and tried on later ones, it scores {self.score(later)}. For a forecast, "
                "expect that figure."
            )
        return remarks

    def performance(self, estimate: Estimate | None = None) -> str:
        """How well the tree does, by the most honest figure at hand."""
        model, estimate = self.model, estimate or self.model.estimate
        if estimate:
            return (
                f"On new rows it {self.does(estimate.score)}, likely between "
                f"{self.score(estimate.low)} and {self.score(estimate.high)}; {self.trivial()} "
                f"scores {self.score(estimate.baseline)}. Measured by {estimate.method}."
            ) + "".join(f" {remark}" for remark in self.remarks(estimate))
        if model.held_out and model.sizes and model.sizes.held_out is not None:
            return (
                f"By {model.recipe.validation} it {self.does(model.held_out.score)}; "
                f"{self.trivial()} scores {self.score(model.sizes.held_out[0, 2])}. "
                "Those rows also chose the size, so this is a little optimistic."
            )
        tree = model.tree
        loss = plain_losses(tree, self.n_classes > 0, model.costs)[tree.leaves].sum()
        score = 1 - loss / (1.0 if self.n_classes else tree.variance[0] or 1.0)
        return (
            f"On its {counted(tree.n_rows[0], 'training row')} it {self.does(score)}. That "
            "flatters it: it has not been scored on new rows."
        )

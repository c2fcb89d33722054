"""A tree of classes in words."""

from functools import cached_property

import numpy as np

from prunus.common import formats
from prunus.common.arrays import Array
from prunus.common.messages import counted
from prunus.predicting.bands import WIDEST_BAND, BandedRows
from prunus.tasks.baselines import fixed_answer
from prunus.views.words.targets.base import Wording

_MOST_COSTS, _MOST_SHARES = 4, 4
_SMALL_RATE = 0.1  # under which whole percents would hide the differences between groups


def _share_picked(bands: BandedRows) -> str:
    """Write the share of the training rows that is picked, as closely as it is known."""
    least, most = (formats.percent(share, 1) for share in bands.bounds)
    if least == most:
        return most
    if not bands.bounds[0]:
        return f"at most {most}"
    if bands.bounds[1] - bands.bounds[0] > WIDEST_BAND:
        return f"between {least} and {most}"
    return f"about {formats.percent(bands.share_picked, int(bands.share_picked < _SMALL_RATE))}"


class ClassWording(Wording):
    def label(self, code: int) -> str:
        return self._labels[code]

    @cached_property
    def _labels(self) -> list[str]:
        return self.task.target.shown_classes

    def value(self, code: int) -> str:
        """Name a class where it follows the target's name, as in "Survived is 1"."""
        return self.task.target.shown_values[code]

    def observed(self, node: int) -> list[str]:
        """Write the share of any event and, among many classes, those of the commonest."""
        shares = self.tree.observed[node]
        codes = np.argsort(-shares.round(9), kind="stable")[: np.count_nonzero(shares)].tolist()
        if self.event is not None:
            codes = [self.event, *(x for x in codes if x != self.event and len(shares) > 2)]
        shown = codes if len(codes) <= _MOST_SHARES + 1 else codes[:_MOST_SHARES]
        parts = [f"{self.figure(shares[code])} {self.label(code)}" for code in shown]
        return parts + ([f"{len(codes) - len(shown)} more"] if shown != codes else [])

    @property
    def event(self) -> int | None:
        return self.task.target.event

    def subject(self, node: int) -> str:
        return self.label(self.figures.shown[node])

    def figure(self, value: float) -> str:
        is_small = self.event is not None and self.tree.observed[0, self.event] < _SMALL_RATE
        return formats.percent(value, int(is_small) if self.decimals is None else self.decimals)

    def overall(self, column: int) -> str:
        return f"rate of {self.target} = {self.value(column)}"

    def decision(self, node: int) -> str:
        return self.label(self.figures.decisions[node])

    def as_output(self, node: int) -> str:
        return self.value(self.figures.decisions[node])

    def outcome(self, node: int) -> str:
        chance = self.figure(self.figures.estimates[node])
        if self.figures.are_averages:  # its rows need not all get one answer
            return f"{chance} chance of {self.subject(node)} on average"
        return f"{self.decision(node)} ({chance} chance of {self.subject(node)})"

    def folded(self, node: int) -> str:
        return f"{self.span_words(node)} chance of {self.subject(node)}"

    def count(self, node: int) -> str:
        """Say how many of a node's rows are of the class that is shown."""
        n_rows, class_rows = self.tree.n_rows[node], self.tree.class_rows
        by_class = self.tree.observed[node] * n_rows if class_rows is None else class_rows[node]
        hits = by_class[self.figures.shown[node]]
        # A weighted model in a file of version 1 has only weighted rates.
        is_plain = abs(hits - round(hits)) < 1e-6
        return f"{round(hits):,} of {n_rows:,}" if is_plain else counted(n_rows, "row")

    def seen(self, node: int) -> str:
        count = self.count(node)
        return f"{count} rows were {self.subject(node)}" if " of " in count else count

    def task_name(self) -> str:
        return f"{self.task.name} ({formats.names(self.task.target.shown_values)})"

    def spread(self, what: str = "") -> str:
        if self.event is not None:
            chance = f"the chance that {self.target} is {self.value(self.event)}"
            is_flag = self.task.target.is_flag
            return super().spread(f"the chance of {self.subject(0)}" if is_flag else chance)
        n_told = len(np.unique(self.figures.decisions[self.tree.leaves]))
        told = f"{n_told} of the" if n_told < self.task.target.width else "all"
        return f"which predict {told} {self.task.target.width} values of {self.target}"

    def trivial(self, answer: int | None = None) -> str:
        if answer is None:
            answer = fixed_answer(self.figures.totals[0], self.task.costs)
        return f"always answering {self.label(answer)}"

    def monotone(self, direction: int) -> str:
        ways = ("fall", "rise")[::direction]  # of the first class and of the last
        first, *others = sorted(range(self.task.target.width), key=lambda code: code != self.event)
        rest = "".join(f", and that of {self.label(x)} only {ways[x]}" for x in others)
        return f"the chance of {self.label(first)} can only {ways[first]}{rest}"

    def _costs(self, costs: Array) -> str:
        pairs = np.argwhere(costs != 1 - np.eye(len(costs)))
        parts = [
            f"answering {self.label(said)} when it is {self.label(actual)} costs "
            f"{formats.exact(float(costs[actual, said]))}"
            for actual, said in pairs[:_MOST_COSTS]
        ]
        if len(pairs) > _MOST_COSTS:
            return f"{'; '.join(parts)}; and {len(pairs) - _MOST_COSTS:,} more costs are set"
        if (costs[~np.eye(len(costs), dtype=bool)] == 1).any():
            parts.append("any other mistake costs 1" if parts else "any mistake costs 1")
        return "; ".join(parts)

    def _profits(self, profits: Array) -> str:
        pairs = np.argwhere(profits)
        parts = [
            f"answering {self.label(said)} when it is {self.label(actual)} "
            f"{'earns' if profits[actual, said] > 0 else 'loses'} "
            f"{formats.exact(abs(float(profits[actual, said])))}"
            for actual, said in pairs[:_MOST_COSTS]
        ]
        if len(pairs) > _MOST_COSTS:
            parts.append(f"and {len(pairs) - _MOST_COSTS:,} more profits are set")
        return "; ".join(parts)

    def _policy_by_row(self, event: str, threshold: float) -> str:
        """Say which rows a tree with adjustments picks."""
        bands = self.figures.bands
        if bands and np.isinf(threshold):
            best = formats.percent(bands.shares[bands.chances.argmax()], 1)
            return (
                f"No row gets the answer {event}, so nobody is picked: the {best} of the training "
                "rows with the highest chances go together, and are more than the budget."
            )
        least = f"{formats.exact(round(100 * threshold, 10))}% or more"
        if bands and not bands.bounds[1]:
            return f"No row gets the answer {event}, so nobody is picked: no chance is {least}."
        share = f": that is {_share_picked(bands)} of the training rows" if bands else ""
        return f"The answer is {event} for each row whose own chance is {least}{share}."

    def policy(self) -> list[str]:
        costs, threshold, tree = self.task.costs, self.task.threshold, self.tree
        if threshold is None and costs is not None and self.task.answers.are_profits:
            rule = "Each decision is the most profitable, not always the likeliest"
            return [f"{rule}: {self._profits(-costs)}."]
        if threshold is None or self.event is None:
            rule = "Each decision is the cheapest, not always the likeliest"
            return [] if costs is None else [f"{rule}: {self._costs(costs)}."]
        event = self.label(self.event)
        if self.figures.are_averages:
            return [self._policy_by_row(event, threshold)]
        picked = tree.leaves[self.figures.decisions[tree.leaves] == self.event]
        if not picked.size:
            chances = self.figures.estimates[tree.leaves]
            best = self.figures.shares[tree.leaves][chances == chances.max()].sum()
            why = (
                f"{formats.percent(best, 1)} of the training rows share the highest chance, which "
                "is more than the budget"
                if np.isinf(threshold)
                else f"its chance is nowhere {formats.percent(threshold, 1)} or more"
            )
            return [f"No group gets the answer {event}, so nobody is picked: {why}."]
        share = formats.percent(self.figures.shares[picked].sum(), 1)
        return [
            f"The answer is {event} where its chance is {formats.percent(threshold, 1)} or more: "
            f"in {counted(len(picked), 'group')}, with {share} of the training rows."
        ]

    def as_in_sklearn(self, node: int, show_weights: bool) -> str:
        weights = self.tree.observed[node] * self.tree.weight[node]
        listed = ", ".join(f"{weight:.{self.decimals}f}" for weight in weights)
        answer = f"class: {self.value(self.figures.decisions[node])}"
        return f"weights: [{listed}] {answer}" if show_weights else answer

"""A tree of counts, or of survival, in words."""

import numpy as np

from prunus.common import formats
from prunus.common.arrays import Array
from prunus.common.messages import counted
from prunus.views.words.targets.base import Wording


def _total(total: float) -> str:
    return f"{total:,.0f}" if total >= 100 else formats.significant(total)


class CountsWording(Wording):
    @property
    def quantity(self) -> str:
        return f"rate of {self.target}"

    @property
    def _exposure(self) -> str:
        return self.task.target.shown(self.task.target.exposure)

    def figure(self, value: float) -> str:
        return formats.rounded(value, self.tree.value[0, 0], self.decimals)

    def outcome(self, node: int) -> str:
        return f"a rate of {self.decision(node)}{self.on_average} ({self.count(node)})"

    def observed(self, node: int) -> list[str]:
        return [f"rate {self.figure(self.figures.observed[node])}"]

    def count(self, node: int) -> str:
        events, exposure = _total(self.tree.events[node]), _total(self.tree.exposure[node])
        return f"{self.target} {events}, {self._exposure} {exposure}"

    def details(self, node: int) -> dict[str, str]:
        events, exposure = self.tree.events[node], self.tree.exposure[node]
        return {"Events": _total(events), "Exposure": _total(exposure)}

    def rule_columns(self) -> dict[str, Array]:
        return {"events": self.tree.events, "exposure": self.tree.exposure}

    def task_name(self) -> str:
        return "a Poisson rate"

    def policy(self) -> list[str]:
        return [f"A rate is {self.target} for each unit of {self._exposure}."]


class SurvivalWording(Wording):
    target = "survival"
    quantity = "relative hazard"

    def figure(self, value: float) -> str:
        return formats.rounded(value, 1.0, self.decimals)

    def median(self, node: int) -> str:
        median = float(self.tree.medians[node])
        return "not reached" if np.isnan(median) else formats.exact(float(f"{median:.4g}"))

    def outcome(self, node: int) -> str:
        return f"a relative hazard of {self.decision(node)}{self.on_average} ({self.count(node)})"

    def observed(self, node: int) -> list[str]:
        return [counted(int(self.tree.events[node]), "event"), f"median {self.median(node)}"]

    def count(self, node: int) -> str:
        return ", ".join(self.observed(node))

    def details(self, node: int) -> dict[str, str]:
        return {"Median": self.median(node), "Events": _total(self.tree.events[node])}

    def rule_columns(self) -> dict[str, Array]:
        return {"events": self.tree.events.astype(np.int64), "median": self.tree.medians}

    def task_name(self) -> str:
        return f"{self.task.target.shown()} until the event, or until last seen"

    def trivial(self, answer: int | None = None) -> str:
        return "giving all the same hazard"

    def policy(self) -> list[str]:
        follow_up, tree = self.task.target.follow_up, self.tree
        assert follow_up
        status, value = (
            self.task.target.shown(follow_up.status),
            formats.printable(follow_up.spelling),
        )
        return [
            f"The event is where {status} is {value}: in {tree.events[0]:,.0f} of the "
            f"{tree.n_rows[0]:,} training rows. The others are censored.",
            "A relative hazard of 2 means that the event comes at twice the usual pace. The median "
            "is the time by which half have had it.",
        ]

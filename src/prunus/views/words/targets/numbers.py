"""A tree of one number, or of several outputs, in words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prunus.common import formats
from prunus.views.words.targets.base import Wording

_MOST_OUTPUTS = 6


class NumberWording(Wording):
    @cached_property
    def _spread(self) -> float:
        """The target's standard deviation, or the estimates' range if that is narrower."""
        deviation = math.sqrt(self.tree.variance[0, 0])
        return min(deviation, float(np.ptp(self.figures.estimates)) or deviation)

    def figure(self, value: float) -> str:
        return formats.rounded(value, self._spread, self.decimals)

    def overall(self, column: int) -> str:
        return f"mean of {self.target}"

    def error(self, size: float) -> str:
        return formats.rounded(size, min(self._spread, 10 * size), self.decimals)


@dataclass(frozen=True, eq=False)
class OutputsWording(Wording):
    outputs: Sequence[Wording] = ()

    @property
    def quantity(self) -> str:
        return self.outputs[0].quantity

    def subject(self, node: int) -> str:
        return self.outputs[0].subject(node)

    def figure(self, value: float) -> str:
        return self.outputs[0].figure(value)

    def decision(self, node: int) -> str:
        return ", ".join(f"{x.target} {x.as_output(node)}" for x in self.outputs)

    def observed(self, node: int) -> list[str]:
        return [f"{x.target}: {x.observed(node)[0]}" for x in self.outputs[:_MOST_OUTPUTS]]

    def folded(self, node: int) -> str:
        return ", ".join(f"{x.target} {x.folded(node)}" for x in self.outputs)

    def details(self, node: int) -> dict[str, str]:
        return {x.target: x.as_output(node) for x in self.outputs[1:]}

    def task_name(self) -> str:
        return f"{len(self.outputs)} outputs"

    def spread(self, what: str = "") -> str:
        return f"each of which has its own {self.target}"

    def trivial(self, answer: int | None = None) -> str:
        return "always giving the same answers"

    def as_in_sklearn(self, node: int, show_weights: bool) -> str:
        if self.subject(0):
            return "; ".join(x.as_in_sklearn(node, show_weights) for x in self.outputs)
        return super().as_in_sklearn(node, show_weights)

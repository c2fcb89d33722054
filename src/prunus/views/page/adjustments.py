"""One size's adjustments on a page: their list, and what the script needs to work out a case."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from prunus.common import formats
from prunus.model.adjustments import Adjustment, Slope
from prunus.model.fitted import Model
from prunus.predicting.adjusting import turning_point
from prunus.predicting.predict import baseline_at
from prunus.views.words import phrases
from prunus.views.words.adjustments import AdjustmentWords
from prunus.views.words.targets import wording_of

_MOST_LEVELS = 6


class Line(NamedTuple):
    effect: str
    short: str  # its term, with any long list of levels cut short
    full: str
    ends: str  # where a slope is flat
    strength: float  # its spread, as a share of the largest
    share: float


@dataclass(frozen=True, eq=False)
class AdjustmentList:
    model: Model

    @cached_property
    def words(self) -> AdjustmentWords:
        return AdjustmentWords.of(self.model)

    @property
    def start_heading(self) -> str:
        return "Starting odds" if self.words.adjusted.scale == "odds" else "Start"

    def start(self, node: int) -> str:
        return formats.exact(float(self.words.starts[node]))

    def _line(self, adjustment: Adjustment) -> Line:
        words, largest = self.words, max(x.spread for x in self.model.adjustments)
        if isinstance(adjustment.term, Slope):
            short, ends = words.slope(adjustment)
            full = short
        else:
            short, full = (words.term(adjustment, most) for most in (_MOST_LEVELS, phrases.ALL))
            ends = ""
        strength = adjustment.spread / (largest or 1)
        return Line(words.effect(adjustment.amount), short, full, ends, strength, adjustment.share)

    @property
    def lines(self) -> list[Line]:
        return list(map(self._line, self.model.adjustments))

    def _term(self, adjustment: Adjustment) -> dict[str, Any]:
        term = adjustment.term
        common = {"column": term.column, "amount": adjustment.amount}
        if isinstance(term, Slope):
            return common | {name: getattr(term, name) for name in ("low", "high", "centre", "per")}
        threshold = None if term.threshold == math.inf else term.threshold
        sides = {"negated": term.negated, "blank": term.blank}
        return common | {"threshold": threshold, "levels": term.levels} | sides

    def for_script(self, times: list[float]) -> dict[str, Any]:
        model, adjusted, wording = self.model, self.words.adjusted, wording_of(self.model)
        numbers, event = model.node_numbers.tolist(), model.target.event
        quantity = f"Predicted {wording.quantity}"
        usual, chance = wording.figure(wording.figures.estimates[0]), None
        if event is not None:
            quantity = f"Chance of {wording.subject(0)}"
            least, *answers = turning_point(model)
            chance = {
                "leastOdds": least,
                "answers": answers,
                "isOfOther": event != adjusted.odds_of,
            }
        hazards = baseline_at(model, times).tolist() if times else []
        return {
            "scale": adjusted.scale,
            "starts": {
                numbers[x]: [adjusted.starts[numbers[x]], self.start(x)] for x in model.tree.leaves
            },
            "terms": list(map(self._term, model.adjustments)),
            "limits": adjusted.limits,
            "chance": chance,
            "baseline": list(zip(map(formats.exact, times), hazards, strict=True)),
            "quantity": quantity,
            "decimals": len(usual.rstrip("%").partition(".")[2]),
        }

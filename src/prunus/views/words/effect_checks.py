"""The check that a tree's adjustments have, on other rows, the effects that it gives them."""

import math

from prunus.common import formats
from prunus.diagnostics.effects import Effect
from prunus.diagnostics.validation import Validation
from prunus.tasks.intervals import Z, family_wide
from prunus.views.words.adjustments import AdjustmentWords
from prunus.views.words.checks import Check

_NAME = "adjustments"
_FALSE_ALARMS = 0.01  # the chance that any effect of a sound tree is in doubt
_HALF = 0.5
_NOTABLE = 0.1  # of the spread of the rows' scores, in what an effect has lost or gained
_MOST_LEVELS, _MOST_NAMED = 4, 5


def _margin(result: Validation, effect: Effect) -> float:
    """Return how far chance, in both sets of rows, can move any of the shares from 1."""
    both = math.sqrt(1 + result.n_for_effects / result.model.tree.n_rows[0])
    return family_wide(len(result.effects), _FALSE_ALARMS) * effect.error * both


def _is_off(result: Validation, effect: Effect) -> bool:
    """Say whether an effect has clearly halved or doubled, and by enough to matter."""
    gap = abs(1 - effect.share)
    is_far = not _HALF <= effect.share <= 1 / _HALF
    return is_far and gap > _margin(result, effect) and gap * effect.size > _NOTABLE


def _sentence(words: AdjustmentWords, effect: Effect) -> str:
    first = words.adjusted.adjustments[effect.adjustments[0]]
    term = words.term(first, _MOST_LEVELS).removesuffix("*")
    what = (
        f"what {words.name(first)} should change"
        if effect.adjustments[1:]
        else f"the {words.effect(first.amount)} {term}"
    )
    if effect.share > 1:
        return f"These rows show {effect.share:.1f} times {what}."
    if effect.share + Z * effect.error < 0:
        return f"These rows show the opposite of {what}."
    if effect.share - Z * effect.error <= 0:
        return f"These rows show no sign of {what}."
    return f"These rows show only {formats.percent(effect.share)} of {what}."


def effect_checks(result: Validation) -> list[Check]:
    """Return the check of the adjustments, if the tree has any."""
    if not (adjustments := result.model.adjustments):
        return []
    words = AdjustmentWords.of(result.model)
    lost = [effect for effect in result.effects if _is_off(result, effect)]
    if lost:
        # A column's joint effect stands for those of its adjustments.
        covered = {place for x in lost if x.adjustments[1:] for place in x.adjustments}
        lost = [x for x in lost if x.adjustments[1:] or x.adjustments[0] not in covered]
        lost.sort(key=lambda x: -abs(x.share - 1) * x.size)
        columns = list(dict.fromkeys(words.name(adjustments[x.adjustments[0]]) for x in lost))
        finding = f"what it adjusts for {formats.names(columns, _MOST_NAMED)} does not hold here"
        evidence = " ".join(_sentence(words, effect) for effect in lost[:_MOST_NAMED])
        return [Check(_NAME, "doubtful", finding, evidence)]
    tested = {x for e in result.effects if _margin(result, e) < 1 for x in e.adjustments}
    if not tested:
        return [
            Check(_NAME, "not made", "", "These rows cannot show whether its adjustments hold.")
        ]
    evidence = "No adjustment's effect has clearly halved or doubled."
    if untested := len(adjustments) - len(tested):
        evidence += f" Chance could hide such a change in {untested} of the {len(adjustments)}."
    return [Check(_NAME, "holds", "", evidence)]

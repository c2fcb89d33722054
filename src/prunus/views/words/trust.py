"""An answer to "Can we trust it?", with its reasons."""

from typing import NamedTuple

from prunus.common import formats
from prunus.diagnostics.stability import Stability
from prunus.diagnostics.validation import Validation
from prunus.model.fitted import Model
from prunus.views.words import validation
from prunus.views.words.scores import Score

_STEADY = 0.7  # of the refits must ask the same first question
_MOST_OFF = 0.2  # of the other rows may lie in groups that are off their expected rate


class Check(NamedTuple):
    passed: bool
    words: str


class Trust(NamedTuple):
    answer: str
    why: str
    checks: list[Check]


def _beats_no_tree(score: Score) -> Check:
    does = "does" if score.is_clear else "does not do"
    return Check(score.is_clear, f"On {score.rows} it {does} clearly better than having no tree.")


def _against_training(result: Validation) -> list[Check]:
    groups = result.groups
    return [
        Check(not validation.has_shifted(result), validation.shift(result)),
        Check(groups.share[groups.off].sum() <= _MOST_OFF, validation.groups_off(result)),
    ]


def judge(
    model: Model, score: Score, stability: Stability | None, other_rows: Validation | None
) -> Trust:
    if model.n_leaves == 1:
        return Trust("There is nothing to trust", "it asks no question", [])
    honest = [score] if score.is_honest else []
    checks = list(map(_beats_no_tree, honest))
    if other_rows:
        honest.append(validation.score_on(other_rows, "the other {}"))
        checks += [_beats_no_tree(honest[-1]), *_against_training(other_rows)]
    if units := score.estimate.new_units:
        name = formats.printable(units.column)
        checks.append(Check(False, f"It does clearly worse on rows whose {name} it never saw."))
    if drift := score.estimate.drift:
        name = formats.printable(drift.column)
        checks.append(Check(False, f"The pattern drifts: it does worse on rows later in {name}."))
    if stability:
        first = model.schema.names[model.tree.column[0]]
        checks.append(Check(stability.first_question.get(first, 0) >= _STEADY, stability.summary))
    if model.is_by_hand.any() and not other_rows:
        words = "Some questions were chosen by hand, with all the rows in sight. Try it on others."
        checks.append(Check(False, words))
    checks += [Check(False, warning) for warning in model.warnings]
    if not honest:
        why = "it has not been tried on rows that had no part in it"
        return Trust("Not known yet", why, checks)
    if not any(x.is_clear for x in honest):
        return Trust("No", "it is not clearly better than having no tree", checks)
    if n_doubts := sum(not check.passed for check in checks):
        doubts = "one check raises" if n_doubts == 1 else f"{n_doubts} checks raise"
        return Trust("Yes, with care", f"it holds on new rows, but {doubts} a doubt", checks)
    return Trust("Yes", "it holds on new rows, as long as they are like these", checks)

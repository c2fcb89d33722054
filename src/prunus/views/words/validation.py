"""What other rows showed of a tree, in words."""

from prunus.common import formats
from prunus.common.messages import counted
from prunus.diagnostics.validation import Validation
from prunus.views.words.scores import Score, score_of
from prunus.views.words.targets import wording_of

_SOME_SHIFT, _LARGE_SHIFT = 0.1, 0.25  # the usual marks for the stability index


def score_on(result: Validation, rows: str = "these {}") -> Score:
    estimate = result.estimate
    return Score(wording_of(result.model), estimate, rows.format(estimate.method))


def has_shifted(result: Validation) -> bool:
    psi, by_chance = result.psi, result.psi_by_chance
    return psi - by_chance >= _SOME_SHIFT and psi > 2 * by_chance


def _expected_score(result: Validation) -> str:
    expected = score_of(result.model)
    if expected.on_training_rows:
        return ""
    return f"When it was fitted, it promised {expected.headline}."


def shift(result: Validation) -> str:
    if result.model.n_leaves == 1:
        return ""
    how = "have moved far" if result.psi - result.psi_by_chance >= _LARGE_SHIFT else "have moved"
    how = how if has_shifted(result) else "are much as in training"
    return (
        f"The groups' shares of the rows {how}: the stability index (PSI) is {result.psi:.3f}, "
        f"and luck alone gives about {result.psi_by_chance:.3f}."
    )


def groups_off(result: Validation) -> str:
    groups = result.groups
    if not groups.off.any():
        return "No group is further from its promise than luck explains."
    off = groups[groups.off]
    return (
        f"{counted(len(off), 'group')} of {len(groups):,}, with {formats.percent(off.share.sum())} "
        f"of the rows, did not do as promised: {formats.names(off.leaf.tolist())}. Luck alone "
        "does that to one group in twenty."
    )


def summary(result: Validation) -> list[str]:
    sentences = [str(score_on(result)), _expected_score(result), shift(result), groups_off(result)]
    return list(filter(None, sentences))

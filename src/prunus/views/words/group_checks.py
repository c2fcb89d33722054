"""The checks that a tree's groups have the outcomes that it expected."""

from typing import Any

import numpy as np

from prunus.common import formats
from prunus.common.messages import counted
from prunus.diagnostics.gaps import Slope
from prunus.diagnostics.validation import Validation
from prunus.tasks.intervals import Z
from prunus.views.words.checks import Check
from prunus.views.words.score_checks import differences, flatness
from prunus.views.words.targets import wording_of

_FAINT = 3  # times the error of the surest output's slope, where a tree claims so much less
_MOST_FIGURES, _MOST_NAMED = 5, 40  # of the groups that are off in one direction


def direction(group: Any) -> str:
    """Say whether a row of `Validation.groups` came in "higher" or "lower" than expected."""
    return "higher" if group.observed > group.promised else "lower"


def _groups_off(result: Validation, output: int) -> list[str]:
    """Return a sentence for the groups that came in high, and one for those that came in low."""
    words, groups = wording_of(result.model).outputs[output], result.gaps[output]
    off = groups[groups.off].sort_values("share", ascending=False, kind="stable")
    sentences = []
    for way, some in off.groupby(off.observed < off.promised):
        names = list(map(str, some.leaf))
        for place, group in enumerate(some.head(_MOST_FIGURES).itertuples()):
            observed, expected = words.apart(group.observed, group.promised)
            subject = f" {words.subject(group.node)}" if result.model.target.classes[2:] else ""
            names[place] += f" ({observed}{subject}, against {expected})"
        which = f"group{'s' if names[1:] else ''} {formats.names(names, _MOST_NAMED)}"
        what = f" in {words.target}" if result.model.target.outputs else ""
        sentences.append(f"{'Lower' if way else 'Higher'} than expected{what}: {which}.")
    return sentences


def _is_seen(slope: Slope) -> bool:
    return slope.share - Z * slope.error > 0


def _unpredicted(slopes: list[Slope]) -> list[Slope]:
    """List the outputs in which a tree claims little and shows nothing, unlike in others."""
    surest = min((slope.error for slope in slopes if _is_seen(slope)), default=np.inf)
    return [slope for slope in slopes if not _is_seen(slope) and slope.error > _FAINT * surest]


def groups_check(result: Validation, trusts_slopes: bool) -> Check:
    """Return the check of the groups. Unless it `trusts_slopes`, only a group's own gap counts."""
    groups, outputs = result.groups, wording_of(result.model).outputs
    name = differences(outputs[0])
    if not result.slopes:
        return Check(name, "not made", "", "All these rows get the same estimate.")
    unpredicted = _unpredicted(result.slopes)
    slopes = [
        x for x in (*result.slopes, result.slope_of_all_classes) if x and x not in unpredicted
    ]
    flattest = min(slopes, key=lambda slope: slope.share + Z * slope.error)

    clearly_off = groups[np.any([table.clearly_off for table in result.gaps], axis=0)]
    sentences = [x for output in range(len(result.gaps)) for x in _groups_off(result, output)]
    if trusts_slopes and (flat := flatness(outputs[flattest.output], *flattest[1:])):
        return flat._replace(evidence=" ".join([flat.evidence, *sentences]))
    if len(groups) == 1:  # whose gap is that of the overall level
        clearly_off, sentences = groups[:0], []
    if len(clearly_off):
        share = clearly_off.share.sum()
        how_many = counted(len(clearly_off), "group")
        finding = f"it is clearly off in {how_many}, with {formats.percent(share)} of the rows"
        return Check(name, "fails" if share > 0.5 else "doubtful", finding, " ".join(sentences))
    if not any(map(_is_seen, result.slopes)):
        evidence = " ".join([f"These rows cannot show whether its {name} differ.", *sentences])
        return Check(name, "not made", "", evidence)
    if unseen := formats.names([outputs[slope.output].target for slope in unpredicted]):
        evidence = " ".join([f"Its groups show no difference in {unseen}.", *sentences])
        return Check(name, "doubtful", f"it is not seen to predict {unseen}", evidence)
    ending = f"Such gaps are small, or within what chance gives some of {len(groups):,} groups."
    evidence = (
        " ".join([*sentences, ending])
        if sentences
        else f"None of the {len(groups):,} groups is clearly off."
    )
    if result.model.adjustments:
        share = formats.percent(flattest.share)
        borne_out = f"Outcomes differ between rows by {share} of what it expected."
        evidence = f"{borne_out} {evidence}" if len(groups) > 1 else borne_out
    return Check(name, "holds", "", evidence)

"""The check of the latest period, whose faults all the rows together could hide."""

from collections.abc import Callable

from prunus.common import formats
from prunus.common.arrays import Array
from prunus.diagnostics.segments import Segments
from prunus.views.words.checks import Check, Verdict


def latest_checks(
    name: str, segments: Segments, judged: Callable[[Array], Verdict | None]
) -> list[Check]:
    """Judge the periods from the newest back to a full one; but not if there is only one."""
    if not segments.are_periods:
        return [Check(name, "not made", "", "That takes a column of dates or months.")]
    if not segments.names[1:]:
        return []
    passed, skipped = list[str](), list[str]()
    for period, rows, is_full in segments.recent():
        verdict = judged(rows)
        if not verdict or verdict.status == "not made":
            skipped.append(period)
        elif faults := [x for x in verdict.checks if x.status == verdict.status != "holds"]:
            doubts = (x.evidence for x in verdict.checks if x.status in ("doubtful", "fails"))
            finding, evidence = f"in {period}, {faults[0].finding}", " ".join(doubts)
            return [Check(name, verdict.status, finding, f"{period}. {evidence}")]
        else:
            passed.insert(0, period)
            if is_full:
                break
    if not passed:
        return [Check(name, "not made", "", "No period has rows enough.")]
    evidence = f"The rows of {formats.joined(passed, 'and')} pass such checks too."
    if skipped:
        which = f"{skipped[-1]} to {skipped[0]}" if skipped[1:] else skipped[0]
        evidence += f" There are too few to judge in {which}."
    return [Check(name, "holds", "", evidence)]

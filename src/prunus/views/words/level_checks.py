"""The checks that outcomes come as often, as high and as soon as a tree expected overall."""

from prunus.common import formats
from prunus.diagnostics.gaps import Level
from prunus.diagnostics.validation import Validation
from prunus.tasks.intervals import Z, family_wide
from prunus.views.words.checks import Check, Status
from prunus.views.words.targets import wording_of

LEVEL = "overall level"
_FALSE_ALARMS = 0.02  # the chance that any overall figure of a sound tree is in doubt
_SOME_GAP, _LARGE_GAP = 0.1, 1 / 3  # of a level's scale


def are_vague(levels: list[Level], by_these_rows: bool = False) -> bool:
    """Say whether chance could hide gaps as large as the differences that the tree tells of.

    With `by_these_rows`, chance in the training rows does not count.
    """
    wide = family_wide(1, _FALSE_ALARMS)
    return bool(levels) and not any(
        wide * (x.own_error if by_these_rows else x.error) <= x.scale for x in levels
    )


def _no_gap(name: str, levels: list[Level], evidence: str) -> Check:
    """Return the check of levels that show no gap. It is not made if they could not have."""
    if are_vague(levels):
        return Check(name, "not made", "", f"{evidence} Chance could hide a large gap here.")
    return Check(name, "holds", "", evidence)


def _level_status(level: Level, n_levels: int) -> Status:
    if not level.gap > max(
        family_wide(n_levels, _FALSE_ALARMS) * level.error, _SOME_GAP * level.scale
    ):
        return "holds"
    return "fails" if level.gap - Z * level.error > _LARGE_GAP * level.scale else "doubtful"


def level_check(result: Validation) -> Check:
    name, levels = LEVEL, result.levels
    if not levels:
        return Check(name, "not made", "", "The tree's figures hold only reweighted frequencies.")
    statuses = {level: _level_status(level, len(levels)) for level in levels}
    order = ["holds", "doubtful", "fails"]
    worst = max(levels, key=lambda x: (order.index(statuses[x]), x.gap / (x.scale or 1)))
    words, status = wording_of(result.model).outputs[worst.output], statuses[worst]
    what, observed, expected = (
        words.overall(worst.column),
        *words.apart(worst.observed, worst.expected),
    )
    evidence = f"The {what} is {observed} in these rows, where it expected {expected}."
    if status == "holds":
        others = f" None of its {len(levels)} overall figures is further off." if levels[1:] else ""
        return _no_gap(name, levels, evidence + others)
    way = "higher" if worst.observed > worst.expected else "lower"
    return Check(
        name,
        status,
        f"the {what} is {way} than expected, at {observed} against {expected}",
        evidence,
    )


def timing_checks(result: Validation) -> list[Check]:
    """Return the check that events come when the curves say, if the tree has curves."""
    if not result.early_events:
        return []
    until, level = result.early_events
    when = f"{result.model.target.shown()} {formats.exact(until)}"
    observed, expected = (formats.percent(x, 1) for x in (level.observed, level.expected))
    evidence = (
        f"By {when}, {observed} of these rows were seen to have the event, where its curves "
        f"expected {expected}."
    )
    if (status := _level_status(level, 1)) == "holds":
        return [_no_gap("timing", [level], evidence)]
    way = "more" if level.observed > level.expected else "fewer"
    finding = f"{way} events came by {when} than expected, at {observed} against {expected}"
    return [Check("timing", status, finding, evidence)]

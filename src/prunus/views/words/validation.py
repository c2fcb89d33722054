"""The checks that other labelled rows allow. docs/verdict.md gives their limits."""

from dataclasses import replace

from prunus.common import formats
from prunus.common.arrays import Array
from prunus.data.digest import PROOF
from prunus.diagnostics.validation import Validation
from prunus.tasks.intervals import Z
from prunus.views.words.checks import NEW_ROWS, Check, Verdict
from prunus.views.words.effect_checks import effect_checks
from prunus.views.words.group_checks import groups_check
from prunus.views.words.latest import latest_checks
from prunus.views.words.level_checks import LEVEL, are_vague, level_check, timing_checks
from prunus.views.words.monitoring import mix_check
from prunus.views.words.score_checks import score_check
from prunus.views.words.scores import Score, score_of
from prunus.views.words.targets import wording_of

SCORE = "score"
_FEWEST_ROWS = 30  # with fewer, no check could tell a sound tree from an unsound one
_HINT = 2.75  # standard errors of the share of training rows
_FEW_CHOICES = 7  # fit some rows too little to matter
_VAGUE = 0.25  # as the margin of a slope
_LEAST_KEPT = 2 / 3  # of the lead over no tree that it had when it was fitted


def _follow_up(result: Validation) -> str:
    """Say which answer's outcomes are less often known, and what comes of that."""
    assert result.follow_up.gap
    code, own, others = result.follow_up.gap
    known = (
        f"Outcomes are known for {formats.percent(own, 1)} of the rows whose answer is "
        f"{formats.printable(result.model.target.shown_classes[code])}, and "
        f"{formats.percent(others, 1)} of the others."
    )
    if result.follow_up.is_blind:
        return f"{known} So its score on all the rows cannot be known."
    return f"{known} Each stands for the rest of its answer, as if followed up at random."


def score_on(result: Validation, rows: str = "these {}") -> Score:
    score = Score(wording_of(result.model), result.estimate, rows.format(result.estimate.method))
    if result.follow_up.gap:
        score = replace(score, remark=_follow_up(result))
    if not result.overlap.is_certain:
        return score
    remark = "That flatters it, since it has met such rows before."
    return replace(score, remark=remark, is_honest=False, on_training_rows=True)


def _new_rows(result: Validation) -> Check:
    share, error = result.overlap
    if result.overlap.is_certain:
        are_all = share + Z * error >= 1
        which = (
            "these are"
            if are_all
            else f"about {formats.percent(round(20 * share) / 20)} of these are"
        )
        evidence = (
            f"It knows them again: {which} its training rows. They show what it remembers, and not "
            "what it can predict. Try it on others."
        )
        return Check(NEW_ROWS, "fails", f"{which} its training rows", evidence)
    if result.overlap.shows(_HINT):
        evidence = "More of them match its digest of the training rows than chance often gives."
        return Check(NEW_ROWS, "doubtful", "some of these may be its training rows", evidence)
    if result.n_choices > _FEW_CHOICES:
        guided = f"have guided {result.n_choices:,} steps"
        evidence = f"They {guided}, so their score is hopeful. Try it on others."
        return Check(NEW_ROWS, "doubtful", f"these rows {guided}", evidence)
    if share + PROOF * error < 1:
        evidence = "It finds no sign of its training rows among them."
        return Check(NEW_ROWS, "holds", "", evidence)
    evidence = "They are not its training table as a whole, but it cannot tell if some are from it."
    return Check(NEW_ROWS, "not made", "", evidence)


def _falls_short(result: Validation, score: Score) -> str:
    """Say so, if the tree has clearly lost much of the lead that it had when it was fitted."""
    before, now = score_of(result.model), score.estimate
    is_alike = before.job == score.job == "score" and before.words.scores == score.words.scores
    # The score of a rate depends on how long its rows are watched, however right the rates are.
    if before.on_training_rows or not is_alike or result.scored.rows.outcomes is not None:
        return ""
    least = min(before.estimate.score, before.estimate.low)
    has_lost = now.high - now.baseline < _LEAST_KEPT * (least - before.estimate.baseline)
    return f"When it was fitted, it had {before.headline}." if has_lost and now.high < least else ""


def _score(result: Validation, score: Score) -> Check:
    if result.follow_up.is_blind:
        return Check(SCORE, "not made", "one answer's outcomes are unknown", _follow_up(result))
    check = score_check(SCORE, score)
    if check.status == "holds" and (before := _falls_short(result, score)):
        finding = "it does much worse than when it was fitted"
        return Check(SCORE, "doubtful", finding, f"{check.evidence} {before}")
    return check


def _outliers(result: Validation) -> list[Check]:
    """Return a doubt if the score is mostly that of a few rows."""
    rows, share = result.outliers
    if share <= 0.5 or result.scored.n_independent < _FEWEST_ROWS:
        return []
    named = formats.joined(rows, "and")
    evidence = (
        f"Of all that there is to explain, {formats.percent(share)} is in {named}. Look there "
        "for a slip in the outcome."
    )
    return [Check("outliers", "doubtful", f"the score is mostly that of {named}", evidence)]


def _say_nothing(result: Validation, score: Score) -> bool:
    """Say whether so few events, or such outliers, decide the figures that any could come up."""
    return are_vague(result.levels, by_these_rows=True) or (
        bool(_outliers(result)) and not score.is_clear
    )


def _are_too_few(result: Validation, score: Score) -> bool:
    """Say whether these rows would look much the same under a sound tree and a useless one."""
    if result.scored.n_independent < _FEWEST_ROWS - 1e-9 or _say_nothing(result, score):
        return True
    is_open = any(x.share + Z * x.error > 1 and Z * x.error > _VAGUE for x in result.slopes)
    return is_open and score.is_ahead and (are_vague(result.levels) or not score.is_clear)


def _latest_outcomes(result: Validation) -> list[Check]:
    """Return a check of the latest outcomes. It leaves out the score, which few rows blur."""

    def judged(rows: Array) -> Verdict | None:
        if not (part := result.part(rows)) or part.scored.n_independent < _FEWEST_ROWS:
            return None
        level = level_check(part)
        return Verdict([level, groups_check(part, not are_vague(part.levels, True))], level)

    segments = result.monitoring.population.segments
    if not (segments and segments.are_periods):
        return []
    return latest_checks("latest outcomes", segments, judged)


def lead_of(result: Validation, checks: list[Check]) -> Check:
    """Return the check of the score or, where that can never be made, a sound overall level."""
    score, level = (next(x for x in checks if x.name == name) for name in (SCORE, LEVEL))
    if not result.follow_up.is_blind or level.status == "not made":
        return score
    return level._replace(finding="the outcomes that are known are as it expected")


def checks_on(result: Validation, rows: str = "these {}") -> list[Check]:
    """Return the checks of a tree on other rows. A check that could not have failed is not made."""
    score, novelty = score_on(result, rows), _new_rows(result)
    checks = [level_check(result), _score(result, score)]
    if not result.model.n_parts:
        is_telling = score.is_honest and not _are_too_few(result, score)
        return checks if is_telling else [checks[0]._replace(status="not made"), checks[1]]
    groups = groups_check(result, trusts_slopes=not _say_nothing(result, score))
    checks += [*timing_checks(result), groups, *effect_checks(result)]
    checks += [*_latest_outcomes(result), mix_check(result.monitoring), *_outliers(result)]
    if not score.is_honest:
        why = "it has not been tried on new rows"
    elif _are_too_few(result, score):
        n_worth = round(result.scored.n_independent)
        why = f"it cannot be judged on only {result.estimate.method}"
        if n_worth < len(result.leaves) / 2:
            why += f", which are so related or unequal in weight that they count as {n_worth:,}"
        elif outliers := _outliers(result):
            why = outliers[0].finding
        elif n_worth >= _FEWEST_ROWS:
            why = f"the figures of {score.rows} are too uncertain to judge it by"
        if not result.follow_up.is_blind:
            checks[1] = Check(SCORE, "not made", why, f"{score} But {why}.")
        if n_worth < _FEWEST_ROWS:  # the ranges of so few rows are too rough to prove a fault
            checks = [x._replace(status="doubtful") if x.status == "fails" else x for x in checks]
    else:
        return [*checks, novelty] if novelty.status != "doubtful" else [novelty, *checks]
    unearned = [
        x._replace(status="not made", finding=why) if x.status == "holds" else x for x in checks
    ]
    return [*unearned, novelty] if score.is_honest else [novelty, *unearned]

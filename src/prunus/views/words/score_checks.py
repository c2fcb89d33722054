"""The checks that a score allows, whether it is of other rows or of the fit's own folds."""

from prunus.common.formats import percent
from prunus.tasks.intervals import Z
from prunus.views.words.checks import Check
from prunus.views.words.scores import Score
from prunus.views.words.targets.base import Wording

_LOW_SLOPE, _FLAT_SLOPE = 0.75, 0.5


def score_check(name: str, score: Score) -> Check:
    """Return the check that the tree beats having none on a score's rows."""
    on, evidence = f"on {score.rows} it", score.measured()
    if not score.words.figures.tells_rows_apart:
        return Check(name, "fails", "it asks no question, so it tells no rows apart", evidence)
    if not score.is_honest:
        return Check(
            name, "not made", "it has not been tried on rows that had no part in it", evidence
        )
    if score.is_clear:
        money = "earns clearly more" if score.is_of_profit else "costs clearly less"
        does = {
            "cost": f"{money} than any fixed policy",
            "score": "clearly beats having no tree",
        }
        return Check(
            name,
            "holds",
            f"{on} {does.get(score.job, 'picks clearly better than chance')}",
            evidence,
        )
    if score.job == "score" and score.has_signal and score.words.task.target.classes:
        finding = f"{on} tells chances apart, but its answers are not clearly right more often"
        return Check(name, "doubtful", finding, evidence)
    if score.job == "score" and score.has_signal and score.is_ahead:
        finding = f"{on} has some signal, but its lead over having no tree could be chance"
        return Check(name, "doubtful", finding, evidence)
    if score.job == "cost" and score.is_ahead and (score.ranks_clearly or score.has_signal):
        finding = f"{on} {'gains' if score.is_of_profit else 'saves'} so little"
        return Check(name, "doubtful", f"{finding} that chance could explain it", evidence)
    does_not = "is not clearly better" if score.is_ahead else "does no better"
    is_of_one = score.job in ("ranking", "picked") and score.words.task.target.classes[2:]
    at = f" at finding {score.words.subject(0)}" if is_of_one else ""
    return Check(name, "fails", f"{on} {does_not} than having no tree{at}", evidence)


def differences(words: Wording) -> str:
    """Name the check that outcomes differ as the estimates do."""
    return "estimates" if words.figures.n_adjustments else "groups"


def flatness(words: Wording, slope: float, error: float) -> Check | None:
    """Return the check of the groups, if outcomes surely differ far less than their estimates."""
    if (at_most := slope + Z * error) >= _LOW_SLOPE:
        return None
    share = f"Only {percent(slope)}" if slope > 0 else "None"
    between = "rows" if words.figures.n_adjustments else "its groups"
    evidence = (
        f"{share} of the differences in {words.target} that it expected between {between} "
        "came about."
    )
    finding = f"{between} differ far less than it expected"
    return Check(
        differences(words), "fails" if at_most < _FLAT_SLOPE else "doubtful", finding, evidence
    )

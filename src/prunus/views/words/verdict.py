"""Every check of a tree, gathered into its verdict."""

from dataclasses import replace

from prunus.diagnostics.stability import Stability
from prunus.diagnostics.validation import Validation
from prunus.model.fitted import Estimate, Model
from prunus.views.words import validation
from prunus.views.words.checks import Check, Verdict
from prunus.views.words.score_checks import flatness, score_check
from prunus.views.words.scores import score_of


def _stability(found: tuple[str, str] | None) -> Check:
    if found is None:
        return Check("stability", "not made", "", "That takes refits on the training table.")
    return Check("stability", "doubtful" if found[0] else "holds", *found)


def verdict_of(
    model: Model,
    other_rows: Validation | None = None,
    measured: Estimate | None = None,
    stability: Stability | None = None,
    rows: str = "these {}",
) -> Verdict:
    """Judge a tree on all the evidence at hand.

    `measured` is its honest score, if the model does not hold it. `rows` names the other rows.
    """
    newest = validation.checks_on(other_rows, rows) if other_rows else []
    score = score_of(model, measured)
    if newest and score.is_honest:
        score = replace(score, which_rows="rows held out when it was fitted")
    own = score_check("honest score", score)
    lead = validation.lead_of(other_rows, newest) if other_rows else own
    # Other rows stand in for an honest score that was never measured.
    checks = [*newest, own] if lead is own or (score.is_honest and model.n_parts) else [*newest]
    slope = score.estimate.slope
    if model.n_parts and slope and (flat := flatness(score.words, *slope)):
        checks.append(flat._replace(name=f"{flat.name} in the folds"))
    checks += score.doubts()
    if model.n_parts:
        checks.append(_stability(stability.finding if stability else score.estimate.stability))
    if model.is_by_hand.any() and (lead is own or lead.status == "not made"):
        evidence = (
            "Some questions were chosen by hand, with all the rows in sight. Try it on others."
        )
        checks.append(
            Check("edits", "doubtful", "questions set by hand saw the scored rows", evidence)
        )
    checks += [Check("warning", "doubtful", "its fit gave a warning", x) for x in model.warnings]
    return Verdict(checks, lead)

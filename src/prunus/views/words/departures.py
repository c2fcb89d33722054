"""The groups whose estimate lies far from what was observed in them, and why it does."""

import numpy as np

from prunus.model.fitted import Model
from prunus.tasks.scales import SCALES
from prunus.views.words.targets import wording_of

_FAR = 0.25  # of the spread of the groups' observed figures
_MOST_FIGURES = 6
_POOLED = "pooled with another group, to keep a monotone constraint"


def _cause(model: Model, is_constrained: bool) -> str:
    """Name what can have moved an estimate that was not pooled."""
    made, causes = model.provenance, []
    if made.criterion == "absolute_error":
        causes.append("a median, where the observed figure is a mean")
    if made.outliers:
        causes.append("moved by spreading the outliers over the groups")
    if model.adjusted:
        causes.append("the average of its rows' predictions, whose amounts are shrunk and rounded")
    elif made.search == "guided":
        causes.append("blended with what a larger model expects of such rows")
    elif made.shrinkage > 0 or not (causes or is_constrained):
        causes.append("shrunk towards the wider group that it belongs to")
    if is_constrained:
        causes.append("held back by a monotone constraint")
    return ", or ".join(causes)


def _variance_in_root(model: Model) -> float:
    """Return about how much the adjustments make the rows' predictions vary."""
    assert model.adjusted
    slope = SCALES[model.adjusted.scale].variances(model.tree.value[0, -1:])[0]
    return float(slope**2 * sum(adjustment.spread**2 for adjustment in model.adjustments))


def departures(model: Model) -> dict[int, str]:
    """Return each such leaf's cause, in words that end "The estimate is ..."."""
    words, tree = wording_of(model).outputs[0], model.tree
    figures, leaves = words.figures, tree.leaves
    observed, shares = figures.tree.observed[leaves], tree.share[leaves]
    spread = np.sqrt(np.max(shares @ (observed - shares @ observed) ** 2))
    if model.adjusted:  # its rows differ within a group too, and it may have only one
        spread = max(spread, np.sqrt(_variance_in_root(model)))
    is_far = np.abs(figures.estimates - figures.observed) > _FAR * spread
    directions, found = model.provenance.monotone, {}
    for leaf in leaves.tolist() if directions else leaves[is_far[leaves]].tolist():
        if words.figure(figures.estimates[leaf]) == words.figure(figures.observed[leaf]):
            continue
        above = tree.column[tree.path(leaf)[:-1]]
        is_constrained = bool(directions) and any(directions[column] for column in above)
        n_alike = np.isclose(figures.estimates[leaves], figures.estimates[leaf], 1e-9, 0).sum()
        if is_constrained and not model.adjusted and n_alike > 1:
            found[leaf] = _POOLED
        elif is_far[leaf]:
            found[leaf] = _cause(model, is_constrained)
    return found


def departure_notes(model: Model) -> list[str]:
    """Return a sentence for each cause, with both figures of its groups, the furthest first."""
    words, found = wording_of(model).outputs[0], departures(model)
    estimates, observed = words.figures.estimates, words.figures.observed
    by_cause: dict[str, list[str]] = {}
    for leaf in sorted(found, key=lambda leaf: -abs(estimates[leaf] - observed[leaf])):
        both = f"{words.figure(estimates[leaf])} where {words.figure(observed[leaf])} was observed"
        by_cause.setdefault(found[leaf], []).append(f"group {model.node_numbers[leaf]} has {both}")
    notes = []
    for cause, groups in by_cause.items():
        more = f"; and {len(groups) - _MOST_FIGURES:,} more" if groups[_MOST_FIGURES:] else ""
        notes.append(f"An estimate can be {cause}: {'; '.join(groups[:_MOST_FIGURES])}{more}.")
    return notes

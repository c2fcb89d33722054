"""What a model says and how good it is, in a manager's words."""

from prunus import formats
from prunus.messages import counted
from prunus.model.fitted import Estimate, Model
from prunus.pruning.weakest_link import score_losses
from prunus.tasks import Wording, wording_of

WEIGHTED = "Rates, means and scores are weighted; counts of rows are not."


def caveats(model: Model) -> list[str]:
    """What changes the meaning of the figures."""
    facts = [
        (
            model.options.class_weight is not None,
            "Chances and rates are reweighted by class_weight: they are not real frequencies.",
        ),
        (model.provenance.weighted, WEIGHTED),
        (model.costs is not None, "Each decision is the cheapest, not always the likeliest."),
        (model.normal, "A blank number is first estimated from the row's other numbers."),
    ]
    return [sentence for applies, sentence in facts if applies]


def finding(model: Model) -> str:
    """What the tree found, in a sentence."""
    words, importances = wording_of(model), model.importances()
    if model.n_leaves == 1:
        return (
            f"The tree asks no question about {words.target}: every row gets the same answer, "
            f"{words.outcome(0)}."
        )
    ranked = sorted(model.used_columns, key=lambda index: -importances[index])
    names = [formats.printable(model.schema.names[index]) for index in ranked]
    return (
        f"Questions {'mainly ' * (len(names) > 3)}about {formats.joined(names[:3], 'and')} sort "
        f"the rows into {model.n_leaves:,} groups, {words.spread()}."
    )


def _remarks(words: Wording, estimate: Estimate) -> str:
    """What the one figure for new rows would hide."""
    remarks = ""
    if estimate.with_outliers is not None:
        remarks += (
            " That is with the outliers capped. If they are real, and recur, the tree scores "
            f"{words.score(estimate.with_outliers)}."
        )
    if drift := estimate.drift:
        remarks += (
            f" The {words.score(estimate.score)} is for new rows from the same stretch of "
            f"{formats.printable(drift.column)} as those that it learned from. The pattern drifts: "
            f"trained on earlier rows and tried on later ones, it scores "
            f"{words.score(drift.score)}. For a forecast, expect that figure."
        )
    return remarks


def performance(model: Model, estimate: Estimate | None = None) -> str:
    """How well the tree does, by the most honest figure at hand."""
    words, tree = wording_of(model), model.tree
    if estimate := estimate or model.estimate:
        return (
            f"On new rows it {words.does(estimate.score)}, likely between "
            f"{words.score(estimate.low)} and {words.score(estimate.high)}; {words.trivial()} "
            f"scores {words.score(estimate.baseline)}. Measured by {estimate.method}."
        ) + _remarks(words, estimate)
    if model.held_out and model.sizes and model.sizes.held_out:
        return (
            f"By {model.provenance.validation} it {words.does(model.held_out.score)}; "
            f"{words.trivial()} scores {words.score(model.sizes.held_out[0].score)}. "
            "Those rows also chose the size, so this is a little optimistic."
        )
    score = 1 - score_losses(tree, words.task)[tree.leaves].sum()
    return (
        f"On its {counted(tree.n_rows[0], 'training row')} it {words.does(score)}. That "
        "flatters it: it has not been scored on new rows."
    )

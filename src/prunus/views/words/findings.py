"""What a model says, in a manager's words. `verdict` says whether to trust it."""

from dataclasses import dataclass

import numpy as np

from prunus.common import formats
from prunus.common.formats import shell_word
from prunus.common.messages import counted
from prunus.diagnostics.rivals import with_adjustments
from prunus.model.fitted import Model
from prunus.predicting.deciding import prune_call
from prunus.predicting.figures import NodeFigures
from prunus.pruning.resize import resize
from prunus.tasks import fitted_task
from prunus.views.conditions import leaf_rules
from prunus.views.words import phrases
from prunus.views.words.adjustments import size_words
from prunus.views.words.targets import wording_of

WEIGHTED = "Rates, means and scores are weighted; counts of rows are not."
_SHORT, _MOST_OF_THE_GAIN = 12, 0.8  # a short tree has at most so many groups, and aims at this
_MOST_LEVELS = 4
_MANY_GROUPS = 16  # over which a tree with adjustments is worth trying


def caveats(model: Model) -> list[str]:
    """Return a sentence for each thing that changes the meaning of a model's figures."""
    words, directions = wording_of(model), model.provenance.monotone
    said = []
    if model.options.class_weight is not None:
        said.append(
            "Chances and rates are reweighted by class_weight: they are not real frequencies."
        )
    if model.provenance.weighted:
        said.append(WEIGHTED)
    if model.provenance.outliers and not words.figures.are_medians:
        said.append("Outliers did not choose the questions, but the estimates count them in full.")
    if model.normal:
        said.append("A blank number is first estimated from the row's other numbers.")
    constraints = [
        f"As {column.shown} rises, {words.monotone(direction)}."
        for column, direction in zip(model.schema.columns, directions, strict=False)
        if direction
    ]
    return said + words.policy() + constraints


def _about(model: Model, columns: set[int], preposition: str) -> str:
    """Name the three of some columns that matter most, as in "mainly about a, b and c"."""
    importances = model.importances()
    ranked = sorted(sorted(columns), key=lambda index: -importances[index])
    names = [model.schema.columns[index].shown for index in ranked]
    return f"{'mainly ' if names[3:] else ''}{preposition} {formats.joined(names[:3], 'and')}"


def finding(model: Model) -> str:
    """Say in one sentence what the tree found."""
    words, tree = wording_of(model), model.tree
    if not model.n_parts:
        return (
            f"The tree asks no question about {words.target}: every row gets the same answer, "
            f"{words.outcome(0)}."
        )
    about = _about(model, set(tree.column[tree.splits].tolist()), "about")
    groups = f"Questions {about} sort the rows into {model.n_leaves:,} groups, {words.spread()}"
    if not (model.adjusted and model.adjustments):
        return f"{groups}."
    if model.n_leaves == 1:
        groups = f"All rows are in one group, which gets {words.outcome(0)}"
    adjustments = counted(len(model.adjustments), "adjustment")
    return (
        f"{groups}; {adjustments}, {_about(model, model.adjusted.columns, 'for')}, then "
        f"{'give' if model.adjustments[1:] else 'gives'} each row its own figure."
    )


def top_group(model: Model) -> str:
    """Describe the group with the highest estimate or, among many classes, the largest."""
    words, tree = wording_of(model), model.tree
    if model.n_leaves == 1:
        return ""
    is_ranked = len(set(words.figures.shown[tree.leaves])) == 1
    n_rows, estimates = tree.n_rows[tree.leaves], words.figures.estimates[tree.leaves]
    node = int(tree.leaves[np.lexsort([n_rows, estimates] if is_ranked else [n_rows])[-1]])
    rule = leaf_rules(model)[node]
    who = "; ".join(phrases.brief(x, _MOST_LEVELS).removesuffix("*") for x in rule.values())
    what = f"chance of {words.subject(node)}" if words.subject(node) else words.quantity
    overall = words.figure(tree.value[0, words.figures.shown[node]])
    return (
        f"The {'top' if is_ranked else 'largest'} group: {who}. For its "
        f"{counted(tree.n_rows[node], 'row')} the predicted {what} is "
        f"{words.figure(words.figures.estimates[node])}{words.on_average}, against {overall} "
        "overall."
    )


def _held_out_errors(model: Model) -> dict[int, float]:
    """Return the held-out error of each size by its parts plus one, from no tree up."""
    if model.adjusted:
        return {x.n_parts + 1: x.held_out.error for x in model.adjusted_sizes if x.held_out}
    if not (sizes := model.sizes):
        return {}
    pairs = zip(sizes.n_leaves().tolist(), sizes.held_out, strict=False)
    return {n_leaves: scores.error for n_leaves, scores in pairs}


def short_tree(model: Model) -> tuple[int, float] | None:
    """Return a much smaller size, if any is worth it, and the share of the gain that it keeps.

    The size is its parts plus one, which for a plain tree is its groups. The gain is this tree's
    drop in held-out error, against having no tree.
    """
    by_size, own = _held_out_errors(model), model.n_parts + 1
    if not (by_size and model.held_out):
        return None
    errors, counts = np.array(list(by_size.values())), np.array(list(by_size))
    is_short = (counts > 1) & (counts <= min(_SHORT, 0.75 * own))
    if own <= _SHORT / 2 or not is_short.any() or errors[0] <= model.held_out.error:
        return None
    kept = np.where(is_short, (errors[0] - errors) / (errors[0] - model.held_out.error), 0)
    least = 0.0 if own > _SHORT else 0.5  # a tree that is short already needs a reason
    size = np.argmax(kept >= min(_MOST_OF_THE_GAIN, kept.max()))
    return (int(counts[size]), min(float(kept[size]), 1.0)) if kept[size] > least else None


@dataclass(frozen=True)
class Commands:
    """The commands that change a model: in Python or, if it has a file, on the command line."""

    model_path: str | None = None
    first: str = ""  # words before each command that reads the file

    def _on_file(self, command: str, flags: str) -> str:
        return f"{self.first}prunus {command} {shell_word(self.model_path or '')} {flags}"

    def prune(self, n_leaves: int) -> str:
        if self.model_path is None:
            return f"model.prune(n_leaves={n_leaves})"
        return self._on_file("prune", f"--leaves {n_leaves} -o pruned.json")

    def resize(self, size: Model) -> str:
        """Return the command that gives this size of the model."""
        if not size.adjusted:
            return self.prune(size.n_leaves)
        if self.model_path is None:
            return f"model.{prune_call(size)}"
        return self._on_file("prune", f"--parts {size.n_parts} -o pruned.json")

    @property
    def adjusting(self) -> str:
        """The option that asks a fit for adjustments."""
        return 'adjustments="auto"' if self.model_path is None else "--adjust"

    def pick_top(self, share: float) -> str:
        if self.model_path is None:
            return f"model.decide(top={share:g})"
        return self._on_file("decide", f"--top {share:g} -o decided.json")


def reluctance(model: Model) -> str:
    """Explain why the answers hardly ever name the event, if that is so."""
    words, tree, event = wording_of(model), model.tree, model.target.event
    if event is None or not model.n_parts or model.decision or model.costs is not None:
        return ""
    if bands := words.figures.bands:
        picked, rate = bands.bounds[1], bands.totals[:, event].sum() / bands.totals.sum()
    elif model.adjusted:
        return ""
    else:
        picked = tree.share[tree.leaves][words.figures.decisions[tree.leaves] == event].sum()
        rate = tree.observed[0, event]
    if picked >= rate / 4:
        return ""
    often = "seldom" if picked else "never"
    return (
        f"It {often} answers {words.subject(0)}, which is {often} the likeliest, so its use lies "
        f"in ranking the {'rows' if model.adjusted else 'groups'}."
    )


def _could_be_adjusted(model: Model) -> bool:
    """Say whether a large tree's fit could have had adjustments, and did not try them."""
    made = model.provenance
    # A cluster fits none, and leaves none of these traces.
    was_in_memory = model.digests or made.source or made.search == "guided"
    if model.n_leaves <= _MANY_GROUPS or not was_in_memory:
        return False
    return with_adjustments(fitted_task(model), model.options) is not None


def advice(model: Model, commands: Commands) -> list[tuple[str, str]]:
    """List what the reader may want next, each with the command that gives it."""
    steps = []
    if short := short_tree(model):
        size, kept = resize(model, n_parts=short[0] - 1), formats.percent(short[1])
        steps.append(
            (f"{size_words(size)} keep {kept} of the gain over no tree", commands.resize(size))
        )
    if _could_be_adjusted(model):
        sentence = (
            "A smaller tree with adjustments may do as well or better. To see, fit again with"
        )
        steps.append((sentence, commands.adjusting))
    if reason := reluctance(model):
        figures, leaves = NodeFigures.of(model), model.tree.leaves
        chances, shares = figures.estimates[leaves], figures.shares[leaves]
        if figures.bands:
            chances, shares = figures.bands.chances, figures.bands.shares
        tenths = np.ceil(10 * shares[chances == chances.max()].sum())  # that hold the top group
        steps.append((f"{reason} To pick the best", commands.pick_top(tenths / 10)))
    return steps

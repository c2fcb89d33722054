"""What simplicity costs."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from prunus.common.arrays import Array
from prunus.common.messages import counted
from prunus.data.dataset import Fold
from prunus.diagnostics.evaluation import Evaluation, cross_validate
from prunus.diagnostics.peers import BOOSTED, FOREST, LINEAR, PEERS, peer_values
from prunus.diagnostics.predictions import Predictions
from prunus.diagnostics.refitting import Refitter
from prunus.diagnostics.rivals import with_adjustments
from prunus.fit.planning import reweigh
from prunus.model.fitted import Model
from prunus.model.options import Options
from prunus.tasks.intervals import Z
from prunus.tasks.ranking import RARE, TOP, part_in_top

TRIVIAL, UNPRUNED, THIS = "trivial answer", "unpruned tree", "this tree"
ADJUSTED, PLAIN = "tree with adjustments", "plain tree"
ENOUGH_ROWS, ENOUGH_EVENTS = 20_000, 1000  # held out, to tell models apart on one fold


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """One tree beside simpler and stronger models.

    Attributes
    ----------
    table : DataFrame
        A row a model: its score, that score's interval, its leaves, any adjustments and the
        other measures; for a rare event, the `lift` of its top tenth too.
    summary : str
        What simplicity costs, in words.
    """

    table: pd.DataFrame
    summary: str

    def __repr__(self) -> str:
        return f"{self.table.round(3).to_string()}\n\n{self.summary}"


def _rivals(refitter: Refitter) -> dict[str, Options]:
    """Return the options of the other kind of tree by its name, if the fit allows one."""
    options = refitter.options
    if options.adjustments:
        return {PLAIN: replace(options, adjustments=0)}
    adjusted = with_adjustments(refitter.data.task, options)
    return {ADJUSTED: adjusted} if adjusted else {}


def folds_to_compare(refitter: Refitter, cv: Any) -> list[Fold]:
    """Return the outer folds or, unless they were asked for, the first alone if that will do."""
    folds, data = refitter.outer_folds(cv), refitter.data
    if cv is not None or not refitter.has_random_folds:
        return folds
    (train, held), strata = folds[0], data.task.strata.of(data.y)
    n_apart = held.sum() if data.units is None else len(np.unique(data.units[held]))
    n_rarest = min(held[strata == stratum].sum() for stratum in np.unique(strata))
    is_enough = n_apart > ENOUGH_ROWS and n_rarest >= ENOUGH_EVENTS
    return folds[:1] if is_enough and 3 * held.sum() <= train.sum() else folds


def compare_models(
    refitter: Refitter, folds: list[Fold], refits: list[Model] | None = None
) -> Comparison:
    """Score the tree, and simpler and stronger models, on the same folds.

    Every model decides by the costs of the fit, so what `decide` did plays no part.
    """
    model, options = refitter.model, refitter.options
    refitter = replace(refitter, model=model and replace(model, decision=None))
    folds = refitter.without_outliers(folds)
    tree = cross_validate(refitter, folds, refits)
    kept = {name: getattr(options, name) for name in ("costs", "class_weight", "n_jobs")}

    def fitted_with(other: Options) -> Evaluation:
        return cross_validate(replace(refitter, options=other, model=None), folds)

    trees = {UNPRUNED: fitted_with(Options.plain_cart(**kept)), THIS: tree}
    trees |= {name: fitted_with(other) for name, other in _rivals(refitter).items()}
    results = {TRIVIAL: tree.trivial} | {name: x.scored for name, x in trees.items()}
    # Costs are weighed against real frequencies, so with them a peer needs no class weights.
    data = reweigh(
        refitter.data, options if options.costs is None else replace(options, class_weight=None)
    )
    peers = refitter.each(partial(peer_values, data), folds, "Comparing with other models")
    for name in PEERS:
        results[name] = tree.scored.with_values(np.vstack([x[name] for x in peers]))

    leaves = {TRIVIAL: 1.0} | {name: np.mean(x.n_leaves) for name, x in trees.items()}
    terms = {TRIVIAL: 0.0} | {name: np.mean(x.n_adjustments) for name, x in trees.items()}
    rows = {
        name: {
            "score": result.score,
            **dict(zip(("low", "high"), result.interval, strict=True)),
            "leaves": leaves.get(name, np.nan),
            **(
                {"adjustments": terms.get(name, np.nan)} if trees.keys() & {ADJUSTED, PLAIN} else {}
            ),
            **result.measures().iloc[1:],
            **({"lift": _lift(result)} if _is_rare(result) else {}),
        }
        for name, result in results.items()
    }
    sentences = [_summary(results), *_against_rival(trees)]
    if len(folds) == 1:
        sentences.append(f"These scores are on {refitter.data.describe(folds)}.")
    return Comparison(pd.DataFrame.from_dict(rows, orient="index"), " ".join(sentences))


def _is_rare(scored: Predictions) -> bool:
    return bool(scored.ranking and scored.ranking.rate < RARE and scored.rows.task.costs is None)


def _found(scored: Predictions) -> Array:
    """Return each row's part in the events of the top tenth."""
    return scored.amounts * part_in_top(scored.estimates, scored.rows.weight)


def _lift(scored: Predictions) -> float:
    weight = scored.rows.weight
    return float(weight @ _found(scored) / (weight @ scored.amounts) / TOP)


def _merit(scored: Predictions) -> float:
    return _lift(scored) if _is_rare(scored) else -scored.measures().get("cost", -scored.score)


def _lead(better: Predictions, worse: Predictions) -> str | None:
    """Say in words how far one model is ahead of another; None if chance could explain it."""
    rows, lead, losses = better.rows, better.score - worse.score, worse.losses - better.losses
    if _is_rare(better):
        more = _found(better) - _found(worse)
        if np.average(more, weights=rows.weight) <= Z * better.standard_error(more):
            return None
        return f"has a lift of {_lift(better):.1f} in its top tenth, against {_lift(worse):.1f}"
    if rows.task.costs is not None:
        saving = better.saving_over(worse)
        return None if saving is None else rows.task.measure.describe_lead(saving)
    is_clear = lead > Z * better.standard_error(losses)
    return rows.task.measure.describe_lead(lead) if is_clear else None


def _against_rival(trees: dict[str, Evaluation]) -> list[str]:
    """Say so, if either the tree with adjustments or the plain one is clearly the better."""
    tree, adjusted, plain = trees[THIS], trees.get(ADJUSTED), trees.get(PLAIN)
    if adjusted and any(adjusted.n_adjustments) and (lead := _lead(adjusted.scored, tree.scored)):
        groups = counted(round(np.mean(adjusted.n_leaves)), "group")
        terms = counted(max(round(np.mean(adjusted.n_adjustments)), 1), "adjustment")
        return [
            f"A tree with adjustments would serve better: with about {groups} and {terms}, it "
            f"{lead}."
        ]
    if plain and any(tree.n_adjustments) and (lead := _lead(tree.scored, plain.scored)):
        return [f"Its adjustments pay: against a plain tree, it {lead}."]
    if plain and (lead := _lead(plain.scored, tree.scored)):
        return [f"A plain tree would serve better: it {lead}."]
    return []


def _summary(results: dict[str, Predictions]) -> str:
    tree = results[THIS]
    strongest = max((FOREST, BOOSTED), key=lambda name: _merit(results[name]))
    sentences = []
    if not _lead(tree, results[TRIVIAL]):
        sentences.append("The tree's answers are not clearly better than the trivial one.")
    if lead := _lead(results[strongest], tree):
        sentences.append(
            f"Simplicity has a price: the best model of many trees ({strongest}) {lead}, but "
            "cannot be read."
        )
    else:
        sentences.append(
            "Simplicity costs nothing that we can measure: neither a random forest nor boosted "
            "trees do clearly better."
        )
    if lead := _lead(results[LINEAR], tree):
        sentences.append(f"A linear model would serve better: it {lead}, and can also be read.")
    return " ".join(sentences)

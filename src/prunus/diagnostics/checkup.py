"""All three diagnostics, at a cost that suits a report."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from msgspec.structs import replace as amend

from prunus.data.dataset import Dataset
from prunus.diagnostics.comparison import Comparison, compare_models
from prunus.diagnostics.evaluation import Evaluation, refit_folds
from prunus.diagnostics.honest_score import Scorer
from prunus.diagnostics.refitting import OUTER_FOLDS, Refitter
from prunus.diagnostics.stability import Resamples, Stability
from prunus.model.fitted import Estimate, Model
from prunus.model.options import Options
from prunus.pruning.offered import offered_sizes
from prunus.pruning.resize import sizes_of

MOST_ROWS = 30_000  # for the comparison and the refits


@dataclass(frozen=True, eq=False)
class Checkup:
    evaluation: Evaluation
    comparison: Comparison
    stability: Stability
    sampled: int | None  # the rows that the last two used, if not all
    evaluate: Callable[[Model | None], Evaluation]  # another size of the tree, on the same refits
    stability_at: Callable[[Model], Stability]  # likewise


def check_up(whole: Refitter, model: Model) -> Checkup:
    folds = whole.quick_folds() or whole.outer_folds()
    refits = [replace(refit, sizes=sizes_of(refit)) for refit in refit_folds(whole, folds)]
    scorer = Scorer.of(whole, folds, refits)
    live = whole.data.rows_of(whole.data.weight > 0)
    if sampled := len(live) > MOST_ROWS:
        part = whole.take(whole.random(3).choice(live, MOST_ROWS, replace=False))
        comparison = compare_models(part, part.quick_folds())
    else:
        part, comparison = whole, compare_models(whole, folds, refits)
    # A model whose estimates count outliers cannot be set beside refits that are without them.
    is_like_refits = not sampled and not model.provenance.outliers
    if is_like_refits and len(folds) == OUTER_FOLDS and whole.has_random_folds:
        resamples = Resamples(replace(whole, model=model), model, refits)
    else:
        resamples = Resamples.draw(part, OUTER_FOLDS)
    n_sampled = MOST_ROWS if sampled else None
    at_size = scorer.evaluation, resamples.stability_at
    return Checkup(scorer.evaluation(), comparison, resamples.stability, n_sampled, *at_size)


def with_honest_score(
    model: Model, data: Dataset, options: Options, in_full: bool
) -> tuple[Model, Checkup | None]:
    """Return the model with its sizes' honest scores and, if `in_full`, the other diagnostics too.

    If the rows are too few for an honest score, the model is returned as it is.
    """
    refitter = Refitter.of(data, options, model)
    if not (folds := refitter.quick_folds()):
        return model, None
    checkup = check_up(refitter, model) if in_full else None
    evaluate = checkup.evaluate if checkup else Scorer.of(refitter, folds).evaluation

    def estimate_of(size: Model | None) -> Estimate:
        if not checkup:
            return evaluate(size).estimate
        stability = checkup.stability_at(size) if size else checkup.stability
        return amend(evaluate(size).estimate, stability=stability.finding)

    estimate, sizes = estimate_of(None), sizes_of(model)
    by_size = {
        size.n_parts + 1: estimate if size is model else estimate_of(size)
        for size in offered_sizes(model)
        if (size.adjusted.own if size.adjusted else sizes.find(size.cut)) is not None
    }
    return replace(model, estimate=estimate, size_estimates=by_size), checkup

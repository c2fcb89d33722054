"""All three diagnostics, at a cost that suits a report."""

from dataclasses import dataclass

from prunus.data.dataset import Dataset
from prunus.diagnostics.comparison import Comparison, compare_models
from prunus.diagnostics.evaluation import Evaluation, cross_validate
from prunus.diagnostics.honest_score import honest_score
from prunus.diagnostics.refitting import Refitter
from prunus.diagnostics.stability import Stability, measure_stability
from prunus.model.fitted import Model
from prunus.options import Options

MOST_ROWS = 30_000  # for the comparison and the refits


@dataclass(frozen=True, eq=False)
class Checkup:
    evaluation: Evaluation
    comparison: Comparison
    stability: Stability
    sampled: int | None  # the rows that the last two used, if not all


def check_up(data: Dataset, options: Options, model: Model) -> Checkup:
    refitter = Refitter.of(data, options, model)
    folds = refitter.quick_folds() or refitter.outer_folds()
    evaluation = on_sample = honest_score(refitter, folds)
    live = refitter.data.rows_of(data.weight > 0)
    if sampled := len(live) > MOST_ROWS:
        rows = refitter.random(3).choice(live, MOST_ROWS, replace=False)
        refitter = refitter.take(rows)
        folds = refitter.quick_folds()
        on_sample = cross_validate(refitter, folds)
    comparison = compare_models(refitter, folds, on_sample)
    return Checkup(
        evaluation, comparison, measure_stability(refitter), MOST_ROWS if sampled else None
    )

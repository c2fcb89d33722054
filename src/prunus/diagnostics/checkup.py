"""All three diagnostics, at a cost that suits a report."""

from dataclasses import dataclass

from prunus.data.dataset import Dataset
from prunus.diagnostics.comparison import Comparison, compare_models
from prunus.diagnostics.evaluation import Evaluation, cross_validate
from prunus.diagnostics.honest_score import honest_score
from prunus.diagnostics.procedure import Procedure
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
    procedure = Procedure.of(data, options, model)
    folds = procedure.quick_folds() or procedure.outer_folds()
    evaluation = on_sample = honest_score(procedure, folds)
    live = procedure.data.rows_of(data.weight > 0)
    if sampled := len(live) > MOST_ROWS:
        rows = procedure.random(3).choice(live, MOST_ROWS, replace=False)
        procedure = procedure.take(rows)
        folds = procedure.quick_folds()
        on_sample = cross_validate(procedure, folds)
    comparison = compare_models(procedure, folds, on_sample)
    return Checkup(
        evaluation, comparison, measure_stability(procedure), MOST_ROWS if sampled else None
    )

"""`evaluate`, `compare` and `stability` for an estimator, fitted or not."""

from typing import Any

from prunus.diagnostics.comparison import Comparison, compare_models
from prunus.diagnostics.evaluation import Evaluation, cross_validate
from prunus.diagnostics.procedure import Procedure
from prunus.diagnostics.stability import Stability, measure_stability
from prunus.estimators.base import TreeEstimator


def _procedure(
    model: Any, X: Any, y: Any, sample_weight: Any, groups: Any, order: Any
) -> Procedure:
    if not isinstance(model, TreeEstimator):
        raise ValueError(f"model must be a prunus estimator, not a {type(model).__name__}.")
    data = model._dataset(X, y, sample_weight, groups=groups, order=order)
    return Procedure(data, model._options(), getattr(model, "model_", None))


def evaluate(
    model: Any,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    groups: Any = None,
    order: Any = None,
    cv: Any = None,
) -> Evaluation:
    """Nested cross-validation: the whole fit, sizing included, is repeated inside each fold.

    `cv` gives the outer folds: by default the model's own splitter if it has one, or else five.
    """
    procedure = _procedure(model, X, y, sample_weight, groups, order)
    return cross_validate(procedure, procedure.outer_folds(cv))


def compare(
    model: Any,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    groups: Any = None,
    order: Any = None,
    cv: Any = None,
) -> Comparison:
    """This tree beside simpler and stronger models, on the folds that `evaluate` uses."""
    procedure = _procedure(model, X, y, sample_weight, groups, order)
    folds = procedure.outer_folds(cv)
    return compare_models(procedure, folds, cross_validate(procedure, folds))


def stability(
    model: Any,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    groups: Any = None,
    order: Any = None,
    n_resamples: int = 10,
) -> Stability:
    """How much the tree changes when it is fitted again on a random four fifths of the rows."""
    return measure_stability(_procedure(model, X, y, sample_weight, groups, order), n_resamples)

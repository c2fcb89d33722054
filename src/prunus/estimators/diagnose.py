"""`evaluate`, `compare` and `stability` for an estimator, fitted or not."""

from typing import Any

from prunus.diagnostics.comparison import Comparison, compare_models
from prunus.diagnostics.evaluation import Evaluation, cross_validate
from prunus.diagnostics.honest_score import honest_score
from prunus.diagnostics.procedure import Procedure
from prunus.diagnostics.stability import Stability, measure_stability
from prunus.estimators.base import TreeEstimator
from prunus.messages import InputError


def _procedure(model: Any, X: Any, y: Any, sample_weight: Any, **roles: Any) -> Procedure:
    if not isinstance(model, TreeEstimator):
        raise InputError(f"model must be a prunus estimator, not a {type(model).__name__}.")
    options, fitted = model._options(), getattr(model, "model_", None)
    return Procedure.of(model._dataset(X, y, options, sample_weight, **roles), options, fitted)


def evaluate(
    model: Any,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    groups: Any = None,
    order: Any = None,
    frequency: Any = None,
    cv: Any = None,
) -> Evaluation:
    """Nested cross-validation: the whole fit, sizing included, is repeated inside each fold.

    `cv` gives the outer folds: by default the model's own splitter if it has one, or else five.
    """
    procedure = _procedure(
        model, X, y, sample_weight, groups=groups, order=order, frequency=frequency
    )
    return honest_score(procedure, procedure.outer_folds(cv))


def compare(
    model: Any,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    groups: Any = None,
    order: Any = None,
    frequency: Any = None,
    cv: Any = None,
) -> Comparison:
    """This tree beside simpler and stronger models, on the folds that `evaluate` uses."""
    procedure = _procedure(
        model, X, y, sample_weight, groups=groups, order=order, frequency=frequency
    )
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
    frequency: Any = None,
    n_resamples: int = 10,
) -> Stability:
    """How much the tree changes when it is fitted again on a random four fifths of the rows."""
    return measure_stability(
        _procedure(model, X, y, sample_weight, groups=groups, order=order, frequency=frequency),
        n_resamples,
    )

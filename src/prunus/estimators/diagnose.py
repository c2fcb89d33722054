"""`evaluate`, `compare`, `stability` and `hold_out` for an estimator, fitted or not."""

from dataclasses import replace
from numbers import Integral
from typing import Any

from sklearn.pipeline import Pipeline

from prunus.common.arrays import Array
from prunus.common.messages import InputError
from prunus.data.frames import as_frame, is_dask
from prunus.data.role_names import left_aside
from prunus.data.roles import Roles
from prunus.diagnostics.comparison import Comparison, compare_models, folds_to_compare
from prunus.diagnostics.honest_score import honest_score
from prunus.diagnostics.refitting import Refitter
from prunus.diagnostics.stability import Stability, measure_stability
from prunus.estimators.base import TreeEstimator
from prunus.estimators.docstrings import documented
from prunus.estimators.pipelines import PipelineRefitter
from prunus.estimators.results import EvaluationResult
from prunus.model.options import AUTO
from prunus.model.roles import ROLES, called


def _with_all_roles(tree: TreeEstimator, given: Roles, names: Any) -> Roles:
    """Return roles for a table in which none can be looked up, and refuse any that is lacking."""
    if not hasattr(tree, "model_"):
        return given
    if lacking := tree.model_.schema.roles.keys() & ROLES.keys() - given.given.keys():
        raise InputError(f"This tree was fitted with {called(min(lacking))}, so give that too.")
    return replace(given, ignore=left_aside(tree.model_.schema, names, given))


def _refitter(
    model: Any, X: Any, y: Any, weight: Any, roles: dict[str, Any], cv: Any = None
) -> Refitter:
    tree = model[-1] if isinstance(model, Pipeline) else model
    if not isinstance(tree, TreeEstimator):
        raise InputError(
            f"model must be a prunus estimator or a Pipeline that ends in one, not a "
            f"{type(tree).__name__}."
        )
    given, fitted = tree._roles(y, weight, roles), getattr(tree, "model_", None)
    options = tree._options()
    if tree is model or len(model) == 1:
        # Folds that the user gives take the place of any groups or order that the tree had.
        given = replace(given, with_folds=isinstance(cv, Integral | None))
        return Refitter.of(tree._rows_to_refit(X, given, options, False), options, fitted)
    if given.named:
        raise InputError("With a Pipeline, give y and the roles as values, and not as names.")
    given = _with_all_roles(tree, given, as_frame(X).names)
    # The options name the columns that the steps give, which X itself may lack.
    data = tree._dataset(X, given, replace(options, categorical=AUTO))
    return PipelineRefitter.of(data, options, fitted).with_steps(model[:-1], X, y)


@documented
def evaluate(
    model: Any, X: Any, y: Any, sample_weight: Any = None, *, cv: Any = None, **roles: Any
) -> Any:
    """Score a model on new rows, by nested cross-validation.

    The whole fit, the choice of size included, is repeated inside each fold. A Dask frame is fitted
    once more, without a fifth of its rows, and those are scored on the workers.

    Parameters
    ----------
    $model
    $X
    $y
    $roles_and_folds
    $outer_cv

    Returns
    -------
    EvaluationResult
        With `score`, `interval`, `baseline`, `measures`, `confusion`, `predictions`, `gains` and
        `calibration`; for a Dask frame, a `HonestScore` with the first three.
    """
    if is_dask(X) and isinstance(model, TreeEstimator):
        from prunus.cluster.fit import score_on_cluster

        fitted = getattr(model, "model_", None)
        if cv is not None or (
            fitted and (fitted.provenance.resized or fitted.decision or fitted.steering)
        ):
            raise InputError(
                "On a Dask frame, evaluate takes no cv, and no pruned, decided or edited model."
            )
        given = _with_all_roles(model, model._roles(y, sample_weight, roles), X.columns)
        return score_on_cluster(X.drop(columns=[*given.ignore]), given, model._options())
    refitter = _refitter(model, X, y, sample_weight, roles, cv)
    return EvaluationResult(**vars(honest_score(refitter, refitter.outer_folds(cv))))


@documented
def compare(
    model: Any, X: Any, y: Any, sample_weight: Any = None, *, cv: Any = None, **roles: Any
) -> Comparison:
    """Set a tree beside simpler and stronger models, on the folds that `evaluate` uses.

    Unless it is given `cv`, it takes one fold alone where that has over 20,000 unrelated rows.

    Parameters
    ----------
    $model
    $X
    $y
    $roles_and_folds
    $outer_cv

    Returns
    -------
    Comparison
        With a `table` of the trivial answer, an unpruned tree, this tree, the tree with
        adjustments (or without them), a linear model, a forest and boosted trees; and a `summary`.
    """
    refitter = _refitter(model, X, y, sample_weight, roles, cv)
    return compare_models(refitter, folds_to_compare(refitter, cv))


@documented
def stability(
    model: Any, X: Any, y: Any, sample_weight: Any = None, *, n_resamples: int = 10, **roles: Any
) -> Stability:
    """Measure how much the tree changes when it is fitted on a random four fifths of the rows.

    Parameters
    ----------
    $model
    $X
    $y
    $roles_and_folds
    n_resamples : int, default=10
        How many times to refit.

    Returns
    -------
    Stability
        With `first_question`, `columns`, `n_leaves`, `changed`, the `cuts` with how far each moves,
        and a `summary`.
    """
    return measure_stability(_refitter(model, X, y, sample_weight, roles), n_resamples)


@documented
def hold_out(model: Any, X: Any, y: Any, sample_weight: Any = None, **roles: Any) -> Array:
    """Choose a quarter of the rows to set aside, as `explore` does.

    Classes are shared out evenly, and related rows stay together. `order` takes the latest.

    Parameters
    ----------
    model : prunus estimator
        Fitted or not. It gives the kind of target, and the seed.
    $X
    $y
    $roles_and_folds

    Returns
    -------
    ndarray of bool
        True for the rows of X that are set aside.
    """
    return _refitter(model, X, y, sample_weight, roles).held_out()

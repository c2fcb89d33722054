"""From a model, or its file, to the estimator that made it."""

from dataclasses import fields
from typing import Any

from prunus.common.atomic import PathLike
from prunus.estimators.cart import DecisionTreeClassifier, DecisionTreeRegressor
from prunus.estimators.pruned import PrunedTreeClassifier, PrunedTreeRegressor, PrunedTreeSurvival
from prunus.model.fitted import Model
from prunus.model.loading import load_model
from prunus.tasks.base import CLASSIFICATION, REGRESSION


def load(path: PathLike) -> Any:
    """Read a model that `save` or `prunus fit` wrote, in this release or an earlier one.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    A fitted estimator of the class that made it.
    """
    return estimator_of(load_model(path))


def estimator_of(model: Model) -> Any:
    """Return a fitted estimator of the class, and with the parameters, that give this model."""
    first = model.target.each_output[0]
    wanted = CLASSIFICATION if first.classes else REGRESSION, model.options.textbook
    kinds = DecisionTreeClassifier, DecisionTreeRegressor, PrunedTreeClassifier, PrunedTreeRegressor
    kind: Any = next(kind for kind in kinds if (kind._task, kind._textbook) == wanted)
    kind = PrunedTreeSurvival if first.follow_up else kind
    saved = vars(model.options)
    parameters = {field.name: saved[field.name] for field in fields(kind) if field.name in saved}
    return kind(**parameters)._adopt(model)

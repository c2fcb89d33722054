"""What every regressor has, and what every classifier has."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin

from prunus.common.arrays import Array
from prunus.common.messages import InputError, notify
from prunus.data.dataset import Dataset
from prunus.data.roles import Roles
from prunus.estimators.base import NOT_DATA
from prunus.estimators.docstrings import documented
from prunus.estimators.fitting import Scoring
from prunus.model.fitted import Model
from prunus.model.options import Options
from prunus.predicting.deciding import decide, decision_notes
from prunus.predicting.predict import Prediction
from prunus.tasks import task_with
from prunus.tasks.base import CLASSIFICATION, REGRESSION

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _log_chances(prediction: Prediction) -> Array:
    with np.errstate(divide="ignore"):
        return np.log(prediction.values())


class Regressor(RegressorMixin, Scoring):
    score = Scoring.score
    _task = REGRESSION
    _multi_output = True


@documented
class Classifier(ClassifierMixin, Scoring):
    score = Scoring.score
    _task = CLASSIFICATION
    __metadata_request__predict_proba = NOT_DATA

    def _dataset(self, X: Any, roles: Roles, options: Options) -> Dataset:
        data = super()._dataset(X, roles, options)
        for target in data.task.target.each_output:
            if len(target.classes) > 2 and any(isinstance(x, float) for x in target.classes):
                raise InputError(
                    f"Unknown label type: the target {target.name!r} is continuous. "
                    "Use a regressor, or pass the classes as text."
                )
        return data

    def _adopt(self, model: Model) -> Self:
        each = [task_with(x).answers.as_given(np.arange(x.width)) for x in model.target.each_output]
        self.classes_ = each if each[1:] else each[0]
        self.n_classes_ = np.array(list(map(len, each))) if each[1:] else len(each[0])
        return super()._adopt(model)

    def _by_class(self, X: Any, chances: Callable[[Prediction], Array], name: str) -> Any:
        table = self._predicted(X, chances, name)
        return table if self.n_outputs_ == 1 else np.hsplit(table, np.cumsum(self.n_classes_)[:-1])

    def decide(
        self,
        *,
        threshold: float | None = None,
        top: float | None = None,
        costs: dict[tuple[Any, Any], float] | None = None,
        profits: dict[tuple[Any, Any], float] | None = None,
        event_class: Any = None,
    ) -> Self:
        """Change the answers, but not the tree or its chances. Give one of the first four.

        Parameters
        ----------
        threshold : float
            Answer the event wherever its chance is at least this.
        top : float
            Answer the event for the best whole groups that hold at most this share of the
            training rows. Groups of equal chance go together. A tree with adjustments picks the
            best rows, whatever their groups.
        costs : dict
            The cost of each mistake, as {(actual, predicted): amount}; others cost 1.
        profits : dict
            What each answer earns, as {(actual, answer): amount}, with losses under 0; others are
            0. Each row gets the answer of the highest expected profit.
        event_class : class, optional
            The event, if it is not the model's own.

        $returns_new
        """
        model = decide(self._model, threshold, top, costs, event_class, profits)
        notify(decision_notes(model))
        return self._copy_with(model)

    def plot_profit(self, *, ax: "Axes | None" = None) -> "Axes":
        """After `decide(profits=)`, draw the profit on the training rows against the cut-off.

        The results of `evaluate` and `validate` draw it for other rows.

        Parameters
        ----------
        $ax

        $returns_axes
        """
        from prunus.views.pictures.profit import plot_training_profit

        return plot_training_profit(self._model, ax)

    @property
    def event_class_(self) -> Any:
        """The class whose chance the views show; None among many, unless one was named."""
        target = self._model.target
        return None if target.event is None else target.classes[target.event]

    def predict_proba(self, X: Any, check_input: bool = True) -> Any:
        """Give each row its chance of each class.

        Parameters
        ----------
        $X
        $check_input

        Returns
        -------
        ndarray, or a lazy DataFrame for a Dask frame
            A column a class, in the order of `classes_`. Several outputs give a list of those.
        """
        return self._by_class(X, Prediction.values, "probability")

    def predict_log_proba(self, X: Any) -> Any:
        """Give the logarithms of `predict_proba`.

        Parameters
        ----------
        $X

        Returns
        -------
        ndarray
        """
        return self._by_class(X, _log_chances, "log_probability")

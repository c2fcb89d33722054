"""The estimators, and `load`."""

import copy
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Bunch

from prunus.common.arrays import Array
from prunus.common.atomic import PathLike
from prunus.common.messages import InputError, notify
from prunus.data.dataset import Dataset
from prunus.data.roles import Roles
from prunus.estimators.base import NOT_DATA
from prunus.estimators.converting import ConvertibleTree
from prunus.estimators.docstrings import documented
from prunus.fit.pipeline import fit_model
from prunus.model.fitted import Model
from prunus.model.loading import load_model
from prunus.model.options import ClassOptions, SizingOptions, TextbookOptions, TreeOptions
from prunus.predicting.answers import checked_times, node_intervals
from prunus.predicting.deciding import decide, decision_notes
from prunus.pruning.weakest_link import pruning_path
from prunus.tasks import task_of
from prunus.tasks.classes import Classes
from prunus.tasks.number import Number


class _Regressor(RegressorMixin, ConvertibleTree):
    _task = Number
    score = ConvertibleTree.score

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


@documented
class _Classifier(ClassifierMixin, ConvertibleTree):
    _task = Classes
    score = ConvertibleTree.score

    def _dataset(self, *given: Any, **roles: Any) -> Dataset:
        data = super()._dataset(*given, **roles)
        for target in data.task.target.outputs or [data.task.target]:
            if len(target.classes) > 2 and any(isinstance(x, float) for x in target.classes):
                raise InputError(
                    f"Unknown label type: the target {target.name!r} is continuous. "
                    "Use a regressor, or pass the classes as text."
                )
        return data

    def _adopt(self, model: Model) -> Self:
        each = [
            Classes(x).as_given(np.arange(x.width)) for x in model.target.outputs or [model.target]
        ]
        self.classes_ = each if each[1:] else each[0]
        self.n_classes_ = np.array(list(map(len, each))) if each[1:] else len(each[0])
        return super()._adopt(model)

    def _by_class(self, X: Any, by_node: Array, name: str) -> Any:
        if self.n_outputs_ == 1:
            return self._look_up(X, by_node, name)
        leaves, ends = self._route(X).leaves, np.cumsum(self.n_classes_)
        return [part[leaves] for part in np.split(by_node, ends[:-1], axis=1)]

    def decide(
        self,
        *,
        threshold: float | None = None,
        top: float | None = None,
        costs: dict[tuple[Any, Any], float] | None = None,
        event_class: Any = None,
    ) -> Self:
        """Change the answers, but not the tree or its chances. Give one of the first three.

        Parameters
        ----------
        threshold : float
            Answer the event wherever its chance is at least this.
        top : float
            Answer the event for the best whole groups that hold at most this share of the
            training rows. Groups of equal chance go together.
        costs : dict
            The cost of each mistake, as {(actual, predicted): amount}; others cost 1.
        event_class : class, optional
            The event, if it is not the model's own.

        Returns
        -------
        A new fitted estimator. This one stays as it is.
        """
        model = decide(self._model, threshold, top, costs, event_class)
        notify(decision_notes(model))
        return copy.copy(self)._adopt(model)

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
        return self._by_class(X, self._model.tree.value, "probability")

    def predict_log_proba(self, X: Any) -> Any:
        """Give the logarithms of `predict_proba`.

        Parameters
        ----------
        $X

        Returns
        -------
        ndarray
        """
        with np.errstate(divide="ignore"):
            return self._by_class(X, np.log(self._model.tree.value), "log_probability")


@documented
@dataclass(kw_only=True, repr=False, eq=False)
class _Textbook(ConvertibleTree, TextbookOptions, TreeOptions):
    _textbook = True
    __metadata_request__fit = NOT_DATA

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        check_input: bool = True,
        *,
        frequency: Any = None,
    ) -> Self:
        """Grow the tree.

        Parameters
        ----------
        $X
        $y
        $sample_weight
        $check_input
        $frequency

        Returns
        -------
        self
        """
        return self._fit(X, y, sample_weight, frequency=frequency)

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Bunch:
        """Grow the whole tree, and list the penalties at which it loses branches.

        Parameters
        ----------
        $X
        $y
        $sample_weight

        Returns
        -------
        Bunch
            `ccp_alphas` and `impurities`, as scikit-learn gives them.
        """
        options = replace(self._options(), ccp_alpha=0.0, cp=None)
        alphas, impurities = pruning_path(
            fit_model(self._dataset(X, y, options, sample_weight), options).tree
        )
        return Bunch(ccp_alphas=alphas, impurities=impurities)


@documented
class _Pruned(ConvertibleTree):
    _textbook = False

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        order: Any = None,
        frequency: Any = None,
    ) -> Self:
        """Grow the tree, and choose its size.

        Parameters
        ----------
        $X
        $y
        $sample_weight
        $folds
        $frequency

        Returns
        -------
        self
        """
        return self._fit(X, y, sample_weight, groups=groups, order=order, frequency=frequency)

    @property
    def shrinkage_(self) -> float:
        """The strength of shrinkage that was used."""
        return self._model.provenance.shrinkage


@documented
@dataclass(kw_only=True, repr=False, eq=False)
class DecisionTreeClassifier(_Classifier, _Textbook, ClassOptions):
    """Textbook CART for classes, with scikit-learn's parameters and defaults.

    It takes text, dates and blanks as they are, and grows until its leaves are pure.

    Parameters
    ----------
    $options

    $attributes

    Examples
    --------
    >>> from prunus import DecisionTreeClassifier
    >>> from prunus.example import loans
    >>> X = loans().drop(columns="loan_id")
    >>> y = X.pop("defaulted")
    >>> DecisionTreeClassifier(max_depth=2).fit(X, y).predict(X[:3]).tolist()
    ['no', 'no', 'no']
    """

    criterion: str = "gini"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


@documented
@dataclass(kw_only=True, repr=False, eq=False)
class DecisionTreeRegressor(_Regressor, _Textbook):
    """Textbook CART for a number, with scikit-learn's parameters and defaults.

    It takes text, dates and blanks as they are, and grows until its leaves are pure.

    Parameters
    ----------
    $options

    $attributes

    Examples
    --------
    >>> from prunus import DecisionTreeRegressor
    >>> from prunus.example import loans
    >>> X = loans().drop(columns="loan_id")
    >>> y = X.pop("late_payments")
    >>> DecisionTreeRegressor(max_leaf_nodes=4).fit(X, y).get_n_leaves()
    4
    """

    criterion: str = "squared_error"

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        check_input: bool = True,
        *,
        frequency: Any = None,
        exposure: Any = None,
    ) -> Self:
        """Grow the tree. With exposure its criterion is Poisson's, and its rates are rpart's.

        Parameters
        ----------
        $X
        $y
        $sample_weight
        $check_input
        $frequency
        $exposure

        Returns
        -------
        self
        """
        return self._fit(X, y, sample_weight, frequency=frequency, exposure=exposure)


@documented
@dataclass(kw_only=True, repr=False, eq=False)
class PrunedTreeClassifier(_Classifier, _Pruned, ClassOptions, SizingOptions):
    """A tree for classes that finds its own size, by default with cross-validation.

    It leaves identifiers out, pools rare categories, and keeps copies of a row in one fold.

    Parameters
    ----------
    $options

    $attributes

    Examples
    --------
    >>> from prunus import PrunedTreeClassifier
    >>> from prunus.example import loans
    >>> X = loans().drop(columns="loan_id")
    >>> y = X.pop("defaulted")
    >>> model = PrunedTreeClassifier().fit(X, y)
    >>> model.get_n_leaves()
    5
    >>> model.prune(n_leaves=2).rules().rule.tolist()
    ['late_payments up to 1 (or blank)', 'late_payments over 1']
    """


@documented
@dataclass(kw_only=True, repr=False, eq=False)
class PrunedTreeRegressor(_Regressor, _Pruned, SizingOptions):
    """A tree for a number that finds its own size, by default with cross-validation.

    It leaves identifiers out, pools rare categories, and keeps wild outliers from
    choosing the questions.

    Parameters
    ----------
    $options

    $attributes

    Examples
    --------
    >>> from prunus import PrunedTreeRegressor
    >>> from prunus.example import loans
    >>> X = loans().drop(columns="loan_id")
    >>> loss = X.amount * (X.pop("defaulted") == "yes")
    >>> model = PrunedTreeRegressor(max_depth=3).fit(X, loss)
    >>> model.score(X, loss) > 0.3
    True
    """

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        order: Any = None,
        frequency: Any = None,
        exposure: Any = None,
    ) -> Self:
        """Grow the tree, and choose its size. Several outputs count alike, whatever their units.

        Parameters
        ----------
        $X
        $y
        $sample_weight
        $folds
        $frequency
        $exposure

        Returns
        -------
        self
        """
        roles = {"groups": groups, "order": order, "frequency": frequency, "exposure": exposure}
        return self._fit(X, y, sample_weight, **roles)

    def predict_interval(self, X: Any, coverage: float = 0.9) -> Any:
        """Give each row the range in which its own number should lie, from the rows of its leaf.

        Parameters
        ----------
        $X
        coverage : float, default=0.9
            The share of new rows that their ranges should hold; at most 0.99.

        Returns
        -------
        ndarray, or a lazy DataFrame for a Dask frame
            Two columns: the low end and the high end.
        """
        return self._look_up(X, node_intervals(self._model, coverage), "interval")


@documented
@dataclass(kw_only=True, repr=False, eq=False)
class PrunedTreeSurvival(_Pruned, SizingOptions):
    """A tree for the time until an event, which not every row has had yet.

    `predict` gives the relative hazard: 2 means that the event comes at twice the usual pace.

    Parameters
    ----------
    $options

    $attributes

    Examples
    --------
    >>> from prunus import PrunedTreeSurvival
    >>> from prunus.example import customers
    >>> X = customers().drop(columns="complaints")
    >>> months, left = X.pop("months"), X.pop("left")
    >>> model = PrunedTreeSurvival().fit(X, months, event=left)
    >>> model.predict_survival(X[:3], [12, 24]).shape
    (3, 2)
    """

    _task = Number
    event_class: Any = None

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        event: Any = None,
        groups: Any = None,
        order: Any = None,
        frequency: Any = None,
    ) -> Self:
        """Grow the tree, and choose its size.

        Parameters
        ----------
        $X
        y : array-like
            Each row's time: until its event, or until it was last seen.
        $sample_weight
        $event
        $folds
        $frequency

        Returns
        -------
        self
        """
        roles = {"groups": groups, "order": order, "frequency": frequency, "event": event}
        return self._fit(X, y, sample_weight, **roles)

    def _roles(self, y: Any, sample_weight: Any, **roles: Any) -> Roles:
        if roles["event"] is None:
            raise InputError("A survival tree needs event=, which says whether each row had it.")
        return super()._roles(y, sample_weight, **roles)

    def predict_survival(self, X: Any, times: Any, *, observed: bool = False) -> Any:
        """Give each row its chance of no event by each time, from its leaf's predicted curve.

        Parameters
        ----------
        $X
        times : list of float
            Past the longest time that any row was followed, a curve keeps its last value.
        observed : bool, default=False
            Whether to give the leaf's own Kaplan-Meier curve instead, which is not shrunk. It is
            kept at about 40 round times, and each time gets the value at the last of those.

        Returns
        -------
        ndarray, or a lazy DataFrame for a Dask frame
            A column for each time.
        """
        by_node = task_of(self._model).survival(self._model.tree, checked_times(times), observed)
        return self._look_up(X, by_node, "survival")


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
    first = (model.target.outputs or [model.target])[0]
    wanted = Classes if first.classes else Number, model.options.textbook
    kinds = DecisionTreeClassifier, DecisionTreeRegressor, PrunedTreeClassifier, PrunedTreeRegressor
    kind: Any = next(kind for kind in kinds if (kind._task, kind._textbook) == wanted)
    kind = PrunedTreeSurvival if first.follow_up else kind
    saved = vars(model.options)
    parameters = {field.name: saved[field.name] for field in fields(kind) if field.name in saved}
    return kind(**parameters)._adopt(model)

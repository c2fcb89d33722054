"""The four estimators. docs/reference.md describes every parameter."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Bunch

from prunus.atomic import PathLike
from prunus.data.frames import as_series, refuse_misaligned
from prunus.data.levels import as_levels
from prunus.estimators.viewing import ViewableTree
from prunus.model.loading import load_model
from prunus.options import ClassOptions, SizingOptions, TreeOptions
from prunus.pruning.weakest_link import pruning_path
from prunus.selection.fit import fit_model


class _Regressor(RegressorMixin, ViewableTree):
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² on these rows."""
        refuse_misaligned(X, y=y, sample_weight=sample_weight)
        return super().score(X, y, sample_weight)


class _Classifier(ClassifierMixin, ViewableTree):
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of these rows that the tree gets right."""
        refuse_misaligned(X, y=y, sample_weight=sample_weight)
        if (classes := self._model.target.as_column()).has_text_levels:
            y = as_levels(classes, as_series(y, "The target y"), [])
        return super().score(X, y, sample_weight)

    def predict_proba(self, X: Any) -> Any:
        """Each row's probability of each class, in the order of `classes_`."""
        return self._look_up(X, self._model.tree.value, "probability")

    def predict_log_proba(self, X: Any) -> Any:
        with np.errstate(divide="ignore"):
            return self._look_up(X, np.log(self._model.tree.value), "log_probability")


@dataclass(kw_only=True, repr=False, eq=False)
class _Textbook(ViewableTree, TreeOptions):
    _textbook = True
    splitter: str = "best"

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, frequency: Any = None) -> Self:
        """Grow the tree. A row stands for `frequency` equal rows."""
        return self._fit(X, y, sample_weight, frequency=frequency)

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Bunch:
        """`ccp_alphas` and `impurities` of the unpruned tree, as scikit-learn gives them."""
        options = replace(self._options(), ccp_alpha=0.0, cp=None)
        alphas, impurities = pruning_path(
            fit_model(self._dataset(X, y, options, sample_weight), options).tree
        )
        return Bunch(ccp_alphas=alphas, impurities=impurities)


class _Pruned(ViewableTree):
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
        """Grow the tree and choose its size.

        Rows with the same value in `groups` stay in one fold. With `order` (a time for each row),
        folds train on the past and validate on what follows. A row stands for `frequency` equal
        rows.
        """
        return self._fit(X, y, sample_weight, groups=groups, order=order, frequency=frequency)

    @property
    def shrinkage_(self) -> float:
        """The strength of shrinkage that was used."""
        return self._model.recipe.shrinkage


@dataclass(kw_only=True, repr=False, eq=False)
class DecisionTreeClassifier(_Classifier, _Textbook, ClassOptions):
    """Textbook CART for classes, with scikit-learn's parameters and defaults.

    It adds `cp`, `categorical`, `missing`, `costs` and `n_jobs`, and takes text, dates and blanks.
    """

    criterion: str = "gini"


@dataclass(kw_only=True, repr=False, eq=False)
class DecisionTreeRegressor(_Regressor, _Textbook):
    """Textbook CART for a number, with scikit-learn's parameters and defaults.

    It adds `cp`, `categorical`, `missing` and `n_jobs`, and takes text, dates and blanks.
    """

    criterion: str = "squared_error"


@dataclass(kw_only=True, repr=False, eq=False)
class PrunedTreeClassifier(_Classifier, _Pruned, ClassOptions, SizingOptions):
    """A tree for classes that finds its own size, by default with cross-validation.

    Beyond the limits of `DecisionTreeClassifier` it takes `method`, `cv`, `scoring`, `size_rule`,
    `prune_on`, `shrinkage` and `search`.
    """


@dataclass(kw_only=True, repr=False, eq=False)
class PrunedTreeRegressor(_Regressor, _Pruned, SizingOptions):
    """A tree for a number that finds its own size, by default with cross-validation.

    Beyond the limits of `DecisionTreeRegressor` it takes `method`, `cv`, `scoring`, `size_rule`,
    `prune_on`, `shrinkage` and `search`.
    """


def load(path: PathLike) -> Any:
    """The fitted estimator that `save` or `prunus fit` wrote."""
    model = load_model(path)
    kind: Any
    if model.options.textbook:
        kind = DecisionTreeClassifier if model.target.classes else DecisionTreeRegressor
    else:
        kind = PrunedTreeClassifier if model.target.classes else PrunedTreeRegressor
    saved = vars(model.options)
    parameters = {field.name: saved[field.name] for field in fields(kind) if field.name in saved}
    return kind(**parameters)._adopt(model)

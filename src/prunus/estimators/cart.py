"""Plain CART, in the place of scikit-learn's own trees."""

from dataclasses import dataclass, replace
from typing import Any

from sklearn.utils import Bunch

from prunus.estimators.docstrings import documented
from prunus.estimators.fitting import PlainClassifierFit, PlainRegressorFit, Scoring
from prunus.estimators.kinds import Classifier, Regressor
from prunus.fit.pipeline import fit_model
from prunus.model.options import ClassOptions, TextbookOptions, TreeOptions
from prunus.pruning.weakest_link import pruning_path


@documented
class _Textbook(Scoring, TextbookOptions, TreeOptions):
    _textbook = _multi_output = True

    def cost_complexity_pruning_path(
        self, X: Any, y: Any, sample_weight: Any = None, **roles: Any
    ) -> Bunch:
        """Grow the whole tree, and list the penalties at which it loses branches.

        Parameters
        ----------
        $X
        $y
        $roles

        Returns
        -------
        Bunch
            `ccp_alphas` and `impurities`, as scikit-learn gives them.
        """
        options = replace(self._options(), ccp_alpha=0.0, cp=None)
        data = self._dataset(X, self._roles(y, sample_weight, roles), options)
        alphas, impurities = pruning_path(fit_model(data, options).tree)
        return Bunch(ccp_alphas=alphas, impurities=impurities)


@documented
@dataclass(kw_only=True, repr=False, eq=False)
class DecisionTreeClassifier(Classifier, PlainClassifierFit, _Textbook, ClassOptions):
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


@documented
@dataclass(kw_only=True, repr=False, eq=False)
class DecisionTreeRegressor(Regressor, PlainRegressorFit, _Textbook):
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

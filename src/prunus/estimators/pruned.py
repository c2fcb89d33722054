"""The trees that find their own size."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from prunus.common.atomic import PathLike
from prunus.common.messages import InputError
from prunus.data.dataset import Dataset
from prunus.data.roles import Roles
from prunus.estimators.docstrings import documented
from prunus.estimators.fitting import PrunedClassifierFit, PrunedRegressorFit, Scoring, SurvivalFit
from prunus.estimators.kinds import Classifier, Regressor
from prunus.model.options import ClassOptions, Options, SizingOptions
from prunus.predicting.predict import Prediction
from prunus.tasks.base import REGRESSION
from prunus.views.words.adjustments import adjustments_table
from prunus.views.words.contributions import contributions_table
from prunus.views.words.rules import hazards_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@documented
class _Pruned(Scoring):
    @property
    def shrinkage_(self) -> float:
        """The strength of shrinkage that was used."""
        return self._model.provenance.shrinkage

    @property
    def adjustments_(self) -> pd.DataFrame:
        """A row for each adjustment, the largest first; none for a plain tree.

        It has the `column`, the `term` in words and the `amount`, which is added or is a factor,
        as `effect` shows. A slope has its amount for each `per` from its `centre`, and is flat
        beyond `low` and `high`. `share` is that of the training rows that the term changes, and
        `spread` is the standard deviation of what it adds, or of the log of its factor.
        """
        return adjustments_table(self._model)

    def contributions(self, X: Any) -> pd.DataFrame:
        """Take each row's prediction apart, into its group's start and each adjustment.

        Parameters
        ----------
        $X

        Returns
        -------
        DataFrame
            `start`, and then a column for each row of `adjustments_`. In a number's own units they
            add up to the prediction. Otherwise they are factors, whose product is the prediction
            or, of two classes, the odds of the event. Where a limit holds a prediction back, its
            adjustments give way in proportion.
        """
        table = contributions_table(self._route(X))
        return table.set_axis(X.index) if isinstance(X, pd.DataFrame) else table


@documented
@dataclass(kw_only=True, repr=False, eq=False)
class PrunedTreeClassifier(Classifier, PrunedClassifierFit, _Pruned, ClassOptions, SizingOptions):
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
    6
    >>> model.prune(n_leaves=2).rules().rule.tolist()
    ['late_payments up to 1', 'late_payments over 1']
    """


@documented
@dataclass(kw_only=True, repr=False, eq=False)
class PrunedTreeRegressor(Regressor, PrunedRegressorFit, _Pruned, SizingOptions):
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
        return self._predicted(X, partial(Prediction.intervals, coverage=coverage), "interval")


@documented
@dataclass(kw_only=True, repr=False, eq=False)
class PrunedTreeSurvival(SurvivalFit, _Pruned, SizingOptions):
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

    _task = REGRESSION
    event_class: Any = None

    def _dataset(self, X: Any, roles: Roles, options: Options) -> Dataset:
        if "event" not in roles.given:
            raise InputError("A survival tree needs event=, which says whether each row had it.")
        return super()._dataset(X, roles, options)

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
        return self._predicted(X, lambda said: said.survival(times, observed), "survival")

    def hazard_ratios(
        self,
        X: Any = None,
        y: Any = None,
        sample_weight: Any = None,
        *,
        reference: int | None = None,
        **roles: Any,
    ) -> pd.DataFrame:
        """Compare each leaf's hazard with that of a reference group, by a Cox model of the leaves.

        Without rows, it uses the training rows as the model keeps them, on a grid of times. Rows
        that had no part in choosing the groups give ratios that do not flatter the tree.

        Parameters
        ----------
        $X
        $y
        reference : int, optional
            A leaf's number; by default the largest leaf that had an event.
        $roles_and_folds

        Returns
        -------
        DataFrame
            A row a `leaf`: its `rule`, `rows`, `events` and `median`; its `hazard_ratio`, with a
            95% range from `low` to `high`; and whether it is the `reference`.
        """
        return hazards_table(self._model, reference, self._any_bench(X, y, sample_weight, roles))

    def plot_survival(
        self,
        path: PathLike | None = None,
        X: Any = None,
        y: Any = None,
        sample_weight: Any = None,
        *,
        reference: int | None = None,
        title: str | None = None,
        grey: bool = False,
        ax: "Axes | None" = None,
        **roles: Any,
    ) -> "Axes":
        """Draw each group's curve with its band, censoring, numbers at risk and hazard ratio.

        Given rows, it draws their exact curves. A tree of over 12 groups is folded to 12.

        Parameters
        ----------
        path : str or path, optional
            A file to write, ending in .svg, .png or .pdf.
        $X
        $y
        reference : int, optional
            The group that hazards are set against; by default the largest that had an event.
        title : str, optional
            A heading above the picture.
        grey : bool, default=False
            Tell the curves apart by their dashes, as for print.
        $ax
        $roles_and_folds

        $returns_axes
        """
        from prunus.views.pictures.drawing import show_scene
        from prunus.views.pictures.survival import survival_scene

        bench = self._any_bench(X, y, sample_weight, roles)
        return show_scene(survival_scene(self._model, bench, reference, title, grey), path, ax)

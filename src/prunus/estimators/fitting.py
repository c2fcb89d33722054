"""`fit` and `score`, which spell their roles out for scikit-learn's routing of metadata."""

import inspect
from dataclasses import replace
from typing import Any, Self

from prunus.common.messages import InputError, notify
from prunus.data.frames import is_dask, refuse_misaligned
from prunus.data.new_rows import MissingRoleError
from prunus.diagnostics.labelled import Labelled
from prunus.diagnostics.predictions import score_sums
from prunus.diagnostics.validation import validate
from prunus.estimators.base import NOT_DATA
from prunus.estimators.converting import ConvertibleTree
from prunus.estimators.docstrings import documented
from prunus.tasks import task_of

_IN_A_SEARCH = (
    "For a search or cross-validation to pass it on, give it as the name of a column of X, or use "
    "scikit-learn's metadata routing: set_config(enable_metadata_routing=True), then "
    "set_fit_request and set_score_request."
)


@documented
class Scoring(ConvertibleTree):
    def score(
        self, X: Any, y: Any, sample_weight: Any = None, *, exposure: Any = None, event: Any = None
    ) -> float:
        """Score this tree on labelled rows. For its score on new rows, use `prunus.evaluate`.

        Parameters
        ----------
        $X
        $y
        $roles

        Returns
        -------
        float
            The accuracy, R², share of the deviance explained, or concordance.
        """
        others = {"exposure": exposure, "event": event}
        model, roles = self._model, self._roles(y, sample_weight, others)
        if is_dask(X):
            from prunus.cluster.predict import score_lazily

            return score_lazily(model, X, roles)
        is_plain = not (model.target.names[1:] or roles.outcomes[1:] or roles.named)
        is_read = "target" in model.schema.roles or "target" in model.schema.readings
        if is_plain and not is_read:  # then there is nothing to look up
            refuse_misaligned(X, y=y, sample_weight=sample_weight)
            sums = score_sums(self._route(X).prediction, y, sample_weight)
            return task_of(model).measure.score(sums)
        try:
            result = validate(model, Labelled.of(model, X, replace(roles, with_folds=False)))
            notify(result.notes)
            return result.score
        except MissingRoleError as error:
            if all(frame.function != "_fit_and_score" for frame in inspect.stack(0)):
                raise InputError(f"{error} {_IN_A_SEARCH}") from None
            # A search turns an error into NaN and takes its first setting, but stops at a text.
            return f"no score. {error} {_IN_A_SEARCH}"  # type: ignore[return-value]


@documented
class PlainClassifierFit(Scoring):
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
        $check_input
        $roles

        Returns
        -------
        self
        """
        return self._fit(X, y, sample_weight, frequency=frequency)


@documented
class PlainRegressorFit(Scoring):
    __metadata_request__fit = NOT_DATA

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
        $check_input
        $roles

        Returns
        -------
        self
        """
        return self._fit(X, y, sample_weight, frequency=frequency, exposure=exposure)


@documented
class PrunedClassifierFit(Scoring):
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
        $roles

        Returns
        -------
        self
        """
        return self._fit(X, y, sample_weight, groups=groups, order=order, frequency=frequency)


@documented
class PrunedRegressorFit(Scoring):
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
        $roles

        Returns
        -------
        self
        """
        roles = {"groups": groups, "order": order, "frequency": frequency, "exposure": exposure}
        return self._fit(X, y, sample_weight, **roles)


@documented
class SurvivalFit(Scoring):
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
        $roles

        Returns
        -------
        self
        """
        roles = {"groups": groups, "order": order, "frequency": frequency, "event": event}
        return self._fit(X, y, sample_weight, **roles)

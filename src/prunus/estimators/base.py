"""What the estimators share: predicting, validating, resizing and saving."""

import copy
import warnings
from collections.abc import Callable, Iterable
from dataclasses import fields, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator
from sklearn.exceptions import DataConversionWarning
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.validation import check_is_fitted

from prunus.common.arrays import Array
from prunus.common.atomic import PathLike
from prunus.common.messages import notify
from prunus.data.dataset import Dataset
from prunus.data.frames import as_frame, is_dask, is_sparse
from prunus.data.new_rows import roles_to_refit
from prunus.data.outcomes import split_outputs
from prunus.data.roles import Roles
from prunus.data.rows import read_rows
from prunus.data.sparse import blocks_of
from prunus.diagnostics.labelled import Labelled
from prunus.diagnostics.monitoring import monitor
from prunus.diagnostics.population import Unlabelled
from prunus.diagnostics.validation import validate
from prunus.estimators.docstrings import documented
from prunus.estimators.results import MonitoringResult, ValidationResult
from prunus.fit.pipeline import fit_model
from prunus.model.fitted import Model
from prunus.model.options import Options
from prunus.model.saving import save_model
from prunus.predicting.predict import Prediction
from prunus.predicting.tables import Routed, route
from prunus.pruning.pruning_table import pruning_table
from prunus.pruning.resize import resize, resizing_notes, sizes_of
from prunus.tasks.plan import columns_to_try

NOT_DATA = {"check_input": UNUSED}


@documented
class TreeEstimator(BaseEstimator):
    _task: ClassVar[str]
    _textbook: ClassVar[bool] = False
    _multi_output: ClassVar[bool] = False
    n_jobs: int | None
    model_: Model
    # Or scikit-learn would take `check_input` for data to route.
    __metadata_request__predict = NOT_DATA

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        tags.target_tags.multi_output = self._multi_output
        return tags

    def _options(self) -> Options:
        given = self.get_params(deep=False)
        shared = {field.name: given[field.name] for field in fields(Options) if field.name in given}
        return Options(**shared, textbook=self._textbook)

    def _fitted_options(self) -> Options:
        """Return the options that made this tree, or the present ones where a file lost them."""
        fitted, now = self._model.options, self._options()
        return replace(fitted, **{name: getattr(now, name) for name in (*fitted.lost(), "n_jobs")})

    def _roles(self, y: Any, weight: Any, others: dict[str, Any], with_folds: bool = True) -> Roles:
        keywords = others | {"sample_weight": weight}
        return replace(Roles.of(split_outputs(y), keywords, with_folds), task=self._task)

    def _dataset(self, X: Any, roles: Roles, options: Options) -> Dataset:
        is_column = isinstance(roles.target, np.ndarray) and roles.target.shape[1:] == (1,)
        if is_column and not self.__sklearn_tags__().target_tags.multi_output:
            message = "A column-vector y was passed when a 1d array was expected."
            warnings.warn(message, DataConversionWarning, stacklevel=4)
        return read_rows(X, roles, options)

    def _rows_to_refit(self, X: Any, roles: Roles, options: Options, as_fitted: bool) -> Dataset:
        """Read training rows again with the tree's roles; `as_fitted`, with just its predictors."""
        if hasattr(self, "model_"):
            frame, schema, notes = as_frame(X), self.model_.schema, list[str]()
            roles = roles_to_refit(roles, self.model_, frame, notes)
            notify(notes)
            if (as_fitted or self.model_.steering) and set(schema.names) <= set(frame.names):
                needed = {*schema.names, *roles.matched(frame.names).named.values()}
                roles = replace(roles, ignore=[x for x in frame.names if x not in needed])
        return self._dataset(X, roles, options)

    def _fit(self, X: Any, y: Any, weight: Any, **others: Any) -> Self:
        options, roles = self._options(), self._roles(y, weight, others)
        if is_dask(X):
            from prunus.cluster.fit import fit_on_cluster

            model = fit_on_cluster(X, roles, options)
        else:
            model = fit_model(self._dataset(X, roles, options), options)
        notify((*model.notes, *model.warnings))
        return self._adopt(model)

    def _adopt(self, model: Model) -> Self:
        """Make this the fitted estimator of a model, with scikit-learn's attributes."""
        self.model_ = model
        self.n_features_in_ = len(model.schema.columns)
        self.n_outputs_ = model.target.n_outputs
        self.max_features_ = columns_to_try(model.options.max_features, self.n_features_in_)
        for stale in ("feature_names_in_", "tree_"):
            self.__dict__.pop(stale, None)
        if model.schema.named:
            self.feature_names_in_ = np.array(model.schema.names, dtype=object)
        return self

    def _copy_with(self, model: Model) -> Self:
        return copy.copy(self)._adopt(model)

    @property
    def _model(self) -> Model:
        check_is_fitted(self)
        return self.model_

    def _route(self, X: Any) -> Routed:
        routed = route(self._model, X, self.n_jobs)
        notify(routed.notices)
        return routed

    def _predicted(self, X: Any, wanted: Callable[[Prediction], Array], name: str) -> Any:
        """Return one part of the rows' prediction; lazily and under this name, for a Dask frame."""
        if is_dask(X):
            from prunus.cluster.predict import predict_lazily

            return predict_lazily(self._model, X, wanted, name)
        if is_sparse(X) and X.ndim == 2 and len(blocks := blocks_of(X)) > 1:
            X = X.tocsr()
            return np.concatenate([wanted(self._route(X[rows]).prediction) for rows in blocks])
        return wanted(self._route(X).prediction)

    def predict(self, X: Any, check_input: bool = True) -> Any:
        """Give each row its answer.

        Parameters
        ----------
        $X
        $check_input

        Returns
        -------
        ndarray, or a lazy Series for a Dask frame
            The number, rate or relative hazard; or the likeliest class, unless `costs` or `decide`
            say otherwise. Several outputs have a column each.
        """
        return self._predicted(X, Prediction.answers, "prediction")

    def apply(self, X: Any, check_input: bool = True) -> Any:
        """Find each row's leaf.

        Parameters
        ----------
        $X
        $check_input

        Returns
        -------
        ndarray of int
            The numbers that every view shows.
        """
        return self._predicted(X, Prediction.leaf_numbers, "leaf")

    def decision_path(self, X: Any, check_input: bool = True) -> csr_matrix:
        """Find the nodes that each row passes.

        Parameters
        ----------
        $X
        $check_input

        Returns
        -------
        scipy.sparse.csr_matrix
            Rows by node numbers, with a 1 where the row passes the node.
        """
        tree, numbers = self._model.tree, self._model.node_numbers
        nodes = self._route(X).prediction.leaves
        starts = np.concatenate([[0], np.cumsum(tree.depth[nodes] + 1)])
        passed, rows = np.empty(starts[-1], np.int64), np.arange(len(nodes))
        while rows.size:
            passed[starts[rows] + tree.depth[nodes]] = numbers[nodes]
            rows, nodes = rows[nodes > 0], tree.parent[nodes[nodes > 0]]
        shape = (len(starts) - 1, numbers.max() + 1)
        return csr_matrix((np.ones_like(passed), passed, starts), shape=shape)

    def validate(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        by: Any = None,
        favourable: bool = False,
        **roles: Any,
    ) -> ValidationResult | MonitoringResult:
        """Measure how this fitted tree does on other rows, with no refit.

        Without outcomes, it measures how far the rows have moved from those of training.

        Parameters
        ----------
        $X
        y : array-like or column name, optional
            The outcomes, if they are known. A column of X may be blank where they are not.
        $roles
        $by

        Returns
        -------
        ValidationResult or MonitoringResult
            Both have a `verdict`, `psi`, the share `picked`, `columns` and, with `by`, `segments`.
            With outcomes there are also `score`, `interval`, `measures`, `gains`, `calibration`
            and `ks`; `groups`, expected and observed by leaf; and `monitoring`, the other result.
        """
        rows = self._other_rows(X, y, sample_weight, roles, by, favourable)
        if isinstance(rows, Unlabelled):
            notify(rows.notes)
            return MonitoringResult(**vars(monitor(self._model, rows)))
        result = validate(self._model, rows)
        notify(result.notes)
        watched = MonitoringResult(**vars(result.monitoring))
        return ValidationResult(**vars(replace(result, monitoring=watched)))

    def _other_rows(
        self, X: Any, y: Any, weight: Any, roles: dict[str, Any], by: Any, favourable: bool
    ) -> Labelled | Unlabelled:
        given = self._roles(y, weight, roles, with_folds=False)
        return (Unlabelled if y is None else Labelled).of(self._model, X, given, by, favourable)

    def get_n_leaves(self) -> int:
        """Count the leaves, which the report calls groups."""
        return self._model.n_leaves

    def get_n_parts(self) -> int:
        """Count the questions and the adjustments."""
        return self._model.n_parts

    def get_depth(self) -> int:
        """Count the questions on the longest path."""
        return int(self._model.tree.depth.max())

    @property
    def feature_importances_(self) -> Array:
        """Each column's share of the tree's drop in impurity."""
        return self._model.importances()

    @property
    def pruning_table_(self) -> pd.DataFrame:
        """A row for each size that `prune` can give, with its scores."""
        return pruning_table(self._model)

    def prune(
        self,
        n_leaves: int | None = None,
        *,
        n_parts: int | None = None,
        cp: float | None = None,
        ccp_alpha: float | None = None,
        nodes: Iterable[int] | None = None,
    ) -> Self:
        """Make the tree smaller or larger, with no refit. Give one of the five parameters.

        Parameters
        ----------
        n_leaves : int
            Take the largest size of `pruning_table_` with at most this many leaves.
        n_parts : int
            Take the largest with at most this many questions and adjustments together.
        cp, ccp_alpha : float
            Take the size that this penalty gives, on rpart's or on scikit-learn's scale.
        nodes : list of int
            Turn these nodes into leaves. Only this removes a question that was set by hand.

        $returns_new
        """
        model = resize(
            self._model, n_leaves=n_leaves, n_parts=n_parts, cp=cp, ccp_alpha=ccp_alpha, nodes=nodes
        )
        notify(resizing_notes(model, n_leaves))
        return self._copy_with(model)

    def save(self, path: PathLike, *, resizable: bool = True) -> None:
        """Write the model as JSON, which `prunus.load` and the command line read.

        Parameters
        ----------
        path : str or path
        resizable : bool, default=True
            Keep sizes of up to four times the leaves too, so that `prune` can enlarge it later.
        """
        save_model(self._model, sizes_of(self._model), path, resizable)

"""What the estimators share: fitting, predicting, resizing and saving."""

import copy
import warnings
from collections.abc import Iterable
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
from prunus.data.frames import as_frame, is_dask, refuse_misaligned
from prunus.data.outcomes import split_outputs
from prunus.data.roles import Roles
from prunus.data.training import make_dataset
from prunus.diagnostics.predictions import score_sums
from prunus.diagnostics.validation import validate
from prunus.estimators.docstrings import documented
from prunus.estimators.results import ValidationResult
from prunus.fit.pipeline import fit_model
from prunus.model.fitted import Model
from prunus.model.options import NOT_SAVED, Options
from prunus.model.saving import save_model
from prunus.predicting.labelled import read_labelled, trained_column
from prunus.predicting.routing import Routed, route
from prunus.pruning.pruning_table import pruning_table
from prunus.pruning.resize import resize, resizing_notes, sizes_of
from prunus.tasks import task_of
from prunus.tasks.base import Task
from prunus.tasks.plan import columns_to_try

NOT_DATA = {"check_input": UNUSED}


@documented
class TreeEstimator(BaseEstimator):
    _task: ClassVar[type[Task]]
    _textbook: ClassVar[bool]
    n_jobs: int | None
    model_: Model
    # Or scikit-learn would take `check_input` for data to route.
    __metadata_request__predict = NOT_DATA
    __metadata_request__predict_proba = NOT_DATA

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def _options(self) -> Options:
        given = self.get_params(deep=False)
        shared = {field.name: given[field.name] for field in fields(Options) if field.name in given}
        return Options(**shared, textbook=self._textbook)

    def _fitted_options(self) -> Options:
        """Those that made this tree, whatever was set since; but a file holds no splitter."""
        fitted, now = self._model.options, self._options()
        lost = [name for name, x in vars(fitted).items() if isinstance(x, str) and x == NOT_SAVED]
        return replace(fitted, **{name: getattr(now, name) for name in (*lost, "n_jobs")})

    def _roles(self, y: Any, sample_weight: Any, **roles: Any) -> Roles:
        first, *more = split_outputs(y)
        return Roles(first, sample_weight, more_targets=more, task=self._task.name, **roles)

    def _dataset(
        self, X: Any, y: Any, options: Options, sample_weight: Any, **roles: Any
    ) -> Dataset:
        is_column = isinstance(y, np.ndarray) and y.shape[1:] == (1,)
        if is_column and not self.__sklearn_tags__().target_tags.multi_output:
            message = "A column-vector y was passed when a 1d array was expected."
            warnings.warn(message, DataConversionWarning, stacklevel=4)
        return make_dataset(X, self._roles(y, sample_weight, **roles), options)

    def _training_rows(
        self, X: Any, y: Any, options: Options, sample_weight: Any, **roles: Any
    ) -> Dataset:
        """For refits, which need the exposure or events of a tree that was fitted with them."""
        parts = task_of(self.model_).parts if hasattr(self, "model_") else {}
        for role in parts.keys() & {"exposure", "event"}:
            if roles[role] is None:
                roles[role] = trained_column(role, parts[role], as_frame(X))
        return self._dataset(X, y, options, sample_weight, **roles)

    def _fit(self, X: Any, y: Any, sample_weight: Any, **roles: Any) -> Self:
        options = self._options()
        if is_dask(X):
            from prunus.cluster.fit import fit_on_cluster

            model = fit_on_cluster(X, self._roles(y, sample_weight, **roles), options)
        else:
            model = fit_model(self._dataset(X, y, options, sample_weight, **roles), options)
        notify((*model.notes, *model.warnings))
        return self._adopt(model)

    def _adopt(self, model: Model) -> Self:
        self.model_, task = model, task_of(model)
        self._answers = task.as_given(task.decisions(model.tree.value))  # by node
        self.n_features_in_ = len(model.schema.columns)
        self.n_outputs_ = task.n_outputs
        self.max_features_ = columns_to_try(model.options.max_features, self.n_features_in_)
        for stale in ("feature_names_in_", "tree_"):
            self.__dict__.pop(stale, None)
        if model.schema.named:
            self.feature_names_in_ = np.array(model.schema.names, dtype=object)
        return self

    @property
    def _model(self) -> Model:
        check_is_fitted(self)
        return self.model_

    def _route(self, X: Any) -> Routed:
        routed = route(self._model, X, self.n_jobs)
        notify(routed.notices)
        return routed

    def _look_up(self, X: Any, by_node: Array, name: str) -> Any:
        """Each row's entry of a table by node; lazily, for a Dask frame."""
        if is_dask(X):
            from prunus.cluster.predict import look_up_lazily

            return look_up_lazily(self._model, X, by_node, name)
        return by_node.take(self._route(X).leaves, axis=0)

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
        check_is_fitted(self)
        return self._look_up(X, self._answers, "prediction")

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
        return self._look_up(X, self._model.node_numbers, "leaf")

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
        nodes = self._route(X).leaves
        starts = np.concatenate([[0], np.cumsum(tree.depth[nodes] + 1)])
        passed, rows = np.empty(starts[-1], np.int64), np.arange(len(nodes))
        while rows.size:
            passed[starts[rows] + tree.depth[nodes]] = numbers[nodes]
            rows, nodes = rows[nodes > 0], tree.parent[nodes[nodes > 0]]
        shape = (len(starts) - 1, numbers.max() + 1)
        return csr_matrix((np.ones_like(passed), passed, starts), shape=shape)

    def score(
        self, X: Any, y: Any, sample_weight: Any = None, *, exposure: Any = None, event: Any = None
    ) -> float:
        """Score this tree on labelled rows. For its score on new rows, use `prunus.evaluate`.

        Parameters
        ----------
        $X
        $y
        $sample_weight
        $parts

        Returns
        -------
        float
            The accuracy, R², share of the deviance explained, or concordance.
        """
        task = task_of(self._model)
        if is_dask(X):
            from prunus.cluster.predict import score_lazily

            return score_lazily(self._model, X, y, sample_weight)
        if len(task.parts) > 1 or exposure is not None or event is not None:
            return self.validate(X, y, sample_weight, exposure=exposure, event=event).score
        refuse_misaligned(X, y=y, sample_weight=sample_weight)
        return task.score(score_sums(self._model, self._route(X).leaves, y, sample_weight))

    def validate(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        frequency: Any = None,
        exposure: Any = None,
        event: Any = None,
        by: Any = None,
    ) -> ValidationResult:
        """Hold this very tree against other labelled rows, with no refit.

        Parameters
        ----------
        $X
        $y
        $sample_weight
        $frequency
        $parts
        by : column name or array-like, optional
            Also give the figures for each of its values: for dates by period, and for many
            numbers in five bands.

        Returns
        -------
        ValidationResult
            With `score`, `interval`, `measures`, `gains`, `calibration`, `ks` and `psi`; `groups`,
            each leaf against its promise; and `segments`, if `by` is given.
        """
        result = validate(
            self._model,
            read_labelled(self._model, X, y, sample_weight, frequency, by, exposure, event),
        )
        notify(result.notes)
        return ValidationResult(**vars(result))

    def get_n_leaves(self) -> int:
        """Count the leaves, which the report calls groups."""
        return self._model.n_leaves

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
        cp: float | None = None,
        ccp_alpha: float | None = None,
        nodes: Iterable[int] | None = None,
    ) -> Self:
        """Make the tree smaller or larger, with no refit. Give one of the four parameters.

        Parameters
        ----------
        n_leaves : int
            Take the largest size of `pruning_table_` with at most this many leaves.
        cp, ccp_alpha : float
            Take the size that this penalty gives, on rpart's or on scikit-learn's scale.
        nodes : list of int
            Turn these nodes into leaves. Only this removes a question that was set by hand.

        Returns
        -------
        A new fitted estimator. This one stays as it is.
        """
        model = resize(self._model, n_leaves=n_leaves, cp=cp, ccp_alpha=ccp_alpha, nodes=nodes)
        notify(resizing_notes(model, n_leaves))
        return copy.copy(self)._adopt(model)

    def save(self, path: PathLike, *, resizable: bool = True) -> None:
        """Write the model as JSON, which `prunus.load` and the command line read.

        Parameters
        ----------
        path : str or path
        resizable : bool, default=True
            Keep sizes of up to four times the leaves too, so that `prune` can enlarge it later.
        """
        save_model(self._model, sizes_of(self._model), path, resizable)

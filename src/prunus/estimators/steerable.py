"""An estimator's edits by hand, and its labels. Each change gives a new estimator."""

from dataclasses import replace
from typing import Any, Self

import pandas as pd

from prunus.common.atomic import PathLike
from prunus.common.messages import InputError, notify
from prunus.data.files.labels import with_labels_of
from prunus.data.rows import read_rows
from prunus.estimators.base import TreeEstimator
from prunus.estimators.docstrings import documented
from prunus.model.fitted import Edit, Model
from prunus.model.labels import relabel
from prunus.steering import edits
from prunus.steering.adjusting import lost_notes
from prunus.steering.rows import Workbench
from prunus.views.words.candidates import candidates_table


@documented
class SteerableTree(TreeEstimator):
    def _bench(
        self, X: Any, y: Any, weight: Any, roles: dict[str, Any], with_folds: bool = False
    ) -> Workbench:
        model = replace(self._model, options=replace(self._model.options, n_jobs=self.n_jobs))
        data = read_rows(X, self._roles(y, weight, roles, with_folds), model)
        notify(data.notes)
        return Workbench.of(model, data)

    def _any_bench(self, X: Any, y: Any, weight: Any, roles: dict[str, Any]) -> Workbench | None:
        """Return the rows that a view was given, if any."""
        if X is not None:
            return self._bench(X, y, weight, roles, with_folds=True)
        self._roles(y, weight, roles)
        for name, given in {"y": y, "sample_weight": weight, **roles}.items():
            if given is not None:
                raise InputError(f"{name} belongs to some rows, so give X too.")
        return None

    def _edited(self, model: Model) -> Self:
        notify(lost_notes(self._model, model))
        return self._copy_with(model)

    @property
    def edits_(self) -> list[Edit]:
        """What was done by hand, in order: each with its `action`, `node` and `words`."""
        return list(self._model.steering.edits) if self._model.steering else []

    def relabel(
        self,
        columns: Any = None,
        levels: Any = None,
        classes: Any = None,
        *,
        file: PathLike | None = None,
        reset: bool = False,
    ) -> Self:
        """Name columns, levels and classes in every view. Predictions and exports do not change.

        Labels add to those that the model has, and are saved with it. An empty one is taken off.

        Parameters
        ----------
        columns : dict, optional
            Labels by real name, as in `{"inc": "Income"}`. The target's column can have one too.
        levels : dict of dicts, optional
            By column, as in `{"sex": {"f": "female"}}`. A 0/1 column has the levels 0 and 1.
        classes : dict, optional
            As in `{0: "stays", 1: "leaves"}`.
        file : str or path, optional
            JSON with those three keys, or a table with the headings column, level and label.
        reset : bool, default=False
            First take off every label, including those from a file of SPSS, Stata or SAS.

        $returns_new
        """
        model = with_labels_of(self._model, file, reset)
        return self._copy_with(relabel(model, columns, levels, classes))

    def candidates(
        self, node: int, X: Any, y: Any, sample_weight: Any = None, **roles: Any
    ) -> pd.DataFrame:
        """List the best question on each column at a node, best first.

        Parameters
        ----------
        $node
        $X
        $y
        $roles

        Returns
        -------
        DataFrame
            The `column`, the `question` and its `gain`: the drop in the node's impurity, less the
            column's selection bias. Then each side's rows, and its rate or mean; left is yes.
        """
        return candidates_table(self._bench(X, y, sample_weight, roles), node)

    def split(
        self,
        node: int,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        column: str | int | None = None,
        threshold: Any = None,
        levels: Any = None,
        blanks: str | None = None,
        **roles: Any,
    ) -> Self:
        """Set a node's question. On its own column the branches below stay; on another they go.

        Parameters
        ----------
        $node
        $X
        $y
        column : name or position, optional
            By default the node's own or, for a leaf, the one that gains most. Without a threshold
            or levels, prunus finds the cut.
        threshold : number, date or time, optional
            Values up to it go left.
        levels : list, optional
            The categories that go left.
        blanks : {"left", "right"}, optional
            By default they stay where they were if a threshold moves, or go where they fit best.
        $roles

        $returns_new
        """
        bench = self._bench(X, y, sample_weight, roles)
        return self._edited(edits.split(bench, node, column, threshold, levels, blanks))

    def grow(
        self,
        node: int,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        exclude: Any = (),
        max_leaves: int | None = None,
        **roles: Any,
    ) -> Self:
        """Grow the leaves under a node onward, as far as suits the whole tree. Questions stay.

        Parameters
        ----------
        $node
        $X
        $y
        exclude : list of columns, optional
            No question that grows under this node, now or later, asks about them.
        max_leaves : int, optional
            The most leaves that the node may have under it, whatever suits the whole tree.
        $roles_and_folds

        $returns_new
        """
        bench = self._bench(X, y, sample_weight, roles, with_folds=True)
        return self._edited(edits.grow(bench, node, exclude, max_leaves))

    def refresh(self, X: Any, y: Any, sample_weight: Any = None, **roles: Any) -> Self:
        """Keep every question, and take all figures and answers from these rows.

        Parameters
        ----------
        $X
        $y
        $roles

        $returns_new
        """
        return self._edited(edits.refresh(self._bench(X, y, sample_weight, roles)))

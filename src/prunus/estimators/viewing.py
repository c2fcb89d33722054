"""An estimator's views. Those that draw import their libraries on first use."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import pandas as pd

from prunus.common.atomic import PathLike, write_file
from prunus.common.messages import InputError, notify
from prunus.data.frames import as_frame
from prunus.diagnostics.questions import questions_table
from prunus.estimators.docstrings import documented
from prunus.estimators.exporting import ExportableTree
from prunus.predicting.predict import with_extras
from prunus.views.words import adverse, rules, text
from prunus.views.words.candidates import question_words

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from prunus.views.page.inline import Report


@documented
class ViewableTree(ExportableTree):
    def rules(self) -> pd.DataFrame:
        """List the leaves as rules.

        Returns
        -------
        DataFrame
            A row a leaf: its `rule`, `prediction` and `rows`; the `estimate`, with its range from
            `low` to `high`; the `observed` rate or mean; and the plain `count`, such as "9 of 23".
        """
        return rules.rules_table(self._model)

    def questions(self, X: Any, y: Any, sample_weight: Any = None, **roles: Any) -> pd.DataFrame:
        """List the questions, each with a p-value that allows for the search over columns and cuts.

        Parameters
        ----------
        $X
        $y
        $roles_and_folds

        Returns
        -------
        DataFrame
            A row a question, in preorder: its `node`, `column`, `question` (left is yes) and
            `rows`; its `gain`, the drop in the node's impurity; and its `p_value`, the chance that
            the best of all questions would part the node's rows so clearly if no column mattered.
        """
        bench = self._bench(X, y, sample_weight, roles, with_folds=True)
        return questions_table(bench, question_words)

    def explain(self, X: Any) -> pd.DataFrame:
        """Say why each row gets its prediction.

        Parameters
        ----------
        $X

        Returns
        -------
        DataFrame
            A row for each row of X: its `leaf`, its `prediction`, and the `reason` in a sentence.
        """
        table = rules.explain_rows(self._route(X))
        return table.set_axis(X.index) if isinstance(X, pd.DataFrame) else table

    def adverse_reasons(self, X: Any, most: int = 4) -> pd.DataFrame:
        """Name the columns that moved each row towards the event, the largest move first.

        A column that is in a row's favour on balance is never named. For a number, the event is a
        higher one.

        Parameters
        ----------
        $X
        most : int, default=4
            How many reasons a row may have.

        Returns
        -------
        DataFrame
            A row for each row of X, with `reason_1` and so on; blank where it has no more.
        """
        table = adverse.adverse_reasons(self._route(X), most)
        return table.set_axis(X.index) if isinstance(X, pd.DataFrame) else table

    def to_text(self, *, max_depth: int | None = None) -> str:
        """Write the tree as text, a line a node.

        Parameters
        ----------
        max_depth : int, optional
            Fold the tree below this depth.

        Returns
        -------
        str
        """
        return text.tree_text(self._model, max_depth=max_depth)

    def plot(
        self,
        path: PathLike | None = None,
        X: Any = None,
        y: Any = None,
        sample_weight: Any = None,
        *,
        layout: str = "across",
        title: str | None = None,
        grey: bool = False,
        numbers: bool = True,
        impurity: bool = False,
        ax: "Axes | None" = None,
        highlight: Any = None,
        max_leaves: int | None = None,
        max_depth: int = 12,
        **roles: Any,
    ) -> "Axes":
        """Draw the tree.

        Given rows, and `layout="down"`, each node also shows the outcome along its column.

        Parameters
        ----------
        path : str or path, optional
            A file to write, ending in .svg, .png or .pdf.
        $X
        $y
        layout : {"across", "down"}
            A table of the leaves to the right of their branches, or the classic tree for a slide.
        title : str, optional
            A heading above the picture.
        grey : bool, default=False
            Use no colour, as for print.
        numbers : bool, default=True
            Show the nodes' numbers.
        impurity : bool, default=False
            Give every node's impurity and counts, and every split's gain.
        $ax
        highlight : Series, dict or table of one row, optional
            A row whose path is marked, such as `X.iloc[0]`.
        max_leaves : int, optional
            Fold the tree to so many groups; by default to 20 if it has over 60 or, going down, to
            12 if it has over 20.
        max_depth : int, default=12
            Fold it below this depth.
        $roles_and_folds

        $returns_axes
        """
        from prunus.views.pictures.drawing import show_scene
        from prunus.views.pictures.style import Style
        from prunus.views.pictures.tree import tree_scene
        from prunus.views.profiles import split_profiles

        leaf, bench = None, self._any_bench(X, y, sample_weight, roles)
        if highlight is not None:
            leaf = int(self._route(_one_row(highlight)).prediction.leaves[0])
        style = Style(
            max_leaves,
            max_depth,
            leaf,
            layout,
            title,
            grey=grey,
            numbers=numbers,
            impurity=impurity,
            profiles=split_profiles(bench) if bench else {},
        )
        return show_scene(tree_scene(self._model, style), path, ax)

    def plot_pruning(self, x: str = "auto", *, ax: "Axes | None" = None) -> "Axes":
        """Draw the training and the validation loss of each size, with and without shrinkage.

        Parameters
        ----------
        x : {"auto", "leaves", "parts", "penalty", "depth", "splits"}
            What the sizes are measured by; by default as suits the `method`.
        $ax

        $returns_axes
        """
        from prunus.views.pictures.charts import plot_pruning

        return plot_pruning(self._model, x, ax)

    def plot_boundary(
        self, X: Any, y: Any = None, *, columns: Any = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw the predictions over two columns, under the rows. Others are held at typical values.

        Parameters
        ----------
        $X
        y : array-like, optional
            Colours the rows; by default their predictions do.
        columns : pair of names or positions, optional
            By default the tree's two most important.
        $ax

        $returns_axes
        """
        from prunus.views.pictures.boundary import plot_boundary

        return plot_boundary(self._model, X, y, columns, ax)

    def plot_importance(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw `feature_importances_`, which is each column's share of what the tree gains.

        Parameters
        ----------
        $ax

        $returns_axes
        """
        from prunus.views.pictures.charts import plot_importance

        return plot_importance(self._model, ax)

    def report(
        self,
        path: PathLike | None = None,
        X: Any = None,
        y: Any = None,
        sample_weight: Any = None,
        *,
        new_rows: Any = None,
        by: Any = None,
        favourable: bool = False,
        times: Any = (),
        **roles: Any,
    ) -> "Report":
        """Make one self-contained HTML page for a reader who is no analyst.

        Given the training data, it refits to add the honest score, the comparison and stability.

        Parameters
        ----------
        path : str or path, optional
            A file to write it to.
        $X
        $y
        $roles_and_folds
        new_rows : table, (X, y) or (X, y, sample_weight), optional
            Other rows, whose figures are shown beside those of training; a table alone has no
            outcomes. Their X holds the columns of any other roles, under their names.
        $by
        times : list of float, optional
            For survival, the times at which to give it; by default up to three round ones.

        Returns
        -------
        Report
            A notebook shows it inline. Its `html` is the page.
        """
        from prunus.diagnostics.checkup import check_up
        from prunus.diagnostics.refitting import Refitter
        from prunus.views.page.inline import Report
        from prunus.views.page.report import render_report

        if path is not None and not isinstance(path, str | os.PathLike):
            raise InputError("path must name a file. To write none, call report(X=X, y=y).")
        checkup = others = None
        if new_rows is not None:
            parts = new_rows if isinstance(new_rows, tuple | list) else (new_rows, None)
            if len(parts) not in (2, 3):
                raise InputError("new_rows must be a table, (X, y), or (X, y, sample_weight).")
            new_X, new_y, weight = (*parts, None)[:3]
            others = self._other_rows(new_X, new_y, weight, {}, by, favourable)
            notify(others.notes)
        elif by is not None:
            raise InputError("by parts the new_rows, so give those too.")
        given, options = self._roles(y, sample_weight, roles), self._fitted_options()
        named = {"y": y, "sample_weight": sample_weight, **roles}
        if X is None and (unused := [name for name in named if named[name] is not None]):
            raise InputError(
                f"{unused[0]} belongs to the training rows, so give X too. For other rows, give "
                "new_rows=(X, y)."
            )
        if X is not None:
            data = self._rows_to_refit(X, given, options, as_fitted=True)
            checkup = check_up(Refitter.of(data, options, self._model), self._model)
        html = render_report(with_extras(self._model, times=times), checkup, others)
        if path is not None:
            write_file(path, html)
        return Report(html, self._model.target.shown(), path)

    def _repr_mimebundle_(self, **keywords: Any) -> dict[str, str]:
        if not hasattr(self, "model_"):
            return super()._repr_mimebundle_(**keywords)
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    def _repr_html_(self) -> str:
        from prunus.views.page.report import render_card

        return render_card(self.model_) if hasattr(self, "model_") else super()._repr_html_()


def _one_row(row: Any) -> Any:
    if isinstance(row, dict | pd.Series):
        return pd.DataFrame([dict(row)])
    refusal = InputError("highlight takes one row, such as X.iloc[0].")
    is_table = getattr(row, "ndim", 1) == 2 or hasattr(row, "columns")
    is_scalar = isinstance(row, str | bytes) or getattr(row, "ndim", 1) == 0
    if not is_table and (is_scalar or not isinstance(row, Iterable)):
        raise refusal
    table = row if is_table else [list(row)]
    if len(as_frame(table)) != 1:
        raise refusal
    return table

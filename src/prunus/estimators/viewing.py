"""An estimator's views. Those that draw or write SQL import their libraries on first use."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from prunus.atomic import PathLike, write_text
from prunus.data.frames import as_frame
from prunus.estimators.base import TreeEstimator
from prunus.messages import InputError
from prunus.views import rules, text
from prunus.views.exports import dot, python

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class ViewableTree(TreeEstimator):
    def rules(self) -> pd.DataFrame:
        """A row a leaf: its conditions, its rows, its estimate with a range, and its count."""
        return rules.rules_table(self._model)

    def explain(self, X: Any) -> pd.DataFrame:
        """A row for each row of X: its leaf, its prediction, and the reason in a sentence."""
        table = rules.explain_rows(self._model, self._route(X))
        return table.set_axis(X.index) if isinstance(X, pd.DataFrame) else table

    def to_text(self, *, max_depth: int | None = None) -> str:
        return text.tree_text(self._model, max_depth=max_depth)

    def to_dot(self) -> str:
        """The tree in Graphviz's language."""
        return dot.to_dot(self._model)

    def to_python(self) -> str:
        """The source of a function `predict(row)` that needs only the standard library."""
        return python.to_python(self._model)

    def to_sql(
        self, table: str, dialect: str = "duckdb", *, prefix: str = "", name_case: str | None = None
    ) -> str:
        """A SELECT of the table's columns, then `prediction`, the probabilities and `leaf`.

        `prefix` goes before those new names. `name_case` says how the database holds plain names:
        "exact", "upper" (the default for Snowflake) or "lower".
        """
        from prunus.views.exports.sql import to_sql

        return to_sql(self._model, table, dialect, prefix, name_case)

    def plot(
        self,
        path: PathLike | None = None,
        *,
        ax: "Axes | None" = None,
        highlight: Any = None,
        max_leaves: int | None = None,
        max_depth: int = 12,
    ) -> "Axes":
        """Draw the tree, and write it to `path` (.svg, .png or .pdf) if one is given.

        `highlight` is one row, whose path is marked. Parts beyond the two limits are folded;
        by default a tree of over 60 leaves is folded to its 20 main groups.
        """
        from prunus.views.drawing import draw_scene, save_scene
        from prunus.views.picture import Style, tree_scene

        leaf = None if highlight is None else int(self._route(_one_row(highlight)).leaves[0])
        scene = tree_scene(self._model, Style(max_leaves, max_depth, leaf))
        if path is not None:
            save_scene(scene, path)
        return draw_scene(scene, ax, detached=path is not None)

    def plot_pruning(self, x: str = "auto", *, ax: "Axes | None" = None) -> "Axes":
        """Training and validation loss against `leaves`, `penalty`, `depth` or `splits`."""
        from prunus.views.charts import plot_pruning

        return plot_pruning(self._model, x, ax)

    def plot_boundary(
        self, X: Any, y: Any = None, *, columns: Any = None, ax: "Axes | None" = None
    ) -> "Axes":
        """The predictions over two columns (by default the tree's most important), under the rows.

        Any other column is held at its typical value.
        """
        from prunus.views.boundary import plot_boundary

        return plot_boundary(self._model, X, y, columns, ax)

    def plot_importance(self, *, ax: "Axes | None" = None) -> "Axes":
        from prunus.views.charts import plot_importance

        return plot_importance(self._model, ax)

    def report(
        self,
        path: PathLike,
        X: Any = None,
        y: Any = None,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        order: Any = None,
        frequency: Any = None,
    ) -> None:
        """Write one self-contained HTML page.

        Given the training data, it refits to add the honest score, the comparison and stability.
        """
        from prunus.diagnostics.checkup import check_up
        from prunus.views.report import render_report

        checkup = None
        if X is not None:
            options = self._fitted_options()
            roles = {"groups": groups, "order": order, "frequency": frequency}
            data = self._dataset(X, y, options, sample_weight, **roles)
            checkup = check_up(data, options, self._model)
        write_text(path, render_report(self._model, checkup))

    def _repr_mimebundle_(self, **keywords: Any) -> dict[str, str]:
        if not hasattr(self, "model_"):
            return super()._repr_mimebundle_(**keywords)
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    def _repr_html_(self) -> str:
        from prunus.views.report import render_card

        return render_card(self.model_) if hasattr(self, "model_") else super()._repr_html_()


def _one_row(row: Any) -> Any:
    if isinstance(row, dict | pd.Series):
        return pd.DataFrame([dict(row)])
    table = row if getattr(row, "ndim", 1) == 2 or hasattr(row, "columns") else [list(row)]
    if len(as_frame(table)) != 1:
        raise InputError("highlight takes one row, such as X.iloc[0].")
    return table

"""An estimator for other tools: as scikit-learn's own objects, or as ONNX."""

from functools import cached_property
from typing import Any

from prunus.common.arrays import Array
from prunus.common.messages import notify
from prunus.estimators.docstrings import documented
from prunus.estimators.sklearn_trees import float32_notes, to_sklearn, tree_arrays
from prunus.estimators.viewing import ViewableTree
from prunus.predicting.predict import with_extras
from prunus.views.exports import onnx


@documented
class ConvertibleTree(ViewableTree):
    @cached_property
    def tree_(self) -> Any:
        """scikit-learn's arrays, for a tree that asks only about numbers and booleans.

        Nodes are in the order of the numbers that views show. Changing it changes no prediction.
        """
        return tree_arrays(self._model)

    def to_sklearn(self) -> Any:
        """Return a fitted scikit-learn tree with the same predictions, for tools such as SHAP.

        It warns where float32, in which scikit-learn works, could move a row over a threshold.

        Returns
        -------
        A scikit-learn tree; or, if the table has categories, dates or other text, a Pipeline. Its
        first step gives the numbers, and a column of 0 and 1 for each other question.
        """
        made = to_sklearn(self._model)
        notify(float32_notes(self._model))
        return made

    def to_onnx(self, *, interval: float | None = None, times: Any = ()) -> Any:
        """Return the tree as an ONNX model in double precision. It needs the extra `onnx`.

        Parameters
        ----------
        $interval

        Returns
        -------
        onnx.ModelProto
            Its inputs are those of `onnx_inputs`, and its outputs those of `to_sql`.
        """
        return onnx.to_onnx(with_extras(self._model, interval, times))

    def onnx_inputs(self, X: Any) -> dict[str, Array]:
        """Turn a table into the inputs of the ONNX model.

        Parameters
        ----------
        $X

        Returns
        -------
        dict
            By name, each column that the tree asks about, with a row for each row. Text is text,
            with "" for a blank. All else is float64, with NaN for a blank; dates and times are in
            seconds. A tree that was fitted on an array of numbers has the one input "X".
        """
        return onnx.onnx_inputs(self._model, X)

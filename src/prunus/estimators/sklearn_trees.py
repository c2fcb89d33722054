"""A model as scikit-learn's own objects."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import entropy
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, _tree

from prunus.common.arrays import Array
from prunus.common.messages import InputError, listed, unused_names
from prunus.data.features import encode_features
from prunus.data.frames import as_frame
from prunus.data.normal import fill_from_normal
from prunus.growing.sketch import Question
from prunus.model.fitted import Model
from prunus.model.schema import Column
from prunus.views.conditions import branch
from prunus.views.exports.numeric import NumericTree, numeric_tree
from prunus.views.words import phrases
from prunus.views.words.targets import wording_of

_WHOLE_IN_FLOAT32 = 2**24
_WITH_ADJUSTMENTS = "Use contributions(), to_onnx() or to_dot(), or fit with adjustments=0."


def _is_numeric(column: Column) -> bool:
    return column.kind == "number" or column.is_boolean


def _impurities(model: Model) -> Array:
    """Return each node's impurity on the real rows.

    Those that a guided tree stores are distances from its teacher, so they are worked out afresh.
    """
    tree, made = model.tree, model.provenance
    if made.search != "guided":
        return tree.impurity
    if not model.target.classes:
        return tree.variance[:, 0]
    if made.criterion == "entropy":
        return np.asarray(entropy(tree.observed, base=2, axis=1))
    return np.subtract(1, (tree.observed**2).sum(axis=1))


def _arrays(model: Model, n_features: int, feature: Array, threshold: Array, swapped: Array) -> Any:
    """Build scikit-learn's low-level `Tree`, with the nodes in the order of their numbers.

    A `swapped` split has its children exchanged.
    """
    tree, outputs, order = model.tree, wording_of(model).outputs, np.argsort(model.node_numbers)
    places, splits = np.argsort(order), tree.is_split
    children = np.column_stack([np.arange(len(tree)) + splits, tree.right])
    children = np.where(swapped[:, None], children[:, ::-1], children)
    nodes = np.zeros(len(tree), _tree.NODE_DTYPE)
    nodes["left_child"] = np.where(splits, places[children[:, 0]], _tree.TREE_LEAF)
    nodes["right_child"] = np.where(splits, places[children[:, 1]], _tree.TREE_LEAF)
    nodes["feature"] = np.where(splits, feature, _tree.TREE_UNDEFINED)
    nodes["threshold"] = np.where(splits, threshold, _tree.TREE_UNDEFINED)
    nodes["missing_go_to_left"] = splits & (tree.blank_left != swapped)
    nodes["impurity"], nodes["n_node_samples"] = _impurities(model), tree.n_rows
    nodes["weighted_n_node_samples"] = tree.weight
    widths = np.array([output.task.target.width for output in outputs], np.intp)
    values = np.zeros((len(tree), len(outputs), widths.max()))
    for place, output in enumerate(outputs):
        values[:, place, : widths[place]] = output.tree.value
    made = _tree.Tree(n_features, widths, len(outputs))
    state = {"max_depth": tree.depth.max(), "node_count": len(tree)}
    made.__setstate__(state | {"nodes": nodes[order], "values": values[order]})
    return made


def _in_float32(thresholds: Array) -> Array:
    """Raise each threshold to its float32 rounding, where that is higher.

    scikit-learn rounds values to float32, which must not lift one over its own threshold.
    """
    with np.errstate(over="ignore"):
        return np.maximum(thresholds, thresholds.astype(np.float32))


def tree_arrays(model: Model) -> Any:
    """Return scikit-learn's low-level `Tree` over the table's own columns.

    Raise AttributeError if it has adjustments, or asks about more than numbers and booleans.
    """
    tree, columns = model.tree, model.schema.columns
    if model.adjusted:
        raise AttributeError(f"tree_ cannot hold adjustments. {_WITH_ADJUSTMENTS}")
    if others := [columns[i].name for i in model.used_columns if not _is_numeric(columns[i])]:
        raise AttributeError(
            f"tree_ holds only thresholds on numbers, but this tree asks about {listed(others)}. "
            "Use to_sklearn()[-1].tree_."
        )
    swapped, threshold = np.zeros(len(tree), bool), _in_float32(tree.threshold)
    for node in np.flatnonzero(tree.asks_levels & tree.is_split):  # of booleans, False goes left
        right: Any = branch(model, int(tree.right[node]))
        swapped[node] = (False in right.listed()) != right.negated
        is_undivided = ((True in right.listed()) != right.negated) == swapped[node]
        threshold[node] = np.inf if is_undivided else 0.5
    return _arrays(model, len(columns), tree.column, threshold, swapped)


@dataclass(frozen=True, eq=False, repr=False)
class _Encoder:
    """A callable that reads a table as the model does, and returns a `NumericTree`'s features."""

    model: Model
    numeric: NumericTree

    def __repr__(self) -> str:
        return f"<{len(self.numeric.columns)} numbers and {len(self.numeric.questions)} questions>"

    def names(self, *ignored: Any) -> list[str]:
        own = [self.model.schema.names[index] for index in self.numeric.columns]
        return own + unused_names(map(phrases.literal, self.numeric.questions), own)

    def __call__(self, table: Any) -> pd.DataFrame:
        model, frame, numeric = self.model, as_frame(table), self.numeric
        needed = sorted({*numeric.columns, *model.needed_columns})
        matrix = encode_features(model.schema, frame, needed)
        matrix = fill_from_normal(model.normal, matrix) if model.normal else matrix
        questions = (Question.at(model.tree, node) for node in numeric.questions.values())
        answers = [~x.sends_left(matrix, np.arange(len(matrix))) for x in questions]
        features = np.column_stack([matrix[:, numeric.columns], *answers])
        index = table.index if isinstance(table, pd.DataFrame) else None
        return pd.DataFrame(features, index, self.names())


class DecidedTreeClassifier(DecisionTreeClassifier):
    """scikit-learn's tree, but with the answers that costs or a threshold gave its leaves."""

    answers_: Array

    def predict(self, X: Any, check_input: bool = True) -> Array:
        return self.answers_.take(self.apply(X, check_input), axis=0)

    def fit(self, *arguments: Any, **keywords: Any) -> Any:
        """Fit a new tree, whose leaves answer their likeliest classes."""
        super().fit(*arguments, **keywords)
        self.answers_ = self.classes_.take(self.tree_.value[:, 0].argmax(axis=1))
        return self


def _estimator(model: Model, arrays: Any, names: list[str]) -> Any:
    words, criterion = wording_of(model), model.provenance.criterion
    is_guided = model.provenance.search == "guided"
    if not words.outputs[0].task.target.classes:
        made = DecisionTreeRegressor(criterion="squared_error" if is_guided else criterion)
    else:
        is_single, likeliest = words.task.target.n_outputs == 1, model.tree.value.argmax(axis=1)
        is_decided = is_single and (words.figures.decisions != likeliest).any()
        kind = DecidedTreeClassifier if is_decided else DecisionTreeClassifier
        made = kind(criterion="log_loss" if model.options.criterion == "log_loss" else criterion)
        if is_decided:
            decisions = words.figures.decisions[np.argsort(model.node_numbers)]
            made.answers_ = words.task.answers.as_given(decisions)
        classes = [x.task.answers.as_given(np.arange(x.task.target.width)) for x in words.outputs]
        made.classes_ = classes if classes[1:] else classes[0]
        made.n_classes_ = arrays.n_classes if classes[1:] else arrays.n_classes[0]
    made.tree_, made.n_outputs_ = arrays, arrays.n_outputs
    made.n_features_in_ = made.max_features_ = arrays.n_features
    if names:
        made.feature_names_in_ = np.array(names, object)
    return made


def to_sklearn(model: Model) -> Any:
    """Convert a model to a fitted scikit-learn tree.

    Unless scikit-learn could read the table as it was given, return a pipeline that encodes the
    table for that tree.
    """
    if model.adjusted:
        raise InputError(f"A scikit-learn tree cannot hold adjustments. {_WITH_ADJUSTMENTS}")
    columns = model.schema.columns
    is_plain = all(_is_numeric(x) and x.spelling in ("", ".") and not x.blanks for x in columns)
    is_plain &= not any(x.stand_ins for x in columns)
    if is_plain and not model.normal:
        names = model.schema.names if model.schema.named else []
        return _estimator(model, tree_arrays(model), names)
    kept = [i for i, x in enumerate(columns) if x.kind == "number" and not x.left_out]
    numeric = numeric_tree(model, kept if kept or model.n_leaves > 1 else [0])
    encoder, unswapped = _Encoder(model, numeric), np.zeros(len(model.tree), bool)
    names = encoder.names()
    arrays = _arrays(model, len(names), numeric.feature, _in_float32(numeric.threshold), unswapped)
    encode = FunctionTransformer(encoder, feature_names_out=encoder.names)
    return Pipeline([("encode", encode), ("tree", _estimator(model, arrays, names))])


def float32_notes(model: Model) -> list[str]:
    """Return a notice of the columns, if any, whose thresholds float32 is too coarse for."""
    tree, columns = model.tree, model.schema.columns
    is_large = np.isfinite(tree.threshold) & (np.abs(tree.threshold) >= _WHOLE_IN_FLOAT32)
    large = set(tree.column[is_large & tree.is_split].tolist())
    names = [
        columns[i].name
        for i in model.used_columns
        if columns[i].fine or (columns[i].kind == "number" and i in large)
    ]
    note = (
        f"scikit-learn rounds values to float32, which is too coarse for {listed(names)}: a row "
        "just over one of its thresholds may go the other way."
    )
    return [note] if names else []

"""The tree as an ONNX model in double precision, and a table as that model's inputs."""

from collections.abc import Sequence
from functools import partial, reduce
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd

from prunus.common.arrays import Array
from prunus.common.formats import label_text
from prunus.common.messages import InputError, unused_names
from prunus.data.columns import encode
from prunus.data.features import encode_features
from prunus.data.frames import as_frame
from prunus.data.levels import as_levels
from prunus.data.matching import as_trained, find_columns
from prunus.data.text.reader import TextReader
from prunus.model.fitted import Model
from prunus.model.labels import as_in_data
from prunus.model.schema import DAY, SECOND, Column, Label
from prunus.views.conditions import Condition, Levels
from prunus.views.exports.arithmetic import ByLeaf, Choice, Expression, Operation, Total
from prunus.views.exports.formula import formula_of
from prunus.views.exports.numeric import NumericTree, numeric_tree
from prunus.views.exports.spellings import numbers_for_blank, variants_of, words_for_blank
from prunus.views.words import findings

_ML, _OPSETS, _IR_VERSION = "ai.onnx.ml", {"": 21, "ai.onnx.ml": 5}, 10
_OPERATORS = {
    "+": "Add",
    "-": "Sub",
    "*": "Mul",
    "/": "Div",
    ">=": "GreaterOrEqual",
    "power": "Pow",
    "least": "Min",
    "greatest": "Max",
}


def _require(package: str) -> None:
    if not find_spec(package):
        raise InputError(f"ONNX needs {package}: pip install 'prunus[onnx]'.")


def _is_matrix(model: Model) -> bool:
    """Say whether the model takes one array of numbers, as it was given in training."""
    return not model.schema.named and all(x.kind == "number" for x in model.schema.columns)


def _read_columns(model: Model) -> list[int]:
    """List the input columns. A tree without questions still needs one, to count the rows."""
    if _is_matrix(model):
        return list(range(len(model.schema.columns)))
    return model.used_columns or [0]


def _in_seconds(column: Column, encoded: Array) -> Array:
    if column.kind != "month":
        return encoded if column.kind == "number" else encoded / SECOND
    starts = np.nan_to_num(encoded, posinf=0).astype("datetime64[M]").astype("datetime64[s]")
    return np.where(np.isfinite(encoded), starts.astype(np.int64), encoded)


def _bounds(column: Column, thresholds: Array) -> Array:
    """Return thresholds with dates and times in seconds.

    A day or a month lasts until a microsecond before the next.
    """
    step = {"date": DAY, "month": 1}.get(column.kind, 0)
    return _in_seconds(column, thresholds + step) - bool(step) / SECOND


def _thresholds(model: Model, numeric: NumericTree) -> Array:
    thresholds = numeric.threshold.copy()
    for index in numeric.columns:
        nodes = model.tree.column == index
        thresholds[nodes] = _bounds(model.schema.columns[index], thresholds[nodes])
    return thresholds


class _Graph:
    def __init__(self, taken: list[str]) -> None:
        self.nodes: list[Any] = []
        self._prefix = "_" * (1 + max(len(name) - len(name.lstrip("_")) for name in taken))

    def add(self, kind: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        """Add a node, and return the name of its result. Array attributes become tensors."""
        from onnx import helper, numpy_helper

        output = output or f"{self._prefix}{len(self.nodes)}"
        attributes = {
            key: numpy_helper.from_array(x) if isinstance(x, np.ndarray) else x
            for key, x in attributes.items()
        }
        domain = _ML if kind in ("LabelEncoder", "TreeEnsemble") else ""
        self.nodes.append(helper.make_node(kind, inputs, [output], domain=domain, **attributes))
        return output

    def constant(self, value: Any) -> str:
        return self.add("Constant", value=np.asarray(value))

    def flat(self, column: str) -> str:
        return self.add("Reshape", column, self.constant(np.array([-1], np.int64)))


def _goes_right(graph: _Graph, condition: Levels) -> str:
    """Add a feature that is 1 where a level meets a condition, in any spelling from training."""
    from onnx import TensorProto

    column, listed = condition.column, set(condition.listed())
    sides: dict[Any, bool] = dict.fromkeys(
        ["", *words_for_blank(column)]
        if column.has_text_levels
        else [np.nan, *numbers_for_blank(column)],
        condition.blank,
    )
    for text, level in (*zip(column.levels, column.levels, strict=True), *variants_of(column)):
        if column.has_text_levels or not isinstance(text, str):
            sides[text] = (level in listed) != condition.negated
    side = graph.add(
        "LabelEncoder",
        column.name,
        keys_tensor=np.array(list(sides), object if column.has_text_levels else float),
        values_tensor=np.array(list(sides.values()), np.int64),
        default_tensor=np.array([condition.negated], np.int64),
    )
    return graph.add("Cast", side, to=TensorProto.DOUBLE)


def _with_blanks(graph: _Graph, column: Column) -> str:
    """Return a column of numbers, with NaN for each that stands in for a blank."""
    values = column.name
    for number in numbers_for_blank(column):
        unknown, blank = (graph.constant(float(x)) for x in (number, np.nan))
        values = graph.add("Where", graph.add("Equal", values, unknown), blank, values)
    return values


def _find_leaves(graph: _Graph, model: Model) -> str:
    """Add the nodes that give each row's place among the leaves, as a column of doubles."""
    tree, columns = model.tree, model.schema.columns
    if model.n_leaves == 1:
        rows = graph.add(
            "Shape", "X" if _is_matrix(model) else columns[_read_columns(model)[0]].name, end=1
        )
        return graph.add("ConstantOfShape", rows, value=np.zeros(1))
    ordered = [index for index in _read_columns(model) if columns[index].kind != "category"]
    numeric = numeric_tree(model, ordered)
    features = (
        ["X"] if _is_matrix(model) else [_with_blanks(graph, columns[i]) for i in numeric.columns]
    )
    features += [_goes_right(graph, x) for x in numeric.questions if isinstance(x, Levels)]
    places = np.where(tree.is_split, np.cumsum(tree.is_split), np.cumsum(~tree.is_split)) - 1
    left, right = tree.splits + 1, tree.right[tree.splits]
    return graph.add(
        "TreeEnsemble",
        graph.add("Concat", *features, axis=1),
        n_targets=1,
        tree_roots=[0],
        nodes_modes=np.zeros(len(left), np.uint8),  # "less than or equal" is true
        nodes_featureids=numeric.feature[tree.splits].tolist(),
        nodes_splits=_thresholds(model, numeric)[tree.splits],
        nodes_missing_value_tracks_true=tree.blank_left[tree.splits].astype(int).tolist(),
        nodes_truenodeids=places[left].tolist(),
        nodes_trueleafs=(~tree.is_split[left]).astype(int).tolist(),
        nodes_falsenodeids=places[right].tolist(),
        nodes_falseleafs=(~tree.is_split[right]).astype(int).tolist(),
        leaf_targetids=[0] * model.n_leaves,
        leaf_weights=np.arange(model.n_leaves, dtype=float),
    )


class _Arithmetic:
    """Adds the nodes for expressions, each of which has one value for each row."""

    def __init__(self, graph: _Graph, model: Model, total: Operation | None) -> None:
        self.graph, self.model = graph, model
        self.places = graph.flat(self._whole(_find_leaves(graph, model)))
        self.total = self.write(total) if total else ""

    def _whole(self, values: str) -> str:
        from onnx import TensorProto

        return self.graph.add("Cast", values, to=TensorProto.INT64)

    def _look_up(self, values: list[Label], places: str) -> str:
        return self.graph.add("Gather", self.graph.constant(_as_array(values)), places)

    def _cells(self, column: Column) -> str:
        graph = self.graph
        if not _is_matrix(self.model):
            return graph.flat(_with_blanks(graph, column))
        place = np.int64(self.model.schema.columns.index(column))
        return graph.add("Gather", "X", graph.constant(place), axis=1)

    def _test(self, test: Condition | Operation) -> str:
        graph = self.graph
        if isinstance(test, Operation):
            return self.write(test)
        if isinstance(test, Levels):
            return graph.flat(_goes_right(graph, test))
        cells = self._cells(test.column)
        low, high = _bounds(test.column, np.array([test.low, test.high]))
        met = graph.add("LessOrEqual", cells, graph.constant(high))
        if test.low > -np.inf:
            met = graph.add("And", met, graph.add("Greater", cells, graph.constant(low)))
        return graph.add("Or", met, graph.add("IsNaN", cells)) if test.blank else met

    def _operation(self, name: str, operands: list[str]) -> str:
        add = self.graph.add
        if name == "coalesce":
            return add("Where", add("IsNaN", operands[0]), operands[1], operands[0])
        if name == "exp":
            return add("Exp", *operands)
        return reduce(partial(add, _OPERATORS[name]), operands)

    def write(self, expression: Expression) -> str:
        match expression:
            case ByLeaf(values):
                return self._look_up(list(values.values()), self.places)
            case Total():
                return self.total
            case Column():
                return self._cells(expression)
            case Operation(name, operands):
                return self._operation(name, list(map(self.write, operands)))
            case Choice(test, then, otherwise):
                return self._look_up([otherwise, then], self._whole(self._test(test)))
        return self.graph.constant(expression)


def _as_array(values: Sequence[Label]) -> Array:
    return np.array(values, object if isinstance(values[0], str) else None)


def _type_of(expression: Expression) -> np.dtype[Any]:
    match expression:
        case ByLeaf(values):
            return _as_array(list(values.values())).dtype
        case Choice(_, then, otherwise):
            return _as_array([otherwise, then]).dtype
    return np.dtype(float)


def to_onnx(model: Model) -> Any:
    _require("onnx")
    from onnx import TensorProto, helper

    formula = formula_of(model)
    read = [model.schema.columns[index] for index in _read_columns(model)]
    inputs = [
        helper.make_tensor_value_info(
            x.name, TensorProto.STRING if x.has_text_levels else TensorProto.DOUBLE, ["rows", 1]
        )
        for x in read
    ]
    if _is_matrix(model):
        inputs = [helper.make_tensor_value_info("X", TensorProto.DOUBLE, ["rows", len(read)])]
    if not all(x.name for x in inputs):
        raise InputError("ONNX cannot take a column without a name. Name it, and fit again.")

    names = unused_names(formula.outputs, [x.name for x in inputs])
    graph, outputs = _Graph([*names, *(x.name for x in inputs)]), []
    arithmetic = _Arithmetic(graph, model, formula.total)
    for name, expression in zip(names, formula.outputs.values(), strict=True):
        graph.add("Identity", arithmetic.write(expression), output=name)
        kind = helper.np_dtype_to_tensor_dtype(_type_of(expression))
        outputs.append(helper.make_tensor_value_info(name, kind, ["rows"]))
    plain = as_in_data(model)
    return helper.make_model(
        helper.make_graph(graph.nodes, "tree", inputs, outputs),
        opset_imports=[helper.make_opsetid(*opset) for opset in _OPSETS.items()],
        ir_version=_IR_VERSION,
        producer_name="prunus",
        doc_string=" ".join([findings.finding(plain), *findings.caveats(plain)]),
    )


def onnx_file(model: Model) -> bytes:
    return bytes(to_onnx(model).SerializeToString())


def onnx_inputs(model: Model, table: Any) -> dict[str, Array]:
    """Convert a table to the ONNX model's inputs.

    Text stays as it is typed; everything else is read as `predict` reads it.
    """
    frame, schema, inputs = as_frame(table), model.schema, {}
    if _is_matrix(model):
        return {"X": np.ascontiguousarray(encode_features(schema, frame, model.used_columns))}
    positions = find_columns(frame, schema, _read_columns(model), [])
    for column, values in as_trained(frame, positions, TextReader(schema.columns)).items():
        if column.has_text_levels:
            cells = np.array(["" if pd.isna(x) else label_text(x) for x in values], object)
        elif column.kind == "category":
            levels = as_levels(column, values, []).astype(object)
            cells = pd.to_numeric(levels, errors="coerce").to_numpy(float)
            is_new_level = np.isnan(cells) & values.notna().to_numpy()
            cells = np.where(is_new_level, np.inf, cells)
        else:
            cells = _in_seconds(column, encode(column, values))
        inputs[column.name] = cells.reshape(-1, 1)
    return inputs


def run_onnx(model: Model, table: Any) -> pd.DataFrame:
    _require("onnxruntime")
    import onnxruntime

    session = onnxruntime.InferenceSession(onnx_file(model), providers=["CPUExecutionProvider"])
    names = (output.name for output in session.get_outputs())
    return pd.DataFrame(dict(zip(names, session.run(None, onnx_inputs(model, table)), strict=True)))

"""The model as PMML 4.4: one TreeModel or, with adjustments, a chain that starts with one."""

import math
import re
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any
from xml.etree.ElementTree import Element, indent, tostring

from prunus.common.messages import InputError, unused_names
from prunus.model.fitted import Model
from prunus.model.labels import as_in_data
from prunus.model.schema import SECOND, Column, Label
from prunus.views.conditions import Condition, Levels, Range
from prunus.views.exports.arithmetic import ByLeaf, Choice, Expression, Operation, Total
from prunus.views.exports.formula import Branches, formula_of
from prunus.views.exports.level_codes import BLANK, NEW, codes_of, is_spelt, listed_codes
from prunus.views.exports.spellings import blank_words, loading_remarks, numbers_for_blank
from prunus.views.words import findings, thresholds

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_TYPES = {bool: "boolean", int: "integer", float: "double", str: "string"}
_KINDS = {"date": "date", "month": "date", "datetime": "dateTime", "time": "time"}
_FUNCTIONS = {">=": "greaterOrEqual", "power": "pow", "least": "min", "greatest": "max"}


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if _NOT_IN_XML.search(text := str(value)):
        raise InputError(
            f"PMML cannot hold the control character in {text!r}. Rename it, and refit."
        )
    return text


def _element(tag: str, *children: Element, text: Any = None, **attributes: Any) -> Element:
    element = Element(tag, {name: _text(value) for name, value in attributes.items()})
    element.extend(children)
    element.text = None if text is None else _text(text)
    return element


def _typed(kind: str) -> dict[str, str]:
    is_category = kind in ("string", "boolean", "integer")
    return {"optype": "categorical" if is_category else "continuous", "dataType": kind}


def _constant(value: Label) -> Element:
    return _element("Constant", text=value, dataType=_TYPES[type(value)])


def _field(name: str) -> Element:
    return _element("FieldRef", field=name)


def _apply(function: str, *operands: Element) -> Element:
    return _element("Apply", *operands, function=function)


def _mapped(field: str, table: Mapping[Any, Label], **attributes: Any) -> Element:
    rows = (
        _element("row", _element("data:key", text=key), _element("data:value", text=value))
        for key, value in table.items()
    )
    return _element(
        "MapValues",
        _element("FieldColumnPair", field=field, column="data:key"),
        _element("InlineTable", *rows),
        outputColumn="data:value",
        dataType=_TYPES[type(next(iter(table.values())))],
        **attributes,
    )


def _schema(active: Iterable[str], target: str | None = None) -> Element:
    fields = [_element("MiningField", name=name) for name in active]
    if target is not None:
        fields.append(_element("MiningField", name=target, usageType="target"))
    return _element("MiningSchema", *fields)


def _bound(column: Column, threshold: float) -> Label:
    """Return a threshold as a value of the column's field."""
    if column.kind in ("number", "duration"):
        return threshold / (SECOND if column.kind == "duration" else 1)
    if column.kind == "month":
        return (thresholds.month(threshold + 1) - timedelta(1)).isoformat()
    moment = thresholds.moment(threshold)
    day, clock = moment.date().isoformat(), moment.time().isoformat()
    return {"date": day, "time": clock}.get(column.kind, f"{day}T{clock}")


class _Writer:
    def __init__(self, model: Model) -> None:
        self.model, self.formula = model, formula_of(model)
        self.inputs = [column.name for column in self.formula.inputs.values()]
        self.taken, self.derived = list(self.inputs), list[Element]()
        self.target = self.new_name(model.target.each_output[0].name)
        self.outputs = {self.new_name(name): x for name, x in self.formula.outputs.items()}
        self.total = self.new_name("total")
        self.leaf = self.new_name("group") if self.formula.total else list(self.outputs)[-1]
        self.fields = {x.name: self._read(x) for x in self.formula.inputs.values()}
        self.nodes = {number: node for node, number in enumerate(model.node_numbers.tolist())}
        self.classes = model.target.each_output[0].classes
        self.kind = _TYPES[type(self.classes[0])] if self.classes else "double"

    def new_name(self, wanted: str) -> str:
        self.taken += unused_names([wanted], self.taken)
        return self.taken[-1]

    def derive(self, wanted: str, kind: str, expression: Element) -> str:
        name = self.new_name(wanted)
        self.derived.append(_element("DerivedField", expression, name=name, **_typed(kind)))
        return name

    def _read(self, column: Column) -> str:
        """Return the field that conditions on a column compare: itself, or one derived from it."""
        if column.kind != "category":
            return column.name
        return self.derive(f"{column.name} code", "integer", self._code(column))

    def _code(self, column: Column) -> Element:
        name, codes = column.name, codes_of(column)
        if column.is_boolean:
            return _mapped(
                name,
                {x: i for i, x in enumerate(column.levels, 1)},
                mapMissingTo=BLANK,
                defaultValue=NEW,
            )
        tables = {name: codes.exact}
        if is_spelt(column):
            trimmed = self.derive(f"{name} trimmed", "string", _apply("trimBlanks", _field(name)))
            lowered = self.derive(f"{name} lowered", "string", _apply("lowercase", _field(trimmed)))
            tables |= {trimmed: codes.trimmed, lowered: codes.lowered}
        found = _constant(NEW)
        for field, table in reversed(tables.items()):
            if table:
                lookup = _apply("isMissing", _mapped(field, table))
                found = _apply("if", lookup, found, _mapped(field, table))
        return _apply("if", _apply("isMissing", _field(name)), _constant(BLANK), found)

    def dictionary(self) -> Element:
        fields = []
        for column in self.formula.inputs.values():
            kind, blanks = _KINDS.get(column.kind, "double"), ["", *blank_words(self.model)]
            if column.kind == "category" and is_spelt(column):
                kind = "boolean" if column.is_boolean else "string"
            if kind == "double":
                blanks += ["NaN", *map(repr, numbers_for_blank(column))]
            missing = dict.fromkeys(blanks) if kind != "string" else {}
            values = (_element("Value", value=x, property="missing") for x in missing)
            fields.append(_element("DataField", *values, name=column.name, **_typed(kind)))
        target = _typed(self.kind) | ({"optype": "categorical"} if self.classes else {})
        values = (_element("Value", value=label) for label in self.classes)
        fields.append(_element("DataField", *values, name=self.target, **target))
        return _element("DataDictionary", *fields)

    def _ends(self, condition: Range) -> dict[str, Label]:
        ends = {"greaterThan": condition.low, "lessOrEqual": condition.high}
        return {sign: _bound(condition.column, x) for sign, x in ends.items() if math.isfinite(x)}

    def predicate(self, condition: Condition) -> Element:
        field = self.fields[condition.column.name]
        if isinstance(condition, Levels):
            if not (codes := listed_codes(condition)):
                return _element("True" if condition.negated else "False")
            array = _element("Array", text=" ".join(map(str, codes)), type="int", n=len(codes))
            sign = "isNotIn" if condition.negated else "isIn"
            return _element("SimpleSetPredicate", array, field=field, booleanOperator=sign)
        is_blank = _element("SimplePredicate", field=field, operator="isMissing")
        if condition.only_blanks:
            return is_blank if condition.blank else _element("False")
        tests = [
            _element("SimplePredicate", field=field, operator=sign, value=value)
            for sign, value in self._ends(condition).items()
        ] or [_element("SimplePredicate", field=field, operator="isNotMissing")]
        test = _joined("and", tests)
        return _joined("or", [is_blank, test]) if condition.blank else test

    def test(self, condition: Condition) -> Element:
        """Return a condition as an expression that is never missing."""
        field = self.fields[condition.column.name]
        if isinstance(condition, Levels):
            if not (codes := listed_codes(condition)):
                return _constant(condition.negated)
            sign = "isNotIn" if condition.negated else "isIn"
            return _apply(sign, _field(field), *map(_constant, codes))
        known = _constant(not condition.only_blanks)
        for sign, value in () if condition.only_blanks else self._ends(condition).items():
            end = _element(
                "Constant", text=value, dataType=_KINDS.get(condition.column.kind, "double")
            )
            known = _apply("and", known, _apply(sign, _field(field), end))
        return _apply("if", _apply("isMissing", _field(field)), _constant(condition.blank), known)

    def write(self, expression: Expression) -> Element:
        match expression:
            case ByLeaf(values):
                return _mapped(self.leaf, values)
            case Total():
                return _field(self.total)
            case Column():
                return _field(self.fields[expression.name])
            case Choice(test, then, otherwise):
                asked = self.write(test) if isinstance(test, Operation) else self.test(test)
                return _apply("if", asked, _constant(then), _constant(otherwise))
            case Operation("coalesce", (cell, centre)):
                is_blank = _apply("isMissing", self.write(cell))
                return _apply("if", is_blank, self.write(centre), self.write(cell))
            case Operation(name, operands):
                function = {"+": "sum", "*": "product"}.get(name, _FUNCTIONS.get(name, name))
                return _apply(function, *map(self.write, operands))
        return _constant(expression)

    def _node(self, branches: Branches | int, predicate: Element, scores: ByLeaf) -> Element:
        if isinstance(branches, Branches):
            arms = [
                self._node(then, _joined("and", list(map(self.predicate, conditions))), scores)
                for conditions, then in branches.arms
            ]
            last = self._node(branches.otherwise, _element("True"), scores)
            return _element("Node", predicate, *arms, last, id=f"above {branches.otherwise}")
        tree, node = self.model.tree, self.nodes[branches]
        n_rows, shares = int(tree.n_rows[node]), tree.value[node].tolist()
        distribution = (
            _element("ScoreDistribution", value=label, recordCount=n_rows * x, probability=x)
            for label, x in zip(() if self.formula.total else self.classes, shares, strict=False)
        )
        score = scores.values[branches]
        return _element(
            "Node", predicate, *distribution, id=branches, score=score, recordCount=n_rows
        )

    def _output(self, name: str, expression: Expression) -> Element:
        kind = "double"
        if isinstance(expression, ByLeaf):
            kind = _TYPES[type(next(iter(expression.values.values())))]
        feature = {"feature": "transformedValue", **_typed(kind)}
        return _element("OutputField", self.write(expression), name=name, **feature)

    def _outputs(self) -> Element:
        """Return the outputs. Those of a plain tree are PMML's own features, where it has them."""
        (first, _), *others, (last, _) = self.outputs.items()
        fields = [
            _element("OutputField", name=first, feature="predictedValue", **_typed(self.kind))
        ]
        if self.formula.total:
            feature = {"feature": "transformedValue", **_typed("integer")}
            leaf = _element("OutputField", _field(self.leaf), name=last, **feature)
            return _element("Output", *fields, *(self._output(*x) for x in others), leaf)
        for label, (name, _) in zip(self.model.target.classes, others, strict=False):
            feature = {"feature": "probability", **_typed("double")}
            fields.append(_element("OutputField", name=name, value=label, **feature))
        rest = (self._output(*x) for x in others[len(self.model.target.classes) :])
        return _element("Output", *fields, self._leaf(), *rest)

    def _leaf(self) -> Element:
        return _element("OutputField", name=self.leaf, feature="entityId", **_typed("integer"))

    @property
    def _function(self) -> dict[str, str]:
        return {"functionName": "classification" if self.classes else "regression"}

    def _tree(self, *parts: Element, scores: Any, **function: str) -> Element:
        root = self._node(self.formula.branches, _element("True"), scores)
        return _element("TreeModel", *parts, root, splitCharacteristic="multiSplit", **function)

    def plain(self) -> Element:
        parts = _schema(self.inputs, self.target), self._outputs()
        return self._tree(*parts, scores=next(iter(self.outputs.values())), **self._function)

    def _from_total(self, total: Operation) -> Element:
        """Return the model that takes a row's leaf and cells to its outputs."""
        answer = next(iter(self.outputs.values()))
        local = [_element("DerivedField", self.write(total), name=self.total, **_typed("double"))]
        parts = _schema([*self.inputs, self.leaf], self.target), self._outputs()
        if isinstance(answer, Choice) and isinstance(answer.test, Operation):
            odds = answer.test.operands[1]
            over = _element(
                "SimplePredicate", field=self.total, operator="greaterOrEqual", value=odds
            )
            arms = zip((over, _element("True")), (answer.then, answer.otherwise), strict=True)
            root = _element(
                "Node", _element("True"), *(_element("Node", x, score=y) for x, y in arms)
            )
            transformations = _element("LocalTransformations", *local)
            return _element("TreeModel", *parts, transformations, root, **self._function)
        name = self.new_name("total within limits")
        local.append(_element("DerivedField", self.write(answer), name=name, **_typed("double")))
        predictor = _element("NumericPredictor", name=name, coefficient=1)
        table = _element("RegressionTable", predictor, intercept=0)
        transformations = _element("LocalTransformations", *local)
        return _element("RegressionModel", *parts, transformations, table, **self._function)

    def chain(self, total: Operation) -> Element:
        parts = _schema(self.inputs), _element("Output", self._leaf())
        groups = self._tree(*parts, scores=total.operands[0], functionName="regression")
        models = enumerate((groups, self._from_total(total)), 1)
        segments = (_element("Segment", _element("True"), x, id=place) for place, x in models)
        segmentation = _element("Segmentation", *segments, multipleModelMethod="modelChain")
        schema = _schema(self.inputs, self.target)
        return _element("MiningModel", schema, segmentation, **self._function)


def _joined(word: str, predicates: list[Element]) -> Element:
    if len(predicates) == 1:
        return predicates[0]
    return _element("CompoundPredicate", *predicates, booleanOperator=word)


def to_pmml(model: Model) -> str:
    writer = _Writer(model)
    formula = writer.formula
    remarks = findings.caveats(as_in_data(model)) + loading_remarks(formula.inputs.values())
    header = _element(
        "Header",
        _element("Application", name="prunus"),
        *(_element("Annotation", text=remark) for remark in remarks),
    )
    body = writer.chain(formula.total) if formula.total else writer.plain()
    derived = _element("TransformationDictionary", *writer.derived)
    spaces = {"xmlns": "http://www.dmg.org/PMML-4_4", "xmlns:data": "urn:prunus:table"}
    root = _element("PMML", header, writer.dictionary(), derived, body, version="4.4", **spaces)
    indent(root)
    # A parser would take a bare carriage return for a line feed.
    text = tostring(root, "unicode").replace("\r", "&#13;")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'

"""The tree in other forms. Each is declared here, and imports its libraries only when used."""

from importlib import import_module
from typing import Any, NamedTuple


class Export(NamedTuple):
    function: str  # under `prunus.views`; from a model and the options to text, a table or bytes
    suffixes: tuple[str, ...]
    options: tuple[str, ...] = ()  # the flags of `prunus export` that it takes

    def __call__(self, model: Any, **options: Any) -> Any:
        module, name = self.function.split(":")
        return getattr(import_module(f"prunus.views.{module}"), name)(model, **options)


_EXTRAS = ("coverage", "times")  # these reach it inside the model
_DRAWING = (
    *("kind", "chart", "layout", "title", "grey", "numbers"),
    *("impurity", "max_leaves", "reference", "rows"),
)

EXPORTS = {
    "sql": Export(
        "exports.sql:to_sql",
        ("sql",),
        ("table", "dialect", "prefix", "name_case", "adverse_reasons", *_EXTRAS),
    ),
    "python": Export("exports.python:to_python", ("py",), _EXTRAS),
    "onnx": Export("exports.onnx:onnx_file", ("onnx",), _EXTRAS),
    "pmml": Export("exports.pmml:to_pmml", ("pmml", "xml"), _EXTRAS),
    "excel": Export("exports.excel:workbook_file", ("xlsx",), ("cases", "notes", *_EXTRAS)),
    "dot": Export("exports.dot:to_dot", ("dot", "gv")),
    "text": Export("words.text:tree_text", ("txt",)),
    "rules": Export("words.rules:rules_table", ("csv",)),
    "hazards": Export("words.rules:hazards_table", (), ("reference", "rows")),
    "html": Export("page.report:render_report", ("html",), ("model_path", "times")),
    **{x: Export("pictures.files:picture_file", (x,), _DRAWING) for x in ("svg", "png", "pdf")},
}

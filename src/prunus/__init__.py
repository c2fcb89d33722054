"""One decision tree of the right size, with an honest score, a readable picture and SQL."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from prunus.common.messages import PrunusWarning

if TYPE_CHECKING:
    from prunus.data.files.reading import read_table
    from prunus.estimators.diagnose import compare, evaluate, hold_out, stability
    from prunus.estimators.sklearn_views import export_graphviz, export_text, plot_tree
    from prunus.estimators.trees import (
        DecisionTreeClassifier,
        DecisionTreeRegressor,
        PrunedTreeClassifier,
        PrunedTreeRegressor,
        PrunedTreeSurvival,
        load,
    )
    from prunus.explorer.launch import explore

__version__ = "0.3.0"
__all__ = [
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "PrunedTreeClassifier",
    "PrunedTreeRegressor",
    "PrunedTreeSurvival",
    "PrunusWarning",
    "compare",
    "evaluate",
    "explore",
    "export_graphviz",
    "export_text",
    "hold_out",
    "load",
    "plot_tree",
    "read_table",
    "stability",
]

# Imported on first use, so that the command line starts without scikit-learn.
_HOMES = {
    **dict.fromkeys(("compare", "evaluate", "hold_out", "stability"), "estimators.diagnose"),
    **dict.fromkeys(("export_graphviz", "export_text", "plot_tree"), "estimators.sklearn_views"),
    "explore": "explorer.launch",
    "read_table": "data.files.reading",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'prunus' has no attribute {name!r}")
    return getattr(import_module(f"prunus.{_HOMES.get(name, 'estimators.trees')}"), name)


def __dir__() -> list[str]:
    return __all__

"""One decision tree of the right size, with an honest score, a readable picture and SQL."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from prunus.common.messages import PrunusWarning

if TYPE_CHECKING:
    from prunus.data.files.reading import read_table
    from prunus.estimators.cart import DecisionTreeClassifier, DecisionTreeRegressor
    from prunus.estimators.diagnose import compare, evaluate, hold_out, stability
    from prunus.estimators.loading import load
    from prunus.estimators.pruned import (
        PrunedTreeClassifier,
        PrunedTreeRegressor,
        PrunedTreeSurvival,
    )
    from prunus.estimators.sklearn_views import export_graphviz, export_text, plot_tree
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
    "estimators.cart": ("DecisionTreeClassifier", "DecisionTreeRegressor"),
    "estimators.pruned": ("PrunedTreeClassifier", "PrunedTreeRegressor", "PrunedTreeSurvival"),
    "estimators.loading": ("load",),
    "estimators.diagnose": ("compare", "evaluate", "hold_out", "stability"),
    "estimators.sklearn_views": ("export_graphviz", "export_text", "plot_tree"),
    "explorer.launch": ("explore",),
    "data.files.reading": ("read_table",),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"prunus.{home}"), name)
    raise AttributeError(f"module 'prunus' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

"""Descriptions that many docstrings share. A line such as `$X` in one is replaced by its entry."""

import inspect
import re
import textwrap
from dataclasses import fields
from typing import Any, TypeVar

from prunus.model.options import DECLARED

Documented = TypeVar("Documented")

_SHARED = {
    "X": """X : DataFrame, array or Dask frame
    A row for each case, with text, dates and blanks as they are. pandas, Polars, Arrow and
    sparse matrices will do. Columns are matched by name, or else by position.""",
    "y": """y : array-like or column name
    Each row's class, number, count or time; or a table, with a column for each output.""",
    "sample_weight": """sample_weight : array-like, optional
    How much each row matters. A heavy row is still one row of evidence.""",
    "frequency": """frequency : array-like, optional
    How many equal rows each row stands for.""",
    "check_input": """check_input : bool, default=True
    Accepted as in scikit-learn. Input is always checked.""",
    "exposure": """exposure : array-like, optional
    For counts: the time, say, in which each row's events came. The tree predicts a rate.""",
    "event": """event : array-like
    For survival: 1, true or yes where the event came at that time; other rows are censored.""",
    "parts": """exposure, event : array-like, optional
    As in `fit`, for counts or survival. By default, the columns of X with their names.""",
    "interval": """interval : float, optional
    Add `prediction_low` and `prediction_high`: the range of `predict_interval` at this coverage.
times : list of float, optional
    For survival, add the share that is left at each of these times.""",
    "folds": """groups : array-like, optional
    Rows with the same value, such as one customer's, stay in one fold.
order : array-like, optional
    A time for each row. Folds then train on the past, and validate on what follows.""",
    "model": """model : prunus estimator
    Fitted or not. It is refitted with its current parameters, and keeps what was done by hand.""",
    "outer_cv": """cv : int, splitter or list of (train, validation) positions, optional
    The outer folds: by default the model's own splitter if it has one, or else five.""",
    "ax": """ax : matplotlib Axes, optional
    Where to draw; by default in a new figure.""",
    "returns_axes": """Returns
-------
matplotlib.axes.Axes""",
    "node": """node : int
    Its number, as every view shows it. The root is 0.""",
    "returns_new": """Returns
-------
A new fitted estimator. This one stays as it is.""",
    "names": """decision_tree : prunus estimator
    A fitted one.
feature_names, class_names : list of str, optional
    To show in place of the model's own.""",
    "attributes": """Attributes
----------
feature_names_in_ : ndarray
    The columns, if they had names.
n_features_in_, n_outputs_, max_features_ : int
classes_, n_classes_
    For a classifier, the classes in order, and their number.""",
}


def _options(estimator: Any) -> str:
    entries = []
    for option in fields(estimator):
        declared = DECLARED.get(option.name) or option.metadata["declared"]
        kind = f"{declared.check.wanted}; " if declared.check else ""
        described = textwrap.indent(textwrap.fill(declared.help, 90), "    ")
        entries.append(f"{option.name} : {kind}default={option.default!r}\n{described}")
    return "\n".join(entries)


def documented(public: Documented) -> Documented:
    """Fill in the docstring of a function, or those of a class and its methods."""

    def entry(found: re.Match[str]) -> str:
        return _options(public) if found[1] == "options" else _SHARED[found[1]]

    for item in (public, *filter(inspect.isfunction, vars(public).values())):
        item.__doc__ = item.__doc__ and re.sub(
            r"(?m)^\$(\w+)$", entry, inspect.cleandoc(item.__doc__)
        )
    return public

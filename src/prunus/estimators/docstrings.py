"""Descriptions that many docstrings share. A line such as `$X` in one is replaced by its entry.

`$roles` describes the keywords of `ROLES`. A function that takes them as `**roles` gets them in its
signature too; with `$roles_and_folds`, also those that shape folds.
"""

import inspect
import re
import textwrap
from dataclasses import fields
from functools import partial
from inspect import Parameter
from typing import Any, TypeVar

from prunus.model.options import DECLARED
from prunus.model.roles import ROLES, roles_taken

Documented = TypeVar("Documented")

_SHARED = {
    "X": """X : DataFrame, array or Dask frame
    A row for each case, with text, dates and blanks as they are. pandas, Polars, Arrow and
    sparse matrices will do. Columns are matched by name, or else by position.""",
    "y": """y : array-like or column name
    Each row's class, number, count or time; or a table, with a column for each output.""",
    "by": """by : column name or array-like, optional
    Also give the figures for each of its values: for dates by period, and for many numbers in
    five bands. It need not be a column that the tree learned from.
favourable : bool, default=False
    To be picked is good for a row, so the best-treated segment is the one that is picked most.""",
    "check_input": """check_input : bool, default=True
    Accepted as in scikit-learn. Input is always checked.""",
    "interval": """interval : float, optional
    Add `prediction_low` and `prediction_high`: the range of `predict_interval` at this coverage.
times : list of float, optional
    For survival, add the share that is left at each of these times.""",
    "model": """model : prunus estimator, or a Pipeline that ends in one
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


def _roles(function: Any, with_folds: bool) -> str:
    signature = inspect.signature(function)
    own = {name: x for name, x in signature.parameters.items() if name != "roles"}
    if "roles" in signature.parameters:
        for role in roles_taken(with_folds).values():
            keyword = Parameter(role.keyword, Parameter.KEYWORD_ONLY, default=None, annotation=Any)
            own.setdefault(role.keyword, keyword)
        function.__signature__ = signature.replace(parameters=list(own.values()))
    return "\n".join(
        f"{role.keyword} : array-like or column name, optional\n    {role.help}"
        for role in ROLES.values()
        if role.keyword in own
    )


def _entry(item: Any, found: re.Match[str]) -> str:
    if found[1].startswith("roles"):
        return _roles(item, with_folds=found[1] == "roles_and_folds")
    return _options(item) if found[1] == "options" else _SHARED[found[1]]


def documented(public: Documented) -> Documented:
    """Fill in the docstring of a function, or those of a class and its methods."""
    for item in (public, *filter(inspect.isfunction, vars(public).values())):
        if item.__doc__:
            text = inspect.cleandoc(item.__doc__)
            item.__doc__ = re.sub(r"(?m)^\$(\w+)$", partial(_entry, item), text)
    return public

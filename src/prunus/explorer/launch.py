"""Starting the page, from Python or for the command line."""

import sys
from dataclasses import replace
from typing import Any

import pandas as pd

from prunus.common.atomic import PathLike, check_writable
from prunus.common.messages import InputError, unused_names
from prunus.data.files.reading import read_table
from prunus.data.frames import Frame, as_frame, as_series, refuse_misaligned
from prunus.data.new_rows import with_recalled
from prunus.data.role_names import left_aside
from prunus.data.roles import Roles
from prunus.explorer.server import Explorer
from prunus.explorer.setup import Source
from prunus.model.fitted import Model
from prunus.model.schema import Column


def _was_declared_a_category(column: Column) -> bool:
    has_codes = column.kind == "category" and not (column.has_text_levels or column.is_boolean)
    return column.as_typed or has_codes


def _as_saved(roles: Roles, model: Model, frame: Frame) -> Roles:
    """Return the roles, with the saved tree's own where none were named."""
    if model.target.outputs:
        raise InputError("explore takes a tree of one output.")
    roles = replace(roles, given={"target": model.target.name} | roles.given)
    task = "classification" if model.target.classes else "regression"
    roles = with_recalled(roles, model, frame, [])
    ignore = [*roles.ignore, *left_aside(model.schema, frame.names, roles)]
    codes = (x.name for x in model.schema.columns if _was_declared_a_category(x))
    declared = {*roles.categorical, *roles.numeric, *ignore, *roles.named.values()}
    categorical = [*roles.categorical, *(x for x in codes if x in set(frame.names) - declared)]
    return replace(roles, task=task, ignore=list(dict.fromkeys(ignore)), categorical=categorical)


def _is_in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def launch(
    source: Source, roles: Roles, output: PathLike | None, port: int, browser: bool
) -> Explorer:
    if not source.options.procedure.chooses_size:
        raise InputError("explore sizes its trees, so it takes no method='none'.")
    if source.saved:
        roles = _as_saved(roles, source.saved, source.frame)
        if (follow_up := source.saved.target.follow_up) and follow_up.happened is not None:
            options = replace(source.options, event_class=follow_up.happened)
            source = replace(source, options=options)
    explorer = Explorer(source, roles.matched(source.frame.names), output, port)
    print(f"Explore at {explorer.url}", flush=True)
    if browser:
        explorer.open()
    return explorer


def explore(
    X: Any,
    y: Any = None,
    *,
    model: Any = None,
    validation: Any = None,
    groups: str | None = None,
    order: str | None = None,
    output: PathLike | None = None,
    port: int = 0,
    browser: bool | None = None,
    block: bool | None = None,
) -> Explorer:
    """Grow, prune and steer a tree on a local page.

    Every step is kept in your state folder, and the next call on the same table offers the work
    back. In a notebook, the page shows under a cell that ends with the result.

    Parameters
    ----------
    X : DataFrame or array
    y : array-like or column name, optional
        The target. The page can choose another column, and give columns their roles.
    model : prunus estimator, optional
        A fitted one is offered as a start. Of an unfitted one, the parameters are used, such
        as `adjustments`.
    validation : DataFrame, optional
        Other rows, with the target among their columns. By default a quarter is set aside.
    groups, order : column name, optional
        Set whole groups aside, or the latest rows.
    output : str or path, optional
        Where the page's Save writes the model.
    port : int, optional
        By default a free one.
    browser : bool, optional
        Open the page in a browser. By default it does, except in a notebook.
    block : bool, optional
        Wait for Finish on the page. By default a script does, and a prompt or a notebook does not.

    Returns
    -------
    Explorer
        With the page's `url`, the `model` as it stands, the `script` that repeats it, and `close`.
    """
    table, code, target = X, "X", y
    if y is not None and not isinstance(y, str):
        refuse_misaligned(X, y=y)
        frame, values = as_frame(X), as_series(y, "The target y")
        if len(values) != len(frame):
            raise InputError(f"The target y has {len(values):,} values for {len(frame):,} rows.")
        (target,) = unused_names(["y" if values.name is None else str(values.name)], frame.names)
        is_typed = isinstance(values.dtype, pd.CategoricalDtype)
        table = read_table(X).assign(**{target: values.array if is_typed else list(values)})
        column = "y.array" if is_typed else "list(y)"
        code = f"prunus.read_table(X).assign(**{{{target!r}: {column}}})"
    source = Source(as_frame(table), code)
    if validation is not None:
        source = replace(source, other=as_frame(validation), other_code="validation")
    if model is not None:
        saved = getattr(model, "model_", None)
        options = source.options if saved else model._options()
        source = replace(source, saved=saved, saved_code="fitted", options=options)
    if output is not None:
        check_writable(output)
    roles = Roles.of([target], {"groups": groups, "order": order})
    if browser is None:
        browser = not _is_in_notebook()
    explorer = launch(source, roles, output, port, browser)
    is_interactive = hasattr(sys, "ps1") or "IPython" in sys.modules
    if not is_interactive if block is None else block:
        explorer.wait()
    return explorer

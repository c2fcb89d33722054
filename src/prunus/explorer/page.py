"""The page as HTML, in the report's own words and marks. The templates escape all text."""

from dataclasses import replace
from functools import cache
from typing import Any

import jinja2
import pandas as pd

from prunus.common import formats
from prunus.data.columns import kind_of
from prunus.explorer.node_panel import NodePanel
from prunus.explorer.overfitting import Overfitting
from prunus.explorer.setup import START_FILE, Setup
from prunus.explorer.shares import ClassShares
from prunus.explorer.state import State
from prunus.explorer.wording import READING_LABELS, in_page_words
from prunus.explorer.work import Work
from prunus.model.roles import ROLES
from prunus.views.exports.dialects import DIALECTS
from prunus.views.page import charts, report
from prunus.views.page.adjustments import AdjustmentList
from prunus.views.page.nodes import Nodes
from prunus.views.words import findings
from prunus.views.words.checks import Check, Verdict
from prunus.views.words.targets import wording_of
from prunus.views.words.validation import score_on
from prunus.views.words.verdict import verdict_of

_EXAMPLES = 4


@jinja2.pass_context
def _page_words(context: jinja2.runtime.Context, message: str) -> str:
    return in_page_words(message, context["state"].setup.source.frame.names)


@cache
def templates() -> jinja2.Environment:
    loaders = map(jinja2.PackageLoader, ("prunus.explorer", "prunus.views.page"))
    environment = report.templates().overlay(loader=jinja2.ChoiceLoader(list(loaders)))
    roles = {name: role.label for name, role in ROLES.items()}
    use_labels = READING_LABELS | {"target": "Target"} | roles
    # An overlay shares these tables with the report's environment, so they are replaced.
    environment.globals = {**environment.globals, "use_labels": use_labels}
    environment.filters = {**environment.filters, "page_words": _page_words}
    return environment


def _columns(setup: Setup) -> list[dict[str, Any]]:
    """Describe how each column of the table was read, and what it is used as."""
    roles, table, columns = setup.roles, setup.table, []
    read = setup.whole.schema.columns if roles.target else ()
    identifiers = {column.name for column in read if column.left_out}
    saved = setup.source.saved
    askable = {x.name for x in saved.schema.columns if not x.left_out} if saved else set()
    for name, use in zip(setup.source.frame.names, setup.uses, strict=True):
        column: dict[str, Any] = {"name": name, "use": use}
        if name in table:
            values, distinct = table[name], pd.Series(table[name].dropna().unique())
            column["kind"] = "identifier" if name in identifiers else kind_of(name, values)
            is_predictor = use in ("", "categorical", "numeric") and name not in identifiers
            column["is_new"] = saved is not None and is_predictor and name not in askable
            column["n_values"], column["n_blank"] = len(distinct), int(values.isna().sum())
            column["examples"] = [formats.printable(x)[:24] for x in distinct[:_EXAMPLES]]
        columns.append(column)
    return columns


def _gains_chart(work: Work) -> charts.Chart | None:
    """Return the gains chart, with a line at the share of the rows set aside that is picked."""
    train, aside = (result.scored.ranking for result in work.validations)
    if not (train and aside):
        return None
    rankings = {"Set aside": aside, "Training": train}
    chart = charts.gains_chart(rankings, wording_of(work.model))
    chart.add("", "now", ([aside.picked[0]] * 2, [0, 1]))
    return chart


def _verdict(work: Work, history: Overfitting) -> Verdict:
    model = replace(work.model, warnings=tuple(map(in_page_words, work.model.warnings)))
    aside = replace(work.validations[1], n_choices=history.n_choices)
    found = verdict_of(model, aside, rows="the {} set aside")
    if model.estimate or not model.n_parts:
        return found
    why = "Later rows, and customers or shops that it never met, may score worse. The report tells."
    return replace(found, checks=[*found.checks, Check("drift or new units", "not made", "", why)])


def _of_work(work: Work) -> dict[str, Any]:
    model, (train, aside) = work.model, work.validations
    history, nodes = Overfitting(work), Nodes(model, [])
    needs_start_file = work.is_from_saved and not work.rows.setup.source.can_name_saved()
    notes = [*work.rows.setup.notes, *model.notes, *model.warnings, *aside.notes]
    return {
        "model": model,
        "words": wording_of(model),
        "nodes": nodes,
        "adjustments": AdjustmentList(model) if model.adjusted else None,
        "train": train,
        "aside": aside,
        "verdict": _verdict(work, history),
        "history": history,
        "score": score_on(aside),
        "shares": ClassShares(train, aside) if len(model.target.classes) > 2 else None,
        "start_file": START_FILE if needs_start_file else None,
        "gains": _gains_chart(work),
        "footnotes": [*nodes.footnotes(), *findings.caveats(model)],
        "notes": dict.fromkeys(notes),
        "dialects": DIALECTS,
    }


def render_panel(state: State) -> str:
    """Render the selected node's panel, which alone changes at a click on the tree."""
    if state.work is None or state.shows_columns:
        return ""
    return templates().get_template("node.html").render(panel=NodePanel(state.work))


def render_page(state: State) -> str:
    """Render the page, except for the node's panel and the frame in `shell.html`."""
    if state.work is None or state.shows_columns:
        name, parts = "columns.html", {"columns": _columns(state.setup)}
    else:
        name, parts = "work.html", _of_work(state.work)
    return templates().get_template(name).render(state=state, work=state.work, **parts)

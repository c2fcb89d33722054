"""The page as HTML, in the report's own words and marks. The templates escape all text."""

from functools import cache
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from prunus.common import formats
from prunus.data.columns import kind_of
from prunus.data.roles import READINGS
from prunus.explorer.node_panel import NodePanel
from prunus.explorer.setup import Setup
from prunus.explorer.state import State
from prunus.explorer.work import Work
from prunus.model.roles import ROLES
from prunus.views.exports.dialects import DIALECTS
from prunus.views.page import charts, report
from prunus.views.page.nodes import Nodes
from prunus.views.words import phrases, verdict
from prunus.views.words.targets import wording_of
from prunus.views.words.validation import score_on

_EXAMPLES = 4


@cache
def templates() -> jinja2.Environment:
    loaders = map(jinja2.PackageLoader, ("prunus.explorer", "prunus.views.page"))
    environment = report.templates().overlay(loader=jinja2.ChoiceLoader(list(loaders)))
    environment.globals["role_labels"] = {name: role.label for name, role in ROLES.items()}
    return environment


def _columns(setup: Setup) -> list[dict[str, Any]]:
    """Describe how each column of the table was read, and what it is used as."""
    roles, table, columns = setup.roles, setup.table, []
    uses = {name: x for x in READINGS for name in getattr(roles, x)}
    uses |= {name: role for role, name in roles.named.items()}
    read = setup.whole.schema.columns if roles.target else ()
    identifiers = {column.name for column in read if column.left_out}
    for name in setup.source.frame.names:
        column: dict[str, Any] = {"name": name, "use": uses.get(name, "")}
        if name in table:
            values, distinct = table[name], pd.Series(table[name].dropna().unique())
            column["kind"] = "identifier" if name in identifiers else kind_of(name, values)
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
    chart = charts.gains_chart(rankings, wording_of(work.model).subject(0))
    chart.add("", "now", ([aside.picked[0]] * 2, [0, 1]))
    return chart


def _of_work(work: Work) -> dict[str, Any]:
    model, (train, aside) = work.model, work.validations
    train_losses, aside_losses = np.transpose([step.losses for step in work.steps]).tolist()
    notes = [*work.rows.setup.notes, *model.notes, *model.warnings, *aside.notes]
    return {
        "model": model,
        "words": wording_of(model),
        "nodes": Nodes(model, []),
        "train": train,
        "aside": aside,
        "score": score_on(aside, "the {} set aside"),
        "history": charts.history_chart(train_losses, aside_losses, work.place),
        "gains": _gains_chart(work),
        "footnotes": [phrases.STAR_NOTE, *phrases.hand_notes(model), *verdict.caveats(model)],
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

"""The HTML report, and the card that a notebook shows. The templates escape all text."""

import io
import shlex
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

import jinja2
import matplotlib
import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes

from prunus import formats
from prunus.diagnostics.predictions import Predictions
from prunus.messages import InputError
from prunus.model.fitted import Model
from prunus.model.saved_options import options_to_plain
from prunus.model.saving import largest_worth_trying
from prunus.pruning.pruning_table import pruning_table
from prunus.pruning.resize import resize
from prunus.tasks import wording_of
from prunus.views.conditions import leaf_rules
from prunus.views.exports.sql import to_sql
from prunus.views.pictures import charts
from prunus.views.pictures.drawing import new_figure
from prunus.views.pictures.scene import to_svg
from prunus.views.pictures.tree import tree_scene
from prunus.views.words import phrases, verdict
from prunus.views.words.rules import rules_table

if TYPE_CHECKING:
    from prunus.diagnostics.checkup import Checkup

_MOST_SIZES = 20
_MOST_GROUPS = 200
_MOST_CLASSES = 12
_MOST_LEVELS = 12


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("prunus.views.page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["verdict"] = verdict
    environment.filters |= {"percent": formats.percent, "count": "{:,.0f}".format}
    return environment


def _picture(model: Model) -> dict[str, Any]:
    scene = tree_scene(model)
    return {"svg": Markup(to_svg(scene)), "width": round(scene.width)}


def _chart(draw: Callable[[Axes], object]) -> Markup:
    figure, stream = new_figure(6.0, 3.4, detached=True), io.StringIO()
    draw(figure.add_subplot())
    anonymous = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "prunus"}):
        figure.savefig(stream, format="svg", metadata=anonymous)
    svg = stream.getvalue().replace("'DejaVu Sans'", "Helvetica, Arial, 'DejaVu Sans'")
    return Markup(svg[svg.index("<svg") :])


def _offered(table: pd.DataFrame, n_leaves: int) -> pd.Series:
    """Sizes for the slider: the chosen one, and others that a saved model holds, evenly spread."""
    counts = table.n_leaves[table.n_leaves <= largest_worth_trying(n_leaves)].to_numpy()
    wanted = np.geomspace(1, counts.max(), _MOST_SIZES)
    nearest = counts[np.abs(counts[:, None] - wanted).argmin(axis=0)]
    offered = table.n_leaves.isin(counts if len(counts) <= _MOST_SIZES else nearest)
    return (offered & (table.n_leaves != n_leaves)) | table.chosen


def _slider(model: Model, score_name: str) -> dict[str, Any]:
    table = pruning_table(model)
    table["offered"] = _offered(table, model.n_leaves)
    stops = [
        row._asdict()
        | {"picture": _picture(model if row.chosen else resize(model, n_leaves=row.n_leaves))}
        for row in table[table.offered].itertuples()
    ]
    return {
        "stops": stops,
        "start": [stop["chosen"] for stop in stops].index(True),
        "validated": bool(table.cv_score.notna().any()),
        "curve": _chart(lambda ax: charts.plot_sizes(table, score_name, ax)),
    }


def _groups(model: Model) -> list[dict[str, Any]]:
    table = rules_table(model).assign(
        node=model.tree.leaves,
        conditions=[
            [phrases.brief(condition, _MOST_LEVELS) for condition in rule.values()]
            for rule in leaf_rules(model).values()
        ],
    )
    largest = table.nlargest(_MOST_GROUPS, "rows").sort_index()
    by_class = ["rate_of"] * ("rate_of" in table and table.rate_of.nunique() > 1)
    ranked = largest.sort_values(
        [*by_class, "estimate"], ascending=[True] * len(by_class) + [False]
    )
    return list(ranked.to_dict("records"))


def _mistakes(scored: Predictions, table: pd.DataFrame) -> list[dict[str, Any]]:
    """The confusion matrix, a class at a time, commonest classes first."""
    confusion, labels = table.to_numpy(), table.index
    totals, lines = confusion.sum(axis=1), []
    counts = np.bincount(scored.rows.y.astype(np.int64), minlength=len(labels))
    for code in np.argsort(-totals, kind="stable")[: min(_MOST_CLASSES, np.count_nonzero(totals))]:
        wrong = np.where(np.arange(len(labels)) == code, 0, confusion[code])
        called = confusion[:, code].sum()
        lines.append(
            {
                "label": formats.printable(labels[code]),
                "rows": counts[code],
                "found": confusion[code, code] / totals[code],
                "taken_for": formats.printable(labels[wrong.argmax()]) if wrong.any() else None,
                "taken_share": wrong.max() / totals[code],
                "precision": confusion[code, code] / called if called else None,
            }
        )
    return lines


def _settings(model: Model) -> dict[str, object]:
    options, made = model.options, model.provenance
    used = {name: getattr(made, name) for name in ("criterion", "search", "shrinkage", "prune_on")}
    if not options.textbook:
        used |= {
            "method": options.method,
            "scoring": made.scoring,
            "size_rule": options.size_rule,
        }
    used |= {"min_samples_leaf": options.min_samples_leaf, "missing": options.missing}
    return used | options_to_plain(options) | {"criterion": made.criterion}


def _sql(model: Model) -> str:
    try:
        return to_sql(model, "your_table") if model.n_leaves <= _MOST_GROUPS else ""
    except InputError as refusal:
        return f"-- {refusal}"


def render_report(
    model: Model, checkup: "Checkup | None" = None, model_path: str = "tree.json"
) -> str:
    wording = wording_of(model)
    scored = checkup.evaluation.scored if checkup else None
    confusion, score_name = scored and scored.confusion, wording.plain_score_name
    estimate = checkup.evaluation.estimate if checkup else model.estimate
    return (
        _templates()
        .get_template("report.html")
        .render(
            model=model,
            wording=wording,
            checkup=checkup,
            estimate=estimate,
            score_name=score_name,
            mistakes=_mistakes(scored, confusion) if scored and confusion is not None else [],
            fit=scored and confusion is None and _chart(lambda ax: charts.plot_fit(scored, ax)),
            picture=_picture(model),
            groups=_groups(model),
            star_note=phrases.STAR_NOTE,
            slider=_slider(model, score_name),
            model_path=shlex.quote(model_path),
            settings=_settings(model),
            sql=_sql(model),
        )
    )


def render_card(model: Model) -> str:
    template = _templates().get_template("card.html")
    return template.render(model=model, picture=_picture(model))

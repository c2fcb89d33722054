"""The HTML report, and the card that a notebook shows. The templates escape all text.

Every size of a tree is a set of its nodes. Python words each node and each size once, and the
page's script only chooses among them.
"""

import re
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

import jinja2
import numpy as np
from markupsafe import Markup

from prunus.common import bounds, formats
from prunus.common.messages import counted
from prunus.diagnostics.labelled import Labelled
from prunus.diagnostics.monitoring import monitor
from prunus.diagnostics.population import Unlabelled
from prunus.diagnostics.validation import validate
from prunus.model.fitted import Model
from prunus.pruning.offered import offered_sizes
from prunus.pruning.resize import resize
from prunus.views.page import charts, method
from prunus.views.page.downloads import Downloads
from prunus.views.page.monitoring import MonitoringSection
from prunus.views.page.nodes import Nodes
from prunus.views.page.picking import Picking
from prunus.views.page.search import search_index
from prunus.views.page.sizes import Size
from prunus.views.pictures.scene import to_svg
from prunus.views.pictures.tree import tree_scene
from prunus.views.words import findings
from prunus.views.words.adjustments import size_words
from prunus.views.words.group_checks import direction
from prunus.views.words.scores import score_of
from prunus.views.words.targets import wording_of

if TYPE_CHECKING:
    from prunus.diagnostics.checkup import Checkup

# Each module comes after those that it imports.
_MODULES = (
    *("page", "tree", "search", "groups", "picking"),
    *("form", "adjustments", "case", "files", "address", "main"),
)


def asset(name: str) -> Markup:
    return Markup(files("prunus.views.page").joinpath("templates", name).read_text("utf-8"))


def script() -> Markup:
    """Join the script's modules into one, since a page of one file cannot import."""
    joined = "\n".join(asset(f"script/{name}.js") for name in _MODULES)
    return Markup(re.sub(r"(?m)^import [^;]*;\n|^export ", "", joined))


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("prunus.views.page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.globals |= {"findings": findings, "size_words": size_words, "asset": asset}
    environment.filters |= {
        "percent": formats.percent,
        "count": "{:,.0f}".format,
        "significant": formats.significant,
        "counted": counted,
        "names": formats.names,
        "direction": direction,
    }
    return environment


def _monitoring(model: Model, rows: Labelled | Unlabelled, shown: Size) -> MonitoringSection:
    if isinstance(rows, Unlabelled):
        result = monitor(model, rows)
        return MonitoringSection(result, result.segments)
    scored = (shown.is_own and shown.validation) or validate(model, rows)
    return MonitoringSection(scored.monitoring, scored.segments)


def render_report(
    model: Model,
    checkup: "Checkup | None" = None,
    new_rows: Labelled | Unlabelled | None = None,
    model_path: str | None = None,
) -> str:
    """Render a model's report as one HTML page.

    `model_path` is the file that holds the model, if there is one, for commands to name.
    """
    measured = checkup.evaluation.estimate if checkup else None
    too_large = model.n_leaves > bounds.MAX_PAGE_LEAVES
    shown = resize(model, n_leaves=bounds.MAX_PAGE_LEAVES) if too_large else model
    labelled = new_rows if isinstance(new_rows, Labelled) else None
    sizes = [Size(size, size is model, checkup, labelled) for size in offered_sizes(shown)]
    start = next(place for place, size in enumerate(sizes) if size.model is shown)
    nodes = Nodes(replace(shown, cut=np.any([size.model.cut for size in sizes], axis=0)), sizes)
    commands = findings.Commands(model_path)
    template = templates().get_template("report.html")
    return template.render(
        model=model,
        too_large=too_large and score_of(model, measured),
        wording=wording_of(model),
        checkup=checkup,
        new_rows=labelled,
        other_notes=new_rows.notes if new_rows else [],
        monitoring=new_rows and _monitoring(model, new_rows, sizes[start]),
        sizes=sizes,
        start=start,
        nodes=nodes,
        downloads=Downloads([size.model for size in sizes]),
        size_chart=charts.sizes_chart(model, [size.count for size in sizes]),
        method=method.steps(model),
        settings=method.settings(model),
        commands=commands,
        picking=Picking.of(sizes, start, commands),
        search=search_index(nodes),
        script=script(),
        footnotes=nodes.footnotes(),
    )


def render_card(model: Model) -> str:
    scene, template = tree_scene(model), templates().get_template("card.html")
    return template.render(
        model=model, score=score_of(model), svg=Markup(to_svg(scene)), width=round(scene.width)
    )

"""A model's pictures as the bytes of a file. Each imports its libraries only when it is drawn."""

import io
from typing import TYPE_CHECKING, Any

from prunus.common.messages import InputError
from prunus.model.fitted import Model

if TYPE_CHECKING:
    from prunus.steering.rows import Workbench

_TAKES = {
    "tree": ("rows", "title", "grey", "layout", "numbers", "impurity", "max_leaves"),
    "survival": ("rows", "title", "grey", "reference"),
    "pruning": (),
    "profit": (),
}


def _chart_file(model: Model, chart: str, kind: str) -> bytes:
    from prunus.views.pictures.charts import plot_pruning
    from prunus.views.pictures.drawing import new_figure
    from prunus.views.pictures.profit import plot_training_profit

    figure, stream = new_figure(6.8, 4.0, detached=True), io.BytesIO()
    if chart == "pruning":
        plot_pruning(model, "auto", figure.add_subplot())
    else:
        plot_training_profit(model, figure.add_subplot())
    figure.savefig(stream, format=kind, dpi=144)
    return stream.getvalue()


def picture_file(model: Model, kind: str, chart: str = "tree", **given: Any) -> bytes:
    """Draw a tree, or its curves of survival, pruning or profit, as "svg", "png" or "pdf"."""
    from prunus.views.pictures.drawing import render_scene

    for name in sorted(set(given) - set(_TAKES[chart])):
        raise InputError(f"{name}= does not apply to --chart {chart}.")
    bench: Workbench | None = given.pop("rows", None)
    if chart in ("pruning", "profit"):
        return _chart_file(model, chart, kind)
    if chart == "survival":
        from prunus.views.pictures.survival import survival_scene

        return render_scene(survival_scene(model, bench, **given), kind)

    from prunus.views.pictures.style import Style
    from prunus.views.pictures.tree import tree_scene

    if bench:
        from prunus.views.profiles import split_profiles

        given["profiles"] = split_profiles(bench)
    return render_scene(tree_scene(model, Style(**given)), kind)

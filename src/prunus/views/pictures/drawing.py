"""A scene on matplotlib axes, and in files."""

import io
import os
from pathlib import Path as FilePath

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch, PathPatch, Polygon
from matplotlib.path import Path

from prunus.common.atomic import PathLike, write_file
from prunus.common.messages import InputError
from prunus.views.pictures.scene import FONT_SIZE, Area, Box, Curve, Line, Scene, to_svg

_POINTS = 72  # to the inch
_DPI, _MOST_PIXELS = 144, 12_000
_ALIGNMENT = {"start": "left", "middle": "center", "end": "right"}
_CORNER = (Path.MOVETO, Path.LINETO, Path.CURVE3, Path.CURVE3, Path.LINETO)


def new_figure(width: float, height: float, detached: bool = False) -> Figure:
    """Return a figure that pyplot shows or, if `detached`, one that is only for a file."""
    if detached:
        return Figure(figsize=(width, height), layout="constrained")
    import matplotlib.pyplot as plt

    return plt.figure(figsize=(width, height), layout="constrained")


def draw_scene(
    scene: Scene, ax: Axes | None = None, detached: bool = False, fontsize: float | None = None
) -> Axes:
    """Draw a scene, scaled to fit the axes. `fontsize` only caps the text: larger would overlap."""
    if ax is None:
        figure = new_figure(scene.width / _POINTS, scene.height / _POINTS, detached)
        figure.set_layout_engine("none")
        ax = figure.add_axes((0, 0, 1, 1))
    ax.set(xlim=(0, scene.width), ylim=(scene.height, 0), aspect="equal")
    ax.set_axis_off()
    ax.apply_aspect()
    scale = ax.bbox.width / ax.figure.dpi * _POINTS / scene.width
    text_scale = min(scale, fontsize / FONT_SIZE) if fontsize else scale
    for order, shape in enumerate(scene.shapes):
        if isinstance(shape, Box):
            style = f"round,pad=0,rounding_size={shape.radius}" if shape.radius else "square,pad=0"
            box = FancyBboxPatch((shape.x, shape.y), shape.width, shape.height, boxstyle=style)
            box.set(facecolor=shape.colour, edgecolor=shape.outline, linewidth=scale, zorder=order)
            ax.add_artist(box)
        elif isinstance(shape, Line | Curve):
            codes = _CORNER if isinstance(shape, Line) else None
            line = PathPatch(Path(shape.points, codes), fill=False, zorder=order)
            line.set(edgecolor=shape.colour, linewidth=shape.width * scale)
            if isinstance(shape, Curve) and shape.dashes:
                line.set_linestyle((0, [length / shape.width for length in shape.dashes]))
            ax.add_artist(line)
        elif isinstance(shape, Area):
            area = Polygon(shape.points, facecolor=shape.colour, alpha=shape.opacity, zorder=order)
            ax.add_artist(area)
        else:
            ax.text(
                shape.x,
                shape.baseline,
                shape.words,
                color=shape.colour,
                fontsize=shape.size * text_scale,
                fontweight="bold" if shape.bold else "normal",
                horizontalalignment=_ALIGNMENT[shape.anchor],
                parse_math=False,
                zorder=order,
            )
    return ax


def render_scene(scene: Scene, kind: str) -> bytes:
    """Return a scene as the bytes of a file, whose `kind` is "svg", "png" or "pdf"."""
    if kind == "svg":
        return to_svg(scene).encode()
    figure, stream = draw_scene(scene, detached=True).figure, io.BytesIO()
    dpi = min(_DPI, _MOST_PIXELS * _POINTS / max(scene.width, scene.height))
    figure.savefig(stream, format=kind, dpi=dpi)  # type: ignore[union-attr]
    return stream.getvalue()


def show_scene(scene: Scene, path: PathLike | None, ax: Axes | None) -> Axes:
    """Write a scene to any file, and draw it on the given axes or on new ones."""
    if path is not None:
        save_scene(scene, path)
    return draw_scene(scene, ax, detached=path is not None)


def save_scene(scene: Scene, path: PathLike) -> None:
    if not isinstance(path, str | os.PathLike):
        raise InputError("path must name a file. To give rows and write none, use X=X, y=y.")
    if (kind := FilePath(path).suffix.lower().removeprefix(".")) not in ("svg", "png", "pdf"):
        raise InputError(f"{os.fspath(path)} must end in .svg, .png or .pdf.")
    write_file(path, render_scene(scene, kind))

"""A picture as plain shapes, and its SVG. Units are points, and y grows downwards."""

import html
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from typing import Any, Literal, TypeAlias

from prunus.views.pictures.palette import INK, PAPER

FONT_SIZE = 12.0


@dataclass(frozen=True)
class Text:
    x: float
    y: float  # of the line's middle
    words: str
    colour: str = INK
    size: float = FONT_SIZE
    bold: bool = False
    anchor: Literal["start", "middle", "end"] = "start"

    @property
    def baseline(self) -> float:
        return self.y + 0.35 * self.size

    @property
    def width(self) -> float:
        return text_width(self.words, self.size, self.bold)


@dataclass(frozen=True)
class Box:
    x: float
    y: float
    width: float
    height: float
    colour: str
    radius: float = 0.0
    outline: str = "none"


@dataclass(frozen=True)
class Line:
    """A line that runs along y to its end's level, rounds a corner, and runs along x to its end."""

    x: float
    y: float
    end_x: float
    end_y: float
    colour: str
    width: float

    @property
    def points(self) -> list[tuple[float, float]]:
        """The line's start, the three points of its corner's curve, and its end."""
        radius = min(12.0, abs(self.end_y - self.y), abs(self.end_x - self.x))
        before = self.end_y - (radius if self.end_y > self.y else -radius)
        corner = [(self.x, before), (self.x, self.end_y), (self.x + radius, self.end_y)]
        return [(self.x, self.y), *corner, (self.end_x, self.end_y)]


@dataclass(frozen=True)
class Curve:
    points: list[tuple[float, float]]
    colour: str
    width: float


Shape: TypeAlias = Text | Box | Line | Curve


@dataclass
class Scene:
    description: str
    width: float
    height: float
    shapes: list[Shape]  # from the back to the front


@cache
def _font(bold: bool) -> Any:
    from matplotlib import font_manager, ft2font

    wanted = font_manager.FontProperties(family="DejaVu Sans", weight="bold" if bold else "normal")
    font = ft2font.FT2Font(font_manager.findfont(wanted))
    font.set_size(100, 72)
    return font


@cache
def _advance(character: str, bold: bool) -> float:
    if not _font(bold).get_char_index(ord(character)):
        return 1.1
    return float(_font(bold).load_char(ord(character)).linearHoriAdvance / 65536 / 100)


def text_width(words: str, size: float = FONT_SIZE, bold: bool = False) -> float:
    """Measure text in DejaVu Sans, which is wider than the fonts that a browser may substitute."""
    return size * sum(_advance(character, bold) for character in words)


def wrapped(words: str, room: float, size: float = FONT_SIZE, bold: bool = False) -> list[str]:
    """Break text into lines that fit a width, inside a word only if that alone is too wide."""
    lines: list[str] = []
    while True:
        reaches = accumulate(text_width(character, size, bold) for character in words)
        n_fitting = max(sum(reach <= room for reach in reaches), 1)
        if n_fitting >= len(words):
            return [*lines, words]
        space = words.rfind(" ", 1, n_fitting + 1)
        lines.append(words[: space if space > 0 else n_fitting])
        words = words[space + 1 if space > 0 else n_fitting :]


def _element(shape: Shape) -> str:
    if isinstance(shape, Box):
        return (
            f'<rect x="{shape.x:.1f}" y="{shape.y:.1f}" width="{shape.width:.1f}" '
            f'height="{shape.height:.1f}" rx="{shape.radius:g}" fill="{shape.colour}" '
            f'stroke="{shape.outline}"/>'
        )
    if isinstance(shape, Line | Curve):
        points = [f"{x:.1f},{y:.1f}" for x, y in shape.points]
        is_line = isinstance(shape, Line)
        path = "M{} L{} Q{} {} L{}".format(*points) if is_line else f"M{' '.join(points)}"
        stroke = f'stroke="{shape.colour}" stroke-width="{shape.width:.1f}"'
        return f'<path d="{path}" fill="none" {stroke}/>'
    weight = ' font-weight="bold"' if shape.bold else ""
    return (
        f'<text x="{shape.x:.1f}" y="{shape.baseline:.1f}" fill="{shape.colour}" '
        f'font-size="{shape.size:g}" text-anchor="{shape.anchor}"{weight}>'
        f"{html.escape(shape.words)}</text>"
    )


def to_svg(scene: Scene) -> str:
    width, height = f"{scene.width:.0f}", f"{scene.height:.0f}"
    background = Box(0, 0, scene.width, scene.height, PAPER)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="img" aria-label="{html.escape(scene.description)}" '
        'font-family="Helvetica, Arial, Liberation Sans, DejaVu Sans, sans-serif">\n'
        + "\n".join(map(_element, [background, *scene.shapes]))
        + "\n</svg>\n"
    )

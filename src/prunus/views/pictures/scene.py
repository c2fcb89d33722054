"""A picture as plain shapes, and its SVG. Units are points, and y grows downwards."""

import html
import math
import re
from bisect import bisect
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import accumulate
from typing import Any, Literal, TypeAlias

from prunus.common.formats import printable
from prunus.views.pictures.palette import INK, PAPER, in_grey
from prunus.views.pictures.style import MARGIN

FONT_SIZE, _TITLE_SIZE = 12.0, 18.0
_HINTING = 1.03  # fitting letters to pixels widens a line by up to so much
_JOINT = re.compile(r"(?<=\w[-_/])(?=\w)")  # where a word that is too wide is best broken
_PAUSE = re.compile(r"(?:(?<=,)|(?<= is)) | (?=n?or |and |up to |over )")  # and a condition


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
    turns_down: bool = False  # it runs along x first

    @property
    def points(self) -> list[tuple[float, float]]:
        """The line's start, the three points of its corner's curve, and its end."""
        radius = min(12.0, abs(self.end_y - self.y), abs(self.end_x - self.x))
        if self.turns_down:
            before = self.end_x - math.copysign(radius, self.end_x - self.x)
            corner = [(before, self.y), (self.end_x, self.y), (self.end_x, self.y + radius)]
            return [(self.x, self.y), *corner, (self.end_x, self.end_y)]
        before = self.end_y - (radius if self.end_y > self.y else -radius)
        corner = [(self.x, before), (self.x, self.end_y), (self.x + radius, self.end_y)]
        return [(self.x, self.y), *corner, (self.end_x, self.end_y)]


@dataclass(frozen=True)
class Curve:
    points: list[tuple[float, float]]
    colour: str
    width: float
    dashes: tuple[float, ...] = ()  # the lengths of a dash and of a gap, in turn


@dataclass(frozen=True)
class Area:
    """A polygon through which whatever lies behind it shows."""

    points: list[tuple[float, float]]
    colour: str
    opacity: float


Shape: TypeAlias = Text | Box | Line | Curve | Area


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
    return _HINTING * float(_font(bold).load_char(ord(character)).linearHoriAdvance / 65536 / 100)


@lru_cache(maxsize=8192)
def text_width(words: str, size: float = FONT_SIZE, bold: bool = False) -> float:
    """Measure text in DejaVu Sans, which is wider than the fonts that a browser may substitute."""
    return size * sum(_advance(character, bold) for character in words)


def wrapped(words: str, room: float, size: float = FONT_SIZE, bold: bool = False) -> list[str]:
    """Break text into lines that fit a width, inside a word only if that alone is too wide."""
    lines: list[str] = []
    while len(words) > 1 and text_width(words, size, bold) > room:
        reaches = list(accumulate(size * _advance(character, bold) for character in words))
        n_fitting = min(max(bisect(reaches, room), 1), len(words) - 1)
        space = words.rfind(" ", 1, n_fitting + 1)
        joints = [found.start() for found in _JOINT.finditer(words, 0, n_fitting + 1)]
        end = space if space > 0 else joints[-1] if joints else n_fitting
        lines.append(words[:end])
        words = words[end + (space > 0) :]
    return [*lines, words]


def in_phrases(condition: str, wrap: Callable[[str], list[str]]) -> list[str]:
    """Wrap a condition between its names and values, unless that takes more lines."""
    if len(plain := wrap(condition)) < 2:
        return plain
    lines: list[str] = []
    for phrase in _PAUSE.split(condition):
        if lines and len(wrap(joined := f"{lines[-1]} {phrase}")) == 1:
            lines[-1] = joined
        else:
            lines += wrap(phrase)
    return min(lines, plain, key=len)


def unbroken_width(words: str, size: float = FONT_SIZE, bold: bool = False) -> float:
    """Return the least room in which `wrapped` breaks text only at spaces and joints."""
    return max(text_width(part, size, bold) for part in _JOINT.sub(" ", words).split(" "))


def round_ticks(low: float, high: float, n_steps: int) -> list[float]:
    """Return round values that hold a range, at most one step more than `n_steps` apart."""
    span = max(high - low, 1e-8 * abs(high)) or 1.0
    unit = 10.0 ** math.floor(math.log10(span / n_steps))
    step = next(unit * x for x in (1, 2, 2.5, 5, 10) if span <= n_steps * unit * x * (1 + 1e-9))
    first = math.floor(low / step + 1e-9)
    last = max(math.ceil(high / step - 1e-9), first + 1)
    return [float(f"{place * step:.12g}") for place in range(first, last + 1)]


def _lowered(shape: Shape, drop: float) -> Shape:
    if isinstance(shape, Curve | Area):
        return replace(shape, points=[(x, y + drop) for x, y in shape.points])
    if isinstance(shape, Line):
        return replace(shape, y=shape.y + drop, end_y=shape.end_y + drop)
    return replace(shape, y=shape.y + drop)


def _greyed(shape: Shape) -> Shape:
    shape = replace(shape, outline=in_grey(shape.outline)) if isinstance(shape, Box) else shape
    return replace(shape, colour=in_grey(shape.colour))


def finished(scene: Scene, title: str | None, grey: bool) -> Scene:
    """Return a scene under any title and, if asked, without colour."""
    room, line_height = scene.width - 2 * MARGIN, 1.25 * _TITLE_SIZE
    paragraphs = map(printable, str(title or "").splitlines())
    lines = [line for words in paragraphs for line in wrapped(words, room, _TITLE_SIZE, True)]
    drop = line_height * len(lines) + 6 if lines else 0.0
    shapes = [_lowered(shape, drop) for shape in scene.shapes] if lines else scene.shapes
    for row, line in enumerate(lines):
        shapes.append(
            Text(MARGIN, MARGIN + (row + 0.4) * line_height, line, INK, _TITLE_SIZE, True)
        )
    shapes = [_greyed(shape) if grey else shape for shape in shapes]
    shapes = [shape for shape in shapes if not isinstance(shape, Text) or shape.words]
    return Scene(scene.description, scene.width, scene.height + drop, shapes)


def _element(shape: Shape) -> str:
    if isinstance(shape, Box):
        return (
            f'<rect x="{shape.x:.1f}" y="{shape.y:.1f}" width="{shape.width:.1f}" '
            f'height="{shape.height:.1f}" rx="{shape.radius:g}" fill="{shape.colour}" '
            f'stroke="{shape.outline}"/>'
        )
    if isinstance(shape, Area):
        corners = " ".join(f"{x:.1f},{y:.1f}" for x, y in shape.points)
        return f'<path d="M{corners}Z" fill="{shape.colour}" fill-opacity="{shape.opacity:g}"/>'
    if isinstance(shape, Line | Curve):
        points = [f"{x:.1f},{y:.1f}" for x, y in shape.points]
        is_line = isinstance(shape, Line)
        path = "M{} L{} Q{} {} L{}".format(*points) if is_line else f"M{' '.join(points)}"
        stroke = f'stroke="{shape.colour}" stroke-width="{shape.width:.1f}"'
        if isinstance(shape, Curve) and shape.dashes:
            dashes = " ".join(map("{:g}".format, shape.dashes))
            stroke += f' stroke-dasharray="{dashes}"'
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

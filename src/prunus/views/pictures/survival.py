"""A survival tree's groups as a journal draws them: curves, numbers at risk and hazard ratios."""

from typing import Any

import numpy as np

from prunus.common import formats
from prunus.common.arrays import Array
from prunus.diagnostics.hazards import life_tables, reached, reference_of
from prunus.model.fitted import Model
from prunus.predicting.deciding import named_groups
from prunus.steering.rows import Workbench
from prunus.views.conditions import n_leaves_below, walk
from prunus.views.pictures.captions import Legend, draw_notes, flowed, shortened
from prunus.views.pictures.folding import unfolded
from prunus.views.pictures.palette import CLASSES, FAINT, INK, SOFT, TRACK, greys
from prunus.views.pictures.scene import (
    Area,
    Box,
    Curve,
    Scene,
    Shape,
    Text,
    finished,
    text_width,
    wrapped,
)
from prunus.views.pictures.style import LINE, MARGIN, SMALL
from prunus.views.words import findings, phrases

MOST_CURVES, _IN_A_PANEL, _IN_A_LONE_PANEL = 12, 4, 5
_NARROWEST, _PANEL_ROOM = 640.0, 350.0
_HEIGHT, _GUTTER, _END_ROOM, _KEY, _WHO = 220.0, 78.0, 36.0, 24.0, 58.0
_FINEST = 0.5  # points; finer steps and closer marks could not be seen
_SIZE, _MOST_LEVELS = 11.0, 4
_DASHES = ((), (7.0, 2.5), (2.0, 2.0), (9.0, 2.5, 2.0, 2.5), (4.0, 4.0))


def _ratio_words(ratio: float, low: float, high: float) -> str:
    if np.isnan(low):
        return "no events" if ratio == 0 else "cannot be told"
    figures = (
        f"{x:.2f}" if 0.01 <= x < 100 else formats.significant(x) for x in (ratio, low, high)
    )
    return "{} ({} to {})".format(*figures)


def _steps(across: Array, up: Array) -> list[tuple[float, float]]:
    """Return the corners of a curve that takes each value from its place on."""
    kept = np.flatnonzero(np.diff(np.round(across / _FINEST), append=np.inf))
    kept = kept[(np.diff(up[kept], prepend=np.nan) != 0) | (kept == kept[-1])]
    xs, ys = np.repeat(across[kept], 2)[1:], np.repeat(up[kept], 2)[:-1]
    return [(float(across[0]), float(up[0])), *zip(xs.tolist(), ys.tolist(), strict=True)]


def _spread_out(levels: list[float], lowest: float) -> list[float]:
    """Move labels apart until they are a line apart, with none below the lowest level."""
    order, moved = np.argsort(levels, kind="stable"), np.array(levels)
    offsets = (SMALL + 2) * np.arange(len(levels))
    moved[order] = np.minimum(np.maximum.accumulate(moved[order] - offsets), lowest - offsets[-1])
    moved[order] += offsets
    return list(moved.tolist())


class _Painter:
    def __init__(self, model: Model, bench: Workbench | None, reference: Any, grey: bool) -> None:
        self.model, self.tree = model, model.tree
        is_wanted = model.node_numbers[model.tree.leaves] == reference
        keep = next(iter(model.tree.leaves[is_wanted].tolist()), None)
        opened = unfolded(model, MOST_CURVES, len(self.tree), keep)
        self.rules = {
            node: rule
            for node, rule in walk(model)
            if node not in opened and (not node or self.tree.parent[node] in opened)
        }
        self.nodes = reached(sorted(self.rules, key=lambda x: self.tree.observed[x, 0]), bench)
        self.tables = life_tables(model, self.nodes, bench)
        self.reference = reference_of(model, self.nodes, self.tables, reference)
        self.bands, self.legend = self.tables.bands(), Legend(_MOST_LEVELS)
        places = np.arange(len(self.nodes))
        n_panels = 1 if len(places) <= _IN_A_LONE_PANEL else -(-len(places) // _IN_A_PANEL)
        self.panels = [part.tolist() for part in np.array_split(places, n_panels)]
        self.width = max(_NARROWEST, _PANEL_ROOM * n_panels)
        self.grey, self.shapes = grey, list[Shape]()
        self.n_grid_lines = 0  # they lie behind the bands, and those behind the curves

    def pen(self, group: int) -> tuple[str, float, tuple[float, ...]]:
        """Return the colour, width and dashes of a group's curve."""
        panel = next(panel for panel in self.panels if group in panel)
        if not self.grey:
            return CLASSES[group % len(CLASSES)], 1.8, ()
        return greys(2, 0, 110)[panel.index(group) % 2], 1.6, _DASHES[panel.index(group)]

    def number(self, group: int) -> str:
        return str(self.model.node_numbers[self.nodes[group]])

    def _curve(self, group: int, across: Array, bottom: float) -> None:
        """Draw a curve and its marks. On a grid, what happened in a stretch goes to its middle."""
        tables, (colour, *_) = self.tables, self.pen(group)
        last = np.flatnonzero(tables.events[group] + tables.censored[group])[-1] + 1
        places = across if tables.is_exact else (across + np.append(across[0], across[:-1])) / 2
        places = np.append(across[0], places[:last])
        left, low, high = (
            bottom - _HEIGHT * np.append(1, shares[group, :last])
            for shares in (tables.survival, *self.bands)
        )
        band = Area(_steps(places, low) + _steps(places, high)[::-1], colour, 0.12)
        self.shapes.insert(self.n_grid_lines, band)
        self.shapes.append(Curve(_steps(places, left), *self.pen(group)))
        marked = 1 + np.flatnonzero(tables.censored[group])
        marked = marked[np.unique(np.round(places[marked] / 4 / _FINEST), return_index=True)[1]]
        for x, y in zip(places[marked].tolist(), left[marked].tolist(), strict=True):
            self.shapes.append(Curve([(x, y - 3.5), (x, y + 3.5)], colour, 0.8))

    def panel(self, groups: list[int], left: float, width: float, top: float) -> float:
        """Draw some groups' curves over their numbers at risk, and return the bottom edge."""
        tables, shapes, bottom = self.tables, self.shapes, top + _HEIGHT
        unit = width / max(tables.times[-1], tables.ticks[-1])
        heading = Text(left - _GUTTER, top - 18, "Share without the event", INK, _SIZE, True)
        shapes.append(heading)
        for share in np.linspace(0, 1, 5).tolist():
            y = bottom - share * _HEIGHT
            shapes.insert(0, Box(left, y - 0.5, width, 1, TRACK))
            self.n_grid_lines += 1
            shapes.append(Text(left - 8, y, formats.percent(share), SOFT, SMALL, anchor="end"))
        shapes.append(Curve([(left, top), (left, bottom), (left + width, bottom)], FAINT, 1.0))
        for group in groups:
            self._curve(group, left + unit * tables.times, bottom)
        ends = (bottom - _HEIGHT * tables.survival[groups, -1]).tolist()
        for group, y in zip(groups, _spread_out(ends, bottom - 4), strict=True):
            shapes.append(Text(left + width + 6, y, self.number(group), INK, SMALL, True))
        time = wrapped(shortened(self.model.target.shown()), width, _SIZE, True)
        for row, line in enumerate(time):
            y = bottom + 28 + row * LINE
            shapes.append(Text(left + width / 2, y, line, INK, _SIZE, True, "middle"))
        shapes.append(Text(left - _GUTTER, y + LINE, "Number at risk", INK, _SIZE, True))
        levels = (y + 2 * LINE + 2 + LINE * np.arange(len(groups))).tolist()
        words = [formats.exact(tick) for tick in tables.ticks]
        widest = max(text_width(x, SMALL) for x in (*words, f"{tables.at_risk.max():,}"))
        for place in range(0, len(words), int((widest + 6) // (unit * tables.ticks[1])) + 1):
            x = left + unit * tables.ticks[place]
            shapes.append(Curve([(x, bottom), (x, bottom + 4)], FAINT, 1.0))
            shapes.append(Text(x, bottom + 12, words[place], SOFT, SMALL, anchor="middle"))
            for y, count in zip(levels, tables.at_risk[groups, place], strict=True):
                shapes.append(Text(x, y, f"{count:,}", INK, SMALL, anchor="middle"))
        for group, y in zip(groups, levels, strict=True):
            self._key(group, left - _GUTTER, y)
        return float(levels[-1])

    def _key(self, group: int, x: float, y: float) -> None:
        self.shapes.append(Curve([(x, y), (x + _KEY - 4, y)], *self.pen(group)))
        self.shapes.append(Text(x + _KEY, y, self.number(group), INK, SMALL, True))

    def who(self, node: int) -> list[str]:
        parts = [shortened(self.legend.worded(x)) for x in self.rules[node].values()] or [
            "All rows"
        ]
        n_below = n_leaves_below(self.model, node)
        return [*parts, f"{n_below:,} groups, folded"] if n_below > 1 else parts

    def table(self, y: float) -> float:
        """Write who is in each group, with its figures, and return the bottom edge."""
        tables, right = self.tables, self.width - MARGIN
        ratios = [_ratio_words(*row) for row in tables.hazard_ratios(self.reference).tolist()]
        ratios[self.reference] = "1 (reference)"
        medians = tables.medians.tolist()
        columns = {
            "Hazard ratio (95%)": ratios,
            "Median": ["not reached" if np.isnan(x) else formats.exact(x) for x in medians],
            "Events": [f"{count:,.0f}" for count in tables.n_events],
            "Rows": [f"{count:,}" for count in tables.at_risk[:, 0]],
        }
        edges = []
        for heading, cells in columns.items():
            self.shapes.append(Text(right, y, heading, SOFT, _SIZE, True, "end"))
            edges.append(right)
            right -= 16 + max(text_width(x, _SIZE, x is heading) for x in (heading, *cells))
        self.shapes.append(Text(MARGIN, y, "Group", SOFT, _SIZE, True))
        for group, node in enumerate(self.nodes):
            self.shapes.append(Box(MARGIN, y + LINE / 2 + 2, self.width - 2 * MARGIN, 1, TRACK))
            y += 5
            self._key(group, MARGIN, y + LINE)
            for edge, cells in zip(edges, columns.values(), strict=True):
                self.shapes.append(Text(edge, y + LINE, cells[group], INK, _SIZE, anchor="end"))
            for line in flowed(self.who(node), right - MARGIN - _WHO, _SIZE, "; "):
                y += LINE
                self.shapes.append(Text(MARGIN + _WHO, y, line, INK, _SIZE))
        return y

    def notes(self) -> list[str]:
        notes = ["Kaplan-Meier curves with pointwise 95% bands; a tick marks censored rows."]
        if not self.tables.is_exact:
            notes.append("Times are rounded to a grid, so steps and ratios are close, not exact.")
        if len(self.nodes) > 1:
            notes.append(
                "Hazard ratios are from a Cox model of the groups alone. On the rows that chose "
                "the groups, they overstate the differences."
            )
        if empty := [node for node in self.rules if node not in self.nodes]:
            groups = named_groups(self.model.node_numbers[empty].tolist())
            notes.append(f"None of these rows reach {groups}.")
        conditions = [words for node in self.nodes for words in self.who(node)]
        weighted = [findings.WEIGHTED] if self.model.provenance.weighted else []
        return notes + phrases.footnotes(self.model, conditions) + weighted


def survival_scene(
    model: Model,
    bench: Workbench | None = None,
    reference: Any = None,
    title: str | None = None,
    grey: bool = False,
) -> Scene:
    painter = _Painter(model, bench, reference, grey)
    room, right = (painter.width - 2 * MARGIN) / len(painter.panels), painter.width - MARGIN
    bottom = max(
        painter.panel(groups, MARGIN + place * room + _GUTTER, room - _GUTTER - _END_ROOM, 40.0)
        for place, groups in enumerate(painter.panels)
    )
    bottom = painter.legend.draw(painter.shapes, painter.table(bottom + 28) + 8, right)
    bottom = draw_notes(painter.shapes, " ".join(painter.notes()), bottom, right)
    description = f"Survival by group. {findings.finding(model)}"
    return finished(Scene(description, painter.width, bottom + MARGIN, painter.shapes), title, grey)

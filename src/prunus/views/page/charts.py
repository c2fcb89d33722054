"""The report's charts, as marks in a square of side 100.

The page stretches the marks and sets the labels as its own text, so they stay legible on a phone,
in the dark and on paper.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from prunus.common import formats
from prunus.model.fitted import Model, Ranking
from prunus.pruning.pruning_table import pruning_table
from prunus.views.pictures.profit import profit_steps
from prunus.views.words.targets.base import Wording

_MOST_EVEN_SIZES = 60  # on one axis, before their dots would touch


@dataclass(frozen=True)
class Axis:
    title: str
    ticks: Sequence[float]
    words: Callable[[float], str] = formats.percent
    warp: Callable[[Any], Any] = np.asarray
    ends: tuple[float, float] | None = None  # by default the first tick and the last

    @classmethod
    def around(cls, title: str, values: Any, words: Callable[[float], str]) -> "Axis":
        locator = MaxNLocator(4, steps=[1, 2, 5, 10])
        return cls(title, list(locator.tick_values(np.nanmin(values), np.nanmax(values))), words)

    def place(self, values: Any) -> Any:
        low, high = map(self.warp, self.ends or (self.ticks[0], self.ticks[-1]))
        return np.round(100 * np.clip((self.warp(values) - low) / (high - low), 0, 1), 1)

    def labels(self) -> list[tuple[float, str]]:
        return [(self.place(tick), self.words(float(tick))) for tick in self.ticks]


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis
    marks: list[tuple[str, str, str]] = field(default_factory=list)  # name, style, SVG path

    def add(self, name: str, style: str, *lines: tuple[Iterable[float], Iterable[float]]) -> None:
        paths = (
            "M" + " ".join(map("{:g},{:g}".format, self.x.place(x), 100 - self.y.place(y)))
            for x, y in lines
        )
        self.marks.append((name, style, "".join(paths)))


def gains_chart(rankings: dict[str, Ranking], words: Wording) -> Chart:
    quarters = np.linspace(0, 1, 5).tolist()
    first = "highest chance" if words.figures.are_averages else "best groups"
    across = Axis(f"Rows picked, {first} first", quarters)
    chart = Chart(across, Axis(f"Share of all {words.subject(0)} found", quarters))
    for (name, ranking), style in zip(rankings.items(), ("main", "second"), strict=False):
        chart.add(name, style, (np.linspace(0, 1, len(ranking.captured)), ranking.captured))
    chart.add("Picking at random", "guide", ([0, 1], [0, 1]))
    return chart


def profit_chart(curves: dict[str, pd.DataFrame], cut_off: float | None, event: str) -> Chart:
    across = Axis(
        f"Cut-off: the answer is {event} from this chance up", np.linspace(0, 1, 5).tolist()
    )
    up = Axis.around("Profit a row", pd.concat(curves.values()).profit, plain_number)
    chart = Chart(across, up)
    for (name, curve), style in zip(curves.items(), ("main", "second"), strict=False):
        chart.add(name, style, profit_steps(curve))
    if cut_off is not None:
        line = [cut_off] * 2, [up.ticks[0], up.ticks[-1]]
        chart.add(f"This tree's cut-off: {100 * cut_off:.3g}%", "guide", line)
    return chart


def plain_number(number: float) -> str:
    """Format a tick's number, short enough for five to fit across a phone."""
    for size, letter in ((1e9, "bn"), (1e6, "m"), (1e3, "k")):
        if abs(number) >= 10 * size and not number % (size / 10):
            return formats.exact(number / size) + letter
    return formats.exact(float(f"{number:.12g}"))


def plain_share(share: float) -> str:
    return f"{plain_number(100 * share)}%"


def calibration_chart(bands: pd.DataFrame, words: Wording) -> Chart:
    what = f"chance of {words.subject(0)}" if words.subject(0) else words.quantity
    values, figure = (
        bands.drop(columns="rows").to_numpy(),
        plain_share if words.subject(0) else plain_number,
    )
    axis = Axis.around(f"Predicted {what}", values, figure)
    chart = Chart(axis, replace(axis, title="What was observed"))
    ends = axis.ticks[0], axis.ticks[-1]
    chart.add("As predicted", "guide", (ends, ends))
    ranges = (([x.predicted] * 2, [x.low, x.high]) for x in bands.dropna().itertuples())
    chart.add("", "range", *ranges)
    dots = (([x.predicted] * 2, [x.observed] * 2) for x in bands.itertuples())
    chart.add("A band of rows, with its likely range", "dots", *dots)
    return chart


def sizes_chart(model: Model, offered: list[int]) -> Chart | None:
    """Chart the share of the root's loss that each size removes, if the sizes were validated."""
    table = pruning_table(model).dropna(subset="cv_error")
    if len(table) < 2 or not table.cv_error.iloc[0] > 0 < table.train_error.iloc[0]:
        return None
    counts = table.n_parts if model.adjusted else table.n_leaves
    most = max(counts.max(), offered[-1])
    ticks = np.outer(10 ** np.arange(8), [1, 3] if most < 300 else [1]).ravel().tolist()
    ticks = ticks[: int(np.searchsorted(ticks, most)) + 1]
    train, held = (1 - table[name] / table[name].iloc[0] for name in ("train_error", "cv_error"))
    unshrunk = (1 - table.cv_error_unshrunk / table.cv_error.iloc[0]).dropna()
    lowest = [max(unshrunk.min(), -0.5)] if len(unshrunk) else []  # a log loss can soar
    across = Axis("Groups", ticks, plain_number, np.log)
    if model.adjusted:
        across = Axis("Parts: questions and adjustments", [0, *ticks], plain_number, np.log1p)
    up = Axis.around("Error removed, against having no tree", [*train, *held, *lowest], plain_share)
    chart = Chart(across, up)
    chart.add("Rows it learned from", "guide", (counts, train))
    chart.add("Rows held out to choose the size", "main", (counts, held))
    if lowest:
        is_shown = unshrunk[unshrunk >= up.ticks[0]].index
        line = counts[is_shown], unshrunk[is_shown]
        chart.add("The same rows, if estimates were not shrunk", "third", line)
    return chart


def _within(ticks: Iterable[float], low: float, high: float) -> list[float]:
    return [tick for tick in ticks if low <= tick <= high]


def _size_axis(title: str, sizes: Sequence[int]) -> Axis:
    low, high = min(sizes), max(*sizes, min(sizes) + 4)
    if high - low > _MOST_EVEN_SIZES and np.median(sizes) < low + (high - low) / 4:
        # A few large trees would squeeze all the small ones together.
        ticks = np.outer([1, 10, 100], [1, 2, 5]).ravel().tolist()
        return Axis(title, _within(ticks, low, high), plain_number, np.log, (low, high))
    ticks = MaxNLocator(10, integer=True, steps=[1, 2, 5, 10]).tick_values(low, high)
    return Axis(title, _within(ticks, low, high), plain_number, ends=(low, high))


def loss_by_size_chart(title: str, sizes: Sequence[int], losses: Any) -> Chart:
    """Return an empty chart whose axes just hold these sizes, and these shares of a root's loss."""
    margin = max(0.04 * np.ptp(losses), 0.01)
    low, high = max(np.min(losses) - margin, 0), np.max(losses) + margin
    ticks = _within(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high), low, high)
    losses_axis = Axis("Error left, against having no tree", ticks, plain_share, ends=(low, high))
    return Chart(_size_axis(title, sizes), losses_axis)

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
from prunus.views.words.targets.base import Wording


@dataclass(frozen=True)
class Axis:
    title: str
    ticks: Sequence[float]  # the first and the last are its ends
    words: Callable[[float], str] = formats.percent
    warp: Callable[[Any], Any] = np.asarray

    @classmethod
    def around(cls, title: str, values: Any, words: Callable[[float], str]) -> "Axis":
        locator = MaxNLocator(4, steps=[1, 2, 5, 10])
        return cls(title, list(locator.tick_values(np.nanmin(values), np.nanmax(values))), words)

    def place(self, values: Any) -> Any:
        low, high = self.warp(self.ticks[0]), self.warp(self.ticks[-1])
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


def gains_chart(rankings: dict[str, Ranking], event: str) -> Chart:
    quarters = np.linspace(0, 1, 5).tolist()
    across = Axis("Rows picked, best groups first", quarters)
    chart = Chart(across, Axis(f"Share of all {event} found", quarters))
    for (name, ranking), style in zip(rankings.items(), ("main", "second"), strict=False):
        chart.add(name, style, (np.linspace(0, 1, len(ranking.captured)), ranking.captured))
    chart.add("Picking at random", "guide", ([0, 1], [0, 1]))
    return chart


def _plain(number: float) -> str:
    """Format a tick's number, short enough for five to fit across a phone."""
    for size, letter in ((1e9, "bn"), (1e6, "m"), (1e3, "k")):
        if abs(number) >= 10 * size and not number % (size / 10):
            return formats.exact(number / size) + letter
    return formats.exact(float(f"{number:.12g}"))


def _share(share: float) -> str:
    return f"{_plain(100 * share)}%"


def calibration_chart(bands: pd.DataFrame, words: Wording) -> Chart:
    what = f"chance of {words.subject(0)}" if words.subject(0) else words.quantity
    values, figure = bands.drop(columns="rows").to_numpy(), _share if words.subject(0) else _plain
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
    most = max(table.n_leaves.max(), offered[-1])
    ticks = np.outer(10 ** np.arange(8), [1, 3] if most < 300 else [1]).ravel().tolist()
    ticks = ticks[: int(np.searchsorted(ticks, most)) + 1]
    train, held = (1 - table[name] / table[name].iloc[0] for name in ("train_error", "cv_error"))
    chart = Chart(
        Axis("Groups", ticks, _plain, np.log),
        Axis.around("Error removed, against having no tree", [*train, *held], _share),
    )
    chart.add("Rows it learned from", "guide", (table.n_leaves, train))
    chart.add("Rows held out to choose the size", "main", (table.n_leaves, held))
    return chart


def history_chart(train: list[float], aside: list[float], current: int) -> Chart:
    """Chart each step's loss in training and on the rows set aside, as shares of the root's."""
    steps = MaxNLocator(6, integer=True).tick_values(0, max(len(train) - 1, 4))
    held = [1, 0.9, *train, *aside]
    shares = MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]).tick_values(min(held), min(max(held), 2))
    chart = Chart(
        Axis("Step", list(steps), _plain),
        Axis("Error left, against having no tree", list(shares), _share),
    )
    chart.add("", "now", ([current] * 2, [chart.y.ticks[0], chart.y.ticks[-1]]))
    for name, style, each in (("Training", "guide", train), ("Set aside", "main", aside)):
        chart.add(name, style, (range(len(each)), each))
        chart.add("", f"dots {style}", *(([x] * 2, [y] * 2) for x, y in enumerate(each)))
    return chart

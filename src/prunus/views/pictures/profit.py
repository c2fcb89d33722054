"""The profit of a policy against its cut-off."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from prunus.common.arrays import Array
from prunus.diagnostics.own_figures import training_profits
from prunus.model.fitted import Model
from prunus.tasks import task_of
from prunus.tasks.answers import Answers
from prunus.views.pictures.charts import PLAIN_NUMBERS, tidy_axes
from prunus.views.pictures.palette import BLUE, ORANGE, TRACK

_MOST_STEPS = 200


def profit_steps(curve: pd.DataFrame) -> tuple[Array, Array]:
    """Return the corners of a curve of profit, from a cut-off of 1 down to one of 0."""
    kept = np.unique(np.linspace(0, len(curve) - 1, _MOST_STEPS).astype(np.int64))
    edges = np.append(np.minimum(curve.threshold.to_numpy()[kept], 1), 0)
    return np.repeat(edges, 2)[1:-1], np.repeat(curve.profit.to_numpy()[kept], 2)


def plot_profit(curve: pd.DataFrame, answers: Answers, rows: str, ax: Axes | None) -> Axes:
    ax = tidy_axes(ax, 6.4, 4.2)
    ax.plot(*profit_steps(curve), color=BLUE, linewidth=2, label=rows)
    if (cut_off := answers.cut_off) is not None:
        label = f"This tree's cut-off: {100 * cut_off:.3g}%"
        ax.axvline(cut_off, color=ORANGE, linestyle="--", label=label)
    ax.set(xlim=(0, 1), xlabel="Cut-off: rows are picked from this chance up")
    ax.set_ylabel("Profit a row")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.yaxis.set_major_formatter(PLAIN_NUMBERS)
    ax.grid(color=TRACK)
    ax.legend(framealpha=1, edgecolor=TRACK)
    return ax


def plot_training_profit(model: Model, ax: Axes | None) -> Axes:
    rows = "Training rows, which flatter it"
    return plot_profit(training_profits(model), task_of(model).answers, rows, ax)

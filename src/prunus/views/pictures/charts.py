"""The pruning curve, the importances, and predicted against actual."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator, PercentFormatter

from prunus import formats
from prunus.diagnostics.predictions import Predictions
from prunus.messages import InputError, no_such
from prunus.model.fitted import Model
from prunus.pruning.pruning_table import pruning_table
from prunus.views.pictures.drawing import new_figure
from prunus.views.pictures.palette import BLUE, FAINT, INK, ORANGE, SOFT, TRACK

_AXES = {"leaves": "Leaves", "penalty": "Penalty (cp)", "depth": "Depth", "splits": "Splits"}
_LOSSES = {"brier": "Brier score", "error": "Share of wrong decisions", "cost": "Cost a row"}
_MOST_COLUMNS = 20
_MOST_DOTS, _FEWEST_IN_A_DOT = 25, 10

PLAIN_NUMBERS = FuncFormatter(lambda value, _: formats.exact(float(f"{value:.12g}")))


def tidy_axes(ax: Axes | None, width: float = 6.8, height: float = 4.0) -> Axes:
    ax = ax or new_figure(width, height).add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(FAINT)
    ax.tick_params(color=FAINT, labelcolor=SOFT)
    ax.set_axisbelow(True)
    return ax


def count_on_log_scale(ax: Axes, largest: float) -> None:
    ax.set_xscale("log")
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if largest < 800 else (1,)))
    ax.xaxis.set_minor_locator(NullLocator())
    ax.xaxis.set_major_formatter(PLAIN_NUMBERS)


def _curve_table(model: Model, x: str) -> pd.DataFrame:
    for curve in model.curves:
        if curve.axis == x:
            steps = np.array(curve.steps)
            return pd.DataFrame(
                {
                    "x": steps,
                    "train_error": curve.train,
                    "cv_error": [scores.error for scores in curve.held_out],
                    "cv_std": [scores.std for scores in curve.held_out],
                    "chosen": (steps == curve.chosen) & (not model.provenance.resized),
                }
            )
    if x == "depth":
        raise InputError("This model was not validated by depth. Use x='leaves', or a PrunedTree.")
    table = pruning_table(model)
    return table.assign(x=table[{"leaves": "n_leaves", "penalty": "cp", "splits": "n_splits"}[x]])


def plot_pruning(model: Model, x: str, ax: Axes | None) -> Axes:
    if x == "auto":
        x = {"holdout": "splits", "limits": "depth"}.get(model.options.method, "leaves")
    if x not in _AXES:
        raise no_such("axis", x, list(_AXES))
    table, ax = _curve_table(model, x), tidy_axes(ax)
    marker = "o" if len(table) <= 40 else None
    ax.plot(table.x, table.train_error, color=FAINT, marker=marker, ms=3, label="Training rows")
    validated = table.dropna(subset="cv_error")
    if len(validated):
        error, std = validated.cv_error, validated.cv_std
        label = "Validation rows, ± one standard error"
        ax.plot(validated.x, error, color=BLUE, marker=marker, ms=3, label=label)
        ax.fill_between(validated.x, error - std, error + std, color=BLUE, alpha=0.15, lw=0)
    for chosen in table.x[table.chosen].dropna():
        label = f"Chosen: {model.n_leaves:,} {'leaf' if model.n_leaves == 1 else 'leaves'}"
        ax.axvline(chosen, color=ORANGE, linestyle="--", linewidth=1.2, label=label)

    if x == "penalty":
        ax.set_xscale("symlog", linthresh=min(table.x[table.x > 0], default=1.0))
        ax.set_xlim(1.5 * table.x.max() or 1.0, 0)  # larger trees on the right, as on other axes
    elif x == "leaves" and table.x.max() > 30:
        count_on_log_scale(ax, table.x.max())
    else:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    scoring = model.provenance.scoring
    loss = _LOSSES.get(scoring, scoring.replace("_", " ").capitalize())
    ax.set(xlabel=_AXES[x], ylabel=f"{loss} (lower is better)")
    ax.yaxis.set_major_formatter(PLAIN_NUMBERS)
    ax.grid(axis="y", color=TRACK)
    ax.legend(framealpha=1, edgecolor=TRACK)
    return ax


def plot_importance(model: Model, ax: Axes | None) -> Axes:
    shares = model.importances()
    ranked = sorted(model.used_columns, key=lambda index: -shares[index])[:_MOST_COLUMNS]
    ax = tidy_axes(ax, height=1.2 + 0.3 * max(len(ranked), 1))
    bars = ax.barh(range(len(ranked)), shares[ranked], color=BLUE, height=0.65)
    ax.bar_label(bars, [formats.percent(share) for share in shares[ranked]], padding=4, color=SOFT)
    names = [formats.printable(model.schema.names[index])[:50] for index in ranked]
    ax.set_yticks(range(len(ranked)), names, parse_math=False, color=INK)
    ax.invert_yaxis()
    ax.margins(x=0.1)
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.set_xlabel("Share of the tree's drop in impurity" if ranked else "The tree asks no question")
    return ax


def plot_fit(scored: Predictions, ax: Axes) -> Axes:
    """Predicted against actual, for sets of rows with like predictions. No dot is one row's."""
    n_sets = int(np.clip(len(scored.rows) // _FEWEST_IN_A_DOT, 1, _MOST_DOTS))
    sets = np.array_split(np.argsort(scored.decisions, kind="stable"), n_sets)
    y, weight = scored.rows.y, scored.rows.weight
    predicted, actual = (
        np.array([np.average(part[rows], weights=weight[rows]) for rows in sets])
        for part in (scored.decisions, y)
    )
    low, high = np.transpose([np.quantile(y[rows], [0.25, 0.75]) for rows in sets])
    ax = tidy_axes(ax)
    ax.vlines(predicted, low, high, color=BLUE, alpha=0.35, linewidth=3)
    ax.scatter(predicted, actual, s=24, color=BLUE, linewidths=0)
    ends = [min(predicted.min(), low.min()), max(predicted.max(), high.max())]
    ax.plot(ends, ends, color=INK, linewidth=1, label="A perfect prediction")
    name = formats.printable(scored.rows.task.target.name)[:50]
    ax.set_xlabel(f"Predicted {name}", parse_math=False)
    ax.set_ylabel(f"Actual {name}", parse_math=False)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(5))
        axis.set_major_formatter(PLAIN_NUMBERS)
    ax.legend(frameon=False)
    return ax


def plot_sizes(sizes: pd.DataFrame, score_name: str, ax: Axes) -> Axes:
    """The report's curve, with a marker for each size that its slider can show."""
    ax = tidy_axes(ax)
    ax.plot(sizes.n_leaves, sizes.train_score, color=FAINT, label="Rows it learned from")
    if sizes.cv_score.notna().any():
        validated = sizes.dropna(subset="cv_score")
        ax.plot(validated.n_leaves, validated.cv_score, color=BLUE, lw=2, label="New rows")
    for size in sizes[sizes.offered].itertuples():
        ax.axvline(size.n_leaves, color=ORANGE, linewidth=1.5, gid=f"marker-{size.Index}")
    count_on_log_scale(ax, sizes.n_leaves.max())
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set(xlabel="Groups", ylabel=score_name)
    ax.grid(axis="y", color=TRACK)
    ax.legend(frameon=False, loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    return ax

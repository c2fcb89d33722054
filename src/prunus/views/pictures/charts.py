"""The pruning curve, the importances, gains and calibration."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator, PercentFormatter

from prunus.common import formats
from prunus.common.messages import InputError, counted, no_such
from prunus.diagnostics.evaluation import Evaluation
from prunus.diagnostics.gains import Ranked, gains_by
from prunus.diagnostics.validation import Validation
from prunus.model.fitted import Model
from prunus.pruning.pruning_table import pruning_table
from prunus.tasks.ranking import TOP
from prunus.views.pictures.drawing import new_figure
from prunus.views.pictures.palette import BLUE, FAINT, INK, ORANGE, SOFT, TRACK
from prunus.views.words.adjustments import size_words

_AXES = {
    "leaves": "Leaves",
    "penalty": "Penalty (cp)",
    "depth": "Depth",
    "splits": "Splits",
    "parts": "Parts (questions and adjustments)",
}
_LOSSES = {"brier": "Brier score", "error": "Share of wrong decisions", "cost": "Cost a row"}
_MOST_COLUMNS = 20

PLAIN_NUMBERS = FuncFormatter(lambda value, _: formats.exact(float(f"{value:.12g}")))


def tidy_axes(ax: Axes | None, width: float = 6.8, height: float = 4.0) -> Axes:
    ax = ax or new_figure(width, height).add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(FAINT)
    ax.tick_params(color=FAINT, labelcolor=SOFT)
    ax.set_axisbelow(True)
    return ax


def size_label(model: Model) -> str:
    return size_words(model) if model.adjusted else counted(model.n_leaves, "leaf", "leaves")


def _curve_table(model: Model, x: str) -> pd.DataFrame:
    if model.adjusted and x != "parts":
        raise InputError(
            f"A tree with adjustments is sized by its parts, and has no curve for x={x!r}. Use "
            "x='parts'."
        )
    for curve in model.curves:
        if curve.axis == x:
            steps = np.array(curve.steps)
            return pd.DataFrame(
                {
                    "x": steps,
                    "train_error": curve.train,
                    "cv_error": [scores.error for scores in curve.held_out],
                    "cv_std": [scores.std for scores in curve.held_out],
                    "cv_error_unshrunk": np.array([x.unshrunk for x in curve.held_out], float),
                    "chosen": (steps == curve.chosen) & (not model.provenance.resized),
                }
            )
    if x == "depth":
        raise InputError("This model was not validated by depth. Use x='leaves', or a PrunedTree.")
    table = pruning_table(model)
    parts = "n_parts" if model.adjusted else "n_splits"
    columns = {"leaves": "n_leaves", "penalty": "cp", "splits": "n_splits", "parts": parts}
    return table.assign(x=table[columns[x]])


def plot_pruning(model: Model, x: str, ax: Axes | None) -> Axes:
    if x == "auto":
        by_method = {"holdout": "splits", "limits": "depth"}.get(model.options.method, "leaves")
        x = "parts" if model.adjusted else by_method
    if x not in _AXES:
        raise no_such("axis", x, list(_AXES))
    table, ax = _curve_table(model, x), tidy_axes(ax)
    marker = "o" if len(table) <= 40 else None
    known = table.dropna(subset="train_error")
    ax.plot(known.x, known.train_error, color=FAINT, marker=marker, ms=3, label="Training rows")
    validated = table.dropna(subset="cv_error")
    if len(validated):
        error, std = validated.cv_error, validated.cv_std
        label = "Validation rows, ± one standard error"
        ax.plot(validated.x, error, color=BLUE, marker=marker, ms=3, label=label)
        ax.fill_between(validated.x, error - std, error + std, color=BLUE, alpha=0.15, lw=0)
    for chosen in table.x[table.chosen].dropna():
        label = f"Chosen: {size_label(model)}"
        ax.axvline(chosen, color=ORANGE, linestyle="--", linewidth=1.2, label=label)
    if len(unshrunk := table.dropna(subset="cv_error_unshrunk")):
        label, (low, high) = "Validation rows, without shrinkage", ax.get_ylim()
        ax.plot(unshrunk.x, unshrunk.cv_error_unshrunk, color=INK, linestyle=":", label=label)
        if ax.get_ylim()[1] > (highest := 2 * high - low):  # a log loss can soar
            ax.set_ylim(low, highest)

    if x == "penalty":
        ax.set_xscale("symlog", linthresh=min(table.x[table.x > 0], default=1.0))
        ax.set_xlim(1.5 * table.x.max() or 1.0, 0)  # larger trees on the right, as on other axes
    elif x == "leaves" and table.x.max() > 30:
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if table.x.max() < 800 else (1,)))
        ax.xaxis.set_minor_locator(NullLocator())
        ax.xaxis.set_major_formatter(PLAIN_NUMBERS)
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
    names = [model.schema.columns[index].shown[:50] for index in ranked]
    ax.set_yticks(range(len(ranked)), names, parse_math=False, color=INK)
    ax.invert_yaxis()
    ax.margins(x=0.1)
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    whole = "the variance that the parts add" if model.adjusted else "the tree's drop in impurity"
    ax.set_xlabel(f"Share of {whole}" if ranked else "The tree asks no question")
    return ax


def _subject(result: Ranked) -> str:
    target = result.scored.rows.task.target
    name = "events" if target.follow_up else target.each_output[0].shown()[:40]
    event = result.event_class
    return name if event is None else f"{name} = {formats.printable(event)[:30]}"


def _ranks_rows(result: Ranked) -> bool:
    """Return whether adjustments set the rows of a group apart."""
    if isinstance(result, Evaluation):  # it keeps its folds' sizes, and not their models
        return len(np.unique(result.scored.estimates)) > sum(result.n_leaves)
    return isinstance(result, Validation) and bool(result.model.adjustments)


def plot_gains(result: Ranked, ax: Axes | None) -> Axes:
    gains, ranked = result.gains, "groups"
    if _ranks_rows(result):
        estimates, ties = np.unique(result.scored.estimates, return_inverse=True)
        gains, ranked = gains_by(ties, estimates, result.scored), "rows"
    if gains.captured.isna().any():
        raise InputError("Gains need some rows with the event, or a number that is never negative.")
    ax = tidy_axes(ax, 5.6, 4.6)
    share, captured = ([0, *gains[name]] for name in ("share", "captured"))
    ax.plot(share, captured, color=BLUE, linewidth=2, label=f"This tree, best {ranked} first")
    ax.plot([0, 1], [0, 1], color=FAINT, linestyle="--", label="Picking at random")
    tenth = float(np.interp(TOP, share, captured))
    ax.plot(TOP, tenth, "o", color=ORANGE, label=f"Top tenth: {tenth:.0%}, lift {tenth / TOP:.1f}")
    ax.set(xlim=(0, 1), ylim=(0, 1.02), xlabel="Share of the rows picked")
    ax.set_ylabel(f"Share of all {_subject(result)} captured", parse_math=False)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    ax.grid(color=TRACK)
    ax.legend(loc="lower right", framealpha=1, edgecolor=TRACK)
    return ax


def plot_calibration(result: Ranked, ax: Axes | None) -> Axes:
    bands, ax = result.calibration, tidy_axes(ax, 5.6, 4.6)
    ends = [extreme(bands.drop(columns="rows").to_numpy()) for extreme in (np.nanmin, np.nanmax)]
    ax.plot(ends, ends, color=FAINT, linestyle="--", label="As predicted")
    ax.vlines(bands.predicted, bands.low, bands.high, color=BLUE, alpha=0.35, linewidth=3)
    ax.plot(bands.predicted, bands.observed, "o", color=BLUE, label="A band of rows, and its range")
    is_rate = result.scored.rows.task.loss.link == "log"
    subject = f"rate of {_subject(result)}" if is_rate else _subject(result)
    ax.set_xlabel(f"Predicted {subject}", parse_math=False)
    ax.set_ylabel(f"Observed {subject}", parse_math=False)
    is_chance = result.event_class is not None
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(5))
        axis.set_major_formatter(PercentFormatter(1) if is_chance else PLAIN_NUMBERS)
    ax.grid(color=TRACK)
    ax.legend(loc="upper left", framealpha=1, edgecolor=TRACK)
    return ax

"""The predictions over two columns."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator

from prunus.common import formats
from prunus.common.arrays import Array
from prunus.common.messages import InputError
from prunus.data.features import encode_features
from prunus.data.frames import as_frame, refuse_misaligned
from prunus.data.missing import typical
from prunus.data.role_columns import complete_column, encode_target
from prunus.model.adjustments import Slope
from prunus.model.fitted import Model
from prunus.model.schema import DAY, UNSEEN, Column
from prunus.predicting.predict import predict
from prunus.views.pictures.charts import PLAIN_NUMBERS, size_label, tidy_axes
from prunus.views.pictures.leaves import leaves_of
from prunus.views.pictures.palette import CLASSES
from prunus.views.words import thresholds
from prunus.views.words.targets import wording_of

_MOST_POINTS = 3000
_MOST_CELLS = 500  # along one axis
_SLOPE_CELLS = 200


def _pick_columns(model: Model, columns: Any) -> list[int]:
    if columns is not None:
        picked = [model.schema.position(column) for column in columns]
    else:
        usable = [
            index
            for index, column in enumerate(model.schema.columns)
            if not column.left_out and (column.levels or column.kind != "category")
        ]
        importances = model.importances()
        picked = sorted(sorted(usable, key=lambda index: -importances[index])[:2])
    if len(set(picked)) != 2:
        raise InputError("plot_boundary needs two different columns.")
    return picked


def _edges(model: Model, index: int, values: Array) -> Array:
    """Return cell edges along a column at the model's thresholds, so that the regions are exact.

    A slope changes the prediction everywhere between its ends, so there the cells are fine.
    """
    column = model.schema.columns[index]
    if column.kind == "category":
        return np.arange(len(column.levels) + 1) - 0.5
    finite = values[np.isfinite(values)]
    low, high = (finite.min(), finite.max()) if finite.size else (0.0, 0.0)
    pad = 0.04 * (high - low) or 0.5
    marks = model.tree.threshold[model.tree.column == index].tolist()
    for term in (x.term for x in model.adjustments if x.term.column == index):
        if isinstance(term, Slope):
            marks += np.linspace(
                max(term.low, low - pad), min(term.high, high + pad), _SLOPE_CELLS
            ).tolist()
        elif term.threshold is not None:
            marks.append(term.threshold)
    inner = np.unique(marks)
    inner = inner[(inner > low - pad) & (inner < high + pad)]
    return np.concatenate([[low - pad], inner[:: len(inner) // _MOST_CELLS + 1], [high + pad]])


def _tick(column: Column, value: float) -> str:
    if column.kind == "time" and not 0 <= value < DAY:
        return ""
    return thresholds.threshold(column, value // column.step * column.step)[:16]


def _label_axis(axis: Axis, column: Column) -> None:
    axis.set_label_text(column.shown, parse_math=False)
    if column.kind == "category":
        labels = [level[:20] for level in column.shown_levels()]
        turn = 60 if axis.axis_name == "x" and len(labels) > 6 else 0  # type: ignore[attr-defined]
        axis.set_ticks(range(len(labels)), labels, parse_math=False, rotation=turn)
    elif column.kind == "number":
        axis.set_major_formatter(PLAIN_NUMBERS)
    else:
        axis.set_major_locator(MaxNLocator(4, integer=True))
        axis.set_major_formatter(FuncFormatter(lambda value, _: _tick(column, value)))


def plot_boundary(model: Model, X: Any, y: Any, columns: Any, ax: Axes | None) -> Axes:
    if model.target.outputs or (y is not None and len(model.target.names) > 1):
        raise InputError("plot_boundary draws one output, and takes no y for counts or survival.")
    pair, wording, schema = _pick_columns(model, columns), wording_of(model), model.schema
    matrix = encode_features(schema, as_frame(X), {*pair, *model.needed_columns})
    across, up = (_edges(model, index, matrix[:, index]) for index in pair)
    centres = np.meshgrid((across[1:] + across[:-1]) / 2, (up[1:] + up[:-1]) / 2)
    grid = np.zeros((centres[0].size, len(schema.columns)), order="F")
    for index in model.needed_columns:
        grid[:, index] = typical(matrix[:, index], np.ones(len(matrix)), schema.columns[index].kind)
    grid[:, pair] = np.column_stack([centre.ravel() for centre in centres])
    regions = predict(model, grid).decisions().reshape(centres[0].shape)

    rng = np.random.default_rng(0)
    rows = rng.permutation(len(matrix))[:_MOST_POINTS]
    if y is None:
        outcomes = predict(model, matrix[rows]).decisions()
    else:
        refuse_misaligned(X, y=y)
        outcomes = encode_target(model.target, complete_column(y, "target", len(matrix)))[rows]
    points = matrix[rows][:, pair]
    for values, index in zip(points.T, pair, strict=True):
        if schema.columns[index].kind == "category":
            values += np.where(values == UNSEEN, np.nan, rng.uniform(-0.3, 0.3, len(values)))

    ax = tidy_axes(ax, 6.4, 4.8)
    colours: dict[str, Any] = {"cmap": "viridis", "norm": Normalize(outcomes.min(), outcomes.max())}
    if palette := leaves_of(wording).palette:
        colours = {"cmap": ListedColormap(palette), "norm": Normalize(-0.5, len(palette) - 0.5)}
        keys = [Line2D([], [], color=x, marker="o", ls="") for x in palette[: len(CLASSES)]]
        legend = ax.legend(keys, [" "] * len(keys), fontsize="small")
        for code, text in enumerate(legend.get_texts()):
            text.set(text=formats.printable(wording.task.strata.labels[code]), parse_math=False)
    ax.pcolormesh(across, up, regions, alpha=0.25 if palette else 0.6, **colours)
    xs, ys = points.T
    dots = ax.scatter(xs, ys, c=outcomes, s=20, edgecolors="white", linewidths=0.4, **colours)
    if not palette:
        ax.figure.colorbar(dots, format=PLAIN_NUMBERS).set_label(wording.quantity, parse_math=False)
    for axis, index in zip((ax.xaxis, ax.yaxis), pair, strict=True):
        _label_axis(axis, schema.columns[index])
    gap = "\n" if model.adjusted else " "  # its size takes more words
    held = f";{gap}other columns at typical values" if set(model.used_columns) - set(pair) else ""
    ax.set_title(size_label(model) + held, loc="left", fontsize="medium")
    return ax

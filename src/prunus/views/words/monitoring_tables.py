"""The figures of other rows as tables of text, for the terminal and for the report."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import pandas as pd

from prunus.common import formats
from prunus.diagnostics.fairness import FEWEST_ROWS
from prunus.diagnostics.monitoring import Monitoring
from prunus.views.words.monitoring import shown_name
from prunus.views.words.targets import wording_of

_percent = partial(formats.percent, decimals=1)


class Table(NamedTuple):
    title: str
    cells: pd.DataFrame  # of text, with the rows' names as its index
    note: str = ""


def _written(figures: pd.Series, words: Callable[[float], str]) -> list[str]:
    return ["" if math.isnan(figure) else words(figure) for figure in figures]


def _ratio(ratio: float) -> str:
    return "∞" if math.isinf(ratio) else f"{ratio:.2f}"


def _ranged(table: pd.DataFrame, name: str, words: Callable[[float], str]) -> list[str]:
    each = zip(*(_written(table[name + end], words) for end in ("", "_low", "_high")), strict=True)
    return [x if low == high else f"{x} ({low} to {high})" for x, low, high in each]


def _columns(result: Monitoring) -> Table:
    table = result.columns
    cells = {
        "PSI": _written(table.psi, "{:.3f}".format),
        "By chance": _written(table.psi_by_chance, "{:.3f}".format),
        "Blank": _written(table.blank, _percent),
        "Blank in training": _written(table.training_blank, _percent),
        "New or rare": _written(table.new, _percent),
        "Rare in training": _written(table.training_new, _percent),
    }
    names = [shown_name(result, column) for column in table.column]
    return Table("The columns that it uses", pd.DataFrame(cells, names))


def _highest(part: Monitoring, figure: str, words: Callable[[float], str]) -> str:
    """Write the highest of a figure among a segment's columns, and name that column."""
    if not (figures := part.columns[figure]).max() > 0:
        return ""
    return f"{words(figures.max())} {shown_name(part, part.columns.column[figures.idxmax()])}"


def _segments(result: Monitoring, table: pd.DataFrame, by: str) -> Table:
    words, parts = wording_of(result.model), result.parts.values()
    cells = {"Rows": _written(table.rows, "{:,.0f}".format)}
    if "with_outcome" in table:
        cells["With outcome"] = _written(table.with_outcome, "{:,.0f}".format)
    for heading, name in (("Expected", "promised"), ("Observed", "observed")):
        if name in table and table[name].notna().any():
            cells[heading] = _written(table[name], words.figure)
    if "picked" in table and "ratio" not in table:
        cells["Picked"] = _written(table.picked, _percent)
    cells["PSI"] = _written(table.psi, "{:.3f}".format)
    cells["By chance"] = [f"{part.psi_by_chance:.3f}" for part in parts]
    cells["Column that moved most"] = [_highest(x, "psi", "{:.2f}".format) for x in parts]
    for heading, name in (("Most blanks", "blank"), ("Most new levels", "new")):
        if any(highest := [_highest(part, name, _percent) for part in parts]):
            cells[heading] = highest
    note = "Expected and Observed are for the rows with an outcome, where there are any."
    return Table(
        f"By {by}", pd.DataFrame(cells, table.index), note if "with_outcome" in table else ""
    )


def _treatment(result: Monitoring, table: pd.DataFrame, by: str) -> Table:
    event, best = wording_of(result.model).subject(0), table.best_treated.idxmax()
    cells = {
        "Picked": _ranged(table, "picked", _percent),
        "Ratio": _ranged(table, "ratio", _ratio),
        "Ratio of those not picked": _ranged(table, "passed_ratio", _ratio),
    }
    how = "most" if result.population.favourable else "least"
    note = (
        f"A row is picked if its answer is {event}. Ratios are to {formats.printable(best)}, which "
        f"is picked {how}; segments under {FEWEST_ROWS} rows are passed over for that. In brackets "
        "are 95% ranges."
    )
    if "false_positive_rate" in table:
        cells["False positives"] = _ranged(table, "false_positive_rate", _percent)
        cells["False negatives"] = _ranged(table, "false_negative_rate", _percent)
        note += (
            f" False positives are the share picked of the rows that are not {event}, and false "
            "negatives the share not picked of those that are."
        )
    if "with_outcome" in table:
        note += " Both take the rows with an outcome to be like the others of their answer."
    note += " These figures do not show why segments differ, or that any law is met."
    return Table(f"Who is picked, by {by}", pd.DataFrame(cells, table.index), note)


def monitoring_tables(result: Monitoring, segments: pd.DataFrame | None) -> Iterator[Table]:
    """Yield the tables of the columns and of any `segments`, which may have outcomes' figures."""
    if result.model.n_parts:
        yield _columns(result)
    if segments is not None:
        by = formats.printable(segments.index.name)
        yield _segments(result, segments, by)
        if "ratio" in segments:
            yield _treatment(result, segments, by)

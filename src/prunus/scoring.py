"""Applying a model to a file of any size, and to labelled rows."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

import pandas as pd
import pyarrow as pa
from msgspec.structs import replace as amend

from prunus.arrays import Array
from prunus.atomic import PathLike
from prunus.data.features import novelty_notice
from prunus.data.files.cells import Reading
from prunus.data.files.sources import batches_to_score
from prunus.data.files.writing import check_table_path, table_writer
from prunus.data.frames import Frame
from prunus.data.levels import as_levels
from prunus.data.matching import as_trained, find_by_name
from prunus.data.role_columns import encode_weights, expanded_rows
from prunus.data.roles import unlabelled_notes
from prunus.data.text.reader import TextReader
from prunus.data.text.spellings import find_names
from prunus.messages import InputError, counted, unused_names
from prunus.model.fitted import Model
from prunus.model.schema import Column
from prunus.routing import Routed, route
from prunus.tasks import task_of
from prunus.workers import progress


def score_file(
    model: Model,
    path: PathLike,
    reading: Reading,
    output: str | None,
    added: Callable[[Model, Routed], pd.DataFrame],
) -> tuple[int, list[str]]:
    """Write each row as it was typed, then the columns that `added` gives. Gives rows and notes."""
    check_table_path(output)
    reader = TextReader(model.schema.columns)
    novelties, counts, notes = Counter[str](), Counter[str](), reader.notes

    def scored() -> Iterator[tuple[pa.Table, str]]:
        for cells in batches_to_score(path, reading):
            routed = route(model, cells.as_frame(reading), reader=reader)
            novelties.update(routed.novelties)
            counts.update(rows=len(cells.table), novel=routed.n_novel, empty=cells.n_empty)
            table, extra = cells.table.replace_schema_metadata(), added(model, routed)
            for old, name in zip(extra, unused_names(extra, cells.names), strict=True):
                kind = pa.string() if extra[old].dtype.kind == "O" else None
                table = table.append_column(name, pa.array(extra[old], kind))
                if name != old:
                    notes.append(f"The table has a column {old!r}, so ours is {name!r}.")
            yield table, cells.delimiter.strip(" ") or ","

    tables = scored()
    first, delimiter = next(tables)
    decimal = "," if delimiter != "," and "," in reader.spellings.values() else "."
    with (
        progress.get()("Scoring", None) as advance,
        table_writer(output, first, notes, delimiter, decimal) as write,
    ):
        for table in chain([first], (table for table, _ in tables)):
            write(table)
            advance(len(table))
    if counts["empty"]:
        notes.append(f"Left out {counted(counts['empty'], 'line')} without any value.")
    return counts["rows"], notes + [novelty_notice(novelties, counts["novel"])] * bool(novelties)


@dataclass(frozen=True, eq=False)
class Labelled:
    """New rows with their true outcomes, each as many times as it stands for."""

    leaves: Array
    outcomes: pd.Series
    weights: Array
    notes: list[str]


def route_labelled(
    model: Model, frame: Frame, target: str | None, weight: str | None, frequency: str | None
) -> Labelled:
    """The three name columns of the frame. By default they are those that training had."""
    schema, reader = model.schema, TextReader(model.schema.columns)
    weight, frequency = (
        given or (trained if trained and find_names(trained, frame.names) else None)
        for given, trained in ((weight, schema.weight), (frequency, schema.frequency))
    )
    outcome = amend(task_of(model).column, name=target or model.target.name)
    amounts = {name: Column(name, "number") for name in (weight, frequency) if name}
    positions = find_by_name(frame, [outcome, *amounts.values()], reader.notes)
    typed = as_trained(frame, positions, reader)
    y = as_levels(outcome, typed[outcome], reader.notes) if outcome.levels else typed[outcome]
    rows = y.notna().to_numpy().nonzero()[0]
    reader.notes += unlabelled_notes(outcome.name, len(y), len(y) - len(rows))
    for name, column in amounts.items():
        if (blank := typed[column].iloc[rows].isna().to_numpy()).any():
            raise InputError(f"Column {name!r} is blank on {frame.origin.where(rows[blank][0])}.")
    if frequency:
        shape = len(rows), len(frame.names)
        rows = rows[expanded_rows(typed[amounts[frequency]].iloc[rows], shape)]
    if weight:
        reader.notes.append(f"Rates, means and scores are weighted by {weight!r}; counts are not.")
    elif model.provenance.weighted:
        reader.notes.append(
            "The tree was fitted with weights, but here every row counts alike, so its promises "
            "may not compare. Name the weights with weight=."
        )
    features = frame if schema.named else _without(frame, set(positions.values()))
    routed = route(model, features, reader=reader)
    weights = encode_weights(typed[amounts[weight]].iloc[rows] if weight else None, len(rows))
    return Labelled(routed.leaves[rows], y.iloc[rows], weights, routed.notices)


def _without(frame: Frame, positions: set[int]) -> Frame:
    """A model without names matches columns by position, so those with a role must not count."""
    assert isinstance(frame.cells, pa.Table)
    kept = [position for position in range(len(frame.names)) if position not in positions]
    stored = frame.origin.stored_numbers
    return replace(
        frame,
        cells=frame.cells.select(kept),
        names=[frame.names[position] for position in kept],
        origin=replace(frame.origin, stored_numbers=None if stored is None else stored[:, kept]),
    )

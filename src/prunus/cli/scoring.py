"""Streaming a file through a model."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import pandas as pd
import pyarrow as pa

from prunus.cli.console import check_outputs, notices, say
from prunus.files.cells import Reading, find_name
from prunus.files.reading import Typist
from prunus.files.sources import batches, read_cells
from prunus.files.writing import check_table_path, table_writer
from prunus.messages import counted
from prunus.model.fitted import Model
from prunus.model.loading import load_model
from prunus.model.schema import Column
from prunus.routing import Routed, route
from prunus.table.features import novelty_notice
from prunus.table.outputs import unused_names
from prunus.workers import progress


def score_file(
    model_path: str,
    data: str,
    output: str | None,
    reading: Reading,
    added: Callable[[Model, Routed], pd.DataFrame],
) -> None:
    """Write each row as it was typed, followed by the columns that `added` gives."""
    check_outputs([output], [model_path, data])
    check_table_path(output)
    model, typist = load_model(model_path), Typist(reading)
    novelties, counts = Counter[str](), Counter[str]()

    def scored() -> Iterator[tuple[pa.Table, str]]:
        for cells in batches(data, reading):
            routed = route(model, typist.for_scoring(cells, model.schema, model.needed_columns))
            novelties.update(routed.novelties)
            counts.update(rows=len(cells.table), novel=routed.n_novel, empty=cells.n_empty)
            table, extra = cells.table.replace_schema_metadata(), added(model, routed)
            for old, name in zip(extra, unused_names(extra, cells.names), strict=True):
                kind = pa.string() if extra[old].dtype.kind == "O" else None
                table = table.append_column(name, pa.array(extra[old], kind))
                if name != old:
                    typist.notes.append(f"The table has a column {old!r}, so ours is {name!r}.")
            yield table, cells.delimiter

    tables = scored()
    first, delimiter = next(tables)
    decimal = "," if delimiter != "," and "," in typist.spellings.values() else "."
    with (
        progress.get()("Scoring", None) as advance,
        table_writer(output, first, typist.notes, delimiter, decimal) as write,
    ):
        for table in chain([first], (table for table, _ in tables)):
            write(table)
            advance(len(table))
    if counts["empty"]:
        typist.notes.append(f"Left out {counted(counts['empty'], 'line')} without any value.")
    notices(typist.notes + [novelty_notice(novelties, counts["novel"])] * bool(novelties))
    if output:
        say(f"Wrote {counted(counts['rows'], 'row')} to {output}.", err=True)


def read_for_model(
    model: Model, data: str, reading: Reading, extra: Sequence[Column] = ()
) -> pd.DataFrame:
    """A whole file's columns that the model needs, and the `extra` ones."""
    cells, typist = read_cells(data, reading), Typist(reading)
    extras = typist.apply(cells, extra)
    if not model.schema.named:  # its columns go by position, so the extra ones must not count
        places = {find_name(column.name, cells.names) for column in extra}
        rest = [place for place in range(len(cells.names)) if place not in places]
        cells = replace(cells, table=cells.table.select(rest))
    table = typist.for_scoring(cells, model.schema, model.needed_columns)
    notices(typist.notes)
    return table.drop(columns=list(extras), errors="ignore").join(extras)

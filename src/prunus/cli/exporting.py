"""The parts of `prunus export` that write tables and pictures, and verify."""

from typing import Any

import pandas as pd
import pyarrow as pa

from prunus.cli.console import notices, say
from prunus.files.writing import check_table_path, table_writer
from prunus.model.fitted import Model


def write_table(frame: pd.DataFrame, output: str | None) -> None:
    check_table_path(output)
    table, notes = pa.Table.from_pandas(frame, preserve_index=False), list[str]()
    with table_writer(output, table, notes) as write:
        write(table)
    notices(notes)


def write_rules(model: Model, output: str | None) -> None:
    from prunus.views.rules import rules_table

    write_table(rules_table(model), output)


def write_picture(model: Model, kind: str, output: str | None) -> None:
    from prunus.views.drawing import save_scene
    from prunus.views.picture import tree_scene

    if not output:
        raise ValueError(f"A picture needs a file: add -o tree.{kind}.")
    save_scene(tree_scene(model), output, kind)


def verify(model: Model, data: str, language: str, reading: dict[str, Any]) -> None:
    from prunus.cli.scoring import read_for_model
    from prunus.files.cells import Reading
    from prunus.views.verify import RUNNABLE, count_agreeing

    if language not in RUNNABLE:
        raise ValueError(
            f"--verify can run Python, and SQL for duckdb or sqlite, but not {language}."
        )
    table = read_for_model(model, data, Reading(**reading))
    if not len(table):
        raise ValueError(f"{data} has no rows to verify on.")
    n_agreeing = count_agreeing(model, table, language)
    verdict = (
        f"The {language} export agrees with the model on {n_agreeing:,} of {len(table):,} rows."
    )
    if n_agreeing < len(table):
        raise ValueError(f"{verdict} Nothing was written.")
    say(verdict, err=True)

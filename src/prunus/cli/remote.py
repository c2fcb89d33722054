"""`prunus fit` on a cluster."""

import contextlib
import os
from dataclasses import dataclass, replace
from importlib.util import find_spec
from itertools import accumulate, groupby
from typing import Any

import pandas as pd
import pyarrow as pa

from prunus.cli.console import say
from prunus.cli.training import Roles, check_labelled, make_options
from prunus.cluster.connection import connect, current_client, dask, local_cluster, wait_visibly
from prunus.cluster.fit import fit_on_cluster, refuse_unsupported
from prunus.files.parquet import Piece, lay_out
from prunus.files.sources import data_files, is_parquet, matching_files
from prunus.model.fitted import Model
from prunus.model.schema import Column
from prunus.table.columns import encode, factorize
from prunus.table.frames import arrow_to_pandas
from prunus.workers import Workers

PARTITION_CELLS = 2_000_000


@dataclass(frozen=True)
class _Reader:
    """What a worker needs to read some pieces as the reader of files would."""

    schema: pa.Schema
    filesystem: Any
    roles: Roles

    def _cells(self, pieces: list[Piece], schema: pa.Schema) -> pd.DataFrame:
        try:
            tables = [table for piece in pieces for table in piece.read(schema, self.filesystem)]
        except FileNotFoundError as error:
            raise ValueError(
                f"Every worker must see the files under the same path: {error}"
            ) from None
        whole = pa.concat_tables([schema.empty_table(), *tables])
        return pd.DataFrame({x: arrow_to_pandas(whole[x]) for x in schema.names}, copy=False)

    def glimpse(self, pieces: list[Piece]) -> tuple[pd.Series, int]:
        """Enough distinct values of the target to tell the task, and its number of blanks."""
        target = self.roles.target
        outcomes = self._cells(pieces, pa.schema([self.schema.field(target)]))[target]
        blank = factorize(target, outcomes)[0] < 0
        return outcomes[~blank].drop_duplicates().head(11), int(blank.sum())

    def __call__(self, pieces: list[Piece]) -> pd.DataFrame:
        table, roles = self._cells(pieces, self.schema), self.roles
        for name in set(roles.numeric) & set(table):
            table[name] = encode(Column(name, "number"), table[name])
        if (blank := table[roles.target].isna()).any():
            table = table[~blank]
        for name in roles.special[1:]:
            if table[name].hasnans:
                raise ValueError(
                    f"Column {name!r} has blanks, but a weight, frequency or group needs a value."
                )
        return table


def _find_pieces(data: str) -> tuple[pa.Schema, list[Piece], Any]:
    if "://" in data:
        from fsspec.core import url_to_fs

        filesystem, path = url_to_fs(data)
        found = filesystem.glob(path) if "*" in path else filesystem.find(path)
        files = data_files(path, found)
        return *lay_out(files, PARTITION_CELLS, filesystem), filesystem
    if not is_parquet(data):
        raise ValueError("A cluster reads Parquet: give a file, a folder or 'pattern/*.parquet'.")
    schema, pieces = lay_out(matching_files(data), PARTITION_CELLS)
    return schema, [replace(piece, name=os.path.abspath(piece.name)) for piece in pieces], None


def _partitions(pieces: list[Piece], n_columns: int) -> list[list[Piece]]:
    """Small files go together, since each task costs the scheduler as much as reading one."""
    ends = accumulate(piece.n_rows * n_columns for piece in pieces)
    runs = groupby(zip(ends, pieces, strict=True), lambda pair: pair[0] // PARTITION_CELLS)
    return [[piece for _, piece in run] for _, run in runs] or [[]]


def fit_remotely(
    data: str,
    roles: Roles,
    arguments: dict[str, Any],
    workers: int | None,
    scheduler: str | None,
    dashboard: bool,
) -> tuple[Model, str]:
    import dask.dataframe as dd

    if bool(workers) == bool(scheduler) or (dashboard and scheduler):
        raise ValueError("Give either --scheduler, or --workers with or without --dashboard.")
    if dashboard and not find_spec("bokeh"):
        raise ValueError("Dask's dashboard needs bokeh: pip install bokeh.")
    schema, pieces, filesystem = _find_pieces(data)
    roles = roles.matched(schema.names)
    options, features = make_options(arguments, roles, schema.names), roles.features(schema.names)
    refuse_unsupported(options, roles.order_by)
    needed = pa.schema(map(schema.field, dict.fromkeys(features + roles.special)))
    reader, partitions = _Reader(needed, filesystem, roles), _partitions(pieces, len(needed))
    with contextlib.ExitStack() as stack:
        if workers:
            threads = max(Workers.from_n_jobs(options.n_jobs).threads // workers, 1)
            cluster = local_cluster(workers, dashboard, threads_per_worker=threads)
        client = stack.enter_context(connect(scheduler) if scheduler else cluster)
        stack.enter_context(current_client(1))
        stack.enter_context(dask.config.set({"dataframe.convert-string": False}))
        if dashboard:
            say(f"Dask's dashboard is at {client.dashboard_link}", err=True)
        glimpses = client.map(reader.glimpse, partitions, pure=False)
        glimpses = client.gather(wait_visibly(glimpses, "Reading the target"))
        n_rows, n_blank = sum(piece.n_rows for piece in pieces), sum(n for _, n in glimpses)
        notes = check_labelled(roles.target, n_rows, n_blank)
        classify, why_task = roles.decide_task(pd.concat([values for values, _ in glimpses]))
        table = dd.from_map(reader, partitions, meta=reader([]), enforce_metadata=False)
        special = (roles.weight, roles.group_by, roles.frequency)
        weight, groups, frequency = (name and table[name] for name in special)
        model = fit_on_cluster(
            table[features],
            table[roles.target],
            options,
            classify,
            weight,
            groups,
            frequency=frequency,
            trusted=roles.numeric,
            name_source=lambda row: f"row {row + 1}" + " of those with a target" * bool(n_blank),
        )
    return replace(model, notes=(*notes, *model.notes)), why_task

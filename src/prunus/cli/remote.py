"""`prunus fit` on a cluster."""

import contextlib
import os
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from prunus.cli.console import say
from prunus.cli.training import Roles, make_options
from prunus.cluster.connection import connect, current_client, dask, local_cluster
from prunus.cluster.fit import fit_on_cluster
from prunus.files.sources import is_parquet, matching_files
from prunus.messages import counted, listed
from prunus.model.fitted import Model


def _agreeing_files(pattern: str) -> list[str]:
    """Dask would take the first file's columns as true of all."""
    files = matching_files(pattern)
    first = pq.read_schema(files[0])
    for name in files[1:]:
        schema = pq.read_schema(name)
        if differing := sorted({field.name for field in set(first) ^ set(schema)}):
            raise ValueError(
                f"{files[0]} and {name} disagree about the columns {listed(differing)}."
            )
    return [os.path.abspath(name) for name in files]


def _glimpse(outcomes: pd.Series) -> tuple[pd.Series, int]:
    """Enough distinct values to tell the task, and the number of blanks."""
    return outcomes.dropna().drop_duplicates().head(11), int(outcomes.isna().sum())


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
    if not is_parquet(data):
        raise ValueError("A cluster reads Parquet: give a file, a folder or 'pattern/*.parquet'.")
    files = data if "://" in data else _agreeing_files(data)
    with contextlib.ExitStack() as stack:
        client = stack.enter_context(
            connect(scheduler) if scheduler else local_cluster(workers or 1, dashboard)
        )
        stack.enter_context(current_client(1))
        if dashboard:
            say(f"Dask's dashboard is at {client.dashboard_link}", err=True)
        read = partial(dd.read_parquet, files, index=False, blocksize="64MiB")
        names = list(read().columns)
        roles = roles.matched(names)
        table = read(columns=list(dict.fromkeys(roles.features(names) + roles.special)))
        options = make_options(arguments, roles, names)
        table = table.astype(dict.fromkeys(set(roles.numeric) & set(table.columns), float))
        glimpses = dask.compute(*map(dask.delayed(_glimpse), table[roles.target].to_delayed()))
        classify, why_task = roles.decide_task(pd.concat([values for values, _ in glimpses]))
        if n_blank := sum(count for _, count in glimpses):
            table = table.dropna(subset=[roles.target])
        weight, groups, order = (
            name and table[name] for name in (roles.weight, roles.group_by, roles.order_by)
        )
        model = fit_on_cluster(
            table[roles.features(names)],
            table[roles.target],
            options,
            classify,
            weight,
            groups,
            order,
            roles.numeric,
        )
    note = f"Left out {counted(n_blank, 'row')} in which {roles.target!r} is blank."
    return replace(model, notes=(note,) * (n_blank > 0) + model.notes), why_task

"""Predicting and scoring on a Dask frame, a partition at a time."""

from typing import Any

import numpy as np
import pandas as pd

from prunus.cluster.connection import dask
from prunus.cluster.reading import partitions_of
from prunus.common.arrays import Array
from prunus.common.messages import InputError, notify
from prunus.data.frames import require_dask_frame
from prunus.diagnostics.predictions import score_sums
from prunus.model.fitted import Model
from prunus.predicting.routing import route
from prunus.tasks import task_of
from prunus.tasks.base import UnitSums


def look_up_lazily(model: Model, X: Any, by_node: Array, name: str) -> Any:
    """A Dask Series, or a DataFrame with a column a class, with the partitions and index of X."""
    require_dask_frame(X)

    def look_up(partition: pd.DataFrame) -> pd.Series | pd.DataFrame:
        routed = route(model, partition, n_jobs=1)
        notify(routed.notices)
        values = by_node[routed.leaves]
        if by_node.ndim == 1:
            return pd.Series(values, partition.index, by_node.dtype, name)
        return pd.DataFrame(values, partition.index, task_of(model).value_names(name) or None)

    meta = look_up(X._meta)
    if model.schema.named:  # so that Dask reads no more than the tree asks about
        needed = {model.schema.names[index] for index in model.needed_columns}
        X = X[[name for name in X.columns if str(name) in needed] or list(X.columns[:1])]
    return X.map_partitions(look_up, meta=meta)


def _partition_sums(model: Model, X: pd.DataFrame, y: pd.Series, weight: Any) -> UnitSums:
    return score_sums(model, route(model, X, n_jobs=1).leaves, y, weight)


def score_lazily(model: Model, X: Any, y: Any, weight: Any) -> float:
    """Only a few sums of each partition reach the client."""
    if len(model.target.names) > 1:
        raise InputError("On a Dask frame, score supports no exposure, event or several outputs.")
    shared, partitions = (
        dask.delayed(model, traverse=False),
        partitions_of(X, y=y, sample_weight=weight),
    )
    sums = dask.compute(
        *(dask.delayed(_partition_sums)(shared, *columns) for columns in partitions)
    )
    return task_of(model).score(UnitSums(*np.hstack(sums)))

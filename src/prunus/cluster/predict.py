"""Lazy prediction on a Dask frame."""

from typing import Any

import pandas as pd

from prunus.arrays import Array
from prunus.data.frames import require_dask_frame
from prunus.data.outputs import class_columns
from prunus.messages import notify
from prunus.model.fitted import Model
from prunus.routing import route


def look_up_lazily(model: Model, X: Any, by_node: Array, name: str) -> Any:
    """A Dask Series, or a DataFrame with a column a class, with the partitions and index of X."""
    require_dask_frame(X)

    def look_up(partition: pd.DataFrame) -> pd.Series | pd.DataFrame:
        routed = route(model, partition, n_jobs=1)
        notify(routed.notices)
        values = by_node[routed.leaves]
        if by_node.ndim == 1:
            return pd.Series(values, partition.index, by_node.dtype, name)
        return pd.DataFrame(values, partition.index, class_columns(model.target, name))

    meta = look_up(X._meta)
    if model.schema.named:  # so that Dask reads no more than the tree asks about
        needed = {model.schema.names[index] for index in model.needed_columns}
        X = X[[name for name in X.columns if str(name) in needed] or list(X.columns[:1])]
    return X.map_partitions(look_up, meta=meta)

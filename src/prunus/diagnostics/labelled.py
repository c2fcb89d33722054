"""Other rows with their true outcomes, on which any size of a tree can be tried."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from prunus.common.arrays import Array
from prunus.data.dataset import Dataset
from prunus.data.features import encode_features
from prunus.data.frames import Frame, as_frame, refuse_misaligned
from prunus.data.new_rows import features_of, free_values
from prunus.data.roles import Roles
from prunus.data.rows import read_rows
from prunus.data.text.reader import TextReader
from prunus.model.fitted import Model
from prunus.predicting.predict import Prediction, predict
from prunus.predicting.tables import route


@dataclass(eq=False)
class Labelled:
    rows: Dataset  # those with an outcome and some weight, without their features
    by: pd.Series | None
    features: Frame  # of the whole table
    matrix: Array  # in which only the `encoded` columns are filled in
    encoded: set[int]

    @classmethod
    def of(cls, model: Model, table: Any, roles: Roles, by: Any = None) -> Self:
        """Read a table as the model's training rows were. `by` is a column's name, or values."""
        frame = as_frame(table)
        refuse_misaligned(frame.cells, by=by)
        rows = read_rows(frame, roles, model, to_score=True)
        reader = TextReader(model.schema.columns, notes=list(rows.notes))
        rows = rows.take(np.flatnonzero(rows.weight))
        if by is not None:
            by = free_values(model.schema, frame, by, "by", reader).iloc[rows.sources]
        routed = route(model, features := features_of(frame, roles, model), reader=reader)
        rows = replace(rows, notes=tuple(routed.notices))
        return cls(rows, by, features, routed.matrix, set(model.needed_columns))

    def prediction(self, model: Model) -> Prediction:
        """Return what some size of the tree says of the rows. A larger may need more columns."""
        if more := sorted(set(model.needed_columns) - self.encoded):
            added = encode_features(model.schema, self.features, more)
            self.matrix = np.where(np.isin(np.arange(added.shape[1]), more), added, self.matrix)
            self.encoded |= set(more)
        return predict(model, self.matrix).take(self.rows.sources_of(slice(None)))

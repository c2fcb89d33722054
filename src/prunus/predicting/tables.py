"""Applying a model to a table of new rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from prunus.common.arrays import Array
from prunus.common.workers import Workers
from prunus.data.features import encode_features, find_novelties, novelty_notice
from prunus.data.frames import as_frame
from prunus.data.text.reader import TextReader
from prunus.model.fitted import Model
from prunus.predicting.predict import Prediction, predict


@dataclass(frozen=True, eq=False)
class Routed:
    """New rows, encoded and predicted."""

    matrix: Array
    prediction: Prediction
    novelties: dict[str, int]  # by column, how many rows had a value that training never did
    n_novel: int
    notes: list[str]  # on how their text was read

    @property
    def notices(self) -> list[str]:
        novel = [novelty_notice(self.novelties, self.n_novel)] if self.n_novel else []
        return self.notes + novel


def route(
    model: Model, table: Any, n_jobs: int | None = None, reader: TextReader | None = None
) -> Routed:
    """Read and predict the rows of a table. The batches of one file share a `reader`."""
    frame, reader = as_frame(table), reader or TextReader(model.schema.columns)
    reader.notes += frame.notes
    matrix = encode_features(model.schema, frame, model.needed_columns, reader)
    workers = Workers.from_n_jobs(n_jobs)
    novel = find_novelties(model.schema, matrix, model.used_columns, workers)
    return Routed(
        matrix,
        predict(model, matrix, workers),
        {name: int(mask.sum()) for name, mask in novel.items()},
        int(np.any(list(novel.values()), axis=0).sum()),
        reader.notes,
    )

"""The files that a report can hand over, for each of its sizes."""

import io
from functools import cached_property
from typing import Any

import pandas as pd
import pyarrow as pa
from jinja2.utils import htmlsafe_json_dumps

from prunus.common.messages import InputError
from prunus.data.files.writing import CsvWriter
from prunus.model.fitted import Model
from prunus.views.exports.dialects import DIALECTS
from prunus.views.exports.sql import to_sql
from prunus.views.pictures.scene import to_svg
from prunus.views.pictures.tree import tree_scene
from prunus.views.words.adjustments import adjustments_table
from prunus.views.words.rules import rules_table

TABLE = "your_table"
_ROOM = 900_000  # characters, past which no more dialects are added
_PER_REFERENCE = 5


def _csv(table: pd.DataFrame) -> str:
    text = io.StringIO()
    CsvWriter(text, ",", ".").write(pa.Table.from_pandas(table, preserve_index=False))
    return text.getvalue()


def _sql(model: Model, dialect: str) -> str:
    try:
        return to_sql(model, TABLE, dialect)
    except InputError as refusal:
        return f"-- {refusal}"


class Downloads:
    """The files that a report offers for each of its sizes.

    Sizes share most of their lines, so a file is a list of places in one list of lines.
    """

    def __init__(self, models: list[Model]) -> None:
        self.models, self.lines, self.used = models, dict[str, int](), 0

    def _add(self, text: str) -> list[int]:
        lines = text.split("\n")
        new = [line for line in set(lines) if line not in self.lines]
        self.used += _PER_REFERENCE * len(lines) + len(htmlsafe_json_dumps(new))
        return [self.lines.setdefault(line, len(self.lines)) for line in lines]

    @cached_property
    def files(self) -> dict[str, list[list[int]]]:
        """The files, by kind ("rules", "picture", "adjustments" or a dialect) and then by size."""
        files = {
            "rules": [self._add(_csv(rules_table(model))) for model in self.models],
            "picture": [self._add(to_svg(tree_scene(model))) for model in self.models],
        }
        if self.models[0].adjusted:
            files["adjustments"] = [self._add(_csv(adjustments_table(x))) for x in self.models]
        for dialect in DIALECTS:
            files[dialect] = [self._add(_sql(model, dialect)) for model in self.models]
            if self.used > _ROOM:
                break
        return files

    @property
    def dialects(self) -> list[str]:
        return [name for name in self.files if name in DIALECTS]

    @property
    def dialects_left_out(self) -> list[str]:
        return [name for name in DIALECTS if name not in self.files]

    def for_script(self) -> dict[str, Any]:
        return {"files": self.files, "lines": list(self.lines)}

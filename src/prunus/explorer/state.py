"""All that the page shows."""

from dataclasses import dataclass

from prunus.common.atomic import PathLike
from prunus.explorer.setup import Setup
from prunus.explorer.work import Work
from prunus.model.fitted import Model


@dataclass(frozen=True, eq=False)
class State:
    setup: Setup  # as the list of columns has it, which the work may not have yet
    output: PathLike | None  # the one file that may be written
    work: Work | None = None
    former: Work | None = None  # before the last start, so that a start can be undone too
    shows_columns: bool = True
    saved: Model | None = None
    said: str = ""  # of the last action, if that was no step
    report: str | None = None  # if the last action made one

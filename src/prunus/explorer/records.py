"""The work as plain data, and back. It holds the moves, so taking it back makes each again."""

import hashlib
import tempfile
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from prunus.common.messages import InputError, counted
from prunus.common.workers import Advance
from prunus.explorer.contents import Contents, Masked
from prunus.explorer.setup import Setup, Source
from prunus.explorer.steps import Move, Step
from prunus.explorer.work import Work
from prunus.model.file_format import Index
from prunus.model.fitted import Model
from prunus.model.loading import load_model
from prunus.model.options import Options, check_options
from prunus.model.saved_options import options_from_plain, options_to_plain
from prunus.model.saving import model_file, trim
from prunus.model.schema import Record
from prunus.pruning.resize import sizes_of


class KeptStart(Record, frozen=True):
    """What a start was made with, since the next program may be given something else."""

    uses: tuple[str, ...]  # by column
    task: str | None
    options: Masked
    validation: str | None  # the name of the second table's file, if there was such a table
    saved: Masked | None  # the tree that it started from, whose own file may be overwritten


class KeptStep(Record, frozen=True):
    parent: Index | None
    move: Move
    n_groups: Index
    shape: str  # a digest of its tree's questions, and its adjustments' columns
    start: KeptStart | None = None
    n_adjustments: Index | None = None  # a plain tree has no such number


class KeptWork(Record, frozen=True):
    version: Literal[1]
    steps: Annotated[tuple[KeptStep, ...], msgspec.Meta(min_length=1)]
    place: Index
    tip: Index

    def __post_init__(self) -> None:
        for place, step in enumerate(self.steps):
            if (step.move.name == "start") != (step.start is not None):
                raise ValueError("Only a start says what it was made with.")
            if step.start is None if step.parent is None else step.parent >= place:
                raise ValueError("A step is a start, or is made from an earlier step.")
        if max(self.place, self.tip) >= len(self.steps):
            raise ValueError("There is no such step.")

    @property
    def start(self) -> KeptStart:
        """The start that the current step comes from."""
        step = self.steps[self.place]
        while step.start is None:
            assert step.parent is not None
            step = self.steps[step.parent]
        return step.start


def start_file(model: Model) -> str:
    """Return a model's file with the levels of every column, since moves count on their order."""
    file = msgspec.json.decode(model_file(*trim(model, sizes_of(model))))
    return msgspec.json.encode(file | {"schema": model.schema, "fills": model.fills}).decode()


def _model_from(text: str) -> Model:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "start.json")
        path.write_text(text, "utf-8")
        return load_model(path)


def _options_text(options: Options) -> str:
    return msgspec.json.encode(options_to_plain(options)).decode()


def _shape(model: Model) -> str:
    parts = model.node_numbers, model.tree.column, model.tree.n_rows
    listed = [part.tolist() for part in parts] + sorted(x.term.column for x in model.adjustments)
    return hashlib.sha256(repr(listed).encode()).hexdigest()[:12]


@dataclass(frozen=True, eq=False)
class Recorder:
    """The translator between work on one table and its record."""

    source: Source  # as this program was given it
    _starts: dict[Step, KeptStart] = field(default_factory=dict)

    @cached_property
    def contents(self) -> Contents:
        return Contents.of(self.source.frame)

    def _kept_start(self, step: Step) -> KeptStart:
        if step not in self._starts:
            setup, masked = step.rows.setup, self.contents.masked
            other = setup.source.other
            self._starts[step] = KeptStart(
                tuple(setup.uses),
                setup.roles.task,
                masked(_options_text(setup.source.options)),
                None if other is None else other.settled.source,
                masked(start_file(setup.check_saved())) if step.rows.is_from_saved else None,
            )
        return self._starts[step]

    def record(self, work: Work) -> KeptWork:
        steps = []
        for step, parent in zip(work.steps, work.parents, strict=True):
            start = self._kept_start(step) if step.is_start else None
            model = step.model
            n_adjustments = len(model.adjustments) if model.adjusted else None
            steps.append(
                KeptStep(parent, step.move, model.n_leaves, _shape(model), start, n_adjustments)
            )
        return KeptWork(1, tuple(steps), work.place, work.tip)

    def obstacle(self, start: KeptStart) -> str:
        """Say what this program lacks to make a start again; nothing, if it lacks nothing."""
        if start.validation is None or self.source.other is not None:
            return ""
        name = f", {start.validation}" if start.validation else ""
        return f"It was checked on a second table{name}. Start again with that, to take it back."

    def _options(self, start: KeptStart) -> Options:
        text, own = self.contents.unmasked(start.options), self.source.options
        if text == _options_text(own):
            return own
        try:
            options = options_from_plain(msgspec.json.decode(text, type=dict[str, Any]))
        except (ValueError, msgspec.DecodeError, RecursionError):
            raise InputError("Its options are damaged.") from None
        if options.lost():
            raise InputError("It had options that no file can hold. Start again with the same.")
        check_options(options)
        return replace(options, n_jobs=own.n_jobs)

    def _setup(self, start: KeptStart) -> Setup:
        if obstacle := self.obstacle(start):
            raise InputError(obstacle)
        source = replace(self.source, options=self._options(start))
        if start.validation is None:
            source = replace(source, other=None)
        if start.saved is not None:
            text = self.contents.unmasked(start.saved)
            if source.saved is None or start_file(source.saved) != text:
                source = replace(source, saved=_model_from(text), saved_code="")
        return Setup.of(source, start.uses, start.task)

    def _again(self, kept: KeptStep, parent: Step | None) -> Step:
        if kept.start is not None:
            return Step.first(self._setup(kept.start), kept.move.start)
        if parent is None:
            raise InputError("The step before it is missing.")
        return parent.then(kept.move)

    def replay(self, record: KeptWork, advance: Advance) -> tuple[Work, list[str]]:
        """Make every step again. Return the work, and a sentence for each way that it differs."""
        steps: list[Step] = []
        parents: list[int | None] = []
        places: dict[int | None, int | None] = {None: None}  # of each step, or its nearest ancestor
        made: dict[int | None, Step] = {}
        reasons, n_changed = [], 0
        for place, kept in enumerate(record.steps):
            try:
                made[place] = self._again(kept, made.get(kept.parent))
            except InputError as problem:
                reasons.append(str(problem))
                places[place] = places[kept.parent]
            else:
                n_changed += _shape(made[place].model) != kept.shape
                places[place] = len(steps)
                steps.append(made[place])
                parents.append(places[kept.parent])
            advance(1)
        if not steps:
            raise InputError(f"That work cannot be taken back. {reasons[0]}")
        differences = []
        if reasons:
            differences.append(f"{counted(len(reasons), 'step')} could not be made. {reasons[0]}")
        if n_changed:
            differences.append(f"{counted(n_changed, 'step')} gave another tree than before.")
        work = Work(tuple(steps), tuple(parents))
        return work.at(places[record.tip] or 0).at(places[record.place] or 0), differences
